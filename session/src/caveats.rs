//! Tells on stderr how a replay, or the state model, may differ from the captured run.

use glreel_replay::Diagnostic;
use glreel_state_model::{Doubt, Model};
use glreel_stream::{CallNumber, Process};
use serde::Serialize;

use crate::console::note;
use crate::warnings::{self, Warning};

/// The note for a capture that [`glreel_replay::draws_only_offscreen`].
pub const ONLY_OFFSCREEN: &str = "the window is never drawn to, so the framebuffer that was stands for each frame";

pub fn tell_diagnostics(process: &Process, diagnostics: &[Diagnostic]) {
    let legacy = warnings::gather(process).into_iter().filter(|warning| matches!(warning, Warning::LegacyCalls { .. }));
    legacy.for_each(|warning| note(format_args!("note: {warning}")));
    diagnostics.iter().for_each(|diagnostic| note(format_args!("warning: {diagnostic}")));
}

/// A report on the tracked state gives this note. It is no finding, as it holds for every trace.
pub fn tell_if_imported(process: &Process) {
    if process.is_imported() {
        note("note: apitrace records no GL errors, so a call counts as a success unless the program checked it");
    }
}

#[derive(Serialize)]
pub struct ModelDoubt {
    first_call: CallNumber,
    reason: &'static str,
}

pub fn doubts(model: &Model) -> Vec<ModelDoubt> {
    let reason = |doubt| match doubt {
        Doubt::UnknownCommand => "this release does not know the command",
        Doubt::UnknownContext => "a context was created twice, or used while it did not exist",
        Doubt::ErrorInList => "a display list raised an error, and the capture does not tell which of its calls did",
        Doubt::EndlessList => "display lists call one another for longer than the limit of 1,048,576 calls",
        Doubt::HugeRange => "a range of names is too large to list: the limit is 131,072 objects",
        Doubt::HugeProgram => "a program has more uniforms than the limit of 131,072",
        Doubt::RejectedRange => "a multi-bind rejected a range by a limit that the capture does not tell",
    };
    model.doubts().map(|(doubt, first_call)| ModelDoubt { first_call, reason: reason(doubt) }).collect()
}

pub fn tell_doubts(doubts: &[ModelDoubt]) {
    doubts.iter().for_each(|doubt| note(format_args!("warning: {doubt}")));
}

impl std::fmt::Display for ModelDoubt {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the tracked state may be wrong from call {}: {}", self.first_call, self.reason)
    }
}
