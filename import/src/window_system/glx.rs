//! The GLX calls that matter to a replay.

use glreel_stream::event::{ContextRequest, Event, SurfaceKind};

use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field, attribute, attributes};
use crate::trace::{Call, Value};
use crate::translator::Translator;

const GLX_DOUBLEBUFFER: u32 = 5;
/// `glXChooseVisual` takes these with no value: `GLX_USE_GL`, `GLX_RGBA`, `GLX_DOUBLEBUFFER` and `GLX_STEREO`.
const FLAGS: [u32; 4] = [1, 4, GLX_DOUBLEBUFFER, 6];
const GLX_WIDTH: u32 = 0x801D;
const GLX_HEIGHT: u32 = 0x801E;
const GLX_PBUFFER_HEIGHT: u32 = 0x8040;
const GLX_PBUFFER_WIDTH: u32 = 0x8041;

pub fn translate(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    // Every call that names a context or a surface has it after the display.
    let handle = call.integer(1);
    match function {
        "glXCreateContext"
        | "glXCreateNewContext"
        | "glXCreateContextWithConfigSGIX"
        | "glXCreateContextAttribsARB" => create_context(translator, call, function),
        "glXDestroyContext" => contexts::destroy(translator, handle),
        "glXCreateWindow"
        | "glXCreatePixmap"
        | "glXCreateGLXPixmap"
        | "glXCreateGLXPixmapWithConfigSGIX"
        | "glXCreatePbuffer"
        | "glXCreateGLXPbufferSGIX" => create_surface(translator, call, function),
        "glXDestroyWindow"
        | "glXDestroyPixmap"
        | "glXDestroyGLXPixmap"
        | "glXDestroyPbuffer"
        | "glXDestroyGLXPbufferSGIX" => surfaces::destroy(translator, handle),
        "glXMakeCurrent" if call.succeeded() => {
            contexts::make_current(translator, function, call.integer(2), [handle; 2])
        }
        "glXMakeContextCurrent" | "glXMakeCurrentReadSGI" if call.succeeded() => {
            contexts::make_current(translator, function, call.integer(3), [handle, call.integer(2)])
        }
        "glXSwapBuffers" | "glXSwapBuffersMscOML" => surfaces::swap(translator, handle),
        "glXCopySubBufferMESA" => surfaces::swap_part(translator, call),
        "glXWaitGL" => Some(Event::Waited),
        _ => follow(translator, call, function).and(None),
    }
}

/// Follows a call that becomes no event.
fn follow(translator: &mut Translator, call: &Call, function: &str) -> Option<()> {
    let configs = &mut translator.lookahead.configs;
    // The queries of a configuration return 0 for success.
    let answer =
        || Field::of((call.integer(2) as u32, call.output(3).filter(|_| call.result().integer() == 0)? as u32));
    match function {
        "glXChooseVisual" => configs.offer([visual(call.result())], visual_request(call.arg(2))),
        "glXChooseFBConfig" | "glXChooseFBConfigSGIX" => {
            let request = attributes(call.arg(2), 0).filter_map(Field::of);
            configs.offer(call.result().integers().map(ConfigId::Handle), request);
        }
        "glXGetConfig" => configs.learn(visual(call.arg(1)), answer()),
        "glXGetFBConfigAttrib" | "glXGetFBConfigAttribSGIX" => configs.learn(config(call), answer()),
        "glXGetVisualFromFBConfig" | "glXGetVisualFromFBConfigSGIX" => {
            configs.copy(config(call), visual(call.result()))
        }
        "glXQueryDrawable" => surfaces::measure(translator, call, [GLX_WIDTH, GLX_HEIGHT])?,
        _ => {}
    }
    Some(())
}

fn config(call: &Call) -> ConfigId {
    ConfigId::Handle(call.integer(1))
}

/// Reads a pointer to an `XVisualInfo`, whose second member is its id.
fn visual(info: Value) -> ConfigId {
    ConfigId::Visual(info.first().and_then(|members| members.integers().nth(1)).unwrap_or(info.integer()))
}

fn visual_request(list: Value) -> impl Iterator<Item = (Field, u32)> {
    let mut numbers = list.integers().map(|number| number as u32);
    let request = std::iter::from_fn(move || match numbers.next().filter(|&key| key != 0)? {
        flag if FLAGS.contains(&flag) => Some((flag, 1)),
        key => Some((key, numbers.next()?)),
    });
    [(GLX_DOUBLEBUFFER, 0)].into_iter().chain(request).filter_map(Field::of)
}

fn create_context(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let (config, share) = match function {
        "glXCreateContext" => (visual(call.arg(1)), 2),
        "glXCreateContextAttribsARB" => (config(call), 2),
        _ => (config(call), 3),
    };
    let request = ContextRequest::of_arb(|key| attribute(call.arg(4), 0, key));
    contexts::create(translator, call, call.integer(share), request, Some(config))
}

fn create_surface(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let side = |key| attribute(call.arg(2), 0, key).unwrap_or(0);
    let (kind, size) = match function {
        "glXCreateWindow" => (SurfaceKind::Window, None),
        "glXCreatePbuffer" => (SurfaceKind::Pbuffer, Some([GLX_PBUFFER_WIDTH, GLX_PBUFFER_HEIGHT].map(side))),
        "glXCreateGLXPbufferSGIX" => (SurfaceKind::Pbuffer, Some([2, 3].map(|at| call.integer(at) as u32))),
        _ => (SurfaceKind::Pixmap, None),
    };
    let config = if function == "glXCreateGLXPixmap" { visual(call.arg(1)) } else { config(call) };
    let request = SurfaceRequest { size, ..SurfaceRequest::new(kind, Some(config)) };
    let created = surfaces::create(translator, call.result().integer(), request);
    if kind == SurfaceKind::Window {
        surfaces::alias(translator, call.result().integer(), call.integer(2));
    }
    created
}
