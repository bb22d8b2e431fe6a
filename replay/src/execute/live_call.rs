//! A call as the driver gets it: its live arguments, and the memory that they point at.

use std::cell::RefCell;

use glreel_gl_api::{Args, Cmd, MAX_PARAMS, Scalar, Slot, dispatch::GL, pixels::Store, pname};
use glreel_inspect::limits;
use glreel_stream::Call;
use memmap2::MmapMut;

use crate::skip::{Skip, malformed, too_large};

pub struct LiveCall {
    pub cmd: Cmd,
    pub slots: [u64; MAX_PARAMS],
    buffers: Vec<Vec<u64>>,
    /// The address and size of the last output.
    pub output: (u64, usize),
    /// The pixel-store state to set aside, as pixels are recorded tightly.
    pub store: Option<Store>,
    /// What is to become a buffer, with `GL_AMD_pinned_memory`.
    pub pinned: Option<MmapMut>,
    /// Whether the call failed in the capture, and is made only to hear why.
    pub is_repeat: bool,
}

impl LiveCall {
    pub fn new(cmd: Cmd, call: &Call) -> Self {
        let mut slots = [0; MAX_PARAMS];
        slots[..call.args().slots.len()].copy_from_slice(call.args().slots);
        Self { cmd, slots, buffers: Vec::new(), output: (0, 0), store: None, pinned: None, is_repeat: false }
    }

    pub fn args(&self) -> Args<'_> {
        Args { cmd: self.cmd, slots: &self.slots[..self.cmd.info().params.len()] }
    }

    pub fn invoke(&self) -> u64 {
        // SAFETY: `arguments::translate` made each pointer null, an offset into a bound buffer, or the address of enough memory.
        let invoke = || unsafe { GL.invoke(self.cmd, &self.slots) };
        self.store.map_or_else(invoke, |store| store.while_tight(&GL, invoke))
    }

    /// What the call wrote to its last output.
    pub fn output(&self) -> &[u8] {
        match self.output {
            (_, 0) => &[],
            // SAFETY: the output is one of `buffers`.
            (address, len) => unsafe { std::slice::from_raw_parts(address as *const u8, len) },
        }
    }

    /// The address of zeroed memory of at least this size, that starts with `bytes`.
    pub fn allocate(&mut self, bytes: &[u8], size: u64) -> Result<u64, Skip> {
        let mut buffer = limits::zeroed::<u64>(size.max(bytes.len() as u64).div_ceil(8)).map_err(too_large)?;
        // SAFETY: the buffer is at least as long.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.as_mut_ptr().cast(), bytes.len()) };
        let address = buffer.as_mut_ptr().to_slot();
        self.buffers.push(buffer);
        Ok(address)
    }

    pub fn allocate_output(&mut self, size: Option<u64>) -> Result<u64, Skip> {
        let size = size.ok_or_else(|| malformed("its output has no valid size"))?;
        self.output = (self.allocate(&[], size.saturating_add(8 * pname::MAX_COUNT as u64))?, size as usize);
        Ok(self.output.0)
    }

    pub fn array_of(&mut self, scalar: Scalar, elements: impl Iterator<Item = u64>) -> Result<u64, Skip> {
        let bytes: Vec<u8> =
            elements.flat_map(|element| element.to_le_bytes().into_iter().take(scalar.size())).collect();
        self.allocate(&bytes, 1)
    }
}

thread_local! {
    /// The zeros are never written, so that their pages take no memory.
    static ZEROS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The address of so many zeros. The address is good until the next call on this thread.
pub fn zeros(len: u64) -> Option<u64> {
    ZEROS.with_borrow_mut(|zeros| {
        if (zeros.len() as u64) < len {
            *zeros = limits::zeroed(len.checked_next_power_of_two()?).or_else(|_| limits::zeroed(len)).ok()?;
        }
        Some(zeros.as_ptr() as u64)
    })
}
