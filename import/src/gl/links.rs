//! What a link chose, as far as the program went on to ask. That is all that it can have used, but for the numbers
//! which its shaders state, and those are the same on any driver.

use std::collections::BTreeMap;

use glreel_gl_api::enums::*;
use glreel_gl_api::resources::SUBROUTINE_STAGES;
use glreel_gl_api::{Args, Cmd};
use glreel_stream::event::{Event, Resource};

use super::Step;
use crate::trace::Call;
use crate::translator::{Translator, USE_OWN_CAPTURE};

#[derive(Default)]
pub struct Link {
    succeeded: Option<bool>,
    /// By interface and name.
    numbers: BTreeMap<(u32, String), i32>,
    /// The name and location of each resource that was asked about by interface and index.
    indexed: BTreeMap<(u32, u32), (Option<String>, Option<i32>)>,
}

/// Whether calls name its resources by index, and not by location.
fn is_used_by_index(interface: u32) -> bool {
    matches!(interface, GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK)
        || SUBROUTINE_STAGES.iter().any(|stage| stage.1 == interface)
}

impl Link {
    fn learn(&mut self, interface: u32, name: &str, number: i32) {
        let name = name.strip_suffix("[0]").filter(|_| !is_used_by_index(interface)).unwrap_or(name);
        if number >= 0 {
            self.succeeded = Some(true);
            self.numbers.insert((interface, name.to_owned()), number);
        }
    }

    fn learn_by_index(&mut self, interface: u32, index: u32, name: Option<&str>, location: Option<i32>) {
        let known = self.indexed.entry((interface, index)).or_default();
        let number = if is_used_by_index(interface) { Some(index as i32) } else { location.or(known.1) };
        *known = (name.map(str::to_owned).or(known.0.take()), number);
        if let (Some(name), Some(number)) = known.clone() {
            self.learn(interface, &name, number);
        }
    }

    fn learn_from(&mut self, call: &Call, args: Args) -> Option<()> {
        let (name, result) = (|| call.arg(args.slots.len() - 1).text(), call.result().integer() as i32);
        let stage = || SUBROUTINE_STAGES.into_iter().find(|stage| stage.0 == args.at::<u32>(1u8));
        let (second, third) = (call.integer(1) as u32, call.integer(2) as u32);
        match args.cmd.canonical() {
            Cmd::glGetUniformLocation => self.learn(GL_UNIFORM, name()?, result),
            Cmd::glGetAttribLocation => self.learn(GL_PROGRAM_INPUT, name()?, result),
            Cmd::glGetFragDataLocation => self.learn(GL_PROGRAM_OUTPUT, name()?, result),
            Cmd::glGetUniformBlockIndex => self.learn(GL_UNIFORM_BLOCK, name()?, result),
            Cmd::glGetSubroutineIndex => self.learn(stage()?.1, name()?, result),
            Cmd::glGetSubroutineUniformLocation => self.learn(stage()?.2, name()?, result),
            Cmd::glGetProgramResourceLocation => self.learn(second, name()?, result),
            Cmd::glGetProgramResourceIndex if result >= 0 => self.learn_by_index(second, result as u32, name(), None),
            Cmd::glGetProgramResourceName => self.learn_by_index(second, third, name(), None),
            Cmd::glGetActiveUniformBlockName => self.learn_by_index(GL_UNIFORM_BLOCK, second, name(), None),
            Cmd::glGetActiveSubroutineName => self.learn_by_index(stage()?.1, third, name(), None),
            Cmd::glGetProgramResourceiv => {
                let mut answers = call.arg(4).integers().zip(call.arg(7).integers());
                let (_, location) = answers.find(|&(property, _)| property as u32 == GL_LOCATION)?;
                self.learn_by_index(second, third, None, Some(location as i32));
            }
            Cmd::glGetProgramiv | Cmd::glGetObjectParameterivARB if second == GL_LINK_STATUS => {
                self.succeeded = Some(call.arg(2).first()?.integer() != 0);
            }
            _ => {}
        }
        Some(())
    }
}

pub fn step(cmd: Cmd) -> Option<Step> {
    Some(match cmd.canonical() {
        Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => link,
        Cmd::glGetUniformLocation
        | Cmd::glGetAttribLocation
        | Cmd::glGetFragDataLocation
        | Cmd::glGetUniformBlockIndex
        | Cmd::glGetSubroutineIndex
        | Cmd::glGetSubroutineUniformLocation
        | Cmd::glGetProgramResourceLocation
        | Cmd::glGetProgramResourceIndex
        | Cmd::glGetProgramResourceName
        | Cmd::glGetActiveUniformBlockName
        | Cmd::glGetActiveSubroutineName
        | Cmd::glGetProgramResourceiv
        | Cmd::glGetProgramiv
        | Cmd::glGetObjectParameterivARB => ask,
        _ => return None,
    })
}

fn ask(translator: &mut Translator, call: &Call, args: Args) {
    let link = translator.gl.links.get(&(translator.windows.group(), args.at(0u8)));
    if let Some(&link) = link.filter(|_| translator.is_surveying()) {
        translator.hindsight.links.entry(link).or_default().learn_from(call, args);
    }
}

fn link(translator: &mut Translator, call: &Call, args: Args) {
    let program = if args.cmd.info().params[0].name == "type" { call.result().integer() as u32 } else { args.at(0u8) };
    let Some(out) = &mut translator.out else {
        translator.gl.links.insert((translator.windows.group(), program), call.number);
        return;
    };
    let Link { succeeded, numbers, .. } = translator.hindsight.links.remove(&call.number).unwrap_or_default();
    let resource = |((interface, name), number)| Resource { interface, name, kind: 0, numbers: vec![number] };
    // apitrace makes every program binary fail to load.
    let linked = succeeded.unwrap_or(args.cmd.canonical() != Cmd::glProgramBinary);
    let event =
        Event::Linked { program, linked, resources: numbers.into_iter().map(resource).collect(), partial: true };
    if !out.window_system_call(None, &event) {
        translator.gap(args.cmd.name(), "the program has too many uniforms to list", USE_OWN_CAPTURE);
    }
}
