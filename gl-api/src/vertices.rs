//! Which client memory a draw reads: the enabled client arrays, and the vertices and instances that it reaches.
//! This module serves only glreel itself.

mod arrays;
mod reach;

pub use arrays::{ArraySet, ArrayState, ClientArray, fixed_array_pnames};
pub use reach::{
    BoundBuffers, Bounds, Indices, Reach, SubDraw, draw_count, index_counts, index_size, indirect_bytes, restart_index,
};

/// How far past its pointer a client array may be read.
pub const MAX_CLIENT_REACH: u64 = 768 << 20;
/// A replay mirrors client memory apart for the arrays that start in each aligned window of this size.
pub const CLIENT_WINDOW: u64 = 256 << 20;

/// Sorts spans, and makes one of those that overlap, as interleaved arrays do.
pub fn join(spans: &mut Vec<std::ops::Range<u64>>) {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let joined = later.start <= earlier.end;
        earlier.end = if joined { earlier.end.max(later.end) } else { earlier.end };
        joined
    });
}
