//! The frame slider. It runs over the frames that the capture holds, which in a cut need not be consecutive.

use std::ops::Range;

use egui::{DragValue, Slider, Ui};
use glreel_session::view::Selection;
use glreel_stream::FrameNumber;

#[derive(Default)]
pub struct Frames(pub Vec<Range<u64>>);

impl Frames {
    /// How many frames come before this one.
    fn position(&self, frame: u64) -> u64 {
        glreel_session::stop::count_before(&self.0, frame)
    }

    fn last_position(&self) -> u64 {
        self.position(u64::MAX).saturating_sub(1)
    }

    fn choose(&self, selection: &mut Selection, position: u64) {
        let frame = self.0.iter().cloned().flatten().nth(position.min(self.last_position()) as usize);
        if let Some(frame) = frame.map(FrameNumber).filter(|&frame| frame != selection.frame) {
            (selection.frame, selection.call) = (frame, None);
        }
    }

    pub fn step(&self, selection: &mut Selection, frames: isize) {
        self.choose(selection, self.position(selection.frame.0).saturating_add_signed(frames as i64));
    }

    pub fn show(&self, ui: &mut Ui, selection: &mut Selection) {
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            let mut number = selection.frame.0;
            ui.label("Frame");
            if ui.add(DragValue::new(&mut number).update_while_editing(false)).changed() {
                self.choose(selection, self.position(number));
            }
            ui.label(format!("of {} to {}", self.0[0].start, self.0[self.0.len() - 1].end - 1));
            for (text, frames) in [("⏴", -1), ("⏵", 1)] {
                if ui.button(text).clicked() {
                    self.step(selection, frames);
                }
            }
            let mut position = self.position(selection.frame.0);
            ui.spacing_mut().slider_width = ui.available_width();
            if ui.add(Slider::new(&mut position, 0..=self.last_position()).show_value(false).smart_aim(false)).changed()
            {
                self.choose(selection, position);
            }
        });
        ui.add_space(1.0);
    }
}
