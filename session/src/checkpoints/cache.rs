//! The folder of one replay's checkpoints, within a cache of a stated size. Any file may vanish at any time.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::{env, path::PathBuf, time::SystemTime};

use anyhow::{Context, Result};
use glreel_replay::{Options, Replayer};
use glreel_stream::{FrameNumber, Process, Reel};
use tempfile::NamedTempFile;

pub const SIZE_VARIABLE: &str = "GLREEL_CACHE_MIB";
const FOLDER_VARIABLE: &str = "GLREEL_CACHE_DIR";
const DEFAULT_MIB: u64 = 2048;

/// Each file is named for its frame, and has one of these extensions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The snapshot of a checkpoint.
    SetUp,
    /// What a replay from that snapshot has to give. The file is renamed once the snapshot has been tried.
    Untried,
    Verified,
    Refuted,
    /// A verified cut of the one frame, for the window.
    Frame,
}

impl Kind {
    fn extension(self) -> &'static str {
        match self {
            Self::SetUp => "set-up",
            Self::Untried => "untried",
            Self::Verified => "verified",
            Self::Refuted => "refuted",
            Self::Frame => "frame",
        }
    }
}

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
    folder: PathBuf,
    /// The most bytes that all the folders may hold together.
    pub limit: u64,
}

/// The number in a variable, unless that is unset or empty.
pub fn number_in<T: std::str::FromStr<Err: std::error::Error + Send + Sync + 'static>>(
    name: &str,
) -> Result<Option<T>> {
    let text = env::var_os(name).map(|text| text.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty());
    text.map(|text| text.parse().with_context(|| format!("{name} has to be a whole number, not `{text}`"))).transpose()
}

impl Cache {
    /// `None` where checkpoints are turned off, or where the options ask for every frame to be seen.
    pub fn open(process: &Process, replayer: &Replayer, options: &Options) -> Result<Option<Self>> {
        let limit = number_in(SIZE_VARIABLE)?.unwrap_or(DEFAULT_MIB).saturating_mul(1 << 20);
        if limit == 0 || options.skip_checkpoints || options.verify || options.skip_digests || options.offscreen {
            return Ok(None);
        }
        let base = env::var_os(FOLDER_VARIABLE).filter(|base| !base.is_empty()).map(PathBuf::from);
        // Files are removed to make room, so they get a folder of their own even in one that the user names.
        let root = base.or_else(dirs::cache_dir).map(|base| base.join("glreel-checkpoints"));
        let key = super::key::of(process, replayer, options);
        Ok(root.zip(key).map(|(root, key)| Self { folder: root.join(key), root, limit }))
    }

    fn path(&self, frame: FrameNumber, kind: Kind) -> PathBuf {
        self.folder.join(format!("{frame}.{}", kind.extension()))
    }

    /// The frames that have a file of one of these kinds, in order.
    pub fn frames(&self, kinds: &[Kind]) -> Vec<(FrameNumber, Kind)> {
        let parse = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let (frame, extension) = name.to_str()?.split_once('.')?;
            Some((FrameNumber(frame.parse().ok()?), *kinds.iter().find(|kind| kind.extension() == extension)?))
        };
        let mut found = Vec::from_iter(fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(parse));
        found.sort_by_key(|found| found.0);
        found
    }

    /// Opens a file, and makes it the last to be removed.
    pub fn read(&self, frame: FrameNumber, kind: Kind) -> io::Result<File> {
        let path = self.path(frame, kind);
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        File::open(path)
    }

    /// The capture in a file, if all of it is there and sound.
    pub fn read_capture(&self, frame: FrameNumber, kind: Kind) -> Option<Process> {
        let reel = Reel::from_file(self.read(frame, kind).ok()?).ok()?;
        reel.processes().first().filter(|_| reel.damage().is_none() && reel.verify().is_ok()).cloned()
    }

    pub fn rename(&self, frame: FrameNumber, from: Kind, to: Kind) {
        let _ = fs::rename(self.path(frame, from), self.path(frame, to));
    }

    pub fn remove(&self, frame: FrameNumber, kind: Kind) {
        let _ = fs::remove_file(self.path(frame, kind));
    }

    /// A file for [`Self::keep`]. Only its owner can read it, as it holds what the program showed.
    pub fn draft(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.folder)?;
        NamedTempFile::new_in(&self.folder)
    }

    pub fn keep(&self, draft: NamedTempFile, frame: FrameNumber, kind: Kind) -> io::Result<()> {
        draft.persist(self.path(frame, kind))?;
        Ok(())
    }

    /// The verified cut of one frame that [`Self::keep_cut`] was given.
    pub fn cut(&self, frame: FrameNumber) -> Option<Process> {
        self.read_capture(frame, Kind::Frame)
    }

    pub fn keep_cut(&self, frame: FrameNumber, mut cut: &File) -> io::Result<()> {
        let mut draft = self.draft()?;
        cut.rewind()?;
        io::copy(&mut cut, &mut draft)?;
        self.keep(draft, frame, Kind::Frame).map(|()| self.trim())
    }

    /// Removes the files that were used longest ago, until the cache is within its limit.
    pub fn trim(&self) {
        let entries = |folder: &PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len().next_multiple_of(4096), entry.path()))
        };
        let folders = entries(&self.root).filter(is_folder);
        let mut files = Vec::from_iter(folders.flat_map(|folder| entries(&folder.path())).filter_map(describe));
        files.sort();
        let mut total: u64 = files.iter().map(|file| file.1).sum();
        for (_, len, path) in files {
            if total <= self.limit {
                break;
            }
            total -= len;
            // Only an empty folder goes.
            let _ = fs::remove_file(&path).and_then(|()| path.parent().map_or(Ok(()), fs::remove_dir));
        }
    }
}
