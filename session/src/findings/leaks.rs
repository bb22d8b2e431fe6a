//! Finds objects that pile up from frame to frame.
//!
//! Programs load things and fill caches, so only the second half of a capture is looked at. A leak grows in every part
//! of that half, and does not slow down.

use std::{cmp::Reverse, collections::BTreeMap};

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_state_model::{Model, ObjectId};
use glreel_stream::{Call, Place, Process, Record};
use rustc_hash::FxHashMap;

use super::finding::{Finding, Kind};
use crate::stop::count_before;

/// A shorter capture may be all loading.
const MIN_FRAMES: u64 = 40;

/// Each part of the half is judged by its fewest objects, which leaves out those that come and go.
const PARTS: usize = 5;
const MAX_SAMPLES: u64 = 60;

/// How many objects of each class there were at the end of a frame.
type Census = BTreeMap<Class, u64>;

pub struct Leaks {
    frames: u64,
    ended: u64,
    /// Each has the number of frames that had ended.
    samples: Vec<(u64, Census)>,
    /// The call that made each object of the second half that may still be there.
    makers: FxHashMap<ObjectId, (Class, Cmd, Place)>,
}

fn made_by(call: &Call) -> Vec<(Class, u64)> {
    let (info, mut made) = (call.cmd.info(), Vec::new());
    if let Meaning::Name(class) = info.result.meaning {
        made.push((class, call.result));
    }
    for (at, param) in info.params.iter().enumerate() {
        if let (Meaning::Name(class), Pass::Out(_)) = (param.meaning, param.pass) {
            made.extend(call.elements(at).map(|name| (class, name)));
        }
    }
    made
}

impl Leaks {
    pub fn new(process: &Process) -> Self {
        let frames = count_before(&process.frame_numbers(), u64::MAX);
        Self { frames, ended: 0, samples: Vec::new(), makers: FxHashMap::default() }
    }

    /// `model` has taken the record.
    pub fn follow(&mut self, model: &Model, record: &Record) {
        let (place, half) = (record.place(), self.frames / 2);
        self.ended += u64::from(place.ends_frame);
        if self.frames < MIN_FRAMES || self.ended <= half || place.set_up {
            return;
        }
        if let Record::Call(call) = record
            && call.cmd.is(Traits::CREATES)
            && self.ended < self.frames
            && let Some(context) = model.current_context(place.thread)
        {
            let objects = made_by(call).into_iter().filter_map(|(class, name)| model.find(context.id(), class, name));
            self.makers.extend(objects.map(|object| (object.id(), (object.class(), call.cmd, place))));
        }
        let frames_left = self.frames.saturating_sub(self.ended);
        if place.ends_frame && frames_left.is_multiple_of(half.div_ceil(MAX_SAMPLES)) {
            let mut census = Census::new();
            let objects = model.all_objects().filter(|object| object.name() != 0);
            objects.for_each(|object| *census.entry(object.class()).or_default() += 1);
            self.samples.push((self.ended, census));
            self.makers.retain(|&id, _| model.object(id).is_some());
        }
    }

    fn piles_up(&self, class: Class) -> bool {
        let counts = Vec::from_iter(self.samples.iter().map(|(_, census)| census.get(&class).copied().unwrap_or(0)));
        let parts = counts.rchunks_exact((counts.len() / PARTS).max(1)).take(PARTS).rev();
        let least = Vec::from_iter(parts.filter_map(|part| part.iter().min().copied()));
        let Ok([first, second, middle, fourth, last]) = <[u64; PARTS]>::try_from(least) else { return false };
        // A cache that fills up grows ever more slowly.
        [first, second, middle, fourth, last].is_sorted_by(|a, b| a < b) && (last - middle) * 4 >= (middle - first) * 3
    }

    /// The command that made most of the objects that are left, and its first such call.
    fn maker(&self, class: Class) -> Option<(Cmd, Place)> {
        let mut by_command = FxHashMap::default();
        for &(_, cmd, place) in self.makers.values().filter(|maker| maker.0 == class) {
            let (count, first) = by_command.entry(cmd).or_insert((0u64, place));
            (*count, *first) = (*count + 1, if place.call < first.call { place } else { *first });
        }
        let most = by_command.into_iter().max_by_key(|&(_, (count, first))| (count, Reverse(first.call)));
        most.map(|(cmd, (_, first))| (cmd, first))
    }

    pub fn findings(&self) -> Vec<Finding> {
        let [(start, before), .., (end, after)] = &self.samples[..] else { return Vec::new() };
        let finding = |(&class, &after): (&Class, &u64)| {
            let (before, maker, noun) = (before.get(&class).copied().unwrap_or(0), self.maker(class), class.noun());
            Finding {
                kind: Kind::Leak,
                function: maker.map(|(cmd, _)| cmd.name().to_owned()),
                count: after.saturating_sub(before),
                first_call: maker.map(|(_, place)| place.call),
                frame: maker.map(|(_, place)| place.frame),
                reason: format!("{noun} objects pile up: from {before} to {after} in the last {} frames", end - start),
                advice: format!("delete each {noun} once it is no longer needed, or make it once and use it again"),
            }
        };
        after.iter().filter(|&(&class, _)| self.piles_up(class)).map(finding).collect()
    }
}
