//! Current vertex attributes, and the calls that leave them unknown.

use std::sync::LazyLock;

use glreel_gl_api::{Cmd, Encoding, Family, Scalar, Traits, enums::*};
use glreel_stream::{Call, event::Profile};

use super::arguments::{normalize, numbers, scale};
use crate::settings::row::{Cell, Kind, Of, Row, UNRECORDED, Vector};
use crate::{Point, current::Current, current::Handler, object::State};

/// A family of commands, the value that they set, and the array that feeds that value.
const FAMILIES: [(Family, u32, u32); 9] = [
    (Family::Color, GL_CURRENT_COLOR, GL_COLOR_ARRAY),
    (Family::SecondaryColor, GL_CURRENT_SECONDARY_COLOR, GL_SECONDARY_COLOR_ARRAY),
    (Family::Normal, GL_CURRENT_NORMAL, GL_NORMAL_ARRAY),
    (Family::TexCoord, GL_CURRENT_TEXTURE_COORDS, GL_TEXTURE_COORD_ARRAY),
    (Family::MultiTexCoord, GL_CURRENT_TEXTURE_COORDS, GL_TEXTURE_COORD_ARRAY),
    (Family::FogCoord, GL_CURRENT_FOG_COORD, GL_FOG_COORD_ARRAY),
    (Family::Index, GL_CURRENT_INDEX, GL_INDEX_ARRAY),
    (Family::EdgeFlag, GL_EDGE_FLAG, GL_EDGE_FLAG_ARRAY),
    (Family::VertexAttrib, GL_CURRENT_VERTEX_ATTRIB, GL_NONE),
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
    conversion: Conversion,
}

#[derive(Clone, Copy)]
enum Conversion {
    Scaled(f64),
    Normalized(Scalar),
    Half,
    Packed,
    /// The value is kept as it is, for this getter.
    Typed(Cmd),
}

fn form_of(cmd: Cmd) -> Option<Form> {
    let &(family, pname, _) = FAMILIES.iter().find(|family| family.0 == cmd.family() && cmd.is(Traits::IN_BEGIN))?;
    let (row, scalar) = (Row::plain(pname)?, cmd.info().params.last()?.scalar);
    let conversion = match cmd.encoding() {
        Encoding::Packed => Conversion::Packed,
        Encoding::Long => Conversion::Typed(Cmd::glGetVertexAttribLdv),
        Encoding::Integer if scalar.is_signed() => Conversion::Typed(Cmd::glGetVertexAttribIiv),
        Encoding::Integer => Conversion::Typed(Cmd::glGetVertexAttribIuiv),
        Encoding::Half => Conversion::Half,
        Encoding::Normalized => Conversion::Normalized(scalar),
        Encoding::Plain if row.kind == Kind::Color => Conversion::Normalized(scalar),
        _ => Conversion::Scaled(scale(cmd)),
    };
    let first_index = match family {
        Family::MultiTexCoord => Some(GL_TEXTURE0),
        Family::VertexAttrib => Some(0),
        _ => None,
    };
    Some(Form { row, first_index, size: cmd.shape().1.into(), conversion })
}

#[inline]
fn form(cmd: Cmd) -> Option<&'static Form> {
    static FORMS: LazyLock<Box<[Option<Form>]>> =
        LazyLock::new(|| Cmd::all().map(|cmd| form_of(cmd.canonical())).collect());
    FORMS[cmd.index()].as_ref()
}

/// Whether all that a command does is set one current value.
pub fn is_current_value(cmd: Cmd) -> bool {
    form(cmd).is_some()
}

/// Whether a call sets the same current value as an earlier one, and in the same way.
pub fn replaces(call: &Call, earlier: &Call) -> bool {
    let same_index = |form: &Form| form.first_index.is_none() || call.arg::<u32>(0) == earlier.arg::<u32>(0);
    call.cmd == earlier.cmd && form(call.cmd).is_some_and(same_index)
}

pub fn route(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glBitmap => |gl, _| gl.context.settings.forget(&[GL_CURRENT_RASTER_POSITION], RASTERIZED),
        _ if is_current_value(cmd) => set,
        _ if cmd.is(Traits::DRAW) => |gl, _| draw(gl),
        _ if cmd.family() == Family::RasterPos => |gl, _| gl.context.settings.forget(&RASTER, RASTERIZED),
        _ if cmd.family() == Family::Eval => {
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
    let cell = match form.conversion {
        Conversion::Packed => match unpack(call, form) {
            Some(values) => Cell::Known(complete(values)),
            None => Cell::Unknown("the model does not unpack its type"),
        },
        _ if count < size => Cell::Unknown(UNRECORDED),
        Conversion::Scaled(scale) => Cell::Known(complete(given.map(|value| value * scale))),
        Conversion::Normalized(scalar) => Cell::Known(complete(given.map(|value| normalize(scalar, value)))),
        Conversion::Half => Cell::Known(complete(given.map(|bits| half::f16::from_bits(bits as u16).to_f64()))),
        Conversion::Typed(Cmd::glGetVertexAttribLdv) if size < 4 => Cell::Unknown("GL leaves part of it undefined"),
        Conversion::Typed(getter) => Cell::Typed(getter, complete(given)),
    };
    gl.context.settings.put(form.row, Some(index), cell);
}

/// The fields lie as in GL 4.6 §10.3.8.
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

/// A draw leaves the values of its enabled arrays undefined (GL 2.1 §2.8). The core profile and GLES 3 keep them.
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
