//! Says why each draw of a frame gave what it gave. `docs/explain.md` describes the causes.
//!
//! | Module | Job |
//! |---|---|
//! | `stages` | Counts what is left of a draw after each stage, by making it again with the later ones off. |
//! | `losses`, `geometry` | Put into words why a stage lost everything. |
//! | `outputs` | Looks at what the fragment shader writes. |
//! | `faults` | Finds faulty inputs, and tries whether they matter. |
//! | `errors` | Gives GL errors and failed builds to the draw that they spoil. |
//! | `blame` | Remembers which call made each state what it is. |
//! | `ranking` | Tells mistakes from objects that are merely out of sight, once the whole frame is known. |
//! | `pixel` | Lists what touched one pixel. |

mod blame;
mod errors;
mod faults;
mod geometry;
mod losses;
mod outputs;
pub mod pixel;
mod ranking;
mod report;
mod stages;

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use glreel_gl_api::enums::GL_RASTERIZER_DISCARD;
use glreel_replay::Options;
use glreel_state_model::{ObjectId, debug_groups::DebugGroups};
use glreel_stream::{Call, CallNumber, FrameNumber, Record};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::redraw::{Attempt, Redraw, Target, Walker, not_a_draw, stop_if};
use crate::worker::{Host, Request};
use crate::{Session, Stop, console::Progress, description::identity, view::ImageKey};
use ranking::{Found, Habits};
pub use report::*;

/// All that the checks of one draw have in common.
struct Examination<'a, 'b> {
    redraw: &'a mut Redraw<'b>,
    target: &'a Target,
    blame: &'a blame::Blame,
    report: &'a mut DrawReport,
    found: &'a mut Vec<Found>,
}

impl Examination<'_, '_> {
    /// Takes note of a check that could not be made.
    fn attempt<T>(&mut self, what: &str, result: Attempt<T>) -> Option<T> {
        result.map_err(|reason| self.report.unavailable.push(format!("{what}: {reason}"))).ok()
    }
}

struct FrameWalker<'a> {
    frame: FrameNumber,
    groups: DebugGroups,
    blame: blame::Blame,
    errors: errors::Errors,
    verdicts: faults::Verdicts,
    /// The textures that a draw of this frame has written a NaN or an infinity to.
    tainted: FxHashSet<ObjectId>,
    draws: Vec<(DrawReport, Vec<Found>, Habits)>,
    /// The image that the frame's last clear, blit or draw went to.
    shown: Option<ImageKey>,
    progress: Progress,
    is_wanted: &'a dyn Fn() -> bool,
}

fn new_report(redraw: &Redraw, target: &Target, groups: &DebugGroups) -> DrawReport {
    let (call, model) = (redraw.last_call(), redraw.model());
    DrawReport {
        call: call.place.call,
        first_call: redraw.first_call().place.call,
        function: call.cmd.name().to_owned(),
        groups: groups.open(redraw.context().id()).to_vec(),
        programs: redraw.programs().iter().filter_map(|it| model.object(it.id)).map(identity::labelled).collect(),
        target: target.images().next().map(ImageKey::from),
        primitives: None,
        stages: Vec::new(),
        counts_are_exact: redraw.counts_exactly(),
        causes: Vec::new(),
        unavailable: Vec::new(),
    }
}

impl Walker for FrameWalker<'_> {
    fn wants(&self, call: &Call) -> bool {
        call.place.frame == self.frame
    }

    fn is_wanted(&self) -> bool {
        (self.is_wanted)()
    }

    fn draw(&mut self, redraw: &mut Redraw) -> Result<ControlFlow<()>> {
        let target = Target::of(redraw.session(), redraw.context());
        let (mut report, mut found) = (new_report(redraw, &target, &self.groups), Vec::new());
        let (sampled, is_broken) = (redraw.sampled(), self.errors.before_draw(redraw, &mut found));
        let mut draw =
            Examination { redraw, target: &target, blame: &self.blame, report: &mut report, found: &mut found };
        if !is_broken {
            faults::overruns(&mut draw);
            let prepared = draw.redraw.prepare();
            let prepared = draw.attempt("where its work goes", prepared);
            if prepared.is_some() {
                losses::follow(&mut draw);
                outputs::check(&mut draw, &sampled, &mut self.tainted);
            }
            if !draw.redraw.context().is_enabled(GL_RASTERIZER_DISCARD) {
                faults::check(&mut draw, &sampled, prepared.is_some(), &mut self.verdicts);
            }
        }
        let habits = Habits::of(redraw, &target, &sampled, &report, &found);
        self.draws.push((report, found, habits));
        Ok(stop_if(!(self.is_wanted)()))
    }

    fn record(&mut self, session: &Session, record: &Record) -> Result<ControlFlow<()>> {
        let place = record.place();
        self.groups.apply(record, session.model());
        self.blame.follow(record, session.model());
        if let Record::Call(call) = record {
            let own = self.draws.last_mut().filter(|(report, ..)| report.includes(place.call));
            self.errors.follow(session, call, place.frame == self.frame, own.map(|draw| &mut draw.1));
            if place.frame == self.frame && call.cmd.is(glreel_gl_api::Traits::RENDER) {
                self.shown = session.render_targets(call).first().map(ImageKey::from).or(self.shown.take());
            }
        }
        if place.ends_frame {
            self.progress.set(crate::stop::count_before(&session.process().frame_numbers(), place.frame.0));
        }
        Ok(stop_if(place.ends_frame && place.frame >= self.frame || !(self.is_wanted)()))
    }
}

/// Explains a frame. The session replays anew, and gives up early once `is_wanted` says no.
pub fn frame(session: &mut Session, frame: FrameNumber, is_wanted: &dyn Fn() -> bool) -> Result<Explanation> {
    let (groups, blame, errors, verdicts, tainted, draws, shown) = Default::default();
    let progress =
        Progress::new("replaying", crate::stop::count_before(&session.process().frame_numbers(), frame.0 + 1));
    let mut walker = FrameWalker { frame, groups, blame, errors, verdicts, tainted, draws, shown, progress, is_wanted };
    session.walk(frame, &mut walker)?;
    let draws = ranking::rank(walker.draws);
    let shown = draws.last().and_then(|draw| draw.target.clone()).filter(|_| walker.shown.is_none()).or(walker.shown);
    let (errors, diagnostics) = (walker.errors.into_list(), session.diagnostics().to_vec());
    Ok(Explanation { frame, draws, errors, pixel: None, history: None, shown, diagnostics })
}

#[derive(Serialize, Deserialize)]
pub struct Explain {
    /// The end of a frame, or just after a call.
    pub stop: Stop,
    pub pixel: Option<[u32; 2]>,
    pub options: Options,
}

impl Request for Explain {
    type Event = ();
    type Answer = Explanation;

    fn serve(self, host: &mut Host) -> Result<Explanation> {
        let capture = host.capture()?;
        let (process, mut function) = (capture.process()?, String::new());
        let (number, call): (_, Option<CallNumber>) = match self.stop {
            Stop::EndOf(frame) => (frame, None),
            ref stop => {
                let mut is_last = |record: &Record| function.replace_range(.., record.function().unwrap_or_default());
                let place = stop.read(process, &mut is_last)?.place;
                (place.frame, Some(place.call))
            }
        };
        let mut session = Session::for_redraws(process, self.options)?;
        let mut explanation = frame(&mut session, number, &|| true)?;
        let mut last = call;
        if let Some(call) = call {
            explanation.draws.retain(|draw| draw.includes(call));
            explanation.errors.retain(|error| error.call <= call);
            match explanation.draws.first() {
                Some(draw) => (explanation.shown, last) = (draw.target.clone(), Some(draw.call)),
                None if self.pixel.is_none() => return Err(not_a_draw(call, &function)),
                None => explanation.shown = pixel::target_after(&mut session, call)?,
            }
        }
        if let Some(at) = self.pixel {
            let image =
                explanation.shown.clone().context("nothing is drawn there, so there is no image to have a pixel")?;
            let mut history = Vec::new();
            let wanted = pixel::Wanted { frame: number, last, image: image.clone(), pixel: at };
            pixel::history(&mut session, &wanted, &mut |touch| history.push(touch), &|| true)?;
            (explanation.pixel, explanation.history) = (Some(format!("{},{} of {image}", at[0], at[1])), Some(history));
        }
        Ok(explanation)
    }
}
