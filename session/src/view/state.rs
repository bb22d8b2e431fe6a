//! The shadow state as text, compared with that of the call that was shown before.

use std::ptr;

use glreel_gl_api::Class;
use glreel_inspect::lookup;
use glreel_state_model::Model;
use glreel_state_model::fact::{Fact, Subject, Value};
use glreel_stream::CallNumber;
use rustc_hash::FxHashMap;

use super::messages::{ObjectState, StateTable, StateValue};
use super::programs::{Program, bound_programs};
use super::{resources::labelled, stepper::Stepper};
use crate::description::changes::{Key, Node, changed_values, nodes};
use crate::description::shared_facts::{self, SharedFacts, marked};
use crate::{description::identity, description::snapshot::Snapshot, description::value::Marked, text::Inert};

/// The facts of each object by its title, which unlike its id is the same in every replay.
type Facts = FxHashMap<String, SharedFacts>;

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

/// A [`StateTable`] while it is filled.
struct Listing<'a> {
    model: &'a Model,
    table: StateTable,
    /// The position of the value of each shared fact, for the objects in which it has not changed.
    unchanged: FxHashMap<*const Fact, u32>,
}

impl Listing<'_> {
    fn push(&mut self, value: StateValue) -> u32 {
        self.table.values.push(value);
        self.table.values.len() as u32 - 1
    }

    fn position(&mut self, marked: Marked, was: Option<String>) -> u32 {
        if was.is_some() {
            return self.push(value(self.model, marked, was));
        }
        self.unchanged.get(&ptr::from_ref(marked.0)).copied().unwrap_or_else(|| {
            let position = self.push(value(self.model, marked, None));
            self.unchanged.insert(marked.0, position);
            position
        })
    }

    fn add(&mut self, node: Node, facts: &SharedFacts, previous: Option<&Facts>) {
        let (old, new) = (previous.and_then(|previous| previous.get(&node.title)).map(marked), marked(facts));
        let changes = old.as_ref().map(|old| changed_values(old, &new)).unwrap_or_default();
        let text = |value: Option<Marked>| value.map_or_else(|| "unset".to_owned(), |value| value.text(false));
        let was: FxHashMap<_, _> =
            changes.iter().filter_map(|change| Some((&change.after?.0.key, change.before))).collect();
        let listed = new.iter().filter(|marked| !marked.repeats_heading());
        let mut values = Vec::from_iter(listed.map(|&it| self.position(it, was.get(&it.0.key).copied().map(text))));
        for old in changes.iter().filter(|change| change.after.is_none()).filter_map(|change| change.before) {
            values.push(self.push(StateValue { text: text(None), ..value(self.model, old, Some(old.text(false))) }));
        }
        let section_of = |&at: &u32| &self.table.values[at as usize].section;
        let mut sections = Vec::from_iter(values.iter().map(section_of));
        sections.dedup();
        values.sort_by_key(|at| sections.iter().position(|&section| section == section_of(at)));
        let is_new = previous.is_some() && old.is_none();
        self.table.objects.push(ObjectState { title: node.title, summary: node.summary, is_new, values });
    }
}

impl StateDiffer {
    /// The call that the state is compared with, the state of each object, and the programs.
    pub fn describe(
        &mut self,
        stepper: &Stepper,
        model: Model,
        call: CallNumber,
    ) -> (Option<CallNumber>, StateTable, Vec<Program>) {
        let context = stepper.context().and_then(|context| model.context(context.id()));
        let current = context.map(|context| identity::owner(glreel_state_model::Owner::Context(context.id())));
        let previous = self.previous.take().filter(|&(since, _)| since != call);
        let (mut by_subject, mut kept) = (FxHashMap::from_iter(shared_facts::of(&model, |_| true)), Vec::new());
        let mut listing = Listing { model: &model, table: StateTable::default(), unchanged: FxHashMap::default() };
        for node in nodes(&Snapshot::new(&model, &[])) {
            let facts = if let Key::Subject(subject) = node.key { by_subject.remove(&subject) } else { None };
            let (title, facts) = (node.title.clone(), facts.unwrap_or_default());
            listing.add(node, &facts, previous.as_ref().map(|(_, facts)| facts));
            kept.push((title, facts));
        }
        let (mut objects, mut table) = (std::mem::take(&mut listing.table.objects), listing.table);
        let is_unchanged = |it: &ObjectState| !it.is_new && table.values(it).all(|value| value.was.is_none());
        objects.sort_by_cached_key(|subject| (Some(&subject.title) != current.as_ref(), is_unchanged(subject)));
        table.objects = objects;
        let bound = context.map(|context| bound_programs(&model, context)).unwrap_or_default();
        // A program that failed to link is never bound, so it is reached through a call that names it.
        let named = context.zip(stepper.named_program).and_then(|(it, name)| model.find(it.id(), Class::Program, name));
        let named = named.filter(|named| bound.iter().all(|other| other.id() != named.id()));
        let programs = named.map(|it| (it, false)).into_iter().chain(bound.into_iter().map(|it| (it, true)));
        let programs = programs.map(|(it, is_bound)| Program::of(stepper, it, is_bound, &model, &table)).collect();
        self.previous = Some((call, kept.into_iter().collect()));
        (previous.map(|(since, _)| since), table, programs)
    }
}
