//! `glreel test`: replays a suite of captures, and compares their frames with goldens.

use std::{io, io::Write, num::NonZero, path::Path, path::PathBuf};

use anyhow::Result;
use glreel_compare::suite::{Shard, goldens};
use glreel_session::suite::{self, Results, Settings, Status};
use glreel_session::text::Inert;

use crate::{input::Device, input::Traces, outcome::Outcome, print};

/// A case's further messages are left to the other reports.
const PRINTED_MESSAGES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The suite: a .toml file of glreel or gpu-trace-perf, or piglit's traces.yml
    #[arg(required_unless_present = "merge")]
    suite: Option<PathBuf>,
    /// The folder of traces for a suite of piglit or gpu-trace-perf [default: the suite's folder]
    #[arg(long, value_name = "DIR", conflicts_with = "merge")]
    traces: Option<PathBuf>,
    /// Seconds for each run, in place of every case's own timeout
    #[arg(long, value_name = "SECONDS", conflicts_with = "merge")]
    timeout: Option<NonZero<u32>>,
    /// Makes what each case draws its goldens for this device, and removes the goldens of cases that are gone
    #[arg(long)]
    bless: bool,
    /// Runs only the cases whose names match; may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Runs each case N times, and reports it as flaky if the runs differ
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<u32>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Runs part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Runs nothing, and joins the --out folders of all shards into one report
    #[arg(long, value_name = "DIR", num_args = 1..,
        conflicts_with_all = ["suite", "bless", "filter", "repeat", "jobs", "shard", "device", "core", "device_key", "like_apitrace"])]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    windows: Traces,
    /// Whose goldens and expected failures to use [default: the renderer's name with no version, such as llvmpipe]
    #[arg(long, value_name = "KEY", value_parser = device_key)]
    device_key: Option<String>,
    /// Writes index.html, its images and results.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Writes JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

fn device_key(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.contains('/') && goldens::path_of(text) == Path::new(text);
    is_plain.then(|| text.to_owned()).ok_or("it names a folder, so use letters, digits, -, _ and inner dots")
}

pub fn run(args: &Args) -> Result<Outcome> {
    let settings = Settings {
        traces: args.traces.as_deref(),
        timeout: args.timeout,
        bless: args.bless,
        filter: &args.filter,
        repeat: args.repeat,
        jobs: args.jobs,
        shard: args.shard.unwrap_or(Shard::WHOLE),
        options: args.device.options(),
        like_apitrace: args.windows.like_apitrace,
        device_key: args.device_key.clone(),
        out: args.out.as_deref(),
        junit: args.junit.as_deref(),
    };
    suite::withdraw(&settings, args.suite.as_deref(), &args.merge)?;
    let (mut results, _claim) = match &args.suite {
        Some(path) => suite::run(&settings, path),
        None => suite::merge(&settings, &args.merge),
    }?;
    results.cases.sort_by(|one, other| one.name.cmp(&other.name));
    print::report(&results, args.json, |out| write_text(out, &results))?;
    suite::write_reports(&settings, &results)?;
    if let Some(case) = results.cases.iter().find(|case| case.status == Status::Error) {
        anyhow::bail!("{}: {}", case.name, case.messages.first().map_or("", String::as_str));
    }
    Ok(Outcome::finding_if(results.cases.iter().any(|case| !case.status.is_fine())))
}

fn write_text(out: &mut impl Write, results: &Results) -> io::Result<()> {
    for case in results.cases.iter().filter(|case| !case.messages.is_empty()) {
        writeln!(out, "{}: {}", Inert(&case.name), case.status.words())?;
        case.messages.iter().take(PRINTED_MESSAGES).try_for_each(|message| writeln!(out, "  {}", Inert(message)))?;
        if case.messages.len() > PRINTED_MESSAGES {
            writeln!(out, "  and {} more, which --json lists", case.messages.len() - PRINTED_MESSAGES)?;
        }
    }
    writeln!(out, "{}", Inert(results.summary()))
}
