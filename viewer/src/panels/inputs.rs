//! What the selected draw reads: its attributes, uniforms, blocks and textures.

use egui::{CollapsingHeader, Label, RichText, ScrollArea, Ui};
use glreel_session::inputs::{Attribute, Inputs, Member, Texture};
use glreel_session::real::Real;
use glreel_session::view::{CallDetails, ImageLink};

use super::input_table::Source;
use super::{ERROR, HEADING, WARNING};
use crate::{navigation::Navigation, values};

/// The rest of a long block or array is left to its table.
const MOST_MEMBERS: usize = 64;
const MOST_ELEMENTS: usize = 4;

fn code(ui: &mut Ui, text: impl Into<String>) -> egui::Response {
    ui.add(Label::new(RichText::new(text).monospace()).wrap())
}

fn member_text(member: &Member, width: usize) -> String {
    let element = |numbers: &[Real]| {
        if member.rows == member.components {
            return format!(" {}", Real::list(numbers));
        }
        let room = (width.saturating_sub(2) / (member.components / member.rows)).saturating_sub(2);
        let numbers = Vec::from_iter(numbers.iter().map(|number| values::rounded(&number.to_string(), room)));
        values::matrix_rows(&numbers, member.rows).iter().map(|row| format!("\n    {row}")).collect()
    };
    let elements = member.value.chunks(member.components);
    let value = match elements.len() {
        0 => " outside the buffer".to_owned(),
        1..=MOST_ELEMENTS => Vec::from_iter(elements.map(element)).join(","),
        count => format!("{}, … {count} in all", Vec::from_iter(elements.take(MOST_ELEMENTS).map(element)).join(",")),
    };
    let offset = member.offset.map(|offset| format!("{:>4} ", format!("+{offset}"))).unwrap_or_default();
    format!("{offset}{} {} ={value}", member.glsl_type, member.name)
}

fn show_members(ui: &mut Ui, members: &[Member]) {
    let width = super::characters_in(ui, 0.0);
    for member in members.iter().take(MOST_MEMBERS) {
        let label = match member_text(member, width) {
            text if member.is_unset => ui.label(RichText::new(text + "  never set").monospace().color(WARNING)),
            text => code(ui, text),
        };
        super::copy_menu(&label, || format!("{} = {}", member.name, Real::list(&member.value)));
    }
    if members.len() > MOST_MEMBERS {
        ui.weak(format!("The table has {} more.", members.len() - MOST_MEMBERS));
    }
}

fn show_attribute(ui: &mut Ui, Attribute { name, location, source, divisor, .. }: &Attribute) {
    let location = location.map(|location| format!(", location {location}")).unwrap_or_default();
    let divisor = if *divisor == 0 { String::new() } else { format!(", divisor {divisor}") };
    code(ui, format!("{name}{location}{divisor}"));
    ui.indent(name, |ui| ui.weak(source));
}

fn show_texture(ui: &mut Ui, texture: &Texture, bound: &[ImageLink], navigation: &mut Navigation) {
    let slot = format!("unit {}", texture.unit);
    ui.horizontal_wrapped(|ui| {
        code(ui, texture.name.as_ref().map_or(slot.clone(), |name| format!("{name}, {slot}")));
        match bound.iter().find(|link| link.slot == slot && link.image.object.target() == Some(&texture.target)) {
            Some(link) if ui.link(&link.title).clicked() => navigation.open_image(&link.image),
            Some(_) => {}
            None => _ = ui.label(&texture.texture),
        }
    });
    ui.indent((&texture.name, texture.unit), |ui| {
        texture.incomplete.as_ref().map(|reason| ui.colored_label(ERROR, format!("It is incomplete: {reason}")));
        let sampler = texture.sampler.as_ref().map(|sampler| format!(", through {sampler}")).unwrap_or_default();
        ui.weak(format!("{}, {}{sampler}", texture.target, texture.storage));
        let parameter =
            |(name, value): &(String, String)| format!("{} {value}", name.trim_start_matches("GL_TEXTURE_"));
        ui.weak(Vec::from_iter(texture.parameters.iter().map(parameter)).join(", "));
    });
}

/// Gives the table that was asked for.
pub fn show(
    ui: &mut Ui,
    inputs: &Inputs,
    details: Option<&CallDetails>,
    navigation: &mut Navigation,
) -> Option<Source> {
    let mut asked = None;
    let mut section = |ui: &mut Ui, title: &str, table: Option<Source>, body: &mut dyn FnMut(&mut Ui)| {
        CollapsingHeader::new(RichText::new(title).color(HEADING)).default_open(true).show_unindented(ui, |ui| {
            body(ui);
            asked = table.filter(|_| ui.link("Show as a table").clicked()).or(asked);
        });
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.strong(format!("{} {}", inputs.call, inputs.function));
        ui.label(if inputs.programs.is_empty() { "fixed function".to_owned() } else { inputs.programs.join(", ") });
        inputs.unavailable.iter().for_each(|what| _ = ui.colored_label(WARNING, format!("Not available: {what}.")));
        if !(inputs.indices.is_empty() && inputs.attributes.is_empty()) {
            section(ui, "Vertices", Some(Source::Vertices), &mut |ui| {
                let mode = inputs.mode.as_ref().map(|mode| format!(" of {mode}")).unwrap_or_default();
                let indices = inputs.index_source.as_ref().map(|source| format!(", with indices: {source}"));
                let (count, noun) =
                    (inputs.indices.len(), if inputs.indices.len() == 1 { "vertex" } else { "vertices" });
                ui.label(format!("{count} {noun}{mode}{}", indices.unwrap_or_default()));
                inputs.attributes.iter().for_each(|attribute| show_attribute(ui, attribute));
            });
        }
        if !inputs.textures.is_empty() {
            let bound = details.filter(|details| details.call == inputs.call).map_or(&[][..], |it| &it.inputs);
            section(ui, "Textures", None, &mut |ui| {
                inputs.textures.iter().for_each(|it| show_texture(ui, it, bound, navigation))
            });
        }
        for (at, block) in inputs.blocks.iter().enumerate() {
            section(ui, &format!("{} block {}", block.storage, block.name), Some(Source::Block(at)), &mut |ui| {
                ui.weak(format!("binding {}: {}", block.binding, block.source));
                show_members(ui, &block.members);
            });
        }
        if !inputs.uniforms.is_empty() {
            section(ui, "Uniforms", Some(Source::Uniforms), &mut |ui| show_members(ui, &inputs.uniforms));
        }
    });
    asked
}
