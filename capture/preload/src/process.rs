//! The recording of this process, which begins with its first context or surface.

use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::*};
use std::sync::{Mutex, Once, OnceLock};

use glreel_link::journal::{self, Kind};
use glreel_link::pages::Tracker;
use glreel_stream::encode::Encoder;
use glreel_stream::event::Event;
use rustc_hash::FxHashSet;

use crate::frames::Frames;
use crate::gl::Mirrored;
use crate::guard::lock;
use crate::output::Output;
use crate::sampling::Sampling;
use crate::settings::{self, Settings};
use crate::{thread, window};

pub struct Process {
    pub output: Output,
    pub settings: &'static Settings,
    /// Held across each call that creates or deletes names, so that a reused name is recorded in its true order.
    pub names: Mutex<()>,
    pub windows: Mutex<window::Registry>,
    pub page_tracker: OnceLock<Option<Tracker>>,
    pub front_buffer_used: AtomicBool,
    pub has_swapped: AtomicBool,
    /// Whether escaped binds are recorded, as the user asked or as one was found.
    pub reconciles: AtomicBool,
    /// Whether the program has been given a shadow, which must be kept up even once recording has stopped.
    pub has_shadows: AtomicBool,
    pub sampling: Mutex<Sampling>,
    pub mirrored: Mutex<Mirrored>,
    pub frames: Mutex<Frames>,
    reported: Mutex<FxHashSet<(String, String)>>,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());
static FORKED_FROM_RECORDED: AtomicBool = AtomicBool::new(false);
static STARTING: AtomicBool = AtomicBool::new(false);

pub fn current() -> Option<&'static Process> {
    // SAFETY: a process is leaked once it is stored.
    unsafe { PROCESS.load(Acquire).as_ref() }
}

/// A child is a process of its own. The parent's is left untouched, as other threads may have held its locks.
extern "C" fn after_fork() {
    FORKED_FROM_RECORDED.fetch_or(!PROCESS.swap(null_mut(), Relaxed).is_null(), Relaxed);
    STARTING.store(false, Relaxed);
    thread::this().forget();
}

/// The process to record a GL call in. A forked child may make one in its parent's context, before any of its own.
pub fn for_call() -> Option<&'static Process> {
    current().or_else(|| FORKED_FROM_RECORDED.swap(false, Relaxed).then(connected)?)
}

/// The process, connected to the collector now if it was not.
pub fn connected() -> Option<&'static Process> {
    static WATCH_FORKS: Once = Once::new();
    let settings = settings::get()?;
    // SAFETY: the handler is a plain function of this library, which is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(after_fork)) });
    // Not a mutex, which a fork could leave locked.
    while current().is_none() && STARTING.swap(true, Acquire) {
        crate::output::pause();
    }
    if current().is_none() {
        let executable = std::env::current_exe().unwrap_or_default();
        let executable = executable.as_os_str().as_bytes();
        match Output::connect(&settings.socket, executable) {
            Some(output) => PROCESS.store(Box::leak(Box::new(Process::new(output, settings))), Release),
            None => journal::append(&settings.journal, Kind::Unreachable, [executable, b"", b""]),
        }
        STARTING.store(false, Release);
    }
    current()
}

impl Process {
    fn new(output: Output, settings: &'static Settings) -> Self {
        Self {
            output,
            settings,
            names: Mutex::default(),
            windows: Mutex::default(),
            page_tracker: OnceLock::new(),
            front_buffer_used: AtomicBool::new(false),
            has_swapped: AtomicBool::new(false),
            reconciles: AtomicBool::new(settings.reconcile),
            has_shadows: AtomicBool::new(false),
            sampling: Mutex::default(),
            mirrored: Mutex::default(),
            frames: Mutex::new(Frames::new(settings)),
            reported: Mutex::default(),
        }
    }

    /// Whether the hooks have nothing left to do but forward.
    pub fn is_over(&self) -> bool {
        self.output.is_abandoned() && !self.has_shadows.load(Relaxed)
    }

    /// Records an event by itself: as a call, if it has a function.
    pub fn event(&self, function: Option<&str>, event: &Event) {
        let mut encoder = Encoder::default();
        encoder.event(function, event);
        self.output.append_here(encoder.bytes());
    }

    /// Records, once, something that a replay will lack.
    pub fn gap(&self, function: &str, reason: &str, advice: &str) {
        let (function, reason, advice) = (function.to_owned(), reason.to_owned(), advice.to_owned());
        if lock(&self.reported).insert((function.clone(), reason.clone())) {
            self.event(None, &Event::Gap { function, reason, advice });
        }
    }
}
