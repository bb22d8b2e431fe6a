//! Makes what a case drew its goldens.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use glreel_compare::suite::{Case, GoldenKind};

use super::child::{Frame, image_path};
use crate::whole_file;

/// The line in a `.sha256` golden. The size is there because the pixels alone do not tell it.
pub fn checksum_line(Frame { sha256, width, height, .. }: &Frame) -> String {
    format!("{sha256} {width}x{height}")
}

pub fn bless(case: &Case, frames: &[Frame], scratch: &Path, folder: &Path) -> Result<()> {
    whole_file::create_folder(folder)?;
    for frame in frames {
        whole_file::write(&case.golden.path(folder, frame.frame), &case.capture, |out| {
            Ok(match case.golden {
                GoldenKind::Image => io::copy(&mut File::open(image_path(scratch, frame.frame))?, out).map(drop),
                GoldenKind::Checksum => writeln!(out, "{}", checksum_line(frame)),
            }?)
        })?;
    }
    for kind in [GoldenKind::Image, GoldenKind::Checksum] {
        for number in kind.frames(folder)? {
            if kind != case.golden || frames.binary_search_by_key(&number, |frame| frame.frame).is_err() {
                whole_file::remove(&kind.path(folder, number), &case.capture)?;
            }
        }
    }
    Ok(())
}
