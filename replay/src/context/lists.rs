//! The parts of the display lists that are split, and the list that a context has open.

use std::rc::Rc;

use glreel_gl_api::{Class, Cmd, Traits, dispatch::GL};
use glreel_stream::owned::OwnedCall;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{Captured, Live};

/// A list's first piece has its own name, and the others count up from here. Programs choose names near 0.
pub const FIRST_PIECE: u32 = 0xE9A0_0000;

pub enum Part {
    Piece {
        list: u32,
        renders: bool,
    },
    Held {
        call: OwnedCall,
        /// `GL_UNPACK_SWAP_BYTES` as the call was compiled, if the call has pixels.
        swaps_bytes: Option<bool>,
    },
    /// A name in a call that could not be held, and what it was translated to.
    Translated(Class, Captured, Option<Live>),
}

/// The split lists of one share group.
#[derive(Default)]
pub struct SplitLists {
    pub parts: FxHashMap<u32, Rc<[Part]>>,
    /// The lists that a piece calls by itself, which reaches only their first piece.
    pub called_by_driver: FxHashSet<u32>,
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
pub struct ListState {
    pub phase: Phase,
    pub open: Option<OpenList>,
    /// How many split lists are running.
    pub depth: u32,
    /// Whether the running list raised an error in the capture, which may have come from any of its calls.
    pub may_fail: bool,
}

pub struct OpenList {
    pub name: u32,
    mode: u32,
    pub parts: Vec<Part>,
    /// The piece that the driver has open, and whether it renders so far.
    piece: (u32, bool),
    pub can_split: bool,
}

impl ListState {
    /// Whether the driver has another list open than the program has, or none.
    pub fn is_split(&self) -> bool {
        self.open.as_ref().is_some_and(|open| self.phase == Phase::BetweenPieces || open.piece.0 != open.name)
    }

    /// Follows a `glNewList` that succeeded.
    pub fn begin(&mut self, name: u32, mode: u32, can_split: bool) {
        self.open = Some(OpenList { name, mode, parts: Vec::new(), piece: (name, false), can_split });
        self.phase = Phase::Compiling;
    }

    /// Ends the driver's list, if it has one open.
    pub fn end_piece(&mut self) {
        let Some(open) = self.open.as_mut().filter(|_| self.phase == Phase::Compiling) else { return };
        GL.call(Cmd::glEndList, &[]);
        open.parts.push(Part::Piece { list: open.piece.0, renders: open.piece.1 });
        self.phase = Phase::BetweenPieces;
    }

    /// Begins a piece, if the program has a list open that this command goes into, and the driver has none.
    pub fn continue_piece(&mut self, cmd: Cmd, new_name: impl FnOnce() -> u32) {
        let Some(open) = self.open.as_mut().filter(|_| !cmd.is(Traits::NEVER_LISTED)) else { return };
        if self.phase == Phase::BetweenPieces {
            open.piece = (new_name(), false);
            GL.call(Cmd::glNewList, &[open.piece.0, open.mode]);
            self.phase = Phase::Compiling;
        }
        open.piece.1 |= cmd.is(Traits::RENDER);
    }

    /// Adds parts to the open list.
    pub fn add(&mut self, parts: impl IntoIterator<Item = Part>) {
        if let Some(open) = &mut self.open {
            open.parts.extend(parts);
        }
    }

    /// Follows a `glEndList`. True if the driver has no list to end.
    pub fn end(&mut self, split: &mut SplitLists) -> bool {
        let has_ended = std::mem::take(&mut self.phase) == Phase::BetweenPieces;
        let Some(OpenList { name, mut parts, piece: (list, renders), .. }) = self.open.take() else { return false };
        split.remove(name);
        if !parts.is_empty() {
            parts.extend((!has_ended).then_some(Part::Piece { list, renders }));
            split.parts.insert(name, parts.into());
        }
        has_ended
    }
}

impl SplitLists {
    pub fn new_piece_name(&mut self) -> u32 {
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

    /// Follows a `glDeleteLists`, whose range may be far longer or far shorter than the table.
    pub fn delete(&mut self, first: u32, count: u32) {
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
