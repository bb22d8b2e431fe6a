//! A framebuffer of our own, which takes the place of a draw's for a redraw.

use glreel_gl_api::pixels::{Direction, while_plain};
use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};
use glreel_inspect::StoredImage;
use glreel_pixels::{Format, Number};

use super::{Attempt, Changes, Redraw, Target};

/// It is bound for drawing and reading, with every colour mask on, for as long as it lives.
pub struct Scratch<'a> {
    caps: &'a Caps,
    pub size: [u32; 2],
    /// The internal format of each draw buffer, or `GL_NONE`.
    formats: Vec<u32>,
    /// The framebuffers that depth and stencil are copied from and to.
    depth_copy: Option<[u32; 2]>,
    changes: Changes<'a>,
}

/// A format that holds any output of a shader that suits this image.
fn wide_format(caps: &Caps, image: &StoredImage) -> u32 {
    match Format::of(image.internal_format).layout.number {
        Number::Uint => GL_RGBA32UI,
        Number::Sint => GL_RGBA32I,
        _ if caps.since(30, 32, &["GL_EXT_color_buffer_float"]) => GL_RGBA32F,
        _ => GL_RGBA8,
    }
}

impl<'a> Scratch<'a> {
    /// What the colours of [`Self::like`] hold where nothing has been drawn. Eight bits can hold it too.
    pub const UNTOUCHED: [f32; 4] = [0.2, 0.4, 0.6, 0.8];

    /// One with a draw buffer for each of the target's, that keeps the shader's output as it is.
    pub fn like(redraw: &Redraw<'a>, target: &Target, copies_depth: bool) -> Attempt<Self> {
        let format = |color: &Option<StoredImage>| color.as_ref().map_or(GL_NONE, |it| wide_format(redraw.caps, it));
        let mut formats = Vec::from_iter(target.colors.iter().map(format));
        if formats.iter().all(|&format| format == GL_NONE) {
            formats = vec![GL_RGBA8];
        }
        let mut scratch = Self::new(redraw, target, formats, copies_depth)?;
        scratch.changes.switch(GL_BLEND, false);
        Ok(scratch)
    }

    /// One with a single colour of eight bits.
    pub fn plain(redraw: &Redraw<'a>, target: &Target, copies_depth: bool) -> Attempt<Self> {
        Self::new(redraw, target, vec![GL_RGBA8], copies_depth)
    }

    /// One with a single colour of 32-bit floats.
    pub fn floats(redraw: &Redraw<'a>, target: &Target, copies_depth: bool) -> Attempt<Self> {
        let mut scratch = Self::new(redraw, target, vec![GL_RGBA32F], copies_depth)?;
        scratch.changes.switch(GL_BLEND, false);
        Ok(scratch)
    }

    /// It has either a copy of the target's depth and stencil, or neither, and so passes both tests.
    fn new(redraw: &Redraw<'a>, target: &Target, formats: Vec<u32>, copies_depth: bool) -> Attempt<Self> {
        let image = target.depth.as_ref().or(target.stencil.as_ref()).filter(|_| copies_depth);
        let depth = image.map(|image| match image.internal_format {
            GL_DEPTH_COMPONENT if target.stencil.is_none() => GL_DEPTH_COMPONENT24,
            GL_DEPTH_STENCIL => GL_DEPTH24_STENCIL8,
            format => format,
        });
        let (caps, [width, height], mut changes) = (redraw.caps, target.size, redraw.changes());
        if !caps.since(30, 30, &[]) {
            return Err("that needs OpenGL 3.0 or OpenGL ES 3.0".to_owned());
        }
        GL.error();
        let original = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
        let framebuffer = changes.generate(Cmd::glGenFramebuffers, Cmd::glDeleteFramebuffers);
        changes.bind(Cmd::glBindFramebuffer, GL_DRAW_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER_BINDING, framebuffer);
        changes.bind(Cmd::glBindFramebuffer, GL_READ_FRAMEBUFFER, GL_READ_FRAMEBUFFER_BINDING, framebuffer);
        let depth_point = depth.map(|format| match Format::of(format).aspects {
            [_, _] => GL_DEPTH_STENCIL_ATTACHMENT,
            _ if target.depth.is_some() => GL_DEPTH_ATTACHMENT,
            _ => GL_STENCIL_ATTACHMENT,
        });
        let colors = (GL_COLOR_ATTACHMENT0..).zip(formats.iter().copied());
        for (point, format) in colors.clone().chain(depth_point.zip(depth)).filter(|&(_, format)| format != GL_NONE) {
            let storage = changes.generate(Cmd::glGenRenderbuffers, Cmd::glDeleteRenderbuffers);
            changes.bind(Cmd::glBindRenderbuffer, GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING, storage);
            GL.call(Cmd::glRenderbufferStorage, &[GL_RENDERBUFFER, format, width, height]);
            GL.call(Cmd::glFramebufferRenderbuffer, &[GL_DRAW_FRAMEBUFFER, point, GL_RENDERBUFFER, storage]);
        }
        let buffers = Vec::from_iter(colors.map(|(point, format)| if format == GL_NONE { GL_NONE } else { point }));
        // SAFETY: the count is the array's.
        unsafe { GL.glDrawBuffers(buffers.len() as i32, buffers.as_ptr()) };
        GL.call(Cmd::glReadBuffer, &[buffers.iter().copied().find(|&buffer| buffer != GL_NONE).unwrap_or(GL_NONE)]);
        changes.color_mask(true);
        [GL_DITHER].into_iter().chain((!caps.es).then_some(GL_COLOR_LOGIC_OP)).for_each(|it| changes.switch(it, false));
        let depth_copy = depth.map(|_| [original, framebuffer]);
        let scratch = Self { caps, size: target.size, formats, depth_copy, changes };
        scratch.copy_depth(scratch.whole());
        let status = GL.call(Cmd::glCheckFramebufferStatus, &[GL_DRAW_FRAMEBUFFER]) as u32;
        match (GL.error(), status) {
            (GL_NO_ERROR, GL_FRAMEBUFFER_COMPLETE) => Ok(scratch),
            _ => Err("the driver gives no framebuffer like its own".to_owned()),
        }
    }

    /// Gives an area the target's depth and stencil again, if it has a copy of those.
    pub fn copy_depth(&self, area: [u32; 4]) {
        let Some([from, to]) = self.depth_copy else { return };
        let mut changes = Changes::new(self.caps);
        changes.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, from], &[GL_READ_FRAMEBUFFER, to]);
        changes.switch(GL_SCISSOR_TEST, false);
        let [x, y, width, height] = area;
        let (corners, mask) = ([x, y, x + width, y + height], GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
        GL.call(Cmd::glBlitFramebuffer, &[&corners[..], &corners, &[mask, GL_NEAREST]].concat());
    }

    /// Fills every colour, within an area that is given as for `glScissor`.
    pub fn clear(&self, area: [u32; 4], color: [f32; 4]) {
        let mut changes = Changes::new(self.caps);
        changes.scissor(area);
        changes.switch(GL_RASTERIZER_DISCARD, false);
        for (index, &format) in (0..).zip(&self.formats).filter(|&(_, &format)| format != GL_NONE) {
            let clear = match format {
                GL_RGBA32UI => Cmd::glClearBufferuiv,
                GL_RGBA32I => Cmd::glClearBufferiv,
                _ => Cmd::glClearBufferfv,
            };
            // SAFETY: each takes four values of 32 bits.
            unsafe { GL.invoke(clear, &[GL_COLOR.into(), index, color.as_ptr() as u64]) };
        }
    }

    pub fn whole(&self) -> [u32; 4] {
        [0, 0, self.size[0], self.size[1]]
    }

    pub fn draw_buffers(&self) -> impl Iterator<Item = usize> {
        (0..self.formats.len()).filter(|&index| self.formats[index] != GL_NONE)
    }

    /// The pixels of an area of one draw buffer, from the bottom row up, and the type of their four channels.
    pub fn read(&self, draw_buffer: usize, [x, y, width, height]: [u32; 4]) -> (Vec<u32>, u32) {
        let (format, kind) = match self.formats[draw_buffer] {
            GL_RGBA32UI => (GL_RGBA_INTEGER, GL_UNSIGNED_INT),
            GL_RGBA32I => (GL_RGBA_INTEGER, GL_INT),
            GL_RGBA32F => (GL_RGBA, GL_FLOAT),
            _ => (GL_RGBA, GL_UNSIGNED_BYTE),
        };
        let mut words = vec![0u32; width as usize * height as usize * if kind == GL_UNSIGNED_BYTE { 1 } else { 4 }];
        GL.call(Cmd::glReadBuffer, &[GL_COLOR_ATTACHMENT0 + draw_buffer as u32]);
        let slots =
            [x.into(), y.into(), width.into(), height.into(), format.into(), kind.into(), words.as_mut_ptr() as u64];
        // SAFETY: the pixels are packed tightly, and there is room for them.
        while_plain(&GL, self.caps, Direction::Pack, || unsafe { GL.invoke(Cmd::glReadPixels, &slots) });
        (words, kind)
    }

    /// The same pixels as numbers.
    pub fn values(&self, draw_buffer: usize, area: [u32; 4]) -> Vec<[f64; 4]> {
        match self.read(draw_buffer, area) {
            (words, GL_UNSIGNED_BYTE) => {
                words.iter().map(|it| it.to_le_bytes().map(|it| f64::from(it) / 255.0)).collect()
            }
            (words, kind) => Vec::from_iter(words.as_chunks::<4>().0.iter().map(|pixel| {
                pixel.map(|word| match kind {
                    GL_FLOAT => f32::from_bits(word).into(),
                    GL_INT => (word as i32).into(),
                    _ => word.into(),
                })
            })),
        }
    }
}
