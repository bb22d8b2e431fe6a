//! Puts a picture into every upload to a texture.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use glreel_gl_api::{Cmd, Pass, Traits, enums::*};
use glreel_pixels::{Aspect, Format};
use glreel_state_model::{Context, Object, Point};
use glreel_stream::{Call, compose::Arg};
use serde::{Deserialize, Serialize};

/// Eight bits of red, green, blue and alpha, with the top row first.
#[derive(Clone, Serialize, Deserialize)]
pub struct Picture {
    size: [u32; 2],
    #[serde(with = "serde_bytes")]
    rgba: Vec<u8>,
}

impl Picture {
    pub fn open(path: &Path) -> Result<Self> {
        let image = glreel_compare::open_png(path)?;
        Ok(Self { size: image.size, rgba: glreel_compare::quantize(&image, [0.0, 255.0]).into_flattened() })
    }

    /// A part of the picture as it is when stretched to `whole`, from the bottom row up.
    fn part(&self, whole: [u32; 2], [left, bottom]: [u32; 2], [width, height]: [u32; 2]) -> Vec<u8> {
        let nearest = |axis: usize, at: u32| {
            let own = u64::from(self.size[axis]);
            ((2 * u64::from(at) + 1) * own / (2 * u64::from(whole[axis].max(1)))).min(own - 1) as usize
        };
        let texel = |x, y| (self.size[1] as usize - 1 - nearest(1, y)) * self.size[0] as usize + nearest(0, x);
        let texels = (bottom..bottom + height).flat_map(|y| (left..left + width).map(move |x| (x, y)));
        texels.flat_map(|(x, y)| &self.rgba[4 * texel(x, y)..][..4]).copied().collect()
    }
}

/// A call as it is to be written: another command, or the same one with some arguments replaced.
pub enum Upload {
    Replaced(Vec<(usize, Arg<'static>)>),
    Other(Cmd, Vec<Arg<'static>>),
}

fn uncompressed(cmd: Cmd) -> Option<Cmd> {
    Some(match cmd.canonical() {
        Cmd::glCompressedTexImage2D => Cmd::glTexImage2D,
        Cmd::glCompressedTexImage3D => Cmd::glTexImage3D,
        Cmd::glCompressedTexSubImage2D => Cmd::glTexSubImage2D,
        Cmd::glCompressedTexSubImage3D => Cmd::glTexSubImage3D,
        Cmd::glCompressedTextureSubImage2D => Cmd::glTextureSubImage2D,
        Cmd::glCompressedTextureSubImage3D => Cmd::glTextureSubImage3D,
        _ => return None,
    })
}

/// The texture becomes RGBA of eight bits. `texture` is as the call has left it. It tells whether any pixels went in.
pub fn replace(call: &Call, context: &Context, texture: &Object, picture: &Picture) -> Result<Option<(Upload, bool)>> {
    let (args, cmd) = (call.args(), uncompressed(call.cmd).unwrap_or(call.cmd));
    let pixels = cmd.info().params.iter().position(|param| matches!(param.pass, Pass::Unpack(_)));
    let (level, storage) = (args.named("level").unwrap_or(0), texture.texture());
    let image = storage.and_then(|storage| storage.images.iter().find(|image| image.level == level));
    let is_storage = call.cmd.is(Traits::GIVES_STORAGE) && !call.cmd.is(Traits::COPIES);
    let Some((image, width)) = image.zip(args.named("width")).filter(|_| pixels.is_some() || is_storage) else {
        return Ok(None);
    };
    let format = Format::of(image.internal_format);
    if format.aspects != [Aspect::Color] || format.layout.number.is_integer() || image.samples > 0 {
        bail!("it holds depths, integers or samples, which a picture cannot stand for");
    }
    let internal_format = match () {
        () if format.srgb => GL_SRGB8_ALPHA8,
        // GLES 2 has no sized formats.
        () if pixels.is_some() => GL_RGBA,
        () => GL_RGBA8,
    };
    let mut named = vec![("internalformat", internal_format), ("format", GL_RGBA), ("type", GL_UNSIGNED_BYTE)];
    named.retain(|(name, _)| cmd.position(name).is_some());
    let mut replaced =
        Vec::from_iter(named.iter().filter_map(|&(name, value)| Some((cmd.position(name)?, value.into()))));
    if let Some(at) = pixels {
        let is_from_buffer = context.bound(Point::Buffer { target: GL_PIXEL_UNPACK_BUFFER }).is_some();
        ensure!(
            !is_from_buffer,
            "call {} fills it from a buffer; cut the frame out first, and edit that",
            call.place.call
        );
        let (offset, size) =
            (["xoffset", "yoffset"].map(|it| args.named(it).unwrap_or(0)), [width, args.named("height").unwrap_or(1)]);
        let layers = args.named::<u32>("depth").unwrap_or(1);
        let fits =
            (0..2).all(|axis| u32::checked_add(offset[axis], size[axis]).is_some_and(|end| end <= image.size[axis]));
        let bytes = [size[0], size[1], layers].into_iter().fold(4u64, |all, side| all.saturating_mul(side.into()));
        ensure!(fits && bytes <= 1 << 30, "call {} has a border, or is past the limit of 1 GiB", call.place.call);
        let layer = picture.part([image.size[0], image.size[1]], offset, size);
        replaced.push((at, Arg::Data(layer.repeat(layers as usize).into())));
    }
    if cmd == call.cmd {
        return Ok(Some((Upload::Replaced(replaced), pixels.is_some())));
    }
    let mut all = Vec::from_iter(cmd.info().params.iter().map(|it| Arg::from(args.named::<i32>(it.name).unwrap_or(0))));
    replaced.into_iter().for_each(|(at, arg)| all[at] = arg);
    Ok(Some((Upload::Other(cmd, all), true)))
}
