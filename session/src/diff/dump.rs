//! Reads a dump back through its manifest, with the values that the driver gave.

use std::{collections::BTreeMap, collections::HashMap, path::Path};

use anyhow::{Context, Error, Result, ensure};
use glreel_compare::open_png;
use glreel_pixels::{Channels, Element, Image, Layout, Number, exr, values};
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

    /// The unavailable images are among them.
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

/// What a manifest says of an image's values.
#[derive(Deserialize)]
struct Values {
    width: u32,
    height: u32,
    channels: Channels,
    number: Number,
    element: Element,
    bias: i64,
}

pub fn read(folder: &Path, record: &Value) -> Result<Image> {
    ensure!(record["file"].is_string(), "it is unavailable: {}", text(record, "reason"));
    let Values { width, height, channels, number, element, bias } =
        Values::deserialize(record).context("the manifest does not describe it")?;
    let lossless = &record["lossless"];
    let path = folder.join(lossless["file"].as_str().unwrap_or(text(record, "file")));
    ensure!(path.is_file(), "{} is missing", path.display());
    let read = || match text(lossless, "encoding") {
        "exr" => exr::read(&read_bytes(&path)?, channels).map_err(Error::msg),
        "raw" => read_bytes(&path),
        _ => values::of_exact_png(&open_png(&path)?, channels, element, bias).map_err(Error::msg),
    };
    let mut bytes = read().with_context(|| path.display().to_string())?;
    if record["folded_width"].is_number() {
        bytes.truncate(width as usize * channels.count() * element.size());
    }
    let layout = Layout::uniform(channels, number, 8 * element.size() as u32);
    Image::from_top_down([width, height], layout, bytes).map_err(Error::msg)
}
