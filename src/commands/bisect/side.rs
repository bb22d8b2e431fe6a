//! Starts one side in a process of its own, asks it questions, and notices when it crashes or hangs.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use rustix::fs::{MemfdFlags, memfd_create};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pulse::Pulse;
use super::wire::{self, Contents, Request, Setup};
use crate::subprocess::{self, Log};

/// How to run one side.
#[derive(Clone)]
pub struct Plan {
    pub name: &'static str,
    pub file: PathBuf,
    pub environment: Vec<(String, String)>,
    pub setup: Setup,
    pub patience: Duration,
}

/// A crash or a hang, which is a finding and no error of ours.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub side: &'static str,
    pub what: String,
    /// None if it was still opening its driver.
    pub call: Option<u64>,
    /// Whether it was in the set-up that a cut has before that call.
    pub in_set_up: bool,
    pub text: Option<String>,
    pub last_words: Option<String>,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {} ", self.side, self.what)?;
        match self.call {
            Some(call) if self.in_set_up => write!(out, "in the set-up before call {call}"),
            Some(call) => write!(out, "at call {call}"),
            None => write!(out, "while it opened its driver"),
        }
    }
}

impl std::error::Error for Failure {}

pub struct Side {
    name: &'static str,
    child: Child,
    socket: BufReader<UnixStream>,
    pulse: Pulse,
    log: Log,
    patience: Duration,
}

impl Side {
    pub fn start(plan: &Plan) -> Result<Self> {
        // A driver's debug output goes to stdout too, so the talk has a socket, given as stdin.
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(plan.patience))?;
        // The side inherits it.
        let pulse_file = File::from(memfd_create("glreel-pulse", MemfdFlags::empty())?);
        let (pulse, log) = (Pulse::map(&pulse_file)?, Log::new()?);
        let mut command = subprocess::command("bisect-side");
        command.arg("--").arg(&plan.file).arg(format!("/proc/self/fd/{}", pulse_file.as_raw_fd()));
        command.envs(plan.environment.clone());
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(log.writer()?);
        let child = command.spawn().with_context(|| format!("cannot start side {}", plan.name))?;
        let (name, patience, socket) = (plan.name, plan.patience, BufReader::new(ours));
        let side = Self { name, child, socket, pulse, log, patience };
        side.ask(&plan.setup);
        Ok(side)
    }

    /// Does not wait, so that both sides can work at once.
    pub fn ask(&self, request: &impl Serialize) {
        // If the side has gone, the wait for its answer tells why.
        let _ = wire::send(self.socket.get_ref(), request);
    }

    pub fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let beats = self.pulse.signs().beats.load(Relaxed);
            match self.socket.fill_buf().map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock) if self.pulse.signs().beats.load(Relaxed) == beats => {
                    return Err(self.failure(format!("hung for {} s", self.patience.as_secs())).into());
                }
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => return wire::receive(&mut self.socket).ok().flatten().ok_or_else(|| self.ended()),
            }
        }
    }

    /// The answer to [`Request::Read`].
    pub fn contents(&mut self) -> Result<Contents> {
        let mut contents: Contents = self.answer()?;
        contents.bytes = vec![0; contents.len];
        self.socket.read_exact(&mut contents.bytes).map_err(|_| self.ended())?;
        Ok(contents)
    }

    fn failure(&self, what: String) -> Failure {
        // The cause stands without the log.
        let last_words = self.log.last_lines().unwrap_or_default().pop();
        let signs = self.pulse.signs();
        let (call, in_set_up) = (signs.call.load(Relaxed).checked_sub(1), signs.set_up.load(Relaxed) != 0);
        Failure { side: self.name, what, call, in_set_up, text: None, last_words }
    }

    fn ended(&mut self) -> Error {
        // One that has only stopped making sense ends once its socket does.
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        let status = match self.child.wait() {
            Ok(status) => status,
            Err(error) => return error.into(),
        };
        let failure = self.failure(format!("crashed with {status}"));
        match failure.last_words.as_deref().and_then(|words| words.strip_prefix("glreel: ")) {
            Some(cause) if status.code() == Some(2) => anyhow!("side {}: {cause}", self.name),
            _ => failure.into(),
        }
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        // It holds nothing that needs an orderly end, and may have hung.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Pair(pub [Side; 2]);

impl Pair {
    pub fn both<T>(&mut self, request: &Request, answer: impl Fn(&mut Side) -> Result<T>) -> Result<[T; 2]> {
        let [a, b] = &mut self.0;
        a.ask(request);
        b.ask(request);
        Ok([answer(a)?, answer(b)?])
    }
}
