//! A session that goes forward through one frame, and counts that frame's calls.

use std::{ops::ControlFlow, sync::Arc};

use anyhow::{Context as _, Result, ensure};
use glreel_gl_api::{Class, Meaning, Traits};
use glreel_inspect::StoredImage;
use glreel_replay::Options;
use glreel_state_model::{Context, Model};
use glreel_stream::{Call, EventRecord, Record, event::Event, event::SurfaceId, owned::OwnedCall};

use super::{lister::is_row, snapshots::FrameSource};
use crate::{Session, names};

const ENDS_EARLY: &str = "the capture ends sooner than its index says";

pub struct Stepper {
    pub source: Arc<FrameSource>,
    pub session: Session,
    records_done: usize,
    /// How many of the frame's own calls are done, and the thread and kind of the last one.
    pub calls_done: usize,
    thread: u32,
    last: LastCall,
    /// The program among the arguments of the last call.
    pub named_program: Option<u64>,
}

/// The kinds of call that decide which image is shown after them.
enum LastCall {
    NamesFramebuffer(OwnedCall),
    Swap(SurfaceId),
    Other,
}

fn names_framebuffer(call: &Call) -> bool {
    call.cmd.is(Traits::DIRECT)
        && call.cmd.info().params.iter().any(|param| param.meaning == Meaning::Name(Class::Framebuffer))
}

impl Stepper {
    pub fn new(source: Arc<FrameSource>, options: Options) -> Result<Self> {
        let session = Session::new(&source.process, options)?;
        Ok(Self {
            source,
            session,
            records_done: 0,
            calls_done: 0,
            thread: 0,
            last: LastCall::Other,
            named_program: None,
        })
    }

    /// Replays until `go_on`, which follows each record and is told the calls done, says no. Tells whether the frame
    /// or the capture ended.
    pub fn run(&mut self, go_on: &mut dyn FnMut(&Session, &Record, usize) -> Result<bool>) -> Result<bool> {
        let (frame, mut has_ended) = (self.source.frame, false);
        let is_exhausted = self.session.run(&mut |session, record| {
            self.records_done += 1;
            if is_row(record, frame) {
                (self.calls_done, self.thread) = (self.calls_done + 1, record.place().thread);
                self.named_program = match record {
                    Record::Call(call) => names::of(call).find(|it| it.class == Class::Program).map(|it| it.name),
                    _ => None,
                };
                self.last = match record {
                    Record::Call(call) if names_framebuffer(call) => LastCall::NamesFramebuffer(OwnedCall::new(call)),
                    Record::Event(EventRecord { event: Event::Swap { surface, .. }, .. }) => LastCall::Swap(*surface),
                    _ => LastCall::Other,
                };
            }
            has_ended = record.place().ends_frame && record.place().frame >= frame;
            let goes_on = go_on(session, record, self.calls_done)? && !has_ended;
            Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(has_ended || is_exhausted)
    }

    /// Replays up to the frame's first call, and leaves that undone. False if `go_on` gave up.
    fn start(&mut self, go_on: &dyn Fn() -> bool) -> Result<bool> {
        let (mut ahead, frame) = (self.source.process.records().skip_bulk_data(), self.source.frame);
        let mut is_row_next = || anyhow::Ok(ahead.next_record()?.is_none_or(|record| is_row(&record, frame)));
        (0..self.records_done).try_for_each(|_| is_row_next().map(drop))?;
        let mut has_arrived = is_row_next()?;
        if !has_arrived {
            self.run(&mut |_, _, _| {
                has_arrived = is_row_next()?;
                Ok(!has_arrived && go_on())
            })?;
        }
        Ok(has_arrived)
    }

    /// Replays until so many of the frame's calls are done. False if `go_on` gave up; a later call goes on from there.
    pub fn advance(&mut self, calls: usize, go_on: &dyn Fn() -> bool) -> Result<bool> {
        if calls == 0 {
            return self.start(go_on);
        }
        let has_ended = self.calls_done < calls && self.run(&mut |_, _, done| Ok(done < calls && go_on()))?;
        ensure!(self.calls_done == calls || !has_ended, ENDS_EARLY);
        Ok(self.calls_done == calls)
    }

    /// The model after so many of the frame's calls, which may be more than were replayed.
    pub fn model_after(&self, calls: usize) -> Result<Model> {
        let (mut model, frame, mut rows) = (self.session.model().clone(), self.source.frame, 0);
        let mut records = self.source.process.records().skip_bulk_data().starting_near(frame);
        while self.calls_done < calls && rows < calls {
            let record = records.next_record()?.context(ENDS_EARLY)?;
            rows += usize::from(is_row(&record, frame));
            if rows > self.calls_done {
                model.apply(&record)?;
            }
        }
        Ok(model)
    }

    /// The context of the thread that made the last call.
    pub fn context(&self) -> Option<&Context> {
        self.session.model().current_context(self.thread)
    }

    /// What the last call drew to or showed, or else what a draw would draw to.
    pub fn targets(&self) -> Vec<StoredImage> {
        let named = match &self.last {
            LastCall::NamesFramebuffer(call) => self.session.render_targets(&call.as_call()),
            LastCall::Swap(surface) => self.session.inspector().surface_images(*surface),
            LastCall::Other => Vec::new(),
        };
        let bound = || self.context().map(|context| self.session.inspector().bound_targets(context));
        Some(named).filter(|named| !named.is_empty()).or_else(bound).unwrap_or_default()
    }
}
