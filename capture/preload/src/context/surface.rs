//! What is kept for a window, pixmap or pbuffer: its size, and what has happened to its front buffer.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glreel_gl_api::{Args, Cmd, caps::Caps, enums::*};
use glreel_stream::event::{Event, SurfaceFormat, SurfaceId, SurfaceKind};

use crate::{frames, process::Process, sync::lock};

/// Each question is a round trip to the display server. So in one frame, so many viewports that the program has used
/// before may lead to one, and so many that are new.
const CHECKS_FOR_OLD_VIEWPORTS: u8 = 2;
const CHECKS_FOR_NEW_VIEWPORTS: u8 = 16;
const REMEMBERED_VIEWPORTS: usize = 32;

/// A context or surface as the program knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handle {
    /// The display or the kind of object that it is unique within, where it is not unique in the process.
    pub display: Option<usize>,
    pub value: usize,
}

/// The window system's side of a surface.
pub trait Drawable: Send + Sync {
    /// Asks the window system for the size. `None` if the drawable is gone.
    fn measure(&self) -> Option<[u32; 2]>;

    /// Whether a new size may show only once something has been drawn.
    fn resizes_by_drawing(&self) -> bool {
        false
    }

    /// The handle of the native window, where a program may swap that in place of the surface.
    fn native_handle(&self) -> Option<Handle> {
        None
    }
}

/// A drawable whose size never changes.
impl Drawable for [u32; 2] {
    fn measure(&self) -> Option<[u32; 2]> {
        Some(*self)
    }
}

/// What has happened to a window's front buffer since its latest swap.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FrontBuffer {
    #[default]
    Swapped,
    Drawn,
    /// The picture is on the screen, but is no frame yet.
    Flushed,
    Shown,
    Redrawn,
}

pub struct Surface {
    pub id: SurfaceId,
    pub format: SurfaceFormat,
    pub drawable: Arc<dyn Drawable>,
    /// The handle by which it was last made current.
    pub current_as: AtomicUsize,
    /// The number of the context that drew to it last, or 0.
    pub last_context: AtomicU32,
    front: Mutex<FrontBuffer>,
    size: Mutex<[u32; 2]>,
    /// False for a window too, once it is destroyed.
    is_window: AtomicBool,
    /// Whether the window may have been resized since it was last measured.
    pub stale: AtomicBool,
    /// Until something is drawn to it, a window or pbuffer holds whatever was in its memory.
    pub is_defined: AtomicBool,
}

impl Surface {
    pub fn new(
        id: SurfaceId,
        kind: SurfaceKind,
        format: SurfaceFormat,
        drawable: Arc<dyn Drawable>,
        size: [u32; 2],
    ) -> Self {
        let (is_window, (front, stale, current_as, last_context)) =
            (AtomicBool::new(kind == SurfaceKind::Window), Default::default());
        let is_defined = AtomicBool::new(kind == SurfaceKind::Pixmap);
        Self {
            id,
            format,
            drawable,
            current_as,
            last_context,
            front,
            size: Mutex::new(size),
            is_window,
            stale,
            is_defined,
        }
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

    /// A destroyed surface may stay current, but cannot be asked about any more.
    pub fn destroy(&self, process: &Process) -> SurfaceId {
        self.show_flushed(process);
        self.is_window.store(false, Relaxed);
        self.id
    }

    pub fn may_have_changed(&self) {
        self.stale.store(self.is_window(), Relaxed);
    }

    /// The size of a window, if that is no longer the recorded one.
    pub fn new_size(&self) -> Option<[u32; 2]> {
        self.is_window().then(|| self.drawable.measure())?.filter(|&size| size != self.size())
    }

    pub fn resize(&self, process: &Process, size @ [width, height]: [u32; 2]) {
        self.show_flushed(process);
        *lock(&self.size) = size;
        process.event(None, &Event::SurfaceResized { surface: self.id, width, height });
    }

    pub fn refresh(&self, process: &Process) {
        self.new_size().into_iter().for_each(|size| self.resize(process, size));
    }

    /// Whether a window's front buffer is worth following. A program that never swaps has its frames found otherwise.
    pub fn follows_front(&self, process: &Process) -> bool {
        let flag = if self.format.double_buffered { &process.front_buffer_used } else { &process.has_swapped };
        flag.load(Relaxed) && self.is_window()
    }

    /// Ends the frame that a flush has shown, before its picture is lost.
    pub fn show_flushed(&self, process: &Process) {
        let mut front = lock(&self.front);
        if *front == FrontBuffer::Flushed {
            *front = FrontBuffer::Shown;
            process.output.mailbox().withdraw_last_frame(self.id.0);
            let (function, event) = Event::front_shown(self.id);
            process.event(Some(function), &event);
            frames::swapped(process);
        }
    }

    /// Follows a flush, and tells whether that ends a frame, which is then the caller's to record.
    pub fn flushed(&self, process: &Process) -> bool {
        let mut front = lock(&self.front);
        match *front {
            FrontBuffer::Drawn => {
                *front = FrontBuffer::Flushed;
                process.output.mailbox().leave_last_frame(self.id.0);
                false
            }
            FrontBuffer::Redrawn => {
                *front = FrontBuffer::Shown;
                true
            }
            _ => false,
        }
    }

    pub fn swapped(&self, process: &Process) {
        if std::mem::take(&mut *lock(&self.front)) == FrontBuffer::Flushed {
            process.output.mailbox().withdraw_last_frame(self.id.0);
        }
    }

    /// Follows a draw to the front buffer, before it is made.
    pub fn drawing_to_front(&self, process: &Process) {
        self.show_flushed(process);
        let mut front = lock(&self.front);
        *front = if matches!(*front, FrontBuffer::Swapped | FrontBuffer::Drawn) {
            FrontBuffer::Drawn
        } else {
            FrontBuffer::Redrawn
        };
    }
}

/// The surfaces that a context is current on.
#[derive(Default)]
pub struct CurrentSurfaces {
    pub draw: Option<Arc<Surface>>,
    pub read: Option<SurfaceId>,
    /// The handles that the program gave for the two.
    pub handles: [usize; 2],
    /// The far corner of each recent viewport.
    pub viewports: VecDeque<[i32; 2]>,
    /// How many checks the viewports since the last one allow in this frame.
    pub allowed_checks: u8,
    pub checks: u8,
    /// Whether to ask again once the call has been made.
    pub unconfirmed: bool,
}

impl CurrentSurfaces {
    pub fn new(draw: Option<Arc<Surface>>, read: Option<SurfaceId>, handles: [usize; 2]) -> Self {
        Self { draw, read, handles, ..Self::default() }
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

    /// Starts the count of checks again, as a program that never swaps ends its frames with a flush.
    pub fn flushed(&mut self) {
        self.checks = 0;
    }
}
