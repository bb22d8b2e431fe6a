//! Makes what a case drew its goldens.

use std::{fs, fs::File, io, io::Write, path::Path};

use anyhow::{Result, ensure};
use glreel_compare::suite::{Case, GoldenKind};
use glreel_os::files::whole;

use super::case::Frame;

/// The line in a `.sha256` golden. The size is there because the pixels alone do not tell it.
pub fn checksum_line(Frame { sha256, width, height, .. }: &Frame) -> String {
    format!("{sha256} {width}x{height}")
}

/// Anything but such a line is an error, which an expected failure does not excuse as it would a mismatch.
pub fn read_checksum_line(golden: &Path) -> Result<String> {
    let text = fs::read_to_string(golden)?;
    glreel_stream::lfs::check(text.as_bytes())?;
    let line = text.trim_start_matches('\u{feff}').trim().to_ascii_lowercase();
    let (hash, size) = line.split_once(' ').unwrap_or_default();
    let is_size =
        size.split_once('x').is_some_and(|(width, height)| width.parse::<u32>().and(height.parse::<u32>()).is_ok());
    ensure!(
        hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()) && is_size,
        "it is not one line of a SHA-256 and a size; restore it, or run with --bless"
    );
    Ok(line)
}

/// A blank golden passes for as long as nothing is drawn, so it deserves a look.
pub fn point_out_flat(frames: &[Frame]) -> Option<String> {
    let mut flat = frames.iter().filter_map(|frame| Some((frame.frame, frame.flat_color?)));
    let (frame, [red, green, blue]) = flat.next()?;
    let more = crate::text::and_more(1 + flat.count());
    Some(format!(
        "warning: frame {frame}{more} is one flat colour, #{red:02x}{green:02x}{blue:02x}; if it should show more, \
         set other `frames`, `process` or `frame-end`"
    ))
}

pub fn bless(case: &Case, frames: &[Frame], scratch: &Path, folder: &Path) -> Result<()> {
    whole::create_folder(folder)?;
    for frame in frames {
        whole::write(&case.golden.path(folder, frame.frame), &case.capture, |out| {
            Ok(match case.golden {
                GoldenKind::Image => {
                    io::copy(&mut File::open(GoldenKind::Image.path(scratch, frame.frame))?, out).map(drop)
                }
                GoldenKind::Checksum => writeln!(out, "{}", checksum_line(frame)),
            }?)
        })?;
    }
    for kind in GoldenKind::ALL {
        for number in kind.frames(folder)? {
            if kind != case.golden || frames.binary_search_by_key(&number, |frame| frame.frame).is_err() {
                whole::remove(&kind.path(folder, number), &case.capture)?;
            }
        }
    }
    Ok(())
}
