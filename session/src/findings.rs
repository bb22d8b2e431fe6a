//! Finds legacy calls, calls that the capture lacks, misuse of GL, leaks, and damage to the file.

mod finding;
mod leaks;
mod mistakes;
mod stale_names;

use glreel_gl_api::enums::{self, GL_POLYGON, GL_QUAD_STRIP, GL_QUADS};
use glreel_gl_api::{Legacy, Traits};
use glreel_state_model::Model;
use glreel_stream::{Call, Error, MemoryKind, Place, Record, event::Event, event::Profile, wire};
use serde::Serialize;

use crate::{Capture, console::Progress, warnings, warnings::ModelDoubt};
pub use finding::{Finding, Kind};
use finding::{Findings, Key};
use {leaks::Leaks, mistakes::Mistakes, stale_names::StaleNames};

#[derive(Serialize)]
pub struct Report {
    pub calls: u64,
    pub findings: Vec<Finding>,
    pub doubts: Vec<ModelDoubt>,
}

fn file_finding(error: &Error) -> Finding {
    let (kind, advice) = match error {
        Error::Damaged { reason: "the file ends early", .. } => {
            (Kind::IncompleteFile, "copy it again or, if `glreel capture` was itself killed, capture again")
        }
        _ => (Kind::DamagedFile, "copy it again, or capture again"),
    };
    about_file(kind, error.to_string(), advice)
}

fn about_file(kind: Kind, reason: String, advice: &str) -> Finding {
    Finding { kind, function: None, count: 1, first_call: None, frame: None, reason, advice: advice.to_owned() }
}

/// Reads all of a capture, with no driver.
pub fn check(capture: &Capture) -> anyhow::Result<Report> {
    let (reel, process) = (capture.reel(), capture.process()?);
    let (mut checker, mut model) = (Checker::default(), Model::new());
    let (mut records, progress) = (process.records().skip_bulk_data(), Progress::new("checking", process.calls()));
    let (mut calls, mut leaks) = (0, Leaks::new(process));
    let unreadable = loop {
        match records.next_record() {
            Ok(Some(record)) => {
                checker.check(&model, &record);
                model.apply(&record)?;
                leaks.follow(&model, &record);
                calls += u64::from(record.function().is_some() && !record.place().set_up);
                progress.set(calls);
            }
            end => break end.err(),
        }
    };
    // Reading skipped the bulk data, and the other processes.
    let bad_chunk = unreadable.or_else(|| reel.verify().err());
    let mut findings = checker.take_findings();
    findings.extend(leaks.findings());
    findings.extend(bad_chunk.iter().chain(reel.damage()).map(file_finding));
    let advice = "copy the trace again, unless its program crashed or was killed";
    findings.extend(capture.cut_short().map(|reason| about_file(Kind::IncompleteFile, reason.to_owned(), advice)));
    findings.sort_by_key(|finding| finding.kind);
    Ok(Report { calls, findings, doubts: warnings::doubts(&model) })
}

#[derive(Clone, Default)]
pub struct Checker {
    findings: Findings,
    names: StaleNames,
    mistakes: Mistakes,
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
            self.mistakes.check(model, context, call, findings);
        }
        let has_client_arrays = std::mem::take(&mut self.has_client_arrays);
        if let Some(feature) = call.cmd.legacy() {
            findings.add(Kind::LegacyCall, key(0), place, || explain_legacy(feature));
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
            Event::Snapshot { .. } => (self.names, self.mistakes) = Default::default(),
            Event::Linked { linked, .. } => self.mistakes.next_link_fails = !linked && !place.set_up,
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

/// The reason and the advice for a call of a legacy feature.
fn explain_legacy(feature: Legacy) -> (String, &'static str) {
    #[rustfmt::skip]
    let (feature, advice) = match feature {
        Legacy::Accumulation => ("the accumulation buffer", "blend into a floating-point framebuffer object"),
        Legacy::AlphaTest => ("the alpha test", "use `discard` in a fragment shader"),
        Legacy::AssemblyShaders => ("assembly shaders", "write the shaders in GLSL"),
        Legacy::AttributeStacks => ("the attribute stacks", "track the state in the program, and set it back explicitly"),
        Legacy::ClipPlanes => ("clip planes", "write gl_ClipDistance in a vertex shader"),
        Legacy::ColorIndex => ("colour-index mode", "look the colour up in a texture"),
        Legacy::DisplayLists => ("display lists", "keep geometry in buffer objects, and state in vertex array objects"),
        Legacy::Evaluators => ("evaluators", "use tessellation shaders, or evaluate in the program"),
        Legacy::FixedFunctionArrays => ("fixed-function arrays", "use glVertexAttribPointer and glEnableVertexAttribArray, with buffer objects"),
        Legacy::Fog => ("fog", "blend in the fog colour in a fragment shader"),
        Legacy::Imaging => ("pixel transfer and imaging", "process the pixels in a fragment shader"),
        Legacy::ImmediateMode => ("immediate mode", "put the vertices in a buffer object, and draw them with glDrawArrays"),
        Legacy::Lighting => ("fixed-function lighting", "light in a shader; for flat shading, qualify its outputs with `flat`"),
        Legacy::MatrixStacks => ("the matrix stacks", "compute the matrices in the program, and pass them as uniforms"),
        Legacy::PixelDrawing => ("pixel and bitmap drawing", "draw a textured triangle strip, or use glBlitFramebuffer"),
        Legacy::PrimitiveRestartNv => ("NV_primitive_restart", "enable GL_PRIMITIVE_RESTART and call glPrimitiveRestartIndex"),
        Legacy::SelectionAndFeedback => ("selection and feedback", "pick by drawing identifiers to a framebuffer, and use transform feedback"),
        Legacy::Stippling => ("stippling", "use `discard` in a fragment shader"),
        Legacy::TexEnv => ("texture environments", "combine the textures in a fragment shader"),
        Legacy::TexGen => ("generated texture coordinates", "compute them in a vertex shader"),
        Legacy::TexturePriorities => ("texture priorities", "remove the call: the driver manages residency"),
        Legacy::TwoSidedStencil => ("EXT_stencil_two_side", "use glStencilFuncSeparate and glStencilOpSeparate"),
    };
    (format!("the core profile lacks {feature}"), advice)
}
