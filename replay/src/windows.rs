//! Stands in for the window system: contexts, surfaces and images, and which are current on each captured thread.

mod accumulation;
mod contexts;
mod front;
mod surfaces;

use std::collections::BTreeSet;
use std::rc::Rc;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_stream::Process;
use glreel_stream::event::*;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::egl::{Display, GL, Library, LiveContext, LiveImage, Pbuffer, is_software};
use crate::limits::MAX_ALIVE;
use crate::names::Captured;
use crate::{Error, Options};
pub use front::while_clearable;
pub use surfaces::{Side, Surface};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Binding {
    context: ContextId,
    /// To draw to, and to read from.
    pub surfaces: [Option<SurfaceId>; 2],
}

pub struct Windows {
    /// The context of the thread whose records are being replayed. It is not in `contexts` meanwhile.
    pub current: Option<Box<Context>>,
    contexts: FxHashMap<ContextId, Box<Context>>,
    pub surfaces: FxHashMap<SurfaceId, Surface>,
    /// An image from outside GL has no live one.
    images: FxHashMap<u64, Option<LiveImage>>,
    threads: FxHashMap<u32, Binding>,
    thread: u32,
    pub bound: Option<Binding>,
    /// Which side of its surfaces the current context draws to and reads from.
    sides: [Side; 2],
    /// Whether double-buffered surfaces need a front buffer.
    pub keeps_front: bool,
    pub zeroes_storage: bool,
    /// What the captured driver made of each request for a context.
    granted: contexts::Granted,
    core_only: bool,
    /// Whether a desktop context stands in for a GLES one.
    pub emulates_gles: bool,
    pub missing_extensions: BTreeSet<String>,
    pub display: Display,
}

/// A way in which a replay falls short of an event.
type Shortfall = Option<String>;

/// Before one more is made.
fn check_alive(count: usize, what: &str) -> Result<(), Error> {
    if count < MAX_ALIVE { Ok(()) } else { Err(Error::TooLarge(format!("more than {MAX_ALIVE} {what} live at once"))) }
}

/// The driver of the context that the program made current last. Earlier ones are often only probes.
pub fn captured_driver(process: &Process) -> Option<&Driver> {
    let drivers = process.landmarks().filter_map(|landmark| match &landmark.event {
        Event::ContextDescribed { driver, .. } => Some(driver),
        _ => None,
    });
    drivers.last()
}

impl Windows {
    pub fn new(process: &Process, options: &Options, library: &'static Library) -> Result<Self, Error> {
        let events = || process.landmarks().map(|landmark| &landmark.event);
        // The runners that replay traces cannot choose a device, and mean to test the GPU.
        let captured = captured_driver(process);
        let software = !process.is_imported() && captured.is_some_and(|driver| is_software(&driver.renderer));
        let forced = std::env::var_os("LIBGL_ALWAYS_SOFTWARE").is_some_and(|value| value != "0" && value != "false");
        let display = match &options.device {
            Some(wanted) => Display::named(library, wanted),
            None => Display::like(library, captured, software || forced),
        }?;
        display.make_current(None, [None; 2]);
        let (current, contexts, surfaces, images, threads, thread, bound, sides, missing_extensions, emulates_gles) =
            Default::default();
        let keeps_front = events().any(|event| *event == Event::FrontBufferUsed);
        let zeroes_storage = options.always_zero_storage
            || !(display.renderer.starts_with("llvmpipe") && display.vendor.starts_with("Mesa"));
        let core_only = options.core;
        Ok(Self {
            current,
            contexts,
            surfaces,
            images,
            threads,
            thread,
            bound,
            sides,
            keeps_front,
            zeroes_storage,
            granted: contexts::Granted::of(process),
            core_only,
            missing_extensions,
            emulates_gles,
            display,
        })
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
        if self.current.as_ref().is_some_and(|context| !context.state.primitives.inside) {
            GL.call(Cmd::glFinish, &[]);
        }
    }

    fn unsupported(&self, wanted: String) -> Error {
        Error::Unsupported { driver: self.display.driver.clone(), wanted }
    }

    fn bind(&mut self, binding: Option<Binding>) -> Result<(), Error> {
        if binding == self.bound {
            return Ok(());
        }
        // What one context drew is whole before another can see it, however the program arranged that.
        self.wait();
        self.contexts.extend(self.current.take().map(|context| (context.id, context)));
        self.current = binding.and_then(|binding| self.contexts.remove(&binding.context));
        self.bound = binding.filter(|_| self.current.is_some());
        if !self.restore() {
            return Err(self.unsupported("a context that can be current on this surface".to_owned()));
        }
        self.prepare_current();
        if let Some(surface) = self.draw_surface_mut() {
            surface.drawn_by = binding.map(|binding| binding.context);
        }
        Ok(())
    }

    /// Makes the driver's current context the replayed one.
    fn restore(&self) -> bool {
        let surfaces = self.bound.map_or([None; 2], |binding| binding.surfaces);
        let pbuffers = [0, 1].map(|at| Some(self.surfaces.get(&surfaces[at]?)?.pbuffer(self.sides[at])));
        let pbuffers = if pbuffers.iter().all(Option::is_some) { pbuffers } else { [None; 2] };
        self.display.make_current(self.current.as_ref().map(|context| &*context.live), pbuffers)
    }

    fn prepare_current(&mut self) {
        let draw = self.bound.and_then(|binding| self.surfaces.get(&binding.surfaces[0]?));
        let Some(context) = &mut self.current else { return };
        let is_new = context.state.routes.is_empty();
        if is_new {
            (context.state.caps, context.state.routes) = (Caps::query(&GL), vec![None; Cmd::COUNT]);
            context.take_on_captured_defaults();
            if context.stands_in_for == Some(Profile::Core) {
                contexts::pass_for_desktop(&mut context.state);
            }
            self.granted.note_version(context.id);
        }
        // A display list would take the calls, so they wait until the context is next made current.
        let state = &mut context.state;
        let can_start = !state.has_drawn && !state.primitives.inside && !state.primitives.is_compiling();
        if let Some(draw) = draw.filter(|_| can_start) {
            state.has_drawn = true;
            draw.greet(&state.caps, is_new);
        }
    }

    /// Runs `work` with a context of our own current, and then returns to the replayed one.
    pub fn detour<T>(
        &self,
        context: &LiveContext,
        pbuffers: [Option<&Pbuffer>; 2],
        work: impl FnOnce() -> T,
    ) -> Option<T> {
        self.wait();
        let result = self.display.make_current(Some(context), pbuffers).then(|| {
            let result = work();
            GL.call(Cmd::glFinish, &[]);
            result
        });
        self.restore();
        result
    }

    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.current.as_ref().filter(|context| context.id == id).or(self.contexts.get(&id)).map(|context| &**context)
    }

    /// Runs `work` in a context of our own that shares objects with this one. `None` if the driver makes none.
    pub fn inspect<T>(&self, context: &Context, work: impl FnOnce() -> T) -> Option<T> {
        let known = context.group.borrow().inspector.clone();
        let inspector = known.or_else(|| self.display.own_context(&context.live).map(Rc::new))?;
        context.group.borrow_mut().inspector = Some(inspector.clone());
        self.detour(&inspector, [None; 2], work)
    }

    /// What a context draws to and reads from, if some captured thread has it current.
    pub fn surfaces_of(&self, id: ContextId) -> [Option<&Surface>; 2] {
        let binding = self.threads.values().find(|binding| binding.context == id);
        [0, 1].map(|at| self.surfaces.get(&binding?.surfaces[at]?))
    }

    /// Runs `work` in a replayed context that has been current before, on the surfaces that it has.
    pub fn enter<T>(&self, context: &Context, work: impl FnOnce() -> T) -> Option<T> {
        if self.bound.is_some_and(|binding| binding.context == context.id) {
            return Some(work());
        }
        let pbuffers = self.surfaces_of(context.id).map(|surface| Some(surface?.pbuffer(Side::Back)));
        let pbuffers = if pbuffers.iter().all(Option::is_some) { pbuffers } else { [None; 2] };
        self.detour(&context.live, pbuffers, work)
    }

    /// The live image of a captured handle: `Some(None)` for one whose memory came from outside GL.
    pub fn image(&self, image: u64) -> Option<Option<u64>> {
        self.images.get(&image).map(|live| live.as_ref().map(LiveImage::address))
    }

    fn create_image(&mut self, image: u64, source: Option<ImageSource>) -> Shortfall {
        let live = source.and_then(|source| {
            let context = self.context(source.context)?;
            let class = if source.target == GL_RENDERBUFFER { Class::Renderbuffer } else { Class::Texture };
            self.display.image(&context.live, &source, context.find(class, Captured(source.name.into()))?.name())
        });
        let failed = source.is_some() && live.is_none();
        self.images.insert(image, live);
        failed.then(|| "the driver cannot make this EGL image".to_owned())
    }

    /// Frees every context, surface and image.
    pub fn start_again(&mut self) -> Result<(), Error> {
        self.threads.clear();
        self.bind(None)?;
        (self.images, self.contexts, self.surfaces, self.sides) = Default::default();
        Ok(())
    }

    /// Frees what the program has destroyed, once no thread has it current.
    fn collect(&mut self) {
        let threads = &self.threads;
        self.contexts
            .retain(|&id, context| !context.destroyed || threads.values().any(|binding| binding.context == id));
        let bindings = || threads.values().chain(&self.bound);
        self.surfaces.retain(|&id, surface| {
            !surface.destroyed || bindings().any(|binding| binding.surfaces.contains(&Some(id)))
        });
    }

    fn context_mut(&mut self, id: ContextId) -> Option<&mut Context> {
        self.current
            .as_mut()
            .filter(|context| context.id == id)
            .or(self.contexts.get_mut(&id))
            .map(|context| &mut **context)
    }

    pub fn apply(&mut self, event: &Event) -> Result<Shortfall, Error> {
        match *event {
            Event::ContextCreated { context, share, request } => return self.create_context(context, share, request),
            Event::ContextDescribed { context, ref driver } => {
                let extensions = driver.extensions.split_whitespace().map(str::to_owned).collect();
                let caps = Caps { extensions, ..Caps::from_version(&driver.version) };
                if let Some(Context { state, .. }) = self.context_mut(context) {
                    let missing: Vec<_> = caps.extensions.difference(&state.caps.extensions).cloned().collect();
                    state.captured_caps = caps;
                    self.missing_extensions.extend(missing);
                }
            }
            Event::ContextDestroyed { context } => {
                if let Some(context) = self.context_mut(context) {
                    context.destroyed = true;
                    context.group.borrow_mut().retired.extend(context.id.is_own().then(|| context.live.clone()));
                }
                self.collect();
            }
            Event::SurfaceCreated { surface, width, height, format, .. } => {
                return self.create_surface(surface, format, [width, height]);
            }
            Event::SurfaceResized { surface, width, height } => self.resize_surface(surface, [width, height])?,
            Event::SurfaceDestroyed { surface } => {
                self.surfaces.get_mut(&surface).into_iter().for_each(|surface| surface.destroyed = true);
                self.collect();
            }
            Event::MakeCurrent { context, draw, read } => {
                let binding = context.map(|context| Binding { context, surfaces: [draw, read] });
                // A thread may end without releasing its context.
                self.threads.retain(|&thread, other| thread != self.thread && Some(other.context) != context);
                self.threads.extend(binding.map(|binding| (self.thread, binding)));
                self.bind(binding)?;
                self.collect();
                return Ok(self.lacks_srgb());
            }
            Event::Swap { surface, region } => self.swap(surface, region),
            Event::SurfaceBound { surface, alpha } => drop(self.upload_surface(surface, alpha)),
            Event::Waited => self.wait(),
            Event::ImageCreated { image, source } => return Ok(self.create_image(image, source)),
            Event::ImageDestroyed { image } => drop(self.images.remove(&image)),
            _ => {}
        }
        Ok(None)
    }
}
