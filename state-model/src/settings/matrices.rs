//! The matrix stacks and their arithmetic (GL 2.1 §2.11.2), in single precision as drivers have it.

use std::array::from_fn;

use glreel_gl_api::{Cmd, enums::*};
use glreel_stream::compose::{Arg, Composer};

use super::row::{Cell, UNRECORDED, Vector};
use crate::budget::of_vec;

/// The elements lie column by column.
pub type Matrix = [f32; 16];
pub const IDENTITY: Matrix = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];

/// Positions of stacks. There are eight each for textures and for assembly programs.
pub const MODELVIEW: u32 = 0;
pub const PROJECTION: u32 = 1;
pub const TEXTURE: u32 = 2;
pub const PROGRAM: u32 = 10;
pub const END: u32 = 18;

#[derive(Clone)]
pub struct Stack {
    /// A matrix is `None` if it came from values that the capture lacks.
    pub levels: Vec<Option<Matrix>>,
    pub steps: Steps,
}

#[derive(Clone, Default)]
pub struct Stacks(Vec<Stack>);

impl Stacks {
    /// The levels of a stack, from the bottom up. There is always one.
    pub fn stack(&self, position: u32) -> &[Option<Matrix>] {
        self.0.get(position as usize).map_or(&[Some(IDENTITY)], |stack| &stack.levels)
    }

    /// The steps of the stacks that a call has changed, by position.
    pub fn steps(&self) -> impl Iterator<Item = (u32, &Steps)> {
        (0..).zip(self.0.iter().map(|stack| &stack.steps)).filter(|(_, steps)| !steps.is_empty())
    }

    pub fn stack_mut(&mut self, position: u32) -> &mut Stack {
        if self.0.len() <= position as usize {
            self.0.resize(position as usize + 1, Stack { levels: vec![Some(IDENTITY)], steps: Steps::default() });
        }
        &mut self.0[position as usize]
    }

    pub fn bytes(&self) -> usize {
        let own = |Stack { levels, steps }: &Stack| of_vec(levels) + of_vec(&steps.steps) + of_vec(&steps.starts);
        of_vec(&self.0) + self.0.iter().map(own).sum::<usize>()
    }

    fn modelview(&self) -> Option<Matrix> {
        *self.stack(MODELVIEW).last()?
    }

    pub fn eye_point(&self, point: Vector) -> Cell {
        let Some(matrix) = self.modelview() else { return Cell::Unknown(UNRECORDED) };
        Cell::Known(from_fn(|row| (0..4).map(|at| matrix[4 * at + row] * point[at] as f32).sum::<f32>().into()))
    }

    /// The plane times the inverse of the modelview matrix, by Gauss-Jordan elimination.
    pub fn eye_plane(&self, plane: Cell) -> Cell {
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

/// The most steps that one level keeps. A matrix that gathers more is loaded instead.
const MAX_STEPS: usize = 48;

#[derive(Clone, Copy)]
enum Step {
    /// The single-precision command, with as many operands as it takes.
    Call(Cmd, Matrix),
    /// Stands for all the steps of its level.
    Lost,
}

/// The operations that built a matrix stack. Drivers note what kinds of operation a matrix has been through, and
/// light differently for it, so only the same operations give the same picture.
#[derive(Clone, Default)]
pub struct Steps {
    steps: Vec<Step>,
    /// Where each level but the lowest begins.
    starts: Vec<usize>,
}

impl Steps {
    fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    pub fn push(&mut self) {
        self.starts.push(self.steps.len());
    }

    pub fn pop(&mut self) {
        self.steps.truncate(self.starts.pop().unwrap_or(0));
    }

    /// A load makes the earlier steps of its level needless.
    pub fn forget_top(&mut self) {
        self.steps.truncate(self.start());
    }

    pub fn is_top_lost(&self) -> bool {
        matches!(self.steps.get(self.start()), Some(Step::Lost))
    }

    /// With no operands, the step is one that cannot be repeated.
    pub fn add(&mut self, cmd: Cmd, operands: Option<&[f32]>) {
        match operands.filter(|_| !self.is_top_lost() && self.steps.len() - self.start() < MAX_STEPS) {
            Some(operands) => {
                self.steps.push(Step::Call(cmd, std::array::from_fn(|at| operands.get(at).copied().unwrap_or(0.0))));
            }
            None => {
                self.forget_top();
                self.steps.push(Step::Lost);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.starts.is_empty()
    }

    /// Builds the selected stack, which is in its initial state. `lost` gives the matrix of a level, from 0.
    pub fn restore(&self, out: &mut Composer, is_gles: bool, mut lost: impl FnMut(usize) -> Matrix) {
        let mut start = 0;
        for (level, end) in self.starts.iter().copied().chain([self.steps.len()]).enumerate() {
            if level > 0 {
                out.call(Cmd::glPushMatrix, &[]);
            }
            for &step in &self.steps[std::mem::replace(&mut start, end)..end] {
                let (cmd, operands) = match step {
                    Step::Call(Cmd::glOrtho, operands) if is_gles => (Cmd::glOrthof, operands),
                    Step::Call(Cmd::glFrustum, operands) if is_gles => (Cmd::glFrustumf, operands),
                    Step::Call(cmd, operands) => (cmd, operands),
                    Step::Lost => (Cmd::glLoadMatrixf, lost(level)),
                };
                match cmd.info().params {
                    [matrix] if matrix.is_pointer() => out.call(cmd, &[Arg::array(operands)]),
                    params => out.call(cmd, &operands.map(Arg::from)[..params.len()]),
                }
            }
        }
    }
}

/// The position of the stack that a matrix mode selects.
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

/// The matrix mode and the active unit that select the stack at a position.
pub fn mode(position: u32) -> (u32, u32) {
    match position {
        MODELVIEW => (GL_MODELVIEW, 0),
        PROJECTION => (GL_PROJECTION, 0),
        TEXTURE..PROGRAM => (GL_TEXTURE, position - TEXTURE),
        _ => (GL_MATRIX0_ARB + position - PROGRAM, 0),
    }
}

pub fn transpose(matrix: Matrix) -> Matrix {
    from_fn(|at| matrix[at % 4 * 4 + at / 4])
}

pub fn affine([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> Matrix {
    [a, 0., 0., 0., 0., b, 0., 0., 0., 0., c, 0., x, y, z, 1.]
}

pub fn rotation([degrees, x, y, z]: [f32; 4]) -> Matrix {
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

pub fn ortho([left, right, bottom, top, near, far]: [f32; 6]) -> Matrix {
    let (width, height, depth) = (right - left, top - bottom, far - near);
    let shift = [-(right + left) / width, -(top + bottom) / height, -(far + near) / depth];
    affine([2.0 / width, 2.0 / height, -2.0 / depth], shift)
}

pub fn frustum([left, right, bottom, top, near, far]: [f32; 6]) -> Matrix {
    let (width, height, depth) = (right - left, top - bottom, far - near);
    let factors = [2.0 * near / width, 2.0 * near / height, -(far + near) / depth];
    let mut matrix = affine(factors, [0.0, 0.0, -2.0 * far * near / depth]);
    (matrix[8], matrix[9], matrix[11], matrix[15]) = ((right + left) / width, (top + bottom) / height, -1.0, 0.0);
    matrix
}
