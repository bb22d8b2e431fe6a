//! The thread that fulfils the window's latest wish: the calls, the picture, the state and the thumbnails, in that
//! order. It skips what it has sent already, so it can drop everything for a newer wish and lose nothing.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glreel_replay::{Options, StoredImage};
use glreel_stream::{CallNumber, CaptureInfo, FrameNumber, Process};
use glreel_viewer::{Backend, ImageKey, Listing, Moment, Thumbnail, Update, Updates, Wish};

use super::history::Search;
use super::lister::Lister;
use super::snapshots::{Snapshots, Source};
use super::state::Describer;
use super::stepper::Stepper;
use super::{picture, resources};
use glreel_session::caveats;
use glreel_session::png;
use glreel_session::text::Inert;

/// A step shorter than this is finished even if it is outdated, so that a key held down keeps the picture moving.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Capture {
    pub process: Process,
    pub info: CaptureInfo,
    pub options: Options,
    /// Why the file is not whole.
    pub damage: Option<String>,
}

#[derive(Default)]
pub struct Wishes {
    latest: Mutex<Wish>,
    count: AtomicU64,
    frame: AtomicU64,
}

impl Wishes {
    pub fn is_for(&self, frame: FrameNumber) -> bool {
        self.frame.load(SeqCst) == frame.0
    }
}

/// The window's end.
pub struct Remote {
    wishes: Arc<Wishes>,
    engine: Thread,
    input: PathBuf,
}

impl Remote {
    pub fn start(capture: Capture, input: PathBuf, updates: Updates) -> Self {
        let wishes = Arc::<Wishes>::default();
        let shared = wishes.clone();
        let engine = thread::spawn(move || {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| Engine::new(capture, shared, updates.clone()).run()));
            updates.send(Update::Failure("glreel has failed, and the terminal says where; please report it".into()));
        });
        Self { wishes, engine: engine.thread().clone(), input }
    }
}

impl Backend for Remote {
    fn wish(&self, wish: Wish) {
        self.wishes.frame.store(wish.frame.0, SeqCst);
        *self.wishes.latest.lock().unwrap_or_else(PoisonError::into_inner) = wish;
        self.wishes.count.fetch_add(1, SeqCst);
        self.engine.unpark();
    }

    fn save(&self, path: &Path, size: [u32; 2], rgba: &[u8]) -> Result<()> {
        png::write_rgba(path, &self.input, size, rgba)
    }
}

/// What the window has of the selected call.
#[derive(Default)]
struct Sent {
    call: Option<CallNumber>,
    /// Which was wished for.
    picture: Option<Option<ImageKey>>,
    /// Once the moment is sent, the images that still need a thumbnail, last first.
    thumbnails: Option<Vec<StoredImage>>,
}

struct Engine {
    capture: Capture,
    wishes: Arc<Wishes>,
    updates: Updates,
    lister: Lister,
    listing: Option<Arc<Listing>>,
    snapshots: Snapshots,
    stepper: Option<Stepper>,
    search: Option<Search>,
    describer: Describer,
    sent: Sent,
}

impl Engine {
    fn new(capture: Capture, wishes: Arc<Wishes>, updates: Updates) -> Self {
        let snapshots = Snapshots::new(capture.clone(), wishes.clone(), updates.clone());
        let (lister, (listing, stepper, search, describer, sent)) = (Lister::new(&capture.process), Default::default());
        Self { capture, wishes, updates, lister, listing, snapshots, stepper, search, describer, sent }
    }

    fn run(mut self) {
        loop {
            thread::park();
            let (wishes, count) = (self.wishes.clone(), self.wishes.count.load(SeqCst));
            let wish = wishes.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
            // Waiting on a channel may have used up the wake-up of a newer wish.
            if count > 0
                && let Err(error) = self.fulfil(&wish, &|| wishes.count.load(SeqCst) == count)
            {
                (self.stepper, self.sent) = Default::default();
                self.updates.send(Update::Failure(Inert(format_args!("{error:#}")).to_string()));
                self.updates.send(Update::Status(String::new()));
            }
            if wishes.count.load(SeqCst) != count || self.snapshots.has_news() {
                thread::current().unpark();
            }
        }
    }

    fn list(&mut self, frame: FrameNumber) -> Result<Option<Arc<Listing>>> {
        if self.listing.as_ref().is_none_or(|listing| listing.frame != frame) {
            self.updates.send(Update::Status(format!("Reading frame {frame}")));
            self.listing = self.lister.list(frame, &|| self.wishes.is_for(frame))?.map(Arc::new);
            self.listing.iter().for_each(|listing| self.updates.send(Update::Listing(listing.clone())));
        }
        Ok(self.listing.clone())
    }

    /// Brings the replay to just after so many of the frame's calls. False if it gave up.
    fn go_to(&mut self, source: &Arc<Source>, calls: usize, is_latest: &dyn Fn() -> bool) -> Result<bool> {
        let started = Instant::now();
        if self.stepper.take_if(|stepper| !Arc::ptr_eq(&stepper.source, source)).is_some() {
            self.sent = Sent::default();
        }
        self.stepper.take_if(|stepper| stepper.calls_done > calls);
        let stepper = match &mut self.stepper {
            Some(stepper) => stepper,
            none => none.insert(Stepper::new(source.clone(), self.capture.options.clone())?),
        };
        if stepper.calls_done < calls {
            self.updates.send(Update::Status("Replaying".to_owned()));
        }
        stepper.advance(calls, &|| is_latest() || started.elapsed() < PATIENCE)
    }

    fn fulfil(&mut self, wish: &Wish, is_latest: &dyn Fn() -> bool) -> Result<()> {
        let Some(listing) = self.list(wish.frame)? else { return Ok(()) };
        let (rows, row) = (listing.rows(), listing.position(wish.call).context("the frame lacks that call")?);
        let Some(source) = self.snapshots.source(wish.frame) else { return Ok(()) };
        self.search
            .take_if(|search| Some(&search.probe) != wish.probe.as_ref() || !Arc::ptr_eq(&search.source, &source));
        if let (None, Some(probe)) = (&self.search, wish.probe.clone()) {
            self.search = Some(Search::start(probe, source.clone(), &self.capture, self.updates.clone()));
        }
        // GL reads nothing back within a primitive, and has drawn none of it yet.
        let readable = rows[..=row].iter().rposition(|row| !row.in_primitive).map_or(0, |row| row + 1);
        if !self.go_to(&source, readable, is_latest)? {
            return Ok(());
        }
        let (call, Some(stepper)) = (rows[row].call, &mut self.stepper) else { return Ok(()) };
        if self.sent.call != Some(call) {
            self.sent = Sent { call: Some(call), ..Sent::default() };
        }
        if self.sent.picture.replace(wish.image.clone()) != self.sent.picture {
            self.updates.send(Update::Picture(picture::read(stepper, wish.image.as_ref(), call)));
        }
        if self.sent.thumbnails.is_none() {
            let inventory = stepper.replayer.inventory(&stepper.model);
            let (groups, mut thumbnails) = resources::groups(stepper, &inventory);
            let (targets, inputs) = (resources::targets(stepper), resources::inputs(stepper));
            let ahead = stepper.model_after(row + 1)?;
            let (since, subjects, programs) = self.describer.describe(stepper, ahead, call);
            let warnings = warnings(&self.capture, stepper);
            self.updates.send(Update::Moment(Moment {
                call,
                since,
                targets,
                inputs,
                groups,
                subjects,
                programs,
                warnings,
            }));
            thumbnails.reverse();
            self.sent.thumbnails = Some(thumbnails);
        }
        self.updates.send(Update::Status(format!("{} on {}", source.describe(), Inert(stepper.replayer.driver()))));
        while is_latest() {
            let Some(image) = self.sent.thumbnails.as_mut().and_then(Vec::pop) else {
                self.snapshots.verify(&source);
                break;
            };
            let thumbnail = picture::pixels(&stepper.replayer, &image).map(|pixels| Thumbnail::of(&pixels));
            self.updates.send(Update::Thumbnail(call, (&image).into(), thumbnail));
        }
        Ok(())
    }
}

fn warnings(capture: &Capture, stepper: &Stepper) -> Vec<String> {
    let damage = capture.damage.iter().map(|damage| format!("{damage}; only what comes before was read"));
    let diagnostics = stepper.replayer.diagnostics().iter().map(ToString::to_string);
    let doubts = caveats::doubts(&stepper.model).into_iter().map(|doubt| doubt.to_string());
    let all = damage.chain(stepper.source.warnings()).chain(diagnostics).chain(doubts);
    all.map(|warning| Inert(warning).to_string()).collect()
}
