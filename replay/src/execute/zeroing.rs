//! Zeroes storage that is allocated with no data, so that two replays agree even where a program reads it unwritten.
//! llvmpipe does this itself. It is done in a context of our own, with OpenGL 4.5's direct state access.

use std::ptr::null;

use glreel_gl_api::buffers::{self, MapRole};
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Args, Cmd, textures};

use crate::egl::GL;
use crate::windows::Windows;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Buffer,
    Texture,
    Renderbuffer,
}

fn storage(cmd: Cmd) -> Option<Storage> {
    let name = cmd.name();
    let starts = |starts: &[&str]| starts.iter().any(|start| name[2..].starts_with(start));
    match () {
        () if MapRole::of(cmd) == Some(MapRole::Respecify) => Some(Storage::Buffer),
        () if starts(&["RenderbufferStorage", "NamedRenderbufferStorage"]) => Some(Storage::Renderbuffer),
        () if starts(&["TexImage", "TexStorage", "TextureImage", "TextureStorage"]) => Some(Storage::Texture),
        () => None,
    }
}

pub fn allocates(cmd: Cmd) -> bool {
    storage(cmd).is_some()
}

/// Only one format suits a texture, and the others are refused, so each is tried.
const FORMATS: [(u32, u32); 5] = [
    (GL_RGBA, GL_UNSIGNED_BYTE),
    (GL_RGBA_INTEGER, GL_UNSIGNED_BYTE),
    (GL_DEPTH_COMPONENT, GL_FLOAT),
    (GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8),
    (GL_STENCIL_INDEX, GL_UNSIGNED_BYTE),
];

fn zero_texture(texture: u32, args: Args) {
    let first: i32 = args.named("level").unwrap_or(0);
    let face = args.named::<u32>("target").filter(|&target| textures::bind_target(target) != target);
    for level in first..first.saturating_add(args.named::<i32>("levels").unwrap_or(1).min(32)) {
        let side = |name| args.named(name).unwrap_or(1);
        // SAFETY: null stands for zeros.
        let clear = |&(format, kind): &(u32, u32)| unsafe {
            match face.map(|face| (face - GL_TEXTURE_CUBE_MAP_POSITIVE_X) as i32) {
                Some(face) => GL.glClearTexSubImage(
                    texture,
                    level,
                    0,
                    0,
                    face,
                    side("width"),
                    side("height"),
                    1,
                    format,
                    kind,
                    null(),
                ),
                None => GL.glClearTexImage(texture, level, format, kind, null()),
            }
            GL.error() == 0
        };
        FORMATS.iter().any(clear);
    }
}

fn zero_renderbuffer(renderbuffer: u32) {
    let framebuffer = GL.get(Cmd::glCreateFramebuffers, &[1]);
    GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, framebuffer]);
    GL.call(Cmd::glClearDepthf, &[0]);
    for (attachment, bit) in [
        (GL_COLOR_ATTACHMENT0, GL_COLOR_BUFFER_BIT),
        (GL_DEPTH_ATTACHMENT, GL_DEPTH_BUFFER_BIT),
        (GL_STENCIL_ATTACHMENT, GL_STENCIL_BUFFER_BIT),
    ] {
        GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer]);
        GL.call(Cmd::glClear, &[bit]);
        GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, 0]);
    }
    // SAFETY: the pointer is to the one name.
    unsafe { GL.glDeleteFramebuffers(1, &framebuffer) };
}

/// After an allocation that succeeded, with these live arguments.
pub fn zero(windows: &Windows, args: Args) -> Option<()> {
    let (context, storage) = (windows.current.as_ref()?, storage(args.cmd)?);
    let has_data = args.any::<u64>(&["data", "pixels"]).is_some_and(|data| {
        data != 0 || storage == Storage::Texture && Direction::Unpack.buffer(&GL, &context.state.caps) != 0
    });
    if has_data
        || context.state.primitives.only_compiles()
        || !windows.display.helper_caps.supports(Cmd::glCreateFramebuffers)
    {
        return None;
    }
    let bound_texture = || {
        Some(GL.integer(textures::TARGETS[textures::target_index(textures::bind_target(args.named("target")?))?].1)
            as u32)
    };
    let name = match storage {
        Storage::Buffer => buffers::subject(&GL, args),
        Storage::Texture => args.named("texture").or_else(bound_texture)?,
        Storage::Renderbuffer => {
            args.named("renderbuffer").unwrap_or_else(|| GL.integer(GL_RENDERBUFFER_BINDING) as u32)
        }
    };
    windows.inspect(context, || {
        match storage {
            // SAFETY: null stands for zeros.
            Storage::Buffer => unsafe { GL.glClearNamedBufferData(name, GL_R8, GL_RED, GL_UNSIGNED_BYTE, null()) },
            Storage::Texture => zero_texture(name, args),
            Storage::Renderbuffer => zero_renderbuffer(name),
        }
        GL.error();
    })
}
