//! Where goldens lie: `GOLDENS/DEVICE/CASE/frame-000000.png`, or `.sha256`. Every later release must read this layout.

use std::{collections::BTreeSet, fs, io, path::Path, path::PathBuf};

use sha2::{Digest, Sha256};

use super::GoldenKind;

/// The renderer's name without the versions and bus that drivers put after it, so that it outlasts an upgrade.
pub fn device_key(renderer: &str) -> String {
    let model = [" (", "/", ","].iter().fold(renderer, |text, end| text.split(end).next().unwrap_or(text));
    let model = model.to_ascii_lowercase().replace("(r)", "").replace("(tm)", "");
    let words: Vec<_> =
        model.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "unnamed".to_owned() } else { words.join("-") }
}

/// A relative path with a folder for each part between slashes. No two names share one, and none leads outside.
pub fn path_of(name: &str) -> PathBuf {
    let escape = |(at, character): (usize, char)| match character {
        // The gap holds the characters that break or reorder a line.
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' | '\u{a1}'..='\u{1fff}' | '\u{2070}'.. => character.to_string(),
        '.' if at > 0 => ".".to_owned(),
        _ => character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    };
    let folder = |part: &str| if part.is_empty() { "%".into() } else { part.char_indices().map(escape).collect() };
    name.split('/').map::<String, _>(folder).collect()
}

/// SHA-256 of the pixels, three bytes each, given with the top row first.
pub fn checksum<'a>(rows: impl Iterator<Item = &'a [u8]>) -> String {
    format!("{:x}", rows.fold(Sha256::new(), Sha256::chain_update).finalize())
}

/// A relative path as it is written on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Undoes [`path_of`].
pub fn name_of(path: &Path) -> String {
    let text = with_slashes(path);
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escaped = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(escaped.into_iter().chain(piece.bytes().skip(if escaped.is_some() { 2 } else { 0 })));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl GoldenKind {
    pub const ALL: [Self; 2] = [Self::Image, Self::Checksum];

    /// Undoes [`Self::path`].
    pub fn frame_of(self, path: &Path) -> Option<u64> {
        let frame = path.file_stem()?.to_str()?.strip_prefix("frame-")?.parse().ok()?;
        (self.path(path.parent()?, frame) == path).then_some(frame)
    }

    pub fn path(self, folder: &Path, frame: u64) -> PathBuf {
        folder.join(format!("frame-{frame:06}.{}", if self == Self::Image { "png" } else { "sha256" }))
    }

    /// The frames that have a golden of this kind in a case's folder, which need not exist.
    pub fn frames(self, folder: &Path) -> io::Result<BTreeSet<u64>> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
            entries => entries?,
        };
        entries.filter_map(|entry| entry.map(|entry| self.frame_of(&entry.path())).transpose()).collect()
    }
}

/// The folders below a device's that hold goldens, each relative to it.
pub fn case_folders(device: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(device.is_dir().then(PathBuf::new)));
    while let Some(folder) = pending.pop() {
        for entry in device.join(&folder).read_dir()? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(folder.join(entry.file_name()));
            } else if GoldenKind::ALL.iter().any(|kind| kind.frame_of(&entry.path()).is_some()) {
                found.insert(folder.clone());
            }
        }
    }
    found.remove(Path::new(""));
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_key_has_no_version() {
        for (renderer, key) in [
            ("llvmpipe (LLVM 15.0.6, 256 bits), 4.5 Mesa 22.3.6", "llvmpipe"),
            ("softpipe, 3.3 (Core Profile) Mesa 22.3.6", "softpipe"),
            ("Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "mesa-intel-uhd-graphics-620"),
            ("NVIDIA GeForce RTX 3060/PCIe/SSE2", "nvidia-geforce-rtx-3060"),
            ("../..", "unnamed"),
        ] {
            assert_eq!(device_key(renderer), key);
        }
    }

    #[test]
    fn a_name_stays_inside_its_folder() {
        assert_eq!(path_of("cuts/gears-1.2"), Path::new("cuts/gears-1.2"));
        assert_eq!(path_of("水é\u{202e}"), Path::new("水é%E2%80%AE"));
        assert_eq!(path_of("/../a b%"), Path::new("%/%2E./a%20b%25"));
        for name in ["cuts/gears-1.2", "水é\u{202e}", "/../a b%41"] {
            assert_eq!(name_of(&path_of(name)), name);
        }
    }
}
