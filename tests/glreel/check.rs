//! `check`, and what a core-only replay does with the legacy calls that it flags.

use glreel_stream::script::Script;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Capture, Program, file_names, glreel, new_folder};
use crate::{state::on_script, support::command::run};

fn findings(script: &str) -> String {
    on_script("check", script, &[]).expect_status(1).stdout
}

#[test]
fn legacy_calls_come_with_their_replacements() {
    let script = "
        context 1
        window 1 8x8
        current 1 on 1
        swap 1
        glLoadIdentity()
        glBegin(GL_LINES)
        glVertex2f(0, 0)
        glVertex2f(1, 1)
        glEnd()
        glDrawArrays(GL_QUADS, 0, 4)";
    assert_snapshot!(findings(script), @r#"
    legacy-call: the core profile lacks the matrix stacks
      glLoadIdentity (at call 4, frame 1)
      advice: compute the matrices in the program, and pass them as uniforms

    legacy-call: the core profile lacks immediate mode
      glBegin (at call 5, frame 1)
      glVertex2f (2 times, first at call 6, frame 1)
      glEnd (at call 8, frame 1)
      advice: put the vertices in a buffer object, and draw them with glDrawArrays

    legacy-call: the core profile lacks quads and polygons
      glDrawArrays (at call 9, frame 1)
      advice: draw triangles, triangle strips or triangle fans

    5 findings in 10 calls
    "#);
    let report: Value = serde_json::from_str(&on_script("check", script, &["--json"]).stdout).unwrap();
    let keys = ["kind", "function", "count", "first_call", "frame"];
    assert_eq!(json!(keys.map(|key| &report["findings"][2][key])), json!(["legacy-call", "glVertex2f", 2, 6, 1]));
}

#[test]
fn errors_gaps_and_escapes_are_found() {
    let script = r#"
        context 1
        glFlush() ! 0xffffffff
        current 1
        glEnable(GL_RED) ! GL_INVALID_ENUM
        glEnable(GL_BLUE) ! GL_INVALID_ENUM
        {"event": "gap", "command": "glMapBuffer", "reason": "a \u001b[2J reason", "advice": "some advice"}
        {"event": "escaped", "command": "glDrawArrays", "binding": "GL_TEXTURE_BINDING_2D", "recorded": 1, "actual": 2, "repaired": false}
        glDrawArrays(GL_TRIANGLES, 0, 3)
        {"event": "escaped", "command": "glClear", "binding": "GL_DRAW_FRAMEBUFFER_BINDING", "recorded": 0, "actual": 3, "repaired": true}
        glClear(GL_COLOR_BUFFER_BIT)"#;
    assert_snapshot!(findings(script), @r#"
    escaped-call: GL_TEXTURE_BINDING_2D was 2 before call 5, but the recorded calls made it 1; it was not repaired
      glDrawArrays (at call 5, frame 1)
      advice: capture again with --reconcile

    escaped-call: GL_DRAW_FRAMEBUFFER_BINDING was 3 before call 6, but the recorded calls made it 0; it was repaired
      glClear (at call 6, frame 1)
      advice: the replay has this binding right, but lacks any other call that escaped

    gap: a \u{1b}[2J reason
      glMapBuffer (at call 5, frame 1)
      advice: some advice

    no-context: no context was current, so the call did nothing
      glFlush (at call 1, frame 0)
      advice: make a context current on this thread first

    gl-error: the call raised GL_INVALID_ENUM
      glEnable (2 times, first at call 3, frame 1)
      advice: `glreel state --break-on-error` shows the state that the first failing call met

    5 findings in 7 calls
    "#);
}

#[test]
fn deleted_and_foreign_names_are_found() {
    let script = "
        context 1
        context 2 shares 1
        context 3
        current 1
        glGenTextures(2, [1, 2])
        glGenVertexArrays(1, [7])
        glDeleteTextures(1, [1])
        current 2
        glBindTexture(GL_TEXTURE_2D, 1)
        glBindVertexArray(7) ! GL_INVALID_OPERATION
        current 3
        glBindTexture(GL_TEXTURE_2D, 2)";
    assert_snapshot!(findings(script), @r#"
    deleted-name: texture 1 was deleted at call 6
      glBindTexture (at call 8, frame 0)
      advice: stop using a name once it is deleted; `glreel state --history` lists an object's calls

    foreign-name: context 2 has no vertex array 7, but context 1 does
      glBindVertexArray (at call 9, frame 0)
      advice: such objects are never shared: make one in each context

    foreign-name: context 3 has no texture 2, but share group 1 does
      glBindTexture (at call 11, frame 0)
      advice: create the contexts so that they share

    gl-error: the call raised GL_INVALID_OPERATION
      glBindVertexArray (at call 9, frame 0)
      advice: `glreel state --break-on-error` shows the state that the first failing call met

    4 findings in 12 calls
    "#);
}

#[test]
fn legal_uses_of_names_are_not_findings() {
    let script = "
        context 1
        context 2
        current 1
        glGenTextures(1, [1])
        glDeleteTextures(1, [1])
        glIsTexture(1)
        glDeleteTextures(1, [1])
        glGenTextures(1, [1])
        glBindTexture(GL_TEXTURE_2D, 1)
        glCreateShader(GL_VERTEX_SHADER) = 2
        glCreateProgram() = 3
        glAttachShader(3, 2)
        glDeleteShader(2)
        glCompileShader(2)
        glDetachShader(3, 2)
        glBindTexture(GL_TEXTURE_2D, 50)
        glDeleteTextures(1, [50])
        glBindTexture(GL_TEXTURE_2D, 50)
        current 2
        glBindTexture(GL_TEXTURE_2D, 50)";
    assert_snapshot!(on_script("check", script, &[]).expect_status(0).stdout, @r#"
    No findings in 20 calls
    "#);
}

#[test]
fn no_cut_or_flipped_bit_passes() {
    let whole = Script::default().lines("context 1\ncurrent 1\nglFlush()").write(Vec::new());
    let (capture, mut kinds) = (Capture::empty(), std::collections::BTreeSet::new());
    for place in (0..whole.len()).step_by(23).chain([whole.len() - 1]) {
        let mut flipped = whole.clone();
        flipped[place] ^= 1 << (place % 8);
        for bytes in [&flipped[..], &whole[..place]] {
            std::fs::write(capture.path(), bytes).unwrap();
            let finished = run(glreel("check").arg(capture.path()));
            assert!(matches!(finished.status.code(), Some(1 | 2)), "at byte {place}: {}", finished.status);
            kinds.extend(finished.stdout.split_once(':').map(|(kind, _)| kind.to_owned()));
        }
    }
    assert_eq!(Vec::from_iter(kinds), ["damaged-file", "incomplete-file"]);
}

#[test]
fn a_core_replay_names_each_skipped_function_and_writes_its_frames() {
    let ((capture, _), folder) = (Program::scene("immediate_mode").capture(), new_folder());
    let replay =
        run(glreel("replay").arg(capture.path()).args(["--core", "--out"]).arg(folder.path())).expect_status(1);
    assert_eq!(file_names(folder.path(), "frame-").len(), 3);
    let report: Value = serde_json::from_str(&run(glreel("check").arg(capture.path()).arg("--json")).stdout).unwrap();
    let flagged = report["findings"].as_array().unwrap();
    assert!(flagged.iter().any(|finding| finding["function"] == "glBegin"), "{report}");
    for function in flagged.iter().map(|finding| format!("{} (", finding["function"].as_str().unwrap())) {
        let is_named = |line: &str| line.contains(&function) && line.contains("unsupported");
        assert!(replay.stderr.lines().any(is_named), "{function}\n{}", replay.stderr);
    }
}
