//! `glreel capture`: runs a program and records its OpenGL calls.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glreel_capture::Capture;
use glreel_stream::Reel;

use crate::outcome::Outcome;
use crate::print::{self, counted};
use crate::warnings::{self, Warning};

#[derive(clap::Args)]
pub struct Args {
    /// The capture to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Stores a hash of each frame and readback, for `replay --verify`
    #[arg(long)]
    digests: bool,
    /// Checks the real bindings before each call, and records any bind that escaped the hooks; slower
    #[arg(long)]
    reconcile: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut capture = Capture::new(&args.output, &args.command[0]);
    capture.arguments = args.command[1..].to_vec();
    (capture.digests, capture.reconcile) = (args.digests, args.reconcile);
    let captured = capture.run()?;
    if let Some(cause) = captured.empty {
        let ending =
            if captured.status.success() { String::new() } else { format!(" (it ended with {})", captured.status) };
        bail!("no OpenGL calls were recorded{ending}: {cause}");
    }
    let file = args.output.display();
    let reel = Reel::open(&args.output).with_context(|| file.to_string())?;
    for process in reel.processes() {
        let worth_telling = |warning: &Warning| !matches!(warning, Warning::LegacyCalls { .. });
        warnings::gather(process)
            .into_iter()
            .filter(worth_telling)
            .for_each(|warning| print::note(format_args!("warning: {warning}")));
    }
    if let Some(process) = reel.main_process().map(|number| &reel.processes()[number]) {
        let among = if reel.processes().len() > 1 {
            format!(" in the busiest of {} processes", reel.processes().len())
        } else {
            String::new()
        };
        print::note(format_args!(
            "wrote {file}: {} and {}{among}",
            counted(process.frames(), "frame"),
            counted(process.calls(), "call")
        ));
    }
    // As a shell gives it.
    Ok(Outcome::Status(
        captured.status.code().or(captured.status.signal().map(|signal| 128 + signal)).unwrap_or(2) as u8
    ))
}
