//! Follows which buffers are mapped, and applies what the program wrote into them.

use glreel_gl_api::buffers::{self, MapRole, Mapping};
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_stream::Call;
use memmap2::MmapMut;

use super::pointers::Prepared;
use super::{Skip, malformed};
use crate::Kind;
use crate::context::Context;
use crate::egl::GL;
use crate::names::{Captured, Live};

/// Pinned memory has to last as long as its buffer.
pub fn before(context: &mut Context, call: &Call, prepared: &mut Prepared) -> Result<(), Skip> {
    if buffers::pins_memory(prepared.args()) {
        let (buffer, data) =
            (context.state.pinned_buffer.ok_or_else(|| malformed("no buffer is bound"))?, call.data(2));
        let mut memory = MmapMut::map_anon(data.len())
            .ok()
            .filter(|_| !data.is_empty())
            .ok_or_else(|| malformed("it pins no memory"))?;
        memory.copy_from_slice(data);
        prepared.slots[2] = memory.as_mut_ptr() as u64;

        // The memory of an earlier buffer of this name may still be in use.
        GL.call(Cmd::glFinish, &[]);
        context.group.borrow_mut().pinned.insert(buffer, memory);
    } else if MapRole::of(prepared.cmd) == Some(MapRole::Unmap) {
        context.group.borrow_mut().maps.remove(&subject(prepared));
    }
    Ok(())
}

fn subject(prepared: &Prepared) -> Live {
    Live::from_driver(buffers::subject(&GL, prepared.args()).into())
}

/// After a call that succeeded. Gives the mapping that it began.
pub fn after(context: &mut Context, prepared: &Prepared, result: u64) -> Option<Mapping> {
    if prepared.cmd.canonical() == Cmd::glBindBuffer
        && prepared.slots[0] == u64::from(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD)
    {
        context.state.pinned_buffer = Some(Live::from_driver(prepared.slots[1]));
    }
    let maps = &mut context.group.borrow_mut().maps;
    match MapRole::of(prepared.cmd)? {
        MapRole::Map if result != 0 => {
            let mapping = Mapping::of(&GL, prepared.args(), result);
            maps.insert(subject(prepared), mapping);
            return Some(mapping);
        }
        MapRole::Respecify if !maps.is_empty() => drop(maps.remove(&subject(prepared))),
        _ => {}
    }
    None
}

pub fn write(context: &Context, buffer: u32, offset: u64, bytes: &[u8]) -> Result<(), Skip> {
    let live = context.find(Class::Buffer, Captured(buffer.into())).unwrap_or(Live::NONE);
    let group = &mut *context.group.borrow_mut();
    let whole = |memory: &mut MmapMut| Mapping {
        address: memory.as_mut_ptr() as u64,
        offset: 0,
        len: memory.len() as u64,
        access: GL_MAP_WRITE_BIT,
    };
    let mapping = group.maps.get(&live).copied().or_else(|| group.pinned.get_mut(&live).map(whole));
    let unmapped =
        || Skip::Because(Kind::UnknownObject, "its buffer is not mapped for writing, so it was skipped".to_owned());
    let mapping = mapping.filter(|mapping| mapping.has(GL_MAP_WRITE_BIT)).ok_or_else(unmapped)?;
    let start =
        offset.checked_sub(mapping.offset).filter(|start| start.saturating_add(bytes.len() as u64) <= mapping.len);
    let start = start.ok_or_else(|| malformed("it lies outside its buffer's mapping"))?;
    // SAFETY: the range is within a mapping that has not ended.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), (mapping.address + start) as *mut u8, bytes.len()) };
    Ok(())
}
