//! Decides what counts in each argument of a GL call.

use glreel_gl_api::{Class, Cmd, Family, Meaning, Param, Pass, Scalar, Traits, enums::*, resources::SUBROUTINE_STAGES};
use glreel_state_model::{Context, Model, Object, Point};
use glreel_stream::{Call, Pointer};

use super::entry::{Argument, Source, Value};
use super::names::{Id, Names, Namespace};
use super::polls::is_poll;

/// A call, with the state that it met.
pub struct CallReader<'a> {
    pub call: &'a Call<'a>,
    pub model: &'a Model,
    pub context: Option<&'a Context>,
    pub names: &'a mut Names,
}

/// The object of a class that a call acts on, and finds bound.
pub fn bound_subject<'a>(call: &Call, model: &'a Model, context: &Context) -> Option<&'a Object> {
    let class = call.cmd.bound_subject().filter(|_| !call.cmd.is(Traits::DIRECT))?;
    let bound = match (class, call.args().named("target")) {
        (Class::Texture, Some(target)) => {
            let is_face = matches!(target, GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z);
            let target = if is_face { GL_TEXTURE_CUBE_MAP } else { target };
            context.bound(Point::Texture { unit: context.active_unit(), target })
        }
        (Class::Buffer, Some(GL_ELEMENT_ARRAY_BUFFER)) => {
            model.container(context, Point::VertexArray)?.bound(Point::ELEMENTS)
        }
        (Class::Buffer, Some(target)) => context.bound(Point::Buffer { target }),
        (Class::Renderbuffer, _) => context.bound(Point::Renderbuffer),
        (Class::Framebuffer, Some(GL_READ_FRAMEBUFFER)) => context.bound(Point::ReadFramebuffer),
        (Class::Framebuffer, Some(_)) => context.bound(Point::DrawFramebuffer),
        (Class::Program, _) => context.bound(Point::Program).or_else(|| {
            let pipeline = context.bound(Point::Pipeline).and_then(|pipeline| model.object(pipeline));
            pipeline.map_or(context.bound(Point::ActiveProgram), |pipeline| pipeline.bound(Point::ActiveProgram))
        }),
        _ => None,
    };
    model.object(bound?)
}

impl CallReader<'_> {
    /// The arguments that count, and the bound object that the call acts on.
    pub fn read(mut self) -> (Vec<Argument>, Option<Id>) {
        let (call, info) = (self.call, self.call.cmd.info());
        let subject = self.context.and_then(|context| bound_subject(call, self.model, context));
        let subject = subject.map(|object| self.names.of_object(object));
        let mut arguments = Vec::with_capacity(info.params.len() + 2);
        // The program of a location is the first argument, or else the one in use.
        let mut program = subject;
        for (at, param) in info.params.iter().enumerate() {
            let Some(value) = self.parameter(at, param, program) else { continue };
            if let (0, Meaning::Name(Class::Program), Value::Object(id)) = (at, param.meaning, &value) {
                program = Some(*id);
            }
            arguments.push(Argument::new(param.name, Source::Parameter(at), value));
        }
        arguments.extend(self.result(program).map(|value| Argument::new("result", Source::Result, value)));
        (arguments, subject)
    }

    fn id(&mut self, namespace: Namespace, name: u64, is_new: bool) -> Id {
        self.names.id(self.context, namespace, name, is_new && !self.call.had_no_effect())
    }

    fn namespace(&self, param: &Param) -> Option<Namespace> {
        let cmd = self.call.cmd;
        let sets_uniform =
            || cmd.family() != Family::Uniform && cmd.info().params.iter().any(|it| it.meaning == Meaning::Location);
        match param.meaning {
            Meaning::Name(class) => Some(Namespace::Objects(class)),
            Meaning::NameOf(kind) => Some(Namespace::Objects(Class::of_kind(self.call.arg(kind.into())))),
            _ if cmd == Cmd::glListBase => Some(Namespace::Objects(Class::DisplayList)),
            _ if param.scalar == Scalar::U64
                && (cmd.is(Traits::SETS_RESIDENCY) || cmd.family() == Family::Is || sets_uniform()) =>
            {
                Some(Namespace::BindlessHandles)
            }
            _ => None,
        }
    }

    fn parameter(&mut self, at: usize, param: &Param, program: Option<Id>) -> Option<Value> {
        let call = self.call;
        let is_output = matches!(param.pass, Pass::Out(_) | Pass::Pack(_) | Pass::QueryResult | Pass::Retained(_));
        if !param.is_pointer() {
            return Some(self.plain(param, call.arg(at), program));
        }
        Some(match (param.pass, call.pointer(at)) {
            (Pass::TextLengths, _) => return None,
            (Pass::Vertices, Pointer::Address(address)) if !self.has_array_buffer() => {
                Value::Address { is_null: address == 0 }
            }
            (
                Pass::Vertices | Pass::Indices | Pass::Indirect | Pass::Unpack(_) | Pass::Pack(_) | Pass::QueryResult,
                Pointer::Address(offset),
            ) => Value::Number(offset),
            (_, pointer) if is_output && !call.cmd.is(Traits::CREATES) => match pointer {
                _ if !self.asks_for_status() => return None,
                Pointer::Data(bytes) => Value::data(bytes),
                _ => Value::Unanswered,
            },
            (_, Pointer::Address(address)) => Value::Address { is_null: address == 0 },
            (_, Pointer::Data(bytes) | Pointer::Offsets(bytes)) => self.array(at, param, bytes, is_output, program),
            _ => Value::Omitted,
        })
    }

    fn plain(&mut self, param: &Param, slot: u64, program: Option<Id>) -> Value {
        if let Some(namespace) = self.namespace(param) {
            return Value::Object(self.id(namespace, slot, false));
        }
        let interface = match param.meaning {
            Meaning::Location => GL_UNIFORM,
            Meaning::UniformBlock => GL_UNIFORM_BLOCK,
            Meaning::StorageBlock => GL_SHADER_STORAGE_BLOCK,
            _ if param.scalar == Scalar::Address => return Value::Address { is_null: slot == 0 },
            _ => return Value::Number(slot),
        };
        // A call in a display list meets whichever program is in use when the list runs.
        let program =
            program.filter(|_| self.call.cmd.is(Traits::DIRECT) || !self.context.is_some_and(Context::only_compiles));
        Value::Resource(slot as i32, program.and_then(|program| self.names.resource(program, interface, slot as i32)))
    }

    fn array(&mut self, at: usize, param: &Param, bytes: &[u8], is_new: bool, program: Option<Id>) -> Value {
        let call = self.call;
        if let Some(namespace) = self.namespace(param) {
            return Value::Objects(call.elements(at).map(|name| self.id(namespace, name, is_new)).collect());
        }
        // With a base, the numbers are offsets from it, and `glListBase` has the name.
        if call.cmd == Cmd::glCallLists
            && self.context.is_some_and(|context| context.list_base() == 0 && context.open_list().is_none())
            && let Some(scalar) = call.args().named("type").and_then(Scalar::of_type)
        {
            let lists = scalar.elements(bytes).map(|slot| scalar.to_f64(slot) as u64);
            return Value::Objects(
                lists.map(|name| self.id(Namespace::Objects(Class::DisplayList), name, false)).collect(),
            );
        }
        if param.meaning == Meaning::Subroutine
            && let Some((program, interface)) = program.zip(self.subroutine_interface())
            && let Some(names) = Option::<Vec<_>>::from_iter(
                call.elements(at).map(|index| self.names.resource(program, interface, index as i32)),
            )
        {
            return Value::Text(names.join(", "));
        }
        Value::data(bytes)
    }

    fn subroutine_interface(&self) -> Option<u32> {
        let shader_type: u32 = self.call.args().named("shadertype")?;
        SUBROUTINE_STAGES.iter().find(|stage| stage.0 == shader_type).map(|stage| stage.1)
    }

    fn has_array_buffer(&self) -> bool {
        self.context.is_some_and(|context| context.bound(Point::Buffer { target: GL_ARRAY_BUFFER }).is_some())
    }

    /// Other answers of `glGet*` may be names, times or counts, and whatever the program makes of them shows in its calls.
    fn asks_for_status(&self) -> bool {
        matches!(self.call.args().named("pname"), Some(GL_COMPILE_STATUS | GL_LINK_STATUS | GL_VALIDATE_STATUS))
    }

    /// The interface in which a call looks up a name, if calls go on to use the number as a resource.
    fn looked_up_interface(&self) -> Option<u32> {
        match self.call.cmd.canonical() {
            Cmd::glGetUniformLocation => Some(GL_UNIFORM),
            Cmd::glGetUniformBlockIndex => Some(GL_UNIFORM_BLOCK),
            Cmd::glGetSubroutineIndex => self.subroutine_interface(),
            Cmd::glGetProgramResourceLocation => {
                self.call.args().named("programInterface").filter(|&it| it == GL_UNIFORM)
            }
            Cmd::glGetProgramResourceIndex => {
                self.call.args().named("programInterface").filter(|&it| glreel_gl_api::resources::is_used_by_index(it))
            }
            _ => None,
        }
    }

    fn result(&mut self, program: Option<Id>) -> Option<Value> {
        let (call, info) = (self.call, self.call.cmd.info());
        if info.result.scalar == Scalar::Void || is_poll(call) {
            return None;
        }
        if let Some((program, interface)) = program.zip(self.looked_up_interface()) {
            let (number, name) = (call.result as i32, String::from_utf8_lossy(call.text(info.params.len() - 1)));
            if !call.had_no_effect() {
                self.names.name_resource(program, interface, number, &name);
            }
            return Some(Value::Resource(number, (number >= 0).then(|| name.into())));
        }
        Some(match info.result.meaning {
            Meaning::Name(class) => {
                if let Some((context, range)) = self.context.zip(call.args().named::<u32>("range")) {
                    self.names.renew_range(context, class, call.result..call.result.saturating_add(range.into()));
                }
                Value::Object(self.id(Namespace::Objects(class), call.result, call.cmd.is(Traits::CREATES)))
            }
            // A texture gives the same handle each time, but a driver may reuse the handle of a deleted one.
            _ if call.cmd.is(Traits::MAKES_HANDLE) => {
                Value::Object(self.id(Namespace::BindlessHandles, call.result, true))
            }
            _ if info.result.scalar == Scalar::Address => Value::Address { is_null: call.result == 0 },
            _ => Value::Number(call.result),
        })
    }
}
