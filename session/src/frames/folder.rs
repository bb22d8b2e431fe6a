//! The folder of `replay --out`, which holds the frames of one replay and of no other.

use std::{ffi::OsStr, fs::File, io::BufReader, path::Path};

use anyhow::{Result, bail};
use glreel_compare::suite::GoldenKind;
use glreel_os::files::{Claim, whole};
use glreel_replay::Picture;
use glreel_stream::{FrameNumber, FrameSet};

use crate::{Capture, png};

/// Each frame has this signature, since its name alone does not tell it from a golden or another program's file.
const SIGNATURE: &str = "glreel replay";

/// The frame whose framebuffer has this file name.
pub fn framebuffer_frame(name: &OsStr) -> Option<u64> {
    name.to_str()?.strip_prefix("framebuffer-")?.strip_suffix(".png")?.parse().ok()
}

pub struct Folder<'a> {
    path: &'a Path,
    input: &'a Path,
    _claim: Claim,
}

impl<'a> Folder<'a> {
    /// Removes an earlier replay's frames. Any other file that would pass for a frame of this one is an error.
    pub fn open(path: &'a Path, capture: &'a Capture, frames: Option<&FrameSet>) -> Result<Self> {
        let (process, input) = (capture.process()?, capture.path());
        whole::create_folder(path)?;
        let claim = whole::claim(&path.join("frame-*.png"))?;
        let (all, mut earlier) = (FrameSet::of(&process.frame_numbers()), Vec::new());
        for file in whole::files_in(path)? {
            let framebuffer = file.file_name().and_then(framebuffer_frame);
            let Some(frame) = GoldenKind::Image.frame_of(&file).or(framebuffer) else { continue };
            if File::open(&file).is_ok_and(|file| glreel_pixels::png::is_signed(&mut BufReader::new(file), SIGNATURE)) {
                earlier.push(file);
            } else if framebuffer.is_some()
                || !frames.or(all.as_ref()).is_some_and(|frames| frames.contains(FrameNumber(frame)))
            {
                bail!(
                    "{} would pass for a frame of this replay, and is not known to be an earlier one's; remove it, or \
                     choose another --out",
                    file.display()
                );
            }
        }
        earlier.iter().try_for_each(|file| whole::remove(file, input))?;
        Ok(Self { path, input, _claim: claim })
    }

    pub fn write(&self, frame: FrameNumber, picture: &Picture) -> Result<()> {
        png::write_picture(&GoldenKind::Image.path(self.path, frame.0), self.input, picture, Some(SIGNATURE))
    }

    pub fn write_framebuffer(&self, frame: FrameNumber, picture: &Picture) -> Result<()> {
        let path = self.path.join(format!("framebuffer-{:06}.png", frame.0));
        png::write_picture(&path, self.input, picture, Some(SIGNATURE))
    }
}
