//! Whatever is not a GL call: what the window system did, the same for GLX, EGL and WGL, and what capture observed.
//!
//! These are stored as JSON, so a field's name is part of the format.

mod attributes;
mod settings;

use glreel_gl_api::{enums::GL_PROGRAM_INPUT, resources::Linked};
use serde::{Deserialize, Serialize};
pub use settings::DriverSettings;

/// Contexts are numbered from 1 within a process, in order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContextId(pub u32);

/// Windows, pbuffers and pixmaps are numbered from 1 within a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SurfaceId(pub u32);

/// Contexts and surfaces from this number on are glreel's own, and last only through a cut's set-up.
pub const FIRST_OWN: u32 = 1 << 31;

impl ContextId {
    /// Whether glreel made it for a cut's set-up, and not the program.
    pub fn is_own(self) -> bool {
        self.0 >= FIRST_OWN
    }
}

impl SurfaceId {
    /// Whether glreel made it for a cut's set-up, and not the program.
    pub fn is_own(self) -> bool {
        self.0 >= FIRST_OWN
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Framed<F, E> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<F>,
    #[serde(flatten)]
    pub event: E,
}

#[cfg(feature = "file")]
impl Framed<String, Event> {
    /// Parses the body of an event record, or says what is wrong with it.
    pub fn parse(body: &[u8]) -> Result<Self, &'static str> {
        crate::limits::RECORD.check(body.len() as u64).and(crate::limits::check_brackets(body))?;
        serde_json::from_slice(body).map_err(|_| "a record is malformed")
    }
}

/// Something that happened, other than a GL call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "`docs/format.md` describes the fields")]
pub enum Event {
    ContextCreated {
        context: ContextId,
        share: Option<ContextId>,
        #[serde(default)]
        request: ContextRequest,
    },
    /// `wglShareLists` has joined the share groups of two contexts. A reader gives them as sharing since their creation.
    ListsShared {
        context: ContextId,
        share: ContextId,
    },
    /// What the driver made of the request; follows the context's first `MakeCurrent`.
    ContextDescribed {
        context: ContextId,
        driver: Driver,
    },
    /// A context that is still current on some thread lives until it is released. So does a surface.
    ContextDestroyed {
        context: ContextId,
    },
    SurfaceCreated {
        surface: SurfaceId,
        kind: SurfaceKind,
        width: u32,
        height: u32,
        #[serde(default)]
        format: SurfaceFormat,
    },
    SurfaceResized {
        surface: SurfaceId,
        width: u32,
        height: u32,
    },
    SurfaceDestroyed {
        surface: SurfaceId,
    },
    /// The record's thread has these current from here on.
    MakeCurrent {
        context: Option<ContextId>,
        draw: Option<SurfaceId>,
        read: Option<SurfaceId>,
    },
    /// Recorded before the frame is shown, so that no frame that was shown is lost.
    Swap {
        surface: SurfaceId,
        /// If only a part of the back buffer is copied to the front one: its x, y, width and height, from the bottom
        /// left. It is empty for a frame that was drawn to the front buffer itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        region: Option<[i32; 4]>,
    },
    /// The bound 2D texture takes on the contents of a pbuffer, with or without its alpha.
    SurfaceBound {
        surface: SurfaceId,
        alpha: bool,
    },
    /// The program, or capture, waited for the current context's commands by some means other than a GL call.
    Waited,
    /// `source` is absent for memory from outside GL, such as a dma-buf.
    ImageCreated {
        image: u64,
        source: Option<ImageSource>,
    },
    ImageDestroyed {
        image: u64,
    },
    /// What the next call, a link, chose. `program` is the captured name.
    Linked {
        program: u32,
        linked: bool,
        resources: Vec<Resource>,
        /// Whether `resources` has only what the program asked about, with no types, and an array as its first element.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        partial: bool,
    },
    /// The program has drawn to, or read from, the front buffer of a double-buffered surface. Recorded once.
    FrontBufferUsed,
    /// The hash of what the next call presents or reads back.
    Digest {
        of: DigestKind,
        hash: u64,
    },
    /// A binding that no recorded call made, seen just before the next call. `repaired` if injected calls now make it.
    Escaped {
        #[serde(rename = "command")]
        function: String,
        binding: String,
        recorded: u32,
        actual: u32,
        repaired: bool,
    },
    /// Opens a cut's set-up: all that came before is gone. The share groups that follow take these numbers in turn,
    /// and then count on from `next_share_group`.
    Snapshot {
        share_groups: Vec<u32>,
        next_share_group: u32,
    },
    /// A call of an imported trace that only keeps its number.
    Other,
    /// A diagnostic from before a cut, whose state may be its result. `kind` is the name of its kind.
    Inherited {
        kind: String,
        #[serde(rename = "command")]
        function: String,
        reason: String,
        advice: String,
    },
    /// Something that a replay will lack.
    Gap {
        #[serde(rename = "command")]
        function: String,
        reason: String,
        advice: String,
    },
}

impl Event {
    /// Ends a frame that was drawn straight to the front buffer. It counts as a call of this name.
    pub fn front_shown(surface: SurfaceId) -> (&'static str, Self) {
        ("frontBufferShown", Self::Swap { surface, region: Some([0; 4]) })
    }

    /// Whether this is a digest that a replay can be verified against.
    pub fn is_comparable_digest(&self) -> bool {
        matches!(self, Self::Digest { of: DigestKind::Frame | DigestKind::Readback, .. })
    }

    /// Whether the index repeats the event, so that it can be known without reading the calls.
    #[cfg(feature = "file")]
    pub(crate) fn is_landmark(&self) -> bool {
        use Event::*;
        match self {
            ContextCreated { context, .. } | ContextDescribed { context, .. } | ContextDestroyed { context } => {
                !context.is_own()
            }
            SurfaceCreated { surface, .. } => !surface.is_own(),
            ListsShared { .. } | FrontBufferUsed | Escaped { .. } | Snapshot { .. } | Inherited { .. } | Gap { .. } => {
                true
            }
            _ => false,
        }
    }
}

/// The API of a context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Profile {
    #[default]
    Compatibility,
    Core,
    Es,
}

/// The kind of context that the program asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct ContextRequest {
    pub profile: Profile,
    pub major: u32,
    pub minor: u32,
    pub debug: bool,
    pub forward_compatible: bool,
    pub robust: bool,
}

/// A context's `glGetString` answers, and the settings that the driver ran with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Driver {
    pub vendor: String,
    pub renderer: String,
    pub version: String,
    /// Separated by spaces.
    pub extensions: String,
    #[serde(skip_serializing_if = "DriverSettings::is_empty")]
    pub settings: DriverSettings,
}

impl Driver {
    /// Ends the `version` of a 32-bit program's driver, which is another build than the one that replays.
    pub const NARROW: &str = ", 32-bit";
}

/// The kind of a drawable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum SurfaceKind {
    Window,
    Pbuffer,
    Pixmap,
}

/// The buffers of a surface. Sizes are in bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct SurfaceFormat {
    pub red: u32,
    pub green: u32,
    pub blue: u32,
    pub alpha: u32,
    pub depth: u32,
    pub stencil: u32,
    pub accumulation: u32,
    pub samples: u32,
    pub float: bool,
    pub srgb: bool,
    pub double_buffered: bool,
}

/// The texture level or renderbuffer behind an EGL image. `target` is a GL target, with a cube map's face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct ImageSource {
    pub context: ContextId,
    pub target: u32,
    pub name: u32,
    pub level: u32,
    pub layer: u32,
}

/// Something in a linked program that the linker numbered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// A program interface, such as `GL_UNIFORM`, `GL_PROGRAM_INPUT` or `GL_UNIFORM_BLOCK`.
    pub interface: u32,
    /// The name, with no final `[0]`.
    pub name: String,
    /// A GLSL type, or 0.
    #[serde(default)]
    pub kind: u32,
    /// The location of each array element, or the one index of a block or subroutine.
    pub numbers: Vec<i32>,
}

impl Resource {
    /// What the link of a live program has chosen.
    pub fn all_of(program: Linked) -> Vec<Self> {
        let mut resources = Vec::new();
        for interface in program.interfaces() {
            for active in (0..program.count(interface)).map(|index| program.active(interface, index)) {
                // Built-in variables, members of blocks and nameless SPIR-V resources have no number to translate.
                if active.name.is_empty()
                    || active.name.starts_with("gl_")
                    || program.number(interface, &active.name, 0) < 0
                {
                    continue;
                }
                let elements = if interface == GL_PROGRAM_INPUT { 1 } else { active.size };
                let numbers = (0..elements).map(|element| program.number(interface, &active.name, element)).collect();
                resources.push(Self { interface, name: active.name, kind: active.kind, numbers });
            }
        }
        resources
    }
}

/// What a digest is the hash of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DigestKind {
    /// A frame's red, green and blue bytes, bottom row first.
    Frame,
    /// Tightly packed data that the program read.
    Readback,
    /// The program binary that the next call takes or loads. The hash names the binary, and is never compared.
    ProgramBinary,
}
