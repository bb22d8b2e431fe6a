//! The entries of an image report, and their pictures. `diff`, `test` and `bisect` all report this way.

mod folder;
mod page;

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::Result;
use glreel_compare::{Comparison, SharedDisplay, Tolerance, heat_picture};
use glreel_pixels::{Image, Picture};
use serde::{Deserialize, Serialize};

use crate::png;
pub use folder::{reserve, retire};
pub use page::{Page, write_index};

/// The folder of pictures within the report's.
pub const PICTURES: &str = "images";
const LONGEST_SLUG: usize = 60;

/// The worst status comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Crashed,
    TimedOut,
    /// It could not be compared.
    Error,
    Differs,
    /// Only the first side has it.
    Missing,
    /// Only the second side has it.
    Extra,
    Flaky,
    UnexpectedPass,
    ExpectedFailure,
    Skipped,
    Passed,
}

impl Status {
    pub fn is_fine(self) -> bool {
        self >= Self::ExpectedFailure
    }
}

impl Display for Status {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&crate::text::word(self).replace('-', " "))
    }
}

/// One image or case. Its paths are relative to the report's folder and follow from its name, so reports whose names
/// differ merge by copying their pictures into one folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pictures: Option<Pictures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pictures {
    pub a: Option<String>,
    pub b: Option<String>,
    pub heat_map: Option<String>,
    /// The greatest width and height.
    size: [u32; 2],
    caption: Option<String>,
}

impl Entry {
    /// An entry with no pictures.
    pub fn plain(name: &str, status: Status, message: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status, message: message.into(), comparison: None, pictures: None }
    }

    /// Compares a pair. Unless they are equal, it writes both and their heat map under `out`.
    pub fn pair(out: Option<&Path>, name: &str, a: &Image, b: &Image, tolerance: &Tolerance) -> Result<Self> {
        let comparison = glreel_compare::compare(a, b, tolerance);
        let status = if comparison.passed { Status::Passed } else { Status::Differs };
        let write = |out| {
            let (view, heat) =
                (SharedDisplay::new(&[a, b], Some(&comparison)), heat_picture(a, b, tolerance, &comparison));
            anyhow::Ok(Pictures {
                a: Some(write_picture(out, name, "a", &view.picture(a))?),
                b: Some(write_picture(out, name, "b", &view.picture(b))?),
                heat_map: heat.map(|heat| write_picture(out, name, "heat", &heat)).transpose()?,
                size: [0, 1].map(|axis| a.size[axis].max(b.size[axis])),
                caption: view.caption(),
            })
        };
        let pictures = out.filter(|_| !comparison.is_exact()).map(write).transpose()?;
        Ok(Self { comparison: Some(comparison), pictures, ..Self::plain(name, status, "") })
    }

    /// An image with no counterpart, which it writes under `out`. A missing one is the first side's, and any other the
    /// second's.
    pub fn lone(out: Option<&Path>, name: &str, status: Status, message: &str, image: &Image) -> Result<Self> {
        let write = |out| {
            let (view, size, is_a) = (SharedDisplay::new(&[image], None), image.size, status == Status::Missing);
            let file = Some(write_picture(out, name, if is_a { "a" } else { "b" }, &view.picture(image))?);
            let (a, b) = if is_a { (file, None) } else { (None, file) };
            anyhow::Ok(Pictures { a, b, heat_map: None, size, caption: view.caption() })
        };
        Ok(Self { pictures: out.map(write).transpose()?, ..Self::plain(name, status, message) })
    }

    /// The message and the measurements, as one text.
    pub fn detail(&self) -> String {
        match &self.comparison {
            Some(comparison) if self.message.is_empty() => comparison.to_string(),
            Some(comparison) => format!("{}; {comparison}", self.message),
            None => self.message.clone(),
        }
    }
}

/// Gives the relative path, which is safe as a file name and a URL whatever `name` holds.
fn write_picture(out: &Path, name: &str, role: &str, picture: &Picture) -> Result<String> {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '-' };
    let slug: String = name.chars().map(plain).take(LONGEST_SLUG).collect();
    let hash = glreel_stream::wire::digest(name.as_bytes());
    let (file, folder) = (format!("{PICTURES}/{}-{hash:016x}-{role}.png", slug.trim_matches('-')), out.join(PICTURES));
    glreel_os::files::whole::create_folder(&folder)?;
    png::write_picture(&out.join(&file), out, picture, None)?;
    Ok(file)
}

pub fn image_of_picture(picture: Picture) -> Result<Image> {
    Image::from(picture).checked().map_err(anyhow::Error::msg)
}
