//! Finds the first draw whose output differs between two captures, or between two drivers.
//!
//! Both sides step together until they part. A later draw can hide a difference, so no draw may be jumped over.

mod messages;
mod pair;
mod report;
mod resources;
pub(crate) mod stepper;
mod values;

use std::{ops::Range, path::Path, time::Duration};

use anyhow::{Result, ensure};
use glreel_compare::Tolerance;
use glreel_stream::{FrameSet, Process};

use crate::comparison::{self, Entry, Status};
use crate::{console::Progress, console::note, stop::count_before, text::counted};
use crate::{stop::lone_frames, warnings::tell_lone_frames};
use messages::{Contents, Resource};
pub use pair::Side;
use pair::{Failure, Pair};
pub use report::Report;
use report::Verdict;
use stepper::{Explain, GetDriverReport, Next, Read, Start};

pub struct Bisect<'a> {
    pub sides: [Side; 2],
    pub tolerances: Tolerances,
    /// How long a side may spend on one call.
    pub timeout: Duration,
    /// Whether to compare draws only from the first frame that ends differently.
    pub quick: bool,
    /// The folder for the report's page and pictures.
    pub out: Option<&'a Path>,
}

pub struct Tolerances {
    pub tolerance: Tolerance,
    pub buffer_floats: f32,
}

#[derive(Default)]
struct Findings {
    differing: Vec<Entry>,
    /// Whether something differs within the tolerance.
    tolerated: bool,
    /// What could not be read, and why.
    unreadable: Vec<String>,
}

impl Tolerances {
    /// Small integers read as subnormal floats, and so stay exact.
    fn words_agree(&self, a: &[u8], b: &[u8]) -> bool {
        let float = |word: &[u8]| word.try_into().ok().map(f32::from_le_bytes).filter(|float| float.is_normal());
        a == b
            || float(a).zip(float(b)).is_some_and(|(a, b)| (a - b).abs() <= self.buffer_floats * a.abs().max(b.abs()))
    }

    fn buffers(&self, name: &str, a: &[u8], b: &[u8]) -> Entry {
        if a.len() != b.len() {
            return Entry::plain(name, Status::Differs, format!("A has {} bytes, and B {}", a.len(), b.len()));
        }
        let mut differing = a.chunks(4).zip(b.chunks(4)).enumerate().filter(|(_, (a, b))| !self.words_agree(a, b));
        let Some((first, (a, b))) = differing.next() else { return Entry::plain(name, Status::Passed, "") };
        let [a, b] = [a, b].map(|word| word.iter().rev().fold(0u32, |value, &byte| value << 8 | u32::from(byte)));
        let (count, offset) = (counted(differing.count() as u64 + 1, "word"), first * 4);
        let [float_a, float_b] = [a, b].map(f32::from_bits);
        let floats = match float_a.is_normal() || float_b.is_normal() {
            true => format!(" (as floats, {float_a:?} -> {float_b:?})"),
            false => String::new(),
        };
        let message = format!("in {count}, first at byte {offset}: {a:#010x} -> {b:#010x}{floats}");
        Entry::plain(name, Status::Differs, message)
    }

    fn contents(&self, name: &str, [a, b]: [Contents; 2], out: Option<&Path>) -> Result<Entry> {
        let (a, b) = match (a, b) {
            (Contents::Image(a), Contents::Image(b)) => (a, b),
            (a, b) => return Ok(self.buffers(name, a.bytes(), b.bytes())),
        };
        let entry = Entry::pair(None, name, &a, &b, &self.tolerance)?;
        let needs_pictures = !entry.status.is_fine() && out.is_some();
        if needs_pictures { Entry::pair(out, name, &a, &b, &self.tolerance) } else { Ok(entry) }
    }

    /// Fetches only what has another digest. `role` begins the name of each entry.
    fn compare(&self, pair: &mut Pair, role: &str, [a, b]: [&[Resource]; 2], out: Option<&Path>) -> Result<Findings> {
        let mut findings = Findings::default();
        let name = |resource: &Resource| format!("{role} {} ({})", resource.slot, resource.object);
        for ours in a {
            let Some(theirs) = b.iter().find(|theirs| theirs.slot == ours.slot) else {
                findings.differing.push(Entry::plain(&name(ours), Status::Missing, "only A has it"));
                continue;
            };
            match (&ours.digest, &theirs.digest) {
                (Err(reason), _) => findings.unreadable.push(format!("A cannot read {}: {reason}", name(ours))),
                (_, Err(reason)) => findings.unreadable.push(format!("B cannot read {}: {reason}", name(theirs))),
                (a, b) if a == b => {}
                _ => {
                    let contents = pair.ask(&Read(ours.slot.clone()))?;
                    match self.contents(&name(ours), contents, out)? {
                        entry if entry.status.is_fine() => findings.tolerated = true,
                        entry => findings.differing.push(entry),
                    }
                }
            }
        }
        let extra = b.iter().filter(|theirs| a.iter().all(|ours| ours.slot != theirs.slot));
        findings.differing.extend(extra.map(|theirs| Entry::plain(&name(theirs), Status::Extra, "only B has it")));
        Ok(findings)
    }
}

struct Search<'a> {
    bisect: &'a Bisect<'a>,
    report: Report,
    /// The frames of side A, by which progress is shown.
    held: Vec<Range<u64>>,
    /// The one frame of each side, where their numbers differ.
    lone_frames: Option<[u64; 2]>,
}

/// Where two sides parted.
struct Divergence {
    frame: u64,
    /// Whether each side has a step there.
    has_step: [bool; 2],
    is_draw: bool,
    /// The list is empty if the steps do not correspond.
    outputs: Vec<Entry>,
}

impl<'a> Search<'a> {
    fn start(&mut self, frames: &[Range<u64>], each_draw: bool) -> Result<Pair<'a>> {
        let Bisect { sides, timeout, .. } = self.bisect;
        let mut pair = Pair::start(sides, *timeout)?;
        let starts = [0, 1].map(|side| {
            let own = self.lone_frames.map(|frames| Vec::from_iter(std::iter::once(frames[side]..frames[side] + 1)));
            Start { options: sides[side].options.clone(), frames: own.unwrap_or_else(|| frames.into()), each_draw }
        });
        pair.ask_each(starts.each_ref())?;
        self.note_drivers(&mut pair).map(|()| pair)
    }

    fn note_drivers(&mut self, pair: &mut Pair) -> Result<()> {
        let reports = pair.ask(&GetDriverReport)?;
        self.report.sides.iter_mut().zip(reports).for_each(|(side, report)| side.report = report);
        Ok(())
    }

    fn walk(&mut self, pair: &mut Pair, out: Option<&Path>) -> Result<Option<Divergence>> {
        let progress = Progress::new("comparing", count_before(&self.held, u64::MAX));
        loop {
            let mut steps = pair.ask(&Next)?;
            if let (Some([frame_of_a, _]), Some(b)) = (self.lone_frames, &mut steps[1]) {
                b.frame = frame_of_a;
            }
            let Some(frame) = steps.iter().flatten().map(|step| step.frame).min() else { return Ok(None) };
            let has_step = steps.each_ref().map(Option::is_some);
            let (a, b) = match steps {
                [Some(a), Some(b)] if (a.frame, &a.command) == (b.frame, &b.command) => (a, b),
                _ => return Ok(Some(Divergence { frame, has_step, is_draw: false, outputs: Vec::new() })),
            };
            let findings = self.bisect.tolerances.compare(pair, "output", [&a.outputs, &b.outputs], out)?;
            self.report.add_unreadable(findings.unreadable, a.call);
            let is_draw = a.command.is_some();
            if !findings.differing.is_empty() {
                return Ok(Some(Divergence { frame, has_step, is_draw, outputs: findings.differing }));
            }
            *(if is_draw { &mut self.report.draws_agreeing } else { &mut self.report.frames_agreeing }) += 1;
            self.report.tolerated += u64::from(findings.tolerated);
            progress.set(count_before(&self.held, frame));
        }
    }

    fn explain(&mut self, pair: &mut Pair, divergence: Divergence, out: Option<&Path>) -> Result<Verdict> {
        let mut explanations = pair.ask(&Explain)?;
        values::drop_other_framebuffers(&mut explanations);
        let [a, b] = explanations;
        if divergence.outputs.is_empty() {
            let [has_a, has_b] = divergence.has_step;
            return Ok(Verdict::Diverged { a: has_a.then_some(a.location), b: has_b.then_some(b.location) });
        }
        let inputs = self.bisect.tolerances.compare(pair, "input", [&a.inputs, &b.inputs], out)?;
        self.report.add_unreadable(inputs.unreadable, a.location.call);
        Ok(Verdict::Differs {
            is_draw: divergence.is_draw,
            state: values::changes(&a.state, &b.state),
            a: a.location,
            b: b.location,
            outputs: divergence.outputs,
            inputs: inputs.differing,
            inputs_tolerated: inputs.tolerated,
        })
    }

    fn find(&mut self, mut frames: Vec<Range<u64>>) -> Result<Verdict> {
        if self.bisect.quick {
            let mut pair = self.start(&frames, false)?;
            let divergence = self.walk(&mut pair, None)?;
            self.note_drivers(&mut pair)?;
            // Where every frame ends alike, what is left is the draws after the last end.
            let first =
                divergence.map_or(self.held.last().map_or(0, |frames| frames.end), |divergence| divergence.frame);
            frames.iter_mut().for_each(|frames| frames.start = frames.start.max(first));
            frames.retain(|frames| !frames.is_empty());
            if frames.is_empty() {
                return Ok(Verdict::Same);
            }
        }
        let (mut pair, out) = (self.start(&frames, true)?, self.bisect.out);
        let divergence = self.walk(&mut pair, out)?;
        self.note_drivers(&mut pair)?;
        divergence.map_or(Ok(Verdict::Same), |divergence| self.explain(&mut pair, divergence, out))
    }
}

/// The frames that were chosen or, where a side is a cut, that both have. Otherwise it is all, even an unended last one.
fn frames_to_compare(chosen: Option<&FrameSet>, processes: [&Process; 2]) -> Result<Vec<Range<u64>>> {
    if chosen.is_none() && !processes.iter().any(|process| process.is_cut()) {
        return Ok(Vec::from_iter(std::iter::once(0..u64::MAX)));
    }
    let [a, b] = processes.map(Process::frame_numbers);
    let overlaps = a.iter().flat_map(|a| b.iter().map(|b| a.start.max(b.start)..a.end.min(b.end)));
    let common: Vec<_> = overlaps.filter(|frames| !frames.is_empty()).collect();
    ensure!(!common.is_empty(), "the two sides have no whole frame in common; `glreel info` lists the frames of each");
    let Some(chosen) = chosen else { return Ok(common) };
    Ok(chosen.resolve(&common)?.runs().into_iter().map(|(first, last)| first.0..last.0 + 1).collect())
}

impl Bisect<'_> {
    pub fn run(&self, frames: Option<&FrameSet>) -> Result<Report> {
        let captures = self.sides.each_ref().map(|side| &side.capture);
        let processes = [captures[0].process()?, captures[1].process()?];
        let lone_frames = lone_frames(processes).filter(|_| frames.is_none());
        lone_frames.into_iter().for_each(tell_lone_frames);
        let frames =
            if lone_frames.is_some() { processes[0].frame_numbers() } else { frames_to_compare(frames, processes)? };
        let _claim = self.out.map(|out| comparison::reserve(out, &captures.map(|it| it.path()))).transpose()?;
        let (report, held) = (Report::new(&self.sides, self.quick), processes[0].frame_numbers());
        let mut search = Search { bisect: self, report, held, lone_frames };
        let verdict = search
            .find(frames)
            .or_else(|error| error.downcast::<Failure>().map(|failure| Verdict::Failed { failure }))?;
        let compared = search.report.draws_agreeing + search.report.frames_agreeing;
        ensure!(compared > 0 || !matches!(verdict, Verdict::Same), "there is no draw and no frame to compare");
        let report = Report { verdict, ..search.report };
        report.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
        self.out.map_or(Ok(()), |out| report.write_page(out)).map(|()| report)
    }
}
