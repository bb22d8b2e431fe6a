//! What GLX, EGL and WGL have in common: contexts, surfaces, and which are current on each thread.

mod config;
mod egl;
mod glx;
mod surfaces;
mod wgl;

use glreel_stream::event::{ContextId, ContextRequest, Event, SurfaceId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gl;
use crate::trace::{Call, Value};
use crate::translator::{Translator, USE_OWN_CAPTURE};
pub use config::{Config, ConfigId, Field};
use surfaces::Surface;

/// Gives the event that a call of the named function becomes, if it matters to a replay.
pub type Handler = fn(&mut Translator, &Call, &str) -> Option<Event>;

pub fn handler(function: &str) -> Option<Handler> {
    match function {
        "glFrameTerminatorGREMEDY" => Some(|translator, _, _| translator.swap(0)),
        "glXCopyContext" | "wglCopyContext" => Some(|translator, _, function| {
            translator.gap(function, "the state that it copies is not replayed", "set the state with GL calls")
        }),
        _ => glx::handler(function).or_else(|| egl::handler(function)).or_else(|| wgl::handler(function)),
    }
}

/// The keys and values of an attribute list, up to its end mark.
fn attributes<'a>(list: Value<'a>, end: u32) -> impl Iterator<Item = (u32, u32)> + 'a {
    let mut numbers = list.integers().map(|number| number as u32);
    std::iter::from_fn(move || numbers.next().filter(|&key| key != end).zip(numbers.next()))
}

fn attribute(list: Value, end: u32, key: u32) -> Option<u32> {
    attributes(list, end).filter(|pair| pair.0 == key).last().map(|pair| pair.1)
}

pub struct Context {
    id: ContextId,
    /// Named by its first context.
    group: ContextId,
    pub request: ContextRequest,
    config: Option<ConfigId>,
    /// In EGL, which destroys contexts by display.
    display: u64,
    is_described: bool,
    /// The listing of extensions that is under way, and the index of its last.
    pub extensions: String,
    pub extensions_listed: u64,
    pub gl: gl::State,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// A position in `contexts`.
    context: Option<usize>,
    draw: Option<SurfaceId>,
    /// Whether `eglBindAPI` has chosen desktop GL.
    binds_desktop_gl: bool,
}

#[derive(Default)]
pub struct Windows {
    contexts: Vec<Context>,
    /// Positions in `contexts`, by the handles of those that are not destroyed.
    context_handles: FxHashMap<u64, usize>,
    surfaces: Vec<Surface>,
    surface_handles: FxHashMap<u64, SurfaceId>,
    /// By the handle of a Windows device context.
    pixel_formats: FxHashMap<u64, ConfigId>,
    /// The EGL images that have a GL object as their source.
    pub shared_images: FxHashSet<u64>,
    /// That of the present call, with its number. It is not in `threads` meanwhile.
    thread: (u32, Thread),
    threads: FxHashMap<u32, Thread>,
}

impl Windows {
    #[inline(always)]
    pub fn select_thread(&mut self, number: u32) {
        if number != self.thread.0 {
            let next = (number, self.threads.remove(&number).unwrap_or_default());
            self.threads.extend([std::mem::replace(&mut self.thread, next)]);
        }
    }

    #[inline(always)]
    pub fn context(&mut self) -> Option<&mut Context> {
        self.contexts.get_mut(self.thread.1.context?)
    }

    /// The current share group, or none that exists.
    pub fn group(&self) -> ContextId {
        self.thread.1.context.map_or(ContextId(0), |position| self.contexts[position].group)
    }

    fn context_by_handle(&self, handle: u64) -> Option<&Context> {
        Some(&self.contexts[*self.context_handles.get(&handle)?])
    }
}

impl Translator<'_> {
    /// For a call that returns the context, and whose first argument is a display.
    fn create_context(
        &mut self,
        call: &Call,
        share: u64,
        request: ContextRequest,
        config: Option<ConfigId>,
    ) -> Option<Event> {
        let (handle, windows) = (Some(call.result().integer()).filter(|&handle| handle != 0)?, &mut self.windows);
        let (id, share) = (ContextId(windows.contexts.len() as u32 + 1), windows.context_by_handle(share));
        let mut group = share.map_or(id, |share| share.group);
        while let Some(&joined) = self.hindsight.joined_groups.get(&group) {
            group = joined;
        }
        // A context that `wglShareLists` will join to others shares with them from the start.
        let members = windows.context_handles.values().map(|&position| &windows.contexts[position]);
        let member = || members.filter(|other| other.group == group).map(|other| other.id).min();
        let share = share.map(|share| share.id).or_else(|| (!self.hindsight.joined_groups.is_empty()).then(member)?);
        let (display, (is_described, extensions, extensions_listed, gl)) = (call.integer(0), Default::default());
        windows.context_handles.insert(handle, windows.contexts.len());
        let context = Context { id, group, request, config, display, is_described, extensions, extensions_listed, gl };
        windows.contexts.push(context);
        Some(Event::ContextCreated { context: id, share, request })
    }

    fn destroy_context(&mut self, handle: u64) -> Option<Event> {
        let position = self.windows.context_handles.remove(&handle)?;
        Some(Event::ContextDestroyed { context: self.windows.contexts[position].id })
    }

    /// By handles. A surface that no call created is a plain window.
    fn make_current(&mut self, function: &str, context: u64, surfaces: [u64; 2]) -> Option<Event> {
        let position = self.windows.context_handles.get(&context).copied();
        if position.is_none() && context != 0 {
            self.gap(function, "it names a context that no call in the trace created", USE_OWN_CAPTURE);
        }
        let (context, config) = position.map(|at| &self.windows.contexts[at]).map(|it| (it.id, it.config)).unzip();
        let [draw, read] = surfaces.map(|handle| self.surface_or_window(handle, config?));
        (self.windows.thread.1.context, self.windows.thread.1.draw) = (position, draw);
        Some(Event::MakeCurrent { context, draw, read })
    }

    /// After a context was made current.
    pub(crate) fn describe_current(&mut self) {
        if let Some(context) = self.windows.context()
            && !std::mem::replace(&mut context.is_described, true)
        {
            let (context, driver) = (context.id, self.hindsight.driver(context.request).clone());
            self.note(&Event::ContextDescribed { context, driver });
        }
    }
}
