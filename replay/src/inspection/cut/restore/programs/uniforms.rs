//! The values in a linked program. The model has those with a name, and only the driver has those of SPIR-V.

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::restore::ProgramValues;
use glreel_state_model::{Model, Object, Owner};
use glreel_stream::event::Profile;

use super::journal::{Link, Origin};
use crate::Replayer;
use crate::egl::GL;
use crate::execute::property;
use crate::inspection::cut::snapshot::{Snapshot, describe};
use crate::names::Captured;

pub struct Values {
    known: ProgramValues,
    is_whole: bool,
}

fn has_unlisted_uniforms(link: &Link) -> bool {
    let has_binary = match &link.origin {
        Origin::Shaders(stages) => {
            let mut codes = stages.iter().filter_map(|stage| stage.code.as_ref());
            codes.any(|code| code.text.as_call().cmd.canonical() == Cmd::glShaderBinary)
        }
        _ => false,
    };
    link.outcome.as_ref().is_none_or(|outcome| has_binary && outcome.linked && !outcome.partial)
}

/// Such resources have the numbers that the shader gives them, which are the same on any driver.
fn add_unlisted(values: &mut ProgramValues, program: u32, link: &Link, is_gles: bool) {
    let is_listed = |interface, number| {
        link.resources().iter().any(|resource| resource.interface == interface && resource.numbers.contains(&number))
    };
    let count = |interface| GL.get::<u32>(Cmd::glGetProgramInterfaceiv, &[program, interface, GL_ACTIVE_RESOURCES]);
    for index in 0..count(GL_UNIFORM) {
        let [first, glsl_type, len] =
            [GL_LOCATION, GL_TYPE, GL_ARRAY_SIZE].map(|pname| property(program, GL_UNIFORM, index, pname));
        for location in (first..first + len).filter(|&location| first >= 0 && !is_listed(GL_UNIFORM, location)) {
            values.add(glsl_type as u32, location, |getter, room| {
                // SAFETY: there is room for one element of any type.
                unsafe { GL.invoke(getter, &[program.into(), location as u64, room.as_mut_ptr() as u64]) };
            });
        }
    }
    // GLES cannot move a storage block.
    for interface in [GL_UNIFORM_BLOCK, GL_SHADER_STORAGE_BLOCK].into_iter().take(if is_gles { 1 } else { 2 }) {
        let unlisted = (0..count(interface)).filter(|&index| !is_listed(interface, index as i32));
        let binding = |index| property(program, interface, index, GL_BUFFER_BINDING) as u32;
        values.blocks.extend(unlisted.map(|index| (interface, index, binding(index))));
    }
}

pub fn read(replayer: &Replayer, model: &Model, program: &Object, link: Option<&Link>) -> Values {
    let mut known = ProgramValues::of(program);
    let mut from_driver = |link| {
        let group = model.share_groups().find(|group| program.owner() == Owner::ShareGroup(group.id()))?;
        let context = replayer.windows.context(group.contexts().next()?)?;
        let live = context.find(Class::Program, Captured(program.name()))?;
        let is_gles = model.context(context.id)?.request().profile == Profile::Es;
        replayer.windows.inspect(context, || {
            Caps::query(&GL).program_interfaces().then(|| add_unlisted(&mut known, live.name(), link, is_gles))?;
            (GL.error() == 0).then_some(())
        })?
    };
    let is_whole = link.filter(|link| has_unlisted_uniforms(link)).is_none_or(|link| from_driver(link).is_some());
    Values { known, is_whole }
}

pub fn restore(snapshot: &mut Snapshot, program: &Object, values: &Values) {
    let name = snapshot.name(program.id());
    values.known.restore(snapshot.out, name);
    if !values.is_whole {
        snapshot.fall_short(describe(program), "neither the capture nor this driver lists its uniforms");
    }
}
