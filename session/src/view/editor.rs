//! Keeps the user's changes, and writes the capture that has them. It runs on a thread of its own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering::SeqCst};
use std::{fs::File, io::Write, thread, time::Duration, time::Instant};

use anyhow::{Context, Result, ensure};
use glreel_os::files::{read_at, whole};
use glreel_replay::Options;

use super::changes::{Original, Typed};
use super::programs::inert_log;
use crate::edit::{Change, Edit};
use crate::worker::{Crash, Reply, Setup, Timeout};
use crate::{Capture, text::Inert};

/// How often a worker is asked how far it has come.
const POLL: Duration = Duration::from_millis(50);
/// Each version is a whole capture, so only those this near to the shown one keep their temporary files.
const KEPT_STEPS: usize = 2;

pub enum EditRequest {
    /// These make one step, as two stages may have to change together in order to link.
    Apply(Vec<Typed>),
    Undo,
    Redo,
    Save(PathBuf),
}

pub enum EditUpdate {
    Progress(String),
    /// Each request ends with this. After an error, which may be a compiler's log, everything is as it was.
    Done(Result<EditHistory, String>),
}

#[derive(Clone, Default)]
pub struct EditHistory {
    /// The steps that the shown capture has, in words.
    pub done: Vec<String>,
    /// The step that a redo would make.
    pub undone: Option<String>,
    /// The file that holds the shown capture, if it has been saved.
    pub saved_as: Option<String>,
}

impl EditHistory {
    pub fn is_unsaved(&self) -> bool {
        !self.done.is_empty() && self.saved_as.is_none()
    }
}

#[derive(Default)]
struct Version {
    /// The step that led here.
    words: String,
    /// All of them, against the original.
    changes: Vec<Change>,
    capture: Option<Capture>,
    saved_as: Option<PathBuf>,
}

pub struct Editor {
    capture: Capture,
    original: Original,
    options: Options,
    /// The first is the original.
    versions: Vec<Version>,
    shown: usize,
    is_cancelled: Arc<AtomicBool>,
}

type Progress<'a> = &'a dyn Fn(String);

impl Editor {
    pub fn new(capture: &Capture, options: Options, is_cancelled: Arc<AtomicBool>) -> Result<Self> {
        let (original, versions) = (Original::new(capture.process()?.clone()), vec![Version::default()]);
        Ok(Self { capture: capture.clone(), original, options, versions, shown: 0, is_cancelled })
    }

    fn go_on(&self) -> Result<()> {
        ensure!(!self.is_cancelled.load(SeqCst), "it was cancelled");
        Ok(())
    }

    fn write(&self, changes: &[Change], progress: Progress) -> Result<Capture> {
        if changes.is_empty() {
            return Ok(self.capture.clone());
        }
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        // With its time up from the start, each wait for the worker returns at once, and tells where its replay is.
        let setup = Setup { timeout: Timeout::At(Instant::now()), ..Setup::quiet("edit") };
        let mut worker = setup.start(Some(&self.capture))?;
        worker.send(&Edit { changes: changes.to_vec(), options: self.options.clone() }, Some(&file));
        loop {
            self.go_on()?;
            match worker.receive::<Edit>() {
                Ok(Reply::Answer(_)) => return Capture::of_file(self.capture.path(), file, None),
                Ok(Reply::Event(())) => {}
                Err(error) => match error.downcast_ref::<Crash>().filter(|crash| crash.status.is_none()) {
                    Some(Crash { call: Some((call, _)), .. }) => progress(format!("Trying the change, at call {call}")),
                    Some(_) => progress("Writing the changed capture".to_owned()),
                    None => return Err(error),
                },
            }
            thread::sleep(POLL);
        }
    }

    fn show(&mut self, at: usize, progress: Progress) -> Result<Capture> {
        let version = self.versions.get(at).context("there is no such step")?;
        let capture = version.capture.clone().map_or_else(|| self.write(&version.changes, progress), Ok)?;
        (self.shown, self.versions[at].capture) = (at, Some(capture.clone()));
        let far = self.versions.iter_mut().enumerate().filter(|(other, _)| other.abs_diff(at) > KEPT_STEPS);
        far.for_each(|(_, version)| version.capture = None);
        Ok(capture)
    }

    fn apply(&mut self, typed: &[Typed], progress: Progress) -> Result<Capture> {
        progress("Reading the capture".to_owned());
        let (changes, words) = self.original.extend(&self.versions[self.shown].changes, typed)?;
        let capture = Some(self.write(&changes, progress)?);
        self.versions.truncate(self.shown + 1);
        self.versions.push(Version { words, changes, capture, saved_as: None });
        self.show(self.shown + 1, progress)
    }

    /// Others read the same open file, so this leaves its position alone.
    fn copy(&self, file: &File, out: &mut dyn Write) -> Result<()> {
        let (mut bytes, mut offset) = (vec![0; 1 << 20], 0);
        while let count @ 1.. = read_at(file, &mut bytes, offset)? {
            self.go_on()?;
            out.write_all(&bytes[..count])?;
            offset += count as u64;
        }
        Ok(())
    }

    fn save(&mut self, path: &Path, progress: Progress) -> Result<()> {
        progress("Saving".to_owned());
        let (capture, claim) = (self.show(self.shown, progress)?, whole::claim_capture(path)?);
        whole::Pending::new(&claim, self.capture.path())?.write(|out| self.copy(capture.reel().file(), out))?;
        self.versions.iter_mut().for_each(|version| _ = version.saved_as.take_if(|old| old == path));
        self.versions[self.shown].saved_as = Some(path.to_owned());
        Ok(())
    }

    /// Gives the capture to show from now on, if that is another, and the last update of the request.
    pub fn serve(&mut self, request: EditRequest, progress: Progress) -> (Option<Capture>, EditUpdate) {
        let served = match request {
            EditRequest::Apply(typed) => self.apply(&typed, progress).map(Some),
            EditRequest::Undo => self.show(self.shown.wrapping_sub(1), progress).map(Some),
            EditRequest::Redo => self.show(self.shown + 1, progress).map(Some),
            EditRequest::Save(path) => self.save(&path, progress).map(|()| None),
        };
        let words = |version: &Version| Inert(&version.words).to_string();
        let history = EditHistory {
            done: self.versions[1..=self.shown].iter().map(words).collect(),
            undone: self.versions.get(self.shown + 1).map(words),
            saved_as: self.versions[self.shown].saved_as.as_ref().map(|path| Inert(path.display()).to_string()),
        };
        match served {
            Ok(capture) => (capture, EditUpdate::Done(Ok(history))),
            Err(error) => (None, EditUpdate::Done(Err(inert_log(&format!("{error:#}"))))),
        }
    }
}
