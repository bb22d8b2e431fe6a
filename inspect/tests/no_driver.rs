//! A snapshot's structure comes from the model and the journal. With no driver, only the contents are missing.

use glreel_gl_api::buffers::Mapping;
use glreel_inspect::snapshot::{self, Journal, Shortfall, Usage};
use glreel_inspect::{ContextStatus, Inspector, LiveContexts, LiveName, LiveSurface, WhichContext};
use glreel_state_model::budget::{Budget, Holding};
use glreel_state_model::{Model, ObjectId, fact::Knowledge};
use glreel_stream::compose::Composer;
use glreel_stream::event::{ContextId, SurfaceId};
use glreel_stream::{CallNumber, FrameNumber, ProcessInfo, ProcessWriter, Reel, script};

/// No contexts at all. Whatever needs a driver is then reported as unavailable.
struct NoDriver;

impl LiveContexts for NoDriver {
    fn run(&self, _: WhichContext, _: &mut dyn FnMut()) {}

    fn context(&self, _: ContextId) -> Option<ContextStatus<'_>> {
        None
    }

    fn surface(&self, _: SurfaceId) -> Option<LiveSurface<'_>> {
        None
    }

    fn egl_image(&self, _: u64) -> Option<u64> {
        None
    }

    fn deleted_object(&self, _: ContextId, _: ObjectId) -> Option<LiveName> {
        None
    }

    fn mapping(&self, _: ContextId, _: LiveName) -> Option<Mapping> {
        None
    }

    fn remapped(&self, _: ContextId, _: LiveName, _: Option<Mapping>) {}

    fn client_memory(&self, _: u64, _: u64, _: u64) -> Option<&[u8]> {
        None
    }
}

const TRACE: &str = r#"
    context 1
    context 2 shares 1
    window 1 8x8
    current 1 on 1
    glGenBuffers(1, [1])
    glGenVertexArrays(1, [2])
    glBindVertexArray(2)
    glBindBuffer(GL_ARRAY_BUFFER, 1)
    glBufferData(GL_ARRAY_BUFFER, 4, [1, 2, 3, 4], GL_STATIC_DRAW)
    glObjectLabel(GL_BUFFER, 1, -1, "corners")
    glVertexAttribPointer(3, 2, GL_BYTE, 0, 2, NULL)
    glEnableVertexAttribArray(3)
    glGenTextures(1, [3])
    glActiveTexture(GL_TEXTURE2)
    glBindTexture(GL_TEXTURE_2D, 3)
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [9, 8, 7, 6])
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_MIRRORED_REPEAT)
    glGenRenderbuffers(1, [4])
    glBindRenderbuffer(GL_RENDERBUFFER, 4)
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24, 1, 1)
    glGenFramebuffers(1, [5])
    glBindFramebuffer(GL_FRAMEBUFFER, 5)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 3, 0)
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 4)
    glCreateShader(GL_VERTEX_SHADER) = 6
    glShaderSource(6, 1, ["uniform vec4 at; void main() { gl_Position = at; }"], NULL)
    glCompileShader(6)
    glCreateProgram() = 7
    glAttachShader(7, 6)
    {"event": "linked", "program": 7, "linked": true, "resources": [{"interface": 37601, "name": "at", "kind": 35666, "numbers": [0]}]}
    glLinkProgram(7)
    glUseProgram(7)
    glUniform4f(0, 1, 2, 3, 4)
    glNewList(8, GL_COMPILE)
    glRectf(-1, -1, 0, 0)
    glEndList()
    glEnable(GL_BLEND)
    glPushAttrib(GL_DEPTH_BUFFER_BIT)
    glDepthFunc(GL_GREATER)
    glViewport(1, 2, 3, 4)
    thread 1
    current 2
    glBindTexture(GL_TEXTURE_2D, 3)
    glCullFace(GL_FRONT)
    thread 0
    swap 1"#;

/// Each fact that the records tell, in the model's own order.
fn recorded_facts(model: &Model) -> Vec<String> {
    let facts = model.facts().into_iter().filter(|fact| matches!(fact.knowledge, Knowledge::Recorded(_)));
    facts.map(|fact| format!("{}: {:?}", fact.key, fact.knowledge)).collect()
}

#[test]
fn objects_bindings_and_state_are_written_and_contents_are_reported() {
    let (mut model, mut journal, mut records) = (Model::new(), Journal::default(), script::process(TRACE).records());
    while let Some(record) = records.next_record().unwrap() {
        journal.before(&record, Inspector::new(&NoDriver, &model));
        model.apply(&record).unwrap();
        journal.after(&record, Inspector::new(&NoDriver, &model)).unwrap();
    }
    let file = ProcessWriter::new(tempfile::tempfile().unwrap(), Default::default(), ProcessInfo::default());
    let mut out = Composer::new(file.unwrap());
    let (writer, process) = out.sink().writer().unwrap();
    writer.begin_set_up(process, CallNumber(100), FrameNumber(1)).unwrap();
    let usage = Usage::everything(&model, &journal);
    let written = snapshot::write(Inspector::new(&NoDriver, &model), &journal, &usage, &[], &mut out);
    let (writer, process) = out.sink().writer().unwrap();
    writer.end_set_up(process).unwrap();

    let reel = Reel::from_file(out.into_sink().finish(Default::default()).unwrap()).unwrap();
    let (mut restored, mut records, mut calls) = (Model::new(), reel.processes()[0].records(), Vec::new());
    while let Some(record) = records.next_record().unwrap() {
        restored.apply(&record).unwrap();
        calls.extend(record.function().map(str::to_owned));
    }
    let (expected, actual) = (recorded_facts(&model), recorded_facts(&restored));
    assert_eq!(expected.iter().zip(&actual).find(|(expected, actual)| expected != actual), None);
    assert_eq!(expected.len(), actual.len());
    assert_eq!(restored.all_objects().filter(|object| object.name() != 0).count(), 8);
    assert!(calls.windows(3).any(|calls| calls == ["glNewList", "glRectf", "glEndList"]), "{calls:?}");
    let missing: Vec<_> = written.shortfalls.iter().map(|Shortfall { what, .. }| what.as_str()).collect();
    assert_eq!(
        missing,
        [
            "the contents of buffer 1",
            "the contents of texture 3",
            "the contents of renderbuffer 4",
            "the contents of surface 1",
        ]
    );
}

/// What outgrows a small budget of the journal, if anything does, when some lines are repeated with a number for `#`.
fn outgrown_by(step: &str) -> Option<Holding> {
    let steps = String::from_iter((1..100).map(|number| step.replace('#', &number.to_string()) + "\n"));
    let mut records = script::process(&format!("context 1\ncurrent 1\n{steps}")).records();
    let (mut model, mut journal) = (Model::new(), Journal::with_budget(Budget::new(256 << 10)));
    while let Some(record) = records.next_record().unwrap() {
        journal.before(&record, Inspector::new(&NoDriver, &model));
        model.apply(&record).unwrap();
        if let Err(refusal) = journal.after(&record, Inspector::new(&NoDriver, &model)) {
            return Some(refusal.largest);
        }
    }
    None
}

#[test]
fn what_only_the_journal_keeps_has_a_budget_too() {
    let text = "x".repeat(10_000);
    let upload = format!("glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 50, 50, 0, GL_RGBA, GL_UNSIGNED_BYTE, \"{text}\")");
    let list = format!("glNewList(#, GL_COMPILE)\n{upload}\nglEndList()");
    let include = format!("glNamedStringARB(GL_SHADER_INCLUDE_ARB, -1, \"/#\", -1, \"{text}\")");
    let option = format!("glCreateProgram() = #\nglBindAttribLocation(#, 0, \"{text}\")");
    for (step, undoing, largest) in [
        (list, "glDeleteLists(#, 1)", Holding::DisplayLists),
        (include, "glDeleteNamedStringARB(-1, \"/#\")", Holding::Shaders),
        (option, "glDeleteProgram(#)", Holding::Programs),
    ] {
        assert_eq!([outgrown_by(&step), outgrown_by(&format!("{step}\n{undoing}"))], [Some(largest), None]);
    }
}
