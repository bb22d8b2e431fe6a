//! The calls that take the bound vertex array back to its initial state.

use glreel_gl_api::enums::*;
use glreel_stream::compose::Composer;
use glreel_stream::emit;

use crate::{Array, Point};

/// Undoes `arrays`, under the same conditions.
pub fn reset_arrays(out: &mut Composer, arrays: &[(Point, Array)]) {
    for &(point, array) in arrays {
        super::arrays(out, &[(point, Array { was_pointed: true, ..Array::initial(point) })], |_| 0, true);
        match point {
            Point::VertexBuffer { index } => {
                array.enabled.then(|| emit!(out, glDisableVertexAttribArray(index)));
                (array.divisor != 0).then(|| emit!(out, glVertexAttribDivisor(index, 0)));
            }
            Point::FixedArray { array: kind, unit } if array.enabled => {
                (unit != 0).then(|| emit!(out, glClientActiveTexture(GL_TEXTURE0 + unit)));
                emit!(out, glDisableClientState(kind));
                (unit != 0).then(|| emit!(out, glClientActiveTexture(GL_TEXTURE0)));
            }
            _ => {}
        }
    }
}
