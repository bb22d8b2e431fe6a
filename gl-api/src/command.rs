//! The table of commands.

use std::fmt;

use crate::param::{Class::*, Image, Len, Meaning, Param, Pass, Scalar, TextLen::*};

/// A command of the registry, such as [`Cmd::glBindTexture`]. Its number differs between releases; its name does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cmd(u16);

/// What the registry says of a [`Cmd`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Command {
    /// Such as `glBindTexture`.
    pub name: &'static str,
    /// In the order of its arguments.
    pub params: &'static [Param],
    /// Of [`Scalar::Void`] if it returns nothing.
    pub result: Param,
    /// The command that does the same with the same arguments: the core one, if there is one.
    pub canonical: Cmd,
    #[doc(hidden)]
    pub traits: Traits,
    pub(crate) signature: u16,
    providers: &'static str,
}

bitflags::bitflags! {
    /// How capture, replay and the model treat a command.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Only answers a question.
        const QUERY = 1;
        /// Forwarded by capture, but not recorded well enough to replay.
        const UNRECORDED = 1 << 1;
        /// Removed from the core profile, or an extension to something that was.
        const LEGACY = 1 << 2;
        /// Reads vertex arrays.
        const DRAW = 1 << 3;
        /// Can write to a framebuffer.
        const RENDER = 1 << 4;
        /// Runs a compute shader.
        const DISPATCH = 1 << 5;
        /// Can make the GPU read a buffer, though it neither renders nor dispatches.
        const READS_BUFFERS = 1 << 6;
        /// Hands out object names.
        const CREATES = 1 << 7;
        /// Takes object names back.
        const DELETES = 1 << 8;
        /// Can raise an error and still have an effect.
        const PARTIAL = 1 << 9;
        /// Allowed between `glBegin` and `glEnd`.
        const IN_BEGIN = 1 << 10;
        /// Executed at once, even while a display list is compiled.
        const NEVER_LISTED = 1 << 11;
    }
}

impl Command {
    /// The versions and extensions that bring this command, as the registry names them.
    pub fn providers(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.providers.split_whitespace()
    }
}

/// Most names differ in their first letter, and this saves the call of `memcmp` for those.
#[inline(always)]
fn is_named(param: &Param, name: &str) -> bool {
    param.name.len() == name.len() && param.name.bytes().next() == name.bytes().next() && param.name == name
}

/// The table spells keywords as raw identifiers.
const fn unraw(name: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}

macro_rules! param {
    ($name:expr, $scalar:ident, $meaning:expr, $pass:ident $(($($detail:tt)*))?) => {
        Param {
            name: $name,
            scalar: Scalar::$scalar,
            meaning: { use Meaning::*; $meaning },
            pass: pass!($pass $(($($detail)*))?),
        }
    };
}

macro_rules! pass {
    (In($($len:tt)*)) => { Pass::In(Len::$($len)*) };
    (Out($($len:tt)*)) => { Pass::Out(Len::$($len)*) };
    (Unpack($($image:tt)*)) => { Pass::Unpack(Image::$($image)*) };
    (Pack($($image:tt)*)) => { Pass::Pack(Image::$($image)*) };
    ($($other:tt)*) => { Pass::$($other)* };
}

macro_rules! table {
    ($($id:literal $name:ident($($param:ident: $type:ty [$($described:tt)*]),*) -> $result:ty [$($returned:tt)*]
       {$canonical:ident, $signature:literal, [$($trait:ident)*], $providers:literal})*) => {
        #[allow(non_upper_case_globals, missing_docs)]
        impl Cmd {
            $(pub const $name: Self = Self($id);)*
            #[doc(hidden)]
            pub const COUNT: usize = [$($id),*].len();
        }

        static COMMANDS: [Command; Cmd::COUNT] = [$(Command {
            name: stringify!($name),
            params: &[$(param!(unraw(stringify!($param)), $($described)*)),*],
            result: param!("return", $($returned)*),
            canonical: Cmd::$canonical,
            traits: Traits::from_bits_retain(0 $(| Traits::$trait.bits())*),
            signature: $signature,
            providers: $providers,
        }),*];
    };
}

for_all_commands!(table);

impl Cmd {
    /// Every command, in the order of their names.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    /// The command of a name such as `glBindTexture`.
    pub fn by_name(name: &str) -> Option<Self> {
        COMMANDS.binary_search_by_key(&name, |command| command.name).ok().map(|index| Self(index as u16))
    }

    #[doc(hidden)]
    pub const fn from_index(index: usize) -> Option<Self> {
        if index < Self::COUNT { Some(Self(index as u16)) } else { None }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub const fn index(self) -> usize {
        // SAFETY: the field is private, and every constructor keeps it inside the table.
        unsafe { std::hint::assert_unchecked((self.0 as usize) < Self::COUNT) };
        self.0 as usize
    }

    /// Its parameters and result.
    #[inline(always)]
    pub const fn info(self) -> &'static Command {
        &COMMANDS[self.index()]
    }

    /// Such as `glBindTexture`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// See [`Command::canonical`].
    #[inline(always)]
    pub const fn canonical(self) -> Self {
        self.info().canonical
    }

    /// Whether it has any of these traits.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn is(self, traits: Traits) -> bool {
        self.info().traits.intersects(traits)
    }

    /// Where the parameter of this name stands.
    #[inline]
    pub fn position(self, name: &str) -> Option<usize> {
        self.info().params.iter().position(|param| is_named(param, name))
    }

    /// The commands that do the same, this one included.
    pub fn aliases(self) -> impl Iterator<Item = Self> {
        Self::all().filter(move |other| other.canonical() == self.canonical())
    }
}

impl fmt::Debug for Cmd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_found_by_name_and_fits_the_slots() {
        for cmd in Cmd::all() {
            assert_eq!(Cmd::by_name(cmd.name()), Some(cmd));
            assert!(cmd.info().params.len() <= crate::MAX_PARAMS, "{cmd:?}");
        }
    }

    #[test]
    fn aliases_take_the_same_arguments() {
        assert_eq!(Cmd::glBindFramebufferEXT.canonical(), Cmd::glBindFramebuffer);
        assert_eq!(Cmd::glGetProgramivARB.canonical(), Cmd::glGetProgramivARB);
        for cmd in Cmd::all().filter(|cmd| !cmd.is(Traits::QUERY | Traits::UNRECORDED)) {
            let shape = |cmd: Cmd| -> Vec<_> {
                let name = |param: &Param| matches!(param.meaning, Meaning::Name(_) | Meaning::NameOf(_));
                cmd.info().params.iter().map(|param| (name(param), std::mem::discriminant(&param.pass))).collect()
            };
            assert_eq!(shape(cmd), shape(cmd.canonical()), "{cmd:?}");
        }
    }

    #[test]
    fn legacy_follows_the_core_profile() {
        for cmd in [Cmd::glBegin, Cmd::glCallList, Cmd::glMultiTexCoord2fARB, Cmd::glVertexP3ui] {
            assert!(cmd.is(Traits::LEGACY), "{cmd:?}");
        }
        for cmd in [Cmd::glGetPointerv, Cmd::glDrawArrays, Cmd::glVertexAttrib4f, Cmd::glVertexAttribP3ui] {
            assert!(!cmd.is(Traits::LEGACY), "{cmd:?}");
        }
    }
}
