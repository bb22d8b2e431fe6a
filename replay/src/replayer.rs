//! The crate's public face, which passes each record to the executor.

use glreel_gl_api::{Class, dispatch::GL};
use glreel_pixels::Picture;
use glreel_state_model::Model;
use glreel_stream::event::{ContextId, Driver, Event};
use glreel_stream::{Process, Record};

use crate::device::{Device, choice, is_software, settings};
use crate::diagnostics::{Diagnostic, Kind};
use crate::picture::{self, FrameTarget};
use crate::side_by_side::{LateFindings, SideBySide};
use crate::{error::Error, execute::Executor, inspection::deleted, offscreen::Offscreen, options::Options};
use crate::{names::Captured, notes::Note, position::Marker, shaders, window_system::contexts};

/// Executes the records of one process on a driver.
pub struct Replayer {
    /// This is declared first, as its threads have to end before the executor's contexts do.
    side_by_side: Option<Box<SideBySide>>,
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
        let side_by_side = SideBySide::new(process, &options, &executor.system);
        Ok(Self { side_by_side, executor, offscreen: options.offscreen.then(Offscreen::default), marker })
    }

    /// Executes one record. What cannot be replayed is skipped, and added to [`Self::diagnostics`].
    #[inline(always)]
    pub fn apply(&mut self, record: &Record) -> Result<(), Error> {
        if let Some(side_by_side) = &mut self.side_by_side
            && side_by_side.wants(record)
        {
            return side_by_side.apply(&mut self.executor, &self.marker, record);
        }
        let executor = &mut self.executor;
        executor.begin(record);
        self.marker.begin(record);
        executor.system.select_thread(executor.diagnostics.place.thread)?;
        if let (Some(offscreen), Record::Call(call)) = (&mut self.offscreen, record) {
            offscreen.follow(&executor.system, call);
        }
        executor.execute(record)?;
        self.marker.finish();
        Ok(())
    }

    /// Has the driver make every call so far, and leaves the replayed context current on this thread.
    pub(crate) fn catch_up(&self) {
        if let Some(side_by_side) = &self.side_by_side {
            side_by_side.catch_up(&self.executor.system, &self.marker);
        }
    }

    /// Comes before anything that makes the driver's state differ from what the records say.
    #[inline]
    pub(crate) fn keep_one_order(&mut self) {
        if let Some(side_by_side) = &mut self.side_by_side {
            side_by_side.stop(&mut self.executor, &self.marker);
        }
    }

    /// Gives a record to this replayer and to a model. Unlike [`Self::apply`], this lets a deleted texture,
    /// renderbuffer or buffer be read for as long as something has it bound or attached.
    pub fn apply_holding(&mut self, record: &Record, model: &mut Model) -> Result<(), Error> {
        self.keep_one_order();
        deleted::follow(&mut self.executor.system, record, model)?;
        self.apply(record)
    }

    /// Waits until the driver has done all that was asked of it.
    pub fn finish(&mut self) {
        self.catch_up();
        self.executor.system.wait();
    }

    /// Goes back to before the first record, on the same open device. The diagnostics and digests are forgotten.
    pub fn rewind(&mut self) -> Result<(), Error> {
        if let Some(side_by_side) = &mut self.side_by_side {
            side_by_side.rewind(&mut self.executor, &self.marker);
        }
        self.offscreen = self.offscreen.take().map(|_| Offscreen::default());
        self.executor.rewind()
    }

    /// The picture of the frame that the latest record ended, or why it has none.
    pub fn picture(&mut self) -> Result<Picture, &'static str> {
        self.catch_up();
        picture::of(&mut self.executor.system, self.executor.shown)
    }

    /// The picture in the current draw framebuffer, or why there is none.
    pub fn draw_picture(&mut self) -> Result<Picture, &'static str> {
        self.catch_up();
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
        &self.late_findings().map_or(&self.executor.diagnostics, |late| &late.diagnostics).all
    }

    fn late_findings(&self) -> Option<&LateFindings> {
        self.side_by_side.as_ref()?.late_findings(&self.executor, &self.marker)
    }

    /// The program's own failures, with [`Options::explain_failures`]. They do not make a replay unfaithful.
    pub fn notes(&self) -> &[Note] {
        &self.executor.notes.all
    }

    /// The driver's message for the GL error of the latest record, if that raised one and the driver said anything.
    pub fn driver_message(&self) -> Option<&str> {
        self.late_findings().map_or(&self.executor.message, |late| &late.message).as_deref()
    }

    /// Why a program, by its captured name, is not linked. Each message is followed by the source line that it names.
    pub fn build_log(&self, context: ContextId, program: u64) -> Option<String> {
        self.catch_up();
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
        self.catch_up();
        contexts::describe_driver(&self.executor.system)
    }

    /// Makes the context of a captured thread current, as [`Self::apply`] does for each record.
    pub fn select_thread(&mut self, thread: u32) -> Result<(), Error> {
        self.keep_one_order();
        self.executor.system.select_thread(thread)
    }

    /// The context that is current between two records. A caller may make GL calls of its own in it, through
    /// [`GL`](glreel_gl_api::dispatch::GL). An error that is left pending is blamed on the program's next call.
    pub fn current_context(&self) -> Option<ContextId> {
        self.catch_up();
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
