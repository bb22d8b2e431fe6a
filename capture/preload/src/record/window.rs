//! Turns what any window system does into one set of events. Its hooks call these functions.

pub mod drawing;
pub mod frame_end;
mod front;
pub mod registry;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use glreel_gl_api::dispatch::{GL, Gl};
use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, caps::Caps};
use glreel_stream::event::*;

use super::{error_listener, external, maps};
use crate::context::surface::{CurrentSurfaces, Drawable, Handle, Surface};
use crate::context::{self, Context, ContextEntry, native::NativeContext};
use crate::process::{self, Process};
use crate::sync::lock;

/// The settings as they were at the first call. A program may set them for itself, but a driver reads them only once,
/// by the time that it has made its first context.
fn driver_settings() -> &'static DriverSettings {
    static SETTINGS: OnceLock<DriverSettings> = OnceLock::new();
    SETTINGS.get_or_init(DriverSettings::from_environment)
}

pub fn context_created(
    process: &'static Process,
    gl: &'static Gl,
    function: &str,
    handle: Handle,
    share: Handle,
    request: ContextRequest,
    native: Box<dyn NativeContext>,
) {
    let mut registry = registry::of(process);
    driver_settings();
    registry.contexts_made += 1;
    let (context, share) = (ContextId(registry.contexts_made), registry.contexts.get(&share).cloned());
    let group = share.as_ref().map(|share| lock(&share.group).clone()).unwrap_or_default();
    registry.contexts.insert(handle, Arc::new(ContextEntry::new(process, gl, context, group, native)));
    process.event(Some(function), &Event::ContextCreated { context, share: share.map(|share| share.id), request });
}

/// Joins the share groups of two contexts that both exist. A reader takes them to have shared from the start, which is
/// right if one group has had no objects, as WGL demands.
#[allow(dead_code, reason = "only WGL can do this")]
pub fn lists_shared(function: &str, context: Handle, share: Handle) {
    let Some(process) = process::current() else { return };
    let registry = registry::of(process);
    let Some((context, share)) = registry.context(context).zip(registry.context(share)) else { return };
    let mut groups = [&context, &share].map(|entry| lock(&entry.group).clone());
    groups.sort_by_key(|group| group.has_made_names.load(Relaxed));
    let [empty, kept] = groups;
    if empty.has_made_names.load(Relaxed) && !Arc::ptr_eq(&empty, &kept) {
        let reason = "both contexts had made objects already, and a replay mistakes those that had one name";
        process.gap(function, reason, "share the lists before the second context makes any object");
    }
    for mut group in registry.contexts.values().map(|entry| lock(&entry.group)).filter(|it| Arc::ptr_eq(it, &empty)) {
        *group = kept.clone();
    }
    process.event(Some(function), &Event::ListsShared { context: context.id, share: share.id });
    take_up_group();
}

fn take_up_group() {
    if let Some((entry, context)) = context::current().zip(context::current_mut()) {
        context.group = lock(&entry.group).clone();
    }
}

pub fn surface_created(
    process: &'static Process,
    function: Option<&str>,
    handle: Handle,
    kind: SurfaceKind,
    format: SurfaceFormat,
    drawable: Arc<dyn Drawable>,
) {
    if kind == SurfaceKind::Window && format.double_buffered {
        process.expects_swaps.store(true, Relaxed);
    }
    let [width, height] = drawable.measure().unwrap_or([1, 1]);
    let mut registry = registry::of(process);
    registry.surfaces_made += 1;
    let surface = SurfaceId(registry.surfaces_made);
    registry.surfaces.insert(handle, Arc::new(Surface::new(surface, kind, format, drawable, [width, height])));
    process.event(function, &Event::SurfaceCreated { surface, kind, width, height, format });
}

/// Records the end of contexts and surfaces before the real call, after which another thread may get the same handle.
pub fn destroying(function: Option<&str>, is_destroyed: &dyn Fn(Handle) -> bool) {
    let Some(process) = process::current() else { return };
    let mut registry = registry::of(process);
    let destroyed: Vec<_> = registry.contexts.extract_if(|&handle, _| is_destroyed(handle)).collect();
    let mut contexts: Vec<_> = destroyed.iter().map(|(_, entry)| entry.id).collect();
    registry.destroyed.extend(destroyed.into_iter().map(|(handle, entry)| (handle, Arc::downgrade(&entry))));
    registry.destroyed.retain(|_, entry| entry.strong_count() > 0);
    let surfaces: Vec<_> = registry.surfaces.extract_if(|&handle, _| is_destroyed(handle)).collect();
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

/// Runs before a call that flushes the current context, or that lets the program learn when its work is done.
pub fn flushing() {
    if let Some(context) = context::current_mut() {
        maps::copy_back_gpu_writes(context);
        external::flushed(context);
        frame_end::flushed(context);
    }
}

/// Each surface comes with the handle that the program gave for it.
pub fn made_current(function: Option<&str>, context: Option<Handle>, surfaces: [(Handle, usize); 2]) {
    let Some(process) = process::current() else { return };
    let registry = registry::of(process);
    let entry = context.and_then(|context| registry.context(context));
    let [draw, read] =
        surfaces.map(|(surface, _)| registry.surfaces.get(&surface).filter(|_| entry.is_some()).cloned());
    drop(registry);
    let (handles, id) = (surfaces.map(|(_, handle)| handle), entry.as_ref().map(|entry| entry.id));
    let [draw_id, read_id] = [&draw, &read].map(|surface| surface.as_ref().map(|surface| surface.id));
    // A context takes its first viewport from the size, so only one that comes back to a surface can ask the driver after.
    let is_back = |surface: &Arc<Surface>| id.is_some_and(|id| surface.last_context.swap(id.0, Relaxed) == id.0);
    let revisited = draw.clone().filter(|surface| is_back(surface) && draw_id == read_id);
    for (surface, handle) in
        [&draw, &read].into_iter().zip(handles).filter_map(|(it, handle)| Some((it.as_ref()?, handle)))
    {
        surface.current_as.store(handle, Relaxed);
        if revisited.is_none() {
            surface.refresh(process);
        }
    }
    process.event(function, &Event::MakeCurrent { context: id, draw: draw_id, read: read_id });
    context::current().iter().for_each(|left| left.activity.has_unflushed_work.store(false, Relaxed));
    context::set_current(entry);
    take_up_group();
    let Some((id, context)) = id.zip(context::current_mut()) else { return };
    context.surfaces = CurrentSurfaces::new(draw, read_id, handles);
    if context.caps.version == 0 {
        describe(id, context);
    }
    revisited.iter().for_each(|surface| drawing::follow_size(context, surface));
}

fn describe(id: ContextId, context: &mut Context) {
    context.caps = Arc::new(context.quietly(|_| Caps::query(&GL)));
    let [vendor, renderer, version] =
        [GL_VENDOR, GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name]));
    context.is_mesa = version.contains("Mesa");
    error_listener::start(context);
    let mut extensions: Vec<_> = context.caps.extensions.iter().map(String::as_str).collect();
    extensions.sort_unstable();
    let (settings, version) =
        (driver_settings().clone(), version + if usize::BITS == 32 { Driver::NARROW } else { "" });
    let driver = Driver { vendor, renderer, version, extensions: extensions.join(" "), settings };
    context.process.event(None, &Event::ContextDescribed { context: id, driver });
}

pub fn waited(function: &str) {
    if let Some(context) = context::current_mut() {
        external::flushed(context);
        context.process.event(Some(function), &Event::Waited);
    }
}

/// Runs after a call that gave the bound texture the contents of a pixmap.
pub fn texture_bound(function: &str, target: u32) {
    if let Some(context) = context::current_mut().filter(|context| !context.primitives.inside) {
        external::attached(context, function, target);
    }
}

pub fn driver_has_context(gl: &Gl) -> bool {
    gl.call(Cmd::glGetString, &[GL_VERSION]) != 0
}

/// Reports a gap if the driver has a context on a thread where we saw none made current.
pub fn check_for_unseen_context(process: &Process, gl: &Gl, cmd: Cmd) {
    if driver_has_context(gl) {
        let [reason, advice] = crate::platform::CONTEXT_ADVICE;
        process.gap(cmd.name(), reason, advice);
    }
}
