//! What a file can make a replay allocate. Each limit is far above real use.
//!
//! The size of a readback, image or buffer is limited by [`glreel_inspect::limits`].

/// The width of a readback. Mesa keeps the bytes of a row in 31 bits, and writes before its output if they overflow.
pub const MAX_READ_WIDTH: i32 = 1 << 24;
/// The names that one call makes.
pub const MAX_NEW_NAMES: u64 = 1 << 20;
pub const MAX_SURFACE_SIDE: u32 = 32768;
pub const MAX_SURFACE_PIXELS: u64 = 16384 * 16384;
/// Contexts, and surfaces, that live at once.
pub const MAX_ALIVE: usize = 4096;
/// The regions of the mirror of client memory.
pub const MAX_CLIENT_REGIONS: usize = 1024;
