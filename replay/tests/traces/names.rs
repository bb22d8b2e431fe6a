//! Each trace calls its first object 2 and its second 70000. The driver calls them 1 and 2, so a call that is left
//! untranslated reaches the wrong object, or none.

use glreel_replay::Kind;

use crate::{blit, check, draw, texel};

fn red_and_green_textures() -> String {
    let (red, green) = (texel("[255, 0, 0, 255]"), texel("[0, 255, 0, 255]"));
    format!(
        "glGenTextures(2, [2, 70000])
        glBindTexture(GL_TEXTURE_2D, 2)
        {red}
        glBindTexture(GL_TEXTURE_2D, 70000)
        {green}
        glEnable(GL_TEXTURE_2D)"
    )
}

fn filling_program(name: u32, colour: &str) -> String {
    format!(
        r#"glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, ["void main() {{ gl_FragColor = vec4({colour}, 1); }}"]) = {name}"#
    )
}

#[test]
fn textures() {
    let (textures, [a, b, c, d]) = (red_and_green_textures(), [0, 1, 2, 3].map(draw));
    let trace = format!(
        "{textures}
        glBindTexture(GL_TEXTURE_2D, 2)
        {a}
        glBindTextures(0, 1, [70000])
        {b}
        glDeleteTextures(1, [2])
        {c}
        glBindTextures(0, 1, NULL)
        {d}"
    );
    check(&trace, "RGGW", &[]);
}

#[test]
fn buffers_and_vertex_arrays() {
    let array = |name: u32, colour: &str| {
        format!(
            "glBindVertexArray({name})
            glBindBuffer(GL_ARRAY_BUFFER, {name})
            glNamedBufferData({name}, 8, [0, 0, 0, 0, {colour}, 255], GL_STATIC_DRAW)
            glVertexPointer(2, GL_SHORT, 0, 0)
            glColorPointer(4, GL_UNSIGNED_BYTE, 0, 4)
            glEnableClientState(GL_VERTEX_ARRAY)
            glEnableClientState(GL_COLOR_ARRAY)"
        )
    };
    let point = |name, x| format!("glBindVertexArray({name})\nglViewport({x}, 0, 1, 1)\nglDrawArrays(GL_POINTS, 0, 1)");
    let names = "glGenBuffers(2, [2, 70000])\nglGenVertexArrays(2, [2, 70000])".to_owned();
    let trace = [names, array(2, "255, 0, 0"), array(70000, "0, 255, 0"), point(2, 0), point(70000, 1)];
    check(&trace.join("\n"), "RG..", &[]);
}

#[test]
fn framebuffers_renderbuffers_and_copies_between_classes() {
    let target = |name: u32, colour: &str| {
        format!(
            "glBindRenderbuffer(GL_RENDERBUFFER, {name})
            glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1, 1)
            glBindFramebuffer(GL_FRAMEBUFFER, {name})
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, {name})
            glClearBufferfv(GL_COLOR, 0, [{colour}, 1])
            glBindFramebuffer(GL_FRAMEBUFFER, 0)"
        )
    };
    let trace = [
        &red_and_green_textures(),
        "glGenFramebuffers(2, [2, 70000])\nglGenRenderbuffers(2, [70000, 2])",
        &target(2, "0, 0, 1"),
        &target(70000, "1, 1, 0"),
        &blit(2, 0),
        &blit(70000, 1),
        "glCopyImageSubData(2, GL_TEXTURE_2D, 0, 0, 0, 0, 70000, GL_RENDERBUFFER, 0, 0, 0, 0, 1, 1, 1)",
        "glCopyImageSubData(2, GL_RENDERBUFFER, 0, 0, 0, 0, 70000, GL_TEXTURE_2D, 0, 0, 0, 0, 1, 1, 1)",
        &blit(70000, 2),
        &draw(3),
    ];
    check(&trace.join("\n"), "BYRB", &[]);
}

#[test]
fn programs_and_pipelines() {
    let trace = [
        &filling_program(2, "1, 0, 0"),
        &filling_program(70000, "0, 1, 0"),
        "glUseProgram(2)",
        &draw(0),
        "glUseProgram(70000)",
        &draw(1),
        "glUseProgram(0)
        glGenProgramPipelines(2, [2, 70000])
        glUseProgramStages(2, GL_FRAGMENT_SHADER_BIT, 70000)
        glUseProgramStages(70000, GL_FRAGMENT_SHADER_BIT, 2)
        glBindProgramPipeline(2)",
        &draw(2),
        "glBindProgramPipeline(70000)",
        &draw(3),
    ];
    check(&trace.join("\n"), "RGGR", &[]);
}

#[test]
fn queries() {
    let conditional =
        |name, x| format!("glBeginConditionalRender({name}, GL_QUERY_WAIT)\n{}\nglEndConditionalRender()", draw(x));
    let trace = [
        "glGenQueries(2, [2, 70000])\nglBeginQuery(GL_SAMPLES_PASSED, 2)",
        &draw(0),
        "glEndQuery(GL_SAMPLES_PASSED)\nglBeginQuery(GL_SAMPLES_PASSED, 70000)\nglEndQuery(GL_SAMPLES_PASSED)",
        "glGetQueryObjectuiv(70000, GL_QUERY_RESULT, [0])",
        &conditional(70000, 1),
        &conditional(2, 2),
    ];
    check(&trace.join("\n"), "W.W.", &[]);
}

#[test]
fn samplers() {
    let trace = [
        &red_and_green_textures(),
        "glGenSamplers(2, [2, 70000])
        glSamplerParameteri(2, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER)
        glSamplerParameterfv(2, GL_TEXTURE_BORDER_COLOR, [0, 0, 1, 1])
        glTexCoord2f(5.5, 0.5)
        glBindSampler(0, 2)",
        &draw(0),
        "glBindSamplers(0, 1, [70000])",
        &draw(1),
    ];
    check(&trace.join("\n"), "BG..", &[]);
}

#[test]
fn syncs() {
    let trace = "glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = 0x7000
        glClientWaitSync(0x7000, 0, 0) = GL_ALREADY_SIGNALED
        glWaitSync(0x7000, 0, -1)
        glDeleteSync(0x7000)
        glDeleteSync(0x7000)
        glClientWaitSync(0x7000, 0, 1) = GL_ALREADY_SIGNALED";
    check(trace, "....", &[(Kind::UnknownObject, "glClientWaitSync")]);
}

/// The red texture and the red program are both 1 to the driver.
#[test]
fn unknown_name_never_reaches_the_object_of_that_number() {
    let trace = [
        &red_and_green_textures(),
        "glDeleteTextures(1, [1])\nglBindTexture(GL_TEXTURE_2D, 1)",
        &texel("[0, 0, 255, 255]"),
        &draw(0),
        "glBindTexture(GL_TEXTURE_2D, 2)",
        &draw(1),
        "glDisable(GL_TEXTURE_2D)",
        &filling_program(70000, "1, 0, 0"),
        "glUseProgram(1)\nglUseProgram(2)\nglDeleteProgram(1)\nglDeleteProgram(2)",
        &draw(2),
        "glUseProgram(70000)",
        &draw(3),
    ];
    check(&trace.join("\n"), "BRWR", &[(Kind::UnknownObject, "glUseProgram")]);
}

/// Calls that draw pixel `x` with texture 5, which list 1 binds.
fn draw_with_listed_texture(x: u32) -> String {
    format!("glBindTexture(GL_TEXTURE_2D, 0)\nglCallList(1)\n{}", draw(x))
}

#[test]
fn listed_name_follows_a_number_that_is_generated_again() {
    let make = |color| format!("glGenTextures(1, [5])\nglBindTexture(GL_TEXTURE_2D, 5)\n{}", texel(color));
    let trace = [
        "glEnable(GL_TEXTURE_2D)\nglNewList(1, GL_COMPILE)\nglBindTexture(GL_TEXTURE_2D, 5)\nglEndList()",
        &make("[255, 0, 0, 255]"),
        &draw_with_listed_texture(0),
        "glDeleteTextures(1, [5])\nglGenTextures(1, [6])",
        &make("[0, 255, 0, 255]"),
        &draw_with_listed_texture(1),
        "glDeleteLists(0, 1000)",
        &draw_with_listed_texture(2),
    ];
    check(&trace.join("\n"), "RGW.", &[]);
}

#[test]
fn split_list_that_calls_itself_ends_at_the_nesting_limit() {
    let list =
        "glNewList(1, GL_COMPILE)\nglBindTexture(GL_TEXTURE_2D, 5)\nglColor3f(1, 0, 0)\nglCallList(1)\nglEndList()";
    check(&[list, "glDeleteTextures(1, [5])\nglCallList(1)", &draw(0)].join("\n"), "R...", &[]);
}

#[test]
fn split_list_is_run_whole_within_a_primitive() {
    // List 2 is split, because the list that it calls ends up with a sampler.
    let trace = "glNewList(1, GL_COMPILE)\nglVertex2f(1, -1)\nglEndList()
        glNewList(2, GL_COMPILE)\nglVertex2f(-1, -1)\nglCallList(1)\nglVertex2f(1, 1)\nglVertex2f(-1, 1)\nglEndList()
        glNewList(3, GL_COMPILE)\nglBegin(GL_QUADS)\nglCallList(2)\nglEnd()\nglEndList()
        glViewport(0, 0, 1, 1)\nglCallList(3)
        glViewport(2, 0, 1, 1)\nglBegin(GL_QUADS)\nglCallList(2)\nglEnd()
        glDeleteLists(1, 3)\nglNewList(1, GL_COMPILE)\nglBindSampler(0, 1)\nglEndList()";
    check(trace, "W.W.", &[]);
}

#[test]
fn listed_upload_from_a_buffer_reports_that_its_texture_is_gone() {
    let trace = "glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1)\nglBufferData(GL_PIXEL_UNPACK_BUFFER, 4, NULL, GL_STATIC_DRAW)
        glNewList(1, GL_COMPILE)
        glTextureImage2DEXT(5, GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        glEndList()\nglDeleteTextures(1, [5])\nglCallList(1)";
    check(trace, "....", &[(Kind::Unsupported, "glCallList")]);
}
