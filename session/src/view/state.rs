//! The shadow state as text, compared with that of the call that was shown before.

use glreel_gl_api::Class;
use glreel_inspect::lookup;
use glreel_state_model::Model;
use glreel_state_model::fact::{Fact, Subject, Value};
use glreel_stream::CallNumber;
use rustc_hash::FxHashMap;

use super::messages::{ObjectState, StateValue};
use super::programs::{Program, bound_programs};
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

pub fn value(model: &Model, marked: Marked, was: Option<String>) -> StateValue {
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

impl StateDiffer {
    /// The call that the state is compared with, the state of each object, and the programs.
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
        // A program that failed to link is never bound, so it is reached through a call that names it.
        let named = context.zip(stepper.named_program).and_then(|(it, name)| model.find(it.id(), Class::Program, name));
        let named = named.filter(|named| bound.iter().all(|other| other.id() != named.id()));
        let programs = named.map(|it| (it, false)).into_iter().chain(bound.into_iter().map(|it| (it, true)));
        let programs = programs.map(|(it, is_bound)| Program::of(stepper, it, is_bound, &facts, &objects)).collect();
        let kept =
            nodes.into_iter().map(|node| (node.title, node.values.iter().map(|value| value.0.clone()).collect()));
        self.previous = Some((call, kept.collect()));
        (previous.map(|(since, _)| since), objects, programs)
    }
}
