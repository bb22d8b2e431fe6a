//! Capture under loads and at moments that take too long for every change. `make test-stress` runs these.

use std::{thread, time::Duration};

use glreel_stream::Reel;
use rustix::process::{Resource, Rlimit, Signal, kill_process, prlimit};

use super::Machine;
use super::capture::{CAPTURE, MANY_FRAMES, Recording, frames_in};
use crate::support::command::run;

/// The same numbers for the same `GLREEL_TEST_SEED`.
fn random_numbers() -> impl Iterator<Item = u64> {
    let seed = std::env::var("GLREEL_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    std::iter::successors(Some(seed), |last: &u64| Some(last.wrapping_mul(6364136223846793005).wrapping_add(1)))
        .map(|it| it >> 33)
}

#[test]
#[ignore = "it needs `make test-stress`"]
fn sixty_four_threads_with_their_own_contexts() {
    let machine = Machine::bare();
    for (options, verified) in [("--digests", "Verified 1280 digests"), ("--frames 600", "Verified 1 digest")] {
        run(&mut machine
            .glreel(&format!("capture {options} -o out/new.reel ./scenes threads_with_contexts_of_their_own")))
        .expect_status(0);
        let told = run(&mut machine.glreel("replay out/new.reel --verify")).expect_status(0).stdout;
        assert!(told.contains(verified), "{options}: {told}");
    }
}

#[test]
#[ignore = "it needs `make test-stress`"]
fn a_thousand_short_children() {
    let machine = Machine::bare();
    run(&mut machine.glreel("capture -o out/new.reel -- sh -c 'seq 1000 | xargs -P4 -I. ./scenes immediate_mode'"))
        .expect_status(0);
    let reel = Reel::open(machine.path("out/new.reel")).unwrap();
    assert_eq!(Vec::from_iter(reel.processes().iter().map(|process| process.frames())), [3; 1000]);
}

#[test]
#[ignore = "it needs `make test-stress`"]
fn a_collector_that_is_stopped_for_a_minute() {
    let machine = Machine::bare();
    let mut recording = Recording::start(&mut machine.glreel(CAPTURE));
    let collector = recording.glreel.pid();
    recording.draw(3);
    kill_process(collector, Signal::STOP).unwrap();
    // The program runs on for as long as its ring has room.
    recording.draw(MANY_FRAMES / 4);
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_secs(60));
            kill_process(collector, Signal::CONT).unwrap();
        });
        recording.draw(MANY_FRAMES);
    });
    assert!(recording.glreel.end().0.success());
    assert_eq!(frames_in(&machine.path("out/new.reel")), 3 + MANY_FRAMES / 4 + MANY_FRAMES);
}

#[test]
#[ignore = "it needs `make test-stress`"]
fn a_full_disk_during_a_snapshot() {
    for room in random_numbers().take(10).map(|number| Some(number % 60_000)) {
        let machine = Machine::bare();
        let mut recording = Recording::start(&mut machine.glreel(&CAPTURE.replace("-o", "--trigger -o")));
        recording.draw(3);
        prlimit(Some(recording.glreel.pid()), Resource::Fsize, Rlimit { current: room, maximum: room }).unwrap();
        kill_process(recording.glreel.pid(), Signal::USR1).unwrap();
        thread::sleep(Duration::from_millis(100));
        recording.draw(MANY_FRAMES);
        let (status, told) = recording.glreel.end();
        assert!(!status.success() && told.contains("File too large"), "{room:?}: {told}");
        assert_eq!(machine.left(CAPTURE).len(), 0, "{room:?}");
    }
}

#[test]
#[ignore = "it needs `make test-stress`"]
fn a_kill_at_two_hundred_moments_of_last() {
    for delay in random_numbers().take(200).map(|number| Duration::from_micros(number % 700_000)) {
        let machine = Machine::bare();
        let mut recording = Recording::start(&mut machine.glreel(&CAPTURE.replace("-o", "--last 2 -o")));
        recording.draw(3);
        recording.ask_for(20_000);
        thread::sleep(delay);
        kill_process(recording.program, Signal::KILL).unwrap();
        let presented = 3 + recording.presented.by_ref().count() as u64;
        let (status, told) = recording.glreel.end();
        assert!(status.code() == Some(128 + 9) && told.contains("is verified"), "{delay:?}: {told}");
        // A swap is recorded before the program can say that it has happened.
        let frames = Reel::open(machine.path("out/new.reel")).unwrap().processes()[0].frame_numbers();
        assert!(
            [presented, presented + 1].iter().any(|&end| frames[0] == (end - 2..end)),
            "{delay:?}: {frames:?} of {presented}"
        );
    }
}
