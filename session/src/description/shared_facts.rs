//! The facts of a model, in a form that is small enough to keep. Objects of a class are mostly alike, so they share the
//! facts that they agree in.

use std::sync::Arc;

use glreel_state_model::Model;
use glreel_state_model::fact::{Fact, Key, Knowledge, Subject, Value};
use rustc_hash::FxHashMap;

use super::{changes::is_same, value::Marked};

/// The facts of one subject. Unless one names an object, its own `subject` and `question` may be another's.
pub type SharedFacts = Vec<Arc<Fact>>;

/// The facts of each wanted subject that has any, in the order of [`Model::facts`].
pub fn of(model: &Model, is_wanted: impl Fn(Subject) -> bool) -> Vec<(Subject, SharedFacts)> {
    let (mut latest, mut all) = (FxHashMap::default(), Vec::new());
    model.visit_facts(is_wanted, |facts| {
        all.push((facts[0].subject, facts.drain(..).map(|fact| share(fact, &mut latest)).collect()))
    });
    all
}

pub fn marked(facts: &SharedFacts) -> Vec<Marked<'_>> {
    facts.iter().map(|fact| Marked(fact)).collect()
}

/// Only the latest fact of each key is tried, which needs no hash of its numbers.
fn share(fact: Fact, latest: &mut FxHashMap<Key, Arc<Fact>>) -> Arc<Fact> {
    // What a name means depends on the subject.
    if matches!(fact.knowledge, Knowledge::Recorded(Value::Name(_, 1..))) {
        return Arc::new(fact);
    }
    let agrees = |known: &&Arc<Fact>| known.is_initial == fact.is_initial && is_same(&known.knowledge, &fact.knowledge);
    latest.get(&fact.key).filter(agrees).cloned().unwrap_or_else(|| {
        let fact = Arc::new(fact);
        latest.insert(fact.key.clone(), fact.clone());
        fact
    })
}
