//! The `glreel` binary: parses the command line, runs one command, and turns its outcome into an exit status.

mod commands;
mod input;
mod outcome;
mod print;
mod progress;

use std::process::ExitCode;

use clap::{Parser, error::ErrorKind};
use glreel_os::crash::{self, Cause, Crash};
use glreel_session::{console, console::Console, worker};

#[global_allocator]
static ALLOCATOR: crash::Allocator = crash::Allocator;

/// Captures a program's OpenGL calls and replays them with no display.
#[derive(Parser)]
#[command(version, after_help = "Exit status is 0 for fine, 1 for a finding, and 2 for an error.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// A crash of a worker is told by its parent. This process has no parent to do so, and can tell only this cause.
fn report_lack_of_memory(crash: Crash) {
    if crash.cause == Cause::Memory {
        crash::exit(&["glreel: memory ran out; ", crash::MEMORY_ADVICE, "\n"], 2);
    }
}

fn main() -> ExitCode {
    glreel_os::memory::keep_freed();
    glreel_os::files::whole::survive_size_limit();
    console::install(Console { note: |text| print::note(text), progress: progress::show });
    if std::env::args_os().nth(1).is_some_and(|command| command == worker::COMMAND) {
        // SAFETY: the threads of this binary read the environment only through Rust's library, and no driver runs
        // before the first replayer is made.
        unsafe { glreel_replay::allow_environment_changes() };
        return outcome::exit_code(glreel_session::serve().map(|()| outcome::Outcome::Fine));
    }
    crash::on_crash(report_lack_of_memory);
    outcome::exit_code(match Cli::try_parse_from(commands::retrace::command_line()) {
        Ok(cli) => cli.command.run(),
        Err(help) if !help.use_stderr() => print::results(|_| help.print()).map(|()| outcome::Outcome::Fine),
        Err(help) if help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => help.exit(),
        Err(error) => Err(usage_error(&error)),
    })
}

/// Clap's message and tips on one line, like every other error.
fn usage_error(error: &clap::Error) -> anyhow::Error {
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let causes = paragraphs.take_while(|text| !text.starts_with("Usage:") && !text.starts_with("For more"));
    let causes: Vec<_> = causes.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    anyhow::anyhow!("{}; see --help", causes.join("; "))
}
