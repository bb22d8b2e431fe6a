//! Removes the dump that a folder held before, whose files would pass for those of the new one.

use std::{fs, path::Path};

use anyhow::Result;
use glreel_os::files::whole;
use serde::Deserialize;

/// What a manifest of any release says of its files.
#[derive(Default, Deserialize)]
struct Listing {
    images: Vec<Listed>,
    buffers: Vec<Listed>,
    shaders: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    file: String,
    lossless: Option<Box<Listed>>,
}

/// Whether a dump could have given this name, which then leads nowhere outside the folder.
fn is_ours(name: &str) -> bool {
    ["group-", "call-"].iter().any(|start| name.starts_with(start)) && !name.contains(std::path::is_separator)
}

/// The manifest tells which files are a dump's, and all others stay.
pub fn remove(out: &Path, input: &Path, thumbnails: &Path) -> Result<()> {
    let manifest = out.join("manifest.json");
    let bytes = manifest.is_file().then(|| fs::read(&manifest).ok()).flatten();
    let Listing { images, buffers, shaders } =
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    // These go first, so that neither ever describes files that are gone.
    [out.join("index.html"), manifest].iter().try_for_each(|file| whole::remove(file, input))?;
    let lossless = images.iter().filter_map(|image| image.lossless.as_deref());
    let files = images.iter().chain(lossless).chain(&buffers).chain(&shaders).map(|listed| (out, listed));
    let files = files.chain(images.iter().map(|image| (thumbnails, image)));
    let mut files = files.filter(|(_, listed)| is_ours(&listed.file));
    files.try_for_each(|(folder, listed)| whole::remove(&folder.join(&listed.file), input))
}
