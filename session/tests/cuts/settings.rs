//! The state of a context that is not a binding.

use crate::{check, check_frame};

const TRIANGLE: &str = "
    glClear(GL_COLOR_BUFFER_BIT)
    glBegin(GL_TRIANGLES)
    glVertex2f(-1, -1)
    glVertex2f(1, -1)
    glVertex2f(0, 1)
    glEnd()";

#[test]
fn pipeline_values_come_back() {
    check_frame(&format!(
        "glClearColor(0.1, 0.2, 0.3, 1)
        glEnable(GL_BLEND)
        glDisablei(GL_BLEND, 2)
        glBlendFuncSeparate(GL_ONE, GL_ONE, GL_ZERO, GL_ONE)
        glBlendFunci(1, GL_ZERO, GL_ONE)
        glBlendEquation(GL_MAX)
        glViewportIndexedf(3, 0.5, 1, 2, 3)
        glDepthRange(0.25, 0.5)
        glStencilFuncSeparate(GL_BACK, GL_LESS, 3, 15)
        glStencilMask(7)
        glActiveStencilFaceEXT(GL_BACK)
        glStencilOp(GL_INCR, GL_KEEP, GL_ZERO)
        glPolygonMode(GL_BACK, GL_LINE)
        glPolygonOffset(1, 2)
        glMapGrid2f(2, 0, 3, 4, 5, 6)
        glHint(GL_FOG_HINT, GL_NICEST)
        glFogi(GL_FOG_MODE, GL_LINEAR)
        glPixelStorei(GL_PACK_ALIGNMENT, 2)
        glPixelTransferf(GL_RED_SCALE, 0.5)
        glPointParameteri(GL_POINT_SPRITE_COORD_ORIGIN, GL_LOWER_LEFT)
        glVertexAttribI4i(3, 1, -2, 3, 4)
        glActiveTexture(GL_TEXTURE2)
        glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_ADD)
        glTexGeni(GL_T, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR)
        glEnable(GL_TEXTURE_GEN_T)
        swap 1 {TRIANGLE}"
    ));
}

#[test]
fn lights_and_planes_stay_in_eye_space() {
    check(&format!(
        "glRotatef(30, 0, 1, 1)
        glLightfv(GL_LIGHT0, GL_POSITION, [1, 2, 3, 0])
        glClipPlane(GL_CLIP_PLANE1, [1, 0.5, 0, 0.25])
        glEnable(GL_CLIP_PLANE1)
        glPushMatrix()
        glScalef(0.9, 0.8, 2)
        glEnable(GL_LIGHTING)
        glEnable(GL_LIGHT0)
        glEnable(GL_COLOR_MATERIAL)
        glColor3b(100, 20, 70)
        glDisable(GL_COLOR_MATERIAL)
        glColor3f(0, 1, 0)
        glPopMatrix() {TRIANGLE}"
    ));
}

#[test]
fn a_matrix_with_a_long_history_is_read_even_below_the_top() {
    let turns = "glRotatef(1.7, 0.1, 0.2, 1)\n".repeat(70);
    check_frame(&format!("{turns} glPushMatrix()\n{turns} swap 1\nglPopMatrix() {TRIANGLE}"));
}

#[test]
fn the_attribute_stacks_come_back() {
    check(&format!(
        "glColor3f(1, 0, 0)
        glRasterPos2f(-0.5, -0.5)
        glBindTexture(GL_TEXTURE_2D, 4)
        glPushAttrib(GL_ALL_ATTRIB_BITS)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
        glBindTexture(GL_TEXTURE_2D, 0)
        glColor3f(0, 1, 0)
        glRasterPos2f(5, 5)
        glViewport(1, 1, 4, 4)
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
        glEnableClientState(GL_NORMAL_ARRAY)
        glPushClientAttrib(GL_CLIENT_ALL_ATTRIB_BITS)
        glDisableClientState(GL_NORMAL_ARRAY)
        glPixelStorei(GL_UNPACK_ALIGNMENT, 8)
        glPopClientAttrib()
        glPopAttrib() {TRIANGLE}
        glColor3f(0, 0, 1)
        glBitmap(8, 1, 0, 0, 1, 1, [255])"
    ));
}

#[test]
fn what_the_model_lacks_comes_back() {
    let pattern = ["85"; 128].join(", ");
    check_frame(&format!(
        "glNewList(1, GL_COMPILE)
        glPolygonStipple([{pattern}])
        glMap1f(GL_MAP1_VERTEX_3, 0, 1, 3, 2, [-1, 0.9, 0, 1, 0.9, 0])
        glEndList()
        glCallList(1)
        glEnable(GL_POLYGON_STIPPLE)
        glEnable(GL_MAP1_VERTEX_3)
        glEnable(GL_DEBUG_OUTPUT)
        glPixelMapfv(GL_PIXEL_MAP_R_TO_R, 2, [1, 0])
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 1, -1, \"scene\")
        glLockArraysEXT(0, 3)
        swap 1 {TRIANGLE}
        glMapGrid1f(4, 0, 1)
        glEvalMesh1(GL_LINE, 0, 4)
        glUnlockArraysEXT()
        glPopDebugGroup()"
    ));
}

#[test]
fn the_raster_position_keeps_its_own_colour() {
    check(
        "glColor3f(1, 0, 0)
        glRasterPos2f(-0.5, -0.5)
        glColor3f(0, 1, 0)
        glBitmap(8, 1, 0, 0, 0.5, 1, [255])
        glRasterPos2f(5, 5)
        glBitmap(8, 1, 0, 0, 0, 0, [255])",
    );
}

#[test]
fn gles_takes_its_own_commands() {
    check_frame(
        "context 1 es
        window 1 8x8
        current 1 on 1
        glDepthRangef(0.25, 0.5)
        glClearDepthf(0.5)
        glClearColor(0, 1, 0, 1)
        glVertexAttrib2f(1, 2, 3)
        swap 1
        glClear(GL_COLOR_BUFFER_BIT)",
    );
}
