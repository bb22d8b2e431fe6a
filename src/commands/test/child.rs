//! The process that replays one case. It leaves its frames and findings in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use glreel_compare::suite::{GoldenKind, goldens};
use glreel_replay::{Picture, Replayer};
use glreel_stream::{FrameSet, Process};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::png;

/// Names the driver. It is written first, so that a crash is known to belong to a device.
pub const DRIVER_FILE: &str = "driver";
pub const FINDINGS_FILE: &str = "findings.json";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    device: Device,
    #[arg(long)]
    frames: Option<FrameSet>,
    #[arg(long)]
    scratch: PathBuf,
    /// Writes each frame as a PNG
    #[arg(long)]
    images: bool,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub frames: Vec<Frame>,
    pub diagnostics: Vec<Diagnostic>,
    /// Why frames are missing on this device.
    pub shortfalls: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub frame: u64,
    pub width: u32,
    pub height: u32,
    pub sha256: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub kind: String,
    pub message: String,
}

fn keep(args: &Args, frame: u64, Picture { width, height, rgb, .. }: Picture) -> Result<Frame> {
    if args.images {
        png::write_rgb(&image_path(&args.scratch, frame), &args.input.file, &rgb, [width, height])?;
    }
    Ok(Frame { frame, width, height, sha256: goldens::checksum(rgb.rchunks(3 * width.max(1) as usize)) })
}

pub fn image_path(scratch: &Path, frame: u64) -> PathBuf {
    GoldenKind::Image.path(scratch, frame)
}

fn replay(args: &Args, process: &Process) -> Result<Findings> {
    ensure!(process.frames() > 0, "the capture has no whole frame; set another `frame-end`");
    let frames = args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
    let last = frames.as_ref().map(FrameSet::last);
    let (mut replayer, mut records) = (Replayer::new(process, args.device.options())?, process.records());
    fs::write(args.scratch.join(DRIVER_FILE), replayer.driver())?;
    let mut findings = Findings::default();
    while let Some(record) = records.next_record()? {
        if let Err(unsupported) = replayer.apply(&record) {
            findings.shortfalls.push(unsupported.to_string());
            break;
        }
        let place = record.place();
        if !place.ends_frame || frames.as_ref().is_some_and(|frames| !frames.contains(place.frame)) {
            continue;
        }
        match replayer.picture() {
            Ok(picture) => findings.frames.push(keep(args, place.frame.0, picture)?),
            Err(reason) => findings
                .shortfalls
                .push(format!("frame {} has no picture: {reason}; set other `frames` or `frame-end`", place.frame)),
        }
        if Some(place.frame) == last {
            break;
        }
    }
    replayer.finish();
    for diagnostic in replayer.diagnostics() {
        let kind = serde_json::from_value(serde_json::to_value(diagnostic.kind)?)?;
        findings.diagnostics.push(Diagnostic { kind, message: diagnostic.to_string() });
    }
    Ok(findings)
}

pub fn run(args: &Args) -> Result<Outcome> {
    // A hung driver must not outlive a runner that was cancelled.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let findings = args.input.read(|opened| {
        let findings = replay(args, opened.process()?)?;
        // The damage may have taken frames that the case is meant to check.
        if opened.reel.damage().is_some() {
            bail!("a test needs a whole capture; restore it, or cut frames out of it");
        }
        Ok(findings)
    })?;
    fs::write(args.scratch.join(FINDINGS_FILE), serde_json::to_vec(&findings)?)?;
    Ok(Outcome::Fine)
}
