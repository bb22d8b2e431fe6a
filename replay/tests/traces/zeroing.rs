//! Storage allocated with no data reads as zeros. Mesa keeps the old contents of storage that is allocated again at the
//! same size, which stands in for a GPU's stale memory.

use glreel_replay::Options;

use crate::{blit, check_with, draw, texel};

#[track_caller]
fn check(trace: &[&str], picture: &str) {
    let mut options = Options::default();
    options.always_zero_storage = true;
    check_with(options, &format!("glClearBufferfv(GL_COLOR, 0, [0, 0, 1, 1])\n{}", trace.join("\n")), picture, &[]);
}

#[test]
fn textures() {
    let bind = "glBindTexture(GL_TEXTURE_2D, 5)\nglEnable(GL_TEXTURE_2D)";
    let proxy = "glTexImage2D(GL_PROXY_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)";
    check(&[bind, &texel("[255, 0, 0, 255]"), proxy, &draw(0), &texel("NULL"), &draw(1)], "R.BB");
}

#[test]
fn upload_from_the_start_of_a_buffer_is_kept() {
    let buffer = "glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 5)
        glBufferData(GL_PIXEL_UNPACK_BUFFER, 4, [0, 255, 0, 255], GL_STATIC_DRAW)
        glBindTexture(GL_TEXTURE_2D, 5)
        glEnable(GL_TEXTURE_2D)";
    let again = "glBufferData(GL_PIXEL_UNPACK_BUFFER, 4, NULL, GL_STATIC_DRAW)";
    check(&[buffer, &texel("NULL"), &draw(0), again, &texel("NULL"), &draw(1)], "G.BB");
}

#[test]
fn one_face_of_a_cube_map() {
    let face = |face: u32, data| texel(data).replace("GL_TEXTURE_2D", &(0x8515 + face).to_string());
    let faces: Vec<_> = (0..6).map(|number| face(number, "[255, 0, 0, 255]")).collect();
    let trace = [
        "glBindTexture(GL_TEXTURE_CUBE_MAP, 5)\nglEnable(GL_TEXTURE_CUBE_MAP)\nglTexCoord3f(1, 0, 0)",
        &faces.join("\n"),
        &draw(0),
        &face(1, "NULL"),
        &draw(1),
        "glTexCoord3f(-1, 0, 0)",
        &draw(2),
    ];
    check(&trace, "RR.B");
}

#[test]
fn renderbuffers() {
    let storage = "glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1, 1)";
    let fill = "glCreateFramebuffers(1, [5])
        glNamedFramebufferRenderbuffer(5, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 5)
        glClearNamedFramebufferfv(5, GL_COLOR, 0, [1, 0, 0, 1])";
    check(&["glBindRenderbuffer(GL_RENDERBUFFER, 5)", storage, fill, &blit(5, 0), storage, &blit(5, 1)], "R.BB");
}
