//! Executes records: names are translated, and each pointer is checked against the size that GL will use.
//!
//! A plain call goes straight to the driver, and any other through [`steps`]. The modules below each have one concern
//! and take only what that needs. Only `steps`, `deferred`, `recorded_errors` and `lists::run`, which replay whole
//! calls, see the executor.

mod arguments;
mod arrays;
mod binaries;
pub mod deferred;
mod failures;
mod gles;
mod handles;
mod lists;
mod live_call;
mod maps;
mod programs;
mod recorded_errors;
mod routes;
mod steps;
mod waits;
mod window_buffers;
mod zeroing;

use glreel_gl_api::{Args, Cmd, MAX_PARAMS, Traits, enums, frame};
use glreel_inspect::Side;
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::{Call, EventRecord, Memory, MemoryKind, Pointer, Process, Record, wire};

use crate::diagnostics::{Diagnostics, Kind};
use crate::notes::Notes;
use crate::picture::{self, FrameTarget};
use crate::window_system::{WindowSystem, events};
use crate::{
    client_memory::ClientMemory, context::Route, context::State, device::Device, digests::Digests, error::Error,
};
use crate::{options::Options, skip::malformed};
use binaries::Binaries;
use lists::policy::ListPolicy;
use programs::LinkOutcome;

pub struct Executor {
    pub system: WindowSystem,
    pub diagnostics: Diagnostics,
    pub notes: Notes,
    /// What the driver said of the error of the latest record.
    pub message: Option<String>,
    explains_failures: bool,
    pub digests: Digests,
    pub client_memory: ClientMemory,
    /// What the latest record that could end a frame showed.
    pub shown: FrameTarget,
    /// What the records before this call have said about its link.
    link: Option<LinkOutcome>,
    binaries: Binaries,
    list_policy: ListPolicy,
    loads_binaries: bool,
    zeroes_storage: bool,
    /// Whether the capture has every GL error that the program got.
    has_errors: bool,
}

fn driver_clause(message: Option<&str>) -> String {
    message.map_or(" (no message from the driver)".to_owned(), |message| format!(" (the driver says: {message})"))
}

/// A GL error that the capture does not have.
struct Raised {
    cmd: Cmd,
    error: u32,
    message: Option<String>,
}

impl Raised {
    /// `has_errors` tells whether the capture has every GL error that the program got.
    fn report(&self, diagnostics: &mut Diagnostics, state: &State, has_errors: bool) {
        let (function, label, said) =
            (self.cmd.name(), enums::label(self.error), driver_clause(self.message.as_deref()));
        if !has_errors {
            let reason = format!("it raised {label}, and apitrace does not record whether it did{said}");
            let advice = "if the program ran with no errors, replay on the driver that made the trace";
            return diagnostics.add(Kind::PossibleGlError, function, &reason, advice);
        }
        let (kind, reason) = match self.error {
            enums::GL_INVALID_FRAMEBUFFER_OPERATION => (
                Kind::IncompleteFramebuffer,
                "its framebuffer is incomplete, which it was not in the capture".to_owned(),
            ),
            _ => (Kind::GlError, format!("it raised {label}, which it did not in the capture")),
        };
        diagnostics.report(kind, function, &(reason + &said + &state.missing_extensions_clause()));
    }
}

impl Executor {
    pub fn new(device: Device, process: &Process, options: &Options) -> Self {
        let used: Vec<_> = process.command_counts().into_keys().filter_map(Cmd::by_name).collect();
        let makes_handles = used.iter().any(|cmd| cmd.is(Traits::MAKES_HANDLE));
        let loads_binaries = used.iter().any(|cmd| cmd.canonical() == Cmd::glProgramBinary);
        let zeroes_itself = device.renderer.starts_with("llvmpipe") && device.vendor.starts_with("Mesa");
        let mut system = WindowSystem::new(device, process, options.core, makes_handles);
        system.requests.desktop_for_gles1 =
            options.desktop_for_gles1 && used.iter().all(|&cmd| gles::suits_desktop(cmd));
        Self {
            diagnostics: Diagnostics::default(),
            notes: Notes::default(),
            message: None,
            explains_failures: options.explain_failures,
            digests: Digests::new(options),
            client_memory: ClientMemory::default(),
            shown: FrameTarget::default(),
            link: None,
            binaries: Binaries::new(loads_binaries),
            list_policy: ListPolicy::new(process, &used, system.keeps_front, makes_handles),
            loads_binaries,
            zeroes_storage: options.always_zero_storage || !zeroes_itself,
            has_errors: !process.is_imported(),
            system,
        }
    }

    /// Goes back to before the first record.
    pub fn rewind(&mut self) -> Result<(), Error> {
        (self.diagnostics, self.notes, self.message, self.shown, self.link) = Default::default();
        self.digests.forget();
        self.free_everything(self.loads_binaries)
    }

    fn free_everything(&mut self, loads_binaries: bool) -> Result<(), Error> {
        self.system.clear()?;
        (self.client_memory, self.binaries) = (ClientMemory::default(), Binaries::new(loads_binaries));
        Ok(())
    }

    /// Comes before each record.
    #[inline(always)]
    pub fn begin(&mut self, record: &Record) {
        self.diagnostics.place = record.place();
        if self.message.is_some() {
            self.message = None;
        }
    }

    /// Executes a record whose thread has been selected.
    #[inline(always)]
    pub fn execute(&mut self, record: &Record) -> Result<(), Error> {
        match record {
            Record::Call(call) => self.call(call),
            Record::Memory(memory) => self.memory(memory),
            Record::Event(event) => self.event(event)?,
            _ => {
                let reason = "this release does not know the command, so it was skipped";
                self.diagnostics.report(Kind::Unrecorded, record.function().unwrap_or_default(), reason);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn call(&mut self, call: &Call) {
        if let Some(context) = &mut self.system.current
            && let Some(&Some(Route::Plain(cmd, change, until))) = context.state.routes.get(call.cmd.index())
            && context.state.lists.phase < until
            && call.error == 0
            && let mut slots = [0; MAX_PARAMS]
            && arguments::translate_plain(call, context, &mut slots)
        {
            // Taking the table from the context saves looking up the thread's.
            let gl = context.gl;
            // SAFETY: each pointer is to as much data as the command reads.
            unsafe { gl.invoke(cmd, &slots) };
            let error = if context.state.primitives.allows_asking() { Some(gl.error()) } else { None };
            if let Some(change) = change {
                context.state.arrays.follow(change, Args { cmd, slots: &slots }, error == Some(0));
            }
            if let Some(error @ 1..) = error {
                // SAFETY: as above.
                self.report_error(call, error, || _ = unsafe { gl.invoke(cmd, &slots) });
            }
        } else {
            self.call_with_steps(call);
        }
    }

    #[inline(never)]
    fn call_with_steps(&mut self, call: &Call) {
        if call.place.ends_frame {
            let reads = call.cmd.position("format").is_some();
            self.shown = if reads { FrameTarget::ReadFramebuffer } else { FrameTarget::DrawFramebuffer };
        }
        if let Err(skip) = steps::run(self, call) {
            skip.report(&mut self.diagnostics, call.cmd.name());
        }
        if let Some((DigestKind::Readback, _)) = self.digests.expected {
            // The call was skipped or failed, so it did not read what the program got.
            self.digests.verify(&mut self.diagnostics, call.cmd.name(), || None);
        }
        (self.link, self.digests.expected) = (None, None);
    }

    #[cold]
    fn note_recorded_error(&mut self, call: &Call, message: Option<String>) {
        let note =
            format!("it raised {} in the capture{}", enums::label(call.error), driver_clause(message.as_deref()));
        self.notes.add(self.diagnostics.place, call.cmd, note);
        self.message = message;
    }

    /// Tells of an error that a call has just raised. `repeat` makes the call again.
    #[cold]
    fn report_error(&mut self, call: &Call, error: u32, repeat: impl FnOnce()) {
        let Some(context) = self.system.current.as_ref().filter(|context| !context.state.lists.may_fail) else {
            return;
        };
        if call.error != 0 {
            if self.explains_failures {
                self.note_recorded_error(call, failures::message_of(context, call.cmd, error, repeat));
            }
            return;
        }
        let message = failures::message_of(context, call.cmd, error, repeat);
        let raised = Raised { cmd: call.cmd, error, message };
        raised.report(&mut self.diagnostics, &context.state, self.has_errors);
        self.message = raised.message;
    }

    pub fn with_live_args<T>(&mut self, call: &Call, work: impl FnOnce(Args) -> T) -> Option<T> {
        let mut prepared = live_call::LiveCall::new(call.cmd, call);
        arguments::translate(&mut prepared, call, self.system.current_mut().ok()?, &mut self.client_memory).ok()?;
        Some(work(prepared.args()))
    }

    pub fn memory(&mut self, memory: &Memory) {
        let written = match (memory.data, memory.kind, &self.system.current) {
            // A checkpoint has no pointer call for each window that later calls will use.
            (Pointer::Data([]), MemoryKind::Client, _) => self.client_memory.mirror(memory.at, 0).map(drop),
            (Pointer::Data(bytes), MemoryKind::Client, _) => self.client_memory.write(memory.at, bytes),
            (Pointer::Data(bytes), MemoryKind::Buffer(name), Some(context)) => {
                maps::write(context, name, memory.at, bytes)
            }
            _ => Err(malformed("it has no data or no context")),
        };
        if let Err(skip) = written {
            skip.report(&mut self.diagnostics, "a write to memory");
        }
    }

    pub fn event(&mut self, record: &EventRecord) -> Result<(), Error> {
        let function = record.function.as_deref().unwrap_or("the window system");
        match &record.event {
            &Event::Linked { linked, ref resources, partial, .. } => {
                self.link = Some(LinkOutcome { linked, resources: resources.clone(), partial })
            }
            Event::Digest { of, hash } => self.digests.expected = Some((*of, *hash)),
            Event::Escaped { function, binding, repaired: false, .. } => {
                let reason = format!("a call that sets {binding} escaped the capture before it");
                self.diagnostics.add(Kind::Gap, function, &reason, "capture again with --reconcile");
            }
            // A cut's set-up may load binaries of its own.
            Event::Snapshot { .. } => self.free_everything(true)?,
            Event::Inherited { kind, function, reason, advice } => {
                self.diagnostics.inherit(kind, function, reason, advice)
            }
            Event::Gap { function, reason, advice } => self.diagnostics.add(Kind::Gap, function, reason, advice),
            event => {
                if let Some(shortfall) = events::apply(&mut self.system, event)? {
                    self.diagnostics.report(Kind::Unsupported, function, &shortfall);
                }
            }
        }
        let current = self.system.current.as_ref().map(|context| context.id);
        match record.event {
            Event::Swap { surface, region } => {
                self.shown = FrameTarget::Surface(surface, if region.is_some() { Side::Front } else { Side::Back });
                // Where a swap only copies a region to the front, the digest covers no more than that.
                let region = region.filter(|&region| region != [0; 4]);
                self.digests.verify(&mut self.diagnostics, function, || {
                    let picture = picture::of(&mut self.system, self.shown).ok()?;
                    Some(wire::digest(&frame::crop(picture.rgb, [picture.width, picture.height], region)))
                });
            }
            Event::ContextDescribed { context, ref driver } if current == Some(context) => {
                self.digests.compare_driver(driver)
            }
            _ => {}
        }
        Ok(())
    }
}
