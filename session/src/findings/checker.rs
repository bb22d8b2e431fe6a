//! Turns records into findings.

use glreel_gl_api::Traits;
use glreel_gl_api::enums::{self, GL_POLYGON, GL_QUAD_STRIP, GL_QUADS};
use glreel_state_model::Model;
use glreel_stream::event::{Event, Profile};
use glreel_stream::{Call, MemoryKind, Place, Record, wire};

use super::finding::{Finding, Findings, Key, Kind};
use super::legacy;
use super::stale_names::StaleNames;

#[derive(Clone, Default)]
pub struct Checker {
    findings: Findings,
    names: StaleNames,
    /// Whether the next call reads arrays in the program's memory.
    has_client_arrays: bool,
}

impl Checker {
    /// `model` has yet to take the record.
    pub fn check(&mut self, model: &Model, record: &Record) {
        match record {
            // What glreel made up is not the program's doing.
            Record::Call(call) if call.place.set_up => self.names.set_up(model, call),
            Record::Call(call) if !call.injected => self.call(model, call),
            Record::Event(record) => self.event(&record.event, record.place),
            Record::Memory(memory) if !memory.place.set_up => {
                self.has_client_arrays |= memory.kind == MemoryKind::Client
            }
            &Record::Unknown { place, function } => {
                let explain = || ("this release does not know the command", "upgrade glreel");
                self.findings.add(Kind::UnknownCall, Key::Text(function.into(), String::new()), place, explain);
            }
            _ => {}
        }
    }

    /// The findings since it was last asked.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings).all
    }

    fn call(&mut self, model: &Model, call: &Call) {
        let (findings, place, key) = (&mut self.findings, call.place, |detail| Key::Command(call.cmd, detail));
        match call.error {
            0 => {}
            wire::NO_CONTEXT => findings.add(Kind::NoContext, key(0), place, || {
                ("no context was current, so the call did nothing", "make a context current on this thread first")
            }),
            error => findings.add(Kind::GlError, key(error), place, || {
                let advice = "`glreel state --break-on-error` shows the state that the first failing call met";
                (format!("the call raised {}", enums::label(error)), advice)
            }),
        }
        if call.cmd.is(Traits::UNRECORDED) {
            findings.add(Kind::UnrecordedCall, key(0), place, || {
                let advice = "upgrade glreel, or hide the extension from the program and capture again";
                ("the command is not recorded well enough to replay", advice)
            });
        } else if let Some(context) = model.current_context(place.thread) {
            self.names.check(model, context, call, findings);
        }
        let has_client_arrays = std::mem::take(&mut self.has_client_arrays);
        if let Some(feature) = call.cmd.legacy() {
            findings.add(Kind::LegacyCall, key(0), place, || legacy::explain(feature));
        } else if call.cmd.is(Traits::DRAW) {
            // GLES keeps client arrays, and has no quads to remove.
            let context = model.current_context(place.thread);
            if context.is_some_and(|context| context.request().profile == Profile::Compatibility) {
                self.legacy_draw(call, has_client_arrays);
            }
        }
    }

    fn legacy_draw(&mut self, call: &Call, has_client_arrays: bool) {
        let mode = call.cmd.position("mode").map(|position| call.arg::<u32>(position));
        if let Some(mode @ (GL_QUADS | GL_QUAD_STRIP | GL_POLYGON)) = mode {
            self.findings.add(Kind::LegacyCall, Key::Command(call.cmd, mode), call.place, || {
                ("the core profile lacks quads and polygons", "draw triangles, triangle strips or triangle fans")
            });
        }
        if has_client_arrays {
            self.findings.add(Kind::LegacyCall, Key::Command(call.cmd, 0), call.place, || {
                ("the core profile lacks arrays in the program's memory", "put the vertices in a buffer object")
            });
        }
    }

    fn event(&mut self, event: &Event, place: Place) {
        match event {
            Event::Snapshot { .. } => self.names = StaleNames::default(),
            Event::Gap { function, reason, advice } | Event::Inherited { function, reason, advice, .. } => {
                let key = Key::Text(function.clone(), reason.clone());
                self.findings.add(Kind::Gap, key, place, || (reason, advice));
            }
            Event::Escaped { function, binding, recorded, actual, repaired } => {
                let key = Key::Text(function.clone(), format!("{binding} {repaired}"));
                self.findings.add(Kind::EscapedCall, key, place, || {
                    let (outcome, advice) = if *repaired {
                        ("it was repaired", "the replay has this binding right, but lacks any other call that escaped")
                    } else {
                        ("it was not repaired", "capture again with --reconcile")
                    };
                    let call = place.call;
                    let seen =
                        format!("{binding} was {actual} before call {call}, but the recorded calls made it {recorded}");
                    (format!("{seen}; {outcome}"), advice)
                });
            }
            _ => {}
        }
    }
}
