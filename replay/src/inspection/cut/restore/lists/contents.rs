//! What one display list holds: gathered while the program compiles it, and compiled again in a set-up.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Pass, Traits, textures};
use glreel_state_model::Context;
use glreel_state_model::restore::{Feed, arrays, feeds, reset_arrays};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Pointer, emit};

use super::inputs::{self, Inputs, Vertices};
use crate::execute::names_in;

/// Where a set-up puts a list's vertices. No program has memory there.
const VERTEX_ADDRESS: u64 = 1 << 56;

enum Item {
    Call(OwnedCall),
    Reading(Box<Reading>),
    /// The arrays of the draws that follow, each with its elements from this one on.
    Arrays(u64, Vec<(Feed, Vec<u8>)>),
}

/// A call that takes more than its arguments as it is compiled.
struct Reading {
    call: OwnedCall,
    /// What the argument at a position led to in a buffer.
    data: Option<(usize, Vec<u8>)>,
    reversals: Vec<u32>,
}

#[derive(Default)]
pub struct Contents {
    items: Vec<Item>,
    /// Where the open primitive begins, and the elements that it has named. Until it ends, no buffer can be read.
    primitive: Option<(usize, Vertices)>,
    restart_index: Option<u32>,
    pub lacks_data: bool,
}

impl Contents {
    pub fn add(&mut self, call: &Call, context: &Context, inputs: &Inputs) {
        let position = |wanted: fn(Pass) -> bool| call.cmd.info().params.iter().position(|param| wanted(param.pass));
        match call.cmd.canonical() {
            Cmd::glBegin => self.primitive = Some((self.items.len(), None)),
            Cmd::glEnd => self.end_primitive(context, inputs),
            Cmd::glArrayElement => match (&mut self.primitive, call.arg::<i32>(0).into()) {
                (Some((_, range)), element) => *range = inputs::including(range.take(), element),
                (None, element) => self.keep_arrays(self.items.len(), Some(element..=element), context, inputs),
            },
            _ if call.error != 0 || self.primitive.is_some() => {}
            // GL runs these at once.
            _ if call.cmd.is(Traits::DRAW) && position(|pass| pass == Pass::Indirect).is_some() => return,
            _ if call.cmd.is(Traits::DRAW) => {
                let at = position(|pass| matches!(pass, Pass::Indices | Pass::IndexLists));
                let data = at.and_then(|at| Some((at, inputs.indices(call, at)?)));
                let restart = inputs.restart_index(call);
                self.lacks_data |= at.is_some() && data.is_none();
                self.restart_index = restart.or(self.restart_index);
                let range = inputs::reached(call, data.as_ref().map_or(&[], |data| &data.1), restart);
                self.keep_arrays(self.items.len(), range, context, inputs);
                return self.add_reading(call, data, Vec::new());
            }
            _ => {
                if let Some(at) = position(|pass| matches!(pass, Pass::Unpack(_))) {
                    return self.add_upload(call, at, inputs);
                }
            }
        }
        self.items.push(Item::Call(OwnedCall::new(call)));
    }

    fn add_upload(&mut self, call: &Call, at: usize, inputs: &Inputs) {
        if call.args().named("target").is_some_and(textures::is_proxy) {
            return;
        }
        let is_in_buffer = matches!(call.pointer(at), Pointer::Address(_)) && inputs.unpacks_from_buffer();
        match is_in_buffer.then(|| inputs.pixels(call, at)) {
            Some(None) => self.lacks_data = true,
            pixels => self.add_reading(call, pixels.flatten().map(|pixels| (at, pixels)), inputs.reversals()),
        }
    }

    fn add_reading(&mut self, call: &Call, data: Option<(usize, Vec<u8>)>, reversals: Vec<u32>) {
        self.items.push(Item::Reading(Box::new(Reading { call: OwnedCall::new(call), data, reversals })));
    }

    /// A list may end with its primitive still open.
    pub fn end_primitive(&mut self, context: &Context, inputs: &Inputs) {
        if let Some((start, range)) = self.primitive.take() {
            self.keep_arrays(start, range, context, inputs);
        }
    }

    fn keep_arrays(&mut self, before: usize, range: Vertices, context: &Context, inputs: &Inputs) {
        let Some(range) = range else { return };
        let (first, count) = (*range.start() as u64, range.end().abs_diff(*range.start()) + 1);
        let mut kept = Vec::new();
        for feed in feeds(context, inputs.model) {
            match inputs.elements(&feed, first, count) {
                Some(elements) => kept.push((feed, elements)),
                None => self.lacks_data = true,
            }
        }
        self.items.insert(before, Item::Arrays(first, kept));
    }

    fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.items.iter().filter_map(|item| match item {
            Item::Call(call) => Some(call.as_call()),
            Item::Reading(reading) => Some(reading.call.as_call()),
            Item::Arrays(..) => None,
        })
    }

    /// Of the objects that its calls name.
    pub fn names(&self) -> impl Iterator<Item = (Class, u64)> {
        self.calls().flat_map(names_in)
    }

    /// Compiles it in a context that has no arrays, and leaves that so.
    pub fn write(&self, out: &mut Composer, name: u64) {
        if let Some(index) = self.restart_index {
            emit!(out, glPrimitiveRestartIndex(index));
            emit!(out, glEnable(GL_PRIMITIVE_RESTART));
        }
        emit!(out, glNewList(name, GL_COMPILE));
        let mut enabled = Vec::new();
        for item in &self.items {
            match item {
                Item::Call(call) => out.copy_call(&call.as_call(), &[]),
                Item::Reading(reading) => reading.write(out),
                Item::Arrays(first, kept) => {
                    reset_arrays(out, &std::mem::take(&mut enabled));
                    let mut address = VERTEX_ADDRESS;
                    for (feed, elements) in kept {
                        let (array, start) = (feed.packed_at(address), address + first * feed.element_size);
                        arrays(out, &[array], |_| 0, true);
                        out.memory(glreel_stream::MemoryKind::Client, start, elements);
                        enabled.push(array);
                        address = (start + elements.len() as u64).next_multiple_of(16);
                    }
                }
            }
        }
        emit!(out, glEndList());
        reset_arrays(out, &enabled);
        self.restart_index.into_iter().for_each(|_| emit!(out, glDisable(GL_PRIMITIVE_RESTART)));
    }
}

impl Reading {
    fn write(&self, out: &mut Composer) {
        self.reversals.iter().for_each(|&pname| emit!(out, glPixelStorei(pname, true)));
        let replaced = self.data.as_ref().map(|(at, bytes)| (*at, Arg::from(&bytes[..])));
        out.copy_call(&self.call.as_call(), replaced.as_slice());
        self.reversals.iter().for_each(|&pname| emit!(out, glPixelStorei(pname, false)));
    }
}
