//! Lists and reads the colour, depth and stencil of windows, pbuffers and pixmaps.

use glreel_gl_api::enums::{self, *};
use glreel_state_model::Model;
use glreel_stream::event::{SurfaceFormat, SurfaceId};

use super::image::{Source, aspects};
use super::{Identity, ObjectKind, StoredImage, in_own_context};
use crate::Replayer;
use crate::windows::Side;

/// A surface has no internal format, so this is the nearest.
fn color_format(format: &SurfaceFormat) -> u32 {
    let [opaque, with_alpha] = match format.red {
        17.. if format.float => [GL_RGB32F, GL_RGBA32F],
        _ if format.float => [GL_RGB16F, GL_RGBA16F],
        _ if format.srgb => [GL_SRGB8, GL_SRGB8_ALPHA8],
        1..=4 => [GL_RGB4, GL_RGBA4],
        5 => [GL_RGB565, GL_RGB5_A1],
        10 => [GL_RGB10, GL_RGB10_A2],
        11.. => [GL_RGB16, GL_RGBA16],
        _ => [GL_RGB8, GL_RGBA8],
    };
    if format.alpha > 0 { with_alpha } else { opaque }
}

fn depth_stencil_format(format: &SurfaceFormat) -> Option<u32> {
    Some(match (format.depth, format.stencil) {
        (0, 0) => return None,
        (0, _) => GL_STENCIL_INDEX8,
        (..=16, 0) => GL_DEPTH_COMPONENT16,
        (..=24, 0) => GL_DEPTH_COMPONENT24,
        (_, 0) => GL_DEPTH_COMPONENT32,
        (..=24, _) => GL_DEPTH24_STENCIL8,
        _ => GL_DEPTH32F_STENCIL8,
    })
}

impl Replayer {
    #[doc(hidden)]
    pub fn surface_images(&self, model: &Model, id: SurfaceId) -> Vec<StoredImage> {
        let Some(surface) = self.windows.surfaces.get(&id) else { return Vec::new() };
        let drawer = surface.drawn_by.and_then(|context| model.context(context));
        let [width, height] = surface.size().map(Some);
        let images = |target: &str, internal_format, source| {
            let identity = Identity {
                kind: ObjectKind::Surface,
                share_group: drawer.map_or(0, |context| context.share_group().0),
                context: None,
                name: id.0.into(),
                label: None,
                target: Some(target.to_owned()),
                deleted: false,
                generation: 0,
                id: None,
            };
            let (format, samples) = (Some(enums::label(internal_format)), surface.format.samples);
            let shapeless = StoredImage::shapeless(identity, GL_NONE, source);
            let image = StoredImage { format, internal_format, width, height, samples, ..shapeless };
            aspects(internal_format).iter().map(move |&aspect| StoredImage { aspect, ..image.clone() })
        };
        let (color, at) = (color_format(&surface.format), |side| Ok(Source::Surface(id, side)));
        let mut all: Vec<_> = images("back", color, at(Side::Back)).collect();
        if let Some(format) = depth_stencil_format(&surface.format) {
            all.extend(images("back", format, at(surface.depth_side)));
        }
        if surface.front.is_some() {
            let behind = "primitives were drawn to the front and back buffers at once, and reached only the back";
            all.extend(images(
                "front",
                color,
                if surface.front_is_behind { Err(behind.to_owned()) } else { at(Side::Front) },
            ));
        }
        all
    }

    /// Runs `read` in a context of our own, which draws to and reads from one side of a surface.
    pub(super) fn inspect_drawable<T>(
        &self,
        id: SurfaceId,
        side: Side,
        read: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        let pbuffer = self.windows.surfaces.get(&id).ok_or("the surface is gone")?.pbuffer(side);
        let read = self.windows.detour(&self.windows.display.helper, [Some(pbuffer); 2], || in_own_context(read));
        read.ok_or("the driver lets no other context read the surface")?
    }
}
