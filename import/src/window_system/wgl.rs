//! The WGL calls that matter to a replay. A surface is known by its device context.

use glreel_stream::event::{ContextRequest, Event, SurfaceKind};

use super::attributes::{attribute, attributes};
use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field};
use crate::trace::{Call, Value};
use crate::translator::{Handler, Translator};

const WGL_SWAP_MAIN_PLANE: u64 = 1;
const WGL_TEXTURE_FORMAT: u32 = 0x2072;
const WGL_TEXTURE_TARGET: u32 = 0x2073;
const WGL_TEXTURE_RGBA: u32 = 0x2076;
const WGL_TEXTURE_2D: u32 = 0x207A;
const PFD_DOUBLEBUFFER: u32 = 1;

pub fn handler(function: &str) -> Option<Handler> {
    Some(match function {
        "wglChoosePixelFormat" => |translator, call, _| {
            translator
                .lookahead
                .configs
                .offer([ConfigId::PixelFormat(call.result().integer())], descriptor(call.arg(1))?);
            None
        },
        "wglDescribePixelFormat" => |translator, call, _| {
            let described = descriptor(call.arg(3)).filter(|_| call.succeeded())?;
            translator.lookahead.configs.learn(ConfigId::PixelFormat(call.integer(1)), described);
            None
        },
        "wglChoosePixelFormatARB" | "wglChoosePixelFormatEXT" => |translator, call, _| {
            let count = call.arg(5).first().filter(|_| call.succeeded())?.integer() as usize;
            let request = attributes(call.arg(1), 0).filter_map(Field::of);
            translator.lookahead.configs.offer(call.arg(4).integers().take(count).map(ConfigId::PixelFormat), request);
            None
        },
        "wglGetPixelFormatAttribivARB" | "wglGetPixelFormatAttribivEXT" => |translator, call, _| {
            let answers = call.arg(4).integers().zip(call.arg(5).integers()).filter(|_| call.succeeded());
            let fields = answers.filter_map(|(key, value)| Field::of((key as u32, value as u32)));
            translator.lookahead.configs.learn(ConfigId::PixelFormat(call.integer(1)), fields);
            None
        },
        "wglSetPixelFormat" => set_pixel_format,
        "wglCreateContext" | "wglCreateLayerContext" | "wglCreateContextAttribsARB" => create_context,
        "wglShareLists" => share_lists,
        "wglDeleteContext" => delete_context,
        "wglCreatePbufferARB" | "wglCreatePbufferEXT" => create_pbuffer,
        "wglGetPbufferDCARB" | "wglGetPbufferDCEXT" => |translator, call, _| {
            surfaces::alias(translator, call.integer(0), call.result().integer());
            None
        },
        "wglDestroyPbufferARB" | "wglDestroyPbufferEXT" => {
            |translator, call, _| surfaces::destroy(translator, call.integer(0))
        }
        "wglBindTexImageARB" => |translator, call, function| {
            call.succeeded().then(|| surfaces::bind_pbuffer(translator, function, call.integer(0)))?
        },
        // A failure releases the context that was current.
        "wglMakeCurrent" => |translator, call, function| {
            contexts::make_current(
                translator,
                function,
                if call.succeeded() { call.integer(1) } else { 0 },
                [call.integer(0); 2],
            )
        },
        "wglMakeContextCurrentARB" | "wglMakeContextCurrentEXT" => |translator, call, function| {
            let context = if call.succeeded() { call.integer(2) } else { 0 };
            contexts::make_current(translator, function, context, [call.integer(0), call.integer(1)])
        },
        "wglSwapBuffers" | "wglSwapBuffersMscOML" => |translator, call, _| {
            (call.succeeded() || !call.has_returned).then(|| surfaces::swap(translator, call.integer(0)))?
        },
        "wglSwapLayerBuffers" => |translator, call, _| {
            (call.succeeded() && call.integer(1) & WGL_SWAP_MAIN_PLANE != 0)
                .then(|| surfaces::swap(translator, call.integer(0)))?
        },
        "wglSwapMultipleBuffers" => {
            |translator, call, _| surfaces::swap(translator, call.arg(1).first()?.first()?.integer())
        }
        "wglUseFontBitmapsA" | "wglUseFontBitmapsW" | "wglUseFontOutlinesA" | "wglUseFontOutlinesW" => {
            |translator, _, function| {
                translator.gap(
                    function,
                    "apitrace does not record the glyphs",
                    "expect the text that uses them to be missing",
                )
            }
        }
        _ => return None,
    })
}

/// Reads a pointer to a `PIXELFORMATDESCRIPTOR`, by the positions of its members.
fn descriptor(pointer: Value) -> Option<[(Field, u32); 8]> {
    let members: Vec<_> = pointer.first()?.integers().map(|member| member as u32).collect();
    let members: &[u32; 20] = members.first_chunk()?;
    Some([
        (Field::DoubleBuffered, members[2] & PFD_DOUBLEBUFFER),
        (Field::Red, members[5]),
        (Field::Green, members[7]),
        (Field::Blue, members[9]),
        (Field::Alpha, members[11]),
        (Field::Accumulation, members[14].max(members[13] / 4)),
        (Field::Depth, members[18]),
        (Field::Stencil, members[19]),
    ])
}

/// A window's format is set once, so a device context that gets one again stands for a new window.
fn set_pixel_format(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let (device, format) = (call.succeeded().then(|| call.integer(0))?, ConfigId::PixelFormat(call.integer(1)));
    translator.windows.pixel_formats.insert(device, format).filter(|&earlier| earlier != format)?;
    surfaces::destroy(translator, device)
}

fn create_context(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let share = if function == "wglCreateContextAttribsARB" { call.integer(1) } else { 0 };
    let request = ContextRequest::of_arb(|key| attribute(call.arg(2), 0, key));
    contexts::create(translator, call, share, request, translator.windows.pixel_formats.get(&call.integer(0)).copied())
}

/// In the second pass they share already.
fn share_lists(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let [kept, joining] = [0, 1].map(|at| Some(translator.windows.context_by_handle(call.integer(at))?.group));
    let (kept, joining) = kept.zip(joining).filter(|(kept, joining)| kept != joining && call.succeeded())?;
    translator.lookahead.joined_groups.insert(joining, kept);
    let members = translator.windows.contexts.iter_mut().filter(|context| context.group == joining);
    members.for_each(|context| context.group = kept);
    None
}

/// Unlike GLX and EGL, it releases a context that is current on the calling thread.
fn delete_context(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let position = translator.windows.context_handles.get(&call.integer(0)).copied().filter(|_| call.succeeded())?;
    if translator.windows.thread.1.context == Some(position) {
        let released = contexts::make_current(translator, function, 0, [0; 2])?;
        translator.note(&released);
    }
    contexts::destroy(translator, call.integer(0))
}

fn create_pbuffer(translator: &mut Translator, call: &Call, _: &str) -> Option<Event> {
    let get = |key| attribute(call.arg(4), 0, key);
    let is_2d = get(WGL_TEXTURE_TARGET) == Some(WGL_TEXTURE_2D);
    let request = SurfaceRequest {
        size: Some([2, 3].map(|at| call.integer(at) as u32)),
        texture_alpha: is_2d.then(|| get(WGL_TEXTURE_FORMAT) == Some(WGL_TEXTURE_RGBA)),
        ..SurfaceRequest::new(SurfaceKind::Pbuffer, Some(ConfigId::PixelFormat(call.integer(1))))
    };
    surfaces::create(translator, call.result().integer(), request)
}
