//! The vertices that a program gives one call at a time, between `glBegin` and `glEnd`.

use glreel_gl_api::{Encoding, Family, Traits, enums::*};
use glreel_state_model::Point;
use glreel_stream::Call;

use super::attributes::{Input, declared};
use super::{Attribute, formats::normalized};
use crate::redraw::Redraw;

const POSITION: Point = Point::FixedArray { array: GL_VERTEX_ARRAY, unit: 0 };

/// The attribute that a call sets, and the value. A packed or half-precision value is not decoded.
fn value(call: &Call) -> Option<(Point, Vec<f64>)> {
    let (fixed, params) = (|array| Point::FixedArray { array, unit: 0 }, call.cmd.info().params);
    let (point, first, scales) = match call.cmd.family() {
        Family::Color => (fixed(GL_COLOR_ARRAY), 0, true),
        Family::SecondaryColor => (fixed(GL_SECONDARY_COLOR_ARRAY), 0, true),
        Family::Normal => (fixed(GL_NORMAL_ARRAY), 0, true),
        Family::TexCoord => (fixed(GL_TEXTURE_COORD_ARRAY), 0, false),
        Family::FogCoord => (fixed(GL_FOG_COORD_ARRAY), 0, false),
        Family::MultiTexCoord => (
            Point::FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit: call.arg::<u32>(0).checked_sub(GL_TEXTURE0)? },
            1,
            false,
        ),
        Family::VertexAttrib => {
            (Point::VertexBuffer { index: call.arg(0) }, 1, call.cmd.encoding() == Encoding::Normalized)
        }
        Family::Other
            if call.cmd.is(Traits::IN_BEGIN)
                && [Some(0)].contains(&call.cmd.position("x").or(call.cmd.position("v"))) =>
        {
            (POSITION, 0, false)
        }
        _ => return None,
    };
    let scalar = params.last().filter(|_| !matches!(call.cmd.encoding(), Encoding::Packed | Encoding::Half))?.scalar;
    let is_integer = scalar.to_f64(1) == 1.0;
    let number = |slot| match scalar.to_f64(slot) {
        value if call.cmd.encoding() == Encoding::Fixed => value / 65536.0,
        value if scales && is_integer => normalized(value, 8 * scalar.size() as u32, scalar.is_signed()),
        value => value,
    };
    Some((point, (first..params.len()).flat_map(|at| call.elements(at)).map(number).collect()))
}

pub fn attributes(redraw: &Redraw, unavailable: &mut Vec<String>) -> Vec<Attribute> {
    let given = Vec::from_iter(redraw.calls().filter_map(|call| value(&call)));
    let is_elsewhere = |call: &Call| {
        call.cmd.is(Traits::DRAW)
            || call.cmd.calls_lists()
            || call.cmd.family() == Family::Eval
            || matches!(call.cmd.encoding(), Encoding::Packed | Encoding::Half)
    };
    unavailable
        .extend(redraw.calls().find(is_elsewhere).map(|call| format!("the values that {} gives", call.cmd.name())));
    let inputs = declared(redraw).unwrap_or_else(|| {
        let mut points = Vec::from_iter(given.iter().map(|value| value.0));
        points.extend([POSITION, Point::FixedArray { array: GL_COLOR_ARRAY, unit: 0 }]);
        points.sort_unstable();
        points.dedup();
        points.into_iter().filter_map(Input::at).collect()
    });
    let is_position = |point| point == POSITION || point == Point::VertexBuffer { index: 0 };
    let attribute = |input: Input| {
        let (mut current, mut values) = (input.current(redraw), Vec::new());
        for (point, value) in &given {
            if *point == input.point || is_position(*point) && is_position(input.point) {
                current.clone_from(value);
            }
            values.extend(is_position(*point).then(|| input.as_declared(current.clone())));
        }
        let source = "given between glBegin and glEnd".to_owned();
        Attribute { location: input.location(), name: input.name, source, divisor: 0, first: 0, values }
    };
    inputs.into_iter().map(attribute).collect()
}
