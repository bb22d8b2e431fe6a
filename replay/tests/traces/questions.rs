//! Asks a replayed driver for the model's facts.

use glreel_inspect::Inspector;
use glreel_replay::{Options, Replayer};
use glreel_state_model::fact::{Driver, Fact, Knowledge, Subject, Value};
use glreel_state_model::{Class, ContextId, Model, audit};
use glreel_stream::{Process, script};

pub fn replayer(process: &Process) -> Replayer {
    let mut options = Options::default();
    options.device = Some("llvmpipe".to_owned());
    Replayer::new(process, options).unwrap()
}

/// The event that tells the model what a context has.
pub fn described(context: u32, core: bool) -> String {
    let version = if core { "4.5 (Core Profile) Mesa" } else { "4.5 (Compatibility Profile) Mesa" };
    format!(r#"{{"event": "context-described", "context": {context}, "driver": {{"version": "{version}"}}}}"#)
}

/// How many values were compared, and a line for each that differs or could not be asked for.
pub fn audit(model: &Model, replayer: &Replayer) -> (usize, Vec<String>) {
    let describe = |fact: &Fact| {
        let subject = match fact.subject {
            Subject::Context(id) => format!("context {}", id.0),
            Subject::Object(id) => model.object(id).map(|it| format!("{} {}", it.class().noun(), it.name())).unwrap(),
        };
        format!("{subject} {} is {:?}", fact.key, fact.knowledge)
    };
    let audit = audit::audit(model, &model.facts(), &mut Inspector::new(replayer, model));
    let differing = audit.mismatches.iter().map(|it| format!("{}, not {:?}", describe(&it.fact), it.driver));
    // GL has no way to reach a deleted object that is only attached, nor to bind one again.
    // And Mesa has one default texture for a whole share group.
    let unasked = audit.unasked.iter().filter(|it| !it.reason.contains("deleted") && !it.reason.contains("Mesa"));
    (audit.compared, differing.chain(unasked.map(|it| format!("{}: {}", describe(&it.fact), it.reason))).collect())
}

/// Runs the trace, with `visit` after each record.
fn run(trace: &str, mut visit: impl FnMut(&Model, &Replayer)) -> (Model, Replayer) {
    let process =
        script::process(&format!("context 1\nwindow 1 4x1\ncurrent 1 on 1\n{}\n{trace}", described(1, false)));
    let (mut model, mut replayer, mut records) = (Model::new(), replayer(&process), process.records());
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
        replayer.apply(&record).unwrap();
        visit(&model, &replayer);
    }
    (model, replayer)
}

fn fact(model: &Model, context: u32, name: &str) -> Fact {
    let subject = Subject::Context(ContextId(context));
    model.facts().into_iter().find(|fact| fact.subject == subject && fact.key.to_string() == name).expect(name)
}

#[test]
fn a_wrong_fact_is_caught_in_captured_names() {
    let (model, replayer) = run("glGenTextures(2, [70, 1])\nglBindTexture(GL_TEXTURE_2D, 70)", |_, _| {});
    let right = fact(&model, 1, "unit 0 GL_TEXTURE_BINDING_2D");
    let wrong = Fact { knowledge: Knowledge::Recorded(Value::Name(Class::Texture, 1)), ..right.clone() };
    let audit = audit::audit(&model, &[right, wrong], &mut Inspector::new(&replayer, &model));
    let answers: Vec<_> = audit.mismatches.into_iter().map(|mismatch| mismatch.driver).collect();
    assert_eq!((audit.compared, answers), (2, vec![Value::Name(Class::Texture, 70)]));
}

#[test]
fn an_unknown_fact_is_filled_in() {
    let (model, replayer) = run("glClearStencil(5)", |_, _| {});
    let mut facts = [Fact { knowledge: Knowledge::Unknown("test"), ..fact(&model, 1, "GL_STENCIL_CLEAR_VALUE") }];
    assert!(audit::fill(&model, &mut facts, &mut Inspector::new(&replayer, &model)).is_empty());
    assert_eq!(facts[0].knowledge, Knowledge::Queried(Value::Integers(vec![5])));
}

#[test]
fn nothing_is_asked_between_begin_and_end() {
    let (model, replayer) = run("glBegin(GL_POINTS)", |_, _| {});
    let answers = Inspector::new(&replayer, &model).answer(&model, &[&fact(&model, 1, "GL_DEPTH_FUNC")]);
    assert_eq!(answers, [Err("its context is between glBegin and glEnd".to_owned())]);
}

#[test]
fn asking_at_every_call_changes_nothing() {
    let trace = format!(
        "context 2 shares 1
        glBindTexture(GL_TEXTURE_2D, 5)
        glNewList(1, GL_COMPILE)
        glBindTexture(GL_TEXTURE_3D, 6)
        glEndList()
        glActiveTexture(GL_TEXTURE1)
        glCallList(1)
        thread 1
        window 2 8x2
        current 2 on 2
        {}
        glDeleteTextures(1, [5])
        glGenTextures(1, [7])
        glBindTexture(GL_TEXTURE_2D, 7)",
        described(2, false)
    );
    let ask = |model: &Model, replayer: &Replayer| {
        _ = audit::audit(model, &model.facts(), &mut Inspector::new(replayer, model))
    };
    let (model, replayer) = run(&trace, ask);
    let binding = fact(&model, 1, "unit 0 GL_TEXTURE_BINDING_2D");
    assert_eq!(Inspector::new(&replayer, &model).answer(&model, &[&binding]), [Ok(Value::Name(Class::Texture, 5))]);
    assert_eq!(audit(&model, &replayer).1, [""; 0]);
    assert!(replayer.diagnostics().is_empty());
}
