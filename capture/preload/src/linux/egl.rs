//! The EGL hooks. Displays, configurations, contexts and surfaces are all passed on as plain numbers.
//!
//! Our own EGL calls follow only a call that succeeded, so `eglGetError` still tells the program the truth.

use std::sync::Arc;

use glreel_gl_api::Slot;
use glreel_stream::event::{ContextRequest, Event, ImageSource, SurfaceFormat, SurfaceKind};

use super::egl_contexts::{EGL_NONE, EGL_OPENGL_ES_API, EglContext};
use super::{connection::connected, real::FUNCTIONS};
use crate::context::surface::{Drawable, Handle};
use crate::record::window::{self, destroying, flushing, made_current, registry, waited};
use crate::{hooks::window_system::attribute, process, record::window::frame_end::swapping};

const EGL_ALPHA_SIZE: i32 = 0x3021;
const EGL_BLUE_SIZE: i32 = 0x3022;
const EGL_GREEN_SIZE: i32 = 0x3023;
const EGL_RED_SIZE: i32 = 0x3024;
const EGL_DEPTH_SIZE: i32 = 0x3025;
const EGL_STENCIL_SIZE: i32 = 0x3026;
const EGL_SAMPLES: i32 = 0x3031;
const EGL_HEIGHT: i32 = 0x3056;
const EGL_WIDTH: i32 = 0x3057;
const EGL_TEXTURE_FORMAT: i32 = 0x3080;
const EGL_TEXTURE_RGBA: u32 = 0x305E;
const EGL_RENDER_BUFFER: i32 = 0x3086;
const EGL_BACK_BUFFER: u32 = 0x3084;
const EGL_COLOR_COMPONENT_TYPE: i32 = 0x3339;
const EGL_COLOR_COMPONENT_TYPE_FLOAT: u32 = 0x333B;
const EGL_GL_COLORSPACE: u32 = 0x309D;
const EGL_GL_COLORSPACE_SRGB: u32 = 0x3089;
const EGL_CONDITION_SATISFIED: i32 = 0x30F6;

mod real {
    real_functions! {
        crate::linux::real::find_real;
        fn eglQueryAPI() -> u32;
        fn eglGetError() -> i32;
        fn eglGetConfigAttrib(display: usize, config: usize, attribute: i32, value: *mut u32) -> u32;
        fn eglQuerySurface(display: usize, surface: usize, attribute: i32, value: *mut u32) -> u32;
    }
}

fn ask(
    getter: unsafe fn(usize, usize, i32, *mut u32) -> u32,
    display: usize,
    object: usize,
    attribute: i32,
) -> Option<u32> {
    let mut value = 0;
    // SAFETY: EGL checks its handles. Taking the error of a failed question leaves success, as the program expects.
    unsafe {
        if getter(display, object, attribute, &mut value) == 0 {
            real::eglGetError();
            return None;
        }
    }
    Some(value)
}

fn handle_of(display: usize, value: usize) -> Handle {
    Handle { display: Some(display), value }
}

struct EglSurface {
    display: usize,
    surface: usize,
}

impl Drawable for EglSurface {
    fn measure(&self) -> Option<[u32; 2]> {
        let side = |attribute| ask(real::eglQuerySurface, self.display, self.surface, attribute);
        Some([side(EGL_WIDTH)?, side(EGL_HEIGHT)?])
    }

    /// On Wayland, EGL gives the old size until drawing has made it take a new buffer.
    fn resizes_by_drawing(&self) -> bool {
        true
    }
}

fn created(function: &str, context: usize, display: usize, config: usize, share: usize, attributes: *const i32) {
    let Some(process) = (context != 0).then(connected).flatten() else { return };
    // SAFETY: it has no preconditions.
    let is_gles = unsafe { real::eglQueryAPI() } == EGL_OPENGL_ES_API;
    let request = ContextRequest::of_egl(|key| attribute(attributes, EGL_NONE, key), is_gles);
    window::context_created(
        process,
        &FUNCTIONS,
        function,
        handle_of(display, context),
        handle_of(display, share),
        request,
        Box::new(EglContext::new(display, context, config, attributes)),
    );
}

fn surface_created<T: Slot>(function: &str, surface: usize, display: usize, config: usize, attributes: *const T) {
    let Some(process) = (surface != 0).then(connected).flatten() else { return };
    let kind = SurfaceKind::of_egl(function);
    let get = |attribute| ask(real::eglGetConfigAttrib, display, config, attribute).unwrap_or(0);
    let renders_to_back = ask(real::eglQuerySurface, display, surface, EGL_RENDER_BUFFER) == Some(EGL_BACK_BUFFER);
    let format = SurfaceFormat {
        red: get(EGL_RED_SIZE),
        green: get(EGL_GREEN_SIZE),
        blue: get(EGL_BLUE_SIZE),
        alpha: get(EGL_ALPHA_SIZE),
        depth: get(EGL_DEPTH_SIZE),
        stencil: get(EGL_STENCIL_SIZE),
        accumulation: 0,
        samples: get(EGL_SAMPLES),
        float: get(EGL_COLOR_COMPONENT_TYPE) == EGL_COLOR_COMPONENT_TYPE_FLOAT,
        srgb: attribute(attributes, EGL_NONE, EGL_GL_COLORSPACE) == Some(EGL_GL_COLORSPACE_SRGB),
        double_buffered: kind == SurfaceKind::Window && renders_to_back,
    };
    let drawable = Arc::new(EglSurface { display, surface });
    window::surface_created(process, Some(function), handle_of(display, surface), kind, format, drawable);
}

fn image_created<T: Slot>(
    function: &str,
    image: usize,
    context: Handle,
    target: u32,
    name: usize,
    attributes: *const T,
) {
    let (Some(process), image) = (connected().filter(|_| image != 0), image as u64) else { return };
    let mut registry = registry::of(process);
    let get = |key| attribute(attributes, EGL_NONE, key);
    let source = registry.contexts.get(&context).and_then(|it| ImageSource::of_egl(it.id, target, name as u32, get));
    registry.images.insert(image, source.is_none());
    process.event(Some(function), &Event::ImageCreated { image, source });
}

fn destroying_image(function: &str, image: u64) {
    if let Some(process) = process::current() {
        registry::of(process).images.remove(&image);
        process.event(Some(function), &Event::ImageDestroyed { image });
    }
}

fn destroy(function: &str, display: usize, handle: usize) {
    destroying(Some(function), &|other| other == handle_of(display, handle));
}

fn make_current(function: &str, succeeded: u32, display: usize, [context, draw, read]: [usize; 3]) {
    if succeeded != 0 {
        let known = |handle| handle_of(display, handle);
        made_current(Some(function), (context != 0).then(|| known(context)), [draw, read].map(|it| (known(it), it)));
    }
}

fn swap(function: &str, display: usize, handle: usize) {
    swapping(function, handle_of(display, handle), None);
}

fn pbuffer_bound(function: &str, display: usize, handle: usize) {
    let Some(process) = process::current() else { return };
    let alpha = ask(real::eglQuerySurface, display, handle, EGL_TEXTURE_FORMAT) == Some(EGL_TEXTURE_RGBA);
    if let Some(surface) = registry::of(process).surfaces.get(&handle_of(display, handle)) {
        process.event(Some(function), &Event::SurfaceBound { surface: surface.id, alpha });
    }
}

fn sync_waited(function: &str, status: i32) {
    if status == EGL_CONDITION_SATISFIED {
        waited(function);
    }
}

fn stream_consumed(function: &str, succeeded: u32) {
    if succeeded != 0 {
        let reason = "it gives a texture the images of an EGLStream, which are not recorded";
        process::gap(
            function,
            reason,
            "make the program upload its images, or take them from the stream as EGL images",
        );
    }
}

hooks! {
    fn [eglCreateContext](display: usize, config: usize, share: usize, attributes: *const i32) -> usize {
        after: |function, context| created(function, context, display, config, share, attributes),
    }
    fn [eglDestroyContext](display: usize, context: usize) -> u32 {
        before: |function| destroy(function, display, context),
    }
    fn [eglTerminate](display: usize) -> u32 {
        before: |function| destroying(Some(function), &|handle| handle.display == Some(display)),
    }

    fn [eglCreateWindowSurface, eglCreatePlatformWindowSurfaceEXT, eglCreatePixmapSurface,
        eglCreatePlatformPixmapSurfaceEXT, eglCreateStreamProducerSurfaceKHR]
        (display: usize, config: usize, window: usize, attributes: *const i32) -> usize {
        after: |function, surface| surface_created(function, surface, display, config, attributes),
    }
    fn [eglCreatePlatformWindowSurface, eglCreatePlatformPixmapSurface]
        (display: usize, config: usize, window: usize, attributes: *const isize) -> usize {
        after: |function, surface| surface_created(function, surface, display, config, attributes),
    }
    fn [eglCreatePbufferSurface](display: usize, config: usize, attributes: *const i32) -> usize {
        after: |function, surface| surface_created(function, surface, display, config, attributes),
    }
    fn [eglCreatePbufferFromClientBuffer](display: usize, kind: u32, buffer: usize, config: usize, attributes: *const i32) -> usize {
        after: |function, surface| if surface != 0 {
            surface_created(function, surface, display, config, attributes);
            process::gap(function, "what another API draws into its surface is not recorded", "draw with GL alone");
        },
    }
    fn [eglDestroySurface](display: usize, surface: usize) -> u32 {
        before: |function| destroy(function, display, surface),
    }

    fn [eglMakeCurrent](display: usize, draw: usize, read: usize, context: usize) -> u32 {
        before: |_| flushing(),
        after: |function, succeeded| make_current(function, succeeded, display, [context, draw, read]),
    }
    fn [eglReleaseThread]() -> u32 {
        before: |_| flushing(),
        // The call leaves a GLX context current.
        after: |function, succeeded| make_current(function, succeeded & u32::from(!window::driver_has_context(&FUNCTIONS)), 0, [0; 3]),
    }

    fn [eglSwapBuffers](display: usize, surface: usize) -> u32 { before: |function| swap(function, display, surface), }
    fn [eglSwapBuffersWithDamageKHR, eglSwapBuffersWithDamageEXT]
        (display: usize, surface: usize, rectangles: *const i32, count: i32) -> u32 {
        before: |function| swap(function, display, surface),
    }
    fn [eglSwapBuffersRegionNOK](display: usize, surface: usize, count: i32, rectangles: *const i32) -> u32 {
        before: |function| swap(function, display, surface),
    }
    fn [eglPostSubBufferNV](display: usize, surface: usize, x: i32, y: i32, width: i32, height: i32) -> u32 {
        before: |function| swapping(function, handle_of(display, surface), Some([x, y, width, height])),
    }

    fn [eglWaitClient, eglWaitGL]() -> u32 { before: |_| flushing(), after: |function, _| waited(function), }
    fn [eglWaitNative](engine: i32) -> u32 { before: |_| flushing(), }
    fn [eglCreateSync](display: usize, kind: u32, attributes: *const isize) -> usize { before: |_| flushing(), }
    fn [eglCreateSyncKHR, eglCreateFenceSyncNV]
        (display: usize, kind: u32, attributes: *const i32) -> usize { before: |_| flushing(), }
    fn [eglClientWaitSync, eglClientWaitSyncKHR]
        (display: usize, sync: usize, flags: i32, timeout: u64) -> i32 { after: sync_waited, }

    fn [eglCreateImage](display: usize, context: usize, target: u32, buffer: usize, attributes: *const isize) -> usize {
        after: |function, image| image_created(function, image, handle_of(display, context), target, buffer, attributes),
    }
    fn [eglCreateImageKHR](display: usize, context: usize, target: u32, buffer: usize, attributes: *const i32) -> usize {
        after: |function, image| image_created(function, image, handle_of(display, context), target, buffer, attributes),
    }
    fn [eglDestroyImage, eglDestroyImageKHR]
        (display: usize, image: usize) -> u32 { before: |function| destroying_image(function, image as u64), }
    fn [eglStreamConsumerGLTextureExternalKHR](display: usize, stream: usize) -> u32 { after: stream_consumed, }
    fn [eglStreamConsumerGLTextureExternalAttribsNV](display: usize, stream: usize, attributes: *const isize) -> u32 {
        after: stream_consumed,
    }
    fn [eglStreamAcquireImageNV](display: usize, stream: usize, image: *mut usize, sync: usize) -> u32 {
        before: |_| flushing(),
    }
    fn [eglBindTexImage](display: usize, surface: usize, buffer: i32) -> u32 {
        after: |function, succeeded| if succeeded != 0 { pbuffer_bound(function, display, surface) },
    }
}
