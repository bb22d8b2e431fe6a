//! Records a display list that a window system has made for a character, where no hook saw it.

use glreel_gl_api::{Cmd, Slot, enums::*};

use crate::context::Context;

/// The arguments of `glBitmap`.
#[derive(Default)]
pub struct Glyph {
    pub size: [u32; 2],
    pub origin: [f32; 2],
    pub advance: [f32; 2],
    /// Tight rows, the bottom one first, with each leftmost pixel in a high bit.
    pub bits: Vec<u8>,
}

impl Glyph {
    pub fn record(mut self, context: &mut Context, list: u32) {
        // An error from the making of the lists must not be given to the next call.
        context.take_error();
        if context.gl.integer(GL_UNPACK_LSB_FIRST) != 0 {
            self.bits.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        let values = [self.size.map(u64::from), self.origin.map(Slot::to_slot), self.advance.map(Slot::to_slot)];
        context.notes.inject(Cmd::glNewList, &[list, GL_COMPILE]);
        context.notes.inject_upload(Cmd::glBitmap, values.as_flattened(), &self.bits);
        context.notes.inject(Cmd::glEndList, &[]);
        context.notes.publish();
    }
}
