//! Repeats the compilations and links of one share group, each from the inputs that it had at the time.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glreel_gl_api::{Cmd, enums::*};
use glreel_state_model::{Object, ShareGroupId};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::{emit, owned::OwnedCall};

use crate::snapshot::journal::programs::{Includes, Link, Options, Origin, Programs, Shader, Stage};
use crate::snapshot::writer::{Writer, describe, repeat};

/// What the set-up has made so far.
pub struct Linker<'a> {
    journal: &'a Programs,
    group: ShareGroupId,
    /// The shaders by name, with their types. They stay after a link, as the next may want the same code.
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

/// Writes the options that are not in force yet. None is ever taken back, only replaced.
fn set_options(out: &mut Composer, program: u64, options: &Options, applied: Option<&Options>) {
    if options.starts_separable && applied.is_none() {
        emit!(out, glProgramParameteri(program, GL_PROGRAM_SEPARABLE, 1));
    }
    for (option, call) in &options.calls {
        if !same(Some(call), applied.and_then(|applied| applied.calls.get(option))) {
            repeat(out, call, &[(0, program.into())]);
        }
    }
}

fn note_outcome(out: &mut Composer, program: u64, link: &Link) {
    if let Some(Event::Linked { linked, resources, partial, .. }) = link.outcome.clone() {
        out.event(&Event::Linked { program: program as u32, linked, resources, partial });
    }
}

pub fn set_attached(writer: &mut Writer, program: &Object, attached: bool) {
    for (_, binding) in program.bindings() {
        let names = [writer.name(program.id()).into(), writer.name(binding.object).into()];
        writer.out.call(if attached { Cmd::glAttachShader } else { Cmd::glDetachShader }, &names);
    }
}

impl<'a> Linker<'a> {
    pub fn new(journal: &'a Programs, group: ShareGroupId) -> Self {
        Self { journal, group, shaders: BTreeMap::new(), taken: BTreeSet::new(), includes: Includes::default() }
    }

    /// A linker for when the group's programs and shaders have all been made.
    pub fn resume(journal: &'a Programs, group: ShareGroupId, programs: &[&Object], shaders: &[&Object]) -> Self {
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
    fn compile(&mut self, writer: &mut Writer, stage: &Stage) -> u64 {
        // Nothing undoes a compilation.
        let suits = |(shader_type, made): &(u32, Shader)| {
            *shader_type == stage.shader_type && (stage.code.is_some() || made.code.is_none())
        };
        let mut name = stage.name;
        if !self.shaders.get(&name).is_some_and(suits) {
            if self.taken.contains(&name) {
                name = writer.spare_name().into();
            }
            self.free_name(writer.out, name);
            emit!(writer.out, glCreateShader(stage.shader_type) = name);
            self.shaders.insert(name, (stage.shader_type, Shader::default()));
        }
        if let Some(code) = stage.code.as_ref().filter(|&code| !same(Some(code), self.shaders[&name].1.code.as_ref())) {
            self.set_includes(writer.out, &code.includes);
            load_text(writer.out, &code.text, name);
            code.compilation.iter().for_each(|call| repeat(writer.out, call, &[(0, name.into())]));
            let made = Shader { text: Some(code.text.clone()), code: Some(code.clone()) };
            self.shaders.insert(name, (stage.shader_type, made));
        }
        name
    }

    /// Links a program that has nothing attached. The link's options are in force, unless the link creates the program.
    fn link(&mut self, writer: &mut Writer, program: u64, link: &Link) {
        match &link.origin {
            Origin::Shaders(stages) => {
                let shaders: Vec<_> = stages.iter().map(|stage| self.compile(writer, stage)).collect();
                shaders.iter().for_each(|&shader| emit!(writer.out, glAttachShader(program, shader)));
                note_outcome(writer.out, program, link);
                emit!(writer.out, glLinkProgram(program));
                shaders.iter().for_each(|&shader| emit!(writer.out, glDetachShader(program, shader)));
            }
            Origin::OneStage(call, includes) => {
                self.set_includes(writer.out, includes);
                note_outcome(writer.out, program, link);
                let mut call = call.as_call();
                (call.injected, call.result) = (true, program);
                writer.out.copy_call(&call, &[]);
            }
            Origin::Binary(call, source) => {
                if let Some((hash, source)) = source.as_ref().filter(|_| !link.failed()) {
                    self.take_binary(writer, *hash, source);
                    writer.out.event(&Event::Digest { of: DigestKind::ProgramBinary, hash: *hash });
                }
                note_outcome(writer.out, program, link);
                repeat(writer.out, call, &[(0, program.into())]);
            }
        }
    }

    fn create_named(&mut self, writer: &mut Writer, program: u64, link: Option<&Link>) {
        self.free_name(writer.out, program);
        self.taken.insert(program);
        if !link.is_some_and(|link| matches!(link.origin, Origin::OneStage(..))) {
            writer.out.call_returning(Cmd::glCreateProgram, &[], program);
            link.iter().for_each(|link| set_options(writer.out, program, &link.options, None));
        }
        link.iter().for_each(|link| self.link(writer, program, link));
    }

    /// Creates and links a program, and leaves nothing attached to it.
    pub fn create(&mut self, writer: &mut Writer, program: &Object, link: Option<&Link>) {
        let is_lost =
            |link: &Link| matches!(&link.origin, Origin::Binary(call, None) if call.as_call().data(2).is_empty());
        if link.is_some_and(|link| is_lost(link) && !link.failed()) {
            writer.fall_short(describe(program), "neither its binary nor the sources of that are in the capture");
        }
        self.create_named(writer, writer.name(program.id()), link);
    }

    /// Lets a replay load the binary of this hash, by showing it what that is made from.
    pub fn take_binary(&mut self, writer: &mut Writer, hash: u64, source: &Link) {
        let program = writer.spare_name();
        self.create_named(writer, program.into(), Some(source));
        writer.out.event(&Event::Digest { of: DigestKind::ProgramBinary, hash });
        emit!(writer.out, glGetProgramBinary(program, 0, Arg::Omitted, Arg::Omitted, Arg::Omitted));
        emit!(writer.out, glDeleteProgram(program));
    }

    pub fn prepare_next_link(&self, writer: &mut Writer, program: &Object, applied: Option<&Options>) {
        let name = writer.name(program.id());
        set_options(writer.out, name, &self.journal.program(program).options, applied);
    }

    /// Repeats the link that failed, in a program that was created with its earlier one and has nothing attached.
    pub fn fail_again(&mut self, writer: &mut Writer, object: &Object) {
        let (program, name) = (self.journal.program(object), writer.name(object.id()));
        let (Some((earlier, _)), Some(failed)) = (&program.earlier, &program.link) else { return };
        set_options(writer.out, name, &failed.options, Some(&earlier.options));
        self.link(writer, name, failed);
        self.prepare_next_link(writer, object, Some(&failed.options));
    }

    /// Deletes every shader and named string.
    pub fn clean_up(mut self, writer: &mut Writer) {
        self.set_includes(writer.out, &Includes::default());
        self.shaders.into_keys().for_each(|name| emit!(writer.out, glDeleteShader(name)));
    }

    /// Brings these shaders and the named strings to their present state, and deletes the other shaders.
    pub fn leave_only(mut self, writer: &mut Writer, shaders: &[&Object]) {
        let mut kept = BTreeSet::new();
        for object in shaders {
            let Shader { text, code } = self.journal.shader(object);
            let stage =
                Stage { name: writer.name(object.id()), shader_type: object.target().unwrap_or_default(), code };
            let name = self.compile(writer, &stage);
            if let Some(text) = text.filter(|text| !same(Some(text), self.shaders[&name].1.text.as_ref())) {
                load_text(writer.out, &text, name);
            }
            kept.insert(name);
        }
        self.set_includes(writer.out, &self.journal.includes(self.group));
        let others = self.shaders.into_keys().filter(|name| !kept.contains(name));
        others.for_each(|name| emit!(writer.out, glDeleteShader(name)));
    }
}
