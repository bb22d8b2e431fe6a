//! The calls that give the bound texture storage and texels, whatever its target.

use glreel_gl_api::{Cmd, enums::*};
use glreel_pixels::{Aspect, Format, Storage};
use glreel_state_model::Image;
use glreel_stream::compose::{Arg, Composer};

use crate::readback::texels::{Blocks, Texels};

/// One image of the texture that is bound to `target`.
#[derive(Clone, Copy)]
pub struct Level {
    pub target: u32,
    pub image: Image,
}

/// A format and type that suit an internal format, for an allocation with no pixels.
fn any_transfer(internal_format: u32) -> (u32, u32) {
    match Format::of(internal_format).aspects {
        [Aspect::Color] => (GL_RGBA, GL_UNSIGNED_BYTE),
        [Aspect::Depth] => (GL_DEPTH_COMPONENT, GL_UNSIGNED_INT),
        [Aspect::Stencil] => (GL_STENCIL_INDEX, GL_UNSIGNED_BYTE),
        _ => (GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8),
    }
}

impl Level {
    fn dimensions(self) -> usize {
        match self.target {
            GL_TEXTURE_1D => 1,
            GL_TEXTURE_3D | GL_TEXTURE_2D_ARRAY | GL_TEXTURE_CUBE_MAP_ARRAY | GL_TEXTURE_2D_MULTISAMPLE_ARRAY => 3,
            _ => 2,
        }
    }

    /// The target and level that open an upload.
    fn place(self) -> [u32; 2] {
        let is_cube = self.target == GL_TEXTURE_CUBE_MAP;
        [if is_cube { GL_TEXTURE_CUBE_MAP_POSITIVE_X + self.image.face } else { self.target }, self.image.level]
    }

    /// Calls the command for this many dimensions.
    fn call(self, out: &mut Composer, commands: [Cmd; 3], numbers: &[&[u32]], last: Option<Arg>) {
        let args: Vec<_> = numbers.concat().into_iter().map(Arg::from).chain(last).collect();
        out.call(commands[self.dimensions() - 1], &args);
    }

    /// Immutable storage, of which this is the base.
    pub fn allocate_levels(self, out: &mut Composer, levels: u32) {
        let commands = [Cmd::glTexStorage1D, Cmd::glTexStorage2D, Cmd::glTexStorage3D];
        let size = &self.image.size[..self.dimensions()];
        self.call(out, commands, &[&[self.target, levels, self.image.internal_format], size], None);
    }

    pub fn allocate_samples(self, out: &mut Composer, is_immutable: bool, has_fixed_samples: bool) {
        let [flat, array] = match is_immutable {
            true => [Cmd::glTexStorage2DMultisample, Cmd::glTexStorage3DMultisample],
            false => [Cmd::glTexImage2DMultisample, Cmd::glTexImage3DMultisample],
        };
        let Image { samples, internal_format, size, .. } = self.image;
        let numbers = [&[self.target, samples, internal_format], &size[..self.dimensions()]];
        self.call(out, [flat, flat, array], &numbers, Some(has_fixed_samples.into()));
    }

    /// A driver may choose the storage by the format and type, so those of the program come before those of `texels`.
    pub fn allocate(self, out: &mut Composer, texels: Option<&Texels>) {
        let Image { internal_format, size, border, transfer, .. } = self.image;
        let transfer = transfer.or(texels.map(|texels| (texels.format, texels.kind)));
        let (format, kind) = transfer.unwrap_or_else(|| any_transfer(internal_format));
        let numbers = [&self.place()[..], &[internal_format], &size[..self.dimensions()], &[border, format, kind]];
        self.call(out, [Cmd::glTexImage1D, Cmd::glTexImage2D, Cmd::glTexImage3D], &numbers, Some(0.into()));
    }

    /// The format and type under the names that GLES's extensions have for them, where the program used those.
    fn spell(self, texels: &Texels) -> [u32; 2] {
        let given = self.image.transfer.unwrap_or_default();
        let format = if matches!(given.0, GL_SRGB | GL_SRGB_ALPHA) { given.0 } else { texels.format };
        [format, if (given.1, texels.kind) == (GL_HALF_FLOAT_OES, GL_HALF_FLOAT) { given.1 } else { texels.kind }]
    }

    pub fn write_layer(self, out: &mut Composer, layer: u32, texels: &Texels) {
        let [width, height, _] = self.image.inner_size(self.target);
        let (offset, size) = match self.target {
            GL_TEXTURE_1D_ARRAY => ([0, layer, 0], [width, 1, 1]),
            _ => ([0, 0, layer], [width, height, 1]),
        };
        let commands = [Cmd::glTexSubImage1D, Cmd::glTexSubImage2D, Cmd::glTexSubImage3D];
        let numbers = [&self.place(), &offset[..self.dimensions()], &size[..self.dimensions()], &self.spell(texels)];
        self.call(out, commands, &numbers, Some(texels.bytes[..].into()));
    }

    /// Uploads compressed blocks, and with them allocates a level that is not immutable.
    pub fn write_blocks(self, out: &mut Composer, blocks: &Blocks, is_immutable: bool) {
        // GL takes no blocks in a format for which the driver chooses the compression.
        let is_generic = Format::of(self.image.internal_format).storage == Storage::GenericCompressed;
        let format = if is_generic { blocks.format } else { self.image.internal_format };
        let (size, len) = (&self.image.inner_size(self.target)[..self.dimensions()], blocks.bytes.len() as u32);
        let data = Some(blocks.bytes[..].into());
        if is_immutable {
            let commands =
                [Cmd::glCompressedTexSubImage1D, Cmd::glCompressedTexSubImage2D, Cmd::glCompressedTexSubImage3D];
            self.call(out, commands, &[&self.place(), &[0; 3][..self.dimensions()], size, &[format, len]], data);
        } else {
            let commands = [Cmd::glCompressedTexImage1D, Cmd::glCompressedTexImage2D, Cmd::glCompressedTexImage3D];
            self.call(out, commands, &[&self.place(), &[format], size, &[0, len]], data);
        }
    }
}
