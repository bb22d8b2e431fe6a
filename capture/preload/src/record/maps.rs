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

use std::{collections::hash_map::Entry, sync::atomic::Ordering::Relaxed};

use glreel_gl_api::buffers::{self, MapRole, Mapping};
use glreel_gl_api::{Args, Class, Cmd, Traits, dispatch::GL, enums::*};
use glreel_stream::{MemoryKind, event::Event};
use rustc_hash::FxHashSet;

use crate::memory::{self, names_in};
use crate::{
    context::Context, context::maps::Maps, context::maps::attachments::attaches, context::maps::shadow::Shadow,
};
use crate::{mode, sync::lock};
use access::{BufferAccess, WHOLE};

pub const fn has_steps(cmd: Cmd) -> bool {
    MapRole::of(cmd).is_some()
        || access::uses_buffers(cmd)
        || attaches(cmd)
        || access::synchronises(cmd)
        || gives_pointer(cmd)
}

const fn gives_pointer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glGetBufferPointerv | Cmd::glGetNamedBufferPointerv)
}

/// # Safety
/// The range is within the mapping, which has not ended.
unsafe fn record_mapped(context: &mut Context, buffer: u32, mapping: &Mapping, offset: u64, len: u64) {
    // SAFETY: passed on from the caller.
    context.notes.memory(MemoryKind::Buffer(buffer), mapping.offset + offset, unsafe {
        memory::slice(mapping.address + offset, len)
    });
}

/// Waits for what the context's calls may have written to shadowed buffers, and shows it to the program.
pub fn copy_back_gpu_writes(context: &mut Context) {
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

/// Records the writes that no call has read yet. This runs wherever a frame may end.
pub fn sweep(context: &mut Context) {
    copy_back_gpu_writes(context);
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    maps.sweep(&mut context.notes);
    context.notes.publish();
}

/// Flushes what a call can read, and notes what it can write.
fn prepare(context: &mut Context, maps: &mut Maps, args: Args) {
    let mut access = BufferAccess::default();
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
        maps.flush(&mut context.notes, *buffer, range.clone());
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

/// Records what is left in these mappings, before the call that ends them and frees their memory.
fn end(context: &mut Context, maps: &mut Maps, buffers: &[u32], is_deleted: bool) {
    for &buffer in buffers {
        maps.flush(&mut context.notes, buffer, WHOLE);
        maps.index_bounds.forget(buffer);
        maps.unwatched.remove(&buffer);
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

/// Records the mapped memory that a call can read, before a call that is not between `glBegin` and `glEnd`.
pub fn before(context: &mut Context, args: Args) {
    let (uses_buffers, is_deleting) = (access::uses_buffers(args.cmd), args.cmd.canonical() == Cmd::glDeleteBuffers);
    if !is_deleting && !has_steps(args.cmd) {
        return;
    }
    if uses_buffers && !context.maps.undefined.is_empty() {
        context.maps.undefined = FxHashSet::default();
    }
    let has_shadows = context.process.has_shadows.load(Relaxed) && !lock(&context.group.maps).shadows.is_empty();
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
        copy_back_gpu_writes(context);
    }
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    end(context, &mut maps, &ending, is_deleting);
    if has_shadows {
        prepare(context, &mut maps, args);
        // This is done under the lock, or another thread's draw could find nothing new and be recorded first.
        context.notes.publish();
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

/// Starts to follow the mapping that a call has made, and gives the address for the program.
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
    if mode::is_waiting() {
        maps.unwatched.insert(buffer, mapping);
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

/// Follows a call that had an effect, and gives its result as the program is to see it.
pub fn after(context: &mut Context, args: Args, result: u64) -> u64 {
    if attaches(args.cmd) {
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
            shadow
                .into_iter()
                .for_each(|shadow| unsafe { args.at::<*mut usize>(2u8).write_unaligned(shadow.address() as usize) });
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

/// Adds the records that go after a call that succeeded.
pub fn follow_up(context: &mut Context, args: Args) {
    if !context.process.has_shadows.load(Relaxed) {
        return;
    }
    let group = context.group.clone();
    let mut maps = lock(&group.maps);
    if MapRole::of(args.cmd) == Some(MapRole::Map) {
        let buffer = buffers::subject(&GL, args);
        if let Some((offset, bytes)) = maps.shadows.get_mut(&buffer).and_then(Shadow::take_first_contents) {
            context.notes.memory(MemoryKind::Buffer(buffer), offset, bytes);
            context.notes.publish();
        }
    }
    // The GPU's half-done work in the program's own memory must not pass for the program's.
    let is_pinned = |buffer| maps.shadows.get(buffer).is_some_and(Shadow::is_pinned);
    if maps.has_pinned && maps.gpu_writes.get(&context.id).is_some_and(|writes| writes.keys().any(is_pinned)) {
        drop(maps);
        copy_back_gpu_writes(context);
    }
}
