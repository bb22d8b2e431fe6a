//! Chooses the pixel or the vertex whose values are shown.

use egui::Ui;
use glreel_session::probe::Invocation;
use glreel_session::view::ImageKey;

use super::App;
use crate::navigation::View;

impl App {
    /// It goes by the middle of the window, and comes with its name. The error says what is still to be chosen.
    pub(super) fn invocation(&self) -> Result<(Invocation, String), String> {
        let inputs = self.inputs().ok_or(super::layout::NO_DRAW)?;
        let vertex = match self.navigation.view {
            View::Image => return self.picked_fragment(),
            View::Mesh => self.mesh.table.vertex(&*inputs?),
            View::Buffer => self.buffer.typed.vertex(&*inputs?),
        };
        let number = vertex.and_then(|it| u32::try_from(it).ok()).ok_or("Click a row of the Vertices table.")?;
        Ok((Invocation::Vertex { number, instance: self.probe.instance }, format!("vertex {number}")))
    }

    fn picked_fragment(&self) -> Result<(Invocation, String), String> {
        let chosen = &self.navigation.selection.picked;
        let picked = chosen.as_ref().ok_or("Click a pixel of the image, or a vertex in the table below the mesh.")?;
        let details = self.details.as_ref().filter(|it| Some(it.call) == self.selected_call());
        let image = ImageKey { sample: None, ..picked.image.clone() };
        if !details.ok_or("Replaying…")?.targets.iter().any(|target| target.image == image) {
            return Err("The draw does not go to the image of the pixel that you clicked. T shows its target.".into());
        }
        Ok((Invocation::Pixel(picked.pixel), self.history.title().unwrap_or_default().to_owned()))
    }

    pub(super) fn show_values(&mut self, ui: &mut Ui) {
        match (self.invocation(), self.selected_call()) {
            (Ok((invocation, place)), Some(call)) => self.probe.show(ui, call, invocation, &place),
            (chosen, _) => _ = ui.weak(chosen.err().unwrap_or_default()),
        }
    }
}
