//! A capture of each format version that was ever written still opens whole, and replays.

use crate::support::command::run;
use crate::support::glreel;

/// Each sample in `fixtures/formats`, and the frames and calls of each of its processes.
const SAMPLES: [(u32, &[(u64, u64)]); 1] = [(1, &[(3, 265), (3, 25), (3, 72), (3, 605), (3, 174), (2, 310)])];

#[test]
fn every_version_has_a_sample_that_replays() {
    assert!(SAMPLES.iter().map(|sample| sample.0).eq(1..=glreel_stream::FORMAT_VERSION));
    for (version, processes) in SAMPLES {
        let path = format!("{}/fixtures/formats/{version}.reel", env!("CARGO_MANIFEST_DIR"));
        run(glreel("info").args([&path, "--verify"])).expect_status(0);
        for (process, &(frames, calls)) in processes.iter().enumerate() {
            let replayed =
                run(glreel("replay").args([&path, "--json", "--process", &process.to_string()])).expect_status(0);
            let report: serde_json::Value = serde_json::from_str(&replayed.stdout).unwrap();
            assert_eq!((report["frames"].as_u64(), report["calls"].as_u64()), (Some(frames), Some(calls)));
        }
    }
}

/// They hold the same scene as the main process of `1.reel`, in records that only a cut or an import has.
#[test]
fn the_samples_of_a_cut_and_an_import_draw_what_the_capture_does() {
    let sample = |name| format!("{}/fixtures/formats/{name}.reel", env!("CARGO_MANIFEST_DIR"));
    for (name, frames, count) in [("1-cut", "0,2", "2 equal"), ("1-imported", "0-2", "3 equal")] {
        run(glreel("info").args([&sample(name), "--verify"])).expect_status(0);
        let compared = run(glreel("diff").args([&sample("1"), &sample(name), "--frames", frames])).expect_status(0);
        assert!(compared.stdout.contains(count), "{}", compared.stdout);
    }
}
