//! What users type for `--frames`, `--frame-end` and the call sets of `retrace`.

#![no_main]

use std::hint::black_box;

use glreel_session::retrace::CallSet;
use glreel_stream::{FrameEnd, FrameSet, Place, Record};

libfuzzer_sys::fuzz_target!(init: glreel_fuzz::seeds::ranges(), |text: &str| {
    if let Ok(end) = text.parse::<FrameEnd>() {
        assert_eq!(end.to_string().parse::<FrameEnd>().unwrap(), end);
    }
    let present = [0..4, 7..10, 1 << 63..u64::MAX];
    if let Ok(frames) = text.parse::<FrameSet>().and_then(|frames| frames.resolve(&present)) {
        black_box(frames.in_words());
        for (first, last) in frames.runs() {
            assert!(frames.contains(first) && frames.contains(last));
            assert!(present.iter().any(|held| held.contains(&first.0) && held.contains(&last.0)));
        }
    }
    // `@` names a file to read.
    if let Some(Ok(calls)) = (!text.contains('@')).then(|| text.parse::<CallSet>()) {
        for call in [0, 1, calls.last(), u64::MAX] {
            let mut place = Place::default();
            place.call.0 = call;
            black_box(calls.contains(&Record::Unknown { place, function: "glDrawArrays" }));
        }
    }
});
