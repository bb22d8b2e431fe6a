//! Follows the size of surfaces. No call announces a resize, so we ask at the moments when drivers do: on making a
//! context current, and on first drawing to the window after a swap or a new viewport.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Cmd};
use glreel_stream::event::{Event, SurfaceFormat, SurfaceId, SurfaceKind};

use super::front::{self, Front};
use super::{egl, x11};
use crate::context::Context;
use crate::gl;
use crate::guard::lock;
use crate::loader::GL;
use crate::process::Process;

/// Each question is a round trip to the display server. So in one frame, so many viewports that the program has used
/// before may lead to one, and so many that are new.
const CHECKS_FOR_OLD_VIEWPORTS: u8 = 2;
const CHECKS_FOR_NEW_VIEWPORTS: u8 = 16;
const REMEMBERED_VIEWPORTS: usize = 32;

#[derive(Clone)]
pub enum Geometry {
    Fixed([u32; 2]),
    /// With each open connection that the program has used it through, the latest last.
    X11 {
        displays: Vec<u64>,
        drawable: u64,
    },
    Egl {
        display: u64,
        surface: u64,
    },
}

impl Geometry {
    pub fn measure(&self) -> Option<[u32; 2]> {
        match *self {
            Self::Fixed(size) => Some(size),
            Self::X11 { ref displays, drawable } => x11::size(*displays.last()?, drawable),
            Self::Egl { display, surface } => egl::size(display, surface),
        }
    }
}

pub struct Surface {
    pub id: SurfaceId,
    pub format: SurfaceFormat,
    pub geometry: Mutex<Geometry>,
    pub front: Mutex<Front>,
    size: Mutex<[u32; 2]>,
    /// Until it is destroyed.
    is_window: AtomicBool,
    stale: AtomicBool,
    /// Until something is drawn to it, a window or pbuffer holds whatever was in its memory.
    is_defined: AtomicBool,
}

impl Surface {
    pub fn new(id: SurfaceId, kind: SurfaceKind, format: SurfaceFormat, geometry: Geometry, size: [u32; 2]) -> Self {
        let (is_window, (front, stale)) = (AtomicBool::new(kind == SurfaceKind::Window), Default::default());
        let is_defined = AtomicBool::new(kind == SurfaceKind::Pixmap);
        Self { id, format, geometry: Mutex::new(geometry), front, size: Mutex::new(size), is_window, stale, is_defined }
    }

    pub fn is_defined(&self) -> bool {
        self.is_defined.load(Relaxed)
    }

    pub fn size(&self) -> [u32; 2] {
        *lock(&self.size)
    }

    /// The colour buffer that a program draws to unless it selects another.
    pub fn drawn_buffer(&self, caps: &Caps) -> u32 {
        if self.format.double_buffered || caps.es { GL_BACK } else { GL_FRONT }
    }

    pub fn is_window(&self) -> bool {
        self.is_window.load(Relaxed)
    }

    /// It may stay current, but cannot be asked about any more.
    pub fn destroy(&self, process: &Process) -> SurfaceId {
        front::show_flushed(process, self);
        self.is_window.store(false, Relaxed);
        self.id
    }

    /// Before a swap. A window that was not drawn to since the last one is measured now.
    pub fn refresh_if_stale(&self, process: &Process) {
        if self.stale.swap(false, Relaxed) {
            self.refresh(process);
        }
    }

    pub fn may_have_changed(&self) {
        self.stale.store(self.is_window(), Relaxed);
    }

    /// The size of a window, if that is no longer the recorded one.
    pub fn new_size(&self) -> Option<[u32; 2]> {
        // The lock is not held across the round trip, as the thread that has the connection may want it.
        let geometry = self.is_window().then(|| lock(&self.geometry).clone())?;
        geometry.measure().filter(|&size| size != self.size())
    }

    pub fn resize(&self, process: &Process, size @ [width, height]: [u32; 2]) {
        front::show_flushed(process, self);
        *lock(&self.size) = size;
        process.event(None, &Event::SurfaceResized { surface: self.id, width, height });
    }

    pub fn refresh(&self, process: &Process) {
        self.new_size().into_iter().for_each(|size| self.resize(process, size));
    }
}

/// The surfaces that a context is current on.
#[derive(Default)]
pub struct Drawing {
    pub draw: Option<Arc<Surface>>,
    pub read: Option<SurfaceId>,
    /// The far corner of each recent viewport.
    viewports: VecDeque<[i32; 2]>,
    /// How many checks the viewports since the last one allow in this frame.
    allowed_checks: u8,
    checks: u8,
    /// Whether to ask again once the call has been made.
    unconfirmed: bool,
}

pub fn draw_framebuffer(caps: &Caps) -> u32 {
    if caps.framebuffers() { GL.integer(GL_FRAMEBUFFER_BINDING) as u32 } else { 0 }
}

pub const fn sets_viewport(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glViewport | Cmd::glViewportIndexedf | Cmd::glViewportIndexedfv | Cmd::glViewportArrayv
    )
}

/// Whether a read of our own from the default framebuffer would be of this surface, and may be made now.
pub fn can_read(context: &Context, surface: &Surface) -> bool {
    context.drawing.read == Some(surface.id) && !context.primitives.inside && !context.primitives.is_compiling()
}

/// A driver may go on with the old size until a later frame, so it is asked too.
fn follow_size(context: &mut Context, surface: &Surface) {
    let Some(new) = surface.new_size() else { return };
    let buffer = surface.drawn_buffer(&context.caps);
    if !can_read(context, surface) || gl::has_become(context, buffer, surface.size(), new) != Some(false) {
        surface.resize(context.process, new);
        context.drawing.viewports.clear();
    }
}

/// Before a call that can write to a framebuffer.
pub fn before_rendering(context: &mut Context, args: Args) {
    let Context { drawing, process, caps, .. } = context;
    let Some(surface) = drawing.draw.as_ref().filter(|_| !context.primitives.only_compiles()) else { return };
    let (is_stale, follows_front) = (surface.stale.load(Relaxed), front::is_followed(process, surface));
    let wants_check = is_stale || drawing.checks < drawing.allowed_checks;
    let target = || args.any(&["drawFramebuffer", "framebuffer"]).unwrap_or_else(|| draw_framebuffer(caps));
    if !(wants_check || follows_front || !surface.is_defined()) || target() != 0 {
        return;
    }
    surface.is_defined.store(true, Relaxed);
    let surface = surface.clone();
    if wants_check {
        surface.stale.store(false, Relaxed);
        (drawing.checks, drawing.allowed_checks) = (if is_stale { 0 } else { drawing.checks + 1 }, 0);
        drawing.unconfirmed = surface.is_window() && matches!(*lock(&surface.geometry), Geometry::Egl { .. });
        follow_size(context, &surface);
    }
    if follows_front {
        front::before_drawing(context, &surface, args);
    }
}

impl Drawing {
    pub fn new(draw: Option<Arc<Surface>>, read: Option<SurfaceId>) -> Self {
        Self { draw, read, ..Self::default() }
    }

    /// On Wayland, EGL gives the old size until drawing has made it take a new buffer. This comes before the call is
    /// recorded, so a replay resizes first.
    pub fn after_rendering(&mut self, process: &Process) {
        if let Some(surface) = self.draw.as_ref().filter(|_| std::mem::take(&mut self.unconfirmed)) {
            surface.refresh(process);
        }
    }

    /// Some drivers take any viewport as a hint, whatever framebuffer is bound.
    pub fn viewport_set(&mut self, args: Args) {
        let corner = (args.cmd.canonical() == Cmd::glViewport)
            .then(|| [0u8, 1].map(|axis| args.at::<i32>(axis).wrapping_add(args.at(axis + 2))));
        let new = corner.filter(|corner| !self.viewports.contains(corner));
        self.viewports.truncate(REMEMBERED_VIEWPORTS);
        new.into_iter().for_each(|corner| self.viewports.push_front(corner));
        let allowed = if new.is_some() { CHECKS_FOR_NEW_VIEWPORTS } else { CHECKS_FOR_OLD_VIEWPORTS };
        self.allowed_checks = self.allowed_checks.max(allowed);
    }

    /// A program that never swaps ends its frames with a flush.
    pub fn flushed(&mut self) {
        self.checks = 0;
    }
}
