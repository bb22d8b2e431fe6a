//! The state that a draw can reach, as text that two sides can compare.

use std::collections::{BTreeMap, HashMap};

use glreel_gl_api::Class;
use glreel_gl_api::enums;
use glreel_state_model::fact::{Item, Knowledge, Section, Subject, Value};
use glreel_state_model::{Binding, ContextId, Model, Object, Owner};
use serde::Serialize;

use super::{messages::Explanation, messages::StateValue, resources::title};
use crate::{Session, description::value::Marked, description::value::Shown, reach::Reached, reach::drop_unsampled};

/// How many characters of a line of source are shown.
const SHORT_LINE: usize = 200;

/// Asks the driver for what the calls do not tell, and drops from `reached` the textures that no sampler names.
pub fn gather(session: &Session, context: ContextId, reached: &mut Vec<Reached>) -> Vec<StateValue> {
    let subject = |reached: &Reached| Subject::Object(reached.object.id());
    let is_wanted = |wanted| wanted == Subject::Context(context) || reached.iter().any(|it| subject(it) == wanted);
    let mut facts = session.model().facts_where(is_wanted);
    // Shaders count as they were linked, and the limits of two drivers differ at every draw.
    facts.retain(|fact| !matches!(fact.key.item, Item::AttachedShader(_)) && fact.key.section != Section::Limits);
    session.query(&mut facts);
    drop_unsampled(reached, &facts);
    let objects = reached.iter().map(|reached| (subject(reached), reached.slot.as_str(), title(reached.object)));
    let mut values = Vec::new();
    for (subject, slot, object) in
        objects.chain([(Subject::Context(context), "context", format!("context {}", context.0))])
    {
        let mut stages = HashMap::new();
        for fact in facts.iter().filter(|fact| fact.subject == subject) {
            // A linked shader goes by its stage, since its name may differ between two runs.
            let name = match fact.key.item {
                Item::LinkedShader { shader_type, .. } => {
                    match *stages.entry(shader_type).and_modify(|count| *count += 1).or_insert(1) {
                        1 => enums::label(shader_type),
                        count => format!("{} no. {count}", enums::label(shader_type)),
                    }
                }
                _ => fact.key.to_string(),
            };
            values.push(StateValue {
                slot: slot.to_owned(),
                object: object.clone(),
                section: fact.key.section.to_string(),
                name,
                text: if let Ok(Shown { value: Value::Text(text), .. }) = Marked(fact).value() {
                    text.clone()
                } else {
                    Marked(fact).text(true)
                },
                is_initial: fact.is_initial,
                is_queried: matches!(fact.knowledge, Knowledge::Queried(_)),
            });
        }
    }
    values
}

pub fn programs(reached: &[Reached]) -> Vec<String> {
    let is_program = |reached: &&Reached| matches!(reached.object.class(), Class::Program | Class::AssemblyProgram);
    let mut titles: Vec<_> = reached.iter().filter(is_program).map(|reached| title(reached.object)).collect();
    titles.dedup();
    titles
}

pub fn framebuffers(model: &Model, context: ContextId) -> BTreeMap<String, Vec<String>> {
    let attachments = |framebuffer: &Object| {
        let text =
            |(point, Binding { object, part, .. })| format!("{point:?} {:?} {part:?}", model.object(object).map(title));
        framebuffer.bindings().map(text).collect()
    };
    let all = model.objects(Owner::Context(context)).filter(|object| object.class() == Class::Framebuffer);
    all.map(|framebuffer| (title(framebuffer), attachments(framebuffer))).collect()
}

/// Where both sides have the same two framebuffers and each binds another, only that binding has changed. So the
/// values of the one are not compared with those of the other.
pub fn drop_other_framebuffers(sides: &mut [Explanation; 2]) {
    for slot in ["draw framebuffer", "read framebuffer"] {
        let bound = sides.each_ref().map(|side| side.state.iter().find(|it| it.slot == slot).map(|it| &it.object));
        let is_alike = |title: &String| {
            sides[0].framebuffers.get(title).is_some_and(|ours| sides[1].framebuffers.get(title) == Some(ours))
        };
        if matches!(bound, [Some(a), Some(b)] if a != b && is_alike(a) && is_alike(b)) {
            sides.iter_mut().for_each(|side| side.state.retain(|value| !value.slot.starts_with(slot)));
        }
    }
}

#[derive(Serialize)]
pub struct Changed {
    pub slot: String,
    pub object: String,
    pub section: String,
    pub name: String,
    /// Absent where a side has no such value.
    pub a: Option<String>,
    pub b: Option<String>,
    /// Whether a driver gave it, and not the calls.
    pub queried: bool,
}

/// Of a source, only the first line that differs.
fn telling_parts(texts: [&str; 2]) -> [String; 2] {
    if !texts.iter().any(|text| text.contains('\n')) {
        return texts.map(str::to_owned);
    }
    let same = texts[0].split('\n').zip(texts[1].split('\n')).take_while(|(a, b)| a == b).count();
    texts.map(|text| {
        let line = text.split('\n').nth(same).map_or("(the end)", str::trim);
        format!("line {}: {}", same + 1, String::from_iter(line.chars().take(SHORT_LINE)))
    })
}

/// A value that only one side lists counts unless it is initial there, or its owner is missing from the other.
pub fn changes(a: &[StateValue], b: &[StateValue]) -> Vec<Changed> {
    fn key(value: &StateValue) -> (&str, &str, &str) {
        (&value.slot, &value.section, &value.name)
    }
    let change = |value: &StateValue, [a, b]: [Option<String>; 2], queried| {
        let StateValue { slot, object, section, name, .. } = value.clone();
        Changed { slot, object, section, name, a, b, queried }
    };
    let counts_alone =
        |value: &StateValue, others: &[StateValue]| !value.is_initial && others.iter().any(|it| it.slot == value.slot);
    let mut unmatched: HashMap<_, _> = b.iter().map(|value| (key(value), value)).collect();
    let mut changes = Vec::new();
    for value in a {
        match unmatched.remove(&key(value)) {
            Some(other) if other.text != value.text => {
                let texts = telling_parts([&value.text, &other.text]).map(Some);
                changes.push(change(value, texts, value.is_queried || other.is_queried));
            }
            None if counts_alone(value, b) => {
                changes.push(change(value, [Some(value.text.clone()), None], value.is_queried))
            }
            _ => {}
        }
    }
    let rest = b.iter().filter(|value| unmatched.contains_key(&key(value)) && counts_alone(value, a));
    changes.extend(rest.map(|value| change(value, [None, Some(value.text.clone())], value.is_queried)));
    changes
}
