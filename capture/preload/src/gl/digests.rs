//! Hashes what the program presents and reads back, for `replay --verify`.

use glreel_gl_api::buffers::Mapping;
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::{Direction, Extent};
use glreel_gl_api::{Args, Cmd, Pass, frame};
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::wire::digest;

use super::arguments::Payload;
use super::{pixels, programs};
use crate::context::Context;
use crate::loader::GL;
use crate::{frames, memory};

/// Of the current surface, just before it is swapped.
pub fn frame_digest(context: &mut Context, [width, height]: [u32; 2], double_buffered: bool) -> Option<Event> {
    if context.primitives.inside || context.primitives.is_compiling() {
        return None;
    }
    let rgba = context.quietly(|Context { caps, .. }| {
        let buffer = if double_buffered || caps.es { GL_BACK } else { GL_FRONT };
        let read = || frame::while_reading_buffer(&GL, caps, buffer, || frame::read_rgba(&GL, caps, width, height));
        Some(frame::while_reading_from(&GL, caps, 0, read)).filter(|_| GL.error() == 0)
    })?;
    Some(Event::Digest { of: DigestKind::Frame, hash: digest(&frame::without_alpha(&rgba)) })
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
            memory::checked(address, args.named("size")?).map(digest)
        }
        Pass::Pack(image) if address != 0 && Direction::Pack.buffer(&GL, &context.caps) == 0 => {
            context.quietly(|context| {
                let extent = Extent::of(image, param, args, Some(&GL))?;
                match pixels::gather(context, extent, Direction::Pack, address, false) {
                    Payload::Data(bytes) => Some(digest(bytes)),
                    Payload::Gathered => Some(digest(&context.scratch)),
                    _ => None,
                }
            })
        }
        _ => None,
    }
}

/// After a call that succeeded, and that began this mapping if any.
pub fn note(context: &mut Context, args: Args, mapping: Option<Mapping>) {
    if let Some(hash) = programs::binary_hash(args) {
        context.notes.event(None, &Event::Digest { of: DigestKind::ProgramBinary, hash });
    } else if reads_back(args, mapping)
        && frames::wants_digests(context.process)
        && let Some(hash) = readback(context, args, mapping)
    {
        context.notes.event(None, &Event::Digest { of: DigestKind::Readback, hash });
    }
}
