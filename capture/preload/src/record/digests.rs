//! Hashes what the program presents and reads back, for a replay to be checked against.

use glreel_gl_api::pixels::{Direction, Extent};
use glreel_gl_api::{Args, Cmd, Pass, frame};
use glreel_gl_api::{buffers::Mapping, caps::Caps, dispatch::GL, enums::*};
use glreel_stream::FrameEnd;
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::wire::digest;

use super::{arguments::Payload, pixels, programs};
use crate::{context::Context, frames, memory};

/// Runs a read of one of the current surface's colour buffers.
fn reading<T>(context: &mut Context, buffer: u32, read: impl FnOnce(&Caps) -> T) -> Option<T> {
    context.quietly(|Context { caps, .. }| {
        let read = || frame::while_reading_buffer(&GL, caps, buffer, || read(caps));
        Some(frame::while_reading_from(&GL, caps, 0, read)).filter(|_| GL.error() == 0)
    })
}

/// The digest of a colour buffer of the current surface, or of a region of it, just before that is shown.
pub fn frame_digest(context: &mut Context, size: [u32; 2], buffer: u32, region: Option<[i32; 4]>) -> Option<Event> {
    let rgba = reading(context, buffer, |caps| frame::read_rgba(&GL, caps, size[0], size[1]))?;
    let hash = digest(&frame::crop(frame::without_alpha(&rgba), size, region));
    Some(Event::Digest { of: DigestKind::Frame, hash })
}

/// Whether the driver's buffer has followed its window from one size to another. GL has no query for that, but most
/// drivers leave the output alone for a pixel outside the buffer. `None` if this one does not.
pub fn has_become(context: &mut Context, buffer: u32, old: [u32; 2], new: [u32; 2]) -> Option<bool> {
    let axis = usize::from(old[0] == new[0]);
    let is_written = |caps: &Caps, at: u32, filler: u8| {
        let (mut position, mut pixel) = ([0; 2], [filler; 4]);
        position[axis] = at as i32;
        // SAFETY: packing is tight, no buffer is bound, and there is room for the one pixel.
        frame::while_unconverted(&GL, caps, Direction::Pack, || unsafe {
            GL.glReadPixels(position[0], position[1], 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.as_mut_ptr())
        });
        pixel != [filler; 4]
    };
    let larger = old[axis].max(new[axis]);
    let has_pixel = |caps: &Caps, at| is_written(caps, at, 0) || is_written(caps, at, 1);
    let [first, last, outside] =
        reading(context, buffer, |caps| [0, larger - 1, larger].map(|at| has_pixel(caps, at)))?;
    (first && !outside).then_some(last == (new[axis] > old[axis]))
}

/// A quick test, which spares most calls the question of which frame they are in.
fn reads_back(args: Args, mapping: Option<Mapping>) -> bool {
    let last = args.cmd.info().params.last();
    mapping.is_some() || last.is_some_and(|param| matches!(param.pass, Pass::Out(_) | Pass::Pack(_)))
}

fn readback(context: &mut Context, args: Args, mapping: Option<Mapping>) -> Option<u64> {
    if let Some(mapping) = mapping {
        let readable = mapping.has(GL_MAP_READ_BIT) && !mapping.has(GL_MAP_PERSISTENT_BIT);
        // SAFETY: the buffer has just been mapped for reading.
        return readable.then(|| digest(unsafe { memory::slice(mapping.address, mapping.len) }));
    }
    let (param, &address) = args.cmd.info().params.last().zip(args.slots.last())?;
    match param.pass {
        Pass::Out(_) if matches!(args.cmd.canonical(), Cmd::glGetBufferSubData | Cmd::glGetNamedBufferSubData) => {
            memory::checked(args.slots, address, args.named("size")?).map(digest)
        }
        Pass::Pack(image) if address != 0 && Direction::Pack.buffer(&GL, &context.caps) == 0 => {
            context.quietly(|context| {
                let extent = Extent::of(image, param, args, Some(&GL))?;
                match pixels::gather(context, args, extent, Direction::Pack, address, false) {
                    Payload::Data(bytes) => Some(digest(bytes)),
                    Payload::Gathered => Some(digest(&context.scratch)),
                    _ => None,
                }
            })
        }
        _ => None,
    }
}

/// What a program that has no window reads from its framebuffer is its frame, and so is sampled.
fn wanted_readback(context: &mut Context, args: Args, mapping: Option<Mapping>) -> Option<u64> {
    let process = context.process;
    if FrameEnd::READ_PIXELS.is_at(args.cmd) && !frames::has_swaps(process) {
        return frames::take_digest(process, [args.at(2u8), args.at(3u8)], || readback(context, args, mapping));
    }
    frames::wants_digests(process).then(|| readback(context, args, mapping))?
}

/// Notes the digest of what a call that succeeded has read back. `mapping` is the one that the call began, if any.
pub fn note(context: &mut Context, args: Args, mapping: Option<Mapping>) {
    if let Some(hash) = programs::binary_hash(args) {
        context.notes.records.event(None, &Event::Digest { of: DigestKind::ProgramBinary, hash });
    } else if reads_back(args, mapping)
        && let Some(hash) = wanted_readback(context, args, mapping)
    {
        context.notes.records.event(None, &Event::Digest { of: DigestKind::Readback, hash });
    }
}
