//! Textures, renderbuffers, EGL images and surfaces. A cut keeps what its frame names, so each trace ends by naming them.

use super::{check, check_frame};

/// Bytes that differ from texel to texel.
fn noise(len: usize) -> String {
    format!("{:?}", (0..len).map(|at| (at * at * 31 + at * 89 + 17) % 251).collect::<Vec<_>>())
}

fn texture(name: u32) -> String {
    let image = format!("glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, {})", noise(16));
    format!(
        "glBindTexture(GL_TEXTURE_2D, {name})\nglTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)\n{image}"
    )
}

/// Changes the first texel of the bound 2D texture.
const TOUCH: &str = "glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4])";

/// Gives each sample that its slanted edges cover a colour, depth and stencil.
const TRIANGLE: &str = "glEnable(GL_DEPTH_TEST)
    glEnable(GL_STENCIL_TEST)
    glClearColor(0.1, 0.2, 0.3, 0.4)
    glClearStencil(66)
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
    glStencilFunc(GL_ALWAYS, 165, 255)
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE)
    glBegin(GL_TRIANGLES)
    glColor4f(1, 0, 0.5, 0.7)
    glVertex3f(-1, -0.9, -1)
    glColor4f(0, 1, 0.2, 0.1)
    glVertex3f(0.9, -0.3, 0.9)
    glVertex3f(-0.2, 1, -0.6)
    glEnd()";

fn window(format: &str) -> String {
    let format = format!(r#"{{"red": 8, "green": 8, "blue": 8, "alpha": 8, "depth": 24, "stencil": 8, {format}}}"#);
    let fields = format!(r#""surface": 1, "kind": "window", "width": 32, "height": 24, "format": {format}"#);
    format!("context 1\n{{\"event\": \"surface-created\", {fields}}}\ncurrent 1 on 1")
}

fn egl_image(handle: u32, target: u32, name: u32) -> String {
    let source = format!(r#"{{"context": 1, "target": {target}, "name": {name}, "level": 0, "layer": 0}}"#);
    format!(r#"{{"function": "eglCreateImage", "event": "image-created", "image": {handle}, "source": {source}}}"#)
}

#[test]
fn uneven_levels_borders_and_default_textures() {
    check(&format!(
        "glTexImage1D(GL_TEXTURE_1D, 0, GL_LUMINANCE, 6, 1, GL_LUMINANCE, GL_UNSIGNED_BYTE, {})
        glGenTextures(3, [1, 2, 3])
        glBindTexture(GL_TEXTURE_CUBE_MAP, 1)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 2, GL_RGB5, 2, 2, 0, GL_RGB, GL_UNSIGNED_BYTE, {})
        {}
        glTexParameteri(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, 1)
        {TOUCH}
        glTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [9, 9, 9, 9])
        glBindTexture(GL_TEXTURE_3D, 3)",
        noise(6),
        noise(12),
        texture(2),
    ));
}

#[test]
fn every_bit_of_depth_and_of_packed_colour() {
    let formats = [
        ("GL_DEPTH_COMPONENT16", "GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT", 2),
        ("GL_DEPTH_COMPONENT24", "GL_DEPTH_COMPONENT, GL_UNSIGNED_INT", 4),
        ("GL_DEPTH_COMPONENT32", "GL_DEPTH_COMPONENT, GL_UNSIGNED_INT", 4),
        ("GL_DEPTH24_STENCIL8", "GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8", 4),
        ("GL_DEPTH32F_STENCIL8", "GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8", 4),
        ("GL_RGB9_E5", "GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV", 4),
        ("GL_RGB10_A2", "GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV", 4),
        ("GL_RGBA", "GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4", 2),
        ("GL_RG16F", "GL_RG, GL_HALF_FLOAT", 4),
        ("GL_INTENSITY16", "GL_RED, GL_UNSIGNED_SHORT", 2),
        ("GL_COMPRESSED_RGBA8_ETC2_EAC", "GL_RGBA, GL_UNSIGNED_BYTE", 0),
    ];
    let define = |(unit, (format, transfer, size)): (usize, (&str, &str, usize))| {
        let image = match size {
            0 => format!("glCompressedTexImage2D(GL_TEXTURE_2D, 0, {format}, 16, 16, 0, 256, {})", noise(256)),
            _ => format!("glTexImage2D(GL_TEXTURE_2D, 0, {format}, 16, 16, 0, {transfer}, {})", noise(256 * size)),
        };
        format!("glActiveTexture({})\nglBindTexture(GL_TEXTURE_2D, {})\n{image}\n", 0x84c0 + unit, unit + 1)
    };
    check_frame(&(formats.into_iter().enumerate().map(define).collect::<String>() + "swap 1"));
}

#[test]
fn views_outlive_their_original() {
    check(&format!(
        "glGenTextures(3, [1, 2, 3])
        glBindTexture(GL_TEXTURE_2D_ARRAY, 1)
        glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA8, 4, 4, 3)
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 1, 0, 0, 0, 2, 2, 3, GL_RGBA, GL_UNSIGNED_BYTE, {})
        glTextureView(2, GL_TEXTURE_2D_ARRAY, 1, GL_R32UI, 1, 1, 1, 2)
        glTextureView(3, GL_TEXTURE_2D, 2, GL_RGBA8, 0, 1, 1, 1)
        glBindTexture(GL_TEXTURE_2D_ARRAY, 2)
        glDeleteTextures(1, [1])
        glBindTexture(GL_TEXTURE_2D, 3)
        {TOUCH}",
        noise(48)
    ));
}

#[test]
fn buffer_textures_and_samplers() {
    check(&format!(
        "glBindBuffer(GL_TEXTURE_BUFFER, 1)
        glBufferData(GL_TEXTURE_BUFFER, 64, {}, GL_STATIC_DRAW)
        glBindTexture(GL_TEXTURE_BUFFER, 1)
        glTexBufferRange(GL_TEXTURE_BUFFER, GL_RG8, 1, 32, 16)
        glGenSamplers(1, [4])
        glSamplerParameteri(4, GL_TEXTURE_WRAP_S, GL_MIRRORED_REPEAT)
        glBindSampler(1, 4)",
        noise(64)
    ));
}

#[test]
fn renderbuffers_keep_each_sample() {
    let pairs = [
        ("GL_RGBA8", "GL_DEPTH24_STENCIL8"),
        ("GL_SRGB8_ALPHA8", "GL_DEPTH32F_STENCIL8"),
        ("GL_RGBA32F", "GL_DEPTH_COMPONENT32"),
        ("GL_LUMINANCE8_ALPHA8", "GL_DEPTH_COMPONENT16"),
    ];
    for (samples, (color, depth)) in [0, 4].into_iter().flat_map(|samples| pairs.map(|pair| (samples, pair))) {
        let point = if depth.contains("STENCIL") { "GL_DEPTH_STENCIL_ATTACHMENT" } else { "GL_DEPTH_ATTACHMENT" };
        check_frame(&format!(
            "glGenRenderbuffers(2, [1, 2])
            glGenFramebuffers(1, [1])
            glBindFramebuffer(GL_FRAMEBUFFER, 1)
            glBindRenderbuffer(GL_RENDERBUFFER, 1)
            glRenderbufferStorageMultisample(GL_RENDERBUFFER, {samples}, {color}, 8, 8)
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)
            glBindRenderbuffer(GL_RENDERBUFFER, 2)
            glRenderbufferStorageMultisample(GL_RENDERBUFFER, {samples}, {depth}, 8, 8)
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, {point}, GL_RENDERBUFFER, 2)
            {TRIANGLE}
            swap 1"
        ));
    }
}

#[test]
fn surfaces_keep_each_sample() {
    for samples in [0, 4] {
        check_frame(&format!("{}\n{TRIANGLE}\nswap 1", window(&format!(r#""samples": {samples}"#))));
    }
}

#[test]
fn the_front_buffer_is_kept_apart() {
    check(&format!(
        "{}
        {{\"event\": \"front-buffer-used\"}}
        glDrawBuffer(GL_FRONT)
        glRectf(0, 0, 1, 1)
        glDrawBuffer(GL_BACK)
        glRectf(-1, -1, -0.5, 0)
        glReadBuffer(GL_FRONT)
        glWindowPos2i(0, 0)
        glCopyPixels(12, 12, 8, 8, GL_COLOR)",
        window(r#""double_buffered": true"#)
    ));
}

#[test]
fn the_accumulation_buffer_is_added_up_again() {
    let window = window(r#""accumulation": 16"#);
    check_frame(&format!("{window}\n{TRIANGLE}\nglAccum(GL_LOAD, -0.003)\nswap 1\nglAccum(GL_RETURN, -300)"));
}

#[test]
fn egl_siblings_share_storage_after_their_image_and_source_are_gone() {
    check(&format!(
        "context 1 es
        context 2 es
        window 1 8x8
        current 1 on 1
        {}
        {}
        glBindTexture(GL_TEXTURE_2D, 2)
        glEGLImageTargetTexture2DOES(GL_TEXTURE_2D, 7)
        current 2 on 1
        glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, 7)
        current 1 on 1
        glDeleteTextures(1, [1])
        {{\"function\": \"eglDestroyImage\", \"event\": \"image-destroyed\", \"image\": 7}}
        {TOUCH}
        current 2 on 1",
        texture(1),
        egl_image(7, 0x0de1, 1),
    ));
}

#[test]
fn an_egl_image_outlasts_the_storage_of_its_source() {
    check(&format!(
        "context 1 es
        window 1 8x8
        current 1 on 1
        {}
        {}
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        {TOUCH}
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [5, 6, 7, 8])
        glBindTexture(GL_TEXTURE_EXTERNAL_OES, 2)
        glEGLImageTargetTexture2DOES(GL_TEXTURE_EXTERNAL_OES, 7)",
        texture(1),
        egl_image(7, 0x0de1, 1),
    ));
}

#[test]
fn gles_1_keeps_palettes() {
    check(&format!(
        r#"{{"event": "context-created", "context": 2, "share": null, "request": {{"profile": "es", "major": 1}}}}
        current 2 on 1
        glBindTexture(GL_TEXTURE_2D, 1)
        glCompressedTexImage2D(GL_TEXTURE_2D, -1, GL_PALETTE4_RGB8_OES, 2, 2, 0, 51, {})
        glTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_CROP_RECT_OES, [1, 0, 1, 2])"#,
        noise(51)
    ));
}
