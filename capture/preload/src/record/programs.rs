//! Makes programs replayable on another driver: records what each link numbered, and which binaries are the same.

use glreel_gl_api::{Args, Cmd, dispatch::GL, enums::*, resources::Linked};
use glreel_stream::event::{Event, Resource};
use glreel_stream::wire::digest;

use crate::{context::Context, memory};

pub const fn links(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT
    )
}

pub fn describe(context: &mut Context, args: Args, result: u64) {
    let program = if args.cmd.info().params[0].name == "type" { result as u32 } else { args.at(0u8) };
    let event = context.quietly(|context| {
        let linked = program != 0 && GL.get::<u32>(Cmd::glGetProgramiv, &[program, GL_LINK_STATUS]) != 0;
        let resources =
            if linked { Resource::all_of(Linked { gl: &GL, caps: &context.caps, program }) } else { Vec::new() };
        Event::Linked { program, linked, resources, partial: false }
    });
    if !context.notes.records.event(None, &event) {
        context.process.gap(args.cmd.name(), "the program has too many uniforms to list", "replay on the same driver");
    }
}

/// The hash of the program binary that a call has just taken or loaded.
pub fn binary_hash(args: Args) -> Option<u64> {
    let len = match args.cmd.canonical() {
        Cmd::glProgramBinary => args.at::<i64>(3u8).try_into().ok()?,
        Cmd::glGetProgramBinary => {
            GL.get::<u32>(Cmd::glGetProgramiv, &[args.at(0u8), GL_PROGRAM_BINARY_LENGTH]).min(args.at(1u8)).into()
        }
        _ => return None,
    };
    memory::checked(args.slots, args.named("binary")?, len).map(digest)
}
