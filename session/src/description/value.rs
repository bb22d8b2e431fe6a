//! One value of the model with its mark, as text and as JSON.

use glreel_state_model::fact::{Fact, Key, Knowledge, Section, Value};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::identity;
use crate::text::Shortened;

/// How many characters a listing shows of a value.
const SHORT_TEXT: usize = 60;
/// How many numbers of a long list it shows: a matrix.
const SHORT_LIST: usize = 16;

/// A value of the state that has this key.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub key: &'a Key,
    pub value: &'a Value,
}

/// Most of GL's numbers have 32 bits, and would gain noise if they were printed with 64.
fn real(number: f64) -> String {
    let narrow = number as f32;
    let text = if f64::from(narrow) == number { format!("{narrow:?}") } else { format!("{number:?}") };
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

fn list(items: impl ExactSizeIterator<Item = String>, whole: bool) -> String {
    let count = items.len();
    let shown: Vec<_> = items.take(if whole { count } else { SHORT_LIST }).collect();
    match count {
        1 => shown.concat(),
        _ if shown.len() == count => format!("[{}]", shown.join(", ")),
        _ => format!("[{}, … {count} in all]", shown.join(", ")),
    }
}

impl Shown<'_> {
    /// One inert line.
    pub fn text(self, whole: bool) -> String {
        match self.value {
            Value::Booleans(values) => list(values.iter().map(bool::to_string), whole),
            Value::Integers(values) => list(values.iter().map(i64::to_string), whole),
            Value::Floats(values) => list(values.iter().copied().map(real), whole),
            Value::Enums(values) => list(values.iter().map(|&value| self.key.enum_name(value)), whole),
            Value::Name(_, 0) => "0".to_owned(),
            &Value::Name(class, name) => identity::named(class, name),
            Value::Text(text) => format!("\"{}\"", Shortened { text, limit: (!whole).then_some(SHORT_TEXT) }),
        }
    }
}

fn one_or_many<S: Serializer, T: Serialize>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    if let [only] = items { only.serialize(serializer) } else { items.serialize(serializer) }
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // JSON has no infinity and no NaN, and `null` would hide which it was.
        let number = |&value: &f64| if value.is_finite() { value.into() } else { real(value).into() };
        match self.value {
            Value::Booleans(values) => one_or_many(values, serializer),
            Value::Integers(values) => one_or_many(values, serializer),
            Value::Floats(values) => {
                one_or_many::<_, serde_json::Value>(&Vec::from_iter(values.iter().map(number)), serializer)
            }
            Value::Enums(values) => {
                one_or_many(&Vec::from_iter(values.iter().map(|&value| self.key.enum_name(value))), serializer)
            }
            Value::Name(_, name) => name.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
        }
    }
}

/// A fact with how it is known.
#[derive(Clone, Copy)]
pub struct Marked<'a>(pub &'a Fact);

impl<'a> Marked<'a> {
    pub fn mark(self) -> &'static str {
        match self.0.knowledge {
            Knowledge::Recorded(_) => "recorded",
            Knowledge::Queried(_) => "queried",
            Knowledge::Unknown(_) => "unknown",
        }
    }

    /// Whether it says no more than the line that heads its object.
    pub fn repeats_heading(self) -> bool {
        self.0.key.section == Section::Identity && matches!(self.0.knowledge, Knowledge::Recorded(_))
    }

    /// The value, or why it is unknown.
    pub fn value(self) -> Result<Shown<'a>, &'static str> {
        match &self.0.knowledge {
            Knowledge::Recorded(value) | Knowledge::Queried(value) => Ok(Shown { key: &self.0.key, value }),
            Knowledge::Unknown(reason) => Err(reason),
        }
    }

    pub fn text(self, whole: bool) -> String {
        self.value().map_or_else(|reason| format!("? ({reason})"), |value| value.text(whole))
    }
}

impl Serialize for Marked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("section", self.0.key.section.as_str())?;
        map.serialize_entry("name", &self.0.key.to_string())?;
        map.serialize_entry("mark", self.mark())?;
        match self.value() {
            Ok(value) => map.serialize_entry("value", &value)?,
            Err(reason) => map.serialize_entry("reason", reason)?,
        }
        map.serialize_entry("initial", &self.0.is_initial)?;
        map.end()
    }
}
