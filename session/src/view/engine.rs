//! The worker's thread that shows the latest target: the image, the state and the thumbnails, in that order. It skips
//! what it has sent already, so it can drop everything for a newer target and lose nothing.

use std::time::{Duration, Instant};
use std::{panic, panic::AssertUnwindSafe, sync::Arc, thread, thread::Thread};

use anyhow::Result;
use glreel_inspect::StoredImage;
use glreel_os::process::exit_at_once;
use glreel_pixels::Thumbnail;
use glreel_replay::Options;
use glreel_stream::CallNumber;
use serde::{Deserialize, Serialize};

use super::buffers::{self, BufferRange};
use super::target::{Shared, Target};
use super::{analyses::Analyses, images::ImageKey, messages::CallDetails, messages::Update, picture, resources};
use super::{snapshots::FrameSource, snapshots::Snapshots, state::StateDiffer, stepper::Stepper};
use crate::{text::Inert, warnings, worker::Host, worker::Request};

/// A step shorter than this is finished even if it is outdated, so that a key held down keeps the picture moving.
const PATIENCE: Duration = Duration::from_millis(200);
/// The exit status of any Rust program that panics.
const PANICKED: i32 = 101;

/// This request is answered at once, and its updates follow until the next one comes.
#[derive(Serialize, Deserialize)]
pub struct Show {
    pub options: Options,
    /// `None` ends the worker.
    pub target: Option<Target>,
}

/// What the worker keeps between requests.
struct Running(Arc<Shared>, Thread);

impl Drop for Running {
    /// The window has closed. Other threads may be inside the driver, which `exit` would tear down beneath them.
    fn drop(&mut self) {
        exit_at_once(0);
    }
}

impl Request for Show {
    type Event = Update;
    type Answer = ();

    fn serve(self, host: &mut Host) -> Result<()> {
        let Some(target) = self.target else { exit_at_once(0) };
        if host.kept::<Running>().is_err() {
            let capture = host.capture()?;
            let process = capture.process()?.clone();
            let shared = Arc::new(Shared::new(capture, process, self.options, host.events.clone()));
            let own = shared.clone();
            let engine = thread::spawn(move || {
                let _ = panic::catch_unwind(AssertUnwindSafe(|| Engine::new(own).run()));
                exit_at_once(PANICKED)
            });
            host.keep(Running(shared, engine.thread().clone()));
        }
        let Running(shared, engine) = host.kept()?;
        shared.set_target(target);
        engine.unpark();
        Ok(())
    }
}

/// What the window has of the selected call.
#[derive(Default)]
struct Sent {
    call: Option<CallNumber>,
    /// The image that was asked for, once it is sent.
    image: Option<Option<ImageKey>>,
    buffer: Option<BufferRange>,
    /// Once the details are sent, the images that still need a thumbnail, last first.
    thumbnails: Option<Vec<StoredImage>>,
}

struct Engine {
    shared: Arc<Shared>,
    snapshots: Snapshots,
    stepper: Option<Stepper>,
    analyses: Analyses,
    state: StateDiffer,
    sent: Sent,
}

impl Engine {
    fn new(shared: Arc<Shared>) -> Self {
        let ((stepper, state, sent), analyses) = (Default::default(), Analyses::new(&shared));
        Self { snapshots: Snapshots::new(shared.clone()), shared, stepper, analyses, state, sent }
    }

    fn run(mut self) {
        let shared = self.shared.clone();
        loop {
            thread::park();
            let serial = shared.serial();
            if serial > 0
                && let Err(error) = self.show(&shared.target(), &|| shared.serial() == serial)
            {
                (self.stepper, self.sent) = Default::default();
                shared.send(Update::Failure(Inert(format_args!("{error:#}")).to_string()));
                shared.send(Update::Status(String::new()));
            }
            // Waiting on a channel may have used up the wake-up of a newer target.
            if shared.serial() != serial || self.snapshots.has_new_verdict() {
                thread::current().unpark();
            }
        }
    }

    /// Brings the replay to just after so many of the frame's calls. False if a newer target came first.
    fn go_to(&mut self, source: &Arc<FrameSource>, calls: usize, is_latest: &dyn Fn() -> bool) -> Result<bool> {
        let started = Instant::now();
        if self.stepper.take_if(|stepper| !Arc::ptr_eq(&stepper.source, source)).is_some() {
            self.sent = Sent::default();
        }
        self.stepper.take_if(|stepper| stepper.calls_done > calls);
        let stepper = match &mut self.stepper {
            Some(stepper) => stepper,
            none => none.insert(Stepper::new(source.clone(), self.shared.options.clone())?),
        };
        if stepper.calls_done < calls {
            self.shared.send(Update::Status("Replaying".to_owned()));
        }
        stepper.advance(calls, &|| is_latest() || started.elapsed() < PATIENCE)
    }

    fn show(&mut self, target: &Target, is_latest: &dyn Fn() -> bool) -> Result<()> {
        let Some(source) = self.snapshots.source(target) else { return Ok(()) };
        if !self.go_to(&source, target.readable_calls, is_latest)? {
            return Ok(());
        }
        let (call, shared, Some(stepper)) = (target.call, &*self.shared, &self.stepper) else { return Ok(()) };
        if self.sent.call != Some(call) {
            self.sent = Sent { call: Some(call), ..Sent::default() };
        }
        if self.sent.image.replace(target.image.clone()) != self.sent.image {
            shared.send(Update::Image(picture::read(stepper, target.image.as_ref(), call)));
        }
        if let Some(range) = target.buffer.as_ref().filter(|_| self.sent.buffer != target.buffer) {
            shared.send(Update::Buffer(buffers::read(&stepper.session, range, call)));
            self.sent.buffer = Some(range.clone());
        }
        if self.sent.thumbnails.is_none() {
            let (groups, thumbnails) = resources::groups(stepper);
            let targets = resources::attached(&stepper.targets());
            let inputs = stepper.context().map(|it| resources::links(stepper, it.bindings())).unwrap_or_default();
            let model = stepper.model_after(target.calls)?;
            let (since, objects, programs) = self.state.describe(stepper, model, call);
            let (warnings, buffers) = (warnings(shared, stepper), buffers::list(stepper.session.model()));
            let details = CallDetails { call, since, targets, inputs, groups, buffers, objects, programs, warnings };
            shared.send(Update::Details(details));
            self.sent.thumbnails = Some(thumbnails.into_iter().rev().collect());
        }
        self.analyses.ask(target, &source);
        let driver = stepper.session.replayer().driver();
        shared.send(Update::Status(format!("{} on {}", source.describe(), Inert(driver))));
        while is_latest() {
            let Some(image) = self.sent.thumbnails.as_mut().and_then(Vec::pop) else {
                self.snapshots.verify(&source);
                break;
            };
            let thumbnail = stepper.session.read_image(&image).map(|values| Thumbnail::icon(&values));
            shared.send(Update::Thumbnail(call, (&image).into(), thumbnail.map_err(|error| error.to_string())));
        }
        Ok(())
    }
}

fn warnings(shared: &Shared, stepper: &Stepper) -> Vec<String> {
    let damage = shared.capture.damage().map(|damage| format!("{damage}; only what comes before was read"));
    let diagnostics = stepper.session.diagnostics().iter().map(ToString::to_string);
    let doubts = warnings::doubts(stepper.session.model()).into_iter().map(|doubt| doubt.to_string());
    let fallback = stepper.source.fallback.iter().map(|why| format!("each step back replays from the start, as {why}"));
    let all = damage.into_iter().chain(fallback).chain(diagnostics).chain(doubts);
    all.map(|warning| Inert(warning).to_string()).collect()
}
