//! Zeroes the new images of a texture: by `glClearTexImage`, or else by an upload, or else through a framebuffer.

use glreel_gl_api::{Args, Cmd, caps::Caps, dispatch::GL, enums::*, pixels, pixels::Direction, textures};
use glreel_pixels::{Block, Format};

use super::clear;
use crate::{execute::live_call::zeros, framebuffers::spelled};

/// The driver refuses each transfer that does not suit a texture, and GLES takes only one or two. So each is tried.
/// The formats with both depth and stencil come before those with one.
const FORMATS: [u32; 15] = [
    GL_RGBA,
    GL_RGBA_INTEGER,
    GL_DEPTH_STENCIL,
    GL_DEPTH_COMPONENT,
    GL_STENCIL_INDEX,
    GL_RGB,
    GL_RG,
    GL_RED,
    GL_RGB_INTEGER,
    GL_RG_INTEGER,
    GL_RED_INTEGER,
    GL_BGRA,
    GL_LUMINANCE_ALPHA,
    GL_LUMINANCE,
    GL_ALPHA,
];
const COLOR_TYPES: &[u32] = &[
    GL_UNSIGNED_BYTE,
    GL_FLOAT,
    GL_BYTE,
    GL_UNSIGNED_SHORT,
    GL_SHORT,
    GL_UNSIGNED_INT,
    GL_INT,
    GL_UNSIGNED_INT_2_10_10_10_REV,
    GL_HALF_FLOAT_OES,
];

fn transfers() -> impl Iterator<Item = (u32, u32)> {
    let types = |format| match format {
        GL_DEPTH_STENCIL => &[GL_UNSIGNED_INT_24_8, GL_FLOAT_32_UNSIGNED_INT_24_8_REV],
        _ => COLOR_TYPES,
    };
    FORMATS.into_iter().flat_map(move |format| types(format).iter().map(move |&kind| (format, kind)))
}

/// What one call has allocated.
pub struct NewTexture {
    name: u32,
    /// The target, which for a cube map is one face. The direct-state commands of GL 4.5 name none.
    target: Option<u32>,
    first_level: u32,
    levels: u32,
    /// The size of the first level, without a border.
    size: [u32; 3],
    dimensions: usize,
    internal_format: u32,
    /// The blocks of a compressed format.
    block: Option<Block>,
    transfer: Option<(u32, u32)>,
}

fn binding(target: u32) -> Option<u32> {
    Some(textures::TARGETS[textures::target_index(textures::bind_target(target))?].1)
}

impl NewTexture {
    /// `None` for a proxy.
    pub fn of(args: Args) -> Option<Self> {
        let target = args.named("target");
        let name = match (args.named("texture"), args.named::<u32>("texunit")) {
            _ if target.is_some_and(textures::is_proxy) => return None,
            (Some(name), _) => name,
            (_, Some(unit)) => {
                GL.get(Cmd::glGetIntegerIndexedvEXT, &[binding(target?)?, unit.wrapping_sub(GL_TEXTURE0)])
            }
            _ => GL.integer(binding(target?)?) as u32,
        };
        let sides = ["width", "height", "depth"].map(|side| args.named::<u32>(side));
        let border = args.named::<u32>("border").unwrap_or(0).min(1);
        let is_layers =
            |axis| matches!((target, axis), (Some(GL_TEXTURE_1D_ARRAY), 1) | (Some(GL_TEXTURE_2D_ARRAY), 2));
        let inner =
            |axis: usize| sides[axis].map_or(1, |side| side.saturating_sub(2 * border * u32::from(!is_layers(axis))));
        let internal_format = args.any(&["internalformat", "internalFormat"])?;
        Some(Self {
            name,
            target,
            first_level: args.named("level").unwrap_or(0),
            levels: args.named::<u32>("levels").unwrap_or(1).min(32),
            size: [0, 1, 2].map(inner),
            dimensions: sides.iter().flatten().count(),
            internal_format,
            block: Format::of(internal_format).block(),
            transfer: args.named("format").zip(args.named("type")),
        })
    }

    fn face(&self) -> Option<u32> {
        self.target.filter(|&target| textures::bind_target(target) != target)
    }

    /// Runs `work` with each transfer in turn, until the driver takes one.
    fn try_transfers(&self, work: impl Fn(u32, u32) -> bool) -> bool {
        // The program's own may name only the depth of an image that also has stencil.
        let given = self.transfer.filter(|&(format, _)| !matches!(format, GL_DEPTH_COMPONENT | GL_STENCIL_INDEX));
        given.into_iter().chain(transfers()).any(|(format, kind)| work(format, kind))
    }

    fn clear(&self, caps: &Caps, format: u32, kind: u32) -> bool {
        (self.first_level..).take(self.levels as usize).all(|level| {
            let [width, height, _] = self.size;
            let (cmd, args) = match self.face().map(|face| face - GL_TEXTURE_CUBE_MAP_POSITIVE_X) {
                Some(face) => (Cmd::glClearTexSubImage, vec![self.name, level, 0, 0, face, width, height, 1]),
                None => (Cmd::glClearTexImage, vec![self.name, level]),
            };
            let slots: Vec<_> = args.into_iter().chain([format, kind, 0]).map(u64::from).collect();
            // SAFETY: the only pointer is null, which stands for zeros.
            unsafe { GL.invoke(spelled(caps, cmd), &slots) };
            GL.error() == 0
        })
    }

    /// The target, level and size of each image of the texture, which is bound to `target`.
    fn images(&self, target: u32) -> impl Iterator<Item = (u32, u32, [u32; 3])> {
        let targets = match (self.face(), target) {
            (Some(face), _) => face..=face,
            (None, GL_TEXTURE_CUBE_MAP) => GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z,
            (None, _) => target..=target,
        };
        let shrinks = [true, target != GL_TEXTURE_1D_ARRAY, target == GL_TEXTURE_3D];
        (0..self.levels).flat_map(move |step| {
            let side = |axis: usize| (self.size[axis] >> if shrinks[axis] { step } else { 0 }).max(1);
            let size = [0, 1, 2].map(side);
            targets.clone().map(move |target| (target, self.first_level + step, size))
        })
    }

    /// Calls one of three commands, by the number of dimensions, for each image. `tail` gives the arguments between
    /// the size and the data, and the length of the data.
    fn upload(
        &self,
        caps: &Caps,
        target: u32,
        commands: [Cmd; 3],
        tail: impl Fn([u32; 3]) -> Option<([u32; 2], u64)>,
    ) -> bool {
        self.images(target).all(|(target, level, size)| {
            let Some((tail, data)) = tail(size).and_then(|(tail, len)| Some((tail, zeros(len)?))) else { return false };
            let numbers = [&[target, level], &[0; 3][..self.dimensions], &size[..self.dimensions], &tail].concat();
            let slots: Vec<_> = numbers.into_iter().map(u64::from).chain([data]).collect();
            // SAFETY: unpacking is tight, from no buffer, and there are zeros for this size and format.
            unsafe { GL.invoke(spelled(caps, commands[self.dimensions - 1]), &slots) };
            GL.error() == 0
        })
    }

    fn upload_blocks(&self, caps: &Caps, target: u32, block: Block) -> bool {
        let commands = [Cmd::glCompressedTexSubImage1D, Cmd::glCompressedTexSubImage2D, Cmd::glCompressedTexSubImage3D];
        self.upload(caps, target, commands, |[width, height, depth]| {
            let [across, up] = block.count([width, height]);
            let len = across.checked_mul(up)?.checked_mul(depth)?.checked_mul(block.bytes)?;
            Some(([self.internal_format, len], len.into()))
        })
    }

    fn upload_pixels(&self, caps: &Caps, target: u32, format: u32, kind: u32) -> bool {
        self.upload(caps, target, [Cmd::glTexSubImage1D, Cmd::glTexSubImage2D, Cmd::glTexSubImage3D], |size| {
            let bytes = pixels::bits_per_pixel(format, kind)?.div_ceil(8);
            Some(([format, kind], size.into_iter().try_fold(bytes, |len, side| len.checked_mul(side.into()))?))
        })
    }

    fn clear_samples(&self, caps: &Caps, target: u32) {
        for layer in 0..self.size[2] {
            clear::each_aspect(caps, |framebuffer, point| {
                match target {
                    GL_TEXTURE_2D_MULTISAMPLE => {
                        GL.call(Cmd::glFramebufferTexture2D, &[framebuffer, point, target, self.name, 0])
                    }
                    _ => GL.call(Cmd::glFramebufferTextureLayer, &[framebuffer, point, self.name, 0, layer]),
                };
            });
        }
    }

    /// Binds the texture to a target and zeroes it. False if the texture is not of this target.
    fn zero_as(&self, caps: &Caps, target: u32) -> bool {
        let previous = binding(target).map_or(0, |binding| GL.integer(binding) as u32);
        let bind = |name| (previous != self.name).then(|| GL.call(Cmd::glBindTexture, &[target, name]));
        bind(self.name);
        if GL.error() != 0 {
            return false;
        }
        match target {
            GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_2D_MULTISAMPLE_ARRAY => self.clear_samples(caps, target),
            _ => pixels::while_plain(&GL, caps, Direction::Unpack, || {
                let _ = self.block.is_some_and(|block| self.upload_blocks(caps, target, block))
                    || self.try_transfers(|format, kind| self.upload_pixels(caps, target, format, kind));
            }),
        }
        bind(previous);
        true
    }

    pub fn zero(&self, caps: &Caps) {
        let can_clear = self.name != 0 && self.block.is_none() && caps.spelling(Cmd::glClearTexImage).is_some();
        if self.size.contains(&0) || can_clear && self.try_transfers(|format, kind| self.clear(caps, format, kind)) {
            return;
        }
        let _ = match self.target {
            Some(target) => self.zero_as(caps, textures::bind_target(target)),
            None => textures::TARGETS.iter().any(|&(target, _)| self.zero_as(caps, target)),
        };
    }
}
