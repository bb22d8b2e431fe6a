//! Reads one side of a diff, an image at a time, in an order that all kinds of input share.

use std::fmt::{self, Display, Formatter};
use std::{collections::BTreeMap, ffi::OsString, path::Path, path::PathBuf, sync::mpsc::SyncSender};

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::open_png;
use glreel_pixels::Image;
use glreel_replay::Options;
use glreel_stream::{FrameNumber, FrameSet};
use serde::{Deserialize, Serialize};

use super::{dump, dump::Dump, snapshots::Snapshots};
use crate::frames::framebuffer_frame;
use crate::worker::{Host, Request, Sender, Setup};
use crate::{Capture, OpenOptions, Session, Stop, capture, comparison::image_of_picture, console::note, warnings};

/// Every kind of input gives its images in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Key {
    Frame(u64),
    /// The parts of a path.
    File(Vec<OsString>),
    Resource(String),
}

impl Key {
    pub fn file(path: &Path) -> Self {
        Self::File(path.iter().map(Into::into).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Item {
    pub key: Key,
    pub name: String,
    pub image: Result<Image, String>,
}

impl Item {
    pub fn new(key: Key, name: String, image: Result<Image>) -> Self {
        Self { key, name, image: image.map_err(|error| format!("{error:#}")) }
    }

    pub fn resource(name: String, image: Result<Image>) -> Self {
        Self::new(Key::Resource(name.clone()), name, image)
    }
}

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

/// The frames of two one-frame captures that are paired though their numbers differ.
pub fn lone_frames(settings: &Settings, sides: [&Side; 2]) -> Option<[u64; 2]> {
    let [Side::Capture(a), Side::Capture(b)] = sides else { return None };
    crate::stop::lone_frames([a.process().ok()?, b.process().ok()?]).filter(|_| settings.frames.is_none())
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

    /// Sends the images in the order of their keys, and last the error that stopped it, if one did.
    pub fn send(&self, settings: &Settings, other: &Self, sender: &SyncSender<Result<Item>>) -> Summary {
        let path = match self {
            Self::Png(path) | Self::Folder(path, _) | Self::Dump(path, _) => path,
            Self::Capture(capture) => capture.path(),
        };
        let (input, mut summary) = (|| path.display().to_string(), Summary::default());
        summary.input = input();
        let is_lone = lone_frames(settings, [self, other]).is_some();
        let emit: Emit = &mut |mut item| {
            if is_lone && matches!(item.key, Key::Frame(_)) {
                item.key = Key::Frame(0);
            }
            sender.send(Ok(item)).ok().context("the comparison has stopped")
        };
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

/// Replays a capture for its frames and resources. Each side has a worker, as a driver reads its settings only once.
#[derive(Serialize, Deserialize)]
pub struct ReadImages {
    pub frames: Option<FrameSet>,
    /// Whether to send the picture of each frame, and all the resources after the last.
    pub pictures: bool,
    pub resources: bool,
    pub options: Options,
}

/// The driver and the warnings are known even after an error.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    pub driver: String,
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

impl Request for ReadImages {
    type Event = Item;
    type Answer = Replayed;

    fn serve(mut self, host: &mut Host) -> Result<Replayed> {
        let capture = host.capture()?;
        let process = capture.process()?;
        self.options.offscreen = glreel_replay::draws_only_offscreen(process);
        if self.options.offscreen {
            note(format_args!("{}: note: {}", capture.path().display(), warnings::ONLY_OFFSCREEN));
        }
        let open = if self.resources { Session::new } else { Session::for_pictures };
        let mut session = open(process, self.options.clone())?;
        let error = self.send(&mut session, &host.events).err().map(|error| format!("{error:#}"));
        let doubts =
            session.model().doubts().map(|(_, call)| format!("the tracked state may be wrong from call {call}"));
        let warnings = doubts.chain(session.diagnostics().iter().map(ToString::to_string)).collect();
        Ok(Replayed { driver: session.replayer().driver(), warnings, error })
    }
}

impl ReadImages {
    fn send(&self, session: &mut Session, events: &Sender) -> Result<()> {
        let held = session.process().frame_numbers();
        let frames = match &self.frames {
            Some(frames) => frames.resolve(&held)?,
            None => FrameSet::of(&held).context("nothing to compare: it has no whole frame")?,
        };
        session.seek_visiting(&Stop::EndOf(frames.last()), &mut |session, record| {
            let place = record.place();
            if place.ends_frame && self.pictures && frames.contains(place.frame) {
                let picture = session.replayer_mut().offscreen_picture().map_err(anyhow::Error::msg);
                let name = format!("frame-{:06}.png", place.frame.0);
                events.event(&Item::new(Key::Frame(place.frame.0), name, picture.and_then(image_of_picture)));
            }
            Ok(())
        })?;
        for (name, image) in dump::by_identity(session.images().images, |image| serde_json::json!(image)) {
            events.event(&Item::resource(name, session.read_image(&image)));
        }
        Ok(())
    }
}
