//! The calls that select, push, pop, load and multiply matrices.

use std::array::from_fn;

use glreel_gl_api::{Cmd, Traits, enums::*};
use glreel_stream::Call;

use super::{arguments::numbers, arguments::scale, settings};
use crate::current::{Current, Handler, routes};
use crate::{Context, settings::matrices::*};

const MAX_DEPTH: usize = 1024;

pub fn route(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glMatrixMode => select,
        glPushMatrix glMatrixPushEXT => push,
        glPopMatrix glMatrixPopEXT => pop,
        glLoadIdentity glMatrixLoadIdentityEXT => |gl, call| load(gl, call, Cmd::glLoadIdentity, |[]| IDENTITY),
        glLoadMatrixf glLoadMatrixd glLoadMatrixx glMatrixLoadfEXT glMatrixLoaddEXT
            => |gl, call| load(gl, call, Cmd::glLoadMatrixf, |matrix| matrix),
        glLoadTransposeMatrixf glLoadTransposeMatrixd glLoadTransposeMatrixxOES glMatrixLoadTransposefEXT
            glMatrixLoadTransposedEXT => |gl, call| load(gl, call, Cmd::glLoadMatrixf, transpose),
        glMultMatrixf glMultMatrixd glMultMatrixx glMatrixMultfEXT glMatrixMultdEXT
            => |gl, call| multiply(gl, call, Cmd::glMultMatrixf, |matrix| matrix),
        glMultTransposeMatrixf glMultTransposeMatrixd glMultTransposeMatrixxOES glMatrixMultTransposefEXT
            glMatrixMultTransposedEXT => |gl, call| multiply(gl, call, Cmd::glMultMatrixf, transpose),
        glTranslatef glTranslated glTranslatex glMatrixTranslatefEXT glMatrixTranslatedEXT
            => |gl, call| multiply(gl, call, Cmd::glTranslatef, |by| affine([1.0; 3], by)),
        glScalef glScaled glScalex glMatrixScalefEXT glMatrixScaledEXT
            => |gl, call| multiply(gl, call, Cmd::glScalef, |by| affine(by, [0.0; 3])),
        glRotatef glRotated glRotatex glMatrixRotatefEXT glMatrixRotatedEXT
            => |gl, call| multiply(gl, call, Cmd::glRotatef, rotation),
        glOrtho glOrthof glOrthox glMatrixOrthoEXT => |gl, call| multiply(gl, call, Cmd::glOrtho, ortho),
        glFrustum glFrustumf glFrustumx glMatrixFrustumEXT => |gl, call| multiply(gl, call, Cmd::glFrustum, frustum),
    }
}

fn select(gl: &mut Current, call: &Call) {
    if gl.list_depth == 0 || position(call.arg(0), 0).is_some() {
        settings::set(gl, call, &[GL_MATRIX_MODE]);
    }
}

/// The direct forms name their stack first.
fn is_direct(call: &Call) -> bool {
    call.cmd.is(Traits::DIRECT)
}

/// The position of the stack that a call acts on.
pub fn position_of(call: &Call, context: &Context) -> Option<u32> {
    position(if is_direct(call) { call.arg(0) } else { context.settings.word(GL_MATRIX_MODE) }, context.active_unit)
}

fn subject<'a>(gl: &'a mut Current, call: &Call) -> Option<(u32, &'a mut Stack)> {
    let position = position_of(call, gl.context)?;
    Some((position, gl.context.settings.matrices.stack_mut(position)))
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
