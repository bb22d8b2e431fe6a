//! Reads the program's memory without faulting where GL would have read nothing.

use glreel_gl_api::{Args, Class, Meaning, Scalar};
pub use glreel_os::memory::{PAGE, readable, readable_runs};

/// # Safety
/// The range can be read while the slice is in use.
#[inline(always)]
pub unsafe fn slice<'a>(address: u64, len: u64) -> &'a [u8] {
    // SAFETY: passed on to the caller.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address as *const u8, len as usize) } }
}

/// The bytes that an argument leads to, if they can all be read. `call` holds the arguments of the hooked call in
/// progress, and so bounds how long they may be used: a program may free them as soon as it returns.
pub fn checked<T>(_call: &[T], address: u64, len: u64) -> Option<&[u8]> {
    // SAFETY: the pages are readable, and a program may not free or change an argument during its call.
    (readable(address, len) == len).then(|| unsafe { slice(address, len) })
}

/// [`checked`] for a string, without its zero. The string ends at `limit` bytes if not before.
pub fn terminated<T>(call: &[T], address: u64, limit: u64) -> Option<&[u8]> {
    let mut len = 0;
    while len < limit {
        let piece = checked(call, address + len, (PAGE - (address + len) % PAGE).min(limit - len))?;
        let found = glreel_os::memory::string_len(piece);
        len += found as u64;
        if found < piece.len() {
            break;
        }
    }
    // SAFETY: each piece was checked.
    Some(unsafe { slice(address, len) })
}

/// The names of a class in the last argument of a call that has any.
pub fn names_in(args: Args, class: Class) -> Vec<u32> {
    let mut params = args.cmd.info().params.iter().zip(args.slots);
    let Some((param, &slot)) = params.rfind(|(param, _)| param.meaning == Meaning::Name(class)) else {
        return Vec::new();
    };
    if !param.is_pointer() {
        return vec![slot as u32];
    }
    let count = args.any::<i32>(&["n", "count"]).unwrap_or(0).max(0) as u64;
    Scalar::U32.elements(checked(args.slots, slot, count * 4).unwrap_or_default()).map(|name| name as u32).collect()
}
