//! A write to a buffer lands only within a mapping that has not ended.

use glreel_replay::Kind;

use crate::check;

const MAPPED: &str = "glBindBuffer(GL_ARRAY_BUFFER, 1)
    glBufferData(GL_ARRAY_BUFFER, 100000000, NULL, GL_STREAM_DRAW)
    glMapBufferRange(GL_ARRAY_BUFFER, 8, 4, GL_MAP_WRITE_BIT) = 0x1000";
const WRITE: &str = "a write to memory";

#[test]
fn a_write_outside_the_mapping_is_refused() {
    check(&format!("{MAPPED}\nwrite 1 8 1 2 3 4"), "....", &[]);
    for offset in [7, 9, -2] {
        check(&format!("{MAPPED}\nwrite 1 {offset} 1 2 3 4"), "....", &[(Kind::Malformed, WRITE)]);
    }
}

#[test]
fn a_write_after_the_mapping_has_ended_is_refused() {
    let unmapped = (Kind::UnknownObject, WRITE);
    for end in [
        "glUnmapBuffer(GL_ARRAY_BUFFER) = 1",
        "glDeleteBuffers(1, [1])",
        "glNamedBufferData(1, 4, NULL, GL_STREAM_DRAW)",
    ] {
        check(&format!("{MAPPED}\n{end}\nwrite 1 8 1"), "....", &[unmapped]);
    }
    // The driver frees the old storage before it finds that there is no room for the new.
    let failing = "glBufferData(GL_ARRAY_BUFFER, 0x7000000000000000, NULL, GL_STREAM_DRAW)";
    check(&format!("{MAPPED}\n{failing}\nwrite 1 8 1"), "....", &[(Kind::GlError, "glBufferData"), unmapped]);
}

#[test]
fn no_scratch_memory_is_pinned() {
    let trace = "glBindBuffer(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, 1)
        glBufferStorage(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, 1, [1], 0)";
    let (_, diagnostics) = crate::replay(trace, Default::default());
    let last = diagnostics.last().unwrap();
    assert_eq!((last.kind, &*last.function), (Kind::Unrecorded, "glBufferStorage"));
}
