//! Reads what the live objects have counted. They belong to the program's own contexts, so all is put back afterwards.

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, buffers};
use glreel_state_model::{Context, Feedback, Model, Object, Point};

use super::journal::BegunFeedback;
use super::owner;
use super::work::{STREAMS, with_version};
use crate::Replayer;
use crate::egl::GL;
use crate::execute::property;
use crate::inspection::cut::restore::programs::subroutines::{Selected, program_of_stage};
use crate::inspection::cut::snapshot::Snapshot;
use crate::inspection::cut::usage::observed::bound_feedback;
use crate::names::Captured;

/// Runs `work` on an object's live name in its context. `None` if that raises an error.
fn ask<T>(snapshot: &Snapshot, object: &Object, work: impl FnOnce(&Caps, u32) -> Option<T>) -> Option<T> {
    let windows = &snapshot.replayer.windows;
    let context = windows.context(owner(snapshot.model, object)?.id())?;
    let live = context.find(object.class(), Captured(object.name())).filter(|_| !object.is_deleted())?;
    windows.enter(context, || {
        let answer = work(&context.state.caps, live.name());
        let is_sound = GL.error() == 0;
        answer.filter(|_| is_sound)
    })?
}

fn result(caps: &Caps, query: u32) -> Option<u64> {
    let getter = caps.spelling(Cmd::glGetQueryObjectui64v).or(caps.spelling(Cmd::glGetQueryObjectuiv))?;
    let buffer = Some(buffers::query_buffer(&GL, caps)).filter(|&buffer| buffer != 0);
    buffer.map(|_| GL.call(Cmd::glBindBuffer, &[GL_QUERY_BUFFER, 0]));
    let result = GL.get(getter, &[query, GL_QUERY_RESULT]);
    buffer.map(|buffer| GL.call(Cmd::glBindBuffer, &[GL_QUERY_BUFFER, buffer]));
    Some(result)
}

pub fn query_result(snapshot: &Snapshot, query: &Object) -> Option<u64> {
    ask(snapshot, query, result)
}

/// Of the program that feeds back in the current context.
pub fn feedback_stride(replayer: &Replayer, model: &Model, context: &Context) -> Option<u32> {
    let live = replayer.windows.current.as_ref().filter(|live| live.state.caps.since(44, NEVER, &[]))?;
    let stages = [GL_GEOMETRY_SHADER, GL_TESS_EVALUATION_SHADER, GL_VERTEX_SHADER];
    let program = stages.into_iter().find_map(|stage| program_of_stage(model, context, stage))?;
    let program = live.find(Class::Program, Captured(program.name()))?.name();
    let stride = property(program, GL_TRANSFORM_FEEDBACK_BUFFER, 0, GL_TRANSFORM_FEEDBACK_BUFFER_STRIDE);
    (GL.error() == 0 && stride > 0).then_some(stride as u32)
}

/// Whether a draw of our own would go unnoticed, and all that it displaces could be bound again.
fn can_draw_aside(model: &Model, context: &Context) -> bool {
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
    let source = with_version(caps, "in float given; void main() { gl_Position = vec4(given); }");
    // SAFETY: the source has its length, and the name is terminated.
    unsafe {
        let (program, shader) = (GL.glCreateProgram(), GL.glCreateShader(GL_VERTEX_SHADER));
        GL.glShaderSource(shader, 1, &source.as_ptr(), &(source.len() as i32));
        GL.glCompileShader(shader);
        GL.glAttachShader(program, shader);
        GL.glDeleteShader(shader);
        GL.glBindAttribLocation(program, 0, c"given".as_ptr().cast());
        GL.glLinkProgram(program);
        program
    }
}

/// Draws each stream with nothing rasterised. llvmpipe counts bytes, and divides them by the stride of the array that
/// is drawn, so that has to be the one with which they will be written again.
fn count_streams(caps: &Caps, feedback: u32, begun: BegunFeedback) -> Option<[u64; STREAMS]> {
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
    unsafe { GL.glBufferData(GL_ARRAY_BUFFER, begun.room as _, std::ptr::null(), GL_STATIC_DRAW) };
    let has_streams = caps.supports(Cmd::glDrawTransformFeedbackStream);
    let streams = if has_streams { GL.integer(GL_MAX_VERTEX_STREAMS) as usize } else { 1 };
    let mut counts = [Some(0); STREAMS];
    for (stream, count) in (0..).zip(&mut counts).take(streams) {
        let stride = begun.stride.filter(|_| stream == 0).unwrap_or(4);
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
    // SAFETY: each is given one name.
    unsafe {
        GL.glDeleteVertexArrays(1, &own_array);
        GL.glDeleteBuffers(1, &own_buffer);
        GL.glDeleteQueries(1, &query);
    }
    counts.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The number of vertices that each stream of a transform feedback would draw.
pub fn feedback_counts(snapshot: &Snapshot, object: &Object, begun: BegunFeedback) -> Option<[u64; STREAMS]> {
    owner(snapshot.model, object).filter(|context| can_draw_aside(snapshot.model, context))?;
    ask(snapshot, object, |caps, live| count_streams(caps, live, begun))
}
