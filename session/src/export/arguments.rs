//! Turns each recorded argument into a C expression. No recorded address, and no short array, reaches the driver.

use glreel_gl_api::{Class, Cmd, Len, Meaning, Param, Pass, Scalar, TextLen, Traits, enums::*, len, vertices};
use glreel_stream::{Call, Pointer};

use super::programs::{is_linker_number, takes_shader_parts};
use super::{Exporter, c_text, problems::Skip};

/// A longer array of numbers goes to the data file. This is enough for a matrix.
const MAX_INLINE: usize = 16;

#[derive(Default)]
pub struct Arguments {
    pub expressions: Vec<String>,
    /// The direction in which the pixel-store state has to be set aside during the call.
    pub tightens: Option<&'static str>,
    /// The position of a count that no longer has its recorded value, and the expression for it.
    recount: Option<(u8, &'static str)>,
}

pub fn at_least(bytes: &[u8], size: Option<u64>) -> Result<(), Skip> {
    let is_enough = size.is_some_and(|size| size <= bytes.len() as u64);
    if is_enough { Ok(()) } else { Err(Skip::malformed("it has less data than its arguments need")) }
}

/// Null is passed on only where GL gives it a meaning, or reads nothing. A driver would follow any other.
fn null(call: &Call, param: &Param) -> Result<String, Skip> {
    let (args, params) = (call.args(), call.cmd.info().params);
    let reads_nothing = match param.pass {
        Pass::In(len) => len::bytes(len, param, args, |_| None) == Some(0),
        Pass::Texts(count) | Pass::Text(TextLen::Counted(count)) => args.at::<u64>(count) == 0,
        Pass::IndexLists => vertices::draw_count(args) == 0,
        _ => false,
    };
    let any = |test: &dyn Fn(usize, &Param) -> bool| params.iter().enumerate().any(|(at, param)| test(at, param));
    // A multi-bind with no names unbinds, and ignores its other arrays.
    let unbinds = call.cmd.is(Traits::PARTIAL)
        && any(&|at, names| {
            names.is_pointer() && matches!((names.meaning, call.pointer(at)), (Meaning::Name(_), Pointer::Address(0)))
        });
    let is_upload = matches!(call.cmd.canonical(), Cmd::glBufferSubData | Cmd::glNamedBufferSubData);
    if reads_nothing || unbinds || matches!(param.name, "data" | "label" | "marker") && !is_upload {
        Ok("NULL".to_owned())
    } else if is_upload || any(&|at, param| param.meaning == Meaning::Location && call.arg::<i32>(at) == -1) {
        Err(Skip::no_effect("it has no data"))
    } else {
        Err(Skip::malformed("it has a null pointer where it needs data"))
    }
}

impl Exporter<'_> {
    pub(super) fn arguments(&mut self, call: &Call) -> Result<Arguments, Skip> {
        let mut all = Arguments::default();
        for (at, param) in call.cmd.info().params.iter().enumerate() {
            let expression = match (param.pass, param.meaning) {
                (Pass::Value, Meaning::Name(class)) => self.object(call, class, call.arg(at))?,
                (Pass::Value, Meaning::NameOf(kind)) => {
                    self.object(call, Class::of_kind(call.arg(kind.into())), call.arg(at))?
                }
                (Pass::Value, meaning) if is_linker_number(meaning) => self.linker_number(call, at)?,
                (Pass::Value, _) => self.value(call, at),
                (Pass::Unpack(image), _) => self.unpacked(call, at, image, &mut all)?,
                (Pass::Pack(image), _) => self.packed(call, at, image, &mut all)?,
                _ => self.pointer(call, at, param, &mut all)?,
            };
            all.expressions.push(expression);
        }
        if let Some((at, count)) = all.recount {
            count.clone_into(&mut all.expressions[usize::from(at)]);
        }
        Ok(all)
    }

    /// A value as `glreel calls` shows it if that is by name, and otherwise as its exact number.
    fn named_or_number(&mut self, shown: &str, scalar: Scalar, slot: u64) -> String {
        if shown.starts_with("GL_") && (slot >> 32 == 0 || scalar == Scalar::F64) {
            self.source.name_enums(shown);
            shown.to_owned()
        } else {
            c_text::number(scalar, slot)
        }
    }

    pub(super) fn value(&mut self, call: &Call, at: usize) -> String {
        self.named_or_number(&call.argument_text(at).to_string(), call.cmd.info().params[at].scalar, call.arg(at))
    }

    pub(super) fn data(&mut self, bytes: &[u8]) -> Result<String, Skip> {
        Ok(format!("data + {}", self.folder.data_offset(bytes)?))
    }

    pub(super) fn offset_into(&self, target: u32, offset: u64) -> Result<String, Skip> {
        match (self.bound_buffer(target), offset) {
            (Some(_), _) => Ok(c_text::offset(offset)),
            (None, 0) => Err(Skip::no_effect("it has neither data nor a buffer")),
            (None, _) => Err(Skip::because("it has an offset into a buffer, and none is bound")),
        }
    }

    fn pointer(&mut self, call: &Call, at: usize, param: &Param, all: &mut Arguments) -> Result<String, Skip> {
        let args = call.args();
        match (param.pass, call.pointer(at)) {
            (Pass::Dropped | Pass::Unknown | Pass::TextLengths, _) => Ok("NULL".to_owned()),
            (Pass::Out(len), _) => match len::bytes(len, param, args, |_| None) {
                Some(size) => Ok(format!("scratch({size})")),
                None => Err(Skip::because("the size of its result is not known")),
            },
            (Pass::QueryResult, Pointer::Address(offset)) => self.offset_into(GL_QUERY_BUFFER, offset),
            (Pass::QueryResult, _) => Ok("scratch(8)".to_owned()),
            (Pass::Vertices, Pointer::Address(offset)) if self.bound_buffer(GL_ARRAY_BUFFER).is_some() => {
                Ok(c_text::offset(offset))
            }
            (Pass::Vertices, Pointer::Address(0)) => Ok("NULL".to_owned()),
            (Pass::Vertices | Pass::Retained(_), Pointer::Address(address @ 1..)) => {
                Ok(format!("client_memory({address:#x})"))
            }
            (Pass::Indices, Pointer::Address(offset)) => self.offset_into(GL_ELEMENT_ARRAY_BUFFER, offset),
            (Pass::Indirect, Pointer::Address(offset)) => self.offset_into(GL_DRAW_INDIRECT_BUFFER, offset),
            (Pass::IndexLists, Pointer::Offsets(offsets)) => {
                at_least(offsets, Some(vertices::draw_count(args) * 8))?;
                self.offset_into(GL_ELEMENT_ARRAY_BUFFER, 1)?;
                let offsets: Vec<_> = Scalar::U64.elements(offsets).map(c_text::offset).collect();
                Ok(c_text::array("const void *", &offsets))
            }
            (_, Pointer::Address(0)) => null(call, param),
            (_, Pointer::Omitted) => Err(Skip::no_effect("GL read none of its data")),
            (Pass::In(len), Pointer::Data(bytes)) => self.array(call, at, len, bytes),
            (Pass::Text(len), Pointer::Data([text @ .., 0])) => self.text(call, param, len, text, all),
            (Pass::Texts(count), Pointer::Data(_)) => self.texts(call, at, count, all),
            (Pass::Indices, Pointer::Data(bytes)) => {
                let count = args.named::<i32>("count").and_then(|count| u64::try_from(count).ok());
                at_least(bytes, count.zip(vertices::index_size(args)).map(|(count, size)| count * size))?;
                self.data(bytes)
            }
            (Pass::Indirect, Pointer::Data(bytes)) => {
                at_least(bytes, Some(vertices::indirect_bytes(args)))?;
                self.data(bytes)
            }
            (Pass::IndexLists, Pointer::Data(bytes)) => self.index_lists(call, bytes),
            _ => Err(Skip::malformed("it has an address where it needs data")),
        }
    }

    fn array(&mut self, call: &Call, at: usize, len: Len, bytes: &[u8]) -> Result<String, Skip> {
        let param = &call.cmd.info().params[at];
        let size = len::bytes(len, param, call.args(), |at| bytes.get(at as usize).copied());
        at_least(bytes, size.or(matches!(len, Len::Pname(_)).then_some(0)))?;
        let is_short = bytes.len() <= MAX_INLINE * param.scalar.size();
        let elements: Vec<_> = match param.meaning {
            Meaning::Name(class) => {
                call.elements(at).map(|name| self.object(call, class, name)).collect::<Result<_, _>>()?
            }
            _ if is_short && param.scalar != Scalar::Byte => {
                let shown = call.argument_text(at).to_string();
                let pairs = shown.trim_matches(['[', ']']).split(", ").zip(call.elements(at));
                pairs.map(|(shown, slot)| self.named_or_number(shown, param.scalar, slot)).collect()
            }
            _ => return self.data(bytes),
        };
        Ok(c_text::array(c_text::type_name(param.scalar), &elements))
    }

    fn text(
        &mut self,
        call: &Call,
        param: &Param,
        len: TextLen,
        text: &[u8],
        all: &mut Arguments,
    ) -> Result<String, Skip> {
        let count = match len {
            TextLen::Counted(count) | TextLen::CountedIfPositive(count) => Some(count),
            TextLen::Terminated => None,
        };
        let stated = count.and_then(|count| usize::try_from(call.args().at::<i64>(count)).ok());
        if stated.is_some_and(|stated| stated > text.len() + 1) {
            return Err(Skip::malformed("it has less text than its arguments need"));
        }
        if param.name != "string" || call.cmd.is(Traits::ANNOTATION) {
            return Ok(c_text::string(text));
        }
        // The length follows the file, so that the file can be edited.
        self.load_code(call, text)?;
        all.recount = count.map(|count| (count, "loaded_length"));
        Ok("loaded_text".to_owned())
    }

    fn texts(&mut self, call: &Call, at: usize, count: u8, all: &mut Arguments) -> Result<String, Skip> {
        let texts: Vec<_> = call.texts(at).collect();
        if texts.len() as u64 != call.args().at::<u64>(count) {
            return Err(Skip::malformed("it has too few strings"));
        }
        if !takes_shader_parts(call.cmd) {
            return Ok(c_text::array("const char *", &texts.into_iter().map(c_text::string).collect::<Vec<_>>()));
        }
        self.load_code(call, &texts.concat())?;
        all.recount = Some((count, "1"));
        Ok("&loaded_text".to_owned())
    }

    /// The lists of a multi-draw lie one after another.
    fn index_lists(&mut self, call: &Call, bytes: &[u8]) -> Result<String, Skip> {
        let counts = call.cmd.position("count").map_or(&[][..], |at| call.data(at));
        let sizes: Vec<_> = vertices::index_counts(counts, call.args()).into_iter().flatten().collect();
        let total = sizes.iter().try_fold(0, |sum: u64, &size| sum.checked_add(size));
        at_least(bytes, total.filter(|_| sizes.len() as u64 >= vertices::draw_count(call.args())))?;
        let starts = sizes.iter().scan(self.folder.data_offset(bytes)?, |next, size| {
            Some(format!("data + {}", std::mem::replace(next, *next + size)))
        });
        Ok(c_text::array("const void *", &starts.collect::<Vec<_>>()))
    }
}
