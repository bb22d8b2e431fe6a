//! `glreel state`: the contexts, objects and values that the state model has at one point of a capture.

mod audit;
mod diff;
mod history;
mod moment;
mod roles;
mod tree;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use glreel_replay::{Diagnostic, Replayer};
use glreel_state_model::Model;
use glreel_stream::Process;
use serde::Serialize;
use wildmatch::WildMatch;

use crate::caveats::{self, ModelDoubt};
use crate::description::snapshot::Snapshot;
use crate::device::Device;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::{Point, Stop};
use crate::{json, print};
use audit::AuditReport;
use diff::Diff;
use history::{History, Wanted};
use moment::Moment;

#[derive(clap::Args)]
#[command(after_help = "With no point given, it stops at the end. --live and --audit stop before the teardown.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    /// Stops just before the first call of a function that matches, such as 'glDraw*'
    #[arg(long = "break", value_name = "GLOB", group = "point")]
    break_at: Option<String>,
    /// Stops just before the first call that raised a GL error or had no context
    #[arg(long, group = "point")]
    break_on_error: bool,
    /// Shows what changed between the moment after this call and the point
    #[arg(long, value_name = "CALL", conflicts_with_all = ["history", "live", "audit"])]
    diff: Option<u64>,
    /// Lists the calls that created, wrote, bound, attached and deleted an object, such as texture:42
    #[arg(long, value_name = "CLASS:NAME", conflicts_with_all = ["live", "audit"])]
    history: Option<Wanted>,
    /// Replays to the point, and asks the driver for the values that are unknown
    #[arg(long)]
    live: bool,
    /// Replays to the point, and compares every known value with the driver's
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    device: Device,
    /// Also shows values that are still initial, and long text whole
    #[arg(long)]
    all: bool,
    /// Prints the report as JSON, which always has every value
    #[arg(long)]
    json: bool,
}

/// What every form of the command reports around its own part.
#[derive(Serialize)]
struct Report<'a, T> {
    point: Moment,
    #[serde(flatten)]
    body: T,
    diagnostics: &'a [Diagnostic],
    doubts: Vec<ModelDoubt>,
}

impl<T: Serialize> Report<'_, T> {
    fn new(point: Moment, model: &Model, body: T) -> Self {
        Self { point, body, diagnostics: &[], doubts: caveats::doubts(model) }
    }

    /// Returns whether it comes with no caveat.
    fn print(&self, args: &Args, text: impl FnOnce(&mut print::Stdout, &T) -> io::Result<()>) -> Result<bool> {
        caveats::tell_doubts(&self.doubts);
        if args.json {
            json::print(self)?;
        } else {
            print::results(|out| writeln!(out, "As of {}", self.point).and_then(|()| text(out, &self.body)))?;
        }
        Ok(self.diagnostics.is_empty() && self.doubts.is_empty())
    }
}

#[derive(Serialize)]
struct Live<'a> {
    driver: String,
    #[serde(flatten)]
    snapshot: Option<Snapshot<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<AuditReport<'a>>,
}

impl Args {
    fn stop(&self, process: &Process) -> Result<Option<Stop>> {
        match &self.break_at {
            Some(glob) => Ok(Some(Stop::BeforeMatch(WildMatch::new(glob)))),
            None if self.break_on_error => Ok(Some(Stop::BeforeError)),
            None => self.point.resolve(process),
        }
    }
}

fn model_at(process: &Process, stop: &Stop) -> Result<(Moment, Model)> {
    let mut model = Model::new();
    let reached = stop.read(process, |record| model.apply(record))?;
    Ok((Moment::new(stop, reached), model))
}

fn show_recorded(args: &Args, process: &Process, stop: &Stop) -> Result<bool> {
    let (point, model) = model_at(process, stop)?;
    if matches!(stop, Stop::End) && !model.contexts().any(|context| context.is_alive()) {
        print::note("note: no context is left at the end; try --frame last");
    }
    let facts = model.facts();
    let report = Report::new(point, &model, Snapshot::new(&model, &facts));
    report.print(args, |out, snapshot| tree::write(out, snapshot, args.all))
}

fn show_diff(args: &Args, process: &Process, stop: &Stop, call: u64) -> Result<bool> {
    let mut ends = [model_at(process, &Stop::after(process, call)?)?, model_at(process, stop)?];
    ends.sort_by_key(|(moment, _)| moment.calls_done());
    let facts = ends.each_ref().map(|(_, model)| model.facts());
    let [(since, old), (point, new)] = ends;
    let diff = Diff::new(since, &Snapshot::new(&old, &facts[0]), &Snapshot::new(&new, &facts[1]));
    Report::new(point, &new, diff).print(args, |out, diff| diff.write(out, args.all))
}

fn show_history(args: &Args, process: &Process, stop: &Stop, wanted: Wanted) -> Result<bool> {
    let (mut history, mut model) = (History::new(wanted), Model::new());
    let point = Moment::new(stop, stop.read(process, |record| history.apply(&mut model, record))?);
    ensure!(!history.is_empty(), "there had been no {wanted} as of {point}");
    Report::new(point, &model, history).print(args, |out, history| history.write(out, args.all))
}

fn show_live(args: &Args, process: &Process, stop: Option<Stop>) -> Result<bool> {
    let stop = stop.map_or_else(|| moment::before_teardown(process), Ok)?;
    let (mut replayer, mut model) = (Replayer::new(process, args.device.options())?, Model::new());
    let point = Moment::new(&stop, stop.replay(process, &mut replayer, &mut model)?);
    let mut facts = model.facts();
    // Before the filling, whose values would only be compared with themselves.
    let audit = args.audit.then(|| glreel_state_model::audit::audit(&model, &facts, &mut replayer));
    if let Some(audit) = audit.as_ref().filter(|audit| audit.compared == 0) {
        let why = audit.unasked.first().map_or("no context is alive", |unasked| &unasked.reason);
        anyhow::bail!("nothing could be compared as of {point}: {why}; choose another --frame or --call");
    }
    if args.live {
        for (reason, count) in audit::reasons(&glreel_state_model::audit::fill(&model, &mut facts, &mut replayer)) {
            print::note(format_args!("note: {} left unknown: {reason}", print::counted(count, "value")));
        }
    }
    let live = Live {
        driver: replayer.driver(),
        snapshot: args.live.then(|| Snapshot::new(&model, &facts)),
        audit: audit.as_ref().map(|audit| AuditReport::new(&model, audit)),
    };
    caveats::tell_diagnostics(process, replayer.diagnostics());
    let report = Report { diagnostics: replayer.diagnostics(), ..Report::new(point, &model, live) };
    let whole = report.print(args, |out, live| {
        live.snapshot.iter().try_for_each(|snapshot| tree::write(out, snapshot, args.all))?;
        live.audit.iter().try_for_each(|audit| audit.write(out, &live.driver, args.all))
    })?;
    Ok(whole && audit.as_ref().is_none_or(|audit| audit.mismatches.is_empty()))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|opened| {
        let process = opened.process()?;
        let stop = args.stop(process)?;
        let fine = match (args.diff, args.history) {
            _ if args.live || args.audit => show_live(args, process, stop),
            (Some(call), _) => show_diff(args, process, &stop.unwrap_or(Stop::End), call),
            (_, Some(wanted)) => show_history(args, process, &stop.unwrap_or(Stop::End), wanted),
            (None, None) => show_recorded(args, process, &stop.unwrap_or(Stop::End)),
        }?;
        caveats::tell_if_imported(process);
        Ok(Outcome::finding_if(!fine || !opened.is_whole()))
    })
}
