//! Keeps only chosen frames, each after a snapshot of the running program. `docs/frames.md` describes it.
//!
//! | Module | Job |
//! |---|---|
//! | `follower` | Reads one process's records, and answers its pauses. |
//! | `plan` | Decides when to take a snapshot, and which frames go into which file. It knows no GL. |
//! | `mirror` | The model and the journal, from which a snapshot takes its structure. |
//! | `program_contexts`, `remote`, `stand_ins` | Lead a snapshot to the program's own driver, for the contents. |
//! | `take`, `takes` | The files that start with a snapshot and take the records from then on, and their delivery. |

mod follower;
mod mirror;
mod news;
mod plan;
mod program_contexts;
mod remote;
mod stand_ins;
mod take;
mod takes;

use std::sync::mpsc::Sender;
use std::{collections::BTreeMap, io, path::PathBuf};

use glreel_link::ring::Consumer;
use glreel_stream::{CaptureInfo, Ending, FrameEnd, ProcessInfo};

use crate::error::Error;
use crate::recorder::{Recorder, Source};
use follower::Follower;
pub use news::{Delivery, News, Piece, Recording};
pub use plan::Choice;
use take::Heading;

pub(crate) struct Chosen {
    choice: Choice,
    frame_end: Option<FrameEnd>,
    path: PathBuf,
    info: CaptureInfo,
    news: Sender<News>,
    running: BTreeMap<usize, Follower>,
    /// Of the processes that have ended, the one with most frames.
    ended: Option<Follower>,
    processes: usize,
    /// A trigger has fired that no process was there to hear.
    trigger_waits: bool,
}

impl Chosen {
    pub fn new(
        choice: Choice,
        frame_end: Option<FrameEnd>,
        path: PathBuf,
        info: CaptureInfo,
        news: Sender<News>,
    ) -> Self {
        let (running, ended, processes, trigger_waits) = Default::default();
        Self { choice, frame_end, path, info, news, running, ended, processes, trigger_waits }
    }

    fn followers(&self) -> impl Iterator<Item = &Follower> {
        self.running.values().chain(&self.ended)
    }
}

impl Recorder for Chosen {
    fn add_process(&mut self, process: ProcessInfo, ring: &Consumer) -> io::Result<usize> {
        let heading = Heading { beside: self.path.clone(), capture: self.info.clone(), process };
        let mut follower = Follower::new(self.choice.clone(), self.frame_end, heading, self.news.clone())?;
        if std::mem::take(&mut self.trigger_waits) {
            follower.trigger();
        }
        follower.greet(ring.mailbox());
        self.processes += 1;
        self.running.insert(self.processes, follower);
        Ok(self.processes)
    }

    fn drain(&mut self, process: usize, source: &mut Source) -> io::Result<bool> {
        let is_complete = self.is_complete();
        self.running.get_mut(&process).filter(|_| !is_complete).map_or(Ok(false), |follower| follower.drain(source))
    }

    fn close_process(&mut self, process: usize, last_records: &[u8]) -> io::Result<()> {
        let Some(mut follower) = self.running.remove(&process) else { return Ok(()) };
        // A launcher may have been testing GL.
        self.trigger_waits |= follower.close(last_records)? && self.running.is_empty();
        self.ended = self.ended.take().into_iter().chain([follower]).max_by_key(Follower::rank);
        Ok(())
    }

    fn trigger(&mut self) {
        self.trigger_waits = self.running.is_empty();
        self.running.values_mut().for_each(Follower::trigger);
    }

    fn has_gl_calls(&self) -> bool {
        self.followers().any(Follower::has_gl_calls)
    }

    fn is_complete(&self) -> bool {
        self.followers().any(Follower::is_complete)
    }

    fn abandon(self: Box<Self>, error: io::Error) -> Error {
        Error::Output { path: self.path, error, left: String::new() }
    }

    fn finish(self: Box<Self>, ending: Ending) -> Result<bool, Error> {
        let has_gl_calls = self.has_gl_calls();
        let main = self.running.into_values().chain(self.ended).max_by_key(Follower::rank);
        main.into_iter().filter(|_| has_gl_calls).for_each(|follower| follower.finish(ending));
        Ok(has_gl_calls)
    }
}
