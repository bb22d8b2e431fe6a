//! The values of uniforms, and the subroutines that a context has selected. The model has the uniforms that have a
//! name, and only the driver has those of SPIR-V.

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::{Class, Cmd, dispatch::GL, enums::*, resources::SUBROUTINE_STAGES, resources::property};
use glreel_state_model::{ContextId, Object, restore::ProgramValues};
use glreel_stream::event::{Profile, Resource};

use crate::{Inspector, LiveContexts, WhichContext, glsl::has_stage, lookup};

pub struct Uniforms {
    pub known: ProgramValues,
    /// False if the program may have uniforms that neither the capture nor the driver lists.
    pub is_whole: bool,
}

/// Adds the resources that the capture does not list. Their numbers are set by the shader, and so are the same on any driver.
fn add_unlisted(values: &mut ProgramValues, program: u32, listed: &[Resource], is_gles: bool) {
    let is_listed = |interface, number| {
        listed.iter().any(|resource| resource.interface == interface && resource.numbers.contains(&number))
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

/// The driver is asked only for a program that has resources beyond those that are `partly_listed`.
pub fn read(Inspector { live, model }: Inspector, program: &Object, partly_listed: Option<&[Resource]>) -> Uniforms {
    let mut known = ProgramValues::of(program);
    let mut from_driver = |listed| {
        let context = lookup::context_of(model, program)?;
        let name = live.live_name(context, Class::Program, program.name())?;
        let is_gles = model.context(context)?.request().profile == Profile::Es;
        live.in_context(WhichContext::Private(context), || {
            Caps::query(&GL).program_interfaces().then(|| add_unlisted(&mut known, name.name(), listed, is_gles))?;
            (GL.error() == 0).then_some(())
        })?
    };
    let is_whole = partly_listed.is_none_or(|listed| from_driver(listed).is_some());
    Uniforms { known, is_whole }
}

/// The selection of the current context: for each stage that has any, the index at each location. A context
/// loses it whenever it changes its programs (GL 4.6 §7.10).
pub struct Selected(pub Vec<(u32, Vec<u32>)>);

impl Selected {
    pub fn read(caps: &Caps) -> Self {
        if !caps.since(40, NEVER, &["GL_ARB_shader_subroutine"]) {
            return Self(Vec::new());
        }
        // The first location past the end raises an error, even if a failed link hides their number.
        let at = |stage, location| {
            let index = GL.get(Cmd::glGetUniformSubroutineuiv, &[stage, location]);
            (GL.error() == 0).then_some(index)
        };
        let limit = GL.integer(GL_MAX_SUBROUTINE_UNIFORM_LOCATIONS) as u32;
        let of_stage = |stage| (stage, (0..limit).map_while(|location| at(stage, location)).collect::<Vec<_>>());
        let stages = SUBROUTINE_STAGES.iter().map(|row| row.0).filter(|&stage| has_stage(caps, stage));
        Self(stages.map(of_stage).filter(|(_, indices)| !indices.is_empty()).collect())
    }

    pub fn put_back(&self) {
        for (stage, indices) in &self.0 {
            // SAFETY: the count is the array's.
            unsafe { GL.glUniformSubroutinesuiv(*stage, indices.len() as i32, indices.as_ptr()) };
        }
    }
}

/// The selection for one stage of a program, in the numbers of the captured linker, which gave these resources.
pub fn subroutines_as_captured(
    live: &dyn LiveContexts,
    context: ContextId,
    (program, resources): (&Object, &[Resource]),
    stage: u32,
    indices: Vec<u32>,
) -> Vec<u32> {
    let row = SUBROUTINE_STAGES.iter().find(|row| row.0 == stage);
    let Some((&(_, functions, uniforms), program)) = row.zip(live.live_name(context, Class::Program, program.name()))
    else {
        return indices;
    };
    let pairs = |interface| -> Vec<(u32, u32)> {
        let resources = resources.iter().filter(|resource| resource.interface == interface);
        let numbers = resources.flat_map(|resource| &resource.numbers).filter_map(|&number| u32::try_from(number).ok());
        numbers.filter_map(|number| Some((number, live.live_number(context, program, interface, number)?))).collect()
    };
    let (functions, mut captured) = (pairs(functions), indices.clone());
    for (location, live_location) in pairs(uniforms) {
        let chosen = indices.get(live_location as usize);
        if let Some(&(index, _)) = functions.iter().find(|(_, live_index)| Some(live_index) == chosen) {
            captured.resize(captured.len().max(location as usize + 1), 0);
            captured[location as usize] = index;
        }
    }
    captured
}
