//! Reads the values that a user types for an argument or a uniform.

use anyhow::{Context, Result, bail, ensure};
use glreel_gl_api::{Param, Pass, Scalar, enums};
use glreel_stream::{Call, compose::Arg};

/// A number, an enum, or several of those with `|` between.
fn number(text: &str) -> Result<f64> {
    let whole = |text: &str| match text.trim() {
        "true" => Some(1),
        "false" | "NULL" => Some(0),
        name if name.starts_with("GL_") => enums::by_name(name).map(i64::from),
        text => text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16)).ok(),
    };
    let mask = text.split('|').try_fold(0, |mask, part| Some(mask | whole(part)?));
    mask.map(|mask| mask as f64)
        .or(text.parse().ok())
        .with_context(|| format!("`{text}` is neither a number nor a GL enum"))
}

/// Numbers with commas between. Brackets are passed over, so a value can be pasted as glreel prints it.
pub fn numbers(text: &str) -> Result<Vec<f64>> {
    let parts = text.split([',', '(', ')', '[', ']', '{', '}']).map(str::trim).filter(|part| !part.is_empty());
    let numbers = parts.map(number).collect::<Result<Vec<_>>>()?;
    ensure!(!numbers.is_empty(), "the value is empty");
    Ok(numbers)
}

pub fn check_fit(number: f64, scalar: Scalar) -> Result<f64> {
    let bits = 8 * scalar.size() as i32;
    let range = if scalar.is_signed() { -(2f64.powi(bits - 1))..2f64.powi(bits - 1) } else { 0.0..2f64.powi(bits) };
    let fits = matches!(scalar, Scalar::F32 | Scalar::F64) || number.fract() == 0.0 && range.contains(&number);
    ensure!(fits, "{number} is not a whole number from {} to {}", range.start, range.end - 1.0);
    Ok(number)
}

/// Several numbers for a parameter that takes one go to the parameters after it too, as for `glClearColor`.
pub fn arguments(call: &Call, parameter: &str, value: &str) -> Result<Vec<(usize, Arg<'static>)>> {
    let params = call.cmd.info().params;
    let Some(at) = call.cmd.position(parameter) else {
        let names = Vec::from_iter(params.iter().map(|param| param.name)).join(", ");
        bail!("{} has no parameter `{parameter}`; it has: {names}", call.cmd.name());
    };
    let is_offset = matches!(params[at].pass, Pass::Vertices | Pass::Indices) && call.data(at).is_empty();
    match params[at].pass {
        Pass::Text(_) => Ok(vec![(at, value.into())]),
        Pass::In(_) if params[at].scalar.size() > 0 => {
            let checked = numbers(value)?.into_iter().map(|number| check_fit(number, params[at].scalar));
            Ok(vec![(at, Arg::Numbers(checked.collect::<Result<_>>()?))])
        }
        _ if is_offset => Ok(vec![(at, Arg::Integer(check_fit(number(value)?, Scalar::U32)? as i64))]),
        Pass::Value => Result::from_iter((at..).zip(numbers(value)?).map(|(at, number)| {
            let param = params.get(at).filter(|param: &&Param| param.pass == Pass::Value);
            let param = param.with_context(|| format!("that is too many values for {}", call.cmd.name()))?;
            Ok((at, Arg::Float(check_fit(number, param.scalar)?)))
        })),
        _ => bail!("`{parameter}` cannot be typed in; --shaders and --texture replace sources and pixels"),
    }
}
