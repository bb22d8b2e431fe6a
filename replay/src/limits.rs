//! What a file can make a replay allocate. Each limit is far above real use.

use bytemuck::Zeroable;

/// One readback, image or buffer. It holds 16384x16384 pixels of four floats.
pub const MAX_READ_BYTES: u64 = 4 << 30;
/// Of one readback. Mesa keeps the bytes of a row in 31 bits, and writes before its output if they overflow.
pub const MAX_READ_WIDTH: i32 = 1 << 24;
/// The names that one call makes.
pub const MAX_NEW_NAMES: u64 = 1 << 20;
pub const MAX_SURFACE_SIDE: u32 = 32768;
pub const MAX_SURFACE_PIXELS: u64 = 16384 * 16384;
/// Contexts, and surfaces, that live at once.
pub const MAX_ALIVE: usize = 4096;
/// The regions of the mirror of client memory. Each takes 1 GiB of address space.
pub const MAX_CLIENT_REGIONS: usize = 1024;

/// So many zeros, whose pages cost nothing until they are written, or why they cannot be had.
pub fn zeroed<T: Zeroable>(count: u64) -> Result<Vec<T>, String> {
    let bytes = count.saturating_mul(size_of::<T>() as u64);
    let needs = || format!("it needs {} MiB of memory", bytes >> 20);
    // An output has a little room to spare.
    if bytes >> 20 > MAX_READ_BYTES >> 20 {
        return Err(format!("{}, and the limit is {} MiB", needs(), MAX_READ_BYTES >> 20));
    }
    bytemuck::try_zeroed_vec(count as usize).map_err(|()| format!("{}, which cannot be had", needs()))
}
