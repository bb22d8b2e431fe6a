//! What a capture of chosen frames tells its user while the program runs.

use std::{io, ops::Range, sync::mpsc::Receiver, time::Duration};

use glreel_gl_api::Cmd;
use glreel_inspect::snapshot::Shortfall;
use glreel_os::files::Draft;
use glreel_stream::{CallNumber, FrameEnd};

pub enum News {
    /// A trigger has chosen this frame.
    Keeping(u64),
    FirstError {
        cmd: Cmd,
        call: CallNumber,
        frame: u64,
    },
    /// These wanted frames cannot be had, for this reason.
    Missed(Range<u64>, &'static str),
    /// The program has ended after so many whole frames, with wanted ones still to come.
    EndedEarly(u64),
    Delivery(Delivery),
}

/// What goes into one output.
pub struct Delivery {
    pub pieces: Vec<Piece>,
    pub frame_end: FrameEnd,
}

/// Consecutive frames. The last may be one that never ended.
pub struct Piece {
    pub frames: Range<u64>,
    pub recording: Recording,
    /// The same frames after an earlier snapshot, in case the other proves to lack something.
    pub spare: Option<Recording>,
}

pub struct Recording {
    pub(super) file: Receiver<io::Result<Draft>>,
    /// If not, it starts earlier, and the frames have to be cut out of it.
    pub starts_with_frames: bool,
    /// How long the program stood still for the snapshot.
    pub pause: Duration,
    pub shortfalls: Vec<Shortfall>,
}

impl Recording {
    /// Waits until the file is whole. This can be done once.
    pub fn file(&self) -> io::Result<Draft> {
        self.file.recv().map_err(|_| io::Error::other("the thread that writes it has failed"))?
    }
}
