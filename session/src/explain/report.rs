//! What `explain` finds.

use std::fmt::{self, Display, Formatter};

use glreel_replay::Diagnostic;
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Deserialize, Serialize};

use super::pixel::Touch;
use crate::{text::word, view::ImageKey};

#[derive(Clone, Serialize, Deserialize)]
pub struct Explanation {
    pub frame: FrameNumber,
    pub draws: Vec<DrawReport>,
    /// Each distinct GL error up to the end of the frame.
    pub errors: Vec<GlError>,
    /// The pixel whose history this has, and its image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<Touch>>,
    #[serde(skip)]
    pub shown: Option<ImageKey>,
    /// How the replay may differ from the captured run.
    pub diagnostics: Vec<Diagnostic>,
}

impl Explanation {
    /// Every cause with its draw: the likely mistakes first, and otherwise in the order of the calls.
    pub fn ranked(&self) -> Vec<(&DrawReport, &Cause)> {
        let mut all = Vec::from_iter(self.draws.iter().flat_map(|draw| draw.causes.iter().map(move |it| (draw, it))));
        all.sort_by_key(|(_, cause)| !cause.is_likely_mistake);
        all
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DrawReport {
    /// For a primitive, this is its `glEnd`.
    pub call: CallNumber,
    pub first_call: CallNumber,
    pub function: String,
    /// The open debug groups, outermost first.
    pub groups: Vec<String>,
    pub programs: Vec<String>,
    /// Its first colour image or, with none, its depth.
    pub target: Option<ImageKey>,
    /// How many leave the vertex stages, where the context can count them.
    pub primitives: Option<u64>,
    /// The stages that are on, in the order of the pipeline.
    pub stages: Vec<StageCount>,
    /// GLES tells only whether any sample is left, and then each count is 0 or 1.
    pub counts_are_exact: bool,
    /// The likely mistakes come first.
    pub causes: Vec<Cause>,
    /// The checks that could not be made, each with the reason.
    pub unavailable: Vec<String>,
}

impl DrawReport {
    pub fn includes(&self, call: CallNumber) -> bool {
        (self.first_call..=self.call).contains(&call)
    }

    /// How many samples pass every test, if they could be counted.
    pub fn passed(&self) -> Option<u64> {
        self.stages.last().map(|stage| stage.samples)
    }

    /// A count for people: a number or, where only that is known, `some`.
    pub fn count_in_words(&self, samples: u64) -> String {
        if self.counts_are_exact || samples == 0 { samples.to_string() } else { "some".to_owned() }
    }
}

/// A step of the pipeline that can lose fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// What is left after clipping.
    Rasterization,
    Culling,
    ScissorTest,
    /// `discard`, and whatever else the fragment shader does to its coverage.
    Discard,
    AlphaToCoverage,
    AlphaTest,
    StencilTest,
    DepthTest,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StageCount {
    pub stage: Stage,
    /// How many are left after it. The tests are against the buffers as they were before the draw.
    pub samples: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    GlError,
    ShaderError,
    NoProgram,
    OutOfRange,
    IncompleteTexture,
    WrongSamplerType,
    FeedbackLoop,
    UnsetUniform,
    NonFinite,
    NoPrimitives,
    RasterizerDiscard,
    ConditionalRender,
    Clipped,
    Degenerate,
    NoFragments,
    Culled,
    ScissorTest,
    Discarded,
    AlphaToCoverage,
    AlphaTest,
    StencilTest,
    DepthTest,
    Blended,
    ColorMask,
}

impl Display for Kind {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&word(self))
    }
}

impl Display for Stage {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&word(self).replace('-', " "))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cause {
    pub kind: Kind,
    /// The call that made it so. There is none for GL's initial state, or for state from before a cut.
    pub set_by: Option<CallNumber>,
    /// It is not inert, and a shader's log has several lines.
    pub message: String,
    /// Otherwise it is what correct frames have too, such as an object that is hidden or off screen.
    pub is_likely_mistake: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GlError {
    /// Its first call in the explained frame or, with none, its first of all.
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub function: String,
    pub message: String,
    pub count: u64,
    /// Whether the call only asks for something, and so leaves the picture as it is.
    pub is_query: bool,
}
