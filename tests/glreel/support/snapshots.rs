//! Takes a fixture's last frame by a snapshot of the running program, and compares that with what it drew.

use std::{fs, path::Path};

use super::{Driver, Program, file_names, pictures::assert_same_picture};

pub fn check(program: &Program, truth: &Path) {
    let names = file_names(truth, "frame-");
    let [_, .., last] = &names[..] else { return };
    let (capture, drawn_meanwhile, finished) = program.capture_frame(names.len() - 1);
    assert!(
        !["does not restore", "written again"].iter().any(|it| finished.stderr.contains(it)),
        "{}",
        finished.stderr
    );
    for name in &file_names(drawn_meanwhile.path(), "frame-") {
        let [alone, captured] = [truth, drawn_meanwhile.path()].map(|folder| fs::read(folder.join(name)).unwrap());
        assert!(alone == captured, "the snapshot changed what the program drew in {name}");
    }
    let (replayed, picture) = (capture.replay_on(&Driver::strict(), &[]), last.replace(".ppm", ".png"));
    assert_eq!(file_names(replayed.path(), "frame-"), [&picture[..]]);
    assert_same_picture(&truth.join(last), &replayed.path().join(picture));
}
