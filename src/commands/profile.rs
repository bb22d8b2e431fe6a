//! `glreel profile`: measures each draw, clear, blit and dispatch.

use std::{cmp::Reverse, io, io::Write, path::PathBuf};

use anyhow::{Result, ensure};
use glreel_os::files::whole::{self, Pending};
use glreel_session::profile::{
    CPU, Difference, GPU, Measure, Profile, Report, Row, Total, Unavailable, export, group_path,
};
use glreel_session::{Capture, text::Inert, text::counted, warnings, worker};
use glreel_stream::FrameSet;

use crate::{input::Device, input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to measure: N, A-B, last, or a list with commas [default: all]
    #[arg(long, value_name = "R")]
    frames: Option<FrameSet>,
    /// How many passes each time is the median of
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
    /// How many rows each table in the terminal has
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Takes the vendor counters that match, such as '*/EU*'; may be repeated [default: the driver's first set]
    #[arg(long, value_name = "GLOB")]
    counters: Vec<String>,
    /// Writes a row for each draw
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Writes a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let [csv, trace] = [&args.csv, &args.trace].map(|path| std::path::absolute(path.as_ref()?).ok());
    ensure!(csv.is_none() || csv != trace, "--csv and --trace name the same file");
    args.input.read(|capture| {
        let numbers = capture.process()?.frame_numbers();
        let frames = args.frames.as_ref().map(|frames| frames.resolve(&numbers)).transpose()?;
        // An output that cannot be written is refused before the long work.
        let [csv, trace] = [&args.csv, &args.trace].map(|path| path.as_deref().map(whole::claim).transpose());
        let claims = [csv?, trace?];
        let [csv, trace] = claims.each_ref().map(|claim| claim.as_ref().map(|it| Pending::new(it, &args.input.file)));
        let (csv, trace) = (csv.transpose()?, trace.transpose()?);

        let (passes, counters, options) = (args.passes, args.counters.clone(), args.device.options());
        let profile = worker::ask("profile", capture, &Measure { frames, passes, counters, options })?;
        let report = Report::new(&profile);
        csv.map(|csv| csv.write(|out| export::csv(out, &report))).transpose()?;
        trace.map(|trace| trace.write(|out| export::trace(out, &report))).transpose()?;
        warn(capture, &profile)?;
        print::report(&report, args.json, |out| write(out, &report, args.top as usize))?;
        Ok(Outcome::finding_if(!profile.is_fine() || capture.damage().is_some()))
    })
}

fn warn(capture: &Capture, profile: &Profile) -> Result<()> {
    warnings::tell_diagnostics(capture.process()?, &profile.diagnostics);
    if let Some(damage) = &profile.damage {
        let file = capture.path().display();
        print::note(format_args!("{file}: warning: {damage}; only what comes before was profiled"));
    }
    if let Some(Difference { pass, frame }) = profile.differences.first() {
        print::note(format_args!(
            "warning: a {pass} pass drew frame {frame} differently from a replay that measured nothing, so its numbers \
             may be of other work; `replay --loop 2 --out DIR` shows whether the frame varies by itself"
        ));
    }
    Ok(())
}

const MISSING: &str = "n/a";

fn microseconds(nanoseconds: Option<u64>) -> String {
    nanoseconds.map_or(MISSING.to_owned(), |time| format!("{:.1}", time as f64 / 1000.0))
}

fn heading(what: &str, shown: usize, all: usize) -> String {
    if shown < all { format!("{what} (the {shown} costliest of {all})") } else { what.to_owned() }
}

/// The first `numbers` columns are aligned to the right.
fn table(out: &mut impl Write, titles: &[&str], numbers: usize, rows: Vec<Vec<String>>) -> io::Result<()> {
    let titles = titles.iter().map(|&title| title.to_owned()).collect();
    let inert = |row: Vec<String>| row.iter().map(|cell| Inert(cell).to_string()).collect::<Vec<_>>();
    let rows: Vec<_> = [titles].into_iter().chain(rows).map(inert).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    // One long label should not push every other row's last columns off the screen.
    let widths: Vec<_> = (0..rows[0].len()).map(|column| width(column).min(48)).collect();
    for row in &rows {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match column < numbers {
            true => format!("  {cell:>width$}"),
            false => format!("  {cell:<width$}"),
        };
        writeln!(out, "{}", row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end())?;
    }
    Ok(())
}

fn draws(out: &mut impl Write, report: &Report, top: usize) -> io::Result<()> {
    let mut ranked: Vec<_> = report.draws.iter().collect();
    ranked.sort_by_key(|row| Reverse((row.metrics.whole(GPU), row.metrics.whole(CPU))));
    ranked.truncate(top);
    let cells = |row: &&Row| {
        let count = |name| row.metrics.named(name).map_or(MISSING.to_owned(), |count| count.to_string());
        vec![
            microseconds(row.metrics.whole(GPU)),
            microseconds(row.metrics.whole(CPU)),
            count("samples_passed"),
            count("primitives_generated"),
            row.draw.frame.to_string(),
            row.draw.call.to_string(),
            format!("{}{}", row.draw.function, if row.draw.may_include_compilation { " *" } else { "" }),
            row.draw.program.clone().unwrap_or_default(),
            row.draw.target.clone().unwrap_or_default(),
            group_path(&row.draw.debug_groups),
        ]
    };
    writeln!(out, "\n{}", heading("Draws", ranked.len(), report.draws.len()))?;
    let group = if ranked.iter().any(|row| !row.draw.debug_groups.is_empty()) { "debug group" } else { "" };
    let titles = ["GPU µs", "CPU µs", "samples", "primitives", "frame", "call", "function", "program", "target", group];
    table(out, &titles, 6, ranked.iter().map(cells).collect())?;
    if ranked.iter().any(|row| row.draw.may_include_compilation) {
        writeln!(out, "  * may include shader compilation: it has side effects, so it could not be rehearsed")?;
    }
    Ok(())
}

fn totals(out: &mut impl Write, by: &str, totals: &[Total], top: usize) -> io::Result<()> {
    if totals.is_empty() {
        return Ok(());
    }
    let mut ranked: Vec<_> = totals.iter().collect();
    ranked.sort_by_key(|total| total.rank());
    ranked.truncate(top);
    let cells = |total: &&Total| {
        let partial = total.untimed_draws > 0 && total.gpu_ns.is_some();
        let note = if partial { format!("{} with no GPU time", total.untimed_draws) } else { String::new() };
        vec![microseconds(total.gpu_ns), microseconds(total.cpu_ns), total.draws.to_string(), total.name.clone(), note]
    };
    writeln!(out, "\n{}", heading(&format!("By {by}"), ranked.len(), totals.len()))?;
    table(out, &["GPU µs", "CPU µs", "draws", by, ""], 3, ranked.iter().map(cells).collect())
}

/// Metrics that the same draws lack for the same reason share a line.
fn unavailable(out: &mut impl Write, all: &[Unavailable]) -> io::Result<()> {
    let mut lines: Vec<(&Unavailable, Vec<&str>)> = Vec::new();
    for gap in all {
        match lines.iter_mut().find(|(other, _)| other.reason == gap.reason && other.calls == gap.calls) {
            Some((_, metrics)) => metrics.push(&gap.metric),
            None => lines.push((gap, vec![&gap.metric])),
        }
    }
    if !lines.is_empty() {
        writeln!(out, "\nUnavailable")?;
    }
    for (gap, metrics) in lines {
        let metrics = match &metrics[..] {
            [first, second, others @ ..] if others.len() > 1 => format!("{first}, {second} and {} more", others.len()),
            few => few.join(", "),
        };
        let draws = match gap.calls.as_deref() {
            Some(calls @ [first, ..]) => format!(" ({}, first at call {first})", counted(calls.len() as u64, "draw")),
            _ => String::new(),
        };
        writeln!(out, "  {}{draws}: {}", Inert(metrics), Inert(&gap.reason))?;
    }
    Ok(())
}

fn write(out: &mut impl Write, report: &Report, top: usize) -> io::Result<()> {
    let sums = &report.totals;
    let passes =
        if report.passes == 1 { "of one pass".to_owned() } else { format!("medians of {} passes", report.passes) };
    let [count, frames] =
        [(report.draws.len(), "draw"), (sums.frames.len(), "frame")].map(|(count, noun)| counted(count as u64, noun));
    writeln!(out, "Profiled {count} in {frames} on {}", Inert(report.driver))?;
    writeln!(out, "Times are {passes}, with each draw running alone.")?;
    if report.software {
        writeln!(out, "This is a software renderer, so GPU time is the CPU's.")?;
    }
    draws(out, report, top)?;
    totals(out, "frame", &sums.frames, top)?;
    totals(out, "debug group", &sums.debug_groups, top)?;
    totals(out, "program", &sums.programs, top)?;
    totals(out, "render target", &sums.targets, top)?;
    unavailable(out, report.unavailable)
}
