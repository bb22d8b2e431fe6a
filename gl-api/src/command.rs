//! A command, and what the table says of it.

use std::fmt;

use crate::kind::{Effect, Encoding, Family, Kind, Legacy, Traits, Vendor};
use crate::param::{Class, Param};
use crate::table::{COMMANDS, COUNT};

/// A command of the registry, such as [`Cmd::glBindTexture`]. Its number differs between releases; its name does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cmd(pub(crate) u16);

/// What the registry says of a [`Cmd`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Command {
    /// Such as `glBindTexture`.
    pub name: &'static str,
    /// In the order of its arguments.
    pub params: &'static [Param],
    /// Of [`Scalar::Void`](crate::Scalar::Void) if it returns nothing.
    pub result: Param,
    /// The command that does the same with the same arguments: the core one, if there is one.
    pub canonical: Cmd,
    pub(crate) kind: Kind,
    /// The command of the same name without its vendor suffix, or else this one.
    pub(crate) unsuffixed: Cmd,
    pub(crate) signature: u16,
    pub(crate) providers: &'static str,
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

impl Cmd {
    /// How many commands there are.
    pub const COUNT: usize = COUNT;

    /// Every command, in the order of their names.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    /// The command of a name such as `glBindTexture`.
    pub fn by_name(name: &str) -> Option<Self> {
        COMMANDS.binary_search_by_key(&name, |command| command.name).ok().map(|index| Self(index as u16))
    }

    /// The inverse of [`index`](Self::index).
    pub const fn from_index(index: usize) -> Option<Self> {
        if index < Self::COUNT { Some(Self(index as u16)) } else { None }
    }

    /// Its position in [`all`](Self::all), for tables of [`COUNT`](Self::COUNT) entries.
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
    #[inline(always)]
    pub const fn is(self, traits: Traits) -> bool {
        self.info().kind.traits.intersects(traits)
    }

    /// Whether it is `glCallList` or `glCallLists`.
    #[inline]
    pub const fn calls_lists(self) -> bool {
        matches!(self, Self::glCallList | Self::glCallLists)
    }

    /// The job that it shares with other commands.
    #[inline]
    pub const fn family(self) -> Family {
        self.info().kind.family
    }

    /// Whether its arrays of 64-bit integers are those of `GLintptr` or `GLsizeiptr`, which are narrower in a 32-bit program.
    pub const fn takes_offset_arrays(self) -> bool {
        self.info().kind.takes_offset_arrays
    }

    /// How its arguments stand for numbers.
    #[inline]
    pub const fn encoding(self) -> Encoding {
        self.info().kind.encoding
    }

    /// The columns and rows of the uniform or vertex attribute that it sets. A vector is one column.
    #[inline]
    pub const fn shape(self) -> (u8, u8) {
        self.info().kind.shape
    }

    /// What it does to an object that it names or finds bound.
    #[inline]
    pub const fn effect(self) -> Effect {
        self.info().kind.effect
    }

    /// The class of the bound object that it acts on, unless it names an object of that class.
    #[inline]
    pub const fn bound_subject(self) -> Option<Class> {
        self.info().kind.bound_subject
    }

    /// The feature that it belongs to, if it has [`Traits::LEGACY`].
    #[inline]
    pub const fn legacy(self) -> Option<Legacy> {
        self.info().kind.legacy
    }

    /// The suffix of its name.
    #[inline]
    pub const fn vendor(self) -> Vendor {
        self.info().kind.vendor
    }

    /// The command of this name plus a suffix. It need not be an alias: those of `GL_OES_framebuffer_object` are not.
    pub fn with_vendor(self, vendor: Vendor) -> Option<Self> {
        Self::all().skip(self.index()).find(|other| other.info().unsuffixed == self && other.vendor() == vendor)
    }

    /// The `glUniform*v` command for values of a type and [`shape`](Self::shape).
    pub fn uniform_setter(scalar: crate::Scalar, shape: (u8, u8)) -> Option<Self> {
        let takes_array = |param: &Param| param.is_pointer() && param.scalar == scalar;
        Self::all().skip(Self::glUniform1d.index()).find(|cmd| {
            (cmd.family(), cmd.shape()) == (Family::Uniform, shape) && cmd.info().params.last().is_some_and(takes_array)
        })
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
    use crate::{Meaning, Scalar};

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
    fn the_columns_tell_what_names_only_suggest() {
        assert_eq!(Cmd::glProgramUniformMatrix2x3dv.shape(), (2, 3));
        assert_eq!(Cmd::uniform_setter(Scalar::F32, (3, 2)), Some(Cmd::glUniformMatrix3x2fv));
        assert_eq!(Cmd::uniform_setter(Scalar::U64, (1, 2)), Some(Cmd::glUniform2ui64vARB));
        assert_eq!(Cmd::glBindRenderbuffer.with_vendor(Vendor::OES), Some(Cmd::glBindRenderbufferOES));
        assert_eq!([Cmd::glClear, Cmd::glClearColor].map(Cmd::family), [Family::Clear, Family::Other]);
        assert_eq!([Cmd::glFogx, Cmd::glPushMatrix].map(Cmd::encoding), [Encoding::Fixed, Encoding::Plain]);
        assert!(Cmd::glBindTexture.is(Traits::BINDS) && !Cmd::glBindAttribLocation.is(Traits::BINDS));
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
