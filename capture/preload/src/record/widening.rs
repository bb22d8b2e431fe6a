//! Gives a 32-bit program's arrays of pointers and offsets the eight bytes an element that they have in a capture.

use glreel_gl_api::{Args, Cmd, Len, Pass, Scalar, vertices};

use crate::memory;

const IS_NARROW: bool = usize::BITS == 32;

/// Whether a command has to go through [`Widened`], though its arguments look plain.
pub const fn has_narrow_offsets(cmd: Cmd) -> bool {
    IS_NARROW && cmd.takes_offset_arrays()
}

/// Arguments as a 64-bit program would have passed them. The driver gets the real ones.
pub struct Widened {
    pub slots: Vec<u64>,
    _arrays: Vec<Vec<u64>>,
}

impl Widened {
    /// `None` if the arguments need no change.
    #[inline(always)]
    pub fn of(args: Args) -> Option<Self> {
        let params = || args.cmd.info().params.iter().enumerate().filter(|_| IS_NARROW);
        let mut narrow = params().filter_map(|(at, param)| match param.pass {
            Pass::Texts(count) => Some((at, Scalar::U32, args.at::<i32>(count).max(0) as u64)),
            Pass::IndexLists => Some((at, Scalar::U32, vertices::draw_count(args))),
            Pass::In(Len::Arg(count, _)) if param.scalar == Scalar::I64 && args.cmd.takes_offset_arrays() => {
                Some((at, Scalar::I32, args.at::<i32>(count).max(0) as u64))
            }
            _ => None,
        });
        let first = narrow.next()?;
        let (mut slots, mut arrays) = (args.slots.to_vec(), Vec::new());
        for (at, scalar, count) in [first].into_iter().chain(narrow) {
            // An array that cannot be read at four bytes an element cannot be read at eight either.
            if let Some(bytes) = memory::checked(args.slots, slots[at], 4 * count).filter(|bytes| !bytes.is_empty()) {
                let array = Vec::from_iter(scalar.elements(bytes));
                slots[at] = array.as_ptr() as u64;
                arrays.push(array);
            }
        }
        Some(Self { slots, _arrays: arrays })
    }
}
