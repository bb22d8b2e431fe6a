//! Steps both sides together until they part. A later draw can hide a difference, so no draw may be jumped over.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use glreel_stream::Process;

use super::judge::Judge;
use super::report::{Report, Verdict};
use super::side::{Failure, Pair, Plan, Side};
use super::values;
use super::wire::{Explanation, Request, Step};
use crate::comparison::Entry;
use crate::point::count_before;
use crate::progress::Progress;

struct Search<'a> {
    judge: &'a Judge,
    report: Report,
    /// The frames of side A, by which progress is shown.
    held: Vec<Range<u64>>,
}

/// Where two sides parted.
struct Parting {
    frame: u64,
    /// Whether each side has a step there.
    has_step: [bool; 2],
    is_draw: bool,
    /// None if the steps do not correspond.
    outputs: Vec<Entry>,
}

impl Search<'_> {
    fn start(&mut self, plans: &[Plan; 2]) -> Result<Pair> {
        let mut pair = Pair([Side::start(&plans[0])?, Side::start(&plans[1])?]);
        self.take_accounts(&mut pair)?;
        Ok(pair)
    }

    fn take_accounts(&mut self, pair: &mut Pair) -> Result<()> {
        let accounts = pair.both(&Request::Account, Side::answer)?;
        self.report.sides.iter_mut().zip(accounts).for_each(|(side, account)| side.account = account);
        Ok(())
    }

    fn walk(&mut self, pair: &mut Pair, out: Option<&Path>) -> Result<Option<Parting>> {
        let progress = Progress::new("comparing", count_before(&self.held, u64::MAX));
        loop {
            let steps: [Option<Step>; 2] = pair.both(&Request::Next, Side::answer)?;
            let Some(frame) = steps.iter().flatten().map(|step| step.frame).min() else { return Ok(None) };
            let has_step = steps.each_ref().map(Option::is_some);
            let (a, b) = match steps {
                [Some(a), Some(b)] if (a.frame, &a.command) == (b.frame, &b.command) => (a, b),
                _ => return Ok(Some(Parting { frame, has_step, is_draw: false, outputs: Vec::new() })),
            };
            let findings = self.judge.compare(pair, "output", [&a.outputs, &b.outputs], out)?;
            self.report.add_unreadable(findings.unreadable, a.call);
            let is_draw = a.command.is_some();
            if !findings.differing.is_empty() {
                return Ok(Some(Parting { frame, has_step, is_draw, outputs: findings.differing }));
            }
            *(if is_draw { &mut self.report.draws_agreeing } else { &mut self.report.frames_agreeing }) += 1;
            self.report.tolerated += u64::from(findings.tolerated);
            progress.set(count_before(&self.held, frame));
        }
    }

    fn explain(&mut self, pair: &mut Pair, parting: Parting, out: Option<&Path>) -> Result<Verdict> {
        let [a, b]: [Explanation; 2] = pair.both(&Request::Explain, Side::answer)?;
        if parting.outputs.is_empty() {
            let [has_a, has_b] = parting.has_step;
            return Ok(Verdict::Diverged { a: has_a.then_some(a.location), b: has_b.then_some(b.location) });
        }
        let inputs = self.judge.compare(pair, "input", [&a.inputs, &b.inputs], out)?;
        self.report.add_unreadable(inputs.unreadable, a.location.call);
        Ok(Verdict::Differs {
            is_draw: parting.is_draw,
            state: values::changes(&a.state, &b.state),
            a: a.location,
            b: b.location,
            outputs: parting.outputs,
            inputs: inputs.differing,
            inputs_tolerated: inputs.tolerated,
        })
    }

    fn find(&mut self, mut plans: [Plan; 2], quick: bool, out: Option<&Path>) -> Result<Verdict> {
        if quick {
            plans.iter_mut().for_each(|plan| plan.setup.each_draw = false);
            let mut pair = self.start(&plans)?;
            let parting = self.walk(&mut pair, None)?;
            self.take_accounts(&mut pair)?;
            // Where every frame ends alike, what is left is the draws after the last end.
            let first = parting.map_or(self.held.last().map_or(0, |frames| frames.end), |parting| parting.frame);
            for setup in plans.iter_mut().map(|plan| &mut plan.setup) {
                setup.frames.iter_mut().for_each(|frames| frames.start = frames.start.max(first));
                setup.frames.retain(|frames| !frames.is_empty());
                setup.each_draw = true;
            }
            let has_rest = |plan: &Plan| !plan.setup.frames.is_empty();
            if !plans.iter().all(has_rest) {
                return Ok(Verdict::Same);
            }
        }
        let mut pair = self.start(&plans)?;
        let parting = self.walk(&mut pair, out)?;
        self.take_accounts(&mut pair)?;
        parting.map_or(Ok(Verdict::Same), |parting| self.explain(&mut pair, parting, out))
    }
}

pub fn run(plans: &[Plan; 2], process: &Process, judge: &Judge, quick: bool, out: Option<&Path>) -> Result<Report> {
    let mut search = Search { judge, report: Report::new(plans, quick), held: process.frame_numbers() };
    let verdict = match search.find(plans.clone(), quick, out) {
        Ok(verdict) => verdict,
        Err(error) => Verdict::Failed { failure: error.downcast::<Failure>()? },
    };
    let compared = search.report.draws_agreeing + search.report.frames_agreeing;
    ensure!(compared > 0 || !matches!(verdict, Verdict::Same), "there is no draw and no frame to compare");
    Ok(Report { verdict, ..search.report })
}
