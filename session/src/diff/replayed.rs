//! Replays a capture for its frames and resources. Each side has a worker, as a driver reads its settings only once.

use anyhow::{Context, Result};
use glreel_replay::Options;
use glreel_stream::FrameSet;
use serde::{Deserialize, Serialize};

use super::dump;
use super::item::{Item, Key};
use crate::comparison::image_of_picture;
use crate::console::note;
use crate::worker::{Host, Request, Sender};
use crate::{Session, Stop, caveats};

#[derive(Serialize, Deserialize)]
pub struct ReadImages {
    pub frames: Option<FrameSet>,
    /// Whether to send the picture of each frame, and all the resources after the last.
    pub pictures: bool,
    pub resources: bool,
    pub options: Options,
}

/// The driver and the warnings are known even after an error.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    pub driver: String,
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

impl Request for ReadImages {
    type Event = Item;
    type Answer = Replayed;

    fn serve(mut self, host: &mut Host) -> Result<Replayed> {
        let capture = host.capture()?;
        let process = capture.process()?;
        self.options.offscreen = glreel_replay::draws_only_offscreen(process);
        if self.options.offscreen {
            note(format_args!("{}: note: {}", capture.path().display(), caveats::ONLY_OFFSCREEN));
        }
        let open = if self.resources { Session::new } else { Session::for_pictures };
        let mut session = open(process, self.options.clone())?;
        let error = self.send(&mut session, &host.events).err().map(|error| format!("{error:#}"));
        let doubts =
            session.model().doubts().map(|(_, call)| format!("the tracked state may be wrong from call {call}"));
        let warnings = doubts.chain(session.diagnostics().iter().map(ToString::to_string)).collect();
        Ok(Replayed { driver: session.replayer().driver(), warnings, error })
    }
}

impl ReadImages {
    fn send(&self, session: &mut Session, events: &Sender) -> Result<()> {
        let held = session.process().frame_numbers();
        let frames = match &self.frames {
            Some(frames) => frames.resolve(&held)?,
            None => FrameSet::of(&held).context("nothing to compare: it has no whole frame")?,
        };
        session.seek_visiting(&Stop::EndOf(frames.last()), &mut |session, record| {
            let place = record.place();
            if place.ends_frame && self.pictures && frames.contains(place.frame) {
                let picture = session.replayer_mut().offscreen_picture().map_err(anyhow::Error::msg);
                let name = format!("frame-{:06}.png", place.frame.0);
                events.event(&Item::new(Key::Frame(place.frame.0), name, picture.and_then(image_of_picture)));
            }
            Ok(())
        })?;
        for (name, image) in dump::by_identity(session.images().images, |image| serde_json::json!(image)) {
            events.event(&Item::resource(name, session.read_image(&image)));
        }
        Ok(())
    }
}
