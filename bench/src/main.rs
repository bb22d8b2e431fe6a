//! Measures what capture and replay cost. docs/performance.md gives the method.

mod growth;
mod process;
mod program;
mod ratios;
mod report;
mod scale;
mod tools;
mod usage;
mod workload;

use std::{env, ffi::OsString, io::Write, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, value_parser};

use tools::{Api, Tool, Xvfb};
use workload::{Kind, Workload};

/// Measures glreel's capture and replay, beside apitrace where that is installed
#[derive(Parser)]
struct Options {
    /// The glreel binary; a glreel.exe is run under Wine, with workloads for Windows
    glreel: PathBuf,
    /// The workloads to run [default: those that suit the table]
    #[arg(conflicts_with = "program")]
    workloads: Vec<Kind>,
    /// The timed runs that each median is taken from
    #[arg(long, default_value_t = 5, conflicts_with = "scale", value_parser = value_parser!(u16).range(1..))]
    runs: u16,
    /// The frames that each workload draws; at least 2, since apitrace replays the first one wrongly
    #[arg(long, default_value_t = 40, value_parser = value_parser!(u16).range(2..))]
    frames: u16,
    /// Compares time and memory at ten times the frames
    #[arg(long, conflicts_with = "program")]
    growth: bool,
    /// Compares the time and memory of each command that reads a capture, at ten times the frames
    #[arg(long, conflicts_with_all = ["program", "growth"])]
    scale: bool,
    /// Measures the command after `--` in place of the workloads
    #[arg(long, requires = "command")]
    program: bool,
    /// How long the program runs
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    /// The program's window-system API, which apitrace has to be told
    #[arg(long, default_value = "glx")]
    api: Api,
    /// Prints the table as JSON
    #[arg(long)]
    json: bool,
    /// The program and its arguments
    #[arg(last = true, requires = "program")]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    match measure(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Prints the table, and says whether every replay by glreel counted.
fn measure(options: &Options) -> Result<bool> {
    let glreel = options.glreel.canonicalize().with_context(|| format!("cannot find {:?}", options.glreel))?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let runs = options.runs.into();
    let is_alone = options.growth || options.scale;
    let wants_apitrace = !is_alone && !tools::is_for_wine(&glreel) && tools::installed("apitrace");
    let lacks_display = (wants_apitrace || options.program) && env::var_os("DISPLAY").is_none_or(|it| it.is_empty());
    // The windows that `--scale` opens stay off the user's screen, where a pointer would keep them busy.
    let xvfb = (lacks_display || options.scale).then(Xvfb::start).transpose()?;
    let display = xvfb.as_ref().map(|server| server.display.clone());
    let mut tools = vec![Tool::glreel(glreel.clone(), folder, display.clone())];
    if wants_apitrace {
        tools.push(Tool::apitrace(if options.program { options.api } else { Api::Egl }, folder, display));
    }

    let mut table = if options.program {
        program::measure(&tools, &options.command, options.seconds, runs)?
    } else {
        let kinds = match &options.workloads[..] {
            [] if options.scale => &Kind::LARGE[..],
            [] => &Kind::USUAL,
            chosen => chosen,
        };
        let executable = workload::build(folder, &glreel)?;
        let frames = options.frames.into();
        let workloads: Vec<_> = kinds.iter().map(|&kind| Workload { executable: &executable, kind, frames }).collect();
        if options.growth {
            growth::measure(&tools[0], &workloads, runs)?
        } else if options.scale {
            scale::measure(&tools[0], &workloads)?
        } else {
            ratios::measure(&tools, &workloads, runs)?
        }
    };
    if !is_alone && !wants_apitrace {
        table.notes.push("apitrace is not installed for this system, so glreel is measured alone.".into());
    }
    writeln!(std::io::stdout(), "{}", if options.json { table.json() } else { table.markdown() })?;
    Ok(!table.glreel_drew_wrongly)
}
