//! `glreel info`: a summary of a capture, from its index.

mod text;

use anyhow::Result;
use glreel_session::summary::Report;

use crate::input::Input;
use crate::outcome::Outcome;
use crate::print;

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
    args.input.read(|capture| {
        let report = Report::new(capture, args.verify);
        print::report(&report, args.json, |out| text::write(out, &report))?;
        Ok(Outcome::finding_if(!report.whole))
    })
}
