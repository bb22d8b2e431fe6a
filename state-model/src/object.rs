//! One GL object: its identity, its place in its life, and the state of its class.

use std::sync::Arc;

use glreel_gl_api::Class;
use glreel_stream::owned::OwnedCall;

use crate::parameters::{PARAMETERS, Parameters, Scope};
use crate::program::{Code, Program, Shader};
use crate::{Array, Binding, Buffer, Framebuffer, Image, ObjectId, Owner, Point, Renderbuffer, Texture};
use crate::{binding::Bindings, vertex_array::Arrays};

/// An object that exists, or a name that was generated for one.
#[derive(Clone)]
pub struct Object {
    pub(crate) id: ObjectId,
    pub(crate) owner: Owner,
    pub(crate) class: Class,
    pub(crate) name: u64,
    /// One for each binding, and one for the name until the object is deleted.
    pub(crate) references: u32,
    pub(crate) created: bool,
    pub(crate) deleted: bool,
    pub(crate) target: Option<u32>,
    pub(crate) label: Option<Box<str>>,
    pub(crate) bindings: Bindings,
    pub(crate) state: State,
}

#[derive(Clone)]
pub(crate) enum State {
    Plain,
    Texture(Box<Texture>),
    Renderbuffer(Box<Renderbuffer>),
    Buffer(Buffer),
    VertexArray(Arrays),
    Feedback(Feedback),
    Sampler(Box<Parameters>),
    Framebuffer(Box<Framebuffer>),
    Shader(Box<Shader>),
    Program(Box<Program>),
    /// The text of an assembly program that has been given one.
    Assembly(Arc<str>),
    /// Only the calls that the model acts on.
    List(Option<Arc<[OwnedCall]>>),
    /// Absent for memory from outside GL.
    EglImage(Option<Box<Image>>),
}

/// Whether a transform feedback object is recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are GL's words")]
pub enum Feedback {
    Inactive,
    Active,
    Paused,
}

impl State {
    pub fn initial(class: Class) -> Self {
        match class {
            Class::Texture => Self::Texture(Box::default()),
            Class::Renderbuffer => Self::Renderbuffer(Box::default()),
            Class::Buffer => Self::Buffer(Buffer::default()),
            Class::VertexArray => Self::VertexArray(Arrays::default()),
            Class::TransformFeedback => Self::Feedback(Feedback::Inactive),
            Class::Sampler => Self::Sampler(Box::default()),
            Class::Framebuffer => Self::Framebuffer(Box::default()),
            Class::Shader => Self::Shader(Box::default()),
            Class::Program => Self::Program(Box::default()),
            Class::DisplayList => Self::List(None),
            Class::EglImage => Self::EglImage(None),
            _ => Self::Plain,
        }
    }

    /// The arrays of a vertex array, in order.
    pub fn arrays(&self) -> Vec<(Point, Array)> {
        let Self::VertexArray(arrays) = self else { return Vec::new() };
        let mut all: Vec<_> = arrays.iter().map(|(&point, &array)| (point, array)).collect();
        all.sort_unstable_by_key(|&(point, _)| point);
        all
    }
}

impl Object {
    /// Its identity, which outlasts its name.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// Whose namespace it is in.
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// What kind of object it is.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The captured program's own name for it; 0 for a default object. Only syncs and EGL images pass 32 bits.
    pub fn name(&self) -> u64 {
        self.name
    }

    /// Whether the object exists, and its name has not only been generated.
    pub fn is_created(&self) -> bool {
        self.created
    }

    /// Whether it lives on only because it is bound or attached. Its name may already be another object's.
    pub fn is_deleted(&self) -> bool {
        self.deleted
    }

    /// The target of a texture, query or assembly program, or the type of a shader.
    pub fn target(&self) -> Option<u32> {
        self.target
    }

    /// The text of its last `glObjectLabel`.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// What is attached to it, in the order of the points.
    pub fn bindings(&self) -> impl Iterator<Item = (Point, Binding)> + use<> {
        self.bindings.sorted()
    }

    /// What is attached at a point. `None` for name 0.
    pub fn bound(&self, point: Point) -> Option<ObjectId> {
        self.bindings.get(point)
    }

    /// The storage, if this is a texture.
    pub fn texture(&self) -> Option<&Texture> {
        if let State::Texture(texture) = &self.state { Some(texture) } else { None }
    }

    /// The storage, if this is a renderbuffer.
    pub fn renderbuffer(&self) -> Option<&Renderbuffer> {
        if let State::Renderbuffer(renderbuffer) = &self.state { Some(renderbuffer) } else { None }
    }

    /// The storage and the mapping, if this is a buffer.
    pub fn buffer(&self) -> Option<&Buffer> {
        if let State::Buffer(buffer) = &self.state { Some(buffer) } else { None }
    }

    /// The text of a shader or assembly program, or that of each shader in a program's last link, with its type.
    /// `None` stands for a binary.
    pub fn sources(&self) -> Vec<Option<(u32, &str)>> {
        let own_type = self.target.unwrap_or(0);
        match &self.state {
            State::Assembly(text) => vec![Some((own_type, text))],
            State::Shader(shader) => match (&shader.source, &shader.compiled) {
                (Some(text), _) => vec![Some((own_type, text))],
                (None, Some(_)) => vec![None],
                (None, None) => Vec::new(),
            },
            State::Program(program) => match program.link.as_ref().map(|link| &link.shaders) {
                Some(Some(shaders)) => shaders
                    .iter()
                    .filter_map(|shader| match shader.code.as_ref()? {
                        Code::Source(text) => Some(Some((shader.shader_type, &**text))),
                        Code::Binary => Some(None),
                    })
                    .collect(),
                Some(None) => vec![None],
                None => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// A parameter of a texture or sampler that has one value. `None` for one that only the other class has.
    pub fn parameter(&self, pname: u32) -> Option<f64> {
        let parameter = PARAMETERS.iter().find(|parameter| parameter.pname == pname)?;
        let given = match &self.state {
            State::Texture(texture) => &texture.parameters,
            State::Sampler(parameters) if parameter.scope == Scope::Sampling => parameters,
            _ => return None,
        };
        Some(given.get(pname).unwrap_or_else(|| parameter.initial_for(self.target)))
    }

    /// The uniforms of a program of which no call has set any element since the link, nor a `layout(binding)`.
    pub fn unset_uniforms(&self) -> Vec<&str> {
        let mut uniforms: Vec<(&str, bool)> = Vec::new();
        let Some(link) = self.last_link() else { return Vec::new() };
        for uniform in link.uniforms.values().filter(|uniform| uniform.location >= 0) {
            let is_set = uniform.bytes.is_some() || link.uniforms.handles.contains_key(&uniform.location);
            match (uniform.name(&link.resources), uniforms.last_mut()) {
                (Some(_), Some(array)) if uniform.continues => array.1 |= is_set,
                (name, _) => uniforms.extend(name.map(|(name, _)| (name, is_set))),
            }
        }
        uniforms
            .into_iter()
            .filter_map(|(name, is_set)| (!is_set && link.layout_binding(name, 0).is_none()).then_some(name))
            .collect()
    }

    /// Whether a sampler or image uniform of a program holds a bindless handle.
    pub fn has_handle(&self, uniform: &str) -> bool {
        self.last_link().is_some_and(|link| {
            let named = link.resources.iter().filter(|resource| resource.name == uniform);
            named.flat_map(|resource| &resource.numbers).any(|location| link.uniforms.handles.contains_key(location))
        })
    }

    /// The draw buffers, read buffer and parameters, if this is a framebuffer.
    pub fn framebuffer(&self) -> Option<&Framebuffer> {
        if let State::Framebuffer(framebuffer) = &self.state { Some(framebuffer) } else { None }
    }

    /// The state, if this is a transform feedback object.
    pub fn feedback(&self) -> Option<Feedback> {
        if let State::Feedback(feedback) = self.state { Some(feedback) } else { None }
    }

    /// The arrays of a vertex array that any call has touched, in order.
    pub fn arrays(&self) -> Vec<(Point, Array)> {
        self.state.arrays()
    }

    pub(crate) fn texture_mut(&mut self) -> Option<&mut Texture> {
        if let State::Texture(texture) = &mut self.state { Some(texture) } else { None }
    }

    #[inline]
    pub(crate) fn program_mut(&mut self) -> Option<&mut Program> {
        if let State::Program(program) = &mut self.state { Some(program) } else { None }
    }

    pub(crate) fn buffer_mut(&mut self) -> Option<&mut Buffer> {
        if let State::Buffer(buffer) = &mut self.state { Some(buffer) } else { None }
    }
}
