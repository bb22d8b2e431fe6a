//! Whatever a command gives from a checkpoint, it has to be what it gives from the start.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::explain::captured;
use crate::support::checkpoints::{RESUMED, keeping_in};
use crate::support::command::{Finished, run};
use crate::support::{Capture, Driver, new_folder};

/// Each frame adds to the red of the one before, so a frame that is lost or repeated shows. Frame 0 has a GL error, a gap,
/// and a texture that is deleted while it is attached.
fn accumulating(frames: usize, step: u8) -> Capture {
    let opening = format!(
        r#"context 1
        window 1 1x1
        current 1 on 1
        glGenTextures(1, [7])
        glBindTexture(GL_TEXTURE_2D, 7)
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
        glGenFramebuffers(1, [3])
        glBindFramebuffer(GL_FRAMEBUFFER, 3)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 7, 0)
        glClearBufferfv(GL_COLOR, 0, [0, 1, 0, 1])
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glDeleteTextures(1, [7])
        {{"event": "gap", "command": "glOdd", "reason": "it is odd", "advice": "avoid it"}}
        glEnable(GL_BLEND)
        glBlendFunc(GL_ONE, GL_ONE)
        glColor3ub({step}, 0, 0)"#
    );
    let frame = "\nglLineWidth(-1) ! GL_INVALID_VALUE\nglRecti(-1, -1, 1, 1)\nswap 1";
    Capture::scripted(&(opening + &frame.repeat(frames)))
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = Path::new(path.file_name().unwrap());
        match path.is_dir() {
            true => files.extend(files_in(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes))),
            false => drop(files.insert(name.to_owned(), fs::read(&path).unwrap())),
        }
    }
    files
}

/// Runs a command in a folder of its own, and gives what it wrote there.
fn outcome(driver: &Driver, capture: &Capture, line: &str) -> (Finished, BTreeMap<PathBuf, Vec<u8>>) {
    let (folder, mut words) = (new_folder(), line.split(' '));
    let finished = run(driver.glreel(words.next().unwrap()).arg(capture.path()).args(words).current_dir(folder.path()));
    (finished, files_in(folder.path()))
}

struct Cache(TempDir);

impl Cache {
    fn new() -> Self {
        Self(new_folder())
    }

    fn driver(&self) -> Driver {
        keeping_in(Driver::default(), self.0.path())
    }

    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let all = files_in(self.0.path()).into_keys().filter(|path| path.extension().is_some_and(|it| it == extension));
        all.map(|path| self.0.path().join(path)).collect()
    }

    /// Requires the same result as with no cache, and gives the frame of the checkpoint that was used.
    #[track_caller]
    fn check(&self, driver: &Driver, capture: &Capture, line: &str) -> Option<u64> {
        let (expected, expected_files) = outcome(&driver.clone().with("GLREEL_CACHE_MIB", "0"), capture, line);
        let (actual, actual_files) = outcome(driver, capture, line);
        assert_ne!(expected.status.code(), Some(2), "{}", expected.stderr);
        let (notes, others): (Vec<_>, Vec<_>) = actual.stderr.lines().partition(|line| line.contains(RESUMED));
        assert_eq!((actual.status, &actual.stdout), (expected.status, &expected.stdout), "{line}");
        assert_eq!(others, Vec::from_iter(expected.stderr.lines()), "{line}");
        assert!(actual_files == expected_files, "{line} wrote other files");
        notes.last().map(|note| note.split([' ', ';']).find_map(|word| word.parse().ok()).unwrap())
    }

    #[track_caller]
    fn resumes_at(&self, capture: &Capture, line: &str) -> Option<u64> {
        self.check(&self.driver(), capture, line)
    }
}

#[test]
fn pictures_warnings_and_deleted_images_are_those_of_a_replay_from_the_start() {
    let (cache, capture) = (Cache::new(), accumulating(12, 10));
    assert_eq!(cache.resumes_at(&capture, "replay --frames 6 --out frames --json"), None);
    assert_eq!(cache.resumes_at(&capture, "replay --frames 4 --out frames --json"), Some(3));
    // The checkpoints from here on come from a replay that began at one.
    assert_eq!(cache.resumes_at(&capture, "replay --frames last --out frames"), Some(5));
    assert_eq!(cache.resumes_at(&capture, "replay --frames 0,2-3,10 --out frames --json"), Some(9));
    assert_eq!(cache.resumes_at(&capture, "dump --frame 9 --out dump"), Some(8));
    assert_eq!(cache.resumes_at(&capture, "dump --frame 9 --each-draw --out dump"), Some(8));
    assert_eq!(cache.resumes_at(&capture, "dump --call 37 --out dump"), Some(6));
    assert_eq!(cache.resumes_at(&capture, "explain --json"), Some(10));
    assert_eq!(cache.resumes_at(&capture, "state --live --frame 5 --json"), Some(4));
    assert_eq!(cache.resumes_at(&capture, "state --audit --frame 5"), None);
    assert_eq!(cache.resumes_at(&capture, "replay"), None);
}

#[test]
fn a_cause_keeps_the_call_that_is_to_blame() {
    for (way, mistake) in
        [("core", "cull"), ("core", "typo"), ("lists", "depth"), ("gles1", "scissor"), ("gles", "uniform")]
    {
        let (cache, capture) = (Cache::new(), captured(way, mistake));
        assert_eq!(cache.resumes_at(&capture, "explain --json"), None);
        assert_eq!(cache.resumes_at(&capture, "explain --pixel 48,32 --json"), Some(1), "{way} {mistake}");
    }
}

#[test]
fn a_cut_leaves_checkpoints_and_starts_from_one() {
    let (cache, capture) = (Cache::new(), accumulating(12, 10));
    for (frames, verified, red) in [("9", 0, 100), ("4,10", 2, 110)] {
        let (finished, mut files) = outcome(&cache.driver(), &capture, &format!("cut --frames {frames} -o cut.reel"));
        assert!(finished.expect_status(0).stderr.contains("it is odd"));
        assert_eq!(cache.files("verified").len(), verified);
        let cut = Capture::holding(&files.pop_first().unwrap().1);
        let (_, mut pictures) = outcome(&Driver::default(), &cut, "replay --frames last --out .");
        pictures.retain(|name, _| name.extension().is_some_and(|it| it == "png"));
        assert_eq!(*image::load_from_memory(&pictures.pop_last().unwrap().1).unwrap().into_rgb8(), [red, 0, 0]);
    }
}

#[test]
fn a_checkpoint_serves_only_its_own_file_and_driver() {
    let (cache, capture, line) = (Cache::new(), accumulating(4, 10), "replay --frames last --out frames");
    assert_eq!([0; 2].map(|_| cache.resumes_at(&capture, line)), [None, Some(2)]);
    for (name, value) in [("GALLIUM_DRIVER", "softpipe"), ("LP_NUM_THREADS", "1"), ("glsl_zero_init", "true")] {
        assert_eq!(cache.check(&cache.driver().with(name, value), &capture, line), None, "{name}");
    }
    assert_eq!(cache.resumes_at(&Capture::holding(&fs::read(capture.path()).unwrap()), line), Some(2));
    fs::copy(accumulating(4, 11).path(), capture.path()).unwrap();
    assert_eq!(cache.resumes_at(&capture, line), None);
}

#[test]
fn a_checkpoint_that_is_damaged_or_gone_is_passed_over() {
    let (cache, capture, line) = (Cache::new(), accumulating(7, 10), "replay --frames last --out frames");
    cache.resumes_at(&capture, line);
    let (set_ups, expectations) = (cache.files("set-up"), cache.files("untried"));
    for path in [&set_ups[4], &expectations[3]] {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    fs::remove_file(&set_ups[2]).unwrap();
    fs::copy(&set_ups[0], &set_ups[1]).unwrap();
    assert_eq!([0; 2].map(|_| cache.resumes_at(&capture, line)), [Some(1), Some(5)]);
    fs::remove_dir_all(cache.0.path()).unwrap();
    assert_eq!([0; 2].map(|_| cache.resumes_at(&capture, line)), [None, Some(5)]);
}

#[test]
fn a_checkpoint_that_the_driver_gets_wrong_is_refuted_for_good() {
    let (cache, capture, line) = (Cache::new(), accumulating(4, 10), "dump --out dump");
    let faulty = keeping_in(Driver::strict(), cache.0.path()).with("STRICT_EGL", "lost-uploads");
    assert_eq!([0; 3].map(|_| cache.check(&faulty, &capture, line)), [None; 3]);
    assert_eq!(["refuted", "untried", "set-up"].map(|kind| cache.files(kind).len()), [2, 0, 0]);
}

#[test]
fn a_crash_at_a_checkpoint_costs_only_time() {
    let (cache, capture, line) = (Cache::new(), accumulating(3, 10), "replay --frames last --out frames");
    let faulty = keeping_in(Driver::strict(), cache.0.path()).with("STRICT_EGL", "crashing-uploads");
    let [first, second, third] = [0; 3].map(|_| outcome(&faulty, &capture, line));
    assert!(second.0.stderr.contains("failed at a checkpoint") && !third.0.stderr.contains("checkpoint"));
    assert!(!first.1.is_empty() && first.1 == second.1 && first.1 == third.1);
}

#[test]
fn the_cache_keeps_to_its_size_and_names_a_bad_one() {
    let (cache, line) = (Cache::new(), "replay --frames last");
    let stale = cache.0.path().join("glreel-checkpoints/old/1.set-up");
    fs::create_dir_all(stale.parent().unwrap()).unwrap();
    fs::write(&stale, vec![0; (1 << 20) - 8192]).unwrap();
    fs::write(cache.0.path().join("mine.txt"), vec![0; 2 << 20]).unwrap();
    let capture = accumulating(4, 10);
    let small = cache.driver().with("GLREEL_CACHE_MIB", "1");
    assert_eq!([0; 2].map(|_| cache.check(&small, &capture, line)), [None, Some(2)]);
    assert!(!stale.parent().unwrap().exists() && cache.files("txt").len() == 1);
    let (finished, _) = outcome(&cache.driver().with("GLREEL_CACHE_MIB", "2GB"), &capture, line);
    assert!(finished.expect_status(2).stderr.contains("GLREEL_CACHE_MIB has to be a whole number, not `2GB`"));
}
