//! Counts what is left of a draw after each stage, by making it again with the later stages off.

use glreel_gl_api::{dispatch::GL, enums::*};

use super::{Kind, Stage};
use crate::redraw::{Attempt, Changes, Count, Redraw, Target};

impl Stage {
    fn capability(self) -> Option<u32> {
        Some(match self {
            Self::Rasterization | Self::Discard => return None,
            Self::Culling => GL_CULL_FACE,
            Self::ScissorTest => GL_SCISSOR_TEST,
            Self::AlphaToCoverage => GL_SAMPLE_ALPHA_TO_COVERAGE,
            Self::AlphaTest => GL_ALPHA_TEST,
            Self::StencilTest => GL_STENCIL_TEST,
            Self::DepthTest => GL_DEPTH_TEST,
        })
    }

    /// What it is called when this stage loses a fragment.
    pub fn loss(self) -> Kind {
        match self {
            Self::Rasterization => Kind::Clipped,
            Self::Culling => Kind::Culled,
            Self::ScissorTest => Kind::ScissorTest,
            Self::Discard => Kind::Discarded,
            Self::AlphaToCoverage => Kind::AlphaToCoverage,
            Self::AlphaTest => Kind::AlphaTest,
            Self::StencilTest => Kind::StencilTest,
            Self::DepthTest => Kind::DepthTest,
        }
    }

    /// The settings that decide what the stage does.
    pub fn settings(self) -> &'static [u32] {
        match self {
            Self::Rasterization | Self::Discard => &[],
            Self::Culling => &[GL_CULL_FACE, GL_CULL_FACE_MODE, GL_FRONT_FACE],
            Self::ScissorTest => &[GL_SCISSOR_TEST, GL_SCISSOR_BOX],
            Self::AlphaToCoverage => &[GL_SAMPLE_ALPHA_TO_COVERAGE],
            Self::AlphaTest => &[GL_ALPHA_TEST, GL_ALPHA_TEST_FUNC, GL_ALPHA_TEST_REF],
            Self::StencilTest => &[GL_STENCIL_TEST, GL_STENCIL_FUNC, GL_STENCIL_REF, GL_STENCIL_VALUE_MASK],
            Self::DepthTest => &[GL_DEPTH_TEST, GL_DEPTH_FUNC],
        }
    }

    /// Lets every fragment through this stage, until `changes` are undone.
    pub(crate) fn switch_off(self, redraw: &mut Redraw, changes: &mut Changes) -> Attempt<()> {
        match self.capability() {
            Some(capability) => changes.switch(capability, false),
            None if self == Self::Rasterization => {}
            None if redraw.has_shader(GL_FRAGMENT_SHADER) => {
                return redraw.use_variant(&redraw.variant()?.with_empty_fragment_shader(), changes);
            }
            None => changes.switch(GL_FRAGMENT_PROGRAM_ARB, false),
        }
        Ok(())
    }
}

fn may_discard(redraw: &Redraw) -> bool {
    let has_word =
        |source: &&str| ["discard", "demote", "gl_SampleMask", "#include"].iter().any(|it| source.contains(it));
    let discards = |sources: Vec<(u32, &str)>| sources.iter().any(|it| it.0 == GL_FRAGMENT_SHADER && has_word(&it.1));
    redraw.sources().is_none_or(discards) || redraw.has_assembly(GL_FRAGMENT_PROGRAM_ARB)
}

/// The stages of one draw that can lose anything.
pub struct Pipeline {
    pub stages: Vec<Stage>,
    /// Why [`Stage::Discard`] is left out, if the shader may discard and that cannot be switched off.
    pub inseparable: Option<String>,
}

impl Pipeline {
    /// The draw has to be prepared.
    pub fn of(redraw: &mut Redraw, target: &Target) -> Self {
        use Stage::*;
        let all = [Rasterization, Culling, ScissorTest, Discard, AlphaToCoverage, AlphaTest, StencilTest, DepthTest];
        let is_on = |&stage: &Stage| match stage {
            Rasterization => true,
            Discard => may_discard(redraw),
            AlphaTest if !redraw.caps.fixed_function => false,
            StencilTest if target.stencil.is_none() => false,
            DepthTest if target.depth.is_none() => false,
            _ => stage.capability().is_some_and(|capability| GL.is_enabled(capability)),
        };
        let mut stages = Vec::from_iter(all.into_iter().filter(is_on));
        let mut changes = redraw.changes();
        let inseparable = stages.contains(&Discard).then(|| Discard.switch_off(redraw, &mut changes).err()).flatten();
        stages.retain(|&stage| stage != Discard || inseparable.is_none());
        Self { stages, inseparable }
    }

    /// Switches off the stages after the one at `last`, and narrows the draw to a pixel, which counts from the bottom.
    pub fn up_to<'a>(&self, redraw: &mut Redraw<'a>, last: usize, pixel: Option<[u32; 2]>) -> Attempt<Changes<'a>> {
        let mut changes = redraw.changes();
        self.stages[last + 1..].iter().try_for_each(|stage| stage.switch_off(redraw, &mut changes))?;
        if let Some([x, y]) = pixel {
            let side = u32::from(is_within_scissor([x, y]));
            changes.scissor([x, y, side, side]);
        }
        Ok(changes)
    }

    /// How many samples are left after the stage at `last`. Nothing is written.
    pub fn count<'a>(&self, redraw: &mut Redraw<'a>, last: usize, pixel: Option<[u32; 2]>) -> Attempt<Count<'a>> {
        let mut changes = self.up_to(redraw, last, pixel)?;
        changes.mask_writes();
        redraw.count_samples()
    }

    /// The same after each stage.
    pub fn counts(&self, redraw: &mut Redraw, pixel: Option<[u32; 2]>) -> Attempt<Vec<u64>> {
        let counts = (0..self.stages.len()).map(|last| self.count(redraw, last, pixel));
        Ok(counts.collect::<Attempt<Vec<_>>>()?.iter().map(Count::get).collect())
    }
}

fn is_within_scissor(pixel: [u32; 2]) -> bool {
    !GL.is_enabled(GL_SCISSOR_TEST) || is_within(GL.integers::<4>(GL_SCISSOR_BOX).map(f64::from), pixel)
}

pub fn is_within(area: [f64; 4], pixel: [u32; 2]) -> bool {
    (0..2).all(|axis| (area[axis]..area[axis] + area[axis + 2]).contains(&pixel[axis].into()))
}
