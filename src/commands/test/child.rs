//! The process that replays one case. It leaves its frames and findings in a scratch folder.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use glreel_compare::suite::{GoldenKind, foreign, goldens};
use glreel_replay::{Picture, Replayer};
use glreel_stream::{FrameSet, Process, Record};
use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::input::{self, Input};
use crate::outcome::Outcome;
use crate::player::{Manner, Player, is_swap};
use crate::{png, subprocess, whole_file};

/// Names the driver. It is written first, so that a crash is known to belong to a device.
pub const DRIVER_FILE: &str = "driver";
pub const FINDINGS_FILE: &str = "findings.json";

#[derive(clap::Args)]
#[command(args_override_self = true)]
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
    /// Takes only the last frame, as apitrace would, and again after each of so many loops
    #[arg(long)]
    last_frame_loops: Option<u64>,
    #[command(flatten)]
    manner: Manner,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub frames: Vec<Frame>,
    pub diagnostics: Vec<Diagnostic>,
    /// Why frames are missing on this device.
    pub shortfalls: Vec<String>,
    /// Whether the frames are those of a framebuffer object, as the window is never drawn to.
    pub is_offscreen: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub frame: u64,
    pub width: u32,
    pub height: u32,
    pub sha256: String,
    /// Only in the suite of another runner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub md5: Option<String>,
    /// The red, green and blue of every pixel, if they are all alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flat_color: Option<[u8; 3]>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub kind: String,
    pub message: String,
}

fn leave(args: &Args, name: &str, bytes: &[u8]) -> Result<()> {
    whole_file::write(&args.scratch.join(name), &args.input.file, |out| Ok(out.write_all(bytes)?))
}

fn keep(args: &Args, frame: u64, Picture { width, height, rgb, .. }: Picture) -> Result<Frame> {
    if args.images {
        png::write_rgb(&image_path(&args.scratch, frame), &args.input.file, &rgb, [width, height])?;
    }
    let rows = || rgb.rchunks(3 * width.max(1) as usize);
    let md5 = args.last_frame_loops.map(|_| foreign::md5(rows()));
    let pixels = rgb.as_chunks().0;
    let flat_color = pixels.first().copied().filter(|first| pixels.iter().all(|pixel| pixel == first));
    Ok(Frame { frame, width, height, sha256: goldens::checksum(rows()), md5, flat_color })
}

pub fn image_path(scratch: &Path, frame: u64) -> PathBuf {
    GoldenKind::Image.path(scratch, frame)
}

fn replay(args: &Args, process: &Process) -> Result<Findings> {
    ensure!(process.frames() > 0, "the capture has no whole frame; set another `frame-end`");
    let frames = args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
    let last = frames.as_ref().map(FrameSet::last);
    let mut options = args.device.options();
    options.offscreen = glreel_replay::draws_only_offscreen(process);
    let mut findings = Findings { is_offscreen: options.offscreen, ..Findings::default() };
    let (mut replayer, mut records) = (Replayer::new(process, options)?, process.records());
    leave(args, DRIVER_FILE, replayer.device().as_bytes())?;
    while let Some(record) = records.next_record()? {
        if let Err(unsupported) = replayer.apply(&record) {
            findings.shortfalls.push(unsupported.to_string());
            break;
        }
        let place = record.place();
        if !place.ends_frame || frames.as_ref().is_some_and(|frames| !frames.contains(place.frame)) {
            continue;
        }
        match replayer.offscreen_picture() {
            Ok(picture) => findings.frames.push(keep(args, place.frame.0, picture)?),
            Err(reason) => findings
                .shortfalls
                .push(format!("frame {} has no picture: {reason}; set other `frames` or `frame-end`", place.frame)),
        }
        if Some(place.frame) == last {
            break;
        }
    }
    conclude(findings, &mut replayer)
}

/// Each loop counts as one more frame.
fn replay_last_frame(args: &Args, process: &Process, loops: u64) -> Result<Findings> {
    let frames = process.frame_numbers();
    let Some(last) = frames.last().map(|frames| frames.end - 1) else {
        bail!("the trace has no swap, so it has no last frame to take a checksum of");
    };
    let mut options = args.device.options();
    options.skip_digests = loops > 0;
    let (mut player, mut pictures) = (Player::new(process, options)?, Vec::new());
    leave(args, DRIVER_FILE, player.replayer.device().as_bytes())?;
    let mut after = |replayer: &mut Replayer, record: &Record| {
        let frame = record.place().frame.0;
        if frame >= last && is_swap(record) {
            // A swap that never returned comes after the last whole frame, and takes its place.
            pictures.retain(|(earlier, _)| *earlier == frame);
            pictures.push((frame, args.manner.picture(replayer, record)));
        }
        Ok(ControlFlow::Continue(()))
    };
    let played = match player.play(&mut after) {
        Ok(_) if player.ends_with_swap() => player.repeat_last_frame(loops, &mut after),
        played => played.map(drop),
    };
    let mut findings = Findings::default();
    if let Err(error) = played {
        findings.shortfalls.push(error.downcast::<glreel_replay::Error>()?.to_string());
    }
    for (pass, (frame, picture)) in (0..).zip(pictures) {
        match picture {
            Ok(picture) => findings.frames.push(keep(args, frame + pass, picture)?),
            Err(reason) => findings.shortfalls.push(format!("frame {frame} has no picture: {reason}")),
        }
    }
    conclude(findings, &mut player.replayer)
}

fn conclude(mut findings: Findings, replayer: &mut Replayer) -> Result<Findings> {
    replayer.finish();
    for diagnostic in replayer.diagnostics() {
        findings.diagnostics.push(Diagnostic { kind: diagnostic.kind.to_string(), message: diagnostic.to_string() });
    }
    Ok(findings)
}

pub fn run(args: &Args) -> Result<Outcome> {
    subprocess::end_with_parent()?;
    crate::crash::die_by_signal();
    let findings = args.input.read(|opened| {
        if let Some(loops) = args.last_frame_loops {
            // apitrace reads a trace that was cut short in the same way, so its checksum holds.
            let mut findings = replay_last_frame(args, opened.process()?, loops)?;
            let damage = opened.reel.damage().map(ToString::to_string);
            let reason = damage.or(input::cut_short(&opened.reel).map(str::to_owned));
            findings.diagnostics.extend(reason.map(|message| Diagnostic { kind: "cut-short".to_owned(), message }));
            return Ok(findings);
        }
        let findings = replay(args, opened.process()?)?;
        // The damage may have taken frames that the case is meant to check.
        if opened.reel.damage().is_some() {
            bail!("a test needs a whole capture; restore it, or cut frames out of it");
        }
        if let Some(reason) = input::cut_short(&opened.reel) {
            bail!("{reason}, and a test needs a whole trace; restore it, or cut frames out of it");
        }
        Ok(findings)
    })?;
    leave(args, FINDINGS_FILE, &serde_json::to_vec(&findings)?)?;
    Ok(Outcome::Fine)
}
