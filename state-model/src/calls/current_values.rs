//! Current vertex attributes, and the calls that leave them unknown. Hundreds of commands set them, so each is
//! understood from its name.

use std::sync::LazyLock;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, Scalar, Traits};
use glreel_stream::Call;
use glreel_stream::event::Profile;

use super::arguments::{normalize, numbers, scale};
use crate::Point;
use crate::current::{Current, Handler};
use crate::object::State;
use crate::settings::cell::{Cell, UNRECORDED, Vector};
use crate::settings::row::{Kind, Of, Row};

/// The start of a command's name, the value that it sets, and the array that feeds that value.
const FAMILIES: [(&str, u32, u32); 9] = [
    ("glColor", GL_CURRENT_COLOR, GL_COLOR_ARRAY),
    ("glSecondaryColor", GL_CURRENT_SECONDARY_COLOR, GL_SECONDARY_COLOR_ARRAY),
    ("glNormal", GL_CURRENT_NORMAL, GL_NORMAL_ARRAY),
    ("glTexCoord", GL_CURRENT_TEXTURE_COORDS, GL_TEXTURE_COORD_ARRAY),
    ("glMultiTexCoord", GL_CURRENT_TEXTURE_COORDS, GL_TEXTURE_COORD_ARRAY),
    ("glFogCoord", GL_CURRENT_FOG_COORD, GL_FOG_COORD_ARRAY),
    ("glIndex", GL_CURRENT_INDEX, GL_INDEX_ARRAY),
    ("glEdgeFlag", GL_EDGE_FLAG, GL_EDGE_FLAG_ARRAY),
    ("glVertexAttrib", GL_CURRENT_VERTEX_ATTRIB, GL_NONE),
];
const EVALUATED: [u32; 4] = [GL_CURRENT_COLOR, GL_CURRENT_NORMAL, GL_CURRENT_TEXTURE_COORDS, GL_CURRENT_INDEX];
const RASTER: [u32; 4] =
    [GL_CURRENT_RASTER_POSITION, GL_CURRENT_RASTER_POSITION_VALID, GL_CURRENT_RASTER_COLOR, GL_CURRENT_RASTER_DISTANCE];
const RASTERIZED: &str = "it comes from the vertex pipeline";
const DRAWN: &str = "a draw from its array leaves it undefined";

#[derive(Clone, Copy)]
struct Form {
    row: &'static Row,
    /// If the first argument is an index, the one that means 0.
    first_index: Option<u32>,
    size: usize,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Scaled(f64),
    Normalized(Scalar),
    Half,
    Packed,
    /// Kept as it is, for this getter.
    Typed(Cmd),
}

fn parse(cmd: Cmd) -> Option<Form> {
    let &(family, pname, _) = FAMILIES.iter().find(|family| cmd.name().starts_with(family.0))?;
    let (row, suffix) = (Row::plain(pname)?, &cmd.name()[family.len()..]);
    let scalar = cmd.info().params.last()?.scalar;
    let is_half = suffix.ends_with("hNV") || suffix.ends_with("hvNV");
    // The other suffixes are of attributes that no current driver has.
    let is_foreign = ["SUN", "ATI", "ARB", "NV"].iter().any(|vendor| suffix.ends_with(vendor)) && !is_half;
    if !cmd.is(Traits::IN_BEGIN) || is_foreign || suffix.starts_with("s") && row.of == Of::Attribute {
        return None;
    }
    let encoding = match suffix.bytes().next() {
        Some(b'P') => Encoding::Packed,
        Some(b'L') => Encoding::Typed(Cmd::glGetVertexAttribLdv),
        Some(b'I') if scalar.is_signed() => Encoding::Typed(Cmd::glGetVertexAttribIiv),
        Some(b'I') => Encoding::Typed(Cmd::glGetVertexAttribIuiv),
        _ if is_half => Encoding::Half,
        _ if scale(cmd) == 1.0 && (row.kind == Kind::Color || suffix.starts_with("4N")) => Encoding::Normalized(scalar),
        _ => Encoding::Scaled(scale(cmd)),
    };
    let first_index = match family {
        "glMultiTexCoord" => Some(GL_TEXTURE0),
        "glVertexAttrib" => Some(0),
        _ => None,
    };
    let size = suffix.chars().find_map(|character| character.to_digit(5)).unwrap_or(1) as usize;
    Some(Form { row, first_index, size, encoding })
}

#[inline]
fn form(cmd: Cmd) -> Option<&'static Form> {
    static FORMS: LazyLock<Box<[Option<Form>]>> =
        LazyLock::new(|| Cmd::all().map(|cmd| parse(cmd.canonical())).collect());
    FORMS[cmd.index()].as_ref()
}

/// Whether all that it does is set one current value.
pub fn is_current_value(cmd: Cmd) -> bool {
    form(cmd).is_some()
}

/// Whether a call sets the same current value as an earlier one, and in the same way.
pub fn replaces(call: &Call, earlier: &Call) -> bool {
    let same_index = |form: &Form| form.first_index.is_none() || call.arg::<u32>(0) == earlier.arg::<u32>(0);
    call.cmd == earlier.cmd && form(call.cmd).is_some_and(same_index)
}

pub fn route(cmd: Cmd) -> Option<Handler> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| cmd.name().starts_with(prefix));
    Some(match cmd {
        Cmd::glBitmap => |gl, _| gl.context.settings.forget(&[GL_CURRENT_RASTER_POSITION], RASTERIZED),
        _ if is_current_value(cmd) => set,
        _ if cmd.is(Traits::DRAW) => |gl, _| draw(gl),
        _ if starts(&["glRasterPos", "glWindowPos"]) => |gl, _| gl.context.settings.forget(&RASTER, RASTERIZED),
        _ if starts(&["glEvalCoord", "glEvalMesh", "glEvalPoint"]) => {
            |gl, _| gl.context.settings.forget(&EVALUATED, "drivers differ on whether an evaluator changes it")
        }
        _ => return None,
    })
}

fn set(gl: &mut Current, call: &Call) {
    let Some(form) = form(call.cmd) else { return };
    let index = form.first_index.map_or(0, |first| call.arg::<u32>(0).wrapping_sub(first));
    let ((given, count), size) = (numbers::<4>(call, form.first_index.is_some().into()), form.size);
    let complete = |values: Vector| std::array::from_fn(|at| if at < size { values[at] } else { (at == 3).into() });
    let cell = match form.encoding {
        Encoding::Packed => match unpack(call, form) {
            Some(values) => Cell::Known(complete(values)),
            None => Cell::Unknown("the model does not unpack its type"),
        },
        _ if count < size => Cell::Unknown(UNRECORDED),
        Encoding::Scaled(scale) => Cell::Known(complete(given.map(|value| value * scale))),
        Encoding::Normalized(scalar) => Cell::Known(complete(given.map(|value| normalize(scalar, value)))),
        Encoding::Half => Cell::Known(complete(given.map(|bits| half(bits as u16)))),
        Encoding::Typed(Cmd::glGetVertexAttribLdv) if size < 4 => Cell::Unknown("GL leaves part of it undefined"),
        Encoding::Typed(getter) => Cell::Typed(getter, complete(given)),
    };
    gl.context.settings.put(form.row, Some(index), cell);
}

fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff) / 1024.0;
    let magnitude = match i32::from(bits >> 10 & 31) {
        0 => fraction / 16384.0,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// GL 4.6 §10.3.8.
fn unpack(call: &Call, form: &Form) -> Option<Vector> {
    let word = call.elements(call.cmd.info().params.len() - 1).next()? as u32;
    let is_normalized =
        if form.row.of == Of::Attribute { call.arg::<u8>(2) != 0 } else { form.row.kind == Kind::Color };
    let is_signed = match call.arg(form.first_index.is_some().into()) {
        GL_INT_2_10_10_10_REV => true,
        GL_UNSIGNED_INT_2_10_10_10_REV => false,
        _ => return None,
    };
    Some([(22, 10), (12, 10), (2, 10), (0, 2)].map(|(above, bits)| {
        let (field, below) = (word << above, 32 - bits);
        let value = if is_signed { f64::from(field as i32 >> below) } else { f64::from(field >> below) };
        let largest = f64::from((1 << (bits - u32::from(is_signed))) - 1);
        if is_normalized { (value / largest).max(-1.0) } else { value }
    }))
}

/// GL 2.1 §2.8. The core profile and GLES 3 keep the values.
fn draw(gl: &mut Current) {
    let request = gl.context.request;
    if request.profile == Profile::Core || request.profile == Profile::Es && request.major >= 3 {
        return;
    }
    // A list has the arrays that were enabled when it was compiled.
    if gl.list_depth > 0 {
        return gl.context.settings.forget(&FAMILIES.map(|family| family.1), DRAWN);
    }
    let id = gl.container(Point::VertexArray);
    let State::VertexArray(arrays) = &gl.store[id].state else { return };
    for (&point, _) in arrays.iter().filter(|(_, array)| array.enabled) {
        let (array, index) = match point {
            Point::FixedArray { array, unit } => (array, unit),
            Point::VertexBuffer { index } => (GL_NONE, index),
            _ => continue,
        };
        if let Some(row) = FAMILIES.iter().find(|family| family.2 == array).and_then(|family| Row::plain(family.1)) {
            gl.context.settings.put(row, Some(index), Cell::Unknown(DRAWN));
        }
    }
}
