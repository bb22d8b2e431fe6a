//! How far two images may differ and still pass, and which pixels do not count.

use std::fmt::{self, Display, Formatter};
use std::{path::Path, path::PathBuf, str::FromStr, sync::Arc, sync::OnceLock};

use serde::{Deserialize, Serialize};

use crate::{Error, file::open_png, levels};

/// The default is exact. Every limit that is given must hold, and `ssim` alone puts no limit on single pixels.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tolerance {
    /// A pixel differs if a channel is off by more levels than this.
    pub channel: f64,
    /// How many pixels may differ.
    pub pixels: Option<u64>,
    /// What share of the compared pixels may differ, from 0 to 100.
    pub percent: Option<f64>,
    /// The least structural similarity of any channel, from 0 to 1.
    pub ssim: Option<f64>,
    pub ignore: Vec<Region>,
    pub mask: Option<Mask>,
}

impl Tolerance {
    /// Checks the limits and reads the mask, whose path is relative to `folder`.
    pub fn prepare(&mut self, folder: &Path) -> Result<(), Error> {
        let limits =
            [("channel", Some(self.channel), f64::MAX), ("percent", self.percent, 100.0), ("ssim", self.ssim, 1.0)];
        for (name, value, most) in limits {
            if let Some(value) = value.filter(|value| !(0.0..=most).contains(value)) {
                let range = if most == f64::MAX { "0 or more".to_owned() } else { format!("from 0 to {most}") };
                return Err(Error::Tolerance(format!("the {name} tolerance must be a number {range}, not {value}")));
            }
        }
        self.mask = self.mask.take().map(|mask| folder.join(mask.path).into());
        self.mask.iter().try_for_each(|mask| mask.read().map(drop).map_err(Error::Tolerance))
    }

    pub(crate) fn allows(&self, differing: u64, compared: u64, ssim: Option<f64>) -> bool {
        let has_budget = self.pixels.is_some() || self.percent.is_some();
        let only_ssim = self.ssim.is_some() && self.channel == 0.0;
        (differing == 0 || has_budget || only_ssim)
            && self.pixels.is_none_or(|most| differing <= most)
            && self.percent.is_none_or(|most| differing as f64 * 100.0 / compared as f64 <= most)
            && self.ssim.is_none_or(|least| ssim.is_some_and(|ssim| ssim >= least))
    }

    /// Fails if the mask is of no use for an image of this size.
    pub(crate) fn ignored(&self, [width, height]: [u32; 2]) -> Result<Ignored, String> {
        let mut ignored = match self.mask.as_ref().map(Mask::read).transpose()? {
            Some((size, pixels)) if *size == [width, height] => pixels.clone(),
            Some(([x, y], _)) => return Err(format!("the mask is {x}x{y}, and the images are {width}x{height}")),
            None if self.ignore.is_empty() => Vec::new(),
            None => vec![false; width as usize * height as usize],
        };
        for region in &self.ignore {
            let [left, right] = [region.x, region.x.saturating_add(region.width)].map(|x| x.min(width) as usize);
            for y in region.y..region.y.saturating_add(region.height).min(height) {
                ignored[y as usize * width as usize..][left..right].fill(true);
            }
        }
        Ok(Ignored(ignored))
    }
}

/// A flag for each pixel, top row first. It is empty if nothing is ignored.
#[derive(Default)]
pub(crate) struct Ignored(Vec<bool>);

impl Ignored {
    pub fn has(&self, pixel: usize) -> bool {
        !self.0.is_empty() && self.0[pixel]
    }

    pub fn count(&self) -> u64 {
        self.0.iter().filter(|&&ignored| ignored).count() as u64
    }
}

/// The size of a mask, and which of its pixels are ignored.
type MaskPixels = ([u32; 2], Vec<bool>);

/// The path of a PNG of the images' size. Its pixels that are neither black nor transparent are ignored.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "PathBuf")]
pub struct Mask {
    path: PathBuf,
    read: Arc<OnceLock<Result<MaskPixels, String>>>,
}

impl From<PathBuf> for Mask {
    fn from(path: PathBuf) -> Self {
        Self { path, read: Arc::default() }
    }
}

impl Mask {
    fn read(&self) -> Result<&MaskPixels, String> {
        let read = || {
            let image = open_png(&self.path).map_err(|error| format!("the mask: {error}"))?;
            Ok((image.size, levels::pixels(&image).map(|[r, g, b, a]| r + g + b > 0.0 && a > 0.0).collect()))
        };
        self.read.get_or_init(read).as_ref().map_err(String::clone)
    }
}

/// A rectangle, measured from the top left as image viewers do. It is written `WxH+X+Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Display for Region {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}x{}+{}+{}", self.width, self.height, self.x, self.y)
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (width, rest) = text.split_once('x')?;
            let (height, rest) = rest.split_once('+')?;
            let (x, y) = rest.split_once('+')?;
            let [x, y, width, height] = [x, y, width, height].map(|number| number.parse().ok());
            Some(Self { x: x?, y: y?, width: width?, height: height? })
        };
        let wrong = || Error::Tolerance(format!("{text:?} is no region; write WIDTHxHEIGHT+X+Y, such as 80x20+0+4"));
        parse().filter(|region| region.width > 0 && region.height > 0).ok_or_else(wrong)
    }
}

impl From<Region> for String {
    fn from(region: Region) -> Self {
        region.to_string()
    }
}

impl TryFrom<String> for Region {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
