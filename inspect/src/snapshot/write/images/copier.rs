//! Draws contents into what no upload reaches: renderbuffers, surfaces and the samples of multisample textures.

use glreel_gl_api::enums::*;
use glreel_pixels::{Channels, Element, Format, Image};
use glreel_state_model::{Object, ShareGroupId};
use glreel_stream::{compose::Arg, emit};

use super::draws::{self, RenderTarget, blit, blit_format, draw, is_32_bit_depth, new_framebuffer, undrawable_depths};
use crate::image::{StoredImage, attachment_point};
use crate::snapshot::writer::Writer;

/// A render target, and the context in which it is drawn to.
#[derive(Clone, Copy)]
pub struct Destination {
    pub group: ShareGroupId,
    pub target: RenderTarget,
    pub is_srgb: bool,
    pub is_multisample: bool,
    /// Whether the target is all zeros, so that none have to be drawn.
    pub is_blank: bool,
}

fn enter(writer: &mut Writer, group: ShareGroupId, is_desktop: bool) {
    if is_desktop { writer.enter_desktop(group, None) } else { writer.enter_group(group) }
}

/// Restores each aspect of one layer of an object, whose storage is still zero.
pub fn restore(writer: &mut Writer, object: &Object, target: RenderTarget, aspects: &[StoredImage]) {
    let restored = writer.group_of(object).ok_or_else(|| "its share group is gone".to_owned()).and_then(|group| {
        aspects.iter().try_for_each(|image| {
            let (is_srgb, is_multisample) = (Format::of(image.internal_format).srgb, image.samples > 0);
            Destination { is_srgb, is_multisample, ..Destination::new(group, target) }.restore(writer, image)
        })
    });
    writer.note_unread(object, restored);
}

pub fn delete_programs(writer: &mut Writer) {
    for ((group, is_desktop, _), program) in std::mem::take(&mut writer.copy_programs) {
        enter(writer, group, is_desktop);
        emit!(writer.out, glDeleteProgram(program));
    }
}

impl Destination {
    pub fn new(group: ShareGroupId, target: RenderTarget) -> Self {
        Self { group, target, is_srgb: false, is_multisample: false, is_blank: true }
    }

    /// Restores one aspect. Samples that equal the first are drawn together with it.
    pub fn restore(self, writer: &mut Writer, image: &StoredImage) -> Result<(), String> {
        let samples = writer.inspector.each_sample(image.clone());
        let (first, mut like_first) = (writer.inspector.read_image(&samples[0])?, 1u32);
        if first.resolved || samples.len() > 32 {
            return Err("the driver does not give each of its samples".to_owned());
        }
        if is_32_bit_depth(&first) {
            let others = samples[1..].iter().map(|sample| writer.inspector.read_image(sample));
            let all = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
            self.restore_32_bit_depth(writer, &all);
            return Ok(());
        }
        for (at, sample) in samples.iter().enumerate().skip(1) {
            match writer.inspector.read_image(sample)? {
                pixels if pixels.bytes == first.bytes => like_first |= 1 << at,
                pixels => self.copy(writer, &pixels, 1 << at),
            }
        }
        self.copy(writer, &first, like_first);
        Ok(())
    }

    fn has_already(self, pixels: &Image) -> bool {
        self.is_blank && pixels.bytes.iter().all(|&byte| byte == 0)
    }

    /// A blit gives all samples of each pixel the value that a shader would round, and the others are drawn over it.
    fn restore_32_bit_depth(self, writer: &mut Writer, samples: &[Image]) {
        let under = undrawable_depths(samples);
        if let Some((under, format)) = under.as_ref().and_then(|under| Some((under, blit_format(under)?))) {
            self.while_bound(writer, under, |writer, _| blit(writer, format, under));
        }
        for (at, pixels) in samples.iter().enumerate() {
            let is_there = under.as_ref().map_or(self.has_already(pixels), |under| under.bytes == pixels.bytes);
            let like_it = (0..).zip(samples).filter(|(_, other)| other.bytes == pixels.bytes);
            let mask = like_it.fold(0u32, |mask, (bit, _): (u32, _)| mask | 1 << bit);
            if !is_there && mask.trailing_zeros() as usize == at {
                self.draw(writer, pixels, mask, under.as_ref());
            }
        }
    }

    /// Enters the program's kind of context where that can draw these pixels exactly. Returns true if it cannot.
    fn enter_for(self, writer: &mut Writer, pixels: &Image) -> bool {
        use Channels::{Alpha, Depth, Intensity, Luminance, LuminanceAlpha};
        if let RenderTarget::Surface(surface, _) = self.target {
            writer.enter_desktop(self.group, Some(surface));
            return true;
        }
        writer.enter_group(self.group);
        // The core profile cannot draw to these.
        if matches!(pixels.channels, Alpha | Luminance | LuminanceAlpha | Intensity) {
            return false;
        }
        let is_plain = pixels.channels == Depth || pixels.element == Element::U8;
        let suits_gles = is_plain && !self.is_srgb && !self.is_multisample && blit_format(pixels).is_none();
        let is_desktop = !writer.caps().since(32, 30, &[]) || writer.caps().es && !suits_gles;
        enter(writer, self.group, is_desktop);
        is_desktop
    }

    /// Binds the target for drawing while `work` runs, which is told whether the context is the desktop one.
    fn while_bound(self, writer: &mut Writer, pixels: &Image, work: impl FnOnce(&mut Writer, bool)) {
        let is_desktop = self.enter_for(writer, pixels);
        if let RenderTarget::Surface(_, buffer) = self.target {
            emit!(writer.out, glBindFramebuffer(GL_FRAMEBUFFER, 0));
            emit!(writer.out, glDrawBuffer(buffer));
            return work(writer, is_desktop);
        }
        let point = attachment_point(pixels.channels.aspect());
        let framebuffer = new_framebuffer(writer, GL_FRAMEBUFFER, point, self.target);
        work(writer, is_desktop);
        emit!(writer.out, glDeleteFramebuffers(1, Arg::array([framebuffer])));
    }

    fn draw(self, writer: &mut Writer, pixels: &Image, sample_mask: u32, under: Option<&Image>) {
        self.while_bound(writer, pixels, |writer, is_desktop| {
            let key = (self.group, is_desktop, draws::copy_shader(pixels));
            let known = writer.copy_programs.iter().find(|program| program.0 == key).map(|program| program.1);
            let program = known.unwrap_or_else(|| draws::link(writer, &key.2));
            writer.copy_programs.extend(known.is_none().then_some((key, program)));
            emit!(writer.out, glUseProgram(program));
            draw(writer, pixels, self.is_multisample.then_some(sample_mask), under);
        });
    }

    /// Stencil has to be zero before. The mask counts only for a target that has several samples.
    pub fn copy(self, writer: &mut Writer, pixels: &Image, sample_mask: u32) {
        let can_blit = !matches!(self.target, RenderTarget::Surface(..)) && !self.is_multisample;
        match blit_format(pixels).filter(|_| can_blit) {
            _ if self.has_already(pixels) => {}
            Some(format) => self.while_bound(writer, pixels, |writer, _| blit(writer, format, pixels)),
            None => self.draw(writer, pixels, sample_mask, None),
        }
    }
}
