//! Turns what the user has typed into changes against the original capture.

use anyhow::{Context, Result, ensure};
use glreel_stream::{CallNumber, Process};

use super::programs::inert_source;
use crate::edit::Change;
use crate::shaders::{self, ShaderFile};

/// One thing that the user has changed in the capture as it is shown, which may be an edited one.
#[derive(Clone)]
pub enum Typed {
    /// It goes for every shader of the stage that has the old text, as a change to the program's own source would.
    Shader { stage: u32, old: String, new: String },
    /// The value is of all elements, as of just after the call.
    Uniform { call: CallNumber, program: u64, name: String, value: String },
}

/// Whether two changes are to the same thing, so that the later takes the place of the earlier.
fn is_rival(a: &Change, b: &Change) -> bool {
    use Change::*;
    match (a, b) {
        (Shader { source: a, .. }, Shader { source: b, .. }) => a == b,
        (Argument { call: a, .. }, Argument { call: b, .. }) => a == b,
        (Uniform { program: a, name: a_name, .. }, Uniform { program: b, name: b_name, .. }) => {
            (a, a_name) == (b, b_name)
        }
        _ => false,
    }
}

fn call_after(process: &Process, call: CallNumber) -> Result<Option<CallNumber>> {
    let mut records = process.records().skip_bulk_data();
    while let Some(record) = records.next_record()? {
        if record.place().call > call && !record.place().set_up && record.function().is_some() {
            return Ok(Some(record.place().call));
        }
    }
    Ok(None)
}

pub struct Original {
    process: Process,
    /// They are listed when the first one is changed, as that reads the whole capture.
    shaders: Option<Vec<ShaderFile>>,
}

impl Original {
    pub fn new(process: Process) -> Self {
        Self { process, shaders: None }
    }

    fn shader_changes(&mut self, made: &[Change], stage: u32, old: &str, new: &str) -> Result<Vec<Change>> {
        ensure!(!new.contains('\0'), "a shader cannot have a zero byte in it");
        let files = match &mut self.shaders {
            Some(files) => files,
            none => none.insert(shaders::list(&self.process)?),
        };
        let is_meant = |file: &&ShaderFile| {
            let changed = made.iter().find_map(|change| match change {
                Change::Shader { source, text, .. } if *source == file.source => Some(text),
                _ => None,
            });
            file.source.stage == stage
                && inert_source(&String::from_utf8_lossy(changed.unwrap_or(&file.source.text))) == old
        };
        let change =
            |it: &ShaderFile| Change::Shader { name: it.file.clone(), source: it.source.clone(), text: new.into() };
        let changes = Vec::from_iter(files.iter().filter(is_meant).map(change));
        Some(changes).filter(|it| !it.is_empty()).context("no call of the capture gives a shader that text")
    }

    fn resolve(&mut self, made: &[Change], typed: &Typed) -> Result<Vec<Change>> {
        match typed {
            Typed::Shader { stage, old, new } => self.shader_changes(made, *stage, old, new),
            Typed::Uniform { call, program, name, value } => {
                let pinned = Change::Uniform { program: *program, name: name.clone(), value: value.clone() };
                // The calls that set a pinned uniform are gone.
                if made.iter().any(|change| is_rival(change, &pinned)) {
                    return Ok(vec![pinned]);
                }
                let next = call_after(&self.process, *call)?.unwrap_or(*call);
                Ok(vec![Change::for_uniform(&self.process, next, *program, name, value)?])
            }
        }
    }

    /// All the changes once `typed` follows those that are `made`, and the new ones in words.
    pub fn extend(&mut self, made: &[Change], typed: &[Typed]) -> Result<(Vec<Change>, String)> {
        let (mut new, mut words) = (Vec::new(), Vec::new());
        for typed in typed {
            let changes = self.resolve(made, typed)?;
            words.extend(changes.first().map(|change| match (change, typed) {
                (Change::Uniform { .. }, _) => format!("{} in every draw", change.in_words()),
                (Change::Argument { call, .. }, Typed::Uniform { name, value, .. }) => {
                    format!("set uniform {name} to {value} in call {call}")
                }
                _ => change.in_words() + &crate::text::and_more(changes.len()),
            }));
            for change in changes {
                ensure!(
                    !new.iter().any(|other| is_rival(other, &change)),
                    "two of the editors are on the same shader; close one"
                );
                new.push(change);
            }
        }
        let kept = made.iter().filter(|old| !new.iter().any(|change| is_rival(old, change))).cloned();
        Ok(([Vec::from_iter(kept), new].concat(), words.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Call 10 sets `tint` for the draw of call 11, and call 12 sets it again. Nothing sets `gain`.
    const SCENE: &str = r#"context 1
        window 1 1x1
        current 1 on 1
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 1, ["one\r\n\ttwo"], NULL)
        glCompileShader(1)
        glCreateProgram() = 2
        glAttachShader(2, 1)
        {"event": "linked", "program": 2, "linked": true, "resources": [{"interface": 37601, "name": "tint", "kind": 5126, "numbers": [0]}, {"interface": 37601, "name": "gain", "kind": 5126, "numbers": [1]}]}
        glLinkProgram(2)
        glUseProgram(2)
        glUniform1f(0, 1)
        glRecti(-1, -1, 1, 1)
        glUniform1f(0, 2)
        swap 1"#;

    /// The changes after each step in turn.
    fn after(steps: &[Typed]) -> Result<Vec<Change>> {
        let mut original = Original::new(glreel_stream::script::process(SCENE));
        steps.iter().try_fold(Vec::new(), |made, it| Ok(original.extend(&made, std::slice::from_ref(it))?.0))
    }

    #[test]
    fn a_second_change_to_a_shader_replaces_the_first() {
        let stage = glreel_gl_api::enums::GL_FRAGMENT_SHADER;
        let shader = |old: &str, new: &str| Typed::Shader { stage, old: old.into(), new: new.into() };
        let changes = after(&[shader("one\n\ttwo", "three"), shader("three", "four")]).unwrap();
        let [Change::Shader { source, text, .. }] = &changes[..] else { panic!("there is one change") };
        assert_eq!((&source.text[..], &text[..]), (&b"one\r\n\ttwo"[..], &b"four"[..]));
        assert!(after(&[shader("one\n\ttwo", "three"), shader("one\n\ttwo", "four")]).is_err());
    }

    #[test]
    fn a_uniform_is_changed_in_the_call_that_gave_the_value_shown() {
        let uniform = |call, name: &str, value: &str| Typed::Uniform {
            call: CallNumber(call),
            program: 2,
            name: name.into(),
            value: value.into(),
        };
        let steps = [(11, "tint", "3"), (12, "tint", "4"), (10, "tint", "5"), (11, "gain", "6"), (13, "gain", "7")];
        let changes = after(&steps.map(|(call, name, value)| uniform(call, name, value))).unwrap();
        assert_eq!(
            Vec::from_iter(changes.iter().map(Change::in_words)),
            ["set v0 of call 12 to 4", "set v0 of call 10 to 5", "set uniform gain of program 2 to 7"]
        );
    }
}
