//! Follows the size of surfaces. No call announces a resize, so we ask at the moments when drivers do: on making a
//! context current, on first rendering after a swap, and at a viewport that suggests one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glreel_gl_api::Args;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_stream::event::{Event, SurfaceFormat, SurfaceId, SurfaceKind};

use super::{egl, glx, x11};
use crate::guard::lock;
use crate::loader::GL;
use crate::process::Process;

/// Each question is a round trip to the display server.
const VIEWPORT_CHECKS_PER_FRAME: u8 = 2;

#[derive(Clone, Copy)]
pub enum Geometry {
    Fixed([u32; 2]),
    X11 { display: u64, drawable: u64 },
    Egl { display: u64, surface: u64 },
}

impl Geometry {
    pub fn measure(self) -> Option<[u32; 2]> {
        match self {
            Self::Fixed(size) => Some(size),
            Self::X11 { display, drawable } => x11::size(display, drawable),
            Self::Egl { display, surface } => egl::size(display, surface),
        }
    }
}

pub struct Surface {
    pub id: SurfaceId,
    pub format: SurfaceFormat,
    geometry: Geometry,
    size: Mutex<[u32; 2]>,
    resizable: AtomicBool,
    stale: AtomicBool,
}

impl Surface {
    pub fn new(id: SurfaceId, kind: SurfaceKind, format: SurfaceFormat, geometry: Geometry, size: [u32; 2]) -> Self {
        let resizable = AtomicBool::new(kind == SurfaceKind::Window);
        Self { id, format, geometry, size: Mutex::new(size), resizable, stale: AtomicBool::new(false) }
    }

    pub fn size(&self) -> [u32; 2] {
        *lock(&self.size)
    }

    /// It may stay current, but cannot be asked about any more.
    pub fn destroy(&self) -> SurfaceId {
        self.resizable.store(false, Relaxed);
        self.id
    }

    pub fn may_have_changed(&self) {
        self.stale.store(true, Relaxed);
    }

    pub fn refresh(&self, process: &Process) {
        // Closing an X display releases its contexts with no call that we see.
        let open = || !matches!(self.geometry, Geometry::X11 { display, .. } if glx::current_display() != display);
        if self.resizable.load(Relaxed)
            && open()
            && let Some([width, height]) = self.geometry.measure()
            && std::mem::replace(&mut *lock(&self.size), [width, height]) != [width, height]
        {
            process.event(None, &Event::SurfaceResized { surface: self.id, width, height });
        }
    }
}

/// The surfaces that a context is current on.
#[derive(Default)]
pub struct Drawing {
    draw: Option<Arc<Surface>>,
    read: Option<SurfaceId>,
    viewport_checks: u8,
    /// Whether to ask again once the window itself has been drawn to.
    unconfirmed: bool,
}

impl Drawing {
    pub fn new(draw: Option<Arc<Surface>>, read: Option<SurfaceId>) -> Self {
        Self { draw, read, viewport_checks: 0, unconfirmed: false }
    }

    pub fn reads_from(&self, surface: SurfaceId) -> bool {
        self.read == Some(surface)
    }

    pub fn before_rendering(&mut self, process: &Process) {
        if let Some(surface) = self.draw.as_ref().filter(|surface| surface.stale.load(Relaxed)) {
            surface.stale.store(false, Relaxed);
            surface.refresh(process);
            self.viewport_checks = 0;
            self.unconfirmed = matches!(surface.geometry, Geometry::Egl { .. }) && surface.resizable.load(Relaxed);
        }
    }

    /// On Wayland, EGL gives the old size until drawing has made it take a new buffer. This comes before the call is
    /// recorded, so a replay resizes first.
    pub fn after_rendering(&mut self, process: &Process, caps: &Caps) {
        if let Some(surface) = self.draw.as_ref().filter(|_| self.unconfirmed)
            && (!caps.framebuffers() || GL.integer(GL_FRAMEBUFFER_BINDING) == 0)
        {
            self.unconfirmed = false;
            surface.refresh(process);
        }
    }

    pub fn before_viewport(&mut self, process: &Process, caps: &Caps, args: Args) {
        let size: [u32; 2] = [args.at(2u8), args.at(3u8)];
        if let Some(surface) = &self.draw
            && self.viewport_checks < VIEWPORT_CHECKS_PER_FRAME
            && !surface.stale.load(Relaxed)
            && args.slots[..2] == [0, 0]
            && size != surface.size()
            && (!caps.framebuffers() || GL.integer(GL_FRAMEBUFFER_BINDING) == 0)
        {
            self.viewport_checks += 1;
            surface.refresh(process);
        }
    }

    /// A program that never swaps ends its frames with a flush.
    pub fn flushed(&mut self) {
        self.viewport_checks = 0;
    }
}
