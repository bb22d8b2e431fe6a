//! The crate's public face, which passes each record to the executor.

use glreel_gl_api::{Class, dispatch::GL};
use glreel_pixels::Picture;
use glreel_state_model::Model;
use glreel_stream::event::{ContextId, Driver, Event};
use glreel_stream::{Process, Record};

use crate::device::{Device, choice, is_software, settings};
use crate::diagnostics::{Diagnostic, Kind};
use crate::picture::{self, FrameTarget};
use crate::{error::Error, execute::Executor, inspection::deleted, offscreen::Offscreen, options::Options};
use crate::{names::Captured, notes::Note, position::Marker, shaders, window_system::contexts};

/// Executes the records of one process on a driver.
pub struct Replayer {
    pub(crate) executor: Executor,
    offscreen: Option<Offscreen>,
    /// The marker is declared last, as a driver may also crash while it frees its contexts.
    marker: Marker,
}

/// The driver of the context that the program made current last. Earlier ones are often only probes.
fn captured_driver(process: &Process) -> Option<&Driver> {
    let drivers = process.landmarks().filter_map(|landmark| match &landmark.event {
        Event::ContextDescribed { driver, .. } => Some(driver),
        _ => None,
    });
    drivers.last()
}

fn open_device(process: &Process, options: &Options) -> Result<Device, Error> {
    let captured = captured_driver(process);
    // The runners that replay traces cannot choose a device, and mean to test the GPU.
    let software = !process.is_imported() && captured.is_some_and(|driver| is_software(&driver.renderer));
    let forced = std::env::var_os("LIBGL_ALWAYS_SOFTWARE").is_some_and(|value| value != "0" && value != "false");
    match &options.device {
        Some(wanted) => choice::named(wanted),
        None => choice::like(captured, software || forced),
    }
}

impl Replayer {
    /// Opens the device. A replayer must stay on the thread that made it, and be the only one there.
    ///
    /// The capture's driver settings are applied only after [`allow_environment_changes`](crate::allow_environment_changes).
    pub fn new(process: &Process, options: Options) -> Result<Self, Error> {
        let marker = Marker::new();
        let unmet =
            settings::apply(&captured_driver(process).map(|driver| driver.settings.clone()).unwrap_or_default());
        let mut executor = Executor::new(open_device(process, &options)?, process, &options);
        for (reason, advice) in unmet {
            executor.diagnostics.add(Kind::Unsupported, "the driver's settings", &reason, advice);
        }
        Ok(Self { executor, offscreen: options.offscreen.then(Offscreen::default), marker })
    }

    /// Executes one record. What cannot be replayed is skipped, and added to [`Self::diagnostics`].
    #[inline(always)]
    pub fn apply(&mut self, record: &Record) -> Result<(), Error> {
        let executor = &mut self.executor;
        executor.diagnostics.place = record.place();
        if executor.message.is_some() {
            executor.message = None;
        }
        self.marker.begin(record);
        executor.system.select_thread(executor.diagnostics.place.thread)?;
        match record {
            Record::Call(call) => {
                if let Some(offscreen) = &mut self.offscreen {
                    offscreen.follow(&executor.system, call);
                }
                executor.call(call)
            }
            Record::Memory(memory) => executor.memory(memory),
            Record::Event(event) => executor.event(event)?,
            _ => {
                let reason = "this release does not know the command, so it was skipped";
                executor.diagnostics.report(Kind::Unrecorded, record.function().unwrap_or_default(), reason);
            }
        }
        self.marker.finish();
        Ok(())
    }

    /// Gives a record to this replayer and to a model. Unlike [`Self::apply`], this lets a deleted texture,
    /// renderbuffer or buffer be read for as long as something has it bound or attached.
    pub fn apply_holding(&mut self, record: &Record, model: &mut Model) -> Result<(), Error> {
        deleted::follow(&mut self.executor.system, record, model)?;
        self.apply(record)
    }

    /// Waits until the driver has done all that was asked of it.
    pub fn finish(&mut self) {
        self.executor.system.wait();
    }

    /// Goes back to before the first record, on the same open device. The diagnostics and digests are forgotten.
    pub fn rewind(&mut self) -> Result<(), Error> {
        self.offscreen = self.offscreen.take().map(|_| Offscreen::default());
        self.executor.rewind()
    }

    /// The picture of the frame that the latest record ended, or why it has none.
    pub fn picture(&mut self) -> Result<Picture, &'static str> {
        picture::of(&mut self.executor.system, self.executor.shown)
    }

    /// The picture in the current draw framebuffer, or why there is none.
    pub fn draw_picture(&mut self) -> Result<Picture, &'static str> {
        picture::of(&mut self.executor.system, FrameTarget::DrawFramebuffer)
    }

    /// With [`Options::offscreen`], the picture in the framebuffer object that was last drawn to. Until there is one,
    /// and without that option, this is [`Self::picture`].
    pub fn offscreen_picture(&mut self) -> Result<Picture, &'static str> {
        let drawn = self.offscreen.as_mut().and_then(|offscreen| offscreen.picture(&self.executor.system));
        drawn.unwrap_or_else(|| self.picture())
    }

    /// Each way in which the replay may differ from the captured run, in order of first appearance.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.executor.diagnostics.all
    }

    /// The program's own failures, with [`Options::explain_failures`]. They do not make a replay unfaithful.
    pub fn notes(&self) -> &[Note] {
        &self.executor.notes.all
    }

    /// The driver's message for the GL error of the latest record, if that raised one and the driver said anything.
    pub fn driver_message(&self) -> Option<&str> {
        self.executor.message.as_deref()
    }

    /// Why a program, by its captured name, is not linked. Each message is followed by the source line that it names.
    pub fn build_log(&self, context: ContextId, program: u64) -> Option<String> {
        let system = &self.executor.system;
        let context = system.context(context)?;
        let program = context.find(Class::Program, Captured(program))?;
        let ask = || {
            let log = (!shaders::is_linked(program)).then(|| shaders::why_not_linked(program));
            // The name of a program that is gone raises an error.
            log.filter(|_| GL.error() == 0)
        };
        let log = system.in_share_group(context, ask)??;
        let kept = context.group.borrow().build_logs.get(program).map(str::to_owned);
        Some(kept.unwrap_or(if log.is_empty() { "the program has not been linked".to_owned() } else { log }))
    }

    /// How many digests have been compared.
    pub fn verified(&self) -> u64 {
        self.executor.digests.compared
    }

    /// Whether the driver has the renderer and version of the one that made the capture.
    pub fn is_on_captured_driver(&self) -> bool {
        self.executor.digests.is_on_captured_driver()
    }

    /// The extensions that the captured driver had and this one lacks, in the contexts so far.
    pub fn missing_extensions(&self) -> Vec<String> {
        self.executor.system.missing_extensions.iter().cloned().collect()
    }

    /// The renderer and its highest version, which are the same for any kind of context that a program makes.
    pub fn device(&self) -> &str {
        &self.executor.system.device.driver
    }

    /// The renderer, the version that it gives the program's context, and whether it stands in for GLES.
    pub fn driver(&self) -> String {
        contexts::describe_driver(&self.executor.system)
    }

    /// Makes the context of a captured thread current, as [`Self::apply`] does for each record.
    pub fn select_thread(&mut self, thread: u32) -> Result<(), Error> {
        self.executor.system.select_thread(thread)
    }

    /// The context that is current between two records. A caller may make GL calls of its own in it, through
    /// [`GL`](glreel_gl_api::dispatch::GL). An error that is left pending is blamed on the program's next call.
    pub fn current_context(&self) -> Option<ContextId> {
        self.executor.system.current.as_ref().map(|context| context.id)
    }

    /// Whether the latest record left a primitive open. GL cannot be asked to finish its drawing then.
    pub fn is_between_begin_and_end(&self) -> bool {
        self.executor.system.current.as_ref().is_some_and(|context| context.state.primitives.inside)
    }

    /// Gives the captured address and the bytes of each range of client memory that the latest draw read, once.
    pub fn take_client_reads(&mut self, each: &mut dyn FnMut(u64, &[u8])) {
        self.executor.client_memory.take_read(each);
    }
}
