//! Records what the program writes into mapped buffers.
//!
//! An ordinary mapping is recorded when it is flushed or unmapped. A persistent one can change at any time, so it is
//! *watched*: before each call that could read a buffer, whatever was written since the last one is recorded.
//!
//! The GPU may write a watched buffer too, and its half-done work must not pass for the program's. So after a call
//! that may have done so, we wait for the GPU and record the result, which a replay applies after the same wait.

mod vertex_reads;
mod watch;

use std::ops::Range;

use glreel_gl_api::buffers::{self, MapRole, Mapping};
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Args, Class, Cmd, Meaning, Pass, Scalar, Traits};
use glreel_stream::MemoryKind;
use glreel_stream::event::Event;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::guard::lock;
use crate::loader::GL;
use crate::memory;
use watch::Watch;

/// The buffers of a share group that are mapped for writing, by name.
#[derive(Default)]
pub struct Maps {
    ordinary: FxHashMap<u32, Mapping>,
    watched: FxHashMap<u32, Watch>,
    /// The buffers that were ever bound where a draw or dispatch can write.
    shader_written: FxHashSet<u32>,
    uniform_buffers: FxHashSet<u32>,
    texture_buffers: FxHashSet<u32>,
    uses_images: bool,
}

pub const fn lets_gpu_write(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glBindBufferBase
            | Cmd::glBindBufferRange
            | Cmd::glBindBufferOffsetEXT
            | Cmd::glBindBuffersBase
            | Cmd::glBindBuffersRange
            | Cmd::glTransformFeedbackBufferBase
            | Cmd::glTransformFeedbackBufferRange
            | Cmd::glTexBuffer
            | Cmd::glTexBufferRange
            | Cmd::glTextureBuffer
            | Cmd::glTextureBufferRange
            | Cmd::glTextureBufferEXT
            | Cmd::glTextureBufferRangeEXT
            | Cmd::glMultiTexBufferEXT
            | Cmd::glBindImageTexture
            | Cmd::glBindImageTextures
    )
}

/// The buffers that a call names.
fn named_buffers(args: Args) -> Vec<u32> {
    let params = args.cmd.info().params.iter().zip(args.slots);
    let Some((param, &slot)) = params.rev().find(|(param, _)| param.meaning == Meaning::Name(Class::Buffer)) else {
        return Vec::new();
    };
    let count = || args.any::<i32>(&["n", "count"]).unwrap_or(0).max(0) as u64;
    match param.is_pointer() {
        true => Scalar::U32
            .elements(memory::checked(slot, count() * 4).unwrap_or_default())
            .map(|name| name as u32)
            .collect(),
        false => vec![slot as u32],
    }
}

fn record(context: &mut Context, buffer: u32, mapping: &Mapping, offset: u64, len: u64) {
    // SAFETY: callers pass a range within a mapping that has not ended.
    let bytes = unsafe { memory::slice(mapping.address + offset, len) };
    context.notes.memory(MemoryKind::Buffer(buffer), mapping.offset + offset, bytes, &mut &context.process.output);
    if context.notes.bytes().len() > 1 << 20 {
        context.publish_notes();
    }
}

/// Before a call that may read any buffer, or else before this one.
pub fn record_writes(context: &mut Context, reader: Option<Args>) {
    // Once recording has stopped, mappings end unseen.
    if lock(&context.group.maps).watched.is_empty() || context.process.output.is_abandoned() {
        return;
    }
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    let reads = reader.and_then(|args| vertex_reads::of(context, &maps, args));
    for (&buffer, watch) in &mut maps.watched {
        let mapping = watch.mapping;
        let mut record = |part: Range<u64>| record(context, buffer, &mapping, part.start, part.end - part.start);
        let Some(reads) = &reads else {
            watch.take_writes(record);
            continue;
        };
        for (_, part) in reads.iter().filter(|read| read.0 == buffer) {
            watch.note_recorded(part);
            record(part.clone());
        }
    }
    // Under the lock, or another thread's draw could find nothing new and be recorded first.
    context.publish_notes();
}

/// Once recording has stopped, so that the program's writes are no longer slowed by tracking.
pub fn stop_watching(context: &Context) {
    *lock(&context.group.maps) = Maps::default();
}

/// Before a call that ends a mapping, after which its memory is gone.
pub fn before(context: &mut Context, args: Args) {
    let ending = if args.cmd.canonical() == Cmd::glDeleteBuffers {
        named_buffers(args)
    } else if MapRole::of(args.cmd) == Some(MapRole::Unmap) {
        vec![context.quietly(|_| buffers::subject(&GL, args))]
    } else {
        return;
    };
    record_writes(context, None);
    for buffer in ending {
        let mut maps = lock(&context.group.maps);
        // Pinned memory is watched without being mapped, until its buffer is deleted.
        maps.watched.retain(|&name, watch| name != buffer || !watch.mapping.has(GL_MAP_PERSISTENT_BIT));
        if args.cmd.is(Traits::DELETES) {
            maps.watched.remove(&buffer);
            maps.shader_written.remove(&buffer);
            maps.uniform_buffers.remove(&buffer);
            maps.texture_buffers.remove(&buffer);
        }
        let ordinary = maps.ordinary.remove(&buffer).filter(|mapping| !mapping.has(GL_MAP_FLUSH_EXPLICIT_BIT));
        drop(maps);
        if let Some(mapping) = ordinary {
            record(context, buffer, &mapping, 0, mapping.len);
        }
    }
}

/// After a call that succeeded. Gives the mapping that it began.
pub fn after(context: &mut Context, args: Args, result: u64) -> Option<Mapping> {
    if lets_gpu_write(args.cmd) {
        let mut maps = lock(&context.group.maps);
        match args.cmd.name() {
            name if name.starts_with("glBindImage") => maps.uses_images = true,
            name if name.contains("Tex") => maps.texture_buffers.extend(named_buffers(args)),
            _ if args.named("target") == Some(GL_UNIFORM_BUFFER) => maps.uniform_buffers.extend(named_buffers(args)),
            _ => maps.shader_written.extend(named_buffers(args)),
        }
    }
    let role = MapRole::of(args.cmd).filter(|&role| role != MapRole::Unmap)?;
    let (group, buffer) = (context.group.clone(), buffers::subject(&GL, args));
    let mut maps = lock(&group.maps);
    match role {
        MapRole::Map if result != 0 => {
            let mapping = Mapping::of(&GL, args, result);
            let flushed = mapping.has(GL_MAP_FLUSH_EXPLICIT_BIT) && !mapping.has(GL_MAP_COHERENT_BIT);
            if mapping.has(GL_MAP_WRITE_BIT) && mapping.has(GL_MAP_PERSISTENT_BIT) && !flushed {
                maps.watched.insert(buffer, Watch::new(context.process, mapping));
            } else if mapping.has(GL_MAP_WRITE_BIT) {
                maps.ordinary.insert(buffer, mapping);
            }
            return Some(mapping);
        }
        MapRole::Flush => {
            let (offset, len): (u64, u64) = (args.at(1u8), args.at(2u8));
            let mapping = maps.ordinary.get(&buffer).filter(|mapping| offset.saturating_add(len) <= mapping.len)?;
            record(context, buffer, mapping, offset, len);
        }
        // The program's own memory has become the buffer.
        MapRole::Respecify if buffers::pins_memory(args) => {
            let mapping = Mapping { address: args.at(2u8), offset: 0, len: args.at(1u8), access: GL_MAP_WRITE_BIT };
            maps.watched.insert(context.pinned_buffer, Watch::new(context.process, mapping));
        }
        MapRole::Respecify => drop(maps.ordinary.remove(&buffer)),
        _ => {}
    }
    None
}

/// The buffer that a call writes to by itself, as a copy or a readback does, or 0.
fn destination(context: &Context, args: Args) -> u32 {
    match (args.cmd.canonical(), args.cmd.info().params.last().map(|param| param.pass)) {
        (_, Some(Pass::Pack(_))) => Direction::Pack.buffer(&GL, &context.caps),
        (_, Some(Pass::QueryResult)) => buffers::query_buffer(&GL, &context.caps),
        (Cmd::glCopyBufferSubData, _) => buffers::bound(&GL, args.at(1u8)),
        (Cmd::glBufferSubData | Cmd::glClearBufferData | Cmd::glClearBufferSubData, _) => buffers::subject(&GL, args),
        (Cmd::glGetNamedBufferSubData, _) => 0,
        _ if args.cmd.is(Traits::READS_BUFFERS) => named_buffers(args).pop().unwrap_or(0),
        _ => 0,
    }
}

/// After a call was recorded.
pub fn settle_gpu_writes(context: &mut Context, args: Args) {
    let maps = lock(&context.group.maps);
    if maps.watched.is_empty() || context.primitives.only_compiles() && !args.cmd.is(Traits::NEVER_LISTED) {
        return;
    }
    let by_shaders =
        |buffer| maps.shader_written.contains(buffer) || maps.uses_images && maps.texture_buffers.contains(buffer);
    let written = match args.cmd.is(Traits::RENDER | Traits::DISPATCH) || args.cmd == Cmd::glEnd {
        true => maps.watched.keys().any(by_shaders),
        false => maps.watched.contains_key(&destination(context, args)),
    };
    drop(maps);
    if written {
        GL.call(Cmd::glFinish, &[]);
        context.notes.event(None, &Event::Waited);
        record_writes(context, None);
    }
}
