//! Records the client memory that a draw read, by address. A replay keeps a mirror of that memory.

use glreel_gl_api::vertices::{self, MAX_CLIENT_REACH, Reach};
use glreel_gl_api::{Args, buffers};
use glreel_gl_api::{dispatch::GL, enums::*};
use glreel_stream::MemoryKind;

use crate::{context::Context, memory, sync::lock};

/// Follows a call that has set an array's pointer.
pub fn pointed(context: &mut Context, args: Args) {
    if args.slots.last() != Some(&0) && buffers::bound(&GL, GL_ARRAY_BUFFER) == 0 {
        context.client_arrays.add(&GL, args);
        args.slots.last().into_iter().for_each(|&address| lock(&context.process.client_mirror).pointed_at(address));
    }
}

pub fn find_enabled(context: &mut Context) {
    if !context.client_arrays.is_empty() {
        context.quietly(|context| context.client_arrays.query(&GL, &context.caps, &mut context.enabled_arrays));
    }
}

/// Records the arrays of a draw whose own pointers could all be read.
pub fn record(context: &mut Context, args: Args) {
    if !context.primitives.inside {
        find_enabled(context);
    }
    if context.enabled_arrays.is_empty() {
        return;
    }
    let process = context.process;
    let advice = "draw from buffer objects";
    // SAFETY: the arguments were just read in order to encode them.
    let reach = |context: &mut Context| unsafe { Reach::of(&GL, &context.caps, args) };
    let Some(reach) = (if context.primitives.inside { reach(context) } else { context.quietly(reach) }) else {
        return process.gap(args.cmd.name(), "it reads client arrays, and only the GPU knows how far", advice);
    };
    let mut spans = Vec::with_capacity(context.enabled_arrays.len());
    for (array, span) in context.enabled_arrays.iter().filter_map(|array| Some((array, array.span(&reach)?))) {
        if span.start < array.address() || span.end - array.address() > MAX_CLIENT_REACH {
            process.gap(
                args.cmd.name(),
                "it reads a client array before its pointer, or over 768 MiB after it",
                advice,
            );
        } else {
            spans.push(span);
        }
    }
    vertices::join(&mut spans);
    let mut mirror = lock(&process.client_mirror);
    // An array may be enabled, unused by the shader, and long since freed.
    for run in spans.into_iter().flat_map(memory::readable_runs) {
        // SAFETY: the run is readable.
        let bytes = unsafe { memory::slice(run.start, run.end - run.start) };
        mirror.update(run.start, bytes, |part| {
            context.notes.memory(MemoryKind::Client, run.start + part.start as u64, &bytes[part])
        });
    }
    // This is done under the lock, or another thread's draw could find nothing new and be recorded first.
    context.notes.publish();
}
