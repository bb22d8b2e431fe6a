//! `glreel import`: converts a trace of apitrace.

use std::{fs::File, io::BufWriter, io::Write, path::PathBuf};

use anyhow::{Context, Result, bail};
use glreel_import::Error;
use glreel_os::files::whole::{self, Pending};
use glreel_session::{console::Progress, text::Inert, text::counted, warnings, warnings::Warning};
use glreel_stream::{Imported, Reel};
use serde::Serialize;

use crate::{input::Traces, outcome::Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    /// The trace, of GLX, EGL or WGL
    file: PathBuf,
    /// The capture to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    traces: Traces,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    frames: u64,
    calls: u64,
    bytes: u64,
    imported: &'a Imported,
    warnings: Vec<Warning<'a>>,
}

fn convert(args: &Args, pending: &Pending) -> Result<()> {
    let name = || args.file.display().to_string();
    let trace = File::open(&args.file).with_context(name)?;
    match Reel::from_file(trace.try_clone()?) {
        Ok(_) => bail!("{}: it is a glreel capture already", name()),
        Err(pointer @ glreel_stream::Error::LfsPointer(_)) => return Err(pointer).with_context(name),
        Err(_) => {}
    }
    let progress = Progress::new("importing", 100);
    let tell = |done: f64| progress.set((done * 100.0) as u64);
    match glreel_import::convert(&trace, BufWriter::new(pending.file()?), args.traces.options(), &tell) {
        Err(Error::Write(error)) => Err(error).with_context(|| format!("cannot write {}", args.output.display())),
        Err(Error::Foreign) => bail!("{}: not an apitrace trace", name()),
        result => result.with_context(name),
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let claim = whole::claim_capture(&args.output)?;
    let pending = Pending::new(&claim, &args.file)?;
    convert(args, &pending)?;
    let (reel, bytes) = (Reel::from_file(pending.file()?)?, pending.file()?.metadata()?.len());
    pending.keep()?;
    let (process, imported) = reel.processes().first().zip(reel.info().imported.as_ref()).context("it is empty")?;
    let mut warnings = warnings::gather(process);
    warnings.retain(|warning| !matches!(warning, Warning::LegacyCalls { .. }));
    let report = Report { frames: process.frames(), calls: process.calls(), bytes, imported, warnings };
    if let Some(reason) = &imported.cut_short {
        print::note(format_args!("{}: warning: {reason}; what comes before was imported", args.file.display()));
    }
    report.warnings.iter().for_each(|warning| print::note(format_args!("warning: {warning}")));
    let (frames, calls) = (counted(report.frames, "frame"), counted(report.calls, "call"));
    let (file, size) = (Inert(args.output.display()), indicatif::BinaryBytes(bytes));
    print::report(&report, args.json, |out| writeln!(out, "Wrote {frames} and {calls} to {file}: {size}"))?;
    Ok(Outcome::finding_if(imported.cut_short.is_some() || !report.warnings.is_empty()))
}
