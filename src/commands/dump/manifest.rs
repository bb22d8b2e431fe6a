//! `manifest.json`: what a dump wrote, and what it could not.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use glreel_replay::{Diagnostic, Identity, StoredImage};
use glreel_stream::{CallNumber, FrameNumber};
use serde::Serialize;

use crate::caveats::ModelDoubt;
use crate::print::{self, counted};
use crate::whole_file;

#[derive(Serialize)]
pub struct Manifest {
    pub program: String,
    /// The one that replayed.
    pub driver: String,
    pub frame: FrameNumber,
    /// The last that was replayed.
    pub call: CallNumber,
    pub images: Vec<Written>,
    pub unavailable: Vec<Unavailable>,
    pub without_storage: Vec<Identity>,
    pub diagnostics: Vec<Diagnostic>,
    pub doubts: Vec<ModelDoubt>,
}

#[derive(Serialize)]
pub struct Written {
    #[serde(flatten)]
    pub image: StoredImage,
    /// Relative to the manifest.
    pub file: String,
    /// False where depth was rounded to 16 bits, or samples were resolved.
    pub exact: bool,
}

#[derive(Serialize)]
pub struct Unavailable {
    #[serde(flatten)]
    pub image: StoredImage,
    pub reason: String,
}

impl Written {
    pub fn new(image: StoredImage, exact: bool) -> Self {
        let StoredImage { object: Identity { kind, share_group, name, .. }, level, aspect, .. } = image;
        let (kind, aspect) = (<&str>::from(kind), <&str>::from(aspect));
        Self { file: format!("group-{share_group}-{kind}-{name:06}-level-{level}-{aspect}.png"), image, exact }
    }
}

impl Manifest {
    pub fn write(&self, path: &Path, input: &Path) -> Result<()> {
        whole_file::write(path, input, |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            Ok(writeln!(out)?)
        })
    }

    /// One line on stderr for each reason.
    pub fn tell_unavailable(&self) {
        let mut reasons = BTreeMap::new();
        for Unavailable { image, reason } in &self.unavailable {
            reasons.entry(reason).or_insert((&image.object, 0)).1 += 1;
        }
        for (reason, (Identity { kind, share_group, name, .. }, count)) in reasons {
            let (kind, first) = (<&str>::from(*kind), if count > 1 { "first " } else { "" });
            let count = counted(count, "image");
            print::note(format_args!(
                "warning: {count} unavailable, {first}of {kind} {name} in share group {share_group}: {reason}"
            ));
        }
    }
}
