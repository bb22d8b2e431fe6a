//! Gives an overlay's values their colours, and lays them over an image.

use egui::Color32;
use glreel_pixels::Region;
use glreel_session::overlay::{FAILS, INFINITY, MAX_LAYERS, NAN, Overlay, PASSES};

pub const OVERLAYS: [(Option<Overlay>, &str); 6] = [
    (None, "None"),
    (Some(Overlay::Wireframe), "Wireframe"),
    (Some(Overlay::DepthTest), "Depth test"),
    (Some(Overlay::StencilTest), "Stencil test"),
    (Some(Overlay::Overdraw), "Overdraw"),
    (Some(Overlay::NonFinite), "NaN"),
];

const GREEN: Color32 = Color32::from_rgb(40, 220, 130);
const RED: Color32 = Color32::from_rgb(255, 50, 50);
const YELLOW: Color32 = Color32::from_rgb(255, 235, 60);
const BLUE: Color32 = Color32::from_rgb(50, 110, 255);

/// The least value of each colour, and what it means.
fn classes(overlay: Overlay) -> Vec<(u8, Color32, &'static str)> {
    match overlay {
        Overlay::Wireframe => vec![(1, YELLOW, "edge")],
        Overlay::DepthTest | Overlay::StencilTest => vec![(PASSES, GREEN, "passes"), (FAILS, RED, "fails")],
        Overlay::NonFinite => vec![(NAN, RED, "NaN"), (INFINITY, BLUE, "infinite")],
        Overlay::Overdraw => vec![
            (1, BLUE, "once"),
            (2, Color32::from_rgb(40, 200, 230), "twice"),
            (3, GREEN, "3 times"),
            (4, YELLOW, "4 to 7"),
            (8, RED, "8 to 14"),
            (MAX_LAYERS, Color32::WHITE, "more"),
        ],
    }
}

pub struct Tint {
    size: [u32; 2],
    /// From the top row down.
    values: Vec<u8>,
    /// The colour of each value.
    colors: Vec<Option<Color32>>,
    /// Each colour, with its meaning and its number of pixels.
    pub legend: Vec<(Color32, &'static str, usize)>,
}

impl Tint {
    pub fn of(overlay: Overlay, size: [u32; 2], values: Vec<u8>) -> Self {
        let classes = classes(overlay);
        let class_of = Vec::from_iter((0..=u8::MAX).map(|value| classes.iter().rposition(|class| class.0 <= value)));
        let mut legend = Vec::from_iter(classes.iter().map(|&(_, color, meaning)| (color, meaning, 0)));
        values.iter().filter_map(|&value| class_of[usize::from(value)]).for_each(|class| legend[class].2 += 1);
        Self { size, values, colors: class_of.iter().map(|class| Some(classes[(*class)?].1)).collect(), legend }
    }

    /// `rgba` is a region of an image that is `height` high. The rest turns dim and grey, so that no colour is mistaken.
    pub fn apply(&self, rgba: &mut [u8], Region { columns, rows, step }: &Region, height: u32) {
        let ([width, own_height], stride) = (self.size, *step as usize);
        // Attachments of different sizes meet at the bottom left.
        let row = |y: u32| (y + own_height).checked_sub(height).filter(|&y| y < own_height);
        let places = rows.clone().step_by(stride).flat_map(|y| columns.clone().step_by(stride).map(move |x| (x, y)));
        for (pixel, (x, y)) in rgba.as_chunks_mut::<4>().0.iter_mut().zip(places) {
            // When zoomed out, one pixel stands for many, and a thin line must not fall between them.
            let block = (y..y + step).filter_map(row).flat_map(|y| (x..width.min(x + step)).map(move |x| (x, y)));
            let value = block.map(|(x, y)| self.values[y as usize * width as usize + x as usize]).max();
            let grey = Color32::from_gray((pixel[..3].iter().map(|&it| u16::from(it)).sum::<u16>() / 5) as u8);
            *pixel = self.colors[usize::from(value.unwrap_or(0))]
                .map_or(grey, |color| grey.lerp_to_gamma(color, 0.85))
                .to_array();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_meets_a_larger_image_at_the_bottom_left_and_survives_zooming_out() {
        let tint = Tint::of(Overlay::DepthTest, [2, 1], vec![0, FAILS]);
        assert_eq!(Vec::from_iter(tint.legend.iter().map(|class| (class.1, class.2))), [("passes", 0), ("fails", 1)]);
        let reds = |step, pixels: usize| {
            let mut rgba = vec![0; 4 * pixels];
            tint.apply(&mut rgba, &Region { columns: 0..3, rows: 0..2, step }, 2);
            Vec::from_iter((0..pixels).filter(|pixel| rgba[4 * pixel] > 200))
        };
        assert_eq!((reds(1, 6), reds(2, 2)), (vec![4], vec![0]));
    }
}
