//! Replays the second of two captures in processes of its own, where their driver settings differ. A driver reads its
//! settings once, so one process cannot have both.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::mpsc::SyncSender;

use anyhow::{Context, Result, anyhow, ensure};
use glreel_compare::Image;
use glreel_os::files::Scratch;
use glreel_stream::event::{DriverSettings, Event};
use glreel_stream::{FrameSet, Process};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::Deserialize;

use super::Args;
use super::dump::{self, Dump};
use super::side::{Item, Key, Side, Summary};
use crate::subprocess;

/// What `replay --json` prints.
#[derive(Deserialize)]
struct Report {
    driver: String,
    diagnostics: Vec<Diagnostic>,
    frames_without_picture: Vec<NoPicture>,
}

#[derive(Deserialize)]
struct Diagnostic {
    function: String,
    first_call: u64,
    reason: String,
    advice: String,
}

#[derive(Deserialize)]
struct NoPicture {
    frame: u64,
    reason: String,
}

pub struct Replayed {
    folder: Scratch,
    frames: FrameSet,
    report: Report,
    dump: Option<Dump>,
    damage: Option<String>,
}

fn settings(process: &Process) -> Option<&DriverSettings> {
    let mut all = process.landmarks().filter_map(|landmark| match &landmark.event {
        Event::ContextDescribed { driver, .. } => Some(&driver.settings),
        _ => None,
    });
    all.next().filter(|settings| !settings.is_empty())
}

/// What a command prints as JSON. A finding is in that too.
fn run(args: &Args, name: &str, point: String, out: &Path) -> Result<Vec<u8>> {
    let mut command = subprocess::command(name);
    command.args(args.device.arguments()).arg(point).args(args.traces.like_apitrace.then_some("--like-apitrace"));
    command.args(args.process.map(|process| format!("--process={process}")));
    command.args(args.frame_end.map(|end| format!("--frame-end={end}")));
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let output = command.args(["--json", "--out"]).arg(out).arg("--").arg(&args.b).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors.lines().last().unwrap_or("its replay gave no reason").trim_start_matches("glreel: ");
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{cause}");
    Ok(output.stdout)
}

impl Replayed {
    /// `None` if this process can replay both. It must have loaded no driver yet, whose variables would be inherited.
    pub fn if_needed(args: &Args, sides: &[Side; 2]) -> Result<Option<Self>> {
        let [Side::Capture { process: first, .. }, Side::Capture { process, damage, .. }] = sides else {
            return Ok(None);
        };
        if settings(first) == settings(process) {
            return Ok(None);
        }
        let frames = match &args.frames {
            Some(frames) => frames.resolve(&process.frame_numbers())?,
            None => FrameSet::of(&process.frame_numbers()).context("nothing to compare: it has no whole frame")?,
        };
        let runs: Vec<_> = frames.runs().iter().map(|(first, last)| format!("{first}-{last}")).collect();
        let folder = Scratch::new_in(&std::env::temp_dir()).context("cannot make a temporary folder; set TMPDIR")?;
        let printed = run(args, "replay", format!("--frames={}", runs.join(",")), &folder.path().join("frames"))?;
        let (report, resources) = (serde_json::from_slice(&printed)?, folder.path().join("resources"));
        if args.resources {
            run(args, "dump", format!("--frame={}", frames.last()), &resources)?;
        }
        Ok(Some(Self { frames, report, dump: Dump::open(&resources)?, damage: damage.clone(), folder }))
    }

    /// Like [`Side::send`].
    pub fn send(&self, args: &Args, sender: &SyncSender<Result<Item>>) -> Summary {
        let frame = |number: u64| {
            let name = format!("frame-{number:06}.png");
            let missing = &self.report.frames_without_picture;
            let image = match missing.binary_search_by_key(&number, |missing| missing.frame) {
                Ok(at) => Err(anyhow!("{}", missing[at].reason)),
                Err(_) => Image::open(self.folder.path().join("frames").join(&name)).map_err(Into::into),
            };
            (Key::Frame(number), name, image)
        };
        let frames = self.frames.runs().into_iter().flat_map(|(first, last)| first.0..=last.0).map(frame);
        let records = self.dump.iter().flat_map(|it| dump::by_identity(it.images(), |&record| record.clone()));
        let folder = self.folder.path().join("resources");
        let resources = records.map(|(name, record)| (Key::Resource(name.clone()), name, dump::read(&folder, record)));
        // With no receiver, the comparison has an error of its own to tell.
        let _ = frames.chain(resources).try_for_each(|(key, name, image)| {
            sender.send(Ok(Item { key, name, image: image.map_err(|error| format!("{error:#}")) })).ok()
        });
        let diagnostics = self.report.diagnostics.iter().map(|Diagnostic { function, first_call, reason, advice }| {
            format!("{function} (first at call {first_call}): {reason}; {advice}")
        });
        let warnings = self.damage.iter().cloned().chain(diagnostics).collect();
        Summary { input: args.b.display().to_string(), driver: Some(self.report.driver.clone()), warnings }
    }
}
