//! Display lists and paths, which are made again from their calls.

use glreel_gl_api::{Class, enums::*};
use glreel_state_model::restore::{arrays, reset_arrays};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::emit;

use crate::snapshot::journal::lists::{CopyingCall, Item, ListContents, Lists, Paths};
use crate::snapshot::writer::{Writer, describe};

/// Where a set-up puts a list's vertices. No program has memory there.
const VERTEX_ADDRESS: u64 = 1 << 56;

/// Compiles a list in a context that has no arrays, and leaves that so.
fn compile(list: &ListContents, out: &mut Composer, name: u64) {
    if let Some(index) = list.restart_index {
        emit!(out, glPrimitiveRestartIndex(index));
        emit!(out, glEnable(GL_PRIMITIVE_RESTART));
    }
    emit!(out, glNewList(name, GL_COMPILE));
    let mut enabled = Vec::new();
    for item in &list.items {
        match item {
            Item::Call(call) => out.copy_call(&call.as_call(), &[]),
            Item::CopyingCall(copying) => compile_copying(copying, out),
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
    list.restart_index.into_iter().for_each(|_| emit!(out, glDisable(GL_PRIMITIVE_RESTART)));
}

fn compile_copying(copying: &CopyingCall, out: &mut Composer) {
    copying.reversals.iter().for_each(|&pname| emit!(out, glPixelStorei(pname, true)));
    let replaced = copying.data.as_ref().map(|(at, bytes)| (*at, Arg::from(&bytes[..])));
    out.copy_call(&copying.call.as_call(), replaced.as_slice());
    copying.reversals.iter().for_each(|&pname| emit!(out, glPixelStorei(pname, false)));
}

pub fn create(journal: &Lists, writer: &mut Writer) {
    for list in writer.objects(Class::DisplayList) {
        writer.enter_owner(list);
        let name = writer.name(list.id());
        let Some(contents) = journal.complete.get(list.id()) else {
            emit!(writer.out, glGenLists(1) = name);
            continue;
        };
        compile(contents, writer.out, name);
        if contents.lacks_data {
            writer.fall_short(describe(list), "some vertices or pixels that it copied could not be read");
        }
    }
}

pub fn create_paths(journal: &Paths, writer: &mut Writer) {
    for path in writer.objects(Class::Path) {
        writer.enter_owner(path);
        let name = writer.name(path.id());
        match journal.0.get(path.id()) {
            Some(calls) => calls.iter().for_each(|call| writer.out.copy_call(&call.as_call(), &[(0, name.into())])),
            None if !path.is_created() => emit!(writer.out, glGenPathsNV(1) = name),
            None => writer.fall_short(describe(path), "it came from a font, from other paths or from many edits"),
        }
    }
}
