//! Clears an image through a framebuffer of our own, and leaves the context's state as it was.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};

use crate::framebuffers::{draw_target, set_clear_depth, spelled, while_drawing_to};

/// A call that lets a clear through, and the one that undoes it.
type Override = [(Cmd, Vec<u32>); 2];

/// All that can keep a clear from reaching every pixel. Where there are several scissors or masks, the first counts.
fn obstacles(caps: &Caps) -> Vec<Override> {
    let set = |cmd, first: &[u32], open: &[u32], own: &[u32]| [open, own].map(|values| (cmd, [first, values].concat()));
    let disable = |commands: [Cmd; 2], args: &[u32]| {
        GL.is_enabled(args[0]).then(|| commands.map(|cmd| (spelled(caps, cmd), args.to_vec())))
    };
    let (depth, stencil) = (GL.integer(GL_DEPTH_WRITEMASK) as u32, GL.integer(GL_STENCIL_WRITEMASK) as u32);
    let color = GL.integers::<4>(GL_COLOR_WRITEMASK).map(|channel| channel as u32);
    let mut overrides = vec![
        set(Cmd::glDepthMask, &[], &[GL_TRUE], &[depth]),
        match caps.spelling(Cmd::glColorMaski) {
            Some(indexed) => set(indexed, &[0], &[GL_TRUE; 4], &color),
            None => set(Cmd::glColorMask, &[], &[GL_TRUE; 4], &color),
        },
    ];
    // A query clamps a mask of all ones, so one that is open already is left alone.
    overrides.extend((stencil & 0xff != 0xff).then(|| match caps.shaders() {
        true => set(Cmd::glStencilMaskSeparate, &[GL_FRONT], &[0xff], &[stencil]),
        false => set(Cmd::glStencilMask, &[], &[0xff], &[stencil]),
    }));
    overrides.extend(match caps.spelling(Cmd::glScissorIndexed) {
        Some(_) => disable([Cmd::glDisablei, Cmd::glEnablei], &[GL_SCISSOR_TEST, 0]),
        None => disable([Cmd::glDisable, Cmd::glEnable], &[GL_SCISSOR_TEST]),
    });
    if caps.since(30, 30, &["GL_EXT_transform_feedback"]) {
        overrides.extend(disable([Cmd::glDisable, Cmd::glEnable], &[GL_RASTERIZER_DISCARD]));
    }
    overrides
}

/// Before GL 3.0 and GLES 3.0, a clear takes its values from the context.
fn clear_by_state(caps: &Caps, mask: u32) {
    let (mut color, stencil) = ([0f32; 4], GL.integer(GL_STENCIL_CLEAR_VALUE) as u32);
    // SAFETY: there is room for the four channels.
    unsafe { GL.glGetFloatv(GL_COLOR_CLEAR_VALUE, color.as_mut_ptr()) };
    let depth = match caps.es {
        true => GL.get::<f32>(Cmd::glGetFloatv, &[GL_DEPTH_CLEAR_VALUE]).into(),
        false => GL.get::<f64>(Cmd::glGetDoublev, &[GL_DEPTH_CLEAR_VALUE]),
    };
    let set = |color: [f32; 4], depth, stencil| {
        GL.call(Cmd::glClearColor, &color.map(f32::to_bits));
        GL.call(Cmd::glClearStencil, &[stencil]);
        set_clear_depth(caps, depth);
    };
    set([0.0; 4], 0.0, 0);
    GL.call(Cmd::glClear, &[mask]);
    set(color, depth, stencil);
}

fn clear(caps: &Caps, point: u32, buffer: u32, mask: u32) {
    if !caps.since(30, 30, &[]) {
        return clear_by_state(caps, mask);
    }
    let question = [GL_DRAW_FRAMEBUFFER, point, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE];
    let cmd = match (buffer, GL.get(Cmd::glGetFramebufferAttachmentParameteriv, &question)) {
        (GL_STENCIL, _) | (GL_COLOR, GL_INT) => Cmd::glClearBufferiv,
        (GL_COLOR, GL_UNSIGNED_INT) => Cmd::glClearBufferuiv,
        _ => Cmd::glClearBufferfv,
    };
    let zeros = [0u32; 4];
    // SAFETY: each of these commands reads at most four words.
    unsafe { GL.invoke(cmd, &[buffer.into(), 0, zeros.as_ptr() as u64]) };
}

/// `attach` is given a framebuffer's target and an attachment point. The points that do not suit the image are refused.
pub fn each_aspect(caps: &Caps, attach: impl Fn(u32, u32)) {
    let (overrides, target) = (obstacles(caps), draw_target(caps));
    let apply = |way: usize| overrides.iter().for_each(|one| _ = GL.call(one[way].0, &one[way].1));
    apply(0);
    for (point, buffer, mask) in [
        (GL_COLOR_ATTACHMENT0, GL_COLOR, GL_COLOR_BUFFER_BIT),
        (GL_DEPTH_ATTACHMENT, GL_DEPTH, GL_DEPTH_BUFFER_BIT),
        (GL_STENCIL_ATTACHMENT, GL_STENCIL, GL_STENCIL_BUFFER_BIT),
    ] {
        let framebuffer = GL.get::<u32>(spelled(caps, Cmd::glGenFramebuffers), &[1]);
        while_drawing_to(caps, framebuffer, || {
            attach(target, point);
            // A driver may take depth and stencil only together.
            if buffer != GL_COLOR && !is_complete(caps, target) {
                attach(target, GL_DEPTH_ATTACHMENT);
                attach(target, GL_STENCIL_ATTACHMENT);
            }
            clear(caps, point, buffer, mask);
        });
        GL.delete(spelled(caps, Cmd::glDeleteFramebuffers), framebuffer);
    }
    apply(1);
}

/// Whether the bound framebuffer, which has no colour, is complete. Before GL 4.1 it must have no buffer selected.
fn is_complete(caps: &Caps, target: u32) -> bool {
    if !caps.es {
        let framebuffer = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
        GL.call(Cmd::glDrawBuffer, &[GL_NONE]);
        glreel_gl_api::frame::while_reading_from(&GL, caps, framebuffer, || GL.call(Cmd::glReadBuffer, &[GL_NONE]));
    }
    GL.call(spelled(caps, Cmd::glCheckFramebufferStatus), &[target]) as u32 == GL_FRAMEBUFFER_COMPLETE
}
