//! Draws contents into what no upload reaches: renderbuffers, surfaces and the samples of multisample textures.

use glreel_gl_api::enums::*;
use glreel_state_model::{Object, ShareGroupId};
use glreel_stream::compose::Arg;
use glreel_stream::emit;
use glreel_stream::event::SurfaceId;

use super::brushes::Brush;
use super::depths;
use super::strokes::{attachment_point, blit, blit_format, draw, new_framebuffer};
use crate::inspection::cut::snapshot::Snapshot;
use crate::{Channels, Element, Pixels, StoredImage};

/// What is drawn to, by its name in the set-up.
#[derive(Clone, Copy)]
pub enum Canvas {
    Renderbuffer(u64),
    /// With the layer of an array.
    Texture(u64, Option<u32>),
    /// With `GL_BACK` or `GL_FRONT`.
    Surface(SurfaceId, u32),
}

/// A canvas, and the context in which it is drawn to.
#[derive(Clone, Copy)]
pub struct Easel {
    pub group: ShareGroupId,
    pub canvas: Canvas,
    pub is_srgb: bool,
}

/// Keeps the programs that it has written, until [`Self::finish`].
#[derive(Default)]
pub struct Painter {
    /// Each with whether it is in the desktop context of its group, and its name.
    programs: Vec<((ShareGroupId, bool, Brush), u32)>,
}

pub fn is_srgb(image: &StoredImage) -> bool {
    image.format.as_ref().is_some_and(|format| format.contains("SRGB"))
}

fn enter(snapshot: &mut Snapshot, group: ShareGroupId, is_desktop: bool, surface: Option<SurfaceId>) {
    if is_desktop { snapshot.enter_desktop(group, surface) } else { snapshot.enter_group(group) }
}

impl Painter {
    /// Each aspect of one layer of an object, whose storage is still zero.
    pub fn restore(
        &mut self,
        snapshot: &mut Snapshot,
        object: &Object,
        canvas: Canvas,
        aspects: &[StoredImage],
    ) -> Result<(), String> {
        let group = snapshot.group_of(object).ok_or("its share group is gone")?;
        aspects.iter().try_for_each(|image| {
            self.restore_aspect(snapshot, Easel { group, canvas, is_srgb: is_srgb(image) }, image, true)
        })
    }

    /// Samples that equal the first are drawn together with it. Zeros are left out if the canvas `is_blank`.
    pub fn restore_aspect(
        &mut self,
        snapshot: &mut Snapshot,
        easel: Easel,
        image: &StoredImage,
        is_blank: bool,
    ) -> Result<(), String> {
        let samples = snapshot.replayer.each_sample(image.clone());
        let (first, mut like_first) = (snapshot.replayer.read_image(&samples[0])?, 1u32);
        if first.resolved || samples.len() > 32 {
            return Err("the driver does not give each of its samples".to_owned());
        }
        if depths::is_32_bit(&first) {
            let others = samples[1..].iter().map(|sample| snapshot.replayer.read_image(sample));
            let all = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
            self.restore_32_bit_depth(snapshot, easel, &all, image.samples > 0, is_blank);
            return Ok(());
        }
        let mut paint = |snapshot: &mut Snapshot, pixels: &Pixels, mask| {
            if !(is_blank && pixels.is_zero()) {
                self.paint(snapshot, easel, pixels, image.samples.gt(&0).then_some(mask));
            }
        };
        for (at, sample) in samples.iter().enumerate().skip(1) {
            match snapshot.replayer.read_image(sample)? {
                pixels if pixels.bytes == first.bytes => like_first |= 1 << at,
                pixels => paint(snapshot, &pixels, 1 << at),
            }
        }
        paint(snapshot, &first, like_first);
        Ok(())
    }

    /// A blit gives all samples of each pixel the value that a shader would round, and the others are drawn over it.
    fn restore_32_bit_depth(
        &mut self,
        snapshot: &mut Snapshot,
        easel: Easel,
        samples: &[Pixels],
        is_multisample: bool,
        is_blank: bool,
    ) {
        let under = depths::undrawable(samples);
        if let Some((under, format)) = under.as_ref().and_then(|under| Some((under, blit_format(under)?))) {
            Self::with_canvas(snapshot, easel, under, is_multisample, |snapshot, _| blit(snapshot, format, under));
        }
        for (at, pixels) in samples.iter().enumerate() {
            let is_there = under.as_ref().map_or(is_blank && pixels.is_zero(), |under| under.bytes == pixels.bytes);
            let like_it = (0..).zip(samples).filter(|(_, other)| other.bytes == pixels.bytes);
            let mask = like_it.fold(0u32, |mask, (bit, _): (u32, _)| mask | 1 << bit);
            if !is_there && mask.trailing_zeros() as usize == at {
                self.draw(snapshot, easel, pixels, is_multisample.then_some(mask), under.as_ref());
            }
        }
    }

    /// Enters the program's kind of context where that can draw these pixels exactly. True if it cannot.
    fn enter_for(snapshot: &mut Snapshot, easel: Easel, pixels: &Pixels, is_multisample: bool) -> bool {
        if let Canvas::Surface(surface, _) = easel.canvas {
            snapshot.enter_desktop(easel.group, Some(surface));
            return true;
        }
        snapshot.enter_group(easel.group);
        // The core profile cannot draw to these.
        if matches!(
            pixels.channels,
            Channels::Alpha | Channels::Luminance | Channels::LuminanceAlpha | Channels::Intensity
        ) {
            return false;
        }
        let is_plain = pixels.channels == Channels::Depth || pixels.element == Element::U8;
        let suits_gles = is_plain && !easel.is_srgb && !is_multisample && blit_format(pixels).is_none();
        let is_desktop = !snapshot.caps().since(32, 30, &[]) || snapshot.caps().es && !suits_gles;
        enter(snapshot, easel.group, is_desktop, None);
        is_desktop
    }

    /// Binds the canvas for drawing while `stroke` runs, which is told whether the context is the desktop one.
    fn with_canvas(
        snapshot: &mut Snapshot,
        easel: Easel,
        pixels: &Pixels,
        is_multisample: bool,
        stroke: impl FnOnce(&mut Snapshot, bool),
    ) {
        let is_desktop = Self::enter_for(snapshot, easel, pixels, is_multisample);
        let framebuffer = match easel.canvas {
            Canvas::Surface(_, buffer) => {
                emit!(snapshot.out, glBindFramebuffer(GL_FRAMEBUFFER, 0));
                emit!(snapshot.out, glDrawBuffer(buffer));
                None
            }
            canvas => Some(new_framebuffer(snapshot, GL_FRAMEBUFFER, attachment_point(pixels), canvas)),
        };
        stroke(snapshot, is_desktop);
        if let Some(framebuffer) = framebuffer {
            emit!(snapshot.out, glDeleteFramebuffers(1, Arg::array([framebuffer])));
        }
    }

    fn draw(
        &mut self,
        snapshot: &mut Snapshot,
        easel: Easel,
        pixels: &Pixels,
        samples: Option<u32>,
        under: Option<&Pixels>,
    ) {
        Self::with_canvas(snapshot, easel, pixels, samples.is_some(), |snapshot, is_desktop| {
            self.use_program(snapshot, (easel.group, is_desktop, Brush::of(pixels)));
            draw(snapshot, pixels, samples, under);
        });
    }

    /// Stencil has to be zero before. `samples` is a mask, for a canvas that has several.
    pub fn paint(&mut self, snapshot: &mut Snapshot, easel: Easel, pixels: &Pixels, samples: Option<u32>) {
        match blit_format(pixels).filter(|_| !matches!(easel.canvas, Canvas::Surface(..)) && samples.is_none()) {
            Some(format) => {
                Self::with_canvas(snapshot, easel, pixels, false, |snapshot, _| blit(snapshot, format, pixels))
            }
            None => self.draw(snapshot, easel, pixels, samples, None),
        }
    }

    fn use_program(&mut self, snapshot: &mut Snapshot, key: (ShareGroupId, bool, Brush)) {
        let known = self.programs.iter().find(|program| program.0 == key).map(|program| program.1);
        let program = known.unwrap_or_else(|| key.2.link(snapshot));
        self.programs.extend(known.is_none().then_some((key, program)));
        emit!(snapshot.out, glUseProgram(program));
    }

    /// Deletes its programs.
    pub fn finish(self, snapshot: &mut Snapshot) {
        for ((group, is_desktop, _), program) in self.programs {
            enter(snapshot, group, is_desktop, None);
            emit!(snapshot.out, glDeleteProgram(program));
        }
    }
}
