//! What a fact is the value of. The text of a key is only for people to read: programs match on its parts.

use std::fmt::{self, Display, Formatter};

use glreel_gl_api::enums::{self, *};

/// Names one value within its subject, and stays the same at any point of the capture.
///
/// A key prints without its section: `GL_DEPTH_FUNC`, `GL_LIGHT2 GL_DIFFUSE`, `attribute 3 stride`, `tints[1]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub section: Section,
    pub item: Item,
    pub property: Property,
}

/// Defines an enum whose variants print as fixed words, after any variants that have fields.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($other:tt)* } $($variant:ident $text:literal)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($other)*
            $($variant,)*
        }

        impl $name {
            /// The text of a variant that has no fields.
            pub const fn as_str(self) -> &'static str {
                #[allow(unreachable_patterns)]
                match self {
                    $(Self::$variant => $text,)*
                    _ => "",
                }
            }
        }
    };
}

words! {
    /// A group of values, as a listing heads it.
    Section {}
    CurrentValues "current values" Viewport "viewport" Scissor "scissor" Transformation "transformation"
    Blending "blending" ColorBuffer "color buffer" Depth "depth" Stencil "stencil" Polygons "polygons" Lines "lines"
    Points "points" Multisampling "multisampling" Primitives "primitives" AssemblyPrograms "assembly programs"
    Hints "hints" PixelStore "pixel store" PixelTransfer "pixel transfer" Lighting "lighting" Materials "materials"
    Fog "fog" Texturing "texturing" Evaluators "evaluators" Limits "limits" Matrices "matrices"
    AttributeStacks "attribute stacks" DisplayLists "display lists" Identity "identity" Bindings "bindings"
    Storage "storage" Feedback "feedback" DefaultFramebuffer "default framebuffer" Attachments "attachments"
    Parameters "parameters" Shader "shader" Program "program" AsLinked "as linked" Resources "resources"
    Uniforms "uniforms" Stages "stages" Arrays "arrays"
}

words! {
    /// One value of an [`Item`].
    Property {
        /// The one value that the item is.
        Value,
        /// The state of this `pname`, with the name to show, since many enums have several.
        Gl(u32, &'static str),
        /// The matrix of this name at a depth, from 1, below the top of its stack.
        Pushed(&'static str, u32),
    }
    ConditionalRender "conditional render" CompiledSource "compiled source" Location "location" Index "index"
    Number "number" Exists "exists" Deleted "deleted" Target "target" Label "label" EglImage "EGL image"
    SamplesRequested "samples requested" Status "status" Level "level" Layered "layered" Face "face" Layer "layer"
    Views "views" Source "source" Sources "sources" Images "images" ViewOf "view of" ElementBuffer "element buffer"
    Enabled "enabled" Size "size" Type "type" Normalized "normalized" Integer "integer" Long "long" Stride "stride"
    RelativeOffset "relative offset" Binding "binding" Buffer "buffer" Divisor "divisor" Offset "offset"
    StipplePattern "GL_POLYGON_STIPPLE pattern"
}

/// The [`Property`] of a GL constant.
macro_rules! gl {
    ($pname:ident) => {
        $crate::key::Property::Gl($pname, stringify!($pname))
    };
}

/// An array of GL constants, each with its [`Property`].
macro_rules! named {
    ($($pname:ident),* $(,)?) => { [$(($pname, $crate::key::gl!($pname))),*] };
}
pub(crate) use {gl, named};

/// A part of a context or an object. Units and indices count from 0, and targets, faces and types are GL enums.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Item {
    /// The subject itself. For a setting that can differ by draw buffer, viewport or face, also the first of those.
    Whole,
    TextureUnit(u32),
    ImageUnit(u32),
    /// An indexed buffer binding point.
    Index(u32),
    /// A target of queries or of assembly programs.
    Target {
        target: u32,
        index: u32,
    },
    DrawBuffer(u32),
    Viewport(u32),
    /// A word of the sample mask.
    MaskWord(u32),
    Face(u32),
    Light(u32),
    ClipPlane(u32),
    TexCoord {
        unit: u32,
        coordinate: u32,
    },
    /// The stack of `GL_MATRIXn_ARB`.
    ProgramMatrix(u32),
    Attribute(u32),
    VertexBuffer(u32),
    FixedArray {
        array: u32,
        unit: u32,
    },
    /// An image of a texture. Only a cube map has faces, which count from 0.
    Level {
        level: u32,
        face: Option<u32>,
    },
    Attachment(u32),
    /// The program for a type of shader.
    Stage(u32),
    /// The shader of this name, as a program has it now.
    AttachedShader(u64),
    /// A shader as the last link took it.
    LinkedShader {
        shader_type: u32,
        name: u64,
    },
    /// What a link made of a uniform, input, output, block or subroutine.
    Resource {
        interface: u32,
        name: String,
    },
    /// A uniform, or one element of an array of them.
    Uniform {
        name: String,
        element: Option<u32>,
    },
    /// A uniform whose name the capture does not tell.
    Location(i32),
}

impl Property {
    /// The property of a `pname` that has only one usual name.
    pub(crate) fn of(pname: u32) -> Self {
        Self::Gl(pname, enums::name(pname).unwrap_or_default())
    }
}

impl Key {
    /// The GL enum of the state, if the state has one.
    pub fn pname(&self) -> Option<u32> {
        if let Property::Gl(pname, _) = self.property { Some(pname) } else { None }
    }

    /// The name of an enum as a value of this state. The state decides what 0 and 1 are called.
    pub fn enum_name(&self, value: u32) -> String {
        let has_zero_and_one = matches!(
            self.pname().unwrap_or(GL_NONE),
            GL_BLEND_DST_RGB..=GL_BLEND_SRC_ALPHA
                | GL_TEXTURE_SWIZZLE_R..=GL_TEXTURE_SWIZZLE_A
                | GL_STENCIL_FAIL..=GL_STENCIL_PASS_DEPTH_PASS
                | GL_STENCIL_BACK_FAIL..=GL_STENCIL_BACK_PASS_DEPTH_PASS
        );
        ["GL_ZERO", "GL_ONE"].get(value as usize).filter(|_| has_zero_and_one).map_or(label(value), |&name| name.into())
    }
}

impl Display for Key {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let space = if self.item == Item::Whole || self.property == Property::Value { "" } else { " " };
        write!(out, "{}{space}{}", self.item, self.property)
    }
}

impl Display for Section {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl Display for Property {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Gl(_, name) => out.write_str(name),
            Self::Pushed(name, depth) => write!(out, "{name} at depth {depth}"),
            _ => out.write_str(self.as_str()),
        }
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Whole => Ok(()),
            Self::TextureUnit(unit) => write!(out, "unit {unit}"),
            Self::ImageUnit(unit) => write!(out, "image {unit}"),
            Self::Index(index) => write!(out, "index {index}"),
            Self::Target { target, index: index @ 1.. } => write!(out, "{} {index}", label(target)),
            Self::DrawBuffer(index) => write!(out, "draw buffer {index}"),
            Self::Viewport(index) => write!(out, "viewport {index}"),
            Self::MaskWord(index) => write!(out, "word {index}"),
            Self::Light(index) => write!(out, "GL_LIGHT{index}"),
            Self::ClipPlane(index) => write!(out, "GL_CLIP_PLANE{index}"),
            Self::TexCoord { unit, coordinate: value }
            | Self::FixedArray { array: value @ GL_TEXTURE_COORD_ARRAY, unit } => {
                write!(out, "unit {unit} {}", label(value))
            }
            Self::ProgramMatrix(index) => write!(out, "GL_MATRIX{index}_ARB"),
            Self::Attribute(index) => write!(out, "attribute {index}"),
            Self::VertexBuffer(index) => write!(out, "binding {index}"),
            Self::Level { level, face: None } => write!(out, "level {level}"),
            Self::Level { level, face: Some(face) } => {
                write!(out, "level {level} {}", ["+X", "-X", "+Y", "-Y", "+Z", "-Z"][face as usize % 6])
            }
            Self::Target { target: value, .. } | Self::FixedArray { array: value, .. } => out.write_str(&label(value)),
            Self::Face(value) | Self::Attachment(value) | Self::Stage(value) => out.write_str(&label(value)),
            Self::AttachedShader(name) => write!(out, "attached shader {name}"),
            Self::LinkedShader { shader_type, name } => write!(out, "{} {name}", label(shader_type)),
            Self::Resource { interface, ref name } => match interface {
                GL_UNIFORM => write!(out, "uniform {name}"),
                GL_PROGRAM_INPUT => write!(out, "input {name}"),
                GL_PROGRAM_OUTPUT => write!(out, "output {name}"),
                GL_UNIFORM_BLOCK => write!(out, "uniform block {name}"),
                GL_SHADER_STORAGE_BLOCK => write!(out, "storage block {name}"),
                _ => write!(out, "{} {name}", label(interface)),
            },
            Self::Uniform { ref name, element: None } => out.write_str(name),
            Self::Uniform { ref name, element: Some(index) } => write!(out, "{name}[{index}]"),
            Self::Location(location) => write!(out, "location {location}"),
        }
    }
}
