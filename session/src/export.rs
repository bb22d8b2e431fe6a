//! Writes a capture as a C program that needs only EGL and OpenGL. This loads no driver.
//!
//! Each record becomes statements. What replay asks a driver, such as which buffer is bound, is asked of the model here.
//! What only a driver can tell is left to the C code in `session/runtime`, which every exported program gets a copy of.

mod arguments;
mod c_text;
mod calls;
mod folder;
mod lists;
mod mappings;
mod objects;
mod pixels;
mod problems;
mod programs;
mod project;
mod source;
mod survey;
mod window_buffers;
mod window_system;

use std::path::Path;

use anyhow::Result;
use glreel_state_model::{Context, Model, Object, Point};
use glreel_stream::{Place, Record};
use serde::Serialize;

use crate::{Capture, console::Progress};
use folder::Folder;
pub use problems::Problem;
use problems::{Problems, Skip};
use source::Source;
use survey::Survey;

#[derive(Serialize)]
pub struct Report {
    pub frames: u64,
    pub calls: u64,
    pub source_files: u64,
    pub shader_files: u64,
    pub data_bytes: u64,
    /// What the program lacks of the capture.
    pub problems: Vec<Problem>,
    /// Why reading stopped before the end.
    pub damage: Option<String>,
}

/// Turns records into statements. Each module adds the methods for its own concern.
struct Exporter<'a> {
    /// The state before the record that is being exported.
    model: Model,
    survey: Survey,
    place: Place,
    /// How many records came before this one.
    record: u64,
    source: Source,
    folder: Folder<'a>,
    problems: Problems,
    objects: objects::Objects,
    programs: programs::Programs,
    lists: lists::Lists,
    pinned: mappings::Pinned,
    windows: window_system::WindowSystem,
}

pub fn export(capture: &Capture, out: &Path) -> Result<Report> {
    let process = capture.process()?;
    let claim = Folder::claim(out)?;
    let mut exporter = Exporter {
        folder: Folder::new(out, &claim, capture.path())?,
        model: Model::new(),
        survey: Survey::of(process)?,
        place: Place::default(),
        record: 0,
        source: Source::default(),
        problems: Problems::default(),
        objects: Default::default(),
        programs: Default::default(),
        lists: Default::default(),
        pinned: Default::default(),
        windows: Default::default(),
    };
    let progress = Progress::new("exporting", process.calls() + process.set_up_calls());
    let (mut records, mut frames, mut calls, mut done) = (process.records(), 0, 0, 0);
    let damage = loop {
        match records.next_record() {
            Ok(Some(record)) => {
                exporter.export(&record)?;
                let (place, is_call) = (record.place(), record.function().is_some());
                frames += u64::from(place.ends_frame);
                calls += u64::from(is_call && !place.set_up);
                done += u64::from(is_call);
                progress.set(done);
            }
            Ok(None) => break None,
            Err(error) => break Some(error.to_string()),
        }
    };
    if let Some(damage) = damage.clone().or_else(|| capture.damage()) {
        exporter.source.line(c_text::comment(&format!("The capture ends early here: {damage}")));
    }
    exporter.tell_if_busy();
    let Exporter { mut source, mut folder, problems, survey, .. } = exporter;
    source.finish(&mut folder)?;
    let (source_files, shader_files, data_bytes) = (source.files, folder.shader_count(), folder.end_data()?);
    project::write(&mut folder, &source, process, &survey, data_bytes, problems.all.len())?;
    folder.publish()?;
    Ok(Report { frames, calls, source_files, shader_files, data_bytes, problems: problems.all, damage })
}

impl Exporter<'_> {
    fn export(&mut self, record: &Record) -> Result<()> {
        let place = record.place();
        if (place.frame, place.set_up) != (self.place.frame, self.place.set_up) {
            self.tell_if_busy();
        }
        self.source.reach(place, &mut self.folder)?;
        self.place = place;
        self.follow_thread();
        let exported = match record {
            Record::Call(call) => self.call(call),
            Record::Memory(memory) => self.memory(memory),
            Record::Event(event) => self.event(event),
            _ => Err(Skip::because("this release does not know the command")),
        };
        self.settle(record.function().unwrap_or("a write to memory"), exported)?;
        self.model.apply(record)?;
        if place.ends_frame {
            self.save_picture(record);
        }
        self.record += 1;
        Ok(())
    }

    /// Accounts for a record that gave no statement. Only a failure to write stops the export.
    fn settle(&mut self, function: &str, exported: Result<(), Skip>) -> Result<()> {
        match exported {
            Ok(()) => {}
            Err(Skip::NoEffect(why)) => self.source.line(c_text::comment(&format!("{function} is left out: {why}."))),
            Err(Skip::Because(reason)) => self.report(function, &reason),
            Err(Skip::Failed(error)) => return Err(error),
        }
        Ok(())
    }

    /// Tells both the user and the reader of the source that something is lacking here.
    fn report(&mut self, function: &str, reason: &str) {
        let text = format!("NOT EXPORTED: {function} at call {}: {reason}.", self.place.call);
        self.source.line(c_text::comment(&text));
        self.problems.add(self.place, function, reason);
    }

    fn context(&self) -> Result<&Context, Skip> {
        self.model.current_context(self.place.thread).ok_or_else(|| Skip::because("no context is current"))
    }

    /// The buffer that is bound to a target of the current context.
    fn bound_buffer(&self, target: u32) -> Option<&Object> {
        let (context, point) = (self.context().ok()?, Point::Buffer { target });
        let bound = match point.container() {
            Some(container) => self.model.container(context, container)?.bound(point),
            None => context.bound(point),
        };
        self.model.object(bound?)
    }
}
