//! A buffer that is deleted lives on while a vertex array has it, but GL can read it only as an element array. So each
//! deleted buffer is held as that of an array of ours, until the collector's model says that it is gone.

use std::sync::Mutex;

use glreel_gl_api::{Args, Class, Cmd, dispatch::GL, enums::*};
use glreel_link::pause::{Notice, Request};
use glreel_stream::event::ContextId;

use super::threads::try_turn;
use crate::process::{PerProcess, Process};
use crate::record::window::registry;
use crate::{context::Context, memory::names_in, sync::lock};

/// The arrays that their contexts are yet to delete.
static RELEASED: PerProcess<Mutex<Vec<(ContextId, u32)>>> = PerProcess::new();

/// Runs before `glDeleteBuffers`.
pub fn hold(context: &mut Context, args: Args) {
    let [generate, bind] = [Cmd::glGenVertexArrays, Cmd::glBindVertexArray].map(|cmd| context.caps.spelling(cmd));
    let Some((generate, bind)) = generate.zip(bind) else { return };
    context.quietly(|context| {
        let previous = GL.integer(GL_VERTEX_ARRAY_BINDING) as u32;
        for buffer in names_in(args, Class::Buffer).into_iter().filter(|&it| GL.call(Cmd::glIsBuffer, &[it]) != 0) {
            let array = GL.get(generate, &[1]);
            GL.while_set(bind, None, [array, previous], || {
                GL.call(Cmd::glBindBuffer, &[GL_ELEMENT_ARRAY_BUFFER, buffer])
            });
            context.process.notice(Notice::Held { buffer, array });
        }
    });
}

pub fn released(process: &'static Process, context: ContextId, array: u32) {
    if registry::of(process).contexts.values().any(|entry| entry.id == context) {
        lock(RELEASED.get(process)).push((context, array));
    }
}

/// Deletes the arrays of this context that the collector has released.
pub fn release(context: &mut Context) {
    let process = context.process;
    process.output.with_channel(|mut channel| {
        let turn = channel.has_message().then(|| try_turn(process)).flatten();
        while turn.is_some()
            && channel.has_message()
            && let Ok(Request::Release { context, array }) = channel.receive()
        {
            released(process, context, array);
        }
    });
    let own = Vec::from_iter(lock(RELEASED.get(process)).extract_if(.., |(owner, _)| *owner == context.id));
    if let Some(delete) = own.first().and_then(|_| context.caps.spelling(Cmd::glDeleteVertexArrays)) {
        own.into_iter().for_each(|(_, array)| GL.delete(delete, array));
    }
}
