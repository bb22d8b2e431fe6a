//! Each trace claims that the captured linker chose numbers which Mesa's does not.

use glreel_gl_api::enums::*;

use crate::{check, draw};

type Resources<'a> = &'a [(u32, &'a str, &'a [i32])];

const PLAIN_VERTEX: &str = "void main() { gl_Position = gl_Vertex; }";
const SUM: &str = "uniform vec4 base, terms[3]; void main() { gl_FragColor = base + terms[0] + terms[1] + terms[2]; }";
const SUM_MOVED: Resources = &[(GL_UNIFORM, "base", &[3]), (GL_UNIFORM, "terms", &[40, 0, 20])];

fn linked(resources: Resources) -> String {
    let resource = |(interface, name, numbers): &(u32, &str, &[i32])| {
        format!(r#"{{"interface": {interface}, "name": "{name}", "numbers": {numbers:?}}}"#)
    };
    let resources = resources.iter().map(resource).collect::<Vec<_>>().join(", ");
    format!(r#"{{"event": "linked", "program": 9, "linked": true, "resources": [{resources}]}}"#)
}

fn source(text: &str) -> String {
    format!("[{:?}]", format!("#version 430 compatibility\n{text}"))
}

/// The calls that link program 9 and use it.
fn program(vertex: &str, fragment: &str, resources: Resources) -> String {
    let stage = |name, stage, text| {
        format!(
            "glCreateShader({stage}) = {name}
            glShaderSource({name}, 1, {}, NULL)
            glCompileShader({name})
            glAttachShader(9, {name})
            glDeleteShader({name})",
            source(text)
        )
    };
    let stages = [stage(1, "GL_VERTEX_SHADER", vertex), stage(2, "GL_FRAGMENT_SHADER", fragment)].join("\n");
    format!("glCreateProgram() = 9\n{stages}\n{}\nglLinkProgram(9)\nglUseProgram(9)", linked(resources))
}

#[test]
fn uniforms_and_array_elements() {
    let trace = [
        &program(PLAIN_VERTEX, SUM, SUM_MOVED),
        "glUniform4f(3, 1, 0, 0, 1)",
        &draw(0),
        "glUniform4fv(20, 1, [0, 1, 0, 0])",
        &draw(1),
        "glUniform4fv(0, 2, [0, 0, 0, 0, -1, 0, 1, 0])\nglUniform4f(-1, 1, 1, 1, 1)",
        &draw(2),
        "glProgramUniform4f(9, 40, 1, 1, 0, 0)",
        &draw(3),
    ];
    check(&trace.join("\n"), "RYBW", &[]);
}

#[test]
fn relinking_replaces_the_locations() {
    let trace = [
        &program(PLAIN_VERTEX, SUM, SUM_MOVED),
        &linked(&[(GL_UNIFORM, "base", &[50]), (GL_UNIFORM, "removed_here", &[3])]),
        "glLinkProgram(9)\nglUniform4f(50, 0, 1, 0, 1)\nglUniform4f(3, 1, 0, 0, 1)",
        &draw(0),
    ];
    check(&trace.join("\n"), "G...", &[]);
}

#[test]
fn uniforms_in_display_lists() {
    let trace = [
        &program(PLAIN_VERTEX, SUM, SUM_MOVED),
        "glNewList(1, GL_COMPILE)\nglUniform4f(20, 0, 1, 0, 0)\nglEndList()
        glUseProgram(0)
        glNewList(2, GL_COMPILE)\nglUseProgram(9)\nglUniform4f(40, 1, 0, 0, 1)\nglEndList()
        glCallList(2)",
        &draw(0),
        "glCallList(1)",
        &draw(1),
    ];
    check(&trace.join("\n"), "RY..", &[]);
}

#[test]
fn listed_uniform_follows_the_program_that_it_meets() {
    let list = "glNewList(1, GL_COMPILE)\nglUniform4f(20, 0, 1, 0, 0)\nglEndList()";
    let trace = [list, &program(PLAIN_VERTEX, SUM, SUM_MOVED), "glCallList(1)", &draw(0)];
    check(&trace.join("\n"), "G...", &[]);
}

#[test]
fn uniforms_in_a_pipeline() {
    let trace = [
        &linked(SUM_MOVED),
        &format!("glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, {}) = 9", source(SUM)),
        "glGenProgramPipelines(1, [6])
        glBindProgramPipeline(6)
        glUseProgramStages(6, GL_FRAGMENT_SHADER_BIT, 9)
        glActiveShaderProgram(6, 9)
        glUniform4f(40, 0, 0, 1, 1)",
        &draw(0),
    ];
    check(&trace.join("\n"), "B...", &[]);
}

#[test]
fn uniform_and_storage_blocks() {
    let fragment = "uniform A { uint a; }; uniform B { uint b; }; buffer C { uint c; };
        void main() { gl_FragColor = vec4(a, b, c, 1); }";
    let moved: Resources =
        &[(GL_UNIFORM_BLOCK, "A", &[7]), (GL_UNIFORM_BLOCK, "B", &[0]), (GL_SHADER_STORAGE_BLOCK, "C", &[5])];
    let buffer = |name, value| {
        format!(
            "glBindBufferBase(GL_UNIFORM_BUFFER, {value}, {name})
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, {value}, {name})
            glBufferData(GL_UNIFORM_BUFFER, 16, [{value}{}], GL_STATIC_DRAW)",
            ", 0".repeat(15)
        )
    };
    let trace = [
        &program(PLAIN_VERTEX, fragment, moved),
        &buffer(10, 0),
        &buffer(11, 1),
        "glUniformBlockBinding(9, 0, 1)",
        &draw(0),
        "glUniformBlockBinding(9, 7, 1)",
        &draw(1),
        "glShaderStorageBlockBinding(9, 5, 1)",
        &draw(2),
    ];
    check(&trace.join("\n"), "GYW.", &[]);
}

const TINTED: &str = "in vec4 tint; out vec4 colour; void main() { gl_Position = gl_Vertex; colour = tint; }";
const TINT_MOVED: Resources = &[(GL_PROGRAM_INPUT, "gl_Vertex", &[-1]), (GL_PROGRAM_INPUT, "tint", &[11])];

#[test]
fn attributes() {
    let fragment = "in vec4 colour; void main() { gl_FragColor = colour; }";
    let trace = [&program(TINTED, fragment, TINT_MOVED), "glVertexAttrib4f(11, 0, 1, 0, 1)", &draw(0)];
    check(&trace.join("\n"), "G...", &[]);
}

#[test]
fn attributes_of_a_program_made_in_one_call() {
    let vertex = "in vec4 tint; out gl_PerVertex { vec4 gl_Position; vec4 gl_FrontColor; };
        void main() { gl_Position = gl_Vertex; gl_FrontColor = tint; }";
    let trace = [
        &linked(TINT_MOVED),
        &format!("glCreateShaderProgramv(GL_VERTEX_SHADER, 1, {}) = 9", source(vertex)),
        "glUseProgram(9)\nglVertexAttrib4f(11, 0, 0, 1, 1)",
        &draw(0),
    ];
    check(&trace.join("\n"), "B...", &[]);
}

/// The window shows output 0, so whichever Mesa would choose, one of the two orders moves it.
#[test]
fn fragment_outputs() {
    let fragment = "out vec4 red, green; void main() { red = vec4(1, 0, 0, 1); green = vec4(0, 1, 0, 1); }";
    for (red, picture) in [(0, "R..."), (1, "G...")] {
        let outputs: Resources = &[(GL_PROGRAM_OUTPUT, "red", &[red]), (GL_PROGRAM_OUTPUT, "green", &[1 - red])];
        check(&[program(PLAIN_VERTEX, fragment, outputs), draw(0)].join("\n"), picture, &[]);
    }
}

#[test]
fn subroutines() {
    let fragment = "subroutine vec4 Paint(); subroutine uniform Paint added, taken;
        subroutine(Paint) vec4 yellow() { return vec4(1, 1, 0, 1); }
        subroutine(Paint) vec4 red() { return vec4(1, 0, 0, 0); }
        void main() { gl_FragColor = added() - taken(); }";
    for (added, indices) in [(0, "[8, 5]"), (1, "[5, 8]")] {
        let moved: Resources = &[
            (GL_FRAGMENT_SUBROUTINE, "yellow", &[8]),
            (GL_FRAGMENT_SUBROUTINE, "red", &[5]),
            (GL_FRAGMENT_SUBROUTINE_UNIFORM, "added", &[added]),
            (GL_FRAGMENT_SUBROUTINE_UNIFORM, "taken", &[1 - added]),
        ];
        let choose = format!("glUniformSubroutinesuiv(GL_FRAGMENT_SHADER, 2, {indices})");
        check(&[program(PLAIN_VERTEX, fragment, moved), choose, draw(0)].join("\n"), "G...", &[]);
    }
}
