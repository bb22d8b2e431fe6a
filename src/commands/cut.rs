//! `glreel cut`: writes some frames as a capture of their own.

use std::io::Write;
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, Result};
use glreel_session::cut::Evidence;
use glreel_stream::{FrameSet, Reel};

use crate::cutting::Job;
use crate::device::Device;
use crate::inert::Inert;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::print::{self, counted};
use crate::whole_file::{self, Pending};
use crate::{json, subprocess};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to keep: N, A-B, last, or a list with commas
    #[arg(long, value_name = "R")]
    frames: FrameSet,
    /// The cut to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Starts at this call of the first frame
    #[arg(long, value_name = "N")]
    from_call: Option<u64>,
    /// Keeps every object, context and surface, even those that the frames never touch
    #[arg(long)]
    keep_all: bool,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let claim = whole_file::claim_capture(&args.output)?;
    args.input.read(|opened| {
        let (reel, process) = (&opened.reel, opened.process()?);
        let frames = &args.frames.resolve(&process.frame_numbers())?;
        let options = args.device.options();
        let Args { from_call, keep_all, .. } = *args;
        let pending = Pending::new(&claim, &args.input.file)?;
        let report = Job { reel, process, frames, from_call, keep_all, options }.run(&pending.file()?, &args.output)?;
        pending.keep()?;
        report.tell();
        if args.json {
            json::print(&report)?;
        } else {
            print::results(|out| {
                let (file, size) = (Inert(args.output.display()), indicatif::BinaryBytes(report.bytes));
                let kept = counted(report.objects_kept as u64, "object");
                writeln!(
                    out,
                    "Wrote {} to {file}: {size}, {kept} kept and {} left out",
                    frames.in_words(),
                    report.objects_left_out
                )?;
                match report.differences.len() {
                    0 => writeln!(
                        out,
                        "Its pictures, contents and state equal the full replay's on {}",
                        Inert(&report.driver)
                    ),
                    count => writeln!(out, "It differs from the full replay in {}", counted(count as u64, "way")),
                }
            })?;
        }
        Ok(Outcome::finding_if(!report.is_exact()))
    })
}

/// Of the process that `cut` starts to verify its result, which is its stdin.
#[derive(clap::Args)]
pub struct EvidenceArgs {
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    device: Device,
}

pub fn print_evidence(args: &EvidenceArgs) -> Result<Outcome> {
    subprocess::end_with_parent()?;
    let cut = std::io::stdin().as_fd().try_clone_to_owned()?;
    let (reel, mut options) = (Reel::from_file(cut.into())?, args.device.options());
    options.verify = args.verify;
    json::print(&Evidence::gather(reel.processes().first().context("the cut is empty")?, options)?)?;
    Ok(Outcome::Fine)
}
