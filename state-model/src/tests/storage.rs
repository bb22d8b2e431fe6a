//! The storage of textures, renderbuffers and buffers.

use insta::assert_snapshot;

use super::check;

#[test]
fn default_textures_have_images_and_proxies_do_not() {
    assert_snapshot!(check("
        context 1
        current 1
        glTexImage2D(GL_PROXY_TEXTURE_2D, 0, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        glCopyTexImage2D(GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 1, GL_RGB8, 5, 5, 4, 4, 0)
        glCompressedMultiTexImage2DEXT(GL_TEXTURE2, GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB8_ETC2, 4, 4, 0, 8, NULL)
        glTexImage1D(GL_TEXTURE_1D, 0, GL_R8, 4, 0, GL_RED, GL_BYTE, NULL)
        glTexImage1D(GL_TEXTURE_1D, 0, GL_R8, 0, 0, GL_RED, GL_BYTE, NULL)
    "), @r#"
    context 1 of group 1, on thread 0
      texture 0 GL_TEXTURE_1D
      texture 0 GL_TEXTURE_2D
        level 0 face 0: GL_COMPRESSED_RGB8_ETC2 [4, 4, 1], 0 samples
      texture 0 GL_TEXTURE_CUBE_MAP
        level 1 face 3: GL_RGB8 [4, 4, 1], 0 samples
    group 1
    "#);
}

#[test]
fn mipmaps_stay_within_the_levels_and_keep_the_layers() {
    assert_snapshot!(check("
        context 1
        current 1
        glTextureImage3DEXT(1, GL_TEXTURE_2D_ARRAY, 1, GL_R8, 16, 2, 5, 0, GL_RED, GL_BYTE, NULL)
        glTextureParameteri(1, GL_TEXTURE_BASE_LEVEL, 1)
        glTextureParameterf(1, GL_TEXTURE_MAX_LEVEL, 3.0)
        glGenerateTextureMipmap(1)
    "), @r#"
    context 1 of group 1, on thread 0
    group 1
      texture 1 GL_TEXTURE_2D_ARRAY
        level 1 face 0: GL_R8 [16, 2, 5], 0 samples
        level 2 face 0: GL_R8 [8, 1, 5], 0 samples
        level 3 face 0: GL_R8 [4, 1, 5], 0 samples
    "#);
}

#[test]
fn views_outlive_their_original() {
    assert_snapshot!(check("
        context 1
        current 1
        glCreateTextures(GL_TEXTURE_CUBE_MAP, 1, [1])
        glTextureStorage2D(1, 3, GL_RGBA8, 8, 8)
        glTextureView(2, GL_TEXTURE_2D_ARRAY, 1, GL_R32F, 1, 9, 2, 9)
        glTextureView(3, GL_TEXTURE_2D, 2, GL_R32UI, 1, 1, 1, 1)
        glDeleteTextures(1, [1])
    "), @r#"
    context 1 of group 1, on thread 0
    group 1
      texture 2 GL_TEXTURE_2D_ARRAY
        immutable
        view from level 1, layer 2
        level 0 face 0: GL_R32F [4, 4, 4], 0 samples
        level 1 face 0: GL_R32F [2, 2, 4], 0 samples
      texture 3 GL_TEXTURE_2D
        immutable
        view from level 2, layer 3
        level 0 face 0: GL_R32UI [2, 2, 1], 0 samples
    "#);
}

#[test]
fn egl_images_carry_storage_between_groups() {
    assert_snapshot!(check(r#"
        context 1
        current 1
        glTextureStorage2DEXT(1, GL_TEXTURE_2D, 2, GL_RGBA8, 8, 4)
        {"event": "image-created", "image": 7, "source": {"context": 1, "target": 3553, "name": 1, "level": 1, "layer": 0}}
        {"event": "image-created", "image": 8, "source": null}
        context 2 es
        current 2
        destroy 1
        glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, 7)
        glBindTexture(GL_TEXTURE_EXTERNAL_OES, 1)
        glEGLImageTargetTexture2DOES(GL_TEXTURE_EXTERNAL_OES, 8)
        {"event": "image-destroyed", "image": 8}
    "#), @r#"
    context 1 of group 1, deleted
    context 2 of group 2, on thread 0
      Texture { unit: 0, target: GL_TEXTURE_EXTERNAL_OES } = texture 1
      Renderbuffer = renderbuffer 1
    group 1, ended
    group 2
      texture 1 GL_TEXTURE_EXTERNAL_OES
        from EGL image 8
      renderbuffer 1
        level 0 face 0: GL_RGBA8 [4, 2, 1], 0 samples
    EGL image 7
    "#);
}

#[test]
fn new_storage_ends_a_mapping() {
    assert_snapshot!(check("
        context 1
        current 1
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 1)
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, 8, NULL, GL_STATIC_DRAW)
        glMapBuffer(GL_ELEMENT_ARRAY_BUFFER, GL_READ_ONLY) = 0x1000
        glNamedBufferData(1, 16, NULL, GL_STATIC_DRAW)
        glNamedBufferStorageEXT(2, 64, NULL, GL_MAP_WRITE_BIT)
        glMapNamedBufferRange(2, 8, 4, GL_MAP_WRITE_BIT) = 0x2000
    "), @r#"
    context 1 of group 1, on thread 0
      vertex array 0
        Buffer { target: GL_ELEMENT_ARRAY_BUFFER } = buffer 1
    group 1
      buffer 1
        Buffer { size: 16, usage: 35044, immutable: false, target: None, mapped: None }
      buffer 2
        Buffer { size: 64, usage: 2, immutable: true, target: None, mapped: Some(MappedRange { offset: 8, len: 4, access: 2 }) }
    "#);
}
