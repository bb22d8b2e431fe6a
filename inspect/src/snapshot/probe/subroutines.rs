//! The subroutines that a context has selected. They are lost whenever it changes its programs (GL 4.6 §7.10).

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_gl_api::resources::SUBROUTINE_STAGES;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{ContextId, Object};
use glreel_stream::event::Resource;

use crate::LiveContexts;
use crate::glsl::has_stage;

/// The selection of the current context: for each stage that has any, the index at each location.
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
pub fn as_captured(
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
