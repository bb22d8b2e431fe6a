//! The WGL calls that matter to a replay. A surface is known by its device context.

use glreel_stream::event::{ContextRequest, Event, SurfaceKind};

use super::contexts;
use super::surfaces::{self, SurfaceRequest};
use crate::config::{ConfigId, Field, attribute, attributes};
use crate::trace::{Call, Value};
use crate::translator::Translator;

const WGL_SWAP_MAIN_PLANE: u64 = 1;
const WGL_TEXTURE_FORMAT: u32 = 0x2072;
const WGL_TEXTURE_TARGET: u32 = 0x2073;
const WGL_TEXTURE_RGBA: u32 = 0x2076;
const WGL_TEXTURE_2D: u32 = 0x207A;
const PFD_DOUBLEBUFFER: u32 = 1;

pub fn translate(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    let (handle, succeeded) = (call.integer(0), call.succeeded());
    // A failure to make a context current releases the one that was.
    let context = |at| if succeeded { call.integer(at) } else { 0 };
    match function {
        "wglSetPixelFormat" if succeeded => {
            set_pixel_format(translator, handle, ConfigId::PixelFormat(call.integer(1)))
        }
        "wglCreateContext" | "wglCreateLayerContext" => create_context(translator, call, 0),
        "wglCreateContextAttribsARB" => create_context(translator, call, call.integer(1)),
        "wglDeleteContext" if succeeded => delete_context(translator, function, handle),
        "wglCreatePbufferARB" | "wglCreatePbufferEXT" => create_pbuffer(translator, call),
        "wglDestroyPbufferARB" | "wglDestroyPbufferEXT" => surfaces::destroy(translator, handle),
        "wglBindTexImageARB" if succeeded => surfaces::bind_pbuffer(translator, function, handle),
        "wglMakeCurrent" => contexts::make_current(translator, function, context(1), [handle; 2]),
        "wglMakeContextCurrentARB" | "wglMakeContextCurrentEXT" => {
            contexts::make_current(translator, function, context(2), [handle, call.integer(1)])
        }
        "wglSwapBuffers" | "wglSwapBuffersMscOML" if succeeded || !call.has_returned => {
            surfaces::swap(translator, handle)
        }
        "wglSwapLayerBuffers" if succeeded && call.integer(1) & WGL_SWAP_MAIN_PLANE != 0 => {
            surfaces::swap(translator, handle)
        }
        "wglSwapMultipleBuffers" => surfaces::swap(translator, call.arg(1).first()?.first()?.integer()),
        // Where apitrace does record the glyphs, it writes display lists in place of the call.
        "wglUseFontBitmapsA" | "wglUseFontBitmapsW" | "wglUseFontOutlinesA" | "wglUseFontOutlinesW" => {
            let advice = "expect the text that uses them to be missing";
            translator.gap(function, "apitrace does not record the glyphs", advice)
        }
        _ => follow(translator, call, function).and(None),
    }
}

/// Follows a call that becomes no event.
fn follow(translator: &mut Translator, call: &Call, function: &str) -> Option<()> {
    let (configs, result) = (&mut translator.lookahead.configs, call.result().integer());
    match function {
        "wglChoosePixelFormat" => configs.offer([ConfigId::PixelFormat(result)], descriptor(call.arg(1))?),
        _ if !call.succeeded() => {}
        "wglDescribePixelFormat" => configs.learn(ConfigId::PixelFormat(call.integer(1)), descriptor(call.arg(3))?),
        "wglChoosePixelFormatARB" | "wglChoosePixelFormatEXT" => {
            let offered = call.arg(4).integers().take(call.output(5)? as usize).map(ConfigId::PixelFormat);
            configs.offer(offered, attributes(call.arg(1), 0).filter_map(Field::of));
        }
        "wglGetPixelFormatAttribivARB" | "wglGetPixelFormatAttribivEXT" => {
            let answers = call.arg(4).integers().zip(call.arg(5).integers());
            let fields = answers.filter_map(|(key, value)| Field::of((key as u32, value as u32)));
            configs.learn(ConfigId::PixelFormat(call.integer(1)), fields);
        }
        "wglShareLists" => share_lists(translator, call)?,
        "wglGetPbufferDCARB" | "wglGetPbufferDCEXT" => surfaces::alias(translator, call.integer(0), result),
        _ => {}
    }
    Some(())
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
fn set_pixel_format(translator: &mut Translator, device: u64, format: ConfigId) -> Option<Event> {
    translator.windows.pixel_formats.insert(device, format).filter(|&earlier| earlier != format)?;
    surfaces::destroy(translator, device)
}

fn create_context(translator: &mut Translator, call: &Call, share: u64) -> Option<Event> {
    let request = ContextRequest::of_arb(|key| attribute(call.arg(2), 0, key));
    contexts::create(translator, call, share, request, translator.windows.pixel_formats.get(&call.integer(0)).copied())
}

/// In the second pass they share already.
fn share_lists(translator: &mut Translator, call: &Call) -> Option<()> {
    let [kept, joining] = [0, 1].map(|at| Some(translator.windows.context_by_handle(call.integer(at))?.group));
    let (kept, joining) = kept.zip(joining).filter(|(kept, joining)| kept != joining)?;
    translator.lookahead.joined_groups.insert(joining, kept);
    let members = translator.windows.contexts.iter_mut().filter(|context| context.group == joining);
    members.for_each(|context| context.group = kept);
    Some(())
}

/// Unlike GLX and EGL, it releases a context that is current on the calling thread.
fn delete_context(translator: &mut Translator, function: &str, handle: u64) -> Option<Event> {
    let position = *translator.windows.context_handles.get(&handle)?;
    if translator.windows.thread.1.context == Some(position) {
        let released = contexts::make_current(translator, function, 0, [0; 2])?;
        translator.note(&released);
    }
    contexts::destroy(translator, handle)
}

fn create_pbuffer(translator: &mut Translator, call: &Call) -> Option<Event> {
    let get = |key| attribute(call.arg(4), 0, key);
    let is_2d = get(WGL_TEXTURE_TARGET) == Some(WGL_TEXTURE_2D);
    let request = SurfaceRequest {
        size: Some([2, 3].map(|at| call.integer(at) as u32)),
        texture_alpha: is_2d.then(|| get(WGL_TEXTURE_FORMAT) == Some(WGL_TEXTURE_RGBA)),
        ..SurfaceRequest::new(SurfaceKind::Pbuffer, Some(ConfigId::PixelFormat(call.integer(1))))
    };
    surfaces::create(translator, call.result().integer(), request)
}
