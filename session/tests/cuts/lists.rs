//! Display lists.

use crate::{check, check_frame};

#[test]
fn lists_keep_their_calls_and_the_lists_that_they_call() {
    check(
        "glGenLists(3) = 1
        glNewList(1, GL_COMPILE)
        glColor3f(1, 0, 0)
        glRectf(-1, -1, 0, 0)
        glEndList()
        glNewList(2, GL_COMPILE)
        glCallList(1)
        glCallList(3)
        glEndList()
        glCallList(2)",
    );
}

#[test]
fn a_list_keeps_the_vertices_and_indices_that_buffers_had() {
    let floats = [0f32, 0., -1., -1., 1., -1., 0., 1.].map(f32::to_le_bytes);
    check_frame(&format!(
        "glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 32, {:?}, GL_STATIC_DRAW)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 2)
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, 4, [0, 1, 2, 3], GL_STATIC_DRAW)
        glVertexPointer(2, GL_FLOAT, 0, NULL)
        glEnableClientState(GL_VERTEX_ARRAY)
        glNewList(1, GL_COMPILE)
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, 1)
        glColor3f(1, 0, 0)
        glBegin(GL_TRIANGLES)
        glArrayElement(0)
        glArrayElement(1)
        glArrayElement(2)
        glEnd()
        glEndList()
        glDeleteBuffers(2, [1, 2])
        glDisableClientState(GL_VERTEX_ARRAY)
        swap 1
        glClear(GL_COLOR_BUFFER_BIT)
        glCallList(1)",
        floats.as_flattened()
    ));
}

#[test]
fn a_list_keeps_the_pixels_that_it_unpacked() {
    check_frame(
        "glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1)
        glBufferData(GL_PIXEL_UNPACK_BUFFER, 9, [0, 3, 0, 0, 0, 7, 0, 0, 0], GL_STATIC_DRAW)
        glPixelStorei(GL_UNPACK_LSB_FIRST, 1)
        glNewList(1, GL_COMPILE)
        glBitmap(8, 2, 0, 0, 0, 0, 1)
        glEndList()
        glDeleteBuffers(1, [1])
        glPixelStorei(GL_UNPACK_LSB_FIRST, 0)
        swap 1
        glClear(GL_COLOR_BUFFER_BIT)
        glCallList(1)",
    );
}
