//! Records that outlive their chunk, as the calls in a display list must.

use glreel_gl_api::{Cmd, Pass};

use crate::record::{Buffers, SKIPPED, Span};
use crate::{Call, EventRecord, Memory, MemoryKind, Place, Pointer, Record, wire};

/// A [`Call`] that owns its arguments.
#[derive(Clone)]
pub struct OwnedCall {
    place: Place,
    cmd: Cmd,
    error: u32,
    injected: bool,
    result: u64,
    slots: Box<[u64]>,
    spans: Box<[Span]>,
    bytes: Box<[u8]>,
}

impl OwnedCall {
    /// A copy of everything but uploaded pixels, which become [`Pointer::Skipped`].
    pub fn without_pixels(call: &Call) -> Self {
        Self::copy(call, false)
    }

    /// A copy of everything.
    pub fn new(call: &Call) -> Self {
        Self::copy(call, true)
    }

    fn copy(call: &Call, with_pixels: bool) -> Self {
        let mut bytes = Vec::new();
        let spans = call.cmd.info().params.iter().enumerate().map(|(position, param)| {
            if !param.is_pointer() {
                return Span::default();
            }
            let (kind, data) = match call.pointer(position) {
                Pointer::Data(pixels) if !with_pixels && matches!(param.pass, Pass::Unpack(_)) => {
                    return Span { kind: SKIPPED, start: 0, len: pixels.len() };
                }
                Pointer::Data(data) => (wire::INLINE, data),
                Pointer::Offsets(data) => (wire::OFFSETS, data),
                _ => return call.spans[position],
            };
            let start = bytes.len();
            bytes.extend_from_slice(data);
            Span { kind, start, len: data.len() }
        });
        let spans = spans.collect();
        let Call { place, cmd, error, injected, result, slots, .. } = *call;
        Self { place, cmd, error, injected, result, slots: slots.into(), spans, bytes: bytes.into() }
    }

    /// About how much memory it takes, with the allocator's share.
    pub fn bytes(&self) -> usize {
        const OVERHEAD: usize = 48;
        size_of::<Self>() + size_of_val(&*self.slots) + size_of_val(&*self.spans) + self.bytes.len() + OVERHEAD
    }

    /// Borrows it as a call, whose data has no particular alignment.
    #[inline]
    pub fn as_call(&self) -> Call<'_> {
        let Self { place, cmd, error, injected, result, .. } = *self;
        let buffers = Buffers { inline: &self.bytes, stored: &[] };
        Call { place, cmd, error, injected, result, slots: &self.slots, spans: &self.spans, buffers }
    }
}

impl Call<'_> {
    /// How many bytes of data an [`OwnedCall`] would copy, at most.
    #[inline]
    pub fn data_len(&self) -> usize {
        let positions = self.cmd.info().params.iter().enumerate().filter(|(_, param)| param.is_pointer());
        positions.map(|(position, _)| self.data(position).len()).sum()
    }
}

/// A [`Record`] that owns its data.
#[derive(Clone)]
pub struct OwnedRecord(Owned);

#[derive(Clone)]
enum Owned {
    Call(OwnedCall),
    Event(EventRecord),
    Memory(Place, MemoryKind, u64, Option<Box<[u8]>>),
    Unknown(Place, Box<str>),
}

impl OwnedRecord {
    /// A copy of everything.
    pub fn new(record: &Record) -> Self {
        Self(match *record {
            Record::Call(ref call) => Owned::Call(OwnedCall::new(call)),
            Record::Event(event) => Owned::Event(event.clone()),
            Record::Memory(Memory { place, kind, at, data }) => {
                Owned::Memory(place, kind, at, if let Pointer::Data(bytes) = data { Some(bytes.into()) } else { None })
            }
            Record::Unknown { place, function } => Owned::Unknown(place, function.into()),
        })
    }

    /// Borrows it as a record.
    pub fn as_record(&self) -> Record<'_> {
        match self.0 {
            Owned::Call(ref call) => Record::Call(call.as_call()),
            Owned::Event(ref event) => Record::Event(event),
            Owned::Memory(place, kind, at, ref bytes) => Record::Memory(Memory {
                place,
                kind,
                at,
                data: bytes.as_deref().map_or(Pointer::Address(0), Pointer::Data),
            }),
            Owned::Unknown(place, ref function) => Record::Unknown { place, function },
        }
    }

    /// `None` unless it is a GL call.
    pub fn as_call(&self) -> Option<Call<'_>> {
        if let Owned::Call(call) = &self.0 { Some(call.as_call()) } else { None }
    }
}
