//! Which values each command sets. Only canonical commands appear here.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::arguments::{cell, convert, numbers};
use super::row::{Kind, Of, Row};
use super::{Cell, Settings, lighting};
use crate::calls::Handler;
use crate::current::Current;

pub const FACTORS: [u32; 4] = [GL_BLEND_SRC_RGB, GL_BLEND_DST_RGB, GL_BLEND_SRC_ALPHA, GL_BLEND_DST_ALPHA];
pub const EQUATIONS: [u32; 2] = [GL_BLEND_EQUATION_RGB, GL_BLEND_EQUATION_ALPHA];
pub const OFFSET: [u32; 3] = [GL_POLYGON_OFFSET_FACTOR, GL_POLYGON_OFFSET_UNITS, GL_POLYGON_OFFSET_CLAMP];

/// For the front and for the back.
type Faces = [&'static [u32]; 2];
pub const STENCIL_TEST: Faces = [
    &[GL_STENCIL_FUNC, GL_STENCIL_REF, GL_STENCIL_VALUE_MASK],
    &[GL_STENCIL_BACK_FUNC, GL_STENCIL_BACK_REF, GL_STENCIL_BACK_VALUE_MASK],
];
pub const STENCIL_OPERATIONS: Faces = [
    &[GL_STENCIL_FAIL, GL_STENCIL_PASS_DEPTH_FAIL, GL_STENCIL_PASS_DEPTH_PASS],
    &[GL_STENCIL_BACK_FAIL, GL_STENCIL_BACK_PASS_DEPTH_FAIL, GL_STENCIL_BACK_PASS_DEPTH_PASS],
];
pub const STENCIL_MASK: Faces = [&[GL_STENCIL_WRITEMASK], &[GL_STENCIL_BACK_WRITEMASK]];

pub fn route(cmd: Cmd) -> Option<Handler> {
    pipeline(cmd).or_else(|| fixed_function(cmd))
}

fn pipeline(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glEnable => |gl, call| switch(gl, call.arg(0), None, true),
        Cmd::glDisable => |gl, call| switch(gl, call.arg(0), None, false),
        Cmd::glEnablei => |gl, call| switch(gl, call.arg(0), Some(call.arg(1)), true),
        Cmd::glDisablei => |gl, call| switch(gl, call.arg(0), Some(call.arg(1)), false),
        Cmd::glViewport => |gl, call| set(gl, call, &[GL_VIEWPORT]),
        Cmd::glViewportIndexedf | Cmd::glViewportIndexedfv => |gl, call| indexed(gl, call, &[GL_VIEWPORT]),
        Cmd::glViewportArrayv => |gl, call| array(gl, call, GL_VIEWPORT),
        Cmd::glScissor => |gl, call| set(gl, call, &[GL_SCISSOR_BOX]),
        Cmd::glScissorIndexed | Cmd::glScissorIndexedv => |gl, call| indexed(gl, call, &[GL_SCISSOR_BOX]),
        Cmd::glScissorArrayv => |gl, call| array(gl, call, GL_SCISSOR_BOX),
        Cmd::glDepthRange | Cmd::glDepthRangef | Cmd::glDepthRangex => |gl, call| set(gl, call, &[GL_DEPTH_RANGE]),
        Cmd::glDepthRangeIndexed | Cmd::glDepthRangeIndexedfOES | Cmd::glDepthRangeIndexedfNV => {
            |gl, call| indexed(gl, call, &[GL_DEPTH_RANGE])
        }
        Cmd::glDepthRangeArrayv | Cmd::glDepthRangeArrayfvOES | Cmd::glDepthRangeArrayfvNV => {
            |gl, call| array(gl, call, GL_DEPTH_RANGE)
        }
        Cmd::glClipControl => |gl, call| set(gl, call, &[GL_CLIP_ORIGIN, GL_CLIP_DEPTH_MODE]),
        Cmd::glBlendFunc => |gl, call| FACTORS.chunks(2).for_each(|pair| set(gl, call, pair)),
        Cmd::glBlendFunci => |gl, call| FACTORS.chunks(2).for_each(|pair| indexed(gl, call, pair)),
        Cmd::glBlendFuncSeparate => |gl, call| set(gl, call, &FACTORS),
        Cmd::glBlendFuncSeparatei => |gl, call| indexed(gl, call, &FACTORS),
        Cmd::glBlendEquation => |gl, call| EQUATIONS.chunks(1).for_each(|one| set(gl, call, one)),
        Cmd::glBlendEquationi => |gl, call| EQUATIONS.chunks(1).for_each(|one| indexed(gl, call, one)),
        Cmd::glBlendEquationSeparate => |gl, call| set(gl, call, &EQUATIONS),
        Cmd::glBlendEquationSeparatei => |gl, call| indexed(gl, call, &EQUATIONS),
        Cmd::glBlendColor | Cmd::glBlendColorxOES => |gl, call| set(gl, call, &[GL_BLEND_COLOR]),
        Cmd::glColorMask => |gl, call| set(gl, call, &[GL_COLOR_WRITEMASK]),
        Cmd::glColorMaski => |gl, call| indexed(gl, call, &[GL_COLOR_WRITEMASK]),
        Cmd::glClearColor | Cmd::glClearColorx => |gl, call| set(gl, call, &[GL_COLOR_CLEAR_VALUE]),
        Cmd::glClearColorIiEXT | Cmd::glClearColorIuiEXT => {
            |gl, _| gl.context.settings.forget(&[GL_COLOR_CLEAR_VALUE], "it was given as integers")
        }
        Cmd::glLogicOp => |gl, call| set(gl, call, &[GL_LOGIC_OP_MODE]),
        Cmd::glClampColor => |gl, call| named(gl, call, |row| row.name.starts_with("GL_CLAMP_")),
        Cmd::glDepthFunc => |gl, call| set(gl, call, &[GL_DEPTH_FUNC]),
        Cmd::glDepthMask => |gl, call| set(gl, call, &[GL_DEPTH_WRITEMASK]),
        Cmd::glDepthBoundsEXT => |gl, call| set(gl, call, &[GL_DEPTH_BOUNDS_EXT]),
        Cmd::glClearDepth | Cmd::glClearDepthf | Cmd::glClearDepthx => {
            |gl, call| set(gl, call, &[GL_DEPTH_CLEAR_VALUE])
        }
        Cmd::glClearStencil => |gl, call| set(gl, call, &[GL_STENCIL_CLEAR_VALUE]),
        Cmd::glActiveStencilFaceEXT => |gl, call| set(gl, call, &[GL_ACTIVE_STENCIL_FACE_EXT]),
        Cmd::glStencilFunc => |gl, call| stencil(gl, call, STENCIL_TEST),
        Cmd::glStencilFuncSeparate => |gl, call| separate_stencil(gl, call, STENCIL_TEST),
        Cmd::glStencilOp => |gl, call| stencil(gl, call, STENCIL_OPERATIONS),
        Cmd::glStencilOpSeparate => |gl, call| separate_stencil(gl, call, STENCIL_OPERATIONS),
        Cmd::glStencilMask => |gl, call| stencil(gl, call, STENCIL_MASK),
        Cmd::glStencilMaskSeparate => |gl, call| separate_stencil(gl, call, STENCIL_MASK),
        Cmd::glCullFace => |gl, call| set(gl, call, &[GL_CULL_FACE_MODE]),
        Cmd::glFrontFace => |gl, call| set(gl, call, &[GL_FRONT_FACE]),
        Cmd::glPolygonMode => polygon_mode,
        Cmd::glPolygonOffset | Cmd::glPolygonOffsetx => polygon_offset,
        Cmd::glPolygonOffsetClamp => |gl, call| set(gl, call, &OFFSET),
        Cmd::glPolygonOffsetEXT => |gl, _| gl.context.settings.forget(&OFFSET, "the driver scales the bias"),
        Cmd::glLineWidth | Cmd::glLineWidthx => |gl, call| set(gl, call, &[GL_LINE_WIDTH]),
        Cmd::glPointSize | Cmd::glPointSizex => |gl, call| set(gl, call, &[GL_POINT_SIZE]),
        Cmd::glPointParameterf
        | Cmd::glPointParameterfv
        | Cmd::glPointParameteri
        | Cmd::glPointParameteriv
        | Cmd::glPointParameterx
        | Cmd::glPointParameterxv => |gl, call| named(gl, call, |row| row.section == "points"),
        Cmd::glSampleCoverage | Cmd::glSampleCoveragex => {
            |gl, call| set(gl, call, &[GL_SAMPLE_COVERAGE_VALUE, GL_SAMPLE_COVERAGE_INVERT])
        }
        Cmd::glSampleMaski => |gl, call| indexed(gl, call, &[GL_SAMPLE_MASK_VALUE]),
        Cmd::glMinSampleShading => |gl, call| set(gl, call, &[GL_MIN_SAMPLE_SHADING_VALUE]),
        Cmd::glPrimitiveRestartIndex | Cmd::glPrimitiveRestartIndexNV => {
            |gl, call| set(gl, call, &[GL_PRIMITIVE_RESTART_INDEX])
        }
        Cmd::glProvokingVertex => |gl, call| set(gl, call, &[GL_PROVOKING_VERTEX]),
        Cmd::glPatchParameteri | Cmd::glPatchParameterfv => {
            |gl, call| named(gl, call, |row| row.name.starts_with("GL_PATCH_"))
        }
        Cmd::glHint => |gl, call| named(gl, call, |row| row.section == "hints"),
        Cmd::glPixelStorei | Cmd::glPixelStoref => |gl, call| named(gl, call, |row| row.section == "pixel store"),
        _ => return None,
    })
}

fn fixed_function(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glAlphaFunc | Cmd::glAlphaFuncx => |gl, call| set(gl, call, &[GL_ALPHA_TEST_FUNC, GL_ALPHA_TEST_REF]),
        Cmd::glShadeModel => |gl, call| set(gl, call, &[GL_SHADE_MODEL]),
        Cmd::glRenderMode => |gl, call| set(gl, call, &[GL_RENDER_MODE]),
        Cmd::glClearAccum | Cmd::glClearAccumxOES => |gl, call| set(gl, call, &[GL_ACCUM_CLEAR_VALUE]),
        Cmd::glClearIndex => |gl, call| set(gl, call, &[GL_INDEX_CLEAR_VALUE]),
        Cmd::glIndexMask => |gl, call| set(gl, call, &[GL_INDEX_WRITEMASK]),
        Cmd::glLineStipple => line_stipple,
        Cmd::glPolygonStipple => |gl, _| polygon_stipple(gl),
        Cmd::glPixelZoom | Cmd::glPixelZoomxOES => |gl, call| set(gl, call, &[GL_ZOOM_X, GL_ZOOM_Y]),
        Cmd::glPixelTransferf | Cmd::glPixelTransferi | Cmd::glPixelTransferxOES => {
            |gl, call| named(gl, call, |row| row.section == "pixel transfer")
        }
        Cmd::glPixelMapfv | Cmd::glPixelMapuiv | Cmd::glPixelMapusv => pixel_map,
        Cmd::glMapGrid1f | Cmd::glMapGrid1d => |gl, call| set(gl, call, &[GL_MAP1_GRID_SEGMENTS, GL_MAP1_GRID_DOMAIN]),
        Cmd::glMapGrid2f | Cmd::glMapGrid2d => grid,
        Cmd::glFogf | Cmd::glFogfv | Cmd::glFogi | Cmd::glFogiv | Cmd::glFogx | Cmd::glFogxv => {
            |gl, call| named(gl, call, |row| row.section == "fog")
        }
        Cmd::glLightModelf
        | Cmd::glLightModelfv
        | Cmd::glLightModeli
        | Cmd::glLightModeliv
        | Cmd::glLightModelx
        | Cmd::glLightModelxv => |gl, call| named(gl, call, |row| row.name.starts_with("GL_LIGHT_MODEL_")),
        Cmd::glLightf | Cmd::glLightfv | Cmd::glLighti | Cmd::glLightiv | Cmd::glLightx | Cmd::glLightxv => {
            lighting::light
        }
        Cmd::glMaterialf
        | Cmd::glMaterialfv
        | Cmd::glMateriali
        | Cmd::glMaterialiv
        | Cmd::glMaterialx
        | Cmd::glMaterialxv => lighting::material,
        Cmd::glColorMaterial => |gl, call| {
            lighting::track_color(&mut gl.context.settings);
            set(gl, call, &[GL_COLOR_MATERIAL_FACE, GL_COLOR_MATERIAL_PARAMETER]);
        },
        Cmd::glClipPlane | Cmd::glClipPlanef | Cmd::glClipPlanex => clip_plane,
        Cmd::glTexEnvf | Cmd::glTexEnvfv | Cmd::glTexEnvi | Cmd::glTexEnviv | Cmd::glTexEnvx | Cmd::glTexEnvxv => {
            |gl, call| environment(gl, call, gl.context.active_unit, 0)
        }
        Cmd::glMultiTexEnvfEXT | Cmd::glMultiTexEnvfvEXT | Cmd::glMultiTexEnviEXT | Cmd::glMultiTexEnvivEXT => {
            |gl, call| environment(gl, call, offset(call, 0, GL_TEXTURE0), 1)
        }
        Cmd::glTexGend | Cmd::glTexGendv | Cmd::glTexGenf | Cmd::glTexGenfv | Cmd::glTexGeni | Cmd::glTexGeniv => {
            |gl, call| generation(gl, call, gl.context.active_unit, 0)
        }
        Cmd::glMultiTexGendEXT
        | Cmd::glMultiTexGendvEXT
        | Cmd::glMultiTexGenfEXT
        | Cmd::glMultiTexGenfvEXT
        | Cmd::glMultiTexGeniEXT
        | Cmd::glMultiTexGenivEXT => |gl, call| generation(gl, call, offset(call, 0, GL_TEXTURE0), 1),
        _ => return None,
    })
}

/// The index that an enum of a series stands for. Any other enum gives one that is out of range.
pub fn offset(call: &Call, position: usize, first: u32) -> u32 {
    call.arg::<u32>(position).wrapping_sub(first)
}

/// Deals the numbers out to the rows in order.
fn deal(settings: &mut Settings, cmd: Cmd, pnames: &[u32], index: Option<u32>, mut numbers: &[f64]) {
    for row in pnames.iter().copied().filter_map(Row::plain) {
        settings.put(row, index, convert(row, cmd, numbers));
        numbers = numbers.get(row.initial.len().max(1)..).unwrap_or_default();
    }
}

fn assign(gl: &mut Current, call: &Call, pnames: &[u32], index: Option<u32>, from: usize) {
    let (values, count) = numbers::<4>(call, from);
    deal(&mut gl.context.settings, call.cmd, pnames, index, &values[..count]);
}

pub fn set(gl: &mut Current, call: &Call, pnames: &[u32]) {
    assign(gl, call, pnames, None, 0);
}

fn indexed(gl: &mut Current, call: &Call, pnames: &[u32]) {
    assign(gl, call, pnames, Some(call.arg(0)), 1);
}

fn array(gl: &mut Current, call: &Call, pname: u32) {
    let (values, count) = numbers::<64>(call, 2);
    let each = values[..count].chunks_exact(glreel_gl_api::pname::count(pname));
    for (values, at) in each.zip(0..call.arg::<u32>(1)) {
        deal(&mut gl.context.settings, call.cmd, &[pname], Some(call.arg::<u32>(0).saturating_add(at)), values);
    }
}

/// The first argument names the value. A listed call may name one that its command does not accept.
fn named(gl: &mut Current, call: &Call, accepts: fn(&Row) -> bool) {
    if let Some(row) = Row::plain(call.arg(0)).filter(|row| row.kind != Kind::Switch && accepts(row)) {
        gl.context.settings.put(row, None, cell(row, call, 1));
    }
}

fn switch(gl: &mut Current, pname: u32, index: Option<u32>, on: bool) {
    crate::calls::vertex_arrays::enable_as_capability(gl, pname, on);
    let Some(row) = Row::plain(pname).filter(|row| row.kind == Kind::Switch) else { return };
    if pname == GL_COLOR_MATERIAL {
        lighting::track_color(&mut gl.context.settings);
    }
    let index = index.or((row.of == Of::Unit).then_some(gl.context.active_unit));
    gl.context.settings.put(row, index, Cell::Known([on.into(), 0.0, 0.0, 0.0]));
}

fn stencil(gl: &mut Current, call: &Call, [front, back]: Faces) {
    let is_two_sided_back = gl.context.settings.word(GL_ACTIVE_STENCIL_FACE_EXT) == GL_BACK;
    assign(gl, call, front, Some(is_two_sided_back.into()), 0);
    if !is_two_sided_back {
        set(gl, call, back);
    }
}

fn separate_stencil(gl: &mut Current, call: &Call, faces: Faces) {
    for face in lighting::faces(call.arg(0)) {
        assign(gl, call, faces[face as usize], Some(0), 1);
    }
}

fn polygon_mode(gl: &mut Current, call: &Call) {
    let settings = &mut gl.context.settings;
    if let Some(row) = Row::plain(GL_POLYGON_MODE)
        && let Cell::Known(mut modes) = settings.get(row, 0)
    {
        lighting::faces(call.arg(0)).for_each(|face| modes[face as usize] = call.arg::<u32>(1).into());
        settings.put(row, None, Cell::Known(modes));
    }
}

/// It also sets the clamp to 0.
fn polygon_offset(gl: &mut Current, call: &Call) {
    deal(&mut gl.context.settings, call.cmd, &OFFSET, None, &numbers::<3>(call, 0).0);
}

fn line_stipple(gl: &mut Current, call: &Call) {
    let values = [call.arg::<i32>(0).clamp(1, 256).into(), call.arg::<u16>(1).into()];
    deal(&mut gl.context.settings, call.cmd, &[GL_LINE_STIPPLE_REPEAT, GL_LINE_STIPPLE_PATTERN], None, &values);
}

fn polygon_stipple(gl: &mut Current) {
    if let Some(row) = Row::find(Of::Pattern, GL_POLYGON_STIPPLE) {
        gl.context.settings.put(row, None, Cell::Unknown("the model reads no pixels"));
    }
}

fn pixel_map(gl: &mut Current, call: &Call) {
    if let map @ 0..10 = offset(call, 0, GL_PIXEL_MAP_I_TO_I) {
        assign(gl, call, &[GL_PIXEL_MAP_I_TO_I_SIZE + map], None, 1);
    }
}

fn grid(gl: &mut Current, call: &Call) {
    let ([un, u1, u2, vn, v1, v2], _) = numbers(call, 0);
    let pnames = [GL_MAP2_GRID_SEGMENTS, GL_MAP2_GRID_DOMAIN];
    deal(&mut gl.context.settings, call.cmd, &pnames, None, &[un, vn, u1, u2, v1, v2]);
}

fn clip_plane(gl: &mut Current, call: &Call) {
    let settings = &mut gl.context.settings;
    if let Some(row) = Row::find(Of::Plane, GL_CLIP_PLANE0) {
        settings.put(row, Some(offset(call, 0, GL_CLIP_PLANE0)), settings.matrices.eye_plane(cell(row, call, 1)));
    }
}

fn environment(gl: &mut Current, call: &Call, unit: u32, at: usize) {
    if let Some(row) = Row::find(Of::Environment(call.arg(at)), call.arg(at + 1)) {
        gl.context.settings.put(row, Some(unit), cell(row, call, at + 2));
    }
}

fn generation(gl: &mut Current, call: &Call, unit: u32, at: usize) {
    let settings = &mut gl.context.settings;
    if let (Some(row), coordinate @ 0..4) = (Row::find(Of::Coordinate, call.arg(at + 1)), offset(call, at, GL_S)) {
        let given = cell(row, call, at + 2);
        let value = if row.pname == GL_EYE_PLANE { settings.matrices.eye_plane(given) } else { given };
        settings.put(row, Some(unit.saturating_mul(4).saturating_add(coordinate)), value);
    }
}
