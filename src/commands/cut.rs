//! `glreel cut`: writes some frames as a capture of their own.

use std::{io, io::Write, path::PathBuf};

use anyhow::Result;
use glreel_os::files::whole::{self, Pending};
use glreel_session::{cutting::Report, cutting::WriteCut, text::Inert, text::counted, worker::Setup};
use glreel_stream::{CallNumber, FrameSet};

use crate::{input::Device, input::Input, outcome::Outcome, print};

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
    let claim = whole::claim_capture(&args.output)?;
    args.input.read(|capture| {
        let frames = args.frames.resolve(&capture.process()?.frame_numbers())?;
        let mut cut = WriteCut::new(&frames, args.device.options(), &args.output);
        (cut.from_call, cut.keep_all) = (args.from_call.map(CallNumber), args.keep_all);
        let pending = Pending::new(&claim, capture.path())?;
        let report = cut.run(&Setup::new("cut"), capture, &pending.file()?)?;
        pending.keep()?;
        report.tell();
        print::report(&report, args.json, |out| write(out, args, &frames, &report))?;
        Ok(Outcome::finding_if(!report.is_exact()))
    })
}

fn write(out: &mut impl Write, args: &Args, frames: &FrameSet, report: &Report) -> io::Result<()> {
    let (file, size) = (Inert(args.output.display()), indicatif::BinaryBytes(report.bytes));
    let (kept, left_out) = (counted(report.objects_kept as u64, "object"), report.objects_left_out);
    writeln!(out, "Wrote {} to {file}: {size}, {kept} kept and {left_out} left out", frames.in_words())?;
    match report.differences.len() {
        0 => writeln!(out, "Its pictures, contents and state equal the full replay's on {}", Inert(&report.driver)),
        count => writeln!(out, "It differs from the full replay in {}", counted(count as u64, "way")),
    }
}
