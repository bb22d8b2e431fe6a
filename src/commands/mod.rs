//! The commands, one module each.

mod bisect;
mod calls;
mod capture;
mod check;
mod cut;
mod diff;
mod doctor;
mod dump;
mod edit;
mod explain;
mod export;
mod import;
mod info;
mod inputs;
mod manual;
mod probe;
mod profile;
mod reduce;
mod replay;
pub mod retrace;
mod shaders;
mod state;
mod test;
mod trigger;
#[cfg(feature = "viewer")]
mod view;

use anyhow::Result;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Runs a program and records its OpenGL calls
    Capture(capture::Args),
    /// Asks a running `capture --trigger` to keep a frame
    Trigger(trigger::Args),
    /// Summarises a capture: program, driver, frames, contexts and warnings
    Info(info::Args),
    /// Lists the calls of a capture
    Calls(calls::Args),
    /// Shows the contexts, objects and values at a frame or call, with no driver
    State(state::Args),
    /// Finds GL errors, failed shaders, leaks, misused names, legacy and escaped calls, and damage
    Check(check::Args),
    /// Replays a capture with no display, and writes its frames
    Replay(replay::Args),
    /// Writes the textures and renderbuffers at a frame or call, with a manifest and a gallery
    Dump(dump::Args),
    /// Says why each draw of a frame gave what it gave, or why a pixel has its colour
    Explain(explain::Args),
    /// Shows the vertices, uniforms, blocks and textures that a draw reads
    Inputs(inputs::Args),
    /// Shows the value of each variable of a shader, line by line, for one pixel or vertex
    Probe(probe::Args),
    /// Writes some frames as a self-contained capture, and verifies it
    Cut(cut::Args),
    /// Writes the source of each shader to a file
    Shaders(shaders::Args),
    /// Writes a capture with changed shaders, calls, uniforms or textures
    Edit(edit::Args),
    /// Shrinks a capture for as long as a test still holds
    Reduce(reduce::Args),
    /// Compares PNGs, folders, dumps or captures, or the calls of two captures
    Diff(diff::Args),
    /// Replays a suite of captures, and compares their frames with goldens
    Test(test::Args),
    /// Finds the first draw whose output differs between two captures, or two drivers
    Bisect(bisect::Args),
    /// Measures the time and counters of each draw, clear, blit and dispatch
    Profile(profile::Args),
    /// Opens a window to step through the calls, images and state of a capture
    #[cfg(feature = "viewer")]
    View(view::Args),
    /// Converts a .trace of apitrace
    Import(import::Args),
    /// Writes a capture as a C program
    Export(export::Args),
    /// Stands in for apitrace's eglretrace, as it also does when called by that name or glretrace
    Retrace(retrace::Args),
    /// Says what this machine can capture and replay, and why not
    Doctor(doctor::Args),
    /// Writes the man pages, or prints the reference of every command
    Manual(manual::Args),
    /// Prints a script that completes glreel's commands and options in a shell
    Completions(manual::CompletionArgs),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        glreel_session::check_state_budget()?;
        match self {
            Self::Capture(args) => capture::run(&args),
            Self::Trigger(args) => trigger::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Dump(args) => dump::run(&args),
            Self::Explain(args) => explain::run(&args),
            Self::Probe(args) => probe::run(&args),
            Self::Inputs(args) => inputs::run(&args),
            Self::Cut(args) => cut::run(&args),
            Self::Shaders(args) => shaders::run(&args),
            Self::Edit(args) => edit::run(&args),
            Self::Reduce(args) => reduce::run(&args),
            Self::Test(args) => test::run(&args),
            Self::Bisect(args) => bisect::run(&args),
            Self::Profile(args) => profile::run(&args),
            #[cfg(feature = "viewer")]
            Self::View(args) => view::run(&args),
            Self::Diff(args) => diff::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::Manual(args) => manual::run(&args),
            Self::Completions(args) => manual::complete(&args),
            Self::Export(args) => export::run(&args),
            Self::Import(args) => import::run(&args),
            Self::Retrace(args) => retrace::run(&args),
            Self::Info(args) => info::run(&args),
            Self::Calls(args) => calls::run(&args),
            Self::Check(args) => check::run(&args),
            Self::State(args) => state::run(&args),
        }
    }
}
