//! Gives a recording of chosen frames its name at once, and then checks it against what the program showed.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, time::Duration};

use anyhow::{Context, Result};
use glreel_capture::chosen::{Delivery, Piece, Recording};
use glreel_os::files::{Claim, Draft};
use glreel_replay::{Diagnostic, Kind, Options};
use glreel_session::cutting::{self, WriteCut};
use glreel_session::{Capture, frames::Replay, worker::Setup};
use glreel_stream::{FrameEnd, FrameSet};

use super::tell_warnings;
use crate::print;

/// What a replay says of a file.
#[derive(Clone, PartialEq, Eq)]
enum Verdict {
    Verified,
    NoDigests,
    Differs(String),
    Unchecked(String),
}

/// A file that has no name yet.
struct Assembled {
    draft: Draft,
    /// `None` if it is yet to be checked.
    verdict: Option<Verdict>,
}

pub struct Courier<'a> {
    /// The output as the user typed it.
    shown: &'a Path,
    output: &'a Claim,
    /// One replay runs at a time, as each competes with the program.
    replaying: Mutex<()>,
}

/// Ctrl-C is for the program, and glreel outlives it.
fn detached(mut setup: Setup) -> Setup {
    setup.launch.is_detached = true;
    setup
}

fn verdict_of(capture: &Capture, diagnostics: &[Diagnostic], other: Option<&String>) -> Result<Verdict> {
    let told = diagnostics.iter().filter(|diagnostic| !matches!(diagnostic.kind, Kind::Gap | Kind::Differs));
    told.for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
    let differs = diagnostics.iter().find(|diagnostic| diagnostic.kind == Kind::Differs).map(ToString::to_string);
    Ok(match differs.or(other.cloned()) {
        Some(how) => Verdict::Differs(how),
        None if capture.process()?.digests() > 0 => Verdict::Verified,
        None => Verdict::NoDigests,
    })
}

impl<'a> Courier<'a> {
    pub fn new(shown: &'a Path, output: &'a Claim) -> Self {
        Self { shown, output, replaying: Mutex::new(()) }
    }

    fn open(&self, draft: &Draft, frame_end: Option<FrameEnd>) -> Result<Capture> {
        Capture::of_file(self.shown, draft.file().try_clone()?, frame_end)
    }

    fn check(&self, capture: &Capture) -> Verdict {
        let _turn = self.replaying.lock().unwrap_or_else(PoisonError::into_inner);
        let replay = || {
            let mut options = Options::default();
            options.verify = capture.process()?.digests() > 0;
            let request = Replay { frames: None, out: None, passes: None, options };
            let (report, _) = detached(Setup::quiet("check")).start(Some(capture))?.ask(&request)?;
            verdict_of(capture, &report.diagnostics, report.damage.as_ref())
        };
        replay().unwrap_or_else(|error| Verdict::Unchecked(format!("{error:#}")))
    }

    /// Cuts frames out of a recording that starts before them, which checks them too.
    fn cut(&self, recording: &Capture, frames: &FrameSet) -> Result<Assembled> {
        let _turn = self.replaying.lock().unwrap_or_else(PoisonError::into_inner);
        let (draft, mut options) = (Draft::beside(self.output.path())?, Options::default());
        options.verify = true;
        let request = WriteCut { keep_all: true, ..WriteCut::new(frames, options, self.shown) };
        let report = request.run(&detached(Setup::quiet("cut")), recording, draft.file())?;
        let verdict = verdict_of(&self.open(&draft, None)?, &report.diagnostics, report.differences.first())?;
        Ok(Assembled { draft, verdict: Some(verdict) })
    }

    /// A recording from which the frames cannot be cut is kept as it is.
    fn trim(&self, recording: &Recording, piece: &Piece, frame_end: FrameEnd) -> Result<Assembled> {
        let draft = recording.file()?;
        let capture = self.open(&draft, Some(frame_end))?;
        let is_whole = capture.process()?.frame_numbers().last().is_some_and(|held| held.end >= piece.frames.end);
        let Some(frames) =
            FrameSet::of(std::slice::from_ref(&piece.frames)).filter(|_| is_whole && !recording.starts_with_frames)
        else {
            return Ok(Assembled { draft, verdict: None });
        };
        Ok(self.cut(&capture, &frames).unwrap_or_else(|error| {
            print::note(format_args!(
                "warning: the file has earlier frames too, as cutting them off failed: {error:#}"
            ));
            Assembled { draft, verdict: None }
        }))
    }

    fn join(&self, parts: &[&Draft], verdict: Option<&str>) -> Result<Draft> {
        let (draft, parts) = (Draft::beside(self.output.path())?, parts.iter().map(|part| self.open(part, None)));
        cutting::join(&parts.collect::<Result<Vec<_>>>()?, verdict, draft.file().try_clone()?).map(|()| draft)
    }

    fn assemble(&self, Delivery { pieces, frame_end }: &Delivery, recordings: &[&Recording]) -> Result<Assembled> {
        let parts = recordings.iter().zip(pieces).map(|(recording, piece)| self.trim(recording, piece, *frame_end));
        match <[_; 1]>::try_from(parts.collect::<Result<Vec<_>>>()?) {
            Ok([only]) => Ok(only),
            Err(parts) => Ok(Assembled {
                draft: self.join(&Vec::from_iter(parts.iter().map(|it| &it.draft)), None)?,
                verdict: None,
            }),
        }
    }

    /// The same frames after earlier snapshots, if every piece has one and they prove exact.
    fn rewrite_from_spares(&self, delivery: &Delivery) -> Option<Draft> {
        let spares = delivery.pieces.iter().map(|piece| piece.spare.as_ref()).collect::<Option<Vec<_>>>()?;
        let Assembled { draft, verdict } = self.assemble(delivery, &spares).ok()?;
        let verdict = verdict.or_else(|| Some(self.check(&self.open(&draft, None).ok()?)))?;
        (verdict == Verdict::Verified).then_some(draft)
    }

    fn write_and_check(&self, delivery: &Delivery, path: &Path, shown: &Path) -> Result<bool> {
        let recordings = Vec::from_iter(delivery.pieces.iter().map(|piece| &piece.recording));
        let Assembled { draft, verdict } = self.assemble(delivery, &recordings)?;
        let (capture, name) = (self.open(&draft, None)?, shown.display());
        let earlier = draft.publish_keeping_earlier(path)?;
        let frames = FrameSet::of(&capture.process()?.frame_numbers())
            .map_or("a part of a frame".to_owned(), |it| it.in_words());
        let pause = recordings.iter().map(|recording| recording.pause).max().filter(|&pause| pause > Duration::ZERO);
        let pause = pause.map(|pause| format!(", for which the program paused {} ms", pause.as_millis().max(1)));
        print::note(format_args!("wrote {name}: {frames}{}", pause.unwrap_or_default()));
        tell_warnings(capture.process()?);
        let is_whole = recordings.iter().all(|recording| recording.shortfalls.is_empty());
        let (is_exact, words) = match verdict.unwrap_or_else(|| self.check(&capture)) {
            Verdict::Verified => (true, "is verified against the program's own pixels".to_owned()),
            Verdict::NoDigests => (
                is_whole,
                "replays, but the program neither showed nor read back pixels to verify it against".to_owned(),
            ),
            Verdict::Unchecked(why) => (false, format!("could not be checked: {why}")),
            Verdict::Differs(how) => match self.rewrite_from_spares(delivery) {
                Some(draft) => {
                    draft.publish(path)?;
                    (
                        true,
                        "is written again from an earlier snapshot, and verified against the program's own pixels"
                            .to_owned(),
                    )
                }
                None => {
                    let marked = Draft::beside(path)?;
                    cutting::join(
                        &[capture],
                        Some(&format!("it failed its check: {how}")),
                        marked.file().try_clone()?,
                    )?;
                    marked.publish(path)?;
                    (false, format!("may not be what the program drew: {how}"))
                }
            },
        };
        print::note(format_args!("{name} {words}"));
        match earlier {
            Some(earlier) if is_exact => fs::remove_file(earlier.path())?,
            Some(earlier) => {
                let beside = Claim::free_beside(path, "cut");
                fs::rename(path, beside.path()).and_then(|()| fs::rename(earlier.path(), path))?;
                print::note(format_args!(
                    "so it is now {}, and {name} is the earlier file again",
                    beside.path().display()
                ));
            }
            None => {}
        }
        Ok(is_exact)
    }

    /// Tells whether the file is exact. Each but the first gets the number of its first frame in its name.
    pub fn deliver(&self, delivery: Delivery, is_first: bool) -> Result<bool> {
        let first_frame = delivery.pieces.first().map_or(0, |piece| piece.frames.start);
        let own = (!is_first).then(|| Claim::free_beside(self.shown, &format!("frame-{first_frame}")));
        let (path, shown) = own.as_ref().map_or((self.output.path(), self.shown), |own| (own.path(), own.path()));
        let written =
            self.write_and_check(&delivery, path, shown).with_context(|| format!("cannot write {}", shown.display()));
        // The program may run on for long, so this cannot wait for its end.
        written.inspect_err(|error| print::note(format_args!("warning: {error:#}")))
    }
}
