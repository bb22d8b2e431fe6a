//! Compares the formats that a back end offers with a captured surface's.

use glreel_stream::event::SurfaceFormat;

/// The format that nearly every driver has.
pub fn usual() -> SurfaceFormat {
    SurfaceFormat { red: 8, green: 8, blue: 8, alpha: 8, depth: 24, stencil: 8, ..Default::default() }
}

/// How badly one format stands in for another, or 0 for the same. Too few bits are worse than too many.
pub fn distance(wanted: &SurfaceFormat, offered: &SurfaceFormat) -> u64 {
    let sizes = |&SurfaceFormat { red, green, blue, alpha, depth, stencil, samples, float, .. }| {
        [red, green, blue, alpha, depth, stencil, samples, u32::from(float) * 64]
    };
    let miss =
        |(wanted, offered): (u32, u32)| u64::from(wanted.abs_diff(offered)) * if offered < wanted { 16 } else { 1 };
    sizes(wanted).into_iter().zip(sizes(offered)).map(miss).sum()
}

/// The positions of the formats that stand in best for `wanted`.
pub fn nearest(offered: &[SurfaceFormat], wanted: &SurfaceFormat) -> Vec<usize> {
    let least = offered.iter().map(|format| distance(wanted, format)).min();
    (0..offered.len()).filter(|&at| Some(distance(wanted, &offered[at])) == least).collect()
}
