//! The attribute lists of GLX, EGL and WGL.

use crate::trace::Value;

/// The keys and values of an attribute list, up to its end mark.
pub fn attributes<'a>(list: Value<'a>, end: u32) -> impl Iterator<Item = (u32, u32)> + 'a {
    let mut numbers = list.integers().map(|number| number as u32);
    std::iter::from_fn(move || numbers.next().filter(|&key| key != end).zip(numbers.next()))
}

pub fn attribute(list: Value, end: u32, key: u32) -> Option<u32> {
    attributes(list, end).filter(|pair| pair.0 == key).last().map(|pair| pair.1)
}
