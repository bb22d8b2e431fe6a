//! Texture units: the textures, samplers and images bound to them. Also how a call says which texture it means.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_gl_api::textures::{TARGETS, bind_target, target_index};
use glreel_stream::Call;

use super::multi_bind;
use crate::binding::MAX_INDEX;
use crate::current::{Current, name};
use crate::{ObjectId, Part, Point, storage};

/// The leading parameters by which a command picks its texture.
#[derive(Clone, Copy)]
pub enum Via {
    /// `glTex*`: a target of the active unit.
    Target,
    /// `glMultiTex*EXT`: a unit and a target.
    Unit,
    /// `glTexture*`: a name.
    Name,
    /// `glTexture*EXT`: a name, which may be new or 0, and a target.
    NameAndTarget,
}

/// The texture that a call acts on.
pub struct Subject {
    pub id: ObjectId,
    pub target: u32,
    pub face: u32,
    /// The position of the first parameter after those that picked it.
    pub rest: usize,
}

/// The unit that an enum such as `GL_TEXTURE3` stands for.
#[inline]
pub fn unit(value: u32) -> Option<u32> {
    value.checked_sub(GL_TEXTURE0).filter(|&unit| unit < MAX_INDEX)
}

impl Via {
    /// `None` for a proxy target, which has no texture behind it.
    pub fn subject(self, gl: &mut Current, call: &Call) -> Option<Subject> {
        let rest = match self {
            Self::Name => {
                let id = gl.existing(Class::Texture, name(call, 0))?;
                return Some(Subject { id, target: gl.store[id].target?, face: 0, rest: 1 });
            }
            Self::Target => 1,
            Self::Unit | Self::NameAndTarget => 2,
        };
        let image_target = call.arg(rest - 1);
        let target = bind_target(image_target);
        target_index(target)?;
        let named = match self {
            Self::Target => gl.context.bound(Point::Texture { unit: gl.context.active_unit, target }),
            Self::Unit => gl.context.bound(Point::Texture { unit: unit(call.arg(0))?, target }),
            _ if name(call, 0) == 0 => None,
            _ => Some(gl.obtain_for(Class::Texture, name(call, 0), target)?),
        };
        let id = named.unwrap_or_else(|| gl.default_object(Class::Texture, Some(target)));
        Some(Subject { id, target, face: storage::face(image_target), rest })
    }
}

pub fn activate(gl: &mut Current, call: &Call) {
    gl.context.active_unit = unit(call.arg(0)).unwrap_or(gl.context.active_unit);
}

#[inline]
pub fn bind_to(gl: &mut Current, unit: u32, target: u32, name: u64) {
    if target_index(target).is_some() {
        let texture = gl.obtain_for(Class::Texture, name, target);
        if texture.is_some() || name == 0 {
            gl.bind(Point::Texture { unit, target }, texture);
        }
    }
}

pub fn bind(gl: &mut Current, call: &Call) {
    bind_to(gl, gl.context.active_unit, call.arg(0), name(call, 1));
}

pub fn bind_multi_texture(gl: &mut Current, call: &Call) {
    if let Some(unit) = unit(call.arg(0)) {
        bind_to(gl, unit, call.arg(1), name(call, 2));
    }
}

/// A texture goes to its own target, and name 0 clears every target (GL 4.6 §8.1).
fn bind_at_own_target(gl: &mut Current, unit: u32, texture: Option<ObjectId>) {
    match texture.map(|id| gl.store[id].target) {
        Some(Some(target)) => gl.bind(Point::Texture { unit, target }, texture),
        Some(None) => {}
        None => TARGETS.iter().for_each(|&(target, _)| gl.bind(Point::Texture { unit, target }, None)),
    }
}

pub fn bind_unit(gl: &mut Current, call: &Call) {
    let texture = gl.existing(Class::Texture, name(call, 1));
    if texture.is_some() || name(call, 1) == 0 {
        bind_at_own_target(gl, call.arg(0), texture);
    }
}

pub fn bind_many(gl: &mut Current, call: &Call) {
    multi_bind::each(gl, call, 0, Class::Texture, |gl, unit, texture, _| bind_at_own_target(gl, unit, texture));
}

pub fn bind_samplers(gl: &mut Current, call: &Call) {
    multi_bind::each(gl, call, 0, Class::Sampler, |gl, unit, sampler, _| gl.bind(Point::Sampler { unit }, sampler));
}

pub fn bind_image(gl: &mut Current, call: &Call) {
    if !gl.is_missing_in_list(Class::Texture, name(call, 1)) {
        // Mesa takes a name that was only generated, and does not create its texture.
        let texture = gl.find(Class::Texture, name(call, 1)).or_else(|| gl.obtain(Class::Texture, name(call, 1)));
        let layer = (call.arg::<u8>(3) == 0).then(|| call.arg(4));
        let part = Part::ImageUnit { level: call.arg(2), layer, access: call.arg(5), format: call.arg(6) };
        gl.bind_part(Point::Image { unit: call.arg(0) }, part.of(texture));
    }
}

/// Each is bound whole, in the format of its level 0, and one with no such level is an error (GL 4.6 §8.26).
pub fn bind_images(gl: &mut Current, call: &Call) {
    multi_bind::each(gl, call, 0, Class::Texture, |gl, unit, id, _| {
        let Some(texture) = id.and_then(|id| gl.store[id].texture()) else {
            return gl.bind(Point::Image { unit }, None);
        };
        if let Some(format) = texture.image(0, 0).map(|image| image.internal_format).or(texture.buffer_format) {
            let part = Part::ImageUnit { level: 0, layer: None, access: GL_READ_WRITE, format };
            gl.bind_part(Point::Image { unit }, part.of(id));
        }
    });
}
