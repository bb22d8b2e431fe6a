//! Reads one image of a texture. `glGetTexImage` needs it to be neither complete nor renderable, and heeds none of its
//! parameters.

use std::ffi::c_void;

use glreel_gl_api::{dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Channels, Codec, Format, Image, Layout, Number, Storage};

use super::access::{check, context_version};
use super::fetch;
use super::level::{Layer, Level};
use super::scratch::{Attached, ReadFramebuffer, Temporary};
use super::transfer::{self, receive};
use crate::StoredImage;

impl Layer {
    /// Whether the driver can leave out the other layers. A default texture has no name to ask by.
    fn can_read_alone(&self) -> bool {
        self.texture != 0 && context_version().version >= 45
    }

    /// # Safety
    /// `room` has `len` bytes, which is one layer in this format and type, and no pack buffer is bound.
    pub unsafe fn get(&self, format: u32, kind: u32, room: *mut c_void, len: usize) {
        let (Level { target, level }, [width, height], index) = (self.level, self.size, self.index as i32);
        let (level, width, height) = (level as i32, width as i32, height as i32);
        if self.of == 1 {
            // SAFETY: this layer is the whole level.
            unsafe { GL.glGetTexImage(target, level, format, kind, room.cast()) }
        } else if let (true, Ok(len)) = (self.can_read_alone(), i32::try_from(len)) {
            let (y, z) = if target == GL_TEXTURE_1D_ARRAY { (index, 0) } else { (0, index) };
            // SAFETY: the driver is told the length.
            unsafe {
                GL.glGetTextureSubImage(self.texture, level, 0, y, z, width, height, 1, format, kind, len, room.cast())
            }
        } else {
            let mut layers = vec![0u8; len * self.of as usize];
            // SAFETY: `layers` has room for the whole level, and `room` for the layer that is copied out of it.
            unsafe {
                GL.glGetTexImage(target, level, format, kind, layers.as_mut_ptr().cast());
                std::slice::from_raw_parts_mut(room.cast(), len)
                    .copy_from_slice(&layers[len * index as usize..][..len]);
            }
        }
    }

    /// The layer as it was uploaded.
    fn blocks(&self) -> Result<Vec<u8>, String> {
        let (Level { target, level }, [width, height]) = (self.level, self.size.map(|side| side as i32));
        let (level, z, len) =
            (level as i32, self.index as i32, self.level.get(GL_TEXTURE_COMPRESSED_IMAGE_SIZE) / self.of);
        let layers = if self.of > 1 && self.can_read_alone() { 1 } else { self.of };
        // SAFETY: a whole level has the length that the driver gave, and for a part the driver is told it. This context
        // has no pack buffer.
        let blocks = receive([len, layers], 1, |room, len| unsafe {
            let (texture, len, room) = (self.texture, len as i32, room.cast());
            match layers == self.of {
                true => GL.glGetCompressedTexImage(target, level, room),
                false => GL.glGetCompressedTextureSubImage(texture, level, 0, 0, z, width, height, 1, len, room),
            }
        })?;
        Ok(if layers == 1 { blocks } else { blocks[(self.index * len) as usize..][..len as usize].to_vec() })
    }

    /// Mesa 22.3 has a fallback, for RGB transfers and for levels that no draw has yet gathered into one resource. It
    /// returns uninitialised memory for ETC2, EAC and ASTC, and clamps signed LATC. A lone 2D level avoids it.
    fn decode_copy(&self, format: u32, layout: Layout) -> Result<Image, String> {
        let (blocks, [width, height]) = (self.blocks()?, self.size.map(|side| side as i32));
        let (copy, len) = (Temporary::texture(GL_TEXTURE_2D), blocks.len() as i32);
        // SAFETY: the length is at most that of `blocks`, and this context has no unpack buffer.
        unsafe { GL.glCompressedTexImage2D(GL_TEXTURE_2D, 0, format, width, height, 0, len, blocks.as_ptr().cast()) };
        check("to decode it")?;
        let level = Level { target: GL_TEXTURE_2D, level: 0 };
        let copy = Self { texture: copy.name, level, size: self.size, index: 0, of: 1 };
        if layout.channels != Channels::Rgb {
            return copy.read_directly(layout);
        }
        let step = layout.element().size();
        let rgba = copy.read_directly(Layout { channels: Channels::Rgba, ..layout })?.bytes;
        let rgb = rgba.chunks_exact(4 * step).flat_map(|pixel| &pixel[..3 * step]);
        Ok(Image::new(self.size, layout, rgb.copied().collect()))
    }

    pub fn read(&self, layout: Layout) -> Result<Image, String> {
        if context_version().es {
            return self.read_by_shader(layout, 0);
        }
        let format = self.level.get(GL_TEXTURE_INTERNAL_FORMAT);
        let at_risk = match Format::of(format) {
            Format { storage: Storage::Compressed(Codec::Etc2 | Codec::Astc, _), .. } => true,
            Format { storage: Storage::Compressed(..), layout, .. } => layout.number == Number::Snorm,
            _ => false,
        };
        if at_risk { self.decode_copy(format, layout) } else { self.read_directly(layout) }
    }

    fn read_directly(&self, layout: Layout) -> Result<Image, String> {
        if layout.channels != Channels::Stencil || self.level.get(GL_TEXTURE_DEPTH_SIZE) == 0 {
            // SAFETY: `read` makes room for this size, and this context has no pack buffer.
            return transfer::read(layout, self.size, |format, kind, room, len| unsafe {
                self.get(format, kind, room, len)
            });
        }
        // Before GL 4.4, stencil comes only together with its depth.
        let (kind, step, at) = match self.level.get(GL_TEXTURE_DEPTH_TYPE) {
            GL_FLOAT => (GL_FLOAT_32_UNSIGNED_INT_24_8_REV, 8, 4),
            _ => (GL_UNSIGNED_INT_24_8, 4, 0),
        };
        // SAFETY: a pixel of this type has `step` bytes, and this context has no pack buffer.
        let both = receive(self.size, step, |room, len| unsafe { self.get(GL_DEPTH_STENCIL, kind, room, len) })?;
        Ok(Image::new(self.size, layout, both.chunks_exact(step).map(|pixel| pixel[at]).collect()))
    }
}

/// Reads an image of the bound texture, whose name is 0 if it is the current context's default one.
pub fn read(texture: u32, image: &StoredImage) -> Result<Image, String> {
    check("to bind it")?;
    if image.gl_target == GL_TEXTURE_BUFFER {
        let level = Level { target: GL_TEXTURE_BUFFER, level: 0 };
        return fetch::buffer(level.layout(image.aspect)?, image.width.unwrap_or_else(|| level.get(GL_TEXTURE_WIDTH)));
    }
    let found @ Layer { level, size, .. } = Layer::of(texture, image)?;
    let layout = level.layout(image.aspect)?;
    let layer = Attached::Layer { texture, level: image.level, layer: image.layer.unwrap_or(0) };
    // Mesa passes the depth of arrays and cubes through a float, which cannot hold 32 bits. glReadPixels keeps them.
    if matches!(
        image.gl_target,
        GL_TEXTURE_1D_ARRAY | GL_TEXTURE_2D_ARRAY | GL_TEXTURE_CUBE_MAP | GL_TEXTURE_CUBE_MAP_ARRAY
    ) && (layout.channels, layout.number, layout.bits[0]) == (Channels::Depth, Number::Unorm, 32)
        && !context_version().es
    {
        if let Ok(_framebuffer) = Temporary::framebuffer(layer, Aspect::Depth) {
            return transfer::read_pixels(layout, size);
        }
        GL.error();
    }
    let attached = match level.target {
        GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_2D_MULTISAMPLE_ARRAY if texture == 0 => {
            return Err("GL has no way to attach a default multisample texture".to_owned());
        }
        GL_TEXTURE_2D_MULTISAMPLE => Attached::Texture(level.target, texture),
        GL_TEXTURE_2D_MULTISAMPLE_ARRAY => layer,
        _ => return found.read(layout),
    };
    let framebuffer = Temporary::framebuffer(attached, image.aspect)?;
    let source =
        ReadFramebuffer { framebuffer: framebuffer.name, layout, size, samples: level.get(GL_TEXTURE_SAMPLES) };
    if context_version().es {
        let format = level.get(GL_TEXTURE_INTERNAL_FORMAT);
        return source.read_on_gles(format, image.sample, |sample| found.read_by_shader(layout, sample));
    }
    source.read(image.sample)
}
