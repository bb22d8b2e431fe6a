//! Gathers a program's questions about each link in the first pass, and writes the answers at the link in the second.

use glreel_gl_api::{Args, Class, Cmd, Meaning, Traits};
use glreel_stream::event::Event;

use crate::trace::Call;
use crate::translator::{Step, Translator, USE_OWN_CAPTURE};

pub fn step(cmd: Cmd) -> Option<Step> {
    Some(match cmd.canonical() {
        Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => link,
        _ if cmd.is(Traits::GETS) && cmd.info().params.first()?.meaning == Meaning::Name(Class::Program) => ask,
        _ => return None,
    })
}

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
