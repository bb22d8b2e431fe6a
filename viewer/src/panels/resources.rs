//! The tree of share groups, with their contexts, framebuffers and images.

use egui::{Align2, CollapsingHeader, Color32, FontId, Pos2, Rect, ScrollArea, Sense, TextureHandle, Ui, Vec2, vec2};
use glreel_pixels::Thumbnail;
use glreel_session::view::{CallDetails, ContextNode, ImageKey, ImageNode};
use glreel_stream::CallNumber;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::navigation::Navigation;

const SIDE: f32 = 56.0;
/// With more framebuffers than this a context starts folded, so that the images stay in sight.
const FEW_FRAMEBUFFERS: usize = 4;

struct LoadedThumbnail {
    texture: TextureHandle,
    read_after: CallNumber,
    is_cropped: bool,
}

#[derive(Default)]
pub struct Resources {
    thumbnails: FxHashMap<ImageKey, Result<LoadedThumbnail, String>>,
    search: String,
}

fn show_context(ui: &mut Ui, context: &ContextNode, navigation: &mut Navigation) {
    let header = CollapsingHeader::new(&context.title).id_salt(context.title.split(',').next());
    let is_short = (1..=FEW_FRAMEBUFFERS).contains(&context.framebuffers.len());
    header.default_open(is_short).show(ui, |ui| {
        ui.weak(&context.summary);
        for framebuffer in &context.framebuffers {
            ui.label(&framebuffer.title);
            ui.indent(&framebuffer.title, |ui| {
                framebuffer.attachments.iter().for_each(|it| super::link(ui, it, navigation))
            });
        }
    });
}

impl Resources {
    pub fn take(&mut self, ui: &egui::Context, call: CallNumber, key: ImageKey, thumbnail: Result<Thumbnail, String>) {
        let load = |Thumbnail { size, rgba, cropped, .. }| LoadedThumbnail {
            texture: super::load_texture(ui, size, &rgba),
            read_after: call,
            is_cropped: cropped,
        };
        self.thumbnails.insert(key, thumbnail.map(load));
    }

    pub fn forget_all(&mut self) {
        self.thumbnails.clear();
    }

    pub fn forget_all_but(&mut self, details: &CallDetails) {
        let entries = details.groups.iter().flat_map(|group| &group.images);
        let listed: FxHashSet<_> = entries.filter_map(|entry| entry.image.as_ref()).collect();
        self.thumbnails.retain(|key, _| listed.contains(key));
    }

    fn show_entry(
        &self,
        ui: &mut Ui,
        entry: &ImageNode,
        call: CallNumber,
        shown: Option<&ImageKey>,
        navigation: &mut Navigation,
    ) {
        let height = if entry.image.is_some() { SIDE + 4.0 } else { 20.0 };
        let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK);
        if !ui.is_rect_visible(row) {
            return;
        }
        let (painter, visuals) = (ui.painter_at(row), ui.visuals());
        let write = |at: Pos2, text: &str, color| {
            _ = painter.text(at, Align2::LEFT_TOP, text, FontId::proportional(12.5), color)
        };
        let Some(key) = &entry.image else {
            return write(row.min, &format!("{}: {}", entry.title, entry.detail), visuals.weak_text_color());
        };
        if shown.is_some_and(|shown| shown.object == key.object) {
            painter.rect_filled(row, 2.0, visuals.selection.bg_fill);
        } else if response.hovered() {
            painter.rect_filled(row, 2.0, visuals.widgets.inactive.bg_fill);
        }
        let frame = Rect::from_min_size(row.min + Vec2::splat(2.0), Vec2::splat(SIDE));
        let text = frame.right_top() + vec2(8.0, 4.0);
        painter.rect_filled(frame, 0.0, Color32::from_gray(45));
        match self.thumbnails.get(key) {
            Some(Ok(LoadedThumbnail { texture, read_after, is_cropped })) => {
                if *is_cropped {
                    write(text + vec2(0.0, 32.0), "the part that is not 0", visuals.weak_text_color());
                }
                let size = (texture.size_vec2() * SIDE / texture.size_vec2().max_elem()).max(Vec2::splat(3.0));
                // A thumbnail from another call is dim until it has been read again.
                let tint = if *read_after == call { Color32::WHITE } else { Color32::from_gray(140) };
                let all = Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0));
                painter.image(texture.id(), Rect::from_center_size(frame.center(), size), all, tint);
            }
            Some(Err(reason)) => write(text + vec2(0.0, 32.0), reason, super::WARNING),
            None => {}
        }
        write(text, &entry.title, visuals.strong_text_color());
        write(text + vec2(0.0, 16.0), &entry.detail, visuals.text_color());
        if response.clicked() {
            navigation.open_image(key);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, details: &CallDetails, shown: Option<&ImageKey>, navigation: &mut Navigation) {
        super::search_field(ui, &mut self.search, "Search names, labels and formats");
        let search = self.search.trim().to_lowercase();
        let is_wanted =
            |entry: &&ImageNode| format!("{} {}", entry.title, entry.detail).to_lowercase().contains(&search);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for group in &details.groups {
                CollapsingHeader::new(&group.title).default_open(true).show(ui, |ui| {
                    let contexts = group.contexts.iter().filter(|_| search.is_empty());
                    contexts.for_each(|context| show_context(ui, context, navigation));
                    group
                        .images
                        .iter()
                        .filter(is_wanted)
                        .for_each(|entry| self.show_entry(ui, entry, details.call, shown, navigation));
                });
            }
        });
    }
}
