//! Lets contexts that the program used on several threads draw at the same time, with the results of the one order.
//!
//! The executor still takes every record in turn. A call that needs nothing more from it is deferred to its context's
//! queue, with claims on the objects that it may read or write. Before any record, the queued work that conflicts with it
//! is done. Whatever else is queued starts on other threads then.
//!
//! The claims come from the state model. So they hold only while each call does here what it did in the capture, and
//! the first diagnostic that says otherwise ends all this.

mod batch;
mod claims;
mod driver_thread;
mod first_draws;
mod planner;
mod proven;
mod queues;
mod reach;
mod roles;

use std::cell::{OnceCell, RefCell};
use std::time::{Duration, Instant};

use glreel_gl_api::{Cmd, Family, Traits};
use glreel_stream::{Process, Record, Records, event::Event};

use crate::{diagnostics::Diagnostics, error::Error, execute::Executor, options::Options};
use crate::{position::Marker, window_system::WindowSystem};
use batch::Turn;
use planner::{Plan, Planner, Step};
use queues::Queues;

/// Planning a record takes a few percent of this. Records that the driver does faster are better left alone.
const SLOW_RECORD: Duration = Duration::from_micros(4);
/// How many records are timed together while they are planned. That is several batches.
const STRETCH: Turn = 1 << 15;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Records are only counted, until one comes from another thread.
    Resting,
    Planning,
    Stopped,
}

/// What the replay has found, with the failures of deferred calls that the executor has not been told of yet.
pub struct LateFindings {
    pub diagnostics: Diagnostics,
    pub message: Option<String>,
}

pub struct SideBySide {
    mode: Mode,
    /// The number of records so far, and the thread of the latest.
    turn: Turn,
    thread: u32,
    /// The turn and the time from which records are being timed.
    timed_from: (Turn, Instant),
    /// A question about the replay runs the queues, and has only a shared reference.
    queues: RefCell<Queues>,
    late_findings: OnceCell<LateFindings>,
    planner: Planner,
    /// How many records the planner's model has had.
    modelled: Turn,
    /// A reader from which the model gets the records of a rest, and how many it has given.
    reader: Option<(Records, Turn)>,
    process: Process,
}

/// Whether a command lets calls reach memory that the model does not lead to.
fn hides_objects(cmd: Cmd) -> bool {
    cmd.family() == Family::EglImageTarget
        || cmd.is(Traits::MAKES_HANDLE)
        || matches!(cmd.canonical(), Cmd::glTextureView | Cmd::glRenderMode)
}

impl SideBySide {
    /// `None` if the replay has to keep to one thread, or can gain nothing.
    pub fn new(process: &Process, options: &Options, system: &WindowSystem) -> Option<Box<Self>> {
        let contexts = process.landmarks().filter(|it| matches!(it.event, Event::ContextCreated { .. })).count();
        // Following the front buffer, or what is drawn offscreen, asks the driver at each draw.
        let is_possible = options.side_by_side && contexts > 1 && !options.offscreen && !system.keeps_front;
        let is_hidden = || process.command_counts().into_keys().filter_map(Cmd::by_name).any(hides_objects);
        (is_possible && !is_hidden()).then(|| Box::new(Self::at_start(process.clone())))
    }

    fn at_start(process: Process) -> Self {
        let (turn, thread, queues, late_findings, planner, modelled, reader) = Default::default();
        let (mode, timed_from) = (Mode::Resting, (0, Instant::now()));
        Self { mode, turn, thread, timed_from, queues, late_findings, planner, modelled, reader, process }
    }

    pub fn rewind(&mut self, executor: &mut Executor, marker: &Marker) {
        self.stop(executor, marker);
        *self = Self::at_start(self.process.clone());
    }

    /// Counts a record, and tells whether it has to go to [`Self::apply`].
    #[inline(always)]
    pub fn wants(&mut self, record: &Record) -> bool {
        self.turn += 1;
        self.mode == Mode::Planning || self.mode == Mode::Resting && record.place().thread != self.thread
    }

    #[inline(never)]
    pub fn apply(&mut self, executor: &mut Executor, marker: &Marker, record: &Record) -> Result<(), Error> {
        self.thread = record.place().thread;
        self.late_findings.take();
        self.choose_mode(executor, marker, record);
        let applied = match self.mode {
            Mode::Planning => self.plan_and_execute(executor, marker, record),
            _ => execute_in_order(executor, marker, record),
        };
        if applied.is_err() {
            self.stop(executor, marker);
        }
        applied
    }

    fn choose_mode(&mut self, executor: &mut Executor, marker: &Marker, record: &Record) {
        let (records, system) = (self.turn - self.timed_from.0, &executor.system);
        let is_slow = |start: Instant| start.elapsed().as_secs_f64() >= SLOW_RECORD.as_secs_f64() * records as f64;
        if self.mode == Mode::Resting && system.has_other_thread(self.thread) && is_slow(self.timed_from.1) {
            let is_followed = !executor.diagnostics.has_lost_call() && self.update_model(record).is_some();
            self.mode = if is_followed { Mode::Planning } else { Mode::Stopped };
            self.timed_from = (self.turn, Instant::now());
        } else if self.mode == Mode::Planning && records >= STRETCH {
            if !is_slow(self.timed_from.1) {
                self.mode = Mode::Resting;
                self.conclude(executor, marker);
            }
            self.timed_from = (self.turn, Instant::now());
        }
        let system = &executor.system;
        let is_unready = system.binding_of(self.thread).is_some_and(|binding| system.awaits_initial_state(binding));
        let is_in_doubt = self.planner.is_in_doubt() || self.queues.get_mut().has_failures();
        if self.mode == Mode::Planning && (is_unready || is_in_doubt) {
            self.stop(executor, marker);
        }
    }

    /// Gives the model the records that it has missed. `None` if they do not lead to this one.
    fn update_model(&mut self, record: &Record) -> Option<()> {
        let (reader, read) = self.reader.get_or_insert_with(|| (self.process.records().skip_bulk_data(), 0));
        self.planner.forget();
        while *read + 1 < self.turn {
            let missed = reader.next_record().ok()??;
            *read += 1;
            if *read > self.modelled {
                self.planner.model.apply(&missed).ok()?;
            }
        }
        *read += 1;
        (reader.next_record().ok()??.place() == record.place()).then_some(())
    }

    fn plan_and_execute(&mut self, executor: &mut Executor, marker: &Marker, record: &Record) -> Result<(), Error> {
        let queues = self.queues.get_mut();
        executor.begin(record);
        marker.begin(record);
        if executor.system.binding_of(self.thread) != executor.system.bound() {
            queues.leave(&executor.system);
        }
        executor.system.select_thread_unbound(self.thread);
        let plan = self.planner.plan(Step { executor, queues, marker, turn: self.turn }, record)?;
        self.modelled = self.turn;
        if plan == Plan::ExecuteLast {
            self.conclude(executor, marker);
            executor.system.come_back()?;
        }
        if plan != Plan::Nothing {
            self.execute(executor, marker, record)?;
        }
        if plan == Plan::ExecuteLast {
            self.queues.get_mut().retain(|context| executor.system.context(context).is_some());
        }
        marker.finish();
        Ok(())
    }

    /// Executes a record ahead of deferred calls, whose diagnostics still have to come before its own.
    fn execute(&mut self, executor: &mut Executor, marker: &Marker, record: &Record) -> Result<(), Error> {
        let earlier = std::mem::take(&mut executor.diagnostics);
        executor.diagnostics.place = earlier.place;
        let executed = executor.execute(record);
        let own = std::mem::replace(&mut executor.diagnostics, earlier);
        if !own.all.is_empty() {
            if own.has_lost_call() {
                self.mode = Mode::Stopped;
            }
            self.conclude(executor, marker);
            executor.diagnostics.append(own);
        }
        executed
    }

    /// Has the driver make every deferred call, and leaves the replayed context current on this thread.
    pub fn catch_up(&self, system: &WindowSystem, marker: &Marker) {
        let mut queues = self.queues.borrow_mut();
        // Each of these contexts has been current on its surfaces. One that no longer can be loses its calls.
        while queues.make_way(system, marker, None).is_err() {}
        _ = system.come_back();
    }

    /// `None` if the executor's own findings are whole.
    pub fn late_findings(&self, executor: &Executor, marker: &Marker) -> Option<&LateFindings> {
        self.catch_up(&executor.system, marker);
        let mut queues = Some(self.queues.borrow_mut()).filter(|queues| queues.has_failures())?;
        Some(self.late_findings.get_or_init(|| {
            let (mut diagnostics, mut message) = (executor.diagnostics.clone(), executor.message.clone());
            for (turn, context, failure) in queues.failures() {
                let said = failure.report(executor, *context, &mut diagnostics);
                message = if *turn == self.turn { said } else { message };
            }
            diagnostics.place = executor.diagnostics.place;
            LateFindings { diagnostics, message }
        }))
    }

    /// Catches up, and tells the executor of the deferred calls that failed.
    fn conclude(&mut self, executor: &mut Executor, marker: &Marker) {
        self.late_findings(executor, marker);
        if let Some(late) = self.late_findings.take() {
            (executor.diagnostics, executor.message, self.mode) = (late.diagnostics, late.message, Mode::Stopped);
            self.queues.take();
        }
    }

    /// Keeps to the one order from here on.
    pub fn stop(&mut self, executor: &mut Executor, marker: &Marker) {
        if std::mem::replace(&mut self.mode, Mode::Stopped) == Mode::Planning {
            self.conclude(executor, marker);
        }
    }
}

fn execute_in_order(executor: &mut Executor, marker: &Marker, record: &Record) -> Result<(), Error> {
    executor.begin(record);
    marker.begin(record);
    executor.system.select_thread(record.place().thread)?;
    executor.execute(record)?;
    marker.finish();
    Ok(())
}
