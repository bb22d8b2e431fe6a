//! Runs `explain`, `inputs`, `probe`, the overlays and the pixel history for the window, and makes their text inert.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glreel_stream::{CallNumber, FrameNumber};

use super::job::{Job, Query};
use super::messages::{HistoryUpdate, PickedPixel, Update};
use super::{programs::inert_log, programs::inert_source, snapshots::FrameSource, target::Shared, target::Target};
use crate::explain::{self, Explanation, pixel};
use crate::inputs::{self, Inputs};
use crate::overlay::{self, Mask, Overlay};
use crate::probe::{self, Check, Invocation, Probed};
use crate::{Session, text::Inert};

type Tell<'a> = &'a dyn Fn(Update);
type IsWanted<'a> = &'a dyn Fn() -> bool;

fn make_inert<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    texts.into_iter().for_each(|text| *text = Inert(&text).to_string());
}

#[derive(Clone, PartialEq)]
struct Explain(FrameNumber);

impl Query for Explain {
    type Answer = Explanation;

    fn answer(&self, session: &mut Session, _: Tell, is_wanted: IsWanted) -> Result<Explanation> {
        let mut explanation = explain::frame(session, self.0, is_wanted)?;
        for draw in &mut explanation.draws {
            make_inert(draw.groups.iter_mut().chain(&mut draw.programs).chain(&mut draw.unavailable));
            draw.causes.iter_mut().for_each(|cause| cause.message = inert_log(&cause.message));
        }
        make_inert(explanation.errors.iter_mut().map(|error| &mut error.message));
        // The window has those of its own replay.
        explanation.diagnostics.clear();
        Ok(explanation)
    }

    fn update(self, answer: Result<Explanation, String>) -> Update {
        Update::Explanation(self.0, answer)
    }
}

#[derive(Clone, PartialEq)]
struct ReadInputs(CallNumber);

impl Query for ReadInputs {
    type Answer = Box<Inputs>;

    fn answer(&self, session: &mut Session, _: Tell, _: IsWanted) -> Result<Box<Inputs>> {
        let mut inputs = inputs::of_call(session, self.0)?;
        make_inert(inputs.programs.iter_mut().chain(&mut inputs.index_source).chain(&mut inputs.unavailable));
        make_inert(inputs.attributes.iter_mut().flat_map(|it| [&mut it.name, &mut it.source]));
        // The textures tell each sampler's unit, which a shader may give with no call to set it.
        let samplers = Vec::from_iter(inputs.textures.iter().filter_map(|texture| texture.name.as_deref()));
        let is_sampler = |name: &str| samplers.iter().any(|it| it.strip_suffix("[0]").unwrap_or(it) == name);
        inputs.uniforms.retain(|uniform| !is_sampler(&uniform.name));
        make_inert(inputs.uniforms.iter_mut().map(|uniform| &mut uniform.name));
        for block in &mut inputs.blocks {
            make_inert(
                block.members.iter_mut().map(|member| &mut member.name).chain([&mut block.name, &mut block.source]),
            );
        }
        for inputs::Texture { name, texture, sampler, incomplete, .. } in &mut inputs.textures {
            make_inert(name.iter_mut().chain([texture]).chain(sampler).chain(incomplete));
        }
        Ok(Box::new(inputs))
    }

    fn update(self, answer: Result<Box<Inputs>, String>) -> Update {
        Update::Inputs(self.0, answer)
    }
}

#[derive(Clone, PartialEq)]
struct DrawOverlay(CallNumber, Overlay);

impl Query for DrawOverlay {
    type Answer = Mask;

    fn answer(&self, session: &mut Session, _: Tell, _: IsWanted) -> Result<Mask> {
        overlay::of_call(session, self.0, self.1)
    }

    fn update(self, answer: Result<Mask, String>) -> Update {
        Update::Overlay(self.0, self.1, answer)
    }
}

#[derive(Clone, PartialEq)]
struct Probe(CallNumber, Invocation);

impl Query for Probe {
    type Answer = Box<Probed>;

    fn answer(&self, session: &mut Session, _: Tell, _: IsWanted) -> Result<Box<Probed>> {
        let mut probed = probe::of_call(session, self.0, self.1, probe::DEFAULT_LIMIT)?;
        probed.sources.iter_mut().for_each(|source| *source = inert_source(source));
        let values = probed.values.iter_mut().chain(&mut probed.outputs);
        make_inert(values.flat_map(|it| it.function.iter_mut().chain([&mut it.name])).chain(&mut probed.notes));
        if let Check::Differs(text) | Check::NotMade(text) = &mut probed.check {
            make_inert([text]);
        }
        Ok(Box::new(probed))
    }

    fn update(self, answer: Result<Box<Probed>, String>) -> Update {
        Update::Probed(self.0, self.1, answer)
    }
}

#[derive(Clone, PartialEq)]
struct History {
    picked: PickedPixel,
    /// The history stops short of this call.
    crash: Option<CallNumber>,
}

impl Query for History {
    type Answer = ();

    fn answer(&self, session: &mut Session, tell: Tell, is_wanted: IsWanted) -> Result<()> {
        let (PickedPixel { frame, image, pixel }, crash) = (self.picked.clone(), self.crash);
        let tell = |update| tell(Update::History(self.picked.clone(), update));
        let mut touched = |mut touch: pixel::Touch| {
            make_inert(touch.groups.iter_mut().chain(&mut touch.unavailable));
            tell(HistoryUpdate::Touch(Box::new(touch)));
        };
        tell(HistoryUpdate::Start);
        let last = crash.map(|crash| CallNumber(crash.0.saturating_sub(1)));
        pixel::history(session, &pixel::Wanted { frame, last, image, pixel }, &mut touched, is_wanted)?;
        ensure!(crash.is_none(), "the replay crashes at call {}", crash.unwrap_or_default());
        Ok(())
    }

    fn update(self, answer: Result<(), String>) -> Update {
        Update::History(self.picked, HistoryUpdate::End(answer))
    }
}

pub struct Analyses {
    explain: Job<Explain>,
    inputs: Job<ReadInputs>,
    overlay: Job<DrawOverlay>,
    probe: Job<Probe>,
    history: Job<History>,
}

impl Analyses {
    pub fn new(shared: &Arc<Shared>) -> Self {
        Self {
            explain: Job::new(shared),
            inputs: Job::new(shared),
            overlay: Job::new(shared),
            probe: Job::new(shared),
            history: Job::new(shared),
        }
    }

    /// Starts what the target wants, and stops the rest. Nothing goes past a call that has crashed a worker.
    pub fn ask(&mut self, target: &Target, source: &Arc<FrameSource>) {
        let &Target { frame, call, crash, is_draw, .. } = target;
        let crashes = |crash: CallNumber| format!("the replay has crashed at call {crash}");
        let (source, obstacle) = (Some(source), crash.filter(|&crash| crash <= call).map(crashes));
        self.inputs.ask((target.with_inputs && is_draw).then_some(ReadInputs(call)), source, obstacle.clone());
        let overlay = target.overlay.filter(|_| is_draw).map(|overlay| DrawOverlay(call, overlay));
        self.overlay.ask(overlay, source, obstacle.clone());
        self.probe.ask(target.probe.filter(|_| is_draw).map(|it| Probe(call, it)), source, obstacle.clone());
        self.history.ask(target.picked.clone().map(|picked| History { picked, crash }), source, obstacle);
        // It replays the whole capture, so that it can blame a call of an earlier frame.
        self.explain.ask(target.with_explanation.then_some(Explain(frame)), None, crash.map(crashes));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn text_from_the_capture_comes_back_inert() {
        let process = glreel_stream::script::process(
            "context 1
            window 1 4x4
            current 1 on 1
            glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, \"a\u{202e}b\")
            glBindTexture(GL_TEXTURE_2D, 1)
            glObjectLabel(GL_TEXTURE, 1, -1, \"c\u{202e}d\")
            glEnable(GL_TEXTURE_2D)
            glRecti(-1, -1, 1, 1)
            swap 1",
        );
        let (session, told) = (&mut Session::new(&process, Default::default()).unwrap(), RefCell::new(Vec::new()));
        let tell = &|update| told.borrow_mut().push(update);
        let explanation = Explain(FrameNumber(0)).answer(session, tell, &|| true).unwrap();
        let draw = &explanation.draws[0];
        let inputs = ReadInputs(draw.call).answer(session, tell, &|| true).unwrap();
        let picked = PickedPixel { frame: FrameNumber(0), image: draw.target.clone().unwrap(), pixel: [1, 1] };
        History { picked, crash: None }.answer(session, tell, &|| true).unwrap();
        let all = serde_json::to_string(&(&explanation, &inputs, &*told.borrow())).unwrap();
        assert!(
            !all.contains('\u{202e}') && all.matches(r"a\\u{202e}b").count() == 2 && all.contains(r"c\\u{202e}d"),
            "{all}"
        );
    }
}
