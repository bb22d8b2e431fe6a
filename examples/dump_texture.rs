//! Replays a capture to the end of its last frame, and writes the first image of a texture as a PNG.
//!
//! `cargo run --example dump_texture -- scene.reel 1 texture.png`

use std::path::Path;

use anyhow::{Context, Result, bail};
use glreel_session::{ObjectKind, Session, Stop};

fn dump(capture: &Path, texture: u64, png: &Path) -> Result<()> {
    let mut session = Session::open(capture)?;
    session.seek(&Stop::last_frame(session.process())?)?;

    // The names are the captured program's own, and the texture need not be bound.
    let images = session.images().images;
    let image = images.iter().find(|image| (image.object.kind, image.object.name) == (ObjectKind::Texture, texture));
    let values = session.read_image(image.context("that texture has no image at the end of the last frame")?)?;
    std::fs::write(png, glreel_session::to_png(&values)?)?;

    // Each is a way in which the texture may not be what the program had.
    for diagnostic in session.diagnostics() {
        eprintln!("warning: {diagnostic}");
    }
    Ok(())
}

fn main() -> Result<()> {
    // SAFETY: no other thread runs.
    unsafe { glreel_replay::allow_environment_changes() };
    let [_, capture, texture, png] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: dump_texture CAPTURE TEXTURE FILE.png");
    };
    dump(capture.as_ref(), texture.parse()?, png.as_ref())
}

#[test]
fn it_writes_the_texels_that_were_uploaded() {
    let lines = "context 1
        window 1 4x4
        current 1 on 1
        glBindTexture(GL_TEXTURE_2D, 7)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4, 5, 6, 7, 8])
        glBindTexture(GL_TEXTURE_2D, 0)
        swap 1";
    let folder = tempfile::tempdir().unwrap();
    let [capture, png] = ["scene.reel", "texture.png"].map(|name| folder.path().join(name));
    std::fs::write(&capture, glreel_stream::script::Script::default().lines(lines).write(Vec::new())).unwrap();
    dump(&capture, 7, &png).unwrap();
    assert_eq!(image::open(png).unwrap().into_bytes(), [5, 6, 7, 8, 1, 2, 3, 4]);
}
