//! Replays a fixture's last frame from a checkpoint, and compares it with what the fixture drew.

use std::path::Path;

use super::{Capture, Driver, command::run, file_names, new_folder, pictures::assert_same_picture};

/// What a replay says once it has used a checkpoint.
pub const RESUMED: &str = "went on from a checkpoint";

/// A driver whose replays leave a checkpoint at every frame, in this folder.
pub fn keeping_in(driver: Driver, cache: &Path) -> Driver {
    driver.with("GLREEL_CACHE_DIR", cache).with("GLREEL_CACHE_MIB", "256").with("GLREEL_CHECKPOINT_MS", "0")
}

pub fn check(capture: &Capture, truth: &Path) {
    let (cache, mut frames) = (new_folder(), file_names(truth, "frame-"));
    let (driver, last) = (keeping_in(Driver::strict(), cache.path()), frames.pop().unwrap());
    for is_second in [false, true] {
        let out = new_folder();
        let finished =
            run(driver.glreel("replay").arg(capture.path()).args(["--frames", "last", "--out"]).arg(out.path()));
        let told = finished.expect_status(0).stderr;
        assert_same_picture(&truth.join(&last), &out.path().join(last.replace(".ppm", ".png")));
        // A checkpoint needs a frame before it, and one of its own.
        assert_eq!(told.contains(RESUMED), is_second && frames.len() > 1, "{told}");
    }
}
