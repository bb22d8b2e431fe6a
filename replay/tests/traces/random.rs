//! Random valid and invalid calls over several contexts, after which the model and llvmpipe must agree.
//!
//! A first replay makes every call, and so learns which fail. The model and a second replay get the trace with those
//! errors, as a capture would have it. Both replays are audited: the second also on the way, and it must go on unharmed.

use glreel_gl_api::enums::*;
use glreel_replay::Kind;
use glreel_state_model::Model;
use glreel_stream::{Record, script};

use crate::questions::{audit, replayer};

/// Each has a thread and a window of its own number.
const CONTEXTS: [&str; 4] = ["context 1", "context 2 shares 1", "context 3", "context 4 core"];
const STEPS: &str = include_str!("steps.txt");
const SHADER: &str = "#version 430\\nlayout(location = 0) uniform vec4 base; layout(location = 1) uniform vec4 terms[2]; \
    layout(location = 3) uniform int count; out vec4 color; void main() { color = base + terms[0] + terms[1] * count; }";

/// Knuth's linear congruential generator.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.roll(choices.len())]
    }

    fn step(&mut self, mut steps: &str) -> String {
        steps = self.pick(&steps.lines().filter(|line| line.starts_with(['g', '{'])).collect::<Vec<_>>());
        let mut text = steps.replace("; ", "\n").replace('$', self.pick(&["1", "2", "3"]));
        while let Some((start, end)) = text.find('{').zip(text.find('}')) {
            let chosen = self.pick(&text[start + 1..end].split('/').collect::<Vec<_>>()).to_owned();
            text.replace_range(start..=end, &chosen);
        }
        for (mark, numbers) in [('@', ["0", "1", "2", "3"]), ('%', ["0.5", "0.1", "-0.75", "1.5"])] {
            while text.contains(mark) {
                text = text.replacen(mark, self.pick(&numbers), 1);
            }
        }
        text
    }

    /// A step, or a display list of settings, in one of the contexts.
    fn turn(&mut self) -> String {
        let thread = self.pick(&["1", "2", "1", "2", "1", "3", "4"]);
        let mode = self.pick(&["GL_COMPILE", "GL_COMPILE_AND_EXECUTE"]);
        if self.roll(20) == 0 {
            let settings = STEPS.split_once("[settings]").unwrap().1;
            let (list, body) = (self.pick(&["1", "2", "3"]), [self.step(settings), self.step(settings)].join("\n"));
            return format!("thread {thread}\nglNewList({list}, {mode})\n{body}\nglEndList()");
        }
        let step = self.step(STEPS);
        // With no vertex array in the core profile, Mesa raises an error and sets the pointer all the same.
        let guard = if thread == "4" && step.contains("AttribPointer") { "glBindVertexArray(1)\n" } else { "" };
        format!("thread {thread}\n{guard}{step}")
    }
}

fn program(name: u32) -> String {
    let resources = [("base", GL_FLOAT_VEC4, "0"), ("terms", GL_FLOAT_VEC4, "1, 2"), ("count", GL_INT, "3")]
        .map(|(name, kind, at)| {
            format!(r#"{{"interface": {GL_UNIFORM}, "name": "{name}", "kind": {kind}, "numbers": [{at}]}}"#)
        })
        .join(", ");
    format!(
        r#"glCreateProgram() = {name}
        glCreateShader(GL_FRAGMENT_SHADER) = 1{name}
        glShaderSource(1{name}, 1, ["{SHADER}"], NULL)
        glCompileShader(1{name})
        glAttachShader({name}, 1{name})
        {{"event": "linked", "program": {name}, "linked": true, "resources": [{resources}]}}
        glLinkProgram({name})
        "#
    )
}

/// Makes the contexts, and every name that a step can use.
fn prologue() -> String {
    let mut text = String::new();
    for (id, context) in (1..).zip(CONTEXTS) {
        text += &format!("thread {id}\n{context}\nwindow {id} 4x2\ncurrent {id} on {id}\n");
        text += &crate::questions::described(id, context.ends_with("core"));
        text += "\nglGenVertexArrays(3, [1, 2, 3])\n";
        if !context.contains("shares") {
            for class in ["Textures", "Buffers", "Renderbuffers", "Samplers", "Framebuffers"] {
                text += &format!("glGen{class}(3, [1, 2, 3])\n");
            }
            text += &(program(1) + &program(2));
        }
    }
    text
}

/// Each way in which the model and the driver disagree.
fn faults(turns: &[String]) -> Vec<String> {
    let trace = prologue() + &turns.join("\n");
    let process = script::process(&trace);
    let (mut first, mut records, mut errors) = (replayer(&process), process.records(), Vec::new());
    while let Some(record) = records.next_record().unwrap() {
        let counts: Vec<_> = first.diagnostics().iter().map(|diagnostic| diagnostic.count).collect();
        first.apply(&record).unwrap();
        let mut diagnostics = first.diagnostics().iter().zip(counts.into_iter().chain([0]));
        let error = diagnostics.find(|(diagnostic, before)| diagnostic.count > *before).map(|(new, _)| {
            assert_eq!(new.kind, Kind::GlError, "{new}");
            new.reason.split([' ', ',']).find(|word| word.starts_with("GL_")).unwrap().to_owned()
        });
        errors.extend(matches!(record, Record::Call(_)).then_some(error));
    }
    let mut errors = errors.into_iter();
    let with_error = |line: &str| match line.trim().starts_with("gl").then(|| errors.next().unwrap()).flatten() {
        Some(error) => format!("{line} ! {error}\n"),
        None => format!("{line}\n"),
    };
    let process = script::process(&trace.lines().map(with_error).collect::<String>());
    let mut found = Vec::new();
    let mut compare = |model: &Model, replayer: &_| {
        let (compared, faults) = audit(model, replayer);
        assert!(compared > 1000, "only {compared} values were compared");
        found.extend(faults);
    };

    let (mut model, mut records) = (Model::new(), process.records());
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
    }
    compare(&model, &first);
    drop(first);

    let (mut model, mut second, mut records) = (Model::new(), replayer(&process), process.records());
    let mut unaudited = 0;
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
        second.apply(&record).unwrap();
        unaudited += 1;
        if unaudited >= 200 && model.contexts().all(|context| context.open_list().is_none()) {
            compare(&model, &second);
            unaudited = 0;
        }
    }
    compare(&model, &second);
    found.extend(second.diagnostics().iter().map(ToString::to_string));
    found
}

/// Drops ever smaller runs of turns, for as long as the fault stays. Values may change, so only its subject counts.
fn shrink(mut turns: Vec<String>, fault: &str) -> Vec<String> {
    let subject = fault.split(" is ").next().unwrap_or(fault);
    let mut run = turns.len();
    while run > 1 {
        run = run.div_ceil(2);
        for start in (0..turns.len()).step_by(run).rev() {
            let fewer = [&turns[..start], &turns[turns.len().min(start + run)..]].concat();
            if faults(&fewer).iter().any(|other| other.starts_with(subject)) {
                turns = fewer;
            }
        }
    }
    turns
}

/// Set `GLREEL_TEST_SEEDS` to try more.
#[test]
fn the_model_agrees_with_the_driver() {
    for seed in 0..std::env::var("GLREEL_TEST_SEEDS").map_or(8, |count| count.parse().unwrap()) {
        let mut dice = Dice(seed);
        let turns: Vec<_> = (0..500).map(|_| dice.turn()).collect();
        if let found @ [first, ..] = &faults(&turns)[..] {
            eprintln!("seed {seed}:\n{}", found.join("\n"));
            panic!("{first}, after:\n{}", shrink(turns, first).join("\n"));
        }
    }
}
