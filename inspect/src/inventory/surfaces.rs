//! Lists the colour, depth and stencil of windows, pbuffers and pixmaps.

use glreel_gl_api::enums::{self, *};
use glreel_pixels::Format;
use glreel_state_model::Model;
use glreel_stream::event::{SurfaceFormat, SurfaceId};

use crate::image::Location;
use crate::{Identity, LiveSurface, ObjectKind, Side, StoredImage};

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

pub fn of_surface(model: &Model, id: SurfaceId, surface: &LiveSurface) -> Vec<StoredImage> {
    let drawer = surface.drawn_by.and_then(|context| model.context(context));
    let [width, height] = surface.size.map(Some);
    let images = |target: &str, internal_format, location| {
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
        let without_shape = StoredImage::without_shape(identity, GL_NONE, location);
        let image = StoredImage { format, internal_format, width, height, samples, ..without_shape };
        Format::of(internal_format).aspects.iter().map(move |&aspect| StoredImage { aspect, ..image.clone() })
    };
    let (color, at) = (color_format(&surface.format), |side| Ok(Location::Surface(id, side)));
    let mut all: Vec<_> = images("back", color, at(Side::Back)).collect();
    if let Some(format) = depth_stencil_format(&surface.format) {
        all.extend(images("back", format, at(surface.depth_side)));
    }
    if let Some(readable) = surface.front {
        all.extend(images("front", color, readable.map_err(str::to_owned).and(at(Side::Front))));
    }
    all
}
