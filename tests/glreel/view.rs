//! `view` under Xvfb: real keys and clicks go in, and the screen's own pixels come out.

use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use image::RgbImage;
use tempfile::TempDir;

use crate::support::command::{guarded, run};
use crate::support::xvfb::Xvfb;
use crate::support::{Capture, glreel, new_folder};

const SCREEN: [u32; 2] = [1000, 600];
/// A point of the image, and where the panel on the right begins.
const MIDDLE: [u32; 2] = [520, 360];
const RIGHT: u32 = 750;
const PATIENCE: Duration = Duration::from_secs(90);

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const YELLOW: [u8; 3] = [255, 255, 0];
const MAGENTA: [u8; 3] = [255, 0, 255];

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

struct Window {
    viewer: Child,
    server: Xvfb,
    /// The viewer works here, and the server keeps its screen here.
    folder: TempDir,
}

#[track_caller]
fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "the window never showed {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

impl Window {
    fn open(capture: &Capture) -> Self {
        Self::of(glreel("view").arg(capture.path()))
    }

    fn of(view: &mut Command) -> Self {
        let (folder, screen) = (new_folder(), format!("{}x{}x24", SCREEN[0], SCREEN[1]));
        let server = Xvfb::with(["-screen", "0", &screen, "-fbdir", folder.path().to_str().unwrap()]);
        view.env("DISPLAY", &server.display).env("WINIT_X11_SCALE_FACTOR", "1");
        let window = Self { viewer: view.current_dir(folder.path()).spawn().unwrap(), server, folder };
        // There is no window manager to give it the keyboard.
        run(&mut window.xdotool("search --sync --onlyvisible --name glreel windowfocus --sync")).expect_status(0);
        window
    }

    fn xdotool(&self, words: &str) -> Command {
        let mut command = guarded("xdotool");
        command.args(words.split(' ')).env("DISPLAY", &self.server.display);
        command
    }

    fn press(&self, key: &str) {
        run(&mut self.xdotool(&format!("key {key}"))).expect_status(0);
    }

    /// The pointer then leaves, as the server paints it into the screen.
    fn click(&self, [x, y]: [u32; 2]) {
        run(&mut self.xdotool(&format!("mousemove {x} {y} click 1 sleep 0.3 mousemove 0 0"))).expect_status(0);
    }

    /// The file is in XWD's format, which ends with the pixels.
    fn screen(&self) -> RgbImage {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = &file[file.len() - (4 * SCREEN[0] * SCREEN[1]) as usize..];
        let rgb = pixels.as_chunks().0.iter().flat_map(|&[blue, green, red, _]| [red, green, blue]);
        RgbImage::from_vec(SCREEN[0], SCREEN[1], rgb.collect()).unwrap()
    }

    #[track_caller]
    fn expect_title(&self, title: &str) {
        wait_for(title, || {
            run(&mut self.xdotool("getwindowfocus getwindowname")).stdout.starts_with(title).then_some(())
        });
    }

    #[track_caller]
    fn expect(&self, title: &str, color: [u8; 3]) {
        self.expect_title(title);
        wait_for(&format!("{color:?} as {title}"), || (self.screen()[MIDDLE.into()].0 == color).then_some(()));
    }

    /// The pixels of the panel on the right, from the top.
    fn panel(&self) -> Vec<([u32; 2], [u8; 3])> {
        let screen = self.screen();
        screen.enumerate_pixels().filter(|&(x, ..)| x > RIGHT).map(|(x, y, pixel)| ([x, y], pixel.0)).collect()
    }

    /// Of the scene's colours, those that the panel has, from the top.
    #[track_caller]
    fn expect_in_panel(&self, colors: &[[u8; 3]]) {
        wait_for(&format!("{colors:?} on the right"), || {
            let mut found = Vec::from_iter(self.panel().into_iter().map(|(_, color)| color));
            found.retain(|color| [RED, GREEN, BLUE, YELLOW, MAGENTA].contains(color));
            found.dedup();
            (found == colors).then_some(())
        });
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // `timeout` passes it on. An error means only that it has gone already.
        if let Ok(None) = self.viewer.try_wait() {
            let _ = rustix::process::kill_process(
                rustix::process::Pid::from_child(&self.viewer),
                rustix::process::Signal::TERM,
            );
            let _ = self.viewer.wait();
        }
    }
}

#[test]
fn it_steps_to_a_draw_follows_an_attachment_and_lists_a_pixels_history() {
    let capture = Capture::scripted(SCENE);
    let mut window = Window::open(&capture);
    window.expect("surface 1 back after call 30 - scene.reel", MAGENTA);
    window.expect_in_panel(&[RED, GREEN, MAGENTA]);

    window.press("Left Up");
    window.expect("surface 1 back after call 28", YELLOW);
    window.press("Left Left Left");
    window.expect("surface 1 back after call 19", BLUE);
    window.expect_in_panel(&[RED, GREEN, BLUE]);

    // The last link is that of framebuffer 3, and links are the only light blue text.
    let is_link = |&(_, [red, green, blue]): &(_, [u8; 3])| blue > 200 && green > 120 && red < 110;
    let ([x, y], _) = window.panel().into_iter().rfind(is_link).unwrap();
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
