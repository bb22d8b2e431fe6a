//! Turns what GLX and EGL do into one set of events.

#[macro_use]
mod hooks;
mod drawing;
mod driver_settings;
mod egl;
mod fonts;
mod frame_end;
mod front;
mod glx;
mod x11;
mod x_windows;

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_stream::event::*;
use rustc_hash::FxHashMap;

use crate::context::{Context, Shared};
use crate::guard::lock;
use crate::loader::GL;
use crate::process::{self, Process};
use crate::{gl, maps, thread};
pub use drawing::{Drawing, before_rendering, sets_viewport};
use drawing::{Geometry, Surface};
pub use frame_end::flushed;
use frame_end::swapping;
use x_windows::XWindows;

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
    /// Each EGL image, and whether its memory comes from outside GL.
    images: FxHashMap<u64, bool>,
    x_windows: XWindows,
}

impl Registry {
    fn context(&self, handle: Handle) -> Option<Arc<Shared>> {
        self.contexts.get(&handle).cloned().or_else(|| self.destroyed.get(&handle)?.upgrade())
    }

    pub fn is_foreign_image(&self, image: u64) -> bool {
        self.images.get(&image) == Some(&true)
    }
}

/// Before an EGL image is used. One that no hook saw being made, as with `eglCreateDRMImageMESA`, is from outside GL.
pub fn note_image(process: &Process, image: u64) {
    lock(&process.windows).images.entry(image).or_insert_with(|| {
        process.event(None, &Event::ImageCreated { image, source: None });
        true
    });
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
fn destroying(function: Option<&str>, is_destroyed: impl Fn(Handle) -> bool) {
    let Some(process) = process::current() else { return };
    let mut registry = lock(&process.windows);
    let destroyed: Vec<_> = registry.contexts.extract_if(|&handle, _| is_destroyed(handle)).collect();
    destroyed.iter().for_each(|&(handle, _)| registry.x_windows.forget(handle));
    let mut contexts: Vec<_> = destroyed.iter().map(|(_, shared)| shared.id).collect();
    registry.destroyed.extend(destroyed.into_iter().map(|(handle, shared)| (handle, Arc::downgrade(&shared))));
    registry.destroyed.retain(|_, shared| shared.strong_count() > 0);
    let surfaces: Vec<_> = registry.surfaces.extract_if(|&handle, _| is_destroyed(handle)).collect();
    surfaces.iter().for_each(|&(handle, _)| registry.x_windows.forget(handle));
    let mut surfaces: Vec<_> = surfaces.into_iter().map(|(_, surface)| surface.destroy(process)).collect();
    contexts.sort();
    surfaces.sort();
    let contexts = contexts.into_iter().map(|context| Event::ContextDestroyed { context });
    for (at, event) in
        contexts.chain(surfaces.into_iter().map(|surface| Event::SurfaceDestroyed { surface })).enumerate()
    {
        process.event(function.filter(|_| at == 0), &event);
    }
}

/// Before a call that flushes the current context, or that lets the program learn when its work is done.
fn flushing() {
    if let Some(context) = current() {
        maps::settle(context);
        gl::external::flushed(context);
        flushed(context);
    }
}

fn made_current(function: Option<&str>, context: Option<Handle>, draw: Handle, read: Handle) {
    let Some(process) = process::current() else { return };
    let registry = lock(&process.windows);
    let shared = context.and_then(|context| registry.context(context));
    let [draw, read] =
        [draw, read].map(|surface| registry.surfaces.get(&surface).filter(|_| shared.is_some()).cloned());
    drop(registry);
    [&draw, &read].into_iter().flatten().for_each(|surface| surface.refresh(process));
    let id = shared.as_ref().map(|shared| shared.id);
    let [draw_id, read_id] = [&draw, &read].map(|surface| surface.as_ref().map(|surface| surface.id));
    process.event(function, &Event::MakeCurrent { context: id, draw: draw_id, read: read_id });
    thread::this().set_context(shared);
    let Some((id, context)) = id.zip(current()) else { return };
    context.drawing = Drawing::new(draw, read_id);
    if context.caps.version == 0 {
        describe(id, context);
    }
}

fn describe(id: ContextId, context: &mut Context) {
    context.caps = Arc::new(context.quietly(|_| Caps::query(&GL)));
    let [vendor, renderer, version] =
        [GL_VENDOR, GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name]));
    context.is_mesa = version.contains("Mesa");
    let mut extensions: Vec<_> = context.caps.extensions.iter().map(String::as_str).collect();
    extensions.sort_unstable();
    let settings = driver_settings::in_force().clone();
    let driver = Driver { vendor, renderer, version, extensions: extensions.join(" "), settings };
    context.process.event(None, &Event::ContextDescribed { context: id, driver });
}

fn waited(function: &str) {
    if let Some(context) = current() {
        gl::external::flushed(context);
        context.process.event(Some(function), &Event::Waited);
    }
}

/// After a call that gave the bound texture the contents of a pixmap.
fn texture_bound(function: &str, target: u32) {
    if let Some(context) = current().filter(|context| !context.primitives.inside) {
        gl::external::attached(context, function, target);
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
