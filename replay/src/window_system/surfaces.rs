//! Creates, resizes and swaps surfaces. A surface keeps its contents across a swap and a resize.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*, frame, pixels::Direction};
use glreel_inspect::Side;
use glreel_stream::event::{SurfaceFormat, SurfaceId};

use super::{DRAW, Shortfall, WindowSystem, check_alive, front, surface::Surface};
use crate::limits::{MAX_SURFACE_PIXELS, MAX_SURFACE_SIDE};
use crate::{device::Pbuffer, error::Error, framebuffers::set_clear_depth};

const ALL_BUFFERS: u32 = GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT;

fn describe(format: &SurfaceFormat) -> String {
    let SurfaceFormat { red, green, blue, alpha, depth, stencil, samples, .. } = format;
    let kind = if format.float {
        " float"
    } else if format.srgb {
        " sRGB"
    } else {
        ""
    };
    format!("R{red} G{green} B{blue} A{alpha}{kind}, depth {depth}, stencil {stencil}, {samples} samples")
}

/// Makes a zeroed pbuffer, and gives its format too if that is not the one wanted.
fn new_pbuffer(
    system: &WindowSystem,
    format: &SurfaceFormat,
    size: [u32; 2],
) -> Result<(Pbuffer, Option<SurfaceFormat>), Error> {
    let [width, height] = size;
    if width.max(height) > MAX_SURFACE_SIDE || u64::from(width) * u64::from(height) > MAX_SURFACE_PIXELS {
        let limit = format!("{MAX_SURFACE_SIDE} pixels a side and {MAX_SURFACE_PIXELS} in all");
        return Err(Error::TooLarge(format!("a surface of {width}x{height} is past the limit of {limit}")));
    }
    let made = system.device.pbuffer(format, size);
    let made = made.ok_or_else(|| system.unsupported(format!("a {width}x{height} surface")))?;
    system.in_private_context([Some(&made.0); 2], || {
        let caps = &system.device.private_caps;
        // A pbuffer that stands for a front buffer is drawn to as one, where the driver gives it two.
        if !caps.es && made.0.color == GL_BACK && system.keeps_front {
            GL.call(Cmd::glDrawBuffer, &[GL_FRONT_AND_BACK]);
        }
        set_clear_depth(caps, 0.0);
        GL.call(Cmd::glClear, &[ALL_BUFFERS]);
    });
    Ok(made)
}

/// Mesa lets desktop GL encode to sRGB in a pbuffer that EGL calls linear, and from version 26 makes no other.
fn is_srgb_anyway(system: &WindowSystem, pbuffer: &Pbuffer) -> bool {
    let buffer = if pbuffer.color == GL_FRONT { GL_FRONT_LEFT } else { GL_BACK_LEFT };
    let ask = || {
        let question = [GL_FRAMEBUFFER, buffer, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING];
        let encoding = GL.get::<u32>(Cmd::glGetFramebufferAttachmentParameteriv, &question);
        GL.error() == 0 && encoding == GL_SRGB
    };
    system.in_private_context([Some(pbuffer); 2], ask) == Some(true)
}

/// Tells whether the context that has just been made current lacks the sRGB surface that it had.
pub fn lacks_srgb(system: &WindowSystem) -> Shortfall {
    let (context, surface) = (system.current.as_ref()?, system.bound_surface(DRAW)?);
    (context.state.caps.es && context.stands_in_for.is_none() && surface.is_linear_to_gles)
        .then(|| "the driver has no sRGB surface for GLES, so a linear one is used".to_owned())
}

pub fn create(
    system: &mut WindowSystem,
    id: SurfaceId,
    format: SurfaceFormat,
    size: [u32; 2],
) -> Result<Shortfall, Error> {
    check_alive(system.surfaces.len(), "surfaces")?;
    let (back, mut instead) = new_pbuffer(system, &format, size)?;
    let is_linear_to_gles =
        instead.is_some_and(|instead| format.srgb && !instead.srgb) && is_srgb_anyway(system, &back);
    if is_linear_to_gles {
        let is_other = |instead: &SurfaceFormat| describe(instead) != describe(&format);
        instead = instead.map(|instead| SurfaceFormat { srgb: true, ..instead }).filter(is_other);
    }
    let front = (system.keeps_front && format.double_buffered).then(|| new_pbuffer(system, &format, size));
    let mut surface =
        Surface { is_linear_to_gles, ..Surface::new(format, back, front.transpose()?.map(|made| made.0)) };
    // The second pbuffer is only drawn to and read while `GL_FRONT` is selected.
    surface.front.iter_mut().for_each(|front| front.color = GL_FRONT);
    system.surfaces.insert(id, surface);
    Ok(instead.map(|instead| {
        format!("the driver has no surface of {}, so one of {} is used", describe(&format), describe(&instead))
    }))
}

pub fn resize(system: &mut WindowSystem, id: SurfaceId, size: [u32; 2]) -> Result<(), Error> {
    let Some(surface) = system.surfaces.get(&id) else { return Ok(()) };
    let resized = |old: &Pbuffer| {
        let (mut new, _) = new_pbuffer(system, &surface.format, size)?;
        new.color = old.color;
        system.copy(old, &new, ALL_BUFFERS, None);
        Ok(new)
    };
    let (back, front) = (resized(&surface.back)?, surface.front.as_ref().map(resized).transpose()?);
    let read_buffer = front::default_read_buffer(system);
    system
        .surfaces
        .entry(id)
        .and_modify(|surface| (surface.back, surface.front, surface.accumulation) = (back, front, Vec::new()));
    front::rebind_with(system, read_buffer);
    Ok(())
}

pub fn swap(system: &mut WindowSystem, id: SurfaceId, region: Option<[i32; 4]>) {
    if let Some(surface) = system.surfaces.get_mut(&id).filter(|surface| surface.front.is_some()) {
        // What was drawn to both sides has reached only the back one.
        let is_behind = std::mem::take(&mut surface.front_is_behind);
        let region = region.filter(|_| !is_behind);
        let [back, front] = [Side::Back, Side::Front].map(|side| system.surfaces[&id].pbuffer(side));
        return system.copy(back, front, GL_COLOR_BUFFER_BIT, region);
    }
    if let Some(cmd) = swap_command(system) {
        GL.call(cmd, &[]);
    }
}

/// The call that stands for the swap of a surface with no front buffer.
pub fn swap_command(system: &WindowSystem) -> Option<Cmd> {
    let context = system.current.as_ref().filter(|context| !context.state.primitives.inside)?;
    // A program with a persistent map may count on a swap to keep it from overwriting what is still to be drawn.
    Some(if context.group.borrow().maps.is_empty() { Cmd::glFlush } else { Cmd::glFinish })
}

/// Gives the bound 2D texture a copy of a surface, which cannot be drawn to while it is bound.
pub fn copy_to_texture(system: &WindowSystem, id: SurfaceId, alpha: bool) -> Option<()> {
    let (surface, caps) = (system.surfaces.get(&id)?, &system.current.as_ref()?.state.caps);
    let (rgba, [width, height]) = (system.read_surface(surface, Side::Back)?, surface.size().map(|side| side as i32));
    let (format, pixels) = if alpha { (GL_RGBA, rgba) } else { (GL_RGB, frame::without_alpha(&rgba)) };
    // SAFETY: the pixels are tight, and of this size and format.
    frame::while_unconverted(&GL, caps, Direction::Unpack, || unsafe {
        GL.glTexImage2D(GL_TEXTURE_2D, 0, format as i32, width, height, 0, format, GL_UNSIGNED_BYTE, pixels.as_ptr());
    });
    Some(())
}
