//! The subroutines that a context has selected. They are lost whenever it changes its programs (GL 4.6 §7.10).

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::enums::*;
use glreel_gl_api::resources::SUBROUTINE_STAGES;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Model, Object, Point};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use super::journal::Journal;
use super::pipelines::has_stage;
use crate::egl::GL;
use crate::inspection::cut::snapshot::Snapshot;
use crate::names::Captured;

/// Those of the driver's current context: for each stage that has any, the index at each location.
pub struct Selected(Vec<(u32, Vec<u32>)>);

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

pub fn program_of_stage<'a>(model: &'a Model, context: &Context, shader_type: u32) -> Option<&'a Object> {
    let of_pipeline = || model.object(context.bound(Point::Pipeline)?)?.bound(Point::Stage { shader_type });
    model.object(context.bound(Point::Program).or_else(of_pipeline)?)
}

/// The same selection in the captured linker's numbers.
fn as_captured(
    journal: &Journal,
    object: &Object,
    live: &crate::context::Context,
    stage: u32,
    indices: Vec<u32>,
) -> Vec<u32> {
    let program = journal.program(object);
    let link = program.earlier.as_ref().map(|(link, _)| link).or(program.link.as_ref());
    let row = SUBROUTINE_STAGES.iter().find(|row| row.0 == stage);
    let (Some(link), Some(&(_, functions, uniforms)), Some(program)) =
        (link, row, live.find(Class::Program, Captured(object.name())))
    else {
        return indices;
    };
    let group = live.group.borrow();
    let pairs = |interface| -> Vec<(u32, u32)> {
        let resources = link.resources().iter().filter(|resource| resource.interface == interface);
        let numbers = resources.flat_map(|resource| &resource.numbers).filter_map(|&number| u32::try_from(number).ok());
        numbers.filter_map(|number| Some((number, group.programs.live_number(program, interface, number)?))).collect()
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

pub(super) fn restore(journal: &Journal, context: &Context, snapshot: &mut Snapshot) {
    let windows = &snapshot.replayer.windows;
    let Some(live) = windows.context(context.id()).filter(|_| context.was_ever_current()) else { return };
    let Some(selected) = windows.enter(live, || Selected::read(&live.state.caps)) else {
        return snapshot.fall_short(format!("the subroutines of context {}", context.id().0), "they cannot be read");
    };
    for (stage, indices) in selected.0 {
        if let Some(program) = program_of_stage(snapshot.model, context, stage) {
            let indices = as_captured(journal, program, live, stage, indices);
            emit!(snapshot.out, glUniformSubroutinesuiv(stage, indices.len(), Arg::array(indices)));
        }
    }
}
