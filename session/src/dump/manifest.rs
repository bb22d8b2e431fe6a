//! `manifest.json`: what a dump wrote, and what it could not.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::Result;
use glreel_inspect::{Identity, StoredImage};
use glreel_os::files::whole;
use glreel_pixels::{Channels, Element, Number, Range, values::Lossless};
use glreel_replay::Diagnostic;
use glreel_stream::{CallNumber, FrameNumber};
use serde::Serialize;

use crate::{console::note, text::counted, warnings::ModelDoubt};

#[derive(Serialize)]
pub struct Manifest {
    pub program: String,
    /// The driver that replayed.
    pub driver: String,
    pub frame: FrameNumber,
    /// The last call that was replayed.
    pub call: CallNumber,
    pub images: Vec<Written>,
    pub buffers: Vec<Extra>,
    pub shaders: Vec<Extra>,
    pub unavailable: Vec<Unavailable>,
    pub without_storage: Vec<Identity>,
    pub diagnostics: Vec<Diagnostic>,
    pub doubts: Vec<ModelDoubt>,
}

#[derive(Serialize)]
pub struct Written {
    #[serde(flatten)]
    pub image: StoredImage,
    /// The PNG. Like every other path here, it is relative to the manifest.
    pub file: String,
    /// Whether the PNG holds the values that were read. If not, `lossless` does.
    pub exact: bool,
    /// What an exact PNG adds to each value.
    pub bias: u32,
    /// The values that any other PNG shows as black and white.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<[f64; 2]>,
    /// The files' width, where one long row was cut into several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folded_width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lossless: Option<LosslessFile>,
    pub channels: Channels,
    pub number: Number,
    pub element: Element,
    pub bits: Vec<u32>,
    pub resolved: bool,
    #[serde(flatten)]
    pub range: Range,
    #[serde(skip)]
    pub thumbnail: ThumbnailFile,
}

#[derive(Serialize)]
pub struct LosslessFile {
    pub file: String,
    #[serde(flatten)]
    pub encoding: Lossless,
}

/// The file has the size and the panels of its [`glreel_pixels::Thumbnail`].
pub struct ThumbnailFile {
    pub file: String,
    pub size: [u32; 2],
    pub parted: bool,
}

/// The file of a buffer or a shader.
#[derive(Serialize)]
pub struct Extra {
    pub kind: &'static str,
    pub share_group: u32,
    pub name: u64,
    pub label: Option<String>,
    pub detail: String,
    pub bytes: u64,
    pub file: String,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Subject {
    Image(Box<StoredImage>),
    Extra { kind: &'static str, share_group: u32, name: u64 },
}

#[derive(Serialize)]
pub struct Unavailable {
    #[serde(flatten)]
    pub subject: Subject,
    pub reason: String,
}

impl Manifest {
    pub fn write(&self, path: &Path, input: &Path) -> Result<()> {
        whole::write(path, input, |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            Ok(writeln!(out)?)
        })
    }

    /// Writes one line on stderr for each reason.
    pub fn tell_unavailable(&self) {
        let mut reasons = BTreeMap::new();
        for Unavailable { subject, reason } in &self.unavailable {
            let (noun, object) = match *subject {
                Subject::Image(ref image) => {
                    ("image", (image.object.kind.into(), image.object.share_group, image.object.name))
                }
                Subject::Extra { kind, share_group, name } => ("file", (kind, share_group, name)),
            };
            reasons.entry((noun, reason)).or_insert((object, 0)).1 += 1;
        }
        for ((noun, reason), ((kind, share_group, name), count)) in reasons {
            let (first, count) = (if count > 1 { "first " } else { "" }, counted(count, noun));
            note(format_args!(
                "warning: {count} unavailable, {first}of {kind} {name} in share group {share_group}: {reason}"
            ));
        }
    }
}
