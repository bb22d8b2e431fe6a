//! What the worker is to show, and the place where its threads find the latest request.

use std::sync::{Mutex, PoisonError, atomic::AtomicU64, atomic::Ordering::SeqCst};

use glreel_replay::Options;
use glreel_stream::{CallNumber, FrameNumber, Process};
use serde::{Deserialize, Serialize};

use super::{buffers::BufferRange, images::ImageKey, messages::PickedPixel, messages::Update};
use crate::{Capture, overlay::Overlay, probe::Invocation, worker::Sender};

/// A selection whose call has been found in the frame's list.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Target {
    pub frame: FrameNumber,
    pub call: CallNumber,
    /// Whether the call draws, or is a part of a primitive.
    pub is_draw: bool,
    /// How many of the frame's calls there are up to and including `call`.
    pub calls: usize,
    /// How many of those are replayed. GL reads nothing back within a primitive, and has drawn none of it yet.
    pub readable_calls: usize,
    pub image: Option<ImageKey>,
    pub picked: Option<PickedPixel>,
    pub buffer: Option<BufferRange>,
    pub overlay: Option<Overlay>,
    pub probe: Option<Invocation>,
    pub with_inputs: bool,
    pub with_explanation: bool,
    /// The call at which an earlier worker crashed, unless that is in a later frame.
    pub crash: Option<CallNumber>,
}

/// What all the threads of a worker have in common.
pub struct Shared {
    pub capture: Capture,
    pub process: Process,
    pub options: Options,
    events: Sender,
    latest: Mutex<Target>,
    /// How many targets have come, and the frame of the latest. Both are read for every record, so they take no lock.
    serial: AtomicU64,
    frame: AtomicU64,
}

impl Shared {
    pub fn new(capture: Capture, process: Process, options: Options, events: Sender) -> Self {
        let (latest, serial, frame) = Default::default();
        Self { capture, process, options, events, latest, serial, frame }
    }

    pub fn send(&self, update: Update) {
        self.events.event(&update);
    }

    pub fn set_target(&self, target: Target) {
        self.frame.store(target.frame.0, SeqCst);
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = target;
        self.serial.fetch_add(1, SeqCst);
    }

    pub fn target(&self) -> Target {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn serial(&self) -> u64 {
        self.serial.load(SeqCst)
    }

    pub fn is_selected(&self, frame: FrameNumber) -> bool {
        self.frame.load(SeqCst) == frame.0
    }
}
