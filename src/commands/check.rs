//! `glreel check`: legacy calls, calls that the capture lacks, misuse of GL, and damage to the file.

use std::io::{self, Write};

use anyhow::Result;
use glreel_state_model::Model;
use glreel_stream::{Error, Process, Reel};
use serde::Serialize;

use crate::caveats::{self, ModelDoubt};
use crate::findings::{Checker, Finding, Kind};
use crate::inert::Inert;
use crate::input::{self, Input};
use crate::outcome::Outcome;
use crate::print::counted;
use crate::progress::Progress;
use crate::{json, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    calls: u64,
    findings: Vec<Finding>,
    doubts: Vec<ModelDoubt>,
}

fn file_finding(error: &Error) -> Finding {
    let (kind, advice) = match error {
        Error::Damaged { reason: "the file ends early", .. } => {
            (Kind::IncompleteFile, "copy it again or, if `glreel capture` was itself killed, capture again")
        }
        _ => (Kind::DamagedFile, "copy it again, or capture again"),
    };
    about_file(kind, error.to_string(), advice)
}

fn about_file(kind: Kind, reason: String, advice: &str) -> Finding {
    Finding { kind, function: None, count: 1, first_call: None, frame: None, reason, advice: advice.to_owned() }
}

fn check(reel: &Reel, process: &Process) -> Report {
    let (mut checker, mut model) = (Checker::default(), Model::new());
    let (mut records, progress) = (process.records().skip_bulk_data(), Progress::new("checking", process.calls()));
    let mut calls = 0;
    let unreadable = loop {
        match records.next_record() {
            Ok(Some(record)) => {
                checker.check(&model, &record);
                model.apply(&record);
                calls += u64::from(record.function().is_some() && !record.place().set_up);
                progress.set(calls);
            }
            end => break end.err(),
        }
    };
    // Reading skipped the bulk data, and the other processes.
    let bad_chunk = unreadable.or_else(|| reel.verify().err());
    let mut findings = checker.take_findings();
    findings.extend(bad_chunk.iter().chain(reel.damage()).map(file_finding));
    findings.extend(input::cut_short(reel).map(|reason| {
        about_file(
            Kind::IncompleteFile,
            reason.to_owned(),
            "copy the trace again, unless its program crashed or was killed",
        )
    }));
    findings.sort_by_key(|finding| finding.kind);
    Report { calls, findings, doubts: caveats::doubts(&model) }
}

/// For findings that are all alike.
fn write_group(out: &mut impl Write, group: &[&Finding]) -> io::Result<()> {
    let Some(first) = group.first() else { return Ok(()) };
    writeln!(out, "{}: {}", first.kind.word(), Inert(&first.reason))?;
    for Finding { function, count, first_call, frame, .. } in group {
        if let (Some(function), Some(call), Some(frame)) = (function, first_call, frame) {
            let repeats = if *count > 1 { format!("{}, first ", counted(*count, "time")) } else { String::new() };
            writeln!(out, "  {} ({repeats}at call {call}, frame {frame})", Inert(function))?;
        }
    }
    if !first.advice.is_empty() {
        writeln!(out, "  advice: {}", Inert(&first.advice))?;
    }
    writeln!(out)
}

/// Findings with the same reason and advice stand together, so that those are told once.
fn write(out: &mut impl Write, Report { calls, findings, .. }: &Report) -> io::Result<()> {
    let mut grouped = Vec::from_iter(findings);
    grouped.sort_by_cached_key(|finding| findings.iter().position(|first| first.is_like(finding)));
    for group in grouped.chunk_by(|first, second| first.is_like(second)) {
        write_group(out, group)?;
    }
    let count = if findings.is_empty() { "No findings".to_owned() } else { counted(findings.len() as u64, "finding") };
    writeln!(out, "{count} in {}", counted(*calls, "call"))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|opened| {
        let report = check(&opened.reel, opened.process()?);
        caveats::tell_if_imported(opened.process()?);
        caveats::tell_doubts(&report.doubts);
        if args.json { json::print(&report) } else { print::results(|out| write(out, &report)) }?;
        Ok(Outcome::finding_if(!report.findings.is_empty()))
    })
}
