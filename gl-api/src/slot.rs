//! Arguments of any type, held in `u64` slots.

use crate::Cmd;

/// A C value as a `u64`: integers extended by their sign, floats as their bits, pointers as addresses.
pub trait Slot: Copy {
    /// Widens the value.
    fn to_slot(self) -> u64;
    /// Takes the bits that this type has.
    fn from_slot(slot: u64) -> Self;
}

macro_rules! slots {
    ($($(<$generic:ident>)? for $type:ty: |$value:pat_param| $to:expr, |$slot:pat_param| $from:expr;)*) => {$(
        impl$(<$generic>)? Slot for $type {
            #[inline(always)]
            fn to_slot(self) -> u64 {
                let $value = self;
                $to
            }
            #[inline(always)]
            fn from_slot($slot: u64) -> Self {
                $from
            }
        }
    )*};
}

slots! {
    for (): |()| 0, |_| ();
    for u8: |value| value.into(), |slot| slot as Self;
    for u16: |value| value.into(), |slot| slot as Self;
    for u32: |value| value.into(), |slot| slot as Self;
    for u64: |value| value, |slot| slot;
    for i8: |value| value as u64, |slot| slot as Self;
    for i16: |value| value as u64, |slot| slot as Self;
    for i32: |value| value as u64, |slot| slot as Self;
    for i64: |value| value as u64, |slot| slot as Self;
    for usize: |value| value as u64, |slot| slot as Self;
    for isize: |value| value as u64, |slot| slot as Self;
    for f32: |value| value.to_bits().into(), |slot| Self::from_bits(slot as u32);
    for f64: |value| value.to_bits(), |slot| Self::from_bits(slot);
    <T> for *const T: |value| value as u64, |slot| slot as Self;
    <T> for *mut T: |value| value as u64, |slot| slot as Self;
}

/// A command with its arguments, which can be looked up by the registry's parameter names.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// The command.
    pub cmd: Cmd,
    /// One for each of its parameters.
    pub slots: &'a [u64],
}

impl Args<'_> {
    /// The argument at a position.
    #[inline]
    pub fn at<T: Slot>(&self, position: impl Into<usize>) -> T {
        T::from_slot(self.slots[position.into()])
    }

    /// The argument of this name, if the command has one.
    pub fn named<T: Slot>(&self, name: &str) -> Option<T> {
        self.cmd.position(name).map(|position| self.at(position))
    }

    /// The first argument that exists among several spellings.
    pub fn any<T: Slot>(&self, names: &[&str]) -> Option<T> {
        names.iter().find_map(|name| self.named(name))
    }
}
