//! What `bisect` found, as text, as JSON and as a page.

use std::{io, io::Write, path::Path};

use serde::Serialize;

use super::pair::{Failure, NAMES, Side};
use super::{messages::DriverReport, messages::Location, values::Changed};
use crate::comparison::{Entry, Page, write_index};
use crate::text::{Inert, Shortened, counted};

/// How many items of a list the text has. The JSON has them all.
const TOLD: usize = 40;

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Differs {
        /// If not, it is the picture at the end of a frame.
        is_draw: bool,
        a: Location,
        b: Location,
        outputs: Vec<Entry>,
        state: Vec<Changed>,
        inputs: Vec<Entry>,
        inputs_tolerated: bool,
    },
    /// The draws stop corresponding. A side that has ended has no location.
    Diverged {
        a: Option<Location>,
        b: Option<Location>,
    },
    Failed {
        failure: Failure,
    },
}

#[derive(Serialize)]
pub struct SideReport {
    name: &'static str,
    file: String,
    #[serde(flatten)]
    pub report: DriverReport,
}

#[derive(Serialize)]
pub struct Unreadable {
    what: String,
    first_call: u64,
    count: u64,
}

#[derive(Serialize)]
pub struct Report {
    pub sides: [SideReport; 2],
    #[serde(flatten)]
    pub verdict: Verdict,
    pub quick: bool,
    pub draws_agreeing: u64,
    pub frames_agreeing: u64,
    /// How many of those draws and frames agree only within the tolerance.
    pub tolerated: u64,
    pub unreadable: Vec<Unreadable>,
}

fn describe(lines: &mut Vec<String>, side: &str, location: &Location) {
    let Location { call, frame, text, debug_groups, marker, programs } = location;
    lines.push(format!("  {side}call {call} in frame {frame}: {}", Shortened::call(text, false)));
    let (groups, marker) = (debug_groups.join(" > "), marker.clone().unwrap_or_default());
    let details = [("debug group", groups), ("after marker", marker), ("using", programs.join(", "))];
    lines.extend(details.iter().filter(|(_, text)| !text.is_empty()).map(|(noun, text)| format!("    {noun}: {text}")));
}

fn list(lines: &mut Vec<String>, heading: &str, items: impl ExactSizeIterator<Item = String>) {
    let count = items.len();
    lines.extend((count > 0).then(|| heading.to_owned()));
    lines.extend(items.take(TOLD).map(|item| format!("  {item}")));
    lines.extend((count > TOLD).then(|| format!("  and {} more, which --json lists", count - TOLD)));
}

fn change_line(Changed { slot, object, section, name, a, b, queried }: &Changed) -> String {
    let [a, b] = [a, b].map(|text| Shortened::call(text.as_deref().unwrap_or("(unset)"), false));
    let slot = if object.starts_with(slot.as_str()) { String::new() } else { format!(" ({slot})") };
    format!("{object}{slot}, {section}, {name}: {a} -> {b}{}", if *queried { " (from the driver)" } else { "" })
}

impl Report {
    pub(super) fn new(sides: &[Side; 2], quick: bool) -> Self {
        let side = |side: usize| SideReport {
            name: NAMES[side],
            file: sides[side].capture.path().display().to_string(),
            report: DriverReport { driver: "no driver".to_owned(), warnings: Vec::new() },
        };
        let (draws_agreeing, frames_agreeing, tolerated, unreadable) = Default::default();
        let (sides, verdict) = ([0, 1].map(side), Verdict::Same);
        Self { sides, verdict, quick, draws_agreeing, frames_agreeing, tolerated, unreadable }
    }

    /// Whether all was compared, and agrees.
    pub fn is_same(&self) -> bool {
        matches!(self.verdict, Verdict::Same) && self.unreadable.is_empty()
    }

    pub fn add_unreadable(&mut self, all: Vec<String>, call: u64) {
        for what in all {
            match self.unreadable.iter_mut().find(|earlier| earlier.what == what) {
                Some(earlier) => earlier.count += 1,
                None => self.unreadable.push(Unreadable { what, first_call: call, count: 1 }),
            }
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let of_sides = self.sides.iter().flat_map(|side| side.report.warnings.iter().map(move |it| (side.name, it)));
        let unreadable = self.unreadable.iter().map(|Unreadable { what, first_call, count }| {
            format!("not compared {}, first at call {first_call}: {what}", counted(*count, "time"))
        });
        of_sides.map(|(side, warning)| format!("{side}: {warning}")).chain(unreadable).collect()
    }

    fn agreement(&self) -> String {
        let (draws, frames) = (counted(self.draws_agreeing, "draw"), counted(self.frames_agreeing, "frame"));
        let mut text =
            if self.quick { format!("the ends of {frames}, and {draws}") } else { format!("{draws} and {frames}") };
        if self.tolerated > 0 {
            text += &format!(" ({} only within the tolerance)", self.tolerated);
        }
        text
    }

    fn lines(&self) -> Vec<String> {
        let sides = self.sides.iter().map(|side| format!("{}: {} on {}", side.name, side.file, side.report.driver));
        let (mut all, agreement) = (Vec::from_iter(sides), self.agreement());
        let lines = &mut all;
        let entry_line = |entry: &Entry| format!("{}: {}", entry.name, entry.detail());
        match &self.verdict {
            Verdict::Same if self.unreadable.is_empty() => lines.push(format!("No difference in {agreement}")),
            Verdict::Same => lines.push(format!("No difference in what could be read of {agreement}")),
            Verdict::Failed { failure } => {
                lines.push(format!("{failure}, after agreeing in {agreement}"));
                lines.extend(failure.text.iter().map(|text| format!("  {}", Shortened::call(text, false))));
                lines.extend(failure.last_words.iter().map(|words| format!("  its last words: {words}")));
            }
            Verdict::Diverged { a, b } => {
                lines.push(format!("The draws stop corresponding, after agreeing in {agreement}:"));
                for (side, location) in [("A: ", a), ("B: ", b)] {
                    match location {
                        Some(location) => describe(lines, side, location),
                        None => lines.push(format!("  {side}has ended")),
                    }
                }
                lines.push("Draws are paired by their order in each frame; --frames can pass over a frame".to_owned());
            }
            Verdict::Differs { is_draw, a, b, outputs, state, inputs, inputs_tolerated } => {
                lines.push(format!("First difference, after agreeing in {agreement}:"));
                if a == b {
                    describe(lines, "", a);
                } else {
                    describe(lines, "A: ", a);
                    describe(lines, "B: ", b);
                }
                list(lines, "Outputs that differ:", outputs.iter().map(entry_line));
                list(lines, "State that differs (A -> B):", state.iter().map(change_line));
                list(lines, "Inputs that differ:", inputs.iter().map(entry_line));
                if !is_draw {
                    lines.push("No compared draw of this frame differs: look for an upload, a copy or a resize".into());
                } else if state.is_empty() && inputs.is_empty() && a.text == b.text {
                    let within = if *inputs_tolerated { " within the tolerance" } else { "" };
                    lines.push(format!(
                        "Its state and inputs agree{within}, which leaves the driver, what its outputs held before, \
                         or what a display list holds"
                    ));
                }
            }
        }
        all
    }

    pub fn write(&self, out: &mut impl Write, folder: Option<&Path>) -> io::Result<()> {
        let page = folder.map(|folder| format!("Report: {}", folder.join("index.html").display()));
        self.lines().iter().chain(&page).try_for_each(|line| writeln!(out, "{}", Inert(line)))
    }

    /// The page is written whatever the verdict, so that an earlier page is never taken for this one.
    pub fn write_page(&self, out: &Path) -> anyhow::Result<()> {
        let entries = match &self.verdict {
            Verdict::Differs { outputs, inputs, .. } => [&outputs[..], inputs].concat(),
            _ => Vec::new(),
        };
        let page = Page { title: "glreel bisect", sides: ["A", "B"], facts: &self.lines(), warnings: &self.warnings() };
        write_index(out, &page, &entries)
    }
}
