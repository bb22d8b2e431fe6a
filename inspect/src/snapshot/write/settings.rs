//! The state of a context that is no binding. The model writes what it has, and the journal and the driver add the rest.

use glreel_gl_api::{Cmd, Pass, Traits, enums::*};
use glreel_state_model::Context;
use glreel_state_model::restore::{Readings, SettingsWriter};
use glreel_stream::{Pointer, compose::Arg, emit};
use rustc_hash::FxHashMap;

use crate::snapshot::journal::settings::{ContextSettings, Entry, SavedSettings, Settings, Unmodelled};
use crate::{snapshot::probe, snapshot::writer::Writer};

fn write_unmodelled(entry: &Entry, writer: &mut Writer) {
    let call = entry.call.as_call();
    let what = || format!("the state that {} set", call.cmd.name());
    let mut params = call.cmd.info().params.iter().enumerate();
    let reads_buffer = params
        .any(|(at, param)| matches!(param.pass, Pass::Unpack(_)) && !matches!(call.pointer(at), Pointer::Data(_)));
    if reads_buffer || call.cmd.is(Traits::COPIES) {
        return writer.fall_short(what(), "it came from a buffer whose contents at that time are gone");
    } else if call.cmd == Cmd::glMatrixMode {
        let what = format!("the {} matrix stack", label(call.arg(0)));
        return writer.fall_short(what, "glreel does not follow that stack");
    } else if entry.is_doubtful && entry.is_on.is_none() {
        writer.fall_short(what(), "glreel does not know whether glPopAttrib undid it");
    }
    (entry.unit != 0).then(|| emit!(writer.out, glActiveTexture(GL_TEXTURE0 + entry.unit)));
    match entry.is_on {
        Some(true) => emit!(writer.out, glEnable(call.arg::<u32>(0))),
        Some(false) => emit!(writer.out, glDisable(call.arg::<u32>(0))),
        None => writer.out.copy_call(&call, &[]),
    }
    (entry.unit != 0).then(|| emit!(writer.out, glActiveTexture(GL_TEXTURE0)));
}

/// Writes what differs from the `earlier` calls, which have been written. No pixel-store state may be set yet.
fn write_saved(saved: &SavedSettings, earlier: &Unmodelled, writer: &mut Writer) {
    saved.stipple.iter().for_each(|pattern| emit!(writer.out, glPolygonStipple(&pattern[..])));
    saved.unmodelled.since(earlier).for_each(|entry| write_unmodelled(entry, writer));
}

pub fn set(journal: &Settings, context: &Context, writer: &mut Writer) {
    let (untouched, model) = (ContextSettings::default(), writer.model);
    let notes = journal.contexts.get(&context.id()).unwrap_or(&untouched);
    let (mut matrices, mut maps) = (notes.matrices.clone(), Vec::new());
    let present = writer.inspector.live.in_program(context.id(), |caps| {
        matrices.read_matrices(context, None, &mut probe::ask);
        maps.extend(Readings::needed_pixel_maps(context).map(|map| (map, probe::pixel_map(caps, map))));
        notes.read(context, GL_ALL_ATTRIB_BITS, caps)
    });
    let present = present.unwrap_or_else(|| {
        let what = format!("some settings of context {}", context.id().0);
        if Readings::are_needed(context) {
            writer.fall_short(what, "the driver could not be asked for them");
        }
        notes.unread()
    });
    let names: FxHashMap<_, _> = context.stacked_objects(model).into_iter().map(|id| (id, writer.name(id))).collect();
    let name = |id| names.get(&id).copied().unwrap_or_else(|| model.object(id).map_or(0, |object| object.name()));

    let (mut settings, mut written) = (SettingsWriter::new(context, writer.caps()), &untouched.unmodelled);
    for level in 0..context.attribute_depth() {
        let saved = notes.pushed.get(level).filter(|_| !context.was_pushed_by_list(level));
        if let Some(saved) = saved {
            write_saved(saved, std::mem::replace(&mut written, &saved.unmodelled), writer);
        }
        settings.push_server(writer.out, model, &name, level, saved.map(|saved| &saved.readings));
    }
    for (map, entries) in maps {
        emit!(writer.out, glPixelMapfv(map, entries.len(), Arg::array(entries)));
    }
    write_saved(&present, written, writer);
    settings.push_client(writer.out, model, &name);
    settings.finish(writer.out, &present.readings, &matrices);
    notes.groups.iter().for_each(|call| writer.out.copy_call(&call.as_call(), &[]));
    settings.shortfalls.into_iter().for_each(|(what, reason)| writer.fall_short(what, reason));
}
