//! Binding points, display lists and the attribute stacks.

use insta::assert_snapshot;

use super::check;

#[test]
fn failed_calls_change_nothing() {
    assert_snapshot!(check("
        context 1
        current 1
        glBindTexture(GL_TEXTURE_2D, 1) ! GL_INVALID_OPERATION
        glBegin(GL_POINTS)
        glBindTexture(GL_TEXTURE_2D, 2)
        glEnd() ! GL_INVALID_OPERATION
        glBindTexture(GL_TEXTURE_2D, 3)
    "), @r#"
    context 1 of group 1, on thread 0
      Texture { unit: 0, target: GL_TEXTURE_2D } = texture 3
    group 1
      texture 3 GL_TEXTURE_2D
    "#);
}

#[test]
fn multi_bind_skips_bad_names_and_the_generic_binding() {
    assert_snapshot!(check("
        context 1
        current 1
        glCreateBuffers(2, [1, 2])
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 2)
        glBindBuffersRange(GL_UNIFORM_BUFFER, 1, 3, [1, 9, 2], [0, 0, 256], [4, 4, 8]) ! GL_INVALID_OPERATION
        glBindBuffersBase(GL_UNIFORM_BUFFER, 500, 1, [1]) ! GL_INVALID_OPERATION
        glGenSamplers(1, [1])
        glBindSamplers(0, 2, [1, 1])
        glBindSamplers(0, 1, NULL)
        glBeginQuery(GL_SAMPLES_PASSED, 5)
        glDeleteQueries(1, [5])
    "), @r#"
    context 1 of group 1, on thread 0
      Sampler { unit: 1 } = sampler 1
      Buffer { target: GL_TRANSFORM_FEEDBACK_BUFFER } = buffer 2
      IndexedBuffer { target: GL_UNIFORM_BUFFER, index: 1 } = buffer 1 Range { offset: 0, size: 4 }
      IndexedBuffer { target: GL_UNIFORM_BUFFER, index: 3 } = buffer 2 Range { offset: 256, size: 8 }
      Query { target: GL_SAMPLES_PASSED, index: 0 } = query 5 (deleted)
      query 5 (deleted) GL_SAMPLES_PASSED
      transform feedback 0
        IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, index: 0 } = buffer 2
    group 1
      buffer 1
      buffer 2
      sampler 1
    "#);
}

#[test]
fn vertex_arrays_keep_their_own_state() {
    assert_snapshot!(check("
        context 1
        current 1
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glClientActiveTexture(GL_TEXTURE1)
        glInterleavedArrays(GL_T2F_V3F, 0, 8)
        glBindVertexArray(1)
        glVertexAttribPointer(2, 4, GL_UNSIGNED_BYTE, 1, 12, 4)
        glEnableVertexArrayAttrib(1, 2)
        glVertexArrayVertexBuffer(1, 3, 1, 16, 32)
    "), @r#"
    context 1 of group 1, on thread 0
      Buffer { target: GL_ARRAY_BUFFER } = buffer 1
      VertexArray = vertex array 1
      vertex array 0
        FixedArray { array: GL_VERTEX_ARRAY, unit: 0 } = buffer 1
        FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit: 1 } = buffer 1
        FixedArray { array: GL_VERTEX_ARRAY, unit: 0 }: 3 GL_FLOAT Float at 16 by 20, on
        FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit: 1 }: 2 GL_FLOAT Float at 8 by 20, on
      vertex array 1
        VertexBuffer { index: 2 } = buffer 1
        VertexBuffer { index: 3 } = buffer 1
        VertexBuffer { index: 2 }: 4 GL_UNSIGNED_BYTE Normalized at 4 by 12, on
        VertexBuffer { index: 3 }: 4 GL_FLOAT Float at 16 by 32
    group 1
      buffer 1
    "#);
}

#[test]
fn compiled_calls_wait_for_the_list_to_be_called() {
    assert_snapshot!(check("
        context 1
        current 1
        glNewList(1, GL_COMPILE)
        glBindTexture(GL_TEXTURE_2D, 1)
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glEndList()
        glNewList(2, GL_COMPILE_AND_EXECUTE)
        glBindTexture(GL_TEXTURE_3D, 2)
        glEndList()
    "), @r#"
    context 1 of group 1, on thread 0
      Texture { unit: 0, target: GL_TEXTURE_3D } = texture 2
      Buffer { target: GL_ARRAY_BUFFER } = buffer 1
    group 1
      buffer 1
      texture 2 GL_TEXTURE_3D
      display list 1
      display list 2
    "#);
}

#[test]
fn lists_nest_and_follow_the_base() {
    assert_snapshot!(check("
        context 1
        current 1
        glNewList(266, GL_COMPILE)
        glBegin(GL_POINTS)
        glEnd()
        glBindTexture(GL_TEXTURE_2D, 1)
        glTexParameteriv(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, [1])
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 2, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [1, 2])
        glEndList()
        glNewList(1, GL_COMPILE)
        glActiveTexture(GL_TEXTURE3)
        glCallLists(1, GL_2_BYTES, [1, 0])
        glEndList()
        glListBase(10)
        glCallList(1)
    "), @r#"
    context 1 of group 1, on thread 0, unit 3
      Texture { unit: 3, target: GL_TEXTURE_2D } = texture 1
    group 1
      texture 1 GL_TEXTURE_2D
        level 0 face 0: GL_R8 [2, 1, 1], 0 samples
        level 1 face 0: GL_R8 [1, 1, 1], 0 samples
      display list 1
      display list 266
    "#);
}

#[test]
fn an_endless_list_is_given_up() {
    assert_snapshot!(check("
        context 1
        current 1
        glNewList(1, GL_COMPILE)
        glCallList(1)
        glCallList(1)
        glEndList()
        glCallList(1)
    "), @r#"
    context 1 of group 1, on thread 0
    group 1
      display list 1
    EndlessList at call 6
    "#);
}

#[test]
fn popping_restores_bindings() {
    assert_snapshot!(check("
        context 1
        current 1
        glBindTexture(GL_TEXTURE_2D, 1)
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glNormalPointer(GL_SHORT, 6, 0)
        glPushAttrib(GL_TEXTURE_BIT)
        glPushClientAttrib(GL_CLIENT_ALL_ATTRIB_BITS)
        glBindTexture(GL_TEXTURE_2D, 2)
        glActiveTexture(GL_TEXTURE1)
        glBindTexture(GL_TEXTURE_2D, 2)
        glBindBuffer(GL_ARRAY_BUFFER, 2)
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 2)
        glNormalPointer(GL_FLOAT, 0, 64)
        glPopClientAttrib()
        glPopAttrib()
    "), @r#"
    context 1 of group 1, on thread 0
      Texture { unit: 0, target: GL_TEXTURE_2D } = texture 1
      Buffer { target: GL_ARRAY_BUFFER } = buffer 1
      vertex array 0
        FixedArray { array: GL_NORMAL_ARRAY, unit: 0 } = buffer 1
        FixedArray { array: GL_NORMAL_ARRAY, unit: 0 }: 3 GL_SHORT Float at 0 by 6
    group 1
      buffer 1
      buffer 2
      texture 1 GL_TEXTURE_2D
      texture 2 GL_TEXTURE_2D
    "#);
}
