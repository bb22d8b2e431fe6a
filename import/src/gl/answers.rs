//! Learns from what the driver told the program: its errors, name and extensions, the format of its window, and what
//! each link chose.

use glreel_gl_api::{Args, Class, Cmd, Meaning, Param, Traits, bindings::Point, enums::*};
use glreel_stream::event::{Event, Profile};

use crate::translator::{Step, Translator, USE_OWN_CAPTURE};
use crate::{config::Field, trace::Call, window_system::surfaces};

/// apitrace adds these to every driver's.
const MADE_UP: [&str; 5] = [
    "GL_GREMEDY_string_marker",
    "GL_GREMEDY_frame_terminator",
    "GL_VMWX_map_buffer_debug",
    "GL_EXT_debug_marker",
    "GL_AMD_debug_output",
];
const MAX_STRING: usize = 64 << 10;

pub fn step(cmd: Cmd) -> Option<Step> {
    let is_program = |param: &Param| param.meaning == Meaning::Name(Class::Program);
    Some(match cmd.canonical() {
        Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => link,
        _ if cmd.is(Traits::GETS) && cmd.info().params.first().is_some_and(is_program) => ask,
        Cmd::glGetError => attribute_error,
        Cmd::glGetString | Cmd::glGetStringi => learn_string,
        Cmd::glGetIntegerv | Cmd::glGetFramebufferAttachmentParameteriv => learn_format,
        Cmd::glEGLImageTargetTexture2DOES => |translator, _, args| {
            translator.state().has_shared_image = translator.windows.shared_images.contains(&args.slots[1]);
        },
        _ => return None,
    })
}

/// An error is a call's own if no other call came between it and the `glGetError` before.
fn attribute_error(translator: &mut Translator, call: &Call, _: Args) {
    let error = call.result().integer() as u32;
    if let (1, number) = std::mem::take(&mut translator.state().unchecked)
        && (GL_INVALID_ENUM..=GL_INVALID_FRAMEBUFFER_OPERATION).contains(&error)
        && !translator.options.like_apitrace
    {
        translator.lookahead.errors.insert(number, error);
    }
}

fn learn_format(translator: &mut Translator, call: &Call, args: Args) {
    let Some(context) = translator.windows.context() else { return };
    let is_answered = match args.cmd.position("attachment") {
        Some(_) => true,
        // The core profile refuses these, and leaves the program's variable as it was.
        None => context.gl.bindings.bound(Point::DrawFramebuffer) == 0 && context.request.profile != Profile::Core,
    };
    let (pname, attachment) = (args.named("pname").unwrap_or(0), args.named("attachment").unwrap_or(0));
    let answer = Field::of_gl(pname, attachment).zip(call.arg(args.slots.len() - 1).first());
    if let Some((field, value)) = answer.filter(|_| is_answered) {
        surfaces::learn_field(translator, field, value.integer() as u32);
    }
}

fn learn_string(translator: &mut Translator, call: &Call, args: Args) {
    let text = call.result().text().filter(|text| translator.is_first_pass() && text.len() <= MAX_STRING);
    let (Some(text), Some(context)) = (text, translator.windows.context()) else { return };
    let driver = translator.lookahead.driver(context.request);
    match args.at(0u8) {
        GL_VENDOR => text.clone_into(&mut driver.vendor),
        GL_RENDERER => text.clone_into(&mut driver.renderer),
        GL_VERSION => text.clone_into(&mut driver.version),
        // The list starts again at its first, or comes whole.
        GL_EXTENSIONS if args.slots.get(1).is_none_or(|&index| index == 0) => {
            context.extensions_listed = 0;
            let listed: Vec<_> = text.split_whitespace().filter(|name| !MADE_UP.contains(name)).collect();
            context.extensions = listed.join(" ");
        }
        GL_EXTENSIONS if args.slots[1] == context.extensions_listed + 1 && context.extensions.len() < MAX_STRING => {
            context.extensions_listed += 1;
            context.extensions.extend([" ", text].into_iter().filter(|_| !MADE_UP.contains(&text)));
        }
        _ => {}
    }
    // A search for one extension stops early, so the longest listing is the best.
    if context.extensions.len() > driver.extensions.len() {
        context.extensions.clone_into(&mut driver.extensions);
    }
}

/// The first pass gathers a program's questions about each link, and the second writes the answers at the link.
fn ask(translator: &mut Translator, call: &Call, args: Args) {
    let link = translator.links.get(&(translator.windows.group(), args.at(0u8)));
    if let Some(&link) = link.filter(|_| translator.is_first_pass()) {
        translator.lookahead.links.entry(link).or_default().learn_from(call, args);
    }
}

fn link(translator: &mut Translator, call: &Call, args: Args) {
    let program = if args.cmd.info().params[0].name == "type" { call.result().integer() as u32 } else { args.at(0u8) };
    let Some(out) = &mut translator.out else {
        translator.links.insert((translator.windows.group(), program), call.number);
        return;
    };
    let link = translator.lookahead.links.remove(&call.number).unwrap_or_default();
    // apitrace makes every program binary fail to load.
    let linked = link.succeeded.unwrap_or(args.cmd.canonical() != Cmd::glProgramBinary);
    let event = Event::Linked { program, linked, resources: link.into_resources(), partial: true };
    if !out.window_system_call(None, &event) {
        translator.gap(args.cmd.name(), "the program has too many uniforms to list", USE_OWN_CAPTURE);
    }
}
