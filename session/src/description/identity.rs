//! How classes, objects and their owners are named, in text and in JSON.

use glreel_gl_api::{Class, enums};
use glreel_state_model::{Model, Object, Owner, fact::Subject};

/// Such as "texture 4". The names that are pointers read better in hexadecimal.
pub fn named(class: Class, name: u64) -> String {
    match class {
        Class::Sync | Class::EglImage => format!("{} {name:#x}", class.noun()),
        _ => format!("{} {name}", class.noun()),
    }
}

pub fn object(object: &Object) -> String {
    match (object.name(), object.target()) {
        (0, Some(target)) => format!("default {} of {}", object.class().noun(), enums::label(target)),
        (0, None) => format!("default {}", object.class().noun()),
        (name, _) => named(object.class(), name),
    }
}

/// Such as `texture 4 "sky"`.
pub fn labelled(found: &Object) -> String {
    found.label().map_or_else(|| object(found), |label| format!("{} \"{label}\"", object(found)))
}

pub fn owner(owner: Owner) -> String {
    match owner {
        Owner::ShareGroup(group) => format!("share group {}", group.0),
        Owner::Context(context) => format!("context {}", context.0),
        _ => "the process".to_owned(),
    }
}

pub fn with_owner(found: &Object) -> String {
    format!("{} in {}", object(found), owner(found.owner()))
}

/// Such as "context 1" or "texture 4 in share group 1".
pub fn subject(model: &Model, subject: Subject) -> String {
    match subject {
        Subject::Context(context) => owner(Owner::Context(context)),
        Subject::Object(id) => model.object(id).map_or_else(|| "an object that is gone".to_owned(), with_owner),
    }
}
