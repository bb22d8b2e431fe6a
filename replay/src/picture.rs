//! The picture of a frame: the surface that was swapped or, in a capture with no swaps, the bound framebuffer.
//! An attachment is read as RGB, whatever its format, and the context's state is left as it was.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*, frame, textures};
use glreel_inspect::Side;
use glreel_pixels::Picture;
use glreel_stream::event::SurfaceId;

use crate::window_system::surface::Surface;
use crate::window_system::{DRAW, READ, WindowSystem, front};

/// Where the picture of a frame is.
#[derive(Clone, Copy, Default)]
pub enum FrameTarget {
    #[default]
    DrawFramebuffer,
    ReadFramebuffer,
    Surface(SurfaceId, Side),
}

fn of_surface(system: &WindowSystem, surface: Option<&Surface>, side: Side) -> Result<Picture, &'static str> {
    let surface = surface.ok_or("neither a framebuffer nor a surface is bound")?;
    let rgba = system.read_surface(surface, side).ok_or("the surface cannot be read")?;
    Ok(Picture::new(surface.size(), frame::without_alpha(&rgba)))
}

/// The picture in a target, or why it has none.
pub fn of(system: &mut WindowSystem, target: FrameTarget) -> Result<Picture, &'static str> {
    let role = match target {
        FrameTarget::Surface(id, side) => return of_surface(system, system.surfaces.get(&id), side),
        FrameTarget::DrawFramebuffer => DRAW,
        FrameTarget::ReadFramebuffer => READ,
    };
    front::follow_selected_buffers(system, true);
    let state = &system.current.as_ref().ok_or("no context is current")?.state;
    if !state.takes_own_calls() {
        return Err("it ends within a primitive or a display list");
    }
    let is_apart = role == READ && state.caps.read_framebuffer();
    let binding = if is_apart { GL_READ_FRAMEBUFFER_BINDING } else { GL_DRAW_FRAMEBUFFER_BINDING };
    let picture = match if state.caps.framebuffers() { GL.integer(binding) as u32 } else { 0 } {
        0 => of_surface(system, system.bound_surface(role), system.sides[role]),
        framebuffer => of_framebuffer(&state.caps, framebuffer, role == DRAW),
    };
    GL.error();
    picture
}

/// Runs `ask` with an object bound, unless it cannot be bound to this target.
fn while_bound<T>(bind: Cmd, (target, binding): (u32, u32), name: u32, ask: impl FnOnce() -> T) -> Option<T> {
    // An earlier question that was refused must not pass for a failed bind.
    GL.error();
    let previous = GL.integer(binding) as u32;
    GL.call(bind, &[target, name]);
    let answer = (GL.error() == 0).then(ask);
    GL.call(bind, &[target, previous]);
    GL.error();
    answer
}

/// The width, height and internal format of an attachment of the read framebuffer.
fn describe(caps: &Caps, target: u32, attachment: u32) -> Option<[u32; 3]> {
    let getter = caps.spelling(Cmd::glGetFramebufferAttachmentParameteriv)?;
    let get = |pname| GL.get::<u32>(getter, &[target, attachment, pname]);
    let name = || get(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
    match get(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) {
        GL_RENDERBUFFER => {
            let (bind, getter) =
                (caps.spelling(Cmd::glBindRenderbuffer)?, caps.spelling(Cmd::glGetRenderbufferParameteriv)?);
            let pnames = [GL_RENDERBUFFER_WIDTH, GL_RENDERBUFFER_HEIGHT, GL_RENDERBUFFER_INTERNAL_FORMAT];
            while_bound(bind, (GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING), name(), || {
                pnames.map(|pname| GL.get(getter, &[GL_RENDERBUFFER, pname]))
            })
        }
        GL_TEXTURE => {
            let (name, level) = (name(), get(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL));
            textures::TARGETS.into_iter().find_map(|(target, binding)| {
                let image = if target == GL_TEXTURE_CUBE_MAP { GL_TEXTURE_CUBE_MAP_POSITIVE_X } else { target };
                let get = |pname| GL.get(Cmd::glGetTexLevelParameteriv, &[image, level, pname]);
                let height = || if target == GL_TEXTURE_1D_ARRAY { 1 } else { get(GL_TEXTURE_HEIGHT) };
                while_bound(Cmd::glBindTexture, (target, binding), name, || {
                    [get(GL_TEXTURE_WIDTH), height(), get(GL_TEXTURE_INTERNAL_FORMAT)]
                })
            })
        }
        _ => None,
    }
}

/// The ways to read an attachment. The driver accepts the one that suits its format.
fn transfers(attachment: u32) -> &'static [(u32, u32)] {
    match attachment {
        GL_DEPTH_ATTACHMENT => &[(GL_DEPTH_COMPONENT, GL_UNSIGNED_BYTE)],
        GL_STENCIL_ATTACHMENT => &[(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE)],
        _ => &[
            (GL_RGBA, GL_UNSIGNED_BYTE),
            (GL_RGBA, GL_FLOAT),
            (GL_RGBA_INTEGER, GL_INT),
            (GL_RGBA_INTEGER, GL_UNSIGNED_INT),
        ],
    }
}

/// An attachment of the read framebuffer as RGB: depth and stencil in grey, and integers clamped to a byte.
fn read_rgb(caps: &Caps, size: [u32; 2], attachment: u32) -> Option<Vec<u8>> {
    transfers(attachment).iter().find_map(|&(format, kind)| {
        let pixels = Some(frame::read(&GL, caps, size, format, kind)).filter(|_| GL.error() == 0)?;
        let narrowed = |byte: fn([u8; 4]) -> u8| {
            frame::without_alpha(&pixels.as_chunks().0.iter().copied().map(byte).collect::<Vec<_>>())
        };
        Some(match (format, kind) {
            (GL_RGBA, GL_UNSIGNED_BYTE) => frame::without_alpha(&pixels),
            (_, GL_FLOAT) => narrowed(|value| (f32::from_ne_bytes(value) * 255.0).round() as u8),
            (_, GL_INT) => narrowed(|value| i32::from_ne_bytes(value).clamp(0, 255) as u8),
            (_, GL_UNSIGNED_INT) => narrowed(|value| u32::from_ne_bytes(value).min(255) as u8),
            _ => pixels.iter().flat_map(|&grey| [grey; 3]).collect(),
        })
    })
}

/// Reads a multisampled attachment, through a copy with one sample.
fn resolve(caps: &Caps, [width, height, format]: [u32; 3], attachment: u32) -> Option<Vec<u8>> {
    let (attachment, mask) = match attachment {
        GL_DEPTH_ATTACHMENT => (attachment, GL_DEPTH_BUFFER_BIT),
        GL_STENCIL_ATTACHMENT => (attachment, GL_STENCIL_BUFFER_BIT),
        _ => (GL_COLOR_ATTACHMENT0, GL_COLOR_BUFFER_BIT),
    };
    let (framebuffer, renderbuffer) = (GL.get(Cmd::glGenFramebuffers, &[1]), GL.get(Cmd::glGenRenderbuffers, &[1]));
    let storage = || GL.call(Cmd::glRenderbufferStorage, &[GL_RENDERBUFFER, format, width, height]);
    while_bound(Cmd::glBindRenderbuffer, (GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING), renderbuffer, storage);
    let copied =
        while_bound(Cmd::glBindFramebuffer, (GL_DRAW_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER_BINDING), framebuffer, || {
            let scissored = GL.is_enabled(GL_SCISSOR_TEST);
            GL.call(Cmd::glFramebufferRenderbuffer, &[GL_DRAW_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer]);
            GL.call(Cmd::glDisable, &[GL_SCISSOR_TEST]);
            GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, 0, width, height, mask, GL_NEAREST]);
            GL.call(if scissored { Cmd::glEnable } else { Cmd::glDisable }, &[GL_SCISSOR_TEST]);
            GL.error() == 0
        });
    let rgb = frame::while_reading_from(&GL, caps, framebuffer, || read_rgb(caps, [width, height], attachment));
    GL.delete(Cmd::glDeleteFramebuffers, framebuffer);
    GL.delete(Cmd::glDeleteRenderbuffers, renderbuffer);
    rgb.filter(|_| copied == Some(true))
}

/// Gives the picture in the colour buffer that is selected for drawing, if `drawn`, or else for reading. Where
/// there is none, this reads the depth or else the stencil.
pub fn of_framebuffer(caps: &Caps, framebuffer: u32, drawn: bool) -> Result<Picture, &'static str> {
    let target = if caps.read_framebuffer() { GL_READ_FRAMEBUFFER } else { GL_FRAMEBUFFER };
    let selectable = caps.since(20, 30, &[]);
    let draw_buffer = (drawn && selectable).then(|| GL.integer(GL_DRAW_BUFFER0) as u32);
    frame::while_reading_from(&GL, caps, framebuffer, || {
        let color =
            draw_buffer.or(selectable.then(|| GL.integer(GL_READ_BUFFER) as u32)).unwrap_or(GL_COLOR_ATTACHMENT0);
        let described = |attachment| Some((attachment, describe(caps, target, attachment)?));
        let found = [color, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT].into_iter().find_map(described);
        let (attachment, image @ [width, height, _]) = found.ok_or("the bound framebuffer has nothing attached")?;
        GL.error();
        let read = || read_rgb(caps, [width, height], attachment).or_else(|| resolve(caps, image, attachment));
        let rgb = frame::while_reading_buffer(&GL, caps, color, read).filter(|rgb| !rgb.is_empty());
        let rgb = rgb.ok_or("the bound framebuffer is incomplete, or GLES cannot read its format")?;
        Ok(Picture::new([width, height], rgb))
    })
}
