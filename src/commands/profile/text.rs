//! A profile for the terminal: the costliest draws, the totals, and what could not be had.

use std::cmp::Reverse;
use std::io::{self, Write};

use glreel_session::profile::{CPU, GPU, Report, Row, Total, Unavailable, group_path};
use glreel_session::text::{Inert, counted};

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

pub fn write(out: &mut impl Write, report: &Report, top: usize) -> io::Result<()> {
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
