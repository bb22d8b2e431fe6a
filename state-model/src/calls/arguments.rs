//! The arguments of a call as numbers, whatever their type and whether or not they come in an array.

use glreel_gl_api::{Cmd, Encoding, Scalar};
use glreel_stream::Call;

use crate::settings::row::{Cell, Kind, Row, UNRECORDED, Vector};

/// The first `N` numbers from a position on, and how many there were.
#[inline]
pub fn numbers<const N: usize>(call: &Call, from: usize) -> ([f64; N], usize) {
    let (mut values, mut count) = ([0.0; N], 0);
    for (position, param) in call.cmd.info().params.iter().enumerate().skip(from) {
        if param.is_pointer() {
            for slot in param.scalar.elements(call.data(position)).take(N - count) {
                values[count] = param.scalar.to_f64(slot);
                count += 1;
            }
        } else if count < N {
            values[count] = param.scalar.to_f64(call.arg(position));
            count += 1;
        }
    }
    (values, count)
}

/// What a command's real numbers are multiplied by: they may be 16.16 fixed point.
#[inline]
pub fn scale(cmd: Cmd) -> f64 {
    if cmd.encoding() == Encoding::Fixed { 1.0 / 65536.0 } else { 1.0 }
}

/// An integer as a colour or normal component (GL 2.1, table 2.9).
#[inline]
pub fn normalize(scalar: Scalar, value: f64) -> f64 {
    let range = match scalar {
        Scalar::U8 | Scalar::I8 => u8::MAX.into(),
        Scalar::U16 | Scalar::I16 => u16::MAX.into(),
        Scalar::U32 | Scalar::I32 => f64::from(u32::MAX),
        _ => return value,
    };
    if scalar.is_signed() { (2.0 * value + 1.0) / range } else { value / range }
}

/// What a row holds once a command gives it the first of these numbers (GL 4.6 §2.2.1).
pub fn convert(row: &Row, cmd: Cmd, numbers: &[f64]) -> Cell {
    let Some(numbers) = numbers.get(..row.initial.len().max(1)) else { return Cell::Unknown(UNRECORDED) };
    let (scale, mut values) = (scale(cmd), Vector::default());
    for (value, &number) in values.iter_mut().zip(numbers) {
        *value = match row.kind {
            Kind::Switch | Kind::Boolean => (number != 0.0).into(),
            Kind::Integer | Kind::Enum | Kind::Reference => number.round(),
            Kind::Fraction => (number * scale).clamp(0.0, 1.0),
            Kind::SignedFraction => (number * scale).clamp(-1.0, 1.0),
            Kind::Color | Kind::FragmentColor if scale == 1.0 => {
                cmd.info().params.last().map_or(number, |param| normalize(param.scalar, number))
            }
            Kind::Float | Kind::Color | Kind::FragmentColor => number * scale,
        };
    }
    Cell::Known(values)
}

/// As [`convert`], for the arguments from a position on.
pub fn cell(row: &Row, call: &Call, from: usize) -> Cell {
    let (values, count) = numbers::<4>(call, from);
    convert(row, call.cmd, &values[..count])
}
