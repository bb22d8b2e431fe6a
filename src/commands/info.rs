//! `glreel info`: a summary of a capture, from its index.

use std::{fmt::Display, io, io::Write};

use anyhow::Result;
use glreel_session::summary::{Chosen, Context, ProcessRow, Report, Surface};
use glreel_session::text::{Inert, counted};
use glreel_stream::event::{ContextRequest, Profile, SurfaceFormat, SurfaceKind};
use glreel_stream::{Ending, Imported};

use crate::{input::Input, outcome::Outcome, print};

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
        print::report(&report, args.json, |out| write(out, &report))?;
        Ok(Outcome::finding_if(!report.whole))
    })
}

fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let words: Vec<_> = report.program.iter().map(|word| quoted_if_needed(word)).collect();
    line(out, "program", or_unrecorded(&words.join(" ")))?;
    line(out, "ended", ending(report.ending))?;
    let written_by = or_unrecorded(report.written_by);
    line(out, "format", format_args!("version {}, from glreel {written_by}", report.format_version))?;
    if let Some(Imported { format, container, .. }) = report.imported {
        line(out, "imported", format_args!("from apitrace's format {format}, in {container}"))?;
    }
    report.edits.iter().try_for_each(|edit| line(out, "edited", edit))?;
    let sound = if report.verified { "whole" } else { "whole by its index; --verify checks every chunk" };
    line(out, "file", report.damage.as_deref().unwrap_or(sound))?;
    let marked = report.chosen.as_ref().filter(|_| report.processes.len() > 1).map(|chosen| chosen.process);
    list(out, "processes", report.processes.iter().map(|row| process(row, marked == Some(row.number))))?;
    report.chosen.iter().try_for_each(|chosen| write_chosen(out, chosen))
}

fn write_chosen(out: &mut impl Write, chosen: &Chosen) -> io::Result<()> {
    writeln!(out)?;
    match chosen.driver {
        Some(driver) => {
            let told = [&*driver.vendor, &driver.renderer, &driver.version].into_iter().filter(|part| !part.is_empty());
            line(out, "driver", or_unrecorded(&Vec::from_iter(told).join(", ")))
        }
        None => line(out, "driver", "unknown, as no context was made current"),
    }?;
    if let Some(driver) = chosen.driver.filter(|driver| !driver.settings.is_empty()) {
        let settings = driver.settings.0.iter().map(|(name, value)| format!("{name}={}", quoted_if_needed(value)));
        list(out, "settings", settings)?;
    }
    if let Some(cut) = &chosen.cut {
        let (calls, kibibytes) = (counted(cut.set_up_calls, "call"), cut.set_up_bytes.div_ceil(1024));
        let parts = if cut.set_ups > 1 { format!(", in {} parts", cut.set_ups) } else { String::new() };
        line(out, "cut", &cut.in_words)?;
        line(out, "set-up", format_args!("{calls} and {kibibytes} KiB{parts}"))?;
    }
    line(out, "frames", format_args!("{}, ending at {}", chosen.frames, chosen.frame_end.replace(',', " or ")))?;
    line(out, "calls", format_args!("{}, of which {} failed", chosen.calls, chosen.failed_calls))?;
    line(out, "digests", chosen.digests)?;
    list(out, "contexts", chosen.contexts.iter().map(context))?;
    list(out, "surfaces", chosen.surfaces.iter().map(surface))?;
    list(out, "warnings", chosen.warnings.iter())
}

fn line(out: &mut impl Write, label: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{label:<11}{}", Inert(value))
}

fn list(out: &mut impl Write, label: &str, mut items: impl Iterator<Item: Display>) -> io::Result<()> {
    let Some(first) = items.next() else { return line(out, label, "none") };
    line(out, label, first)?;
    items.try_for_each(|item| line(out, "", item))
}

fn or_unrecorded(text: &str) -> &str {
    if text.is_empty() { "(not recorded)" } else { text }
}

fn quoted_if_needed(word: &str) -> String {
    if word.is_empty() || word.contains([' ', '"']) { format!("{word:?}") } else { word.to_owned() }
}

/// The notes that apply, each after a comma.
fn notes<const N: usize>(notes: [(bool, &str); N]) -> String {
    notes.iter().filter(|(applies, _)| *applies).flat_map(|&(_, note)| [", ", note]).collect()
}

fn ending(ending: Option<Ending>) -> String {
    match ending {
        Some(Ending { signal: Some(signal), .. }) => format!("by signal {signal}"),
        Some(Ending { status: Some(status), .. }) => format!("with status {status}"),
        Some(_) => "(not recorded)".to_owned(),
        None => "unknown, as the end of the file is missing or damaged".to_owned(),
    }
}

fn process(row: &ProcessRow, marked: bool) -> String {
    let (frames, calls) = (counted(row.frames, "frame"), counted(row.calls, "call"));
    let mark = if marked { " (shown below)" } else { "" };
    format!("{}: {}, pid {}, {frames}, {calls}{mark}", row.number, or_unrecorded(row.executable), row.pid)
}

fn context(context: &Context) -> String {
    let ContextRequest { profile, major, minor, debug, forward_compatible, robust } = context.request;
    let api = match profile {
        Profile::Compatibility => format!("OpenGL {major}.{minor} compatibility"),
        Profile::Core => format!("OpenGL {major}.{minor} core"),
        Profile::Es => format!("OpenGL ES {major}.{minor}"),
    };
    let version = context.version.unwrap_or_default();
    let notes = notes([
        (debug, "debug"),
        (forward_compatible, "forward-compatible"),
        (robust, "robust"),
        (!version.is_empty(), &format!("got {version}")),
        (context.shares_with.is_some(), &format!("shares with {}", context.shares_with.map_or(0, |id| id.0))),
        (context.never_current, "never current"),
        (context.deleted, "deleted"),
    ]);
    format!("{}: asked for {api}{notes}", context.id.0)
}

fn surface(&Surface { id, kind, width, height, format }: &Surface) -> String {
    let SurfaceFormat { red, green, blue, alpha, depth, stencil, accumulation, samples, .. } = format;
    let kind = match kind {
        SurfaceKind::Window => "window, at first",
        SurfaceKind::Pbuffer => "pbuffer,",
        SurfaceKind::Pixmap => "pixmap,",
    };
    let alpha = if alpha > 0 { format!("A{alpha}") } else { String::new() };
    let notes = notes([
        (format.float, "float"),
        (format.srgb, "sRGB"),
        (depth > 0, &format!("depth {depth}")),
        (stencil > 0, &format!("stencil {stencil}")),
        (accumulation > 0, &format!("accumulation {accumulation}")),
        (samples > 0, &counted(samples.into(), "sample")),
        (format.double_buffered, "double-buffered"),
    ]);
    format!("{}: {kind} {width}x{height}, R{red}G{green}B{blue}{alpha}{notes}", id.0)
}
