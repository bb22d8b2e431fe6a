//! A replay that stops just before each draw.

use std::ops::ControlFlow;

use anyhow::{Result, anyhow, ensure};
use glreel_gl_api::{Cmd, Family, caps::Caps, dispatch::GL, enums::*};
use glreel_inspect::{LiveContexts, lookup};
use glreel_state_model::ContextId;
use glreel_stream::{Call, CallNumber, FrameNumber, Record, owned::OwnedRecord};
use rustc_hash::FxHashMap;

use super::lists::{Lists, is_geometry};
use super::{Redraw, variants::Variants};
use crate::{Session, Stop, session::Skimmer};

pub fn stop_if(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// What [`Session::walk`] visits.
pub trait Walker {
    /// Whether to stop at a draw that starts with this call.
    fn wants(&self, call: &Call) -> bool;

    /// Comes before each record, but for those within a primitive.
    fn before(&mut self, _: &Session, _: &Record) -> Result<()> {
        Ok(())
    }

    /// Comes just before a draw of points, lines or triangles, even one that raised an error.
    fn draw(&mut self, redraw: &mut Redraw) -> Result<ControlFlow<()>>;

    /// Comes after each record.
    fn record(&mut self, session: &Session, record: &Record) -> Result<ControlFlow<()>>;

    /// Whether the way to its frame is still worth going.
    fn is_wanted(&self) -> bool {
        true
    }
}

/// What redraws need to know of the calls so far, and what they keep for later ones.
#[derive(Default)]
pub struct History {
    pub lists: Lists,
    pub variants: Variants,
    /// Whether the GPU has ever been handed the count of a query.
    uses_counts: bool,
    has_drawn_in_query: bool,
}

impl History {
    /// Whether to begin the program's occlusion query again may change what is drawn.
    pub fn would_lose_count(&self) -> bool {
        self.uses_counts && self.has_drawn_in_query
    }

    fn follow(&mut self, session: &Session, call: &Call) {
        let Some(context) = session.model().current_context(call.place.thread) else { return };
        self.lists.follow(call, context);
        if call.cmd.canonical() == Cmd::glBeginQuery {
            self.has_drawn_in_query &= call.arg::<u32>(0) == GL_TIME_ELAPSED;
        } else if call.cmd.family() != Family::Uniform {
            self.has_drawn_in_query |= is_geometry(call.cmd) || call.cmd.calls_lists();
            self.uses_counts |= lookup::count_used_by(call).is_some();
        }
    }
}

impl Skimmer for (&mut History, &mut (dyn Walker + '_)) {
    fn skim(&mut self, session: &Session, record: &Record) -> Result<()> {
        if let Record::Call(call) = record {
            self.0.follow(session, call);
        }
        ensure!(self.1.record(session, record)?.is_continue(), "the frame is no longer wanted");
        Ok(())
    }

    fn is_wanted(&self) -> bool {
        self.1.is_wanted()
    }
}

struct Walk<'a> {
    session: &'a mut Session,
    walker: &'a mut dyn Walker,
    history: History,
    caps: FxHashMap<ContextId, Caps>,
    /// The records of a draw, which wait until it is whole.
    held: Vec<OwnedRecord>,
}

impl Walk<'_> {
    fn starts_draw(&self, call: &Call) -> bool {
        let context = self.session.model().current_context(call.place.thread);
        (is_geometry(call.cmd) || call.cmd.calls_lists())
            && !call.place.set_up
            && self.walker.wants(call)
            && context.is_some_and(|context| {
                let executes = !context.only_compiles() && !context.is_between_begin_and_end();
                executes && (!call.cmd.calls_lists() || self.history.lists.draws(context, call))
            })
    }

    fn apply(&mut self, record: &Record) -> Result<ControlFlow<()>> {
        self.session.apply(record)?;
        if let Record::Call(call) = record {
            self.history.follow(self.session, call);
        }
        self.walker.record(self.session, record)
    }

    fn visit(&mut self, thread: u32, records: &[OwnedRecord]) -> Result<ControlFlow<()>> {
        let replayer = self.session.replayer_mut();
        replayer.select_thread(thread)?;
        let current = replayer.current_context().and_then(|id| Some((id, replayer.context(id)?.caps?)));
        let Some((context, caps)) = current else { return Ok(ControlFlow::Continue(())) };
        let caps = self.caps.entry(context).or_insert_with(|| caps.clone());
        let flow =
            self.walker.draw(&mut Redraw { session: self.session, records, history: &mut self.history, context, caps });
        // The replay would blame an error of ours on the program's next call.
        GL.error();
        flow
    }

    fn take(&mut self, record: &Record) -> Result<ControlFlow<()>> {
        if self.held.is_empty() {
            self.walker.before(self.session, record)?;
        }
        let thread = self.held.first().map_or(record.place().thread, |first| first.as_record().place().thread);
        let ends = match record {
            Record::Call(call) if self.held.is_empty() && self.starts_draw(call) => {
                call.cmd != Cmd::glBegin || call.had_no_effect()
            }
            _ if self.held.is_empty() => return self.apply(record),
            Record::Call(call) => call.cmd == Cmd::glEnd && call.place.thread == thread,
            _ => false,
        };
        self.held.push(OwnedRecord::new(record));
        if !ends && !record.place().ends_frame {
            return Ok(ControlFlow::Continue(()));
        }
        let held = std::mem::take(&mut self.held);
        let is_own = |record: &&OwnedRecord| match record.as_record() {
            Record::Event(_) => false,
            other => other.place().thread == thread,
        };
        if ends && self.visit(thread, &Vec::from_iter(held.iter().filter(is_own).cloned()))?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        for record in &held {
            if self.apply(&record.as_record())?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

pub fn not_a_draw(call: CallNumber, function: &str) -> anyhow::Error {
    anyhow!("call {call} ({function}) draws no points, lines or triangles; `glreel explain` lists a frame's draws")
}

struct OneDraw<'a, T> {
    call: CallNumber,
    work: &'a mut dyn FnMut(&mut Redraw) -> T,
    result: Option<T>,
    /// The function of the call, once that has proved to be no draw.
    function: Option<String>,
}

impl<T> Walker for OneDraw<'_, T> {
    fn wants(&self, call: &Call) -> bool {
        call.place.call == self.call || call.cmd == Cmd::glBegin
    }

    fn draw(&mut self, redraw: &mut Redraw) -> Result<ControlFlow<()>> {
        self.result = redraw.includes(self.call).then(|| (self.work)(redraw));
        Ok(stop_if(self.result.is_some()))
    }

    fn record(&mut self, _: &Session, record: &Record) -> Result<ControlFlow<()>> {
        let place = record.place();
        self.function = record.function().filter(|_| place.call >= self.call && !place.set_up).map(str::to_owned);
        Ok(stop_if(self.function.is_some()))
    }
}

impl Session {
    /// Replays until the walker breaks off. After a break in [`Walker::draw`], that draw is yet to be made.
    ///
    /// The records before `frame` may come only to [`Walker::record`], with the model but not the driver at their call.
    pub(crate) fn walk(&mut self, frame: FrameNumber, walker: &mut dyn Walker) -> Result<()> {
        let (mut history, caps, held): (History, _, _) = Default::default();
        let mut records = self.start_toward(frame, &mut (&mut history, &mut *walker))?;
        let mut walk = Walk { session: self, walker, history, caps, held };
        while let Some(record) = records.next_record()?
            && walk.take(&record)?.is_continue()
        {}
        Ok(())
    }

    /// Replays anew, and lends out the draw that a call is, or is a part of.
    pub(crate) fn at_draw<T>(&mut self, call: CallNumber, work: &mut dyn FnMut(&mut Redraw) -> T) -> Result<T> {
        let mut one = OneDraw { call, work, result: None, function: None };
        self.walk(Stop::Before(call).frame(self.process()).unwrap_or_default(), &mut one)?;
        one.result.ok_or_else(|| not_a_draw(call, one.function.as_deref().unwrap_or("missing")))
    }
}
