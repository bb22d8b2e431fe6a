//! `glreel info`: a summary of a capture, from its index.

mod report;
mod text;

use anyhow::Result;

use self::report::Report;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::{json, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Also checks every chunk against its checksum, which reads the whole file
    #[arg(long)]
    verify: bool,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|opened| {
        let report = Report::new(opened, args.verify);
        if args.json { json::print(&report) } else { print::results(|out| text::write(out, &report)) }?;
        Ok(Outcome::finding_if(!report.whole))
    })
}
