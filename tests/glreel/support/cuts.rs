//! Cuts a fixture's capture at calls spread over its run, and compares the rest of the run with what it drew.

use std::path::Path;

use glreel_stream::{Place, Reel};

use super::{Capture, Driver, command::run, file_names, pictures::assert_same_picture};

/// How often each fixture is cut. `GLREEL_TEST_CUTS` can ask for more.
const CUTS: usize = 6;

/// The place of each call that belongs to a whole frame.
fn places(capture: &Capture) -> Vec<Place> {
    let reel = Reel::open(capture.path()).unwrap();
    let process = &reel.processes()[reel.main_process().unwrap()];
    let (mut records, mut places) = (process.records().skip_bulk_data(), Vec::new());
    while let Some(record) = records.next_record().unwrap() {
        places.extend(record.function().map(|_| record.place()).filter(|place| place.frame.0 < process.frames()));
    }
    places
}

pub fn check(capture: &Capture, truth: &Path) {
    let count = std::env::var("GLREEL_TEST_CUTS").map_or(CUTS, |count| count.parse().unwrap());
    check_on(&[Driver::default(), Driver::strict()], count, capture, truth);
}

/// Each driver makes a cut in turn, and the next one replays it.
pub fn check_on(drivers: &[Driver], count: usize, capture: &Capture, truth: &Path) {
    let places = places(capture);
    // Steps of the golden ratio fall evenly, and at no fixed point of a frame.
    for step in 1..=count.min(places.len()) {
        let place = places[((step as f64 * 0.618_034).fract() * places.len() as f64) as usize];
        let [cutter, replayer] = [step, step + 1].map(|turn| &drivers[turn % drivers.len()]);
        let (cut, frames, call) = (Capture::empty(), format!("{}-last", place.frame), place.call.to_string());
        let options = ["--frames", &frames, "--from-call", &call, "-o"];
        run(cutter.glreel("cut").arg(capture.path()).args(options).arg(cut.path())).expect_status(0);
        let (replayed, rest) =
            (cut.replay_on(replayer, &[]), file_names(truth, "frame-").split_off(place.frame.0 as usize));
        assert_eq!(file_names(replayed.path(), "frame-").len(), rest.len(), "cut at call {call}");
        for name in rest {
            assert_same_picture(&truth.join(&name), &replayed.path().join(name.replace(".ppm", ".png")));
        }
    }
}
