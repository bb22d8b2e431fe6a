//! `index.html`: the manifest as a page that needs no network.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::Result;
use glreel_inspect::{Identity, ObjectKind, StoredImage};
use glreel_os::files::whole;
use glreel_pixels::{Channels, Element, Number};
use minijinja::context;
use serde::Serialize;

use super::manifest::{Manifest, ThumbnailFile, Written};
use crate::{html, text::counted};

const TEMPLATE: &str = include_str!("../../templates/gallery.html");
const FACES: [&str; 6] = ["+X", "−X", "+Y", "−Y", "+Z", "−Z"];

/// A share group, or the render targets after one draw.
#[derive(Serialize)]
struct Section<'a> {
    title: String,
    is_draw: bool,
    objects: Vec<Card<'a>>,
}

#[derive(Serialize)]
struct Card<'a> {
    object: &'a Identity,
    used_by: Vec<&'a str>,
    /// The first image of each aspect.
    first: Vec<Figure<'a>>,
    /// The other levels, layers and samples.
    folded: Vec<Figure<'a>>,
}

#[derive(Serialize)]
struct Figure<'a> {
    file: &'a str,
    lossless: Option<&'a str>,
    thumbnail: &'a str,
    /// How the thumbnail holds alpha, as a class of the style sheet.
    alpha: &'static str,
    format: Option<&'a str>,
    /// Per cent of a square tile.
    extent: [u32; 2],
    caption: String,
    ranges: Vec<String>,
}

/// Says which of its object's images this is.
fn caption(entry: &Written, object: &[&Written]) -> String {
    let StoredImage { level, layer, sample, samples, aspect, width, height, .. } = entry.image;
    let varies = |part: fn(&StoredImage) -> Option<u32>| object.iter().any(|it| part(&it.image).unwrap_or(0) > 0);
    let target = entry.image.object.target.as_deref().unwrap_or_default();
    let layer_name = |layer: u32| match target {
        "GL_TEXTURE_CUBE_MAP" => format!("face {}", FACES[layer as usize % 6]),
        "GL_TEXTURE_CUBE_MAP_ARRAY" => format!("cube {} face {}", layer / 6, FACES[layer as usize % 6]),
        _ => format!("layer {layer}"),
    };
    let parts = [
        width.zip(height).map(|(width, height)| format!("{width}×{height}")),
        matches!(entry.channels, Channels::Depth | Channels::Stencil).then(|| <&str>::from(aspect).to_owned()),
        varies(|image| Some(image.level)).then(|| format!("level {level}")),
        layer.filter(|_| varies(|image| image.layer)).map(layer_name),
        sample.map(|sample| format!("sample {sample}")),
        entry.resolved.then(|| format!("{} resolved", counted(samples.into(), "sample"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn short(value: f64, decimals: usize) -> String {
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        format!("{value:.2e}")
    }
}

/// Each channel's range, with neighbours that agree joined, as in "RGB 0 to 255".
fn ranges(entry: &Written) -> Vec<String> {
    let letters = match entry.channels {
        Channels::Luminance | Channels::LuminanceAlpha => "LA",
        Channels::Alpha => "A",
        Channels::Intensity => "I",
        Channels::Depth => "Z",
        Channels::Stencil => "S",
        _ => "RGBA",
    };
    let text = |value: f64| match (entry.number, entry.channels, entry.element) {
        (_, Channels::Depth, Element::U16) => short(value / f64::from(u16::MAX), 6),
        (_, Channels::Depth, Element::U32) => short(value / f64::from(u32::MAX), 6),
        (_, Channels::Depth, _) => short(value, 6),
        (Number::Float, ..) => short(value, 3),
        _ => value.to_string(),
    };
    let channels: Vec<_> = letters.chars().zip((0..entry.channels.count()).map(|at| entry.range.channel(at))).collect();
    let line = |run: &[(char, Option<[f64; 2]>)]| {
        let letters: String = run.iter().map(|&(letter, _)| letter).collect();
        match run[0].1 {
            Some([low, high]) if low < high => format!("{letters} {} to {}", text(low), text(high)),
            Some([only, _]) => format!("{letters} {}", text(only)),
            None => format!("{letters} not finite"),
        }
    };
    let non_finite = (entry.range.non_finite > 0).then(|| format!("{} NaN or infinite", entry.range.non_finite));
    channels.chunk_by(|one, next| one.1 == next.1).map(line).chain(non_finite).collect()
}

fn figure<'a>(entry: &'a Written, object: &[&Written]) -> Figure<'a> {
    let ThumbnailFile { file: thumbnail, size, parted } = &entry.thumbnail;
    Figure {
        file: &entry.file,
        lossless: entry.lossless.as_ref().map(|lossless| lossless.file.as_str()),
        thumbnail,
        alpha: match entry.channels {
            Channels::Alpha | Channels::Intensity => "grey",
            _ if *parted => "parted",
            _ => "opaque",
        },
        format: entry.image.format.as_deref(),
        // A single row would be too thin to see.
        extent: size.map(|length| (length * 100 / size[0].max(size[1])).max(12)),
        caption: caption(entry, object),
        ranges: ranges(entry),
    }
}

fn card<'a>(images: &[&'a Written]) -> Card<'a> {
    let (mut aspects, mut used_by, mut first, mut folded) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &entry in images {
        used_by.extend(entry.image.used_by.iter().map(String::as_str));
        if aspects.contains(&entry.image.aspect) {
            folded.push(figure(entry, images));
        } else {
            aspects.push(entry.image.aspect);
            first.push(figure(entry, images));
        }
    }
    // Length first puts framebuffer 9 before framebuffer 10.
    used_by.sort_unstable_by_key(|user| (user.len(), *user));
    used_by.dedup();
    Card { object: &images[0].image.object, used_by, first, folded }
}

fn sections(images: &[Written]) -> Vec<Section<'_>> {
    let mut sections = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for entry in images {
        let Identity { kind, share_group, context, name, generation, ref target, .. } = entry.image.object;
        let draw = entry.image.after_call.map(|call| call.0);
        let rank = [ObjectKind::Surface, ObjectKind::Texture].iter().position(|&it| it == kind).unwrap_or(2);
        let object = (rank, name, context.map(|context| context.0), generation, target);
        sections.entry((draw.is_none(), draw, share_group)).or_default().entry(object).or_default().push(entry);
    }
    let title = |draw, group| match draw {
        Some(call) => format!("After call {call}, in share group {group}"),
        None => format!("Share group {group}"),
    };
    let sections = sections.into_iter().map(|((_, draw, group), objects)| Section {
        title: title(draw, group),
        is_draw: draw.is_some(),
        objects: objects.values().map(|images| card(images)).collect(),
    });
    sections.collect()
}

pub fn write(manifest: &Manifest, path: &Path, input: &Path) -> Result<()> {
    let Manifest { program, driver, frame, call, buffers, shaders, unavailable, without_storage, .. } = manifest;
    let values = context! {
        program, driver, frame, call, buffers, shaders, unavailable, without_storage,
        diagnostics => manifest.diagnostics,
        doubts => manifest.doubts,
        images => counted(manifest.images.len() as u64, "image"),
        labelled => manifest.images.iter().any(|entry| entry.image.object.label.is_some()),
        sections => sections(&manifest.images),
    };
    let page = html::render(TEMPLATE, values)?;
    whole::write(path, input, |out| Ok(writeln!(out, "{page}")?))
}
