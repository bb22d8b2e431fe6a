//! What apitrace recorded replays as the program drew it. WGL is tested on streams that are written here.

use glreel_import::script::{snappy, stream};

use crate::support::command::run;
use crate::support::{Capture, Program, cuts, glreel, pictures};

fn import(trace: &Capture, status: i32) -> (Capture, String) {
    let capture = Capture::empty();
    let finished = run(glreel("import").arg(trace.path()).arg("-o").arg(capture.path())).expect_status(status);
    (capture, finished.stderr)
}

fn check(program: &Program) -> Capture {
    let ((truth, _), trace) = (program.run_natively(), program.trace());
    pictures::assert_same_frames(truth.path(), trace.replay(&[]).path());
    trace
}

macro_rules! traced {
    ($program:expr => $($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            check(&$program(stringify!($name)));
        }
    )*};
}

traced!(Program::scene =>
    conventional_arrays,
    interleaved_arrays,
    indices_in_client_memory,
    unpack_row_length_and_skips,
    unpack_bitmaps,
    unpack_buffer,
    pack_buffer,
    map_range,
    map_explicit_flush,
    map_coherent,
    display_lists,
    srgb_pbuffer,
);
traced!(|name| Program::scene(name).windowed() => shared_contexts_in_a_window, multisampled_window);

#[test]
fn an_import_can_be_cut_anywhere() {
    for program in [Program::rust("headless-scene").args(["demo", "gl", "3"]), Program::scene("shared_contexts_racing")]
    {
        cuts::check(&import(&program.trace(), 0).0, program.run_natively().0.path());
    }
}

fn scripted(text: &str) -> Capture {
    let trace = Capture::empty();
    std::fs::write(trace.path(), snappy(&stream(6, text))).unwrap();
    trace
}

/// The size of a frame, and the colours at its left and right.
fn sides(capture: &Capture, frame: usize) -> ((u32, u32), [[u8; 3]; 2]) {
    let picture = image::open(capture.replay(&[]).path().join(format!("frame-{frame:06}.png"))).unwrap().into_rgb8();
    (picture.dimensions(), [0, picture.width() - 1].map(|x| picture.get_pixel(x, 0).0))
}

const WINDOWS: &str = "
    wglChoosePixelFormat(*0xD1, [{40, 1, 0x25, 0, 32, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 8, 0, 0, 0, 0, 0, 0}]) = 4
    wglSetPixelFormat(*0xD1, 4, NULL) = 1
    wglCreateContext(*0xD1) = *0x10000
    wglMakeCurrent(*0xD1, *0x10000) = 1
    fake glViewport(0, 0, 24, 16)
    fake glScissor(0, 0, 24, 16)
";

const TEXTURED_LEFT: &str = "
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    glEnable(GL_TEXTURE_2D)
    glRectf(-1.0, -1.0, 0.0, 1.0)
    wglSwapBuffers(*0xD1) = 1
";

#[test]
fn wgl_contexts_share_from_a_later_call_in_either_direction() {
    for (first, second) in [("*0x10000", "*0x10001"), ("*0x10001", "*0x10000")] {
        let trace = scripted(&format!(
            "{WINDOWS}
            wglCreateContextAttribsARB(*0xD1, NULL, [0x2091, 3, 0x2092, 3, 0x9126, 2, 0]) = *0x10001
            @1 wglMakeCurrent(*0xD1, *0x10001) = 1
            wglShareLists({first}, {second}) = 1
            @1 glBindTexture(GL_TEXTURE_2D, 9)
            @1 glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB, 1, 1, 0, GL_RGB, GL_UNSIGNED_BYTE, <u8 10 200 30>)
            @1 wglDeleteContext(*0x10001) = 1
            @1 glClear(0x4000)
            glBindTexture(GL_TEXTURE_2D, 9)
            {TEXTURED_LEFT}"
        ));
        assert_eq!(sides(&trace, 0), ((24, 16), [[10, 200, 30], [0; 3]]));
    }
}

/// apitrace's replayer makes no window smaller than 32 by 32.
#[test]
fn bisect_reads_both_sides_like_apitrace() {
    let [a, b] = ["1.0", "0.5"].map(|red| {
        scripted(&format!("{WINDOWS} glClearColor({red}, 0.0, 0.0, 1.0)\nglClear(0x4000)\nwglSwapBuffers(*0xD1) = 1"))
    });
    for (options, pixels) in [(&[][..], 24 * 16), (&["--like-apitrace"], 32 * 32)] {
        let told = run(glreel("bisect").args([a.path(), b.path()]).args(options)).expect_status(1).stdout;
        assert!(told.contains(&format!("{pixels} ")), "{told}");
    }
}

#[test]
fn a_wgl_pbuffer_has_its_own_size_and_binds_to_a_texture() {
    let trace = scripted(&format!(
        "{WINDOWS}
        wglChoosePixelFormatARB(*0xD1, [0x202D, 1, 0x2011, 0, 0], NULL, 1, [7], [1]) = 1
        wglCreatePbufferARB(*0xD1, 7, 4, 4, [0x2072, 0x2075, 0x2073, 0x207A, 0]) = *0xB1
        wglGetPbufferDCARB(*0xB1) = *0xD2
        wglMakeCurrent(*0xD2, *0x10000) = 1
        glClearColor(1.0, 0.0, 1.0, 1.0)
        glClear(0x4000)
        wglSwapLayerBuffers(*0xD2, 1) = 1
        wglMakeContextCurrentARB(*0xD1, *0xD1, *0x10000) = 1
        wglBindTexImageARB(*0xB1, 0x2083) = 1
        {TEXTURED_LEFT}"
    ));
    assert_eq!(sides(&trace, 0), ((4, 4), [[255, 0, 255]; 2]));
    assert_eq!(sides(&trace, 1), ((24, 16), [[255, 0, 255], [0; 3]]));
}

#[test]
fn uniforms_that_another_driver_numbered_are_translated_tracked_and_cut() {
    let trace = scripted(&format!(
        r##"{WINDOWS}
        glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, ["#version 430 compatibility\nuniform float tint[2]; layout(location = 9) uniform float blue; void main() {{ gl_FragColor = vec4(tint[0], tint[1], blue, 1); }}"]) = 77
        glUseProgram(77)
        glGetUniformLocation(77, "tint") = 300
        glUniform1fv(300, 2, [0.2, 1.0])
        glUniform1f(301, 0.4)
        glUniform1f(9, 0.6)
        wglSwapBuffers(*0xD1) = 1
        glRectf(-1.0, -1.0, 0.0, 1.0)
        wglSwapBuffers(*0xD1) = 1"##
    ));
    let cut = Capture::empty();
    run(glreel("cut").arg(trace.path()).args(["--frames", "1", "-o"]).arg(cut.path())).expect_status(0);
    for capture in [&trace, &cut] {
        assert_eq!(sides(capture, 1).1, [[51, 102, 153], [0; 3]]);
        let state = run(glreel("state").arg(capture.path())).expect_status(0).stdout;
        let state = state.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            ["tint recorded 0.2", "tint[1] recorded 0.4", "location 9 recorded 0.6"]
                .iter()
                .all(|value| state.contains(value)),
            "{state}"
        );
    }
}

#[test]
fn a_truncated_trace_imports_with_a_warning_that_stays_and_another_api_writes_nothing() {
    let trace = scripted(&format!("{WINDOWS} wglSwapBuffers(*0xD1) = 1 \n glClearColor(0.1, 0.2, 0.3, 0.4)"));
    let file = std::fs::read(trace.path()).unwrap();
    std::fs::write(trace.path(), &file[..file.len() - 8]).unwrap();
    let (capture, warning) = import(&trace, 1);
    assert!(warning.contains("the trace is cut off after 7 whole calls"), "{warning}");
    assert!(run(glreel("check").arg(capture.path())).expect_status(1).stdout.contains("incomplete-file"));
    assert!(warning.contains("nothing in the trace draws"), "{warning}");

    let (nothing, refusal) = import(&scripted("D3D11CreateDevice(NULL) = 0"), 2);
    assert!(refusal.contains("a trace of Direct3D") && !nothing.path().exists(), "{refusal}");
    assert!(import(&capture, 2).1.contains("it is a glreel capture already"));
}
