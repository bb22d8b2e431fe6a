//! Adapts a GLES call to the desktop context that stands in where a driver has no GLES, and the calls with which a
//! cut draws in desktop GL to the GLES context that stands in where the two cannot share.

use glreel_gl_api::{Cmd, Scalar, caps::Caps, dispatch::GL, enums::*};
use glreel_stream::Call;

use super::live_call::LiveCall;
use crate::skip::Skip;

/// GLES encodes to sRGB wherever the target is sRGB, so the stand-in has that enabled. But Mesa makes every desktop
/// surface sRGB, so it is off during `work`, which draws to a surface that was linear.
pub fn while_linear<T>(work: impl FnOnce() -> T) -> T {
    if GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) != 0 || !GL.is_enabled(GL_FRAMEBUFFER_SRGB) {
        return work();
    }
    GL.call(Cmd::glDisable, &[GL_FRAMEBUFFER_SRGB]);
    let result = work();
    GL.call(Cmd::glEnable, &[GL_FRAMEBUFFER_SRGB]);
    result
}

/// A shader that names no version is GLSL ES 1.00 to GLES, but GLSL 1.10 to desktop GL.
fn with_version(source: &[u8]) -> Option<Vec<u8>> {
    let names_version = |line: &[u8]| {
        line.trim_ascii_start().strip_prefix(b"#").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"version"))
    };
    (!source.split(|&byte| byte == b'\n').any(names_version)).then(|| [b"#version 100\n", source, b"\0"].concat())
}

/// The command that takes as doubles what one of GLES 1 takes as floats.
pub fn with_doubles(cmd: Cmd) -> Option<Cmd> {
    match cmd {
        Cmd::glOrthof | Cmd::glOrthofOES => Some(Cmd::glOrtho),
        Cmd::glFrustumf | Cmd::glFrustumfOES => Some(Cmd::glFrustum),
        _ => None,
    }
}

pub fn suits_desktop(cmd: Cmd) -> bool {
    let desktop = Caps { version: 43, ..Caps::default() };
    cmd.is(glreel_gl_api::Traits::QUERY) || desktop.spelling(with_doubles(cmd).unwrap_or(cmd)).is_some()
}

pub fn adapt(call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    if with_doubles(call.cmd) == Some(prepared.cmd) {
        prepared.slots.iter_mut().for_each(|slot| *slot = Scalar::F32.to_f64(*slot).to_bits());
    }
    if let Some(at) = call.cmd.position("type").filter(|&at| call.arg::<u32>(at) == GL_HALF_FLOAT_OES) {
        prepared.slots[at] = GL_HALF_FLOAT.into();
    }
    if call.cmd.canonical() == Cmd::glShaderSource
        && let Some(source) = with_version(&call.texts(2).collect::<Vec<_>>().concat())
    {
        replace_source(prepared, &source)?;
    }
    Ok(())
}

/// `source` is terminated.
fn replace_source(prepared: &mut LiveCall, source: &[u8]) -> Result<(), Skip> {
    let text = prepared.allocate(source, 1)?;
    let texts = prepared.array_of(Scalar::Address, [text].into_iter())?;
    prepared.slots[1..4].copy_from_slice(&[1, texts, 0]);
    Ok(())
}

/// A cut's own shaders are written in what GLSL 1.50 has in common with GLSL 1.30 and GLSL ES 3.00.
pub fn adapt_cut_shader(caps: &Caps, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    if call.cmd.canonical() == Cmd::glShaderSource
        && let Some(body) = call.texts(2).collect::<Vec<_>>().concat().strip_prefix(b"#version 150")
    {
        let version: &[u8] = if caps.es { b"#version 300 es" } else { b"#version 130" };
        replace_source(prepared, &[version, body, b"\0"].concat())?;
    }
    Ok(())
}

#[test]
fn only_a_shader_with_no_version_gets_one() {
    assert_eq!(with_version(b"void main() {}").unwrap(), b"#version 100\nvoid main() {}\0");
    assert_eq!(with_version(b"// A comment.\n  # version 300 es\nvoid main() {}"), None);
}
