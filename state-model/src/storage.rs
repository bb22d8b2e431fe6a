//! The shape of the storage of textures, renderbuffers and buffers. Contents are the driver's business.

#![allow(missing_docs, reason = "a field with no comment is the GL parameter of its name")]

use glreel_gl_api::enums::*;

use crate::{ObjectId, parameters::Parameters};

/// No size that fits a `GLsizei` has more levels.
pub(crate) const MAX_LEVELS: u32 = 32;

/// One face of one texture level, or a renderbuffer's storage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    pub level: u32,
    /// Faces count from 0 for `GL_TEXTURE_CUBE_MAP_POSITIVE_X`. A cube map array has its faces in its depth instead.
    pub face: u32,
    /// The format that the program asked for, so perhaps unsized or generic.
    pub internal_format: u32,
    /// The size includes the border. An array's layers are its last dimension.
    pub size: [u32; 3],
    pub border: u32,
    /// The samples that the program asked for; the driver may have given more.
    pub samples: u32,
    /// The format and type of the upload, from which GLES derives a size for an unsized internal format.
    pub transfer: Option<(u32, u32)>,
}

/// The storage of a texture.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Texture {
    /// By level and then face. None is empty.
    pub images: Vec<Image>,
    /// Whether the storage came from `glTexStorage` or a relative.
    pub immutable: bool,
    /// Present for a texture that `glTextureView` made.
    pub view: Option<View>,
    /// The internal format of a buffer texture, which has a binding in place of images.
    pub buffer_format: Option<u32>,
    /// The EGL image that gave it storage. If that came from outside GL, there are no `images` to show for it.
    pub egl_image: Option<u64>,
    pub(crate) parameters: Parameters,
}

/// Where a texture view lies in the storage that it shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// The texture that first had the storage, which outlives it.
    pub original: ObjectId,
    pub min_level: u32,
    pub min_layer: u32,
}

/// The storage of a renderbuffer.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Renderbuffer {
    /// Absent until a call gives it storage.
    pub image: Option<Image>,
    /// As [`Texture::egl_image`].
    pub egl_image: Option<u64>,
}

/// The storage and the mapping of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    pub size: u64,
    /// The usage hint or, for immutable storage, the flags.
    pub usage: u32,
    pub immutable: bool,
    /// The target that the storage was made through. Drivers place a buffer, and track its readers, by that target.
    pub target: Option<u32>,
    pub mapped: Option<MappedRange>,
}

/// The bytes of a buffer that are mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MappedRange {
    pub offset: u64,
    pub len: u64,
    /// `GL_MAP_*_BIT`s.
    pub access: u32,
}

pub(crate) fn faces(target: u32) -> u32 {
    if target == GL_TEXTURE_CUBE_MAP { 6 } else { 1 }
}

/// The face that an image target names; 0 if it is not one of a cube map's.
pub(crate) fn face(target: u32) -> u32 {
    Some(target.wrapping_sub(GL_TEXTURE_CUBE_MAP_POSITIVE_X)).filter(|&face| face < 6).unwrap_or(0)
}

/// How many dimensions count texels rather than layers.
pub(crate) fn texel_dimensions(target: u32) -> usize {
    match target {
        GL_TEXTURE_1D | GL_TEXTURE_1D_ARRAY => 1,
        GL_TEXTURE_3D => 3,
        _ => 2,
    }
}

impl Image {
    /// The size within the border, which is all that Mesa stores.
    pub fn inner_size(&self, target: u32) -> [u32; 3] {
        let mut size = self.size;
        size[..texel_dimensions(target)]
            .iter_mut()
            .for_each(|extent| *extent = extent.saturating_sub(self.border.saturating_mul(2)));
        size
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// This image and the smaller ones of its mipmap chain (GL 4.6 §8.14.3).
    pub(crate) fn chain(self, target: u32) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |image| {
            let (mut size, borders) = (image.size, image.border.saturating_mul(2));
            for extent in &mut size[..texel_dimensions(target)] {
                *extent = (extent.saturating_sub(borders) / 2).max(1).saturating_add(borders);
            }
            (size != image.size).then_some(Self { level: image.level + 1, size, ..*image })
        })
    }
}

impl Texture {
    /// The image of a level and face, if a call has defined one.
    pub fn image(&self, level: u32, face: u32) -> Option<&Image> {
        self.images.iter().find(|image| (image.level, image.face) == (level, face))
    }

    /// One more than the highest level that has an image.
    pub fn levels(&self) -> u32 {
        self.images.last().map_or(0, |image| image.level + 1)
    }

    /// An empty image frees its level.
    pub(crate) fn define(&mut self, image: Image) {
        match self.images.binary_search_by_key(&(image.level, image.face), |other| (other.level, other.face)) {
            Ok(at) if image.is_empty() => drop(self.images.remove(at)),
            Ok(at) => self.images[at] = image,
            Err(at) if !image.is_empty() && image.level < MAX_LEVELS => self.images.insert(at, image),
            Err(_) => {}
        }
    }

    /// Replaces all images with immutable ones: every face of each of these levels.
    pub(crate) fn allocate(&mut self, target: u32, levels: impl Iterator<Item = Image>) {
        (self.immutable, self.egl_image) = (true, None);
        self.images.clear();
        for level in levels {
            (0..faces(target)).for_each(|face| self.define(Image { face, ..level }));
        }
    }

    fn base_level(&self) -> u32 {
        self.parameters.get(GL_TEXTURE_BASE_LEVEL).unwrap_or(0.0) as u32
    }

    pub(crate) fn generate_mipmaps(&mut self, target: u32, face: u32) {
        let (base_level, max_level) =
            (self.base_level(), self.parameters.get(GL_TEXTURE_MAX_LEVEL).unwrap_or(1000.0) as u32);
        if let Some(&base) = self.image(base_level, face).filter(|_| !self.immutable) {
            base.chain(target).take_while(|image| image.level <= max_level).for_each(|image| self.define(image));
        }
    }

    /// Any change to the base level makes new mipmaps under `GL_GENERATE_MIPMAP` (GL 2.1 §3.8.8).
    pub(crate) fn texels_changed(&mut self, target: u32, level: u32, face: u32) {
        if self.parameters.get(GL_GENERATE_MIPMAP) == Some(1.0) && level == self.base_level() {
            self.generate_mipmaps(target, face);
        }
    }
}
