//! Stands in for the window system: contexts, surfaces and images, and which are current on each captured thread.
//!
//! This file keeps them and switches between them. The modules below create and change them.

pub mod accumulation;
pub mod contexts;
pub mod events;
pub mod front;
mod lending;
mod requests;
pub mod surface;
pub mod surfaces;

use std::{cell::Cell, cell::OnceCell, collections::BTreeSet, rc::Rc};

use glreel_gl_api::{Cmd, dispatch::GL, enums::*, frame};
use glreel_inspect::Side;
use glreel_stream::Process;
use glreel_stream::event::{ContextId, Event, SurfaceId, SurfaceKind};
use rustc_hash::FxHashMap;

use crate::backend::{LiveContext, LiveImage};
use crate::context::Context;
use crate::device::{Device, Pbuffer, most_capable_context};
use crate::skip::{Skip, malformed};
use crate::{error::Error, limits::MAX_ALIVE};
use requests::Requests;
use surface::Surface;

/// In each pair of surfaces or sides, the position of the one that is drawn to.
pub const DRAW: usize = 0;
/// The position of the one that is read from.
pub const READ: usize = 1;

/// What a captured thread has made current.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Binding {
    pub context: ContextId,
    pub surfaces: [Option<SurfaceId>; 2],
}

pub struct WindowSystem {
    /// The context of the thread whose records are being replayed. It is not in `contexts` meanwhile.
    pub current: Option<Box<Context>>,
    contexts: FxHashMap<ContextId, Box<Context>>,
    pub surfaces: FxHashMap<SurfaceId, Surface>,
    /// An image from outside GL has no live one.
    images: FxHashMap<u64, Option<LiveImage>>,
    threads: FxHashMap<u32, Binding>,
    thread: u32,
    bound: Option<Binding>,
    /// Whether the driver has finished with `current` on this thread, and may have another context current.
    is_left: Cell<bool>,
    /// Which side of its surfaces the current context draws to and reads from.
    pub sides: [Side; 2],
    /// Whether double-buffered surfaces need a front buffer.
    pub keeps_front: bool,
    /// Whether the capture makes bindless handles, which each share group then has to follow.
    pub makes_handles: bool,
    pub requests: Requests,
    /// The `GL_VERSION` that the program's main context has in the replay.
    main_version: OnceCell<String>,
    /// Whether a desktop context stands in for a GLES one.
    pub emulates_gles: bool,
    pub missing_extensions: BTreeSet<String>,
    pub device: Device,
}

/// A way in which a replay falls short of an event.
type Shortfall = Option<String>;

/// Refuses to add one to a `count` that is at the limit.
fn check_alive(count: usize, what: &str) -> Result<(), Error> {
    if count < MAX_ALIVE { Ok(()) } else { Err(Error::TooLarge(format!("more than {MAX_ALIVE} {what} live at once"))) }
}

impl WindowSystem {
    /// With `core_only`, core-profile contexts stand in for compatibility ones.
    pub fn new(device: Device, process: &Process, core_only: bool, makes_handles: bool) -> Self {
        device.make_current(None, [None; 2]);
        let formats = process.landmarks().filter_map(|landmark| match landmark.event {
            Event::SurfaceCreated { kind, format, .. } => Some((kind == SurfaceKind::Window, format)),
            _ => None,
        });
        // A program's first window is often only there to load its functions.
        formats.max_by_key(|format| format.0).into_iter().for_each(|(_, format)| device.display.expect(&format));
        Self {
            current: None,
            contexts: FxHashMap::default(),
            surfaces: FxHashMap::default(),
            images: FxHashMap::default(),
            threads: FxHashMap::default(),
            thread: 0,
            bound: None,
            is_left: Cell::new(false),
            sides: [Side::Back; 2],
            keeps_front: process.landmarks().any(|landmark| landmark.event == Event::FrontBufferUsed),
            makes_handles,
            requests: Requests::of(process, core_only),
            main_version: OnceCell::new(),
            emulates_gles: false,
            missing_extensions: BTreeSet::new(),
            device,
        }
    }

    /// Frees every context, surface and image.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.threads.clear();
        self.bind(None)?;
        (self.images, self.contexts, self.surfaces, self.sides) = Default::default();
        Ok(())
    }

    /// The current context, without which a call is skipped.
    #[inline]
    pub fn current_mut(&mut self) -> Result<&mut Context, Skip> {
        self.current.as_deref_mut().ok_or_else(|| malformed("no context is current"))
    }

    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.current.as_ref().filter(|context| context.id == id).or(self.contexts.get(&id)).map(|context| &**context)
    }

    pub fn all_contexts(&self) -> impl Iterator<Item = &Context> {
        self.current.iter().chain(self.contexts.values()).map(|context| &**context)
    }

    fn context_mut(&mut self, id: ContextId) -> Option<&mut Context> {
        self.current.as_mut().filter(|context| context.id == id).or(self.contexts.get_mut(&id)).map(Box::as_mut)
    }

    /// The surface that the current context has in a role: [`DRAW`] or [`READ`].
    pub fn bound_surface(&self, role: usize) -> Option<&Surface> {
        self.surfaces.get(&self.bound?.surfaces[role]?)
    }

    fn draw_surface_mut(&mut self) -> Option<&mut Surface> {
        self.surfaces.get_mut(&self.bound?.surfaces[DRAW]?)
    }

    /// What a context draws to and reads from, if some captured thread has it current.
    pub fn surfaces_of(&self, id: ContextId) -> [Option<&Surface>; 2] {
        let binding = self.threads.values().find(|binding| binding.context == id);
        [DRAW, READ].map(|role| self.surfaces.get(&binding?.surfaces[role]?))
    }

    /// The live image of a captured handle: `Some(None)` for one whose memory came from outside GL.
    pub fn image(&self, image: u64) -> Option<Option<u64>> {
        self.images.get(&image).map(|live| live.as_ref().map(LiveImage::address))
    }

    #[inline(always)]
    pub fn select_thread(&mut self, thread: u32) -> Result<(), Error> {
        if thread == self.thread {
            return Ok(());
        }
        self.thread = thread;
        // A thread with no context makes no GL call, so the present one may as well stay.
        self.threads.get(&thread).copied().map_or(Ok(()), |binding| self.bind(Some(binding)))
    }

    /// Waits for the current context's work, where that can be asked for.
    pub fn wait(&self) {
        if self.current.as_ref().is_some_and(|context| !context.state.primitives.inside) && !self.is_left.get() {
            GL.call(Cmd::glFinish, &[]);
        }
    }

    fn unsupported(&self, wanted: String) -> Error {
        Error::Unsupported { driver: self.device.driver.clone(), wanted }
    }

    /// Follows a make-current of the selected thread.
    fn make_current(&mut self, binding: Option<Binding>) -> Result<(), Error> {
        let context = binding.map(|binding| binding.context);
        // A thread may end without releasing its context.
        self.threads.retain(|&thread, other| thread != self.thread && Some(other.context) != context);
        self.threads.extend(binding.map(|binding| (self.thread, binding)));
        self.bind(binding)
    }

    fn bind(&mut self, binding: Option<Binding>) -> Result<(), Error> {
        if binding == self.bound {
            return Ok(());
        }
        // What one context drew is whole before another can see it, however the program arranged that.
        self.wait();
        self.replace_current(binding);
        if !self.rebind() {
            return Err(self.refusal());
        }
        self.prepare_current();
        Ok(())
    }

    fn refusal(&self) -> Error {
        self.unsupported("a context that can be current on this surface".to_owned())
    }

    /// Changes the replayed context, and not yet the driver's.
    fn replace_current(&mut self, binding: Option<Binding>) {
        self.contexts.extend(self.current.take().map(|context| (context.id, context)));
        self.current = binding.and_then(|binding| self.contexts.remove(&binding.context));
        self.bound = binding.filter(|_| self.current.is_some());
        if let Some(surface) = self.draw_surface_mut() {
            surface.drawn_by = binding.map(|binding| binding.context);
        }
    }

    /// Makes the driver's current context the replayed one.
    fn rebind(&self) -> bool {
        self.is_left.set(false);
        let pbuffers = [DRAW, READ].map(|role| Some(self.bound_surface(role)?.pbuffer(self.sides[role])));
        self.device.make_current(self.current.as_ref().map(|context| &*context.live), pbuffers)
    }

    fn prepare_current(&mut self) {
        let draw = self.bound.and_then(|binding| self.surfaces.get(&binding.surfaces[DRAW]?));
        let Some(context) = &mut self.current else { return };
        let is_new = context.initialize();
        if is_new && self.requests.main.is_some_and(|main| main.0 == context.id) {
            self.main_version.get_or_init(|| GL.string(Cmd::glGetString, &[GL_VERSION]));
        }
        // A display list would take the calls, so they wait until the context is next made current.
        let state = &mut context.state;
        if let Some(draw) = draw.filter(|_| !state.has_drawn && state.takes_own_calls()) {
            state.has_drawn = true;
            draw.set_initial_state(&state.caps, is_new);
        }
    }

    /// Runs `work` with another context current, and then returns to the replayed one.
    pub fn with_context<T>(
        &self,
        context: &LiveContext,
        pbuffers: [Option<&Pbuffer>; 2],
        work: impl FnOnce() -> T,
    ) -> Option<T> {
        self.wait();
        let result = self.device.make_current(Some(context), pbuffers).then(|| {
            let result = work();
            GL.call(Cmd::glFinish, &[]);
            result
        });
        self.rebind();
        result
    }

    /// Runs `work` in the device's private context, which shares nothing.
    pub fn in_private_context<T>(&self, pbuffers: [Option<&Pbuffer>; 2], work: impl FnOnce() -> T) -> Option<T> {
        self.with_context(&self.device.private_context, pbuffers, work)
    }

    /// Runs `work` in a context of our own that shares objects with this one. `None` if the driver makes none.
    pub fn in_share_group<T>(&self, context: &Context, work: impl FnOnce() -> T) -> Option<T> {
        let known = context.group.borrow().inspector.clone();
        let inspector =
            known.or_else(|| most_capable_context(&self.device.display, Some(&context.live)).map(Rc::new))?;
        context.group.borrow_mut().inspector = Some(inspector.clone());
        self.with_context(&inspector, [None; 2], work)
    }

    /// Runs `work` in a replayed context that has been current before, on the surfaces that it has.
    pub fn in_context<T>(&self, context: &Context, work: impl FnOnce() -> T) -> Option<T> {
        if self.bound.is_some_and(|binding| binding.context == context.id) {
            return Some(work());
        }
        let pbuffers = self.surfaces_of(context.id).map(|surface| Some(surface?.pbuffer(Side::Back)));
        self.with_context(&context.live, pbuffers, work)
    }

    /// Copies the part of a region that both pbuffers have. With no region, that starts at the bottom left corner.
    fn copy(&self, from: &Pbuffer, to: &Pbuffer, buffers: u32, region: Option<[i32; 4]>) {
        let [x, y, width, height] = region.unwrap_or([0, 0, i32::MAX, i32::MAX]);
        let within = |at: i32, axis: usize| (at.max(0) as u32).min(from.size[axis]).min(to.size[axis]);
        let [left, bottom] = [within(x, 0), within(y, 1)];
        let [right, top] = [within(x.saturating_add(width), 0), within(y.saturating_add(height), 1)];
        if left < right && bottom < top {
            let blit = [left, bottom, right, top, left, bottom, right, top, buffers, GL_NEAREST];
            self.in_private_context([Some(to), Some(from)], || GL.call(Cmd::glBlitFramebuffer, &blit));
        }
    }

    /// The colour of one side, bottom row first.
    pub fn read_surface(&self, surface: &Surface, side: Side) -> Option<Vec<u8>> {
        let [width, height] = surface.size();
        let read = || frame::read_rgba(&GL, &self.device.private_caps, width, height);
        self.in_private_context([Some(surface.pbuffer(side)); 2], read)
    }
}
