//! Replays frames, and writes their pictures.

mod folder;
mod looping;
mod report;

use anyhow::{Context, Result, ensure};
use glreel_replay::Options;
use glreel_stream::{FrameNumber, FrameSet};
use serde::{Deserialize, Serialize};

use crate::console::{Progress, note};
use crate::stop::count_before;
use crate::worker::{Handler, Host, OsPath, Request};
use crate::{Capture, Session, encoders};
use folder::Folder;
pub use folder::framebuffer_frame;
pub use report::{Difference, Loop, NoPicture, Report};

pub const REQUESTS: &[Handler] = &[Handler::of::<Replay>()];

#[derive(Serialize, Deserialize)]
pub struct Replay {
    /// The frames to write, after the last of which the replay stops.
    pub frames: Option<FrameSet>,
    pub out: Option<OsPath>,
    /// How often to loop over the frames.
    pub passes: Option<u32>,
    pub options: Options,
}

impl Request for Replay {
    type Event = ();
    /// With whether the capture has digests, but from another driver.
    type Answer = (Report, bool);

    fn serve(self, host: &mut Host) -> Result<Self::Answer> {
        let capture = &host.capture()?;
        let (process, Self { options, .. }) = (capture.process()?, &self);
        let held = process.frame_numbers();
        let frames = self.frames.as_ref().map(|frames| frames.resolve(&held)).transpose()?;
        let open = |frames| self.out.as_ref().map(|out| Folder::open(out, capture, frames)).transpose();
        let replayed = if let Some(passes) = self.passes {
            let frames = frames.or(FrameSet::of(&held)).context("the capture has no whole frame")?;
            let folder = self.out.as_ref().map(|out| Folder::open(out, capture, Some(&frames))).transpose()?;
            (looping::replay(capture, &frames, folder.as_ref(), options, passes)?, false)
        } else {
            ensure!(
                !options.verify || process.digests() > 0,
                "nothing to verify against: capture again with --digests"
            );
            replay(capture, frames.as_ref(), open(frames.as_ref())?.as_ref(), options.clone())?
        };
        ensure!(
            replayed.0.verified != Some(0),
            "nothing to verify against: the frames that were replayed have no digests"
        );
        Ok(replayed)
    }
}

fn replay(
    capture: &Capture,
    frames: Option<&FrameSet>,
    folder: Option<&Folder>,
    mut options: Options,
) -> Result<(Report, bool)> {
    let (process, must_verify) = (capture.process()?, options.verify);
    let is_offscreen = folder.is_some() && glreel_replay::draws_only_offscreen(process);
    if is_offscreen {
        note("note: the window is never drawn to, so the framebuffer that was is written as framebuffer-N.png");
    }
    options.offscreen = is_offscreen;
    let (mut session, mut report) = (Session::for_pictures(process, options)?, Report::default());
    let last = frames.map_or(FrameNumber(u64::MAX - 1), FrameSet::last);
    let progress = Progress::new("replaying", count_before(&process.frame_numbers(), last.0 + 1));
    encoders::with(|encoders| {
        loop {
            let frame = match session.next_frame() {
                Ok(Some(frame)) => frame,
                Ok(None) => return Ok(()),
                Err(error) => {
                    report.damage = Some(error.downcast::<glreel_stream::Error>()?.to_string());
                    return Ok(());
                }
            };
            report.frames += 1;
            progress.set(report.frames);
            if let Some(folder) = folder.filter(|_| frames.is_none_or(|frames| frames.contains(frame))) {
                let replayer = session.replayer_mut();
                if let Some(picture) = is_offscreen.then(|| report.keep(frame, replayer.offscreen_picture())).flatten()
                {
                    encoders.run(picture.rgb.len(), move || folder.write_framebuffer(frame, &picture))?;
                }
                if let Some(picture) = report.keep(frame, replayer.picture()) {
                    encoders.run(picture.rgb.len(), move || folder.write(frame, &picture))?;
                    report.written += 1;
                }
            }
            if frame == last {
                return Ok(());
            }
        }
    })?;
    session.finish();
    let replayer = session.replayer();
    report.calls = count_before(&process.call_numbers(), session.next_call().0);
    report.verified = Some(replayer.verified()).filter(|&count| count > 0 || must_verify);
    Ok((report.with_findings_of(replayer), process.digests() > 0 && !replayer.is_on_captured_driver()))
}
