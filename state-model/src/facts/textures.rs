//! Textures and samplers: their parameters, and the shape of each image.

use glreel_gl_api::{Class, Cmd, caps::NEVER, enums::*};
use glreel_pixels::{Format, Storage};

use super::bindings::texture_target;
use super::list::{FactList, boolean, enumerant, get_of, integer, shaped};
use crate::fact::{Argument, Shape, Value};
use crate::key::{Item, Property, Section, gl, named};
use crate::parameters::{Border, Kind, PARAMETERS, Parameters, Scope};
use crate::{Image, Object, Part, Point, Texture, object::State, since::Since, storage::texel_dimensions};

const BORDERS: Since = Since(10, 32, &["GL_OES_texture_border_clamp", "GL_EXT_texture_border_clamp"]);
pub const DRIVER_PICKS: &str = "the driver picks it";

/// The least that `GL_MAX_TEXTURE_MAX_ANISOTROPY` may be (GL 4.6 table 23.54). A driver clamps to its own.
const LEAST_MAX_ANISOTROPY: f64 = 16.0;

pub fn of_sampler(out: &mut FactList, object: &Object) {
    if let State::Sampler(values) = &object.state {
        parameters(out, object, values, Some(Argument::Subject));
    }
}

pub fn of_texture(out: &mut FactList, object: &Object) {
    let (Some(texture), Some(target)) = (object.texture(), object.target) else { return };
    let can_bind = out.has(texture_target(target));
    if target == GL_TEXTURE_BUFFER {
        return buffer_texture(out, object, texture, can_bind);
    }
    let subject = can_bind.then_some(Argument::BoundTo(target));
    parameters(out, object, &texture.parameters, subject.clone());
    storage(out, texture, subject);
    for image in &texture.images {
        level(out, target, image, can_bind && target != GL_TEXTURE_EXTERNAL_OES, texture.egl_image.is_some());
    }
}

/// Whether a driver may answer with this value clamped.
fn may_be_clamped(object: &Object, values: &Parameters, pname: u32) -> bool {
    let Some(value) = values.get(pname) else { return false };
    match (pname, object.texture().filter(|texture| texture.immutable)) {
        (GL_TEXTURE_MAX_ANISOTROPY, _) => value > LEAST_MAX_ANISOTROPY,
        // Mesa clamps the levels of an immutable texture when they are set, and not when they are used.
        (GL_TEXTURE_BASE_LEVEL, Some(texture)) => value >= texture.levels().into(),
        (GL_TEXTURE_MAX_LEVEL, Some(texture)) => {
            value >= texture.levels().into() || values.get(GL_TEXTURE_BASE_LEVEL).is_some()
        }
        _ => false,
    }
}

/// `subject` picks the texture or sampler in a question. Without it, nothing can be asked.
fn parameters(out: &mut FactList, object: &Object, values: &Parameters, subject: Option<Argument>) {
    let is_sampler = object.class == Class::Sampler;
    let is_sampled = !matches!(object.target, Some(GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_2D_MULTISAMPLE_ARRAY));
    let has = |scope| if is_sampler { scope == Scope::Sampling } else { is_sampled || scope == Scope::Texture };
    let either = |of_sampler, of_texture| if is_sampler { of_sampler } else { of_texture };
    let get_integers = either(Cmd::glGetSamplerParameteriv, Cmd::glGetTexParameteriv);
    let get_floats = either(Cmd::glGetSamplerParameterfv, Cmd::glGetTexParameterfv);
    let ask = |getter, pname, shape| shaped(get_of(getter, subject.clone()?, &[pname]), shape);
    out.section = Section::Parameters;
    for parameter in PARAMETERS.iter().filter(|parameter| has(parameter.scope)) {
        let (pname, initial) = (parameter.pname, parameter.initial_for(object.target));
        let number = values.get(pname).unwrap_or(initial);
        let (value, getter, shape) = match parameter.kind {
            Kind::Enum(_) => (enumerant(number as u32), get_integers, Shape::Enums),
            Kind::Level => (integer(number as i64), get_integers, Shape::Integers),
            Kind::Boolean => (boolean(number != 0.0), get_integers, Shape::Booleans),
            Kind::Float => (Value::Floats(vec![number]), get_floats, Shape::Floats),
        };
        let can_ask =
            (parameter.scope != Scope::Legacy || out.has_fixed_function()) && !may_be_clamped(object, values, pname);
        let question = out.given(parameter.since, ask(getter, pname, shape)).filter(|_| can_ask);
        out.known(parameter.name, value, number == initial, question);
    }
    if has(Scope::Sampling) {
        let ask = |getter, shape| out.given(BORDERS, ask(getter, GL_TEXTURE_BORDER_COLOR, shape));
        let integers = |color: [i64; 4], getter| (Value::Integers(color.into()), ask(getter, Shape::Integers));
        let get_signed = either(Cmd::glGetSamplerParameterIiv, Cmd::glGetTexParameterIiv);
        let get_unsigned = either(Cmd::glGetSamplerParameterIuiv, Cmd::glGetTexParameterIuiv);
        let (value, question) = match values.border.unwrap_or(Border::Float([0.0; 4])) {
            Border::Signed(color) => integers(color.map(i64::from), get_signed),
            Border::Unsigned(color) => integers(color.map(i64::from), get_unsigned),
            // `GL_CLAMP_FRAGMENT_COLOR` clamps the answer too (`GL_ARB_color_buffer_float`).
            Border::Float(color) => (
                Value::Floats(color.map(f64::from).into()),
                ask(get_floats, Shape::Floats).filter(|_| color.iter().all(|part| (0.0..=1.0).contains(part))),
            ),
        };
        out.known(gl!(GL_TEXTURE_BORDER_COLOR), value, values.border.is_none(), question);
    }
}

fn storage(out: &mut FactList, texture: &Texture, subject: Option<Argument>) {
    out.section = Section::Storage;
    let ask = |pname| get_of(Cmd::glGetTexParameteriv, subject.clone()?, &[pname]);
    if let Some(image) = texture.egl_image {
        out.changed(Property::EglImage, Value::Name(Class::EglImage, image), None);
        if texture.images.is_empty() {
            out.unknown(Property::Images, "their memory came from outside GL", None);
        }
        return out.flag(gl!(GL_TEXTURE_IMMUTABLE_FORMAT), texture.immutable, None);
    }
    let question = out.given(Since(42, 30, &["GL_ARB_texture_storage"]), ask(GL_TEXTURE_IMMUTABLE_FORMAT));
    out.flag(gl!(GL_TEXTURE_IMMUTABLE_FORMAT), texture.immutable, question);
    // A view takes this number from its original (GL 4.6 §8.18).
    if texture.immutable && texture.view.is_none() {
        let question = out.given(Since(43, 30, &["GL_ARB_texture_view"]), ask(GL_TEXTURE_IMMUTABLE_LEVELS));
        out.number(gl!(GL_TEXTURE_IMMUTABLE_LEVELS), texture.levels().into(), question);
    }
    let Some(view) = texture.view else { return };
    if out.model.object(view.original).is_some_and(|original| !original.deleted) {
        out.binding(Property::ViewOf, Class::Texture, Some(view.original), None);
    }
    let pnames = named![GL_TEXTURE_VIEW_MIN_LEVEL, GL_TEXTURE_VIEW_NUM_LEVELS, GL_TEXTURE_VIEW_MIN_LAYER];
    for ((pname, name), value) in pnames.into_iter().zip([view.min_level, texture.levels(), view.min_layer]) {
        let question = out.given(Since(43, NEVER, &["GL_ARB_texture_view", "GL_OES_texture_view"]), ask(pname));
        out.changed(name, integer(value), question);
    }
}

/// Whether a driver gives back this internal format as it got it. Generic and unsized ones may become specific.
pub fn is_specific(format: u32) -> bool {
    match format {
        GL_NONE | GL_BGRA8_EXT => false,
        // These have no size, but drivers give them back all the same.
        GL_SLUMINANCE | GL_SLUMINANCE_ALPHA | GL_RED_SNORM..=GL_RGBA_SNORM | GL_ALPHA_SNORM..=GL_INTENSITY_SNORM => {
            true
        }
        _ => matches!(Format::of(format).storage, Storage::Sized | Storage::Compressed(..) | Storage::Unknown),
    }
}

fn level(out: &mut FactList, target: u32, image: &Image, can_ask: bool, is_shared: bool) {
    let face = (target == GL_TEXTURE_CUBE_MAP).then_some(image.face);
    let image_target = face.map_or(target, |face| GL_TEXTURE_CUBE_MAP_POSITIVE_X + face);
    let name = |property| Item::Level { level: image.level, face }.with(property);
    let ask = |pname| {
        get_of(Cmd::glGetTexLevelParameteriv, Argument::BoundTo(image_target), &[image.level, pname])
            .filter(|_| can_ask)
    };
    let is_array = target != GL_TEXTURE_3D && target != GL_TEXTURE_CUBE_MAP && super::bindings::has_layers(target);
    let extents = named![GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH].into_iter().zip(image.size);
    for ((pname, property), extent) in extents.take(texel_dimensions(target) + usize::from(is_array)) {
        // Mesa strips borders, and then tells the size without them.
        out.changed(name(property), integer(extent), ask(pname).filter(|_| image.border == 0));
    }
    out.number(name(gl!(GL_TEXTURE_BORDER)), image.border.into(), None);
    let question = shaped(ask(GL_TEXTURE_INTERNAL_FORMAT), Shape::Enums);
    let is_exact = is_specific(image.internal_format) && !is_shared;
    out.changed(name(gl!(GL_TEXTURE_INTERNAL_FORMAT)), enumerant(image.internal_format), question.filter(|_| is_exact));
    if !is_specific(image.internal_format) {
        let sizes = match image.internal_format {
            GL_DEPTH_COMPONENT | GL_DEPTH_STENCIL => &named![GL_TEXTURE_DEPTH_SIZE][..],
            _ => &named![GL_TEXTURE_RED_SIZE, GL_TEXTURE_GREEN_SIZE, GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_ALPHA_SIZE],
        };
        sizes.iter().for_each(|&(pname, property)| out.unknown(name(property), DRIVER_PICKS, ask(pname)));
    }
    if image.samples != 0 {
        out.changed(name(Property::SamplesRequested), integer(image.samples), None);
        out.unknown(name(gl!(GL_TEXTURE_SAMPLES)), DRIVER_PICKS, ask(GL_TEXTURE_SAMPLES));
    }
}

fn buffer_texture(out: &mut FactList, object: &Object, texture: &Texture, can_bind: bool) {
    out.section = Section::Storage;
    let ask = |pname| {
        get_of(Cmd::glGetTexLevelParameteriv, Argument::BoundTo(GL_TEXTURE_BUFFER), &[0, pname]).filter(|_| can_bind)
    };
    let point = Point::Buffer { target: GL_TEXTURE_BUFFER };
    let question = out.given(Since(31, 32, &[]), ask(GL_TEXTURE_BUFFER_DATA_STORE_BINDING));
    out.binding(gl!(GL_TEXTURE_BUFFER_DATA_STORE_BINDING), Class::Buffer, object.bound(point), question);
    if let Some(format) = texture.buffer_format {
        let question = out.given(Since(31, 32, &[]), ask(GL_TEXTURE_INTERNAL_FORMAT));
        out.choice(gl!(GL_TEXTURE_INTERNAL_FORMAT), format, GL_NONE, question);
    }
    if let Some(Part::Range { offset, size }) = object.bindings().next().map(|(_, binding)| binding.part) {
        let pnames = named![GL_TEXTURE_BUFFER_OFFSET, GL_TEXTURE_BUFFER_SIZE];
        for ((pname, name), value) in pnames.into_iter().zip([offset, size]) {
            out.number(name, value, out.given(Since(43, 32, &["GL_ARB_texture_buffer_range"]), ask(pname)));
        }
    }
}
