//! `glreel diff --calls`: prints the calls that differ, as they are found.

use std::io::{self, Write};

use anyhow::Result;
use glreel_session::call_diff::{CallDiff, Change, Difference, Kind, Site, Totals};
use glreel_session::capture;
use glreel_session::text::{Inert, Shortened, counted};

use super::Args;
use crate::{outcome::Outcome, print};

const SHORT_VALUES: usize = 80;

pub fn run(args: &Args) -> Result<Outcome> {
    let options = args.traces.open_options(args.process, args.frame_end);
    let open = |path| capture::read(path, options, |capture| Ok(capture.clone()));
    let captures = [open(&args.a)?, open(&args.b)?];
    let mut diff = CallDiff::new(captures.each_ref(), args.frames.as_ref())?;
    // What a damaged capture lacks may have differed.
    let is_damaged = captures.iter().any(|capture| capture.damage().is_some());
    let mut failure = Ok(());
    print::results(|out| {
        let mut report = Report { out, as_json: args.json, is_empty: true, heading: String::new() };
        loop {
            match diff.next_changes() {
                Ok(Some(changes)) if changes.is_empty() => {}
                Ok(Some(changes)) => {
                    if !glreel_os::console::stdout_is_a_file() {
                        diff.hide_progress();
                    }
                    changes.iter().try_for_each(|change| report.change(change))?;
                    report.out.flush()?;
                }
                Ok(None) => return report.finish(diff.totals(), is_damaged),
                Err(error) => {
                    failure = Err(error);
                    return Ok(());
                }
            }
        }
    })?;
    failure?;
    Ok(Outcome::finding_if(!diff.totals().is_equal() || is_damaged))
}

struct Report<W> {
    out: W,
    as_json: bool,
    is_empty: bool,
    heading: String,
}

impl<W: Write> Report<W> {
    fn change(&mut self, change: &Change) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        if self.as_json {
            self.out.write_all(if is_first { b"{\"changes\":[\n" } else { b",\n" })?;
            return print::json_value(&mut self.out, change);
        }
        let Some(site) = change.a.as_ref().or(change.b.as_ref()) else { return Ok(()) };
        let heading = format!("// frame {}", change.frame);
        if heading != self.heading {
            writeln!(self.out, "{heading}")?;
            self.heading = heading;
        }
        let number = |site: &Option<Site>| site.as_ref().map_or(String::new(), |site| site.call.to_string());
        let (a, b, text) = (number(&change.a), number(&change.b), Shortened::call(&site.text, false));
        writeln!(self.out, "{} {a:>6} {b:>6}  {text}", sign(change.kind))?;
        change.arguments.iter().try_for_each(|difference| self.difference(difference))
    }

    fn difference(&mut self, Difference { name, a, b, detail, lines }: &Difference) -> io::Result<()> {
        write!(self.out, "{:19}{}:", "", Inert(name))?;
        // Two long arrays would bury the words that say where they differ.
        let is_told_otherwise = detail.is_some() || !lines.is_empty();
        let shows_values = !is_told_otherwise || a != b && a.len() + b.len() <= SHORT_VALUES;
        if shows_values {
            write!(self.out, " {} -> {}", Shortened::call(a, false), Shortened::call(b, false))?;
        }
        match detail {
            Some(detail) => writeln!(self.out, "{} {}", if shows_values { ";" } else { "" }, Inert(detail)),
            None => writeln!(self.out),
        }?;
        for line in lines {
            let text = line.text.replace('\t', "    ");
            writeln!(self.out, "{:21}{} {:>4}  {}", "", sign(line.kind), line.line, Inert(text))?;
        }
        Ok(())
    }

    fn finish(mut self, totals: Totals, is_damaged: bool) -> io::Result<()> {
        if self.as_json {
            self.out.write_all(if self.is_empty { b"{\"changes\":[" } else { b"\n" })?;
            write!(self.out, "],\"equal\":{},\"damaged\":{is_damaged},\"totals\":", totals.is_equal() && !is_damaged)?;
            print::json_value(&mut self.out, &totals)?;
            return writeln!(self.out, "}}");
        }
        let Totals { same, added, removed, changed } = totals;
        writeln!(self.out, "{} the same, {added} added, {removed} removed, {changed} changed", counted(same, "call"))
    }
}

fn sign(kind: Kind) -> char {
    match kind {
        Kind::Added => '+',
        Kind::Removed => '-',
        Kind::Changed => '~',
    }
}
