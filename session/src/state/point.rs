//! The point that a report is about, and the last one at which a program still had its objects.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use glreel_gl_api::Traits;
use glreel_stream::{CallNumber, FrameNumber, Place, Process, Record, event::Event};
use serde::Serialize;

use crate::{Stop, Stopped, text::Shortened};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    End,
    EndOfFrame,
    AfterCall,
    BeforeCall,
    BeforeTeardown,
}

#[derive(Serialize)]
pub struct Point {
    kind: Kind,
    call: CallNumber,
    frame: FrameNumber,
    /// The text of the call, if it has yet to happen.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
    #[serde(skip)]
    pub place: Place,
}

impl Point {
    pub fn new(stop: &Stop, Stopped { place, before }: Stopped) -> Self {
        let kind = match stop {
            Stop::End => Kind::End,
            Stop::EndOf(_) => Kind::EndOfFrame,
            Stop::After(_) => Kind::AfterCall,
            Stop::Before(_) | Stop::BeforeMatch(_) | Stop::BeforeError => Kind::BeforeCall,
        };
        Self { kind, call: place.call, frame: place.frame, next: before, place }
    }

    /// The same point, where [`before_teardown`] chose it.
    pub fn of_teardown(self) -> Self {
        Self { kind: if self.kind == Kind::BeforeCall { Kind::BeforeTeardown } else { self.kind }, ..self }
    }

    pub fn calls_done(&self) -> u64 {
        self.call.0 + u64::from(self.next.is_none())
    }
}

impl Display for Point {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { kind, call, frame, next, .. } = self;
        let next = Shortened::call(next.as_deref().unwrap_or_default(), false);
        match kind {
            Kind::End => write!(out, "the end of the capture, after call {call}"),
            Kind::EndOfFrame => write!(out, "the end of frame {frame}, after call {call}"),
            Kind::AfterCall => write!(out, "just after call {call} in frame {frame}"),
            Kind::BeforeCall => write!(out, "just before call {call} in frame {frame}: {next}"),
            Kind::BeforeTeardown => write!(out, "just before call {call}, which begins the teardown: {next}"),
        }
    }
}

/// The first deletion after the program last made or drew anything, if it goes on to destroy a context.
pub fn before_teardown(process: &Process) -> Result<Stop> {
    let (mut first_deletion, mut destroys_context) = (None, false);
    Stop::End.read(process, &mut |record| {
        let (works, deletes) = match record {
            _ if record.place().set_up => (true, false),
            Record::Call(call) if !call.injected => {
                (call.cmd.is(Traits::CREATES | Traits::RENDER | Traits::DISPATCH), call.cmd.is(Traits::DELETES))
            }
            Record::Event(event) => {
                let destroys = matches!(event.event, Event::ContextDestroyed { .. });
                destroys_context |= destroys;
                let works = matches!(event.event, Event::ContextCreated { .. } | Event::Swap { .. });
                (works, (destroys || matches!(event.event, Event::SurfaceDestroyed { .. })) && event.function.is_some())
            }
            _ => (false, false),
        };
        if works {
            (first_deletion, destroys_context) = (None, false);
        } else if deletes {
            first_deletion.get_or_insert(record.place().call);
        }
    })?;
    Ok(first_deletion.filter(|_| destroys_context).map_or(Stop::End, Stop::Before))
}
