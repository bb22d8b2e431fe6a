//! Windows, pbuffers and pixmaps.

use glreel_stream::event::{SurfaceFormat, SurfaceKind};

/// A drawable of the window system.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are those of `Event::SurfaceCreated`")]
pub struct Surface {
    pub kind: SurfaceKind,
    pub width: u32,
    pub height: u32,
    pub format: SurfaceFormat,
    /// Destroyed, but still current.
    pub deleted: bool,
}
