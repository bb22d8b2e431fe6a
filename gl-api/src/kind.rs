//! The columns of the table that say what a command does. `xtask/rules.txt` fills them in.

use crate::Class;

bitflags::bitflags! {
    /// How capture, replay and the model treat a command.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Only answers a question.
        const QUERY = 1;
        /// Forwarded by capture, but not recorded well enough to replay.
        const UNRECORDED = 1 << 1;
        /// Removed from the core profile, or an extension to something that was.
        const LEGACY = 1 << 2;
        /// Reads vertex arrays.
        const DRAW = 1 << 3;
        /// Can write to a framebuffer.
        const RENDER = 1 << 4;
        /// Runs a compute shader.
        const DISPATCH = 1 << 5;
        /// Can make the GPU read a buffer, though it neither renders nor dispatches.
        const READS_BUFFERS = 1 << 6;
        /// Hands out object names.
        const CREATES = 1 << 7;
        /// Takes object names back.
        const DELETES = 1 << 8;
        /// Can raise an error and still have an effect.
        const PARTIAL = 1 << 9;
        /// Allowed between `glBegin` and `glEnd`.
        const IN_BEGIN = 1 << 10;
        /// Executed at once, even while a display list is compiled.
        const NEVER_LISTED = 1 << 11;
        /// A `glGet*` command. Unlike a [`QUERY`](Self::QUERY), it may write pixels or a buffer, or make a handle.
        const GETS = 1 << 12;
        /// A `glBind*` command that binds objects, and so not `glBindAttribLocation`.
        const BINDS = 1 << 13;
        /// A `glCopy*` command.
        const COPIES = 1 << 14;
        /// A label, marker, debug message or hint, which changes no picture.
        const ANNOTATION = 1 << 15;
        /// Holds several draws.
        const MULTI_DRAW = 1 << 16;
        /// A draw or dispatch that takes its parameters from a buffer.
        const INDIRECT = 1 << 17;
        /// An indirect draw that also takes the number of draws from the parameter buffer.
        const INDIRECT_COUNT = 1 << 18;
        /// Direct state access: the first argument names the object, texture unit or matrix stack that it acts on.
        const DIRECT = 1 << 19;
        /// A draw in apitrace's call sets, which leave out `glClearBuffer*` and `glBitmap`, among others.
        const APITRACE_DRAW = 1 << 20;
        /// Gives a texture or renderbuffer new storage.
        const GIVES_STORAGE = 1 << 21;
        /// May change an image other than by drawing. It errs towards yes.
        const MAY_WRITE_IMAGE = 1 << 22;
        /// Afterwards a draw can write an image that is neither attached nor bound as one.
        const ALIASES_IMAGE = 1 << 23;
        /// Only sets state of the context, from numbers and enums. It names no object.
        const SETS_STATE = 1 << 24;
        /// [`SETS_STATE`](Self::SETS_STATE) that no attribute group has.
        const NEVER_POPPED = 1 << 25;
        /// [`SETS_STATE`](Self::SETS_STATE) that depends on the active texture unit.
        const PER_TEXTURE_UNIT = 1 << 26;
        /// Attaches the objects that it names after its first argument to another object.
        const ATTACHES = 1 << 27;
        /// Detaches the object that it names after its first argument.
        const DETACHES = 1 << 28;
        /// Reads pixels from the read framebuffer.
        const READS_FRAMEBUFFER = 1 << 29;
        /// Returns a bindless handle.
        const MAKES_HANDLE = 1 << 30;
        /// Makes a bindless handle resident, or not resident.
        const SETS_RESIDENCY = 1 << 31;
    }
}

/// Commands that do one job, whatever their argument types, vendor, or use of direct state access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "most are named after their commands")]
pub enum Family {
    /// Of no family below.
    Other,
    /// Clears buffers of a framebuffer.
    Clear,
    Blit,
    Rect,
    /// `glEvalCoord*`, `glEvalPoint*` and `glEvalMesh*`.
    Eval,
    /// `glRasterPos*` and `glWindowPos*`.
    RasterPos,
    Is,
    GetQueryObject,
    GetQueryBufferObject,
    EglImageTarget,
    /// Makes paths from the glyphs of a font.
    PathGlyphs,
    /// Sets a uniform to numbers, and so not to a handle or a subroutine.
    Uniform,
    /// Sets an environment or local parameter of assembly programs.
    AssemblyParameter,
    /// Multiplies the current matrix: `glTranslate*`, `glRotate*`, `glScale*` and `glMultMatrix*`.
    Transform,
    /// Sets the one value of the context that its first argument names, as `glHint` and `glPixelStorei` do.
    Setting,
    TexEnv,
    TexGen,
    /// Gives one binding or array of a vertex array the buffer that it names.
    VertexBuffer,
    AttribFormat,
    AttribDivisor,
    AttribBinding,
    /// This and the rest set a current vertex attribute.
    Color,
    SecondaryColor,
    Normal,
    TexCoord,
    MultiTexCoord,
    FogCoord,
    Index,
    EdgeFlag,
    VertexAttrib,
}

/// How a command's arguments stand for the numbers that it sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// As their C type, with the conversion that GL defines for the state.
    Plain,
    /// In 16.16 fixed point.
    Fixed,
    /// As 16-bit floats.
    Half,
    /// All in one word, by a `type` argument.
    Packed,
    /// As integers that map to 0..1 or -1..1, in `glVertexAttrib4N*`.
    Normalized,
    /// As integers that GL keeps as they are, in the `I` forms.
    Integer,
    /// As 64-bit values that GL keeps as they are, in the `L` forms.
    Long,
}

/// What a command does to the object that it acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "most need no more words")]
pub enum Effect {
    /// It changes the contents, or does something that is not listed here.
    Writes,
    Reads,
    Binds,
    /// It sets a parameter, label, location or binding.
    Configures,
    Maps,
    Unmaps,
}

/// The suffix of a command's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are GL's suffixes")]
pub enum Vendor {
    /// No suffix.
    Core,
    ARB,
    EXT,
    OES,
    /// Any other.
    Other,
}

/// A feature that the core profile lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named as in GL")]
pub enum Legacy {
    Accumulation,
    AlphaTest,
    AssemblyShaders,
    AttributeStacks,
    ClipPlanes,
    ColorIndex,
    DisplayLists,
    Evaluators,
    FixedFunctionArrays,
    Fog,
    Imaging,
    ImmediateMode,
    Lighting,
    MatrixStacks,
    PixelDrawing,
    PrimitiveRestartNv,
    SelectionAndFeedback,
    Stippling,
    TexEnv,
    TexGen,
    TexturePriorities,
    TwoSidedStencil,
}

/// All of these columns. `Cmd` has a method for each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub traits: Traits,
    pub family: Family,
    pub encoding: Encoding,
    pub shape: (u8, u8),
    pub effect: Effect,
    pub bound_subject: Option<Class>,
    pub legacy: Option<Legacy>,
    pub vendor: Vendor,
    pub takes_offset_arrays: bool,
}

impl Kind {
    /// Of a command that no rule mentions.
    pub const OTHER: Self = Self {
        traits: Traits::empty(),
        family: Family::Other,
        encoding: Encoding::Plain,
        shape: (1, 1),
        effect: Effect::Writes,
        bound_subject: None,
        legacy: None,
        vendor: Vendor::Core,
        takes_offset_arrays: false,
    };
}
