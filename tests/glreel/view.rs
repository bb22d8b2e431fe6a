//! `view` under Xvfb: real keys and clicks go in, and the screen's own pixels come out.

mod window;

use std::{fs::File, process::Command, time::Duration};

use image::RgbImage;

use crate::support::command::{guarded, run};
use crate::support::{Capture, glreel, new_folder};
use window::*;

/// Frame 0 fills a texture with red and a renderbuffer with green. Frame 1, from call 19, draws to the window.
const SCENE: &str = "context 1
    window 1 8x8
    current 1 on 1
    glGenFramebuffers(1, [3])
    glBindFramebuffer(GL_FRAMEBUFFER, 3)
    glGenRenderbuffers(1, [5])
    glBindRenderbuffer(GL_RENDERBUFFER, 5)
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 4, 4)
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 5)
    glClearBufferfv(GL_COLOR, 0, [0, 1, 0, 1])
    glGenTextures(1, [7])
    glBindTexture(GL_TEXTURE_2D, 7)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    glBindTexture(GL_TEXTURE_2D, 0)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 7, 0)
    glClearBufferfv(GL_COLOR, 0, [1, 0, 0, 1])
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    glClearColor(0, 0, 1, 1)
    swap 1
    glClear(GL_COLOR_BUFFER_BIT)
    glColor3f(1, 1, 0)
    glRectf(-1, -1, 1, 1)
    glColor3f(0, 1, 0)
    glRectf(-1, -1, -0.75, -0.75)
    glColor3f(1, 0, 1)
    glBegin(GL_TRIANGLES)
    glVertex2f(-1, -1)
    glVertex2f(3, -1)
    glVertex2f(-1, 3)
    glEnd()
    swap 1";

#[test]
fn it_steps_to_a_draw_follows_an_attachment_and_lists_a_pixels_history() {
    let capture = Capture::scripted(SCENE);
    let mut window = Window::open(&capture);
    window.expect("surface 1 back after call 30 - scene.reel", MAGENTA);
    window.press("3");
    window.expect_in_panel(&[RED, GREEN, MAGENTA]);

    window.press("Left Up");
    window.expect("surface 1 back after call 28", YELLOW);
    window.press("Left Left Left");
    window.expect("surface 1 back after call 19", BLUE);
    window.expect_in_panel(&[RED, GREEN, BLUE]);

    // The last link is that of framebuffer 3.
    let [x, y] = window.links().pop().unwrap();
    window.click([x, y - 4]);
    window.expect("texture 7 after call 19", RED);

    window.press("ctrl+s");
    let saved = window.folder.path().join("call-19-texture-7.png");
    let saved = wait_for("its dialog", || {
        window.press("Return");
        image::open(&saved).ok()
    });
    assert_eq!(saved.to_rgb8(), RgbImage::from_pixel(4, 4, RED.into()));
    window.expect("texture 7 after call 19", RED);

    window.press("t Right");
    window.expect("surface 1 back after call 21", YELLOW);
    window.click(MIDDLE);
    // The green rectangle misses the pixel.
    window.expect_in_panel(&[BLUE, YELLOW, MAGENTA]);

    window.press("Prior");
    window.expect("surface 1 back after call 18", [0; 3]);
    window.press("Left");
    window.expect("texture 7 after call 15", RED);
    window.press("ctrl+q");
    assert!(window.viewer.wait().unwrap().success());
}

/// Call 4 makes the draw of call 9, in the next frame, fail the depth test.
const HIDDEN_SCENE: &str = "context 1
    window 1 8x8
    current 1 on 1
    glEnable(GL_DEPTH_TEST)
    glDepthFunc(GL_GREATER)
    glClearColor(0, 0, 1, 1)
    swap 1
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT)
    glColor3f(1, 1, 0)
    glRectf(-1, -1, 1, 1)
    swap 1";

#[test]
fn it_leads_from_a_missing_object_to_the_call_to_blame() {
    let capture = Capture::scripted(HIDDEN_SCENE);
    let window = Window::open(&capture);
    window.expect("surface 1 back after call 10", BLUE);
    wait_for("the frame's cause", || window.links().pop());
    window.press("e");
    window.expect("surface 1 back after call 9", BLUE);

    window.press("o o");
    let is_red = |[red, green, blue]: [u8; 3]| red > 200 && green < 70 && blue < 70;
    wait_for("the failing depth test", || is_red(window.screen()[MIDDLE.into()].0).then_some(()));
    window.press("o o o o m");
    window.expect_in_view("the mesh's edges", |color| color == [255, 225, 110]);
    window.press("i");

    // The first link is to the call to blame.
    let [x, y] = window.links()[0];
    window.click([x, y + 4]);
    window.expect_title("surface 1 back after call 4");

    window.search("7");
    window.expect("surface 1 back after call 7", BLUE);
    window.search("c o l o r 3");
    window.expect_title("surface 1 back after call 8");
    // Only the whole list has a call after that one.
    window.press("Escape");
    wait_for("the whole list", || {
        window.press("End");
        window.title().starts_with("surface 1 back after call 10").then_some(())
    });
}

/// Frame 1 fills the window with a uniform's blue.
const SHADED_SCENE: &str = r#"context 1
    window 1 8x8
    current 1 on 1
    glCreateShader(GL_FRAGMENT_SHADER) = 1
    glShaderSource(1, 1, ["uniform vec4 tint;\nvoid main() {\n  gl_FragColor = tint;\n}"], NULL)
    glCompileShader(1)
    glCreateProgram() = 2
    glAttachShader(2, 1)
    {"event": "linked", "program": 2, "linked": true, "resources": [{"interface": 37601, "name": "tint", "kind": 35666, "numbers": [0]}]}
    glLinkProgram(2)
    glUseProgram(2)
    glUniform4f(0, 0, 0, 1, 1)
    swap 1
    glRectf(-1, -1, 1, 1)
    swap 1"#;

#[test]
fn a_uniform_and_a_shader_are_edited_undone_probed_and_saved() {
    const EDITED: &str = "surface 1 back after call 12 - scene.reel (edited)";
    let capture = Capture::scripted(SHADED_SCENE);
    let original = std::fs::read(capture.path()).unwrap();
    let mut window = Window::of(glreel("view").arg(capture.path()).args(["--call", "12"]));
    window.expect("surface 1 back after call 12", BLUE);
    let open_editor = |link: fn(Vec<[u32; 2]>) -> Option<[u32; 2]>| {
        window.click(wait_for("a link to an editor", || link(window.links())));
        wait_for("an editor", || window.is_editing().then_some(()));
    };
    window.press("5");
    open_editor(|links| links.first().copied());
    window.type_in("1, 0, 0, 1");
    window.press("Return");
    window.expect(EDITED, RED);

    // Many of these letters are commands outside an editor.
    open_editor(|links| links.last().map(|&[x, y]| [x, y - 3]));
    window.press("ctrl+a");
    window.type_in("uniform vec4 tint; void main() { gl_FragColor = tint.grba;");
    window.press("ctrl+Return");
    let is_error = |[red, green, blue]: [u8; 3]| red > 230 && green < 130 && blue < 130;
    wait_for("the compiler's log", || window.has_in_panel(is_error).then_some(()));
    window.expect(EDITED, RED);
    window.type_in("}");
    window.press("ctrl+Return");
    window.expect(EDITED, GREEN);

    window.press("Escape");
    wait_for("the end of typing", || (!window.is_editing()).then_some(()));
    window.press("ctrl+z");
    window.expect(EDITED, RED);
    window.press("ctrl+z");
    window.expect("surface 1 back after call 12 - scene.reel - glreel", BLUE);
    window.press("ctrl+y");
    window.expect(EDITED, RED);
    window.press("ctrl+y");
    window.expect(EDITED, GREEN);

    window.press("8");
    window.click(MIDDLE);
    let is_value = |[red, green, blue]: [u8; 3]| red > 230 && green > 205 && blue < 150;
    wait_for("the shader's values", || window.has_in_panel(is_value).then_some(()));

    // It asks before it quits, and quits once the changes are saved.
    window.press("ctrl+q");
    wait_for("the question", || (!window.has_in_panel(is_value)).then_some(()));
    window.press("ctrl+shift+s");
    let status = wait_for("its end", || {
        window.press("Return");
        window.viewer.try_wait().unwrap()
    });
    assert!(status.success() && std::fs::read(capture.path()).unwrap() == original);
    let (saved, frames) = (capture.path().with_file_name("scene-edited.reel"), new_folder());
    run(glreel("replay").arg(saved).args(["--frames", "last", "--out"]).arg(frames.path())).expect_status(0);
    let picture = image::open(frames.path().join("frame-000001.png")).unwrap().into_rgb8();
    assert_eq!(picture, RgbImage::from_pixel(8, 8, GREEN.into()));
}

/// Call 9 crashes the driver of `hostile/crashing_driver.c`.
const CRASHING_SCENE: &str = "context 1
    window 1 8x8
    current 1 on 1
    glClearColor(0, 0, 1, 1)
    swap 1
    glClear(GL_COLOR_BUFFER_BIT)
    glColor3f(1, 1, 0)
    glRectf(-1, -1, 1, 1)
    glColor3f(0, 1, 0)
    glLineWidth(1)
    glRectf(-1, -1, 1, 1)
    swap 1";

#[test]
fn it_outlives_a_crash_of_the_driver_and_steps_up_to_that_call() {
    const CRASH: &str = "the driver crashed with SIGSEGV in call 9 (glLineWidth, frame 1)";
    let (capture, folder) = (Capture::scripted(CRASHING_SCENE), new_folder());
    let [driver, log] = ["driver.so", "log"].map(|name| folder.path().join(name));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/glreel/hostile/crashing_driver.c");
    let flags = ["-shared", "-fPIC", "-pthread", "-Wl,--no-as-needed", "-l:libEGL.so.1", "-ldl", "-o"];
    run(Command::new("cc").arg(source).args(flags).arg(&driver)).expect_status(0);
    let open = |arguments: &[&str]| {
        let mut view = glreel("view");
        Window::of(
            view.arg(capture.path()).args(arguments).env("LD_PRELOAD", &driver).stderr(File::create(&log).unwrap()),
        )
    };
    let crashes = || std::fs::read_to_string(&log).unwrap().matches(CRASH).count();

    let mut window = open(&[]);
    window.expect_title(CRASH);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(crashes(), 1, "no worker starts until the next selection");
    window.press("Up Up Up");
    window.expect("surface 1 back after call 8", YELLOW);
    let before = crashes();
    window.click(MIDDLE);
    window.expect_in_panel(&[BLUE, YELLOW]);
    assert_eq!(crashes(), before, "the history stops short of the crash");
    window.press("Down");
    window.expect_title(CRASH);
    window.press("Home");
    window.expect("surface 1 back after call 5", BLUE);
    window.press("ctrl+q");
    assert!(window.viewer.wait().unwrap().success());

    // The snapshot of the frame crashes, although the selected call comes before the crash.
    open(&["--call", "7"]).expect("surface 1 back after call 7", YELLOW);
    assert_eq!(crashes(), 1);
}

#[test]
fn with_no_display_it_points_to_dump() {
    let error = run(glreel("view").arg(Capture::scripted(SCENE).path())).expect_status(2).stderr;
    assert!(error.contains("no display") && error.contains("`glreel dump`") && error.lines().count() == 1, "{error}");
}

#[test]
fn the_binary_links_no_window_system() {
    let libraries = run(guarded("ldd").arg(crate::support::command::GLREEL)).expect_status(0).stdout;
    for library in ["libX", "libxcb", "libwayland", "libxkb", "libEGL", "libGL"] {
        assert!(libraries.contains("libc.so") && !libraries.contains(library), "{libraries}");
    }
}
