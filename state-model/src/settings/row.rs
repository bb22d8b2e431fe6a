//! One value of a context: what the table says about it, how its row is found, and what a context holds for it.

use std::sync::LazyLock;

use glreel_gl_api::{Cmd, caps::Caps, caps::NEVER, enums::*};
use rustc_hash::FxHashMap;

use super::table;
use crate::key::{Property, Section};

pub const UNRECORDED: &str = "the capture lacks the values that set it";

/// A value has at most four numbers, each exact in an `f64`.
pub type Vector = [f64; 4];

/// One value, or why the model does not know it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Known(Vector),
    /// A generic attribute that only this getter reads back unconverted.
    Typed(Cmd, Vector),
    Unknown(&'static str),
}

#[derive(Clone, Copy)]
pub struct Row {
    pub position: usize,
    pub section: Section,
    /// As in [`super::Groups`].
    pub groups: u64,
    pub name: Property,
    pub pname: u32,
    pub kind: Kind,
    /// Empty where the driver chooses.
    pub initial: &'static [f64],
    pub api: Api,
    pub of: Of,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Set by `glEnable`.
    Switch,
    Boolean,
    Integer,
    Enum,
    Float,
    /// Clamped to [0, 1].
    Fraction,
    /// Clamped to [-1, 1].
    SignedFraction,
    /// Given as integers, it is scaled to [-1, 1].
    Color,
    /// A colour that is clamped when fragment colours are.
    FragmentColor,
    /// Clamped to the range of the stencil buffer.
    Reference,
}

/// What there is one such value for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Of {
    Context,
    DrawBuffer,
    Viewport,
    /// The front, and the back of `GL_EXT_stencil_two_side`. The back of GL 2.0 has rows of its own.
    StencilFace,
    MaskWord,
    Attribute,
    Unit,
    /// A texture unit, through this target of `glTexEnv`.
    Environment(u32),
    /// Four for each texture unit.
    Coordinate,
    Light,
    Material,
    Plane,
    /// The context, which has no query for it that is safe to ask.
    Pattern,
}

impl Of {
    /// No driver has more.
    #[inline]
    pub fn capacity(self) -> u32 {
        match self {
            Self::Context | Self::Pattern => 1,
            Self::StencilFace | Self::MaskWord | Self::Material => 2,
            Self::DrawBuffer | Self::Unit | Self::Environment(_) | Self::Light | Self::Plane => 8,
            Self::Viewport => 16,
            Self::Attribute | Self::Coordinate => 32,
        }
    }

    /// Values with a getter of their own reuse the names of others.
    fn namespace(self) -> Self {
        match self {
            Self::DrawBuffer | Self::Viewport | Self::StencilFace | Self::MaskWord | Self::Attribute | Self::Unit => {
                Self::Context
            }
            _ => self,
        }
    }
}

/// The contexts that have a value.
#[derive(Clone, Copy)]
pub struct Api {
    gl: u32,
    /// The first GLES version, from 2 on, that has the value.
    es: u32,
    es1: bool,
    legacy: bool,
    extensions: &'static [&'static str],
}

impl Api {
    pub const fn since(gl: u32, es: u32, extensions: &'static [&'static str]) -> Self {
        Self { gl, es, es1: false, legacy: false, extensions }
    }

    pub const fn legacy(gl: u32, extensions: &'static [&'static str]) -> Self {
        Self { legacy: true, ..Self::since(gl, NEVER, extensions) }
    }

    pub const fn and_es1(self) -> Self {
        Self { es1: true, ..self }
    }

    pub fn is_in(self, caps: &Caps) -> bool {
        if caps.es && caps.fixed_function {
            return self.es1;
        }
        (caps.fixed_function || !self.legacy) && caps.since(self.gl, self.es, self.extensions)
    }
}

struct Index {
    rows: Vec<Row>,
    positions: FxHashMap<(Of, u32), usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let complete = |(position, row): (usize, &Row)| {
        let is_enable = row.kind == Kind::Switch && row.groups as u32 != 0;
        Row { position, groups: row.groups | if is_enable { GL_ENABLE_BIT.into() } else { 0 }, ..*row }
    };
    let rows: Vec<_> = table::ROWS.iter().enumerate().map(complete).collect();
    let positions = rows.iter().map(|row| ((row.of.namespace(), row.pname), row.position)).collect();
    Index { rows, positions }
});

pub fn all() -> &'static [Row] {
    &INDEX.rows
}

impl Row {
    #[inline]
    pub fn find(namespace: Of, pname: u32) -> Option<&'static Self> {
        let index = &*INDEX;
        index.positions.get(&(namespace, pname)).map(|&position| &index.rows[position])
    }

    #[inline]
    pub fn plain(pname: u32) -> Option<&'static Self> {
        Self::find(Of::Context, pname)
    }

    /// How many numbers the value has.
    pub fn count(&self) -> usize {
        if self.initial.is_empty() { glreel_gl_api::pname::count(self.pname) } else { self.initial.len() }
    }

    /// For a value that is set by its `pname`: one of the commands that take it.
    pub fn setter(&self) -> Option<Cmd> {
        Some(match (self.pname, self.section) {
            _ if self.kind == Kind::Switch => return None,
            (GL_POINT_SIZE | GL_ZOOM_X | GL_ZOOM_Y, _) => return None,
            (GL_PIXEL_MAP_I_TO_I_SIZE..=GL_PIXEL_MAP_A_TO_A_SIZE, _) => return None,
            (GL_CLAMP_VERTEX_COLOR | GL_CLAMP_FRAGMENT_COLOR | GL_CLAMP_READ_COLOR, _) => Cmd::glClampColor,
            (GL_LIGHT_MODEL_LOCAL_VIEWER..=GL_LIGHT_MODEL_AMBIENT | GL_LIGHT_MODEL_COLOR_CONTROL, _) => {
                Cmd::glLightModelfv
            }
            (GL_PATCH_DEFAULT_INNER_LEVEL | GL_PATCH_DEFAULT_OUTER_LEVEL, _) => Cmd::glPatchParameterfv,
            (GL_PATCH_VERTICES, _) => Cmd::glPatchParameteri,
            (_, Section::Points) => Cmd::glPointParameterfv,
            (_, Section::Hints) => Cmd::glHint,
            (_, Section::PixelStore) => Cmd::glPixelStorei,
            (_, Section::PixelTransfer) => Cmd::glPixelTransferf,
            (_, Section::Fog) => Cmd::glFogfv,
            _ => return None,
        })
    }
}

#[test]
fn no_row_hides_another() {
    assert_eq!(INDEX.positions.len(), INDEX.rows.len());
}
