//! Finds legacy calls, calls that the capture lacks, misuse of GL, and damage to the file.

mod checker;
mod finding;
mod legacy;
mod stale_names;

use glreel_state_model::Model;
use glreel_stream::Error;
use serde::Serialize;

use crate::Capture;
use crate::caveats::{self, ModelDoubt};
use crate::console::Progress;
pub use checker::Checker;
pub use finding::{Finding, Kind};

#[derive(Serialize)]
pub struct Report {
    pub calls: u64,
    pub findings: Vec<Finding>,
    pub doubts: Vec<ModelDoubt>,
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

/// Reads all of a capture, with no driver.
pub fn check(capture: &Capture) -> anyhow::Result<Report> {
    let (reel, process) = (capture.reel(), capture.process()?);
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
    findings.extend(capture.cut_short().map(|reason| {
        about_file(
            Kind::IncompleteFile,
            reason.to_owned(),
            "copy the trace again, unless its program crashed or was killed",
        )
    }));
    findings.sort_by_key(|finding| finding.kind);
    Ok(Report { calls, findings, doubts: caveats::doubts(&model) })
}
