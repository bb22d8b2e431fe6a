//! Writes the commonest calls in place, from a few bytes of description: values, at most one array, and no result.

use glreel_gl_api::{Cmd, Len, Meaning, Pass};

use crate::wire;

const NONE: u8 = u8::MAX;

/// Where the arguments of one command stand in its record.
#[derive(Clone, Copy)]
pub struct Layout {
    opcode: u16,
    /// The bytes of the record, with the header and without the array's data.
    len: u8,
    /// A bit for each value that takes eight bytes.
    wide: u8,
    /// The size of the array, or of each part that its count counts. 0 if there is no array.
    array_bytes: u16,
    count_at: u8,
    location_at: u8,
}

/// # Safety
/// `to` has room for `from`, and does not overlap it.
#[inline(never)]
unsafe fn copy_any(from: &[u8], to: *mut u8) {
    // SAFETY: the caller promises the room.
    unsafe { to.copy_from_nonoverlapping(from.as_ptr(), from.len()) };
}

impl Layout {
    /// How many bytes past a record [`Self::write`] may overwrite.
    pub const SPILL: usize = 8;

    /// The layout of a command, or `None` for a command of any other shape.
    pub const fn of(cmd: Cmd) -> Option<Self> {
        let params = cmd.info().params;
        if params.len() > u8::BITS as usize || wire::letter(&cmd.info().result) != b'v' {
            return None;
        }
        let opcode = wire::opcode(cmd);
        let (mut layout, mut at) =
            (Self { opcode, len: 4, wide: 0, array_bytes: 0, count_at: NONE, location_at: NONE }, 0);
        while at < params.len() {
            let (param, is_last) = (&params[at], at + 1 == params.len());
            let elements = match param.pass {
                Pass::Value => 0,
                Pass::In(Len::Fixed(count @ 1..)) if is_last => count,
                Pass::In(Len::Arg(count_at, times @ 1..)) if is_last => {
                    layout.count_at = count_at;
                    times
                }
                _ => return None,
            };
            let is_wide = wire::letter(param) == b'l';
            layout.array_bytes = elements as u16 * param.scalar.size() as u16;
            layout.wide |= (is_wide as u8) << at;
            layout.len += if is_wide { 8 } else { 4 };
            if matches!(param.meaning, Meaning::Location) {
                layout.location_at = at as u8;
            }
            at += 1;
        }
        Some(layout)
    }

    /// Whether the last argument is an array.
    #[inline(always)]
    pub fn has_array(&self) -> bool {
        self.array_bytes != 0
    }

    /// How many parts the array has, and its size. `None` if GL ignores it, or if it is too long for a record.
    #[inline(always)]
    pub fn array_size(&self, slots: &[u64]) -> Option<(u64, usize)> {
        let count = slots.get(usize::from(self.count_at)).copied().unwrap_or(1);
        let is_ignored = slots.get(usize::from(self.location_at)).is_some_and(|&location| location as i32 == -1);
        let size = count.saturating_mul(self.array_bytes.into());
        (!is_ignored && size <= wire::MAX_INLINE as u64).then_some((count, size as usize))
    }

    /// The bytes that the record takes with this array.
    #[inline(always)]
    pub fn record_len(&self, array: &[u8]) -> usize {
        usize::from(self.len) + array.len().next_multiple_of(4)
    }

    /// The record of a call that succeeded.
    ///
    /// # Safety
    /// `out` has room for [`Self::record_len`] and [`Self::SPILL`], and `slots` are the command's.
    #[inline(always)]
    pub unsafe fn write(&self, out: *mut u8, slots: &[u64], array: &[u8]) {
        let len = self.record_len(array);
        // SAFETY: each value is written whole and then overwritten in part, which the spill allows for.
        unsafe {
            out.cast::<u32>().write_unaligned((u32::from(self.opcode) | (len as u32) << 14).to_le());
            let (mut next, mut wide) = (out.add(4), self.wide);
            for &slot in slots {
                next.cast::<u64>().write_unaligned(slot.to_le());
                (next, wide) = (next.add(4 << (wide & 1)), wide >> 1);
            }
            if self.has_array() {
                out.add(len - 4).cast::<u32>().write_unaligned(0);
                next.sub(4).cast::<u32>().write_unaligned((wire::INLINE | (array.len() as u32) << 3).to_le());
                // In a hook the size of one part is a constant, so that copy needs no call.
                match usize::from(self.array_bytes) {
                    one if one == array.len() => next.copy_from_nonoverlapping(array.as_ptr(), one),
                    _ => copy_any(array, next),
                }
            }
        }
    }
}

#[test]
fn every_layout_writes_what_the_encoder_does() {
    let data: Vec<_> = (1..=255).cycle().take(wire::MAX_INLINE).collect();
    let layouts = Cmd::all().filter_map(|cmd| Some((cmd, Layout::of(cmd)?)));
    for (cmd, layout, count) in layouts.flat_map(|(cmd, layout)| [0, 3].map(|count| (cmd, layout, count))) {
        let slot =
            |at| if at == usize::from(layout.count_at) { count } else { 0x0102_0304_0506_0708 * (at as u64 + 1) };
        let slots: Vec<_> = (0..cmd.info().params.len()).map(slot).collect();
        let array = &data[..layout.array_size(&slots).unwrap().1];
        let (mut encoder, mut written) =
            (super::Encoder::default(), vec![0xff; layout.record_len(array) + Layout::SPILL]);
        encoder.begin_call(cmd, 0, false);
        for (param, &slot) in cmd.info().params.iter().zip(&slots) {
            if param.is_pointer() { encoder.inline(wire::INLINE, array) } else { encoder.value(param, slot) }
        }
        encoder.end();
        // SAFETY: there is room for the record and its spill.
        unsafe { layout.write(written.as_mut_ptr(), &slots, array) };
        assert_eq!(&written[..layout.record_len(array)], encoder.bytes(), "{cmd:?}");
    }
}
