//! The arguments of a window-system call.

use glreel_gl_api::Class;
use glreel_state_model::Model;
use glreel_stream::{EventRecord, event::Event};
use serde_json::Value as Json;

use super::entry::{Argument, Source, Value};
use super::names::{Names, Namespace};

/// The words for an observation that is compared. The others tell what the driver or glreel did, and not the program.
pub fn observation(event: &Event) -> Option<&'static str> {
    match event {
        Event::SurfaceResized { .. } => Some("resize of a surface"),
        Event::SurfaceCreated { .. } => Some("first use of a surface"),
        _ => None,
    }
}

/// A trace also has window-system calls that a `.reel` leaves out, and of those only the names are known.
pub fn is_compared(record: &EventRecord) -> bool {
    record.event != Event::Other && (record.function.is_some() || observation(&record.event).is_some())
}

pub fn creates(event: &Event) -> bool {
    matches!(event, Event::ContextCreated { .. } | Event::SurfaceCreated { .. } | Event::ImageCreated { .. })
}

/// The names of the fields are part of the file format, so they can be relied on.
pub fn arguments(event: &Event, model: &Model, names: &mut Names) -> Vec<Argument> {
    let mut arguments = Vec::new();
    let Ok(Json::Object(mut fields)) = serde_json::to_value(event) else { return arguments };
    fields.remove("event");
    if let Event::ImageCreated { source: Some(source), .. } = event {
        let class = Namespace::Objects(Class::of_kind(source.target));
        let object = names.id(model.context(source.context), class, source.name.into(), false);
        let context = names.id(None, Namespace::Contexts, source.context.0.into(), false);
        arguments.push(Argument::new("source context", Source::Value, Value::Object(context)));
        arguments.push(Argument::new("source name", Source::Value, Value::Object(object)));
        let part = serde_json::json!({"target": source.target, "level": source.level, "layer": source.layer});
        fields.insert("source".to_owned(), part);
    }
    for (name, field) in fields {
        let numbered = match name.as_str() {
            "context" | "share" => Some((Namespace::Contexts, false)),
            "surface" | "draw" | "read" => Some((Namespace::Surfaces, false)),
            // An image is known by its address, which a later image may have too.
            "image" => Some((Namespace::Objects(Class::EglImage), creates(event))),
            _ => None,
        };
        match (numbered, field) {
            (Some((namespace, is_new)), field) => {
                let id = names.id(None, namespace, field.as_u64().unwrap_or(0), is_new);
                arguments.push(Argument::new(name, Source::Value, Value::Object(id)));
            }
            (None, Json::Object(parts)) => arguments.extend(parts.into_iter().map(|(part, value)| {
                Argument::new(format!("{name}.{part}"), Source::Value, Value::Text(value.to_string()))
            })),
            (None, field) => arguments.push(Argument::new(name, Source::Value, Value::Text(field.to_string()))),
        }
    }
    arguments
}
