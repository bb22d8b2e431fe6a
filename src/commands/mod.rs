//! The commands, one module each.

mod calls;
mod info;

use anyhow::Result;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Summarises a capture: program, driver, frames, contexts and warnings
    Info(info::Args),
    /// Lists the calls of a capture
    Calls(calls::Args),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Info(args) => info::run(&args),
            Self::Calls(args) => calls::run(&args),
        }
    }
}
