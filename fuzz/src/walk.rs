//! Reads all that a capture says: its index, its records as text, and the model as facts and as calls.

use std::hint::black_box;

use glreel_state_model::debug_groups::DebugGroups;
use glreel_state_model::restore::{self, ProgramValues, Readings, SettingsWriter};
use glreel_state_model::{Context, Model, ObjectId};
use glreel_stream::{FrameNumber, FrameSet, Process, Record, Reel, compose::Composer};

pub fn walk(reel: &Reel) {
    black_box((reel.verify().is_ok(), reel.main_process(), reel.damage().map(ToString::to_string)));
    for process in reel.processes() {
        summarise(process);
        let mut out = Composer::new(Vec::new());
        restore(&read(process, &mut out), &mut out);
    }
}

fn summarise(process: &Process) {
    black_box((process.calls(), process.failed_calls(), process.digests(), process.is_cut(), process.call_numbers()));
    black_box((process.command_counts(), process.unknown_command_counts()));
    black_box((process.set_up_calls(), process.set_up_bytes(), process.landmarks().count()));
    black_box(FrameSet::of(&process.frame_numbers()).map(|frames| frames.in_words()));
    let mut late = process.records().skip_bulk_data().starting_near(FrameNumber(process.frames()));
    black_box(late.next_record().is_ok());
}

fn read(process: &Process, out: &mut Composer) -> Model {
    let (mut records, mut model, mut groups) = (process.records(), Model::new(), DebugGroups::default());
    while let Ok(Some(record)) = records.next_record() {
        assert!(!record.to_string().contains(char::is_control));
        if model.apply(&record).is_err() {
            break;
        }
        groups.apply(&record, &model);
        out.copy(&record);
        if let Record::Call(call) = &record {
            black_box(restore::follows(call.cmd) && restore::lacks(call));
        }
    }
    model
}

fn restore(model: &Model, out: &mut Composer) {
    black_box(model.facts());
    for object in model.all_objects() {
        black_box(object.sources());
        object.restore_parameters(out, 1);
        ProgramValues::of(object).restore(out, 1);
        restore::arrays(out, &object.arrays(), |_| 1, true);
        restore::reset_arrays(out, &object.arrays());
    }
    model.contexts().filter(|context| context.is_alive()).for_each(|context| restore_context(model, context, out));
}

fn restore_context(model: &Model, context: &Context, out: &mut Composer) {
    let (caps, name) = (context.caps(), |id: ObjectId| model.object(id).map_or(0, |object| object.name()));
    black_box((restore::feeds(context, model), context.stacked_objects(model)));
    let mut readings = Readings::read(context, u32::MAX, &caps, &mut |_| Some([1.0; 16]));
    readings.read_matrices(context, None, &mut |_| Some([1.0; 16]));
    let mut writer = SettingsWriter::new(context, &caps);
    (0..context.attribute_depth()).for_each(|level| writer.push_server(out, model, &name, level, None));
    writer.push_client(out, model, &name);
    writer.finish(out, &readings, &readings);
}
