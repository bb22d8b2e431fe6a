//! The places where a context or a container object refers to an object.

use crate::{Class, enums::*};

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
    /// The element array buffer of a vertex array.
    pub const ELEMENTS: Self = Self::Buffer { target: GL_ELEMENT_ARRAY_BUFFER };

    /// The class of the objects that can be here. An attachment, which also takes renderbuffers, gives textures.
    #[inline]
    pub const fn class(self) -> Class {
        match self {
            Self::Texture { .. } | Self::Image { .. } | Self::Attachment { .. } => Class::Texture,
            Self::Sampler { .. } => Class::Sampler,
            Self::Buffer { .. } | Self::IndexedBuffer { .. } => Class::Buffer,
            Self::VertexBuffer { .. } | Self::FixedArray { .. } => Class::Buffer,
            Self::VertexArray => Class::VertexArray,
            Self::DrawFramebuffer | Self::ReadFramebuffer => Class::Framebuffer,
            Self::Renderbuffer => Class::Renderbuffer,
            Self::Program | Self::Stage { .. } | Self::ActiveProgram => Class::Program,
            Self::Pipeline => Class::Pipeline,
            Self::TransformFeedback => Class::TransformFeedback,
            Self::Query { .. } | Self::ConditionalRender => Class::Query,
            Self::AssemblyProgram { .. } => Class::AssemblyProgram,
            Self::FragmentShader => Class::FragmentShader,
            Self::Shader { .. } => Class::Shader,
        }
    }

    /// For a point that `glBindBuffer` or a relative sets in a container object: where that container is bound.
    #[inline]
    pub const fn container(self) -> Option<Self> {
        match self {
            Self::Buffer { target: GL_ELEMENT_ARRAY_BUFFER } => Some(Self::VertexArray),
            Self::IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, .. } => Some(Self::TransformFeedback),
            _ => None,
        }
    }
}

/// Which part of an object is bound. A cube map's faces count as layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is the GL parameter of its name")]
pub enum Part {
    /// All of the object.
    Whole,
    /// Bytes of a buffer.
    Range { offset: u64, size: u64 },
    /// A level of a texture in a framebuffer. `layers` is absent for all layers, and `samples` is that of
    /// `GL_EXT_multisampled_render_to_texture`.
    Level { level: u32, first_layer: u32, layers: Option<u32>, samples: u32 },
    /// A level of a texture in an image unit. `layer` is absent for all layers.
    ImageUnit { level: u32, layer: Option<u32>, access: u32, format: u32 },
}
