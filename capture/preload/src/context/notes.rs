//! The records that go just before a call: the memory that it reads, digests, and calls of our own.

use glreel_gl_api::Cmd;
use glreel_stream::{MemoryKind, encode::Encoder};

use crate::{mode, output::Output};

/// Notes are published early once they hold this many bytes.
const MAX_HELD: usize = 1 << 20;

pub struct Notes {
    pub records: Encoder,
    output: &'static Output,
}

impl Notes {
    pub fn new(output: &'static Output) -> Self {
        Self { records: Encoder::default(), output }
    }

    pub fn memory(&mut self, kind: MemoryKind, at: u64, bytes: &[u8]) {
        if mode::is_waiting() {
            return;
        }
        self.records.memory(kind, at, bytes, &mut self.output);
        if self.records.bytes().len() > MAX_HELD {
            self.publish();
        }
    }

    /// Adds a call that the program did not make.
    pub fn inject(&mut self, cmd: Cmd, args: &[u32]) {
        self.records.plain_call(cmd, &Vec::from_iter(args.iter().map(|&arg| arg.into())), true);
    }

    /// [`Self::inject`] for a call whose last argument is pixels.
    pub fn inject_upload(&mut self, cmd: Cmd, values: &[u64], pixels: &[u8]) {
        self.records.injected_upload(cmd, values, pixels, &mut self.output);
    }

    /// Records the notes now, with no call after them.
    pub fn publish(&mut self) {
        if !self.records.bytes().is_empty() {
            self.output.append_here(self.records.bytes());
            self.records.clear();
        }
    }
}
