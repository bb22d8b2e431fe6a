//! Finds the calls of a frame that changed one pixel, by reading it after each call that could have.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use glreel_gl_api::{Pass, Traits};
use glreel_replay::{Options, Replayer};
use glreel_state_model::{Model, Point};
use glreel_stream::Record;
use glreel_viewer::{History, ImageObject, Probe, Texel, Update, Updates};

use super::engine::Capture;
use super::lister::is_row;
use super::picture;
use super::snapshots::Source;
use super::stepper::Stepper;
use glreel_session::reach::Draw;
use glreel_session::text::Inert;

const PROGRESS_EVERY: Duration = Duration::from_millis(200);
/// Words in the names of the commands after which a draw can write an image that is neither attached nor bound.
const ALIASING: [&str; 4] = ["TextureView", "EGLImage", "ImageHandle", "TexBuffer"];
/// Words in the names of those that write an image with no draw, and take no pixels.
const WRITING: [&str; 7] = ["glClear", "glCopy", "Mipmap", "Storage", "Invalidate", "EGLImage", "CallList"];

/// It stops when it is dropped.
pub struct Search {
    pub probe: Probe,
    pub source: Arc<Source>,
    is_wanted: Arc<AtomicBool>,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.is_wanted.store(false, Relaxed);
    }
}

fn may_write(replayer: &Replayer, model: &Model, record: &Record, image: &ImageObject, has_aliases: bool) -> bool {
    let Record::Call(call) = record else { return true };
    let Some(context) = model.current_context(call.place.thread) else { return false };
    if context.is_between_begin_and_end() {
        return false;
    }
    let (name, params) = (call.cmd.name(), call.cmd.info().params);
    if Draw::of(call, context).is_some() && (call.cmd.is(Traits::DRAW) || name == "glEnd") {
        return has_aliases
            || context.bindings().any(|(point, _)| matches!(point, Point::Image { .. }))
            || replayer.render_targets(model, call).iter().any(|target| ImageObject::from(&target.object) == *image);
    }
    call.cmd.is(Traits::RENDER | Traits::DISPATCH | Traits::DELETES)
        || WRITING.iter().any(|word| name.contains(word))
        || name.contains("TexImage")
        || name.contains("SubImage")
        || (has_aliases && name.contains("Buffer"))
        || params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)))
}

fn read(stepper: &Stepper, probe: &Probe) -> Result<Option<Texel>> {
    let images = stepper.images_of(&probe.image.object);
    let Some(image) = picture::find(&stepper.replayer, &images, &probe.image) else { return Ok(None) };
    let pixels = picture::pixels(&stepper.replayer, &image).map_err(|reason| anyhow!("it cannot be read: {reason}"))?;
    Ok(Texel::at(&pixels, probe.pixel))
}

fn search(
    probe: &Probe,
    source: Arc<Source>,
    options: Options,
    go_on: &dyn Fn() -> bool,
    tell: &dyn Fn(History),
) -> Result<()> {
    let commands = source.process.command_counts();
    let has_aliases = commands.keys().any(|name| ALIASING.iter().any(|word| name.contains(word)));
    let mut stepper = Stepper::new(source.clone(), options)?;
    if !stepper.start(go_on)? {
        return Ok(());
    }
    let (first, mut told) = (read(&stepper, probe)?, Instant::now());
    let mut last = first.as_ref().map(|texel| texel.text.clone());
    tell(History::Change(None, first));
    let writer = |replayer: &Replayer, model: &Model, record: &Record| {
        let is_writer = is_row(record, probe.frame)
            && !replayer.is_between_begin_and_end()
            && may_write(replayer, model, record, &probe.image.object, has_aliases);
        is_writer.then(|| record.place().call)
    };
    while let Some(writer) = stepper.step(writer)?.filter(|_| go_on()) {
        let Some(call) = writer else { continue };
        let texel = read(&stepper, probe)?;
        if std::mem::replace(&mut last, texel.as_ref().map(|texel| texel.text.clone())) != last {
            tell(History::Change(Some(call), texel));
        }
        if told.elapsed() > PROGRESS_EVERY {
            told = Instant::now();
            tell(History::Progress(stepper.calls_done));
        }
    }
    Ok(())
}

impl Search {
    /// It has a thread and a replay of its own, so that stepping goes on meanwhile.
    pub fn start(probe: Probe, source: Arc<Source>, capture: &Capture, updates: Updates) -> Self {
        let (is_wanted, options) = (Arc::new(AtomicBool::new(true)), capture.options.clone());
        let handle = Self { probe: probe.clone(), source: source.clone(), is_wanted: is_wanted.clone() };
        std::thread::spawn(move || {
            let go_on = || is_wanted.load(Relaxed);
            let tell = |news| _ = go_on().then(|| updates.send(Update::History(probe.clone(), news)));
            let end = search(&probe, source, options, &go_on, &tell);
            tell(History::End(end.map_err(|error| Inert(format_args!("The search stopped: {error:#}")).to_string())));
        });
        handle
    }
}
