//! The facts of bindings and objects, and the questions that go with them.

use glreel_gl_api::enums::label;
use insta::assert_snapshot;

use super::run;
use crate::fact::{Fact, Knowledge, Subject, Value};

/// The facts of a trace in one context of this `GL_VERSION`, each with its subject in words.
fn facts(version: &str, trace: &str) -> Vec<(String, Fact)> {
    let described = format!(r#"{{"event": "context-described", "context": 1, "driver": {{"version": "{version}"}}}}"#);
    let model = run(&format!("context 1\nwindow 1 8x8\ncurrent 1 on 1\n{described}\n{trace}"));
    let subject = |fact: &Fact| match fact.subject {
        Subject::Context(_) => "context".to_owned(),
        Subject::Object(id) => format!("{} {}", model.store[id].class.noun(), model.store[id].name),
    };
    model.facts().into_iter().map(|fact| (subject(&fact), fact)).collect()
}

/// What has changed in these sections. A fact with no question is marked.
fn changes(sections: &[&str], trace: &str) -> String {
    let line = |(subject, fact): (String, Fact)| {
        let value = match fact.knowledge {
            Knowledge::Recorded(Value::Enums(values)) => values.into_iter().map(label).collect::<Vec<_>>().join(" "),
            Knowledge::Recorded(value) => format!("{value:?}"),
            _ => "unknown".to_owned(),
        };
        format!("{subject}: {} = {value}{}", fact.key, if fact.question.is_some() { "" } else { " (not asked)" })
    };
    let wanted = |(_, fact): &(String, Fact)| !fact.is_initial && sections.contains(&fact.key.section.as_str());
    facts("4.6", trace).into_iter().filter(wanted).map(line).collect::<Vec<_>>().join("\n")
}

/// Links program 1 with these uniforms, each a name, a type and its locations.
fn link(uniforms: &[(&str, &str, &[i32])]) -> String {
    let resource = |&(name, kind, locations): &(&str, &str, &[i32])| {
        let (interface, kind) = (glreel_gl_api::enums::GL_UNIFORM, glreel_gl_api::enums::by_name(kind).unwrap());
        format!(r#"{{"interface": {interface}, "name": "{name}", "kind": {kind}, "numbers": {locations:?}}}"#)
    };
    let resources = uniforms.iter().map(resource).collect::<Vec<_>>().join(", ");
    format!(r#"{{"event": "linked", "program": 1, "linked": true, "resources": [{resources}]}}"#) + "\nglLinkProgram(1)"
}

#[test]
fn uniforms_are_transposed_converted_and_cut_off_at_the_end_of_their_array() {
    let link = link(&[
        ("tints", "GL_FLOAT_VEC2", &[4, 5, 6]),
        ("skew", "GL_FLOAT_MAT2x3", &[7]),
        ("flags", "GL_BOOL_VEC3", &[0]),
        ("wide", "GL_DOUBLE_VEC4", &[1]),
        ("image", "GL_SAMPLER_2D", &[2]),
    ]);
    assert_snapshot!(changes(&["uniforms"], &format!("
        glCreateProgram() = 1
        {link}
        glProgramUniform4d(1, 1, 0.1, 2, 3, 4)
        glUseProgram(1)
        glUniform2fv(5, 3, [1, 2, 3, 4, 5, 6])
        glUniformMatrix2x3fv(7, 1, 1, [1, 2, 3, 4, 5, 6])
        glUniform3f(0, 0.5, -0.0, 0)
        glUniform1i(2, 3)
        glUniform1i(-1, 9)
        glNewList(1, GL_COMPILE_AND_EXECUTE)
        glUniform1f(2, 8)
        glEndList()
    ")), @r#"
    program 1: tints[0] = unknown
    program 1: tints[1] = Floats([1.0, 2.0])
    program 1: tints[2] = Floats([3.0, 4.0])
    program 1: skew = Floats([1.0, 3.0, 5.0, 2.0, 4.0, 6.0])
    program 1: flags = Booleans([true, false, false])
    program 1: wide = Floats([0.1, 2.0, 3.0, 4.0])
    program 1: image = Integers([3])
    "#);
}

#[test]
fn a_link_forgets_uniforms_and_a_pipeline_passes_them_to_its_active_program() {
    let link = link(&[("before", "GL_INT", &[0]), ("after", "GL_UNSIGNED_INT", &[1])]);
    assert_snapshot!(changes(&["uniforms"], &format!("
        glCreateProgram() = 1
        {link}
        glProgramUniform1i(1, 0, 7)
        {link}
        glBindProgramPipeline(2)
        glActiveShaderProgram(2, 1)
        glUniform1ui(1, 4000000000)
    ")), @r#"
    program 1: before = unknown
    program 1: after = Integers([4000000000])
    "#);
}

#[test]
fn a_program_keeps_the_sources_that_it_was_linked_from() {
    let link = link(&[]);
    assert_snapshot!(changes(&["shader", "program", "as linked"], &format!(r#"
        glCreateProgram() = 1
        glCreateShader(GL_VERTEX_SHADER) = 2
        glCreateShader(GL_FRAGMENT_SHADER) = 3
        glShaderSource(2, 2, ["one ", "vertex"], NULL)
        glShaderSource(3, 1, ["fragment"], NULL)
        glCompileShader(2)
        glCompileShader(3)
        glShaderSource(2, 1, ["edited"], NULL)
        glAttachShader(1, 2)
        glAttachShader(1, 3)
        glTransformFeedbackVaryings(1, 2, ["a", "b"], GL_SEPARATE_ATTRIBS)
        {link}
        glDetachShader(1, 3)
        glDeleteShader(3)
    "#)), @r#"
    shader 2: GL_SHADER_TYPE = GL_VERTEX_SHADER
    shader 2: GL_COMPILE_STATUS = unknown
    shader 2: source = Text("edited")
    shader 2: compiled source = Text("one vertex") (not asked)
    program 1: GL_ATTACHED_SHADERS = Integers([1])
    program 1: attached shader 2 = Name(Shader, 2) (not asked)
    program 1: GL_LINK_STATUS = Booleans([true])
    program 1: GL_TRANSFORM_FEEDBACK_VARYINGS = Text("a, b") (not asked)
    program 1: GL_TRANSFORM_FEEDBACK_BUFFER_MODE = GL_SEPARATE_ATTRIBS
    program 1: GL_VERTEX_SHADER 2 = Text("one vertex") (not asked)
    program 1: GL_FRAGMENT_SHADER 3 = Text("fragment") (not asked)
    "#);
}

#[test]
fn parameters_arrive_in_every_form_and_return_from_the_attribute_stack() {
    assert_snapshot!(changes(&["parameters"], "
        glBindTexture(GL_TEXTURE_2D, 1)
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
        glTextureParameteriv(1, GL_TEXTURE_SWIZZLE_RGBA, [GL_BLUE, GL_GREEN, GL_RED, GL_ALPHA])
        glMultiTexParameterIivEXT(GL_TEXTURE0, GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, [-1, 2, 3, 4])
        glPushAttrib(GL_TEXTURE_BIT)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP)
        glPopAttrib()
        glGenSamplers(1, [2])
        glSamplerParameteriv(2, GL_TEXTURE_BORDER_COLOR, [2147483647, 0, 0, 0])
        glSamplerParameterf(2, GL_TEXTURE_MAX_LOD, 2.5)
    "), @r#"
    texture 1: GL_TEXTURE_MIN_FILTER = GL_NEAREST
    texture 1: GL_TEXTURE_SWIZZLE_R = GL_BLUE
    texture 1: GL_TEXTURE_SWIZZLE_B = GL_RED
    texture 1: GL_TEXTURE_BORDER_COLOR = Integers([-1, 2, 3, 4])
    sampler 2: GL_TEXTURE_MAX_LOD = Floats([2.5])
    sampler 2: GL_TEXTURE_BORDER_COLOR = Floats([1.0, 0.0, 0.0, 0.0])
    "#);
}

#[test]
fn a_deleted_texture_that_is_still_attached_cannot_be_asked_about() {
    assert_snapshot!(changes(&["storage", "attachments", "parameters", "default framebuffer"], "
        glCreateTextures(GL_TEXTURE_2D_ARRAY, 1, [1])
        glTextureStorage3D(1, 1, GL_RGBA8, 4, 2, 3)
        glCreateFramebuffers(1, [2])
        glNamedFramebufferTextureLayer(2, GL_COLOR_ATTACHMENT1, 1, 0, 2)
        glNamedFramebufferDrawBuffers(2, 2, [GL_NONE, GL_COLOR_ATTACHMENT1])
        glReadBuffer(GL_NONE)
        glDeleteTextures(1, [1])
    "), @r#"
    context: GL_READ_BUFFER = GL_NONE (not asked)
    framebuffer 2: GL_COLOR_ATTACHMENT1 = Name(Texture, 1)
    framebuffer 2: GL_COLOR_ATTACHMENT1 layer = Integers([2])
    framebuffer 2: status = unknown
    framebuffer 2: GL_DRAW_BUFFER0 = GL_NONE
    framebuffer 2: GL_DRAW_BUFFER1 = GL_COLOR_ATTACHMENT1
    texture 1: GL_TEXTURE_IMMUTABLE_FORMAT = Booleans([true]) (not asked)
    texture 1: GL_TEXTURE_IMMUTABLE_LEVELS = Integers([1]) (not asked)
    texture 1: level 0 GL_TEXTURE_WIDTH = Integers([4]) (not asked)
    texture 1: level 0 GL_TEXTURE_HEIGHT = Integers([2]) (not asked)
    texture 1: level 0 GL_TEXTURE_DEPTH = Integers([3]) (not asked)
    texture 1: level 0 GL_TEXTURE_INTERNAL_FORMAT = GL_RGBA8 (not asked)
    "#);
}

#[test]
fn an_attribute_reads_through_its_binding() {
    assert_snapshot!(changes(&["bindings", "arrays"], "
        glBindVertexArray(1)
        glBindBuffer(GL_ARRAY_BUFFER, 2)
        glVertexAttribPointer(0, 3, GL_SHORT, 1, 0, 12)
        glVertexAttribBinding(0, 1)
        glBindVertexBuffer(1, 3, 8, 20)
        glVertexBindingDivisor(1, 2)
        glBindBufferRange(GL_UNIFORM_BUFFER, 3, 2, 256, 64)
    "), @r#"
    context: GL_VERTEX_ARRAY_BINDING = Name(VertexArray, 1)
    context: GL_ARRAY_BUFFER_BINDING = Name(Buffer, 2)
    context: GL_UNIFORM_BUFFER_BINDING = Name(Buffer, 2)
    context: index 3 GL_UNIFORM_BUFFER_BINDING = Name(Buffer, 2)
    context: index 3 GL_UNIFORM_BUFFER_START = Integers([256])
    context: index 3 GL_UNIFORM_BUFFER_SIZE = Integers([64])
    vertex array 1: attribute 0 size = Integers([3])
    vertex array 1: attribute 0 type = GL_SHORT
    vertex array 1: attribute 0 normalized = Booleans([true])
    vertex array 1: attribute 0 binding = Integers([1])
    vertex array 1: attribute 0 buffer = Name(Buffer, 3)
    vertex array 1: attribute 0 divisor = Integers([2])
    vertex array 1: binding 0 buffer = Name(Buffer, 2)
    vertex array 1: binding 0 offset = Integers([12])
    vertex array 1: binding 0 stride = Integers([6])
    vertex array 1: attribute 1 size = Integers([4])
    vertex array 1: attribute 1 type = GL_FLOAT
    vertex array 1: attribute 1 buffer = Name(Buffer, 3)
    vertex array 1: attribute 1 divisor = Integers([2])
    vertex array 1: binding 1 buffer = Name(Buffer, 3)
    vertex array 1: binding 1 offset = Integers([8])
    vertex array 1: binding 1 stride = Integers([20])
    vertex array 1: binding 1 divisor = Integers([2])
    "#);
}

#[test]
fn a_context_is_asked_only_for_what_it_has() {
    let facts =
        facts("OpenGL ES 2.0", "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB, 2, 2, 0, GL_RGB, GL_UNSIGNED_BYTE, NULL)");
    let asked = facts.iter().map(|(_, fact)| fact).filter(|fact| fact.question.is_some());
    let sections = ["bindings", "parameters", "storage"];
    let names = asked.filter(|fact| sections.contains(&fact.key.section.as_str())).map(|fact| fact.key.to_string());
    let names: Vec<_> = names.filter(|name| !name.starts_with("unit") || name.starts_with("unit 0")).collect();
    assert_snapshot!(names.join("\n"), @r#"
    GL_CURRENT_PROGRAM
    GL_DRAW_FRAMEBUFFER_BINDING
    GL_RENDERBUFFER_BINDING
    GL_ARRAY_BUFFER_BINDING
    GL_ELEMENT_ARRAY_BUFFER_BINDING
    GL_ACTIVE_TEXTURE
    unit 0 GL_TEXTURE_BINDING_2D
    unit 0 GL_TEXTURE_BINDING_CUBE_MAP
    GL_TEXTURE_MIN_FILTER
    GL_TEXTURE_MAG_FILTER
    GL_TEXTURE_WRAP_S
    GL_TEXTURE_WRAP_T
    "#);
}

#[test]
fn enable_switches_arrays_and_popping_restores_the_draw_buffer() {
    assert_snapshot!(changes(&["default framebuffer", "arrays"], "
        glEnable(GL_EDGE_FLAG_ARRAY)
        glDrawBuffer(GL_NONE)
        glPushAttrib(GL_COLOR_BUFFER_BIT)
        glDrawBuffer(GL_FRONT_AND_BACK)
        glReadBuffer(GL_LEFT)
        glPopAttrib()
    "), @r"
    context: GL_DRAW_BUFFER0 = GL_NONE (not asked)
    context: GL_READ_BUFFER = GL_LEFT (not asked)
    vertex array 0: GL_EDGE_FLAG_ARRAY enabled = Booleans([true])
    ");
}
