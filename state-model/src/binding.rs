//! The places where a context or a container object refers to an object. Every such reference keeps its object alive.

use rustc_hash::FxHashMap;

use crate::ObjectId;

/// Units and indices stay below this. It is far above any driver's limits, and bounds what a damaged file can cost.
pub(crate) const MAX_INDEX: u32 = 1024;

/// A binding point of a context, or an attachment point of an object. Targets are GL enums, and units count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is the GL parameter of its name")]
pub enum Point {
    /// A target of a texture unit.
    Texture { unit: u32, target: u32 },
    /// The sampler of a texture unit.
    Sampler { unit: u32 },
    /// An image unit.
    Image { unit: u32 },
    /// `GL_ELEMENT_ARRAY_BUFFER` is a vertex array's. A buffer texture has its storage at `GL_TEXTURE_BUFFER`.
    Buffer { target: u32 },
    /// Those of `GL_TRANSFORM_FEEDBACK_BUFFER` are a transform feedback's.
    IndexedBuffer { target: u32, index: u32 },
    /// Of `glBindVertexArray`.
    VertexArray,
    /// What draws write to.
    DrawFramebuffer,
    /// What reads and copies take from.
    ReadFramebuffer,
    /// Of `glBindRenderbuffer`.
    Renderbuffer,
    /// Of `glUseProgram`.
    Program,
    /// Of `glBindProgramPipeline`.
    Pipeline,
    /// Of `glBindTransformFeedback`.
    TransformFeedback,
    /// An active query.
    Query { target: u32, index: u32 },
    /// The query that decides whether draws happen.
    ConditionalRender,
    /// Of `glBindProgramARB`.
    AssemblyProgram { target: u32 },
    /// Of `GL_ATI_fragment_shader`.
    FragmentShader,
    /// Of a framebuffer. `GL_DEPTH_STENCIL_ATTACHMENT` appears as its two halves.
    Attachment { attachment: u32 },
    /// Of a vertex array.
    VertexBuffer { index: u32 },
    /// Of a vertex array: `GL_NORMAL_ARRAY` and the like. Only texture coordinates have a unit other than 0.
    FixedArray { array: u32, unit: u32 },
    /// Of a program.
    Shader { name: u32 },
    /// Of a pipeline, or under `GL_EXT_separate_shader_objects` of a context.
    Stage { shader_type: u32 },
    /// The program that takes uniforms, wherever there are stages.
    ActiveProgram,
}

impl Point {
    #[inline]
    fn is_possible(self) -> bool {
        use Point::*;
        match self {
            Texture { unit, .. } | Sampler { unit } | Image { unit } | FixedArray { unit, .. } => unit < MAX_INDEX,
            IndexedBuffer { index, .. } | Query { index, .. } | VertexBuffer { index } => index < MAX_INDEX,
            _ => true,
        }
    }
}

/// What is at a [`Point`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The object that is bound or attached.
    pub object: ObjectId,
    #[doc(hidden)]
    pub part: Part,
}

/// Which part of an object is bound. A cube map's faces count as layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Part {
    Whole,
    Range {
        offset: u64,
        size: u64,
    },
    /// `layers` is absent for all of them. `samples` is that of `GL_EXT_multisampled_render_to_texture`.
    Level {
        level: u32,
        first_layer: u32,
        layers: Option<u32>,
        samples: u32,
    },
    /// `layer` is absent for all of them.
    ImageUnit {
        level: u32,
        layer: Option<u32>,
        access: u32,
        format: u32,
    },
}

impl Part {
    #[inline]
    pub(crate) fn of(self, object: Option<ObjectId>) -> Option<Binding> {
        object.map(|object| Binding { object, part: self })
    }
}

/// The points that hold anything but name 0. Whoever changes them settles the counts with the store.
#[derive(Clone, Default)]
pub(crate) struct Bindings(FxHashMap<Point, Binding>);

impl Bindings {
    #[inline]
    pub fn get(&self, point: Point) -> Option<ObjectId> {
        self.0.get(&point).map(|binding| binding.object)
    }

    /// Returns the object that is left without a place: the old one or, at an impossible point, the new one.
    #[inline]
    #[must_use]
    pub fn replace(&mut self, point: Point, binding: Option<Binding>) -> Option<ObjectId> {
        let displaced = match binding {
            Some(binding) if point.is_possible() => self.0.insert(point, binding),
            Some(binding) => Some(binding),
            None => self.0.remove(&point),
        };
        displaced.map(|binding| binding.object)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Point, Binding)> {
        self.0.iter().map(|(&point, &binding)| (point, binding))
    }

    pub fn points_where(&self, wanted: impl Fn(Point, ObjectId) -> bool) -> Vec<Point> {
        self.iter().filter(|&(point, binding)| wanted(point, binding.object)).map(|(point, _)| point).collect()
    }

    pub fn sorted(&self) -> impl Iterator<Item = (Point, Binding)> + use<> {
        let mut all: Vec<_> = self.iter().collect();
        all.sort_unstable_by_key(|&(point, _)| point);
        all.into_iter()
    }
}
