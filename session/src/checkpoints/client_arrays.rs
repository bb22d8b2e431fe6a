//! A capture records a client array only as it changes, so a checkpoint has to bring all the client memory there is.

use std::collections::BTreeMap;

use glreel_replay::Replayer;
use glreel_stream::{EventRecord, Memory, MemoryKind, Pointer, Record, compose::Composer, event::Event};

const PAGE: usize = 4096;

/// The pages that records have written, by number.
#[derive(Default)]
pub struct ClientArrays(BTreeMap<u64, Box<[u8; PAGE]>>);

impl ClientArrays {
    #[inline(always)]
    pub fn follow(&mut self, record: &Record) {
        match *record {
            Record::Memory(Memory { kind: MemoryKind::Client, at, data: Pointer::Data(bytes), .. }) => {
                self.store(at, bytes)
            }
            Record::Event(EventRecord { event: Event::Snapshot { .. }, .. }) => self.0.clear(),
            _ => {}
        }
    }

    fn store(&mut self, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let within = address as usize % PAGE;
            let (part, rest) = bytes.split_at(bytes.len().min(PAGE - within));
            let page = self.0.entry(address / PAGE as u64).or_insert_with(|| Box::new([0; PAGE]));
            page[within..][..part.len()].copy_from_slice(part);
            (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
        }
    }

    pub fn write(&self, replayer: &Replayer, out: &mut Composer) {
        replayer.client_windows().into_iter().for_each(|window| out.memory(MemoryKind::Client, window, &[]));
        self.0.iter().for_each(|(number, page)| out.memory(MemoryKind::Client, number * PAGE as u64, &page[..]));
    }
}
