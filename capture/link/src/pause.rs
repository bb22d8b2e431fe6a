//! What the library and the collector say to each other in a capture of chosen frames.
//!
//! The library puts [`Notice`]s among its records. After one that pauses, it serves [`Request`]s until it is resumed.

use glreel_stream::event::{ContextId, ContextRequest, SurfaceId};
use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// How the library records. In a capture of the whole run, it is empty.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Mode: u8 {
        /// The collector follows the records with a model, and may ask for a pause.
        const CHOOSING = 1;
        /// No frame is being kept, so what a snapshot can read from the driver is left out.
        const WAITING = 1 << 1;
        /// A snapshot is wanted soon, and has to come before anything begins that it cannot hold half of.
        const ARMED = 1 << 2;
        /// Every frame and readback gets a digest.
        const DIGESTS = 1 << 3;
        /// The frame of the next GL error gets a digest, and ends in a pause.
        const AWAITS_ERROR = 1 << 4;
        /// Like [`Self::ARMED`], but only for a transform feedback or a selection, which may last for many frames.
        const WARY = 1 << 5;
        /// Every thread has to stop at its next call. Only the library sets this.
        const STOPPING = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notice {
    Paused(Reason),
    /// The thread's next call is one that the journal has questions about. [`Reason::Asked`] follows it.
    Asking,
    /// The program has triggered a frame.
    Marker,
    /// The next call deletes this buffer, which this vertex array of ours holds until it is released.
    Held {
        buffer: u32,
        array: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// A frame has ended. If that was at a swap, the real swap is yet to be made.
    FrameEnd,
    /// The library is [`Mode::ARMED`], and something is about to begin.
    Beginning,
    /// This program is in use and about to be linked again. A link that fails hides its uniforms.
    Relink(u32),
    Asked,
}

/// The reply to each is named where there is one.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Gives [`Stopped`].
    StopOthers,
    /// Readies the library to record every call, for a file that starts now. Gives `()`.
    Record,
    /// Has the thread that stopped in this context serve from now on, or with none, the one that paused.
    HandOver(Option<ContextId>),
    /// Makes a context on the display of one of the program's. Gives its number, if the driver made it.
    Create { like: ContextId, shares: bool, request: ContextRequest },
    /// Gives whether the context is current now.
    Enter(Target),
    /// The bytes of each input follow. If `replies`, it gives a [`Returned`], and the bytes of each output follow that.
    Call { cmd: u16, arguments: Vec<Argument>, replies: bool },
    /// Gives whether the memory can be read, and then its bytes.
    Read { address: u64, len: u64 },
    /// Deletes the array of a [`Notice::Held`]. This is the one request that may also come outside a pause.
    Release { context: ContextId, array: u32 },
    /// Gives each thread its own context again, and destroys those that were created. A new [`Mode`] is as bits.
    Resume(Option<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Program(ContextId),
    Own { number: u32, surface: Option<SurfaceId> },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stopped {
    /// The contexts whose threads have stopped in a hook, and can serve. Other threads are making no GL calls.
    pub parked: Vec<ContextId>,
    /// The contexts of those other threads that have work which was never flushed, and so cannot be seen.
    pub unflushed: Vec<ContextId>,
    /// How many calls have been left out of the records since this was last told.
    pub skipped: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Argument {
    Value(u64),
    Input(u64),
    /// An array of one pointer, to an input of this length.
    Text(u64),
    Output(u64),
    /// The output of a getter, which writes no more than this. Only what it wrote comes back.
    Answer(u64),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Returned {
    /// With the length of each output. A string that the call returned counts as the last of them.
    Done {
        result: u64,
        outputs: Vec<u64>,
    },
    OutOfMemory,
}

impl Notice {
    pub fn to_bytes(self) -> Vec<u8> {
        rmp_serde::to_vec(&self).expect("it holds only numbers")
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        rmp_serde::from_slice(bytes).ok()
    }
}
