//! What a capture can make a readback allocate. Each limit is far above real use.

use bytemuck::Zeroable;

/// The most bytes in one readback, image or buffer, which is 16384x16384 pixels of four floats.
pub const MAX_READ_BYTES: u64 = 4 << 30;
/// The most layers in one texture level.
pub const MAX_LAYERS: u32 = 1 << 16;
/// The most images in one inventory, beyond one for each level.
pub const MAX_LISTED_IMAGES: usize = 1 << 20;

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
