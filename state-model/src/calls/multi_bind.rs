//! What the commands of `GL_ARB_multi_bind` have in common: a bad entry is skipped, and the rest take effect.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::{Call, Pointer};

use crate::binding::MAX_INDEX;
use crate::current::{Current, count};
use crate::{Doubt, ObjectId};

/// Takes the index and the object of an entry. Where the command has two more arrays, it also takes the entry's offset
/// and its size or stride.
type Bind<'a> = &'a mut dyn FnMut(&mut Current, u32, Option<ObjectId>, Option<(u64, u64)>);

/// Binds each good entry. The parameters `first` and `count` and the names stand from position `at`.
pub fn each(gl: &mut Current, call: &Call, at: usize, class: Class, bind: Bind) {
    let (first, Some(len)) = (call.arg::<u32>(at), count(call, at + 1)) else { return };
    let indices = first..first.saturating_add(len);
    let is_good = |name| name == 0 || gl.existing(class, name).is_some();
    let rejected_whole = match call.error {
        0 | GL_INVALID_VALUE => false,
        // With no bad name to blame, the indices passed the driver's limit.
        GL_INVALID_OPERATION => call.elements(at + 2).all(is_good),
        _ => true,
    };
    if rejected_whole || indices.end > MAX_INDEX {
        return;
    }
    if call.pointer(at + 2) == Pointer::Address(0) {
        return indices.for_each(|index| bind(gl, index, None, None));
    }
    let has_ranges = call.cmd.info().params.len() > at + 3;
    let mut ranges = has_ranges.then(|| call.elements(at + 3).zip(call.elements(at + 4)));
    if call.error == GL_INVALID_VALUE {
        gl.doubts.raise(Doubt::RejectedRange, call.place.call);
    }
    for (index, name) in indices.zip(call.elements(at + 2)) {
        let range = ranges.as_mut().and_then(Iterator::next);
        let is_negative = range.is_some_and(|(offset, extent)| (offset as i64) < 0 || (extent as i64) < 0);
        match gl.existing(class, name) {
            None if name == 0 => bind(gl, index, None, range),
            Some(id) if !is_negative => bind(gl, index, Some(id), range),
            _ => {}
        }
    }
}
