//! Finds the few bytes of watched buffers that a small draw reads. Recording those costs far less than asking the
//! kernel about every page, and the rest is recorded before the next call that could read it.

use std::ops::Range;

use glreel_gl_api::vertices::{Reach, arrays_in_buffers};
use glreel_gl_api::{Args, Cmd};

use super::Maps;
use crate::context::Context;
use crate::loader::GL;

/// For one array. Device memory is slow to read, and unchanged vertices would be recorded again and again.
const MAX_BYTES: u64 = 2048;

/// Each is a buffer and offsets in its mapping. `None` unless it is certain that the draw reads no more than this.
pub fn of(context: &mut Context, maps: &Maps, args: Args) -> Option<Vec<(u32, Range<u64>)>> {
    let has_no_indices = matches!(
        args.cmd.canonical(),
        Cmd::glDrawArrays | Cmd::glDrawArraysInstanced | Cmd::glDrawArraysInstancedBaseInstance
    );
    let reaches_shaders = |buffer| {
        [&maps.shader_written, &maps.uniform_buffers, &maps.texture_buffers].iter().any(|set| set.contains(buffer))
    };
    if !has_no_indices
        || context.caps.fixed_function
        || !context.caps.since(43, 31, &[])
        || maps.watched.keys().any(reaches_shaders)
    {
        return None;
    }
    context.quietly(|context| {
        // SAFETY: these commands take no pointer.
        let reach = unsafe { Reach::of(&GL, &context.caps, args) }?;
        let mut reads = Vec::new();
        for (buffer, array) in arrays_in_buffers(&GL, |buffer| maps.watched.contains_key(&buffer)) {
            let (mapping, span) = (maps.watched.get(&buffer)?.mapping, array.span(&reach)?);
            let within = span.start.checked_sub(mapping.offset)?..span.end.checked_sub(mapping.offset)?;
            if within.end > mapping.len || within.end.checked_sub(within.start)? > MAX_BYTES {
                return None;
            }
            reads.push((buffer, within));
        }
        Some(reads)
    })
}
