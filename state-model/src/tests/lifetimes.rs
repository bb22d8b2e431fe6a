//! Contexts, share groups and the lives of objects.

use insta::assert_snapshot;

use super::check;

#[test]
fn a_browser_has_a_probe_a_root_and_workers() {
    assert_snapshot!(check(r#"
        context 1
        current 1
        glBindTexture(GL_TEXTURE_2D, 1)
        current none
        destroy 1
        context 2
        context 3 shares 2
        context 4 shares 3
        thread 1
        current 3
        glGenTextures(2, [1, 2])
        thread 2
        current 4
        glBindTextureEXT(GL_TEXTURE_2D, 2)
        glObjectLabel(GL_TEXTURE, 2, -1, "atlas")
        glGenVertexArrays(1, [1])
        glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = 0x7f0000000010
        destroy 3
        thread 1
        current none
    "#), @r#"
    context 1 of group 1, deleted
    context 2 of group 2, never current
    context 3 of group 2, deleted
    context 4 of group 2, on thread 2
      Texture { unit: 0, target: GL_TEXTURE_2D } = texture 2
      vertex array 1 (only generated)
    group 1, ended
    group 2
      texture 1 (only generated)
      texture 2 GL_TEXTURE_2D "atlas"
      sync 139637976727568
    "#);
}

#[test]
fn a_destroyed_context_and_surface_live_while_current() {
    assert_snapshot!(check(r#"
        context 1
        window 1 8x8
        window 2 8x8
        current 1 on 1
        destroy 1
        {"event": "surface-destroyed", "surface": 1}
        {"event": "surface-destroyed", "surface": 2}
        glBindBuffer(GL_ARRAY_BUFFER, 3)
    "#), @r#"
    context 1 of group 1, deleted, on thread 0
      Buffer { target: GL_ARRAY_BUFFER } = buffer 3
    group 1
      buffer 3
    surface 1, deleted
    "#);
}

#[test]
fn a_name_is_reused_while_another_context_has_the_old_object() {
    assert_snapshot!(check("
        context 1
        context 2 shares 1
        current 1
        glBindTexture(GL_TEXTURE_2D, 1)
        current 2
        glBindTexture(GL_TEXTURE_2D, 1)
        glDeleteTextures(1, [1])
        glCreateTextures(GL_TEXTURE_3D, 1, [1])
        glBindTextureUnit(2, 1)
    "), @r#"
    context 1 of group 1
      Texture { unit: 0, target: GL_TEXTURE_2D } = texture 1 (deleted)
    context 2 of group 1, on thread 0
      Texture { unit: 2, target: GL_TEXTURE_3D } = texture 1
    group 1
      texture 1 GL_TEXTURE_3D
      texture 1 (deleted) GL_TEXTURE_2D
    "#);
}

#[test]
fn deletion_detaches_only_from_bound_containers() {
    assert_snapshot!(check("
        context 1
        current 1
        glCreateRenderbuffers(2, [1, 2])
        glNamedRenderbufferStorageMultisample(1, 4, GL_DEPTH24_STENCIL8, 8, 4)
        glNamedFramebufferRenderbufferEXT(1, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, 1)
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 2)
        glFramebufferRenderbuffer(GL_READ_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 1)
        glFramebufferRenderbuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 2)
        glDeleteRenderbuffers(2, [1, 2])
        glBindVertexArray(1)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 1)
        glBindVertexArray(2)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 2)
        glTextureBufferEXT(1, GL_TEXTURE_BUFFER, GL_R8, 3)
        glDeleteBuffers(3, [1, 2, 3])
    "), @r#"
    context 1 of group 1, on thread 0
      VertexArray = vertex array 2
      ReadFramebuffer = framebuffer 2
      framebuffer 1
        Attachment { attachment: GL_DEPTH_ATTACHMENT } = renderbuffer 1 (deleted)
        Attachment { attachment: GL_STENCIL_ATTACHMENT } = renderbuffer 1 (deleted)
      framebuffer 2
      vertex array 1
        Buffer { target: GL_ELEMENT_ARRAY_BUFFER } = buffer 1 (deleted)
      vertex array 2
      transform feedback 0
    group 1
      buffer 1 (deleted)
      buffer 3 (deleted)
      texture 1 GL_TEXTURE_BUFFER
        Buffer { target: GL_TEXTURE_BUFFER } = buffer 3 (deleted)
      renderbuffer 1 (deleted)
        level 0 face 0: GL_DEPTH24_STENCIL8 [8, 4, 1], 4 samples
    "#);
}

#[test]
fn shaders_and_programs_are_flagged_until_unused() {
    assert_snapshot!(check("
        context 1
        current 1
        glCreateProgram() = 1
        glCreateShader(GL_VERTEX_SHADER) = 2
        glCreateProgram() = 3
        glCreateShader(GL_FRAGMENT_SHADER) = 4
        glAttachShader(1, 2)
        glAttachShader(3, 4)
        glLinkProgram(1)
        glUseProgramStages(1, GL_ALL_SHADER_BITS, 1)
        glUseProgram(3)
        glDeleteShader(2)
        glDeleteObjectARB(4)
        glDeleteProgram(1)
        glDeleteProgram(3)
        glUseProgram(0)
    "), @r#"
    context 1 of group 1, on thread 0
      pipeline 1
        Stage { shader_type: GL_VERTEX_SHADER } = program 1 (deleted)
    group 1
      shader 2 (deleted) GL_VERTEX_SHADER
      program 1 (deleted)
        Shader { name: 2 } = shader 2 (deleted)
    "#);
}

#[test]
fn mesa_shares_framebuffers_and_keeps_them() {
    assert_snapshot!(check(r#"
        context 1
        context 2 shares 1
        current 1
        {"event": "context-described", "context": 1, "driver": {"version": "4.5 Mesa 22.3"}}
        glGenFramebuffers(2, [1, 2])
        current 2
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 1)
        destroy 1
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 2)
    "#), @r#"
    context 1 of group 1, deleted
    context 2 of group 1, on thread 0
      DrawFramebuffer = framebuffer 1
      ReadFramebuffer = framebuffer 2
    group 1
      framebuffer 1
      framebuffer 2
    "#);
}

#[test]
fn huge_ranges_are_bounded() {
    assert_snapshot!(check("
        context 1
        current 1
        glGenLists(2147483647) = 1
        glDeleteLists(2, 2147483647)
    "), @r#"
    context 1 of group 1, on thread 0
    group 1
      display list 1
    HugeRange at call 2
    "#);
}
