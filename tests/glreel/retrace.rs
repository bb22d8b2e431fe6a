//! `glreel retrace`: what the runners of apitrace pass to its replayer, and what they read back.

use std::{fs, path::Path, process::Command};

use glreel_import::script::{snappy, stream};
use tempfile::TempDir;

use crate::support::command::{Finished, GLREEL, guarded, run};
use crate::support::{file_names, glreel, new_folder};
use crate::{support::pictures::assert_same_picture, support::xvfb::Xvfb};

pub const RED: &str = "glClearColor(1.0, 0.0, 0.0, 1.0)\nglClear(0x4000)\n";
pub const GREEN: &str = "glClearColor(0.0, 1.0, 0.0, 1.0)\nglClear(0x4000)\n";
pub const SWAP: &str = "glXSwapBuffers(*1, 7)\n";
/// Turns over every bit of the window, so that each loop shows the opposite of the one before.
pub const INVERT: &str = "glEnable(GL_COLOR_LOGIC_OP)\nglLogicOp(GL_INVERT)\nglRectf(-1.0, -1.0, 1.0, 1.0)\n";

const START: &str = "glXCreateNewContext(*1, *2, 0x8014, NULL, 1) = *3\nglXMakeCurrent(*1, 7, *3) = 1\n";

/// Calls 0 to 2 open a window of 64x64.
pub fn trace(calls: &[&str]) -> Vec<u8> {
    snappy(&stream(6, &format!("{START}fake glViewport(0, 0, 64, 64)\n{}", calls.concat())))
}

struct Folder(TempDir);

impl Folder {
    fn new(calls: &[&str]) -> Self {
        let folder = new_folder();
        fs::write(folder.path().join("a.trace"), trace(calls)).unwrap();
        Self(folder)
    }

    #[track_caller]
    fn run(&self, mut command: Command, options: &str, status: i32) -> Finished {
        run(command.current_dir(self.0.path()).args(options.split_whitespace()).arg("a.trace")).expect_status(status)
    }

    /// Each file that a `Wrote` line names, with its width and its one colour.
    #[track_caller]
    fn pictures(&self, options: &str) -> Vec<String> {
        let finished = self.run(glreel("retrace"), options, 0);
        let paths = finished.stdout.lines().filter_map(|line| line.strip_prefix("Wrote "));
        paths.map(|path| format!("{path} {}", describe(&self.0.path().join(path)))).collect()
    }
}

fn describe(path: &Path) -> String {
    let image = image::open(path).unwrap();
    let image = image.as_rgb8().expect("RGB with no alpha");
    let first @ image::Rgb([red, green, blue]) = *image.get_pixel(0, 0);
    assert!(image.pixels().all(|pixel| *pixel == first));
    format!("{} {red:02x}{green:02x}{blue:02x}", image.width())
}

#[test]
fn it_answers_to_the_names_of_apitraces_replayer() {
    let folder = Folder::new(&[RED, SWAP, GREEN, SWAP]);
    for name in ["eglretrace", "glretrace"] {
        let link = folder.0.path().join(name);
        std::os::unix::fs::symlink(GLREEL, &link).unwrap();
        let options = format!("--headless --snapshot=8 --snapshot-prefix=out/{name}-");
        let finished = folder.run(guarded(link), &options, 0);
        assert!(finished.stdout.starts_with(&format!("Wrote out/{name}-0000000008.png\nRendered 2 frames in ")));
        assert_eq!(describe(&folder.0.path().join(format!("out/{name}-0000000008.png"))), "64 00ff00");
    }
}

/// The second frame, as apitrace's replayers draw the first before their window has grown.
#[test]
fn a_multisampled_window_is_as_each_of_apitraces_replayers_makes_it() {
    let calls =
        "glViewport(0, 0, 64, 64)\nglClear(0x4000)\nglRotatef(10.0, 0.0, 0.0, 1.0)\nglRectf(-0.5, -0.5, 0.5, 0.5)\n";
    let config = "glXChooseFBConfig(*1, 0, [100000, 1, 100001, 4, 0], [1]) = [*2]\n";
    let (folder, server) = (new_folder(), Xvfb::start());
    let text = [config, START, calls, SWAP, calls, SWAP].concat();
    fs::write(folder.path().join("a.trace"), snappy(&stream(6, &text))).unwrap();
    let picture = |program: &Path, prefix: &str| {
        let mut command = guarded(program);
        command.current_dir(folder.path()).env("DISPLAY", &server.display).args(["--call-nos=no", "-s", prefix]);
        run(command.arg("a.trace")).expect_status(0);
        folder.path().join(format!("{prefix}0000000001.png"))
    };
    let [several, one] = ["glretrace", "eglretrace"].map(|name| {
        let link = folder.path().join(name);
        std::os::unix::fs::symlink(GLREEL, &link).unwrap();
        let theirs = picture(name.as_ref(), &format!("their-{name}-"));
        assert_same_picture(&theirs, &picture(&link, &format!("our-{name}-")));
        image::open(theirs).unwrap()
    });
    assert!(several != one, "the samples make no difference to this picture");
}

#[test]
fn call_sets_choose_the_pictures() {
    let folder = Folder::new(&[RED, SWAP, GREEN, SWAP]);
    fs::write(folder.0.path().join("calls"), "\u{feff}4\r\n8\r\n").unwrap();
    for (options, red, green) in [
        ("-S frame", 5, 8),
        ("-S */draw", 4, 7),
        ("-S 4-/3", 4, 7),
        ("-S 0-5/frame,7", 5, 7),
        ("-S 6 -S 8", 6, 8),
        ("-S @calls", 4, 8),
        ("-S frame --call-nos=no", 0, 1),
    ] {
        let expected = [format!("{red:010}.png 64 ff0000"), format!("{green:010}.png 64 00ff00")];
        assert_eq!(folder.pictures(options), expected, "{options}");
    }
}

#[test]
fn a_picture_is_of_the_draw_framebuffer() {
    let bind = "glGenRenderbuffers(1, [1])
        glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8)
        glGenFramebuffers(1, [1])
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)\n";
    let folder = Folder::new(&[RED, SWAP, bind, GREEN, SWAP]);
    assert_eq!(folder.pictures("-S 13-14"), ["0000000013.png 8 00ff00", "0000000014.png 8 00ff00"]);
    assert_eq!(folder.pictures("-S 14 --snapshot-force-backbuffer"), ["0000000014.png 64 ff0000"]);
}

#[test]
fn a_loop_repeats_the_last_frame_and_restores_nothing() {
    let folder = Folder::new(&[RED, SWAP, INVERT, SWAP]);
    let colors = ["ff0000", "00ffff", "ff0000", "00ffff"];
    let expected: Vec<_> = colors.iter().enumerate().map(|(at, color)| format!("s{at:010}.png 64 {color}")).collect();
    assert_eq!(folder.pictures("--headless --loop=2 --call-nos=false --snapshot-prefix=s"), expected);

    let timed = folder.run(glreel("retrace"), "--headless --benchmark --singlethread --loop=10", 0).stdout;
    let words: Vec<_> = timed.split_whitespace().collect();
    assert!(matches!(words[..], ["Rendered", "12", "frames", "in", _, "secs,", "average", "of", _, "fps"]), "{timed}");

    let trailing = Folder::new(&[RED, SWAP, "glFlush()"]).run(glreel("retrace"), "--loop=3", 0);
    assert!(trailing.stdout.starts_with("Rendered 1 frames") && trailing.stderr.contains("does not end with a swap"));
}

#[test]
fn a_diagnostic_is_a_warning_and_no_picture_is_a_finding() {
    let folder = Folder::new(&[RED, "glEnable(GL_RGBA)\n", SWAP]);
    assert!(folder.run(glreel("retrace"), "-s a", 0).stderr.contains("warning: glEnable (at call 5"));
    assert!(folder.run(glreel("retrace"), "-S 99", 1).stderr.contains("no picture was written"));
}

#[test]
fn an_option_that_is_not_supported_is_named() {
    let folder = Folder::new(&[RED, SWAP]);
    for (options, named) in [
        ("--pgpu", "--pgpu is not supported"),
        ("--pframes opengl:GPU", "--pframes is not supported"),
        ("--samples=4", "'--samples'"),
        ("-s -", "--snapshot-prefix=- is not supported"),
        ("-S 1-9/0", "\"1-9/0\" is none of"),
        ("--snapshot=-1", "finds no swap"),
    ] {
        let stderr = folder.run(glreel("retrace"), options, 2).stderr;
        assert!(stderr.contains(named), "{stderr}");
    }
    assert_eq!(file_names(folder.0.path(), ""), ["a.trace"]);
}
