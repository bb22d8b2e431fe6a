//! The one check that most tests are rows of, and what it is built from.

mod build;
pub mod checkpoints;
pub mod command;
pub mod cuts;
mod drivers;
pub mod pictures;
mod platform;
mod program;
mod snapshots;
mod weston;
pub mod xvfb;

use std::path::{Path, PathBuf};

use glreel_stream::script::Script;
use tempfile::TempDir;

pub use build::{c_fixture, c_fixture_for, rust_fixture};
pub use command::glreel;
pub use drivers::Driver;
pub use platform::Platform;
pub use program::Program;

/// Defines one test for each `name => program` row, which runs [`check`].
macro_rules! checks {
    ($($name:ident => $program:expr,)*) => {$(
        #[test]
        fn $name() {
            $crate::support::check(&$program);
        }
    )*};
}

/// Captures `program`, replays it with no display, and requires every pixel of every frame to equal what the
/// program itself read back in a run with no capture. Then does the same with digests, which must verify. Both are
/// needed, because taking a digest waits for the driver and could hide a fault. The first capture is also cut at
/// several calls, and the rest of the run has to stay the same. The second replay and every other cut are made behind
/// the strict EGL. The last frame is also replayed from a checkpoint, and taken from the running program.
pub fn check(program: &Program) {
    check_with(program, &[(&["--no-digests"], &[]), (&["--digests"], &["--verify"])]);
}

/// The first half of [`check`], for a program that has no digests, or whose driver is known to draw it wrongly.
pub fn check_pictures(program: &Program) {
    check_with(program, &[(&["--no-digests"], &[])]);
}

fn check_with(program: &Program, options: &[(&[&str], &[&str])]) {
    let (truth, native) = program.run_natively();
    for (capturing, replaying) in options {
        let (capture, captured) = program.capture_with(capturing);
        assert_eq!(captured.stdout, native.stdout, "capturing with {capturing:?} changed the program's output");
        if Platform::chosen() == Platform::Arm && !replaying.is_empty() {
            command::run(Platform::Arm.glreel("replay").arg(capture.path()).args(*replaying)).expect_status(0);
            continue;
        }
        let driver = if replaying.is_empty() { Driver::default() } else { Driver::strict() };
        pictures::assert_same_frames(truth.path(), capture.replay_on(&driver, replaying).path());
        if replaying.is_empty() && program.can_be_cut {
            cuts::check(&capture, truth.path());
            checkpoints::check(&capture, truth.path());
            check_there(&capture, truth.path());
            snapshots::check(program, truth.path());
        }
    }
}

/// Where another platform has a glreel of its own, that replays the capture, and cuts the last frame out of it.
fn check_there(capture: &Capture, truth: &Path) {
    let (platform, frames, cut) = (Platform::chosen(), new_folder(), Capture::empty());
    if platform.own_glreel().is_some() {
        command::run(platform.glreel("replay").arg(capture.path()).arg("--out").arg(frames.path())).expect_status(0);
        pictures::assert_same_frames(truth, frames.path());
        command::run(platform.glreel("cut").arg(capture.path()).args(["--frames", "last", "-o"]).arg(cut.path()))
            .expect_status(0);
        let last = file_names(truth, "frame-").pop().unwrap();
        pictures::assert_same_picture(&truth.join(&last), &cut.replay(&[]).path().join(last.replace(".ppm", ".png")));
    }
}

/// A `.reel` file in a folder that is deleted with it.
pub struct Capture {
    folder: TempDir,
}

impl Capture {
    /// A place for a capture. The file does not exist yet.
    pub fn empty() -> Self {
        Self { folder: new_folder() }
    }

    pub fn holding(bytes: &[u8]) -> Self {
        let capture = Self::empty();
        std::fs::write(capture.path(), bytes).unwrap();
        capture
    }

    /// A capture made from the lines that [`Script`] reads.
    pub fn scripted(lines: &str) -> Self {
        Self::holding(&Script::default().lines(lines).write(Vec::new()))
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("scene.reel")
    }

    /// Replays, and returns the folder of frames.
    pub fn replay(&self, options: &[&str]) -> TempDir {
        self.replay_on(&Driver::default(), options)
    }

    pub fn replay_on(&self, driver: &Driver, options: &[&str]) -> TempDir {
        self.write_into_folder(driver, "replay", options)
    }

    /// Dumps, and returns the folder of images.
    pub fn dump(&self, options: &[&str]) -> TempDir {
        self.dump_on(&Driver::default(), options)
    }

    pub fn dump_on(&self, driver: &Driver, options: &[&str]) -> TempDir {
        self.write_into_folder(driver, "dump", options)
    }

    fn write_into_folder(&self, driver: &Driver, command: &str, options: &[&str]) -> TempDir {
        let folder = new_folder();
        command::run(driver.glreel(command).arg(self.path()).args(options).arg("--out").arg(folder.path()))
            .expect_status(0);
        folder
    }
}

pub fn new_folder() -> TempDir {
    tempfile::Builder::new().prefix("glreel-test-").tempdir().unwrap()
}

/// A JSON object's string under this key.
#[track_caller]
pub fn text<'a>(object: &'a serde_json::Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_else(|| panic!("{key} is not a string in {object}"))
}

/// The sorted names of the files in `folder` that start with `prefix`.
pub fn file_names(folder: &Path, prefix: &str) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    names.sort();
    names
}
