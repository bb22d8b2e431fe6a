//! Within a worker, this replays one case for its frames and findings.

use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use glreel_compare::suite::{GoldenKind, foreign, goldens};
use glreel_replay::{Options, Picture};
use glreel_stream::{FrameEnd, FrameSet, Process, Record};
use serde::{Deserialize, Serialize};

use crate::retrace::player::{self, Player, is_swap};
use crate::worker::{Host, OsPath, Request, Sender};
use crate::{OpenOptions, Session, capture, png};

/// The worker opens the capture itself, so that the case's timeout covers the conversion of a trace.
#[derive(Serialize, Deserialize)]
pub struct ReplayCase {
    pub capture: OsPath,
    pub process: Option<usize>,
    pub frame_end: Option<FrameEnd>,
    pub like_apitrace: bool,
    pub options: Options,
    pub frames: Option<FrameSet>,
    /// The folder for a PNG of each frame.
    pub images: Option<OsPath>,
    /// With this, it takes only the last frame, as apitrace would, and again after each of so many loops.
    pub last_frame_loops: Option<u64>,
    pub force_back_buffer: bool,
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
    /// Only the suite of another runner needs it.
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

fn keep(case: &ReplayCase, frame: u64, picture: Picture) -> Result<Frame> {
    if let Some(folder) = &case.images {
        png::write_picture(&GoldenKind::Image.path(folder, frame), &case.capture, &picture, None)?;
    }
    let Picture { width, height, rgb, .. } = picture;
    let rows = || rgb.rchunks(3 * width.max(1) as usize);
    let md5 = case.last_frame_loops.map(|_| foreign::md5(rows()));
    let pixels = rgb.as_chunks().0;
    let flat_color = pixels.first().copied().filter(|first| pixels.iter().all(|pixel| pixel == first));
    Ok(Frame { frame, width, height, sha256: goldens::checksum(rows()), md5, flat_color })
}

fn replay(case: &ReplayCase, process: &Process, events: &Sender) -> Result<Findings> {
    ensure!(process.frames() > 0, "the capture has no whole frame; set another `frame-end`");
    let frames = case.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
    let last = frames.as_ref().map(FrameSet::last);
    let mut options = case.options.clone();
    options.offscreen = glreel_replay::draws_only_offscreen(process);
    let mut findings = Findings { is_offscreen: options.offscreen, ..Findings::default() };
    let mut session = Session::for_pictures(process, options)?;
    events.event(&session.replayer().device());
    loop {
        let frame = match session.next_frame() {
            Ok(Some(frame)) if frames.as_ref().is_some_and(|frames| !frames.contains(frame)) => continue,
            Ok(Some(frame)) => frame,
            Ok(None) => break,
            Err(error) => break findings.shortfalls.push(error.downcast::<glreel_replay::Error>()?.to_string()),
        };
        match session.replayer_mut().offscreen_picture() {
            Ok(picture) => findings.frames.push(keep(case, frame.0, picture)?),
            Err(reason) => findings
                .shortfalls
                .push(format!("frame {frame} has no picture: {reason}; set other `frames` or `frame-end`")),
        }
        if Some(frame) == last {
            break;
        }
    }
    Ok(conclude(findings, &mut session))
}

/// Each loop counts as one more frame.
fn replay_last_frame(case: &ReplayCase, process: &Process, events: &Sender, loops: u64) -> Result<Findings> {
    let frames = process.frame_numbers();
    let Some(last) = frames.last().map(|frames| frames.end - 1) else {
        bail!("the trace has no swap, so it has no last frame to take a checksum of");
    };
    let mut options = case.options.clone();
    options.skip_digests = loops > 0;
    let (mut player, mut pictures) = (Player::new(process, options)?, Vec::new());
    events.event(&player.session.replayer().device());
    let mut after = |session: &mut Session, record: &Record| {
        let frame = record.place().frame.0;
        if frame >= last && is_swap(record) {
            // A swap that never returned comes after the last whole frame, and takes its place.
            pictures.retain(|(earlier, _)| *earlier == frame);
            pictures.push((frame, player::picture(session, record, case.force_back_buffer)));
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
            Ok(picture) => findings.frames.push(keep(case, frame + pass, picture)?),
            Err(reason) => findings.shortfalls.push(format!("frame {frame} has no picture: {reason}")),
        }
    }
    Ok(conclude(findings, &mut player.session))
}

fn conclude(mut findings: Findings, session: &mut Session) -> Findings {
    session.finish();
    for diagnostic in session.diagnostics() {
        findings.diagnostics.push(Diagnostic { kind: diagnostic.kind.to_string(), message: diagnostic.to_string() });
    }
    findings
}

impl Request for ReplayCase {
    /// The device's name. It comes first, so that a crash is known to belong to a device.
    type Event = String;
    type Answer = Findings;

    fn serve(self, Host { events, .. }: &mut Host) -> Result<Findings> {
        let mut open = OpenOptions { process: self.process, frame_end: self.frame_end, ..OpenOptions::default() };
        open.import.like_apitrace = self.like_apitrace;
        capture::read(&self.capture, open, |capture| {
            if let Some(loops) = self.last_frame_loops {
                // apitrace reads a trace that was cut short in the same way, so its checksum holds.
                let mut findings = replay_last_frame(&self, capture.process()?, events, loops)?;
                let damage = capture.damage().map(|message| Diagnostic { kind: "cut-short".to_owned(), message });
                findings.diagnostics.extend(damage);
                return Ok(findings);
            }
            let findings = replay(&self, capture.process()?, events)?;
            // The damage may have taken frames that the case is meant to check.
            let is_whole = capture.reel().damage().is_none();
            ensure!(is_whole, "a test needs a whole capture; restore it, or cut frames out of it");
            if let Some(reason) = capture.cut_short() {
                bail!("{reason}, and a test needs a whole trace; restore it, or cut frames out of it");
            }
            Ok(findings)
        })
    }
}
