//! The operations that built a matrix stack. Drivers note what kinds of operation a matrix has been through, and
//! light differently for it, so only the same operations give the same picture.

use glreel_gl_api::Cmd;
use glreel_stream::compose::{Arg, Composer};

use super::matrices::Matrix;

/// The most steps that one level keeps. A matrix that gathers more is loaded instead.
const MAX_STEPS: usize = 48;

#[derive(Clone, Copy)]
enum Step {
    /// The single-precision command, with as many operands as it takes.
    Call(Cmd, Matrix),
    /// Stands for all the steps of its level.
    Lost,
}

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
