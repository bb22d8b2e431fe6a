//! The contexts, objects and values at one point of a capture, as the reports of `glreel state`.

mod diff;
mod history;
mod point;
mod roles;
mod tree;
mod used;

use std::{collections::BTreeMap, io, io::Write};

use anyhow::{Result, bail, ensure};
use glreel_replay::{Diagnostic, Options};
use glreel_state_model::{Model, audit::Audit, audit::Unasked};
use glreel_stream::{Process, Record};
use serde::{Deserialize, Serialize};

use crate::description::{shared_facts, value::Marked, value::Shown};
use crate::text::{self, Inert, counted};
use crate::{Session, Stop, console::note, description::identity, description::snapshot::Snapshot};
use crate::{warnings, warnings::ModelDoubt, worker::Host, worker::Request};
use diff::Diff;
use history::History;
pub use history::ObjectName;
use {point::Point, used::Used};

/// How a report is written.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Form {
    /// Whether text has the values that are still initial too, and long ones whole.
    pub all: bool,
    pub json: bool,
    /// Whether to show only what the draw at the point uses.
    pub used: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    /// The text is inert.
    pub text: String,
    /// Whether it comes with no caveat and no mismatch.
    pub is_fine: bool,
}

/// What every report has around its own part.
#[derive(Serialize)]
struct Document<'a, T> {
    point: Point,
    #[serde(flatten)]
    body: T,
    diagnostics: &'a [Diagnostic],
    doubts: Vec<ModelDoubt>,
}

impl<T: Serialize> Document<'_, T> {
    fn new(point: Point, model: &Model, body: T) -> Self {
        Self { point, body, diagnostics: &[], doubts: warnings::doubts(model) }
    }

    fn write(&self, form: Form, write: impl FnOnce(&mut Vec<u8>, &T) -> io::Result<()>) -> Result<Report> {
        warnings::tell_doubts(&self.doubts);
        let (mut out, is_fine) = (Vec::new(), self.diagnostics.is_empty() && self.doubts.is_empty());
        if form.json {
            return Ok(Report { text: text::json(self)?, is_fine });
        }
        writeln!(out, "As of {}", self.point).and_then(|()| write(&mut out, &self.body))?;
        Ok(Report { text: String::from_utf8(out)?, is_fine })
    }
}

fn model_at(process: &Process, stop: &Stop) -> Result<(Point, Model)> {
    let mut model = Model::new();
    Ok((read_to(process, stop, &mut |record| Ok(model.apply(record)?))?, model))
}

fn read_to(process: &Process, stop: &Stop, take: &mut dyn FnMut(&Record) -> Result<()>) -> Result<Point> {
    Ok(Point::new(stop, stop.run(process, &mut process.records().skip_bulk_data(), "reading", take)?))
}

/// These reports need no driver.
impl Form {
    pub fn recorded(self, process: &Process, stop: &Stop) -> Result<Report> {
        let (point, model) = model_at(process, stop)?;
        if matches!(stop, Stop::End) && !model.contexts().any(|context| context.is_alive()) {
            note("note: no context is left at the end; try --frame last");
        }
        let used = self.used.then(|| Used::at(process, point.place, &model)).transpose()?;
        let facts = shared_facts::of(&model, |subject| used.as_ref().is_none_or(|used| used.includes(subject)));
        let mut snapshot = Snapshot::of_shared(&model, &facts);
        used.iter().for_each(|used| used.narrow(&mut snapshot));
        let document = Document::new(point, &model, snapshot);
        document.write(self, |out, snapshot| tree::write(out, snapshot, self.all))
    }

    /// What changed between the moment after a call and the stop.
    pub fn diff(self, process: &Process, stop: &Stop, call: u64) -> Result<Report> {
        let mut ends = [model_at(process, &Stop::after(process, call)?)?, model_at(process, stop)?];
        ends.sort_by_key(|(point, _)| point.calls_done());
        let facts = ends.each_ref().map(|(_, model)| shared_facts::of(model, |_| true));
        let [(since, old), (point, new)] = ends;
        let diff = Diff::new(since, &Snapshot::of_shared(&old, &facts[0]), &Snapshot::of_shared(&new, &facts[1]));
        Document::new(point, &new, diff).write(self, |out, diff| diff.write(out, self.all))
    }

    pub fn history(self, process: &Process, stop: &Stop, object: ObjectName) -> Result<Report> {
        let (mut history, mut model) = (History::new(object), Model::new());
        let point = read_to(process, stop, &mut |record| history.apply(&mut model, record))?;
        ensure!(!history.objects.is_empty(), "there had been no {object} as of {point}");
        Document::new(point, &model, history).write(self, |out, history| history.write(out, self.all))
    }
}

/// Replays to a stop, or else to the program's teardown, and asks the driver.
#[derive(Serialize, Deserialize)]
pub struct Live {
    pub stop: Option<Stop>,
    /// Whether to ask for the values that are unknown.
    pub fills: bool,
    /// Whether to compare the values that are known.
    pub audits: bool,
    pub form: Form,
    pub options: Options,
}

#[derive(Serialize)]
struct Answered<'a> {
    driver: String,
    #[serde(flatten)]
    snapshot: Option<Snapshot<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<AuditReport<'a>>,
}

impl Request for Live {
    type Event = ();
    type Answer = Report;

    fn serve(self, host: &mut Host) -> Result<Report> {
        let (capture, all) = (host.capture()?, self.form.all);
        let process = capture.process()?;
        let seeks_teardown = self.stop.is_none();
        let stop = self.stop.map_or_else(|| point::before_teardown(process), Ok)?;
        // An audit is of what the program's own calls have made of the driver's state.
        let mut options = self.options;
        options.skip_checkpoints |= self.audits;
        let mut session = Session::new(process, options)?;
        let point = Point::new(&stop, session.seek(&stop)?);
        let point = if seeks_teardown { point.of_teardown() } else { point };
        let (model, diagnostics) = (session.model(), session.diagnostics());
        let used = self.form.used.then(|| Used::at(process, point.place, model)).transpose()?;
        let mut facts = model.facts_where(|subject| used.as_ref().is_none_or(|used| used.includes(subject)));
        // The audit comes first, as the filled values would only be compared with themselves.
        let audit = self.audits.then(|| session.audit(&facts));
        if let Some(audit) = audit.as_ref().filter(|audit| audit.compared == 0) {
            let why = audit.unasked.first().map_or("no context is alive", |unasked| &unasked.reason);
            bail!("nothing could be compared as of {point}: {why}; choose another --frame or --call");
        }
        if self.fills {
            for (reason, count) in reasons(&session.query(&mut facts)) {
                note(format_args!("note: {} left unknown: {reason}", counted(count, "value")));
            }
        }
        let mut snapshot = self.fills.then(|| Snapshot::new(model, &facts));
        used.iter().zip(&mut snapshot).for_each(|(used, snapshot)| used.narrow(snapshot));
        let answered = Answered {
            driver: session.replayer().driver(),
            snapshot,
            audit: audit.as_ref().map(|audit| AuditReport::new(model, audit)),
        };
        warnings::tell_diagnostics(process, diagnostics);
        let report =
            Document { diagnostics, ..Document::new(point, model, answered) }.write(self.form, |out, it| {
                it.snapshot.iter().try_for_each(|snapshot| tree::write(out, snapshot, all))?;
                it.audit.iter().try_for_each(|audit| audit.write(out, &it.driver, all))
            })?;
        Ok(Report { is_fine: report.is_fine && audit.is_none_or(|audit| audit.mismatches.is_empty()), ..report })
    }
}

#[derive(Serialize)]
struct AuditReport<'a> {
    compared: usize,
    mismatched: usize,
    unasked: usize,
    mismatches: Vec<Mismatch<'a>>,
    unasked_values: Vec<Skipped<'a>>,
    #[serde(skip)]
    reasons: BTreeMap<&'a str, u64>,
}

#[derive(Serialize)]
struct Mismatch<'a> {
    subject: String,
    #[serde(flatten)]
    model: Marked<'a>,
    driver: Shown<'a>,
}

#[derive(Serialize)]
struct Skipped<'a> {
    subject: String,
    name: String,
    reason: &'a str,
}

/// How many facts went unasked for each reason.
fn reasons(unasked: &[Unasked]) -> BTreeMap<&str, u64> {
    let mut counts = BTreeMap::new();
    unasked.iter().for_each(|unasked| *counts.entry(&*unasked.reason).or_default() += 1);
    counts
}

impl<'a> AuditReport<'a> {
    fn new(model: &Model, audit: &'a Audit) -> Self {
        let mismatches = audit.mismatches.iter().map(|mismatch| Mismatch {
            subject: identity::subject(model, mismatch.fact.subject),
            model: Marked(&mismatch.fact),
            driver: Shown { key: &mismatch.fact.key, value: &mismatch.driver },
        });
        let unasked = audit.unasked.iter().map(|Unasked { fact, reason, .. }| Skipped {
            subject: identity::subject(model, fact.subject),
            name: fact.key.to_string(),
            reason,
        });
        Self {
            compared: audit.compared,
            mismatched: audit.mismatches.len(),
            unasked: audit.unasked.len(),
            mismatches: mismatches.collect(),
            unasked_values: unasked.collect(),
            reasons: reasons(&audit.unasked),
        }
    }

    fn write(&self, out: &mut impl Write, driver: &str, all: bool) -> io::Result<()> {
        let Self { compared, mismatched, unasked, .. } = self;
        writeln!(out, "Audit on {}: {compared} compared, {mismatched} mismatched, {unasked} unasked", Inert(driver))?;
        for Mismatch { subject, model, driver } in &self.mismatches {
            let (name, recorded, actual) = (Inert(driver.key), model.text(all), driver.text(all));
            writeln!(out, "  mismatch: {subject}, {name}: recorded {recorded}, but the driver has {actual}")?;
        }
        if all {
            return self.unasked_values.iter().try_for_each(|Skipped { subject, name, reason }| {
                writeln!(out, "  unasked: {subject}, {}: {}", Inert(name), Inert(reason))
            });
        }
        for (reason, &count) in &self.reasons {
            writeln!(out, "  unasked: {}: {}", counted(count, "value"), Inert(reason))?;
        }
        Ok(())
    }
}
