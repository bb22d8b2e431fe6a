//! `glreel edit`: writes a capture with changed shaders, calls, uniforms or textures.

use std::{io::Write, path::Path, path::PathBuf};

use anyhow::{Context, Result, ensure};
use glreel_os::files::whole::{self, Pending};
use glreel_session::edit::{Change, Edit, Picture};
use glreel_session::{Capture, shaders, text::Inert, text::counted, worker::Setup};
use glreel_stream::{CallNumber, FrameSet};

use crate::{input::Device, input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("changes").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The capture to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Takes the changed files of a folder that `glreel shaders` wrote
    #[arg(long, value_name = "DIR", group = "changes")]
    shaders: Option<PathBuf>,
    /// Leaves out calls: N, A-B, or a list with commas; may be repeated
    #[arg(long, value_name = "CALLS", group = "changes", value_parser = calls)]
    skip: Vec<FrameSet>,
    /// Changes an argument, as in 693:func=GL_LESS; may be repeated
    #[arg(long, value_name = "CALL:NAME=VALUE", group = "changes", value_parser = setting)]
    set: Vec<(u64, String, String)>,
    /// Gives a uniform one value in every draw of a program, as in 4:tint=1,0,0; may be repeated
    #[arg(long, value_name = "PROGRAM:NAME=VALUE", group = "changes", value_parser = setting)]
    uniform: Vec<(u64, String, String)>,
    /// Puts a picture in a texture, as in 7=checks.png; may be repeated
    #[arg(long, value_name = "N=PNG", group = "changes", value_parser = texture)]
    texture: Vec<(u64, String)>,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

fn calls(text: &str) -> Result<FrameSet, &'static str> {
    text.parse().ok().filter(|_| !text.contains("last")).ok_or("expected the numbers of calls, such as 12 or 40-45,50")
}

fn setting(text: &str) -> Result<(u64, String, String), &'static str> {
    let parts =
        text.split_once(':').and_then(|(number, rest)| Some((number.trim().parse().ok()?, rest.split_once('=')?)));
    let (number, (name, value)) = parts.ok_or("expected a number, a colon, a name, = and a value")?;
    Ok((number, name.trim().to_owned(), value.trim().to_owned()))
}

fn texture(text: &str) -> Result<(u64, String), &'static str> {
    let parts = text.split_once('=').and_then(|(name, file)| Some((name.trim().parse().ok()?, file.to_owned())));
    parts.ok_or("expected the number of a texture, = and a PNG file")
}

fn changes(args: &Args, capture: &Capture) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    if let Some(folder) = &args.shaders {
        let changed = shaders::changed(&shaders::list(capture.process()?)?, folder)?;
        changes.extend(changed.into_iter().map(|(name, source, text)| Change::Shader { name, source, text }));
    }
    changes.extend(args.skip.iter().cloned().map(Change::Skip));
    let set = args.set.iter().cloned();
    changes.extend(set.map(|(call, parameter, value)| Change::Argument { call: CallNumber(call), parameter, value }));
    changes.extend(args.uniform.iter().cloned().map(|(program, name, value)| Change::Uniform { program, name, value }));
    for (name, file) in args.texture.iter().cloned() {
        whole::check_not_input(&args.output, Path::new(&file))?;
        let picture = Picture::open(Path::new(&file)).with_context(|| format!("--texture {name}"))?;
        changes.push(Change::Texture { name, file, picture });
    }
    ensure!(!changes.is_empty(), "no file in the folder differs from its shader, so there is nothing to change");
    Ok(changes)
}

pub fn run(args: &Args) -> Result<Outcome> {
    let claim = whole::claim_capture(&args.output)?;
    let edited = args.input.read(|capture| {
        let (pending, changes) = (Pending::new(&claim, capture.path())?, changes(args, capture)?);
        let report =
            Edit { changes, options: args.device.options() }.run(&Setup::new("edit"), capture, &pending.file()?)?;
        pending.keep()?;
        report.diagnostics.iter().for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
        print::report(&report, args.json, |out| {
            let dropped = counted(report.digests_dropped, "digest");
            writeln!(out, "Wrote {}, without {dropped} that no longer applied", Inert(args.output.display()))?;
            report.edits.iter().try_for_each(|edit| writeln!(out, "  {}", Inert(edit)))
        })?;
        Ok(Outcome::finding_if(!report.diagnostics.is_empty() || capture.damage().is_some()))
    });
    // A compiler's log has lines of its own.
    edited.or_else(|error| {
        let text = format!("{error:#}");
        ensure!(text.contains('\n'), error);
        text.lines().for_each(print::note);
        Ok(Outcome::Status(2))
    })
}
