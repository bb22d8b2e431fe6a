//! Draws that are there only to be counted. They start from a context's initial state, and leave it so.

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::{Cmd, enums::*};
use glreel_state_model::{Context, Object};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::emit;

use crate::snapshot::journal::queries::Queries;
use crate::{glsl::with_version, snapshot::probe::counts::STREAMS, snapshot::writer::Writer};

/// The side of the square that samples are drawn to.
const SIDE: u64 = 256;
/// Counting further would take a replay too long.
const MAX_POINTS: u64 = 1 << 26;
const MAX_SAMPLES: u64 = 1 << 32;

/// Each three vertices cover the viewport. The first of them is within it.
const VERTEX: &str = "out float v0; void main() {
    v0 = 0.0;
    gl_Position = vec4(gl_VertexID % 3 == 1 ? 3.0 : -1.0, gl_VertexID % 3 == 2 ? 3.0 : -1.0, 0.0, 1.0);
}";
const FRAGMENT: &str = "out mediump vec4 color; void main() { color = vec4(1.0); }";

#[derive(Default)]
pub struct CountedDraws {
    samples: u64,
    /// The points to draw to each stream.
    points: [u64; STREAMS],
    /// For points that are fed back: how many each stream has room for, and the stride of the first.
    feedback: Option<(u64, u32)>,
}

/// Whether the frames may depend on what a query or transform feedback has counted.
pub fn is_observed(journal: &Queries, writer: &Writer, object: &Object) -> bool {
    let is_timer = matches!(object.target(), Some(GL_TIME_ELAPSED | GL_TIMESTAMP));
    writer.usage.counts.contains(&object.id()) || journal.lists_observe && !is_timer
}

fn with_name(out: &mut Composer, cmd: Cmd, name: u32) {
    out.call(cmd, &[1.into(), Arg::array([name])]);
}

impl CountedDraws {
    /// The draws that give a query of this target and stream its result.
    pub fn giving(caps: &Caps, target: u32, stream: u32, result: u64) -> Result<Self, &'static str> {
        let points = |count| std::array::from_fn(|index| if index == stream as usize { count } else { 0 });
        let draws = match target {
            _ if result == 0 => return Ok(Self::default()),
            GL_SAMPLES_PASSED | GL_ANY_SAMPLES_PASSED | GL_ANY_SAMPLES_PASSED_CONSERVATIVE => {
                Self { samples: result, ..Self::default() }
            }
            GL_PRIMITIVES_GENERATED
            | GL_VERTICES_SUBMITTED
            | GL_PRIMITIVES_SUBMITTED
            | GL_VERTEX_SHADER_INVOCATIONS
            | GL_CLIPPING_INPUT_PRIMITIVES => Self { points: points(result), ..Self::default() },
            GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN => {
                Self { samples: 0, points: points(result), feedback: Some((result, 4)) }
            }
            GL_TRANSFORM_FEEDBACK_OVERFLOW | GL_TRANSFORM_FEEDBACK_STREAM_OVERFLOW => {
                Self { samples: 0, points: points(2), feedback: Some((1, 4)) }
            }
            _ => return Err("the frames use its result, and no draw is known to give that statistic exactly"),
        };
        draws.checked(caps)
    }

    /// The draws that give these counts to the transform feedback that is bound, which is left with no buffers.
    pub fn feeding_back(caps: &Caps, points: [u64; STREAMS], stride: Option<u32>) -> Result<Self, &'static str> {
        let room = points.into_iter().fold(1, u64::max);
        Self { samples: 0, points, feedback: Some((room, stride.unwrap_or(4))) }.checked(caps)
    }

    fn checked(self, caps: &Caps) -> Result<Self, &'static str> {
        if !caps.since(30, 30, &[]) || self.last_stream() > 0 && !caps.since(40, NEVER, &[]) {
            Err("the frames use its count, and its context is too old for the draw that would repeat it")
        } else if self.samples > MAX_SAMPLES || self.points.iter().any(|&count| count > MAX_POINTS) {
            Err("the frames use its count, which is too large to repeat")
        } else {
            Ok(self)
        }
    }

    fn last_stream(&self) -> usize {
        self.points.iter().rposition(|&count| count > 0).unwrap_or(0)
    }

    fn geometry_shader(&self) -> String {
        let of_stream = |stream| {
            let output = format!("layout(stream = {stream}) out float s{stream};");
            let count = self.points[stream];
            (output, format!("if (gl_PrimitiveIDIn < {count}) {{ s{stream} = 0.0; EmitStreamVertex({stream}); }}"))
        };
        let (outputs, emits): (String, String) = (0..=self.last_stream()).map(of_stream).unzip();
        format!("layout(points) in; layout(points, max_vertices = {STREAMS}) out; {outputs} void main() {{ {emits} }}")
    }

    fn varyings(&self, stride: u32) -> Vec<String> {
        let first = if self.last_stream() == 0 { "v0" } else { "s0" };
        let padding = (1..stride / 4).map(|_| "gl_SkipComponents1".to_owned());
        let others = (1..=self.last_stream()).flat_map(|stream| ["gl_NextBuffer".to_owned(), format!("s{stream}")]);
        [first.to_owned()].into_iter().chain(padding).chain(others).collect()
    }

    fn link(&self, writer: &mut Writer) -> u32 {
        let geometry = (self.last_stream() > 0).then(|| (GL_GEOMETRY_SHADER, self.geometry_shader()));
        let stages = [(GL_VERTEX_SHADER, VERTEX.to_owned()), (GL_FRAGMENT_SHADER, FRAGMENT.to_owned())];
        let stages =
            stages.into_iter().chain(geometry).map(|(stage, body)| (stage, with_version(writer.caps(), &body)));
        let program = writer.create_program(&Vec::from_iter(stages));
        if let Some(names) = self.feedback.map(|(_, stride)| self.varyings(stride)) {
            let (count, names) = (names.len(), Arg::texts(names));
            emit!(writer.out, glTransformFeedbackVaryings(program, count, names, GL_INTERLEAVED_ATTRIBS));
        }
        emit!(writer.out, glLinkProgram(program));
        program
    }

    fn draw_samples(&self, writer: &mut Writer, context: &Context) {
        let (squares, rest) = (self.samples / (SIDE * SIDE), self.samples % (SIDE * SIDE));
        for (width, height, times) in [(SIDE, SIDE, squares), (SIDE, rest / SIDE, 1), (rest % SIDE, 1, 1)] {
            if width * height * times > 0 {
                emit!(writer.out, glViewport(0, 0, width, height));
                emit!(writer.out, glDrawArrays(GL_TRIANGLES, 0, 3 * times));
            }
        }
        let drawn = writer.surfaces.get(&context.id()).and_then(|surfaces| surfaces[0]);
        let surface = writer.model.surfaces().find(|&(id, _)| Some(id) == drawn);
        let (width, height) = surface.map_or((0, 0), |(_, surface)| (surface.width, surface.height));
        emit!(writer.out, glViewport(0, 0, width, height));
    }

    fn draw_points(&self, writer: &mut Writer) {
        let count = self.points.into_iter().fold(0, u64::max);
        let Some((room, stride)) = self.feedback else { return emit!(writer.out, glDrawArrays(GL_POINTS, 0, count)) };
        let buffers: Vec<_> = (0..=self.last_stream()).map(|_| writer.spare_name()).collect();
        let out = &mut *writer.out;
        for (index, &buffer) in buffers.iter().enumerate() {
            let size = room * u64::from(if index == 0 { stride } else { 4 });
            with_name(out, Cmd::glGenBuffers, buffer);
            emit!(out, glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, index, buffer));
            emit!(out, glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, size, 0, GL_STREAM_COPY));
        }
        emit!(out, glBeginTransformFeedback(GL_POINTS));
        emit!(out, glDrawArrays(GL_POINTS, 0, count));
        out.call(Cmd::glEndTransformFeedback, &[]);
        buffers.into_iter().for_each(|buffer| with_name(out, Cmd::glDeleteBuffers, buffer));
    }

    /// Writes the draws to `context`, which has been entered.
    pub fn write(&self, writer: &mut Writer, context: &Context) {
        if self.samples == 0 && self.points == [0; STREAMS] && self.feedback.is_none() {
            return;
        }
        let program = self.link(writer);
        let [array, framebuffer, renderbuffer] = [(); 3].map(|()| writer.spare_name());
        let out = &mut *writer.out;
        with_name(out, Cmd::glGenVertexArrays, array);
        with_name(out, Cmd::glGenFramebuffers, framebuffer);
        with_name(out, Cmd::glGenRenderbuffers, renderbuffer);
        emit!(out, glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer));
        emit!(out, glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE));
        emit!(out, glBindFramebuffer(GL_FRAMEBUFFER, framebuffer));
        emit!(out, glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer));
        emit!(out, glBindVertexArray(array));
        emit!(out, glUseProgram(program));
        match self.samples {
            0 => self.draw_points(writer),
            _ => self.draw_samples(writer, context),
        }
        let out = &mut *writer.out;
        emit!(out, glUseProgram(0));
        emit!(out, glDeleteProgram(program));
        emit!(out, glBindVertexArray(0));
        with_name(out, Cmd::glDeleteVertexArrays, array);
        with_name(out, Cmd::glDeleteFramebuffers, framebuffer);
        with_name(out, Cmd::glDeleteRenderbuffers, renderbuffer);
    }
}
