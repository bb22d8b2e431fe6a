//! A summary of a capture, from its index. The field names are the keys of its JSON.

use std::collections::{BTreeMap, BTreeSet};

use glreel_stream::event::{ContextId, ContextRequest, Driver, Event, SurfaceFormat, SurfaceId, SurfaceKind};
use glreel_stream::{Ending, FrameNumber, FrameSet, Imported, Process};
use serde::Serialize;

use crate::{Capture, stop, warnings, warnings::Warning};

#[derive(Serialize)]
pub struct Report<'a> {
    pub program: &'a [String],
    /// An unfinished file has none.
    pub ending: Option<Ending>,
    pub format_version: u32,
    pub written_by: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<&'a Imported>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub edits: &'a [String],
    pub whole: bool,
    /// Whether `whole` covers every chunk, and not only the index.
    pub verified: bool,
    pub damage: Option<String>,
    pub processes: Vec<ProcessRow<'a>>,
    #[serde(flatten)]
    pub chosen: Option<Chosen<'a>>,
}

#[derive(Serialize)]
pub struct ProcessRow<'a> {
    pub number: usize,
    pub pid: u32,
    pub executable: &'a str,
    pub frames: u64,
    pub calls: u64,
}

#[derive(Serialize)]
pub struct Chosen<'a> {
    pub process: usize,
    /// The driver of the first context to be made current.
    pub driver: Option<&'a Driver>,
    pub frames: u64,
    pub frame_end: String,
    pub calls: u64,
    pub failed_calls: u64,
    pub digests: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
    pub contexts: Vec<Context<'a>>,
    pub surfaces: Vec<Surface>,
    pub warnings: Vec<Warning<'a>>,
}

#[derive(Serialize)]
pub struct Cut {
    /// The first and last of each run.
    pub frames: Vec<(FrameNumber, FrameNumber)>,
    pub calls: Vec<(u64, u64)>,
    pub set_ups: u64,
    pub set_up_calls: u64,
    pub set_up_bytes: u64,
    #[serde(skip)]
    pub in_words: String,
}

impl Cut {
    fn new(process: &Process) -> Self {
        let frames = FrameSet::of(&process.frame_numbers());
        let words = frames.as_ref().map_or("no whole frame".to_owned(), FrameSet::in_words);
        let set_ups = process.landmarks().filter(|landmark| matches!(landmark.event, Event::Snapshot { .. }));
        Self {
            frames: frames.as_ref().map(FrameSet::runs).unwrap_or_default(),
            calls: process.call_numbers().iter().map(|calls| (calls.start, calls.end - 1)).collect(),
            set_ups: set_ups.count() as u64,
            set_up_calls: process.set_up_calls(),
            set_up_bytes: process.set_up_bytes(),
            in_words: format!("{words}; calls {}", stop::calls_in_words(process)),
        }
    }
}

#[derive(Serialize)]
pub struct Context<'a> {
    pub id: ContextId,
    pub request: ContextRequest,
    /// `GL_VERSION`, which only a current context can be asked for.
    pub version: Option<&'a str>,
    pub renderer: Option<&'a str>,
    pub shares_with: Option<ContextId>,
    pub deleted: bool,
    pub never_current: bool,
}

/// As it was created: the index does not list resizes.
#[derive(Serialize)]
pub struct Surface {
    pub id: SurfaceId,
    pub kind: SurfaceKind,
    pub width: u32,
    pub height: u32,
    pub format: SurfaceFormat,
}

impl<'a> Report<'a> {
    pub fn new(capture: &'a Capture, verify: bool) -> Self {
        let (reel, chosen) = (capture.reel(), capture.process_number().zip(capture.process().ok()));
        // A bad chunk comes before any damage that opening found.
        let bad_chunk = verify.then(|| reel.verify().err()).flatten();
        let damage = bad_chunk.as_ref().or(reel.damage()).map(ToString::to_string);
        let damage = damage.or_else(|| capture.cut_short().map(str::to_owned));
        let row = |(number, process): (usize, &'a Process)| {
            // The chosen one may have its frames cut another way.
            let process = chosen.filter(|chosen| chosen.0 == number).map_or(process, |chosen| chosen.1);
            let (pid, executable) = (process.pid(), process.executable());
            ProcessRow { number, pid, executable, frames: process.frames(), calls: process.calls() }
        };
        Self {
            program: &reel.info().command,
            ending: reel.ending(),
            format_version: reel.format_version(),
            written_by: &reel.info().glreel,
            imported: reel.info().imported.as_ref(),
            edits: &reel.info().edits,
            whole: damage.is_none(),
            verified: verify,
            damage,
            processes: reel.processes().iter().enumerate().map(row).collect(),
            chosen: chosen.map(|(number, process)| Chosen::new(number, process)),
        }
    }
}

impl<'a> Chosen<'a> {
    fn new(number: usize, process: &'a Process) -> Self {
        let events = || process.landmarks().map(|landmark| &landmark.event);
        let driver = |event: &'a Event| match event {
            Event::ContextDescribed { driver, .. } => Some(driver),
            _ => None,
        };
        let surface = |event: &Event| match *event {
            Event::SurfaceCreated { surface, kind, width, height, format } => {
                Some(Surface { id: surface, kind, width, height, format })
            }
            _ => None,
        };
        // Each set-up of a cut creates them again.
        let mut seen = BTreeSet::new();
        Self {
            process: number,
            driver: events().find_map(driver),
            frames: process.frames(),
            frame_end: process.frame_end().to_string(),
            calls: process.calls(),
            failed_calls: process.failed_calls(),
            digests: process.digests(),
            cut: process.is_cut().then(|| Cut::new(process)),
            contexts: contexts(events()),
            surfaces: events().filter_map(surface).filter(|surface| seen.insert(surface.id)).collect(),
            warnings: warnings::gather(process),
        }
    }
}

fn contexts<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<Context<'a>> {
    let mut contexts = BTreeMap::new();
    for event in events {
        match *event {
            Event::ContextCreated { context: id, share: shares_with, request } => {
                let (version, renderer, deleted, never_current) = (None, None, false, true);
                contexts.insert(id, Context { id, request, version, renderer, shares_with, deleted, never_current });
            }
            Event::ContextDescribed { context, ref driver } => {
                contexts.entry(context).and_modify(|context| {
                    context.version = Some(&driver.version);
                    context.renderer = Some(&driver.renderer);
                    context.never_current = false;
                });
            }
            Event::ContextDestroyed { context } => {
                contexts.entry(context).and_modify(|context| context.deleted = true);
            }
            _ => {}
        }
    }
    contexts.into_values().collect()
}
