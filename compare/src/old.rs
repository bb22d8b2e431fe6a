// TEMPORARY: delete this file once nothing uses it.
use crate::{Comparison, Error, SharedDisplay, Tolerance};
use glreel_pixels as new;
pub use new::Element;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channels {
    Grey,
    GreyAlpha,
    Rg,
    Rgb,
    Rgba,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub channels: Channels,
    pub element: Element,
    pub integer: bool,
    pub bottom_up: bool,
}
#[derive(Clone)]
pub struct Image(pub new::Image);
impl std::ops::Deref for Image {
    type Target = new::Image;
    fn deref(&self) -> &new::Image {
        &self.0
    }
}
const PAIRS: [(Channels, new::Channels); 5] = [
    (Channels::Grey, new::Channels::Luminance),
    (Channels::GreyAlpha, new::Channels::LuminanceAlpha),
    (Channels::Rg, new::Channels::Rg),
    (Channels::Rgb, new::Channels::Rgb),
    (Channels::Rgba, new::Channels::Rgba),
];
impl Image {
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        crate::open_png(path).map(Self)
    }
    pub fn from_values(size: [u32; 2], old: Layout, bytes: Vec<u8>) -> Result<Self, Error> {
        let number = match (old.element, old.integer) {
            (Element::F32, _) => new::Number::Float,
            (Element::U8 | Element::U16 | Element::U32, integer) => {
                if integer {
                    new::Number::Uint
                } else {
                    new::Number::Unorm
                }
            }
            (_, integer) => {
                if integer {
                    new::Number::Sint
                } else {
                    new::Number::Snorm
                }
            }
        };
        let layout = new::Layout::uniform(PAIRS[old.channels as usize].1, number, 8 * old.element.size() as u32);
        let image = if old.bottom_up {
            new::Image::new(size, layout, bytes).checked()
        } else {
            new::Image::from_top_down(size, layout, bytes)
        };
        image.map(Self).map_err(Error::Tolerance)
    }
    pub fn from_gl_rgb(size: [u32; 2], rgb: Vec<u8>) -> Result<Self, Error> {
        new::Image::from(new::Picture::new(size, rgb)).checked().map(Self).map_err(Error::Tolerance)
    }
    pub fn size(&self) -> [u32; 2] {
        self.size
    }
    pub fn into_values(self) -> (Layout, Vec<u8>) {
        let channels = PAIRS.iter().find(|pair| pair.1 == self.channels).map_or(Channels::Grey, |pair| pair.0);
        let layout = Layout { channels, element: self.element, integer: self.number.is_integer(), bottom_up: false };
        (layout, top_down(&self.0))
    }
}
fn top_down(image: &new::Image) -> Vec<u8> {
    (0..image.size[1]).flat_map(|y| image.row(y)).copied().collect()
}
pub type View = SharedDisplay;
impl SharedDisplay {
    pub fn rgb(&self, image: &new::Image) -> Vec<u8> {
        top_down(&self.picture(image).into())
    }
}
pub fn heat_map(a: &new::Image, b: &new::Image, tolerance: &Tolerance, comparison: &Comparison) -> Option<Vec<u8>> {
    crate::heat_picture(a, b, tolerance, comparison).map(|picture| top_down(&picture.into()))
}
