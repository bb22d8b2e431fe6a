//! Replays a capture with no display: one thread, in the recorded order, on real EGL contexts and share groups.
//!
//! Give each record of a [`Process`] to [`Replayer::apply`], and take [`Replayer::picture`] where one ends a frame.

#![warn(missing_docs)]

mod context;
mod diagnostics;
mod digests;
#[doc(hidden)]
mod egl;
mod execute;
mod inspection;
mod limits;
mod names;
mod offscreen;
mod picture;
mod position;
mod windows;

use glreel_stream::event::{DigestKind, DriverSettings, Event};
use glreel_stream::{EventRecord, Place, Process, Record};

pub use diagnostics::{Diagnostic, Kind};
pub use egl::allow_environment_changes;
#[doc(hidden)]
pub use egl::{DeviceReport, survey_devices};
pub use inspection::*;
pub use offscreen::draws_only_offscreen;
pub use picture::Picture;
pub use position::*;

use diagnostics::Diagnostics;
use digests::Digests;
use execute::{ClientMemory, CommandsUsed, LinkOutcome, Recipes};
use offscreen::Offscreen;
use windows::{Side, Windows};

/// Why a replay cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// EGL is missing, or opens no device, for this reason.
    #[error("no EGL driver: {0}; install Mesa's (libegl1, libegl-mesa0 and libgl1-mesa-dri) or your GPU vendor's")]
    NoDriver(String),
    /// Nothing matches this [`Options::device`].
    #[error("no EGL device matches {0:?}; `glreel doctor` lists them")]
    NoSuchDevice(String),
    /// The device cannot make a context or surface that the capture has.
    #[error("{driver} cannot create {wanted}; replay on another device")]
    #[non_exhaustive]
    Unsupported {
        /// Its renderer and version.
        driver: String,
        /// The context or surface, in words.
        wanted: String,
    },
    /// The capture has surfaces or contexts beyond any real use.
    #[error("{0}; unless the file is damaged, report the limit")]
    TooLarge(String),
}

/// How to replay. Start from the default.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// A device's number, or part of its renderer's name. By default a capture made in software replays in software,
    /// and any other, or a trace of apitrace, on the GPU that is most like its own.
    pub device: Option<String>,
    /// Whether to use core-profile contexts, and skip legacy calls, even where there is a compatibility profile.
    pub core: bool,
    /// Whether to compare frames and readbacks with the capture's digests on any driver. By default they are compared
    /// only on the driver that made the capture.
    pub verify: bool,
    /// Whether to leave out that default comparison, for a replay that is timed, or that repeats or skips calls.
    pub skip_digests: bool,
    /// Whether to follow what is drawn to framebuffer objects, for [`Replayer::offscreen_picture`].
    pub offscreen: bool,
    /// Zeroes new storage even on a driver that does so itself, so that this can be tested without a GPU.
    #[doc(hidden)]
    pub always_zero_storage: bool,
}

/// Loads EGL with a capture's driver settings, as the first replayer would. A program that also uses GL for itself
/// calls this first, since a driver reads its settings only once.
pub fn load_driver(process: &Process) -> Result<(), Error> {
    egl::Library::load(&captured_settings(process)).map(drop)
}

fn captured_settings(process: &Process) -> DriverSettings {
    windows::captured_driver(process).map(|driver| driver.settings.clone()).unwrap_or_default()
}

/// The replayed context that is current, in which a caller may make GL calls of its own between two records.
#[non_exhaustive]
pub struct CurrentContext<'a> {
    /// The context's number in the capture.
    pub id: glreel_stream::event::ContextId,
    /// The context's functions. An error that is left pending is blamed on the program's next call.
    pub gl: &'static glreel_gl_api::dispatch::Gl,
    /// What the context supports.
    pub caps: &'a glreel_gl_api::caps::Caps,
    /// Whether the context is between `glBegin` and `glEnd`, where GL refuses most calls.
    pub is_in_primitive: bool,
    /// Whether a display list is open, which would take most calls.
    pub is_compiling_list: bool,
}

/// What the records before a call have said about it.
#[derive(Default)]
struct Notes {
    link: Option<LinkOutcome>,
    digest: Option<(DigestKind, u64)>,
}

/// Executes the records of one process on a driver.
pub struct Replayer {
    windows: Windows,
    options: Options,
    diagnostics: Diagnostics,
    client_memory: ClientMemory,
    recipes: Recipes,
    commands_used: CommandsUsed,
    notes: Notes,
    /// What the latest call that could end a frame showed.
    shown: picture::Source,
    place: Place,
    digests: Digests,
    offscreen: Offscreen,
    /// Whether the capture has every GL error that the program got.
    has_errors: bool,
    /// It is declared last, as a driver may also crash while it frees its contexts.
    marker: Marker,
}

impl Replayer {
    /// Opens the device. A replayer must stay on the thread that made it, and be the only one there.
    ///
    /// The capture's driver settings are applied only after [`allow_environment_changes`].
    pub fn new(process: &Process, options: Options) -> Result<Self, Error> {
        let (marker, mut diagnostics) = (Marker::new(), Diagnostics::default());
        let settings = captured_settings(process);
        let library = egl::Library::load(&settings)?;
        for (reason, advice) in library.unmet(&settings) {
            diagnostics.add(Place::default(), Kind::Unsupported, "the driver's settings", &reason, advice);
        }
        Ok(Self {
            marker,
            windows: Windows::new(process, &options, library)?,
            options,
            diagnostics,
            client_memory: ClientMemory::default(),
            recipes: Recipes::new(process),
            commands_used: CommandsUsed::of(process),
            notes: Notes::default(),
            shown: picture::Source::default(),
            place: Place::default(),
            digests: Digests::default(),
            offscreen: Offscreen::default(),
            has_errors: !process.is_imported(),
        })
    }

    /// Executes one record. What cannot be replayed is skipped, and added to [`Self::diagnostics`].
    #[inline(always)]
    pub fn apply(&mut self, record: &Record) -> Result<(), Error> {
        self.place = record.place();
        self.marker.begin(record);
        self.windows.select_thread(self.place.thread)?;
        match record {
            Record::Call(call) => {
                if self.options.offscreen {
                    self.follow_offscreen(call);
                }
                self.call(call)
            }
            Record::Memory(memory) => self.memory(memory),
            Record::Event(event) => self.event(event)?,
            _ => {
                let function = record.function().unwrap_or_default();
                self.report(Kind::Unrecorded, function, "this release does not know the command, so it was skipped");
            }
        }
        self.marker.finish();
        Ok(())
    }

    fn event(&mut self, record: &EventRecord) -> Result<(), Error> {
        let function = record.function.as_deref().unwrap_or("the window system");
        match &record.event {
            event @ Event::Linked { .. } => self.notes.link = LinkOutcome::of(event),
            Event::Digest { of, hash } => self.notes.digest = Some((*of, *hash)),
            Event::Escaped { function, binding, repaired: false, .. } => {
                let reason = format!("a call that sets {binding} escaped the capture before it");
                self.diagnostics.add(self.place, Kind::Gap, function, &reason, "capture again with --reconcile");
            }
            Event::Snapshot { .. } => {
                self.windows.start_again()?;
                self.client_memory = ClientMemory::default();
                self.recipes.start_again();
            }
            Event::Inherited { kind, function, reason, advice } => {
                self.diagnostics.inherit(self.place, kind, function, reason, advice)
            }
            Event::Gap { function, reason, advice } => {
                self.diagnostics.add(self.place, Kind::Gap, function, reason, advice)
            }
            event => {
                if let Some(problem) = self.windows.apply(event)? {
                    self.report(Kind::Unsupported, function, problem);
                }
            }
        }
        match record.event {
            Event::Swap { surface, region } => {
                self.shown = picture::Source::Surface(surface, if region.is_some() { Side::Front } else { Side::Back });
                self.verify_frame(function, region);
            }
            Event::ContextDescribed { context, ref driver } => self.compare_driver(context, driver),
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn report(&mut self, kind: Kind, function: &str, reason: impl std::fmt::Display) {
        self.diagnostics.add(self.place, kind, function, &reason.to_string(), kind.advice());
    }

    /// Frees every context and forgets the diagnostics, so that the process can be replayed again on the open device.
    pub fn rewind(&mut self) -> Result<(), Error> {
        self.windows.start_again()?;
        (self.diagnostics, self.client_memory, self.notes, self.shown) = Default::default();
        self.recipes = Recipes::new(self.commands_used.process());
        Ok(())
    }

    /// Makes the context of a captured thread current, as [`Self::apply`] does for each record.
    pub fn select_thread(&mut self, thread: u32) -> Result<(), Error> {
        self.windows.select_thread(thread)
    }

    /// The context of the selected thread, if it has one.
    pub fn current_context(&self) -> Option<CurrentContext<'_>> {
        let context::Context { id, state, .. } = self.windows.current.as_deref()?;
        let (is_in_primitive, is_compiling_list) = (state.primitives.inside, state.primitives.is_compiling());
        Some(CurrentContext { id: *id, gl: &egl::GL, caps: &state.caps, is_in_primitive, is_compiling_list })
    }

    /// Runs `work` in a context that shares nothing with the program's. `None` if that cannot be made current.
    pub fn in_private_context<T>(
        &self,
        work: impl FnOnce(&'static glreel_gl_api::dispatch::Gl, &glreel_gl_api::caps::Caps) -> T,
    ) -> Option<T> {
        let display = &self.windows.display;
        self.windows.detour(&display.helper, [None; 2], || work(&egl::GL, &display.helper_caps))
    }

    /// Waits until the driver has done all that was asked of it.
    pub fn finish(&mut self) {
        self.windows.wait();
    }

    /// Each way in which the replay may differ from the captured run, in order of first appearance.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.all()
    }

    /// The extensions that the captured driver had, and this one lacks.
    #[doc(hidden)]
    pub fn missing_extensions(&self) -> Vec<String> {
        self.windows.missing_extensions.iter().cloned().collect()
    }

    /// The renderer and its highest version, which are the same for any kind of context that a program makes.
    pub fn device(&self) -> &str {
        &self.windows.display.driver
    }

    /// The renderer, the version that it gives the program's context, and whether it stands in for GLES.
    pub fn driver(&self) -> String {
        let emulation =
            if self.windows.emulates_gles { ", with desktop GL standing in for the GLES that it lacks" } else { "" };
        format!("{}{emulation}", self.windows.driver())
    }
}
