//! The image in the middle, with the controls for what is shown of it and how.

use egui::{Button, ComboBox, DragValue, Key, Label, Modifiers, RichText, ScrollArea, TopBottomPanel, Ui};
use glreel_pixels::{Grid, Image, Range, Region, TextureDisplay};
use glreel_session::view::{
    CallDetails, Client, ImageKey, PickedPixel, Row, Selection, ShownImage, Texel, channel_names,
};
use glreel_stream::CallNumber;

use super::{canvas::Canvas, overlays::Overlays, save::SaveDialog};
use crate::{navigation::Navigation, tint::Tint};

#[derive(Default)]
pub struct ImagePanel {
    shown: Option<ShownImage>,
    /// The channels and range that the user has chosen, which last while one object is shown.
    channels: Option<[bool; 4]>,
    span: Option<[f64; 2]>,
    pub canvas: Canvas,
    saving: SaveDialog,
    under_cursor: Option<[u32; 2]>,
}

/// A pixel's coordinates as GL counts them.
fn coordinates(image: &Image, [x, y]: [u32; 2]) -> String {
    match Grid::new(image).folded_width() {
        Some(width) => format!("texel {}", y * width + x),
        None => format!("x {x}, y {}", image.size[1].saturating_sub(y + 1)),
    }
}

/// Lets the user choose among the levels, layers, aspects and samples that the object has.
fn choose_part(ui: &mut Ui, shown: &ShownImage, key: &ImageKey) -> ImageKey {
    let mut chosen = key.clone();
    let mut choose = |name, value: &mut u32, part: &dyn Fn(&ImageKey) -> Option<u32>| {
        let parts = || shown.siblings.iter().filter_map(part);
        if let Some((first, last)) = parts().min().zip(parts().max()).filter(|(first, last)| first < last) {
            ui.label(name);
            ui.add(DragValue::new(value).range(first..=last).speed(0.05).suffix(format!(" of {first} to {last}")));
            for (text, next) in [("⏴", value.wrapping_sub(1)), ("⏵", *value + 1)] {
                if ui.add_enabled((first..=last).contains(&next), Button::new(text)).clicked() {
                    *value = next;
                }
            }
        }
    };
    choose("Level", &mut chosen.level, &|other| Some(other.level));
    choose("Layer", &mut chosen.layer, &|other| (other.level == key.level).then_some(other.layer));
    // A smaller level of a 3D texture has fewer slices.
    let layers = shown.siblings.iter().filter(|other| other.level == chosen.level).map(|other| other.layer);
    chosen.layer = layers.max().map_or(chosen.layer, |last| chosen.layer.min(last));
    let here = shown.siblings.iter().filter(|other| (other.level, other.layer) == (key.level, key.layer));
    if here.clone().count() > 1 {
        here.for_each(|other| _ = ui.selectable_value(&mut chosen.aspect, other.aspect, <&str>::from(other.aspect)));
    }
    if shown.samples > 0 {
        let name = |sample: Option<u32>| sample.map_or("resolved".to_owned(), |sample| format!("sample {sample}"));
        ComboBox::from_id_salt("sample").selected_text(name(key.sample)).show_ui(ui, |ui| {
            for sample in std::iter::once(None).chain((0..shown.samples).map(Some)) {
                ui.selectable_value(&mut chosen.sample, sample, name(sample));
            }
        });
    }
    chosen
}

fn show_links(ui: &mut Ui, details: Option<&CallDetails>, navigation: &mut Navigation) {
    // The height is fixed, so that the image stays where it is while stepping.
    let height = 3.0 * (ui.spacing().interact_size.y + ui.spacing().item_spacing.y);
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.x = 14.0;
        for (title, links) in [("Draws to", details.map(|it| &it.targets)), ("Textures", details.map(|it| &it.inputs))]
        {
            ui.horizontal_wrapped(|ui| {
                ui.weak(title);
                links.into_iter().flatten().for_each(|link| super::link(ui, link, navigation));
            });
        }
    });
}

impl ImagePanel {
    pub fn take(&mut self, shown: ShownImage) {
        let subject = |key: Option<&ImageKey>| key.map(|key| (key.object.clone(), key.aspect));
        let kind = |shown: &ShownImage| shown.contents.as_ref().ok().map(|(it, _)| (it.channels, it.element));
        let size = |shown: &ShownImage| shown.contents.as_ref().ok().map(|(it, _)| it.size);
        if subject(shown.key.as_ref()) != subject(self.key()) || kind(&shown) != self.shown.as_ref().and_then(kind) {
            (self.channels, self.span) = (None, None);
        }
        if size(&shown) != self.shown.as_ref().and_then(size) {
            self.canvas.fit();
        }
        self.canvas.invalidate();
        self.shown = Some(shown);
    }

    pub fn key(&self) -> Option<&ImageKey> {
        self.shown.as_ref()?.key.as_ref()
    }

    pub fn call(&self) -> Option<CallNumber> {
        self.shown.as_ref().map(|shown| shown.call)
    }

    /// The image that is shown, with its label.
    pub fn name(&self) -> Option<String> {
        let label = self.shown.as_ref()?.label.as_ref().map(|label| format!(" \"{label}\""));
        Some(format!("{}{}", self.key()?, label.unwrap_or_default()))
    }

    /// The value of the pixel under the pointer.
    pub fn pointed_at(&self) -> Option<String> {
        let ((image, _), pixel) = (self.shown.as_ref()?.contents.as_ref().ok()?, self.under_cursor?);
        Some(format!("{}:  {}", coordinates(image, pixel), Texel::at(image, pixel)?.text))
    }

    pub fn title(&self) -> Option<String> {
        Some(format!("{} after call {}", self.name()?, self.call()?))
    }

    pub fn place_of(&self, picked: &Option<PickedPixel>) -> Option<String> {
        let (picked, (image, _)) = (picked.as_ref()?, self.shown.as_ref()?.contents.as_ref().ok()?);
        Some(format!("{} of {}", coordinates(image, picked.pixel), self.name()?))
    }

    fn show_controls(&mut self, ui: &mut Ui, image: &Image, range: &Range) -> TextureDisplay {
        let fitting = TextureDisplay::fitting(image, range);
        let chosen = |panel: &Self| TextureDisplay {
            channels: panel.channels.unwrap_or(fitting.channels),
            span: panel.span.unwrap_or(fitting.span),
            ..fitting
        };
        let display = chosen(self);
        let TextureDisplay { mut channels, span, .. } = display;
        for (name, is_on) in
            channel_names(image.channels).iter().zip(&mut channels).filter(|_| image.channels.count() > 1)
        {
            ui.toggle_value(is_on, *name);
        }
        self.channels = self.channels.or((channels != display.channels).then_some(channels)).map(|_| channels);

        // Normalised values are given from 0 to 1, as a shader has them.
        let unit = image.natural_span().map_or(1.0, |[_, full]| full);
        let mut ends = span.map(|end| end / unit);
        let speed = (ends[1] - ends[0]).abs().max(1e-6) / 200.0;
        ui.weak("Range");
        let edits = ends.each_mut().map(|end| ui.add(DragValue::new(end).speed(speed).max_decimals(7)).changed());
        if edits.contains(&true) {
            self.span = Some(ends.map(|end| end * unit));
        }
        if ui.button("Stretch").on_hover_text("From the least to the greatest value of the channels shown").clicked() {
            let enabled = (0..image.channels.count()).filter(|&channel| channels[channel]);
            self.span = range.joint(enabled).filter(|[low, high]| low < high).or(self.span);
        }
        if ui.add_enabled(self.span.is_some() || self.channels.is_some(), Button::new("Reset")).clicked() {
            (self.channels, self.span) = (None, None);
        }

        let (size, zoom) = (Grid::new(image).size, self.canvas.zoom);
        let mut percent = 100.0 * zoom;
        ui.weak("Zoom");
        if ui.add(DragValue::new(&mut percent).speed(zoom).max_decimals(0).suffix("%")).changed() {
            self.canvas.set_zoom(percent / 100.0, size);
        }
        if ui.button("1:1").clicked() {
            self.canvas.set_zoom(1.0, size);
        }
        if ui.button("Fit").clicked() {
            self.canvas.fit();
        }
        ui.toggle_value(&mut self.canvas.is_flipped, "Flip").on_hover_text("Puts GL's row 0 at the top");
        chosen(self)
    }

    /// The image is saved as it is shown, at its full size and with no overlay.
    fn show_saving(&mut self, ui: &mut Ui, name: &str, grid: Grid, display: TextureDisplay, client: &Client) {
        if ui.button("Save PNG").clicked() || ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S)) {
            self.saving.open(name.as_ref());
        }
        let about =
            "Saves the channels and range as they are shown, with no overlay. `glreel dump` writes exact values.";
        let Some(path) = self.saving.show(ui.ctx(), about) else { return };
        let ([width, _], mut rgba) = display.rgba(grid, &Region::whole(grid));
        if self.canvas.is_flipped {
            rgba = Vec::from_iter(rgba.rchunks(4 * width as usize)).concat();
        }
        self.saving.finish(client.save(&path, grid.size, &rgba).map_err(|error| format!("{error:#}")));
    }

    fn show_image(
        &mut self,
        ui: &mut Ui,
        shown: &ShownImage,
        tint: Option<&Tint>,
        selection: &mut Selection,
        client: &Client,
    ) {
        let display = ui.horizontal_wrapped(|ui| {
            let display = shown.contents.as_ref().ok().map(|(image, range)| self.show_controls(ui, image, range));
            if let (Some(display), Ok((image, _)), Some(key)) = (display, &shown.contents, &shown.key) {
                let name = format!("call {} {key}.png", shown.call).replace(' ', "-");
                self.show_saving(ui, &name, Grid::new(image), display, client);
            }
            display
        });
        ui.horizontal(|ui| {
            let chosen = shown.key.as_ref().map(|key| choose_part(ui, shown, key));
            if chosen != shown.key {
                selection.image = chosen;
            }
            ui.add(Label::new(&shown.description).truncate());
        });
        let (image, display) = match (&shown.contents, display.inner) {
            (Ok((image, _)), Some(display)) => (image, display),
            (contents, _) => return super::notice(ui, contents.as_ref().err().map_or("", |reason| reason)),
        };
        let marked =
            selection.picked.as_ref().filter(|picked| Some(&picked.image) == shown.key.as_ref()).map(|it| it.pixel);
        TopBottomPanel::bottom("texel").frame(egui::Frame::NONE).show_separator_line(false).show_inside(ui, |ui| {
            let texel = self.under_cursor.or(marked).and_then(|pixel| Some((pixel, Texel::at(image, pixel)?)));
            let text = match texel {
                Some((pixel @ [x, y], texel)) => {
                    RichText::new(format!("{}:  {}   (--pixel {x},{y})", coordinates(image, pixel), texel.text))
                }
                None => RichText::new("Point at a pixel for its value, and click for its history").weak(),
            };
            ui.add(Label::new(text.monospace()).truncate());
        });
        let hovered = self.canvas.show(ui, Grid::new(image), display, tint, marked);
        if std::mem::replace(&mut self.under_cursor, hovered.map(|(pixel, _)| pixel)) != self.under_cursor {
            ui.ctx().request_repaint();
        }
        if let (Some((pixel, true)), Some(image)) = (hovered, shown.key.clone()) {
            selection.picked = Some(PickedPixel { frame: selection.frame, image, pixel });
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        details: Option<&CallDetails>,
        selected: Option<Row>,
        overlays: &Overlays,
        navigation: &mut Navigation,
        client: &Client,
    ) {
        let (name, selection) =
            (self.name().map(|name| name + " after ").unwrap_or_default(), &mut navigation.selection);
        let Some(shown) = self.shown.take() else { return };
        ui.horizontal(|ui| {
            if ui.selectable_label(selection.image.is_none(), "Render target").clicked() {
                selection.image = if selection.image.is_none() { shown.key.clone() } else { None };
            }
            let title = RichText::new(format!("{name}call {}", shown.call));
            ui.label(if selected.map(|row| row.call) == Some(shown.call) {
                title.strong()
            } else {
                title.color(super::WARNING)
            });
        });
        show_links(ui, details, navigation);
        let tint = overlays.show(ui, &shown, details, selected.is_some_and(Row::is_draw), &mut navigation.selection);
        ui.separator();
        self.show_image(ui, &shown, tint, &mut navigation.selection, client);
        self.shown = Some(shown);
    }
}
