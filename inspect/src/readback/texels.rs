//! Reads images in the form in which an upload gives them back unchanged.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*, pixels};
use glreel_pixels::{Aspect, Channels, Element, Format, Image, Number};

use super::access::{check, check_shown, check_size, context_version, in_own_context, while_bound, with_object};
use super::level::{Layer, Level};
use super::{scratch::Temporary, transfer::receive};
use crate::{LiveContexts, StoredImage, WhichContext, image::Location};

/// One layer, tightly packed, with the format and type of its upload.
pub struct Texels {
    pub format: u32,
    pub kind: u32,
    pub bytes: Vec<u8>,
}

/// A whole level, or one face of it, in a specific compressed format.
pub struct Blocks {
    pub format: u32,
    pub bytes: Vec<u8>,
}

/// Converts an image to a format and stored type, as `glGetTexImage` would give it.
fn packed(mut image: Image, format: u32, kind: u32) -> Texels {
    let (count, step) = (image.channels.count(), image.element.size());
    let element_max = u32::MAX >> (32 - 8 * step);
    let field = |element: &[u8], bits: u32| {
        let value = element.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        if image.number == Number::Uint { value } else { (value * ((1 << bits) - 1) + element_max / 2) / element_max }
    };
    let fields = |pixel| <[u8]>::chunks_exact(pixel, step).zip(image.bits);
    let append = |word: u32, (element, bits)| word << bits | field(element, bits);
    let pixels = image.bytes.chunks_exact(count * step);
    let bytes = match kind {
        GL_UNSIGNED_SHORT_5_6_5 | GL_UNSIGNED_SHORT_4_4_4_4 | GL_UNSIGNED_SHORT_5_5_5_1 => {
            pixels.flat_map(|pixel| (fields(pixel).fold(0, append) as u16).to_le_bytes()).collect()
        }
        GL_UNSIGNED_INT_2_10_10_10_REV => {
            pixels.flat_map(|pixel| fields(pixel).rev().fold(0, append).to_le_bytes()).collect()
        }
        GL_HALF_FLOAT => {
            let floats = image.bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word));
            floats.flat_map(|value| half::f16::from_f32(value).to_le_bytes()).collect()
        }
        // The packed floats are uploaded as whole ones, which lose nothing.
        _ => {
            if format == GL_BGRA {
                image.bytes.chunks_exact_mut(count).for_each(|pixel| pixel.swap(0, 2));
            }
            return Texels { format, kind: image.layout().transfer_type(), bytes: image.bytes };
        }
    };
    Texels { format, kind, bytes }
}

impl Texels {
    /// Joins the aspects of one layer.
    pub fn join(mut aspects: Vec<Image>) -> Result<Self, String> {
        let mut last = aspects.pop().ok_or("it has no image")?;
        let Some(depth) = aspects.pop() else {
            let layout = last.layout();
            if (layout.channels, layout.number, layout.bits[0]) == (Channels::Depth, Number::Unorm, 24) {
                // Mesa truncates on upload, and others round. A quarter of a step more suits both.
                let depths = last.bytes.chunks_exact_mut(4).filter(|depth| *depth != [0; 4]);
                depths.for_each(|depth| depth[0] = depth[0].saturating_add(64));
            }
            return Ok(Self { format: layout.upload_format(), kind: layout.transfer_type(), bytes: last.bytes });
        };
        let pairs = depth.bytes.chunks_exact(4).zip(last.bytes);
        let (kind, bytes) = match depth.element {
            Element::F32 => (
                GL_FLOAT_32_UNSIGNED_INT_24_8_REV,
                pairs.flat_map(|(z, stencil)| [z[0], z[1], z[2], z[3], stencil, 0, 0, 0]).collect(),
            ),
            Element::U32 => {
                (GL_UNSIGNED_INT_24_8, pairs.flat_map(|(z, stencil)| [stencil, z[1], z[2], z[3]]).collect())
            }
            _ => return Err(format!("GL has no upload of stencil with {} bits of depth", depth.bits[0])),
        };
        Ok(Self { format: GL_DEPTH_STENCIL, kind, bytes })
    }

    pub fn of_color(layer: &Layer, internal_format: u32) -> Result<Self, String> {
        let layout = layer.level.layout(Aspect::Color)?;
        // GLES takes these in their own order only.
        let is_bgra = matches!(internal_format, GL_BGRA | GL_BGRA8_EXT);
        let (format, kind) = (if is_bgra { GL_BGRA } else { layout.upload_format() }, layout.stored_type());
        if context_version().es {
            return Ok(packed(layer.read(layout)?, format, kind));
        }
        let size = pixels::bits_per_pixel(format, kind).ok_or("its pixels have no known size")? as usize / 8;
        // SAFETY: there is room for a layer of this format and type, and this context has no pack buffer.
        let bytes = receive(layer.size, size, |room, len| unsafe { layer.get(format, kind, room, len) })?;
        Ok(Self { format, kind, bytes })
    }
}

/// Runs `read` with the texture of an image bound.
pub fn with_layer<T>(
    live: &dyn LiveContexts,
    image: &StoredImage,
    read: impl FnOnce(Layer) -> Result<T, String>,
) -> Result<T, String> {
    let Location::Object(texture, _) = image.location.clone()? else { return Err("it is not a texture".to_owned()) };
    with_object(live, texture, |name| {
        check_shown(name)?;
        let read = || check("to bind it").and_then(|()| Layer::of(name.name(), image)).and_then(read);
        while_bound(Cmd::glBindTexture, image.gl_target, name, read)
    })
}

/// The level of an image, if the driver stores it compressed.
pub fn read_blocks(live: &dyn LiveContexts, image: &StoredImage) -> Result<Option<Blocks>, String> {
    with_layer(live, image, |layer @ Layer { level, .. }| {
        if level.get(GL_TEXTURE_COMPRESSED) == 0 {
            return Ok(None);
        } else if context_version().es {
            return Ok(Some(Blocks { format: level.get(GL_TEXTURE_INTERNAL_FORMAT), bytes: layer.copy_blocks()? }));
        }
        // SAFETY: the room has the length that the driver gave, and this context has no pack buffer.
        let bytes = receive([level.get(GL_TEXTURE_COMPRESSED_IMAGE_SIZE), 1], 1, |room, _| unsafe {
            GL.glGetCompressedTexImage(level.target, level.level as i32, room.cast())
        })?;
        Ok(Some(Blocks { format: level.get(GL_TEXTURE_INTERNAL_FORMAT), bytes }))
    })
}

/// Whether a multisample texture has fixed sample locations.
pub fn has_fixed_samples(live: &dyn LiveContexts, image: &StoredImage) -> Result<bool, String> {
    with_layer(live, image, |layer| Ok(layer.level.get(GL_TEXTURE_FIXED_SAMPLE_LOCATIONS) != 0))
}

/// Each aspect of an EGL image that no texture or renderbuffer shows.
pub fn read_egl_image(live: &dyn LiveContexts, handle: u64, format: u32, size: [u32; 2]) -> Result<Vec<Image>, String> {
    let image = live.egl_image(handle).ok_or("the call that made it did not replay")?;
    let read = || {
        let texture = Temporary::texture(GL_TEXTURE_2D);
        // SAFETY: the image is alive, and of this display.
        unsafe { GL.invoke(Cmd::glEGLImageTargetTexture2DOES, &[GL_TEXTURE_2D.into(), image]) };
        check("to show it in a texture")?;
        let level = Level { target: GL_TEXTURE_2D, level: 0 };
        check_size(size.map(Some), level.shape().0)?;
        let layer = Layer { texture: texture.name, level, size, index: 0, of: 1 };
        Format::of(format).aspects.iter().map(|&aspect| layer.read(level.layout(aspect)?)).collect()
    };
    live.in_context(WhichContext::Unshared(None), || in_own_context(read))
        .ok_or("the driver has no context to read it")?
}
