//! Whatever a capture makes grow is refused near the limit, with its cause, and what it frees again never is.

use glreel_stream::script;

use crate::budget::{Budget, Holding, OverBudget};
use crate::debug_groups::DebugGroups;
use crate::{ContextId, Model};

const LIMIT: usize = 1 << 20;

/// Runs the lines of a step so many times, with its number in place of `#`.
fn repeat(step: &str, count: u32) -> (Model, Result<(), OverBudget>) {
    let steps = String::from_iter((2..count + 2).map(|number| step.replace('#', &number.to_string()) + "\n"));
    let mut records = script::process(&format!("context 1\ncurrent 1\n{steps}")).records();
    let (mut model, mut outcome) = (Model::with_budget(Budget::new(LIMIT)), Ok(()));
    while let Some(record) = records.next_record().unwrap() {
        let next = model.apply(&record);
        assert!(outcome.is_ok() || next == outcome, "a refusal is final");
        outcome = next;
    }
    super::assert_invariants(&model);
    (model, outcome)
}

fn link(resource: &str, is_partial: bool) -> String {
    let event = format!(r#""event": "linked", "program": #, "linked": true, "partial": {is_partial}"#);
    format!("glCreateProgram() = #\n{{{event}, \"resources\": [{resource}]}}\nglLinkProgram(#)\nglUseProgram(#)")
}

#[test]
fn each_kind_of_growth_is_refused_near_the_limit() {
    let (text, floats) = ("x".repeat(20_000), ["0"; 500].join(", "));
    let far_uniform = r#"{"interface": 37601, "name": "a", "kind": 5126, "numbers": [9000]}"#;
    let cube = "glBindTexture(GL_TEXTURE_CUBE_MAP, #)\nglTexStorage2D(GL_TEXTURE_CUBE_MAP, 15, GL_RGBA8, 16384, 16384)";
    let pushes = "\nglPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT)";
    for (step, count, largest) in [
        ("glGenLists(100) = #00".to_owned(), 200, Holding::Objects),
        (cube.to_owned(), 400, Holding::Objects),
        ("glBindVertexArray(#)\nglBindVertexBuffers(0, 500, NULL, NULL, NULL)".to_owned(), 100, Holding::Objects),
        (format!("glGenTextures(1, [#])\nglObjectLabel(GL_TEXTURE, #, -1, \"{text}\")"), 100, Holding::Labels),
        (format!("glCreateShader(0) = #\nglShaderSource(#, 1, [\"{text}\"], NULL)"), 100, Holding::Shaders),
        (format!("glNamedProgramStringEXT(#, 1, 0, 20000, \"{text}\")"), 100, Holding::Shaders),
        (format!("glCreateProgram() = #\nglTransformFeedbackVaryings(#, 1, [\"{text}\"], 0)"), 100, Holding::Programs),
        (link(far_uniform, false), 100, Holding::Programs),
        (format!("{}\nglUniform1fv(0, 500, [{floats}])", link("", true)), 100, Holding::Programs),
        (
            format!("glNewList(#, GL_COMPILE)\nglUniform1fv(0, 500, [{floats}])\nglEndList()"),
            700,
            Holding::DisplayLists,
        ),
        ("glNewList(1, GL_COMPILE)\nglEnable(GL_BLEND)".to_owned(), 12_000, Holding::DisplayLists),
        (format!("glBindVertexBuffers(0, 500, NULL, NULL, NULL){pushes}"), 100, Holding::Contexts),
        ("context #\ncurrent #\nglLoadIdentity()\nglDisable(GL_TEXTURE_2D)".to_owned(), 3000, Holding::Contexts),
    ] {
        let (model, outcome) = repeat(&step, count);
        let step = &step[..step.len().min(100)];
        assert_eq!(outcome.map_err(|refusal| refusal.largest), Err(largest), "{step}");
        assert!((LIMIT..LIMIT * 3 / 2).contains(&model.bytes()), "{} bytes for {step}", model.bytes());
    }
}

#[test]
fn what_is_freed_or_shared_does_not_add_up() {
    let text = "x".repeat(20_000);
    let shader = format!("glCreateShader(0) = #\nglShaderSource(#, 1, [\"{text}\"], NULL)");
    for step in [
        "glGenLists(100) = #00\nglDeleteLists(#00, 100)".to_owned(),
        format!("{shader}\nglDeleteShader(#)"),
        format!("context #\ncurrent #\n{shader}\ndestroy #"),
        // Only the first shader lives on, and every program links its text.
        format!("{shader}\nglCompileShader(#)\nglAttachShader(#000, 2)\nglLinkProgram(#000)\nglDeleteShader(#)"),
    ] {
        assert_eq!(repeat(&step, 200).1, Ok(()), "{}", &step[..40]);
    }
}

#[test]
fn the_debug_groups_of_dead_contexts_are_dropped() {
    let step = |id| format!("context {id}\ncurrent {id}\nglPushGroupMarkerEXT(0, \"open\")\ndestroy {id}\n");
    let mut records = script::process(&String::from_iter((1..=9).map(step))).records();
    let (mut model, mut groups) = (Model::new(), DebugGroups::default());
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
        groups.apply(&record, &model);
    }
    assert_eq!([1, 9].map(|id| groups.open(ContextId(id)).len()), [0, 1]);
}
