//! Textures and samplers: their parameters, and the shape of each image.

use glreel_gl_api::caps::NEVER;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};

use super::bindings::texture_target;
use super::sheet::{Sheet, Since, boolean, enumerant, get_of, integer, named, shaped};
use crate::fact::{Argument, Question, Shape, Value};
use crate::object::State;
use crate::parameters::{Border, Kind, PARAMETERS, Parameters, Scope};
use crate::storage::texel_dimensions;
use crate::{Image, Object, Part, Point, Texture};

const BORDERS: Since = Since(10, 32, &["GL_OES_texture_border_clamp", "GL_EXT_texture_border_clamp"]);
pub const DRIVER_PICKS: &str = "the driver picks it";

/// The least that `GL_MAX_TEXTURE_MAX_ANISOTROPY` may be (GL 4.6 table 23.54). A driver clamps to its own.
const LEAST_MAX_ANISOTROPY: f64 = 16.0;

/// How to ask for parameters: the argument that picks the object, and the getter of each type.
struct Getters {
    subject: Option<Argument>,
    integer: Cmd,
    float: Cmd,
    signed: Cmd,
    unsigned: Cmd,
}

impl Getters {
    fn ask(&self, getter: Cmd, pname: u32, shape: Shape) -> Option<Question> {
        shaped(get_of(getter, self.subject.clone()?, &[pname]), shape)
    }
}

pub fn of_sampler(sheet: &mut Sheet, object: &Object) {
    let State::Sampler(values) = &object.state else { return };
    let getters = Getters {
        subject: Some(Argument::Subject),
        integer: Cmd::glGetSamplerParameteriv,
        float: Cmd::glGetSamplerParameterfv,
        signed: Cmd::glGetSamplerParameterIiv,
        unsigned: Cmd::glGetSamplerParameterIuiv,
    };
    parameters(sheet, object, values, &getters, |scope| scope == Scope::Sampling);
}

pub fn of_texture(sheet: &mut Sheet, object: &Object) {
    let (Some(texture), Some(target)) = (object.texture(), object.target) else { return };
    let can_bind = sheet.has(texture_target(target));
    if target == GL_TEXTURE_BUFFER {
        return buffer_texture(sheet, object, texture, can_bind);
    }
    let getters = Getters {
        subject: can_bind.then_some(Argument::BoundTo(target)),
        integer: Cmd::glGetTexParameteriv,
        float: Cmd::glGetTexParameterfv,
        signed: Cmd::glGetTexParameterIiv,
        unsigned: Cmd::glGetTexParameterIuiv,
    };
    let is_sampled = !matches!(target, GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_2D_MULTISAMPLE_ARRAY);
    parameters(sheet, object, &texture.parameters, &getters, |scope| is_sampled || scope == Scope::Texture);
    storage(sheet, texture, &getters);
    for image in &texture.images {
        level(sheet, target, image, can_bind && target != GL_TEXTURE_EXTERNAL_OES, texture.egl_image.is_some());
    }
}

fn levels(texture: &Texture) -> u32 {
    texture.images.last().map_or(0, |image| image.level + 1)
}

/// Whether a driver may answer with this value clamped.
fn may_be_clamped(object: &Object, values: &Parameters, pname: u32) -> bool {
    let Some(value) = values.get(pname) else { return false };
    match (pname, object.texture().filter(|texture| texture.immutable)) {
        (GL_TEXTURE_MAX_ANISOTROPY, _) => value > LEAST_MAX_ANISOTROPY,
        // Mesa clamps the levels of an immutable texture when they are set, and not when they are used.
        (GL_TEXTURE_BASE_LEVEL, Some(texture)) => value >= levels(texture).into(),
        (GL_TEXTURE_MAX_LEVEL, Some(texture)) => {
            value >= levels(texture).into() || values.get(GL_TEXTURE_BASE_LEVEL).is_some()
        }
        _ => false,
    }
}

fn parameters(sheet: &mut Sheet, object: &Object, values: &Parameters, getters: &Getters, has: impl Fn(Scope) -> bool) {
    sheet.section = "parameters";
    for parameter in PARAMETERS.iter().filter(|parameter| has(parameter.scope)) {
        let (pname, initial) = (parameter.pname, parameter.initial_for(object.target));
        let number = values.get(pname).unwrap_or(initial);
        let (value, getter, shape) = match parameter.kind {
            Kind::Enum(_) => (enumerant(number as u32), getters.integer, Shape::Enums),
            Kind::Level => (integer(number as i64), getters.integer, Shape::Integers),
            Kind::Boolean => (boolean(number != 0.0), getters.integer, Shape::Booleans),
            Kind::Float => (Value::Floats(vec![number]), getters.float, Shape::Floats),
        };
        let can_ask =
            (parameter.scope != Scope::Legacy || sheet.has_fixed_function()) && !may_be_clamped(object, values, pname);
        let question = sheet.given(parameter.since, getters.ask(getter, pname, shape)).filter(|_| can_ask);
        sheet.known(parameter.name, value, number == initial, question);
    }
    if has(Scope::Sampling) {
        let ask = |getter, shape| sheet.given(BORDERS, getters.ask(getter, GL_TEXTURE_BORDER_COLOR, shape));
        let integers = |color: [i64; 4], getter| (Value::Integers(color.into()), ask(getter, Shape::Integers));
        let (value, question) = match values.border.unwrap_or(Border::Float([0.0; 4])) {
            Border::Signed(color) => integers(color.map(i64::from), getters.signed),
            Border::Unsigned(color) => integers(color.map(i64::from), getters.unsigned),
            // `GL_CLAMP_FRAGMENT_COLOR` clamps the answer too (`GL_ARB_color_buffer_float`).
            Border::Float(color) => (
                Value::Floats(color.map(f64::from).into()),
                ask(getters.float, Shape::Floats).filter(|_| color.iter().all(|part| (0.0..=1.0).contains(part))),
            ),
        };
        sheet.known("GL_TEXTURE_BORDER_COLOR", value, values.border.is_none(), question);
    }
}

fn storage(sheet: &mut Sheet, texture: &Texture, getters: &Getters) {
    sheet.section = "storage";
    let ask = |pname| getters.ask(getters.integer, pname, Shape::Integers);
    if let Some(image) = texture.egl_image {
        sheet.changed("EGL image", Value::Name(Class::EglImage, image), None);
        if texture.images.is_empty() {
            sheet.unknown("images", "their memory came from outside GL", None);
        }
        return sheet.flag("GL_TEXTURE_IMMUTABLE_FORMAT", texture.immutable, None);
    }
    let question = sheet.given(Since(42, 30, &["GL_ARB_texture_storage"]), ask(GL_TEXTURE_IMMUTABLE_FORMAT));
    sheet.flag("GL_TEXTURE_IMMUTABLE_FORMAT", texture.immutable, question);
    // A view takes this number from its original (GL 4.6 §8.18).
    if texture.immutable && texture.view.is_none() {
        let question = sheet.given(Since(43, 30, &["GL_ARB_texture_view"]), ask(GL_TEXTURE_IMMUTABLE_LEVELS));
        sheet.number("GL_TEXTURE_IMMUTABLE_LEVELS", levels(texture).into(), question);
    }
    let Some(view) = texture.view else { return };
    if sheet.model.object(view.original).is_some_and(|original| !original.deleted) {
        sheet.binding("view of", Class::Texture, Some(view.original), None);
    }
    let pnames = named![GL_TEXTURE_VIEW_MIN_LEVEL, GL_TEXTURE_VIEW_NUM_LEVELS, GL_TEXTURE_VIEW_MIN_LAYER];
    for ((pname, name), value) in pnames.into_iter().zip([view.min_level, levels(texture), view.min_layer]) {
        let question = sheet.given(Since(43, NEVER, &["GL_ARB_texture_view", "GL_OES_texture_view"]), ask(pname));
        sheet.changed(name, integer(value), question);
    }
}

/// Whether a driver gives back this internal format as it got it. Generic and unsized ones may become specific.
pub fn is_specific(format: u32) -> bool {
    !matches!(
        format,
        0..=4
            | GL_STENCIL_INDEX..=GL_LUMINANCE_ALPHA
            | GL_INTENSITY
            | GL_RG
            | GL_BGRA
            | GL_BGRA8_EXT
            | GL_DEPTH_STENCIL
            | GL_SRGB
            | GL_SRGB_ALPHA
            | GL_COMPRESSED_ALPHA..=GL_COMPRESSED_RGBA
            | GL_COMPRESSED_RED
            | GL_COMPRESSED_RG
            | GL_COMPRESSED_SRGB..=GL_COMPRESSED_SLUMINANCE_ALPHA
            | GL_PALETTE4_RGB8_OES..=GL_PALETTE8_RGB5_A1_OES
    )
}

fn level(sheet: &mut Sheet, target: u32, image: &Image, can_ask: bool, is_shared: bool) {
    let (image_target, place) = match target {
        GL_TEXTURE_CUBE_MAP => {
            let face = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"][image.face as usize % 6];
            (GL_TEXTURE_CUBE_MAP_POSITIVE_X + image.face, format!("level {} {face}", image.level))
        }
        _ => (target, format!("level {}", image.level)),
    };
    let name = |pname: &str| format!("{place} {pname}");
    let ask = |pname| {
        get_of(Cmd::glGetTexLevelParameteriv, Argument::BoundTo(image_target), &[image.level, pname])
            .filter(|_| can_ask)
    };
    let is_array = target != GL_TEXTURE_3D && target != GL_TEXTURE_CUBE_MAP && super::bindings::has_layers(target);
    let extents = named![GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH].into_iter().zip(image.size);
    for ((pname, text), extent) in extents.take(texel_dimensions(target) + usize::from(is_array)) {
        // Mesa strips borders, and then tells the size without them.
        sheet.changed(name(text), integer(extent), ask(pname).filter(|_| image.border == 0));
    }
    sheet.number(name("GL_TEXTURE_BORDER"), image.border.into(), None);
    let question = shaped(ask(GL_TEXTURE_INTERNAL_FORMAT), Shape::Enums);
    let is_exact = is_specific(image.internal_format) && !is_shared;
    sheet.changed(name("GL_TEXTURE_INTERNAL_FORMAT"), enumerant(image.internal_format), question.filter(|_| is_exact));
    if !is_specific(image.internal_format) {
        let sizes = match image.internal_format {
            GL_DEPTH_COMPONENT | GL_DEPTH_STENCIL => &named![GL_TEXTURE_DEPTH_SIZE][..],
            _ => &named![GL_TEXTURE_RED_SIZE, GL_TEXTURE_GREEN_SIZE, GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_ALPHA_SIZE],
        };
        sizes.iter().for_each(|&(pname, text)| sheet.unknown(name(text), DRIVER_PICKS, ask(pname)));
    }
    if image.samples != 0 {
        sheet.changed(name("samples requested"), integer(image.samples), None);
        sheet.unknown(name("GL_TEXTURE_SAMPLES"), DRIVER_PICKS, ask(GL_TEXTURE_SAMPLES));
    }
}

fn buffer_texture(sheet: &mut Sheet, object: &Object, texture: &Texture, can_bind: bool) {
    sheet.section = "storage";
    let ask = |pname| {
        get_of(Cmd::glGetTexLevelParameteriv, Argument::BoundTo(GL_TEXTURE_BUFFER), &[0, pname]).filter(|_| can_bind)
    };
    let point = Point::Buffer { target: GL_TEXTURE_BUFFER };
    let question = sheet.given(Since(31, 32, &[]), ask(GL_TEXTURE_BUFFER_DATA_STORE_BINDING));
    sheet.binding("GL_TEXTURE_BUFFER_DATA_STORE_BINDING", Class::Buffer, object.bound(point), question);
    if let Some(format) = texture.buffer_format {
        let question = sheet.given(Since(31, 32, &[]), ask(GL_TEXTURE_INTERNAL_FORMAT));
        sheet.choice("GL_TEXTURE_INTERNAL_FORMAT", format, GL_NONE, question);
    }
    if let Some(Part::Range { offset, size }) = object.bindings().next().map(|(_, binding)| binding.part) {
        let pnames = named![GL_TEXTURE_BUFFER_OFFSET, GL_TEXTURE_BUFFER_SIZE];
        for ((pname, name), value) in pnames.into_iter().zip([offset, size]) {
            sheet.number(name, value, sheet.given(Since(43, 32, &["GL_ARB_texture_buffer_range"]), ask(pname)));
        }
    }
}
