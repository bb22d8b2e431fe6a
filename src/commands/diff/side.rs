//! Reads one side of a diff, an image at a time, in an order that all kinds of input share.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::Image;
use glreel_replay::Replayer;
use glreel_state_model::Model;
use glreel_stream::{FrameNumber, FrameSet, Process};
use serde::Serialize;

use super::Args;
use super::dump::{self, Dump};
use super::snapshots::Snapshots;
use crate::commands::replay::framebuffer_frame;
use crate::comparison::{image_of_picture, image_of_pixels};
use crate::input::{self, Input};
use crate::point::Stop;
use crate::{caveats, print};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Frame(u64),
    File(PathBuf),
    Resource(String),
}

pub struct Item {
    pub key: Key,
    pub name: String,
    pub image: Result<Image, String>,
}

pub enum Side {
    Png(PathBuf),
    /// With its PNGs, relative to it.
    Folder(PathBuf, Files),
    Dump(PathBuf, Dump),
    Capture {
        path: PathBuf,
        process: Process,
        damage: Option<String>,
    },
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub input: String,
    pub driver: Option<String>,
    pub warnings: Vec<String>,
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.input)?;
        self.driver.iter().try_for_each(|driver| write!(out, ", on {driver}"))
    }
}

type Files = BTreeMap<Key, PathBuf>;
type Emit<'a> = &'a dyn Fn(Key, String, Result<Image>) -> Result<()>;

fn has_png_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

pub fn check_pair(args: &Args, sides: &[Side; 2]) -> Result<()> {
    let has_resources = sides.iter().all(|side| matches!(side, Side::Capture { .. } | Side::Dump(..)));
    ensure!(!args.resources || has_resources, "--resources needs a capture or a dump on each side");
    let has_frames = sides.iter().any(|side| matches!(side, Side::Capture { .. } | Side::Folder(..)));
    ensure!(args.frames.is_none() || has_frames, "--frames needs a capture or a folder of frames");
    Ok(())
}

impl Side {
    pub fn open(args: &Args, path: &Path) -> Result<Self> {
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
        let mut input = Input::new(path, args.process, args.frame_end);
        input.traces = args.traces;
        input.read(|opened| {
            let damage = opened.reel.damage().map(|damage| format!("the file is {damage}"));
            let damage = damage.or(input::cut_short(&opened.reel).map(str::to_owned));
            Ok(Self::Capture { path: path.to_owned(), process: opened.process()?.clone(), damage })
        })
    }

    pub fn is_png(&self) -> bool {
        matches!(self, Self::Png(_))
    }

    /// Sends the images in the order of their keys, and last the error that stopped it, if one did.
    pub fn send(&self, args: &Args, other: &Self, sender: &SyncSender<Result<Item>>) -> Summary {
        let (Self::Png(path) | Self::Folder(path, _) | Self::Dump(path, _) | Self::Capture { path, .. }) = self;
        let mut summary = Summary { input: path.display().to_string(), ..Summary::default() };
        let emit: Emit = &|key, name, image| {
            let item = Item { key, name, image: image.map_err(|error| format!("{error:#}")) };
            sender.send(Ok(item)).ok().context("the comparison has stopped")
        };
        let sent = match self {
            Self::Png(_) => Image::open(path)
                .map_err(Into::into)
                .and_then(|image| emit(Key::File(path.clone()), summary.input.clone(), Ok(image))),
            Self::Folder(_, files) => {
                send_folder(args, path, files, other, emit).with_context(|| summary.input.clone())
            }
            Self::Dump(_, dump) => {
                (summary.driver, summary.warnings) = (Some(dump.driver.clone()), dump.warnings());
                let mut images = dump::by_identity(dump.images(), |&record| record.clone());
                images.try_for_each(|(name, record)| emit(Key::Resource(name.clone()), name, dump::read(path, record)))
            }
            Self::Capture { process, damage, .. } => {
                summary.warnings.extend(damage.clone());
                let mut options = args.device.options();
                options.offscreen = glreel_replay::draws_only_offscreen(process);
                if options.offscreen {
                    print::note(format_args!("{}: note: {}", summary.input, caveats::ONLY_OFFSCREEN));
                }
                let replayed = Replayer::new(process, options).map_err(Into::into).and_then(|mut replayer| {
                    let sent = send_capture(args, process, other, &mut replayer, &mut summary, emit);
                    summary.warnings.extend(replayer.diagnostics().iter().map(ToString::to_string));
                    summary.driver = Some(replayer.driver());
                    sent
                });
                replayed.with_context(|| summary.input.clone())
            }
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
            if let Some(twin) = found.insert(frame.map_or(Key::File(stem), Key::Frame), path.clone()) {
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
        Side::Capture { process, .. } => snapshots.frames_of(process)?,
        Side::Folder(_, theirs) => match Snapshots::among(theirs.values()) {
            Some(theirs) => snapshots.frames_beside(&theirs),
            None if theirs.keys().any(|key| matches!(key, Key::Frame(_))) => snapshots.frames_in_order(),
            None => return Ok(files.clone()),
        },
        Side::Png(_) | Side::Dump(..) => snapshots.frames_in_order(),
    };
    let key = |number, file: &PathBuf| frames.get(number).map_or_else(|| Key::File(file.clone()), |&at| Key::Frame(at));
    Ok(snapshots.0.iter().map(|(number, file)| (key(number, file), file.clone())).collect())
}

fn send_folder(args: &Args, root: &Path, files: &Files, other: &Side, emit: Emit) -> Result<()> {
    let mut files = as_frames(files, other)?;
    if let Some(frames) = &args.frames {
        let held = files.keys().filter_map(|key| if let Key::Frame(at) = *key { Some(at..at + 1) } else { None });
        let frames = frames.resolve(&held.collect::<Vec<_>>())?;
        files.retain(|key, _| matches!(*key, Key::Frame(at) if frames.contains(FrameNumber(at))));
    }
    let open = |path: &Path| Ok(Image::open(root.join(path))?);
    files.into_iter().try_for_each(|(key, path)| emit(key, path.display().to_string(), open(&path)))
}

fn send_capture(
    args: &Args,
    process: &Process,
    other: &Side,
    replayer: &mut Replayer,
    summary: &mut Summary,
    emit: Emit,
) -> Result<()> {
    let dumped: Option<FrameSet> =
        if let Side::Dump(_, it) = other { Some(it.frame.to_string().parse()?) } else { None };
    let frames = match args.frames.as_ref().or(dumped.as_ref()) {
        Some(frames) => frames.resolve(&process.frame_numbers())?,
        None => FrameSet::of(&process.frame_numbers()).context("nothing to compare: it has no whole frame")?,
    };
    let mut model = (args.resources || dumped.is_some()).then(Model::new);
    Stop::EndOf(frames.last()).feed(process, process.records(), |record| {
        match &mut model {
            Some(model) => replayer.apply_holding(record, model)?,
            None => replayer.apply(record)?,
        }
        let place = record.place();
        if place.ends_frame && dumped.is_none() && frames.contains(place.frame) {
            let image = replayer.offscreen_picture().map_err(anyhow::Error::msg).and_then(image_of_picture);
            emit(Key::Frame(place.frame.0), format!("frame-{:06}.png", place.frame.0), image)?;
        }
        Ok(())
    })?;
    let Some(model) = model else { return Ok(()) };
    summary.warnings.extend(model.doubts().map(|(_, call)| format!("the tracked state may be wrong from call {call}")));
    let images = replayer.inventory(&model).images;
    dump::by_identity(images, |image| serde_json::json!(image)).try_for_each(|(name, image)| {
        let image = replayer.read_image(&image).map_err(anyhow::Error::msg).and_then(image_of_pixels);
        emit(Key::Resource(name.clone()), name, image)
    })
}
