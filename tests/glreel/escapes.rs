//! Binds that escape the hooks are reported and repaired.

use crate::support::command::run;
use crate::support::{Program, file_names, glreel, new_folder, pictures};

fn check_escapes(scene: &str, bindings: &[&str]) {
    let program = Program::scene(scene);
    let (capture, captured) = program.capture();
    assert!(captured.stderr.contains("escaped the capture"), "{}", captured.stderr);
    let findings = run(glreel("check").arg(capture.path())).expect_status(1).stdout;
    for named in ["escaped-call"].iter().chain(bindings) {
        assert!(findings.contains(named), "{named} is not in {findings}");
    }
    pictures::assert_same_frames(program.run_natively().0.path(), capture.replay(&[]).path());
    assert!(run(glreel("calls").arg(capture.path())).expect_status(0).stdout.contains("// injected"));
}

/// Some draws went by before a sample found it, so the replay says that it may be wrong.
#[test]
fn a_late_escape_is_repaired_from_where_it_was_found() {
    let (program, frames) = (Program::scene("escape_after_many_frames"), new_folder());
    let ((truth, _), (capture, _)) = (program.run_natively(), program.capture());
    let replayed = run(glreel("replay").arg(capture.path()).arg("--out").arg(frames.path())).expect_status(1);
    assert!(replayed.stderr.contains("--reconcile"), "{}", replayed.stderr);
    for name in file_names(truth.path(), "frame-").split_off(6) {
        pictures::assert_same_picture(&truth.path().join(&name), &frames.path().join(name.replace(".ppm", ".png")));
    }
    pictures::assert_same_frames(truth.path(), program.capture_with(&["--reconcile"]).0.replay(&[]).path());
}

#[test]
fn textures_and_their_unit() {
    check_escapes("escaped_texture_binds", &["GL_TEXTURE_BINDING_2D of unit 0", "GL_ACTIVE_TEXTURE"]);
}

#[test]
fn buffers_vertex_arrays_and_programs() {
    check_escapes(
        "escaped_buffer_and_program_binds",
        &["GL_ARRAY_BUFFER_BINDING", "GL_VERTEX_ARRAY_BINDING", "GL_CURRENT_PROGRAM"],
    );
}

#[test]
fn reconciling_adds_nothing_where_nothing_escapes() {
    for scene in
        ["display_list_with_arrays_and_binds", "names_deleted_and_reused", "shared_contexts", "unpack_state_popped"]
    {
        let (capture, captured) = Program::scene(scene).capture_with(&["--reconcile"]);
        let calls = run(glreel("calls").arg(capture.path())).expect_status(0).stdout;
        assert!(!captured.stderr.contains("escaped") && !calls.contains("// injected"), "{scene}: {}", captured.stderr);
    }
}

#[test]
fn a_call_in_a_context_from_before_a_fork_is_recorded_as_having_none() {
    let (capture, _) = Program::scene("child_uses_inherited_context").capture();
    let findings = run(glreel("check").arg(capture.path()).args(["--process", "1"])).expect_status(1).stdout;
    assert!(findings.contains("no-context") && findings.contains("glClearColor"), "{findings}");
}
