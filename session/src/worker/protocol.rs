//! The messages between a worker and its parent. Each has a head that says what it is, and a body.

use std::sync::{Arc, Mutex};
use std::{ffi::OsString, fs::File, io, ops::Deref, path::Path};

use anyhow::Result;
use glreel_os::child::Channel;
use glreel_stream::FrameEnd;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::capture::Capture;

/// A path in a message. Serde refuses a `PathBuf` that is not Unicode.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OsPath(OsString);

impl<T: AsRef<Path> + ?Sized> From<&T> for OsPath {
    fn from(path: &T) -> Self {
        Self(path.as_ref().into())
    }
}

impl Deref for OsPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// It comes with a capture's file, so that a trace is converted only once.
#[derive(Serialize, Deserialize)]
pub struct Open {
    pub path: OsPath,
    pub process: Option<(usize, FrameEnd)>,
}

impl Open {
    pub fn of(capture: &Capture) -> Self {
        let process = capture.process_number().zip(capture.process().ok().map(|process| process.frame_end()));
        Self { path: capture.path().into(), process }
    }
}

/// The head of a worker's message. That of a parent's is the name of the request.
#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Event,
    Answer,
    Error,
}

pub struct Message {
    bytes: Vec<u8>,
    pub file: Option<File>,
}

impl Message {
    pub fn head<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(rmp_serde::from_slice::<(T, IgnoredAny)>(&self.bytes)?.0)
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(rmp_serde::from_slice::<(IgnoredAny, T)>(&self.bytes)?.1)
    }
}

/// One end of the channel, through which any thread may send.
#[derive(Clone)]
pub struct Sender(Arc<(Channel, Mutex<()>)>);

impl Sender {
    pub(super) fn new(channel: Channel) -> Self {
        Self(Arc::new((channel, Mutex::default())))
    }

    pub(super) fn channel(&self) -> &Channel {
        &self.0.0
    }

    pub(super) fn send(&self, head: impl Serialize, body: &impl Serialize, file: Option<&File>) {
        let bytes = rmp_serde::to_vec_named(&(head, body)).expect("every message can be encoded");
        let _turn = self.0.1.lock();
        // If the worker has gone, the wait for its answer tells why. If the parent has, the worker is about to end.
        let _ = self.channel().send(&bytes, file);
    }

    pub(super) fn receive(&self) -> io::Result<Message> {
        self.channel().receive().map(|(bytes, file)| Message { bytes, file })
    }

    /// In a worker, this sends an event of the request that is being served.
    pub fn event(&self, event: &impl Serialize) {
        self.send(Outcome::Event, event, None);
    }
}
