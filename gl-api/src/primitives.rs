//! Follows whether a context is between `glBegin` and `glEnd`, where even `glGetError` is an error.
//!
//! That cannot be asked of the driver, and a display list may hold a `glBegin` without its `glEnd`.

use rustc_hash::FxHashMap;

use crate::{Args, Cmd, enums::*, len};

/// `GL_MAX_LIST_NESTING`: the least that GL allows, and what drivers have. Deeper calls are ignored.
pub const MAX_NESTING: u32 = 64;

/// The display lists of a share group that leave a primitive open (true) or close one that they did not open.
#[derive(Default)]
pub struct UnbalancedLists(FxHashMap<u32, bool>);

impl UnbalancedLists {
    /// Whether a list is unbalanced.
    pub fn contains(&self, list: u32) -> bool {
        self.0.contains_key(&list)
    }
}

/// Whether one context is within a primitive, and which display list it compiles.
#[derive(Default)]
pub struct Primitives {
    /// Whether the context is between `glBegin` and `glEnd`.
    pub inside: bool,
    /// A list that executes as it is compiled has ended a primitive. Mesa may run the end only with the next call.
    end_is_pending: bool,
    compiling: Option<Compiling>,
    list_base: u32,
}

/// The display list that is open.
pub struct Compiling {
    list: u32,
    executes: bool,
    /// What the list so far does to `inside`.
    leaves_inside: Option<bool>,
}

/// The offsets from the list base in the array of a `glCallLists`.
pub fn list_offsets(kind: u32, bytes: &[u8]) -> impl Iterator<Item = u32> + '_ {
    bytes.chunks_exact(len::type_size(kind).unwrap_or(1) as usize).map(move |name| {
        let big_endian = name.iter().fold(0u32, |so_far, &byte| so_far << 8 | u32::from(byte));
        let little_endian = big_endian.swap_bytes() >> (32 - 8 * name.len().min(4));
        match kind {
            GL_2_BYTES | GL_3_BYTES | GL_4_BYTES => big_endian,
            GL_BYTE => little_endian as i8 as u32,
            GL_SHORT => little_endian as i16 as u32,
            GL_FLOAT => f32::from_bits(little_endian) as i32 as u32,
            _ => little_endian,
        }
    })
}

impl Primitives {
    /// Whether a command must be given to [`Self::executed`] and [`Self::succeeded`].
    pub const fn follows(cmd: Cmd) -> bool {
        matches!(
            cmd,
            Cmd::glBegin
                | Cmd::glEnd
                | Cmd::glCallList
                | Cmd::glCallLists
                | Cmd::glListBase
                | Cmd::glNewList
                | Cmd::glEndList
        )
    }

    /// Whether `glGetError` may be called now. If not, errors are left to the `glEnd` or `glEndList` that is to come.
    #[inline(always)]
    pub fn allows_asking(&self) -> bool {
        !(self.inside | self.end_is_pending)
    }

    /// Whether a display list is open.
    #[inline(always)]
    pub fn is_compiling(&self) -> bool {
        self.compiling.is_some()
    }

    /// Whether calls only go into a list.
    pub fn only_compiles(&self) -> bool {
        self.compiling.as_ref().is_some_and(|compiling| !compiling.executes)
    }

    /// Whether a primitive is open, in the context or only in the list that it compiles.
    pub fn is_within_primitive(&self) -> bool {
        self.inside || self.compiling.as_ref().is_some_and(|compiling| compiling.leaves_inside == Some(true))
    }

    /// What `glListBase` last set outside a list.
    pub fn list_base(&self) -> u32 {
        self.list_base
    }

    /// Exchanges the open list for another or none, while the driver compiles nothing.
    pub fn replace_open_list(&mut self, list: Option<Compiling>) -> Option<Compiling> {
        self.end_is_pending = false;
        std::mem::replace(&mut self.compiling, list)
    }

    fn set_inside(&mut self, inside: bool) {
        if let Some(compiling) = &mut self.compiling {
            let balanced = !inside && compiling.leaves_inside == Some(true);
            compiling.leaves_inside = (!balanced).then_some(inside);
            self.end_is_pending |= compiling.executes && !inside;
        }
        if !self.only_compiles() {
            self.inside = inside;
        }
    }

    /// Follows a call that may open or close a primitive; this comes before asking for its error. `names` gives the
    /// array of a `glCallLists`, and `lists` is only asked for by calls that name a list.
    pub fn executed<'a, L>(&mut self, args: Args, names: impl FnOnce() -> &'a [u8], lists: impl FnOnce() -> L)
    where
        L: std::ops::Deref<Target = UnbalancedLists>,
    {
        self.end_is_pending &= args.cmd != Cmd::glEndList;
        let inside = match args.cmd {
            Cmd::glBegin => Some(true).filter(|_| args.at::<u32>(0u8) <= GL_PATCHES),
            Cmd::glEnd => Some(false),
            Cmd::glCallList => lists().0.get(&args.at(0u8)).copied(),
            Cmd::glCallLists => Some(lists()).filter(|lists| !lists.0.is_empty()).and_then(|lists| {
                let offsets = list_offsets(args.at(1u8), names());
                offsets.filter_map(|offset| lists.0.get(&self.list_base.wrapping_add(offset)).copied()).last()
            }),
            _ => None,
        };
        if let Some(inside) = inside {
            self.set_inside(inside);
        }
    }

    /// Follows a call that raised no error.
    pub fn succeeded<L>(&mut self, args: Args, lists: impl FnOnce() -> L)
    where
        L: std::ops::DerefMut<Target = UnbalancedLists>,
    {
        match args.cmd {
            Cmd::glListBase if !self.only_compiles() => self.list_base = args.at(0u8),
            Cmd::glNewList => {
                let executes = args.at::<u32>(1u8) == GL_COMPILE_AND_EXECUTE;
                self.compiling = Some(Compiling { list: args.at(0u8), executes, leaves_inside: None });
            }
            Cmd::glEndList => match self.compiling.take() {
                Some(Compiling { list, leaves_inside: Some(inside), .. }) => drop(lists().0.insert(list, inside)),
                Some(Compiling { list, .. }) => drop(lists().0.remove(&list)),
                None => {}
            },
            _ => {}
        }
    }
}
