//! Reads the contents of a buffer object, even while it is mapped.

use std::ops::Range;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_state_model::Object;

use super::access::{check, context_version, while_bound, with_object};
use crate::{Inspector, LiveContexts, image::ObjectRef, limits};

/// GL reads a mapped buffer only if the mapping is persistent. Any other is ended for `work`, and then made again.
pub fn while_unmapped<T>(live: &dyn LiveContexts, buffer: ObjectRef, work: impl FnOnce() -> T) -> T {
    let name = buffer.live_name(live).ok().filter(|_| buffer.deleted.is_none());
    let mapping = name.and_then(|name| live.mapping(buffer.context, name));
    let Some((name, mut mapping)) = name.zip(mapping).filter(|(_, mapping)| !mapping.has(GL_MAP_PERSISTENT_BIT)) else {
        return work();
    };
    while_bound(Cmd::glBindBuffer, GL_ARRAY_BUFFER, name, || GL.call(Cmd::glUnmapBuffer, &[GL_ARRAY_BUFFER]));
    let result = work();
    // Without the bits that invalidate, the contents stay.
    let access = mapping.access & (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT);
    let slots = [GL_ARRAY_BUFFER.into(), mapping.offset, mapping.len, access.into()];
    // SAFETY: no argument is a pointer.
    let map = || unsafe { GL.invoke(Cmd::glMapBufferRange, &slots) };
    mapping.address = while_bound(Cmd::glBindBuffer, GL_ARRAY_BUFFER, name, map);
    live.remapped(buffer.context, name, (mapping.address != 0).then_some(mapping));
    result
}

/// GLES reads a buffer only through a mapping, which the program's own may not allow. So a copy is mapped.
fn copy_out(target: u32, offset: u64, bytes: &mut [u8]) -> Result<(), String> {
    if bytes.is_empty() {
        return Ok(());
    }
    let (copy, to, len) = (GL.get::<u32>(Cmd::glGenBuffers, &[1]), GL_COPY_WRITE_BUFFER.into(), bytes.len() as u64);
    GL.call(Cmd::glBindBuffer, &[GL_COPY_WRITE_BUFFER, copy]);
    // SAFETY: the only pointers are null, the mapping of `len` bytes, and that to the one name.
    unsafe {
        GL.invoke(Cmd::glBufferData, &[to, len, 0, GL_STREAM_READ.into()]);
        GL.invoke(Cmd::glCopyBufferSubData, &[target.into(), to, offset, 0, len]);
        let mapped = GL.invoke(Cmd::glMapBufferRange, &[to, 0, len, GL_MAP_READ_BIT.into()]) as *const u8;
        if !mapped.is_null() {
            bytes.copy_from_slice(std::slice::from_raw_parts(mapped, bytes.len()));
        }
        GL.glDeleteBuffers(1, &copy);
    }
    check("to read it")
}

fn read_bound(target: u32, range: Range<u64>) -> Result<Vec<u8>, String> {
    let mut bytes: Vec<u8> = limits::zeroed(range.end.saturating_sub(range.start))?;
    if context_version().es {
        return copy_out(target, range.start, &mut bytes).map(|()| bytes);
    }
    let slots = [target.into(), range.start, bytes.len() as u64, bytes.as_mut_ptr() as u64];
    // SAFETY: there is room for the size that is asked for.
    unsafe { GL.invoke(Cmd::glGetBufferSubData, &slots) };
    check("to read it").map(|()| bytes)
}

/// Reads a deleted buffer through the vertex array of our own context that holds it.
fn read_held(array: u32, range: Range<u64>) -> Result<Vec<u8>, String> {
    let previous = GL.integer(GL_VERTEX_ARRAY_BINDING) as u32;
    GL.while_set(Cmd::glBindVertexArray, None, [array, previous], || read_bound(GL_ELEMENT_ARRAY_BUFFER, range))
}

impl Inspector<'_> {
    /// A range of a buffer's bytes, even while the buffer is mapped.
    pub fn read_buffer(&self, buffer: &Object, range: Range<u64>) -> Result<Vec<u8>, String> {
        let open =
            buffer.buffer().and_then(|buffer| buffer.mapped).filter(|map| map.access & GL_MAP_PERSISTENT_BIT == 0);
        let (live, buffer) = (self.live, ObjectRef::of(self.model, buffer)?);
        with_object(live, buffer, |name| {
            if buffer.deleted.is_some() {
                return read_held(name.name(), range);
            }
            if let Some((map, address)) = open.and_then(|map| Some((map, live.fixed_mapping(name)?))) {
                let is_within = map.offset <= range.start && range.end <= map.offset + map.len;
                let bytes =
                    is_within.then(|| live.client_memory(address, range.start - map.offset, range.end - range.start));
                return Ok(bytes.flatten().ok_or("a part of it is mapped, and GL gives nobody the rest")?.to_vec());
            }
            let read = || read_bound(GL_ARRAY_BUFFER, range.clone());
            let read = || while_bound(Cmd::glBindBuffer, GL_ARRAY_BUFFER, name, read);
            let mut bytes = while_unmapped(live, buffer, read)?;
            live.bytes_as_captured(buffer.context, name, range.start, &mut bytes);
            Ok(bytes)
        })
    }
}
