//! `glreel calls`: the stream of calls, as text or JSON.

mod json;
mod selection;
mod text;

use anyhow::Result;
use glreel_stream::FrameSet;

use self::selection::Selection;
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
        // Unless the list goes to a file it may reach the terminal, where a progress bar would garble it.
        let mut selection = Selection::new(process, args, glreel_os::console::stdout_is_a_file())?;
        print::results(|out| {
            if args.json {
                json::write(out, &mut selection, capture.reel().damage())
            } else {
                text::write(out, &mut selection, &process.frame_numbers(), args.verbose)
            }
        })?;
        // Calls are on stdout by now, so a bad chunk is a finding, and not an error.
        let file = args.input.file.display();
        match &selection.stopped_by {
            Some(error) => print::note(format_args!("{file}: warning: {error}; the list stops there")),
            None if selection.found == 0 => print::note(format_args!("{file}: no call matches")),
            None => {}
        }
        Ok(Outcome::finding_if(selection.stopped_by.is_some() || capture.damage().is_some()))
    })
}
