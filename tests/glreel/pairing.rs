//! What `bisect` and `diff` take for the same frame, and the same framebuffer.

use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, glreel};

const OPENING: &str = "context 1\nwindow 1 2x2\ncurrent 1 on 1";

fn compare(command: &str, sides: [&Capture; 2], options: &[&str]) -> Finished {
    run(glreel(command).args(sides.map(Capture::path)).args(options))
}

#[test]
fn one_frame_files_pair_whatever_their_numbers() {
    let frames = [0, 0, 1].map(|red| format!("\nglClearColor({red}, 0, 0, 1)\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1"));
    let whole = Capture::scripted(&(OPENING.to_owned() + &frames.concat()));
    let [black, also_black, red] = ["0", "1", "2"].map(|frame| {
        let cut = Capture::empty();
        run(glreel("cut").arg(whole.path()).args(["--frames", frame, "-o"]).arg(cut.path())).expect_status(0);
        cut
    });
    for (command, options) in [("diff", &[][..]), ("bisect", &[]), ("bisect", &["--quick"])] {
        let stderr = compare(command, [&also_black, &black], options).expect_status(0).stderr;
        assert!(stderr.contains("frame 1 of A is compared with frame 0 of B"), "{stderr}");
        let stdout = compare(command, [&also_black, &red], options).expect_status(1).stdout;
        assert!(stdout.contains("4 of 4 pixels"), "{stdout}");
    }
}

#[test]
fn another_framebuffer_is_one_change() {
    let side = |last_calls: &str| {
        let framebuffers = [1, 2].map(|name| {
            format!(
                "\nglBindRenderbuffer(GL_RENDERBUFFER, {name})
                glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, {name}, 1)
                glBindFramebuffer(GL_DRAW_FRAMEBUFFER, {name})
                glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, {name})"
            )
        });
        Capture::scripted(&format!(
            "{OPENING}{}\n{last_calls}\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1",
            framebuffers.concat()
        ))
    };
    let changes = |last_calls: &str| {
        let stdout = compare("bisect", [&side(""), &side(last_calls)], &["--json"]).expect_status(1).stdout;
        let report: Value = serde_json::from_str(&stdout).unwrap();
        Value::from_iter(report["state"].as_array().unwrap().iter().map(|change| change["name"].clone()))
    };
    assert_eq!(changes("glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 1)"), json!(["GL_DRAW_FRAMEBUFFER_BINDING"]));
    let attached = changes("glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)");
    assert!(attached.to_string().contains("GL_COLOR_ATTACHMENT0"), "{attached}");
}
