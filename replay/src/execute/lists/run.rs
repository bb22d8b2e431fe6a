//! Runs a display list that is split: the driver's pieces, and the held calls between them.

use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::{self, Direction};
use glreel_gl_api::primitives::list_offsets;
use glreel_gl_api::{Args, Class, Cmd};
use glreel_stream::Call;

use super::{Part, translated_names};
use crate::context::Context;
use crate::egl::GL;
use crate::execute::pointers::Prepared;
use crate::execute::steps::current;
use crate::execute::{Skip, arrays};
use crate::{Kind, Replayer};

/// `GL_MAX_LIST_NESTING`: the least that GL allows, and what drivers have. Deeper calls are ignored.
const MAX_NESTING: u32 = 64;

impl Context {
    /// Those that a `glCallList` or `glCallLists` names.
    pub(super) fn called_lists<'a>(&self, call: &Call<'a>) -> impl Iterator<Item = u32> + use<'a> {
        let (one, many) = match call.cmd {
            Cmd::glCallList => (Some(call.arg(0)), None),
            _ => {
                let primitives = &self.state.primitives;
                let base = if primitives.inside { primitives.list_base() } else { GL.integer(GL_LIST_BASE) as u32 };
                let offsets = list_offsets(call.arg(1), call.data(2)).take(call.arg::<i32>(0).max(0) as usize);
                (None, Some(offsets.map(move |offset| base.wrapping_add(offset))))
            }
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    /// Whether the driver can run the lists of a call by itself.
    pub(in crate::execute) fn calls_whole_lists(&self, call: &Call) -> bool {
        let (split, lists) = (&self.group.borrow().split_lists.parts, &self.state.lists);
        let is_split = |list| split.contains_key(&list);
        lists.depth < MAX_NESTING && (split.is_empty() || !self.called_lists(call).any(is_split))
    }
}

impl Replayer {
    /// For a call that names a split list. While a list is open, this copies the parts into it.
    pub(in crate::execute) fn run_lists(&mut self, call: &Call) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        let (called, lists) = (context.called_lists(call), &mut context.state.lists);
        if lists.depth >= MAX_NESTING {
            return Ok(());
        }
        let outer = (lists.depth, lists.may_fail);
        (lists.depth, lists.may_fail) = (outer.0 + 1, outer.1 || call.error != 0);
        for list in called {
            if let Err(Skip::Because(kind, reason)) = self.run_list(call, list) {
                self.report(kind, call.cmd.name(), reason);
            }
        }
        let state = &mut current(&mut self.windows)?.state;
        (state.lists.depth, state.lists.may_fail) = outer;
        if let Some(error @ 1..) = state.primitives.allows_asking().then(|| GL.error()).filter(|_| call.error == 0) {
            self.report_error(call, error);
        }
        Ok(())
    }

    fn run_list(&mut self, call: &Call, name: u32) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        let (parts, was_inside) =
            (context.group.borrow().split_lists.parts.get(&name).cloned(), context.state.primitives.inside);
        for part in parts.as_deref().unwrap_or(&[Part::Piece { list: name, renders: true }]) {
            match *part {
                Part::Piece { list, renders } => self.run_piece(call, list, renders)?,
                Part::Held { ref call, swaps_bytes } => self.run_held(call.as_call(), swaps_bytes)?,
                Part::Translated(class, name, live) if current(&mut self.windows)?.find(class, name) != live => {
                    let noun = class.noun();
                    let reason = format!("its list uploads from a buffer to a {noun} that has since been deleted");
                    self.report(Kind::Unsupported, call.cmd.name(), reason);
                }
                Part::Translated(..) => {}
            }
        }
        let context = current(&mut self.windows)?;
        context.state.primitives.inside = was_inside;
        context.follow_primitives(Args { cmd: Cmd::glCallList, slots: &[name.into()] }, &[]);
        Ok(())
    }

    fn run_piece(&mut self, call: &Call, list: u32, renders: bool) -> Result<(), Skip> {
        let mut prepared = Prepared::new(Cmd::glCallList, call);
        prepared.slots[0] = list.into();
        arrays::check(&mut current(&mut self.windows)?.state, &mut self.client_memory, &mut prepared)?;
        if renders {
            self.prepare_to_execute(call, &prepared)?;
        }
        let context = current(&mut self.windows)?;
        context.continue_list(Cmd::glCallList);
        prepared.invoke();
        context.state.arrays.list_called();
        Ok(())
    }

    fn run_held(&mut self, mut call: Call, swaps_bytes: Option<bool>) -> Result<(), Skip> {
        // An error that it raised while it was compiled says nothing of this run.
        call.error = 0;
        let context = current(&mut self.windows)?;
        // Only textures and queries are made by their first use.
        let is_missing =
            |(class, name)| !matches!(class, Class::Texture | Class::Query) && context.find(class, name).is_none();
        if context.state.lists.may_fail && translated_names(call).any(is_missing) {
            return Ok(());
        }
        let Some(swaps_bytes) = swaps_bytes else {
            self.call(&call);
            return Ok(());
        };
        let (caps, swapped) = (context.state.caps.clone(), GL.integer(GL_UNPACK_SWAP_BYTES) as u32);
        GL.call(Cmd::glPixelStorei, &[GL_UNPACK_SWAP_BYTES, swaps_bytes.into()]);
        pixels::while_plain(&GL, &caps, Direction::Unpack, || self.call(&call));
        GL.call(Cmd::glPixelStorei, &[GL_UNPACK_SWAP_BYTES, swapped]);
        Ok(())
    }
}
