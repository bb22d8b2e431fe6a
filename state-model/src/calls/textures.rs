//! The calls that give a texture its images, and textures and samplers their parameters.

use glreel_gl_api::{Class, enums::*, textures::bind_target, textures::target_index};
use glreel_stream::Call;

use crate::current::{Current, count, name, names_subject};
use crate::storage::{face, faces, texel_dimensions};
use crate::{Binding, Image, ObjectId, Part, Point, Texture, View, binding::MAX_INDEX, budget::of_vec, object::State};

/// The texture that a call acts on.
pub struct Subject {
    id: ObjectId,
    target: u32,
    face: u32,
    /// The position of the first parameter after those that picked the texture.
    rest: usize,
}

/// The unit that an enum such as `GL_TEXTURE3` stands for.
#[inline]
pub fn unit(value: u32) -> Option<u32> {
    value.checked_sub(GL_TEXTURE0).filter(|&unit| unit < MAX_INDEX)
}

/// A command picks its texture by a target (`glTex*`), a unit and a target (`glMultiTex*EXT`), a name (`glTexture*`),
/// or a name that may be new or 0 and a target (`glTexture*EXT`). A proxy target has no texture behind it.
pub fn subject(gl: &mut Current, call: &Call) -> Option<Subject> {
    let (is_named, has_second_target) = (names_subject(call, Class::Texture), call.cmd.position("target") == Some(1));
    if is_named && !has_second_target {
        let id = gl.existing(Class::Texture, name(call, 0))?;
        return Some(Subject { id, target: gl.store[id].target?, face: 0, rest: 1 });
    }
    let image_target = call.arg(has_second_target.into());
    let target = bind_target(image_target);
    target_index(target)?;
    let named = match (is_named, has_second_target) {
        (false, false) => gl.context.bound(Point::Texture { unit: gl.context.active_unit, target }),
        (false, true) => gl.context.bound(Point::Texture { unit: unit(call.arg(0))?, target }),
        _ if name(call, 0) == 0 => None,
        _ => Some(gl.obtain_for(Class::Texture, name(call, 0), target)?),
    };
    let id = named.unwrap_or_else(|| gl.default_object(Class::Texture, Some(target)));
    Some(Subject { id, target, face: face(image_target), rest: 1 + usize::from(has_second_target) })
}

/// Runs `change` on the texture that a call picks. `change` gives up early on arguments that GL rejects.
fn edit(gl: &mut Current, call: &Call, change: impl FnOnce(&mut Texture, Subject) -> Option<()>) {
    if let Some(subject) = subject(gl, call)
        && let Some(texture) = gl.store[subject.id].texture_mut()
    {
        let before = of_vec(&texture.images);
        change(texture, subject);
        let grown = of_vec(&texture.images).saturating_sub(before);
        gl.charge(grown);
    }
}

/// An image of the call's width, height and depth, whose internal format stands at position `format_at`.
pub fn shape(call: &Call, format_at: usize) -> Option<Image> {
    let extent = |name| call.cmd.position(name).map_or(Some(1), |at| count(call, at));
    let size = [extent("width")?, extent("height")?, extent("depth")?];
    Some(Image { internal_format: call.arg(format_at), size, ..Image::default() })
}

pub fn image(gl: &mut Current, call: &Call) {
    edit(gl, call, |texture, Subject { target, face, rest, .. }| {
        let image = Image {
            level: count(call, rest)?,
            face,
            border: call.args().named("border").filter(|&border| border <= 1)?,
            transfer: call.args().named("format").zip(call.args().named("type")),
            ..shape(call, rest + 1).filter(|_| !texture.immutable)?
        };
        texture.egl_image = None;
        texture.define(image);
        texture.texels_changed(target, image.level, face);
        Some(())
    });
}

/// `glCompressedTexImage2D`. Under `GL_OES_compressed_paletted_texture`, level -n gives levels 0 to n.
pub fn compressed_2d(gl: &mut Current, call: &Call) {
    let level = call.arg::<i32>(1);
    if level >= 0 || !(GL_PALETTE4_RGB8_OES..=GL_PALETTE8_RGB5_A1_OES).contains(&call.arg(2)) {
        return image(gl, call);
    }
    edit(gl, call, |texture, Subject { target, face, .. }| {
        let chain = Image { face, ..shape(call, 2)? }.chain(target);
        chain.take_while(|image| image.level <= level.unsigned_abs()).for_each(|image| texture.define(image));
        Some(())
    });
}

pub fn sub_image(gl: &mut Current, call: &Call) {
    edit(gl, call, |texture, Subject { target, face, rest, .. }| {
        texture.texels_changed(target, count(call, rest)?, face);
        Some(())
    });
}

pub fn storage(gl: &mut Current, call: &Call) {
    edit(gl, call, |texture, Subject { target, rest, .. }| {
        let levels = shape(call, rest + 1)?.chain(target);
        texture.allocate(target, levels.take(count(call, rest)? as usize));
        Some(())
    });
}

pub fn multisample_storage(gl: &mut Current, call: &Call) {
    edit(gl, call, |texture, Subject { target, rest, .. }| {
        let image = Image { samples: count(call, rest)?, ..shape(call, rest + 1)? };
        texture.allocate(target, std::iter::once(image));
        Some(())
    });
}

/// The coverage forms have one more parameter before the samples.
pub fn multisample_image(gl: &mut Current, call: &Call, has_coverage: bool) {
    edit(gl, call, |texture, Subject { rest, .. }| {
        let at = rest + usize::from(has_coverage);
        texture.define(Image { samples: count(call, at)?, ..shape(call, at + 1)? });
        Some(())
    });
}

pub fn generate_mipmaps(gl: &mut Current, call: &Call) {
    edit(gl, call, |texture, Subject { target, .. }| {
        (0..faces(target)).for_each(|face| texture.generate_mipmaps(target, face));
        Some(())
    });
}

pub fn parameter(gl: &mut Current, call: &Call) {
    let unchecked = gl.list_depth > 0;
    edit(gl, call, |texture, Subject { rest, .. }| {
        texture.parameters.apply(call, rest, unchecked);
        Some(())
    });
}

pub fn prioritize(gl: &mut Current, call: &Call) {
    let scalar = call.cmd.info().params[2].scalar;
    for (name, priority) in call.elements(1).zip(call.elements(2)) {
        if let Some(texture) = gl.existing(Class::Texture, name).and_then(|id| gl.store[id].texture_mut()) {
            texture.parameters.set(GL_TEXTURE_PRIORITY, scalar.to_f64(priority), false);
        }
    }
}

pub fn sampler_parameter(gl: &mut Current, call: &Call) {
    if let Some(id) = gl.existing(Class::Sampler, name(call, 0))
        && let State::Sampler(parameters) = &mut gl.store[id].state
    {
        parameters.apply(call, 1, gl.list_depth > 0);
    }
}

pub fn buffer(gl: &mut Current, call: &Call) {
    let Some(Subject { id, rest, .. }) = subject(gl, call) else { return };
    let part = match call.args().slots[rest + 2..] {
        [offset, size] => Part::Range { offset, size },
        _ => Part::Whole,
    };
    let buffer = gl.obtain(Class::Buffer, name(call, rest + 1));
    gl.store.attach(id, Point::Buffer { target: GL_TEXTURE_BUFFER }, Binding::of(buffer, part));
    if let Some(texture) = gl.store[id].texture_mut() {
        texture.buffer_format = buffer.map(|_| call.arg(rest));
    }
}

/// GL 4.6 §8.18. The numbers of levels and layers are clamped to what the original has.
pub fn view(gl: &mut Current, call: &Call) {
    let [target, _, internal_format, min_level, levels, min_layer, layers] =
        std::array::from_fn(|position| call.arg::<u32>(position + 1));
    let Some(original) = gl.existing(Class::Texture, name(call, 2)).map(|id| &gl.store[id]) else { return };
    let (Some(original_target), Some(source)) = (original.target, original.texture()) else { return };
    let base = source.view.unwrap_or(View { original: original.id, min_level: 0, min_layer: 0 });
    let view = View {
        min_level: base.min_level.saturating_add(min_level),
        min_layer: base.min_layer.saturating_add(min_layer),
        ..base
    };
    let mut texture = Texture { view: Some(view), ..Texture::default() };
    let images = source.images.iter().filter(|image| image.face == 0 && image.level >= min_level);
    let images = images.take(levels as usize).map(|&image| {
        let mut size = image.size;
        if let Some(extent) = size.get_mut(texel_dimensions(original_target)) {
            let available = extent.saturating_mul(faces(original_target)).saturating_sub(min_layer);
            *extent = if target == GL_TEXTURE_CUBE_MAP { 1 } else { available.min(layers) };
        }
        Image { level: image.level - min_level, internal_format, size, ..image }
    });
    texture.allocate(target, images);
    if let Some(id) = gl.obtain_for(Class::Texture, name(call, 0), target) {
        gl.charge(of_vec(&texture.images));
        gl.store[id].state = State::Texture(Box::new(texture));
    }
}

/// The shape of an EGL image that was made from a GL object.
pub fn egl_image_shape(gl: &Current, image: u64) -> Option<Image> {
    match &gl.store[gl.find(Class::EglImage, image)?].state {
        State::EglImage(shape) => shape.as_deref().copied(),
        _ => None,
    }
}

/// All other levels are freed (`GL_OES_EGL_image`).
pub fn egl_image(gl: &mut Current, call: &Call, immutable: bool) {
    let shape = egl_image_shape(gl, call.arg(1));
    edit(gl, call, |texture, Subject { target, .. }| {
        texture.allocate(target, shape.into_iter());
        (texture.immutable, texture.egl_image) = (immutable, Some(call.arg(1)));
        Some(())
    });
}
