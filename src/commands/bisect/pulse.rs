//! Memory in which a side shows what it is doing, so that this is known even after it has crashed or hung.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;

use memmap2::MmapRaw;

#[repr(C)]
pub struct Signs {
    /// Grows for as long as the side gets anywhere.
    pub beats: AtomicU64,
    /// One more than the number of the call that it is at; 0 before the first.
    pub call: AtomicU64,
    /// Whether that is in a cut's set-up.
    pub set_up: AtomicU64,
}

pub struct Pulse(MmapRaw);

impl Pulse {
    pub fn map(file: &File) -> io::Result<Self> {
        file.set_len(size_of::<Signs>() as u64)?;
        MmapRaw::map_raw(file).map(Self)
    }

    pub fn signs(&self) -> &Signs {
        // SAFETY: the mapping is aligned, large enough and lives as long as `self`. Any bits make an atomic.
        unsafe { &*self.0.as_ptr().cast() }
    }
}
