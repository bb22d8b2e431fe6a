//! The stream of an apitrace file or, if the input starts as one does, a whole file of Snappy blocks.

#![no_main]

use glreel_fuzz::{file_of, seeds, walk};
use glreel_import::{Error, Options, convert, script::snappy};
use glreel_stream::Reel;

libfuzzer_sys::fuzz_target!(init: seeds::trace(), |input: &[u8]| {
    let trace = if input.starts_with(b"at") { file_of(input) } else { file_of(&snappy(input)) };
    let (mut converted, mut options) = (Vec::new(), Options::default());
    options.like_apitrace = input.len().is_multiple_of(8);
    match convert(&trace, &mut converted, options, &|_| {}) {
        Err(error) => assert!(!matches!(error, Error::Write(_)), "{error}"),
        // Whatever was converted has to read back whole.
        Ok(()) => {
            let reel = Reel::from_file(file_of(&converted)).unwrap();
            let mut records = reel.processes()[0].records();
            while records.next_record().unwrap().is_some() {}
            assert!(reel.damage().is_none());
            walk(&reel);
        }
    }
});
