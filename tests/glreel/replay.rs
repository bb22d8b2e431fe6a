//! What `replay` promises beyond the right pixels.

use std::fs;

use crate::support::{Program, file_names, pictures};

#[test]
fn two_replays_give_identical_bytes() {
    let (capture, _) = Program::scene("shared_contexts_racing").capture();
    let [first, second] = [capture.replay(&[]), capture.replay(&[])].map(|folder| {
        let names = file_names(folder.path(), "");
        names.into_iter().map(|name| (fs::read(folder.path().join(&name)).unwrap(), name)).collect::<Vec<_>>()
    });
    assert_eq!(first.len(), 3);
    assert!(first == second, "the two replays wrote different files");
}

#[test]
fn chosen_frames_keep_their_numbers_and_pixels() {
    // Each frame of this scene builds on the state of the one before.
    let program = Program::scene("immediate_mode");
    let ((truth, _), (capture, _)) = (program.run_natively(), program.capture());
    for (range, frames) in [("1", &[1][..]), ("last", &[2]), ("1-2", &[1, 2]), ("0,2", &[0, 2])] {
        let replayed = capture.replay(&["--frames", range]);
        let expected: Vec<_> = frames.iter().map(|frame| format!("frame-{frame:06}.png")).collect();
        assert_eq!(file_names(replayed.path(), ""), expected, "--frames {range}");
        for name in &expected {
            pictures::assert_same_picture(&truth.path().join(name).with_extension("ppm"), &replayed.path().join(name));
        }
    }
}
