//! Decides whether a candidate still shows what the user is after.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{path::Path, thread};

use anyhow::{Context, Result, bail, ensure};
use glreel_replay::{Kind, Options};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::worker::{Crash, Host, Request, Setup, Timeout, Worker};
use crate::{Capture, OpenOptions, Session};

/// A driver to replay on.
#[derive(Clone, Default)]
pub struct Driver {
    pub environment: Vec<(String, String)>,
    pub options: Options,
}

pub enum Test {
    /// A command exits with 0. `{}` in its words is the path of the candidate.
    Command(Vec<OsString>),
    /// The replay crashes or hangs in the same function.
    Crash,
    /// On this other driver, some channel of the last frame is off by more than so many levels.
    Differs(Driver, u8),
}

/// Replays a capture, and gives its warnings and its last picture.
#[derive(Serialize, Deserialize)]
pub struct Try(Options);

#[derive(Default, Serialize, Deserialize)]
pub struct Replayed {
    warnings: FxHashSet<(Kind, String)>,
    #[serde(with = "serde_bytes")]
    rgb: Vec<u8>,
}

impl Request for Try {
    type Event = ();
    type Answer = Replayed;

    fn serve(self, host: &mut Host) -> Result<Replayed> {
        let capture = host.capture()?;
        let (mut session, mut rgb) = (Session::for_pictures(capture.process()?, self.0)?, Vec::new());
        let last = capture.process()?.frame_numbers().last().map(|frames| frames.end - 1);
        while let Some(frame) = session.next_frame()? {
            if Some(frame.0) == last {
                rgb = session.picture().map(|picture| picture.rgb).unwrap_or_default();
            }
        }
        session.finish();
        Ok(Replayed { warnings: session.diagnostics().iter().map(|it| (it.kind, it.function.clone())).collect(), rgb })
    }
}

/// What the whole capture does, which each candidate is held to.
enum Original {
    Crashes(String),
    Warns(FxHashSet<(Kind, String)>),
}

pub struct Judge {
    test: Test,
    driver: Driver,
    timeout: Duration,
    original: Option<Original>,
    pub tests: u64,
    /// A shader that has lost a statement may leave its output undefined, on which drivers rightly differ. So while this
    /// is set, a difference counts only if the first driver draws what it did for the best capture so far.
    pub keeps_picture: bool,
    picture: Vec<u8>,
}

/// How and in which function, such as `glClear`, but not in which call.
fn signature(error: &anyhow::Error) -> Option<String> {
    let crash = error.downcast_ref::<Crash>()?;
    let function = crash.position.split_once('(').and_then(|(_, rest)| rest.split(',').next());
    Some(format!("{:?} {function:?}", crash.status))
}

impl Judge {
    pub fn new(test: Test, driver: Driver, timeout: Duration) -> Result<Self> {
        if let Test::Command(words) = &test {
            ensure!(
                words.iter().any(|word| word.to_string_lossy().contains("{}")),
                "the test needs {{}} where the capture's path goes"
            );
        }
        Ok(Self { test, driver, timeout, original: None, tests: 0, keeps_picture: false, picture: Vec::new() })
    }

    pub fn options(&self) -> Options {
        // No candidate is seen twice.
        let mut options = self.driver.options.clone();
        options.skip_checkpoints = true;
        options
    }

    fn start(&self, driver: &Driver, path: &Path) -> Result<Worker> {
        let mut setup = Setup::quiet("reduce");
        (setup.launch.environment, setup.timeout) = (driver.environment.clone(), Timeout::Stalled(self.timeout));
        let mut worker = setup.start(Some(&Capture::open(path, OpenOptions::default())?))?;
        worker.send(&Try(driver.options.clone()), None);
        Ok(worker)
    }

    /// The first run shows what the command prints, which tells the user why a test does not hold.
    fn run_command(&self, words: &[OsString], path: &Path) -> Result<bool> {
        let filled = |word: &OsString| {
            word.to_str().map_or(word.clone(), |word| word.replace("{}", &path.to_string_lossy()).into())
        };
        let output = || if self.original.is_some() { Stdio::null() } else { std::io::stderr().into() };
        let mut command = Command::new(filled(&words[0]));
        command.args(words[1..].iter().map(filled)).stdin(Stdio::null()).stdout(output()).stderr(output());
        let (mut child, started) =
            (command.spawn().with_context(|| format!("cannot run {}", words[0].display()))?, Instant::now());
        while started.elapsed() < self.timeout {
            if let Some(status) = child.try_wait()? {
                return Ok(status.success());
            }
            thread::sleep((started.elapsed() / 32).clamp(Duration::from_millis(1), Duration::from_millis(20)));
        }
        Ok(child.kill().and_then(|()| child.wait()).map(|_| false)?)
    }

    /// A candidate must also replay with no kind of warning that the original lacks, or its GL could be undefined.
    /// The first file is the original, and it is an error if the test does not hold for that.
    pub fn holds(&mut self, path: &Path) -> Result<bool> {
        self.tests += 1;
        // What is undefined can make a test hold by chance, and to ask twice keeps most of that out.
        let mut holds = match &self.test {
            Test::Command(words) => self.run_command(words, path)? && self.run_command(words, path)?,
            _ => true,
        };
        if !holds {
            ensure!(
                self.original.is_some(),
                "the test has to exit with 0 for the whole capture, within --timeout, and does not"
            );
            return Ok(false);
        }
        let mut own = self.start(&self.driver, path)?;
        let other = if let Test::Differs(driver, _) = &self.test { Some(self.start(driver, path)?) } else { None };
        let mut replayed = own.answer::<Try>(&mut Ok);
        if let (Some(mut other), Test::Differs(_, levels)) = (other, &self.test) {
            replayed = replayed.and_then(|mut own| {
                let other = other.answer::<Try>(&mut Ok)?;
                holds = own.rgb.iter().zip(&other.rgb).any(|(own, other)| own.abs_diff(*other) > *levels);
                holds &= !self.keeps_picture || own.rgb == self.picture;
                own.warnings.extend(other.warnings);
                Ok(own)
            });
        }
        let picture = replayed.as_mut().map(|replayed| std::mem::take(&mut replayed.rgb)).unwrap_or_default();
        let found = match replayed {
            Ok(replayed) => Original::Warns(replayed.warnings),
            Err(error) => match signature(&error).filter(|_| !matches!(self.test, Test::Differs(..))) {
                Some(signature) => Original::Crashes(signature),
                None if self.original.is_some() => return Ok(false),
                None => return Err(error),
            },
        };
        let holds = match (&self.original, found, &self.test) {
            (None, Original::Warns(_), Test::Crash) => bail!("the replay does not crash, so there is nothing to keep"),
            (None, ..) if !holds => bail!("the last frame is the same on both drivers; cut out a frame that differs"),
            (None, found, _) => self.original.replace(found).is_none(),
            (Some(Original::Crashes(original)), Original::Crashes(found), _) => *original == found,
            (Some(Original::Warns(original)), Original::Warns(found), _) => holds && found.is_subset(original),
            (Some(Original::Crashes(_)), _, test) => matches!(test, Test::Command(_)),
            (Some(Original::Warns(_)), ..) => false,
        };
        if holds {
            self.picture = picture;
        }
        Ok(holds)
    }
}
