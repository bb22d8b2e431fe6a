//! Which calls a skip really leaves out.

use anyhow::{Result, ensure};
use glreel_gl_api::Cmd;
use glreel_stream::{FrameNumber, FrameSet, Process, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Stop;

/// To skip either end of a primitive or a display list skips all of it. A range passes over the calls of the window
/// system, and over those that end a frame.
pub fn resolve(process: &Process, sets: &[&FrameSet]) -> Result<FxHashSet<u64>> {
    let (mut skipped, mut open) = (FxHashSet::default(), FxHashMap::<_, Vec<u64>>::default());
    if sets.is_empty() {
        return Ok(skipped);
    }
    Stop::End.read(process, &mut |record| {
        let Record::Call(call) = record else { return };
        let (number, thread) = (call.place.call.0, call.place.thread);
        if call.place.set_up || call.place.ends_frame {
            return;
        }
        skipped.extend(sets.iter().any(|set| set.contains(FrameNumber(number))).then_some(number));
        for (begin, end) in [(Cmd::glBegin, Cmd::glEnd), (Cmd::glNewList, Cmd::glEndList)] {
            if call.cmd == begin && call.error == 0 {
                open.insert((thread, begin), Vec::new());
            }
            open.entry((thread, begin)).and_modify(|calls| calls.push(number));
            if let Some(calls) = (call.cmd == end).then(|| open.remove(&(thread, begin))).flatten()
                && [calls[0], number].iter().any(|end| skipped.contains(end))
            {
                skipped.extend(calls);
            }
        }
    })?;
    for (first, last) in sets.iter().flat_map(|set| set.runs()) {
        Stop::after(process, first.0)?;
        let is_lost = first == last && !skipped.contains(&first.0);
        ensure!(!is_lost, "call {first} cannot be skipped, as it is no GL call or ends a frame");
    }
    Ok(skipped)
}
