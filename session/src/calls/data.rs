//! The start of the data behind a `void *`, typed where the call tells its type.

use std::fmt::{self, Display, Formatter};

use glreel_gl_api::{Meaning, Pass, Scalar};
use glreel_stream::{Call, Pointer, Record};

const MAX_VALUES: usize = 32;

pub struct Data<'a> {
    pub bytes: &'a [u8],
    /// The type of the values, if the call tells it.
    pub scalar: Option<Scalar>,
}

impl<'a> Data<'a> {
    /// `None` unless the argument is data that the text form gives only the size of.
    pub fn of(call: &Call<'a>, position: usize) -> Option<Self> {
        let param = &call.cmd.info().params[position];
        let is_listed = match param.pass {
            Pass::Value | Pass::Text(_) | Pass::Texts(_) => true,
            Pass::Out(_) if param.meaning == Meaning::Character => true,
            Pass::In(_) | Pass::Out(_) | Pass::QueryResult => param.scalar != Scalar::Byte,
            _ => false,
        };
        let Some(Pointer::Data(bytes)) = (!is_listed).then(|| call.pointer(position)) else { return None };
        let scalar = match (param.pass, param.scalar) {
            // The type of an indirect draw is that of its indices.
            (Pass::Indirect, _) => Some(Scalar::U32),
            (_, Scalar::Byte | Scalar::Address) => call.args().named("type").and_then(Scalar::of_type),
            (_, scalar) => Some(scalar),
        };
        Some(Self { bytes, scalar })
    }

    /// The first values, as slots. They are bytes where the type is not known.
    pub fn start(&self) -> (Scalar, impl Iterator<Item = u64>) {
        let scalar = self.scalar.unwrap_or(Scalar::U8);
        (scalar, scalar.elements(self.bytes).take(MAX_VALUES))
    }

    /// A buffer's contents have no type. Integers read as tiny floats, and colours as huge ones.
    fn looks_like_floats(&self) -> bool {
        let floats = || Scalar::F32.elements(self.bytes).take(MAX_VALUES).map(|slot| Scalar::F32.to_f64(slot).abs());
        self.bytes.len().is_multiple_of(4)
            && floats().any(|float| float != 0.0)
            && floats().all(|float| float == 0.0 || (1e-9..1e9).contains(&float))
    }
}

impl Display for Data<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_guess = self.scalar.is_none() && self.looks_like_floats();
        let shown = Data { scalar: is_guess.then_some(Scalar::F32).or(self.scalar), ..*self };
        let (scalar, slots) = shown.start();
        write!(out, "<{} bytes{}", self.bytes.len(), if is_guess { ", if floats" } else { "" })?;
        for (at, slot) in slots.enumerate() {
            out.write_str(if at == 0 {
                ": "
            } else if shown.scalar.is_some() {
                ", "
            } else {
                " "
            })?;
            match shown.scalar {
                None => write!(out, "{slot:02x}"),
                Some(Scalar::F32) => write!(out, "{:?}", f32::from_bits(slot as u32)),
                Some(Scalar::F64) => write!(out, "{:?}", f64::from_bits(slot)),
                Some(_) => write!(out, "{}", scalar.to_f64(slot)),
            }?;
        }
        out.write_str(if self.bytes.len() / scalar.size() > MAX_VALUES { " …>" } else { ">" })
    }
}

/// The unshortened text of a record, with the start of its data in place of only the size.
pub fn with_data(record: &Record) -> String {
    let mut text = format!("{record:#}");
    match record {
        Record::Call(call) => {
            for (at, param) in call.cmd.info().params.iter().enumerate() {
                if let Some(data) = Data::of(call, at) {
                    let argument = |value: &dyn Display| format!("{} = {value}", param.name);
                    text = text.replacen(&argument(&call.argument_text(at)), &argument(&data), 1);
                }
            }
        }
        Record::Memory(memory) => {
            if let Pointer::Data(bytes) = memory.data {
                text += &format!(" = {}", Data { bytes, scalar: None });
            }
        }
        _ => {}
    }
    text
}
