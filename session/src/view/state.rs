//! The shadow state as text, compared with that of the call that was shown before, and the bound programs.

use glreel_gl_api::enums::{self, *};
use glreel_inspect::lookup;
use glreel_state_model::fact::{Fact, Section, Subject, Value};
use glreel_state_model::{Model, Object, Point};
use glreel_stream::CallNumber;
use rustc_hash::FxHashMap;

use super::messages::{ObjectState, Program, StateValue};
use super::{resources::labelled, stepper::Stepper};
use crate::description::changes::{Node, changed_values, nodes};
use crate::{description::identity, description::snapshot::Snapshot, description::value::Marked, text::Inert};

/// The facts of each object by its title, which unlike its id is the same in every replay.
type Facts = FxHashMap<String, Vec<Fact>>;

#[derive(Default)]
pub struct StateDiffer {
    previous: Option<(CallNumber, Facts)>,
}

/// The label of the object that a value names.
fn label<'a>(model: &'a Model, marked: Marked) -> Option<&'a str> {
    let &Value::Name(class, name) = marked.value().ok()?.value else { return None };
    let context = match marked.0.subject {
        Subject::Context(context) => context,
        Subject::Object(id) => lookup::context_of(model, model.object(id)?)?,
    };
    model.find(context, class, name)?.label()
}

fn value(model: &Model, marked: Marked, was: Option<String>) -> StateValue {
    let Fact { ref key, is_initial, .. } = *marked.0;
    let (section, name) = (key.section.to_string(), Inert(key).to_string());
    let is_square = matches!(marked.value().map(|it| it.value), Ok(Value::Floats(all)) if matches!(all.len(), 9 | 16));
    StateValue {
        section,
        name,
        text: labelled(marked.text(false), label(model, marked)),
        is_initial,
        is_matrix: is_square,
        was,
    }
}

fn object_state(model: &Model, node: &Node, previous: Option<&Facts>) -> ObjectState {
    let old = previous.and_then(|previous| previous.get(&node.title)).map(|old| Vec::from_iter(old.iter().map(Marked)));
    let changes = old.as_ref().map(|old| changed_values(old, &node.values)).unwrap_or_default();
    let text = |value: Option<Marked>| value.map_or_else(|| "unset".to_owned(), |value| value.text(false));
    let was: FxHashMap<_, _> =
        changes.iter().filter_map(|change| Some((&change.after?.0.key, change.before))).collect();
    let listed = node.values.iter().filter(|marked| !marked.repeats_heading());
    let listed = listed.map(|&marked| value(model, marked, was.get(&marked.0.key).copied().map(text)));
    let gone = changes.iter().filter(|change| change.after.is_none()).filter_map(|change| change.before);
    let gone = gone.map(|old| StateValue { text: text(None), ..value(model, old, Some(old.text(false))) });
    let mut values = Vec::from_iter(listed.chain(gone));
    let mut sections = Vec::from_iter(values.iter().map(|value| value.section.clone()));
    sections.dedup();
    values.sort_by_key(|value| sections.iter().position(|section| *section == value.section));
    let is_new = previous.is_some() && old.is_none();
    ObjectState { title: node.title.clone(), summary: node.summary.clone(), is_new, values }
}

/// A program takes the place of a pipeline's stages. An assembly program counts while it is enabled.
pub fn bound_programs<'a>(model: &'a Model, context: &glreel_state_model::Context) -> Vec<&'a Object> {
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

fn program(stepper: &Stepper, object: &Object, facts: &[Fact], objects: &[ObjectState]) -> Program {
    let is_uniform =
        |fact: &&Fact| fact.subject == Subject::Object(object.id()) && fact.key.section == Section::Uniforms;
    let mut uniforms = Vec::from_iter(facts.iter().filter(is_uniform).cloned());
    // A uniform that no call has set has its initialiser's value. What the driver cannot tell stays marked as unknown.
    stepper.session.query(&mut uniforms);
    let title = identity::with_owner(object);
    let values = objects.iter().filter(|subject| subject.title == title).flat_map(|subject| &subject.values);
    let was: FxHashMap<_, _> = values.filter_map(|value| Some((&value.name, value.was.clone()?))).collect();
    let source = |source: Option<(u32, &str)>| match source {
        Some((stage, text)) => {
            (enums::label(stage), text.lines().map(|line| Inert(line.replace('\t', "    ")).to_string()).collect())
        }
        None => ("a binary, which has no source".to_owned(), Vec::new()),
    };
    Program {
        title: object.label().map_or(title.clone(), |label| format!("{title}, \"{}\"", Inert(label))),
        uniforms: uniforms
            .iter()
            .map(|fact| value(stepper.session.model(), Marked(fact), was.get(&fact.key.to_string()).cloned()))
            .collect(),
        sources: object.sources().into_iter().map(source).collect(),
    }
}

impl StateDiffer {
    /// The call that the state is compared with, the state of each object, and the bound programs.
    pub fn describe(
        &mut self,
        stepper: &Stepper,
        model: Model,
        call: CallNumber,
    ) -> (Option<CallNumber>, Vec<ObjectState>, Vec<Program>) {
        let (facts, context) = (model.facts(), stepper.context().and_then(|context| model.context(context.id())));
        let nodes = nodes(&Snapshot::new(&model, &facts));
        let current = context.map(|context| identity::owner(glreel_state_model::Owner::Context(context.id())));
        let previous = self.previous.take().filter(|&(since, _)| since != call);
        let mut objects = Vec::from_iter(
            nodes.iter().map(|node| object_state(&model, node, previous.as_ref().map(|(_, facts)| facts))),
        );
        let is_unchanged =
            |subject: &ObjectState| !subject.is_new && subject.values.iter().all(|value| value.was.is_none());
        objects.sort_by_cached_key(|subject| (Some(&subject.title) != current.as_ref(), is_unchanged(subject)));
        let bound = context.map(|context| bound_programs(&model, context)).unwrap_or_default();
        let programs = bound.into_iter().map(|object| program(stepper, object, &facts, &objects)).collect();
        let kept =
            nodes.into_iter().map(|node| (node.title, node.values.iter().map(|value| value.0.clone()).collect()));
        self.previous = Some((call, kept.collect()));
        (previous.map(|(since, _)| since), objects, programs)
    }
}
