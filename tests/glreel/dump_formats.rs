//! `glreel dump` must find the values that a program put into every internal format and target.
//!
//! `fixtures/c/every_format` has the table. It prints what each image should hold, unless the driver refuses it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;

use crate::support::{Driver, Program, text};

/// One format for each way of reading, where all of them would take too long.
pub const EACH_FAMILY: [&str; 17] = [
    "RGBA8",
    "RGB565",
    "RGB10_A2",
    "SRGB8_ALPHA8",
    "RG8_SNORM",
    "RGBA16F",
    "R11F_G11F_B10F",
    "R32F",
    "RG16I",
    "RGB10_A2UI",
    "LUMINANCE_ALPHA",
    "DEPTH_COMPONENT16",
    "DEPTH24_STENCIL8",
    "DEPTH32F_STENCIL8",
    "STENCIL_INDEX8",
    "COMPRESSED_RGB8_ETC2",
    "COMPRESSED_RGBA_S3TC_DXT5_EXT",
];

/// Kind, name, level, layer, aspect and sample.
type Key = [String; 6];

/// One line of the fixture's output.
struct Expected<'a> {
    key: Key,
    format: &'a str,
    target: &'a str,
    width: usize,
    tolerance: f64,
    /// The bottom row comes first.
    values: Vec<f64>,
}

impl<'a> Expected<'a> {
    fn parse(line: &'a str) -> Self {
        let words: Vec<_> = line.split(' ').collect();
        let [kind, name, format, target, level, layer, aspect, sample, width, tolerance, ref values @ ..] = words[..]
        else {
            panic!("the fixture printed {line}")
        };
        Self {
            key: [kind, name, level, layer, aspect, sample].map(str::to_owned),
            format,
            target,
            width: width.parse().unwrap(),
            tolerance: tolerance.parse().unwrap(),
            values: values.iter().map(|value| value.parse().unwrap()).collect(),
        }
    }

    fn compare(&self, found: Option<Found>) -> Result<(), String> {
        let Found { width, values, channels } = found.ok_or("it is not in the manifest")?;
        let pixels = values.len() / channels;
        if width != self.width || values.len() != self.values.len() {
            return Err(format!("it is {width} wide, and has {pixels} pixels of {channels} channels"));
        }
        let bottom_row_first = values.rchunks(width * channels).flatten();
        let close = |(found, expected): &(&f64, &f64)| (*found - *expected).abs() <= self.tolerance;
        match bottom_row_first.zip(&self.values).enumerate().find(|(_, pair)| !close(pair)) {
            Some((at, (found, expected))) => Err(format!("value {at} is {found}, not {expected}")),
            None => Ok(()),
        }
    }
}

/// What a file holds, with normalised values from -1 or 0 to 1. The top row comes first.
struct Found {
    width: usize,
    channels: usize,
    values: Vec<f64>,
}

fn from_png(path: &Path, channels: usize, bias: f64) -> Vec<f64> {
    let picture = image::open(path).unwrap();
    let (stored, bytes) = (usize::from(picture.color().channel_count()), picture.as_bytes());
    let values: Vec<f64> = if usize::from(picture.color().bytes_per_pixel()) == stored {
        bytes.iter().map(|&byte| byte.into()).collect()
    } else {
        bytes.chunks(2).map(|pair| u16::from_ne_bytes([pair[0], pair[1]]).into()).collect()
    };
    values.chunks(stored).flat_map(|pixel| &pixel[..channels]).map(|value| value - bias).collect()
}

fn from_exr(path: &Path, names: &[Value]) -> Vec<f64> {
    let stored = exr::prelude::read_first_flat_layer_from_file(path).unwrap().layer_data.channel_data.list;
    let plane = |name: &Value| {
        let channel = stored.iter().find(|channel| channel.name.to_string() == name.as_str().unwrap());
        channel.unwrap().sample_data.values_as_f32().map(f64::from).collect::<Vec<_>>()
    };
    let planes: Vec<_> = names.iter().map(plane).collect();
    (0..planes[0].len()).flat_map(|at| planes.iter().map(move |plane| plane[at])).collect()
}

fn from_raw(path: &Path, element: &str) -> Vec<f64> {
    let bytes = std::fs::read(path).unwrap();
    let words = bytes.chunks(4).map(|word| word.try_into().unwrap());
    match element {
        "u32" => words.map(|word| u32::from_le_bytes(word).into()).collect(),
        "i32" => words.map(|word| i32::from_le_bytes(word).into()).collect(),
        _ => panic!("a PNG could have held {element}"),
    }
}

fn load(folder: &Path, entry: &Value) -> Found {
    let channels = match text(entry, "channels") {
        "rgba" => 4,
        "rgb" => 3,
        "rg" | "luminance_alpha" => 2,
        _ => 1,
    };
    let (element, lossless) = (text(entry, "element"), &entry["lossless"]);
    let mut values = if entry["exact"] == true {
        from_png(&folder.join(text(entry, "file")), channels, entry["bias"].as_f64().unwrap())
    } else if lossless["encoding"] == "exr" {
        from_exr(&folder.join(text(lossless, "file")), lossless["channel_names"].as_array().unwrap())
    } else {
        from_raw(&folder.join(text(lossless, "file")), element)
    };
    if let number @ ("unorm" | "snorm") = text(entry, "number") {
        let one = 2f64.powi(element[1..].parse::<i32>().unwrap() - i32::from(number == "snorm")) - 1.0;
        values.iter_mut().for_each(|value| *value = (*value / one).max(-1.0));
    }
    Found { width: entry["width"].as_u64().unwrap() as usize, channels, values }
}

fn key(entry: &Value) -> Key {
    let sample = match &entry["sample"] {
        Value::Null if entry["resolved"] == true => "resolved".to_owned(),
        Value::Null => "single".to_owned(),
        number => number.to_string(),
    };
    let [name, level, layer] = ["name", "level", "layer"].map(|field| entry[field].to_string());
    [text(entry, "kind").to_owned(), name, level, layer, text(entry, "aspect").to_owned(), sample]
}

/// Requires every value, and at least so many formats and kinds of object, lest a refusal hide a fault.
fn check(arguments: &[&str], least_formats: usize, least_targets: usize) {
    check_on(&Driver::default(), Program::c("every-format").args(arguments), least_formats, least_targets);
}

fn check_on(driver: &Driver, program: Program, least_formats: usize, least_targets: usize) {
    let (_, native) = program.run_natively();
    let expected: Vec<_> = native.stdout.lines().map(Expected::parse).collect();
    let (capture, _) = program.capture();

    // Only these differ with `--samples`.
    let sampled: BTreeSet<_> =
        expected.iter().filter(|image| image.key[5] == "0").map(|image| &image.key[..2]).collect();
    let selection: Vec<_> = sampled.iter().map(|object| format!("--{}={}", object[0], object[1])).collect();
    let per_sample: Vec<_> = selection.iter().map(String::as_str).chain(["--samples"]).collect();
    let dumps = [capture.dump_on(driver, &[]), capture.dump_on(driver, &per_sample)];
    let mut entries = HashMap::new();
    for dump in &dumps {
        let manifest: Value =
            serde_json::from_slice(&std::fs::read(dump.path().join("manifest.json")).unwrap()).unwrap();
        entries.extend(manifest["images"].as_array().unwrap().iter().map(|entry| (key(entry), (dump, entry.clone()))));
    }

    let fault = |image: &Expected| {
        let found = entries.get(&image.key).map(|(dump, entry)| load(dump.path(), entry));
        image.compare(found).err().map(|fault| format!("{} {} {:?}: {fault}", image.format, image.target, image.key))
    };
    let faults: Vec<_> = expected.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {} images are wrong:\n{}", faults.len(), expected.len(), faults.join("\n"));

    let formats: BTreeSet<_> = expected.iter().map(|image| image.format).collect();
    let targets: BTreeSet<_> = expected.iter().map(|image| image.target).collect();
    println!("{} images, {} formats, {} targets", expected.len(), formats.len(), targets.len());
    assert!(formats.len() >= least_formats, "only {} formats ran: {formats:?}", formats.len());
    assert!(targets.len() >= least_targets, "only these targets ran: {targets:?}");
}

#[test]
fn gl() {
    check(&["gl"], 220, 15);
}

#[test]
fn gles() {
    check(&["gles"], 130, 13);
}

#[test]
fn gles1_palettes() {
    check(&["gles1"], 10, 1);
}

/// There GLES reads its own objects, as desktop GL may not share them.
#[test]
fn gles_behind_the_strict_egl() {
    check_on(&Driver::strict(), Program::c("every-format").args(["gles"]).args(EACH_FAMILY), 16, 13);
}

#[test]
fn gl_3_1() {
    let program =
        Program::c("every-format").args(["gl"]).args(EACH_FAMILY).env("MESA_GL_VERSION_OVERRIDE", "3.1COMPAT");
    check_on(&Driver::strict(), program, 16, 14);
}
