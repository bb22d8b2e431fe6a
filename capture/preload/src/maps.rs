//! Records what the program writes into mapped buffers.
//!
//! An ordinary mapping is recorded when it is flushed or unmapped. A persistent one can change at any time, and is
//! often device memory, which cannot be watched and is very slow to read. So the program gets a [`Shadow`] in its
//! place. Before each call, what has changed in the ranges that the call can read goes to the driver and the capture.
//!
//! The GPU may write such a buffer too. Before the program can learn that it has, we wait for the GPU and copy those
//! ranges back. They are not recorded, as a replay makes the same writes and the same wait.

mod access;
mod draws;
mod shadow;

use std::collections::{BTreeMap, hash_map::Entry};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::buffers::{self, MapRole, Mapping};
use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Class, Cmd, Traits};
use glreel_stream::MemoryKind;
use glreel_stream::event::{ContextId, Event};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::gl::names_in;
use crate::guard::lock;
use crate::loader::GL;
use crate::memory;
use access::{Access, Attached, IndexedPoints, WHOLE};
use draws::IndexBounds;
use shadow::Shadow;

/// How many bytes one sweep compares at most, which takes about half a millisecond.
const SWEPT_BYTES: u64 = 4 << 20;

/// The buffers of a share group that are mapped for writing, by name.
#[derive(Default)]
pub struct Maps {
    ordinary: FxHashMap<u32, Mapping>,
    shadows: BTreeMap<u32, Shadow>,
    attached: Attached,
    index_bounds: IndexBounds,
    /// What each context's calls may have written to shadowed buffers, and is yet to be copied back.
    gpu_writes: FxHashMap<ContextId, FxHashMap<u32, Range<u64>>>,
    /// The buffer and offset at which the next sweep starts.
    swept: (u32, u64),
    has_pinned: bool,
}

/// What one context adds to that.
#[derive(Default)]
pub struct ContextMaps {
    indexed: IndexedPoints,
    arrays: Option<glreel_gl_api::vertices::ArraySet>,
    /// Buffers that have just been given storage with no data, which a replay zeroes.
    undefined: FxHashSet<u32>,
    /// The buffer bound for `GL_AMD_pinned_memory`, which no query gives.
    pub pinned_buffer: u32,
}

pub const fn has_steps(cmd: Cmd) -> bool {
    MapRole::of(cmd).is_some()
        || access::uses_buffers(cmd)
        || access::attaches(cmd)
        || access::synchronises(cmd)
        || gives_pointer(cmd)
}

const fn gives_pointer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glGetBufferPointerv | Cmd::glGetNamedBufferPointerv)
}

fn record(context: &mut Context, buffer: u32, offset: u64, bytes: &[u8]) {
    context.notes.memory(MemoryKind::Buffer(buffer), offset, bytes, &mut &context.process.output);
    if context.notes.bytes().len() > 1 << 20 {
        context.publish_notes();
    }
}

/// # Safety
/// The range is within the mapping, which has not ended.
unsafe fn record_mapped(context: &mut Context, buffer: u32, mapping: &Mapping, offset: u64, len: u64) {
    // SAFETY: passed on from the caller.
    record(context, buffer, mapping.offset + offset, unsafe { memory::slice(mapping.address + offset, len) });
}

impl Maps {
    fn may_be_written_by_gpu(&self, buffer: u32) -> bool {
        self.gpu_writes.values().any(|writes| writes.contains_key(&buffer))
    }

    /// Gives the driver and the capture what the program has written to a range of a buffer, if that is shadowed.
    fn flush(&mut self, context: &mut Context, buffer: u32, range: Range<u64>) {
        let is_shared = self.may_be_written_by_gpu(buffer);
        if let Some(shadow) = self.shadows.get_mut(&buffer) {
            shadow.flush(range, is_shared, |offset, bytes| record(context, buffer, offset, bytes));
        }
    }

    /// Flushes what no call has read yet, so that a dump shows it. Large maps that the kernel does not watch take turns.
    fn sweep(&mut self, context: &mut Context) {
        let ((first, mut offset), mut budget) = (self.swept, SWEPT_BYTES);
        let mut next = Some(first);
        for _ in 0..self.shadows.len() + usize::from(offset != 0) {
            let later = next.and_then(|next| self.shadows.range(next..).next());
            let Some((&buffer, shadow)) = later.or(self.shadows.first_key_value()) else { return };
            let start = if Some(buffer) == next { offset } else { 0 };
            let (range, cost) = shadow.affordable(start, budget);
            let is_done = range.end == shadow.range().end;
            self.flush(context, buffer, range.clone());
            (next, offset) = if is_done { (buffer.checked_add(1), 0) } else { (Some(buffer), range.end) };
            (self.swept, budget) = ((next.unwrap_or(0), offset), budget.saturating_sub(cost));
            if budget == 0 {
                return;
            }
        }
    }

    fn forget(&mut self, buffer: u32) {
        self.shadows.remove(&buffer);
        self.gpu_writes.values_mut().for_each(|writes| _ = writes.remove(&buffer));
        if self.shadows.is_empty() {
            // Writes to buffers are followed only while there is a shadow.
            self.index_bounds = IndexBounds::default();
        }
    }
}

/// Waits for what the context's calls may have written to shadowed buffers, and shows it to the program.
pub fn settle(context: &mut Context) {
    let group = context.group.clone();
    if context.primitives.inside || !lock(&group.maps).gpu_writes.contains_key(&context.id) {
        return;
    }
    GL.call(Cmd::glFinish, &[]);
    let mut maps = lock(&group.maps);
    for (buffer, range) in maps.gpu_writes.remove(&context.id).unwrap_or_default() {
        maps.shadows.get_mut(&buffer).into_iter().for_each(|shadow| shadow.copy_back(range.clone()));
    }
    context.process.event(None, &Event::Waited);
}

/// Where a frame may end.
pub fn sweep(context: &mut Context) {
    settle(context);
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    maps.sweep(context);
    context.publish_notes();
}

/// Flushes what a call can read, and notes what it can write.
fn prepare(context: &mut Context, maps: &mut Maps, args: Args) {
    let mut access = Access::default();
    context.quietly(|context| {
        access.add_transfer(&context.caps, maps, args);
        if access::runs_shaders(args.cmd) {
            access.add_shader_buffers(context, maps);
            draws::add_reads(&mut access, context, maps, args);
        }
    });
    // What escapes the hooks, or is not understood, may read anything.
    if context.process.reconciles.load(Relaxed) && access::runs_shaders(args.cmd) || args.cmd.is(Traits::UNRECORDED) {
        access.reads = maps.shadows.keys().map(|&buffer| (buffer, WHOLE)).collect();
    }
    // A write of the program's must not land on top of the GPU's later one.
    for (buffer, range) in access.reads.iter().chain(&access.writes) {
        maps.flush(context, *buffer, range.clone());
    }
    if context.primitives.only_compiles() && !args.cmd.is(Traits::NEVER_LISTED) {
        return;
    }
    for (buffer, range) in access.writes {
        maps.index_bounds.forget(buffer);
        if maps.shadows.contains_key(&buffer) && !range.is_empty() {
            match maps.gpu_writes.entry(context.id).or_default().entry(buffer) {
                Entry::Occupied(mut known) => {
                    known.insert(known.get().start.min(range.start)..known.get().end.max(range.end));
                }
                Entry::Vacant(unknown) => drop(unknown.insert(range)),
            }
        }
    }
}

/// Before a call that ends these mappings, after which their memory is gone.
fn end(context: &mut Context, maps: &mut Maps, buffers: &[u32], is_deleted: bool) {
    for &buffer in buffers {
        maps.flush(context, buffer, WHOLE);
        maps.index_bounds.forget(buffer);
        // Pinned memory is watched without being mapped, until its buffer is deleted.
        if is_deleted || maps.shadows.get(&buffer).is_some_and(|shadow| shadow.mapping.has(GL_MAP_PERSISTENT_BIT)) {
            maps.forget(buffer);
        }
        if is_deleted {
            maps.attached.forget(buffer);
            context.maps.undefined.remove(&buffer);
        }
        let ordinary = maps.ordinary.remove(&buffer).filter(|mapping| !mapping.has(GL_MAP_FLUSH_EXPLICIT_BIT));
        if let Some(mapping) = ordinary {
            // SAFETY: the call that ends the mapping is yet to be made.
            unsafe { record_mapped(context, buffer, &mapping, 0, mapping.len) };
        }
    }
}

/// Before a call that is not between `glBegin` and `glEnd`.
pub fn before(context: &mut Context, args: Args) {
    let (uses_buffers, is_deleting) = (access::uses_buffers(args.cmd), args.cmd.canonical() == Cmd::glDeleteBuffers);
    if !is_deleting && !has_steps(args.cmd) {
        return;
    }
    if uses_buffers && !context.maps.undefined.is_empty() {
        context.maps.undefined = FxHashSet::default();
    }
    let has_shadows = !lock(&context.group.maps).shadows.is_empty();
    let ending = match MapRole::of(args.cmd) {
        _ if is_deleting => names_in(args, Class::Buffer),
        Some(MapRole::Unmap) => vec![context.quietly(|_| buffers::subject(&GL, args))],
        _ if has_shadows => Vec::new(),
        _ => return,
    };
    if matches!(args.cmd, Cmd::glFlush | Cmd::glFinish) {
        return sweep(context);
    }
    if has_shadows && access::synchronises(args.cmd) && !access::answers_into_buffer(&context.caps, args.cmd) {
        settle(context);
    }
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    end(context, &mut maps, &ending, is_deleting);
    if has_shadows {
        prepare(context, &mut maps, args);
        // Under the lock, or another thread's draw could find nothing new and be recorded first.
        context.publish_notes();
    }
}

fn add_shadow(context: &mut Context, maps: &mut Maps, function: &str, buffer: u32, shadow: Option<Shadow>) {
    match shadow {
        Some(shadow) => {
            context.process.has_shadows.store(true, Relaxed);
            maps.has_pinned |= shadow.is_pinned();
            maps.shadows.insert(buffer, shadow);
        }
        None => context.process.gap(function, "there is no memory to follow its mapping in", "free some memory"),
    }
}

/// After a map call. Gives the address for the program.
fn begin(context: &mut Context, maps: &mut Maps, args: Args, buffer: u32, mapping: Mapping) -> u64 {
    let is_undefined = context.maps.undefined.remove(&buffer);
    let is_flushed = mapping.has(GL_MAP_FLUSH_EXPLICIT_BIT) && !mapping.has(GL_MAP_COHERENT_BIT);
    if !mapping.has(GL_MAP_WRITE_BIT) || context.process.output.is_abandoned() {
        return mapping.address;
    }
    if is_flushed || !mapping.has(GL_MAP_PERSISTENT_BIT) {
        maps.ordinary.insert(buffer, mapping);
        return mapping.address;
    }
    if mapping.has(GL_MAP_UNSYNCHRONIZED_BIT) && !is_undefined {
        GL.call(Cmd::glFinish, &[]);
    }
    // SAFETY: the mapping has just begun, and `end` drops the shadow before it ends.
    let shadow = unsafe { Shadow::of_mapping(context.process, mapping, is_undefined) };
    let address = shadow.as_ref().map_or(mapping.address, Shadow::address);
    add_shadow(context, maps, args.cmd.name(), buffer, shadow);
    address
}

/// After a call that had an effect. Gives its result as the program is to see it.
pub fn after(context: &mut Context, args: Args, result: u64) -> u64 {
    if access::attaches(args.cmd) {
        lock(&context.group.maps).attached.follow(&mut context.maps.indexed, args);
    }
    let role = MapRole::of(args.cmd).filter(|&role| role != MapRole::Unmap);
    if role.is_none() && !gives_pointer(args.cmd) {
        return result;
    }
    let (group, buffer) = (context.group.clone(), buffers::subject(&GL, args));
    let mut maps = lock(&group.maps);
    match role {
        None => {
            let shadow = maps.shadows.get(&buffer).filter(|shadow| shadow.mapping.has(GL_MAP_PERSISTENT_BIT));
            // SAFETY: the call has just written a pointer there.
            shadow.into_iter().for_each(|shadow| unsafe { args.at::<*mut u64>(2u8).write_unaligned(shadow.address()) });
        }
        Some(MapRole::Map) if result != 0 => {
            return begin(context, &mut maps, args, buffer, Mapping::of(&GL, args, result));
        }
        Some(MapRole::Flush) => {
            let (offset, len): (u64, u64) = (args.at(1u8), args.at(2u8));
            maps.index_bounds.forget(buffer);
            if let Some(mapping) = maps.ordinary.get(&buffer).filter(|map| offset.saturating_add(len) <= map.len) {
                // SAFETY: the mapping is open, and holds the range.
                unsafe { record_mapped(context, buffer, mapping, offset, len) };
            }
        }
        // The program's own memory has become the buffer.
        Some(MapRole::Respecify) if buffers::pins_memory(args) => {
            let mapping = Mapping { address: args.at(2u8), offset: 0, len: args.at(1u8), access: GL_MAP_WRITE_BIT };
            // SAFETY: the extension has the program keep the memory until it deletes the buffer.
            let (shadow, buffer) = (unsafe { Shadow::of_pinned(mapping) }, context.maps.pinned_buffer);
            add_shadow(context, &mut maps, args.cmd.name(), buffer, shadow);
        }
        Some(MapRole::Respecify) => {
            maps.ordinary.remove(&buffer);
            maps.forget(buffer);
            maps.index_bounds.forget(buffer);
            let is_persistent = args.named::<u32>("flags").is_some_and(|flags| flags & GL_MAP_PERSISTENT_BIT != 0);
            context.maps.undefined.extend((is_persistent && args.at::<u64>(2u8) == 0).then_some(buffer));
        }
        _ => {}
    }
    result
}

/// After a call that succeeded was recorded.
pub fn follow_up(context: &mut Context, args: Args) {
    if !context.process.has_shadows.load(Relaxed) {
        return;
    }
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    if MapRole::of(args.cmd) == Some(MapRole::Map) {
        let buffer = buffers::subject(&GL, args);
        if let Some((offset, bytes)) = maps.shadows.get_mut(&buffer).and_then(Shadow::take_first_contents) {
            record(context, buffer, offset, bytes);
            context.publish_notes();
        }
    }
    // The GPU's half-done work in the program's own memory must not pass for the program's.
    let is_pinned = |buffer| maps.shadows.get(buffer).is_some_and(Shadow::is_pinned);
    if maps.has_pinned && maps.gpu_writes.get(&context.id).is_some_and(|writes| writes.keys().any(is_pinned)) {
        drop(maps);
        settle(context);
    }
}
