//! Opens the PNGs that are compared.

use std::{fs::File, io::BufRead, io::BufReader, path::Path};

use glreel_pixels::{Image, png};

use crate::Error;

/// Reads a PNG of any kind. Its gamma and colour profile are not applied.
pub fn open_png(path: impl AsRef<Path>) -> Result<Image, Error> {
    let path = path.as_ref();
    read(path).map_err(|error| Error::Unreadable { path: path.to_owned(), reason: error.to_string() })
}

fn read(path: &Path) -> Result<Image, Box<dyn std::error::Error>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    glreel_stream::lfs::check(file.fill_buf()?)?;
    Ok(png::read(&mut file)?)
}
