//! The window system's side of a context, through which a snapshot makes contexts of its own.

use glreel_stream::event::{ContextRequest, SurfaceFormat};

use super::surface::Surface;

pub trait NativeContext: Send + Sync {
    fn handle(&self) -> usize;

    /// The format of its configuration, which a surface that has none of its own takes on.
    fn format(&self) -> Option<SurfaceFormat> {
        None
    }

    /// Makes a context of the same configuration, which may share this one's objects.
    fn create(&self, request: &ContextRequest, shares: bool) -> Option<usize>;

    fn destroy(&self, created: usize);

    /// Makes this context, or one that it created, current on surfaces to draw to and read from. 0 stands for none.
    fn make_current(&self, context: usize, surfaces: [usize; 2]) -> bool;

    /// Whether a handle still leads to a surface. A program may let go of a window that is current.
    fn is_usable(&self, surface: &Surface, _handle: usize) -> bool {
        surface.drawable.measure().is_some()
    }
}

/// The attributes of a program's context that any other must have too, in order to share with it.
pub fn sharing_attributes(keys: &[u32], get: impl Fn(u32) -> Option<u32>) -> Vec<u32> {
    keys.iter().filter_map(|&key| Some([key, get(key)?])).flatten().collect()
}

/// GLX and WGL number these alike: the reset notification strategy, and whether there are no errors.
pub const ARB_SHARING_KEYS: [u32; 2] = [0x8256, 0x31B3];
