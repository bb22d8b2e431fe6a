//! Compares the shadow state of a cut with that of the full capture.

use std::collections::BTreeMap;

use glreel_gl_api::{Class, enums};
use glreel_pixels::{Format, Storage};
use glreel_state_model::fact::{Fact, Item, Knowledge, Property, Subject, Value};
use glreel_state_model::{Model, audit};
use glreel_stream::{Process, Record};

use super::{error::Error, evidence::Scope};
use crate::description::shared_facts::{self, SharedFacts};

/// The facts at one point, by the title of their subject.
pub struct ModelState {
    subjects: BTreeMap<String, SharedFacts>,
    /// Each is a class, a deleted object's own name, and its name in the cut.
    renamed: Vec<(Class, u64, u64)>,
}

fn words(value: &Value) -> String {
    match value {
        Value::Booleans(values) => format!("{values:?}"),
        Value::Integers(values) => format!("{values:?}"),
        Value::Floats(values) => format!("{values:?}"),
        Value::Enums(values) => Vec::from_iter(values.iter().copied().map(enums::label)).join(", "),
        Value::Name(class, name) => format!("{} {name}", class.noun()),
        Value::Text(text) => format!("{:?}", text.chars().take(40).collect::<String>()),
    }
}

impl ModelState {
    pub fn of(model: &Model, scope: &Scope) -> Self {
        let title = |subject| match subject {
            Subject::Context(id) => scope.has_context(id).then(|| format!("context {}", id.0)),
            Subject::Object(id) => model.object(id).and_then(|object| scope.title(object)),
        };
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        for (subject, facts) in shared_facts::of(model, |subject| title(subject).is_some()) {
            // Of several deleted objects that had one name, none can be told from the others.
            if let Some(title) = title(subject) {
                subjects.entry(title).and_modify(Vec::clear).or_insert(facts);
            }
        }
        let named = |(&id, &spare): (_, &u32)| model.object(id).map(|it| (it.class(), it.name(), spare.into()));
        Self { subjects, renamed: scope.renamed.iter().filter_map(named).collect() }
    }

    /// What the cut has for a fact, unless that agrees. A value that the full capture does not tell cannot disagree.
    fn disagreement(&self, expected: &Fact, actual: Option<&Fact>) -> Option<String> {
        let Knowledge::Recorded(wanted) = &expected.knowledge else { return None };
        // GL takes no blocks in a generic compressed format, so a cut has the one that the driver chose.
        let is_generic = |&format: &u32| Format::of(format).storage == Storage::GenericCompressed;
        // A default object is listed, with its target, from the first call that touches it.
        let is_target = expected.key.property == Property::Target && expected.key.item == Item::Whole;
        let found = match (actual.map(|fact| &fact.knowledge), wanted) {
            (Some(&Knowledge::Recorded(Value::Name(_, spare))), &Value::Name(class, name))
                if self.renamed.contains(&(class, name, spare)) =>
            {
                return None;
            }
            (Some(_), Value::Enums(formats)) if formats.iter().any(is_generic) => return None,
            (Some(Knowledge::Recorded(value)), _) if audit::agrees(expected, wanted, value) => return None,
            (Some(Knowledge::Recorded(value)), _) => words(value),
            (None, _) if expected.is_initial || is_target => return None,
            (None, _) => "missing".to_owned(),
            (Some(_), _) => "unknown".to_owned(),
        };
        Some(format!("{} is {found} and not {}", expected.key, words(wanted)))
    }

    pub fn compare(&self, cut: &Model, when: &str, differences: &mut Vec<String>) {
        let actual = Self::of(cut, &Scope::default());
        for (title, expected) in &self.subjects {
            let facts = actual.subjects.get(title).map_or(&[][..], Vec::as_slice);
            let by_key: BTreeMap<_, _> = facts.iter().map(|fact| (&fact.key, &**fact)).collect();
            let found = expected.iter().filter_map(|fact| self.disagreement(fact, by_key.get(&fact.key).copied()));
            differences.extend(found.map(|found| format!("{when}, in {title}, {found}")));
        }
    }
}

pub fn differences(cut: &Process, expected: &[[ModelState; 2]]) -> Result<Vec<String>, Error> {
    let (mut records, mut model, mut differences) = (cut.records().skip_bulk_data(), Model::new(), Vec::new());
    for ([at_start, at_end], frames) in expected.iter().zip(cut.frame_numbers()) {
        let (mut has_begun, known) = (false, differences.len());
        loop {
            let record: Record = records.next_record()?.ok_or(Error::EndsEarly)?;
            let place = record.place();
            if !place.set_up && !std::mem::replace(&mut has_begun, true) {
                at_start.compare(&model, &format!("at the start of frame {}", frames.start), &mut differences);
            }
            model.apply(&record)?;
            if place.ends_frame && place.frame.0 + 1 == frames.end {
                break;
            }
        }
        // What differed at the start mostly still does.
        if differences.len() == known {
            at_end.compare(&model, &format!("after frame {}", frames.end - 1), &mut differences);
        }
    }
    Ok(differences)
}
