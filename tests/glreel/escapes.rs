//! Calls that escape the hooks are reported, and repaired by `--reconcile`.

use crate::support::command::run;
use crate::support::{Program, glreel, pictures};

fn check_escapes(scene: &str, bindings: &[&str]) {
    let program = Program::scene(scene);
    let (capture, captured) = program.capture();
    assert!(
        captured.stderr.contains("escaped the capture") && captured.stderr.contains("--reconcile"),
        "{}",
        captured.stderr
    );
    let findings = run(glreel("check").arg(capture.path())).expect_status(1).stdout;
    for named in ["escaped-call"].iter().chain(bindings) {
        assert!(findings.contains(named), "{named} is not in {findings}");
    }
    assert!(run(glreel("replay").arg(capture.path())).expect_status(1).stderr.contains("escaped"));

    let (reconciled, _) = program.capture_with(&["--reconcile"]);
    pictures::assert_same_frames(program.run_natively().0.path(), reconciled.replay(&[]).path());
    assert!(run(glreel("calls").arg(reconciled.path())).expect_status(0).stdout.contains("// injected"));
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
