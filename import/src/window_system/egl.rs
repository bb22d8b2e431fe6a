//! The EGL calls that matter to a replay.

use glreel_stream::event::{ContextRequest, Event, ImageSource, SurfaceKind};

use super::attributes::{attribute, attributes};
use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field};
use crate::trace::Call;
use crate::translator::{Handler, Translator};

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

pub fn handler(function: &str) -> Option<Handler> {
    Some(match function {
        "eglBindAPI" => |translator, call, _| {
            translator.windows.thread.1.binds_desktop_gl =
                call.succeeded().then(|| call.integer(0) == EGL_OPENGL_API)?;
            None
        },
        "eglChooseConfig" => |translator, call, _| {
            let count = call.arg(4).first().filter(|_| call.succeeded())?.integer() as usize;
            let request = attributes(call.arg(1), EGL_NONE).filter_map(Field::of);
            translator.lookahead.configs.offer(call.arg(2).integers().take(count).map(ConfigId::Handle), request);
            None
        },
        "eglGetConfigAttrib" => |translator, call, _| {
            let answer = (call.integer(2) as u32, call.arg(3).first().filter(|_| call.succeeded())?.integer() as u32);
            translator.lookahead.configs.learn(ConfigId::Handle(call.integer(1)), Field::of(answer));
            None
        },
        "eglCreateContext" => |translator, call, _| {
            let is_gles = !translator.windows.thread.1.binds_desktop_gl;
            let request = ContextRequest::of_egl(|key| attribute(call.arg(3), EGL_NONE, key), is_gles);
            contexts::create(translator, call, call.integer(2), request, Some(ConfigId::Handle(call.integer(1))))
        },
        "eglDestroyContext" => |translator, call, _| contexts::destroy(translator, call.integer(1)),
        "eglCreateWindowSurface"
        | "eglCreatePlatformWindowSurface"
        | "eglCreatePlatformWindowSurfaceEXT"
        | "eglCreatePixmapSurface"
        | "eglCreatePlatformPixmapSurface"
        | "eglCreatePlatformPixmapSurfaceEXT"
        | "eglCreatePbufferSurface" => create_surface,
        "eglDestroySurface" => |translator, call, _| surfaces::destroy(translator, call.integer(1)),
        "eglQuerySurface" => |translator, call, _| {
            let axis = [EGL_WIDTH, EGL_HEIGHT].iter().position(|&key| key == call.integer(2) as u32)?;
            surfaces::measure(
                translator,
                call.integer(1),
                axis,
                call.arg(3).first().filter(|_| call.succeeded())?.integer() as u32,
            );
            None
        },
        "eglTerminate" => terminate,
        "eglMakeCurrent" => |translator, call, function| {
            let surfaces = [call.integer(1), call.integer(2)];
            call.succeeded().then(|| contexts::make_current(translator, function, call.integer(3), surfaces))?
        },
        "eglReleaseThread" => |translator, _, function| {
            translator.windows.thread.1.binds_desktop_gl = false;
            contexts::make_current(translator, function, 0, [0; 2])
        },
        "eglSwapBuffers"
        | "eglSwapBuffersWithDamageKHR"
        | "eglSwapBuffersWithDamageEXT"
        | "eglSwapBuffersRegionNOK" => |translator, call, _| surfaces::swap(translator, call.integer(1)),
        "eglPostSubBufferNV" => |translator, call, _| surfaces::swap_part(translator, call),
        "eglWaitClient" | "eglWaitGL" => |_, _, _| Some(Event::Waited),
        "eglClientWaitSync" | "eglClientWaitSyncKHR" => {
            |_, call, _| (call.result().integer() == EGL_CONDITION_SATISFIED).then_some(Event::Waited)
        }
        "eglCreateImage" | "eglCreateImageKHR" => create_image,
        "eglDestroyImage" | "eglDestroyImageKHR" => |translator, call, _| {
            translator.windows.shared_images.remove(&call.integer(1));
            Some(Event::ImageDestroyed { image: call.integer(1) })
        },
        "eglBindTexImage" => |translator, call, function| {
            call.succeeded().then(|| surfaces::bind_pbuffer(translator, function, call.integer(1)))?
        },
        _ => return None,
    })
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

fn terminate(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let (windows, display) = (&mut translator.windows, call.integer(0));
    let contexts = windows.context_handles.extract_if(|_, &mut at| windows.contexts[at].display == display);
    let mut contexts: Vec<_> = contexts.map(|(_, at)| windows.contexts[at].id).collect();
    let surfaces = windows.surface_handles.extract_if(|_, id| windows.surfaces[id.0 as usize - 1].display == display);
    let mut surfaces: Vec<_> = surfaces.map(|(_, id)| id).collect();
    contexts.sort_unstable();
    surfaces.sort_unstable();
    contexts.into_iter().for_each(|context| translator.note(&Event::ContextDestroyed { context }));
    surfaces.into_iter().for_each(|surface| translator.note(&Event::SurfaceDestroyed { surface }));
    None
}

fn create_image(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let image = call.succeeded().then(|| call.result().integer())?;
    let source = translator.windows.context_by_handle(call.integer(1)).and_then(|context| {
        let get = |key| attribute(call.arg(4), EGL_NONE, key);
        ImageSource::of_egl(context.id, call.integer(2) as u32, call.integer(3) as u32, get)
    });
    translator.windows.shared_images.extend(source.map(|_| image));
    Some(Event::ImageCreated { image, source })
}
