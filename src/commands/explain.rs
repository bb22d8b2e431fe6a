//! `glreel explain`: why each draw of a frame gave what it gave, and the history of a pixel.

use std::io::{self, Write};

use anyhow::Result;
use glreel_session::explain::{Cause, DrawReport, Explain, Explanation, pixel::Touch};
use glreel_session::{Stop, real::Real, text::Inert, text::counted, warnings, worker};

use crate::input::{Device, Input, Point, pixel};
use crate::{outcome::Outcome, print};

/// Without `--all`, no more causes of either rank are listed than this.
const LISTED: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "It explains the last frame by default. It exits with 1 if it finds a likely mistake or, \
    with --call, any cause.")]
#[command(mut_arg("frame", |frame| frame.help("The frame to explain: N or last")))]
#[command(mut_arg("call", |call| call.help("The draw to explain, as `glreel calls` numbers them")))]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    /// Lists the clears and draws that covered this pixel, counted from the top left
    #[arg(long, value_name = "X,Y", value_parser = pixel)]
    pixel: Option<[u32; 2]>,
    /// Lists every draw with what each stage leaves of it, and every cause
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON, which always has every draw
    #[arg(long)]
    json: bool,
}

fn title(call: impl std::fmt::Display, function: &str, groups: &[String]) -> String {
    let groups = if groups.is_empty() { String::new() } else { format!(" in {}", Inert(groups.join(" > "))) };
    format!("call {call}, {function}{groups}")
}

fn write_cause(out: &mut impl Write, draw: &DrawReport, cause: &Cause) -> io::Result<()> {
    let mut lines = cause.message.lines();
    let blame = cause.set_by.filter(|&call| call != draw.call && !cause.message.contains(&format!("call {call}")));
    let blame = blame.map(|call| format!(" (see call {call})")).unwrap_or_default();
    writeln!(out, "  {}{blame}: {}", cause.kind, Inert(lines.next().unwrap_or_default()))?;
    lines.try_for_each(|line| writeln!(out, "    {}", Inert(line)))
}

fn write_draw(out: &mut impl Write, draw: &DrawReport) -> io::Result<()> {
    let with =
        if draw.programs.is_empty() { String::new() } else { format!(", with {}", Inert(draw.programs.join(" and "))) };
    let to = draw.target.as_ref().map(|target| format!(", to {target}")).unwrap_or_default();
    writeln!(out, "\n{}{with}{to}", title(draw.call, &draw.function, &draw.groups))?;
    draw.causes.iter().try_for_each(|cause| write_cause(out, draw, cause))?;
    draw.primitives.iter().try_for_each(|count| writeln!(out, "  {:<24}{count:>10}", "primitives"))?;
    for count in &draw.stages {
        writeln!(out, "  after {:<18}{:>10}", count.stage, draw.count_in_words(count.samples))?;
    }
    draw.unavailable.iter().try_for_each(|reason| writeln!(out, "  not known: {}", Inert(reason)))
}

fn write_ranked(out: &mut impl Write, explanation: &Explanation, all: bool) -> io::Result<()> {
    let (mistakes, others): (Vec<_>, Vec<_>) = explanation.ranked().into_iter().partition(|it| it.1.is_likely_mistake);
    let found = if mistakes.is_empty() {
        "no likely mistake".to_owned()
    } else {
        counted(mistakes.len() as u64, "likely mistake")
    };
    writeln!(out, "Frame {} has {}, and {found}.", explanation.frame, counted(explanation.draws.len() as u64, "draw"))?;
    for (heading, causes) in
        [("", mistakes), ("\nThese are less likely to be mistakes, as correct frames have them too:\n", others)]
    {
        let listed = if all { causes.len() } else { causes.len().min(LISTED) };
        out.write_all(if causes.is_empty() { "" } else { heading }.as_bytes())?;
        for of_draw in causes[..listed].chunk_by(|one, next| one.0.call == next.0.call) {
            let (draw, _) = of_draw[0];
            writeln!(out, "\n{}", title(draw.call, &draw.function, &draw.groups))?;
            of_draw.iter().try_for_each(|(_, cause)| write_cause(out, draw, cause))?;
        }
        if listed < causes.len() {
            writeln!(out, "\n--all lists {} more.", causes.len() - listed)?;
        }
    }
    let mut unexamined = explanation.draws.iter().filter_map(|draw| Some((draw.call, draw.unavailable.first()?)));
    let Some((call, reason)) = unexamined.next() else { return Ok(()) };
    let draws = counted(1 + unexamined.count() as u64, "draw");
    writeln!(out, "\n{draws} could not be examined in full, starting with call {call}.\n  not known: {}", Inert(reason))
}

fn write_touch(out: &mut impl Write, touch: &Touch) -> io::Result<()> {
    writeln!(out, "\n{}", title(touch.call, &touch.function, &touch.groups))?;
    if let Some(kind) = touch.rejected {
        writeln!(
            out,
            "  rejected  {kind}{}",
            touch.set_by.map(|call| format!(", set by call {call}")).unwrap_or_default()
        )?;
    }
    touch.output.iter().try_for_each(|output| writeln!(out, "  output    {}", Real::list(output)))?;
    let change = |before: String, after: String| if before == after { after } else { format!("{before} -> {after}") };
    writeln!(out, "  value     {}", change(Real::list(&touch.before), Real::list(&touch.after)))?;
    for (name, values) in [("depth", touch.depth), ("stencil", touch.stencil)] {
        values.iter().try_for_each(|[before, after]| {
            writeln!(out, "  {name:<10}{}", change(before.to_string(), after.to_string()))
        })?;
    }
    touch.unavailable.iter().try_for_each(|reason| writeln!(out, "  not known: {}", Inert(reason)))
}

fn write(out: &mut impl Write, explanation: &Explanation, is_one_call: bool, all: bool) -> io::Result<()> {
    match is_one_call {
        true => writeln!(out, "Frame {}", explanation.frame)?,
        false => write_ranked(out, explanation, all)?,
    }
    explanation.draws.iter().filter(|_| is_one_call || all).try_for_each(|draw| write_draw(out, draw))?;
    if !explanation.errors.is_empty() {
        writeln!(out, "\nGL errors so far:")?;
    }
    for error in explanation.errors.iter().rev().take(if all { usize::MAX } else { LISTED }).rev() {
        let times = if error.count > 1 { format!(", {} times", error.count) } else { String::new() };
        writeln!(
            out,
            "  call {} (frame {}{times}), {}: {}",
            error.call,
            error.frame,
            error.function,
            Inert(&error.message)
        )?;
    }
    let Some((pixel, history)) = explanation.pixel.as_ref().zip(explanation.history.as_ref()) else { return Ok(()) };
    writeln!(out, "\nPixel {pixel} is covered by {}.", counted(history.len() as u64, "call"))?;
    history.iter().try_for_each(|touch| write_touch(out, touch))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let process = capture.process()?;
        let stop = args.point.resolve(process)?.map_or_else(|| Stop::last_frame(process), Ok)?;
        let is_one_call = matches!(stop, Stop::After(_));
        let explanation =
            worker::ask("explain", capture, &Explain { stop, pixel: args.pixel, options: args.device.options() })?;
        explanation.diagnostics.iter().for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
        warnings::tell_if_imported(process);
        print::report(&explanation, args.json, |out| write(out, &explanation, is_one_call, args.all))?;
        let has_error = explanation.errors.iter().any(|error| error.frame == explanation.frame && !error.is_query);
        let has_cause = explanation.ranked().first().is_some_and(|(_, cause)| cause.is_likely_mistake || is_one_call);
        Ok(Outcome::finding_if(has_cause || has_error && !is_one_call || capture.damage().is_some()))
    })
}
