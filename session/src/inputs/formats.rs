//! Turns the bytes of vertex arrays into numbers (GL 4.6 §10.3), and names GLSL types.

use glreel_gl_api::{Scalar, enums, enums::*, len::type_size};
use glreel_state_model::UniformType;

/// How one element of a vertex array is stored.
#[derive(Clone, Copy)]
pub struct Format {
    /// The number of components, or `GL_BGRA`.
    pub size: u32,
    pub kind: u32,
    pub is_normalized: bool,
}

/// A float with five bits of exponent.
fn small_float(bits: u32, mantissa_bits: u32) -> f64 {
    half::f16::from_bits((bits << (10 - mantissa_bits)) as u16).into()
}

pub fn normalized(value: f64, bits: u32, is_signed: bool) -> f64 {
    f64::from((value / (2f64.powi((bits - u32::from(is_signed)) as i32) - 1.0)).max(-1.0) as f32)
}

impl Format {
    pub fn components(self) -> usize {
        self.size.min(4) as usize
    }

    pub fn bytes(self) -> u64 {
        type_size(self.kind).map_or(4, |each| each * self.components() as u64)
    }

    /// `bytes` is one element.
    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let scale =
            |value, bits, is_signed| if self.is_normalized { normalized(value, bits, is_signed) } else { value };
        let numbers = |scalar: Scalar| scalar.elements(bytes).map(move |slot| scalar.to_f64(slot));
        let integers =
            |it: Scalar| numbers(it).map(|value| scale(value, 8 * it.size() as u32, it.is_signed())).collect();
        let word = Scalar::U32.elements(bytes).next().unwrap_or(0) as u32;
        let fields = [(0, 10), (10, 10), (20, 10), (30, 2)].into_iter();
        let mut values: Vec<f64> = match self.kind {
            GL_FIXED => numbers(Scalar::I32).map(|value| value / 65536.0).collect(),
            GL_INT64_ARB => numbers(Scalar::I64).collect(),
            GL_UNSIGNED_INT64_ARB => numbers(Scalar::U64).collect(),
            GL_HALF_FLOAT | GL_HALF_FLOAT_OES => {
                Scalar::U16.elements(bytes).map(|bits| small_float(bits as u32, 10)).collect()
            }
            GL_INT_2_10_10_10_REV => fields
                .map(|(at, bits)| scale(((word << (32 - at - bits)) as i32 >> (32 - bits)).into(), bits, true))
                .collect(),
            GL_UNSIGNED_INT_2_10_10_10_REV => {
                fields.map(|(at, bits)| scale((word >> at & ((1 << bits) - 1)).into(), bits, false)).collect()
            }
            GL_UNSIGNED_INT_10F_11F_11F_REV => {
                vec![small_float(word & 0x7ff, 6), small_float(word >> 11 & 0x7ff, 6), small_float(word >> 22, 5)]
            }
            kind => match Scalar::of_type(kind).unwrap_or(Scalar::F32) {
                float @ (Scalar::F32 | Scalar::F64) => numbers(float).collect(),
                integer => integers(integer),
            },
        };
        values.truncate(self.components());
        if self.size == GL_BGRA && values.len() == 4 {
            values.swap(0, 2);
        }
        values
    }

    pub fn describe(self) -> String {
        let size = if self.size == GL_BGRA { "GL_BGRA".to_owned() } else { self.size.to_string() };
        let is_scaled = self.is_normalized && !matches!(self.kind, GL_FLOAT | GL_DOUBLE | GL_HALF_FLOAT | GL_FIXED);
        format!("{size} x {}{}", enums::label(self.kind), if is_scaled { ", normalized" } else { "" })
    }
}

/// The values of the modes are those of other enums too.
pub fn mode_name(mode: u32) -> String {
    let names = ["POINTS", "LINES", "LINE_LOOP", "LINE_STRIP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN", "QUADS"];
    let later = ["QUAD_STRIP", "POLYGON", "LINES_ADJACENCY", "LINE_STRIP_ADJACENCY", "TRIANGLES_ADJACENCY"];
    let mut all = names.into_iter().chain(later).chain(["TRIANGLE_STRIP_ADJACENCY", "PATCHES"]);
    all.nth(mode as usize).map_or_else(|| mode.to_string(), |name| format!("GL_{name}"))
}

/// GLSL spells `GL_UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE` as `usampler2DMS`.
fn opaque_name(glsl_type: u32) -> String {
    let word = |word: &str| match word {
        "GL" | "MAP" | "EXT" => String::new(),
        "INT" | "UINT" => word[..1].to_lowercase(),
        "SAMPLER" | "IMAGE" => word.to_lowercase(),
        "MULTISAMPLE" => "MS".to_owned(),
        "1D" | "2D" | "3D" | "OES" => word.to_owned(),
        _ => {
            word.char_indices().map(|(at, letter)| if at == 0 { letter } else { letter.to_ascii_lowercase() }).collect()
        }
    };
    enums::label(glsl_type).replace("UNSIGNED_INT", "UINT").split('_').map(word).collect()
}

/// The name that GLSL has for a type.
pub fn type_name(glsl_type: u32) -> String {
    let UniformType { scalar, is_boolean, columns, rows } = UniformType::of(glsl_type);
    let (alone, prefix) = match scalar {
        _ if is_boolean => ("bool", "b"),
        Scalar::F32 => ("float", ""),
        Scalar::F64 => ("double", "d"),
        Scalar::U32 => ("uint", "u"),
        Scalar::I64 => ("int64_t", "i64"),
        Scalar::U64 => ("uint64_t", "u64"),
        _ if rows == 1 && glsl_type != GL_INT => return opaque_name(glsl_type),
        _ => ("int", "i"),
    };
    match (columns, rows) {
        (1, 1) => alone.to_owned(),
        (1, _) => format!("{prefix}vec{rows}"),
        _ if columns == rows => format!("{prefix}mat{rows}"),
        _ => format!("{prefix}mat{columns}x{rows}"),
    }
}
