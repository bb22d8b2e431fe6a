//! Programs whose executables no longer follow from their shaders, and the state that goes with programs.

use glreel_gl_api::enums::*;

use crate::{check, check_frame};

/// Each is an interface, a name, a type and numbers.
pub type Resources<'a> = &'a [(u32, &'a str, u32, &'a [i32])];

pub const VERTEX: &str = "void main() { gl_Position = gl_Vertex; }";
const TINTED: &str = "uniform vec4 tint; void main() { gl_FragColor = tint; }";
const TINT: Resources = &[(GL_UNIFORM, "tint", GL_FLOAT_VEC4, &[5])];
const DRAW: &str = "glRectf(-1, -1, 1, 1)";

pub fn linked(program: u32, resources: Resources) -> String {
    let resource = |(interface, name, kind, numbers): &(u32, &str, u32, &[i32])| {
        format!(r#"{{"interface": {interface}, "name": "{name}", "kind": {kind}, "numbers": {numbers:?}}}"#)
    };
    let resources = resources.iter().map(resource).collect::<Vec<_>>().join(", ");
    format!(r#"{{"event": "linked", "program": {program}, "linked": true, "resources": [{resources}]}}"#)
}

fn source(text: &str) -> String {
    format!("[{:?}]", format!("#version 430 compatibility\n{text}"))
}

pub fn shader(name: u32, stage: &str, text: &str) -> String {
    let source = source(text);
    format!("glCreateShader({stage}) = {name}\nglShaderSource({name}, 1, {source}, NULL)\nglCompileShader({name})")
}

/// Program 9 with shaders 1 and 2, not yet linked.
pub fn attached(vertex: &str, fragment: &str) -> String {
    let shaders = [shader(1, "GL_VERTEX_SHADER", vertex), shader(2, "GL_FRAGMENT_SHADER", fragment)].join("\n");
    format!("{shaders}\nglCreateProgram() = 9\nglAttachShader(9, 1)\nglAttachShader(9, 2)")
}

pub fn in_use(fragment: &str, resources: Resources) -> String {
    format!("{}\n{}\nglLinkProgram(9)\nglUseProgram(9)", attached(VERTEX, fragment), linked(9, resources))
}

#[test]
fn shaders_that_were_edited_or_deleted_after_the_link() {
    check(&format!(
        "{}\nglUniform4f(5, 1, 0, 0, 1)
        glShaderSource(2, 1, {}, NULL)\nglCompileShader(2)\nglShaderSource(2, 1, [\"unfinished\"], NULL)
        glDeleteShader(2)\nglDetachShader(9, 1)\nglDeleteShader(1)\nglCreateProgram() = 1\n{DRAW}
        {}\nglLinkProgram(9)\nglDeleteProgram(9)\nglRectf(0, 0, 1, 1)\nglIsProgram(1) = 1",
        in_use(TINTED, TINT),
        source("void main() { gl_FragColor = vec4(0, 1, 0, 1); }"),
        linked(9, &[])
    ));
}

#[test]
fn a_failed_link_leaves_the_old_executable_in_use() {
    let failed = linked(9, &[]).replace("true", "false");
    check(&format!(
        "{}\nglUniform4f(5, 1, 0, 1, 1)\nglShaderSource(2, 1, [\"wrong\"], NULL)\nglCompileShader(2)
        {failed}\nglLinkProgram(9)\nglDetachShader(9, 1)\nglDeleteShader(1)\n{DRAW}",
        in_use(TINTED, TINT)
    ));
}

#[test]
fn uniforms_of_several_types_and_blocks() {
    let fragment = "uniform mat2x3 m; uniform bool on; uniform float a[3]; uniform uvec2 u; uniform double d;
        uniform B { vec4 v; }; void main() {
        gl_FragColor = on ? vec4(m[1].x, a[0] + a[2], float(u.y) * float(d), 1) + v : vec4(0); }";
    let resources: Resources = &[
        (GL_UNIFORM, "m", GL_FLOAT_MAT2x3, &[20]),
        (GL_UNIFORM, "on", GL_BOOL, &[0]),
        (GL_UNIFORM, "a", GL_FLOAT, &[9, 3, 7]),
        (GL_UNIFORM, "u", GL_UNSIGNED_INT_VEC2, &[1]),
        (GL_UNIFORM, "d", GL_DOUBLE, &[2]),
        (GL_UNIFORM_BLOCK, "B", 0, &[4]),
    ];
    check_frame(&format!(
        "{}\nglUniformMatrix2x3fv(20, 1, 1, [0, 0.5, 0, 0, 0, 0])\nglUniform1f(0, 3)\nglUniform1fv(3, 2, [0.1, 0.7])
        glUniform2ui(1, 0, 2)\nglUniform1d(2, 0.125)\nglUniformBlockBinding(9, 4, 2)
        glBindBufferBase(GL_UNIFORM_BUFFER, 2, 1)\nglBufferData(GL_UNIFORM_BUFFER, 16, NULL, GL_STATIC_DRAW)
        swap 1\n{DRAW}",
        in_use(fragment, resources)
    ));
}

#[test]
fn uniforms_that_the_capture_does_not_list() {
    let fragment = "layout(location = 3) uniform vec4 tints[2]; void main() { gl_FragColor = tints[1]; }";
    let program = attached(VERTEX, fragment);
    check_frame(&format!("{program}\nglLinkProgram(9)\nglUseProgram(9)\nglUniform4f(4, 0, 1, 1, 1)\nswap 1\n{DRAW}"));
}

#[test]
fn bindings_in_force_and_those_for_the_next_link() {
    let vertex = "in vec4 given; out vec4 c; void main() { gl_Position = gl_Vertex; c = given; }";
    let fragment = "in vec4 c; out vec4 a, b; void main() { a = c; b = vec4(0.5); }";
    let link = format!("{}\nglLinkProgram(9)", linked(9, &[]));
    check(&format!(
        "{}\nglBindAttribLocation(9, 6, \"given\")\nglBindFragDataLocationIndexed(9, 0, 0, \"a\")
        glBindFragDataLocationIndexed(9, 0, 1, \"b\")\n{link}\nglBindAttribLocation(9, 7, \"given\")
        glUseProgram(9)\nglVertexAttrib4f(6, 1, 0, 0, 1)\nglVertexAttrib4f(7, 0, 1, 0, 1)\n{DRAW}
        {link}\nglRectf(0, 0, 1, 1)",
        attached(vertex, fragment)
    ));
}

#[test]
fn pipelines_of_one_stage_programs() {
    check(&format!(
        "{}\nglCreateShaderProgramv(GL_VERTEX_SHADER, 1, {}) = 3
        {}\nglCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, {}) = 4
        glGenProgramPipelines(2, [1, 2])\nglUseProgramStages(2, GL_VERTEX_SHADER_BIT, 3)
        glUseProgramStages(2, GL_FRAGMENT_SHADER_BIT, 4)\nglActiveShaderProgram(2, 4)\nglBindProgramPipeline(2)
        glDeleteProgram(3)\nglUniform4f(5, 1, 1, 0, 1)\n{DRAW}\nglBindProgramPipeline(1)",
        linked(3, &[]),
        source(VERTEX),
        linked(4, TINT),
        source(TINTED)
    ));
}

#[test]
fn binaries_that_were_taken_before_the_cut() {
    let digest = r#"{"event": "digest", "of": "program-binary", "hash": 77}"#;
    check(&format!(
        "{}\n{digest}\nglGetProgramBinary(9, 0, NULL, NULL, NULL)\nglUseProgram(0)\nglDeleteProgram(9)
        glCreateProgram() = 4\n{}\n{digest}\nglProgramBinary(4, 1, NULL, 0)
        glUseProgram(4)\nglUniform4f(5, 0, 0, 1, 1)\n{DRAW}",
        in_use(TINTED, TINT),
        linked(4, TINT)
    ));
}

#[test]
fn included_strings_as_they_were_at_the_compilation() {
    let define =
        |color| format!("glNamedStringARB(GL_SHADER_INCLUDE_ARB, -1, \"/c\", -1, \"#define C vec4({color})\")");
    let fragment =
        "#extension GL_ARB_shading_language_include : require\n#include </c>\nvoid main() { gl_FragColor = C; }";
    check_frame(&format!(
        "{}\n{}\n{}\nswap 1\n{DRAW}\nglCompileShader(2)\n{}\nglLinkProgram(9)\nglRectf(0, 0, 1, 1)",
        define("1.0"),
        in_use(fragment, &[]),
        define("0.5"),
        linked(9, &[])
    ));
}

#[test]
fn selected_subroutines() {
    let fragment = "subroutine vec4 Paint(); subroutine uniform Paint paint;
        subroutine(Paint) vec4 red() { return vec4(1, 0, 0, 1); } subroutine(Paint) vec4 green() { return vec4(0, 1, 0, 1); }
        void main() { gl_FragColor = paint(); }";
    let resources: Resources = &[
        (GL_FRAGMENT_SUBROUTINE, "red", 0, &[1]),
        (GL_FRAGMENT_SUBROUTINE, "green", 0, &[0]),
        (GL_FRAGMENT_SUBROUTINE_UNIFORM, "paint", 0, &[0]),
    ];
    let program = in_use(fragment, resources);
    check_frame(&format!("{program}\nglUniformSubroutinesuiv(GL_FRAGMENT_SHADER, 1, [0])\nswap 1\n{DRAW}"));
}

#[test]
fn assembly_programs_and_their_parameters() {
    let text = "!!ARBfp1.0 ADD result.color, program.local[2], program.env[1]; END";
    let load =
        format!("glProgramStringARB(GL_FRAGMENT_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, {}, {text:?})", text.len());
    check(&format!(
        "{load}\nglProgramLocalParameter4fARB(GL_FRAGMENT_PROGRAM_ARB, 2, 1, 0, 0, 1)
        glBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 3)\n{load}
        glProgramLocalParameter4fARB(GL_FRAGMENT_PROGRAM_ARB, 2, 0, 1, 0, 1)
        glProgramEnvParameter4fARB(GL_FRAGMENT_PROGRAM_ARB, 1, 0, 0, 1, 0)\nglEnable(GL_FRAGMENT_PROGRAM_ARB)
        glBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 0)\n{DRAW}
        glBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 3)\nglRectf(0, 0, 1, 1)"
    ));
}

#[test]
fn ati_fragment_shaders_and_their_constants() {
    check(&format!(
        "glBindFragmentShaderATI(2)\nglBeginFragmentShaderATI()\nglSetFragmentShaderConstantATI(GL_CON_0_ATI, [1, 0, 0, 1])
        glColorFragmentOp2ATI(GL_ADD_ATI, GL_REG_0_ATI, 0, 0, GL_CON_0_ATI, 0, 0, GL_CON_1_ATI, 0, 0)
        glEndFragmentShaderATI()\nglSetFragmentShaderConstantATI(GL_CON_1_ATI, [0, 0, 1, 1])
        glEnable(GL_FRAGMENT_SHADER_ATI)\n{DRAW}"
    ));
}
