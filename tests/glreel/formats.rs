//! A capture of each format version that was ever written still opens whole, and replays.

use crate::{support::command::run, support::glreel};

/// Each sample in `fixtures/formats`, and the frames and calls of each of its processes.
const SAMPLES: [(u32, &[(u64, u64)]); 2] =
    [(1, &[(3, 265), (3, 25), (3, 72), (3, 605), (3, 174), (2, 310)]), (2, &[(5, 397), (4, 330), (3, 77), (3, 80)])];

fn sample(name: &str) -> String {
    format!("{}/fixtures/formats/{name}.reel", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn every_version_has_a_sample_that_replays() {
    assert!(SAMPLES.iter().map(|sample| sample.0).eq(1..=glreel_stream::FORMAT_VERSION));
    for (version, processes) in SAMPLES {
        let path = sample(&version.to_string());
        run(glreel("info").args([&path, "--verify"])).expect_status(0);
        for (process, &(frames, calls)) in processes.iter().enumerate() {
            let replayed =
                run(glreel("replay").args([&path, "--json", "--process", &process.to_string()])).expect_status(0);
            let report: serde_json::Value = serde_json::from_str(&replayed.stdout).unwrap();
            assert_eq!((report["frames"].as_u64(), report["calls"].as_u64()), (Some(frames), Some(calls)));
        }
    }
}

/// They hold the same scene as the main process of their version's capture, in records that only they have.
#[test]
fn the_samples_of_a_cut_and_an_import_draw_what_the_capture_does() {
    for (capture, name, frames, count) in [
        ("1", "1-cut", "0,2", "2 equal"),
        ("1", "1-imported", "0-2", "3 equal"),
        ("2", "2-cut", "1,3", "2 equal"),
        ("2", "2-imported", "0-4", "5 equal"),
    ] {
        run(glreel("info").args([&sample(name), "--verify"])).expect_status(0);
        let compared = run(glreel("diff").args([&sample(capture), &sample(name), "--frames", frames])).expect_status(0);
        assert!(compared.stdout.contains(count), "{}", compared.stdout);
    }
}

#[test]
fn the_sample_of_a_cut_with_warnings_keeps_their_kind() {
    let replayed = run(glreel("replay").args([&sample("2-inherited"), "--json"])).expect_status(1);
    let report: serde_json::Value = serde_json::from_str(&replayed.stdout).unwrap();
    let first = &report["diagnostics"][0];
    assert_eq!((first["kind"].as_str(), first["function"].as_str()), (Some("legacy"), Some("glBegin")));
}
