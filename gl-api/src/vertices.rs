//! Which client memory a draw reads: the enabled client arrays, and the vertices and instances that it reaches.

mod arrays;
mod reach;

pub use arrays::{ArraySet, ClientArray};
pub use reach::{Reach, draw_count, index_counts, index_size, indirect_bytes};

/// How far past its pointer a client array may be read.
pub const MAX_CLIENT_REACH: u64 = 768 << 20;
