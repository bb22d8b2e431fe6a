//! Why a texture is incomplete, and so gives black, or nothing at all to the fixed function (GL 4.6 §8.17).

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::{self, *};
use glreel_pixels::{Aspect, Format, Number};
use glreel_state_model::{Image, Model};

use super::textures::Sampled;

fn size_in_words(size: [u32; 3]) -> String {
    Vec::from_iter(size[..if size[2] > 1 { 3 } else { 2 }].iter().map(u32::to_string)).join("x")
}

impl Sampled {
    fn enumerant(&self, model: &Model, pname: u32) -> u32 {
        self.parameter(model, pname).unwrap_or_default() as u32
    }

    fn uses_mipmaps(&self, model: &Model) -> bool {
        !matches!(self.enumerant(model, GL_TEXTURE_MIN_FILTER), GL_NEAREST | GL_LINEAR) && !self.is_multisample()
    }

    fn is_multisample(&self) -> bool {
        matches!(self.target, GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_2D_MULTISAMPLE_ARRAY)
    }

    /// The levels that its filter can reach.
    pub fn levels(&self, model: &Model) -> std::ops::RangeInclusive<u32> {
        let base = self.enumerant(model, GL_TEXTURE_BASE_LEVEL);
        base..=if self.uses_mipmaps(model) { self.enumerant(model, GL_TEXTURE_MAX_LEVEL) } else { base }
    }

    /// The size that a level has to have, so many levels above the base. Layers are not halved.
    fn halved(&self, base: &Image, times: u32) -> [u32; 3] {
        let halves = [true, self.target != GL_TEXTURE_1D_ARRAY, self.target == GL_TEXTURE_3D];
        let size = base.inner_size(self.target);
        std::array::from_fn(|axis| if halves[axis] { (size[axis] >> times).max(1) } else { size[axis] })
    }

    fn why_unfilterable(&self, model: &Model, caps: &Caps, base: &Image) -> Option<String> {
        let is_nearest = |&pname: &u32| matches!(self.enumerant(model, pname), GL_NEAREST | GL_NEAREST_MIPMAP_NEAREST);
        let filter = [GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER].into_iter().find(|pname| !is_nearest(pname))?;
        let format = Format::of(base.internal_format);
        let is_depth = format.aspects[0] == Aspect::Depth;
        let what = match format.layout.number {
            _ if is_depth && self.enumerant(model, GL_DEPTH_STENCIL_TEXTURE_MODE) == GL_STENCIL_INDEX => {
                "stencil values"
            }
            number if number.is_integer() => "integers",
            // GLES 2 lets the unsized depth formats of its extensions be filtered.
            _ if is_depth && caps.es && format.layout.bits[0] > 0 => (self.enumerant(model, GL_TEXTURE_COMPARE_MODE)
                == GL_NONE)
                .then_some("depths with no comparison, in GLES")?,
            Number::Float if caps.es && format.layout.bits[0] == 32 && !caps.has("GL_OES_texture_float_linear") => {
                "32-bit floats, on this driver"
            }
            _ => return None,
        };
        let (name, value) = (enums::label(filter), enums::label(self.enumerant(model, filter)));
        Some(format!("its {name} is {value}, but only GL_NEAREST works on {what}"))
    }

    /// A clause such as "it has no image at level 0". Buffer textures and external images are taken to be complete.
    pub fn why_incomplete(&self, model: &Model, caps: &Caps) -> Option<String> {
        let texture = self.texture.and_then(|id| model.object(id)).and_then(|object| object.texture());
        if matches!(self.target, GL_TEXTURE_BUFFER | GL_TEXTURE_EXTERNAL_OES)
            || texture.is_some_and(|it| it.egl_image.is_some())
        {
            return None;
        }
        let Some(texture) = texture.filter(|texture| !texture.images.is_empty()) else {
            return Some("it has no storage".to_owned());
        };
        let (first, last) = self.levels(model).into_inner();
        // Immutable storage has all its levels, and GL clamps the range to them.
        let base = if texture.immutable { texture.images.first() } else { texture.image(first, 0) };
        let Some(base) = base.filter(|base| !base.size.contains(&0)) else {
            return Some(format!("it has no image at level {first}, its base level"));
        };
        let filter = enums::label(self.enumerant(model, GL_TEXTURE_MIN_FILTER));
        if last < first && !texture.immutable {
            return Some(format!("its GL_TEXTURE_MAX_LEVEL is {last}, which is below its base level {first}"));
        }
        let levels = (first..=last.min(first.saturating_add(31))).zip(0..).filter(|_| !texture.immutable);
        let levels =
            levels.take_while(|&(_, times)| times == 0 || self.halved(base, times) != self.halved(base, times - 1));
        for (level, times) in levels {
            for face in 0..if self.target == GL_TEXTURE_CUBE_MAP { 6 } else { 1 } {
                let (size, format) = (self.halved(base, times), base.internal_format);
                let fault = match texture.image(level, face) {
                    None => "is missing".to_owned(),
                    Some(image) if image.inner_size(self.target) != size => {
                        format!("is {}, and not {}", size_in_words(image.size), size_in_words(size))
                    }
                    Some(image)
                        if Format::of(image.internal_format).layout.channels != Format::of(format).layout.channels =>
                    {
                        format!("is {}, and not {}", enums::label(image.internal_format), enums::label(format))
                    }
                    Some(_) => continue,
                };
                let face = enums::label(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face);
                return Some(match times {
                    0 => format!("its face {face} {fault}"),
                    _ => {
                        format!("its GL_TEXTURE_MIN_FILTER is {filter}, which needs mipmaps, and level {level} {fault}")
                    }
                });
            }
        }
        self.why_unfilterable(model, caps, base).filter(|_| !self.is_multisample())
    }
}
