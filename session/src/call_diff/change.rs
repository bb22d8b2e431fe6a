//! One difference between the captures, put into words.

use glreel_gl_api::{Meaning, Pass, Scalar};
use glreel_stream::{CallNumber, FrameNumber, Pointer, Record};
use serde::Serialize;

use super::align::{Step, align};
use super::entry::{Argument, Entry, Source, Value, function_of};
use super::pairing::Pairing;
use crate::{real::Real, text::counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Only B has it.
    Added,
    /// Only A has it.
    Removed,
    Changed,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: Kind,
    pub function: String,
    /// The frame as A numbers it.
    pub frame: FrameNumber,
    pub a: Option<Site>,
    pub b: Option<Site>,
    /// What differs in a changed call.
    pub arguments: Vec<Difference>,
}

/// A call as one capture has it.
#[derive(Serialize)]
pub struct Site {
    /// For what is no call, the call that follows it.
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub text: String,
}

#[derive(Serialize)]
pub struct Difference {
    pub name: String,
    pub a: String,
    pub b: String,
    /// For arrays, data and objects, what the two texts do not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// For text of several lines, those that only one side has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Line {
    pub kind: Kind,
    /// It counts from 1, on the side that has the line.
    pub line: usize,
    pub text: String,
}

impl Change {
    fn new(kind: Kind, entry: &Entry, sides: [Option<&Entry>; 2], arguments: Vec<Difference>) -> Self {
        let site = |entry: &Entry| Site {
            call: entry.place.call,
            frame: entry.place.frame,
            text: entry.record.as_record().to_string(),
        };
        let [a, b] = sides.map(|entry| entry.map(site));
        Self {
            kind,
            function: function_of(&entry.record.as_record()).to_owned(),
            frame: entry.place.frame,
            a,
            b,
            arguments,
        }
    }

    pub(super) fn added(entry: &Entry) -> Self {
        Self::new(Kind::Added, entry, [None, Some(entry)], Vec::new())
    }

    pub(super) fn removed(entry: &Entry) -> Self {
        Self::new(Kind::Removed, entry, [Some(entry), None], Vec::new())
    }

    /// `None` if two calls of one function have no argument that differs.
    pub(super) fn between(a: &Entry, b: &Entry, pairing: &Pairing) -> Option<Self> {
        let only_in_b = b.arguments.iter().filter(|argument| Operand::of(a, &argument.name).argument.is_none());
        let differences = a.arguments.iter().chain(only_in_b).filter_map(|Argument { name, .. }| {
            let sides = [a, b].map(|entry| Operand::of(entry, name));
            let [a, b] = sides.each_ref().map(|side| side.argument.map(|argument| &argument.value));
            (!a.zip(b).is_some_and(|(a, b)| is_same(a, b, pairing))).then(|| Difference::new(name, &sides))
        });
        let differences: Vec<_> = differences.collect();
        (!differences.is_empty()).then(|| Self::new(Kind::Changed, a, [Some(a), Some(b)], differences))
    }
}

fn is_same(a: &Value, b: &Value, pairing: &Pairing) -> bool {
    match (a, b) {
        (Value::Unanswered, _) | (_, Value::Unanswered) => true,
        (Value::Resource(_, Some(a)), Value::Resource(_, Some(b))) => a == b,
        (Value::Resource(a, _), Value::Resource(b, _)) => a == b,
        (Value::Object(_), Value::Object(_)) | (Value::Objects(_), Value::Objects(_)) => {
            let (a, b) = (a.objects(), b.objects());
            a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| pairing.are_partners(a, b))
        }
        _ => a == b,
    }
}

/// An argument of one side, which that side may lack.
struct Operand<'a> {
    record: Record<'a>,
    argument: Option<&'a Argument>,
}

/// Values of a type, in groups of `components` if they are vertices.
struct Elements<'a> {
    bytes: &'a [u8],
    scalar: Scalar,
    components: Option<usize>,
}

impl<'a> Operand<'a> {
    fn of(entry: &'a Entry, name: &str) -> Self {
        Self { record: entry.record.as_record(), argument: entry.arguments.iter().find(|it| it.name == name) }
    }

    fn text(&self) -> String {
        let Some(Argument { source, value, .. }) = self.argument else { return "none".to_owned() };
        match (value, *source, &self.record) {
            (Value::Resource(number, Some(name)), ..) => format!("{number} ({name})"),
            (Value::Text(text), ..) => text.clone(),
            (Value::Vertices(.., bytes), ..) => format!("<{} bytes>", bytes.len()),
            (_, Source::Parameter(at), Record::Call(call)) => call.argument_text(at).to_string(),
            (_, Source::Result, Record::Call(call)) => call.result_text().map(|it| it.to_string()).unwrap_or_default(),
            (_, Source::Error, Record::Call(call)) => call.error_text().unwrap_or_default(),
            (_, Source::Memory, Record::Memory(memory)) => format!("<{} bytes>", memory.data.size()),
            (Value::Object(id), ..) => id.name.to_string(),
            (Value::Number(number), ..) => number.to_string(),
            _ => "?".to_owned(),
        }
    }

    /// The strings of a shader are joined, as the compiler joins them.
    fn source_text(&self) -> Option<String> {
        let (Source::Parameter(at), Record::Call(call)) = (self.argument?.source, &self.record) else { return None };
        let bytes = match call.cmd.info().params[at].pass {
            Pass::Text(_) => call.text(at).to_vec(),
            Pass::Texts(_) => call.texts(at).flatten().copied().collect(),
            _ => return None,
        };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn elements(&self) -> Option<Elements<'a>> {
        let Argument { source, value, .. } = self.argument?;
        let (pointer, scalar) = match (value, *source, &self.record) {
            (Value::Vertices(kind, components, bytes), ..) => {
                let scalar = Scalar::of_type(*kind);
                let components = scalar.map(|_| (*components).max(1));
                return Some(Elements { bytes, scalar: scalar.unwrap_or(Scalar::Byte), components });
            }
            (Value::Data(_), Source::Memory, Record::Memory(memory)) => (memory.data, Scalar::Byte),
            (Value::Data(_), Source::Parameter(at), Record::Call(call)) => {
                let param = &call.cmd.info().params[at];
                let scalar = match param.scalar {
                    _ if param.meaning == Meaning::Character => return None,
                    _ if param.pass == Pass::Indirect => Scalar::U32,
                    Scalar::Byte | Scalar::Address => {
                        call.args().named("type").and_then(Scalar::of_type).unwrap_or(Scalar::Byte)
                    }
                    scalar => scalar,
                };
                (call.pointer(at), scalar)
            }
            _ => return None,
        };
        match pointer {
            Pointer::Data(bytes) => Some(Elements { bytes, scalar, components: None }),
            Pointer::Offsets(bytes) => Some(Elements { bytes, scalar: Scalar::U64, components: None }),
            _ => None,
        }
    }
}

impl Difference {
    fn new(name: &str, sides: &[Operand; 2]) -> Self {
        let [a, b] = sides.each_ref().map(Operand::text);
        let mut difference = Self { name: name.to_owned(), a, b, detail: None, lines: Vec::new() };
        if let [Some(a), Some(b)] = sides.each_ref().map(Operand::source_text)
            && (a.contains('\n') || b.contains('\n'))
        {
            [difference.a, difference.b] =
                [&a, &b].map(|text| format!("<{}>", counted(text.lines().count() as u64, "line")));
            difference.lines = lines([&a, &b]);
            difference.detail = (a == b).then(|| "the text is the same, but is split into other strings".to_owned());
        } else if let [Some(a), Some(b)] = sides.each_ref().map(Operand::elements) {
            difference.detail = first_difference(&a, &b);
        } else if difference.a == difference.b
            && sides.iter().flat_map(|it| it.argument).any(|it| !it.value.objects().is_empty())
        {
            difference.detail = Some("the same number stands for another one".to_owned());
        }
        difference
    }
}

fn lines(texts: [&str; 2]) -> Vec<Line> {
    let lines = texts.map(|text| text.split('\n').collect::<Vec<_>>());
    let key = |side: usize, at: usize| twox_hash::XxHash3_64::oneshot(lines[side][at].as_bytes());
    let line = |kind, side: usize, at: usize| Some(Line { kind, line: at + 1, text: lines[side][at].to_owned() });
    let differing = align(lines.each_ref().map(Vec::len), &[&key]).into_iter().filter_map(|step| match step {
        Step::Both(..) => None,
        Step::Removed(at) => line(Kind::Removed, 0, at),
        Step::Added(at) => line(Kind::Added, 1, at),
    });
    differing.collect()
}

/// Says how much differs in what both sides have, and where it starts.
fn first_difference(a: &Elements, b: &Elements) -> Option<String> {
    let scalar = if a.scalar == b.scalar { a.scalar } else { Scalar::Byte };
    let size = scalar.size().max(1);
    let pairs = a.bytes.chunks_exact(size).zip(b.bytes.chunks_exact(size));
    let mut differing = pairs.clone().enumerate().filter(|(_, (a, b))| a != b);
    let (at, (first_a, first_b)) = differing.next()?;
    let [first_a, first_b] = [first_a, first_b].map(|bytes| match scalar.elements(bytes).next().unwrap_or(0) {
        slot if scalar == Scalar::Byte => format!("{slot:#04x}"),
        slot if matches!(scalar, Scalar::F32 | Scalar::F64) => Real(scalar.to_f64(slot)).to_string(),
        slot if scalar.is_signed() => (slot as i64).to_string(),
        slot => slot.to_string(),
    });
    let noun = if scalar == Scalar::Byte { "byte" } else { "value" };
    let place = match a.components.filter(|_| scalar != Scalar::Byte) {
        Some(components) => format!("component {} of vertex {}", at % components, at / components),
        None => format!("{noun} {at}"),
    };
    let (count, all) = (differing.count() + 1, counted(pairs.len() as u64, noun));
    let verb = if count == 1 { "differs:" } else { "differ, first" };
    Some(format!("{count} of {all} {verb} {place}, {first_a} -> {first_b}"))
}
