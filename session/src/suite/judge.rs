//! Decides what became of one case: runs it, and holds its frames against each other and against its goldens.

use std::{collections::BTreeSet, path::Path, path::PathBuf, time::Instant};

use anyhow::{Context, Result};
use glreel_compare::suite::foreign::{Expectation, Hash};
use glreel_compare::suite::{Case, GoldenKind, Suite, goldens};
use glreel_compare::{Tolerance, open_png};

use super::results::{CaseResult, Status};
use super::{attempt, attempt::Attempt, bless, case::Findings, case::Frame, settings::Settings};
use crate::{comparison, comparison::Entry, text::and_more};

struct Judge<'a> {
    settings: &'a Settings<'a>,
    case: &'a Case,
    result: CaseResult,
}

pub fn run(settings: &Settings, suite: &Suite, case: &Case, scratch: &Path) -> CaseResult {
    let start = Instant::now();
    let mut judge = Judge { settings, case, result: CaseResult { name: case.name.clone(), ..Default::default() } };
    let status = judge.decide(&suite.goldens, scratch).unwrap_or_else(|error| {
        judge.result.messages.insert(0, format!("{error:#}"));
        Status::Error
    });
    let status = match (status, judge.expected_failure()) {
        (Status::Failed | Status::Flaky | Status::Crashed | Status::TimedOut, Some(reason)) => {
            judge.result.messages.insert(0, format!("expected: {reason}"));
            Status::ExpectedFailure
        }
        (Status::Passed, Some(reason)) => {
            judge.tell(format!("it was expected to fail ({reason}); remove its `expect-failure`"));
            Status::UnexpectedPass
        }
        _ => status,
    };
    CaseResult { status, seconds: start.elapsed().as_millis() as f64 / 1000.0, ..judge.result }
}

fn golden_frames(kind: GoldenKind, folder: &Path) -> Result<BTreeSet<u64>> {
    kind.frames(folder).with_context(|| format!("cannot list {}", folder.display()))
}

impl<'a> Judge<'a> {
    fn tell(&mut self, message: String) {
        self.result.messages.push(message);
    }

    fn show(&mut self, mut entry: Entry) {
        // With every digit, a merge would read the last one back differently.
        if let Some(comparison) = &mut entry.comparison {
            comparison.ssim = comparison.ssim.map(|ssim| (ssim * 1e12).round() / 1e12);
        }
        self.result.entries.push(entry);
    }

    fn expected_failure(&self) -> Option<&'a str> {
        self.case.expected_failure(self.result.device.as_deref().unwrap_or_default())
    }

    fn entry_name(&self, frame: u64) -> String {
        format!("{}, frame {frame}", self.case.name)
    }

    fn decide(&mut self, all_goldens: &Path, scratch: &Path) -> Result<Status> {
        if let Some(expectation) = &self.case.foreign {
            self.result.device = self.settings.device_key.clone();
            if let Some(reason) = &expectation.skip {
                self.tell(reason.clone());
                return Ok(Status::Skipped);
            }
            attempt::check_runnable(self.case, expectation)?;
        }
        let first = attempt::run(self.settings, self.case, scratch)?;
        self.result.device = self.settings.device_key.clone().or(first.driver.as_deref().map(goldens::device_key));
        self.result.driver = first.driver.clone();
        if let Ok(findings) = &first.ending {
            (self.result.frames, self.result.diagnostics) = (findings.frames.clone(), findings.diagnostics.clone());
        }
        for run in 2..=self.settings.repeat.get() {
            if self.varies(&first, &attempt::run(self.settings, self.case, scratch)?, run)? {
                if let (Ok(findings), Some(_)) = (&first.ending, self.expected_failure())
                    && self.lacks_goldens(&findings.frames, first.scratch.path(), &self.golden_folder(all_goldens)?)?
                {
                    return Ok(Status::NoGolden);
                }
                return Ok(Status::Flaky);
            }
        }
        let findings = match first.ending {
            Ok(findings) => findings,
            Err((status, messages)) => {
                self.result.messages = messages;
                return Ok(status);
            }
        };
        if let Some(expectation) = &self.case.foreign {
            return self.compare_checksums(expectation, &findings, first.scratch.path());
        }
        let folder = self.golden_folder(all_goldens)?;
        let sound = self.is_sound(&findings);
        // What a case draws while it is expected to fail is known to be wrong.
        if self.settings.bless && self.expected_failure().is_none() {
            if !sound {
                return Ok(Status::Failed);
            }
            bless::bless(self.case, &findings.frames, first.scratch.path(), &folder)?;
            self.result.messages.extend(bless::point_out_flat(&findings.frames));
            return Ok(Status::Blessed);
        }
        let status = self.compare(&findings.frames, first.scratch.path(), &folder)?;
        // A failure would be excused, and the missing golden with it.
        let is_inexcusable = status == Status::NoGolden && self.expected_failure().is_some();
        Ok(if sound || is_inexcusable { status } else { Status::Failed })
    }

    /// Whether the replay did all that the capture asks, or all that the case requires of it.
    fn is_sound(&mut self, Findings { diagnostics, shortfalls, is_offscreen, .. }: &Findings) -> bool {
        self.result.messages.extend(is_offscreen.then(|| format!("note: {}", crate::warnings::ONLY_OFFSCREEN)));
        let refused = diagnostics.iter().filter(|found| !self.case.allowed_diagnostics.contains(&found.kind));
        let refused = refused.map(|found| format!("{}; or set `allow = [{:?}]`", found.message, found.kind));
        let problems: Vec<_> = shortfalls.iter().cloned().chain(refused).collect();
        self.result.messages.extend_from_slice(&problems);
        problems.is_empty()
    }

    fn varies(&mut self, first: &Attempt, later: &Attempt, run: u32) -> Result<bool> {
        let how = match (&first.ending, &later.ending) {
            (Ok(one), Ok(other)) => match one.frames.iter().zip(&other.frames).find(|(one, other)| one != other) {
                Some((Frame { frame, .. }, counterpart)) if *frame == counterpart.frame => {
                    if let Some(out) = self.settings.out {
                        let [a, b] =
                            [first, later].map(|run| open_png(GoldenKind::Image.path(run.scratch.path(), *frame)));
                        let entry = Entry::pair(Some(out), &self.entry_name(*frame), &a?, &b?, &Tolerance::default())?;
                        let message = format!("run 1 stands in the golden's place, beside run {run}");
                        self.show(Entry { message, ..entry });
                    }
                    format!("frame {frame} has other pixels; look for undefined behaviour, or a race in the driver")
                }
                _ if one == other => return Ok(false),
                _ => "the replay reported something else".to_owned(),
            },
            (Err((one, _)), Err((other, _))) if one == other => return Ok(false),
            (Err((_, cause)), _) => format!("only in run 1, {}", cause.join("; ")),
            (_, Err((_, cause))) => format!("only in run {run}, {}", cause.join("; ")),
        };
        self.tell(format!("run {run} differs from run 1: {how}"));
        Ok(true)
    }

    fn golden_folder(&self, all_goldens: &Path) -> Result<PathBuf> {
        let device = self.result.device.as_ref().context("the replay did not name its driver")?;
        Ok(all_goldens.join(device).join(goldens::path_of(&self.case.name)))
    }

    fn compare(&mut self, frames: &[Frame], scratch: &Path, folder: &Path) -> Result<Status> {
        let (held, mut status) = (golden_frames(self.case.golden, folder)?, Status::Passed);
        for frame in frames.iter().filter(|frame| held.contains(&frame.frame)) {
            if !self.matches(frame, scratch, &self.case.golden.path(folder, frame.frame))? {
                status = Status::Failed;
            }
        }
        let mut unmatched = BTreeSet::new();
        for kind in GoldenKind::ALL {
            unmatched.extend(golden_frames(kind, folder)?);
        }
        frames.iter().for_each(|frame| _ = unmatched.remove(&frame.frame));
        if let Some(frame) = unmatched.first() {
            let more = and_more(unmatched.len());
            self.tell(format!(
                "frame {frame}{more} has a golden and was not drawn; if that is right, run with --bless"
            ));
            status = Status::Failed;
        }
        Ok(if self.lacks_goldens(frames, scratch, folder)? { Status::NoGolden } else { status })
    }

    fn lacks_goldens(&mut self, frames: &[Frame], scratch: &Path, folder: &Path) -> Result<bool> {
        let held = golden_frames(self.case.golden, folder)?;
        let mut missing = frames.iter().map(|frame| frame.frame).filter(|frame| !held.contains(frame));
        let Some(frame) = missing.next() else { return Ok(false) };
        let step = match self.expected_failure() {
            Some(_) => "copy in a right one, or remove `expect-failure` and run with --bless",
            None => "run with --bless, or use another device's with --device-key",
        };
        let (path, more) = (self.case.golden.path(folder, frame), and_more(1 + missing.count()));
        self.tell(format!("{}{more} does not exist; {step}", path.display()));
        self.show_alone(frame, scratch).map(|()| true)
    }

    /// The other runners judge by pixels alone, so diagnostics serve only to explain a mismatch.
    fn compare_checksums(&mut self, expectation: &Expectation, findings: &Findings, scratch: &Path) -> Result<Status> {
        let Findings { frames, diagnostics, shortfalls, .. } = findings;
        let expected = expectation.checksum.as_deref().map(str::trim).filter(|checksum| !checksum.is_empty());
        let actual = |frame: &Frame| match expectation.hash {
            Hash::Md5 => frame.md5.clone().unwrap_or_default(),
            Hash::Sha256 => frame.sha256.clone(),
        };
        let differs = |frame| expected.is_none_or(|expected| !expected.eq_ignore_ascii_case(&actual(frame)));
        self.result.messages.extend_from_slice(shortfalls);
        let status = match frames.iter().position(differs) {
            _ if !shortfalls.is_empty() => Status::Failed,
            None => return Ok(Status::Passed),
            Some(pass) => {
                let when = if pass == 0 { String::new() } else { format!(" in loop {pass}") };
                let (actual, listed) = (actual(&frames[pass]), expected.unwrap_or("none"));
                self.tell(format!("the last frame has checksum {actual}{when}, and the suite has {listed:.100}"));
                self.show_alone(frames[pass].frame, scratch)?;
                if frames.iter().all(differs) {
                    expected.map_or(Status::NoGolden, |_| Status::Failed)
                } else {
                    self.tell("it changes when it is looped; if it should, set `nonloopable = true`".to_owned());
                    Status::Flaky
                }
            }
        };
        self.result.messages.extend(diagnostics.iter().map(|found| found.message.clone()));
        Ok(status)
    }

    fn matches(&mut self, frame: &Frame, scratch: &Path, golden: &Path) -> Result<bool> {
        let number = frame.frame;
        if self.case.golden == GoldenKind::Checksum {
            let expected =
                bless::read_checksum_line(golden).with_context(|| format!("cannot read {}", golden.display()))?;
            let actual = bless::checksum_line(frame);
            let equal = expected == actual;
            if !equal {
                self.tell(format!("frame {number} has checksum {actual}, and its golden is {expected:.100}"));
                self.show_alone(number, scratch)?;
            }
            return Ok(equal);
        }
        let (expected, actual) = (open_png(golden)?, open_png(GoldenKind::Image.path(scratch, number))?);
        let (out, name) = (self.settings.out, self.entry_name(number));
        let entry = Entry::pair(out, &name, &expected, &actual, &self.case.tolerance)?;
        let passed = entry.status.is_fine();
        if !passed {
            self.tell(format!("frame {number}: {}", entry.detail()));
        }
        if entry.comparison.as_ref().is_some_and(|comparison| !comparison.is_exact()) {
            self.show(entry);
        }
        Ok(passed)
    }

    /// Puts a frame in the report that has no golden image to stand beside.
    fn show_alone(&mut self, frame: u64, scratch: &Path) -> Result<()> {
        if let Some(out) = self.settings.out {
            let (name, image) = (self.entry_name(frame), open_png(GoldenKind::Image.path(scratch, frame))?);
            let message = self.result.messages.last().map_or("", String::as_str);
            let entry = Entry::lone(Some(out), &name, comparison::Status::Differs, message, &image)?;
            self.show(entry);
        }
        Ok(())
    }
}
