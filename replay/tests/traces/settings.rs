//! The model's context state agrees with the driver's after a tour of the setters, and after a pop.

use glreel_state_model::Model;
use glreel_stream::script;

use crate::questions::{audit, described, replayer};

/// It ends on a change of state, as Mesa lets attributes that it has not flushed survive a pop.
const SETTERS: &str = "
    glViewportArrayv(1, 2, [1, 2, 3, 4, 5, 6, 7, 8])
    glScissorIndexed(3, 1, 2, 3, 4)
    glDepthRangeIndexed(2, 0.25, 3)
    glEnablei(GL_SCISSOR_TEST, 4)
    glBlendFunci(1, GL_SRC_ALPHA, GL_ONE)
    glBlendEquationSeparatei(2, GL_MIN, GL_MAX)
    glColorMaski(3, 0, 1, 0, 1)
    glBlendColor(2, -1, 0.5, 1)
    glClearColor(2, -1, 0.5, 1)
    glAlphaFunc(GL_LESS, 3)
    glClampColor(GL_CLAMP_FRAGMENT_COLOR, 0)
    glClearAccum(-3, 0.5, 3, 0)
    glClearDepth(-1)
    glStencilFunc(GL_LESS, 999, 15)
    glStencilOpSeparate(GL_BACK, GL_INCR, GL_DECR, GL_INVERT)
    glStencilMaskSeparate(GL_FRONT, 3)
    glPolygonMode(GL_BACK, GL_LINE)
    glPolygonOffset(1, 2)
    glLineStipple(300, 255)
    glPointParameterfv(GL_POINT_DISTANCE_ATTENUATION, [1, 2, 3])
    glSampleCoverage(2, 1)
    glSampleMaski(0, 5)
    glMinSampleShading(0.5)
    glEnable(GL_SAMPLE_SHADING)
    glEnable(GL_PROGRAM_POINT_SIZE)
    glEnable(GL_RASTERIZER_DISCARD)
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS)
    glEnable(GL_FRAMEBUFFER_SRGB)
    glEnable(GL_PRIMITIVE_RESTART)
    glPrimitiveRestartIndex(7)
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION)
    glPatchParameterfv(GL_PATCH_DEFAULT_INNER_LEVEL, [2, 3])
    glClipControl(GL_UPPER_LEFT, GL_ZERO_TO_ONE)
    glHint(GL_FOG_HINT, GL_NICEST)
    glPixelStoref(GL_PACK_ROW_LENGTH, 2.75)
    glPixelTransferf(GL_ALPHA_SCALE, 3)
    glPixelZoom(2, -1)
    glMapGrid2f(2, 3, 4, 5, 6, 7)
    glMatrixOrthoEXT(GL_TEXTURE2, 0, 4, 1, 3, -1, 5)
    glFrustum(-1, 2, -1, 3, 1, 9)
    glRotatef(30, 1, 2, 3)
    glMultTransposeMatrixf([1, 2, 0, 3, 0, 1, 0, 4, 0, 0, 2, 5, 0, 0, 0, 1])
    glLightfv(GL_LIGHT1, GL_POSITION, [1, 2, 3, 1])
    glLightfv(GL_LIGHT1, GL_SPOT_DIRECTION, [1, 2, 3])
    glLightiv(GL_LIGHT1, GL_AMBIENT, [1073741824, 0, 0, 2147483647])
    glLightModeli(GL_LIGHT_MODEL_TWO_SIDE, 5)
    glMaterialfv(GL_BACK, GL_AMBIENT_AND_DIFFUSE, [1, 2, 3, 4])
    glClipPlane(GL_CLIP_PLANE2, [1, 2, 3, 4])
    glEnable(GL_CLIP_PLANE2)
    glMultiTexGenfvEXT(GL_TEXTURE1, GL_R, GL_EYE_PLANE, [4, 3, 2, 1])
    glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_SPHERE_MAP)
    glTexEnvfv(GL_TEXTURE_ENV, GL_TEXTURE_ENV_COLOR, [2, 0.5, 0, 1])
    glTexEnvi(GL_POINT_SPRITE, GL_COORD_REPLACE, 1)
    glEnablei(GL_TEXTURE_3D, 2)
    glFogi(GL_FOG_MODE, GL_LINEAR)
    glEnable(GL_COLOR_SUM)
    glColorMaterial(GL_FRONT, GL_EMISSION)
    glEnable(GL_COLOR_MATERIAL)
    glColor3b(64, -64, 0)
    glSecondaryColor3us(1, 30000, 65535)
    glNormal3s(100, -20000, 0)
    glMultiTexCoord3i(GL_TEXTURE3, 1, 2, 3)
    glFogCoordf(4)
    glEdgeFlag(0)
    glVertexAttrib4Nub(1, 0, 51, 102, 255)
    glVertexAttribI2i(2, -4, 5)
    glVertexAttribL4d(3, 0.1, 2, 3, 4)
    glVertexAttribP4ui(4, GL_INT_2_10_10_10_REV, 1, 2415919871)
    glDisable(GL_COLOR_MATERIAL)
";

fn differences(calls: &str) -> Vec<String> {
    let process =
        script::process(&format!("context 1\nwindow 1 4x1\ncurrent 1 on 1\n{}\n{calls}", described(1, false)));
    let (mut model, mut replayer, mut records) = (Model::new(), replayer(&process), process.records());
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
        replayer.apply(&record).unwrap();
    }
    audit(&model, &replayer).1
}

#[test]
fn each_setter_agrees_with_the_driver() {
    assert_eq!(differences(SETTERS), [""; 0]);
}

/// One at a time, since Mesa 22 forgets what changed once an inner entry is popped.
#[test]
fn each_attribute_group_agrees_with_the_driver() {
    let server = (0..20).chain([29]).map(|bit| ("Attrib", 1 << bit));
    let mut all = Vec::new();
    for (stack, mask) in server.chain([("ClientAttrib", 1), ("ClientAttrib", 2)]) {
        let found = differences(&format!("glPush{stack}({mask}){SETTERS}glPop{stack}()"));
        all.extend(found.into_iter().map(|difference| format!("{stack} {mask:#x}: {difference}")));
    }
    assert!(all.is_empty(), "{all:#?}");
}
