//! The values that a shader computes for one pixel or vertex of a draw. `docs/probe.md` describes it.
//!
//! The source is preprocessed, parsed and rewritten so that it records its values. The draw is then made again and
//! again with that copy, and each run gives one record.

mod copy;
mod instrument;
mod parse;
mod pixel;
mod preprocess;
mod records;
mod rewrite;
mod scopes;
mod sites;
mod tokens;
mod trace;
mod vertex;

use anyhow::{Result, anyhow};
use glreel_gl_api::enums::{GL_FRAGMENT_SHADER, GL_VERTEX_SHADER};
use glreel_replay::{Diagnostic, Options};
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Deserialize, Serialize};

use crate::redraw::{Attempt, Redraw};
use crate::{Session, explain, inputs, real::Real, worker::Host, worker::Request};

/// How many values are read unless the caller says otherwise.
pub const DEFAULT_LIMIT: usize = 2000;

/// One run of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Invocation {
    /// The column and row, from the top left of the draw's target.
    Pixel([u32; 2]),
    /// The number is as `inputs` lists it: the index with any base vertex added.
    Vertex { number: u32, instance: u32 },
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Vertex,
    Fragment,
}

impl Stage {
    fn shader_type(self) -> u32 {
        if self == Self::Vertex { GL_VERTEX_SHADER } else { GL_FRAGMENT_SHADER }
    }

    fn name(self) -> &'static str {
        if self == Self::Vertex { "vertex shader" } else { "fragment shader" }
    }
}

/// How a value came about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Input,
    Declaration,
    /// Increments and decrements are among these.
    Assignment,
    /// On entry to a function.
    Parameter,
    /// What a call has left in an `out` or `inout` argument.
    Argument,
    /// Its name is `return`.
    Return,
    /// Its name is `discard`, and it is the last value.
    Discard,
    /// When `main` has ended.
    Output,
}

/// A scalar, vector or matrix. A struct or an array gives one for each part.
#[derive(Clone, Serialize, Deserialize)]
pub struct Value {
    /// An index into [`Probed::sources`].
    pub source: usize,
    /// Counted from 1, whatever `#line` says.
    pub line: u32,
    pub function: Option<String>,
    pub kind: Kind,
    /// As the source has it once macros are expanded, such as `lights[i].color.rgb`.
    pub name: String,
    #[serde(rename = "type")]
    pub glsl_type: String,
    /// Matrices are by column, and a boolean is 0 or 1.
    pub value: Vec<Real>,
    /// The value for people to read.
    pub text: String,
}

/// Whether the shader that recorded the values gave the same outputs as the program's own.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Same,
    /// With the output and both of its values.
    Differs(String),
    /// With the reason.
    NotMade(String),
}

/// Names, sources and notes hold text from the capture as it is, so they have to be made inert to be shown.
#[derive(Clone, Serialize, Deserialize)]
pub struct Probed {
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub function: String,
    pub invocation: Invocation,
    /// Each shader object of the stage, in the program's order.
    pub sources: Vec<String>,
    /// In the order computed.
    pub values: Vec<Value>,
    /// Whether the shader computed more values than these.
    pub is_cut: bool,
    /// What the shader ended with, even if the values are cut. There are none after a `discard`.
    pub outputs: Vec<Value>,
    pub check: Check,
    /// How many fragments of the draw cover the pixel, rejected or not.
    pub fragments: Option<u64>,
    /// What keeps every one of them from the pixel.
    pub rejected: Option<explain::Kind>,
    /// Whole sentences on what is left out, or may mislead.
    pub notes: Vec<String>,
}

impl Probed {
    fn new(redraw: &Redraw, invocation: Invocation, copy: copy::Copy, trace: trace::Trace, check: Check) -> Self {
        let (last, trace::Trace { values, outputs, cut, .. }) = (redraw.last_call(), trace);
        Self {
            call: last.place.call,
            frame: last.place.frame,
            function: last.cmd.name().to_owned(),
            invocation,
            sources: copy.sources,
            values,
            is_cut: cut.is_some(),
            outputs,
            check,
            fragments: None,
            rejected: None,
            notes: cut.into_iter().chain(copy.notes).collect(),
        }
    }
}

/// Probes the draw that a call is, or is a part of, for at most `limit` values. The session replays from its start.
pub fn of_call(session: &mut Session, call: CallNumber, invocation: Invocation, limit: usize) -> Result<Probed> {
    let probed: Attempt<Probed> = match invocation {
        Invocation::Pixel(pixel) => session.at_draw(call, &mut |redraw| pixel::probe(redraw, pixel, limit))?,
        Invocation::Vertex { number, instance } => {
            let indices = inputs::of_call(session, call)?.indices;
            session.at_draw(call, &mut |redraw| vertex::probe(redraw, &indices, number, instance, limit))?
        }
    };
    probed.map_err(|reason| anyhow!("call {call} cannot be probed: {reason}"))
}

#[derive(Serialize, Deserialize)]
pub struct Probe {
    pub call: CallNumber,
    pub invocation: Invocation,
    pub limit: usize,
    pub options: Options,
}

impl Request for Probe {
    type Event = ();
    type Answer = (Probed, Vec<Diagnostic>);

    fn serve(self, host: &mut Host) -> Result<Self::Answer> {
        let mut session = Session::for_redraws(host.capture()?.process()?, self.options)?;
        Ok((of_call(&mut session, self.call, self.invocation, self.limit)?, session.diagnostics().to_vec()))
    }
}
