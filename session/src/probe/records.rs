//! How values leave a shader: as a numbered series of records, each a tag and four floats.
//!
//! A redraw gives four floats, which uniforms choose: either one record, or the tags of four. The shader selects them
//! with no branch that outlasts the selection, so the pixels of a quad stay together for derivatives.

use std::fmt::Write;

use glreel_gl_api::caps::NEVER;

use super::preprocess::Version;
use crate::real::Real;

/// A tag is the number of a site, from 1, times this, plus the number of a type.
pub const TYPES_PER_SITE: usize = 64;

/// The number of the record that sums up a run. Those of the outputs follow it, and the others count from 0.
pub const SUMMARY: i32 = -4096;

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Float,
    Int,
    Uint,
    Bool,
    Double,
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy)]
pub struct Type {
    scalar: Scalar,
    columns: usize,
    rows: usize,
}

impl Type {
    pub fn all() -> impl Iterator<Item = Self> {
        [Scalar::Float, Scalar::Int, Scalar::Uint, Scalar::Bool, Scalar::Double]
            .into_iter()
            .flat_map(|scalar| (0..16).map(move |at| Self { scalar, columns: at / 4 + 1, rows: at % 4 + 1 }))
            .filter(|it| it.columns == 1 || it.rows > 1 && matches!(it.scalar, Scalar::Float | Scalar::Double))
    }

    pub fn is_name(name: &str) -> bool {
        let shape = name.trim_start_matches(['i', 'u', 'b', 'd']);
        matches!(name, "float" | "int" | "uint" | "bool" | "double")
            || ["vec", "mat"].iter().any(|it| shape.strip_prefix(it).is_some_and(|it| it.starts_with(['2', '3', '4'])))
    }

    pub fn name(self) -> String {
        let (scalar, prefix) =
            [("float", ""), ("int", "i"), ("uint", "u"), ("bool", "b"), ("double", "d")][self.scalar as usize];
        match (self.columns, self.rows) {
            (1, 1) => scalar.to_owned(),
            (1, rows) => format!("{prefix}vec{rows}"),
            (columns, rows) if columns == rows => format!("{prefix}mat{rows}"),
            (columns, rows) => format!("{prefix}mat{columns}x{rows}"),
        }
    }

    fn exists(self, version: Version, has_doubles: bool) -> bool {
        match self.scalar {
            Scalar::Uint => version.since(130, 300),
            Scalar::Double => has_doubles && version.since(150, NEVER),
            _ => self.columns == 1 || self.columns == self.rows || version.since(120, 300),
        }
    }

    /// The GLSL for each record of a value `v`. A float holds only 24 bits of an integer, so those go in halves.
    pub fn records(self) -> Vec<String> {
        let column = |at| if self.columns > 1 { format!("v[{at}]") } else { "v".to_owned() };
        let padded = |value: &str| format!("vec4({value}{})", ", 0.0".repeat(4 - self.rows));
        let halves = |unit| [format!("v / {unit}"), format!("v - v / {unit} * {unit}")].map(|it| padded(&it)).into();
        let double = |at: usize| {
            let row = if self.rows > 1 { format!("[{}]", at % self.rows) } else { String::new() };
            format!(
                "vec4(unpackDouble2x32({0}{row}) >> 16, unpackDouble2x32({0}{row}) & 65535u)",
                column(at / self.rows)
            )
        };
        match self.scalar {
            Scalar::Float | Scalar::Bool => (0..self.columns).map(|at| padded(&column(at))).collect(),
            Scalar::Int => halves("65536"),
            Scalar::Uint => halves("65536u"),
            Scalar::Double => (0..self.columns * self.rows).map(double).collect(),
        }
    }

    /// The inverse of [`Self::records`].
    pub fn decode(self, records: &[[f32; 4]]) -> Vec<Real> {
        let whole = |high: f32, low: f32| f64::from(high) * 65536.0 + f64::from(low);
        let double = |it: &[f32; 4]| f64::from_bits((whole(it[1], it[3]) as u64) << 32 | whole(it[0], it[2]) as u64);
        match self.scalar {
            Scalar::Float | Scalar::Bool => {
                records.iter().flat_map(|it| &it[..self.rows]).map(|&it| Real(it.into())).collect()
            }
            Scalar::Int | Scalar::Uint => {
                (0..self.rows).map(|at| Real(whole(records[0][at], records[1][at]))).collect()
            }
            Scalar::Double => records.iter().map(double).map(Real).collect(),
        }
    }

    /// Such as `true`, `(1, 0.5)`, or the columns of a matrix.
    pub fn text(self, value: &[Real]) -> String {
        let text = Vec::from_iter(value.chunks(self.rows).map(Real::list)).join(" ");
        if self.scalar == Scalar::Bool { text.replace('0', "false").replace('1', "true") } else { text }
    }
}

/// What goes before the code of a shader object. The variables are shared, and the functions are the object's own.
///
/// `glreel_logN(site, v)` records a value and returns it. `glreel_keepN(v, logs)` returns `v` once the logs are made.
pub fn prelude(object: usize, version: Version, has_doubles: bool) -> String {
    let high = if version.es { "highp " } else { "" };
    let mut text = format!(
        "uniform {high}vec4 glreel_wanted; uniform bool glreel_wants_tags; uniform bool glreel_keeps_discarded;
{high}vec4 glreel_result = vec4(0.0); {high}float glreel_count = 0.0;
bool glreel_discarded = false; {high}float glreel_end = 0.0;
void glreel_put{object}({high}float tag, {high}vec4 v) {{
    v = glreel_wants_tags ? vec4(tag) : v;
    bvec4 is = equal(glreel_wanted, vec4(glreel_count));
    {high}vec4 r = glreel_result;
    glreel_result = vec4(is.x ? v.x : r.x, is.y ? v.y : r.y, is.z ? v.z : r.z, is.w ? v.w : r.w);
    glreel_count += 1.0;
}}
"
    );
    for (number, kind) in Type::all().enumerate().filter(|(_, kind)| kind.exists(version, has_doubles)) {
        let name = format!("{}{}", if kind.scalar == Scalar::Bool { "" } else { high }, kind.name());
        let put = |record| format!("glreel_put{object}(site + {number}.0, {record}); ");
        let puts = String::from_iter(kind.records().into_iter().map(put));
        _ = writeln!(text, "{name} glreel_log{object}({high}float site, {name} v) {{ {puts}return v; }}");
        _ = writeln!(text, "{name} glreel_keep{object}({name} v, bool logs) {{ return v; }}");
    }
    text
}

/// Statements that end the series and record the summary: that the shader ran, its count, and whether it discarded.
pub fn summary(object: usize) -> String {
    format!(
        "glreel_end = glreel_discarded ? glreel_end : glreel_count; glreel_count = {SUMMARY}.0;
glreel_put{object}(0.0, vec4(1.0, glreel_end, glreel_discarded, 0.0));"
    )
}
