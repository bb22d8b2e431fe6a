//! No draw reads a vertex array from an address that the file chose.

use glreel_replay::Kind;

use crate::check;

const DRAW: &str = "glDrawArrays(GL_POINTS, 0, 1)";
const DANGLES: [(Kind, &str); 1] = [(Kind::UnknownObject, "glDrawArrays")];

/// Attribute 0 has a point on the first pixel, at an offset in buffer 1, and has been drawn from with no trouble.
const SOUND: &str = "glViewport(0, 0, 1, 1)
    glBindVertexArray(1)
    glBindBuffer(GL_ARRAY_BUFFER, 1)
    glBufferData(GL_ARRAY_BUFFER, 20, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], GL_STATIC_DRAW)
    glVertexAttribPointer(0, 2, GL_BYTE, 0, 0, 16)
    glEnableVertexAttribArray(0)
    glDrawArrays(GL_POINTS, 0, 1)
    glViewport(1, 0, 1, 1)";

/// The same point, from client memory.
const CLIENT: &str = "glViewport(0, 0, 1, 1)
    glVertexAttribPointer(0, 2, GL_BYTE, 0, 0, 4096)
    glEnableVertexAttribArray(0)
    write 0 4096 0 0";

#[test]
fn an_array_that_loses_its_buffer() {
    check(&format!("{SOUND}\n{DRAW}"), "WW..", &[]);
    for loss in [
        "glDeleteBuffers(1, [1])",
        "glBindVertexBuffer(0, 0, 16, 2)",
        "glBindVertexBuffers(0, 1, NULL, NULL, NULL)",
        "glBindVertexBuffers(0, 1, [0], [16], [2])",
        "glVertexAttribBinding(0, 3)",
        "glVertexArrayVertexBuffer(1, 0, 0, 16, 2)",
        "glBindVertexArray(2)\nglVertexArrayVertexBuffer(1, 0, 0, 16, 2)\nglBindVertexArray(1)",
        "glBindBuffer(GL_ARRAY_BUFFER, 0)\nglVertexAttribPointer(0, 2, GL_BYTE, 0, 0, NULL)",
        "glBindVertexArray(2)\nglEnableVertexAttribArray(0)",
        "glBindVertexArray(0)\nglEnableVertexAttribArray(0)\nglBindVertexArray(1)\nglDeleteVertexArrays(1, [1])",
        "glBindVertexArray(0)\nglEnableVertexAttribArray(0)\nglPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT)
            glDisableVertexAttribArray(0)\nglDrawArrays(GL_POINTS, 0, 0)\nglPopClientAttrib()",
    ] {
        println!("{loss}");
        check(&format!("{SOUND}\n{loss}\n{DRAW}"), "W...", &DANGLES);
    }
}

#[test]
fn an_array_that_never_had_memory() {
    for enable in [
        "glEnableClientState(GL_VERTEX_ARRAY)",
        "glEnable(GL_VERTEX_ARRAY)",
        "glNewList(1, GL_COMPILE)\nglEnable(GL_VERTEX_ARRAY)\nglEndList()\nglDrawArrays(GL_POINTS, 0, 0)\nglCallList(1)",
        "glInterleavedArrays(GL_V2F, 0, NULL)",
        "glBindVertexArray(1)\nglEnableVertexArrayEXT(1, GL_VERTEX_ARRAY)",
    ] {
        println!("{enable}");
        check(&format!("{enable}\n{DRAW}"), "....", &DANGLES);
    }
    let element = "glEnableClientState(GL_COLOR_ARRAY)\nglBegin(GL_POINTS)\nglArrayElement(9)\nglEnd()";
    check(element, "....", &[(Kind::UnknownObject, "glArrayElement")]);
}

#[test]
fn a_dangling_array_counts_only_if_the_program_reads_it() {
    let program = |location| {
        format!(
            r##"glCreateShaderProgramv(GL_VERTEX_SHADER, 1, ["#version 330 compatibility\nlayout(location = {location}) in vec4 at; void main() {{ gl_Position = at; gl_FrontColor = vec4(1); }}"]) = 5
            glUseProgram(5)"##
        )
    };
    let stale = "glBindVertexBuffer(1, 0, 64, 16)\nglEnableVertexAttribArray(1)";
    check(&format!("{SOUND}\n{stale}\nglEnableClientState(GL_TEXTURE_COORD_ARRAY)\n{DRAW}"), "WW..", &[]);
    // It is enabled again after a draw that did without it.
    check(&format!("{SOUND}\n{stale}\n{}\n{DRAW}", program(0)), "WW..", &[]);
    check(&format!("{SOUND}\n{stale}\n{DRAW}\n{}\n{DRAW}", program(1)), "WW..", &DANGLES);
}

#[test]
fn a_client_array_is_read_only_within_the_mirror() {
    check(&format!("{CLIENT}\n{DRAW}"), "W...", &[]);
    check(&format!("{CLIENT}\nglDrawRangeElements(GL_POINTS, 0, 1900000000, 1, GL_UNSIGNED_BYTE, [0])"), "W...", &[]);
    for draw in [
        "glDrawArrays(GL_POINTS, 2000000000, 1)",
        "glDrawElements(GL_POINTS, 1, GL_UNSIGNED_INT, [0, 0, 0, 127])",
        "glDrawElementsBaseVertex(GL_POINTS, 1, GL_UNSIGNED_BYTE, [0], -9000)",
    ] {
        check(&format!("{CLIENT}\n{draw}"), "....", &[(Kind::Gap, draw.split('(').next().unwrap())]);
    }
    // The pointer stays, but no longer tells where the vertices are.
    for change in ["glBindVertexBuffer(0, 0, 16, 2048)", "glVertexAttribFormat(0, 2, GL_BYTE, 0, 2000)"] {
        check(&format!("{CLIENT}\n{change}\n{DRAW}"), "....", &DANGLES);
    }
}

#[test]
fn a_client_array_reaches_into_the_window_of_another() {
    // Windows are 256 MiB apart, and only a vertex of [0, 0] is in view.
    let trace = "glVertexAttribPointer(0, 2, GL_BYTE, 0, 0, 268435456)
        glEnableVertexAttribArray(0)
        glVertexAttribPointer(0, 2, GL_BYTE, 0, 0, 268435454)
        write 0 268435454 9 9 9 9 0 0
        glViewport(0, 0, 1, 1)\nglDrawArrays(GL_POINTS, 0, 2)
        glViewport(1, 0, 1, 1)\nglDrawArrays(GL_POINTS, 2, 1)
        glVertexAttribPointer(0, 2, GL_BYTE, 0, 0, 268435456)
        glViewport(2, 0, 1, 1)\nglDrawArrays(GL_POINTS, 0, 1)
        glViewport(3, 0, 1, 1)\nglDrawArrays(GL_POINTS, 9000000, 1)";
    check(trace, ".W.W", &[]);
}

#[test]
fn a_hidden_primitive_does_not_hide_an_array() {
    let trace = "glBindVertexBuffer(0, 0, 16, 16)
        glEnableVertexAttribArray(0)
        glBegin(GL_POINTS)
        glFinish()
        glArrayElement(1)
        glEnd()";
    let (_, diagnostics) = crate::replay(trace, Default::default());
    assert!(diagnostics.iter().any(|found| (found.kind, &*found.function) == (Kind::Gap, "glArrayElement")));
}

#[test]
fn indices_and_indirect_draws_agree_with_the_bound_buffers() {
    let indirect = "glDrawElementsIndirect(GL_POINTS, GL_UNSIGNED_BYTE, [1, 0, 0, 0, 1, 0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0])";
    check(&format!("{CLIENT}\n{indirect}"), "....", &[(Kind::UnknownObject, "glDrawElementsIndirect")]);
    let own = "glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 1)\nglDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, [0])";
    check(&format!("{CLIENT}\n{own}"), "....", &[(Kind::Malformed, "glDrawElements")]);
}
