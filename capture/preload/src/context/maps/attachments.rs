//! Follows the calls that let shaders reach a buffer.

use glreel_gl_api::{Args, Class, Cmd, Traits, buffers, dispatch::GL, enums::*};
use rustc_hash::FxHashSet;

use crate::{context::binding_points::INDEXED_TARGETS, memory::names_in};

/// No driver has more points of one target.
const MAX_INDICES: u32 = 256;

/// The ways by which a call lets shaders reach buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attachment {
    Indexed,
    Texture,
    /// By its address, or as a uniform's storage. No query tells where such a buffer is used.
    Resident,
    /// The call lets shaders reach a texture that is on no texture unit, and perhaps write to it.
    ImageOrHandle,
}

impl Attachment {
    const fn of(cmd: Cmd) -> Option<Self> {
        Some(match cmd.canonical() {
            Cmd::glBindBufferBase
            | Cmd::glBindBufferRange
            | Cmd::glBindBufferOffsetEXT
            | Cmd::glBindBuffersBase
            | Cmd::glBindBuffersRange
            | Cmd::glTransformFeedbackBufferBase
            | Cmd::glTransformFeedbackBufferRange => Self::Indexed,
            Cmd::glTexBuffer
            | Cmd::glTexBufferRange
            | Cmd::glTextureBuffer
            | Cmd::glTextureBufferRange
            | Cmd::glTextureBufferEXT
            | Cmd::glTextureBufferRangeEXT
            | Cmd::glMultiTexBufferEXT => Self::Texture,
            Cmd::glMakeBufferResidentNV | Cmd::glMakeNamedBufferResidentNV | Cmd::glUniformBufferEXT => Self::Resident,
            Cmd::glBindImageTexture | Cmd::glBindImageTextureEXT | Cmd::glBindImageTextures => Self::ImageOrHandle,
            _ if cmd.is(Traits::MAKES_HANDLE) => Self::ImageOrHandle,
            _ => return None,
        })
    }
}

pub const fn attaches(cmd: Cmd) -> bool {
    Attachment::of(cmd).is_some()
}

/// One more than the highest index that a context has bound, for each of [`INDEXED_TARGETS`].
#[derive(Default)]
pub struct IndexedPoints(pub [u32; INDEXED_TARGETS.len()]);

/// What the buffers of a share group have ever been attached to. They may be mapped only later.
#[derive(Default)]
pub struct Attached {
    written_by_shaders: FxHashSet<u32>,
    pub to_textures: FxHashSet<u32>,
    pub resident: FxHashSet<u32>,
    pub has_images_or_handles: bool,
}

impl Attached {
    /// Follows a call that had an effect.
    pub fn follow(&mut self, points: &mut IndexedPoints, args: Args) {
        let buffers = || names_in(args, Class::Buffer);
        match Attachment::of(args.cmd) {
            Some(Attachment::Indexed) => {
                let target = args.named("target").unwrap_or(GL_TRANSFORM_FEEDBACK_BUFFER);
                let end = args.at::<u32>(1u8).saturating_add(args.named("count").unwrap_or(1));
                let Some(row) = INDEXED_TARGETS.iter().position(|row| row.target == target) else { return };
                points.0[row] = points.0[row].max(end.min(MAX_INDICES));
                if target != GL_UNIFORM_BUFFER {
                    self.written_by_shaders.extend(buffers());
                }
            }
            Some(Attachment::Texture) => self.to_textures.extend(buffers()),
            Some(Attachment::Resident) if args.cmd == Cmd::glMakeBufferResidentNV => {
                self.resident.insert(buffers::subject(&GL, args));
            }
            Some(Attachment::Resident) => self.resident.extend(buffers()),
            Some(Attachment::ImageOrHandle) => self.has_images_or_handles = true,
            None => {}
        }
    }

    pub fn forget(&mut self, buffer: u32) {
        for set in [&mut self.written_by_shaders, &mut self.to_textures, &mut self.resident] {
            set.remove(&buffer);
        }
    }

    pub fn lets_shaders_write(&self, buffer: u32) -> bool {
        self.written_by_shaders.contains(&buffer)
            || self.resident.contains(&buffer)
            || self.has_images_or_handles && self.to_textures.contains(&buffer)
    }
}
