//! Records, as uploads, the contents that textures get from outside GL: from a pixmap, a dma-buf or the like.
//!
//! Their producer may write again at any time. A draw is certain to see only what was written before the work ahead of
//! it was flushed, so each texture is read again at its first use after a flush, and recorded if it has changed.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::{Args, Class, Cmd, Pass, Traits, dispatch::GL, enums::*, frame, pixels::Direction, textures};
use glreel_stream::wire::digest;

use crate::context::{Context, ExternalTexture, LevelShape};
use crate::{memory::names_in, mode, sync::lock};

const ADVICE: &str = "make the program upload its images, for instance by turning dma-buf off";

fn bound_texture(target: u32) -> Option<u32> {
    Some(GL.integer(textures::TARGETS[textures::target_index(target)?].1) as u32)
}

fn level_parameter(target: u32, pname: u32) -> u32 {
    GL.get(Cmd::glGetTexLevelParameteriv, &[target, 0, pname])
}

/// The shape and the RGBA bytes of the bound texture, read through a framebuffer, which GLES can do too.
fn read_bound(context: &Context, target: u32) -> Option<(LevelShape, Vec<u8>)> {
    let caps = &context.caps;
    let is_readable = matches!(target, GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE) && caps.since(30, 31, &[]);
    if !is_readable || context.primitives.is_compiling() {
        return None;
    }
    let [width, height, internal_format, alpha] =
        [GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_INTERNAL_FORMAT, GL_TEXTURE_ALPHA_SIZE]
            .map(|pname| level_parameter(target, pname));
    let (texture, framebuffer) = (bound_texture(target)?, GL.get(Cmd::glGenFramebuffers, &[1]));
    let pixels = frame::while_reading_from(&GL, caps, framebuffer, || {
        GL.call(Cmd::glFramebufferTexture2D, &[GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, texture, 0]);
        Some(frame::read_rgba(&GL, caps, width, height)).filter(|_| GL.error() == 0)
    });
    // SAFETY: the pointer is to the one name.
    unsafe { GL.glDeleteFramebuffers(1, &framebuffer) };
    Some((LevelShape { target, size: [width, height], internal_format, has_alpha: alpha != 0 }, pixels?))
}

/// Records an upload to the bound texture, which none of the program's unpack or pixel-transfer state may change.
fn record_upload(context: &mut Context, shape: LevelShape, rgba: Vec<u8>, is_first: bool) {
    let (format, pixels) = if shape.has_alpha { (GL_RGBA, rgba) } else { (GL_RGB, frame::without_alpha(&rgba)) };
    let [mut before, mut after] = frame::neutral_transfer(&GL, &context.caps);
    if let buffer @ 1.. = Direction::Unpack.buffer(&GL, &context.caps) {
        before.push((Cmd::glBindBuffer, vec![GL_PIXEL_UNPACK_BUFFER, 0]));
        after.push((Cmd::glBindBuffer, vec![GL_PIXEL_UNPACK_BUFFER, buffer]));
    }
    let LevelShape { target, size: [width, height], .. } = shape;
    let (upload, values) = match is_first {
        true => (Cmd::glTexImage2D, [target, 0, format, width, height, 0, format, GL_UNSIGNED_BYTE]),
        false => (Cmd::glTexSubImage2D, [target, 0, 0, 0, width, height, format, GL_UNSIGNED_BYTE]),
    };
    before.iter().for_each(|(cmd, args)| context.notes.inject(*cmd, args));
    context.notes.inject_upload(upload, &values.map(u64::from), &pixels);
    after.iter().for_each(|(cmd, args)| context.notes.inject(*cmd, args));
}

/// Records the contents that a call has just given the bound texture from outside GL.
pub fn attached(context: &mut Context, function: &str, target: u32) {
    let process = context.process;
    context.quietly(|context| {
        let Some(((shape, rgba), texture)) = read_bound(context, target).zip(bound_texture(target)) else {
            let reason = "it gives a texture contents from outside GL that cannot be read back";
            return process.gap(function, reason, ADVICE);
        };
        if level_parameter(target, GL_TEXTURE_RED_SIZE) > 8 {
            let reason = "it gives a texture contents from outside GL, of which only 8 bits a channel are recorded";
            process.gap(function, reason, ADVICE);
        }
        lock(&context.group.external).insert(texture, ExternalTexture { shape, hash: digest(&rgba) });
        context.group.has_external.store(true, Relaxed);
        context.fresh_external.insert(texture);
        record_upload(context, shape, rgba, true);
    });
    context.notes.publish();
}

fn refresh(context: &mut Context, texture: u32, known: ExternalTexture) -> Option<ExternalTexture> {
    let (target, previous) = (known.shape.target, bound_texture(known.shape.target)?);
    GL.call(Cmd::glBindTexture, &[target, texture]);
    let read = read_bound(context, target);
    GL.call(Cmd::glBindTexture, &[target, previous]);
    // With another shape, the program has given it storage of its own.
    let (shape, rgba) = read.filter(|read| read.0 == known.shape)?;
    let hash = digest(&rgba);
    if hash != known.hash {
        context.notes.inject(Cmd::glBindTexture, &[target, texture]);
        record_upload(context, shape, rgba, false);
        context.notes.inject(Cmd::glBindTexture, &[target, previous]);
    }
    Some(ExternalTexture { shape, hash })
}

/// Whether a call can read a texture that is on no texture unit.
pub const fn copies(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glBlitFramebuffer
            | Cmd::glBlitNamedFramebuffer
            | Cmd::glCopyImageSubData
            | Cmd::glCopyTexImage2D
            | Cmd::glCopyTexSubImage2D
            | Cmd::glCopyTexSubImage3D
            | Cmd::glCopyTextureSubImage2D
            | Cmd::glCopyTextureSubImage3D
    ) || matches!(cmd.info().params.last(), Some(param) if matches!(param.pass, Pass::Pack(_)))
}

/// Records the changed textures that a call can read, before a call that is not between `glBegin` and `glEnd`.
pub fn before(context: &mut Context, args: Args) {
    if !context.group.has_external.load(Relaxed) {
        return;
    }
    let group = context.group.clone();
    let mut external = lock(&group.external);
    if args.cmd.canonical() == Cmd::glDeleteTextures {
        names_in(args, Class::Texture).iter().for_each(|texture| _ = external.remove(texture));
    }
    let reads_any = copies(args.cmd);
    if (reads_any || args.cmd.is(Traits::RENDER | Traits::DISPATCH))
        && !context.primitives.is_compiling()
        && !mode::is_waiting()
    {
        external.retain(|&texture, known| {
            let is_read = || reads_any || context.bindings.recorded.may_have_texture(texture);
            if context.fresh_external.contains(&texture) || !is_read() {
                return true;
            }
            context.fresh_external.insert(texture);
            context.quietly(|context| refresh(context, texture, *known)).map(|now| *known = now).is_some()
        });
        context.notes.publish();
    }
    if reads_any || matches!(args.cmd.canonical(), Cmd::glFlush | Cmd::glFinish | Cmd::glClientWaitSync) {
        flushed(context);
    }
}

/// Notes a flush or a wait, by which the program may have let a producer write.
pub fn flushed(context: &mut Context) {
    context.fresh_external.clear();
}
