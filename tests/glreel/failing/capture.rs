//! A capture whose disk fills, whose collector is killed, or whose program is.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::{os::unix::fs::MetadataExt, path::Path};
use std::{thread, time::Duration};

use glreel_stream::{Record, Reel};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, kill_process_group, prlimit};

use super::{EARLIER, Machine, Started, files_in, hanging_in};
use crate::support::command::run;

pub(super) const CAPTURE: &str = "capture -o out/new.reel ./scenes upload_for_each_byte";
/// At 64 KiB each, these frames are more than a ring holds.
pub(super) const MANY_FRAMES: usize = 300;

pub(super) struct Recording {
    pub(super) glreel: Started,
    pub(super) program: Pid,
    pub(super) presented: Lines<BufReader<ChildStdout>>,
}

impl Recording {
    pub(super) fn start(command: &mut Command) -> Self {
        let mut glreel = Started::new(command.stdin(Stdio::piped()));
        let mut presented = BufReader::new(glreel.child.stdout.take().unwrap()).lines();
        let program = Pid::from_raw(presented.next().unwrap().unwrap().parse().unwrap()).unwrap();
        Self { glreel, program, presented }
    }

    pub(super) fn ask_for(&self, frames: usize) {
        self.glreel.child.stdin.as_ref().unwrap().write_all(&vec![0; frames]).unwrap();
    }

    pub(super) fn draw(&mut self, frames: usize) {
        self.ask_for(frames);
        assert_eq!(self.presented.by_ref().take(frames).count(), frames);
    }

    fn draw_into_the_file(&mut self, frames: usize, file: &Path) {
        self.draw(frames);
        let is_there = || Reel::open(file).is_ok_and(|reel| reel.processes()[0].frames() == frames as u64);
        let mut looks = (0..6000).inspect(|_| thread::sleep(Duration::from_millis(10)));
        assert!(looks.any(|_| is_there()));
    }
}

/// Reads the whole file, and requires that each frame has its own upload.
#[track_caller]
pub(super) fn frames_in(file: &Path) -> usize {
    let reel = Reel::open(file).unwrap();
    let (mut records, mut frames, mut uploaded) = (reel.processes()[0].records(), 0, None);
    while let Some(record) = records.next_record().unwrap() {
        if let (Record::Call(call), Some("glBufferData")) = (&record, record.function()) {
            uploaded = Some((call.data(2).len(), u32::from_le_bytes(*call.data(2).first_chunk().unwrap())));
        }
        if record.place().ends_frame {
            assert_eq!(uploaded, Some((64 << 10, frames)));
            frames += 1;
        }
    }
    frames as usize
}

/// Requires that the capture is reported as cut short, and the file that it replaced is still there.
#[track_caller]
fn assert_unfinished(machine: &Machine) {
    let left = machine.left(CAPTURE);
    assert_eq!(Vec::from_iter(left.keys()), ["out/new.earlier.reel", "out/new.reel"]);
    assert_eq!(left["out/new.earlier.reel"], EARLIER);
    assert!(frames_in(&machine.path("out/new.reel")) >= 3);
    let told = run(&mut machine.glreel("replay out/new.reel")).expect_status(1).stderr;
    assert!(told.contains("only what comes before"), "{told}");
}

#[test]
fn the_program_runs_on_when_the_disk_fills() {
    let machine = Machine::bare();
    machine.put_earlier("out/new.reel");
    let mut recording = Recording::start(&mut machine.glreel(CAPTURE));
    recording.draw_into_the_file(3, &machine.path("out/new.reel"));
    prlimit(Some(recording.glreel.pid()), Resource::Fsize, Rlimit { current: Some(1 << 20), maximum: Some(1 << 20) })
        .unwrap();
    recording.draw(2 * MANY_FRAMES);
    let told = recording.glreel.wait_for("cannot write ");
    assert!(told.contains("File too large") && told.contains("new.earlier.reel"), "{told}");
    recording.draw(1);
    assert_eq!(recording.glreel.end().0.code(), Some(2));
    assert_unfinished(&machine);
}

#[test]
fn the_program_runs_on_when_the_collector_is_killed() {
    let machine = Machine::bare();
    machine.put_earlier("out/new.reel");
    let mut recording = Recording::start(&mut machine.glreel(CAPTURE));
    recording.draw_into_the_file(3, &machine.path("out/new.reel"));
    kill_process(recording.glreel.pid(), Signal::KILL).unwrap();
    recording.draw(MANY_FRAMES);
    recording.glreel.assert_dies_quietly_of(Signal::KILL, CAPTURE);
    assert_unfinished(&machine);
}

#[test]
fn a_signal_ends_the_program_and_finishes_the_file() {
    let machine = Machine::bare();
    type Send = fn(Pid, Signal) -> rustix::io::Result<()>;
    for (signal, send) in
        [(Signal::INT, kill_process_group as Send), (Signal::HUP, kill_process_group), (Signal::TERM, kill_process)]
    {
        machine.put_earlier("out/new.reel");
        let mut recording = Recording::start(&mut machine.glreel(CAPTURE));
        recording.draw(3);
        let _open_input = recording.glreel.child.stdin.take();
        send(recording.glreel.pid(), signal).unwrap();
        assert_eq!(recording.glreel.end().0.code(), Some(128 + signal.as_raw()));
        assert_eq!(Vec::from_iter(machine.left(CAPTURE).into_keys()), ["out/new.reel"]);
        assert_eq!(frames_in(&machine.path("out/new.reel")), 3);
        assert!(Reel::open(machine.path("out/new.reel")).unwrap().damage().is_none());
    }
}

#[test]
fn ctrl_c_during_the_check_ends_only_the_program() {
    let (machine, words) = (Machine::bare(), CAPTURE.replace("-o", "--frames 1 -o"));
    let mut recording = Recording::start(hanging_in("check", &mut machine.glreel(&words)));
    recording.draw(3);
    let verifier = Pid::from_raw(recording.glreel.wait_for("stalled ").parse().unwrap()).unwrap();
    kill_process_group(recording.glreel.pid(), Signal::INT).unwrap();
    kill_process(verifier, Signal::USR2).unwrap();
    let (_, told) = recording.glreel.end();
    assert!(told.contains("verified against the program's own pixels"), "{told}");
    assert_eq!(Vec::from_iter(machine.left(&words).into_keys()), ["out/new.reel"]);
}

#[test]
fn nothing_else_writes_the_output_of_a_running_capture() {
    let machine = Machine::with_inputs();
    std::os::unix::fs::symlink("out/new.reel", machine.path("link.reel")).unwrap();
    std::os::unix::fs::symlink("out", machine.path("folder")).unwrap();
    let assert_refused = |words: &str| {
        let told = run(&mut machine.glreel(words)).expect_status(2).stderr;
        assert!(told.contains("new.reel: another glreel is writing it"), "{words}: {told}");
    };
    for options in ["", "--frames 2"] {
        // The program has made no GL call, so no file has the name yet.
        let waiting = "sh -c 'echo $$; read _; exec ./scenes upload_for_each_byte'";
        let mut first = Recording::start(&mut machine.glreel(&format!("capture {options} -o out/new.reel {waiting}")));
        for rival in
            ["-o out/new.reel", "-o link.reel", "--frames 0 -o folder/new.reel", "--trigger -o tmp/../out/new.reel"]
        {
            assert_refused(&format!("capture {rival} ./scenes plain"));
        }
        assert_eq!(files_in(&machine.path("out")).len(), 0);
        first.glreel.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        first.presented.next();
        first.draw(3);
        assert_refused("cut in.reel --frames 1 -o out/new.reel");
        assert_refused("import in.trace -o out/new.reel");
        assert_refused("profile in.reel --csv out/new.reel");
        assert!(first.glreel.end().0.success());
        assert_eq!(Vec::from_iter(machine.left(options).into_keys()), ["out/new.reel"]);
        let frames = Reel::open(machine.path("out/new.reel")).unwrap().processes()[0].frame_numbers();
        assert_eq!(frames.last().unwrap().end, 3);
        fs::remove_file(machine.path("out/new.reel")).unwrap();
    }

    // The program lives on, and must not keep the name.
    let mut killed = Recording::start(&mut machine.glreel(CAPTURE));
    let _open_input = killed.glreel.child.stdin.take();
    kill_process(killed.glreel.pid(), Signal::KILL).unwrap();
    killed.glreel.child.wait().unwrap();
    run(&mut machine.glreel("capture -o link.reel ./scenes plain")).expect_status(0);
    assert!(machine.path("link.reel").is_symlink() && machine.path("out/new.reel").exists());
}

#[test]
fn a_program_that_limits_its_own_files_is_not_killed_for_ours() {
    let machine = Machine::bare();
    let words = "capture -o out/new.reel sh -c 'prlimit --fsize=0 ./scenes plain && ./scenes plain'";
    run(&mut machine.glreel(words)).expect_status(0);
}

#[test]
fn the_library_and_the_ring_are_private() {
    let machine = Machine::bare();
    let mut recording = Recording::start(&mut machine.glreel_under("sh -c 'umask 0; exec \"$@\"' sh", CAPTURE));
    recording.draw(1);
    let files = files_in(&machine.path("tmp"));
    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o7777;
    assert!(files.iter().any(|file| file.ends_with("libglreel.so")));
    files.iter().for_each(|file| assert_eq!((mode(file.parent().unwrap()), mode(file)), (0o700, 0o600), "{file:?}"));
    // The ring has no name by which anyone could open it.
    let maps = fs::read_to_string(format!("/proc/{}/maps", recording.program.as_raw_pid())).unwrap();
    assert!(maps.contains("/memfd:glreel-ring (deleted)"), "{maps}");
    assert!(recording.glreel.end().0.success());
}

fn kill_at_a_moment(machine: &Machine, seed: u64) {
    let random = (seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    let (frames_before, delay) = (1 + random as usize % 4, Duration::from_micros(random / 4 % 1000));
    let mut recording = Recording::start(&mut machine.glreel(CAPTURE));
    recording.ask_for(4000);
    let mut presented = recording.presented.by_ref().take(frames_before).count();
    thread::sleep(delay);
    kill_process(recording.program, Signal::KILL).unwrap();
    presented += recording.presented.count();
    let (status, told) = recording.glreel.end();
    assert_eq!(status.code(), Some(128 + 9), "seed {seed}: {told}");

    let file = machine.path("out/new.reel");
    assert!(Reel::open(&file).unwrap().damage().is_none(), "seed {seed}");
    // A swap is recorded before it happens, and so before the program can speak of it.
    let held = frames_in(&file);
    assert!((presented..=presented + 1).contains(&held), "seed {seed}: {held} frames of {presented}");
    assert_eq!(machine.left(CAPTURE).len(), 1);
}

#[test]
fn a_program_killed_at_200_moments_loses_no_frame() {
    thread::scope(|scope| {
        for seeds in [0..100, 100..200] {
            let machine = Machine::bare();
            scope.spawn(move || seeds.for_each(|seed| kill_at_a_moment(&machine, seed)));
        }
    });
}
