//! Has a worker for each side, and asks both at once.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anyhow::Result;
use glreel_replay::Options;
use serde::Serialize;

use crate::worker::{Crash, Request, Setup, Timeout, Worker};
use crate::{Capture, Stop};

pub const NAMES: [&str; 2] = ["A", "B"];

/// What one side replays, and on which driver.
pub struct Side {
    pub capture: Capture,
    pub environment: Vec<(String, String)>,
    pub options: Options,
}

/// A crash or a hang, which is a finding and no error of ours.
#[derive(Debug, Serialize, thiserror::Error)]
pub struct Failure {
    side: &'static str,
    what: String,
    /// `None` if the side was still opening its driver.
    call: Option<u64>,
    /// Whether the side was in the set-up that a cut has before that call.
    in_set_up: bool,
    pub text: Option<String>,
    pub last_words: Option<String>,
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {} ", self.side, self.what)?;
        match self.call {
            Some(call) if self.in_set_up => write!(out, "in the set-up before call {call}"),
            Some(call) => write!(out, "at call {call}"),
            None => write!(out, "while it opened its driver"),
        }
    }
}

pub struct Pair<'a> {
    sides: &'a [Side; 2],
    workers: [Worker; 2],
    timeout: Duration,
}

impl<'a> Pair<'a> {
    pub fn start(sides: &'a [Side; 2], timeout: Duration) -> Result<Self> {
        let [a, b] = sides.each_ref().map(|side| {
            let mut setup = Setup::quiet("bisect-side");
            (setup.launch.environment, setup.timeout) = (side.environment.clone(), Timeout::Stalled(timeout));
            setup.start(Some(&side.capture))
        });
        Ok(Self { sides, workers: [a?, b?], timeout })
    }

    pub fn ask<R: Request>(&mut self, request: &R) -> Result<[R::Answer; 2]> {
        self.ask_each([request; 2])
    }

    pub fn ask_each<R: Request>(&mut self, requests: [&R; 2]) -> Result<[R::Answer; 2]> {
        self.workers.iter_mut().zip(requests).for_each(|(worker, request)| worker.send(request, None));
        let mut answer =
            |side: usize| self.workers[side].answer::<R>(&mut |_| Ok(())).map_err(|error| self.explain(side, error));
        Ok([answer(0)?, answer(1)?])
    }

    fn explain(&self, side: usize, error: anyhow::Error) -> anyhow::Error {
        let Crash { status, call, mut log, .. } = match error.downcast() {
            Ok(crash) => crash,
            Err(error) => return error.context(format!("side {}", NAMES[side])),
        };
        let what = status.map_or(format!("hung for {} s", self.timeout.as_secs()), |it| format!("crashed with {it}"));
        let text = call.filter(|&(_, in_set_up)| !in_set_up).and_then(|(call, _)| {
            Stop::Before(call).read(self.sides[side].capture.process().ok()?, &mut |_| ()).ok()?.before
        });
        let (in_set_up, call) = (call.is_some_and(|call| call.1), call.map(|(call, _)| call.0));
        Failure { side: NAMES[side], what, call, in_set_up, text, last_words: log.pop() }.into()
    }
}
