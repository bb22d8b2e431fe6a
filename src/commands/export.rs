//! `glreel export`: writes a capture as a C program.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use glreel_session::export::export;
use glreel_session::text::{Inert, counted};

use crate::{input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Writes the source, its Makefile and its data to DIR, in place of an earlier export
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let report = export(capture, &args.out)?;
        report.problems.iter().for_each(|problem| print::note(format_args!("warning: not exported: {problem}")));
        if let Some(damage) = &report.damage {
            let file = capture.path().display();
            print::note(format_args!("{file}: warning: {damage}; only what comes before was exported"));
        }
        print::report(&report, args.json, |out| {
            let (frames, calls) = (counted(report.frames, "frame"), counted(report.calls, "call"));
            let (files, shaders) = (counted(report.source_files, "file"), counted(report.shader_files, "shader"));
            let (folder, data) = (Inert(args.out.display()), indicatif::BinaryBytes(report.data_bytes));
            writeln!(out, "Wrote {frames} and {calls} to {folder}: {files} of calls, {shaders} and {data} of data")?;
            writeln!(out, "In that folder, `make -j4` builds the program, and `./replay OUT` writes its frames to OUT")
        })?;
        Ok(Outcome::finding_if(!report.problems.is_empty() || report.damage.is_some() || capture.damage().is_some()))
    })
}
