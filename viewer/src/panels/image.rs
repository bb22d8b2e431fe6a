//! The image in the middle, with the controls for what is shown of it and how.

use egui::{Button, ComboBox, DragValue, Label, RichText, ScrollArea, TopBottomPanel, Ui};
use glreel_replay::Pixels;
use glreel_replay::values::grid::{Grid, natural_span};
use glreel_replay::values::range::Range;
use glreel_stream::CallNumber;

use super::canvas::Canvas;
use super::saving::Saving;
use crate::images::channel_names;
use crate::look::Look;
use crate::{Backend, ImageKey, Moment, Picture, Probe, Texel, Wish};

#[derive(Default)]
pub struct ImagePanel {
    picture: Option<Picture>,
    /// The user's own, which last while one object is shown.
    channels: Option<[bool; 4]>,
    span: Option<[f64; 2]>,
    canvas: Canvas,
    saving: Saving,
    under_cursor: Option<[u32; 2]>,
}

/// As GL counts.
fn coordinates(pixels: &Pixels, [x, y]: [u32; 2]) -> String {
    match Grid::new(pixels).folded_width() {
        Some(width) => format!("texel {}", y * width + x),
        None => format!("x {x}, y {}", pixels.size[1].saturating_sub(y + 1)),
    }
}

/// Among the level, layer, aspect and sample that the object has.
fn choose_part(ui: &mut Ui, picture: &Picture, key: &ImageKey) -> ImageKey {
    let mut chosen = key.clone();
    let mut choose = |name, value: &mut u32, part: &dyn Fn(&ImageKey) -> Option<u32>| {
        let parts = || picture.siblings.iter().filter_map(part);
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
    let layers = picture.siblings.iter().filter(|other| other.level == chosen.level).map(|other| other.layer);
    chosen.layer = layers.max().map_or(chosen.layer, |last| chosen.layer.min(last));
    let here = picture.siblings.iter().filter(|other| (other.level, other.layer) == (key.level, key.layer));
    if here.clone().count() > 1 {
        here.for_each(|other| _ = ui.selectable_value(&mut chosen.aspect, other.aspect, <&str>::from(other.aspect)));
    }
    if picture.samples > 0 {
        let name = |sample: Option<u32>| sample.map_or("resolved".to_owned(), |sample| format!("sample {sample}"));
        ComboBox::from_id_salt("sample").selected_text(name(key.sample)).show_ui(ui, |ui| {
            for sample in std::iter::once(None).chain((0..picture.samples).map(Some)) {
                ui.selectable_value(&mut chosen.sample, sample, name(sample));
            }
        });
    }
    chosen
}

fn show_links(ui: &mut Ui, moment: Option<&Moment>, wish: &mut Wish) {
    // Its height is fixed, so that the image stays where it is while stepping.
    let height = 3.0 * (ui.spacing().interact_size.y + ui.spacing().item_spacing.y);
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.x = 14.0;
        for (title, links) in [("Draws to", moment.map(|it| &it.targets)), ("Textures", moment.map(|it| &it.inputs))] {
            ui.horizontal_wrapped(|ui| {
                ui.weak(title);
                links.into_iter().flatten().for_each(|link| super::link(ui, link, wish));
            });
        }
    });
}

impl ImagePanel {
    pub fn take(&mut self, picture: Picture) {
        let subject = |key: Option<&ImageKey>| key.map(|key| (key.object.clone(), key.aspect));
        let kind = |picture: &Picture| picture.contents.as_ref().ok().map(|(it, _)| (it.channels, it.element));
        let size = |picture: &Picture| picture.contents.as_ref().ok().map(|(it, _)| it.size);
        if subject(picture.key.as_ref()) != subject(self.key())
            || kind(&picture) != self.picture.as_ref().and_then(kind)
        {
            (self.channels, self.span) = (None, None);
        }
        if size(&picture) != self.picture.as_ref().and_then(size) {
            self.canvas.fit();
        }
        self.canvas.invalidate();
        self.picture = Some(picture);
    }

    pub fn key(&self) -> Option<&ImageKey> {
        self.picture.as_ref()?.key.as_ref()
    }

    pub fn title(&self) -> Option<String> {
        Some(format!("{} after call {}", self.key()?, self.picture.as_ref()?.call))
    }

    pub fn place_of(&self, probe: &Option<Probe>) -> Option<String> {
        let (probe, (pixels, _)) = (probe.as_ref()?, self.picture.as_ref()?.contents.as_ref().ok()?);
        Some(format!("{} of {}", coordinates(pixels, probe.pixel), probe.image))
    }

    pub fn fit(&mut self) {
        self.canvas.fit();
    }

    fn show_controls(&mut self, ui: &mut Ui, pixels: &Pixels, range: &Range) -> Look {
        let fitting = Look::fitting(pixels, range);
        let look =
            Look { channels: self.channels.unwrap_or(fitting.channels), span: self.span.unwrap_or(fitting.span) };
        let Look { mut channels, span } = look;
        for (name, is_on) in
            channel_names(pixels.channels).iter().zip(&mut channels).filter(|_| pixels.channels.count() > 1)
        {
            ui.toggle_value(is_on, *name);
        }
        self.channels = self.channels.or((channels != look.channels).then_some(channels)).map(|_| channels);

        // Normalised values are given from 0 to 1, as a shader has them.
        let unit = natural_span(pixels).map_or(1.0, |[_, full]| full);
        let mut ends = span.map(|end| end / unit);
        let speed = (ends[1] - ends[0]).abs().max(1e-6) / 200.0;
        ui.weak("Range");
        let edits = ends.each_mut().map(|end| ui.add(DragValue::new(end).speed(speed).max_decimals(7)).changed());
        if edits.contains(&true) {
            self.span = Some(ends.map(|end| end * unit));
        }
        if ui.button("Stretch").on_hover_text("From the least to the greatest value of the channels shown").clicked() {
            let shown = (0..pixels.channels.count()).filter(|&channel| channels[channel]);
            let joint =
                shown.filter_map(|channel| range.channel(channel)).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
            self.span = joint.filter(|[low, high]| low < high).or(self.span);
        }
        if ui.add_enabled(self.span.is_some() || self.channels.is_some(), Button::new("Reset")).clicked() {
            (self.channels, self.span) = (None, None);
        }

        let (size, zoom) = (Grid::new(pixels).size, self.canvas.zoom);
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
        Look { channels: self.channels.unwrap_or(fitting.channels), span: self.span.unwrap_or(fitting.span) }
    }

    fn show_picture(&mut self, ui: &mut Ui, picture: &Picture, wish: &mut Wish, backend: &dyn Backend) {
        let look = ui.horizontal_wrapped(|ui| {
            let look = picture.contents.as_ref().ok().map(|(pixels, range)| self.show_controls(ui, pixels, range));
            if let (Some(look), Ok((pixels, _)), Some(key)) = (look, &picture.contents, &picture.key) {
                let name = format!("call {} {key}.png", picture.call).replace(' ', "-");
                self.saving.show(ui, name, Grid::new(pixels), look, self.canvas.is_flipped, backend);
            }
            look
        });
        ui.horizontal(|ui| {
            let chosen = picture.key.as_ref().map(|key| choose_part(ui, picture, key));
            if chosen != picture.key {
                wish.image = chosen;
            }
            ui.add(Label::new(&picture.description).truncate());
        });
        let (pixels, look) = match (&picture.contents, look.inner) {
            (Ok((pixels, _)), Some(look)) => (pixels, look),
            (contents, _) => return super::notice(ui, contents.as_ref().err().map_or("", |reason| reason)),
        };
        let marked = wish.probe.as_ref().filter(|probe| Some(&probe.image) == picture.key.as_ref()).map(|it| it.pixel);
        TopBottomPanel::bottom("texel").frame(egui::Frame::NONE).show_separator_line(false).show_inside(ui, |ui| {
            let texel = self.under_cursor.or(marked).and_then(|pixel| Some((pixel, Texel::at(pixels, pixel)?)));
            let text = match texel {
                Some((pixel, texel)) => RichText::new(format!("{}:  {}", coordinates(pixels, pixel), texel.text)),
                None => RichText::new("Point at a pixel for its value, and click for its history").weak(),
            };
            ui.add(Label::new(text.monospace()).truncate());
        });
        let pointed = self.canvas.show(ui, Grid::new(pixels), look, marked);
        if std::mem::replace(&mut self.under_cursor, pointed.as_ref().map(|it| it.pixel)) != self.under_cursor {
            ui.ctx().request_repaint();
        }
        if let Some((pointed, image)) = pointed.filter(|pointed| pointed.is_clicked).zip(picture.key.clone()) {
            wish.probe = Some(Probe { frame: wish.frame, image, pixel: pointed.pixel });
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        moment: Option<&Moment>,
        selected: Option<CallNumber>,
        wish: &mut Wish,
        backend: &dyn Backend,
    ) {
        let Some(picture) = self.picture.take() else { return };
        ui.horizontal(|ui| {
            if ui.selectable_label(wish.image.is_none(), "Render target").clicked() {
                wish.image = if wish.image.is_none() { picture.key.clone() } else { None };
            }
            let name = picture.key.as_ref().map(|key| format!("{key} after ")).unwrap_or_default();
            let title = RichText::new(format!("{name}call {}", picture.call));
            ui.label(if selected == Some(picture.call) { title.strong() } else { title.color(super::WARNING) });
        });
        show_links(ui, moment, wish);
        ui.separator();
        self.show_picture(ui, &picture, wish, backend);
        self.picture = Some(picture);
    }
}
