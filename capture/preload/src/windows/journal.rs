//! Notes which programs run and which graphics libraries they load, to explain a capture that stays empty.

use std::path::Path;

use glreel_link::journal::{Kind, is_graphics_library};

use super::image::Image;
use crate::{process, settings};

pub fn note(kind: Kind, path: &Path) {
    if let Some(settings) = settings::get().filter(|_| process::current().is_none()) {
        settings.journal.append(kind, [path.as_os_str().as_encoded_bytes(), b"", b""]);
    }
}

pub fn started() {
    note(Kind::Started, &std::env::current_exe().unwrap_or_default());
}

pub fn loaded(module: Image) {
    if let Some(name) = module.name().filter(|name| is_graphics_library(name)) {
        note(Kind::Loaded, name.as_ref());
    }
}
