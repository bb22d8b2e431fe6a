//! The GLX hooks. Displays, configurations, contexts and drawables are all passed on as plain numbers.

use std::sync::Arc;

use glreel_gl_api::enums::{GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE};
use glreel_stream::event::{ContextRequest, SurfaceFormat, SurfaceKind};

use super::x_windows::{self, handle_of};
use super::{connection::connected, real::FUNCTIONS};
use super::{fonts, glx_contexts::Config, glx_contexts::GlxContext, x11};
use crate::record::window::{self, flushing, made_current, registry, texture_bound, waited};
use crate::{context, process};
use crate::{context::surface::Drawable, hooks::window_system::attribute, record::window::frame_end::swapping};

const GLX_DOUBLEBUFFER: i32 = 5;
const GLX_RED_SIZE: i32 = 8;
const GLX_DEPTH_SIZE: i32 = 12;
const GLX_STENCIL_SIZE: i32 = 13;
const GLX_ACCUM_RED_SIZE: i32 = 14;
const GLX_SAMPLES: i32 = 100_001;
const GLX_RENDER_TYPE: i32 = 0x8011;
const GLX_RGBA_FLOAT_BITS: u32 = 0x4 | 0x8;
const GLX_FRAMEBUFFER_SRGB_CAPABLE: i32 = 0x20B2;
const GLX_WIDTH: i32 = 0x801D;
const GLX_HEIGHT: i32 = 0x801E;
const GLX_SCREEN: i32 = 0x800C;
const GLX_TEXTURE_TARGET: i32 = 0x20D6;
const GLX_TEXTURE_RECTANGLE: u32 = 0x20DD;

mod real {
    real_functions! {
        crate::linux::real::find_real;
        fn glXGetConfig(display: usize, visual: usize, attribute: i32, value: *mut u32) -> i32;
        fn glXGetFBConfigAttrib(display: usize, config: usize, attribute: i32, value: *mut u32) -> i32;
        fn glXQueryDrawable(display: usize, drawable: usize, attribute: i32, value: *mut u32) -> ();
        fn glXQueryContext(display: usize, context: usize, attribute: i32, value: *mut u32) -> i32;
        fn glXGetCurrentDisplay() -> usize;
    }
}

fn current_display() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { real::glXGetCurrentDisplay() }
}

/// Asks about something that the program has just passed to GLX with success.
fn ask<R>(getter: unsafe fn(usize, usize, i32, *mut u32) -> R, display: usize, object: usize, attribute: i32) -> u32 {
    let mut value = 0;
    // SAFETY: GLX has accepted the display and the object.
    unsafe { getter(display, object, attribute, &mut value) };
    value
}

fn format(display: usize, config: Config) -> Option<SurfaceFormat> {
    let (getter, config): (unsafe fn(_, _, _, _) -> _, _) = match config {
        Config::Visual(visual) => (real::glXGetConfig, visual),
        Config::Framebuffer(config) => (real::glXGetFBConfigAttrib, config),
    };
    let get = |attribute| ask(getter, display, config, attribute);
    (config != 0).then(|| SurfaceFormat {
        red: get(GLX_RED_SIZE),
        green: get(GLX_RED_SIZE + 1),
        blue: get(GLX_RED_SIZE + 2),
        alpha: get(GLX_RED_SIZE + 3),
        depth: get(GLX_DEPTH_SIZE),
        stencil: get(GLX_STENCIL_SIZE),
        accumulation: get(GLX_ACCUM_RED_SIZE),
        samples: get(GLX_SAMPLES),
        float: get(GLX_RENDER_TYPE) & GLX_RGBA_FLOAT_BITS != 0,
        srgb: get(GLX_FRAMEBUFFER_SRGB_CAPABLE) != 0,
        double_buffered: get(GLX_DOUBLEBUFFER) != 0,
    })
}

fn created(function: &str, context: usize, display: usize, config: Config, share: usize, attributes: *const i32) {
    let Some(process) = (context != 0).then(connected).flatten() else { return };
    let request = ContextRequest::of_arb(|key| attribute(attributes, 0, key));
    let native = Box::new(GlxContext::new(display, context, config, format(display, config), attributes));
    window::context_created(process, &FUNCTIONS, function, handle_of(context), handle_of(share), request, native);
    x_windows::used(process, display, context);
}

/// `drawable` is the X window or pixmap behind the new surface.
fn surface_created(function: &str, surface: usize, kind: SurfaceKind, display: usize, config: Config, drawable: usize) {
    let Some(process) = (surface != 0).then(connected).flatten() else { return };
    let native: Arc<dyn Drawable> = match kind {
        SurfaceKind::Pbuffer => {
            Arc::new([GLX_WIDTH, GLX_HEIGHT].map(|side| ask(real::glXQueryDrawable, display, surface, side)))
        }
        _ => x_windows::new_drawable(process, display, surface, drawable),
    };
    window::surface_created(
        process,
        Some(function),
        handle_of(surface),
        kind,
        format(display, config).unwrap_or_default(),
        native,
    );
    x_windows::used(process, display, surface);
    if kind == SurfaceKind::Window {
        x_windows::window_made(process, display, surface, drawable);
    }
}

/// GLX takes a plain X window too, which then has the context's configuration or, failing that, its own visual's.
fn adopt_window(display: usize, window: usize, context: usize) -> Option<()> {
    let process = process::current().filter(|_| window != 0)?;
    let of_context = registry::of(process).context(handle_of(context))?.native.format();
    if x_windows::is_known(process, display, window, of_context) {
        x_windows::used(process, display, window);
        return Some(());
    }
    let visual = x11::visual(display, window);
    let format = of_context.or_else(|| {
        // An XVisualInfo, of which GLX reads only the visual's id and its screen.
        let screen = ask(real::glXQueryContext, display, context, GLX_SCREEN);
        let info: [usize; 10] = [0, visual? as usize, screen as usize, 0, 0, 0, 0, 0, 0, 0];
        format(display, Config::Visual(info.as_ptr() as usize))
    })?;
    let drawable = x_windows::new_drawable(process, display, window, window);
    window::surface_created(process, None, handle_of(window), SurfaceKind::Window, format, drawable);
    x_windows::used(process, display, window);
    x_windows::window_made(process, display, window, window);
    visual.map(|visual| x_windows::adopted(process, window, visual))
}

fn make_current(function: &str, succeeded: i32, display: usize, draw: usize, read: usize, context: usize) {
    if succeeded != 0 {
        adopt_window(display, draw, context);
        adopt_window(display, if read == draw { 0 } else { read }, context);
        made_current(
            Some(function),
            (context != 0).then_some(handle_of(context)),
            [draw, read].map(|it| (handle_of(it), it)),
        );
    }
}

fn destroy(function: &str, handle: usize) {
    x_windows::destroying(Some(function), &[handle]);
}

hooks! {
    fn [glXCreateContext](display: usize, visual: usize, share: usize, direct: i32) -> usize {
        after: |function, context| created(function, context, display, Config::Visual(visual), share, std::ptr::null()),
    }
    fn [glXCreateNewContext, glXCreateContextWithConfigSGIX]
        (display: usize, config: usize, kind: i32, share: usize, direct: i32) -> usize {
        after: |function, context| created(function, context, display, Config::Framebuffer(config), share, std::ptr::null()),
    }
    fn [glXCreateContextAttribsARB](display: usize, config: usize, share: usize, direct: i32, attributes: *const i32) -> usize {
        after: |function, context| created(function, context, display, Config::Framebuffer(config), share, attributes),
    }
    fn [glXDestroyContext](display: usize, context: usize) -> () { before: |function| destroy(function, context), }

    fn [glXCreateWindow](display: usize, config: usize, window: usize, attributes: *const i32) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Window, display, Config::Framebuffer(config), window),
    }
    fn [glXCreatePixmap](display: usize, config: usize, pixmap: usize, attributes: *const i32) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Pixmap, display, Config::Framebuffer(config), pixmap),
    }
    fn [glXCreateGLXPixmapWithConfigSGIX](display: usize, config: usize, pixmap: usize) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Pixmap, display, Config::Framebuffer(config), pixmap),
    }
    fn [glXCreateGLXPixmap](display: usize, visual: usize, pixmap: usize) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Pixmap, display, Config::Visual(visual), pixmap),
    }
    fn [glXCreatePbuffer](display: usize, config: usize, attributes: *const i32) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Pbuffer, display, Config::Framebuffer(config), 0),
    }
    fn [glXCreateGLXPbufferSGIX](display: usize, config: usize, width: u32, height: u32, attributes: *const i32) -> usize {
        after: |function, new| surface_created(function, new, SurfaceKind::Pbuffer, display, Config::Framebuffer(config), 0),
    }
    fn [glXDestroyWindow, glXDestroyPixmap, glXDestroyGLXPixmap, glXDestroyPbuffer, glXDestroyGLXPbufferSGIX]
        (display: usize, surface: usize) -> () { before: |function| destroy(function, surface), }

    fn [glXMakeCurrent](display: usize, surface: usize, context: usize) -> i32 {
        before: |_| flushing(),
        after: |function, succeeded| make_current(function, succeeded, display, surface, surface, context),
    }
    fn [glXMakeContextCurrent, glXMakeCurrentReadSGI](display: usize, draw: usize, read: usize, context: usize) -> i32 {
        before: |_| flushing(),
        after: |function, succeeded| make_current(function, succeeded, display, draw, read, context),
    }

    fn [glXSwapBuffers](display: usize, surface: usize) -> () {
        before: |function| swapping(function, handle_of(surface), None),
    }
    fn [glXSwapBuffersMscOML](display: usize, surface: usize, target: i64, divisor: i64, remainder: i64) -> i64 {
        before: |function| swapping(function, handle_of(surface), None),
    }
    fn [glXCopySubBufferMESA](display: usize, surface: usize, x: i32, y: i32, width: i32, height: i32) -> () {
        before: |function| swapping(function, handle_of(surface), Some([x, y, width, height])),
    }
    fn [glXWaitGL]() -> () { before: |_| flushing(), after: |function, ()| waited(function), }

    fn [glXBindTexImageEXT](display: usize, pixmap: usize, buffer: i32, attributes: *const i32) -> () {
        after: |function, ()| {
            let rectangle = ask(real::glXQueryDrawable, display, pixmap, GLX_TEXTURE_TARGET) == GLX_TEXTURE_RECTANGLE;
            texture_bound(function, if rectangle { GL_TEXTURE_RECTANGLE } else { GL_TEXTURE_2D });
        },
    }
    fn [glXUseXFont](font: usize, first: i32, count: i32, base: i32) -> () {
        after: |_, ()| {
            if let Some(context) = context::current_mut().filter(|context| !context.primitives.is_compiling()) {
                fonts::record_lists(context, current_display(), font, first as u32, count.max(0) as u32, base as u32);
            }
        },
    }
    fn [glXCopyContext](display: usize, from: usize, to: usize, mask: usize) -> () {
        after: |function, ()| process::gap(function, "the state that it copies is not replayed", "set the state with GL calls"),
    }
}
