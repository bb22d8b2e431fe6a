//! The vertices of a draw as they leave the vertex stages, which transform feedback records.

use glreel_gl_api::{Cmd, buffers, dispatch::GL, enums::*};
use serde::{Deserialize, Serialize};

use super::{Attempt, Changes, Redraw, spelled};
use crate::real::Real;

/// Only the first so many are kept.
pub const MAX_VERTICES: u64 = 3 << 19;

const FIXED_FUNCTION: &str =
    "#version 110\nvarying vec4 glreel_vertex;\nvoid main() { glreel_vertex = gl_Vertex; gl_Position = ftransform(); }";

/// Whole primitives: strips, fans and quads are taken apart, and indices are followed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Positions {
    /// How many vertices make one primitive: 1, 2 or 3.
    pub corners: usize,
    /// Each `gl_Position`, before the division by w.
    #[serde(serialize_with = "as_reals")]
    pub clip: Vec<[f32; 4]>,
    /// For a fixed-function draw, the same vertices before the matrices.
    #[serde(serialize_with = "as_reals")]
    pub object: Vec<[f32; 4]>,
    /// Whether the draw has more vertices than these.
    pub is_cut: bool,
}

fn as_reals<S: serde::Serializer>(positions: &[[f32; 4]], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(positions.iter().map(|position| position.map(|value| Real(value.into()))))
}

/// Binds a transform feedback object and buffer of our own, and switches rasterization off.
pub fn feed_back(changes: &mut Changes, size: u64) {
    let target = GL_TRANSFORM_FEEDBACK_BUFFER;
    let feedback = changes.generate(Cmd::glGenTransformFeedbacks, Cmd::glDeleteTransformFeedbacks);
    let buffer = changes.generate(Cmd::glGenBuffers, Cmd::glDeleteBuffers);
    changes.bind(Cmd::glBindBuffer, target, GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, buffer);
    changes.bind(Cmd::glBindTransformFeedback, GL_TRANSFORM_FEEDBACK, GL_TRANSFORM_FEEDBACK_BINDING, feedback);
    GL.call(Cmd::glBindBufferBase, &[target, 0, buffer]);
    // SAFETY: the data is null.
    unsafe { GL.invoke(Cmd::glBufferData, &[target.into(), size, 0, GL_STREAM_READ.into()]) };
    changes.switch(GL_RASTERIZER_DISCARD, true);
}

impl Redraw<'_> {
    pub fn can_feed_back(&self) -> Attempt<()> {
        if !self.caps.since(40, 30, &["GL_ARB_transform_feedback2"]) {
            return Err("the context has no transform feedback objects".to_owned());
        }
        if self.is_active(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN) {
            return Err("the program counts what transform feedback writes".to_owned());
        }
        Ok(())
    }

    /// This needs [`Self::prepare`].
    pub fn positions(&mut self) -> Attempt<Positions> {
        self.can_feed_back()?;
        let (mut variant, is_fixed) = (self.variant()?, !self.has_shader(GL_VERTEX_SHADER));
        variant.varyings.push("gl_Position");
        if is_fixed {
            if !self.has_legacy() || self.has_assembly(GL_VERTEX_PROGRAM_ARB) {
                return Err("it has neither a GLSL vertex shader nor the fixed function".to_owned());
            }
            variant.shaders.insert(0, (GL_VERTEX_SHADER, FIXED_FUNCTION.to_owned()));
            variant.varyings.push("glreel_vertex");
        }
        // Some drivers count a quad as one primitive.
        let room = self.count_primitives().map_or(MAX_VERTICES, |count| (6 * count + 3).min(MAX_VERTICES));
        let (mut changes, stride, target) = (self.changes(), 16 * variant.varyings.len(), GL_TRANSFORM_FEEDBACK_BUFFER);
        self.use_variant(&variant.with_empty_fragment_shader(), &mut changes)?;
        feed_back(&mut changes, room * stride as u64);
        // GL refuses the draw unless the mode suits the last vertex stage, so that tells the mode.
        let recorded = [(GL_TRIANGLES, 3), (GL_LINES, 2), (GL_POINTS, 1)].into_iter().find_map(|(mode, corners)| {
            GL.call(spelled(self.caps, Cmd::glBeginTransformFeedback), &[mode]);
            let written = self.count(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
            GL.call(spelled(self.caps, Cmd::glEndTransformFeedback), &[]);
            Some((corners, written.ok()?.get() * corners as u64))
        });
        let (corners, count) = recorded.ok_or("transform feedback does not take this draw")?;
        let bytes = match count {
            0 => Vec::new(),
            _ => {
                buffers::read(&GL, self.caps, target, 0, count * stride as u64).ok_or("its positions cannot be read")?
            }
        };
        let column =
            |at: usize| bytes.chunks_exact(stride).map(move |it| bytemuck::pod_read_unaligned(&it[at..][..16]));
        let object = if is_fixed { column(16).collect() } else { Vec::new() };
        Ok(Positions { corners, clip: column(0).collect(), object, is_cut: count + 3 > room })
    }
}
