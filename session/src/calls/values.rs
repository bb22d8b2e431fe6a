//! The arguments of a call as JSON values, and not as text.

use glreel_gl_api::{Meaning, Pass, Scalar};
use glreel_stream::{Call, Pointer};
use serde_json::{Value, json};

use super::data::Data;

fn value(scalar: Scalar, meaning: Meaning, slot: u64) -> Value {
    match (meaning, scalar) {
        (Meaning::Boolean, _) => json!(slot != 0),
        (_, Scalar::F32 | Scalar::F64) => {
            // The shortest text of a float keeps 0.1 from becoming 0.10000000149. JSON has no NaN or infinity.
            let number = scalar.to_f64(slot);
            let text = if scalar == Scalar::F32 { (number as f32).to_string() } else { number.to_string() };
            text.parse::<f64>().ok().filter(|number| number.is_finite()).map_or(json!(text), Value::from)
        }
        _ if scalar.is_signed() => json!(slot as i64),
        _ => json!(slot),
    }
}

/// `with_data` adds the start of bulk data to its size.
pub fn argument_value(call: &Call, position: usize, with_data: bool) -> Value {
    let param = &call.cmd.info().params[position];
    let text = |bytes| json!(String::from_utf8_lossy(bytes));
    if !param.is_pointer() {
        return value(param.scalar, param.meaning, call.arg(position));
    }
    match (call.pointer(position), param.pass, Data::of(call, position)) {
        (_, _, Some(data)) if with_data => {
            let (scalar, slots) = data.start();
            json!({"bytes": data.bytes.len(), "start": Value::from_iter(slots.map(|slot| value(scalar, Meaning::Number, slot)))})
        }
        (pointer, _, Some(_)) | (pointer @ Pointer::Skipped(_), ..) => json!({"bytes": pointer.size()}),
        (Pointer::Address(address), ..) => json!({"address": address}),
        (Pointer::Offsets(bytes), ..) => Scalar::U64.elements(bytes).collect(),
        (Pointer::Data(_), Pass::Text(_), _) => text(call.text(position)),
        (Pointer::Data(_), Pass::Texts(_), _) => call.texts(position).map(text).collect(),
        (Pointer::Data(bytes), Pass::Out(_), _) if param.meaning == Meaning::Character => text(bytes),
        (Pointer::Data(_), ..) => {
            call.elements(position).map(|slot| value(param.scalar, param.meaning, slot)).collect()
        }
        _ => Value::Null,
    }
}

pub fn result_value(call: &Call) -> Option<Value> {
    let result = &call.cmd.info().result;
    (result.scalar != Scalar::Void).then(|| value(result.scalar, result.meaning, call.result))
}
