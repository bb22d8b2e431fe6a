//! `glreel calls`: the stream of calls, as text or JSON.

mod json;
mod text;

use anyhow::Result;
use glreel_session::calls::Selection;
use glreel_stream::FrameSet;
use wildmatch::WildMatch;

use crate::input::Input;
use crate::outcome::Outcome;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to list: N, A-B, last, or a list with commas
    #[arg(long, value_name = "RANGE")]
    frames: Option<FrameSet>,
    /// Lists only the calls of functions that match, such as 'glDraw*'; may be repeated
    #[arg(long = "function", value_name = "GLOB")]
    functions: Vec<String>,
    /// Shows long arrays whole and, without --function, the memory writes and observations between calls
    #[arg(short, long)]
    verbose: bool,
    /// In a cut, also shows the set-up that restores the state before its frames
    #[arg(long)]
    set_up: bool,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let process = capture.process()?;
        let selection = Selection {
            process,
            frames: args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?,
            functions: args.functions.iter().map(|glob| WildMatch::new(glob)).collect(),
            between_calls: args.verbose,
            set_up: args.set_up,
            // Unless the list goes to a file it may reach the terminal, where a bar would garble it.
            shows_progress: glreel_os::console::stdout_is_a_file(),
        };
        // A closed pipe leaves it unknown.
        let (file, damage, mut found) = (args.input.file.display(), capture.reel().damage(), None);
        print::results(|out| {
            let listed = if args.json {
                json::write(out, &selection, damage)
            } else {
                text::write(out, &selection, args.verbose)
            };
            listed.map(|listed| found = Some(listed))
        })?;
        // Calls are on stdout by now, so a bad chunk is a finding, and not an error.
        match &found {
            Some(Err(error)) => print::note(format_args!("{file}: warning: {error}; the list stops there")),
            Some(Ok(0)) => print::note(format_args!("{file}: no call matches")),
            _ => {}
        }
        Ok(Outcome::finding_if(matches!(found, Some(Err(_))) || capture.damage().is_some()))
    })
}
