//! Display lists. The driver compiles nearly all of a list, but a call that needs a window's front or accumulation
//! buffer has to reach the runtime when the list runs. Such a call is held back, and splits its list into pieces that
//! the driver compiles. A call of that list is then written out as its pieces and held calls in turn.

use std::rc::Rc;

use glreel_gl_api::primitives::{MAX_NESTING, list_offsets};
use glreel_gl_api::{Class, Cmd, Traits, enums::*};
use glreel_stream::{Call, event::ContextId, owned::OwnedCall};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Exporter, objects::Key, problems::Skip, survey::is_listed, window_buffers};

/// Pieces take their numbers from here on, far from any that a program chooses.
const FIRST_PIECE: u32 = 0x7e00_0000;
/// Lists that call each other can double their work at each level.
const MAX_PARTS_IN_A_CALL: u32 = 1 << 12;

enum Part {
    Piece { number: u32, renders: bool },
    Held(OwnedCall),
}

struct Open {
    key: Key,
    mode: u32,
    /// The first piece has the list's own number, and the last one is still open.
    parts: Vec<Part>,
}

#[derive(Default)]
pub struct Lists {
    open: FxHashMap<ContextId, Open>,
    split: FxHashMap<Key, Rc<[Part]>>,
    /// The lists that the driver calls by itself, from another.
    nested: FxHashSet<Key>,
    pieces: u32,
    /// How deep the held call that is being written lies. The driver has no list open meanwhile.
    depth: u32,
    parts_written: u32,
}

impl Lists {
    pub fn is_between_pieces(&self) -> bool {
        self.depth > 0
    }
}

impl Exporter<'_> {
    pub(super) fn is_listed(&self, cmd: Cmd) -> Result<bool, Skip> {
        Ok(is_listed(self.context()?, cmd) && !self.lists.is_between_pieces())
    }

    fn called_lists(&self, call: &Call) -> Result<Vec<Key>, Skip> {
        let context = self.context()?;
        let key = |list: u32| Key::new(context, Class::DisplayList, list.into());
        Ok(match call.cmd {
            Cmd::glCallList => vec![key(call.arg(0))],
            Cmd::glCallLists => {
                let offsets = list_offsets(call.arg(1), call.data(2)).take(call.arg::<i32>(0).max(0) as usize);
                offsets.map(|offset| key(context.list_base().wrapping_add(offset))).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Follows the display lists. True if that has taken care of the call.
    pub(super) fn follow_lists(&mut self, call: &Call) -> Result<bool, Skip> {
        let (context, called) = (self.context()?.id(), self.called_lists(call)?);
        let calls_split = called.iter().any(|list| self.lists.split.contains_key(list));
        let is_listed = self.is_listed(call.cmd)?;
        match call.cmd {
            Cmd::glNewList => {
                let (key, mode) = (Key::new(self.context()?, Class::DisplayList, call.arg(0)), call.arg(1));
                let parts = vec![Part::Piece { number: call.arg(0), renders: false }];
                self.lists.open.insert(context, Open { key, mode, parts });
                self.select_sides_for_piece(mode == GL_COMPILE_AND_EXECUTE);
            }
            Cmd::glEndList => self.end_list(context),
            Cmd::glDeleteLists => {
                let first = Key::new(self.context()?, Class::DisplayList, call.arg(0));
                let range = first.name..first.name + u64::from(call.arg::<u32>(1));
                self.lists.split.retain(|list, _| list.owner != first.owner || !range.contains(&list.name));
            }
            _ if is_listed && (calls_split || window_buffers::needs_runtime(call, self.survey.uses_front_buffer)) => {
                return self.hold(context, call).map(|()| true);
            }
            _ if is_listed => {
                self.lists.nested.extend(called);
                let piece = self.lists.open.get_mut(&context).and_then(|open| open.parts.last_mut());
                if let Some(Part::Piece { renders, .. }) = piece {
                    *renders |= call.cmd.is(Traits::RENDER | Traits::READS_FRAMEBUFFER);
                }
            }
            _ if calls_split => return called.into_iter().try_for_each(|list| self.run_list(list)).map(|()| true),
            _ => {}
        }
        Ok(false)
    }

    fn end_list(&mut self, context: ContextId) {
        let Some(Open { key, parts, .. }) = self.lists.open.remove(&context) else { return };
        self.lists.split.remove(&key);
        if parts.len() > 1 {
            self.lists.split.insert(key, parts.into());
            if self.lists.nested.contains(&key) {
                let reason = "an earlier list calls this one, and misses its use of the front or accumulation buffer";
                self.report("glEndList", reason);
            }
        }
    }

    fn select_sides_for_piece(&mut self, renders: bool) {
        if renders && self.survey.uses_front_buffer {
            self.runtime("select_sides_for_primitive();");
        }
    }

    fn own_call(&mut self, cmd: Cmd, arguments: &[String]) {
        let statement = self.source.call(cmd, arguments) + ";";
        self.source.line(statement);
    }

    fn hold(&mut self, context: ContextId, call: &Call) -> Result<(), Skip> {
        let is_inside = self.context()?.is_between_begin_and_end();
        let open = self.lists.open.get_mut(&context).filter(|_| !is_inside);
        let open = open.ok_or_else(|| Skip::because("its display list cannot be split within a primitive"))?;
        let (number, mode) = (FIRST_PIECE.wrapping_add(self.lists.pieces), open.mode);
        open.parts.extend([Part::Held(OwnedCall::new(call)), Part::Piece { number, renders: false }]);
        self.lists.pieces += 1;
        self.own_call(Cmd::glEndList, &[]);
        let mut executed = Ok(());
        if mode == GL_COMPILE_AND_EXECUTE {
            executed = self.between_pieces(|this| this.call(call).map(|()| this.select_sides_for_piece(true)));
        } else {
            self.source.line(format!("/* {} is made where this list is called. */", call.cmd.name()));
        }
        let mode = self.source.enumerant(mode);
        self.own_call(Cmd::glNewList, &[format!("{number:#x}"), mode]);
        executed
    }

    fn between_pieces(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Skip>) -> Result<(), Skip> {
        if self.lists.depth == 0 {
            self.lists.parts_written = 0;
        }
        self.lists.depth += 1;
        let result = work(self);
        self.lists.depth -= 1;
        result
    }

    fn run_list(&mut self, list: Key) -> Result<(), Skip> {
        let whole = || Rc::from([Part::Piece { number: list.name as u32, renders: true }]);
        let parts = self.lists.split.get(&list).cloned().unwrap_or_else(whole);
        // GL ignores a call that is nested deeper.
        let parts = parts.iter().take(if self.lists.depth < MAX_NESTING { usize::MAX } else { 0 });
        self.between_pieces(|this| parts.into_iter().try_for_each(|part| this.run_part(part)))
    }

    fn run_part(&mut self, part: &Part) -> Result<(), Skip> {
        self.lists.parts_written += 1;
        match *part {
            _ if self.lists.parts_written > MAX_PARTS_IN_A_CALL => {
                Err(Skip::because("its lists use the front or accumulation buffer too often to be written out"))
            }
            Part::Held(ref call) => self.call(&call.as_call()),
            Part::Piece { number, renders } => {
                self.select_sides_for_piece(renders);
                self.own_call(Cmd::glCallList, &[format!("{number:#x}")]);
                Ok(())
            }
        }
    }
}
