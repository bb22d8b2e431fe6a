//! Writes whole records from values: calls of glreel's own, and copies of the records of another capture.
//! This module serves only glreel itself.

use std::borrow::Cow;

use glreel_gl_api::{Cmd, Param, Scalar, Slot};

use crate::encode::{Blocks, Encoder, KnownBlocks, block_prefix, number_record, thread_record};
use crate::{Call, CallNumber, MemoryKind, Pointer, Record, event::Event};

/// Takes whole records. A sink that can fail keeps its error for the end.
pub trait Sink {
    fn append(&mut self, records: &[u8]);
}

impl Sink for Vec<u8> {
    fn append(&mut self, records: &[u8]) {
        self.extend_from_slice(records);
    }
}

/// An argument. A number is converted to the type of its parameter.
#[derive(Clone, Debug)]
pub enum Arg<'a> {
    /// An integer, an enum or a boolean. For a pointer, it is null or an offset.
    Integer(i64),
    Float(f64),
    Numbers(Vec<f64>),
    /// The bytes behind a pointer. Pixels are packed tightly, and text ends in a zero byte.
    Data(Cow<'a, [u8]>),
    /// An output that is not kept.
    Omitted,
}

macro_rules! arguments_from {
    ($($variant:ident: $($type:ty)*;)*) => {$($(
        impl From<$type> for Arg<'_> {
            fn from(value: $type) -> Self {
                Self::$variant(value as _)
            }
        }
    )*)*};
}

arguments_from! {
    Integer: bool u8 u16 u32 u64 usize i32 i64;
    Float: f32 f64;
}

impl<'a> From<&'a [u8]> for Arg<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Data(bytes.into())
    }
}

impl From<&str> for Arg<'_> {
    fn from(text: &str) -> Self {
        Self::text(text.as_bytes())
    }
}

impl Arg<'_> {
    pub fn array<T: Into<f64>>(elements: impl IntoIterator<Item = T>) -> Self {
        Self::Numbers(elements.into_iter().map(Into::into).collect())
    }

    /// A string that has no final zero yet.
    pub fn text(text: &[u8]) -> Self {
        Self::Data([text, &[0]].concat().into())
    }

    /// An array of strings. The array of their lengths, where a command has one, is then null.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let framed = |text: &[u8]| [&(text.len() as u32).to_le_bytes(), text, &[0]].concat();
        Self::Data(texts.into_iter().flat_map(|text| framed(text.as_ref())).collect())
    }
}

fn slot_of(scalar: Scalar, number: f64) -> u64 {
    match scalar {
        Scalar::F32 => (number as f32).to_slot(),
        Scalar::F64 => number.to_slot(),
        _ => number as i64 as u64,
    }
}

/// Writes an injected call: `emit!(out, glBindTexture(GL_TEXTURE_2D, name))`, with `= result` if it returns a name.
#[macro_export]
macro_rules! emit {
    ($out:expr, $cmd:ident($($arg:expr),* $(,)?) $(= $result:expr)?) => {{
        let args = [$($crate::compose::Arg::from($arg)),*];
        let result = [$(u64::from($result),)? 0][0];
        $out.call_returning(glreel_gl_api::Cmd::$cmd, &args, result)
    }};
}

struct Output<S: ?Sized> {
    known: KnownBlocks,
    sink: S,
}

impl<S: Sink + ?Sized> Blocks for &mut Output<S> {
    fn number(&mut self, bytes: &[u8]) -> u32 {
        let (number, is_new) = self.known.number(KnownBlocks::hash(bytes));
        if is_new {
            self.sink.append(&[&block_prefix(bytes.len()), bytes, &[0; 3][..bytes.len().wrapping_neg() % 4]].concat());
        }
        number
    }
}

/// The writer of one process's records.
pub struct Composer<S: ?Sized = dyn Sink> {
    encoder: Encoder,
    thread: u32,
    next_call: u64,
    output: Output<S>,
}

impl<S: Sink> Composer<S> {
    /// Starts at call 0 on thread 0.
    pub fn new(sink: S) -> Self {
        let output = Output { known: KnownBlocks::default(), sink };
        Self { encoder: Encoder::default(), thread: 0, next_call: 0, output }
    }

    pub fn into_sink(self) -> S {
        self.output.sink
    }
}

impl<S: Sink + ?Sized> Composer<S> {
    pub fn sink(&mut self) -> &mut S {
        &mut self.output.sink
    }

    fn flush(&mut self) {
        self.output.sink.append(self.encoder.bytes());
        self.encoder.clear();
    }

    /// Sets the thread of the records that follow.
    pub fn thread(&mut self, thread: u32) {
        if std::mem::replace(&mut self.thread, thread) != thread {
            self.output.sink.append(&thread_record(thread));
        }
    }

    /// Gives the next call its thread and its number.
    #[inline]
    pub fn go_to(&mut self, thread: u32, call: CallNumber) {
        self.thread(thread);
        if std::mem::replace(&mut self.next_call, call.0) != call.0 {
            self.output.sink.append(&number_record(call));
        }
    }

    /// `encode` begins a call, and writes its arguments and result. Returns false if the call is too large to keep.
    #[inline(always)]
    pub fn write_call(&mut self, encode: impl FnOnce(&mut Encoder, &mut dyn Blocks)) -> bool {
        encode(&mut self.encoder, &mut &mut self.output);
        let fits = self.encoder.end();
        self.next_call = self.next_call.wrapping_add(fits.into());
        self.flush();
        fits
    }

    /// The call is marked as injected.
    pub fn call(&mut self, cmd: Cmd, args: &[Arg]) {
        self.call_returning(cmd, args, 0);
    }

    pub fn call_returning(&mut self, cmd: Cmd, args: &[Arg], result: u64) {
        assert_eq!(args.len(), cmd.info().params.len(), "the arguments of {cmd:?}");
        self.encoder.begin_call(cmd, 0, true);
        cmd.info().params.iter().zip(args).for_each(|(param, arg)| self.argument(param, arg));
        self.end_call(cmd, result);
    }

    fn end_call(&mut self, cmd: Cmd, result: u64) {
        if !self.write_call(|encoder, _| encoder.value(&cmd.info().result, result)) {
            self.dropped(Some(cmd.name()));
        }
    }

    /// Writes a gap in place of a record that was too large. With a function, the gap takes the number of the call.
    #[cold]
    fn dropped(&mut self, function: Option<&str>) {
        let gap = Event::Gap {
            function: function.unwrap_or("glreel").to_owned(),
            reason: "its data is larger than the format allows".to_owned(),
            advice: "use the original file".to_owned(),
        };
        self.window_system_call(function, &gap);
    }

    fn argument(&mut self, param: &Param, arg: &Arg) {
        let is_float = matches!(param.scalar, Scalar::F32 | Scalar::F64);
        match *arg {
            Arg::Integer(address) if param.is_pointer() => self.encoder.address(address as u64),
            Arg::Integer(number) if is_float => self.encoder.value(param, slot_of(param.scalar, number as f64)),
            Arg::Integer(number) => self.encoder.value(param, number as u64),
            Arg::Float(number) if !param.is_pointer() => self.encoder.value(param, slot_of(param.scalar, number)),
            Arg::Numbers(ref numbers) if param.is_pointer() => {
                let element =
                    |&number| slot_of(param.scalar, number).to_le_bytes().into_iter().take(param.scalar.size());
                self.encoder.data(&numbers.iter().flat_map(element).collect::<Vec<_>>(), &mut &mut self.output);
            }
            Arg::Data(ref bytes) if param.is_pointer() => self.encoder.data(bytes, &mut &mut self.output),
            Arg::Omitted if param.is_pointer() => self.encoder.omitted(),
            _ => panic!("{arg:?} does not suit the parameter {}", param.name),
        }
    }

    /// An event that no window-system call caused, and that so counts as no call.
    pub fn event(&mut self, event: &Event) {
        if !self.window_system_call(None, event) {
            self.dropped(None);
        }
    }

    /// Writes an event, which counts as a call if it has a function. Returns false if it is too large to keep.
    pub fn window_system_call(&mut self, function: Option<&str>, event: &Event) -> bool {
        let fits = self.encoder.event(function, event);
        self.next_call = self.next_call.wrapping_add((fits && function.is_some()).into());
        self.flush();
        fits
    }

    /// Writes bytes that the program stored with no call.
    pub fn memory(&mut self, kind: MemoryKind, at: u64, bytes: &[u8]) {
        self.encoder.memory(kind, at, bytes, &mut &mut self.output);
        self.flush();
    }

    /// Copies a call to the present thread, with the arguments at some positions replaced.
    pub fn copy_call(&mut self, call: &Call, replaced: &[(usize, Arg)]) {
        self.encoder.begin_call(call.cmd, call.error, call.injected);
        for (at, param) in call.cmd.info().params.iter().enumerate() {
            if let Some((_, arg)) = replaced.iter().find(|(position, _)| *position == at) {
                self.argument(param, arg);
                continue;
            }
            match param.is_pointer().then(|| call.pointer(at)) {
                None => self.encoder.value(param, call.arg(at)),
                Some(Pointer::Address(address)) => self.encoder.address(address),
                Some(Pointer::Data(bytes)) => self.encoder.data(bytes, &mut &mut self.output),
                Some(Pointer::Offsets(bytes)) => self.encoder.offsets(bytes),
                Some(Pointer::Omitted | Pointer::Skipped(_)) => self.encoder.omitted(),
            }
        }
        self.end_call(call.cmd, call.result);
    }

    /// Copies a record with its thread and number. A call of an unknown command becomes a gap.
    pub fn copy(&mut self, record: &Record) {
        self.go_to(record.place().thread, record.place().call);
        match record {
            Record::Call(call) => self.copy_call(call, &[]),
            Record::Event(record) => {
                if !self.window_system_call(record.function.as_deref(), &record.event) {
                    self.dropped(record.function.as_deref());
                }
            }
            Record::Memory(memory) => {
                let Pointer::Data(bytes) = memory.data else { return };
                self.memory(memory.kind, memory.at, bytes);
            }
            Record::Unknown { function, .. } => {
                let gap = Event::Gap {
                    function: (*function).to_owned(),
                    reason: "the release that copied it did not know the command".to_owned(),
                    advice: "upgrade glreel, and start again from the original file".to_owned(),
                };
                self.window_system_call(Some(function), &gap);
            }
        }
    }
}
