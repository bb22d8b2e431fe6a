//! Reads what the live objects have counted. They belong to the program's own contexts, so all is put back afterwards.

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::{Class, Cmd, buffers, dispatch::GL, enums::*, resources::property};
use glreel_state_model::{Context, Feedback, Model, Object, ObjectId, Point};

use super::uniforms::Selected;
use crate::lookup::{bound_feedback, owning_context, program_of_stage};
use crate::{Inspector, glsl::with_version, readback::shaders};

/// The most vertex streams that any driver has.
pub const STREAMS: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct BegunFeedback {
    pub mode: u32,
    /// The program and the pipeline that were bound.
    pub programs: [Option<ObjectId>; 2],
    /// The bytes from one vertex to the next in its first buffer, where the driver tells.
    pub stride: Option<u32>,
    /// The size of its largest buffer.
    pub room: u64,
}

/// Runs `work` on an object's live name in its context. `None` if that raises an error.
fn ask<T>(inspector: Inspector, object: &Object, work: impl FnOnce(&Caps, u32) -> Option<T>) -> Option<T> {
    let Inspector { live, model } = inspector;
    let context = owning_context(model, object)?.id();
    let name = live.live_name(context, object.class(), object.name()).filter(|_| !object.is_deleted())?;
    live.in_program(context, |caps| {
        let answer = work(caps, name.name());
        let is_sound = GL.error() == 0;
        answer.filter(|_| is_sound)
    })?
}

fn result(caps: &Caps, query: u32) -> Option<u64> {
    let getter = caps.spelling(Cmd::glGetQueryObjectui64v).or(caps.spelling(Cmd::glGetQueryObjectuiv))?;
    Some(buffers::query_result(&GL, caps, getter, query))
}

pub fn query_result(inspector: Inspector, query: &Object) -> Option<u64> {
    ask(inspector, query, result)
}

/// The stride of the first buffer of the program that feeds back in a context.
pub fn feedback_stride(Inspector { live, model }: Inspector, context: &Context) -> Option<u32> {
    let stages = [GL_GEOMETRY_SHADER, GL_TESS_EVALUATION_SHADER, GL_VERTEX_SHADER];
    let program = stages.into_iter().find_map(|stage| program_of_stage(model, context, stage))?;
    let program = live.live_name(context.id(), Class::Program, program.name())?.name();
    live.in_program(context.id(), |caps| {
        let stride = || property(program, GL_TRANSFORM_FEEDBACK_BUFFER, 0, GL_TRANSFORM_FEEDBACK_BUFFER_STRIDE);
        let stride = caps.since(44, NEVER, &[]).then(stride)?;
        (GL.error() == 0 && stride > 0).then_some(stride as u32)
    })?
}

/// Whether a draw of our own would go unnoticed, and all that it displaces could be bound again.
fn can_draw_unseen(model: &Model, context: &Context) -> bool {
    let allows = |point, object: &Object| match point {
        Point::Query { target, .. } => target == GL_TIME_ELAPSED,
        Point::ConditionalRender => false,
        Point::Program | Point::VertexArray | Point::Buffer { target: GL_ARRAY_BUFFER } => !object.is_deleted(),
        _ => true,
    };
    let feedback = bound_feedback(model, context).and_then(|id| model.object(id)?.feedback());
    feedback != Some(Feedback::Active)
        && context.bindings().all(|(point, binding)| model.object(binding.object).is_none_or(|to| allows(point, to)))
}

fn counting_program(caps: &Caps) -> u32 {
    let program = GL.call(Cmd::glCreateProgram, &[]) as u32;
    let source = with_version(caps, "in float given; void main() { gl_Position = vec4(given); }");
    shaders::attach(program, GL_VERTEX_SHADER, source);
    // SAFETY: the name is terminated.
    unsafe { GL.glBindAttribLocation(program, 0, c"given".as_ptr().cast()) };
    GL.call(Cmd::glLinkProgram, &[program]);
    program
}

/// Draws each stream with nothing rasterised. llvmpipe counts bytes, and divides them by the stride of the array that
/// is drawn, so that has to be the one with which they will be written again.
fn count_streams(caps: &Caps, feedback: u32, stride: Option<u32>, room: u64) -> Option<[u64; STREAMS]> {
    let [program, array, buffer] =
        [GL_CURRENT_PROGRAM, GL_VERTEX_ARRAY_BINDING, GL_ARRAY_BUFFER_BINDING].map(|pname| GL.integer(pname) as u32);
    if caps.es || program != 0 && GL.get::<u32>(Cmd::glGetProgramiv, &[program, GL_LINK_STATUS]) == 0 {
        return None;
    }
    let (subroutines, discarded) = (Selected::read(caps), GL.is_enabled(GL_RASTERIZER_DISCARD));
    let own_program = counting_program(caps);
    let [own_array, own_buffer, query] =
        [Cmd::glGenVertexArrays, Cmd::glGenBuffers, Cmd::glGenQueries].map(|generator| GL.get(generator, &[1]));
    GL.call(Cmd::glUseProgram, &[own_program]);
    GL.call(Cmd::glBindVertexArray, &[own_array]);
    GL.call(Cmd::glBindBuffer, &[GL_ARRAY_BUFFER, own_buffer]);
    GL.call(Cmd::glEnableVertexAttribArray, &[0]);
    GL.call(Cmd::glEnable, &[GL_RASTERIZER_DISCARD]);
    // SAFETY: there is no data to read.
    unsafe { GL.glBufferData(GL_ARRAY_BUFFER, room as _, std::ptr::null(), GL_STATIC_DRAW) };
    let has_streams = caps.supports(Cmd::glDrawTransformFeedbackStream);
    let streams = if has_streams { GL.integer(GL_MAX_VERTEX_STREAMS) as usize } else { 1 };
    let mut counts = [Some(0); STREAMS];
    for (stream, count) in (0..).zip(&mut counts).take(streams) {
        let stride = stride.filter(|_| stream == 0).unwrap_or(4);
        // SAFETY: a buffer is bound, so the pointer is an offset.
        unsafe { GL.glVertexAttribPointer(0, 1, GL_FLOAT, 0, stride as i32, std::ptr::null()) };
        GL.call(Cmd::glBeginQuery, &[GL_PRIMITIVES_GENERATED, query]);
        // SAFETY: the one array of our vertex array object lies in a buffer.
        unsafe {
            match stream {
                0 => GL.glDrawTransformFeedback(GL_POINTS, feedback),
                _ => GL.glDrawTransformFeedbackStream(GL_POINTS, feedback, stream),
            }
        }
        GL.call(Cmd::glEndQuery, &[GL_PRIMITIVES_GENERATED]);
        *count = result(caps, query);
    }
    GL.call(if discarded { Cmd::glEnable } else { Cmd::glDisable }, &[GL_RASTERIZER_DISCARD]);
    GL.call(Cmd::glBindBuffer, &[GL_ARRAY_BUFFER, buffer]);
    GL.call(Cmd::glBindVertexArray, &[array]);
    GL.call(Cmd::glUseProgram, &[program]);
    GL.call(Cmd::glDeleteProgram, &[own_program]);
    subroutines.put_back();
    GL.delete(Cmd::glDeleteVertexArrays, own_array);
    GL.delete(Cmd::glDeleteBuffers, own_buffer);
    GL.delete(Cmd::glDeleteQueries, query);
    counts.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The number of vertices that each stream of a transform feedback would draw.
pub fn feedback_counts(inspector: Inspector, object: &Object, begun: BegunFeedback) -> Option<[u64; STREAMS]> {
    owning_context(inspector.model, object).filter(|context| can_draw_unseen(inspector.model, context))?;
    ask(inspector, object, |caps, name| count_streams(caps, name, begun.stride, begun.room))
}
