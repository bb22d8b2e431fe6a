//! Lights and materials (GL 2.1 §2.14).

use std::ops::Range;

use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::arguments::cell;
use super::row::{Of, Row};
use super::setters::offset;
use super::{Cell, Settings};
use crate::current::Current;

/// The front is 0, and the back is 1.
pub fn faces(face: u32) -> Range<u32> {
    match face {
        GL_FRONT => 0..1,
        GL_BACK => 1..2,
        GL_FRONT_AND_BACK => 0..2,
        _ => 0..0,
    }
}

fn material_rows(pname: u32) -> impl Iterator<Item = &'static Row> {
    let pnames = if pname == GL_AMBIENT_AND_DIFFUSE { GL_AMBIENT..=GL_DIFFUSE } else { pname..=pname };
    pnames.filter_map(|pname| Row::find(Of::Material, pname))
}

pub fn light(gl: &mut Current, call: &Call) {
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

pub fn material(gl: &mut Current, call: &Call) {
    for row in material_rows(call.arg(1)) {
        let value = cell(row, call, 2);
        // After `glBegin` a call has no error of its own.
        if row.pname == GL_SHININESS && !matches!(value, Cell::Known([0.0..=128.0, ..])) && may_fail_unseen(gl) {
            return;
        }
        faces(call.arg(0)).for_each(|face| gl.context.settings.put(row, Some(face), value));
    }
}

fn may_fail_unseen(gl: &Current) -> bool {
    gl.context.between_begin_and_end || gl.list_depth > 0
}

/// Copies the current colour to the materials that follow it. To keep `glColor` cheap, this happens only before
/// they are read or stop following.
pub fn track_color(settings: &mut Settings) {
    let Some(color) = Row::plain(GL_CURRENT_COLOR).filter(|_| settings.word(GL_COLOR_MATERIAL) != 0) else { return };
    let color = settings.get(color, 0);
    for row in material_rows(settings.word(GL_COLOR_MATERIAL_PARAMETER)) {
        faces(settings.word(GL_COLOR_MATERIAL_FACE)).for_each(|face| settings.put(row, Some(face), color));
    }
}
