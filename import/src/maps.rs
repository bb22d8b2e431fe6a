//! apitrace records a write to a mapped buffer as a `memcpy` to an address. This module finds its buffer and offset.

use std::collections::BTreeMap;

use glreel_stream::event::ContextId;
use rustc_hash::FxHashMap;

/// A share group, and a name in it.
type Buffer = (ContextId, u32);

struct Map {
    buffer: Buffer,
    offset: u64,
    /// A replay checks the size of a whole buffer, which the map call does not give.
    len: Option<u64>,
}

#[derive(Default)]
pub struct Maps {
    by_address: BTreeMap<u64, Map>,
    addresses: FxHashMap<Buffer, u64>,
}

impl Maps {
    pub fn begin(&mut self, buffer: Buffer, address: u64, offset: u64, len: Option<u64>) {
        self.end(buffer);
        self.addresses.insert(buffer, address);
        self.by_address.insert(address, Map { buffer, offset, len });
    }

    pub fn end(&mut self, buffer: Buffer) {
        if let Some(address) = self.addresses.remove(&buffer)
            && self.by_address.get(&address).is_some_and(|map| map.buffer == buffer)
        {
            self.by_address.remove(&address);
        }
    }

    /// The name of the buffer that holds `len` bytes at an address, and their offset in it.
    pub fn find(&self, group: ContextId, address: u64, len: u64) -> Option<(u32, u64)> {
        let (start, map) = self.by_address.range(..=address).next_back()?;
        let fits = map.len.is_none_or(|mapped| (address - start).saturating_add(len) <= mapped);
        (map.buffer.0 == group && fits).then(|| (map.buffer.1, map.offset.wrapping_add(address - start)))
    }
}
