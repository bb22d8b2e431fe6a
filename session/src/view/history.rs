//! Finds the calls of a frame that changed one pixel, by reading the pixel after each call that could have.

use std::{sync::Arc, sync::atomic::AtomicBool, sync::atomic::Ordering::Relaxed, time::Duration, time::Instant};

use anyhow::{Result, anyhow, ensure};
use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_state_model::Point;
use glreel_stream::{CallNumber, Record};

use super::messages::{HistoryUpdate, PickedPixel, Update};
use super::target::{Shared, Target};
use super::{images::ImageObject, images::Texel, lister::is_row, picture, snapshots::Checkpoint, stepper::Stepper};
use crate::{Session, reach::Draw, text::Inert};

const PROGRESS_EVERY: Duration = Duration::from_millis(200);

/// `has_aliases` is whether a draw can write an image that is neither attached nor bound as one.
fn may_write(session: &Session, record: &Record, image: &ImageObject, has_aliases: bool) -> bool {
    let Record::Call(call) = record else { return true };
    let context = session.model().current_context(call.place.thread);
    let Some(context) = context.filter(|context| !context.is_between_begin_and_end()) else { return false };
    if Draw::of(call, context).is_some() && (call.cmd.is(Traits::DRAW) || call.cmd == Cmd::glEnd) {
        return has_aliases
            || context.bindings().any(|(point, _)| matches!(point, Point::Image { .. }))
            || session.render_targets(call).iter().any(|target| ImageObject::from(&target.object) == *image);
    }
    let params = call.cmd.info().params;
    let uses_buffer = call.cmd.bound_subject() == Some(Class::Buffer)
        || params.iter().any(|param| param.meaning == Meaning::Name(Class::Buffer));
    call.cmd.is(Traits::RENDER | Traits::DISPATCH | Traits::DELETES | Traits::MAY_WRITE_IMAGE)
        || (has_aliases && uses_buffer)
        || params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)))
}

fn read(session: &Session, picked: &PickedPixel) -> Result<Option<Texel>> {
    let images = picture::images_of(session, &picked.image.object);
    let Some(image) = picture::find(session, &images, &picked.image) else { return Ok(None) };
    let values = session.read_image(&image).map_err(|reason| anyhow!("it cannot be read: {reason}"))?;
    Ok(Texel::at(&values, picked.pixel))
}

/// A search that runs on a thread and a replay of its own, so that stepping goes on meanwhile. Dropping it stops it.
pub struct Search(Arc<Job>);

struct Job {
    picked: PickedPixel,
    /// The search stops short of this call.
    crash: Option<CallNumber>,
    checkpoint: Arc<Checkpoint>,
    shared: Arc<Shared>,
    is_wanted: AtomicBool,
}

impl Job {
    fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    fn send(&self, update: HistoryUpdate) {
        if self.is_wanted() {
            self.shared.send(Update::History(self.picked.clone(), update));
        }
    }

    fn run(&self) -> Result<()> {
        let (picked, commands) = (&self.picked, self.checkpoint.process.command_counts());
        let has_aliases =
            commands.keys().filter_map(|name| Cmd::by_name(name)).any(|cmd| cmd.is(Traits::ALIASES_IMAGE));
        let mut stepper = Stepper::new(self.checkpoint.clone(), self.shared.options.clone())?;
        if !stepper.advance(0, &|| self.is_wanted())? {
            return Ok(());
        }
        let (first, mut told) = (read(&stepper.session, picked)?, Instant::now());
        let mut last = first.as_ref().map(|texel| texel.text.clone());
        self.send(HistoryUpdate::Change(None, first));
        let visit = &mut |session: &Session, record: &Record, calls_done| {
            if !is_row(record, picked.frame) {
                return Ok(self.is_wanted());
            }
            let call = record.place().call;
            if !session.is_between_begin_and_end() && may_write(session, record, &picked.image.object, has_aliases) {
                let texel = read(session, picked)?;
                if std::mem::replace(&mut last, texel.as_ref().map(|texel| texel.text.clone())) != last {
                    self.send(HistoryUpdate::Change(Some(call), texel));
                }
                if told.elapsed() > PROGRESS_EVERY {
                    told = Instant::now();
                    self.send(HistoryUpdate::Progress(calls_done));
                }
            }
            ensure!(self.crash != Some(CallNumber(call.0 + 1)), "the replay crashes at call {}", call.0 + 1);
            Ok(self.is_wanted())
        };
        stepper.run(visit).map(drop)
    }
}

impl Search {
    pub fn start(picked: PickedPixel, target: &Target, checkpoint: Arc<Checkpoint>, shared: Arc<Shared>) -> Self {
        let job = Arc::new(Job { picked, crash: target.crash, checkpoint, shared, is_wanted: AtomicBool::new(true) });
        let search = Self(job.clone());
        std::thread::spawn(move || {
            let end = job.run().map_err(|error| Inert(format_args!("The search stopped: {error:#}")).to_string());
            job.send(HistoryUpdate::End(end));
        });
        search
    }

    pub fn is_for(&self, target: &Target, checkpoint: &Arc<Checkpoint>) -> bool {
        target.picked.as_ref() == Some(&self.0.picked) && Arc::ptr_eq(&self.0.checkpoint, checkpoint)
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.0.is_wanted.store(false, Relaxed);
    }
}
