//! Display lists. The driver compiles nearly all of a list, but some calls can only be written once it runs: GL looks up
//! a name or a uniform location then, and the front and accumulation buffers are the runtime's and not the driver's.
//!
//! Such a call is held back, and splits its list into pieces that the driver compiles. A call of that list is then
//! written out as its pieces and held calls in turn.

use std::rc::Rc;

use glreel_gl_api::primitives::{MAX_NESTING, list_offsets};
use glreel_gl_api::{Class, Cmd, Pass, Traits, enums::*};
use glreel_inspect::lookup::names_in;
use glreel_stream::{Call, event::ContextId, owned::OwnedCall};
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Key, keeps_its_number};
use super::{Exporter, problems::Skip, programs::is_linker_number, survey::is_listed, window_buffers};

/// Pieces take their numbers from here on, far from any that a program chooses.
const FIRST_PIECE: u32 = 0x7e00_0000;
/// Lists that call each other can double their work at each level.
const MAX_PARTS_IN_A_CALL: u32 = 1 << 16;

enum Part {
    Piece {
        number: u32,
        renders: bool,
    },
    /// A call with pixels keeps the byte order that they had as it was compiled.
    Held {
        call: OwnedCall,
        swaps_bytes: Option<bool>,
    },
}

struct Open {
    key: Key,
    mode: u32,
    has_open_primitive: bool,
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
    /// Whether the running list raised an error in the capture.
    has_failed: bool,
    /// The program that the running list has put in use, which the model learns only after the whole list.
    program: Option<u64>,
    /// Likewise, the list base that it has set.
    base: Option<u32>,
}

impl Lists {
    pub fn is_between_pieces(&self) -> bool {
        self.depth > 0
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed && self.is_between_pieces()
    }

    pub fn program_in_use(&self) -> Option<u64> {
        self.program.filter(|_| self.is_between_pieces())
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
                let base = self.lists.base.filter(|_| self.lists.is_between_pieces()).unwrap_or(context.list_base());
                offsets.map(|offset| base.wrapping_add(offset)).filter(|&list| list != 0).map(key).collect()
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
                self.lists.open.insert(context, Open { key, mode, has_open_primitive: false, parts });
                self.select_sides_for_piece(mode == GL_COMPILE_AND_EXECUTE);
            }
            Cmd::glEndList => self.end_list(context),
            Cmd::glDeleteLists => {
                let first = Key::new(self.context()?, Class::DisplayList, call.arg(0));
                let range = first.name..first.name + u64::from(call.arg::<u32>(1));
                self.lists.split.retain(|list, _| list.owner != first.owner || !range.contains(&list.name));
            }
            _ if is_listed && (calls_split || self.is_late(call)?) => {
                return self.hold(context, call).map(|()| true);
            }
            _ if is_listed => {
                self.lists.nested.extend(called);
                let Some(open) = self.lists.open.get_mut(&context) else { return Ok(false) };
                open.has_open_primitive = call.cmd == Cmd::glBegin || open.has_open_primitive && call.cmd != Cmd::glEnd;
                if let Some(Part::Piece { renders, .. }) = open.parts.last_mut() {
                    *renders |= call.cmd.is(Traits::RENDER | Traits::READS_FRAMEBUFFER);
                }
            }
            _ if calls_split => {
                self.between_pieces(call, |this| called.into_iter().try_for_each(|list| this.run_list(list)))?;
                if call.error != 0 {
                    self.source.line("forget_error();");
                }
                return Ok(true);
            }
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
                let reason =
                    "an earlier list calls this one, and misses those of its calls that are written where it runs";
                self.report("glEndList", reason);
            }
        }
    }

    fn select_sides_for_piece(&mut self, renders: bool) {
        if renders && self.survey.uses_front_buffer {
            self.runtime("select_sides_for_primitive();");
        }
    }

    /// Whether what a call means is only known once its list runs.
    fn is_late(&self, call: &Call) -> Result<bool, Skip> {
        let (context, survey) = (self.context()?, &self.survey);
        let is_late_name = |(_, class, name): (usize, Class, u64)| {
            let is_reused = || survey.reused_after_listing.contains(&Key::new(context, class, name));
            let is_to_come = || self.objects.find(context, class, name).is_none();
            // Another context may run the list, and has objects of its own under such a name.
            name != 0 && !keeps_its_number(class) && (class.belongs_to_context() || is_to_come() || is_reused())
        };
        // The list that is called may be compiled anew, and split, before this one runs.
        let may_call_split = survey.splits_lists
            && (call.cmd.calls_lists() || call.cmd == Cmd::glListBase)
            && !context.is_between_begin_and_end()
            && self.lists.open.get(&context.id()).is_some_and(|open| !open.has_open_primitive);
        Ok(may_call_split
            || names_in(*call).any(is_late_name)
            || call.cmd.info().params.iter().any(|param| is_linker_number(param.meaning))
            || survey.lists_set_uniforms && call.cmd.canonical() == Cmd::glUseProgram
            || window_buffers::needs_runtime(call, survey.uses_front_buffer))
    }

    fn hold(&mut self, context: ContextId, call: &Call) -> Result<(), Skip> {
        let has_pixels = call.cmd.info().params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)));
        if has_pixels && self.bound_buffer(GL_PIXEL_UNPACK_BUFFER).is_some() {
            return Err(Skip::because("its display list takes pixels from a buffer for a texture that comes later"));
        }
        let swaps = self.context()?.setting(GL_UNPACK_SWAP_BYTES, 0).is_some_and(|value| value[0] != 0.0);
        let swaps_bytes = has_pixels.then_some(swaps);
        let is_inside = self.context()?.is_between_begin_and_end();
        let open = self.lists.open.get_mut(&context).filter(|_| !is_inside);
        let open = open.ok_or_else(|| Skip::because("its display list cannot be split within a primitive"))?;
        let (number, mode) = (FIRST_PIECE.wrapping_add(self.lists.pieces), open.mode);
        open.parts
            .extend([Part::Held { call: OwnedCall::new(call), swaps_bytes }, Part::Piece { number, renders: false }]);
        self.lists.pieces += 1;
        self.source.plain_call(Cmd::glEndList, &[]);
        let mut executed = Ok(());
        if mode == GL_COMPILE_AND_EXECUTE {
            executed = self.between_pieces(call, |this| {
                this.make_held(call, swaps_bytes).map(|()| this.select_sides_for_piece(true))
            });
        } else {
            self.source.line(format!("/* {} is made where this list is called. */", call.cmd.name()));
        }
        let mode = self.source.enumerant(mode);
        self.source.plain_call(Cmd::glNewList, &[format!("{number:#x}"), mode]);
        executed
    }

    fn between_pieces(&mut self, call: &Call, work: impl FnOnce(&mut Self) -> Result<(), Skip>) -> Result<(), Skip> {
        if self.lists.depth == 0 {
            (self.lists.parts_written, self.lists.has_failed) = (0, call.error != 0);
            (self.lists.program, self.lists.base) = (None, None);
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
        let is_too_deep = self.lists.depth > MAX_NESTING;
        parts.iter().filter(|_| !is_too_deep).try_for_each(|part| self.run_part(part))
    }

    fn make_held(&mut self, call: &Call, swaps_bytes: Option<bool>) -> Result<(), Skip> {
        swaps_bytes.iter().for_each(|swaps| self.runtime(format!("begin_listed_pixels({swaps});")));
        let exported = self.call(call);
        swaps_bytes.iter().for_each(|_| self.source.line("end_listed_pixels();"));
        match (call.cmd.canonical(), &exported) {
            (_, Err(_)) if self.lists.parts_written > MAX_PARTS_IN_A_CALL => return exported,
            (Cmd::glUseProgram, Ok(())) => self.lists.program = Some(call.arg(0)),
            (Cmd::glListBase, _) => self.lists.base = Some(call.arg(0)),
            _ => {}
        }
        Ok(self.settle(call.cmd.name(), exported)?)
    }

    fn run_part(&mut self, part: &Part) -> Result<(), Skip> {
        self.lists.parts_written += 1;
        match *part {
            _ if self.lists.parts_written > MAX_PARTS_IN_A_CALL => {
                Err(Skip::because("its lists have too many calls that have to be written out where they run"))
            }
            Part::Held { ref call, swaps_bytes } => self.make_held(&call.as_call(), swaps_bytes),
            Part::Piece { number, renders } => {
                self.select_sides_for_piece(renders);
                self.source.plain_call(Cmd::glCallList, &[format!("{number:#x}")]);
                Ok(())
            }
        }
    }
}
