//! What the user has chosen to look at. Any panel can change it, so a link in one can lead to another.

use egui::Key;
use glreel_session::view::{ImageKey, Selection};
use glreel_stream::CallNumber;

/// What the middle of the window shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum View {
    #[default]
    Image,
    Mesh,
    Buffer,
}

pub const VIEWS: [(View, &str, Key); 3] =
    [(View::Image, "Image", Key::I), (View::Mesh, "Mesh", Key::M), (View::Buffer, "Buffers", Key::B)];

/// What the panel on the right shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Pipeline,
    Inputs,
    Resources,
    State,
    Program,
    Pixel,
    Uses,
    Values,
}

pub const TABS: [(Tab, &str, Key); 8] = [
    (Tab::Pipeline, "Pipeline", Key::Num1),
    (Tab::Inputs, "Inputs", Key::Num2),
    (Tab::Resources, "Resources", Key::Num3),
    (Tab::State, "State", Key::Num4),
    (Tab::Program, "Program", Key::Num5),
    (Tab::Pixel, "Pixel", Key::Num6),
    (Tab::Uses, "Uses", Key::Num7),
    (Tab::Values, "Values", Key::Num8),
];

#[derive(Default)]
pub struct Navigation {
    pub selection: Selection,
    pub view: View,
    pub tab: Tab,
    /// A call to select, which may be in any frame.
    pub go_to: Option<CallNumber>,
}

impl Navigation {
    pub fn open_image(&mut self, image: &ImageKey) {
        (self.selection.image, self.view) = (Some(image.clone()), View::Image);
    }
}
