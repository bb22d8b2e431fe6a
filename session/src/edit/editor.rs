//! One pass over a capture that makes all the changes.

use std::fs::File;

use anyhow::{Context, Result, bail, ensure};
use glreel_gl_api::{Class, Cmd, Family, Meaning, Traits, enums::*};
use glreel_state_model::{Model, Object, Point, UniformType};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::event::{Event, Resource};
use glreel_stream::{Call, EventRecord, ProcessWriter, Record, emit, rewrite::Rewriter};
use rustc_hash::{FxHashMap, FxHashSet};

use super::textures::{self, Upload};
use super::{Change, Links, skips, values};
use crate::missing_uniforms::{MissingUniforms, is_ignored};
use crate::{Capture, Stop, names, shaders::Source};

type Output<'a> = Composer<ProcessWriter<&'a File>>;

/// What the latest link of a program has become.
#[derive(Default)]
struct Program {
    resources: Vec<Resource>,
    /// Whether it failed in the capture and links now, so that the calls which it made fail succeed.
    is_mended: bool,
    /// The locations that keep the user's value.
    pinned: Vec<i32>,
}

/// The captured resources keep their numbers. Those that only the changed shader has get free ones.
fn merge(captured: &[Resource], live: &[Resource]) -> Vec<Resource> {
    let mut all = captured.to_vec();
    let is_new = |new: &&Resource| captured.iter().all(|old| (old.interface, &old.name) != (new.interface, &new.name));
    for new in live.iter().filter(is_new) {
        let others = all.iter().filter(|other| other.interface == new.interface).flat_map(|other| &other.numbers);
        let first = others.max().map_or(0, |last| last.saturating_add(1));
        match new.interface {
            GL_UNIFORM if !captured.is_empty() => {
                all.push(Resource { numbers: (first..).take(new.numbers.len()).collect(), ..new.clone() })
            }
            _ if captured.is_empty() => all.push(new.clone()),
            _ => {}
        }
    }
    all
}

struct Editor<'a> {
    changes: &'a [Change],
    /// Whether each change has been made anywhere.
    made: Vec<bool>,
    /// Whether the frames from here on may differ from the program's.
    differs: bool,
    links: &'a Links,
    link_count: usize,
    skipped: FxHashSet<u64>,
    model: Model,
    missing: MissingUniforms,
    programs: FxHashMap<u64, Program>,
    /// The program that the next call links.
    linking: Option<u64>,
}

impl Editor<'_> {
    fn program_of(&self, call: &Call) -> Option<&Program> {
        let context = self.model.current_context(call.place.thread)?;
        let object = names::subject(&self.model, call, Class::Program)
            .or_else(|| self.model.object(context.bound(Point::Program)?));
        self.programs.get(&object?.name())
    }

    /// Sets the user's uniforms in a program that has just been linked. The calls share the number of the link.
    fn pin_uniforms(&mut self, link: &Call, name: u64, out: &mut Output) -> Result<()> {
        let program = self.programs.entry(name).or_default();
        let in_use =
            self.model.current_context(link.place.thread).and_then(|it| self.model.object(it.bound(Point::Program)?));
        for (change, made) in self.changes.iter().zip(&mut self.made) {
            let Change::Uniform { program: wanted, name: uniform, value } = change else { continue };
            let resource = program
                .resources
                .iter()
                .find(|it| it.interface == GL_UNIFORM && it.name == *uniform && *wanted == name);
            let Some(Resource { kind: glsl_type, numbers: locations, .. }) = resource.filter(|it| it.kind != 0) else {
                continue;
            };
            let (kind, numbers) = (UniformType::of(*glsl_type), values::numbers(value)?);
            let (count, each) = (numbers.len() / kind.components(), kind.components());
            ensure!(
                count * each == numbers.len() && count <= locations.len(),
                "`{uniform}` takes {} numbers",
                each * locations.len()
            );
            numbers.iter().try_for_each(|&number| values::check_fit(number, kind.scalar).map(drop))?;
            let mut args = vec![Arg::from(locations[0]), count.into(), Arg::Numbers(numbers)];
            if kind.columns > 1 {
                args.insert(2, false.into());
            }
            let setter =
                Cmd::uniform_setter(kind.scalar, (kind.columns, kind.rows)).context("no call sets that type")?;
            let writers: [&dyn Fn(&mut Output); 3] =
                [&|out| emit!(out, glUseProgram(name)), &|out| out.call(setter, &args), &|out| {
                    emit!(out, glUseProgram(in_use.map_or(0, Object::name)))
                }];
            for write in writers {
                out.go_to(link.place.thread, link.place.call);
                write(out);
            }
            program.pinned.extend(locations);
            (*made, self.differs) = (true, true);
        }
        Ok(())
    }

    fn call(&mut self, mut call: Call, out: &mut Output) -> Result<()> {
        let location = call.cmd.info().params.iter().position(|param| param.meaning == Meaning::Location);
        let location = location.filter(|_| call.cmd.family() == Family::Uniform);
        let uses_program =
            location.is_some() || call.cmd.is(Traits::DRAW) || names::of(&call).any(|it| it.class == Class::Program);
        let program = uses_program.then(|| self.program_of(&call)).flatten();
        if call.error == GL_INVALID_OPERATION && program.is_some_and(|program| program.is_mended) {
            call.error = 0;
        }
        // A uniform that the program did not find may be there now.
        let meant = is_ignored(&call).then(|| self.missing.meant_by(&self.model, &call)).flatten();
        let found = meant.and_then(|(_, lookups)| match lookups {
            [only] => {
                program?.resources.iter().find(|it| it.interface == GL_UNIFORM && it.name == only.name)?.numbers.first()
            }
            _ => None,
        });
        let mut replaced = Vec::from_iter(location.zip(found).map(|(at, &found)| (at, Arg::from(found))));
        if location.is_some_and(|at| program.is_some_and(|it| it.pinned.contains(found.unwrap_or(&call.arg(at))))) {
            return Ok(());
        }
        let source = Source::of(&self.model, &call);
        self.missing.follow(&self.model, &call);
        self.model.apply(&Record::Call(call))?;
        let mut other = None;
        for (change, made) in self.changes.iter().zip(&mut self.made) {
            let is_made = match change {
                Change::Shader { source: old, text, .. } if source.as_ref() == Some(old) => {
                    replaced.extend(Source::arguments(&call, text));
                    true
                }
                Change::Argument { call: number, parameter, value }
                    if *number == call.place.call && !call.place.set_up =>
                {
                    replaced
                        .extend(values::arguments(&call, parameter, value).with_context(|| format!("call {number}"))?);
                    call.error = 0;
                    true
                }
                Change::Texture { name, picture, .. } if call.error == 0 => {
                    let texture = names::subject(&self.model, &call, Class::Texture).filter(|it| it.name() == *name);
                    let Some((texture, context)) = texture.zip(self.model.current_context(call.place.thread)) else {
                        continue;
                    };
                    let upload = textures::replace(&call, context, texture, picture)
                        .with_context(|| format!("texture {name}"))?;
                    let Some((upload, has_pixels)) = upload else { continue };
                    match upload {
                        Upload::Replaced(args) => replaced.extend(args),
                        Upload::Other(cmd, args) => other = Some((cmd, args)),
                    }
                    has_pixels
                }
                _ => continue,
            };
            (*made, self.differs) = (*made || is_made, true);
        }
        // The user's own value comes last, and the first for a position counts.
        replaced.reverse();
        match other {
            Some((cmd, args)) => out.call(cmd, &args),
            None => out.copy_call(&call, &replaced),
        }
        self.linking.take().map_or(Ok(()), |program| self.pin_uniforms(&call, program, out))
    }

    fn record(&mut self, record: &Record, out: &mut Rewriter<&File>) -> Result<()> {
        let place = record.place();
        let is_skipped = !place.set_up && self.skipped.contains(&place.call.0);
        self.differs |= is_skipped;
        match record {
            Record::Call(_) | Record::Event(EventRecord { event: Event::Linked { .. } | Event::Digest { .. }, .. })
                if is_skipped => {}
            Record::Call(call) => self.call(*call, out.at(place)?)?,
            Record::Event(record) if self.differs && record.event.is_comparable_digest() => {}
            Record::Event(
                original @ EventRecord { event: Event::Linked { program, linked, resources, partial }, .. },
            ) => {
                let live = self.links.get(&self.link_count);
                let resources =
                    live.filter(|_| !partial).map_or_else(|| resources.clone(), |live| merge(resources, live));
                let (is_mended, mut record) = (!linked && live.is_some(), (*original).clone());
                record.event = Event::Linked {
                    program: *program,
                    linked: *linked || is_mended,
                    resources: resources.clone(),
                    partial: *partial,
                };
                self.programs.insert((*program).into(), Program { resources, is_mended, pinned: Vec::new() });
                (self.link_count, self.linking) = (self.link_count + 1, Some((*program).into()));
                self.model.apply(&Record::Event(&record))?;
                out.copy(&Record::Event(&record))?;
            }
            _ => {
                self.model.apply(record)?;
                out.copy(record)?;
            }
        }
        Ok(())
    }
}

pub fn write(capture: &Capture, changes: &[Change], links: &Links, file: &File) -> Result<()> {
    let (process, mut info) = (capture.process()?, capture.reel().info().clone());
    info.edits.extend(changes.iter().map(Change::in_words));
    let sets =
        Vec::from_iter(changes.iter().filter_map(|it| if let Change::Skip(calls) = it { Some(calls) } else { None }));
    let (skipped, made) = (skips::resolve(process, &sets)?, vec![false; changes.len()]);
    let (differs, link_count, model, missing, programs, linking) = Default::default();
    let mut editor = Editor { changes, made, differs, links, link_count, skipped, model, missing, programs, linking };
    let mut out = Rewriter::new(file, &info, process)?;
    Stop::End.run(process, &mut process.records(), "editing", &mut |record| editor.record(record, &mut out))?;
    // A changed shader may have uniforms that are not known yet.
    let is_final = !links.is_empty() || !changes.iter().any(|change| matches!(change, Change::Shader { .. }));
    for (change, _) in changes.iter().zip(editor.made).filter(|(_, made)| !made) {
        match change {
            Change::Shader { name, .. } => bail!("the call that gives {name} is skipped or missing"),
            Change::Argument { call, .. } => bail!("call {call} is no GL call of this capture, or is skipped"),
            Change::Uniform { program, name, .. } if is_final => {
                bail!("program {program} has no active uniform `{name}` of a known type; `glreel inputs` lists them")
            }
            Change::Texture { name, .. } => {
                bail!(
                    "no call uploads pixels to a texture {name}; if it is drawn to, cut out a later frame and edit that"
                )
            }
            _ => {}
        }
    }
    Ok(out.finish(capture.reel().ending()).map(drop)?)
}
