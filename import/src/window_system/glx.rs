//! The GLX calls that matter to a replay.

use glreel_stream::event::{ContextRequest, Event, SurfaceKind};

use super::attributes::{attribute, attributes};
use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field};
use crate::trace::{Call, Value};
use crate::translator::{Handler, Translator};

const GLX_DOUBLEBUFFER: u32 = 5;
/// `glXChooseVisual` takes these with no value: `GLX_USE_GL`, `GLX_RGBA`, `GLX_DOUBLEBUFFER` and `GLX_STEREO`.
const FLAGS: [u32; 4] = [1, 4, GLX_DOUBLEBUFFER, 6];
const GLX_WIDTH: u32 = 0x801D;
const GLX_HEIGHT: u32 = 0x801E;
const GLX_PBUFFER_HEIGHT: u32 = 0x8040;
const GLX_PBUFFER_WIDTH: u32 = 0x8041;

pub fn handler(function: &str) -> Option<Handler> {
    Some(match function {
        "glXChooseVisual" => choose_visual,
        "glXChooseFBConfig" | "glXChooseFBConfigSGIX" => |translator, call, _| {
            let request = attributes(call.arg(2), 0).filter_map(Field::of);
            translator.lookahead.configs.offer(call.result().integers().map(ConfigId::Handle), request);
            None
        },
        "glXGetConfig" => |translator, call, _| state(translator, call, visual(call.arg(1))),
        "glXGetFBConfigAttrib" | "glXGetFBConfigAttribSGIX" => {
            |translator, call, _| state(translator, call, config(call))
        }
        "glXGetVisualFromFBConfig" | "glXGetVisualFromFBConfigSGIX" => |translator, call, _| {
            translator.lookahead.configs.copy(config(call), visual(call.result()));
            None
        },
        "glXCreateContext"
        | "glXCreateNewContext"
        | "glXCreateContextWithConfigSGIX"
        | "glXCreateContextAttribsARB" => create_context,
        "glXDestroyContext" => |translator, call, _| contexts::destroy(translator, call.integer(1)),
        "glXCreateWindow"
        | "glXCreatePixmap"
        | "glXCreateGLXPixmap"
        | "glXCreateGLXPixmapWithConfigSGIX"
        | "glXCreatePbuffer"
        | "glXCreateGLXPbufferSGIX" => create_surface,
        "glXDestroyWindow"
        | "glXDestroyPixmap"
        | "glXDestroyGLXPixmap"
        | "glXDestroyPbuffer"
        | "glXDestroyGLXPbufferSGIX" => |translator, call, _| surfaces::destroy(translator, call.integer(1)),
        "glXQueryDrawable" => query_drawable,
        "glXMakeCurrent" => |translator, call, function| {
            call.succeeded()
                .then(|| contexts::make_current(translator, function, call.integer(2), [call.integer(1); 2]))?
        },
        "glXMakeContextCurrent" | "glXMakeCurrentReadSGI" => |translator, call, function| {
            let surfaces = [call.integer(1), call.integer(2)];
            call.succeeded().then(|| contexts::make_current(translator, function, call.integer(3), surfaces))?
        },
        "glXSwapBuffers" | "glXSwapBuffersMscOML" => |translator, call, _| surfaces::swap(translator, call.integer(1)),
        "glXCopySubBufferMESA" => |translator, call, _| surfaces::swap_part(translator, call),
        "glXWaitGL" => |_, _, _| Some(Event::Waited),
        _ => return None,
    })
}

fn config(call: &Call) -> ConfigId {
    ConfigId::Handle(call.integer(1))
}

/// Reads a pointer to an `XVisualInfo`, whose second member is its id.
fn visual(info: Value) -> ConfigId {
    ConfigId::Visual(info.first().and_then(|members| members.integers().nth(1)).unwrap_or(info.integer()))
}

fn choose_visual(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let mut numbers = call.arg(2).integers().map(|number| number as u32);
    let request = std::iter::from_fn(|| match numbers.next().filter(|&key| key != 0)? {
        flag if FLAGS.contains(&flag) => Some((flag, 1)),
        key => Some((key, numbers.next()?)),
    });
    let request = [(GLX_DOUBLEBUFFER, 0)].into_iter().chain(request).filter_map(Field::of);
    translator.lookahead.configs.offer([visual(call.result())], request);
    None
}

/// These return 0 for success.
fn state(translator: &mut Translator, call: &Call, id: ConfigId) -> Option<Event> {
    let value = call.arg(3).first().filter(|_| call.result().integer() == 0)?.integer();
    translator.lookahead.configs.learn(id, Field::of((call.integer(2) as u32, value as u32)));
    None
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
    let created = surfaces::create(
        translator,
        call.result().integer(),
        SurfaceRequest { size, ..SurfaceRequest::new(kind, Some(config)) },
    );
    if kind == SurfaceKind::Window {
        surfaces::alias(translator, call.result().integer(), call.integer(2));
    }
    created
}

fn query_drawable(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let axis = [GLX_WIDTH, GLX_HEIGHT].iter().position(|&key| key == call.integer(2) as u32)?;
    surfaces::measure(translator, call.integer(1), axis, call.arg(3).first()?.integer() as u32);
    None
}
