//! The parameters of textures and samplers: which there are, and the values that calls have given them.

use glreel_gl_api::{Cmd, Encoding, Scalar, caps::NEVER, enums::*};
use glreel_stream::Call;

use crate::{key::Property, key::gl, since::Since};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// An enum, with the values that every driver accepts.
    Enum(&'static [u32]),
    Level,
    Float,
    Boolean,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// Samplers have it too, and multisample textures do not.
    Sampling,
    Texture,
    /// Only textures have the parameter, and only where there is fixed-function state.
    Legacy,
}

pub(crate) struct Parameter {
    pub pname: u32,
    pub name: Property,
    pub kind: Kind,
    pub initial: f64,
    pub scope: Scope,
    pub since: Since,
}

macro_rules! parameters {
    ($($pname:ident: $kind:expr, $initial:expr, $scope:ident, $since:expr;)*) => {
        &[$(Parameter {
            pname: $pname,
            name: gl!($pname),
            kind: { use Kind::*; $kind },
            initial: $initial as f64,
            scope: Scope::$scope,
            since: $since,
        }),*]
    };
}

const MIN_FILTERS: &[u32] = &[
    GL_NEAREST,
    GL_LINEAR,
    GL_NEAREST_MIPMAP_NEAREST,
    GL_LINEAR_MIPMAP_NEAREST,
    GL_NEAREST_MIPMAP_LINEAR,
    GL_LINEAR_MIPMAP_LINEAR,
];
const WRAPS: &[u32] = &[
    GL_REPEAT,
    GL_CLAMP,
    GL_CLAMP_TO_EDGE,
    GL_CLAMP_TO_BORDER,
    GL_MIRRORED_REPEAT,
    GL_MIRROR_CLAMP_TO_EDGE,
    GL_MIRROR_CLAMP_EXT,
    GL_MIRROR_CLAMP_TO_BORDER_EXT,
];
const COMPARISONS: &[u32] = &[GL_NEVER, GL_LESS, GL_EQUAL, GL_LEQUAL, GL_GREATER, GL_NOTEQUAL, GL_GEQUAL, GL_ALWAYS];
const CHANNELS: &[u32] = &[GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA, GL_ZERO, GL_ONE];
const LODS: Since = Since(12, 30, &[]);
const SHADOWS: Since = Since(14, 30, &[]);
const SWIZZLES: Since = Since(33, 30, &["GL_ARB_texture_swizzle", "GL_EXT_texture_swizzle"]);

pub(crate) const PARAMETERS: &[Parameter] = parameters! {
    GL_TEXTURE_MIN_FILTER: Enum(MIN_FILTERS), GL_NEAREST_MIPMAP_LINEAR, Sampling, Since::ALWAYS;
    GL_TEXTURE_MAG_FILTER: Enum(&[GL_NEAREST, GL_LINEAR]), GL_LINEAR, Sampling, Since::ALWAYS;
    GL_TEXTURE_WRAP_S: Enum(WRAPS), GL_REPEAT, Sampling, Since::ALWAYS;
    GL_TEXTURE_WRAP_T: Enum(WRAPS), GL_REPEAT, Sampling, Since::ALWAYS;
    GL_TEXTURE_WRAP_R: Enum(WRAPS), GL_REPEAT, Sampling, Since(12, 30, &["GL_OES_texture_3D"]);
    GL_TEXTURE_MIN_LOD: Float, -1000, Sampling, LODS;
    GL_TEXTURE_MAX_LOD: Float, 1000, Sampling, LODS;
    GL_TEXTURE_LOD_BIAS: Float, 0, Sampling, Since(14, NEVER, &[]);
    GL_TEXTURE_COMPARE_MODE: Enum(&[GL_NONE, GL_COMPARE_REF_TO_TEXTURE]), GL_NONE, Sampling, SHADOWS;
    GL_TEXTURE_COMPARE_FUNC: Enum(COMPARISONS), GL_LEQUAL, Sampling, SHADOWS;
    GL_TEXTURE_MAX_ANISOTROPY: Float, 1, Sampling, Since(46, NEVER, &["GL_EXT_texture_filter_anisotropic"]);
    GL_TEXTURE_SRGB_DECODE_EXT: Enum(&[GL_DECODE_EXT, GL_SKIP_DECODE_EXT]), GL_DECODE_EXT, Sampling,
        Since::only(&["GL_EXT_texture_sRGB_decode"]);
    GL_TEXTURE_REDUCTION_MODE_ARB: Enum(&[GL_WEIGHTED_AVERAGE_ARB, GL_MIN, GL_MAX]), GL_WEIGHTED_AVERAGE_ARB, Sampling,
        Since::only(&["GL_ARB_texture_filter_minmax", "GL_EXT_texture_filter_minmax"]);
    GL_TEXTURE_CUBE_MAP_SEAMLESS: Boolean, 0, Sampling, Since::only(&["GL_ARB_seamless_cubemap_per_texture"]);
    GL_TEXTURE_BASE_LEVEL: Level, 0, Texture, LODS;
    GL_TEXTURE_MAX_LEVEL: Level, 1000, Texture, LODS;
    GL_TEXTURE_SWIZZLE_R: Enum(CHANNELS), GL_RED, Texture, SWIZZLES;
    GL_TEXTURE_SWIZZLE_G: Enum(CHANNELS), GL_GREEN, Texture, SWIZZLES;
    GL_TEXTURE_SWIZZLE_B: Enum(CHANNELS), GL_BLUE, Texture, SWIZZLES;
    GL_TEXTURE_SWIZZLE_A: Enum(CHANNELS), GL_ALPHA, Texture, SWIZZLES;
    GL_DEPTH_STENCIL_TEXTURE_MODE: Enum(&[GL_DEPTH_COMPONENT, GL_STENCIL_INDEX]), GL_DEPTH_COMPONENT, Texture,
        Since(43, 31, &["GL_ARB_stencil_texturing"]);
    GL_DEPTH_TEXTURE_MODE: Enum(&[GL_LUMINANCE, GL_INTENSITY, GL_ALPHA, GL_RED]), GL_LUMINANCE, Legacy,
        Since(14, NEVER, &[]);
    GL_GENERATE_MIPMAP: Boolean, 0, Legacy, Since(14, 11, &[]);
    GL_TEXTURE_PRIORITY: Float, 1, Legacy, Since(11, NEVER, &[]);
};

impl Parameter {
    /// Rectangle and external textures have no mipmaps and cannot repeat (GL 4.6 §8.22).
    pub fn initial_for(&self, target: Option<u32>) -> f64 {
        match (self.pname, target) {
            (_, target) if !matches!(target, Some(GL_TEXTURE_RECTANGLE | GL_TEXTURE_EXTERNAL_OES)) => self.initial,
            (GL_TEXTURE_MIN_FILTER, _) => GL_LINEAR.into(),
            (GL_TEXTURE_WRAP_S | GL_TEXTURE_WRAP_T | GL_TEXTURE_WRAP_R, _) => GL_CLAMP_TO_EDGE.into(),
            _ => self.initial,
        }
    }

    /// The value that GL keeps, unless it rejects this one.
    fn accept(&self, value: f64, unchecked: bool) -> Option<f64> {
        match (self.kind, self.pname) {
            (Kind::Enum(known), _) => {
                Some(value.round()).filter(|&value| !unchecked || known.contains(&(value as u32)))
            }
            (Kind::Level, _) => (value >= 0.0).then(|| value.round().min(i32::MAX.into())),
            (Kind::Boolean, _) => Some(f64::from(value != 0.0)),
            (_, GL_TEXTURE_PRIORITY) => Some(value.clamp(0.0, 1.0)),
            (_, GL_TEXTURE_MAX_ANISOTROPY) => (value >= 1.0).then_some(value),
            (Kind::Float, _) => Some((value as f32).into()),
        }
    }
}

/// A border colour keeps the type that it was given in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Border {
    Float([f32; 4]),
    Signed([i32; 4]),
    Unsigned([u32; 4]),
}

/// The parameters that a call has set.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters {
    pub values: Vec<(u32, f64)>,
    pub border: Option<Border>,
}

impl Parameters {
    pub fn get(&self, pname: u32) -> Option<f64> {
        self.values.iter().find(|value| value.0 == pname).map(|value| value.1)
    }

    /// `unchecked` is for a call whose error was not recorded.
    pub fn set(&mut self, pname: u32, value: f64, unchecked: bool) {
        let parameter = PARAMETERS.iter().find(|parameter| parameter.pname == pname);
        let Some(value) = parameter.and_then(|parameter| parameter.accept(value, unchecked)) else { return };
        match self.values.iter_mut().find(|value| value.0 == pname) {
            Some(entry) => entry.1 = value,
            None => self.values.push((pname, value)),
        }
    }

    /// Mirrors any form of `glTexParameter` or `glSamplerParameter`, whose `pname` stands at position `at`.
    pub fn apply(&mut self, call: &Call, at: usize, unchecked: bool) {
        let (pname, scalar) = (call.arg(at), call.cmd.info().params[at + 1].scalar);
        let mut values = call.elements(at + 1).map(|slot| scalar.to_f64(slot));
        let is_fixed = call.cmd.encoding() == Encoding::Fixed;
        match pname {
            GL_TEXTURE_BORDER_COLOR => {
                if let Ok(color) = <[f64; 4]>::try_from(values.take(4).collect::<Vec<_>>()) {
                    self.border = Some(border(call.cmd, scalar, color));
                }
            }
            GL_TEXTURE_SWIZZLE_RGBA if call.cmd.info().params[at + 1].is_pointer() => {
                (GL_TEXTURE_SWIZZLE_R..=GL_TEXTURE_SWIZZLE_A)
                    .zip(values)
                    .for_each(|(pname, value)| self.set(pname, value, unchecked));
            }
            _ => {
                let scale = if is_fixed && pname == GL_TEXTURE_MAX_ANISOTROPY { 65536.0 } else { 1.0 };
                if let Some(value) = values.next() {
                    self.set(pname, value / scale, unchecked);
                }
            }
        }
    }
}

/// GL 4.6 §8.10: only the `I` forms keep integers, and the others normalize them.
fn border(cmd: Cmd, scalar: Scalar, color: [f64; 4]) -> Border {
    match scalar {
        Scalar::U32 => Border::Unsigned(color.map(|value| value as u32)),
        Scalar::I32 if cmd.encoding() == Encoding::Integer => Border::Signed(color.map(|value| value as i32)),
        Scalar::I32 => Border::Float(color.map(|value| (value / f64::from(i32::MAX)).max(-1.0) as f32)),
        _ => Border::Float(color.map(|value| value as f32)),
    }
}
