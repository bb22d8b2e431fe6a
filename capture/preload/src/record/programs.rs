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

fn resources(program: Linked) -> Vec<Resource> {
    let mut resources = Vec::new();
    for interface in program.interfaces() {
        for active in (0..program.count(interface)).map(|index| program.active(interface, index)) {
            // Built-in variables, members of blocks and nameless SPIR-V resources have no number to translate.
            if active.name.is_empty()
                || active.name.starts_with("gl_")
                || program.number(interface, &active.name, 0) < 0
            {
                continue;
            }
            let elements = if interface == GL_PROGRAM_INPUT { 1 } else { active.size };
            let numbers = (0..elements).map(|element| program.number(interface, &active.name, element)).collect();
            resources.push(Resource { interface, name: active.name, kind: active.kind, numbers });
        }
    }
    resources
}

pub fn describe(context: &mut Context, args: Args, result: u64) {
    let program = if args.cmd.info().params[0].name == "type" { result as u32 } else { args.at(0u8) };
    let event = context.quietly(|context| {
        let linked = program != 0 && GL.get::<u32>(Cmd::glGetProgramiv, &[program, GL_LINK_STATUS]) != 0;
        let resources = if linked { resources(Linked { gl: &GL, caps: &context.caps, program }) } else { Vec::new() };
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
