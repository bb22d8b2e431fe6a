//! Display lists. The driver compiles nearly all of a list, but some calls can only be replayed once it runs: GL looks
//! up a name or a uniform location then, and the front and accumulation buffers are ours and not the driver's.
//!
//! Such a call is held back, and splits its list into pieces that the driver compiles as lists of their own. Running
//! the list then takes the pieces and the held calls in turn. A list with no such call is only the driver's.

mod compile;
mod forecast;
mod run;

use std::rc::Rc;

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits, frame};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::egl::GL;
use crate::names::{Captured, Live, keeps_its_number};
pub use forecast::Forecast;

/// A list's first piece has its own name, and the others count up from here. Programs choose names near 0.
const FIRST_PIECE: u32 = 0xE9A0_0000;

enum Part {
    Piece {
        list: u32,
        renders: bool,
    },
    Held {
        call: OwnedCall,
        /// `GL_UNPACK_SWAP_BYTES` as it was compiled, if the call has pixels.
        swaps_bytes: Option<bool>,
    },
    /// A name in a call that could not be held, and what it was translated to.
    Translated(Class, Captured, Option<Live>),
}

/// Those of one share group.
#[derive(Default)]
pub struct SplitLists {
    parts: FxHashMap<u32, Rc<[Part]>>,
    /// The lists that a piece calls by itself, which reaches only their first piece.
    called_by_driver: FxHashSet<u32>,
    piece_names: u32,
    free_names: Vec<u32>,
}

/// How far a context is from simply executing its calls.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
    Executing,
    Compiling,
    /// The program has a list open, and the driver has none.
    BetweenPieces,
}

/// What one context is doing with lists.
#[derive(Default)]
pub struct Listing {
    pub phase: Phase,
    open: Option<OpenList>,
    /// How many split lists are running.
    depth: u32,
    /// Whether the running list raised an error in the capture, which may have come from any of its calls.
    pub may_fail: bool,
}

struct OpenList {
    name: u32,
    mode: u32,
    parts: Vec<Part>,
    /// The one that the driver has open, and whether it renders so far.
    piece: (u32, bool),
    can_split: bool,
}

impl Listing {
    /// Whether the driver has another list open than the program has, or none.
    pub fn is_split(&self) -> bool {
        self.open.as_ref().is_some_and(|open| self.phase == Phase::BetweenPieces || open.piece.0 != open.name)
    }
}

pub fn calls_lists(cmd: Cmd) -> bool {
    matches!(cmd, Cmd::glCallList | Cmd::glCallLists)
}

fn is_translated(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::Name(class) if !keeps_its_number(class)) || matches!(meaning, Meaning::NameOf(_))
}

/// Whether it has a number that depends on the program that it meets, and on that program's latest link.
fn has_linked_number(cmd: Cmd) -> bool {
    let is_linked = |meaning| matches!(meaning, Meaning::Location | Meaning::UniformBlock | Meaning::Subroutine);
    cmd.info().params.iter().any(|param| is_linked(param.meaning))
}

/// Whether a list may have to be split at a command, apart from those that call lists or use the accumulation buffer.
pub fn may_hold(cmd: Cmd) -> bool {
    let is_late = cmd.info().params.iter().any(|param| is_translated(param.meaning))
        || has_linked_number(cmd)
        || frame::selects_color_buffer(cmd)
        || cmd == Cmd::glPopAttrib
        || super::window_buffers::clears_one_buffer(cmd);
    is_late && !cmd.is(Traits::NEVER_LISTED)
}

/// The names in a call's arguments.
pub fn names_in(call: Call<'_>) -> impl Iterator<Item = (Class, u64)> {
    call.cmd.info().params.iter().enumerate().flat_map(move |(at, param)| {
        let class = match param.meaning {
            Meaning::Name(class) => Some(class),
            Meaning::NameOf(kind) => Some(Class::of_kind(call.arg(kind.into()))),
            _ => None,
        };
        class.into_iter().flat_map(move |class| call.elements(at).map(move |name| (class, name)))
    })
}

fn translated_names(call: Call<'_>) -> impl Iterator<Item = (Class, Captured)> {
    let names = names_in(call).filter(|&(class, name)| name != 0 && !keeps_its_number(class));
    names.map(|(class, name)| (class, Captured(name)))
}

fn has_pixels(cmd: Cmd) -> bool {
    cmd.info().params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)))
}

impl SplitLists {
    fn new_piece_name(&mut self) -> u32 {
        self.free_names.pop().unwrap_or_else(|| {
            self.piece_names += 1;
            FIRST_PIECE + self.piece_names - 1
        })
    }

    /// Deletes the later pieces of a list that is deleted or replaced.
    fn remove(&mut self, name: u32) {
        for part in self.parts.remove(&name).iter().flat_map(|parts| parts.iter()) {
            if let Part::Piece { list, .. } = *part
                && list != name
            {
                GL.call(Cmd::glDeleteLists, &[list, 1]);
                self.free_names.push(list);
            }
        }
    }

    /// After `glDeleteLists`, whose range may be far longer or far shorter than the table.
    pub(super) fn delete(&mut self, first: u32, count: u32) {
        let names: Vec<_> = match count as usize <= self.parts.len() + self.called_by_driver.len() {
            true => (0..count).map_while(|offset| first.checked_add(offset)).collect(),
            false => {
                let known = self.parts.keys().chain(&self.called_by_driver).copied();
                known.filter(|name| name.checked_sub(first).is_some_and(|offset| offset < count)).collect()
            }
        };
        for name in names {
            self.remove(name);
            self.called_by_driver.remove(&name);
        }
    }
}
