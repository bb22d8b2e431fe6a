//! Which command sets each row: the inverse of `calls::settings`.

use glreel_gl_api::{Cmd, enums::*};
use glreel_stream::{compose::Arg, compose::Composer, emit};

use super::{SettingsWriter, put_word};
use crate::settings::groups::{GROUPS, STENCIL_MASK, STENCIL_OPERATIONS, STENCIL_TEST};
use crate::settings::row::{Cell, Kind, Of, Row};
use crate::settings::{Cells, Settings};

fn rows(pnames: &[u32]) -> impl Iterator<Item = &'static Row> {
    pnames.iter().copied().filter_map(Row::plain)
}

/// The numbers of some rows in a row, unless one is unknown.
fn values(pnames: &[u32], cell: impl Fn(&Row) -> Cell) -> Option<Vec<f64>> {
    let mut all = Vec::new();
    for row in rows(pnames) {
        let Cell::Known(values) = cell(row) else { return None };
        all.extend(&values[..row.count()]);
    }
    Some(all)
}

/// Numbers that the command has no parameter for are left out, and an array takes the rest.
fn call(out: &mut Composer, cmd: Cmd, first: &[u32], values: &[f64]) {
    let mut numbers = first.iter().copied().map(f64::from).chain(values.iter().copied());
    let args = cmd.info().params.iter().map(|param| match param.is_pointer() {
        true => Arg::array(numbers.by_ref()),
        false => numbers.next().unwrap_or(0.0).into(),
    });
    out.call(cmd, &args.collect::<Vec<_>>());
}

impl SettingsWriter<'_> {
    fn differs(&self, wanted: &Settings, pnames: &[u32], index: u32) -> bool {
        rows(pnames).any(|row| wanted.given(row, index) != self.written.given(row, index))
    }

    /// Uses the oldest command that can set the values, since every context that can have them has that command.
    fn set_group(&self, out: &mut Composer, cmd: Cmd, index: &[u32], pnames: &[u32], values: &[f64]) {
        let (es, is_alike) = (self.caps.es, values[..values.len() / 2] == values[values.len() / 2..]);
        let cmd = match (cmd, values) {
            (Cmd::glEnable | Cmd::glEnablei, &[on]) => {
                let off = if index.is_empty() { Cmd::glDisable } else { Cmd::glDisablei };
                return call(out, if on == 0.0 { off } else { cmd }, &[pnames, index].concat(), &[]);
            }
            (Cmd::glPolygonMode, _) if is_alike => return call(out, cmd, &[GL_FRONT_AND_BACK], values),
            (Cmd::glPolygonMode, _) => {
                call(out, cmd, &[GL_FRONT], values);
                return call(out, cmd, &[GL_BACK], &values[1..]);
            }
            (Cmd::glMapGrid2f, &[un, vn, u1, u2, v1, v2]) => return call(out, cmd, &[], &[un, u1, u2, vn, v1, v2]),
            (Cmd::glBlendFuncSeparate, _) if is_alike => Cmd::glBlendFunc,
            (Cmd::glBlendFuncSeparatei, _) if is_alike => Cmd::glBlendFunci,
            (Cmd::glBlendEquationSeparate, _) if is_alike => Cmd::glBlendEquation,
            (Cmd::glBlendEquationSeparatei, _) if is_alike => Cmd::glBlendEquationi,
            (Cmd::glPolygonOffsetClamp, [.., 0.0]) => Cmd::glPolygonOffset,
            (Cmd::glDepthRange, _) if es => Cmd::glDepthRangef,
            (Cmd::glDepthRangeIndexed, _) if es => Cmd::glDepthRangeIndexedfOES,
            (Cmd::glClearDepth, _) if es => Cmd::glClearDepthf,
            (Cmd::glPrimitiveRestartIndex, _) if self.caps.spelling(cmd).is_none() => Cmd::glPrimitiveRestartIndexNV,
            _ => cmd,
        };
        call(out, cmd, index, values);
    }

    pub(super) fn grouped(&self, out: &mut Composer, wanted: &Settings) {
        let cells = |settings: &Settings, row: &Row| settings.rows.get(row.position).cloned().unwrap_or_default();
        for &(cmd, indexed, pnames) in GROUPS {
            if rows(pnames).all(|row| cells(wanted, row) == cells(&self.written, row)) {
                continue;
            }
            let common = |row: &Row| match cells(wanted, row) {
                Cells { all, .. } if indexed.is_some() => all.unwrap_or(wanted.initial(row, 0)),
                _ => wanted.get(row, 0),
            };
            values(pnames, common).into_iter().for_each(|values| self.set_group(out, cmd, &[], pnames, &values));
            let Some((indexed, first)) = indexed.zip(rows(pnames).next()) else { continue };
            for (index, _) in (0..).zip(cells(wanted, first).indexed).filter(|(_, cell)| cell.is_some()) {
                if let Some(values) = values(pnames, |row| wanted.get(row, index)) {
                    self.set_group(out, indexed, &[index], pnames, &values);
                }
            }
        }
    }

    fn select_stencil_face(&mut self, out: &mut Composer, face: u32) {
        if self.written.word(GL_ACTIVE_STENCIL_FACE_EXT) != face {
            emit!(out, glActiveStencilFaceEXT(face));
            put_word(&mut self.written, GL_ACTIVE_STENCIL_FACE_EXT, face);
        }
    }

    pub(super) fn stencil(&mut self, out: &mut Composer, wanted: &Settings) {
        for (both, separate, [front, back]) in [
            (Cmd::glStencilFunc, Cmd::glStencilFuncSeparate, STENCIL_TEST),
            (Cmd::glStencilOp, Cmd::glStencilOpSeparate, STENCIL_OPERATIONS),
            (Cmd::glStencilMask, Cmd::glStencilMaskSeparate, STENCIL_MASK),
        ] {
            let of = |pnames, index| values(pnames, |row| wanted.get(row, index));
            if self.differs(wanted, front, 0) || self.differs(wanted, back, 0) {
                self.select_stencil_face(out, GL_FRONT);
                match (of(front, 0), of(back, 0)) {
                    (Some(front), Some(back)) if front == back => call(out, both, &[], &front),
                    (front, back) => {
                        front.into_iter().for_each(|values| call(out, separate, &[GL_FRONT], &values));
                        back.into_iter().for_each(|values| call(out, separate, &[GL_BACK], &values));
                    }
                }
            }
            if let Some(values) = of(front, 1).filter(|_| self.differs(wanted, front, 1)) {
                self.select_stencil_face(out, GL_BACK);
                call(out, both, &[], &values);
            }
        }
    }

    /// Sets each instance of a row that has a command to itself.
    pub(super) fn single(&mut self, out: &mut Composer, row: &Row, wanted: &Settings) {
        for index in 0..row.of.capacity() {
            let cell = wanted.get(row, index);
            let (Cell::Known(values) | Cell::Typed(_, values)) = cell else { continue };
            if wanted.given(row, index) == self.written.given(row, index) {
                continue;
            }
            let (pname, es) = (row.pname, self.caps.es);
            let switch = if values[0] == 0.0 { Cmd::glDisable } else { Cmd::glEnable };
            let (cmd, first, unit): (_, &[u32], _) = match (row.of, cell) {
                (Of::Context, _) if row.kind == Kind::Switch => (switch, &[pname], None),
                (Of::Unit, _) if row.kind == Kind::Switch => (switch, &[pname], Some(index)),
                (Of::Unit, _) => (Cmd::glMultiTexCoord4f, &[GL_TEXTURE0 + index], None),
                (Of::Context, _) => match row.setter() {
                    Some(cmd) => (cmd, &[pname], None),
                    None => continue,
                },
                (Of::MaskWord, _) => (Cmd::glSampleMaski, &[index], None),
                (Of::Attribute, Cell::Typed(Cmd::glGetVertexAttribIiv, _)) => (Cmd::glVertexAttribI4i, &[index], None),
                (Of::Attribute, Cell::Typed(Cmd::glGetVertexAttribIuiv, _)) => {
                    (Cmd::glVertexAttribI4ui, &[index], None)
                }
                (Of::Attribute, Cell::Typed(..)) => (Cmd::glVertexAttribL4d, &[index], None),
                (Of::Attribute, _) => (Cmd::glVertexAttrib4f, &[index], None),
                (Of::Environment(target), _) => (Cmd::glTexEnvfv, &[target, pname], Some(index)),
                (Of::Coordinate, _) => (Cmd::glTexGenfv, &[GL_S + index % 4, pname], Some(index / 4)),
                (Of::Light, _) => (Cmd::glLightfv, &[GL_LIGHT0 + index, pname], None),
                // GLES has no other face.
                (Of::Material, _) if wanted.get(row, 1 - index) == cell => match index {
                    1 if wanted.given(row, 0) != self.written.given(row, 0) => continue,
                    _ => (Cmd::glMaterialfv, &[GL_FRONT_AND_BACK, pname], None),
                },
                (Of::Material, _) => (Cmd::glMaterialfv, &[GL_FRONT + index, pname], None),
                (Of::Plane, _) => (if es { Cmd::glClipPlanef } else { Cmd::glClipPlane }, &[pname + index], None),
                (Of::DrawBuffer | Of::Viewport | Of::StencilFace | Of::Pattern, _) => continue,
            };
            unit.into_iter().for_each(|unit| self.select_unit(out, unit));
            call(out, cmd, first, &values[..row.count()]);
        }
    }
}
