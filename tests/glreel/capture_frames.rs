//! `capture --frames` and its like give just the wanted frames, and lose nothing when they cannot.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::{fs, time::Duration};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::command::{Finished, GLREEL, guarded, run};
use crate::support::{Capture, Program, c_fixture, file_names, glreel, pictures, xvfb::Xvfb};

fn files_beside(capture: &Capture) -> Vec<String> {
    file_names(capture.path().parent().unwrap(), "")
}

fn frame_names(frames: &[u32]) -> Vec<String> {
    frames.iter().map(|frame| format!("frame-{frame:06}.png")).collect()
}

fn capture_scene(capture: &Capture, options: &[&str], scene: &str) -> Finished {
    run(glreel("capture").args(options).arg("-o").arg(capture.path()).arg(c_fixture("scenes")).arg(scene))
}

/// Returns what `capture` told. Each of `files` is the frames that one file has.
#[track_caller]
fn assert_gives_files(program: &Program, options: &[&str], files: &[&[u32]]) -> String {
    let ((truth, _), (capture, finished)) = (program.run_natively(), program.capture_with(options));
    let own_names = files[1..].iter().map(|frames| format!("scene.frame-{}.reel", frames[0]));
    let names = Vec::from_iter(["scene.reel".to_owned()].into_iter().chain(own_names));
    assert_eq!(files_beside(&capture).len(), names.len());
    for (name, frames) in names.iter().zip(files) {
        let replayed = Capture::holding(&fs::read(capture.path().with_file_name(name)).unwrap()).replay(&[]);
        assert_eq!(file_names(replayed.path(), ""), frame_names(frames), "{options:?}");
        for name in frame_names(frames) {
            pictures::assert_same_picture(&truth.path().join(&name).with_extension("ppm"), &replayed.path().join(name));
        }
    }
    finished.stderr
}

#[track_caller]
fn assert_gives(program: &Program, options: &[&str], frames: &[u32]) -> String {
    assert_gives_files(program, options, &[frames])
}

#[test]
fn chosen_frames_are_verified_against_the_program() {
    for (range, frames) in [("1", &[1][..]), ("last", &[2]), ("0,2", &[0, 2]), ("0,last", &[0, 2]), ("1-last", &[1, 2])]
    {
        let told = assert_gives(&Program::scene("plain"), &["--frames", range], frames);
        assert!(told.contains("verified against the program's own pixels"), "{told}");
    }
}

#[test]
fn programs_that_never_swap_have_frames_too() {
    assert_gives(&Program::scene("never_swaps_but_reads"), &["--frames", "1"], &[1]);
    let told = assert_gives(&Program::scene("never_swaps_but_finishes"), &["--frames=1", "--frame-end=finish"], &[1]);
    assert!(told.contains("neither showed nor read back pixels"), "{told}");
}

#[test]
fn the_program_keeps_its_status_and_its_mapped_buffers() {
    assert_gives(&Program::scene("exits_with_seven").ends_with(7), &["--frames", "0"], &[0]);
    assert_gives(&Program::scene("map_coherent"), &["--frames", "0"], &[0]);
}

#[test]
fn a_marker_an_error_and_a_crash_choose_frames() {
    let program = Program::scene("marker_and_errors");
    for (options, frames) in
        [(&["--trigger"][..], &[2][..]), (&["--trigger", "--trigger-frames=2"], &[2, 3]), (&["--on-error"], &[5])]
    {
        let told = assert_gives(&program, options, frames);
        assert!(told.contains("verified against the program's own pixels"), "{told}");
        assert_eq!(told.contains("(glLineWidth, frame 5)"), options.contains(&"--on-error"), "{told}");
    }
    assert_gives_files(&program, &["--on-error", "--last=1"], &[&[1, 2], &[4, 5]]);
    assert_gives(&Program::scene("ends_by_sigkill").ends_with(128 + 9), &["--last=2"], &[1, 2]);
    let told = capture_scene(&Capture::empty(), &["--on-error"], "plain").expect_status(2).stderr;
    assert!(told.contains("no call raised a GL error"), "{told}");
}

#[test]
fn a_program_that_ends_early_gives_what_there_is() {
    let capture = Capture::empty();
    let told = capture_scene(&capture, &["--frames", "2-9"], "plain").expect_status(1).stderr;
    assert!(told.contains("ended before the last wanted frame"), "{told}");
    assert_eq!(file_names(capture.replay(&[]).path(), ""), frame_names(&[2]));
}

#[test]
fn with_nothing_to_cut_no_earlier_file_is_lost() {
    for (options, cause) in
        [(&["--frames", "9"][..], "ended before any wanted frame"), (&["--trigger"], "no frame was chosen")]
    {
        let capture = Capture::empty();
        fs::write(capture.path(), "earlier").unwrap();
        let told = capture_scene(&capture, options, "plain").expect_status(2).stderr;
        assert!(told.contains(cause), "{told}");
        assert_eq!((fs::read(capture.path()).unwrap(), files_beside(&capture).len()), (b"earlier".to_vec(), 1));
    }
}

/// The run is long enough for the first takes to be dropped.
#[test]
fn frames_from_deep_in_a_run_need_none_of_its_calls() {
    let program = Program::scene("long_run").env("FRAMES", "6000").ends_with(3);
    let (truth, _) = program.run_natively();
    for (option, frames) in [("--frames=5998", &[5998][..]), ("--on-error", &[5998]), ("--last=2", &[5998, 5999])] {
        let (capture, finished) = program.capture_with(&[option]);
        assert!(finished.stderr.contains("is verified against the program's own pixels"), "{}", finished.stderr);
        let in_file = run(glreel("calls").arg(capture.path()).arg("--set-up")).stdout.lines().count();
        assert!(in_file < 1000, "{in_file} calls");
        let replayed = capture.replay(&[]);
        assert_eq!(file_names(replayed.path(), ""), frame_names(frames));
        for (frame, name) in frames.iter().zip(frame_names(frames)) {
            let drawn = truth.path().join(format!("frame-{:06}.ppm", frame - 5997));
            pictures::assert_same_picture(&drawn, &replayed.path().join(name));
        }
    }
}

#[test]
fn calls_keep_their_numbers_though_most_were_never_recorded() {
    let program = Program::scene("marker_and_errors");
    let calls = |capture: Capture| run(glreel("calls").arg(capture.path()).args(["--frames", "2"])).stdout;
    let (whole, chosen) =
        (calls(program.capture_with(&["--no-digests"]).0), calls(program.capture_with(&["--trigger"]).0));
    assert!(whole.lines().count() > 50);
    assert!(whole.lines().all(|line| chosen.contains(line)), "{whole}\n{chosen}");
}

/// The second frame adds to what the first left in the accumulation buffer, which no snapshot can read.
#[test]
fn a_file_that_fails_its_check_is_kept_and_says_so() {
    let (program, capture) = (Program::scene("accumulation_buffer").windowed(), Capture::empty());
    fs::write(capture.path(), "earlier").unwrap();
    let told = program.env("FIXTURE_TRIGGER", "1").env("FIXTURE_TRUTH", capture.path().parent().unwrap());
    let told = told.capture_into(&capture, &["--trigger"]).expect_status(1).stderr;
    assert!(told.contains("does not restore the accumulation buffer") && told.contains("may not be what"), "{told}");
    assert_eq!(fs::read(capture.path()).unwrap(), b"earlier");
    let replayed = run(glreel("replay").arg(capture.path().with_extension("cut.reel"))).expect_status(1);
    assert!(replayed.stderr.contains("it failed its check"), "{}", replayed.stderr);
}

#[test]
fn a_program_with_no_gl_leaves_no_file() {
    let capture = Capture::empty();
    run(glreel("capture").args(["--frames", "0", "-o"]).arg(capture.path()).arg("true")).expect_status(2);
    assert_eq!(files_beside(&capture), [""; 0]);
}

/// A capture of a program that draws when it is told to.
struct Paced {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    stderr: Lines<BufReader<ChildStderr>>,
}

impl Paced {
    fn start(capture: &Capture, option: &str) -> Self {
        Self::start_as(guarded(GLREEL), capture, option)
    }

    fn start_as(mut command: Command, capture: &Capture, option: &str) -> Self {
        command.args(["capture", option, "-o"]).arg(capture.path()).arg(c_fixture("scenes")).arg("frame_for_each_line");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, stdout: BufReader::new(stdout).lines(), stderr: BufReader::new(stderr).lines() }
    }

    /// Returns the frame's number, having checked that the program got its GL error.
    fn draw(&mut self) -> u32 {
        writeln!(self.child.stdin.as_ref().unwrap()).unwrap();
        self.stdout.next().unwrap().unwrap().strip_suffix(" 0x501").unwrap().parse().unwrap()
    }

    /// Returns the rest of the line.
    fn wait_for(&mut self, words: &str) -> String {
        self.stderr.find_map(|line| Some(line.unwrap().split_once(words)?.1.to_owned())).expect(words)
    }

    fn end(mut self) {
        assert!(self.child.wait().unwrap().success(), "{:?}", Vec::from_iter(self.stderr));
    }
}

#[test]
fn the_cut_is_there_while_the_program_runs_on() {
    let capture = Capture::empty();
    let mut paced = Paced::start(&capture, "--frames=1");
    assert_eq!([paced.draw(), paced.draw(), paced.draw()], [0, 1, 2]);
    paced.wait_for("wrote ");
    assert_eq!(file_names(capture.replay(&["--verify"]).path(), ""), frame_names(&[1]));
    assert_eq!(paced.draw(), 3);
    paced.end();
    assert_eq!(files_beside(&capture), ["scene.reel"]);
}

#[test]
fn each_trigger_keeps_the_next_whole_frame() {
    let (capture, server) = (Capture::empty(), Xvfb::start());
    let on_server = |mut command: Command| {
        command.env("DISPLAY", &server.display);
        command
    };
    let press =
        |x: &str| drop(run(on_server(guarded("xdotool")).args(["mousemove", x, "9", "key", "F12"])).expect_status(0));
    let mut paced = Paced::start_as(on_server(guarded(GLREEL)), &capture, "--trigger");
    let number = paced.wait_for("F12 in the program's window, or run: glreel trigger ");
    let ways: [&dyn Fn(); 3] = [
        &|| kill_process(Pid::from_raw(number.parse().unwrap()).unwrap(), Signal::USR1).unwrap(),
        &|| drop(run(glreel("trigger").arg(&number)).expect_status(0)),
        &|| press("9"),
    ];
    // Nothing tells when a trigger has been passed on, so there must be frames to come for a while.
    let draw_on =
        |paced: &mut Paced| (0..6).map(|_| (std::thread::sleep(Duration::from_millis(150)), paced.draw()).1).last();
    for trigger in ways {
        let before = paced.draw();
        trigger();
        let last = draw_on(&mut paced).unwrap();
        let frame: u32 = paced.wait_for("keeping frame ").parse().unwrap();
        assert!((before + 2..=last).contains(&frame), "{frame} after {before}");
        let written = paced.wait_for("wrote ");
        let file = Capture::holding(&fs::read(written.split_once(": ").unwrap().0).unwrap());
        assert_eq!(file_names(file.replay(&["--verify"]).path(), ""), frame_names(&[frame]));
    }
    // This is beside the program's window.
    press("400");
    draw_on(&mut paced);
    paced.end();
    assert_eq!(files_beside(&capture).len(), 3);
    assert!(run(glreel("trigger").arg(number)).expect_status(2).stderr.contains("no such capture is waiting"));
}
