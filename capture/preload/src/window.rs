//! Turns what GLX and EGL do into one set of events.

#[macro_use]
mod hooks;
mod drawing;
mod driver_settings;
mod egl;
mod fonts;
mod glx;
mod x11;

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_stream::event::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, Shared};
use crate::guard::lock;
use crate::loader::GL;
use crate::process::{self, Process};
use crate::{bindings, frames, gl, maps, thread};
pub use drawing::Drawing;
use drawing::{Geometry, Surface};

/// A context or surface as the program knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Handle {
    Glx(u64),
    Egl { display: u64, handle: u64 },
}

#[derive(Default)]
pub struct Registry {
    contexts: FxHashMap<Handle, Arc<Shared>>,
    surfaces: FxHashMap<Handle, Arc<Surface>>,
    /// A context that is destroyed while current can still be made current, on another surface.
    destroyed: FxHashMap<Handle, Weak<Shared>>,
    contexts_made: u32,
    surfaces_made: u32,
    /// EGL images whose memory comes from outside GL.
    foreign_images: FxHashSet<u64>,
}

impl Registry {
    fn context(&self, handle: Handle) -> Option<Arc<Shared>> {
        self.contexts.get(&handle).cloned().or_else(|| self.destroyed.get(&handle)?.upgrade())
    }

    pub fn is_foreign_image(&self, image: u64) -> bool {
        self.foreign_images.contains(&image)
    }
}

pub fn hook(name: &str) -> Option<*mut c_void> {
    glx::hook(name).or_else(|| egl::hook(name))
}

/// The current context, for a hook, which is busy.
fn current<'a>() -> Option<&'a mut Context> {
    // SAFETY: it is this thread's, and each hook holds one such reference at a time.
    thread::this().context().map(|shared| unsafe { shared.get() })
}

fn context_created(
    function: &str,
    handle: Handle,
    share: Handle,
    request: ContextRequest,
    format: Option<SurfaceFormat>,
) {
    let Some(process) = process::connected() else { return };
    let mut registry = lock(&process.windows);
    driver_settings::in_force();
    registry.contexts_made += 1;
    let (context, share) = (ContextId(registry.contexts_made), registry.contexts.get(&share).cloned());
    let group = share.as_ref().map(|share| share.group.clone()).unwrap_or_default();
    registry.contexts.insert(handle, Arc::new(Shared::new(process, context, group, format)));
    process.event(Some(function), &Event::ContextCreated { context, share: share.map(|share| share.id), request });
}

fn surface_created(
    function: Option<&str>,
    handle: Handle,
    kind: SurfaceKind,
    format: SurfaceFormat,
    geometry: Geometry,
) {
    let Some(process) = process::connected() else { return };
    if kind == SurfaceKind::Window && format.double_buffered {
        lock(&process.frames).expect_swaps();
    }
    let [width, height] = geometry.measure().unwrap_or([1, 1]);
    let mut registry = lock(&process.windows);
    registry.surfaces_made += 1;
    let surface = SurfaceId(registry.surfaces_made);
    registry.surfaces.insert(handle, Arc::new(Surface::new(surface, kind, format, geometry, [width, height])));
    process.event(function, &Event::SurfaceCreated { surface, kind, width, height, format });
}

/// Comes before the real call, after which another thread may get the same handle.
fn destroying(function: &str, is_destroyed: impl Fn(Handle) -> bool) {
    let Some(process) = process::current() else { return };
    let mut registry = lock(&process.windows);
    let destroyed: Vec<_> = registry.contexts.extract_if(|&handle, _| is_destroyed(handle)).collect();
    let mut contexts: Vec<_> = destroyed.iter().map(|(_, shared)| shared.id).collect();
    registry.destroyed.extend(destroyed.into_iter().map(|(handle, shared)| (handle, Arc::downgrade(&shared))));
    registry.destroyed.retain(|_, shared| shared.strong_count() > 0);
    let mut surfaces: Vec<_> =
        registry.surfaces.extract_if(|&handle, _| is_destroyed(handle)).map(|(_, surface)| surface.destroy()).collect();
    contexts.sort();
    surfaces.sort();
    let contexts = contexts.into_iter().map(|context| Event::ContextDestroyed { context });
    for (at, event) in
        contexts.chain(surfaces.into_iter().map(|surface| Event::SurfaceDestroyed { surface })).enumerate()
    {
        process.event((at == 0).then_some(function), &event);
    }
}

/// Before a call that flushes the current context, as GL then reads what the program has written.
fn flushing() {
    if let Some(context) = current() {
        maps::record_writes(context, None);
    }
}

fn made_current(function: &str, context: Option<Handle>, draw: Handle, read: Handle) {
    let Some(process) = process::current() else { return };
    let registry = lock(&process.windows);
    let shared = context.and_then(|context| registry.context(context));
    let [draw, read] =
        [draw, read].map(|surface| registry.surfaces.get(&surface).filter(|_| shared.is_some()).cloned());
    drop(registry);
    [&draw, &read].into_iter().flatten().for_each(|surface| surface.refresh(process));
    let id = shared.as_ref().map(|shared| shared.id);
    let [draw_id, read_id] = [&draw, &read].map(|surface| surface.as_ref().map(|surface| surface.id));
    process.event(Some(function), &Event::MakeCurrent { context: id, draw: draw_id, read: read_id });
    thread::this().set_context(shared);
    let Some((id, context)) = id.zip(current()) else { return };
    context.drawing = Drawing::new(draw, read_id);
    if context.caps.version == 0 {
        describe(id, context);
    }
}

fn describe(id: ContextId, context: &mut Context) {
    context.caps = context.quietly(|_| Caps::query(&GL));
    let [vendor, renderer, version] =
        [GL_VENDOR, GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name]));
    let mut extensions: Vec<_> = context.caps.extensions.iter().map(String::as_str).collect();
    extensions.sort_unstable();
    let settings = driver_settings::in_force().clone();
    let driver = Driver { vendor, renderer, version, extensions: extensions.join(" "), settings };
    context.process.event(None, &Event::ContextDescribed { context: id, driver });
}

/// Comes before the real call, so that a frame that was shown is never missing.
fn swapping(function: &str, handle: Handle) {
    let Some(process) = process::current().filter(|process| !process.output.is_abandoned()) else { return };
    let Some(surface) = lock(&process.windows).surfaces.get(&handle).cloned() else { return };
    let mut records = glreel_stream::encode::Encoder::default();
    if let Some(context) = current() {
        maps::record_writes(context, None);
        bindings::before_swap(context, function);
        if frames::wants_digests(process)
            && context.drawing.reads_from(surface.id)
            && let Some(digest) = gl::frame_digest(context, surface.size(), surface.format.double_buffered)
        {
            records.event(None, &digest);
        }
    }
    records.event(Some(function), &Event::Swap { surface: surface.id });
    process.output.append_here(records.bytes());
    frames::swapped(process);
    surface.may_have_changed();
}

fn waited(function: &str) {
    if let Some(context) = current() {
        context.process.event(Some(function), &Event::Waited);
    }
}

/// After a call that gave the bound texture the contents of a pixmap.
fn texture_bound(function: &str, target: u32) {
    if let Some(context) = current().filter(|context| !context.primitives.inside) {
        gl::inject_contents(context, function, target);
    }
}

fn unsupported(function: &str, reason: &str, advice: &str) {
    if let Some(process) = process::current() {
        process.gap(function, reason, advice);
    }
}

fn driver_has_context() -> bool {
    GL.call(Cmd::glGetString, &[GL_VERSION]) != 0
}

/// For a GL call on a thread where we saw no context made current. If the driver has one, we missed it.
pub fn check_for_unseen_context(process: &Process, cmd: Cmd) {
    if driver_has_context() {
        let reason = "it ran in a context that was made before a fork, or by something other than GLX or EGL";
        process.gap(cmd.name(), reason, "create the context in the process that uses it, through GLX or EGL");
    }
}
