//! `index.html`: the manifest as a page that needs no network and no script.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use minijinja::{Environment, context};

use super::manifest::Manifest;
use crate::whole_file;

const TEMPLATE: &str = include_str!("../../../templates/gallery.html");

pub fn write(manifest: &Manifest, path: &Path, input: &Path) -> Result<()> {
    let groups: Vec<_> =
        manifest.images.chunk_by(|one, next| one.image.object.share_group == next.image.object.share_group).collect();
    // The name's ending turns escaping on.
    let page = Environment::new().render_named_str("gallery.html", TEMPLATE, context! { manifest, groups })?;
    whole_file::write(path, input, |out| Ok(writeln!(out, "{page}")?))
}
