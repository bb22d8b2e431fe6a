//! Replays a plan once, with one meter around each of its draws. A draw runs alone: the driver is idle before it.

use std::{path::Path, rc::Rc, time::Duration, time::Instant};

use anyhow::Result;
use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL};
use glreel_inspect::{LiveContexts, WhichContext};
use glreel_replay::{Diagnostic, Options, Replayer};
use glreel_stream::{FrameNumber, Process, event::ContextId, wire};
use rustc_hash::{FxHashMap, FxHashSet};

use super::meters::driver::{self, Driver, Stop};
use super::meters::vendor::{Batch, Counters};
use super::meters::{counts, timer};
use super::plan::{Edit, Plan, Span};
use super::results::{Difference, Reading, Value};
use crate::console::Progress;

const IN_A_LIST: &str = "it is drawn while a display list is compiled, which would swallow a query";
const NOT_REPLAYED: &str = "it did not replay as it was captured, for a reason that a warning gives";

#[derive(Clone, Copy)]
pub enum Meter<'a> {
    /// Issues no query, and reads the clock until the draw has finished.
    WarmUp,
    /// The GPU's time, and then the CPU's.
    Times,
    Counts,
    Vendor(&'a Batch),
}

fn nanoseconds(time: Duration) -> Reading {
    Ok(Value::Whole(time.as_nanos() as u64))
}

impl<'a> Meter<'a> {
    /// How many readings the driver gives.
    pub fn width(self) -> usize {
        match self {
            Self::WarmUp | Self::Times => 1,
            Self::Counts => counts::names().len(),
            Self::Vendor(batch) => batch.names().count(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::WarmUp => "warm-up",
            Self::Times => "timing",
            Self::Counts => "counting",
            Self::Vendor(_) => "vendor counter",
        }
    }

    fn start(self, driver: &Driver, span: &Span) -> Stop<'a> {
        driver.call(Cmd::glFinish, &[]);
        match (self, span.uncountable) {
            (Self::WarmUp, _) => {
                let started = Instant::now();
                Box::new(move |driver| {
                    driver.call(Cmd::glFinish, &[]);
                    vec![nanoseconds(started.elapsed())]
                })
            }
            (Self::Times, _) => timer::start(driver, span.is_legacy),
            (Self::Counts, Some(reason)) => driver::failed(reason.to_owned(), self.width()),
            (Self::Counts, None) => counts::start(driver),
            (Self::Vendor(batch), _) => batch.start(driver),
        }
    }
}

/// A draw that is under way.
struct Running<'a> {
    stop: Result<(Rc<Driver>, Stop<'a>), &'static str>,
    /// The replay's count of problems before the draw.
    problems: u64,
    cpu: Duration,
}

/// Replays one plan again and again, on one device.
pub struct Passes<'a> {
    process: &'a Process,
    plan: &'a Plan,
    progress: &'a Progress,
    done: u64,
    pub replayer: Replayer,
    lock: Option<&'static str>,
    /// The driver of each context, which a meter holds while the replayer runs.
    drivers: FxHashMap<ContextId, Rc<Driver>>,
    /// The digests of the first pass's pictures.
    pictures: Option<Vec<(FrameNumber, Option<u64>)>>,
    pub differences: Vec<Difference>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Adds the diagnostics whose function and reason are new.
pub fn merge_diagnostics(known: &mut Vec<Diagnostic>, found: &[Diagnostic]) {
    for new in found {
        if !known.iter().any(|old| old.function == new.function && old.reason == new.reason) {
            known.push(new.clone());
        }
    }
}

impl<'a> Passes<'a> {
    /// `progress` is told how many passes are done.
    pub fn new(process: &'a Process, plan: &'a Plan, mut options: Options, progress: &'a Progress) -> Result<Self> {
        options.skip_digests = true;
        let replayer = Replayer::new(process, options)?;
        let lock = driver::kernel_lock(Path::new("/proc"), glreel_os::process::is_administrator());
        let (done, drivers, pictures, differences, diagnostics) = Default::default();
        Ok(Self { process, plan, progress, done, replayer, lock, drivers, pictures, differences, diagnostics })
    }

    pub fn vendor_counters(&self) -> Counters {
        let contexts: &dyn LiveContexts = &self.replayer;
        let listed =
            contexts.in_context(WhichContext::Unshared(None), || Counters::of(&self.new_driver(Caps::query(&GL))));
        listed.unwrap_or_else(|| Counters::none("the driver gave no context to ask for them".to_owned()))
    }

    /// The driver of the current context, unless no call of our own can be made in that context now.
    fn driver(&mut self) -> Result<Rc<Driver>, &'static str> {
        let id = self.replayer.current_context().ok_or(NOT_REPLAYED)?;
        let context = self.replayer.context(id).ok_or(NOT_REPLAYED)?;
        if context.is_compiling {
            return Err(IN_A_LIST);
        }
        if context.is_between_begin_and_end {
            return Err("a primitive is still open, and GL takes no query within one");
        }
        if !self.drivers.contains_key(&id) {
            self.drivers.insert(id, Rc::new(self.new_driver(context.caps.ok_or(NOT_REPLAYED)?.clone())));
        }
        Ok(self.drivers[&id].clone())
    }

    fn new_driver(&self, caps: Caps) -> Driver {
        Driver { gl: &GL, caps, name: self.replayer.device().to_owned(), lock: self.lock }
    }

    fn problems(&self) -> u64 {
        self.replayer.diagnostics().iter().map(|diagnostic| diagnostic.count).sum()
    }

    fn start<'m>(&mut self, meter: Meter<'m>, span: &Span) -> Running<'m> {
        let (problems, driver) = (self.problems(), span.unmeasurable.map_or_else(|| self.driver(), Err));
        let stop = driver.map(|driver| (driver.clone(), meter.start(&driver, span)));
        Running { stop, problems, cpu: Duration::ZERO }
    }

    fn stop(&mut self, meter: Meter, span: &Span, running: Running) -> Vec<Reading> {
        let stop = running.stop.and_then(|stop| self.driver().and(Ok(stop)));
        let readings = stop.map(|(driver, stop)| stop(&driver));
        let void = span.unmeasurable.or((self.problems() != running.problems).then_some(NOT_REPLAYED));
        let readings = void.map_or(readings, Err);
        let mut readings = readings.unwrap_or_else(|reason| vec![Err(reason.to_owned()); meter.width()]);
        if let Meter::Times = meter {
            readings.push(void.map_or(nanoseconds(running.cpu), |reason| Err(reason.to_owned())));
        }
        readings
    }

    /// Hands each draw's readings to `take`. `rehearsed` is by draw, and may be empty.
    pub fn run(&mut self, meter: Meter, rehearsed: &[bool], take: &mut dyn FnMut(usize, Vec<Reading>)) -> Result<()> {
        let (plan, process) = (self.plan, self.process);
        // A record does not outlive the next, so a rehearsal reads its own.
        let (mut records, mut ahead, mut read_ahead) = (process.records(), process.records(), 0);
        let (mut draw, mut running, mut pictures, mut draws_compared) = (0, None, Vec::new(), 0);
        let (mut passed_samples, mut skipped) = (vec![false; plan.draws.len()], FxHashSet::default());
        for position in 0..plan.records {
            let Some(record) = records.next_record()? else { break };
            let (place, span) = (record.place(), plan.draws.get(draw));
            if let Some(span) = span.filter(|span| span.first == position) {
                self.replayer.select_thread(place.thread)?;
                if let Some(rehearsal) = span.rehearsal.filter(|_| rehearsed.get(draw) == Some(&true))
                    && let Ok(driver) = self.driver()
                {
                    rehearsal.perform(&driver, || {
                        while read_ahead <= span.last
                            && let Some(record) = ahead.next_record()?
                        {
                            if read_ahead >= span.first {
                                self.replayer.apply(&record)?;
                            }
                            read_ahead += 1;
                        }
                        Ok(())
                    })?;
                }
                running = Some(self.start(meter, span));
            }

            let edit = if let Meter::Counts = meter { plan.edits.get(&position) } else { None };
            let skips = match edit {
                Some(Edit::Skip) => true,
                Some(Edit::BeginCondition { draws }) => {
                    draws.iter().any(|&draw| passed_samples[draw]) && skipped.insert(position)
                }
                Some(Edit::EndCondition { begin }) => skipped.remove(begin),
                Some(Edit::EndAtOnce { .. }) | None => false,
            };
            if let Some(running) = &mut running {
                let started = Instant::now();
                self.replayer.apply(&record)?;
                running.cpu += started.elapsed();
            } else if !skips {
                self.replayer.apply(&record)?;
            }
            if let Some(&Edit::EndAtOnce { target }) = edit
                && let Ok(driver) = self.driver()
            {
                driver.call(Cmd::glEndQuery, &[target]);
                driver.gl.error();
            }

            if let Some(span) = span.filter(|span| span.last == position)
                && let Some(running) = running.take()
            {
                let readings = self.stop(meter, span, running);
                passed_samples[draw] = matches!(readings.get(counts::SAMPLES), Some(Ok(Value::Whole(1..))));
                take(draw, readings);
                draw += 1;
            }
            // A program that reads pixels one by one has thousands of frames with no draw.
            if place.ends_frame && std::mem::replace(&mut draws_compared, draw) < draw {
                pictures.push((place.frame, self.replayer.picture().ok().map(|picture| wire::digest(&picture.rgb))));
            }
        }
        self.end_pass(meter, pictures)
    }

    /// Keeps what the pass found, and leaves the replayer as new.
    fn end_pass(&mut self, meter: Meter, pictures: Vec<(FrameNumber, Option<u64>)>) -> Result<()> {
        let expected = self.pictures.get_or_insert_with(|| pictures.clone());
        let differing = pictures.iter().zip(&*expected).find(|(picture, expected)| picture != expected);
        self.differences.extend(differing.map(|(&(frame, _), _)| Difference { pass: meter.name().to_owned(), frame }));
        merge_diagnostics(&mut self.diagnostics, self.replayer.diagnostics());
        self.replayer.rewind()?;
        self.done += 1;
        self.progress.set(self.done);
        Ok(())
    }
}
