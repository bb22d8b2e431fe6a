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

#[test]
fn a_frame_with_no_colour_buffer_shows_its_depth_in_grey() {
    let calls = "context 1\ncurrent 1\nglBindFramebuffer(GL_FRAMEBUFFER, 1)\nglBindRenderbuffer(GL_RENDERBUFFER, 1)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24, 1, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 1)
        glDrawBuffer(GL_NONE)\nglReadBuffer(GL_NONE)\nglClearDepth(0.2)\nglClear(GL_DEPTH_BUFFER_BIT)\nglFinish()";
    let frames = crate::support::Capture::scripted(calls).replay(&[]);
    assert_eq!(image::open(frames.path().join("frame-000000.png")).unwrap().into_bytes(), [51; 3]);
}
