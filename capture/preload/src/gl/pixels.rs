//! Gathers pixels out of client memory into tight rows.

use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Args, Cmd, Image, Param, Traits, frame, textures};
use glreel_stream::wire;

use super::arguments::Payload;
use crate::context::Context;
use crate::loader::GL;
use crate::memory;

pub fn unpacked<'a>(context: &mut Context, args: Args, param: &Param, image: Image, address: u64) -> Payload<'a> {
    if Direction::Unpack.buffer(&GL, &context.caps) != 0 {
        return Payload::Address;
    }
    if args.named("target").is_some_and(textures::is_proxy) {
        return Payload::Unwanted;
    }
    let Some(extent) = Extent::of(image, param, args, None) else {
        if !context.primitives.is_compiling() {
            context.process.gap(args.cmd.name(), "the size of its pixel format or type is unknown", "upgrade glreel");
        }
        return Payload::Unread;
    };
    // Pixels are not read where the raster position is invalid, and a list takes calls that will fail.
    let surely_read = !args.cmd.is(Traits::RENDER) && !context.primitives.is_compiling();
    gather(context, extent, Direction::Unpack, address, surely_read)
}

/// The pixels at `address`, which lie as the pixel-store state says.
pub fn gather<'a>(
    context: &mut Context,
    extent: Extent,
    direction: Direction,
    address: u64,
    trusted: bool,
) -> Payload<'a> {
    let layout = extent.layout(&Store::query(&GL, &context.caps, direction));
    let Some(len) = extent.tight_bytes().filter(|&len| len <= wire::MAX_DATA) else { return Payload::Unread };
    let read = |offset: u64, len| match address.wrapping_add(offset) {
        // SAFETY: the caller knows that GL touched these rows.
        address if trusted => Some(unsafe { memory::slice(address, len) }),
        address => memory::checked(address, len),
    };
    if layout.is_contiguous() || len == 0 {
        return read(layout.start, len).map_or(Payload::Unread, Payload::Data);
    }
    let low_bit_first =
        || GL.integer(if direction == Direction::Pack { GL_PACK_LSB_FIRST } else { GL_UNPACK_LSB_FIRST }) != 0;
    extent.gather(&layout, low_bit_first, read, &mut context.scratch).map_or(Payload::Unread, |()| Payload::Gathered)
}

/// The RGBA bytes and size of level 0 of the bound texture, read through a framebuffer, which GLES can do too.
fn read_texture(context: &Context, target: u32) -> Option<(Vec<u8>, [u32; 2], bool)> {
    let caps = &context.caps;
    if !matches!(target, GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE)
        || !caps.since(30, 31, &[])
        || frame::is_compiling(&GL, caps)
    {
        return None;
    }
    let level = |pname| GL.get::<u32>(Cmd::glGetTexLevelParameteriv, &[target, 0, pname]);
    let (size, alpha) = ([level(GL_TEXTURE_WIDTH), level(GL_TEXTURE_HEIGHT)], level(GL_TEXTURE_ALPHA_SIZE) != 0);
    let texture = GL.integer(textures::TARGETS[textures::target_index(target)?].1) as u32;
    let framebuffer = GL.get(Cmd::glGenFramebuffers, &[1]);
    let pixels = frame::while_reading_from(&GL, caps, framebuffer, || {
        GL.call(Cmd::glFramebufferTexture2D, &[GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, texture, 0]);
        let complete =
            GL.call(Cmd::glCheckFramebufferStatus, &[GL_READ_FRAMEBUFFER]) == u64::from(GL_FRAMEBUFFER_COMPLETE);
        complete.then(|| frame::read_rgba(&GL, caps, size[0], size[1]))
    });
    // SAFETY: the pointer is to the one name.
    unsafe { GL.glDeleteFramebuffers(1, &framebuffer) };
    Some((pixels?, size, alpha))
}

/// Records, as an upload, the contents that the bound texture has just been given from outside GL.
pub fn inject_contents(context: &mut Context, function: &str, target: u32) {
    let process = context.process;
    let Some((rgba, [width, height], alpha)) = context.quietly(|context| read_texture(context, target)) else {
        let reason = "it gives a texture contents from outside GL that cannot be read back";
        return process.gap(
            function,
            reason,
            "make the program upload its images, for instance by turning dma-buf off",
        );
    };
    let (format, pixels) = if alpha { (GL_RGBA, rgba) } else { (GL_RGB, frame::without_alpha(&rgba)) };
    let unpack_buffer = Direction::Unpack.buffer(&GL, &context.caps);
    let call = &mut context.notes;
    let bind = |call: &mut glreel_stream::encode::Encoder, buffer: u32| {
        if unpack_buffer != 0 {
            call.plain_call(Cmd::glBindBuffer, &[GL_PIXEL_UNPACK_BUFFER.into(), buffer.into()], true);
        }
    };
    bind(call, 0);
    let values = [target, 0, format, width, height, 0, format, GL_UNSIGNED_BYTE];
    call.injected_upload(Cmd::glTexImage2D, &values.map(u64::from), &pixels, &mut &process.output);
    bind(call, unpack_buffer);
    context.publish_notes();
}
