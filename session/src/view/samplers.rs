//! Follows the sampler uniforms through a frame, to tell which of the bound textures a draw samples.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::fact::{Item, Knowledge, Property, Value};
use glreel_state_model::{Context, Model, Object, ObjectId, Point};
use glreel_stream::{Call, EventRecord, Record, event::Event};
use rustc_hash::FxHashMap;

use super::programs::bound_programs;
use crate::redraw::textures::SAMPLERS;

/// A sampler uniform, or one element of an array of them.
struct Sampler {
    location: i64,
    /// `None` if the link does not tell the uniform's type, so that it may be no sampler at all.
    target: Option<u32>,
    unit: Option<i64>,
}

/// Listing a program's facts is too slow for each draw, so the model is asked once after a link.
#[derive(Default)]
pub struct Samplers(FxHashMap<ObjectId, Vec<Sampler>>);

fn read(model: &Model, program: &Object) -> Vec<Sampler> {
    let facts = model.facts_of(program);
    let (mut locations, mut targets, mut units) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for fact in &facts {
        let Knowledge::Recorded(value) = &fact.knowledge else { continue };
        match (&fact.key.item, fact.key.property, value) {
            (Item::Resource { interface: GL_UNIFORM, name }, Property::Location, Value::Integers(all)) => {
                locations.push((name, all));
            }
            (Item::Resource { interface: GL_UNIFORM, name }, Property::Type, Value::Enums(kind)) => {
                targets.insert(name, kind[0]);
            }
            (Item::Uniform { name, element }, _, Value::Integers(unit)) => {
                units.insert((name, element.unwrap_or(0)), unit[0]);
            }
            _ => {}
        }
    }
    let mut samplers = Vec::new();
    for (name, all) in locations {
        let target = match targets.get(name) {
            None | Some(&GL_NONE) => None,
            Some(kind) => match SAMPLERS.iter().find(|(_, types)| types.contains(kind)) {
                Some(&(target, _)) => Some(target),
                None => continue,
            },
        };
        // A sampler starts at unit 0, unless the shader gives it a binding.
        let sources = program.sources();
        let initial = sources.iter().all(|source| source.is_some_and(|(_, text)| !text.contains("binding")));
        samplers.extend((0..).zip(all).map(|(element, &location)| Sampler {
            location,
            target,
            unit: units.get(&(name, element)).copied().or(initial.then_some(0)),
        }));
    }
    samplers
}

/// The program, first location and values of a call that can set samplers.
fn units_set_by(call: &Call, model: &Model, context: &Context) -> Option<(ObjectId, i64, Vec<u64>)> {
    let active = || model.object(context.bound(Point::Pipeline)?)?.bound(Point::ActiveProgram);
    let (program, at) = match call.cmd.canonical() {
        Cmd::glUniform1i | Cmd::glUniform1iv => (context.bound(Point::Program).or_else(active)?, 0),
        Cmd::glProgramUniform1i | Cmd::glProgramUniform1iv => {
            (model.find(context.id(), Class::Program, call.arg::<u32>(0).into())?.id(), 1)
        }
        _ => return None,
    };
    let values = call.elements(call.cmd.info().params.len() - 1).collect();
    Some((program, call.arg::<i32>(at).into(), values)).filter(|_| !call.had_no_effect() && !context.only_compiles())
}

impl Samplers {
    /// Takes a record that the model has just taken.
    pub fn follow(&mut self, model: &Model, record: &Record) {
        match (record, &mut self.0, model.current_context(record.place().thread)) {
            (Record::Event(EventRecord { event: Event::Linked { .. }, .. }), ..) => *self = Self::default(),
            (Record::Call(call), programs, Some(context)) if !programs.is_empty() => {
                let Some((program, first, units)) = units_set_by(call, model, context) else { return };
                let samplers = programs.get_mut(&program).into_iter().flatten();
                let set = samplers.skip_while(|sampler| first < 0 || sampler.location != first);
                set.zip(units).for_each(|(sampler, unit)| sampler.unit = Some(unit as i64));
            }
            _ => {}
        }
    }

    /// Whether a draw samples what is bound at a unit's target. `None` if the capture does not tell.
    pub fn samples(&mut self, model: &Model, context: &Context, unit: u32, target: u32) -> Option<bool> {
        let programs = bound_programs(model, context);
        programs.iter().for_each(|program| _ = self.0.entry(program.id()).or_insert_with(|| read(model, program)));
        let samplers = programs.iter().filter_map(|program| self.0.get(&program.id())).flatten();
        let mut is_unsure = programs.iter().any(|program| program.class() != Class::Program);
        for sampler in samplers {
            match (sampler.target.map(|own| own == target), sampler.unit.map(|own| own == i64::from(unit))) {
                (Some(true), Some(true)) => return Some(true),
                (Some(false), _) | (_, Some(false)) => {}
                _ => is_unsure = true,
            }
        }
        let mut sources = programs.iter().flat_map(|program| program.sources());
        let replaces_fixed = |(stage, _)| matches!(stage, GL_FRAGMENT_SHADER | GL_COMPUTE_SHADER);
        let is_fixed = !sources.any(|source| source.is_none_or(replaces_fixed));
        if is_unsure { None } else { Some(is_fixed && context.is_enabled_on_unit(target, unit)) }
    }
}
