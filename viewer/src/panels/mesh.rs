//! The selected draw's primitives before and after the vertex stages, above the table of its vertices.

use std::f32::consts::FRAC_PI_2;

use egui::{
    Align2, Color32, ComboBox, FontId, PointerButton, Pos2, Rect, Sense, Stroke, TextureHandle, Ui, Vec2, vec2,
};
use glreel_session::inputs::{Attribute, Inputs};
use glreel_session::text::counted;

use super::WARNING;
use super::input_table::{InputTable, Source};
use crate::mesh::{Camera, Mesh, Point, primitives};

const OBLIQUE: Camera = Camera::turned(-0.9, 0.35);
const RADIANS_PER_POINT: f32 = 0.01;

/// One mesh with its camera.
struct Pane {
    mesh: Option<Mesh>,
    camera: Camera,
    home: Camera,
    painted: Option<(Camera, [usize; 2], TextureHandle)>,
}

pub struct MeshPanel {
    panes: [Pane; 2],
    /// The name of the attribute that the user has chosen as the position.
    chosen: Option<String>,
    is_stale: bool,
    pub table: InputTable,
}

impl Default for MeshPanel {
    fn default() -> Self {
        let pane = |home| Pane { mesh: None, camera: home, home, painted: None };
        let panes = [pane(Camera::turned(-0.4, 0.3)), pane(OBLIQUE)];
        Self { panes, chosen: None, is_stale: true, table: InputTable::default() }
    }
}

/// A vertex that lies outside its buffer has no place.
fn point(attribute: &Attribute, vertex: i64) -> Point {
    let value = attribute.at(vertex);
    [0, 1, 2].map(|axis| value.get(axis).map_or(if value.is_empty() { f32::NAN } else { 0.0 }, |it| it.0 as f32))
}

impl Pane {
    fn set(&mut self, mesh: Option<Mesh>) {
        (self.mesh, self.painted) = (mesh, None);
    }

    fn steer(&mut self, ui: &Ui, response: &egui::Response) {
        let Camera { angles, zoom, pan } = &mut self.camera;
        if response.dragged_by(PointerButton::Primary) {
            *angles += RADIANS_PER_POINT * response.drag_delta();
            angles.y = angles.y.clamp(-FRAC_PI_2, FRAC_PI_2);
        } else {
            *pan += response.drag_delta() * ui.pixels_per_point();
        }
        if let Some(pointer) = response.hover_pos() {
            let factor = ui.input(|input| (input.smooth_scroll_delta.y / 200.0).exp() * input.zoom_delta());
            let factor = (*zoom * factor).clamp(0.05, 1e5) / *zoom;
            let anchor = (pointer - response.rect.center()) * ui.pixels_per_point();
            (*zoom, *pan) = (*zoom * factor, *pan + (*pan - anchor) * (factor - 1.0));
        }
        if response.double_clicked() {
            self.camera = self.home;
        }
    }

    /// `marked` gives the place of the vertex that is selected in the table.
    fn show(&mut self, ui: &mut Ui, size: Vec2, absence: &str, marked: impl FnOnce(&Mesh) -> Option<Point>) {
        let (response, painter) = ui.allocate_painter(size.max(Vec2::splat(8.0)), Sense::CLICK | Sense::DRAG);
        self.steer(ui, &response);
        let (area, density, font) = (response.rect, ui.pixels_per_point(), FontId::proportional(12.0));
        let note = |text: String, color| {
            let galley = painter.layout(text, font.clone(), color, area.width() - 12.0);
            painter.galley(area.left_bottom() + vec2(6.0, -4.0 - galley.size().y), galley, color);
        };
        let Some(mesh) = &self.mesh else { return note(absence.to_owned(), WARNING) };
        let pixels = [area.width(), area.height()].map(|side| (side * density) as usize);
        self.painted.take_if(|(camera, size, _)| (*camera, *size) != (self.camera, pixels));
        let paint = || ui.ctx().load_texture("mesh", self.camera.paint(mesh, pixels), Default::default());
        let (.., texture) = self.painted.get_or_insert_with(|| (self.camera, pixels, paint()));
        painter.image(texture.id(), area, Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0)), Color32::WHITE);
        let project = self.camera.projection(mesh, pixels);
        let place = |point: Point| area.min + Vec2::from([0, 1].map(|axis| project(&point)[axis])) / density;
        if let Some(eye) = mesh.eye.map(place) {
            painter.circle_filled(eye, 2.5, Color32::WHITE);
            painter.text(eye + vec2(0.0, 5.0), Align2::CENTER_TOP, "eye", font.clone(), Color32::WHITE);
        }
        if let Some(marked) = marked(mesh).map(place).filter(|marked| marked.is_finite()) {
            painter.circle_stroke(marked, 5.0, Stroke::new(2.0, Color32::WHITE));
        }
        note(mesh.summary.clone(), ui.visuals().text_color());
    }
}

impl MeshPanel {
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// GL does not say which attribute is the position, so this goes by the user's choice, the name and the location.
    fn position<'a>(&self, inputs: &'a Inputs) -> Option<&'a Attribute> {
        let is_named = |it: &Attribute| ["pos", "vert"].iter().any(|word| it.name.to_lowercase().contains(word));
        let by_vertex = inputs.attributes.iter().filter(|attribute| attribute.divisor == 0);
        by_vertex.min_by_key(|it| (Some(&it.name) != self.chosen.as_ref(), !is_named(it), it.location))
    }

    fn build(&mut self, inputs: &Inputs) {
        let assembled = self.position(inputs).map(|attribute| {
            let (corners, vertices) = primitives::assemble(inputs.mode.as_deref().unwrap_or_default(), &inputs.indices);
            Mesh::before(corners, vertices.into_iter().map(|vertex| point(attribute, vertex)).collect())
        });
        // A display list has no attributes to list, but the fixed function's vertices are recorded as they pass.
        let recorded = inputs.positions.as_ref().filter(|positions| !positions.object.is_empty());
        let recorded =
            || recorded.map(|it| Mesh::before(it.corners, it.object.iter().map(|&[x, y, z, _]| [x, y, z]).collect()));
        self.panes[0].set(assembled.or_else(recorded));
        self.panes[1].set(inputs.positions.as_ref().map(|it| Mesh::after(it.corners, &it.clip)));
    }

    fn show_title(&mut self, ui: &mut Ui, pane: usize, inputs: &Inputs) {
        ui.strong(["Before the vertex stages", "After them"][pane]);
        if let Some(position) = self.position(inputs).filter(|_| pane == 0) {
            ComboBox::from_id_salt("position").width(60.0).selected_text(&position.name).show_ui(ui, |ui| {
                for Attribute { name, .. } in inputs.attributes.iter().filter(|attribute| attribute.divisor == 0) {
                    if ui.selectable_label(*name == position.name, name).clicked() {
                        (self.chosen, self.is_stale) = (Some(name.clone()), true);
                    }
                }
            });
        }
        if pane == 1 && inputs.positions.as_ref().is_some_and(|positions| positions.is_cut) {
            let count = inputs.positions.as_ref().map_or(0, |positions| positions.clip.len() / positions.corners);
            ui.colored_label(WARNING, format!("only the first {}", counted(count as u64, "primitive")));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, inputs: &Inputs) {
        if std::mem::take(&mut self.is_stale) {
            self.build(inputs);
        }
        let (height, row, source) = (0.56 * ui.available_height(), self.table.table.selected, self.table.source);
        let before =
            self.table.vertex(inputs).zip(self.position(inputs)).map(|(vertex, attribute)| point(attribute, vertex));
        let unavailable =
            Vec::from_iter(inputs.unavailable.iter().map(|what| format!("Not available: {what}."))).join("\n");
        let absence = if unavailable.is_empty() { "The draw reads no attributes." } else { &unavailable };
        ui.columns(2, |columns| {
            for (pane, ui) in columns.iter_mut().enumerate() {
                ui.horizontal(|ui| self.show_title(ui, pane, inputs));
                self.panes[pane].show(ui, vec2(ui.available_width(), height), absence, |mesh| match source {
                    Source::Positions if pane == 1 => mesh.points.get(row?).copied(),
                    _ => before.filter(|_| pane == 0),
                });
            }
        });
        ui.weak("Drag to turn, right-drag to move, the wheel zooms, and a double click resets.");
        ui.separator();
        let is_of_vertices = |source| matches!(source, Source::Vertices | Source::Instances | Source::Positions);
        ui.horizontal(|ui| self.table.choose(ui, inputs, true, is_of_vertices));
        self.table.show(ui, inputs);
    }
}
