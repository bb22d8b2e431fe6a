//! Reads one side of a diff, an image at a time, in an order that all kinds of input share.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::open_png;
use glreel_replay::Options;
use glreel_stream::{FrameNumber, FrameSet};
use serde::Serialize;

use super::dump::{self, Dump};
use super::item::{Item, Key};
use super::replayed::{ReadImages, Replayed};
use super::snapshots::Snapshots;
use crate::frames::framebuffer_frame;
use crate::worker::Setup;
use crate::{Capture, OpenOptions, capture};

/// What is read of each side, and how.
pub struct Settings {
    pub frames: Option<FrameSet>,
    /// Whether to compare two captures' resources too, after the last of the frames.
    pub resources: bool,
    pub open: OpenOptions,
    pub options: Options,
}

pub enum Side {
    Png(PathBuf),
    /// A folder and its PNGs, whose paths are relative to it.
    Folder(PathBuf, Files),
    Dump(PathBuf, Dump),
    Capture(Capture),
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub driver: Option<String>,
    pub input: String,
    pub warnings: Vec<String>,
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.input)?;
        self.driver.iter().try_for_each(|driver| write!(out, ", on {driver}"))
    }
}

type Files = BTreeMap<Key, PathBuf>;
type Emit<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

fn has_png_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

pub fn check_pair(settings: &Settings, sides: &[Side; 2]) -> Result<()> {
    let has_resources = sides.iter().all(|side| matches!(side, Side::Capture(_) | Side::Dump(..)));
    ensure!(!settings.resources || has_resources, "--resources needs a capture or a dump on each side");
    let has_frames = sides.iter().any(|side| matches!(side, Side::Capture(_) | Side::Folder(..)));
    ensure!(settings.frames.is_none() || has_frames, "--frames needs a capture or a folder of frames");
    Ok(())
}

impl Side {
    pub fn open(path: &Path, settings: &Settings) -> Result<Self> {
        let name = || path.display().to_string();
        if path.metadata().with_context(name)?.is_dir() {
            if let Some(dump) = Dump::open(path)? {
                return Ok(Self::Dump(path.to_owned(), dump));
            }
            let mut files = BTreeMap::new();
            list(path, Path::new(""), &mut files).with_context(name)?;
            // `replay` writes these beside the frames of a window that is never drawn to.
            let frame = |file: &PathBuf| Some((Key::Frame(framebuffer_frame(file.as_os_str())?), file.clone()));
            let framebuffers = Vec::from_iter(files.values().filter_map(frame));
            files.retain(|_, file| frame(file).is_none());
            files.extend(framebuffers);
            return Ok(Self::Folder(path.to_owned(), files));
        }
        if has_png_name(path) {
            return Ok(Self::Png(path.to_owned()));
        }
        capture::read(path, settings.open, |capture| capture.process().map(|_| Self::Capture(capture.clone())))
    }

    pub fn is_png(&self) -> bool {
        matches!(self, Self::Png(_))
    }

    /// Sends the images in the order of their keys, and last the error that stopped it, if one did.
    pub fn send(&self, settings: &Settings, other: &Self, sender: &SyncSender<Result<Item>>) -> Summary {
        let path = match self {
            Self::Png(path) | Self::Folder(path, _) | Self::Dump(path, _) => path,
            Self::Capture(capture) => capture.path(),
        };
        let (input, mut summary) = (|| path.display().to_string(), Summary::default());
        summary.input = input();
        let emit: Emit = &mut |item| sender.send(Ok(item)).ok().context("the comparison has stopped");
        let sent = match self {
            Self::Png(_) => open_png(path)
                .map_err(Into::into)
                .and_then(|image| emit(Item::new(Key::file(path), input(), Ok(image)))),
            Self::Folder(_, files) => send_folder(settings, path, files, other, emit).with_context(input),
            Self::Dump(_, dump) => {
                (summary.driver, summary.warnings) = (Some(dump.driver.clone()), dump.warnings());
                let mut images = dump::by_identity(dump.images(), |&record| record.clone());
                images.try_for_each(|(name, record)| emit(Item::resource(name, dump::read(path, record))))
            }
            Self::Capture(capture) => send_capture(settings, capture, other, &mut summary, emit).with_context(input),
        };
        if let Err(error) = sent {
            // With no receiver, the comparison has an error of its own to tell.
            let _ = sender.send(Err(error));
        }
        summary
    }
}

fn list(root: &Path, folder: &Path, found: &mut Files) -> Result<()> {
    for entry in root.join(folder).read_dir()? {
        let path = folder.join(entry?.file_name());
        if root.join(&path).is_dir() {
            let real = root.join(&path).canonicalize()?;
            let loops = folder.ancestors().any(|above| root.join(above).canonicalize().is_ok_and(|it| it == real));
            ensure!(!loops, "{} is a link to a folder that holds it", path.display());
            list(root, &path, found).with_context(|| path.display().to_string())?;
        } else if has_png_name(&path) {
            let stem = path.with_extension("");
            let frame = stem.to_str().and_then(|stem| stem.strip_prefix("frame-")?.parse().ok());
            if let Some(twin) = found.insert(frame.map_or(Key::file(&stem), Key::Frame), path.clone()) {
                bail!("{} and {} name the same image; remove one", twin.display(), path.display());
            }
        }
    }
    Ok(())
}

/// Gives apitrace's snapshots the keys of their frames, and leaves any other files as they are.
fn as_frames(files: &Files, other: &Side) -> Result<Files> {
    let Some(snapshots) = Snapshots::among(files.values()) else { return Ok(files.clone()) };
    let frames = match other {
        Side::Capture(capture) => snapshots.frames_of(capture.process()?)?,
        Side::Folder(_, theirs) => match Snapshots::among(theirs.values()) {
            Some(theirs) => snapshots.frames_beside(&theirs),
            None if theirs.keys().any(|key| matches!(key, Key::Frame(_))) => snapshots.frames_in_order(),
            None => return Ok(files.clone()),
        },
        Side::Png(_) | Side::Dump(..) => snapshots.frames_in_order(),
    };
    let key = |number, file: &PathBuf| frames.get(number).map_or_else(|| Key::file(file), |&at| Key::Frame(at));
    Ok(snapshots.0.iter().map(|(number, file)| (key(number, file), file.clone())).collect())
}

fn send_folder(settings: &Settings, root: &Path, files: &Files, other: &Side, emit: Emit) -> Result<()> {
    let mut files = as_frames(files, other)?;
    if let Some(frames) = &settings.frames {
        let held = files.keys().filter_map(|key| if let Key::Frame(at) = *key { Some(at..at + 1) } else { None });
        let frames = frames.resolve(&held.collect::<Vec<_>>())?;
        files.retain(|key, _| matches!(*key, Key::Frame(at) if frames.contains(FrameNumber(at))));
    }
    let open = |path: &Path| Ok(open_png(root.join(path))?);
    files.into_iter().try_for_each(|(key, path)| emit(Item::new(key, path.display().to_string(), open(&path))))
}

fn send_capture(settings: &Settings, capture: &Capture, other: &Side, summary: &mut Summary, emit: Emit) -> Result<()> {
    let damage = capture.reel().damage().map(|damage| format!("the file is {damage}"));
    summary.warnings.extend(damage.or(capture.damage()));
    let dumped = if let Side::Dump(_, dump) = other { Some(dump.frame.to_string().parse()?) } else { None };
    let (pictures, resources) = (dumped.is_none(), settings.resources || dumped.is_some());
    let (frames, options) = (settings.frames.clone().or(dumped), settings.options.clone());
    let mut worker = Setup::new("diff").start(Some(capture))?;
    worker.send(&ReadImages { frames, pictures, resources, options }, None);
    let Replayed { driver, warnings, error } = worker.answer::<ReadImages>(emit)?;
    summary.warnings.extend(warnings);
    summary.driver = Some(driver);
    error.map_or(Ok(()), |error| bail!(error))
}
