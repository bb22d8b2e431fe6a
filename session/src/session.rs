//! A capture that is replayed to some call.

mod skipping;

pub(crate) use skipping::Skimmer;
use std::ops::{ControlFlow, Range};

use anyhow::{Error, Result, ensure};
use glreel_inspect::{Inspector, Inventory, StoredImage};
use glreel_pixels::Image;
use glreel_replay::{Diagnostic, Options, Picture, Replayer};
use glreel_state_model::audit::{self, Audit, Unasked};
use glreel_state_model::{Model, Object, fact::Fact};
use glreel_stream::{Call, CallNumber, FrameNumber, Place, Process, Record, Records};

use crate::{capture::Capture, capture::OpenOptions, stop::Stop, stop::Stopped};

/// What [`Session::run`] calls after each record.
pub type Visitor<'a> = &'a mut dyn FnMut(&mut Session, &Record) -> Result<ControlFlow<()>>;

/// A capture that is replayed to some call, and answers for the state, pictures and resources there.
///
/// It runs the driver in the calling process. It must stay on the thread that made it, and be the only one there.
pub struct Session {
    process: Process,
    options: Options,
    replayer: Replayer,
    model: Model,
    tracks_state: bool,
    /// What is replayed: the process itself, or else a checkpoint's set-up and the rest.
    source: Process,
    /// The records that follow. A run has them while it lasts, and keeps them if it has read one too many.
    records: Option<Records>,
    /// How many records have been replayed, and the last of them.
    replayed: u64,
    place: Place,
    /// While the model alone goes through frames that the driver has skipped, this has the driver's message for the record.
    skipped_message: Option<Option<String>>,
    /// The checkpoint that the user was last told of.
    told_checkpoint: Option<FrameNumber>,
}

impl Session {
    /// Opens the main process of a `.reel` or `.trace`, on the device that is most like its own.
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::new(Capture::open(path, OpenOptions::default())?.process()?, Options::default())
    }

    /// Opens the device, and stands before the first call.
    pub fn new(process: &Process, mut options: Options) -> Result<Self> {
        options.explain_failures = true;
        Self::with_options(process, options)
    }

    /// Like [`Self::new`], for work that makes draws again. GLES 1 is too poor for that, so desktop GL stands in.
    pub(crate) fn for_redraws(process: &Process, mut options: Options) -> Result<Self> {
        options.desktop_for_gles1 = true;
        Self::new(process, options)
    }

    fn with_options(process: &Process, options: Options) -> Result<Self> {
        // Decompression gets ahead while the driver loads.
        let (records, replayer) = (Some(process.records().started()), Replayer::new(process, options.clone())?);
        let ((model, replayed, place, skipped_message, told_checkpoint), source) =
            (Default::default(), process.clone());
        let (process, tracks_state) = (process.clone(), true);
        Ok(Self {
            process,
            options,
            replayer,
            model,
            tracks_state,
            source,
            records,
            replayed,
            place,
            skipped_message,
            told_checkpoint,
        })
    }

    /// Like [`Self::new`] and faster, but it has only pictures. Its model stays empty, so it lists no resources.
    pub fn for_pictures(process: &Process, mut options: Options) -> Result<Self> {
        options.side_by_side = true;
        Ok(Self { tracks_state: false, ..Self::with_options(process, options)? })
    }

    /// The process that is replayed.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The place of the last record that was replayed.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The number of the call that comes next.
    pub fn next_call(&self) -> CallNumber {
        self.records.as_ref().map_or(self.place, Records::place).call
    }

    /// Replays a record of the caller's choice, and leaves the session's own records as they are.
    #[inline(always)]
    pub(crate) fn apply(&mut self, record: &Record) -> Result<(), glreel_replay::Error> {
        (self.place, self.replayed) = (record.place(), self.replayed + 1);
        if self.tracks_state {
            self.replayer.apply_holding(record, &mut self.model)
        } else {
            self.replayer.apply(record)
        }
    }

    /// Keeps the code for rare records out of the loop over calls.
    #[inline(never)]
    fn apply_apart(&mut self, record: &Record) -> Result<(), glreel_replay::Error> {
        self.apply(record)
    }

    fn take_records(&mut self) -> Result<Records> {
        self.records.take().map(Ok).unwrap_or_else(|| {
            let mut records = self.source.records();
            (0..self.replayed).try_for_each(|_| records.next_record().map(drop))?;
            Ok(records)
        })
    }

    /// Replays on, with a visit after each record, until that breaks off. It tells whether the capture ended first.
    pub fn run(&mut self, visit: Visitor) -> Result<bool> {
        let mut records = self.take_records()?;
        let has_ended = loop {
            let Some(record) = records.next_record()? else { break true };
            self.apply(&record)?;
            if visit(self, &record)?.is_break() {
                break false;
            }
        };
        self.records = Some(records);
        Ok(has_ended)
    }

    /// Replays to the end of the next frame, and gives its number. `None` if the capture ends first.
    pub fn next_frame(&mut self) -> Result<Option<FrameNumber>> {
        let mut records = self.take_records()?;
        let frame = loop {
            match records.next_call() {
                Some(call) => self.apply(&Record::Call(call))?,
                None => match records.next_record() {
                    Ok(Some(record)) => self.apply_apart(&record)?,
                    end => break end.map(|_| None),
                },
            }
            if self.place.ends_frame {
                break Ok(Some(self.place.frame));
            }
        };
        self.records = Some(records);
        Ok(frame?)
    }

    /// Goes back to before the first call.
    pub fn rewind(&mut self) -> Result<()> {
        (self.model, self.records, self.replayed, self.place) = Default::default();
        self.source = self.process.clone();
        Ok(self.replayer.rewind()?)
    }

    /// Replays to a stop. It goes on from the nearest checkpoint where that is quicker, and leaves checkpoints on a long way.
    pub fn seek(&mut self, stop: &Stop) -> Result<Stopped> {
        self.approach(stop)?;
        self.seek_visiting(stop, &mut |_, _| Ok(()))
    }

    /// Replays to a stop with no checkpoint, and with a visit after each record on the way. A stop that has been reached
    /// already is replayed to from the start.
    pub fn seek_visiting(
        &mut self,
        stop: &Stop,
        visit: &mut dyn FnMut(&mut Self, &Record) -> Result<()>,
    ) -> Result<Stopped> {
        if self.replayed > 0 && !stop.is_beyond(self.place) {
            self.rewind()?;
        }
        let (process, mut records) = (self.process.clone(), self.take_records()?);
        let stopped = stop.run(&process, &mut records, "replaying", &mut |record| {
            self.apply(record)?;
            visit(self, record)
        })?;
        self.records = stopped.before.is_none().then_some(records);
        Ok(stopped)
    }

    /// Waits until the driver has done all that was asked of it.
    pub fn finish(&mut self) {
        self.replayer.finish();
    }

    /// The contexts, objects and bindings, as the calls so far have made them.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub(crate) fn inspector(&self) -> Inspector<'_> {
        Inspector::new(&self.replayer, &self.model)
    }

    /// Asks the driver for those of the model's facts that the calls do not tell, and gives the ones that stay unknown.
    pub fn query(&self, facts: &mut [Fact]) -> Vec<Unasked> {
        audit::fill(&self.model, facts, &mut self.inspector())
    }

    /// Compares each of the model's facts that is known with the driver's answer.
    pub fn audit(&self, facts: &[Fact]) -> Audit {
        audit::audit(&self.model, facts, &mut self.inspector())
    }

    /// The picture of the frame that has just ended.
    pub fn picture(&mut self) -> Result<Picture> {
        self.replayer.picture().map_err(Error::msg)
    }

    /// Every image of every texture, renderbuffer and surface, whether or not it is bound or can be read.
    pub fn images(&self) -> Inventory {
        self.inspector().inventory()
    }

    /// The images of one texture or renderbuffer.
    pub fn images_of(&self, object: &Object) -> Vec<StoredImage> {
        self.inspector().images_of(object)
    }

    /// The images that a call, which has just been replayed, drew to.
    pub fn render_targets(&self, call: &Call) -> Vec<StoredImage> {
        self.inspector().render_targets(call)
    }

    /// An image for each sample of a multisample image. Any other stays as it is.
    pub fn each_sample(&self, image: StoredImage) -> Vec<StoredImage> {
        self.inspector().each_sample(image)
    }

    /// Whether the last call left a `glBegin` open, so that nothing can be read.
    pub fn is_between_begin_and_end(&self) -> bool {
        self.replayer.is_between_begin_and_end()
    }

    /// The values of an image that was listed since the last record.
    pub fn read_image(&self, image: &StoredImage) -> Result<Image> {
        ensure!(!self.is_between_begin_and_end(), "a glBegin is open, and OpenGL reads nothing back until its glEnd");
        self.inspector().read_image(image).and_then(Image::checked).map_err(Error::msg)
    }

    /// A range of a buffer's bytes.
    pub fn read_buffer(&self, buffer: &Object, range: Range<u64>) -> Result<Vec<u8>> {
        self.inspector().read_buffer(buffer, range).map_err(Error::msg)
    }

    /// Each way in which the replay may differ from the captured run.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.replayer.diagnostics()
    }

    /// The driver's message for the GL error of the record that was just replayed. `None` if that raised none, or if
    /// the driver said nothing.
    pub fn driver_message(&self) -> Option<&str> {
        self.skipped_message.as_ref().map_or_else(|| self.replayer.driver_message(), Option::as_deref)
    }

    /// `None` if a program is linked on the driver. Otherwise it is the logs of its shaders that failed to compile, or
    /// else the link's log. Each message is followed by the source line that it names.
    pub fn build_log(&self, program: &Object) -> Option<String> {
        self.replayer.build_log(glreel_inspect::lookup::context_of(&self.model, program)?, program.name())
    }

    /// The replayer, for what it tells of the driver and of digests.
    pub fn replayer(&self) -> &Replayer {
        &self.replayer
    }

    /// The same, for its other kinds of picture.
    pub(crate) fn replayer_mut(&mut self) -> &mut Replayer {
        &mut self.replayer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame adds 10 to the red of the one before, so a record that is lost or repeated shows.
    fn session() -> Session {
        let opening = "context 1\nwindow 1 1x1\ncurrent 1 on 1\nglEnable(GL_BLEND)\nglBlendFunc(GL_ONE, GL_ONE)";
        let frames = "\nglRecti(-1, -1, 1, 1)\nswap 1".repeat(3);
        let process = glreel_stream::script::process(&format!("{opening}\nglColor3ub(10, 0, 0){frames}"));
        Session::new(&process, Options::default()).unwrap()
    }

    fn red_at(session: &mut Session, stop: Stop) -> u8 {
        session.seek(&stop).unwrap();
        session.read_image(&session.images().images[0]).unwrap().bytes[0]
    }

    #[test]
    fn it_seeks_forwards_and_back() {
        let session = &mut session();
        assert_eq!([0, 2, 1, 1].map(|frame| red_at(session, Stop::EndOf(FrameNumber(frame)))), [10, 30, 20, 20]);
        assert_eq!(session.next_frame().unwrap(), Some(FrameNumber(2)));
        assert_eq!(session.picture().unwrap().rgb, [30, 0, 0]);
        assert_eq!(session.next_frame().unwrap(), None);
    }

    #[test]
    fn it_goes_on_with_the_call_that_it_stopped_before() {
        let (session, second_draw) = (&mut session(), CallNumber(8));
        let stops = [Stop::Before(second_draw), Stop::After(second_draw), Stop::Before(second_draw), Stop::End];
        assert_eq!(stops.map(|stop| red_at(session, stop)), [10, 20, 10, 30]);
    }
}
