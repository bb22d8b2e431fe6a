//! The matrix stacks and their arithmetic (GL 2.1 §2.11.2), in single precision as drivers have it.

use std::array::from_fn;

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::arguments::{UNRECORDED, numbers, scale};
use super::steps::Steps;
use super::{Cell, Settings, Vector, setters};
use crate::calls::Handler;
use crate::current::Current;

/// By columns.
pub type Matrix = [f32; 16];
pub const IDENTITY: Matrix = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];

/// Positions of stacks. There are eight each for textures and for assembly programs.
pub const MODELVIEW: u32 = 0;
pub const PROJECTION: u32 = 1;
pub const TEXTURE: u32 = 2;
pub const PROGRAM: u32 = 10;
pub const END: u32 = 18;

const MAX_DEPTH: usize = 1024;

#[derive(Clone)]
struct Stack {
    /// A matrix is `None` if it came from values that the capture lacks.
    levels: Vec<Option<Matrix>>,
    steps: Steps,
}

#[derive(Clone, Default)]
pub struct Stacks(Vec<Stack>);

impl Stacks {
    /// From the bottom up, and never empty.
    pub fn stack(&self, position: u32) -> &[Option<Matrix>] {
        self.0.get(position as usize).map_or(&[Some(IDENTITY)], |stack| &stack.levels)
    }

    /// Of the stacks that a call has changed, by position.
    pub(super) fn steps(&self) -> impl Iterator<Item = (u32, &Steps)> {
        (0..).zip(self.0.iter().map(|stack| &stack.steps)).filter(|(_, steps)| !steps.is_empty())
    }

    fn modelview(&self) -> Option<Matrix> {
        *self.stack(MODELVIEW).last()?
    }

    pub(super) fn eye_point(&self, point: Vector) -> Cell {
        let Some(matrix) = self.modelview() else { return Cell::Unknown(UNRECORDED) };
        Cell::Known(from_fn(|row| (0..4).map(|at| matrix[4 * at + row] * point[at] as f32).sum::<f32>().into()))
    }

    /// The plane times the inverse of the modelview matrix, by Gauss-Jordan elimination.
    pub(super) fn eye_plane(&self, plane: Cell) -> Cell {
        let (Some(matrix), Cell::Known(plane)) = (self.modelview(), plane) else { return Cell::Unknown(UNRECORDED) };
        let mut rows: [[f64; 5]; 4] =
            from_fn(|row| from_fn(|at| if at < 4 { matrix[4 * row + at].into() } else { plane[row] }));
        for at in 0..4 {
            let largest = (at..4).max_by(|&a, &b| rows[a][at].abs().total_cmp(&rows[b][at].abs()));
            rows.swap(at, largest.unwrap_or(at));
            if !rows[at][at].is_normal() {
                return Cell::Unknown("the modelview matrix had no inverse");
            }
            let pivot = rows[at].map(|value| value / rows[at][at]);
            rows = rows.map(|row| from_fn(|column| row[column] - row[at] * pivot[column]));
            rows[at] = pivot;
        }
        Cell::Known(rows.map(|row| row[4]))
    }
}

pub fn route(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glMatrixMode => select,
        Cmd::glPushMatrix | Cmd::glMatrixPushEXT => push,
        Cmd::glPopMatrix | Cmd::glMatrixPopEXT => pop,
        Cmd::glLoadIdentity | Cmd::glMatrixLoadIdentityEXT => {
            |gl, call| load(gl, call, Cmd::glLoadIdentity, |[]| IDENTITY)
        }
        Cmd::glLoadMatrixf
        | Cmd::glLoadMatrixd
        | Cmd::glLoadMatrixx
        | Cmd::glMatrixLoadfEXT
        | Cmd::glMatrixLoaddEXT => |gl, call| load(gl, call, Cmd::glLoadMatrixf, |matrix| matrix),
        Cmd::glLoadTransposeMatrixf
        | Cmd::glLoadTransposeMatrixd
        | Cmd::glLoadTransposeMatrixxOES
        | Cmd::glMatrixLoadTransposefEXT
        | Cmd::glMatrixLoadTransposedEXT => |gl, call| load(gl, call, Cmd::glLoadMatrixf, transpose),
        Cmd::glMultMatrixf
        | Cmd::glMultMatrixd
        | Cmd::glMultMatrixx
        | Cmd::glMatrixMultfEXT
        | Cmd::glMatrixMultdEXT => |gl, call| multiply(gl, call, Cmd::glMultMatrixf, |matrix| matrix),
        Cmd::glMultTransposeMatrixf
        | Cmd::glMultTransposeMatrixd
        | Cmd::glMultTransposeMatrixxOES
        | Cmd::glMatrixMultTransposefEXT
        | Cmd::glMatrixMultTransposedEXT => |gl, call| multiply(gl, call, Cmd::glMultMatrixf, transpose),
        Cmd::glTranslatef
        | Cmd::glTranslated
        | Cmd::glTranslatex
        | Cmd::glMatrixTranslatefEXT
        | Cmd::glMatrixTranslatedEXT => |gl, call| multiply(gl, call, Cmd::glTranslatef, |by| affine([1.0; 3], by)),
        Cmd::glScalef | Cmd::glScaled | Cmd::glScalex | Cmd::glMatrixScalefEXT | Cmd::glMatrixScaledEXT => {
            |gl, call| multiply(gl, call, Cmd::glScalef, |by| affine(by, [0.0; 3]))
        }
        Cmd::glRotatef | Cmd::glRotated | Cmd::glRotatex | Cmd::glMatrixRotatefEXT | Cmd::glMatrixRotatedEXT => {
            |gl, call| multiply(gl, call, Cmd::glRotatef, rotation)
        }
        Cmd::glOrtho | Cmd::glOrthof | Cmd::glOrthox | Cmd::glMatrixOrthoEXT => {
            |gl, call| multiply(gl, call, Cmd::glOrtho, ortho)
        }
        Cmd::glFrustum | Cmd::glFrustumf | Cmd::glFrustumx | Cmd::glMatrixFrustumEXT => {
            |gl, call| multiply(gl, call, Cmd::glFrustum, frustum)
        }
        _ => return None,
    })
}

fn select(gl: &mut Current, call: &Call) {
    if gl.list_depth == 0 || position(call.arg(0), 0).is_some() {
        setters::set(gl, call, &[GL_MATRIX_MODE]);
    }
}

pub fn position(mode: u32, active_unit: u32) -> Option<u32> {
    match mode {
        GL_MODELVIEW => Some(MODELVIEW),
        GL_PROJECTION => Some(PROJECTION),
        GL_TEXTURE if active_unit < 8 => Some(TEXTURE + active_unit),
        GL_TEXTURE0..=GL_TEXTURE7 => Some(TEXTURE + mode - GL_TEXTURE0),
        GL_MATRIX0_ARB..=GL_MATRIX7_ARB => Some(PROGRAM + mode - GL_MATRIX0_ARB),
        _ => None,
    }
}

/// The direct forms name their stack first.
fn is_direct(call: &Call) -> bool {
    call.cmd.name().starts_with("glMatrix")
}

/// The position of the stack that a call acts on.
pub(super) fn position_of(call: &Call, settings: &Settings, active_unit: u32) -> Option<u32> {
    position(if is_direct(call) { call.arg(0) } else { settings.word(GL_MATRIX_MODE) }, active_unit)
}

fn subject<'a>(gl: &'a mut Current, call: &Call) -> Option<(u32, &'a mut Stack)> {
    let position = position_of(call, &gl.context.settings, gl.context.active_unit)?;
    let stacks = &mut gl.context.settings.matrices.0;
    if stacks.len() <= position as usize {
        stacks.resize(position as usize + 1, Stack { levels: vec![Some(IDENTITY)], steps: Steps::default() });
    }
    Some((position, &mut stacks[position as usize]))
}

fn push(gl: &mut Current, call: &Call) {
    let is_listed = gl.list_depth > 0;
    let Some((position, stack)) = subject(gl, call) else { return };
    // In a list it overflows with no recorded error, so there the usual limits are assumed.
    let limit = match position {
        _ if !is_listed => MAX_DEPTH,
        MODELVIEW | PROJECTION => 32,
        TEXTURE..PROGRAM => 10,
        _ => 4,
    };
    if stack.levels.len() < limit {
        stack.levels.extend_from_within(stack.levels.len() - 1..);
        stack.steps.push();
    }
}

fn pop(gl: &mut Current, call: &Call) {
    if let Some((_, stack)) = subject(gl, call).filter(|(_, stack)| stack.levels.len() > 1) {
        stack.levels.pop();
        stack.steps.pop();
    }
}

fn operands<const N: usize>(call: &Call) -> Option<[f32; N]> {
    let ((values, count), scale) = (numbers::<N>(call, is_direct(call).into()), scale(call.cmd));
    (count == N).then(|| values.map(|value| (value * scale) as f32))
}

fn load<const N: usize>(gl: &mut Current, call: &Call, step: Cmd, make: impl Fn([f32; N]) -> Matrix) {
    if let Some((_, Stack { levels, steps })) = subject(gl, call)
        && let Some(top) = levels.last_mut()
    {
        *top = operands(call).map(make);
        steps.forget_top();
        steps.add(step, top.as_ref().map(|matrix| &matrix[..]));
    }
}

fn multiply<const N: usize>(gl: &mut Current, call: &Call, step: Cmd, make: impl Fn([f32; N]) -> Matrix) {
    if let Some((_, Stack { levels, steps })) = subject(gl, call)
        && let Some(top) = levels.last_mut()
    {
        let given = operands(call);
        let factor = given.map(make);
        // An empty volume, which only a listed call can have, would raise an error.
        let repeatable = factor.as_ref().zip(given.as_ref()).filter(|(factor, _)| factor.iter().all(|x| x.is_finite()));
        steps.add(step, repeatable.map(|(factor, given)| if N == factor.len() { &factor[..] } else { &given[..] }));
        *top = top.zip(factor).map(|(left, right)| {
            from_fn(|at| (0..4).map(|term| left[4 * term + at % 4] * right[at / 4 * 4 + term]).sum())
        });
    }
}

fn transpose(matrix: Matrix) -> Matrix {
    from_fn(|at| matrix[at % 4 * 4 + at / 4])
}

fn affine([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> Matrix {
    [a, 0., 0., 0., 0., b, 0., 0., 0., 0., c, 0., x, y, z, 1.]
}

fn rotation([degrees, x, y, z]: [f32; 4]) -> Matrix {
    let length = (x * x + y * y + z * z).sqrt();
    // Mesa ignores a rotation about no axis.
    if length == 0.0 {
        return IDENTITY;
    }
    let (sin, cos) = ((f64::from(degrees).to_radians()) as f32).sin_cos();
    let axis = [x, y, z].map(|part| part / length);
    let [x, y, z] = axis.map(|part| part * sin);
    let turn = [[cos, z, -y], [-z, cos, x], [y, -x, cos]];
    from_fn(|at| match (at / 4, at % 4) {
        (column @ 0..3, row @ 0..3) => axis[column] * axis[row] * (1.0 - cos) + turn[column][row],
        _ => IDENTITY[at],
    })
}

fn ortho([left, right, bottom, top, near, far]: [f32; 6]) -> Matrix {
    let (width, height, depth) = (right - left, top - bottom, far - near);
    let shift = [-(right + left) / width, -(top + bottom) / height, -(far + near) / depth];
    affine([2.0 / width, 2.0 / height, -2.0 / depth], shift)
}

fn frustum([left, right, bottom, top, near, far]: [f32; 6]) -> Matrix {
    let (width, height, depth) = (right - left, top - bottom, far - near);
    let factors = [2.0 * near / width, 2.0 * near / height, -(far + near) / depth];
    let mut matrix = affine(factors, [0.0, 0.0, -2.0 * far * near / depth]);
    (matrix[8], matrix[9], matrix[11], matrix[15]) = ((right + left) / width, (top + bottom) / height, -1.0, 0.0);
    matrix
}
