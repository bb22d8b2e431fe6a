//! apitrace records a write to a mapped buffer as a `memcpy` to an address. This finds its buffer and offset.

use std::collections::BTreeMap;

use glreel_gl_api::Args;
use glreel_gl_api::buffers::MapRole;
use glreel_stream::MemoryKind;
use glreel_stream::event::ContextId;
use rustc_hash::FxHashMap;

use super::state;
use crate::trace::Call;
use crate::translator::{Translator, USE_OWN_CAPTURE};

struct Map {
    /// A share group, and a name in it.
    buffer: (ContextId, u32),
    offset: u64,
    /// A replay checks the size of a whole buffer, which the map call does not give.
    len: Option<u64>,
}

#[derive(Default)]
pub struct Maps {
    by_address: BTreeMap<u64, Map>,
    addresses: FxHashMap<(ContextId, u32), u64>,
}

pub fn end(translator: &mut Translator, name: u32) {
    let (buffer, maps) = ((translator.windows.group(), name), &mut translator.gl.maps);
    if let Some(address) = maps.addresses.remove(&buffer)
        && maps.by_address.get(&address).is_some_and(|map| map.buffer == buffer)
    {
        maps.by_address.remove(&address);
    }
}

pub fn follow(translator: &mut Translator, call: &Call, args: Args) {
    let name = match args.cmd.info().params[0].name {
        "target" => state(translator).bindings.buffer(args.at(0u8)),
        _ => args.at(0u8),
    };
    match MapRole::of(args.cmd) {
        Some(MapRole::Map) if call.succeeded() => {
            end(translator, name);
            let (buffer, address) = ((translator.windows.group(), name), call.result().integer());
            let map = Map { buffer, offset: args.named("offset").unwrap_or(0), len: args.named("length") };
            translator.gl.maps.addresses.insert(buffer, address);
            translator.gl.maps.by_address.insert(address, map);
        }
        Some(MapRole::Unmap | MapRole::Respecify) => end(translator, name),
        _ => {}
    }
}

impl Translator<'_> {
    pub(crate) fn write_to_map(&mut self, call: &Call) {
        let (address, bytes, group) = (call.integer(0), call.arg(1).bytes().unwrap_or_default(), self.windows.group());
        let bytes = &bytes[..bytes.len().min(call.integer(2) as usize)];
        let Some(out) = self.out.as_mut().filter(|_| !bytes.is_empty()) else { return };
        let found = self.gl.maps.by_address.range(..=address).next_back().map(|(start, map)| (address - start, map));
        let holds = |&(within, map): &(u64, &Map)| {
            map.buffer.0 == group && map.len.is_none_or(|len| within.saturating_add(bytes.len() as u64) <= len)
        };
        match found.filter(holds) {
            Some((within, map)) => out.memory(MemoryKind::Buffer(map.buffer.1), map.offset.wrapping_add(within), bytes),
            None => _ = self.gap("memcpy", "it writes outside every buffer that is mapped", USE_OWN_CAPTURE),
        }
    }
}
