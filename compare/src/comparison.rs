//! Measures how two images differ.

use std::fmt::{self, Display, Formatter};

use glreel_pixels::Image;
use serde::{Deserialize, Serialize};

use crate::{levels, levels::UNBOUNDED, ssim, tolerance::Region, tolerance::Tolerance};

/// Above this many pixels, SSIM costs too much to work out unasked.
const LARGE: u64 = 4096 * 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    pub passed: bool,
    /// The width and height of each image.
    pub sizes: [[u32; 2]; 2],
    /// Why no pixel was compared: another size, for one.
    pub mismatch: Option<String>,
    /// The pixels that are not ignored.
    pub compared: u64,
    /// The pixels that are off by more than the channel tolerance.
    pub differing: u64,
    /// The largest error of any compared pixel, in levels.
    pub largest_error: f64,
    /// The first pixel that has the largest error, from the top left.
    pub worst: Option<[u32; 2]>,
    /// The channels in which pixels differ, such as "RB". It is empty for images of one channel, such as depth.
    pub channels: String,
    /// The rectangle around the differing pixels.
    pub bounds: Option<Region>,
    /// The structural similarity of the least similar channel.
    pub ssim: Option<f64>,
}

impl Comparison {
    /// Whether every compared pixel is the same.
    pub fn is_exact(&self) -> bool {
        self.mismatch.is_none() && self.largest_error == 0.0
    }

    /// Greater is worse. Both the share of pixels and the size of the error count.
    pub fn badness(&self) -> f64 {
        match self.mismatch {
            Some(_) => f64::MAX,
            None => self.differing as f64 / self.compared as f64 * self.largest_error.min(255.0).powi(2),
        }
    }
}

/// Three significant digits, but never fewer than the whole part has.
fn rounded(value: f64) -> String {
    match value {
        UNBOUNDED.. => "not finite".to_owned(),
        0.001..1e12 => {
            let text = format!("{value:.*}", (2.0 - value.log10().floor()).max(1.0) as usize);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => format!("{value:.1e}"),
    }
}

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { differing, compared, channels, .. } = self;
        let error = rounded(self.largest_error);
        match (&self.mismatch, self.bounds) {
            (Some(mismatch), _) => return out.write_str(mismatch),
            _ if self.is_exact() => return out.write_str("equal"),
            (_, None) => write!(out, "largest error {error}")?,
            (_, Some(bounds)) => {
                let percent = rounded(*differing as f64 * 100.0 / *compared as f64);
                let channels = if channels.is_empty() { String::new() } else { format!(" in {channels}") };
                write!(out, "{differing} of {compared} pixels ({percent}%){channels}, ")?;
                write!(out, "largest error {error}, within {bounds}")?
            }
        }
        // The score is rounded down, so that a user can copy it as a threshold.
        self.ssim.iter().try_for_each(|ssim| write!(out, ", SSIM {:.4}", (ssim * 1e4).floor() / 1e4))
    }
}

fn measure(a: &Image, b: &Image, tolerance: &Tolerance) -> Result<Comparison, String> {
    let ([width, height], [other_width, other_height]) = (a.size, b.size);
    if a.size != b.size {
        return Err(format!("the size differs: {width}x{height} against {other_width}x{other_height}"));
    }
    if a.number.is_integer() != b.number.is_integer() {
        return Err("one holds integers, and the other does not".to_owned());
    }
    let ignored = tolerance.ignored(a.size)?;
    let compared = u64::from(width) * u64::from(height) - ignored.count();
    if compared == 0 {
        return Err("every pixel is ignored, so nothing was compared".to_owned());
    }
    let (mut differing, mut largest, [mut left, mut top, mut right, mut bottom]) = (0, [0.0; 4], [width, height, 0, 0]);
    let mut worst = None;
    for y in 0..height {
        for (x, errors) in (0..).zip(levels::errors(a, b, y)) {
            if errors == [0.0; 4] || ignored.has(y as usize * width as usize + x as usize) {
                continue;
            }
            if errors.iter().any(|error| largest.iter().all(|most| error > most)) {
                worst = Some([x, y]);
            }
            largest = std::array::from_fn(|channel| errors[channel].max(largest[channel]));
            if errors.iter().any(|&error| error > tolerance.channel) {
                differing += 1;
                [left, top, right, bottom] = [left.min(x), top.min(y), right.max(x), y];
            }
        }
    }
    let largest_error = largest.into_iter().fold(0.0, f64::max);
    let ssim = match largest_error {
        0.0 => Some(1.0),
        // SSIM would see a NaN as black.
        UNBOUNDED.. => None,
        _ if tolerance.ssim.is_none() && compared > LARGE => None,
        _ => Some(ssim::least(a, b, largest.map(|error| error > 0.0), &ignored)),
    };
    let letters = if a.channels.count() == 1 && b.channels.count() == 1 { "" } else { "RGBA" };
    let channels = letters.chars().zip(largest).filter(|&(_, error)| error > tolerance.channel);
    Ok(Comparison {
        passed: tolerance.allows(differing, compared, ssim),
        sizes: [a.size, b.size],
        mismatch: None,
        compared,
        differing,
        largest_error,
        worst,
        channels: channels.map(|(letter, _)| letter).collect(),
        bounds: (differing > 0).then(|| Region { x: left, y: top, width: right - left + 1, height: bottom - top + 1 }),
        ssim,
    })
}

/// Compares red, green, blue and alpha. Grey counts as all three colours, and a missing alpha as opaque.
/// Both images must be [checked](Image::checked).
pub fn compare(a: &Image, b: &Image, tolerance: &Tolerance) -> Comparison {
    let failed = |reason| Comparison { sizes: [a.size, b.size], mismatch: Some(reason), ..Comparison::default() };
    measure(a, b, tolerance).unwrap_or_else(failed)
}
