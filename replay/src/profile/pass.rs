//! Replays a plan once, with one meter around each of its draws. A draw runs alone: the driver is idle before it.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_stream::event::ContextId;
use glreel_stream::{FrameNumber, Process, wire};
use rustc_hash::{FxHashMap, FxHashSet};

use super::driver::{self, Driver, Stop};
use super::vendor::{Batch, Offer};
use super::{Difference, Edit, Error, Plan, Profile, Reading, Request, Span, Value, counts, timer};
use crate::egl::GL;
use crate::execute::Recipes;
use crate::{Options, Replayer};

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
    stop: Result<(Rc<Caps>, Stop<'a>), &'static str>,
    /// The replay's count of problems before it.
    problems: u64,
    cpu: Duration,
}

pub struct Player<'a> {
    process: &'a Process,
    plan: &'a Plan,
    progress: &'a dyn Fn(u64),
    passes_done: u64,
    replayer: Replayer,
    name: Rc<str>,
    lock: Option<&'static str>,
    /// Copies, as a meter holds one while the replayer runs.
    caps: FxHashMap<ContextId, Rc<Caps>>,
    /// Of the first pass.
    pictures: Option<Vec<(FrameNumber, Option<u64>)>>,
    findings: Profile,
}

impl<'a> Player<'a> {
    pub fn new(process: &'a Process, plan: &'a Plan, request: &Request<'a>) -> Result<Self, Error> {
        let replayer = Replayer::new(process, Options { skip_digests: true, ..request.options.clone() })?;
        let (name, lock) = (replayer.windows.display.driver.as_str().into(), driver::kernel_lock(Path::new("/proc")));
        let (passes_done, caps, pictures, findings) = Default::default();
        let progress = request.progress;
        Ok(Self { process, plan, progress, passes_done, replayer, name, lock, caps, pictures, findings })
    }

    fn driver<'b>(&'b self, caps: &'b Caps) -> Driver<'b> {
        Driver { gl: &GL, caps, name: &self.name, lock: self.lock }
    }

    pub fn vendor_offer(&self) -> Offer {
        let (windows, display) = (&self.replayer.windows, &self.replayer.windows.display);
        let offer = windows.detour(&display.helper, [None; 2], || Offer::of(&self.driver(&display.helper_caps)));
        offer.unwrap_or_else(|| Offer::none("the driver gave no context to ask for them".to_owned()))
    }

    /// Those of the current context, unless no call of our own can be made in it now.
    fn usable_caps(&mut self) -> Result<Rc<Caps>, &'static str> {
        let context = self.replayer.windows.current.as_ref().ok_or(NOT_REPLAYED)?;
        match &context.state.primitives {
            primitives if primitives.is_compiling() => Err(IN_A_LIST),
            primitives if primitives.inside => Err("a primitive is still open, and GL takes no query within one"),
            _ => Ok(self.caps.entry(context.id).or_insert_with(|| Rc::new(context.state.caps.clone())).clone()),
        }
    }

    fn problems(&self) -> u64 {
        self.replayer.diagnostics().iter().map(|diagnostic| diagnostic.count).sum()
    }

    fn start<'m>(&mut self, meter: Meter<'m>, span: &Span) -> Running<'m> {
        let (problems, caps) = (self.problems(), span.unmeasurable.map_or_else(|| self.usable_caps(), Err));
        let stop = caps.map(|caps| (caps.clone(), meter.start(&self.driver(&caps), span)));
        Running { stop, problems, cpu: Duration::ZERO }
    }

    fn stop(&mut self, meter: Meter, span: &Span, running: Running) -> Vec<Reading> {
        let stop = running.stop.and_then(|stop| self.usable_caps().and(Ok(stop)));
        let readings = stop.map(|(caps, stop)| stop(&self.driver(&caps)));
        let void = span.unmeasurable.or((self.problems() != running.problems).then_some(NOT_REPLAYED));
        let readings = void.map_or(readings, Err);
        let mut readings = readings.unwrap_or_else(|reason| vec![Err(reason.to_owned()); meter.width()]);
        if let Meter::Times = meter {
            readings.push(void.map_or(nanoseconds(running.cpu), |reason| Err(reason.to_owned())));
        }
        readings
    }

    /// Hands each draw's readings to `take`. `rehearsed` is by draw, and may be empty.
    pub fn pass(
        &mut self,
        meter: Meter,
        rehearsed: &[bool],
        mut take: impl FnMut(usize, Vec<Reading>),
    ) -> Result<(), Error> {
        let (plan, process) = (self.plan, self.process);
        // A record does not outlive the next, so a rehearsal reads its own.
        let (mut records, mut ahead, mut read_ahead) = (process.records(), process.records(), 0);
        let (mut draw, mut running, mut pictures, mut draws_compared) = (0, None, Vec::new(), 0);
        let (mut passed_samples, mut skipped) = (vec![false; plan.draws.len()], FxHashSet::default());
        for position in 0..plan.records {
            let Some(record) = records.next_record()? else { break };
            let (place, span) = (record.place(), plan.draws.get(draw));
            if let Some(span) = span.filter(|span| span.first == position) {
                self.replayer.windows.select_thread(place.thread)?;
                if let Some(rehearsal) = span.rehearsal.filter(|_| rehearsed.get(draw) == Some(&true))
                    && let Ok(caps) = self.usable_caps()
                {
                    let driver = Driver { gl: &GL, caps: &caps, name: &self.name, lock: self.lock };
                    rehearsal.perform(&driver, || {
                        while read_ahead <= span.last
                            && let Some(record) = ahead.next_record()?
                        {
                            if read_ahead >= span.first {
                                self.replayer.apply(&record)?;
                            }
                            read_ahead += 1;
                        }
                        Ok::<(), Error>(())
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
                && let Ok(caps) = self.usable_caps()
            {
                self.driver(&caps).call(Cmd::glEndQuery, &[target]);
                GL.error();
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
    fn end_pass(&mut self, meter: Meter, pictures: Vec<(FrameNumber, Option<u64>)>) -> Result<(), Error> {
        let expected = self.pictures.get_or_insert_with(|| pictures.clone());
        let differing = pictures.iter().zip(&*expected).find(|(picture, expected)| picture != expected);
        let Profile { differences, diagnostics, .. } = &mut self.findings;
        differences.extend(differing.map(|(&(frame, _), _)| Difference { pass: meter.name(), frame }));
        for new in std::mem::take(&mut self.replayer.diagnostics).all() {
            if !diagnostics.iter().any(|old| old.function == new.function && old.reason == new.reason) {
                diagnostics.push(new.clone());
            }
        }
        let replayer = &mut self.replayer;
        replayer.windows.start_again()?;
        (replayer.client_memory, replayer.notes, replayer.shown) = Default::default();
        replayer.recipes = Recipes::new(self.process);
        self.passes_done += 1;
        (self.progress)(self.passes_done);
        Ok(())
    }

    pub fn into_findings(self) -> Profile {
        Profile { driver: self.replayer.driver(), is_software: driver::is_software(&self.name), ..self.findings }
    }
}
