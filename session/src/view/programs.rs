//! The programs of a call, with their uniforms and sources in a form that can be shown and edited.

use glreel_gl_api::enums::{self, *};
use glreel_state_model::fact::{Fact, Item, Section};
use glreel_state_model::{Context, Model, Object, Point};
use glreel_stream::CallNumber;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::messages::{StateTable, StateValue};
use super::{changes::Typed, state, stepper::Stepper};
use crate::description::{identity, value::Marked};
use crate::text::{Inert, counted};

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub title: String,
    name: u64,
    pub uniforms: Vec<Uniform>,
    /// `None` stands for a binary.
    pub shaders: Vec<Option<Shader>>,
}

/// A uniform, or one element of an array.
#[derive(Serialize, Deserialize)]
pub struct Uniform {
    pub value: StateValue,
    /// The name without the element, unless only the location is known.
    name: Option<String>,
    element: u32,
    /// All its numbers with commas between, if they are known and it can be changed.
    pub numbers: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Shader {
    pub stage: u32,
    pub title: String,
    /// It is inert but for its newlines and tabs.
    pub text: String,
}

/// Keeps the newlines and tabs, so that an edit does not change them.
pub(super) fn inert_source(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let pieces = text.split_inclusive(['\n', '\t']).map(|piece| {
        let (plain, kept) = piece.split_at(piece.trim_end_matches(['\n', '\t']).len());
        format!("{}{kept}", Inert(plain))
    });
    pieces.collect()
}

/// A compiler's log keeps its lines.
pub(super) fn inert_log(text: &str) -> String {
    inert_source(text.trim_end()).replace('\t', "    ")
}

fn numbers_in(text: &str) -> Vec<&str> {
    text.split(|it: char| it.is_whitespace() || ",()[]".contains(it)).filter(|part| !part.is_empty()).collect()
}

/// A program takes the place of a pipeline's stages. An assembly program counts while it is enabled.
pub fn bound_programs<'a>(model: &'a Model, context: &Context) -> Vec<&'a Object> {
    let assembly =
        [GL_VERTEX_PROGRAM_ARB, GL_FRAGMENT_PROGRAM_ARB].into_iter().filter(|&target| context.is_enabled(target));
    let mut ids = match (context.bound(Point::Program), context.bound(Point::Pipeline).and_then(|id| model.object(id)))
    {
        (Some(program), _) => vec![program],
        (None, Some(pipeline)) => {
            let stages = pipeline.bindings().filter(|(point, _)| matches!(point, Point::Stage { .. }));
            stages.map(|(_, binding)| binding.object).collect()
        }
        (None, None) => assembly.filter_map(|target| context.bound(Point::AssemblyProgram { target })).collect(),
    };
    ids.dedup();
    ids.into_iter().filter_map(|id| model.object(id)).collect()
}

impl Program {
    pub(super) fn of(stepper: &Stepper, object: &Object, is_bound: bool, model: &Model, table: &StateTable) -> Self {
        let mut uniforms = model.facts_of(object);
        uniforms.retain(|fact| fact.key.section == Section::Uniforms);
        // A uniform that no call has set has its initialiser's value. What the driver cannot tell stays unknown.
        stepper.session.query(&mut uniforms);
        let title = identity::with_owner(object);
        let values = table.objects.iter().filter(|subject| subject.title == title).flat_map(|it| table.values(it));
        let was: FxHashMap<_, _> = values.filter_map(|value| Some((&value.name, value.was.clone()?))).collect();
        let uniform = |fact: &Fact| {
            let (name, element) = match &fact.key.item {
                Item::Uniform { name, element } => (Some(Inert(name).to_string()), element.unwrap_or(0)),
                _ => (None, 0),
            };
            let known = Marked(fact).value().ok().filter(|_| name.is_some());
            let numbers = known.map(|value| numbers_in(&value.text(true)).join(", "));
            let value = state::value(stepper.session.model(), Marked(fact), was.get(&fact.key.to_string()).cloned());
            Uniform { value, name, element, numbers }
        };
        let shader = |(stage, text)| Shader { stage, title: enums::label(stage), text: inert_source(text) };
        let label = object.label().map(|label| format!(", \"{}\"", Inert(label))).unwrap_or_default();
        Self {
            title: format!("{title}{label}{}", if is_bound { "" } else { ", which is not bound" }),
            name: object.name(),
            uniforms: uniforms.iter().map(uniform).collect(),
            shaders: object.sources().into_iter().map(|source| source.map(shader)).collect(),
        }
    }

    pub fn name(&self) -> u64 {
        self.name
    }

    /// Gives one of the uniforms the numbers in `text`. The other elements of an array keep the values that they have.
    pub fn set_uniform(&self, call: CallNumber, uniform: &Uniform, text: &str) -> Result<Typed, String> {
        let (name, old) = uniform.name.clone().zip(uniform.numbers.as_ref()).ok_or("that uniform is not known")?;
        let (new, count) = (numbers_in(text), numbers_in(old).len());
        if new.len() != count {
            return Err(format!("{} takes {}", uniform.value.name, counted(count as u64, "number")));
        }
        let elements = self.uniforms.iter().filter(|other| other.name == uniform.name);
        let values = (0..).zip(elements).map(|(at, other)| match other.element {
            element if element != at => None,
            element if element == uniform.element => Some(new.join(", ")),
            _ => other.numbers.clone(),
        });
        let values: Vec<_> = values.collect::<Option<_>>().ok_or("the array's other elements are not all known")?;
        Ok(Typed::Uniform { call, program: self.name, name, value: values.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_keeps_only_its_newlines_and_tabs() {
        assert_eq!(inert_source("a\r\n\t\tb // \x1b[2J\u{202e}\n"), "a\n\t\tb // \\u{1b}[2J\\u{202e}\n");
    }

    #[test]
    fn one_element_of_an_array_is_set_among_the_others() {
        let element = |element, numbers: &str| {
            let (section, text, is_initial, is_matrix, was) = Default::default();
            let value = StateValue { section, name: format!("a[{element}]"), text, is_initial, is_matrix, was };
            Uniform { value, name: Some("a".to_owned()), element, numbers: Some(numbers.to_owned()) }
        };
        let uniforms = vec![element(0, "1, 2"), element(1, "3, 4"), element(2, "5, 6")];
        let program = Program { title: String::new(), name: 1, uniforms, shaders: Vec::new() };
        let set = |text| program.set_uniform(CallNumber(0), &program.uniforms[1], text);
        assert!(matches!(set("(7 8)"), Ok(Typed::Uniform { value, .. }) if value == "1, 2, 7, 8, 5, 6"));
        assert_eq!(set("7").err().unwrap(), "a[1] takes 2 numbers");
    }
}
