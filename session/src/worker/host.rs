//! The worker's side: it serves requests until its parent has no more.

use std::any::{Any, type_name};
use std::fs::File;

use anyhow::{Context, Result};
use glreel_os::child::Channel;
use glreel_stream::Reel;
use serde::{Serialize, de::DeserializeOwned};

use super::protocol::{Message, Open, Outcome, Sender};
use super::status::{SharedStatus, Status};
use crate::capture::Capture;

/// Work that needs the driver. Its [`Handler`] has to be among those that the worker serves.
pub trait Request: Serialize + DeserializeOwned {
    /// What it sends through [`Host::events`] on the way.
    type Event: Serialize + DeserializeOwned;
    type Answer: Serialize + DeserializeOwned;

    fn serve(self, host: &mut Host) -> Result<Self::Answer>;
}

pub struct Handler {
    name: fn() -> &'static str,
    serve: fn(&Message, &mut Host) -> Result<()>,
}

impl Handler {
    pub const fn of<R: Request>() -> Self {
        Self {
            name: Self::name_of::<R>,
            serve: |message, host| {
                let answer = message.body::<R>()?.serve(host)?;
                host.events.send(Outcome::Answer, &answer, None);
                Ok(())
            },
        }
    }

    /// Both ends are the same executable, so they agree on it.
    pub(super) fn name_of<R: Request>() -> &'static str {
        type_name::<R>()
    }
}

/// What a request is served with.
pub struct Host {
    pub events: Sender,
    /// The file that came with the request.
    pub file: Option<File>,
    capture: Result<Capture, String>,
    status: &'static Status,
    kept: Option<Box<dyn Any>>,
}

impl Host {
    /// The capture that the worker was started with.
    pub fn capture(&self) -> Result<Capture> {
        self.capture.clone().map_err(anyhow::Error::msg)
    }

    /// Keeps one value, such as a session, for later requests.
    pub fn keep(&mut self, value: impl Any) {
        self.kept = Some(Box::new(value));
    }

    pub fn kept<T: Any>(&mut self) -> Result<&mut T> {
        self.kept.as_mut().and_then(|kept| kept.downcast_mut()).context("the requests came in the wrong order")
    }

    /// Gives a function that tells the parent that the worker is not hung, for long work between two records.
    pub fn beat(&self) -> impl Fn() + use<> {
        let status = self.status;
        move || status.beat()
    }
}

fn open(mut message: Message) -> Result<Capture> {
    let (Open { path, process }, file) = message.body::<Option<_>>()?.zip(message.file.take()).context("no capture")?;
    let (process, frame_end) = process.unzip();
    Capture::from_reel(&path, Reel::from_file(file)?, process, frame_end)
}

pub fn serve(handlers: &[&[Handler]]) -> Result<()> {
    let start = || {
        let events = Sender::new(Channel::to_parent()?);
        let status = SharedStatus::map(&events.receive()?.file.context("no status")?)?.report_here();
        let capture = open(events.receive()?).map_err(|error| format!("{error:#}"));
        anyhow::Ok(Host { events, file: None, capture, status, kept: None })
    };
    let mut host = start().context("this command serves only glreel itself")?;
    while let Ok(mut message) = host.events.receive() {
        let name: String = message.head()?;
        let handler = handlers.iter().copied().flatten().find(|handler| (handler.name)() == name);
        host.file = message.file.take();
        if let Err(error) = (handler.with_context(|| format!("nothing serves {name}"))?.serve)(&message, &mut host) {
            host.events.send(Outcome::Error, &format!("{error:#}"), None);
        }
    }
    Ok(())
}
