//! What went into each compilation and link. A driver keeps only the results, and the model only what it shows.

mod weight;

use std::{collections::BTreeMap, rc::Rc};

use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Model, Object, ShareGroupId, budget::Budget};
use glreel_stream::event::{DigestKind, Event, Resource};
use glreel_stream::{Call, owned::OwnedCall};
use rustc_hash::FxHashMap;

use super::by_object::ByObject;
use crate::{Inspector, snapshot::probe::uniforms, snapshot::probe::uniforms::Uniforms};

/// The `glNamedStringARB` of each path.
pub type Includes = Rc<BTreeMap<Vec<u8>, Rc<OwnedCall>>>;

/// What a link would take from a shader.
pub struct Code {
    /// A `glShaderSource` or `glShaderBinary`.
    pub text: Rc<OwnedCall>,
    /// The call that compiled or specialised it.
    pub compilation: Option<OwnedCall>,
    pub includes: Includes,
}

#[derive(Clone, Default)]
pub struct Shader {
    pub text: Option<Rc<OwnedCall>>,
    pub code: Option<Rc<Code>>,
}

/// Which option a call sets. A later call for the same one replaces it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkOption {
    Attribute(Vec<u8>),
    Output(Vec<u8>),
    Varyings,
    ActiveVarying(Vec<u8>),
    Parameter(u32),
}

/// The calls that take effect at a link.
#[derive(Clone, Default)]
pub struct Options {
    pub calls: BTreeMap<LinkOption, Rc<OwnedCall>>,
    /// Whether `glCreateShaderProgramv` made the program.
    pub starts_separable: bool,
}

pub struct Stage {
    pub name: u64,
    pub shader_type: u32,
    pub code: Option<Rc<Code>>,
}

pub enum Origin {
    Shaders(Vec<Stage>),
    /// A call that compiles one stage, and creates a program of it.
    OneStage(OwnedCall, Includes),
    /// A `glProgramBinary`, and the hash and link of its binary if the capture has them.
    Binary(OwnedCall, Option<(u64, Rc<Link>)>),
}

pub struct Link {
    pub order: u64,
    pub group: ShareGroupId,
    pub origin: Origin,
    pub options: Options,
    /// The [`Event::Linked`] that tells what the captured driver made of the link, if the capture has one.
    pub outcome: Option<Event>,
}

impl Link {
    pub fn failed(&self) -> bool {
        matches!(self.outcome, Some(Event::Linked { linked: false, .. }))
    }

    pub fn resources(&self) -> &[Resource] {
        if let Some(Event::Linked { resources, .. }) = &self.outcome { resources } else { &[] }
    }

    /// The resources that the capture lists, if the program may have others that only the driver knows.
    pub fn partly_listed(&self) -> Option<&[Resource]> {
        let is_binary = |code: &Rc<Code>| code.text.as_call().cmd.canonical() == Cmd::glShaderBinary;
        let has_binary = matches!(&self.origin, Origin::Shaders(stages) if stages.iter().flat_map(|stage| &stage.code).any(is_binary));
        let is_whole = matches!(self.outcome, Some(Event::Linked { linked: true, partial: false, .. }));
        (self.outcome.is_none() || has_binary && is_whole).then(|| self.resources())
    }
}

#[derive(Default)]
pub struct Program {
    /// The options for the next link.
    pub options: Options,
    pub link: Option<Rc<Link>>,
    /// The last good link, if a later one failed.
    pub earlier: Option<(Rc<Link>, Uniforms)>,
}

#[derive(Default)]
pub struct Programs {
    shaders: ByObject<Shader>,
    programs: ByObject<Program>,
    /// Stands for a program that has only been created.
    untouched: Program,
    includes: FxHashMap<ShareGroupId, Includes>,
    /// The link behind each program binary, by hash. The program may load one again for as long as it runs.
    binaries: BTreeMap<u64, Rc<Link>>,
    /// What the notes before the next call have said.
    outcome: Option<Event>,
    binary_hash: Option<u64>,
    links: u64,
    /// The bytes that the call under way has copied, beyond its own.
    uncharged: usize,
    pub selects_subroutines: bool,
}

/// The context of a call, in which its names have their meaning.
#[derive(Clone, Copy)]
struct CallContext<'a> {
    model: &'a Model,
    context: &'a Context,
}

impl<'a> CallContext<'a> {
    fn of(call: &Call, model: &'a Model) -> Option<Self> {
        Some(Self { model, context: model.current_context(call.place.thread)? })
    }

    fn find(self, class: Class, name: u64) -> Option<&'a Object> {
        self.model.find(self.context.id(), class, name)
    }

    fn subject(self, class: Class, call: &Call) -> Option<&'a Object> {
        self.find(class, call.arg::<u32>(0).into())
    }
}

type Step = fn(&mut Programs, &Call, CallContext) -> Option<()>;

impl Programs {
    pub fn shader(&self, object: &Object) -> Shader {
        self.shaders.get(object.id()).cloned().unwrap_or_default()
    }

    pub fn program(&self, object: &Object) -> &Program {
        self.programs.get(object.id()).unwrap_or(&self.untouched)
    }

    pub fn includes(&self, group: ShareGroupId) -> Includes {
        self.includes.get(&group).cloned().unwrap_or_default()
    }

    pub fn binaries(&self) -> impl Iterator<Item = (u64, &Link)> {
        self.binaries.iter().map(|(&hash, link)| (hash, &**link))
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Linked { .. } => self.outcome = Some(event.clone()),
            Event::Digest { of: DigestKind::ProgramBinary, hash } => self.binary_hash = Some(*hash),
            _ => {}
        }
    }

    /// Saves the executable that a failing link is about to hide.
    pub fn before(&mut self, call: &Call, inspector: Inspector, budget: &mut Budget) {
        if call.had_no_effect() {
            (self.outcome, self.binary_hash) = (None, None);
        } else if matches!(self.outcome, Some(Event::Linked { linked: false, .. }))
            && matches!(call.cmd.canonical(), Cmd::glLinkProgram | Cmd::glProgramBinary)
            && let Some(object) =
                CallContext::of(call, inspector.model).and_then(|within| within.subject(Class::Program, call))
            && let Some(program) = self.programs.get_mut(object.id())
            && let Some(link) = program.link.as_ref().filter(|link| !link.failed())
        {
            let values = uniforms::read(inspector, object, link.partly_listed());
            budget.charge(values.known.bytes());
            program.earlier = Some((link.clone(), values));
        }
    }

    pub fn after(&mut self, call: &Call, model: &Model, budget: &mut Budget) {
        let step: Step = match call.cmd.canonical() {
            Cmd::glShaderSource => Self::set_source,
            Cmd::glShaderBinary => Self::load_shaders,
            Cmd::glCompileShader | Cmd::glCompileShaderIncludeARB | Cmd::glSpecializeShader => Self::compile,
            Cmd::glNamedStringARB | Cmd::glDeleteNamedStringARB => Self::set_include,
            Cmd::glBindAttribLocation
            | Cmd::glBindFragDataLocation
            | Cmd::glBindFragDataLocationIndexed
            | Cmd::glTransformFeedbackVaryings
            | Cmd::glActiveVaryingNV
            | Cmd::glProgramParameteri => Self::set_option,
            Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => {
                Self::link
            }
            Cmd::glGetProgramBinary => Self::take_binary,
            Cmd::glUniformSubroutinesuiv => return self.selects_subroutines = true,
            _ => return,
        };
        CallContext::of(call, model).and_then(|within| step(self, call, within));
        budget.charge(std::mem::take(&mut self.uncharged));
    }

    fn set_source(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let shader = self.shaders.entry(within.subject(Class::Shader, call)?.id(), within.model);
        shader.text = Some(Rc::new(OwnedCall::new(call)));
        Some(())
    }

    fn load_shaders(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let text = Rc::new(OwnedCall::new(call));
        let code = Rc::new(Code { text: text.clone(), compilation: None, includes: Includes::default() });
        let shader = Shader { text: Some(text), code: Some(code) };
        let objects = call.elements(1).filter_map(|name| within.find(Class::Shader, name));
        objects.for_each(|object| self.shaders.insert(object.id(), shader.clone(), within.model));
        Some(())
    }

    fn compile(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let includes = self.includes(within.context.share_group());
        let shader = self.shaders.get_mut(within.subject(Class::Shader, call)?.id())?;
        let compilation = Some(OwnedCall::new(call));
        shader.code = Some(Rc::new(Code { text: shader.text.clone()?, compilation, includes }));
        Some(())
    }

    fn set_include(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let includes = self.includes.entry(within.context.share_group()).or_default();
        self.uncharged += if Rc::strong_count(includes) > 1 { weight::of_names(includes) } else { 0 };
        let includes = Rc::make_mut(includes);
        match call.cmd.canonical() {
            Cmd::glNamedStringARB => includes.insert(call.text(2).to_vec(), Rc::new(OwnedCall::new(call))),
            _ => includes.remove(call.text(1)),
        };
        Some(())
    }

    fn set_option(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let variable = || call.text(call.cmd.info().params.len() - 1).to_vec();
        let option = match call.cmd.canonical() {
            Cmd::glBindAttribLocation => LinkOption::Attribute(variable()),
            Cmd::glTransformFeedbackVaryings => LinkOption::Varyings,
            Cmd::glActiveVaryingNV => LinkOption::ActiveVarying(variable()),
            Cmd::glProgramParameteri => LinkOption::Parameter(call.arg(1)),
            _ => LinkOption::Output(variable()),
        };
        let program = self.programs.entry(within.subject(Class::Program, call)?.id(), within.model);
        program.options.calls.insert(option, Rc::new(OwnedCall::new(call)));
        Some(())
    }

    fn link(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let (outcome, hash, group) = (self.outcome.take(), self.binary_hash.take(), within.context.share_group());
        let creates = !matches!(call.cmd.canonical(), Cmd::glLinkProgram | Cmd::glProgramBinary);
        let object =
            if creates { within.find(Class::Program, call.result) } else { within.subject(Class::Program, call) }?;
        let origin = match call.cmd.canonical() {
            Cmd::glLinkProgram => {
                let attached = object.bindings().filter_map(|(_, binding)| within.model.object(binding.object));
                let stage = |shader: &Object| Stage {
                    name: shader.name(),
                    shader_type: shader.target().unwrap_or_default(),
                    code: self.shader(shader).code,
                };
                Origin::Shaders(attached.map(stage).collect())
            }
            Cmd::glProgramBinary => {
                let source = hash.and_then(|hash| Some((hash, self.binaries.get(&hash)?.clone())));
                Origin::Binary(OwnedCall::new(call), source)
            }
            _ => Origin::OneStage(OwnedCall::new(call), self.includes(group)),
        };
        self.links += 1;
        let program = self.programs.entry(object.id(), within.model);
        program.options.starts_separable |= call.cmd.canonical() == Cmd::glCreateShaderProgramv;
        let link = Link { order: self.links, group, origin, options: program.options.clone(), outcome };
        self.uncharged += link.own_bytes();
        program.earlier = program.earlier.take().filter(|_| link.failed());
        program.link = Some(Rc::new(link));
        Some(())
    }

    fn take_binary(&mut self, call: &Call, within: CallContext) -> Option<()> {
        let hash = self.binary_hash.take()?;
        let link = self.program(within.subject(Class::Program, call)?).link.clone()?;
        let from_source = match &link.origin {
            Origin::Binary(_, source) => source.as_ref()?.1.clone(),
            _ => link,
        };
        self.binaries.insert(hash, from_source);
        Some(())
    }
}
