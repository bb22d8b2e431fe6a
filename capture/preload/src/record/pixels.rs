//! Gathers pixels out of client memory into tight rows.

use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Args, Image, Param, Traits, textures};
use glreel_gl_api::{dispatch::GL, enums::*};
use glreel_stream::wire;

use super::arguments::Payload;
use crate::{context::Context, memory};

pub fn unpacked<'a>(context: &mut Context, args: Args<'a>, param: &Param, image: Image, address: u64) -> Payload<'a> {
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
    gather(context, args, extent, Direction::Unpack, address, surely_read)
}

/// The pixels at `address`, which lie as the pixel-store state says.
pub fn gather<'a>(
    context: &mut Context,
    args: Args<'a>,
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
        address => memory::checked(args.slots, address, len),
    };
    if layout.is_contiguous() || len == 0 {
        return read(layout.start, len).map_or(Payload::Unread, Payload::Data);
    }
    let low_bit_first =
        || GL.integer(if direction == Direction::Pack { GL_PACK_LSB_FIRST } else { GL_UNPACK_LSB_FIRST }) != 0;
    extent.gather(&layout, low_bit_first, read, &mut context.scratch).map_or(Payload::Unread, |()| Payload::Gathered)
}
