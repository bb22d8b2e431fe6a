//! One decoded record, which borrows from the chunk that holds it.

use std::fmt;

use glreel_gl_api::{Args, Cmd, Slot, Traits};
use serde::{Deserialize, Serialize};

use crate::{event::Event, wire};

macro_rules! number {
    ($(#[$doc:meta] $name:ident)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(#[doc = "The number."] pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

number! {
    /// Calls count from 0 within a process, over all of its threads.
    CallNumber
    /// Frames count from 0 within a process.
    FrameNumber
}

/// Where a record stands. One that is not itself a call has the place of the call that follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The number of the call.
    pub call: CallNumber,
    /// The frame that the call is part of.
    pub frame: FrameNumber,
    /// Threads count from 0 in the order of their first calls.
    pub thread: u32,
    /// Whether this is the last call of its frame.
    pub ends_frame: bool,
    /// Whether it is part of a cut's set-up, which has the place of the call that follows and counts as no call.
    pub set_up: bool,
}

/// One step of a process. Its `Display` form is a line of `glreel calls`, and `{:#}` shortens nothing.
#[non_exhaustive]
pub enum Record<'a> {
    /// A call to GL.
    Call(Call<'a>),
    /// A call to the window system, or an observation.
    Event(&'a EventRecord),
    /// A write that no call made.
    Memory(Memory<'a>),
    /// A call of a command that this release does not know.
    Unknown {
        /// Where it stands.
        place: Place,
        /// The name that the file gives it.
        function: &'a str,
    },
}

impl Record<'_> {
    /// Where it stands.
    #[inline]
    pub fn place(&self) -> Place {
        // Reading each field as it was just written is fast, where one wide copy has to wait for all the writes.
        let &Place { call, frame, thread, ends_frame, set_up } = match self {
            Self::Call(Call { place, .. }) | Self::Memory(Memory { place, .. }) | Self::Unknown { place, .. } => place,
            Self::Event(record) => &record.place,
        };
        Place { call, frame, thread, ends_frame, set_up }
    }

    /// The function that the program called, if this record is a call.
    pub fn function(&self) -> Option<&str> {
        match self {
            Self::Call(call) => Some(call.cmd.name()),
            Self::Event(record) => record.function.as_deref(),
            Self::Memory(_) => None,
            Self::Unknown { function, .. } => Some(function),
        }
    }
}

/// A window-system call, or something that capture observed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventRecord {
    /// Where it stands.
    pub place: Place,
    /// Such as `glXSwapBuffers`; absent for an observation.
    pub function: Option<String>,
    /// What happened.
    pub event: Event,
}

/// Bytes that the program wrote with no call, and that GL may read from here on.
#[non_exhaustive]
pub struct Memory<'a> {
    /// Where it stands.
    pub place: Place,
    /// What was written to.
    pub kind: MemoryKind,
    /// An address or, in a buffer, an offset.
    pub at: u64,
    /// The bytes, unless the reader skips bulk data.
    pub data: Pointer<'a>,
}

/// What a [`Memory`] record writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryKind {
    /// Part of a client array.
    Client,
    /// Part of this mapped buffer of the current share group.
    Buffer(u32),
}

/// What a pointer argument pointed at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pointer<'a> {
    /// Null, an offset into a buffer, or the address of a client array.
    Address(u64),
    /// Pixels are packed tightly. Text ends in a zero byte.
    Data(&'a [u8]),
    /// 64-bit offsets into a buffer.
    Offsets(&'a [u8]),
    /// So many bytes of bulk data, which the reader was told to skip.
    Skipped(u64),
    /// Not recorded: an output, or the input of a call that failed.
    Omitted,
}

impl Pointer<'_> {
    /// The size of the recorded data.
    pub fn size(&self) -> u64 {
        match *self {
            Self::Data(bytes) | Self::Offsets(bytes) => bytes.len() as u64,
            Self::Skipped(len) => len,
            Self::Address(_) | Self::Omitted => 0,
        }
    }
}

/// A [`Pointer`] as positions in the reader's buffers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub kind: u32,
    pub start: usize,
    pub len: usize,
}

/// The kind of a span of stored data that was not loaded.
pub(crate) const SKIPPED: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Buffers<'a> {
    pub inline: &'a [u8],
    pub stored: &'a [u8],
}

impl<'a> Buffers<'a> {
    #[inline(always)]
    pub fn pointer(self, span: Span, slot: u64) -> Pointer<'a> {
        match span.kind {
            wire::INLINE => Pointer::Data(&self.inline[span.start..][..span.len]),
            _ => self.other_pointer(span, slot),
        }
    }

    #[inline(never)]
    fn other_pointer(self, span: Span, slot: u64) -> Pointer<'a> {
        match span.kind {
            wire::STORED => Pointer::Data(&self.stored[span.start..][..span.len]),
            wire::OFFSETS => Pointer::Offsets(&self.inline[span.start..][..span.len]),
            wire::OMITTED => Pointer::Omitted,
            SKIPPED => Pointer::Skipped(span.len as u64),
            _ => Pointer::Address(slot),
        }
    }
}

/// A GL call. Its arguments are in the order of `cmd.info().params`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    /// Where it stands.
    pub place: Place,
    /// The command as the program named it, which may be an alias.
    pub cmd: Cmd,
    /// The GL error that it raised, or 0. Calls between `glBegin` and `glEnd` leave theirs to `glEnd`.
    pub error: u32,
    /// Whether glreel made it up, and not the program.
    pub injected: bool,
    /// What it returned, in the form of an argument's slot, or 0.
    pub result: u64,
    pub(crate) slots: &'a [u64],
    pub(crate) spans: &'a [Span],
    pub(crate) buffers: Buffers<'a>,
}

impl<'a> Call<'a> {
    /// The values. A pointer's slot holds its [`Pointer::Address`], or 0.
    #[inline(always)]
    pub fn args(&self) -> Args<'a> {
        Args { cmd: self.cmd, slots: self.slots }
    }

    /// The value of the parameter at a position, which the command must have.
    #[inline(always)]
    pub fn arg<T: Slot>(&self, position: usize) -> T {
        T::from_slot(self.slots[position])
    }

    /// The argument at the position of a pointer parameter.
    #[inline(always)]
    pub fn pointer(&self, position: usize) -> Pointer<'a> {
        self.buffers.pointer(self.spans[position], self.slots[position])
    }

    /// The bytes behind a pointer parameter; none if they were not recorded.
    #[inline]
    pub fn data(&self, position: usize) -> &'a [u8] {
        if let Pointer::Data(bytes) = self.pointer(position) { bytes } else { &[] }
    }

    /// The slots of an array's elements or, for a parameter that is no pointer, its one value.
    pub fn elements(&self, position: usize) -> impl Iterator<Item = u64> + use<'a> {
        let param = &self.cmd.info().params[position];
        let (value, bytes) =
            if param.is_pointer() { (None, self.data(position)) } else { (Some(self.slots[position]), &[][..]) };
        value.into_iter().chain(param.scalar.elements(bytes))
    }

    /// A string, without its final zero.
    pub fn text(&self, position: usize) -> &'a [u8] {
        self.data(position).split_last().map_or(&[], |(_, text)| text)
    }

    /// An array of strings. In memory, each is followed by a zero.
    pub fn texts(&self, position: usize) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut rest = self.data(position);
        std::iter::from_fn(move || {
            let (len, after) = rest.split_first_chunk()?;
            let (text, after) = after.split_at_checked(u32::from_le_bytes(*len) as usize)?;
            rest = after.strip_prefix(&[0])?;
            Some(text)
        })
    }

    /// Whether it changed nothing: it raised an error that undoes the whole call, or had no context.
    #[inline(always)]
    pub fn had_no_effect(&self) -> bool {
        self.error != 0 && (self.error == wire::NO_CONTEXT || !self.cmd.is(Traits::PARTIAL))
    }
}
