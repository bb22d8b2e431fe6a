//! Draws contents into what no upload reaches: renderbuffers, surfaces and the samples of multisample textures.

use glreel_gl_api::enums::*;
use glreel_pixels::{Channels, Element, Format, Image};
use glreel_state_model::{Object, ShareGroupId};
use glreel_stream::compose::Arg;
use glreel_stream::emit;
use glreel_stream::event::SurfaceId;

use super::depths;
use super::draws::{CopyShader, RenderTarget, blit, blit_format, draw, new_framebuffer};
use crate::image::{StoredImage, attachment_point};
use crate::snapshot::writer::Writer;

/// A render target, and the context in which it is drawn to.
#[derive(Clone, Copy)]
pub struct Destination {
    pub group: ShareGroupId,
    pub target: RenderTarget,
    pub is_srgb: bool,
}

/// Writes the draws and blits that copy pixels to a destination. It keeps the programs for them until [`Self::finish`].
#[derive(Default)]
pub struct Copier {
    /// The name of each program, by its share group, whether it is in that group's desktop context, and its shader.
    programs: Vec<((ShareGroupId, bool, CopyShader), u32)>,
}

pub fn is_zero(pixels: &Image) -> bool {
    pixels.bytes.iter().all(|&byte| byte == 0)
}

fn enter(writer: &mut Writer, group: ShareGroupId, is_desktop: bool, surface: Option<SurfaceId>) {
    if is_desktop { writer.enter_desktop(group, surface) } else { writer.enter_group(group) }
}

impl Copier {
    /// Restores each aspect of one layer of an object, whose storage is still zero.
    pub fn restore(
        &mut self,
        writer: &mut Writer,
        object: &Object,
        target: RenderTarget,
        aspects: &[StoredImage],
    ) -> Result<(), String> {
        let group = writer.group_of(object).ok_or("its share group is gone")?;
        aspects.iter().try_for_each(|image| {
            let to = Destination { group, target, is_srgb: Format::of(image.internal_format).srgb };
            self.restore_aspect(writer, to, image, true)
        })
    }

    /// Samples that equal the first are drawn together with it. Zeros are left out if the target `is_blank`.
    pub fn restore_aspect(
        &mut self,
        writer: &mut Writer,
        to: Destination,
        image: &StoredImage,
        is_blank: bool,
    ) -> Result<(), String> {
        let samples = writer.inspector.each_sample(image.clone());
        let (first, mut like_first) = (writer.inspector.read_image(&samples[0])?, 1u32);
        if first.resolved || samples.len() > 32 {
            return Err("the driver does not give each of its samples".to_owned());
        }
        if depths::is_32_bit(&first) {
            let others = samples[1..].iter().map(|sample| writer.inspector.read_image(sample));
            let all = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
            self.restore_32_bit_depth(writer, to, &all, image.samples > 0, is_blank);
            return Ok(());
        }
        let mut copy = |writer: &mut Writer, pixels: &Image, mask| {
            if !(is_blank && is_zero(pixels)) {
                self.copy(writer, to, pixels, image.samples.gt(&0).then_some(mask));
            }
        };
        for (at, sample) in samples.iter().enumerate().skip(1) {
            match writer.inspector.read_image(sample)? {
                pixels if pixels.bytes == first.bytes => like_first |= 1 << at,
                pixels => copy(writer, &pixels, 1 << at),
            }
        }
        copy(writer, &first, like_first);
        Ok(())
    }

    /// A blit gives all samples of each pixel the value that a shader would round, and the others are drawn over it.
    fn restore_32_bit_depth(
        &mut self,
        writer: &mut Writer,
        to: Destination,
        samples: &[Image],
        is_multisample: bool,
        is_blank: bool,
    ) {
        let under = depths::undrawable(samples);
        if let Some((under, format)) = under.as_ref().and_then(|under| Some((under, blit_format(under)?))) {
            Self::with_target(writer, to, under, is_multisample, |writer, _| blit(writer, format, under));
        }
        for (at, pixels) in samples.iter().enumerate() {
            let is_there = under.as_ref().map_or(is_blank && is_zero(pixels), |under| under.bytes == pixels.bytes);
            let like_it = (0..).zip(samples).filter(|(_, other)| other.bytes == pixels.bytes);
            let mask = like_it.fold(0u32, |mask, (bit, _): (u32, _)| mask | 1 << bit);
            if !is_there && mask.trailing_zeros() as usize == at {
                self.draw(writer, to, pixels, is_multisample.then_some(mask), under.as_ref());
            }
        }
    }

    /// Enters the program's kind of context where that can draw these pixels exactly. True if it cannot.
    fn enter_for(writer: &mut Writer, to: Destination, pixels: &Image, is_multisample: bool) -> bool {
        if let RenderTarget::Surface(surface, _) = to.target {
            writer.enter_desktop(to.group, Some(surface));
            return true;
        }
        writer.enter_group(to.group);
        // The core profile cannot draw to these.
        if matches!(
            pixels.channels,
            Channels::Alpha | Channels::Luminance | Channels::LuminanceAlpha | Channels::Intensity
        ) {
            return false;
        }
        let is_plain = pixels.channels == Channels::Depth || pixels.element == Element::U8;
        let suits_gles = is_plain && !to.is_srgb && !is_multisample && blit_format(pixels).is_none();
        let is_desktop = !writer.caps().since(32, 30, &[]) || writer.caps().es && !suits_gles;
        enter(writer, to.group, is_desktop, None);
        is_desktop
    }

    /// Binds the target for drawing while `work` runs, which is told whether the context is the desktop one.
    fn with_target(
        writer: &mut Writer,
        to: Destination,
        pixels: &Image,
        is_multisample: bool,
        work: impl FnOnce(&mut Writer, bool),
    ) {
        let is_desktop = Self::enter_for(writer, to, pixels, is_multisample);
        let framebuffer = match to.target {
            RenderTarget::Surface(_, buffer) => {
                emit!(writer.out, glBindFramebuffer(GL_FRAMEBUFFER, 0));
                emit!(writer.out, glDrawBuffer(buffer));
                None
            }
            target => Some(new_framebuffer(writer, GL_FRAMEBUFFER, attachment_point(pixels.channels.aspect()), target)),
        };
        work(writer, is_desktop);
        if let Some(framebuffer) = framebuffer {
            emit!(writer.out, glDeleteFramebuffers(1, Arg::array([framebuffer])));
        }
    }

    fn draw(
        &mut self,
        writer: &mut Writer,
        to: Destination,
        pixels: &Image,
        samples: Option<u32>,
        under: Option<&Image>,
    ) {
        Self::with_target(writer, to, pixels, samples.is_some(), |writer, is_desktop| {
            self.use_program(writer, (to.group, is_desktop, CopyShader::of(pixels)));
            draw(writer, pixels, samples, under);
        });
    }

    /// Stencil has to be zero before. `samples` is a mask, for a target that has several.
    pub fn copy(&mut self, writer: &mut Writer, to: Destination, pixels: &Image, samples: Option<u32>) {
        match blit_format(pixels).filter(|_| !matches!(to.target, RenderTarget::Surface(..)) && samples.is_none()) {
            Some(format) => Self::with_target(writer, to, pixels, false, |writer, _| blit(writer, format, pixels)),
            None => self.draw(writer, to, pixels, samples, None),
        }
    }

    fn use_program(&mut self, writer: &mut Writer, key: (ShareGroupId, bool, CopyShader)) {
        let known = self.programs.iter().find(|program| program.0 == key).map(|program| program.1);
        let program = known.unwrap_or_else(|| key.2.link(writer));
        self.programs.extend(known.is_none().then_some((key, program)));
        emit!(writer.out, glUseProgram(program));
    }

    /// Deletes the programs.
    pub fn finish(self, writer: &mut Writer) {
        for ((group, is_desktop, _), program) in self.programs {
            enter(writer, group, is_desktop, None);
            emit!(writer.out, glDeleteProgram(program));
        }
    }
}
