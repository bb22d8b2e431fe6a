//! Names an image in a way that holds from one replay to the next, and puts its pixels into words.

use std::fmt::{self, Display, Formatter};

use glreel_gl_api::{Class, enums};
use glreel_inspect::{Identity, ObjectKind, StoredImage, lookup};
use glreel_pixels::{Aspect, Channels, Grid, Image, Number, Region, TextureDisplay};
use glreel_state_model::{Model, Object};
use glreel_stream::event::{ContextId, SurfaceId};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageObject {
    pub kind: ObjectKind,
    pub name: u64,
    share_group: u32,
    context: Option<ContextId>,
    generation: u32,
    /// Tells apart the sides of a surface, and the default textures.
    target: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageKey {
    pub object: ImageObject,
    pub level: u32,
    pub layer: u32,
    pub aspect: Aspect,
    /// `None` for all samples, resolved.
    pub sample: Option<u32>,
}

impl ImageObject {
    /// A texture or renderbuffer of the model.
    pub(super) fn of(model: &Model, object: &Object) -> Self {
        Self {
            kind: if object.class() == Class::Texture { ObjectKind::Texture } else { ObjectKind::Renderbuffer },
            name: object.name(),
            share_group: lookup::group_of(model, object).map_or(0, |group| group.0),
            context: lookup::owning_context(model, object).map(|context| context.id()),
            generation: model.generation(object),
            target: object.target().map(enums::label),
        }
    }

    pub(super) fn surface(id: SurfaceId) -> Self {
        Self {
            kind: ObjectKind::Surface,
            name: id.0.into(),
            share_group: 0,
            context: None,
            generation: 0,
            target: None,
        }
    }

    /// Such as `GL_TEXTURE_2D`.
    pub fn target(&self) -> Option<&String> {
        self.target.as_ref()
    }

    /// The same for every side of a surface.
    pub(super) fn whole(&self) -> Self {
        Self { target: self.target.clone().filter(|_| self.name == 0), ..self.clone() }
    }
}

impl From<&Identity> for ImageObject {
    fn from(object: &Identity) -> Self {
        let Identity { kind, name, context, generation, .. } = *object;
        // A surface belongs to no group, and only borrows that of the context that drew last.
        let share_group = if kind == ObjectKind::Surface { 0 } else { object.share_group };
        Self { kind, name, share_group, context, generation, target: object.target.clone() }
    }
}

impl From<&StoredImage> for ImageKey {
    fn from(image: &StoredImage) -> Self {
        let StoredImage { level, aspect, sample, .. } = *image;
        Self { object: (&image.object).into(), level, layer: image.layer.unwrap_or(0), aspect, sample }
    }
}

impl Display for ImageObject {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (kind, target) = (<&str>::from(self.kind), self.target.as_deref().unwrap_or_default());
        match (self.kind, self.name, self.generation) {
            (ObjectKind::Surface, name, _) => write!(out, "surface {name} {target}"),
            (_, 0, _) => write!(out, "default {target}"),
            (_, name, 0) => write!(out, "{kind} {name}"),
            (_, name, _) => write!(out, "deleted {kind} {name}"),
        }
    }
}

impl Display for ImageKey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.object.fmt(out)?;
        if self.aspect != Aspect::Color {
            write!(out, " {}", <&str>::from(self.aspect))?;
        }
        let parts = [("level", Some(self.level)), ("layer", Some(self.layer))];
        let parts = parts.into_iter().filter(|&(_, number)| number != Some(0)).chain([("sample", self.sample)]);
        parts.filter_map(|(noun, number)| Some((noun, number?))).try_for_each(|(noun, at)| write!(out, " {noun} {at}"))
    }
}

pub fn channel_names(channels: Channels) -> &'static [&'static str] {
    match channels {
        Channels::R | Channels::Rg | Channels::Rgb | Channels::Rgba => &["R", "G", "B", "A"][..channels.count()],
        Channels::Luminance | Channels::LuminanceAlpha => &["L", "A"][..channels.count()],
        Channels::Alpha => &["A"],
        Channels::Intensity => &["I"],
        Channels::Depth => &["depth"],
        Channels::Stencil => &["stencil"],
    }
}

/// The exact value of a pixel.
#[derive(Serialize, Deserialize)]
pub struct Texel {
    pub text: String,
    pub color: [u8; 3],
}

impl Texel {
    /// The pixel counts from the top left.
    pub fn at(image: &Image, [x, y]: [u32; 2]) -> Option<Self> {
        let (grid, mut values) = (Grid::new(image), Vec::new());
        if x >= grid.size[0] || y >= grid.size[1] {
            return None;
        }
        grid.decode_columns(y as usize, &[x as usize], &mut values);
        let full = image.natural_span().map_or(1.0, |[_, full]| full);
        let channel = |((name, &value), bits): ((&&str, &f64), u32)| match image.number {
            Number::Unorm | Number::Snorm if image.channels != Channels::Stencil => {
                // The value was read at the full range of a wider element.
                let bits = if bits == 0 { 8 * image.element.size() as u32 } else { bits };
                let steps = 2f64.powi(bits as i32 - i32::from(image.number == Number::Snorm)) - 1.0;
                let stored = (value / full * steps).round();
                format!("{name} {stored} ({:.*})", if bits > 12 { 8 } else { 3 }, (stored / steps).max(-1.0))
            }
            Number::Float => format!("{name} {:?}", value as f32),
            _ => format!("{name} {value}"),
        };
        let channels = channel_names(image.channels).iter().zip(&values).zip(image.bits);
        let (_, rgba) = TextureDisplay::plain(image).rgba(grid, &Region { columns: x..x + 1, rows: y..y + 1, step: 1 });
        Some(Self { text: Vec::from_iter(channels.map(channel)).join("  "), color: [rgba[0], rgba[1], rgba[2]] })
    }
}

#[cfg(test)]
mod tests {
    use glreel_pixels::Element;

    use super::*;

    fn text(channels: Channels, number: Number, element: Element, bits: [u32; 4], bytes: &[u8]) -> String {
        let image = Image { size: [1, 1], channels, number, element, bits, resolved: false, bytes: bytes.to_vec() };
        assert!(Texel::at(&image, [1, 0]).is_none());
        Texel::at(&image, [0, 0]).unwrap().text
    }

    #[test]
    fn a_texel_is_told_in_the_bits_that_store_it() {
        let rgb565 = text(Channels::Rgb, Number::Unorm, Element::U8, [5, 6, 5, 0], &[255, 130, 8]);
        assert_eq!(rgb565, "R 31 (1.000)  G 32 (0.508)  B 1 (0.032)");
        let depth24 = text(Channels::Depth, Number::Unorm, Element::U32, [24, 0, 0, 0], &0x8000_0080_u32.to_le_bytes());
        assert_eq!(depth24, "depth 8388608 (0.50000003)");
        assert_eq!(text(Channels::R, Number::Snorm, Element::I8, [8, 0, 0, 0], &[0x81]), "R -127 (-1.000)");
        assert_eq!(text(Channels::R, Number::Float, Element::F32, [32, 0, 0, 0], &0.1f32.to_le_bytes()), "R 0.1");
        assert_eq!(text(Channels::R, Number::Uint, Element::U32, [32, 0, 0, 0], &[255; 4]), "R 4294967295");
    }
}
