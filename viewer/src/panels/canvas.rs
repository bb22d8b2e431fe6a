//! Zooms and pans an image. Only the part in sight becomes a texture, so no image is too large to show.

use egui::{
    Color32, ColorImage, Pos2, Rect, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2,
};
use glreel_pixels::{Grid, Region, TextureDisplay};

use crate::tint::Tint;

/// The part that is converted grows by this many pixels at a time, so that most panning needs none.
const TILE: u32 = 256;
const ZOOMS: [f32; 2] = [1.0 / 256.0, 256.0];
const CHECKER: f32 = 8.0;

#[derive(Default)]
pub struct Canvas {
    /// Screen pixels for each of the image's, and the point at the middle. `None` fits the image to the pane.
    placement: Option<(f32, Vec2)>,
    pub zoom: f32,
    pub is_flipped: bool,
    converted: Option<(TextureDisplay, Region, TextureHandle)>,
    /// Whether those pixels have an overlay.
    is_tinted: bool,
    checker: Option<TextureHandle>,
}

/// Converts between the image's coordinates and the screen's.
struct Viewport {
    origin: Pos2,
    /// Negative in y if the image is flipped.
    scale: Vec2,
}

impl Viewport {
    fn to_screen(&self, from: Vec2, to: Vec2) -> Rect {
        Rect::from_min_max(self.origin + from * self.scale, self.origin + to * self.scale)
    }

    fn to_image(&self, point: Pos2) -> Vec2 {
        (point - self.origin) / self.scale
    }
}

fn upright(rect: Rect) -> Rect {
    Rect::from_two_pos(rect.min, rect.max)
}

impl Canvas {
    pub fn fit(&mut self) {
        self.placement = None;
    }

    pub fn set_zoom(&mut self, zoom: f32, size: [u32; 2]) {
        let middle = self.placement.map_or(vec2(size[0] as f32, size[1] as f32) / 2.0, |(_, middle)| middle);
        self.placement = Some((zoom.clamp(ZOOMS[0], ZOOMS[1]), middle));
    }

    /// Forgets the converted pixels, because the image has changed.
    pub fn invalidate(&mut self) {
        self.converted = None;
    }

    fn place(&mut self, ui: &Ui, response: &egui::Response, size: Vec2) -> Viewport {
        let (pane, density) = (response.rect, ui.pixels_per_point());
        let fitted = (pane.size() * density / size).min_elem().clamp(ZOOMS[0], ZOOMS[1]);
        // A whole number keeps every pixel the same size.
        let fitted = if fitted > 1.0 { fitted.floor() } else { fitted };
        let (mut zoom, mut middle) = self.placement.unwrap_or((fitted, size / 2.0));
        let scale = |zoom: f32| vec2(1.0, if self.is_flipped { -1.0 } else { 1.0 }) * zoom / density;
        let factor = ui.input(|input| (input.smooth_scroll_delta.y / 200.0).exp() * input.zoom_delta());
        let pointer = response.hover_pos().filter(|_| factor != 1.0);
        if let Some(offset) = pointer.map(|pointer| pointer - pane.center()) {
            let anchor = middle + offset / scale(zoom);
            zoom = (zoom * factor).clamp(ZOOMS[0], ZOOMS[1]);
            middle = anchor - offset / scale(zoom);
        }
        middle = (middle - response.drag_delta() / scale(zoom)).clamp(Vec2::ZERO, size);
        if pointer.is_some() || response.dragged() {
            self.placement = Some((zoom, middle));
        }
        self.zoom = zoom;
        let origin = ((pane.center() - middle * scale(zoom)) * density).round() / density;
        Viewport { origin, scale: scale(zoom) }
    }

    fn region(&self, viewport: &Viewport, pane: Rect, size: [u32; 2]) -> Region {
        let step = (1.0 / self.zoom).max(1.0) as u32;
        let seen = Rect::from_two_pos(viewport.to_image(pane.min).to_pos2(), viewport.to_image(pane.max).to_pos2());
        let span = |axis: usize| {
            let tile = TILE * step;
            let start = (seen.min[axis] as u32).min(size[axis] - 1) / tile * tile;
            start..(seen.max[axis] as u32 / tile + 1).saturating_mul(tile).min(size[axis])
        };
        Region { columns: span(0), rows: span(1), step }
    }

    fn paint_checker(&mut self, painter: &egui::Painter, area: Rect) {
        let checker = self.checker.get_or_insert_with(|| {
            let image = ColorImage::from_gray([2, 2], &[70, 110, 110, 70]);
            painter.ctx().load_texture("checker", image, TextureOptions::NEAREST_REPEAT)
        });
        let repeats = Rect::from_min_size(Pos2::ZERO, area.size() / (2.0 * CHECKER));
        painter.image(checker.id(), area, repeats, Color32::WHITE);
    }

    /// Gives the pixel under the pointer, counted from the top left of the image as GL shows it, and whether it was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        grid: Grid,
        display: TextureDisplay,
        tint: Option<&Tint>,
        marked: Option<[u32; 2]>,
    ) -> Option<([u32; 2], bool)> {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let point = |x: u32, y: u32| vec2(x as f32, y as f32);
        let size = point(grid.size[0], grid.size[1]);
        let viewport = self.place(ui, &response, size);
        let whole = upright(viewport.to_screen(Vec2::ZERO, size));
        painter.rect_stroke(whole, 0.0, Stroke::new(1.0, Color32::from_gray(80)), StrokeKind::Outside);
        self.paint_checker(&painter, whole.intersect(response.rect));

        let region = self.region(&viewport, response.rect, grid.size);
        if std::mem::replace(&mut self.is_tinted, tint.is_some()) != self.is_tinted {
            self.invalidate();
        }
        self.converted.take_if(|(old_display, old_region, _)| (*old_display, &*old_region) != (display, &region));
        let (_, Region { columns, rows, .. }, texture) = self.converted.get_or_insert_with(|| {
            let (size, mut rgba) = display.rgba(grid, &region);
            tint.inspect(|tint| tint.apply(&mut rgba, &region, grid.size[1]));
            (display, region, super::load_texture(ui.ctx(), size, &rgba))
        });
        let area = viewport.to_screen(point(columns.start, rows.start), point(columns.end, rows.end));
        let (top, bottom) = if self.is_flipped { (1.0, 0.0) } else { (0.0, 1.0) };
        let coordinates = Rect::from_min_max(pos2(0.0, top), pos2(1.0, bottom));
        painter.image(texture.id(), upright(area), coordinates, Color32::WHITE);

        if let Some([x, y]) = marked {
            let pixel = upright(viewport.to_screen(point(x, y), point(x + 1, y + 1))).expand(2.0);
            painter.rect_stroke(pixel, 0.0, Stroke::new(1.0, Color32::BLACK), StrokeKind::Inside);
            painter.rect_stroke(pixel, 0.0, Stroke::new(1.0, Color32::WHITE), StrokeKind::Outside);
        }
        let at = viewport.to_image(response.hover_pos()? + Vec2::splat(0.5 / ui.pixels_per_point()));
        let is_inside = (0.0..size.x).contains(&at.x) && (0.0..size.y).contains(&at.y);
        is_inside.then(|| ([at.x as u32, at.y as u32], response.clicked()))
    }
}
