//! `glreel bisect-side`: replays one side a step at a time, and answers questions about where it has stopped.

use std::fs::File;
use std::io::{BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, anyhow};
use glreel_replay::{Options, Replayer};
use glreel_state_model::debug_groups::DebugGroups;
use glreel_state_model::{Model, ObjectId, Part, Point};
use glreel_stream::wire::digest;
use glreel_stream::{Call, MemoryKind, Place, Pointer, Record, Records};

use super::pulse::Pulse;
use super::resources::{Readable, title};
use super::values;
use super::wire::{self, Account, Contents, Explanation, Location, Request, Resource, Setup, StateValue, Step};
use crate::input::Traces;
use crate::outcome::Outcome;
use crate::reach::Draw;
use crate::{caveats, subprocess};

/// How many bytes of a step's outputs are kept in case they are asked for, so that they need not be read again.
const KEPT: usize = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    pulse: PathBuf,
}

struct Server {
    setup: Setup,
    pulse: Pulse,
    replayer: Replayer,
    model: Model,
    groups: DebugGroups,
    /// Of the latest step.
    place: Place,
    text: String,
    draw: Option<Draw>,
    readables: Vec<(Readable, Option<Contents>)>,
    /// A digest of the vertices that have come since the step before, other than through a buffer.
    vertices: u64,
    /// By the draws of this frame, where only its end is a step.
    written: Vec<ObjectId>,
}

impl Server {
    fn follow_vertices(&mut self, record: &Record) {
        let mut add = |bytes: &[u8]| self.vertices = self.vertices.rotate_left(5).wrapping_mul(31) ^ digest(bytes);
        match record {
            Record::Memory(memory) if memory.kind == MemoryKind::Client => {
                if let Pointer::Data(bytes) = memory.data {
                    add(bytes);
                }
            }
            Record::Call(call) if self.replayer.is_between_begin_and_end() => {
                let elements = (0..call.cmd.info().params.len()).flat_map(|position| call.elements(position));
                elements.for_each(|element| add(&element.to_le_bytes()));
            }
            _ => {}
        }
    }

    /// What a call has written, if it was a draw.
    fn outputs(&mut self, call: &Call) -> Option<(Draw, Vec<Readable>)> {
        let Self { replayer, model, .. } = self;
        let context = model.current_context(call.place.thread)?;
        let draw = Draw::of(call, context)?;
        let (targets, reached) = (replayer.render_targets(model, call), draw.reach(model, context));
        let stored = reached.iter().filter(|it| it.is_stored_to(&reached));
        if !self.setup.each_draw {
            for id in targets.iter().filter_map(|image| image.object.id).chain(stored.map(|it| it.object.id())) {
                if !self.written.contains(&id) {
                    self.written.push(id);
                }
            }
            return None;
        }
        let stored = stored.flat_map(|it| Readable::all_of(replayer, model, &it.slot, it.object, it.part));
        Some((draw, targets.into_iter().map(Readable::render_target).chain(stored).collect()))
    }

    fn frame_outputs(&mut self) -> Vec<Readable> {
        let mut outputs = vec![Readable::picture()];
        for (number, id) in self.written.drain(..).enumerate() {
            let Some(object) = self.model.object(id) else { continue };
            outputs.extend(Readable::all_of(
                &self.replayer,
                &self.model,
                &format!("output {number}"),
                object,
                Part::Whole,
            ));
        }
        outputs
    }

    fn offer(&mut self, readables: Vec<Readable>) -> Vec<Resource> {
        let mut bytes = 0;
        let summarise = |readable: Readable| {
            self.pulse.signs().beats.fetch_add(1, Relaxed);
            let contents = readable.read(&mut self.replayer, &self.model);
            let summary = readable.summary(&contents);
            bytes += contents.as_ref().map_or(0, |contents| contents.len);
            self.readables.push((readable, contents.ok().filter(|_| bytes <= KEPT)));
            summary
        };
        readables.into_iter().map(summarise).collect()
    }

    fn next(&mut self, records: &mut Records) -> Result<Option<Step>> {
        self.readables.clear();
        self.vertices = 0;
        let end = self.setup.frames.last().map_or(0, |frames| frames.end);
        while let Some(record) = records.next_record()? {
            let (place, signs) = (record.place(), self.pulse.signs());
            if place.frame.0 >= end {
                break;
            }
            signs.beats.fetch_add(1, Relaxed);
            signs.call.store(place.call.0 + 1, Relaxed);
            signs.set_up.store(place.set_up.into(), Relaxed);
            self.replayer.apply_holding(&record, &mut self.model)?;
            self.groups.apply(&record, &self.model);
            if place.set_up || !self.setup.frames.iter().any(|frames| frames.contains(&place.frame.0)) {
                continue;
            }
            self.follow_vertices(&record);
            let drawn = if let Record::Call(call) = &record { self.outputs(call) } else { None };
            let (draw, outputs) = match drawn {
                Some((draw, outputs)) => (Some(draw), outputs),
                None if place.ends_frame && record.function().is_some() => (None, self.frame_outputs()),
                None => continue,
            };
            (self.place, self.draw, self.text) = (place, draw, record.to_string());
            let command = draw.map(|draw| draw.cmd.canonical().name().to_owned());
            return Ok(Some(Step { call: place.call.0, frame: place.frame.0, command, outputs: self.offer(outputs) }));
        }
        Ok(None)
    }

    fn explain(&mut self) -> Explanation {
        let Self { replayer, model, groups, place, .. } = self;
        let context = model.current_context(place.thread);
        let mut location = Location {
            call: place.call.0,
            frame: place.frame.0,
            text: self.text.clone(),
            debug_groups: context.map(|context| groups.open(context.id()).to_vec()).unwrap_or_default(),
            marker: context.and_then(|context| groups.marker(context.id())).map(str::to_owned),
            programs: Vec::new(),
        };
        let Some((draw, context)) = self.draw.zip(context) else {
            return Explanation { location, state: Vec::new(), inputs: Vec::new() };
        };
        let mut reached = draw.reach(model, context);
        location.programs = values::programs(&reached);
        let mut state = values::gather(replayer, model, context.id(), &mut reached);
        state.push(StateValue {
            slot: "context".to_owned(),
            object: format!("context {}", context.id().0),
            section: "vertices".to_owned(),
            name: "digest of immediate and client-array vertices".to_owned(),
            text: format!("{:016x}", self.vertices),
            is_initial: false,
            is_queried: false,
        });
        let mut inputs = Vec::new();
        let mut seen = Vec::new();
        for it in reached.iter().filter(|it| !it.is_stored_to(&reached)) {
            let is_target = matches!(it.point, Point::Attachment { .. }) && it.slot.starts_with("draw");
            // Interleaved arrays have one buffer in several slots.
            let is_repeat = matches!(it.point, Point::VertexBuffer { .. }) && seen.contains(&title(it.object));
            if !is_target && !is_repeat {
                seen.push(title(it.object));
                inputs.extend(Readable::all_of(replayer, model, &it.slot, it.object, it.part));
            }
        }
        Explanation { location, state, inputs: self.offer(inputs) }
    }

    fn read(&mut self, slot: &str) -> Result<Contents> {
        let (readable, kept) = self.readables.iter_mut().find(|(it, _)| it.slot == slot).context("no such slot")?;
        let read =
            || readable.read(&mut self.replayer, &self.model).map_err(|why| anyhow!("cannot read {slot}: {why}"));
        kept.take().map_or_else(read, Ok)
    }

    fn account(&self) -> Account {
        let diagnostics = self.replayer.diagnostics().iter().map(ToString::to_string);
        let doubts = caveats::doubts(&self.model);
        Account {
            driver: self.replayer.driver(),
            warnings: diagnostics.chain(doubts.iter().map(ToString::to_string)).collect(),
        }
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    subprocess::end_with_parent()?;
    crate::crash::die_by_signal();
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(&socket);
    let setup: Setup = wire::receive(&mut requests)?.context("this command serves only `glreel bisect`")?;
    let pulse = Pulse::map(&File::options().read(true).write(true).open(&args.pulse)?)?;
    let reel =
        glreel_import::open(&args.file, Traces { like_apitrace: setup.like_apitrace, ..Traces::default() }.options())?;
    let process = reel.processes().get(setup.process).context("the capture has changed")?;
    let process = process.clone().with_frame_end(setup.frame_end.parse()?);
    let mut options = Options::default();
    (options.device, options.core) = (setup.device.clone(), setup.core);
    let (replayer, mut records) = (Replayer::new(&process, options)?, process.records());
    let (model, groups, place, text, draw, readables, vertices, written) = Default::default();
    let mut server = Server { setup, pulse, replayer, model, groups, place, text, draw, readables, vertices, written };
    while let Some(request) = wire::receive(&mut requests)? {
        match request {
            Request::Next => wire::send(&socket, &server.next(&mut records)?)?,
            Request::Explain => wire::send(&socket, &server.explain())?,
            Request::Account => wire::send(&socket, &server.account())?,
            Request::Read(slot) => {
                let contents = server.read(&slot)?;
                wire::send(&socket, &contents)?;
                (&socket).write_all(&contents.bytes)?;
            }
        }
    }
    Ok(Outcome::Fine)
}
