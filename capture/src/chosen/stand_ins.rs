//! Copies what the program has deleted, but still has bound or attached, into objects that have a name. GL reads only
//! those, and a running program cannot be made to keep its names, as a replay can.

use glreel_gl_api::{
    Class, Cmd, buffers, caps::Caps, dispatch::GL, enums::*, frame, pixels::Direction, pixels::bits_per_pixel,
};
use glreel_inspect::{Inspector, WhichContext, lookup};
use glreel_pixels::{Aspect, Format};
use glreel_state_model::{Context, ContextId, Image, Object, ObjectId, Part, Point};
use rustc_hash::FxHashMap;

/// The vertex array of the library's that holds each deleted buffer, and the context that has that array.
pub type Holders = FxHashMap<ObjectId, (ContextId, u32)>;

fn in_private<T>(inspector: Inspector, object: &Object, work: impl FnOnce() -> T) -> Option<T> {
    let which = WhichContext::Private(lookup::context_of(inspector.model, object)?);
    inspector.live.in_context(which, || Some((work(), GL.call(Cmd::glFinish, &[])).0).filter(|_| GL.error() == 0))?
}

/// Gives a vertex array of the private context, with the copy as its element array.
fn copy_buffer(inspector: Inspector, object: &Object, (context, holder): (ContextId, u32)) -> Option<u32> {
    let bytes = inspector.live.in_program(context, |caps| {
        let (bind, previous) = (caps.spelling(Cmd::glBindVertexArray)?, GL.integer(GL_VERTEX_ARRAY_BINDING) as u32);
        let read = || buffers::read(&GL, caps, GL_ELEMENT_ARRAY_BUFFER, 0, u64::MAX);
        GL.while_set(bind, None, [holder, previous], read).filter(|_| GL.error() == 0)
    })??;
    in_private(inspector, object, || {
        let [array, copy] = [Cmd::glGenVertexArrays, Cmd::glGenBuffers].map(|generator| GL.get(generator, &[1]));
        GL.while_set(Cmd::glBindVertexArray, None, [array, 0], || {
            GL.call(Cmd::glBindBuffer, &[GL_ELEMENT_ARRAY_BUFFER, copy]);
            // SAFETY: the length is that of the bytes.
            unsafe { GL.glBufferData(GL_ELEMENT_ARRAY_BUFFER, bytes.len() as i64, bytes.as_ptr(), GL_STREAM_READ) };
        });
        GL.delete(Cmd::glDeleteBuffers, copy);
        array
    })
}

fn images(object: &Object) -> &[Image] {
    let of_renderbuffer = object.renderbuffer().map(|it| it.image.as_slice());
    object.texture().map(|it| &it.images[..]).or(of_renderbuffer).unwrap_or_default()
}

/// A format and type that hold an image's values.
fn transfer(image: &Image) -> [u32; 2] {
    match Format::of(image.internal_format) {
        Format { aspects: [_, _], layout, .. } if layout.bits[0] == 32 => {
            [GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV]
        }
        Format { aspects: [_, _], .. } => [GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8],
        Format { layout, .. } => [layout.upload_format(), layout.transfer_type()],
    }
}

/// Makes an object of the same shape. Each level takes its pixels from `contents`, if that has any.
fn allocate(object: &Object, contents: &[Vec<u8>]) -> u32 {
    let Some(target) = object.target().filter(|_| object.class() == Class::Texture) else {
        let name = GL.get(Cmd::glGenRenderbuffers, &[1]);
        for &Image { internal_format, size: [width, height, _], samples, .. } in images(object) {
            let storage = [GL_RENDERBUFFER, samples, internal_format, width, height];
            GL.while_set(Cmd::glBindRenderbuffer, Some(GL_RENDERBUFFER), [name, 0], || {
                GL.call(Cmd::glRenderbufferStorageMultisample, &storage)
            });
        }
        return name;
    };
    let name = GL.get(Cmd::glGenTextures, &[1]);
    GL.call(Cmd::glPixelStorei, &[GL_UNPACK_ALIGNMENT, 1]);
    GL.while_set(Cmd::glBindTexture, Some(target), [name, 0], || {
        for (at, image @ &Image { level, internal_format, size: [width, height, _], samples, .. }) in
            images(object).iter().enumerate()
        {
            let ([format, kind], pixels) = (transfer(image), contents.get(at).map_or(0, |bytes| bytes.as_ptr() as u64));
            let values = [target, level, internal_format, width, height, 0, format, kind].map(u64::from);
            match samples {
                // SAFETY: the pixels are null, or were read tightly in this format and type.
                0 => unsafe { GL.invoke(Cmd::glTexImage2D, &[&values[..], &[pixels]].concat()) },
                _ => GL.call(Cmd::glTexImage2DMultisample, &[target, samples, internal_format, width, height, GL_TRUE]),
            };
        }
    });
    name
}

/// Reads each level of a texture that the current context has on a unit.
fn read_bound(caps: &Caps, object: &Object, unit: u32, target: u32) -> Option<Vec<Vec<u8>>> {
    let read = |image: &Image| {
        let ([format, kind], [width, height, _]) = (transfer(image), image.size.map(u64::from));
        let mut bytes: Vec<u8> =
            glreel_inspect::limits::zeroed(width * height * bits_per_pixel(format, kind)? / 8).ok()?;
        // SAFETY: packing is tight, and there is room for the level.
        unsafe { GL.glGetTexImage(target, image.level as i32, format, kind, bytes.as_mut_ptr()) };
        Some(bytes)
    };
    let units = [GL_TEXTURE0 + unit, GL.integer(GL_ACTIVE_TEXTURE) as u32];
    let levels = || {
        frame::while_unconverted(&GL, caps, Direction::Pack, || images(object).iter().map(read).collect::<Option<_>>())
    };
    GL.while_set(Cmd::glActiveTexture, None, units, levels).filter(|_| GL.error() == 0)
}

fn copy_bound(inspector: Inspector, object: &Object, context: &Context) -> Option<u32> {
    let (Point::Texture { unit, target }, _) = context.bindings().find(|(_, it)| it.object == object.id())? else {
        return None;
    };
    let contents = inspector.live.in_program(context.id(), |caps| read_bound(caps, object, unit, target))??;
    in_private(inspector, object, || allocate(object, &contents))
}

/// Blits an attachment of one of the current context's framebuffers into its copy.
fn blit(caps: &Caps, object: &Object, copy: u32, framebuffer: u32, (point, level): (u32, u32)) -> Option<()> {
    let image = images(object).iter().find(|image| image.level == level).filter(|_| caps.since(30, 30, &[]))?;
    let ([width, height, _], aspects) = (image.size, Format::of(image.internal_format).aspects);
    let (to, mask) = match aspects {
        [Aspect::Color] => (GL_COLOR_ATTACHMENT0, GL_COLOR_BUFFER_BIT),
        [Aspect::Depth] => (GL_DEPTH_ATTACHMENT, GL_DEPTH_BUFFER_BIT),
        [Aspect::Stencil] => (GL_STENCIL_ATTACHMENT, GL_STENCIL_BUFFER_BIT),
        _ => (GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT),
    };
    let hindrances =
        Vec::from_iter([GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD].into_iter().filter(|&it| GL.is_enabled(it)));
    hindrances.iter().for_each(|&it| _ = GL.call(Cmd::glDisable, &[it]));
    let framebuffers = [GL.get(Cmd::glGenFramebuffers, &[1]), GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32];
    GL.while_set(Cmd::glBindFramebuffer, Some(GL_DRAW_FRAMEBUFFER), framebuffers, || {
        match object.target().filter(|_| object.class() == Class::Texture) {
            Some(target) => GL.call(Cmd::glFramebufferTexture2D, &[GL_DRAW_FRAMEBUFFER, to, target, copy, level]),
            None => GL.call(Cmd::glFramebufferRenderbuffer, &[GL_DRAW_FRAMEBUFFER, to, GL_RENDERBUFFER, copy]),
        };
        let blit = || GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, 0, width, height, mask, GL_NEAREST]);
        frame::while_reading_from(&GL, caps, framebuffer, || match mask {
            GL_COLOR_BUFFER_BIT => frame::while_reading_buffer(&GL, caps, point, blit),
            _ => blit(),
        });
    });
    GL.delete(Cmd::glDeleteFramebuffers, framebuffers[0]);
    hindrances.iter().for_each(|&it| _ = GL.call(Cmd::glEnable, &[it]));
    GL.call(Cmd::glFinish, &[]);
    (GL.error() == 0).then_some(())
}

/// No draw can see any level of it but those that are attached.
fn copy_attached(inspector: Inspector, object: &Object) -> Option<u32> {
    let copy = in_private(inspector, object, || allocate(object, &[]))?;
    let mut copied = Vec::new();
    for framebuffer in inspector.model.all_objects().filter(|it| it.class() == Class::Framebuffer && !it.is_deleted()) {
        for (point, binding) in framebuffer.bindings().filter(|(_, binding)| binding.object == object.id()) {
            let (Point::Attachment { attachment }, Some(context)) =
                (point, lookup::context_of(inspector.model, framebuffer))
            else {
                continue;
            };
            let level = if let Part::Level { level, .. } = binding.part { level } else { 0 };
            let blit = |caps: &Caps| blit(caps, object, copy, framebuffer.name() as u32, (attachment, level));
            copied.push(inspector.live.in_program(context, blit).flatten().is_some());
        }
    }
    if !copied.contains(&true) {
        delete(inspector, object, copy);
    }
    copied.contains(&true).then_some(copy)
}

fn copy_image(inspector: Inspector, object: &Object) -> Option<u32> {
    let is_flat = matches!(object.target(), Some(GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE | GL_TEXTURE_2D_MULTISAMPLE));
    (is_flat || object.class() == Class::Renderbuffer).then_some(())?;
    let bound = inspector.model.contexts().find_map(|context| copy_bound(inspector, object, context));
    bound.or_else(|| copy_attached(inspector, object))
}

/// What leads to the copy of each deleted object that could be copied.
pub fn create(inspector: Inspector, holders: &Holders) -> FxHashMap<ObjectId, u32> {
    let copy = |object: &Object| match object.class() {
        Class::Buffer => copy_buffer(inspector, object, *holders.get(&object.id())?),
        Class::Texture | Class::Renderbuffer => copy_image(inspector, object),
        _ => None,
    };
    let deleted = inspector.model.all_objects().filter(|object| object.is_deleted());
    deleted.filter_map(|object| Some((object.id(), copy(object)?))).collect()
}

pub fn delete(inspector: Inspector, object: &Object, copy: u32) {
    let class = if object.class() == Class::Buffer { Class::VertexArray } else { object.class() };
    in_private(inspector, object, || class.deleter().map(|deleter| GL.delete(deleter, copy)));
}
