//! A program that swaps a window which it never draws to is judged by the framebuffer that it does draw to.

use crate::support::command::run;
use crate::support::{Capture, Program, file_names, glreel, new_folder, pictures};

const SAID: &str = "never drawn to";

fn captured(seed: &str) -> Capture {
    Program::scene("only_a_framebuffer_is_drawn_to").env("FIXTURE_SEED", seed).capture().0
}

#[test]
fn replay_writes_the_framebuffer_beside_the_window() {
    let program = Program::scene("only_a_framebuffer_is_drawn_to").env("FIXTURE_SEED", "0");
    let ((truth, _), (capture, _), cut, out) =
        (program.run_natively(), program.capture(), Capture::empty(), new_folder());
    run(glreel("cut").arg(capture.path()).args(["--frames", "2", "-o"]).arg(cut.path())).expect_status(0);
    for (file, first) in [(&capture, 0), (&cut, 2)] {
        let replayed = run(glreel("replay").arg(file.path()).arg("--out").arg(out.path())).expect_status(0);
        assert!(replayed.stderr.contains(SAID), "{}", replayed.stderr);
        let (written, wanted) = (file_names(out.path(), "framebuffer-"), file_names(truth.path(), "frame-"));
        assert_eq!(written.len(), wanted.len() - first);
        for (wanted, written) in wanted[first..].iter().zip(written) {
            pictures::assert_same_picture(&truth.path().join(wanted), &out.path().join(written));
        }
    }
}

#[test]
fn diff_and_test_see_a_change_in_it() {
    let (first, second) = (captured("0"), captured("1"));
    let folders = [first.replay(&[]), second.replay(&[])];
    let [one, other] = folders.each_ref().map(|folder| folder.path().to_owned());
    run(glreel("diff").arg(first.path()).arg(&one)).expect_status(0);
    for sides in [[first.path(), second.path()], [one, other]] {
        let compared = run(glreel("diff").args(sides)).expect_status(1);
        assert!(compared.stdout.contains("1 equal"), "{}", compared.stdout);
    }

    let suite = first.path().with_file_name("suite.toml");
    std::fs::write(&suite, "captures = ['*.reel']").unwrap();
    assert!(run(glreel("test").arg(&suite).arg("--bless")).expect_status(0).stdout.contains(SAID));
    run(glreel("test").arg(&suite)).expect_status(0);
    std::fs::copy(second.path(), first.path()).unwrap();
    run(glreel("test").arg(&suite)).expect_status(1);
}

#[test]
fn the_undefined_contents_of_the_window_get_no_digest() {
    let told = run(glreel("info").arg(captured("0").path()).arg("--json")).expect_status(0);
    assert!(told.stdout.contains(r#""digests": 0"#), "{}", told.stdout);
}
