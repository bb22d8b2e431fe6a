//! The description of one parameter: its machine type, what it means, and how it is passed.

/// One parameter of a command, or its result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Param {
    /// As the registry has it, or `return`.
    pub name: &'static str,
    /// The value's type or, for a pointer, the type of its elements.
    pub scalar: Scalar,
    /// What the value, or each element, stands for.
    pub meaning: Meaning,
    /// How the argument reaches GL.
    pub pass: Pass,
}

impl Param {
    /// Whether it leads to data. A `GLsync`, which is only a name, does not.
    #[inline]
    pub const fn is_pointer(&self) -> bool {
        !matches!(self.pass, Pass::Value)
    }
}

/// A machine type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "most are named after Rust's types")]
pub enum Scalar {
    Void,
    /// What a `void *` points at.
    Byte,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    /// A pointer that is only ever compared, such as a `GLsync`.
    Address,
}

impl Scalar {
    /// In bytes.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Byte | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Address => 8,
        }
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The type of the values that a GL type such as `GL_FLOAT` stands for.
    pub fn of_type(kind: u32) -> Option<Self> {
        use crate::enums::*;
        Some(match kind {
            GL_BYTE => Self::I8,
            GL_UNSIGNED_BYTE => Self::U8,
            GL_SHORT => Self::I16,
            GL_UNSIGNED_SHORT => Self::U16,
            GL_INT => Self::I32,
            GL_UNSIGNED_INT => Self::U32,
            GL_FLOAT => Self::F32,
            GL_DOUBLE => Self::F64,
            _ => return None,
        })
    }

    /// The slots of an array of this type.
    pub fn elements(self, bytes: &[u8]) -> impl Iterator<Item = u64> + '_ {
        let size = self.size().max(1);
        bytes.chunks_exact(size).map(move |element| {
            let mut wide = [0; 8];
            wide[..size].copy_from_slice(element);
            let (value, unused) = (u64::from_le_bytes(wide), 64 - 8 * size);
            if self.is_signed() { ((value << unused) as i64 >> unused) as u64 } else { value }
        })
    }

    /// The number that a slot of this type holds.
    pub fn to_f64(self, slot: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(slot as u32).into(),
            Self::F64 => f64::from_bits(slot),
            _ if self.is_signed() => slot as i64 as f64,
            _ => slot as f64,
        }
    }
}

/// What a value stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meaning {
    /// Only itself.
    Number,
    /// True unless it is 0.
    Boolean,
    /// A byte of text.
    Character,
    /// An enum of this group; see [`crate::enums::name_in`].
    Enum(u16),
    /// A mask of this group's bits.
    Bits(u16),
    /// An object of this class.
    Name(Class),
    /// An object name whose class the enum at this position tells; see [`Class::of_kind`].
    NameOf(u8),
    /// A uniform location.
    Location,
    /// The index of a uniform block.
    UniformBlock,
    /// The index of a shader storage block.
    StorageBlock,
    /// The index of a subroutine.
    Subroutine,
}

/// A kind of object that has names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named as in GL")]
pub enum Class {
    Buffer,
    Texture,
    Renderbuffer,
    Sampler,
    /// Shaders and programs draw their names from one pool.
    Shader,
    Program,
    Sync,
    DisplayList,
    AssemblyProgram,
    /// Of `GL_ATI_fragment_shader`.
    FragmentShader,
    Path,
    Framebuffer,
    VertexArray,
    Query,
    Pipeline,
    TransformFeedback,
    /// Of `GL_NV_fence` and `GL_APPLE_fence`.
    Fence,
    EglImage,
}

impl Class {
    /// Whether one context owns such objects, rather than its share group.
    pub const fn belongs_to_context(self) -> bool {
        use Class::*;
        matches!(self, Framebuffer | VertexArray | Query | Pipeline | TransformFeedback | Fence)
    }

    /// The class that an object-label identifier or a `glCopyImageSubData` target stands for.
    pub fn of_kind(kind: u32) -> Self {
        use crate::enums::*;
        match kind {
            GL_BUFFER | GL_BUFFER_OBJECT_EXT => Self::Buffer,
            GL_SHADER | GL_SHADER_OBJECT_EXT => Self::Shader,
            GL_PROGRAM | GL_PROGRAM_OBJECT_EXT => Self::Program,
            GL_VERTEX_ARRAY | GL_VERTEX_ARRAY_OBJECT_EXT => Self::VertexArray,
            GL_QUERY | GL_QUERY_OBJECT_EXT => Self::Query,
            GL_PROGRAM_PIPELINE | GL_PROGRAM_PIPELINE_OBJECT_EXT => Self::Pipeline,
            GL_TRANSFORM_FEEDBACK => Self::TransformFeedback,
            GL_SAMPLER => Self::Sampler,
            GL_RENDERBUFFER => Self::Renderbuffer,
            GL_FRAMEBUFFER => Self::Framebuffer,
            GL_DISPLAY_LIST => Self::DisplayList,
            _ => Self::Texture,
        }
    }
}

/// How an argument reaches GL. Each `u8` is the position of another parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// The argument is the value itself.
    Value,
    /// An array that GL reads.
    In(Len),
    /// An array that GL writes.
    Out(Len),
    /// One string.
    Text(TextLen),
    /// This many strings.
    Texts(u8),
    /// The lengths of the `Texts` just before it.
    TextLengths,
    /// Data that GL reads, or an offset while an unpack buffer is bound.
    Unpack(Image),
    /// Data that GL writes, or an offset while a pack buffer is bound.
    Pack(Image),
    /// One number that GL writes, or an offset while a query buffer is bound.
    QueryResult,
    /// A client array that later draws read, or an offset while an array buffer is bound.
    Vertices,
    /// Indices, or an offset while an element buffer is bound.
    Indices,
    /// An array of `Indices`.
    IndexLists,
    /// Draw parameters, or an offset while an indirect buffer is bound.
    Indirect,
    /// An array of this length that later calls write.
    Retained(u8),
    /// Of no use to a replay, which passes null.
    Dropped,
    /// Read by GL, to an extent that no rule gives.
    Unknown,
}

/// How many elements an array has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Len {
    /// This many.
    Fixed(u8),
    /// An argument times a factor.
    Arg(u8, u8),
    /// As many as a `pname` argument has values.
    Pname(u8),
    /// As many as the buffer that an argument names has components.
    ClearValue(u8),
    /// One pixel of a format and type.
    Texel(u8, u8),
    /// A count of values of a type.
    Typed(u8, u8),
    /// The control points of `glMap1*` or `glMap2*`.
    Evaluator,
    /// The strided modes of `GL_IBM_multimode_draw_arrays`.
    Modes,
    /// A count of path names of a type.
    PathNames(u8, u8),
    /// One path transform of a type.
    PathTransform(u8),
    /// A count of path transforms of a type.
    PathTransforms(u8, u8),
    /// The coefficients for a generation mode and a number of components.
    PathCoefficients(u8, u8),
    /// The coefficients for a generation mode and a colour format.
    PathColorCoefficients(u8, u8),
    /// No rule gives the length.
    Unsized,
}

/// Where a string ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextLen {
    /// At its zero.
    Terminated,
    /// By an argument, or terminated if that is negative.
    Counted(u8),
    /// By an argument, or terminated unless that is positive.
    CountedIfPositive(u8),
}

/// What a pixel transfer moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    /// By the `width`, `height`, `depth`, `format` and `type` arguments.
    Pixels,
    /// One row of this many pixels.
    FilterRow(u8),
    /// One bit a pixel, by the `width` and `height` arguments.
    Bitmap,
    /// 32 by 32 bits.
    Stipple,
    /// This many elements, whatever the pixel-store state.
    Array(u8),
    /// This many bytes.
    Compressed(u8),
    /// A whole texture level.
    Level,
    /// A whole compressed texture level.
    CompressedLevel,
    /// No rule gives the size.
    Unsized,
}
