//! A `.reel` whose checksums and compression are sound, whatever it holds.

#![no_main]

use glreel_fuzz::{file_of, parts, seeds, walk};
use glreel_stream::Reel;

libfuzzer_sys::fuzz_target!(init: seeds::reel(), |input: &[u8]| {
    if let Ok(reel) = Reel::from_file(file_of(&parts::seal(input))) {
        walk(&reel);
    }
});
