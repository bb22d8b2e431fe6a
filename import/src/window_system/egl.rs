//! The EGL calls that matter to a replay.

use glreel_stream::event::{ContextRequest, Event, ImageSource, SurfaceKind};

use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field, attribute, attributes};
use crate::{trace::Call, translator::Translator};

const EGL_NONE: u32 = 0x3038;
const EGL_HEIGHT: u32 = 0x3056;
const EGL_WIDTH: u32 = 0x3057;
const EGL_TEXTURE_RGBA: u32 = 0x305E;
const EGL_TEXTURE_FORMAT: u32 = 0x3080;
const EGL_SINGLE_BUFFER: u32 = 0x3085;
const EGL_RENDER_BUFFER: u32 = 0x3086;
const EGL_GL_COLORSPACE_SRGB: u32 = 0x3089;
const EGL_GL_COLORSPACE: u32 = 0x309D;
const EGL_OPENGL_API: u64 = 0x30A2;
const EGL_CONDITION_SATISFIED: u64 = 0x30F6;

pub fn translate(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    // Every call that names a configuration, context, surface or image has it after the display.
    let handle = call.integer(1);
    match function {
        "eglCreateContext" => {
            let is_gles = !translator.windows.thread.1.binds_desktop_gl;
            let request = ContextRequest::of_egl(|key| attribute(call.arg(3), EGL_NONE, key), is_gles);
            contexts::create(translator, call, call.integer(2), request, Some(ConfigId::Handle(handle)))
        }
        "eglDestroyContext" => contexts::destroy(translator, handle),
        "eglCreateWindowSurface"
        | "eglCreatePlatformWindowSurface"
        | "eglCreatePlatformWindowSurfaceEXT"
        | "eglCreatePixmapSurface"
        | "eglCreatePlatformPixmapSurface"
        | "eglCreatePlatformPixmapSurfaceEXT"
        | "eglCreatePbufferSurface" => create_surface(translator, call, function),
        "eglDestroySurface" => surfaces::destroy(translator, handle),
        "eglMakeCurrent" if call.succeeded() => {
            contexts::make_current(translator, function, call.integer(3), [handle, call.integer(2)])
        }
        "eglReleaseThread" => {
            translator.windows.thread.1.binds_desktop_gl = false;
            contexts::make_current(translator, function, 0, [0; 2])
        }
        "eglSwapBuffers"
        | "eglSwapBuffersWithDamageKHR"
        | "eglSwapBuffersWithDamageEXT"
        | "eglSwapBuffersRegionNOK" => surfaces::swap(translator, handle),
        "eglPostSubBufferNV" => surfaces::swap_part(translator, call),
        "eglWaitClient" | "eglWaitGL" => Some(Event::Waited),
        "eglClientWaitSync" | "eglClientWaitSyncKHR" => {
            (call.result().integer() == EGL_CONDITION_SATISFIED).then_some(Event::Waited)
        }
        "eglCreateImage" | "eglCreateImageKHR" => create_image(translator, call),
        "eglDestroyImage" | "eglDestroyImageKHR" => {
            translator.windows.shared_images.remove(&handle);
            Some(Event::ImageDestroyed { image: handle })
        }
        "eglBindTexImage" if call.succeeded() => surfaces::bind_pbuffer(translator, function, handle),
        _ => follow(translator, call, function).and(None),
    }
}

/// Follows a call that becomes no event.
fn follow(translator: &mut Translator, call: &Call, function: &str) -> Option<()> {
    let (configs, handle, key) = (&mut translator.lookahead.configs, call.integer(1), call.integer(2) as u32);
    match function {
        "eglTerminate" => terminate(translator, call.integer(0)),
        _ if !call.succeeded() => {}
        "eglBindAPI" => translator.windows.thread.1.binds_desktop_gl = call.integer(0) == EGL_OPENGL_API,
        "eglChooseConfig" => {
            let offered = call.arg(2).integers().take(call.output(4)? as usize).map(ConfigId::Handle);
            configs.offer(offered, attributes(call.arg(1), EGL_NONE).filter_map(Field::of));
        }
        "eglGetConfigAttrib" => configs.learn(ConfigId::Handle(handle), Field::of((key, call.output(3)? as u32))),
        "eglQuerySurface" => surfaces::measure(translator, call, [EGL_WIDTH, EGL_HEIGHT])?,
        _ => {}
    }
    Some(())
}

fn create_surface(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let kind = SurfaceKind::of_egl(function);
    let get = |key| attribute(call.arg(if kind == SurfaceKind::Pbuffer { 2 } else { 3 }), EGL_NONE, key);
    let request = SurfaceRequest {
        kind,
        config: Some(ConfigId::Handle(call.integer(1))),
        size: (kind == SurfaceKind::Pbuffer).then(|| [EGL_WIDTH, EGL_HEIGHT].map(|key| get(key).unwrap_or(0))),
        display: call.integer(0),
        texture_alpha: Some(get(EGL_TEXTURE_FORMAT) == Some(EGL_TEXTURE_RGBA)),
        srgb: Some(get(EGL_GL_COLORSPACE) == Some(EGL_GL_COLORSPACE_SRGB)),
        double_buffered: Some(kind == SurfaceKind::Window && get(EGL_RENDER_BUFFER) != Some(EGL_SINGLE_BUFFER)),
    };
    surfaces::create(translator, call.result().integer(), request)
}

fn terminate(translator: &mut Translator, display: u64) {
    let windows = &mut translator.windows;
    let contexts = windows.context_handles.extract_if(|_, &mut at| windows.contexts[at].display == display);
    let mut contexts: Vec<_> = contexts.map(|(_, at)| windows.contexts[at].id).collect();
    let surfaces = windows.surface_handles.extract_if(|_, id| windows.surfaces[id.0 as usize - 1].display == display);
    let mut surfaces: Vec<_> = surfaces.map(|(_, id)| id).collect();
    contexts.sort_unstable();
    surfaces.sort_unstable();
    contexts.into_iter().for_each(|context| translator.note(&Event::ContextDestroyed { context }));
    surfaces.into_iter().for_each(|surface| translator.note(&Event::SurfaceDestroyed { surface }));
}

fn create_image(translator: &mut Translator, call: &Call) -> Option<Event> {
    let image = call.succeeded().then(|| call.result().integer())?;
    let source = translator.windows.context_by_handle(call.integer(1)).and_then(|context| {
        let get = |key| attribute(call.arg(4), EGL_NONE, key);
        ImageSource::of_egl(context.id, call.integer(2) as u32, call.integer(3) as u32, get)
    });
    translator.windows.shared_images.extend(source.map(|_| image));
    Some(Event::ImageCreated { image, source })
}
