//! Stands in for apitrace's replayer.

mod call_set;
pub(crate) mod player;

use std::{ops::ControlFlow, path::Path};

use anyhow::Result;
use glreel_os::files::whole;
use glreel_replay::{Options, Picture};
use glreel_stream::{CallNumber, Record};
use serde::{Deserialize, Serialize};

use crate::worker::{Host, OsPath, Request};
use crate::{Session, console::note, png, warnings};
pub use call_set::CallSet;
use player::Player;

#[derive(Serialize, Deserialize)]
pub struct Retrace {
    /// The calls to take pictures at. The replay ends at the last of them.
    pub snapshots: Option<CallSet>,
    /// The start of each picture's path.
    pub prefix: OsPath,
    /// Whether pictures are named by their calls, or else counted from 0.
    pub call_numbers: bool,
    pub force_back_buffer: bool,
    /// How many more times to replay the last frame.
    pub loops: u64,
    pub options: Options,
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub frames: u64,
    pub seconds: f64,
}

impl Retrace {
    fn write(&self, number: u64, picture: Picture, input: &Path) -> Result<OsPath> {
        let mut name = self.prefix.as_os_str().to_owned();
        name.push(format!("{number:010}.png"));
        let path = OsPath::from(&name);
        path.parent().map_or(Ok(()), whole::create_folder)?;
        png::write_picture(&path, input, &picture, None).map(|()| path)
    }
}

impl Request for Retrace {
    /// A picture that has been written.
    type Event = OsPath;
    type Answer = Timing;

    fn serve(mut self, host: &mut Host) -> Result<Timing> {
        let capture = host.capture()?;
        self.options.skip_digests = true;
        // Like apitrace's count, `taken` includes the calls with no picture.
        let (mut player, mut taken) = (Player::new(capture.process()?, self.options.clone())?, 0);
        note(format_args!("note: replaying on {}", player.session.replayer().driver()));
        let mut after = |session: &mut Session, record: &Record| {
            let Some(calls) = self.snapshots.as_ref().filter(|calls| calls.contains(record)) else {
                return Ok(ControlFlow::Continue(()));
            };
            let CallNumber(call) = record.place().call;
            let number = if self.call_numbers { call } else { taken };
            match player::picture(session, record, self.force_back_buffer) {
                Ok(picture) => host.events.event(&self.write(number, picture, capture.path())?),
                Err(reason) => note(format_args!("warning: call {call} has no picture: {reason}")),
            }
            taken += 1;
            Ok(if call >= calls.last() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        if player.play(&mut after)?.is_continue() && self.loops > 0 {
            if !player.ends_with_swap() {
                note(
                    "warning: the trace does not end with a swap, so as in apitrace --loop repeats only the calls after \
                     its last one; `glreel replay --frames last --loop N` repeats a whole frame",
                );
            }
            player.repeat_last_frame(self.loops, &mut after)?;
        }
        let seconds = player.finish().as_secs_f64();
        warnings::tell_diagnostics(capture.process()?, player.session.diagnostics());
        Ok(Timing { frames: player.frames, seconds })
    }
}
