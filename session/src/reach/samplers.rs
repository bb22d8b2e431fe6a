//! Which of the bound textures a draw's shaders sample.

use glreel_gl_api::enums::{self, GL_COMPUTE_SHADER, GL_FRAGMENT_SHADER};
use glreel_state_model::Point;
use glreel_state_model::fact::{Fact, Item, Property, Section, Subject, Value};

use super::Reached;
use crate::description::value::Marked;

fn known(fact: &Fact) -> Option<&Value> {
    Marked(fact).value().ok().map(|shown| shown.value)
}

/// The units that the programs' samplers name; `None` where any unit may be used.
fn sampled_units(reached: &[Reached], facts: &[&Fact]) -> Option<Vec<i64>> {
    let mut sources = reached.iter().flat_map(|reached| reached.object.sources()).flatten();
    sources.find(|(stage, _)| matches!(*stage, GL_FRAGMENT_SHADER | GL_COMPUTE_SHADER))?;
    facts.iter().copied().find(|fact| fact.key.section == Section::Resources)?;
    let is_sampler = |fact: &&Fact| matches!(known(fact), Some(Value::Enums(kinds)) if kinds.iter().any(|&kind| enums::label(kind).contains("SAMPLER")));
    let mut units = Vec::new();
    for declared in facts.iter().copied().filter(|fact| fact.key.property == Property::Type).filter(is_sampler) {
        let Item::Resource { name: sampler, .. } = &declared.key.item else { continue };
        let is_element = |fact: &&Fact| {
            fact.subject == declared.subject && matches!(&fact.key.item, Item::Uniform { name, .. } if name == sampler)
        };
        for element in facts.iter().copied().filter(is_element) {
            let Value::Integers(values) = known(element)? else { return None };
            units.extend(values);
        }
    }
    Some(units)
}

/// Drops the textures and samplers of the units that no sampler uniform names, where the facts tell that.
pub fn drop_unsampled(reached: &mut Vec<Reached>, facts: &[Fact]) {
    let is_reached = |fact: &&Fact| reached.iter().any(|it| fact.subject == Subject::Object(it.object.id()));
    if let Some(units) = sampled_units(reached, &Vec::from_iter(facts.iter().filter(is_reached))) {
        reached.retain(|reached| match reached.point {
            Point::Texture { unit, .. } | Point::Sampler { unit } => units.contains(&unit.into()),
            _ => true,
        });
    }
}
