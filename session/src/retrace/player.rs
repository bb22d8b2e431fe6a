//! Replays as apitrace does: it loops with no state restored, and its pictures are of the draw framebuffer.

use std::{collections::HashSet, ops::ControlFlow, time::Duration, time::Instant};

use anyhow::Result;
use glreel_replay::{Options, Picture};
use glreel_stream::event::{ContextId, Event, SurfaceId};
use glreel_stream::{FrameNumber, Place, Process, Record, Records};

use crate::{Session, Visitor};

/// The picture after the record that was just applied. `force_back_buffer` takes a swap's from the window even while a
/// framebuffer object is bound.
pub fn picture(session: &mut Session, record: &Record, force_back_buffer: bool) -> Result<Picture, &'static str> {
    let replayer = session.replayer_mut();
    match record.place().ends_frame {
        true if force_back_buffer => replayer.picture(),
        // A thread may swap a window while it has no context.
        true => replayer.draw_picture().or_else(|_| replayer.picture()),
        false => replayer.draw_picture(),
    }
}

/// apitrace also counts a swap that the program never returned from.
pub fn is_swap(record: &Record) -> bool {
    let is_named_so = || record.function().is_some_and(|function| function.contains("SwapBuffers"));
    record.place().ends_frame || matches!(record, Record::Event(_)) && is_named_so()
}

/// A loop makes a context or surface again only if it has been destroyed. Otherwise it goes on with the one there is.
#[derive(Default)]
struct LiveObjects {
    contexts: HashSet<ContextId>,
    surfaces: HashSet<SurfaceId>,
}

impl LiveObjects {
    /// False for an event that makes what exists already.
    fn follow(&mut self, event: &Event) -> bool {
        match *event {
            Event::ContextCreated { context, .. } => return self.contexts.insert(context),
            Event::SurfaceCreated { surface, .. } => return self.surfaces.insert(surface),
            Event::ContextDestroyed { context } => drop(self.contexts.remove(&context)),
            Event::SurfaceDestroyed { surface } => drop(self.surfaces.remove(&surface)),
            Event::Snapshot { .. } => *self = Self::default(),
            _ => {}
        }
        true
    }
}

pub struct Player {
    pub session: Session,
    /// How many swaps were replayed.
    pub frames: u64,
    latest_call: Place,
    live: LiveObjects,
    start: Instant,
    /// The time that went on finding the start of the last frame again.
    seeking: Duration,
}

impl Player {
    pub fn new(process: &Process, options: Options) -> Result<Self> {
        let (session, (frames, latest_call, seeking)) = (Session::for_pictures(process, options)?, Default::default());
        Ok(Self { session, frames, latest_call, live: LiveObjects::default(), start: Instant::now(), seeking })
    }

    #[inline(always)]
    fn apply(&mut self, record: &Record, after: Visitor) -> Result<ControlFlow<()>> {
        if !matches!(record, Record::Event(record) if !self.live.follow(&record.event)) {
            self.session.apply(record)?;
        }
        let place = record.place();
        if place.set_up || !matches!(record, Record::Call(_)) && record.function().is_none() {
            return Ok(ControlFlow::Continue(()));
        }
        self.latest_call = place;
        self.frames += u64::from(is_swap(record));
        after(&mut self.session, record)
    }

    fn play_rest(&mut self, mut records: Records, after: Visitor) -> Result<ControlFlow<()>> {
        while let Some(record) = records.next_record()? {
            if self.apply(&record, after)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `after` visits each call, and may end the replay.
    pub fn play(&mut self, after: Visitor) -> Result<ControlFlow<()>> {
        self.play_rest(self.session.process().records().started(), after)
    }

    fn play_from(&mut self, frame: FrameNumber, after: Visitor) -> Result<ControlFlow<()>> {
        let (start, mut records) = (Instant::now(), self.session.process().records().starting_near(frame));
        while let Some(record) = records.next_record()? {
            if record.place().frame >= frame && !record.place().set_up {
                self.seeking += start.elapsed();
                if self.apply(&record, after)?.is_break() {
                    break;
                }
                return self.play_rest(records, after);
            }
        }
        Ok(ControlFlow::Break(()))
    }

    /// Whether the last call of [`Self::play`] was a swap.
    pub fn ends_with_swap(&self) -> bool {
        self.latest_call.ends_frame
    }

    /// Call this after [`Self::play`]. The last frame is the one that holds the last call, whether or not a swap ends it.
    pub fn repeat_last_frame(&mut self, times: u64, after: Visitor) -> Result<()> {
        let frame = self.latest_call.frame;
        for _ in 0..times {
            if self.play_from(frame, after)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Waits for the driver, and gives the time that the replay took.
    pub fn finish(&mut self) -> Duration {
        self.session.finish();
        self.start.elapsed().saturating_sub(self.seeking)
    }
}
