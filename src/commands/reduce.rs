//! `glreel reduce`: shrinks a capture for as long as a test still holds.

use std::{ffi::OsString, io::Write, path::PathBuf, time::Duration};

use anyhow::Result;
use glreel_os::files::whole;
use glreel_session::reduce::{self, judge::Driver, judge::Judge, judge::Test};
use glreel_session::{text::Inert, text::counted};

use crate::input::{Device, Input, variable};
use crate::{outcome::Outcome, print};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("test").required(true).multiple(true))]
#[command(after_help = "The output always holds the best result so far, so Ctrl-C loses nothing.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The capture to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A command that exits with 0 while the fault is there; {} is the path of each candidate
    #[arg(last = true, value_name = "TEST", group = "test", conflicts_with_all = ["crash", "env_b", "device_b"])]
    command: Vec<OsString>,
    /// Keeps a crash or hang of the driver, in the same function
    #[arg(long, group = "test", conflicts_with_all = ["env_b", "device_b"])]
    crash: bool,
    /// Keeps a difference in the last frame from a replay with this variable set; may be repeated
    #[arg(long, value_name = "K=V", group = "test", value_parser = variable)]
    env_b: Vec<(String, String)>,
    /// Keeps a difference in the last frame from a replay on this device
    #[arg(long, value_name = "D", group = "test")]
    device_b: Option<String>,
    /// A difference counts only if a channel is off by more than this many levels, of 255
    #[arg(long, value_name = "LEVELS", default_value_t = 0, conflicts_with_all = ["crash", "command"])]
    channel: u8,
    /// Gives up on one run of the test, or takes one call for hung, after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let driver = Driver { environment: Vec::new(), options: args.device.options() };
    let mut other = Driver { environment: args.env_b.clone(), ..driver.clone() };
    other.options.device = args.device_b.clone().or(other.options.device);
    let test = match &args.command[..] {
        [] if args.crash => Test::Crash,
        [] => Test::Differs(other, args.channel),
        words => Test::Command(words.to_vec()),
    };
    let (judge, claim) =
        (Judge::new(test, driver, Duration::from_secs(args.timeout))?, whole::claim_capture(&args.output)?);
    args.input.read(|capture| {
        let report = reduce::run(capture, &claim, judge, &args.output)?;
        print::report(&report, args.json, |out| {
            let (file, size) = (Inert(args.output.display()), indicatif::BinaryBytes(report.bytes));
            writeln!(out, "Wrote {file}: {} of {}, in {size}", counted(report.calls, "call"), report.calls_before)
        })?;
        Ok(Outcome::Fine)
    })
}
