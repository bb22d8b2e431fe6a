//! The `glreel` binary: parses the command line, runs one command, and turns its outcome into an exit status.

mod caveats;
mod commands;
mod comparison;
mod crash;
mod cutting;
mod description;
mod device;
mod findings;
mod html;
mod inert;
mod input;
mod json;
mod names;
mod outcome;
mod player;
mod png;
mod point;
mod print;
mod progress;
mod reach;
mod subprocess;
mod warnings;
mod workers;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use glreel_os::files::whole as whole_file;

/// Captures a program's OpenGL calls and replays them with no display.
#[derive(Parser)]
#[command(version, after_help = "Exit status is 0 for fine, 1 for a finding, and 2 for an error.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Drivers allocate and free large buffers for every frame. By default glibc hands each back to the kernel, and
/// faulting its pages in again can take a third of a replay's time.
fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set numbers, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}

/// Mesa prints some warnings with `printf`, which would spoil a report. Our own output does not go through C's library.
fn send_drivers_output_to_stderr() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
            static stderr: *mut libc::FILE;
        }
        // SAFETY: glibc lets a program assign to `stdout`, and no other thread runs yet.
        unsafe { stdout = stderr };
    }
}

fn main() -> ExitCode {
    keep_freed_memory();
    // SAFETY: the threads of this binary read the environment only through Rust's library, and no driver runs before
    // the first replayer is made. The viewer loads the driver before it opens its window.
    unsafe { glreel_replay::allow_environment_changes() };
    send_drivers_output_to_stderr();
    crash::report();
    whole_file::survive_size_limit();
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
