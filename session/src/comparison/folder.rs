//! A report's folder, which holds the pictures of one report and of no other.

use std::path::Path;

use anyhow::Result;
use glreel_os::files::{Claim, whole};

use super::PICTURES;

/// Whether it is named as [`super::write_picture`] names its files.
fn is_picture(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".png"));
    let mut parts = stem.unwrap_or_default().rsplitn(3, '-');
    let is_hash = |hash: &str| hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    matches!(parts.next(), Some("a" | "b" | "heat")) && parts.next().is_some_and(is_hash) && parts.next().is_some()
}

/// Removes an earlier report, which would pass for that of a run that fails. So this comes before all else that can.
pub fn retire(out: &Path, inputs: &[&Path]) -> Result<Claim> {
    let (claim, page) = (whole::claim(&out.join(PICTURES))?, out.join("index.html"));
    let pictures = whole::files_in(claim.path())?.into_iter().filter(|file| is_picture(file));
    for file in [page].into_iter().chain(pictures) {
        inputs.iter().try_for_each(|input| whole::check_not_input(&file, input))?;
        whole::remove(&file, Path::new(""))?;
    }
    Ok(claim)
}

/// Makes the folder, and keeps other reports out of it.
pub fn reserve(out: &Path, inputs: &[&Path]) -> Result<Claim> {
    whole::create_folder(out)?;
    retire(out, inputs)
}
