//! Runs the driver in a process of its own, so that its crash or hang ends nothing else and is told with its call.
//!
//! There is one protocol. The parent sends a [`Request`], and the worker sends any number of events and then the
//! answer. Each message is MessagePack.

mod host;
mod protocol;
mod status;

use std::ffi::OsString;
use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};
use std::{fs::File, process::ExitStatus};

use anyhow::{Context, Result, anyhow};
use glreel_os::child::{Child, Launch};
use glreel_os::files::in_memory;
use glreel_stream::CallNumber;

use crate::{capture::Capture, checkpoints::SIZE_VARIABLE, console::note};
pub use host::{Handler, Host, Request, serve};
use protocol::{Open, Outcome};
pub use protocol::{OsPath, Sender};
pub(crate) use status::AtCheckpoint;
use status::SharedStatus;

/// The hidden command of the binary that calls [`crate::serve`].
pub const COMMAND: &str = "worker";
/// How long an idle worker may take to end, which lets a driver write out its caches.
const EXIT_TIME: Duration = Duration::from_secs(5);

/// A worker that has died or hung.
#[derive(Debug)]
pub struct Crash {
    /// `None` if it took too long, and was killed.
    pub status: Option<ExitStatus>,
    /// The cause, the call and a next step, if the worker could tell them as it died.
    pub diagnosis: Option<String>,
    /// Such as ` in call 5 (glClear, frame 1)`. It is empty if no replay was under way.
    pub position: String,
    /// The call, and whether the replay was still in the set-up before it.
    pub call: Option<(CallNumber, bool)>,
    /// The last lines of its log, with the diagnosis.
    pub log: Vec<String>,
}

impl Display for Crash {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let position = &self.position;
        match (&self.diagnosis, self.status) {
            (Some(diagnosis), _) => out.write_str(diagnosis),
            (_, None) => write!(out, "the replay hung{position}; try another --device"),
            (_, Some(status)) if status.code().is_some() => {
                write!(out, "the replay ended early with {status}{position}; what it printed may say why")
            }
            (_, Some(status)) => write!(
                out,
                "the replay was killed by {status}{position}; unless you sent that, check whether memory ran out"
            ),
        }
    }
}

impl std::error::Error for Crash {}

/// How long a worker is waited for.
#[derive(Clone, Copy, Default)]
pub enum Timeout {
    #[default]
    Never,
    At(Instant),
    /// Until it has spent this long on one record, or on one step that [`Host::beat`] counts.
    Stalled(Duration),
}

/// How a worker is started.
#[derive(Clone, Default)]
pub struct Setup {
    pub launch: Launch,
    pub timeout: Timeout,
}

impl Setup {
    /// The purpose is what `ps` shows.
    pub fn new(purpose: &str) -> Self {
        let arguments = [COMMAND, purpose].map(OsString::from).into();
        Self { launch: Launch { arguments, ..Launch::default() }, timeout: Timeout::Never }
    }

    /// What the worker prints is kept for a [`Crash`], and not shown.
    pub fn quiet(purpose: &str) -> Self {
        let mut setup = Self::new(purpose);
        setup.launch.keeps_log = true;
        setup
    }

    /// The calling thread has to last as long as the worker. A capture becomes its [`Host::capture`].
    pub fn start(&self, capture: Option<&Capture>) -> Result<Worker> {
        let start = || {
            let (file, mut launch) = (in_memory("glreel-status")?, self.launch.clone());
            launch.arguments.extend(capture.map(|capture| capture.path().into()));
            let (status, (child, channel)) = (SharedStatus::map(&file)?, launch.start()?);
            std::io::Result::Ok((file, status, child, Sender::new(channel)))
        };
        let (file, status, child, sender) = start().context("cannot start the process that replays")?;
        sender.send("status", &(), Some(&file));
        sender.send("capture", &capture.map(Open::of), capture.map(|capture| capture.reel().file()));
        Ok(Worker { child, sender, status, timeout: self.timeout, is_idle: false })
    }
}

/// What a worker sends back for a request.
pub enum Reply<R: Request> {
    Event(R::Event),
    Answer(R::Answer),
}

pub struct Worker {
    child: Child,
    sender: Sender,
    status: SharedStatus,
    timeout: Timeout,
    is_idle: bool,
}

/// Has a new worker serve one request about a capture.
pub fn ask<R: Request>(purpose: &str, capture: &Capture, request: &R) -> Result<R::Answer> {
    let mut setup = Setup::new(purpose);
    let mut worker = setup.start(Some(capture))?;
    match worker.ask(request) {
        Err(error) if error.is::<Crash>() && worker.status.is_at_checkpoint() => {
            note("note: the replay failed at a checkpoint, and so begins again without any");
            setup.launch.environment.push((SIZE_VARIABLE.to_owned(), "0".to_owned()));
            setup.start(Some(capture))?.ask(request)
        }
        answer => answer,
    }
}

impl Sender {
    /// Sends a request without waiting. A file becomes the worker's [`Host::file`].
    pub fn request<R: Request>(&self, request: &R, file: Option<&File>) {
        self.send(Handler::name_of::<R>(), request, file);
    }
}

impl Worker {
    /// For another thread, which sends requests while this one waits in [`Self::receive`].
    pub fn sender(&self) -> Sender {
        self.sender.clone()
    }

    /// Sends a request without waiting, so that several workers can be busy at once.
    pub fn send<R: Request>(&mut self, request: &R, file: Option<&File>) {
        self.is_idle = false;
        self.sender.request(request, file);
    }

    /// The error is the request's own, or else a [`Crash`].
    pub fn receive<R: Request>(&mut self) -> Result<Reply<R>> {
        if !self.wait() {
            return Err(self.crash(None).into());
        }
        let Ok(message) = self.sender.receive() else {
            let status = self.child.wait()?;
            return Err(self.crash(Some(status)).into());
        };
        let outcome: Outcome = message.head()?;
        self.is_idle = !matches!(outcome, Outcome::Event);
        match outcome {
            Outcome::Event => message.body().map(Reply::Event),
            Outcome::Answer => message.body().map(Reply::Answer),
            Outcome::Error => Err(anyhow!(message.body::<String>()?)),
        }
    }

    /// Waits for the answer to the request that was sent.
    pub fn answer<R: Request>(&mut self, on_event: &mut dyn FnMut(R::Event) -> Result<()>) -> Result<R::Answer> {
        loop {
            match self.receive::<R>()? {
                Reply::Event(event) => on_event(event)?,
                Reply::Answer(answer) => return Ok(answer),
            }
        }
    }

    /// Sends a request and waits for its answer.
    pub fn ask<R: Request>(&mut self, request: &R) -> Result<R::Answer> {
        self.send(request, None);
        self.answer::<R>(&mut |_| Ok(()))
    }

    /// The last lines that a quiet worker printed.
    pub fn log(&self) -> Vec<String> {
        self.child.log()
    }

    /// Tells whether a message came in time.
    fn wait(&self) -> bool {
        loop {
            let steps = self.status.steps();
            let has_come = self.sender.channel().wait(match self.timeout {
                Timeout::Never => None,
                Timeout::At(deadline) => Some(deadline.saturating_duration_since(Instant::now())),
                Timeout::Stalled(patience) => Some(patience),
            });
            if has_come || matches!(self.timeout, Timeout::At(_)) || self.status.steps() == steps {
                return has_come;
            }
        }
    }

    fn crash(&self, status: Option<ExitStatus>) -> Crash {
        let (diagnosis, mut log) = (self.status.diagnosis(), self.log());
        log.extend(diagnosis.iter().map(|diagnosis| format!("glreel: {diagnosis}")));
        Crash { status, diagnosis, position: self.status.position(), call: self.status.call(), log }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.is_idle {
            self.sender.channel().close();
            self.sender.channel().wait(Some(EXIT_TIME));
        }
    }
}
