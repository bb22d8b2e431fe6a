//! Exact comparison of what `glreel` wrote with what a fixture read back.

use std::path::Path;

use image::RgbImage;

use super::{Platform, file_names};

fn load(path: &Path) -> RgbImage {
    image::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())).into_rgb8()
}

/// Requires one `frame-N.png` in `replayed` for each `frame-N.ppm` in `truth`, no more, and the same pixels.
pub fn assert_same_frames(truth: &Path, replayed: &Path) {
    let expected = file_names(truth, "frame-");
    assert_can_expose_errors(&expected.iter().map(|name| load(&truth.join(name))).collect::<Vec<_>>());
    let actual = file_names(replayed, "frame-");
    assert_eq!(actual, expected.iter().map(|name| name.replace(".ppm", ".png")).collect::<Vec<_>>());
    for (expected, actual) in expected.iter().zip(&actual) {
        assert_same_picture(&truth.join(expected), &replayed.join(actual));
    }
}

/// A fixture that draws nothing, or the same thing twice, would let a broken replay pass.
fn assert_can_expose_errors(frames: &[RgbImage]) {
    assert!(frames.len() > 1, "the fixture saved {} frames", frames.len());
    for (number, frame) in frames.iter().enumerate() {
        let first = frame.get_pixel(0, 0);
        assert!(frame.pixels().any(|pixel| pixel != first), "the fixture's frame {number} is blank");
        assert!(!frames[..number].contains(frame), "the fixture's frame {number} repeats an earlier one");
    }
}

/// Requires equal red, green and blue. On failure it keeps both pictures, since the tests' folders are deleted.
pub fn assert_same_picture(expected_path: &Path, actual_path: &Path) {
    let (expected, actual) = (load(expected_path), load(actual_path));
    // Mesa for ARM rounds some colours the other way. There, the digests show that its own replay is exact.
    let allowed = u8::from(Platform::chosen() == Platform::Arm);
    let is_near = expected.iter().zip(actual.iter()).all(|(first, second)| first.abs_diff(*second) <= allowed);
    if expected.dimensions() == actual.dimensions() && is_near {
        return;
    }
    let kept = tempfile::Builder::new().prefix("mismatch-").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
    expected.save(kept.join("expected.png")).unwrap();
    actual.save(kept.join("actual.png")).unwrap();
    let name = expected_path.file_stem().unwrap().display();
    panic!("{name}: {}; both pictures are in {}", difference(&expected, &actual), kept.display());
}

fn difference(expected: &RgbImage, actual: &RgbImage) -> String {
    if expected.dimensions() != actual.dimensions() {
        return format!("the size is {:?}, not {:?}", actual.dimensions(), expected.dimensions());
    }
    let wrong: Vec<_> = expected.enumerate_pixels().filter(|&(x, y, pixel)| actual.get_pixel(x, y) != pixel).collect();
    let (x, y, pixel) = wrong[0];
    format!("{} pixels differ; ({x}, {y}) is {:?}, not {:?}", wrong.len(), actual.get_pixel(x, y).0, pixel.0)
}
