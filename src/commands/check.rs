//! `glreel check`: legacy calls, calls that the capture lacks, misuse of GL, leaks, and damage to the file.

use std::io::{self, Write};

use anyhow::Result;
use glreel_session::findings::{self, Finding, Report};
use glreel_session::text::{Inert, counted, word};
use glreel_session::warnings;

use crate::{input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

/// Writes findings that are all alike.
fn write_group(out: &mut impl Write, group: &[&Finding]) -> io::Result<()> {
    let Some(first) = group.first() else { return Ok(()) };
    writeln!(out, "{}: {}", word(&first.kind), Inert(&first.reason))?;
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
    args.input.read(|capture| {
        let report = findings::check(capture)?;
        warnings::tell_if_imported(capture.process()?);
        warnings::tell_doubts(&report.doubts);
        print::report(&report, args.json, |out| write(out, &report))?;
        Ok(Outcome::finding_if(!report.findings.is_empty()))
    })
}
