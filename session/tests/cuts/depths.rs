//! Every bit of each sample of 32-bit depth. The frame that is cut draws only where its depths equal the stored ones.

use crate::{check_frame, queries::GL_45};

/// The first has depths of every size, down to those that are too small for the stored steps.
const TRIANGLES: &str = "glBegin(GL_TRIANGLES)
    glVertex3f(-1, -0.9, -1)\nglVertex3f(0.9, -0.3, 0.9)\nglVertex3f(-0.2, 1, -0.6)
    glVertex3f(-1, -1, -1)\nglVertex3f(1, -1, -0.9999)\nglVertex3f(1, -0.4, -0.999)
    glEnd()";

/// No float gives the 32-bit value that this clears to.
const CLEAR: &str = "glClearDepth(0.7)\nglClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT)
    glEnable(GL_SCISSOR_TEST)\nglScissor(0, 12, 5, 4)\nglClearDepth(1)\nglClear(GL_DEPTH_BUFFER_BIT)
    glDisable(GL_SCISSOR_TEST)\nglEnable(GL_DEPTH_TEST)";

/// The second frame also resolves the depth, which the cut's check then reads with no shader in between.
fn check_depths(opening: &str, framebuffer: u32, format: &str) {
    check_frame(&format!(
        "{opening}\n{CLEAR}\n{TRIANGLES}\nswap 1
        glDepthFunc(GL_EQUAL)\nglColor3f(1, 0, 0)\n{TRIANGLES}
        glBindRenderbuffer(GL_RENDERBUFFER, 9)\nglRenderbufferStorage(GL_RENDERBUFFER, {format}, 16, 16)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 9)
        glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 9)
        glBlitFramebuffer(0, 0, 16, 16, 0, 0, 16, 16, GL_DEPTH_BUFFER_BIT, GL_NEAREST)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, {framebuffer})"
    ));
}

#[test]
fn in_renderbuffers_textures_and_arrays() {
    // Floats take the path of the narrower formats, so one kind of object will do for each.
    for (format, kinds) in
        [("GL_DEPTH_COMPONENT32", 0..3), ("GL_DEPTH_COMPONENT32F", 1..2), ("GL_DEPTH32F_STENCIL8", 2..3)]
    {
        let renderbuffer = format!(
            "glBindRenderbuffer(GL_RENDERBUFFER, 2)
            glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, {format}, 16, 16)
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 2)"
        );
        let texture = format!(
            "glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, 2)
            glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, {format}, 16, 16, 1)
            glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, 2, 0)"
        );
        let array = format!(
            "glBindTexture(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, 2)
            glTexImage3DMultisample(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, 4, {format}, 16, 16, 2, 1)
            glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, 2, 0, 1)"
        );
        for depth in &[renderbuffer, texture, array][kinds] {
            let opening = format!(
                "{GL_45}\nglBindFramebuffer(GL_FRAMEBUFFER, 1)\nglViewport(0, 0, 16, 16)
                glBindRenderbuffer(GL_RENDERBUFFER, 1)
                glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 16, 16)
                glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)\n{depth}"
            );
            check_depths(&opening, 1, format);
        }
    }
}

#[test]
fn in_windows() {
    for samples in [0, 4] {
        let format = format!(r#"{{"red": 8, "green": 8, "blue": 8, "alpha": 8, "depth": 32, "samples": {samples}}}"#);
        let fields = format!(r#""surface": 1, "kind": "window", "width": 16, "height": 16, "format": {format}"#);
        let opening = format!("context 1\n{{\"event\": \"surface-created\", {fields}}}\ncurrent 1 on 1");
        check_depths(&opening, 0, "GL_DEPTH_COMPONENT32");
    }
}
