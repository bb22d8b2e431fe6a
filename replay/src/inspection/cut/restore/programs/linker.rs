//! Repeats the compilations and links of one share group, each from the inputs that it had at the time.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_state_model::{Object, ShareGroupId};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::emit;
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::owned::OwnedCall;

use super::journal::{Includes, Journal, Link, Options, Origin, Shader, Stage};
use super::repeat;
use crate::execute::LinkOutcome;
use crate::inspection::cut::snapshot::{Snapshot, describe};

/// What the set-up has made so far.
pub struct Linker<'a> {
    journal: &'a Journal,
    group: ShareGroupId,
    /// By name, with their types. They stay after a link, as the next may want the same code.
    shaders: BTreeMap<u64, (u32, Shader)>,
    /// The names that cannot be freed for another shader.
    taken: BTreeSet<u64>,
    includes: Includes,
}

fn same<T>(one: Option<&Rc<T>>, other: Option<&Rc<T>>) -> bool {
    one.map(Rc::as_ptr) == other.map(Rc::as_ptr)
}

fn load_text(out: &mut Composer, text: &OwnedCall, shader: u64) {
    match text.as_call().cmd.canonical() {
        Cmd::glShaderBinary => repeat(out, text, &[(0, 1.into()), (1, Arg::array([shader as u32]))]),
        _ => repeat(out, text, &[(0, shader.into())]),
    }
}

/// Writes those that are not in force yet. None is ever taken back, only replaced.
fn set_options(out: &mut Composer, program: u64, options: &Options, applied: Option<&Options>) {
    if options.starts_separable && applied.is_none() {
        emit!(out, glProgramParameteri(program, GL_PROGRAM_SEPARABLE, 1));
    }
    for (choice, call) in &options.calls {
        if !same(Some(call), applied.and_then(|applied| applied.calls.get(choice))) {
            repeat(out, call, &[(0, program.into())]);
        }
    }
}

fn note_outcome(out: &mut Composer, program: u64, link: &Link) {
    if let Some(LinkOutcome { linked, resources, partial }) = link.outcome.clone() {
        out.event(&Event::Linked { program: program as u32, linked, resources, partial });
    }
}

pub fn set_attached(snapshot: &mut Snapshot, program: &Object, attached: bool) {
    for (_, binding) in program.bindings() {
        let names = [snapshot.name(program.id()).into(), snapshot.name(binding.object).into()];
        snapshot.out.call(if attached { Cmd::glAttachShader } else { Cmd::glDetachShader }, &names);
    }
}

impl<'a> Linker<'a> {
    pub fn new(journal: &'a Journal, group: ShareGroupId) -> Self {
        Self { journal, group, shaders: BTreeMap::new(), taken: BTreeSet::new(), includes: Includes::default() }
    }

    /// For when the group's programs and shaders have all been made.
    pub fn resume(journal: &'a Journal, group: ShareGroupId, programs: &[&Object], shaders: &[&Object]) -> Self {
        let made = |shader: &&Object| (shader.name(), (shader.target().unwrap_or_default(), journal.shader(shader)));
        let taken = programs.iter().chain(shaders).map(|object| object.name()).collect();
        Self { journal, group, shaders: shaders.iter().map(made).collect(), taken, includes: journal.includes(group) }
    }

    fn set_includes(&mut self, out: &mut Composer, wanted: &Includes) {
        for path in self.includes.keys().filter(|&path| !wanted.contains_key(path)) {
            emit!(out, glDeleteNamedStringARB(path.len(), Arg::text(path)));
        }
        let is_new = |&(path, call): &(&Vec<u8>, _)| !same(Some(call), self.includes.get(path));
        wanted.iter().filter(is_new).for_each(|(_, call)| repeat(out, call, &[]));
        self.includes = wanted.clone();
    }

    fn free_name(&mut self, out: &mut Composer, name: u64) {
        if self.shaders.remove(&name).is_some() {
            emit!(out, glDeleteShader(name));
        }
    }

    /// Gives a shader this code, and returns its name. That is the one it had, unless that is taken.
    fn compile(&mut self, snapshot: &mut Snapshot, stage: &Stage) -> u64 {
        // Nothing undoes a compilation.
        let suits = |(shader_type, made): &(u32, Shader)| {
            *shader_type == stage.shader_type && (stage.code.is_some() || made.code.is_none())
        };
        let mut name = stage.name;
        if !self.shaders.get(&name).is_some_and(suits) {
            if self.taken.contains(&name) {
                name = snapshot.spare_name().into();
            }
            self.free_name(snapshot.out, name);
            emit!(snapshot.out, glCreateShader(stage.shader_type) = name);
            self.shaders.insert(name, (stage.shader_type, Shader::default()));
        }
        if let Some(code) = stage.code.as_ref().filter(|&code| !same(Some(code), self.shaders[&name].1.code.as_ref())) {
            self.set_includes(snapshot.out, &code.includes);
            load_text(snapshot.out, &code.text, name);
            code.compilation.iter().for_each(|call| repeat(snapshot.out, call, &[(0, name.into())]));
            let made = Shader { text: Some(code.text.clone()), code: Some(code.clone()) };
            self.shaders.insert(name, (stage.shader_type, made));
        }
        name
    }

    /// For a program with nothing attached, and with the link's options in force unless the link is what creates it.
    fn link(&mut self, snapshot: &mut Snapshot, program: u64, link: &Link) {
        match &link.origin {
            Origin::Shaders(stages) => {
                let shaders: Vec<_> = stages.iter().map(|stage| self.compile(snapshot, stage)).collect();
                shaders.iter().for_each(|&shader| emit!(snapshot.out, glAttachShader(program, shader)));
                note_outcome(snapshot.out, program, link);
                emit!(snapshot.out, glLinkProgram(program));
                shaders.iter().for_each(|&shader| emit!(snapshot.out, glDetachShader(program, shader)));
            }
            Origin::OneStage(call, includes) => {
                self.set_includes(snapshot.out, includes);
                note_outcome(snapshot.out, program, link);
                let mut call = call.as_call();
                (call.injected, call.result) = (true, program);
                snapshot.out.copy_call(&call, &[]);
            }
            Origin::Binary(call, source) => {
                if let Some((hash, source)) = source.as_ref().filter(|_| !link.failed()) {
                    self.take_binary(snapshot, *hash, source);
                    snapshot.out.event(&Event::Digest { of: DigestKind::ProgramBinary, hash: *hash });
                }
                note_outcome(snapshot.out, program, link);
                repeat(snapshot.out, call, &[(0, program.into())]);
            }
        }
    }

    fn create_named(&mut self, snapshot: &mut Snapshot, program: u64, link: Option<&Link>) {
        self.free_name(snapshot.out, program);
        self.taken.insert(program);
        if !link.is_some_and(|link| matches!(link.origin, Origin::OneStage(..))) {
            snapshot.out.call_returning(Cmd::glCreateProgram, &[], program);
            link.iter().for_each(|link| set_options(snapshot.out, program, &link.options, None));
        }
        link.iter().for_each(|link| self.link(snapshot, program, link));
    }

    /// It has nothing attached yet.
    pub fn create(&mut self, snapshot: &mut Snapshot, program: &Object, link: Option<&Link>) {
        let is_lost =
            |link: &Link| matches!(&link.origin, Origin::Binary(call, None) if call.as_call().data(2).is_empty());
        if link.is_some_and(|link| is_lost(link) && !link.failed()) {
            snapshot.fall_short(describe(program), "neither its binary nor the sources of that are in the capture");
        }
        self.create_named(snapshot, snapshot.name(program.id()), link);
    }

    /// Lets a replay load the binary of this hash, by showing it what that is made from.
    pub fn take_binary(&mut self, snapshot: &mut Snapshot, hash: u64, source: &Link) {
        let program = snapshot.spare_name();
        self.create_named(snapshot, program.into(), Some(source));
        snapshot.out.event(&Event::Digest { of: DigestKind::ProgramBinary, hash });
        emit!(snapshot.out, glGetProgramBinary(program, 0, Arg::Omitted, Arg::Omitted, Arg::Omitted));
        emit!(snapshot.out, glDeleteProgram(program));
    }

    pub fn prepare_next_link(&self, snapshot: &mut Snapshot, program: &Object, applied: Option<&Options>) {
        let name = snapshot.name(program.id());
        set_options(snapshot.out, name, &self.journal.program(program).options, applied);
    }

    /// Repeats the link that failed, in a program that was created with its earlier one and has nothing attached.
    pub fn fail_again(&mut self, snapshot: &mut Snapshot, object: &Object) {
        let (program, name) = (self.journal.program(object), snapshot.name(object.id()));
        let (Some((earlier, _)), Some(failed)) = (&program.earlier, &program.link) else { return };
        set_options(snapshot.out, name, &failed.options, Some(&earlier.options));
        self.link(snapshot, name, failed);
        self.prepare_next_link(snapshot, object, Some(&failed.options));
    }

    /// Deletes every shader and named string.
    pub fn clean_up(mut self, snapshot: &mut Snapshot) {
        self.set_includes(snapshot.out, &Includes::default());
        self.shaders.into_keys().for_each(|name| emit!(snapshot.out, glDeleteShader(name)));
    }

    /// Brings these shaders and the named strings to their present state, and deletes the other shaders.
    pub fn leave_only(mut self, snapshot: &mut Snapshot, shaders: &[&Object]) {
        let mut kept = BTreeSet::new();
        for object in shaders {
            let Shader { text, code } = self.journal.shader(object);
            let stage =
                Stage { name: snapshot.name(object.id()), shader_type: object.target().unwrap_or_default(), code };
            let name = self.compile(snapshot, &stage);
            if let Some(text) = text.filter(|text| !same(Some(text), self.shaders[&name].1.text.as_ref())) {
                load_text(snapshot.out, &text, name);
            }
            kept.insert(name);
        }
        self.set_includes(snapshot.out, &self.journal.includes(self.group));
        let others = self.shaders.into_keys().filter(|name| !kept.contains(name));
        others.for_each(|name| emit!(snapshot.out, glDeleteShader(name)));
    }
}
