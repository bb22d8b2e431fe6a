//! `glreel shaders`: writes the source of each shader to a file.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, ensure};
use glreel_session::{shaders, text::Inert, text::counted};

use crate::{input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
#[command(after_help = "Change the files, and give the folder to `glreel edit --shaders`.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The folder for the files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Prints the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let files = shaders::list(capture.process()?)?;
        ensure!(!files.is_empty(), "it has no shader as text: the program uses the fixed function, or only binaries");
        shaders::write(&files, &args.out, capture.path())?;
        print::report(&serde_json::json!({ "shaders": files }), args.json, |out| {
            for file in &files {
                writeln!(out, "{}", format!("{:<24}{}", file.file, Inert(file.programs.join(", "))).trim_end())?;
            }
            writeln!(out, "Wrote {} to {}", counted(files.len() as u64, "shader"), Inert(args.out.display()))
        })?;
        Ok(Outcome::finding_if(capture.damage().is_some()))
    })
}
