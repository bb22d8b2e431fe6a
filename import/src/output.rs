//! Hands records to the file in batches, which compress much faster than single ones.

use std::io::{self, Write};

use glreel_stream::compose::{Composer, Sink};
use glreel_stream::{Ending, ProcessWriter};

const BATCH: usize = 64 << 10;

pub struct Output<W> {
    writer: ProcessWriter<W>,
    batch: Vec<u8>,
}

impl<W: Write> Output<W> {
    pub fn composer(writer: ProcessWriter<W>) -> Composer<Self> {
        Composer::new(Self { writer, batch: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.append(&self.batch);
        self.writer.finish(Ending::default()).map(drop)
    }
}

impl<W: Write> Sink for Output<W> {
    fn append(&mut self, records: &[u8]) {
        self.batch.extend_from_slice(records);
        if self.batch.len() >= BATCH {
            self.writer.append(&self.batch);
            self.batch.clear();
        }
    }
}
