//! What went into each compilation and link. A driver keeps only the results, and the model only what it shows.

use std::collections::BTreeMap;
use std::rc::Rc;

use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Model, Object, ObjectId, ShareGroupId};
use glreel_stream::Call;
use glreel_stream::event::{DigestKind, Event, Resource};
use glreel_stream::owned::OwnedCall;
use rustc_hash::FxHashMap;

use super::uniforms::{self, Values};
use crate::Replayer;
use crate::execute::LinkOutcome;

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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    Attribute(Vec<u8>),
    Output(Vec<u8>),
    Varyings,
    ActiveVarying(Vec<u8>),
    Parameter(u32),
}

/// The calls that take effect at a link.
#[derive(Clone, Default)]
pub struct Options {
    pub calls: BTreeMap<Choice, Rc<OwnedCall>>,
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
    /// If capture saw it.
    pub outcome: Option<LinkOutcome>,
}

impl Link {
    pub fn failed(&self) -> bool {
        matches!(self.outcome, Some(LinkOutcome { linked: false, .. }))
    }

    pub fn resources(&self) -> &[Resource] {
        self.outcome.as_ref().map_or(&[], |outcome| &outcome.resources)
    }
}

#[derive(Default)]
pub struct Program {
    /// For the next link.
    pub options: Options,
    pub link: Option<Rc<Link>>,
    /// The last good link, if a later one failed.
    pub earlier: Option<(Rc<Link>, Values)>,
}

#[derive(Default)]
pub struct Journal {
    shaders: FxHashMap<ObjectId, Shader>,
    programs: FxHashMap<ObjectId, Program>,
    /// Stands for a program that has only been created.
    untouched: Program,
    includes: FxHashMap<ShareGroupId, Includes>,
    /// The program may load any of them again, for as long as it runs.
    binaries: BTreeMap<u64, Rc<Link>>,
    /// What the notes before the next call have said.
    outcome: Option<LinkOutcome>,
    binary_hash: Option<u64>,
    links: u64,
    /// The number of entries at which those of dead objects are next dropped.
    sweep_at: usize,
    pub selects_subroutines: bool,
}

/// The context of a call, in which its names have their meaning.
#[derive(Clone, Copy)]
struct Scope<'a> {
    model: &'a Model,
    context: &'a Context,
}

impl<'a> Scope<'a> {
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

type Step = fn(&mut Journal, &Call, Scope) -> Option<()>;

impl Journal {
    pub fn shader(&self, object: &Object) -> Shader {
        self.shaders.get(&object.id()).cloned().unwrap_or_default()
    }

    pub fn program(&self, object: &Object) -> &Program {
        self.programs.get(&object.id()).unwrap_or(&self.untouched)
    }

    pub fn includes(&self, group: ShareGroupId) -> Includes {
        self.includes.get(&group).cloned().unwrap_or_default()
    }

    pub fn binaries(&self) -> impl Iterator<Item = (u64, &Link)> {
        self.binaries.iter().map(|(&hash, link)| (hash, &**link))
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Linked { .. } => self.outcome = LinkOutcome::of(event),
            Event::Digest { of: DigestKind::ProgramBinary, hash } => self.binary_hash = Some(*hash),
            _ => {}
        }
    }

    /// Saves the executable that a failing link is about to hide.
    pub fn before(&mut self, call: &Call, replayer: &Replayer, model: &Model) {
        if call.had_no_effect() {
            (self.outcome, self.binary_hash) = (None, None);
        } else if matches!(self.outcome, Some(LinkOutcome { linked: false, .. }))
            && matches!(call.cmd.canonical(), Cmd::glLinkProgram | Cmd::glProgramBinary)
            && let Some(object) = Scope::of(call, model).and_then(|scope| scope.subject(Class::Program, call))
            && let Some(program) = self.programs.get_mut(&object.id())
            && let Some(link) = program.link.as_ref().filter(|link| !link.failed())
        {
            program.earlier = Some((link.clone(), uniforms::read(replayer, model, object, Some(link))));
        }
    }

    pub fn after(&mut self, call: &Call, model: &Model) {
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
            | Cmd::glProgramParameteri => Self::choose,
            Cmd::glLinkProgram | Cmd::glProgramBinary | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => {
                Self::link
            }
            Cmd::glGetProgramBinary => Self::take_binary,
            Cmd::glUniformSubroutinesuiv => return self.selects_subroutines = true,
            _ => return,
        };
        Scope::of(call, model).and_then(|scope| step(self, call, scope));
        if self.shaders.len() + self.programs.len() > self.sweep_at {
            self.shaders.retain(|&id, _| model.object(id).is_some());
            self.programs.retain(|&id, _| model.object(id).is_some());
            self.sweep_at = 2 * (self.shaders.len() + self.programs.len());
        }
    }

    fn set_source(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let shader = self.shaders.entry(scope.subject(Class::Shader, call)?.id()).or_default();
        shader.text = Some(Rc::new(OwnedCall::new(call)));
        Some(())
    }

    fn load_shaders(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let text = Rc::new(OwnedCall::new(call));
        let code = Rc::new(Code { text: text.clone(), compilation: None, includes: Includes::default() });
        let shader = Shader { text: Some(text), code: Some(code) };
        let objects = call.elements(1).filter_map(|name| scope.find(Class::Shader, name));
        self.shaders.extend(objects.map(|object| (object.id(), shader.clone())));
        Some(())
    }

    fn compile(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let includes = self.includes(scope.context.share_group());
        let shader = self.shaders.get_mut(&scope.subject(Class::Shader, call)?.id())?;
        let compilation = Some(OwnedCall::new(call));
        shader.code = Some(Rc::new(Code { text: shader.text.clone()?, compilation, includes }));
        Some(())
    }

    fn set_include(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let includes = Rc::make_mut(self.includes.entry(scope.context.share_group()).or_default());
        match call.cmd.canonical() {
            Cmd::glNamedStringARB => includes.insert(call.text(2).to_vec(), Rc::new(OwnedCall::new(call))),
            _ => includes.remove(call.text(1)),
        };
        Some(())
    }

    fn choose(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let variable = || call.text(call.cmd.info().params.len() - 1).to_vec();
        let choice = match call.cmd.canonical() {
            Cmd::glBindAttribLocation => Choice::Attribute(variable()),
            Cmd::glTransformFeedbackVaryings => Choice::Varyings,
            Cmd::glActiveVaryingNV => Choice::ActiveVarying(variable()),
            Cmd::glProgramParameteri => Choice::Parameter(call.arg(1)),
            _ => Choice::Output(variable()),
        };
        let program = self.programs.entry(scope.subject(Class::Program, call)?.id()).or_default();
        program.options.calls.insert(choice, Rc::new(OwnedCall::new(call)));
        Some(())
    }

    fn link(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let (outcome, hash, group) = (self.outcome.take(), self.binary_hash.take(), scope.context.share_group());
        let creates = !matches!(call.cmd.canonical(), Cmd::glLinkProgram | Cmd::glProgramBinary);
        let object =
            if creates { scope.find(Class::Program, call.result) } else { scope.subject(Class::Program, call) }?;
        let origin = match call.cmd.canonical() {
            Cmd::glLinkProgram => {
                let attached = object.bindings().filter_map(|(_, binding)| scope.model.object(binding.object));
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
        let program = self.programs.entry(object.id()).or_default();
        program.options.starts_separable |= call.cmd.canonical() == Cmd::glCreateShaderProgramv;
        let link = Link { order: self.links, group, origin, options: program.options.clone(), outcome };
        program.earlier = program.earlier.take().filter(|_| link.failed());
        program.link = Some(Rc::new(link));
        Some(())
    }

    fn take_binary(&mut self, call: &Call, scope: Scope) -> Option<()> {
        let hash = self.binary_hash.take()?;
        let link = self.program(scope.subject(Class::Program, call)?).link.clone()?;
        let from_source = match &link.origin {
            Origin::Binary(_, source) => source.as_ref()?.1.clone(),
            _ => link,
        };
        self.binaries.insert(hash, from_source);
        Some(())
    }
}
