//! How a call says which texture it acts on.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_gl_api::textures::{bind_target, target_index};
use glreel_stream::Call;

use crate::binding::MAX_INDEX;
use crate::current::{Current, name};
use crate::{ObjectId, Point, storage};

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
