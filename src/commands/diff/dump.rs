//! Reads a dump back through its manifest, with the values that the driver gave.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use exr::prelude::{ReadChannels, ReadLayers};
use glreel_compare::{Channels, Element, Image, Layout};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Dump {
    pub driver: String,
    pub frame: u64,
    images: Vec<Value>,
    unavailable: Vec<Value>,
    diagnostics: Vec<Value>,
    doubts: Vec<Value>,
}

impl Dump {
    /// `None` for a folder with no manifest.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("manifest.json");
        let read = || anyhow::Ok(serde_json::from_slice(&read_bytes(&path)?)?);
        path.is_file().then(read).transpose().with_context(|| format!("{} is no dump's manifest", path.display()))
    }

    /// The unavailable ones too.
    pub fn images(&self) -> impl Iterator<Item = &Value> {
        self.images.iter().chain(&self.unavailable).filter(|record| record["aspect"].is_string())
    }

    pub fn warnings(&self) -> Vec<String> {
        let all = self.diagnostics.iter().chain(&self.doubts);
        all.map(|it| format!("its replay is in doubt from call {}: {}", it["first_call"], text(it, "reason"))).collect()
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    glreel_stream::lfs::check(&bytes)?;
    Ok(bytes)
}

fn text<'a>(record: &'a Value, key: &str) -> &'a str {
    record[key].as_str().unwrap_or_default()
}

/// Names and sorts images by what they are. Labels and formats are left out, so a change in them still finds its pair.
pub fn by_identity<T>(
    images: impl IntoIterator<Item = T>,
    describe: impl Fn(&T) -> Value,
) -> impl Iterator<Item = (String, T)> {
    let (mut named, mut uses) = (BTreeMap::new(), HashMap::<_, u32>::new());
    for image in images {
        let it = describe(&image);
        let mut name = format!("group {}, {} {}", it["share_group"], text(&it, "kind"), it["name"]);
        if (it["kind"] == "surface" || it["name"] == 0) && it["target"].is_string() {
            name += &format!(" {}", text(&it, "target"));
        }
        for key in ["context", "generation", "level", "layer", "sample", "after_call"] {
            if let Some(number @ 1..) = it[key].as_u64() {
                name += &format!(", {} {number}", key.replace('_', " "));
            }
        }
        name += &format!(", {}", text(&it, "aspect"));
        let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        named.insert(if count > 1 { format!("{name} ({count})") } else { name }, image);
    }
    named.into_iter()
}

fn read_exr(path: &Path, names: &Value) -> Result<Vec<u8>> {
    let layer = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let image = layer.all_attributes().from_buffered(Cursor::new(read_bytes(path)?))?;
    let plane = |name: &Value| {
        let channel = image.layer_data.channel_data.list.iter().find(|it| *name == it.name.to_string())?;
        Some(channel.sample_data.values_as_f32().collect::<Vec<_>>())
    };
    let planes: Option<Vec<_>> = names.as_array().and_then(|names| names.iter().map(plane).collect());
    let planes = planes.context("it lacks a channel")?;
    let pixels = 0..image.layer_data.size.area();
    Ok(pixels.flat_map(|at| planes.iter().flat_map(move |plane| plane[at].to_le_bytes())).collect())
}

/// Undoes what an exact PNG does: a bias, a third channel beside two, and 16 bits in place of 32.
fn read_png(path: &Path, channels: Channels, width: usize, bias: i64) -> Result<Vec<u8>> {
    let (layout, bytes) = Image::open(path)?.into_values();
    let stored = if layout.element == Element::U16 { 2 } else { 1 };
    ensure!(stored == width.min(2), "its bit depth is not the manifest's");
    let values = bytes.chunks(stored).enumerate().filter(|(at, _)| channels != Channels::Rg || at % 3 != 2);
    let values = values.map(|(_, value)| value.iter().rfold(0, |high, &low| high << 8 | i64::from(low)));
    Ok(values.flat_map(|value| value.wrapping_sub(bias).to_le_bytes().into_iter().take(width)).collect())
}

pub fn read(folder: &Path, record: &Value) -> Result<Image> {
    ensure!(record["file"].is_string(), "it is unavailable: {}", text(record, "reason"));
    let (channels, count) = match text(record, "channels") {
        "rgba" => (Channels::Rgba, 4),
        "rgb" => (Channels::Rgb, 3),
        "rg" => (Channels::Rg, 2),
        "luminance_alpha" => (Channels::GreyAlpha, 2),
        _ => (Channels::Grey, 1),
    };
    let (element, width) = match text(record, "element") {
        "u8" => (Element::U8, 1),
        "i8" => (Element::I8, 1),
        "u16" => (Element::U16, 2),
        "i16" => (Element::I16, 2),
        "u32" => (Element::U32, 4),
        "i32" => (Element::I32, 4),
        "f32" => (Element::F32, 4),
        other => bail!("the manifest gives it the unknown element {other:?}"),
    };
    let lossless = &record["lossless"];
    let path = folder.join(lossless["file"].as_str().unwrap_or(text(record, "file")));
    ensure!(path.is_file(), "{} is missing", path.display());
    let mut bytes = match text(lossless, "encoding") {
        "exr" => read_exr(&path, &lossless["channel_names"]),
        "raw" => read_bytes(&path),
        _ => read_png(&path, channels, width, record["bias"].as_i64().unwrap_or(0)),
    }
    .with_context(|| path.display().to_string())?;
    let size: [u32; 2] = serde_json::from_value(serde_json::json!([record["width"], record["height"]]))?;
    if record["folded_width"].is_number() {
        bytes.truncate(size[0] as usize * count * width);
    }
    let integer = matches!(text(record, "number"), "uint" | "sint");
    Ok(Image::from_values(size, Layout { channels, element, integer, bottom_up: false }, bytes)?)
}
