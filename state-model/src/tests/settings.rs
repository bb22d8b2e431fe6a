//! Context state that is not a binding.

use glreel_gl_api::enums::{GL_LEFT, GL_NONE, label};
use insta::assert_snapshot;

use super::run;
use crate::fact::{Fact, Knowledge, Value};
use crate::{Class, Context, ContextId, object::State};

fn facts(trace: &str) -> Vec<Fact> {
    run(trace).contexts().flat_map(Context::settings_facts).collect()
}

fn line(fact: &Fact) -> String {
    let value = match &fact.knowledge {
        Knowledge::Recorded(Value::Floats(values)) => {
            format!("{:?}", values.iter().map(|value| (value * 1e3).round() / 1e3 + 0.0).collect::<Vec<_>>())
        }
        Knowledge::Recorded(Value::Enums(values)) => {
            values.iter().map(|&value| label(value)).collect::<Vec<_>>().join(" ")
        }
        Knowledge::Recorded(Value::Integers(values)) => format!("{values:?}"),
        Knowledge::Recorded(Value::Booleans(values)) => format!("{values:?}"),
        other => format!("{other:?}"),
    };
    format!("{} = {value}\n", fact.key)
}

/// What the calls change in a compatibility context.
fn changes(calls: &str) -> String {
    let facts = facts(&format!("context 1\nwindow 1 64x48\ncurrent 1 on 1\n{calls}"));
    facts.iter().filter(|fact| !fact.is_initial).map(line).collect()
}

#[test]
fn only_the_first_surface_sizes_the_viewport() {
    let facts = facts("context 1\nwindow 1 64x48\nwindow 2 8x8\ncurrent 1\ncurrent 1 on 1\ncurrent 1 on 2");
    let boxes = facts.iter().filter(|fact| ["GL_VIEWPORT", "GL_SCISSOR_BOX"].contains(&&*fact.key.to_string()));
    assert_snapshot!(boxes.map(line).collect::<String>(), @r#"
    GL_VIEWPORT = [0.0, 0.0, 64.0, 48.0]
    GL_SCISSOR_BOX = [0, 0, 64, 48]
    "#);
}

#[test]
fn a_context_has_only_the_state_of_its_api() {
    let has = |context, name| facts(context).iter().any(|fact| fact.key.to_string() == name);
    let in_each = |name| ["context 1", "context 1 core", "context 1 es"].map(|context| has(context, name));
    assert_eq!(in_each("GL_DEPTH_FUNC"), [true, true, true]);
    assert_eq!(in_each("GL_POLYGON_MODE"), [true, true, false]);
    assert_eq!(in_each("GL_MODELVIEW_MATRIX"), [true, false, false]);
    assert_eq!(in_each("GL_CLIP_ORIGIN"), [false, false, false]);
}

#[test]
fn values_are_clamped_indexed_and_two_sided() {
    assert_snapshot!(changes("
        glDepthFunc(GL_NEVER) ! GL_INVALID_OPERATION
        glClearColor(2, -1, 0.5, 1)
        glDepthRange(0.25, 7)
        glScissorArrayv(1, 2, [1, 2, 3, 4, 5, 6, 7, 8])
        glEnablei(GL_BLEND, 1)
        glDisable(GL_BLEND)
        glEnablei(GL_BLEND, 2)
        glStencilFuncSeparate(GL_BACK, GL_LESS, 999, 15)
        glPolygonMode(GL_BACK, GL_LINE)
        glLineStipple(0, 255)
        glAlphaFuncx(GL_GREATER, 32768)
        glActiveTexture(GL_TEXTURE1)
        glEnable(GL_TEXTURE_2D)
        glTexEnvi(GL_TEXTURE_ENV, GL_ALPHA_SCALE, 2)
    "), @r#"
    GL_DEPTH_RANGE = [0.25, 1.0]
    viewport 1 GL_SCISSOR_BOX = [1, 2, 3, 4]
    viewport 2 GL_SCISSOR_BOX = [5, 6, 7, 8]
    draw buffer 2 GL_BLEND = [true]
    GL_COLOR_CLEAR_VALUE = [1.0, 0.0, 0.5, 1.0]
    GL_ALPHA_TEST_FUNC = GL_GREATER
    GL_ALPHA_TEST_REF = [0.5]
    GL_STENCIL_BACK_FUNC = GL_LESS
    GL_STENCIL_BACK_REF = [255]
    GL_STENCIL_BACK_VALUE_MASK = [15]
    GL_POLYGON_MODE = GL_FILL GL_LINE
    GL_LINE_STIPPLE_PATTERN = [255]
    unit 1 GL_TEXTURE_2D = [true]
    unit 1 GL_ALPHA_SCALE = [2.0]
    "#);
}

#[test]
fn lights_and_planes_are_kept_in_eye_space() {
    assert_snapshot!(changes("
        glMatrixFrustumEXT(GL_PROJECTION, -1, 1, -1, 1, 1, 3)
        glPushMatrix()
        glTranslatef(1, 2, 3)
        glRotatef(90, 0, 0, 5)
        glLightfv(GL_LIGHT2, GL_POSITION, [1, 0, 0, 1])
        glLightfv(GL_LIGHT2, GL_SPOT_DIRECTION, [1, 0, 0])
        glClipPlane(GL_CLIP_PLANE1, [1, 0, 0, 0])
        glPopMatrix()
        glScalex(131072, 0, 65536)
        glTexGenfv(GL_T, GL_EYE_PLANE, [1, 0, 0, 0])
    "), @r#"
    GL_CLIP_PLANE1 = [0.0, 1.0, 0.0, -2.0]
    GL_LIGHT2 GL_POSITION = [1.0, 3.0, 3.0, 1.0]
    GL_LIGHT2 GL_SPOT_DIRECTION = [0.0, 1.0, 0.0]
    unit 0 GL_T GL_EYE_PLANE = Unknown("the modelview matrix had no inverse")
    GL_MODELVIEW_MATRIX = [2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    GL_PROJECTION_MATRIX = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -2.0, -1.0, 0.0, 0.0, -3.0, 0.0]
    "#);
}

#[test]
fn a_material_keeps_the_last_color_that_it_followed() {
    assert_snapshot!(changes("
        glColorMaterial(GL_FRONT, GL_DIFFUSE)
        glEnable(GL_COLOR_MATERIAL)
        glColor3ub(255, 0, 51)
        glMaterialfv(GL_FRONT_AND_BACK, GL_DIFFUSE, [0, 1, 0, 1])
        glDisable(GL_COLOR_MATERIAL)
        glColor3f(0, 0, 1)
    "), @r#"
    GL_CURRENT_COLOR = [0.0, 0.0, 1.0, 1.0]
    GL_COLOR_MATERIAL_FACE = GL_FRONT
    GL_COLOR_MATERIAL_PARAMETER = GL_DIFFUSE
    GL_FRONT GL_DIFFUSE = [1.0, 0.0, 0.2, 1.0]
    GL_BACK GL_DIFFUSE = [0.0, 1.0, 0.0, 1.0]
    "#);
}

#[test]
fn popping_restores_only_the_groups_in_the_mask() {
    assert_snapshot!(changes("
        glEnable(GL_FOG)
        glPushAttrib(0x2100)
        glPushClientAttrib(1)
        glDisable(GL_FOG)
        glEnable(GL_CULL_FACE)
        glDepthFunc(GL_ALWAYS)
        glFogf(GL_FOG_END, 9)
        glPixelStorei(GL_PACK_ALIGNMENT, 1)
        glPopClientAttrib()
        glPopAttrib()
    "), @r#"
    GL_FOG = [true]
    GL_FOG_END = [9.0]
    "#);
}

#[test]
fn draws_and_raster_positions_leave_values_unknown() {
    assert_snapshot!(changes("
        glNormal3f(1, 0, 0)
        glColor3f(1, 0, 0)
        glVertexAttribI2i(1, -4, 5)
        glVertexAttribP3ui(2, GL_INT_2_10_10_10_REV, 1, 1023)
        glEnableClientState(GL_COLOR_ARRAY)
        glDrawArrays(GL_POINTS, 0, 1)
        glBitmap(0, 0, 0, 0, 1, 1, NULL)
    "), @r#"
    attribute 1 GL_CURRENT_VERTEX_ATTRIB = [-4, 5, 0, 1]
    attribute 2 GL_CURRENT_VERTEX_ATTRIB = [-0.002, 0.0, 0.0, 1.0]
    GL_CURRENT_COLOR = Unknown("a draw from its array leaves it undefined")
    GL_CURRENT_NORMAL = [1.0, 0.0, 0.0]
    GL_CURRENT_RASTER_POSITION = Unknown("it comes from the vertex pipeline")
    "#);
}

#[test]
fn a_list_takes_effect_when_called_and_keeps_little_of_its_geometry() {
    let primitive = "glBegin(GL_POINTS)\nglNormal3f(0, 1, 0)\nglTexCoord2f(3, 4)\nglNormal3f(1, 0, 0)\nglEnd()\n";
    let list = format!("glNewList(1, GL_COMPILE)\nglShadeModel(GL_FLAT)\n{}glEndList()\n", primitive.repeat(50));
    assert_eq!(changes(&list), "");
    assert_snapshot!(changes(&format!("{list}glCallList(1)\nglNewList(2, GL_COMPILE)")), @r#"
    GL_CURRENT_NORMAL = [1.0, 0.0, 0.0]
    unit 0 GL_CURRENT_TEXTURE_COORDS = [3.0, 4.0, 0.0, 1.0]
    GL_SHADE_MODEL = GL_FLAT
    GL_LIST_INDEX = [2]
    GL_LIST_MODE = GL_COMPILE
    "#);
    let model = run(&format!("context 1\ncurrent 1\n{list}"));
    let state = &model.find(ContextId(1), Class::DisplayList, 1).unwrap().state;
    assert!(matches!(state, State::List(Some(calls)) if calls.len() == 3));
}

#[test]
fn popping_restores_the_selected_buffers() {
    let push = "glDrawBuffer(GL_NONE)\nglReadBuffer(GL_LEFT)\nglPushAttrib(0x4020)";
    let model =
        run(&format!("context 1\ncurrent 1\n{push}\nglDrawBuffer(GL_BACK)\nglReadBuffer(GL_BACK)\nglPopAttrib()"));
    let framebuffer = &model.context(ContextId(1)).unwrap().default_framebuffer;
    assert_eq!((&framebuffer.draw_buffers, framebuffer.read_buffer), (&Some(vec![GL_NONE]), Some(GL_LEFT)));
}
