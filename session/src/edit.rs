//! Writes a capture with changes, and tries it on the driver. `docs/edit.md` describes them.

mod editor;
mod skips;
mod textures;
mod values;

use std::ops::ControlFlow;
use std::{fs::File, io::Seek};

use anyhow::{Context, Result, bail};
use glreel_gl_api::{Class, Cmd, Family, Meaning, dispatch::GL, resources::Linked};
use glreel_inspect::LiveContexts;
use glreel_replay::{Diagnostic, Kind, Options};
use glreel_state_model::Model;
use glreel_stream::event::{Event, Resource};
use glreel_stream::{CallNumber, EventRecord, FrameSet, Process, Record};
use serde::{Deserialize, Serialize};

use crate::worker::{Host, Request, Setup};
use crate::{Capture, Session, Stop, console::Progress, description::identity, names, shaders::Source};
pub use textures::Picture;

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    /// `name` is for messages.
    Shader {
        name: String,
        source: Source,
        text: Vec<u8>,
    },
    /// The set has the numbers of calls.
    Skip(FrameSet),
    /// The value is as `glreel calls` prints it.
    Argument {
        call: CallNumber,
        parameter: String,
        value: String,
    },
    /// The uniform has this value from each link on, whatever the program sets.
    Uniform {
        program: u64,
        name: String,
        value: String,
    },
    Texture {
        name: u64,
        file: String,
        picture: Picture,
    },
}

impl Change {
    pub fn in_words(&self) -> String {
        match self {
            Self::Shader { name, .. } => format!("changed {name}"),
            Self::Skip(calls) => format!("skipped {}", calls.in_words().replace("frame", "call")),
            Self::Argument { call, parameter, value } => format!("set {parameter} of call {call} to {value}"),
            Self::Uniform { program, name, value } => format!("set uniform {name} of program {program} to {value}"),
            Self::Texture { name, file, .. } => format!("replaced texture {name} with {file}"),
        }
    }

    /// The change that gives a uniform a value in one draw: to the call that last set it, if that set nothing else.
    /// Otherwise it is for every draw of the program.
    pub fn for_uniform(process: &Process, draw: CallNumber, program: u64, name: &str, value: &str) -> Result<Self> {
        let (mut model, mut locations, mut last) = (Model::new(), Vec::new(), None);
        Stop::Before(draw).run(process, &mut process.records().skip_bulk_data(), "reading", &mut |record| {
            match record {
                Record::Event(EventRecord { event: Event::Linked { program: linked, resources, .. }, .. })
                    if u64::from(*linked) == program =>
                {
                    let uniform = resources.iter().find(|resource| resource.name == name);
                    (locations, last) = (uniform.map(|it| it.numbers.clone()).unwrap_or_default(), None);
                }
                Record::Call(call) if call.cmd.family() == Family::Uniform && call.error == 0 => {
                    let params = call.cmd.info().params;
                    let at = params.iter().position(|param| param.meaning == Meaning::Location);
                    if at.is_some_and(|at| locations == [call.arg::<i32>(at)])
                        && names::subject(&model, call, Class::Program).is_some_and(|it| it.name() == program)
                    {
                        let is_plain =
                            !call.place.set_up && call.args().named::<u8>("transpose").is_none_or(|it| it == 0);
                        let first = at.and_then(|at| {
                            params[at + 1..].iter().find(|it| !matches!(it.name, "count" | "transpose"))
                        });
                        last = first.filter(|_| is_plain).map(|param| (call.place.call, param.name.to_owned()));
                    }
                }
                _ => {}
            }
            Ok(model.apply(record)?)
        })?;
        let value = value.to_owned();
        Ok(match last {
            Some((call, parameter)) => Self::Argument { call, parameter, value },
            None => Self::Uniform { program, name: name.to_owned(), value },
        })
    }
}

/// This request writes to the file that comes with it. It fails if a changed shader does not build.
#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub changes: Vec<Change>,
    pub options: Options,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub edits: Vec<String>,
    pub digests_dropped: u64,
    /// Those of the edited capture's replay.
    pub diagnostics: Vec<Diagnostic>,
}

/// What the driver made of each link of a changed shader, by its position among all the links.
type Links = rustc_hash::FxHashMap<usize, Vec<Resource>>;

impl Edit {
    /// Has a worker write the edited capture.
    pub fn run(&self, setup: &Setup, capture: &Capture, file: &File) -> Result<Report> {
        let mut worker = setup.start(Some(capture))?;
        worker.send(self, Some(file));
        worker.answer::<Self>(&mut Ok)
    }

    /// The name of the changed shader that has this text.
    fn name_of(&self, wanted: &[u8]) -> Option<&str> {
        self.changes.iter().find_map(|change| match change {
            Change::Shader { name, text, .. } if text == wanted => Some(&name[..]),
            _ => None,
        })
    }

    fn replay(&self, process: &Process) -> Result<(Links, Vec<Diagnostic>)> {
        let (mut session, progress) =
            (Session::new(process, self.options.clone())?, Progress::new("replaying", process.frames()));
        let (mut links, mut count, mut frames, mut linking) = (Links::default(), 0, 0, None);
        session.run(&mut |session, record| {
            frames += u64::from(record.place().ends_frame);
            progress.set(frames);
            let (model, call) = match record {
                Record::Event(EventRecord { event: Event::Linked { program, .. }, .. }) => {
                    (linking, count) = (Some(u64::from(*program)), count + 1);
                    return Ok(ControlFlow::Continue(()));
                }
                Record::Call(call) => (session.model(), call),
                _ => return Ok(ControlFlow::Continue(())),
            };
            if call.cmd.canonical() == Cmd::glProgramStringARB
                && let Some((name, message)) = self.name_of(call.text(3)).zip(session.driver_message())
            {
                bail!("{name} does not compile: {message}");
            }
            if let Some((name, context)) = linking.take().zip(model.current_context(call.place.thread))
                && let Some(program) = model.find(context.id(), Class::Program, name)
                && let Some(changed) = program.sources().iter().flatten().find_map(|it| self.name_of(it.1.as_bytes()))
            {
                if let Some(log) = session.build_log(program) {
                    bail!("with {changed}, {} does not build:\n{log}", identity::labelled(program));
                }
                let replayer = session.replayer();
                let live = replayer.live_name(context.id(), Class::Program, name).zip(replayer.context(context.id()));
                let linked = live.and_then(|(live, it)| Some(Linked { gl: &GL, caps: it.caps?, program: live.name() }));
                links.extend(linked.map(|linked| (count - 1, Resource::all_of(linked))));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((links, session.diagnostics().to_vec()))
    }
}

impl Request for Edit {
    type Event = ();
    type Answer = Report;

    fn serve(self, host: &mut Host) -> Result<Report> {
        let (capture, mut file) = (host.capture()?, host.file.take().context("no file came with the request")?);
        let mut attempt = |links: &Links| {
            file.set_len(0).and_then(|()| file.rewind())?;
            editor::write(&capture, &self.changes, links, &file)?;
            let edited = Capture::of_file(capture.path(), file.try_clone()?, None)?;
            anyhow::Ok((edited.process()?.digests(), self.replay(edited.process()?)?))
        };
        // Only the driver can tell which uniforms a changed shader has, so the calls are fitted to those afterwards.
        let (digests, (links, mut diagnostics)) = attempt(&Links::default())?;
        if !links.is_empty() {
            (_, (_, diagnostics)) = attempt(&links)?;
        }
        let is_changed =
            |call| self.changes.iter().any(|it| matches!(it, Change::Argument { call: own, .. } if *own == call));
        if let Some(wrong) = diagnostics.iter().find(|it| it.kind == Kind::Malformed && is_changed(it.first_call)) {
            bail!("call {} cannot take that value: {}", wrong.first_call, wrong.reason);
        }
        let edits = self.changes.iter().map(Change::in_words).collect();
        Ok(Report { edits, digests_dropped: capture.process()?.digests() - digests, diagnostics })
    }
}
