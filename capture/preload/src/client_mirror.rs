//! A copy of the client memory that a replay already has, so that an unchanged array is recorded only once.

use std::ops::Range;

use glreel_gl_api::vertices::CLIENT_WINDOW;
use rustc_hash::{FxHashMap, FxHashSet};

const PAGE: usize = glreel_os::memory::PAGE as usize;
/// Past 16 MiB, everything is forgotten and so recorded again.
const MAX_PAGES: usize = 4096;

struct Page {
    bytes: [u8; PAGE],
    /// A bit for each byte. Only what a draw has read is ever recorded, as the rest of its page may be private.
    known: [u64; PAGE / 64],
}

#[derive(Default)]
pub struct ClientMirror {
    pages: FxHashMap<u64, Box<Page>>,
    /// The memory of pages that were forgotten, for reuse.
    #[allow(clippy::vec_box)]
    spare: Vec<Box<Page>>,
    windows: FxHashSet<u64>,
}

/// Each word of [`Page::known`] that a range touches, with its bits there.
fn masks(range: &Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (range.start / 64..range.end.div_ceil(64)).map(|word| {
        let (below, above) = (range.start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(range.end));
        (word, u64::MAX << below & u64::MAX >> above)
    })
}

impl Page {
    /// Takes in some bytes, and gives the range of them from the first that a replay lacks to the last.
    fn update(&mut self, at: usize, bytes: &[u8]) -> Range<usize> {
        let mut lacking = at..at + bytes.len();
        let has = |part: &Range<usize>| {
            masks(part).all(|(word, mask)| self.known[word] & mask == mask)
                && self.bytes[part.clone()] == bytes[part.start - at..part.end - at]
        };
        for step in [bytes.len(), 256, 16] {
            while lacking.len() >= step && has(&(lacking.start..lacking.start + step)) {
                lacking.start += step;
            }
            while lacking.len() > step && has(&(lacking.end - step..lacking.end)) {
                lacking.end -= step;
            }
        }
        self.bytes[lacking.clone()].copy_from_slice(&bytes[lacking.start - at..lacking.end - at]);
        masks(&lacking).for_each(|(word, mask)| self.known[word] |= mask);
        lacking
    }
}

impl ClientMirror {
    pub fn forget(&mut self) {
        self.spare.extend(self.pages.drain().map(|(_, page)| page));
    }

    /// An array now starts here. A replay mirrors each window apart, from the first pointer into it.
    pub fn pointed_at(&mut self, address: u64) {
        if self.windows.insert(address / CLIENT_WINDOW) {
            self.forget();
        }
    }

    /// Gives `lacking` each run of these bytes that has to be recorded, as positions in them.
    pub fn update(&mut self, address: u64, bytes: &[u8], mut lacking: impl FnMut(Range<usize>)) {
        let (mut done, mut run) = (0, 0..0);
        while done < bytes.len() {
            if self.pages.len() >= MAX_PAGES {
                self.forget();
            }
            let (number, at) = ((address + done as u64) / PAGE as u64, (address as usize + done) % PAGE);
            let fresh = || {
                let mut page =
                    self.spare.pop().unwrap_or_else(|| Box::new(Page { bytes: [0; PAGE], known: [0; PAGE / 64] }));
                page.known.fill(0);
                page
            };
            let part = &bytes[done..bytes.len().min(done + PAGE - at)];
            let found = self.pages.entry(number).or_insert_with(fresh).update(at, part);
            let found = done + found.start - at..done + found.end - at;
            if found.start != run.end {
                Some(std::mem::replace(&mut run, found.clone())).filter(|run| !run.is_empty()).map(&mut lacking);
            }
            (run.end, done) = (found.end, done + part.len());
        }
        Some(run).filter(|run| !run.is_empty()).map(lacking);
    }
}

#[test]
fn a_replay_always_has_what_a_draw_reads_and_gets_it_once() {
    const BASE: u64 = 0x7000_0123;
    let (mut memory, mut replayed, mut mirror) = (vec![1u8; 5 * PAGE], vec![0u8; 5 * PAGE], ClientMirror::default());
    let mut state = 1usize;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % below
    };
    for _ in 0..3000 {
        memory[random(5 * PAGE)] = random(256) as u8;
        let (start, longest) = (random(3 * PAGE), [100, 2 * PAGE][random(2)]);
        let span = start..start + random(longest);
        let (address, bytes) = (BASE + start as u64, &memory[span.clone()]);
        mirror.update(address, bytes, |run| replayed[start..][run.clone()].copy_from_slice(&bytes[run]));
        assert_eq!(&replayed[span], bytes);
        mirror.update(address, bytes, |run| panic!("{run:?} again"));
    }
}
