//! A replay that goes forward through one frame, call by call.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use glreel_replay::{ObjectKind, Options, Replayer, StoredImage};
use glreel_state_model::{Class, Context, Model, Object, Owner};
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{EventRecord, Record, Records};
use glreel_viewer::ImageObject;

use super::lister::is_row;
use super::snapshots::Source;

pub struct Stepper {
    pub source: Arc<Source>,
    pub replayer: Replayer,
    pub model: Model,
    /// Of the frame's own.
    pub calls_done: usize,
    records: Records,
    thread: u32,
    last: Last,
}

/// What the last call was, where that decides which image it is about.
enum Last {
    Call(OwnedCall),
    Swap(SurfaceId),
    Other,
}

impl Stepper {
    pub fn new(source: Arc<Source>, options: Options) -> Result<Self> {
        let (records, replayer) = (source.process.records().started(), Replayer::new(&source.process, options)?);
        Ok(Self { source, replayer, model: Model::new(), calls_done: 0, records, thread: 0, last: Last::Other })
    }

    /// Replays one record, and gives it to `after`. `None` past the frame's end.
    pub fn step<T>(&mut self, after: impl FnOnce(&Replayer, &Model, &Record) -> T) -> Result<Option<T>> {
        let frame = self.source.frame;
        let Some(record) = self.records.next_record()?.filter(|record| record.place().frame <= frame) else {
            return Ok(None);
        };
        self.replayer.apply_holding(&record, &mut self.model)?;
        if is_row(&record, frame) {
            (self.calls_done, self.thread) = (self.calls_done + 1, record.place().thread);
            self.last = match &record {
                // Only these can name another target than the bound one.
                Record::Call(call) if call.cmd.name().contains("NamedFramebuffer") => Last::Call(OwnedCall::new(call)),
                Record::Event(EventRecord { event: Event::Swap { surface, .. }, .. }) => Last::Swap(*surface),
                _ => Last::Other,
            };
        }
        Ok(Some(after(&self.replayer, &self.model, &record)))
    }

    /// Up to the frame's first call, which it leaves undone.
    pub fn start(&mut self, go_on: &dyn Fn() -> bool) -> Result<bool> {
        let mut ahead = self.source.process.records().skip_bulk_data();
        while ahead.next_record()?.is_some_and(|record| !is_row(&record, self.source.frame)) {
            if !go_on() {
                return Ok(false);
            }
            self.step(|_, _, _| ())?;
        }
        Ok(true)
    }

    /// False if `go_on` gave up, which leaves it able to go on later.
    pub fn advance(&mut self, calls: usize, go_on: &dyn Fn() -> bool) -> Result<bool> {
        if calls == 0 && self.model.contexts().next().is_none() {
            return self.start(&|| true);
        }
        while self.calls_done < calls {
            if !go_on() {
                return Ok(false);
            }
            self.step(|_, _, _| ())?.context("the capture ends sooner than its index says")?;
        }
        Ok(true)
    }

    /// The model after so many of the frame's calls, which may be more than were replayed.
    pub fn model_after(&self, calls: usize) -> Result<Model> {
        let (mut model, frame, mut rows) = (self.model.clone(), self.source.frame, 0);
        let mut records = self.source.process.records().skip_bulk_data().starting_near(frame);
        while self.calls_done < calls && rows < calls {
            let record = records.next_record()?.context("the capture ends sooner than its index says")?;
            rows += usize::from(is_row(&record, frame));
            if rows > self.calls_done {
                model.apply(&record);
            }
        }
        Ok(model)
    }

    pub fn context(&self) -> Option<&Context> {
        self.model.current_context(self.thread)
    }

    /// What the last call drew to or showed, or else what a draw would draw to.
    pub fn targets(&self) -> Vec<StoredImage> {
        let named = match &self.last {
            Last::Call(call) => self.replayer.render_targets(&self.model, &call.as_call()),
            Last::Swap(surface) => self.replayer.surface_images(&self.model, *surface),
            Last::Other => Vec::new(),
        };
        let bound = || self.context().map(|context| self.replayer.bound_targets(&self.model, context));
        Some(named).filter(|named| !named.is_empty()).or_else(bound).unwrap_or_default()
    }

    pub fn images_of(&self, wanted: &ImageObject) -> Vec<StoredImage> {
        let is_candidate = |object: &&Object| {
            let class = if wanted.kind == ObjectKind::Texture { Class::Texture } else { Class::Renderbuffer };
            (object.class(), object.name()) == (class, wanted.name) && object.owner() != Owner::Process
        };
        let mut images = match wanted.kind {
            ObjectKind::Surface => self.replayer.surface_images(&self.model, SurfaceId(wanted.name as u32)),
            _ => {
                let candidates = self.model.all_objects().filter(is_candidate);
                candidates.flat_map(|object| self.replayer.images_of(&self.model, object)).collect()
            }
        };
        images.retain(|image| ImageObject::from(&image.object) == *wanted);
        images
    }
}
