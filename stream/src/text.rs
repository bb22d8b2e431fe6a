//! Records as text, with symbolic enums and bitmasks. Text from a capture is always escaped.

use std::fmt::{Display, Formatter, Result, Write};

use glreel_gl_api::{Cmd, Meaning, Param, Pass, Scalar, enums, pname};

use crate::{Call, EventRecord, Memory, MemoryKind, Pointer, Record, wire};

/// Longer arrays are shortened, unless the alternate form (`{:#}`) is asked for.
const MAX_ELEMENTS: usize = 32;

fn bits(out: &mut Formatter, mask: u32, group: u16) -> Result {
    if let Some(name) = enums::name_in(mask, group).filter(|_| mask != 0) {
        return out.write_str(name);
    }
    let (mut rest, mut separator) = (mask, "");
    for bit in (0..32).map(|shift| 1 << shift).filter(|bit| mask & bit != 0) {
        if let Some(name) = enums::name_in(bit, group) {
            write!(out, "{separator}{name}")?;
            (rest, separator) = (rest & !bit, " | ");
        }
    }
    match (mask, rest) {
        (0, _) => out.write_char('0'),
        (_, 0) => Ok(()),
        _ => write!(out, "{separator}{rest:#x}"),
    }
}

fn value(out: &mut Formatter, scalar: Scalar, meaning: Meaning, slot: u64) -> Result {
    match (meaning, scalar) {
        (Meaning::Boolean, _) if slot < 2 => out.write_str(if slot == 0 { "GL_FALSE" } else { "GL_TRUE" }),
        (Meaning::Bits(group), _) => bits(out, slot as u32, group),
        (Meaning::Enum(group), _) => {
            let number = scalar.to_f64(slot);
            let name = enums::name_in(number as u32, group).or_else(|| enums::name(number as u32));
            match name.filter(|_| f64::from(number as u32) == number) {
                Some(name) => out.write_str(name),
                None if number > 255.0 && number.fract() == 0.0 => write!(out, "{:#x}", number as u64),
                None => write!(out, "{number}"),
            }
        }
        (_, Scalar::F32) => write!(out, "{:?}", f32::from_bits(slot as u32)),
        (_, Scalar::F64) => write!(out, "{:?}", f64::from_bits(slot)),
        (_, Scalar::Address | Scalar::Byte) => write!(out, "{slot:#x}"),
        _ if scalar.is_signed() => write!(out, "{}", slot as i64),
        _ => write!(out, "{slot}"),
    }
}

fn list<T>(out: &mut Formatter, items: impl Iterator<Item = T>, item: impl Fn(&mut Formatter, T) -> Result) -> Result {
    out.write_char('[')?;
    for (at, next) in items.enumerate() {
        if at == MAX_ELEMENTS && !out.alternate() {
            return out.write_str(", …]");
        }
        out.write_str(if at == 0 { "" } else { ", " })?;
        item(out, next)?;
    }
    out.write_char(']')
}

fn quoted(out: &mut Formatter, text: &[u8]) -> Result {
    write!(out, "{:?}", String::from_utf8_lossy(text))
}

impl Call<'_> {
    /// The value of a `pname` is an enum or not by that `pname`, whatever the registry says of the parameter.
    fn meaning(&self, position: usize) -> Meaning {
        let params = self.cmd.info().params;
        match params[position].meaning {
            Meaning::Number | Meaning::Enum(_) if position > 0 && params[position - 1].name == "pname" => {
                if pname::holds_enum(self.arg(position - 1)) {
                    Meaning::Enum(0)
                } else {
                    Meaning::Number
                }
            }
            meaning => meaning,
        }
    }

    fn write_argument(&self, out: &mut Formatter, position: usize, param: &Param) -> Result {
        let meaning = self.meaning(position);
        if !param.is_pointer() {
            return value(out, param.scalar, meaning, self.arg(position));
        }
        match (self.pointer(position), param.pass) {
            (Pointer::Address(0), _) => out.write_str("NULL"),
            (Pointer::Address(address), _) => write!(out, "{address:#x}"),
            (Pointer::Omitted, _) => out.write_char('?'),
            (Pointer::Offsets(bytes), _) => list(out, Scalar::U64.elements(bytes), |out, at| write!(out, "{at:#x}")),
            (Pointer::Data(_), Pass::Text(_)) => quoted(out, self.text(position)),
            (Pointer::Data(_), Pass::Texts(_)) => list(out, self.texts(position), quoted),
            (Pointer::Data(bytes), Pass::Out(_)) if meaning == Meaning::Character => quoted(out, bytes),
            (Pointer::Data(_), Pass::In(_) | Pass::Out(_) | Pass::QueryResult) if param.scalar != Scalar::Byte => {
                list(out, self.elements(position), |out, slot| value(out, param.scalar, meaning, slot))
            }
            (data, _) => write!(out, "<{} bytes>", data.size()),
        }
    }

    /// One argument as text.
    pub fn argument_text(&self, position: usize) -> impl Display + '_ {
        Shown(move |out: &mut Formatter| self.write_argument(out, position, &self.cmd.info().params[position]))
    }

    /// The result as text, if the command has one.
    pub fn result_text(&self) -> Option<impl Display + '_> {
        let result = &self.cmd.info().result;
        let no_error = self.cmd == Cmd::glGetError && self.result == 0;
        (result.scalar != Scalar::Void).then_some(Shown(move |out: &mut Formatter| {
            if no_error { out.write_str("GL_NO_ERROR") } else { value(out, result.scalar, result.meaning, self.result) }
        }))
    }

    /// The error as text, if there was one.
    pub fn error_text(&self) -> Option<String> {
        match self.error {
            0 => None,
            wire::NO_CONTEXT => Some("no current context".to_owned()),
            error => Some(enums::label(error)),
        }
    }
}

struct Shown<F>(F);

impl<F: Fn(&mut Formatter) -> Result> Display for Shown<F> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.0(out)
    }
}

impl Display for Call<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{}(", self.cmd.name())?;
        for (position, param) in self.cmd.info().params.iter().enumerate() {
            write!(out, "{}{} = ", if position == 0 { "" } else { ", " }, param.name)?;
            self.write_argument(out, position, param)?;
        }
        out.write_char(')')?;
        if let Some(result) = self.result_text() {
            write!(out, " = {result}")?;
        }
        if let Some(error) = self.error_text() {
            write!(out, " ! {error}")?;
        }
        out.write_str(if self.injected { " // injected" } else { "" })
    }
}

impl Display for EventRecord {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Ok(serde_json::Value::Object(mut fields)) = serde_json::to_value(&self.event) else { return Ok(()) };
        let kind = fields.remove("event").unwrap_or_default();
        match &self.function {
            Some(function) => write!(out, "{}(", function.escape_debug())?,
            None => write!(out, "// {}(", kind.as_str().unwrap_or_default())?,
        }
        for (at, (name, value)) in fields.iter().enumerate() {
            // JSON escapes only the ASCII controls, and a terminal obeys more than those.
            let value = value.to_string().replace(char::is_control, "\u{FFFD}");
            let shown = if out.alternate() { usize::MAX } else { 300 };
            let more = if value.chars().nth(shown).is_some() { "…" } else { "" };
            let value: String = value.chars().take(shown).collect();
            write!(out, "{}{name} = {value}{more}", if at == 0 { "" } else { ", " })?;
        }
        out.write_char(')')
    }
}

impl Display for Memory<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let size = self.data.size();
        match self.kind {
            MemoryKind::Client => write!(out, "// client array: {size} bytes at {:#x}", self.at),
            MemoryKind::Buffer(name) => write!(out, "// mapped buffer {name}: {size} bytes at offset {}", self.at),
        }
    }
}

impl Display for Record<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Call(call) => call.fmt(out),
            Self::Event(event) => event.fmt(out),
            Self::Memory(memory) => memory.fmt(out),
            Self::Unknown { function, .. } => write!(out, "{}(?)", function.escape_debug()),
        }
    }
}
