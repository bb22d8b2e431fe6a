//! The text form of a model, for snapshots.

use glreel_gl_api::enums::label;

use crate::{Binding, Buffer, Image, Model, Object, Owner, Part, Point};

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

fn optional<T>(value: Option<T>, text: impl Fn(T) -> String) -> String {
    value.map(text).unwrap_or_default()
}

/// Numbers as large as these are enums.
fn point(point: Point) -> String {
    let word = |word: &str| match word.trim_end_matches(',').parse() {
        Ok(value @ 0x100..) => label(value) + flag(word.ends_with(','), ","),
        _ => word.to_owned(),
    };
    format!("{point:?}").split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn identity(object: &Object) -> String {
    format!("{} {}{}", object.class().noun(), object.name(), flag(object.is_deleted(), " (deleted)"))
}

fn binding(model: &Model, (at, binding): (Point, Binding)) -> String {
    let part = optional(Some(binding.part).filter(|&part| part != Part::Whole), |part| format!(" {part:?}"));
    format!("{} = {}{part}", point(at), identity(model.object(binding.object).unwrap()))
}

fn image(&Image { level, face, internal_format, size, samples, .. }: &Image) -> String {
    format!("level {level} face {face}: {} {size:?}, {samples} samples", label(internal_format))
}

fn details(model: &Model, object: &Object) -> Vec<String> {
    let mut lines: Vec<_> = object.bindings().map(|each| binding(model, each)).collect();
    if let Some(texture) = object.texture() {
        lines.extend(texture.immutable.then(|| "immutable".to_owned()));
        lines.extend(texture.view.map(|view| format!("view from level {}, layer {}", view.min_level, view.min_layer)));
        lines.extend(texture.egl_image.map(|image| format!("from EGL image {image}")));
        lines.extend(texture.images.iter().map(image));
    }
    lines.extend(object.renderbuffer().and_then(|renderbuffer| renderbuffer.image.as_ref()).map(image));
    lines.extend(object.buffer().filter(|&buffer| *buffer != Buffer::default()).map(|buffer| format!("{buffer:?}")));
    lines.extend(object.arrays().into_iter().filter(|(_, array)| array.stride != 0).map(|(at, array)| {
        let format = format!("{} {} {:?}", array.size, label(array.kind), array.numbers);
        format!("{}: {format} at {} by {}{}", point(at), array.offset, array.stride, flag(array.enabled, ", on"))
    }));
    lines
}

fn objects(model: &Model, owner: Owner, lines: &mut Vec<String>) {
    for object in model.objects(owner) {
        lines.push(format!(
            "  {}{}{}{}",
            identity(object),
            flag(!object.is_created(), " (only generated)"),
            optional(object.target(), |target| format!(" {}", label(target))),
            optional(object.label(), |text| format!(" {text:?}")),
        ));
        lines.extend(details(model, object).iter().map(|line| format!("    {line}")));
    }
}

pub fn model(model: &Model) -> String {
    let mut lines = Vec::new();
    for context in model.contexts() {
        lines.push(format!(
            "context {} of group {}{}{}{}{}",
            context.id().0,
            context.share_group().0,
            flag(context.is_deleted(), ", deleted"),
            flag(!context.was_ever_current(), ", never current"),
            optional(context.thread(), |thread| format!(", on thread {thread}")),
            optional(Some(context.active_unit()).filter(|&unit| unit != 0), |unit| format!(", unit {unit}")),
        ));
        lines.extend(context.bindings().map(|each| format!("  {}", binding(model, each))));
        objects(model, Owner::Context(context.id()), &mut lines);
    }
    for group in model.share_groups() {
        lines.push(format!("group {}{}", group.id().0, flag(!group.is_alive(), ", ended")));
        objects(model, Owner::ShareGroup(group.id()), &mut lines);
    }
    lines.extend(model.objects(Owner::Process).map(identity));
    lines.extend(model.surfaces().map(|(id, each)| format!("surface {}{}", id.0, flag(each.deleted, ", deleted"))));
    lines.extend(model.doubts().map(|(doubt, call)| format!("{doubt:?} at call {call}")));
    lines.join("\n")
}
