//! The calls that change what an address in the trace means: binds, pixel stores and maps.

use glreel_gl_api::bindings::{binds, deleted_class};
use glreel_gl_api::{Args, Class, Cmd, Meaning, Param, buffers::MapRole, enums::*};
use glreel_stream::MemoryKind;

use crate::trace::Call;
use crate::translator::{Step, Translator, USE_OWN_CAPTURE};

/// Textures, programs and the like have no bearing on the meaning of an address, or on the size of a window.
fn matters(param: &Param) -> bool {
    matches!(param.meaning, Meaning::Name(Class::Buffer | Class::VertexArray | Class::Framebuffer))
}

pub fn step(cmd: Cmd) -> Option<Step> {
    Some(match cmd.canonical() {
        _ if MapRole::of(cmd).is_some() => follow_map,
        _ if binds(cmd) && cmd.info().params.iter().any(matters) => {
            |translator, _, args| translator.state().bindings.bind(args)
        }
        Cmd::glDeleteBuffers | Cmd::glDeleteVertexArrays | Cmd::glDeleteFramebuffers => delete,
        Cmd::glPixelStorei | Cmd::glPixelStoref | Cmd::glPixelStorex => set_pixel_store,
        Cmd::glPushClientAttrib => |translator, _, args| translator.state().bindings.push(args.at(0u8)),
        Cmd::glClientAttribDefaultEXT => |translator, _, args| translator.state().bindings.reset(args.at(0u8)),
        Cmd::glPushClientAttribDefaultEXT => |translator, _, args| {
            translator.state().bindings.push(args.at(0u8));
            translator.state().bindings.reset(args.at(0u8));
        },
        Cmd::glPopClientAttrib => |translator, _, _| translator.state().bindings.pop(),
        _ => return None,
    })
}

fn set_pixel_store(translator: &mut Translator, call: &Call, args: Args) {
    let (unpacking, value) = (&mut translator.state().bindings.unpacking, call.arg(1).real());
    match args.at(0u8) {
        GL_UNPACK_LSB_FIRST => unpacking.low_bit_first = value != 0.0,
        pname => unpacking.store.set(pname, value.round() as i32),
    }
}

fn delete(translator: &mut Translator, call: &Call, args: Args) {
    let Some(class) = deleted_class(args.cmd) else { return };
    for name in call.arg(1).integers().map(|name| name as u32).filter(|&name| name != 0) {
        translator.state().bindings.delete(class, name);
        if class == Class::Buffer {
            translator.maps.end((translator.windows.group(), name));
        }
    }
}

fn follow_map(translator: &mut Translator, call: &Call, args: Args) {
    let is_named = args.cmd.info().params[0].meaning == Meaning::Name(Class::Buffer);
    let name = if is_named { args.at(0u8) } else { translator.state().bindings.buffer(args.at(0u8)) };
    let buffer = (translator.windows.group(), name);
    match MapRole::of(args.cmd) {
        Some(MapRole::Map) if call.succeeded() => {
            let (offset, len) = (args.named("offset").unwrap_or(0), args.named("length"));
            translator.maps.begin(buffer, call.result().integer(), offset, len);
        }
        Some(MapRole::Unmap | MapRole::Respecify) => translator.maps.end(buffer),
        _ => {}
    }
}

/// Translates a `memcpy`.
pub fn write_to_map(translator: &mut Translator, call: &Call) {
    let bytes = call.arg(1).bytes().unwrap_or_default();
    let bytes = &bytes[..bytes.len().min(call.integer(2) as usize)];
    let Some(out) = translator.out.as_mut().filter(|_| !bytes.is_empty()) else { return };
    match translator.maps.find(translator.windows.group(), call.integer(0), bytes.len() as u64) {
        Some((name, offset)) => out.memory(MemoryKind::Buffer(name), offset, bytes),
        None => _ = translator.gap("memcpy", "it writes outside every buffer that is mapped", USE_OWN_CAPTURE),
    }
}
