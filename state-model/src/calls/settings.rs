//! Which settings of a context each command changes. Only canonical commands appear here.

use glreel_gl_api::{Cmd, enums::*};
use glreel_stream::Call;

use super::arguments::{cell, convert, numbers};
use super::vertex_arrays;
use crate::current::{Current, Handler, routes};
use crate::settings::groups::*;
use crate::settings::row::{Cell, Kind, Of, Row};
use crate::settings::{Settings, faces, material_rows};

/// Routes the commands of [`GROUPS`], once those that need more than an assignment have their own handlers.
pub fn route_group(cmd: Cmd) -> Option<Handler> {
    set_by(cmd)?;
    Some(|gl, call| {
        if let Some((pnames, is_indexed)) = set_by(call.cmd.canonical()) {
            assign(gl, call, pnames, is_indexed.then(|| call.arg(0)), is_indexed.into());
        }
    })
}

pub fn route(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glEnable => |gl, call| switch(gl, call.arg(0), None, true),
        glDisable => |gl, call| switch(gl, call.arg(0), None, false),
        glEnablei => |gl, call| switch(gl, call.arg(0), Some(call.arg(1)), true),
        glDisablei => |gl, call| switch(gl, call.arg(0), Some(call.arg(1)), false),
        glViewportArrayv => |gl, call| array(gl, call, GL_VIEWPORT),
        glScissorArrayv => |gl, call| array(gl, call, GL_SCISSOR_BOX),
        glDepthRangeArrayv glDepthRangeArrayfvOES glDepthRangeArrayfvNV => |gl, call| array(gl, call, GL_DEPTH_RANGE),
        glBlendFunc => |gl, call| FACTORS.chunks(2).for_each(|pair| set(gl, call, pair)),
        glBlendFunci => |gl, call| FACTORS.chunks(2).for_each(|pair| indexed(gl, call, pair)),
        glBlendEquation => |gl, call| EQUATIONS.chunks(1).for_each(|one| set(gl, call, one)),
        glBlendEquationi => |gl, call| EQUATIONS.chunks(1).for_each(|one| indexed(gl, call, one)),
        glClearColorIiEXT glClearColorIuiEXT
            => |gl, _| gl.context.settings.forget(&[GL_COLOR_CLEAR_VALUE], "it was given as integers"),
        glClampColor => |gl, call| named(gl, call, Cmd::glClampColor),
        glStencilFunc => |gl, call| stencil(gl, call, STENCIL_TEST),
        glStencilFuncSeparate => |gl, call| separate_stencil(gl, call, STENCIL_TEST),
        glStencilOp => |gl, call| stencil(gl, call, STENCIL_OPERATIONS),
        glStencilOpSeparate => |gl, call| separate_stencil(gl, call, STENCIL_OPERATIONS),
        glStencilMask => |gl, call| stencil(gl, call, STENCIL_MASK),
        glStencilMaskSeparate => |gl, call| separate_stencil(gl, call, STENCIL_MASK),
        glPolygonMode => polygon_mode,
        glPolygonOffset glPolygonOffsetx => polygon_offset,
        glPolygonOffsetEXT => |gl, _| gl.context.settings.forget(&OFFSET, "the driver scales the bias"),
        glPointParameterf glPointParameterfv glPointParameteri glPointParameteriv glPointParameterx glPointParameterxv
            => |gl, call| named(gl, call, Cmd::glPointParameterfv),
        glSampleMaski => |gl, call| indexed(gl, call, &[GL_SAMPLE_MASK_VALUE]),
        glPatchParameteri glPatchParameterfv => |gl, call| named(gl, call, call.cmd.canonical()),
        glHint => |gl, call| named(gl, call, Cmd::glHint),
        glPixelStorei glPixelStoref => |gl, call| named(gl, call, Cmd::glPixelStorei),
        glRenderMode => |gl, call| set(gl, call, &[GL_RENDER_MODE]),
        glLineStipple => line_stipple,
        glPolygonStipple => |gl, _| polygon_stipple(gl),
        glPixelTransferf glPixelTransferi glPixelTransferxOES => |gl, call| named(gl, call, Cmd::glPixelTransferf),
        glPixelMapfv glPixelMapuiv glPixelMapusv => pixel_map,
        glMapGrid2f glMapGrid2d => grid,
        glFogf glFogfv glFogi glFogiv glFogx glFogxv => |gl, call| named(gl, call, Cmd::glFogfv),
        glLightModelf glLightModelfv glLightModeli glLightModeliv glLightModelx glLightModelxv
            => |gl, call| named(gl, call, Cmd::glLightModelfv),
        glLightf glLightfv glLighti glLightiv glLightx glLightxv => light,
        glMaterialf glMaterialfv glMateriali glMaterialiv glMaterialx glMaterialxv => material,
        glColorMaterial => color_material,
        glClipPlane glClipPlanef glClipPlanex => clip_plane,
        glTexEnvf glTexEnvfv glTexEnvi glTexEnviv glTexEnvx glTexEnvxv
            => |gl, call| environment(gl, call, gl.context.active_unit, 0),
        glMultiTexEnvfEXT glMultiTexEnvfvEXT glMultiTexEnviEXT glMultiTexEnvivEXT
            => |gl, call| environment(gl, call, offset(call, 0, GL_TEXTURE0), 1),
        glTexGend glTexGendv glTexGenf glTexGenfv glTexGeni glTexGeniv
            => |gl, call| generation(gl, call, gl.context.active_unit, 0),
        glMultiTexGendEXT glMultiTexGendvEXT glMultiTexGenfEXT glMultiTexGenfvEXT glMultiTexGeniEXT glMultiTexGenivEXT
            => |gl, call| generation(gl, call, offset(call, 0, GL_TEXTURE0), 1),
    }
}

/// The index that an enum of a series stands for. Any other enum gives one that is out of range.
fn offset(call: &Call, position: usize, first: u32) -> u32 {
    call.arg::<u32>(position).wrapping_sub(first)
}

/// Gives the numbers to the rows in order.
fn spread(settings: &mut Settings, cmd: Cmd, pnames: &[u32], index: Option<u32>, mut numbers: &[f64]) {
    for row in pnames.iter().copied().filter_map(Row::plain) {
        settings.put(row, index, convert(row, cmd, numbers));
        numbers = numbers.get(row.initial.len().max(1)..).unwrap_or_default();
    }
}

fn assign(gl: &mut Current, call: &Call, pnames: &[u32], index: Option<u32>, from: usize) {
    let (values, count) = numbers::<4>(call, from);
    spread(&mut gl.context.settings, call.cmd, pnames, index, &values[..count]);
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
        spread(&mut gl.context.settings, call.cmd, &[pname], Some(call.arg::<u32>(0).saturating_add(at)), values);
    }
}

/// The first argument names the value. A listed call may name one that its command does not accept.
fn named(gl: &mut Current, call: &Call, setter: Cmd) {
    if let Some(row) = Row::plain(call.arg(0)).filter(|row| row.setter() == Some(setter)) {
        gl.context.settings.put(row, None, cell(row, call, 1));
    }
}

fn switch(gl: &mut Current, pname: u32, index: Option<u32>, on: bool) {
    vertex_arrays::enable_as_capability(gl, pname, on);
    let Some(row) = Row::plain(pname).filter(|row| row.kind == Kind::Switch) else { return };
    if pname == GL_COLOR_MATERIAL {
        gl.context.settings.track_color();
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

fn separate_stencil(gl: &mut Current, call: &Call, rows: Faces) {
    for face in faces(call.arg(0)) {
        assign(gl, call, rows[face as usize], Some(0), 1);
    }
}

fn polygon_mode(gl: &mut Current, call: &Call) {
    let settings = &mut gl.context.settings;
    if let Some(row) = Row::plain(GL_POLYGON_MODE)
        && let Cell::Known(mut modes) = settings.get(row, 0)
    {
        faces(call.arg(0)).for_each(|face| modes[face as usize] = call.arg::<u32>(1).into());
        settings.put(row, None, Cell::Known(modes));
    }
}

/// `glPolygonOffset` also sets the clamp to 0.
fn polygon_offset(gl: &mut Current, call: &Call) {
    spread(&mut gl.context.settings, call.cmd, &OFFSET, None, &numbers::<3>(call, 0).0);
}

fn line_stipple(gl: &mut Current, call: &Call) {
    let values = [call.arg::<i32>(0).clamp(1, 256).into(), call.arg::<u16>(1).into()];
    spread(&mut gl.context.settings, call.cmd, &[GL_LINE_STIPPLE_REPEAT, GL_LINE_STIPPLE_PATTERN], None, &values);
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
    spread(&mut gl.context.settings, call.cmd, &pnames, None, &[un, vn, u1, u2, v1, v2]);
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

fn light(gl: &mut Current, call: &Call) {
    let Some(row) = Row::find(Of::Light, call.arg(1)) else { return };
    let settings = &mut gl.context.settings;
    let value = match cell(row, call, 2) {
        // A direction has 0 for its fourth number, so the translation leaves it alone.
        Cell::Known(vector) if matches!(row.pname, GL_POSITION | GL_SPOT_DIRECTION) => {
            settings.matrices.eye_point(vector)
        }
        other => other,
    };
    settings.put(row, Some(offset(call, 0, GL_LIGHT0)), value);
}

fn material(gl: &mut Current, call: &Call) {
    // After `glBegin`, or in a display list, a call has no error of its own.
    let may_fail_unseen = gl.context.between_begin_and_end || gl.list_depth > 0;
    for row in material_rows(call.arg(1)) {
        let value = cell(row, call, 2);
        if row.pname == GL_SHININESS && !matches!(value, Cell::Known([0.0..=128.0, ..])) && may_fail_unseen {
            return;
        }
        faces(call.arg(0)).for_each(|face| gl.context.settings.put(row, Some(face), value));
    }
}

fn color_material(gl: &mut Current, call: &Call) {
    gl.context.settings.track_color();
    set(gl, call, &[GL_COLOR_MATERIAL_FACE, GL_COLOR_MATERIAL_PARAMETER]);
}
