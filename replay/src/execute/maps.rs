//! Follows which buffers are mapped, and applies what the program wrote into them.

use glreel_gl_api::buffers::{self, MapRole, Mapping};
use glreel_gl_api::{Class, Cmd, dispatch::GL, enums::*};
use glreel_stream::Call;
use memmap2::MmapMut;

use super::live_call::LiveCall;
use crate::{context::Context, diagnostics::Kind, names::Captured, names::Live, skip::Skip, skip::malformed};

/// A mapping is forgotten before the call that ends it, as a driver may end it and then fail.
pub fn before(context: &mut Context, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    let Some(role) = MapRole::of(prepared.cmd).filter(|&role| role != MapRole::Flush) else { return Ok(()) };
    let maps = &mut context.group.borrow_mut().maps;
    if buffers::pins_memory(prepared.args()) {
        maps.remove(&context.state.pinned_buffer.ok_or_else(|| malformed("no buffer is bound"))?);
        let data = call.data(2);
        let memory = MmapMut::map_anon(data.len()).ok().filter(|_| !data.is_empty());
        let memory = prepared.pinned.insert(memory.ok_or_else(|| malformed("it pins no memory"))?);
        memory.copy_from_slice(data);
        prepared.slots[2] = memory.as_mut_ptr() as u64;
        // The memory of an earlier buffer of this name may still be in use.
        GL.call(Cmd::glFinish, &[]);
    } else if prepared.args().named("target") == Some(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD) {
        return Err(Skip::because(Kind::Unrecorded, "only glBufferData is replayed on the target of pinned memory"));
    } else if role != MapRole::Map && !maps.is_empty() {
        maps.remove(&subject(prepared));
    }
    Ok(())
}

fn subject(prepared: &LiveCall) -> Live {
    Live::from_driver(buffers::subject(&GL, prepared.args()).into())
}

/// Follows a call that succeeded, and gives the mapping that the call began.
pub fn after(context: &mut Context, prepared: &mut LiveCall, result: u64) -> Option<Mapping> {
    if prepared.cmd.canonical() == Cmd::glBindBuffer
        && prepared.slots[0] == u64::from(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD)
    {
        context.state.pinned_buffer = Some(Live::from_driver(prepared.slots[1]));
    }
    // Pinned memory has to last as long as its buffer.
    if let Some((buffer, memory)) = context.state.pinned_buffer.zip(prepared.pinned.take()) {
        context.group.borrow_mut().pinned.insert(buffer, memory);
    }
    if MapRole::of(prepared.cmd)? != MapRole::Map || result == 0 {
        return None;
    }
    let (buffer, mapping) = (subject(prepared), Mapping::of(&GL, prepared.args(), result));
    // Nothing would tell when the mapping of an unknown buffer ends.
    context.group.borrow_mut().maps.extend((buffer != Live::NONE).then_some((buffer, mapping)));
    Some(mapping)
}

pub fn write(context: &Context, buffer: u32, offset: u64, bytes: &[u8]) -> Result<(), Skip> {
    let live = context.find(Class::Buffer, Captured(buffer.into())).unwrap_or(Live::NONE);
    let group = &mut *context.group.borrow_mut();
    // The write must not be overtaken by the copy that restores the buffer's captured handles.
    if group.handles.put_back(&context.state.caps, live) {
        GL.call(Cmd::glFinish, &[]);
    }
    let whole = |memory: &mut MmapMut| Mapping {
        address: memory.as_mut_ptr() as u64,
        offset: 0,
        len: memory.len() as u64,
        access: GL_MAP_WRITE_BIT,
    };
    let mapping = group.maps.get(&live).copied().or_else(|| group.pinned.get_mut(&live).map(whole));
    let unmapped = || Skip::because(Kind::UnknownObject, "its buffer is not mapped for writing");
    let mapping = mapping.filter(|mapping| mapping.has(GL_MAP_WRITE_BIT)).ok_or_else(unmapped)?;
    let start =
        offset.checked_sub(mapping.offset).filter(|start| start.saturating_add(bytes.len() as u64) <= mapping.len);
    let start = start.ok_or_else(|| malformed("it lies outside its buffer's mapping"))?;
    // SAFETY: the range is within a mapping that has not ended.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), (mapping.address + start) as *mut u8, bytes.len()) };
    Ok(())
}
