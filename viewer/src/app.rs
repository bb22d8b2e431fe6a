//! Holds what is selected and what has come back, and tells the client when the selection changes.

mod keys;
mod layout;
mod probe;

use std::{collections::VecDeque, sync::Arc};

use glreel_session::inputs::Inputs;
use glreel_session::view::{CallDetails, CallList, Client, Overview, Row, Selection, Update};
use glreel_stream::{CallNumber, FrameNumber};

use crate::explained::Explained;
use crate::navigation::{Navigation, Tab, View};
use crate::panels::{buffer::BufferPanel, calls::Calls, frames::Frames, history::PixelHistory, image::ImagePanel};
use crate::panels::{edits::Edits, probe::ProbePanel};
use crate::panels::{mesh::MeshPanel, overlays::Overlays, program::ProgramPanel, resources::Resources, state::State};

/// The explanations of so many frames are kept, as each takes a replay from the start.
const KEPT_EXPLANATIONS: usize = 64;

#[derive(Default)]
pub struct App {
    file: String,
    /// The panels change this, and the client is told once they are through.
    navigation: Navigation,
    told: Selection,
    status: String,
    /// Why the selected call cannot be shown.
    failure: Option<String>,
    /// The latest crash. It stays in sight, since it names the call to step up to.
    crash: Option<String>,
    /// Why the call that was last looked for cannot be selected.
    not_found: Option<String>,
    list: Option<Arc<CallList>>,
    details: Option<CallDetails>,
    /// The latest comes first.
    explanations: VecDeque<(FrameNumber, Result<Arc<Explained>, String>)>,
    inputs: Option<(CallNumber, Result<Arc<Inputs>, String>)>,
    frames: Frames,
    calls: Calls,
    image: ImagePanel,
    overlays: Overlays,
    mesh: MeshPanel,
    resources: Resources,
    buffer: BufferPanel,
    state: State,
    program: ProgramPanel,
    history: PixelHistory,
    probe: ProbePanel,
    edits: Edits,
}

impl App {
    pub fn new(Overview { file, frames, start }: Overview, client: &Client) -> Self {
        let start = Selection { with_explanation: true, ..start };
        client.select(start.clone());
        let navigation = Navigation { selection: start.clone(), ..Navigation::default() };
        Self { file, frames: Frames(frames), told: start, navigation, ..Self::default() }
    }

    pub fn take(&mut self, update: Update, context: &egui::Context) {
        match update {
            Update::Status(status) => self.status = status,
            Update::Edit(update) => self.edits.take(update),
            Update::Switched => self.forget_results(),
            Update::Failure(failure) => {
                self.edits.has_caught_up();
                self.failure = Some(failure);
            }
            Update::Crash(crash) => {
                if self.image.call().is_none() || self.image.call() != self.selected_call() {
                    self.failure = Some(crash.clone());
                }
                self.edits.has_caught_up();
                self.history.interrupt();
                (self.crash, self.status) = (Some(crash), String::new());
            }
            Update::Calls(list) => {
                // An edit drops the calls that set a uniform which it holds at one value.
                let Selection { frame, call, .. } = &mut self.navigation.selection;
                if list.frame == *frame && list.position(*call).is_none() {
                    *call = list.rows().iter().map(|row| row.call).rfind(|&other| Some(other) < *call);
                }
                self.list = Some(list);
            }
            Update::Found(call, Ok(frame)) => {
                self.navigation.selection = Selection { frame, call: Some(call), ..self.navigation.selection.clone() };
            }
            Update::Found(_, Err(reason)) => self.not_found = Some(reason),
            Update::Buffer(contents) => self.buffer.take(contents),
            Update::Image(image) => {
                self.failure = None;
                self.image.take(image);
            }
            Update::Details(details) => {
                self.resources.forget_all_but(&details);
                self.state.invalidate();
                self.program.invalidate();
                self.edits.has_caught_up();
                self.details = Some(details);
            }
            Update::Thumbnail(call, key, thumbnail) => self.resources.take(context, call, key, thumbnail),
            Update::History(picked, update) => self.history.take(picked, update),
            Update::Explanation(frame, explanation) => {
                self.explanations.push_front((frame, explanation.map(|it| Arc::new(Explained::new(it)))));
                self.explanations.truncate(KEPT_EXPLANATIONS);
            }
            Update::Inputs(call, inputs) => {
                self.mesh.invalidate();
                self.inputs = Some((call, inputs.map(Arc::from)));
            }
            Update::Probed(call, invocation, probed) => self.probe.take(call, invocation, probed),
            Update::Overlay(call, overlay, mask) => {
                self.image.canvas.invalidate();
                self.overlays.take(call, overlay, mask);
            }
        }
    }

    /// The image and the details stay until the edited capture's come, so that nothing on the screen jumps.
    fn forget_results(&mut self) {
        (self.failure, self.crash, self.inputs, self.overlays, self.explanations) = Default::default();
        self.history.restart();
        self.resources.forget_all();
        self.buffer.forget();
        self.probe.forget();
        self.image.canvas.invalidate();
        self.edits.has_switched();
    }

    pub fn ask_to_close(&mut self) {
        self.edits.ask_to_close(self.program.has_unapplied_text());
    }

    pub fn is_closing(&self) -> bool {
        self.edits.is_closing
    }

    fn list(&self) -> Option<Arc<CallList>> {
        self.list.clone().filter(|list| list.frame == self.navigation.selection.frame)
    }

    fn selected_call(&self) -> Option<CallNumber> {
        self.selected_row().map(|row| row.call)
    }

    fn selected_row(&self) -> Option<Row> {
        self.list().and_then(|list| Some(list.rows()[list.position(self.navigation.selection.call)?]))
    }

    pub fn title(&self) -> String {
        let shown = match &self.failure {
            None => self.image.title(),
            // The advice after the semicolon would not fit.
            Some(failure) if self.failure == self.crash => failure.split(';').next().map(str::to_owned),
            Some(_) => None,
        };
        format!("{}{}{} - glreel", shown.map(|shown| shown + " - ").unwrap_or_default(), self.file, self.edits.mark())
    }

    /// `None` while the frame is being explained.
    fn explained(&self) -> Option<Result<Arc<Explained>, String>> {
        let found = self.explanations.iter().find(|(frame, _)| *frame == self.navigation.selection.frame);
        found.map(|(_, explained)| explained.clone())
    }

    fn go_to_next_cause(&mut self) {
        let next = self.explained().and_then(|explained| explained.ok()?.next_after(self.selected_call()));
        (self.navigation.go_to, self.navigation.tab) = (next, Tab::Pipeline);
        self.navigation.selection.image.take_if(|_| next.is_some());
    }

    /// The inputs of the selected call, or the text that stands in their place. `None` unless it is a draw.
    fn inputs(&self) -> Option<Result<Arc<Inputs>, String>> {
        let call = self.selected_row().filter(|row| row.is_draw())?.call;
        Some(match self.inputs.as_ref().filter(|(own, _)| *own == call) {
            Some((_, inputs)) => inputs.clone().map_err(|reason| format!("There are no inputs to show: {reason}.")),
            None => Err("Replaying the draw…".to_owned()),
        })
    }

    /// Tells the client what the panels have selected.
    fn tell(&mut self, context: &egui::Context, client: &Client) {
        match self.navigation.go_to.take() {
            Some(call) if self.list().is_some_and(|list| list.position(Some(call)).is_some()) => {
                self.navigation.selection.call = Some(call);
            }
            Some(call) => client.find(call),
            None => {}
        }
        // After a crash, only a choice of the user's starts another worker.
        if self.failure.is_none() || self.navigation.selection != self.told {
            self.navigation.selection.with_explanation = self.explained().is_none();
            self.navigation.selection.with_inputs =
                self.navigation.view != View::Image || self.navigation.tab == Tab::Inputs;
            let invocation = self.invocation().ok().filter(|_| self.navigation.tab == Tab::Values);
            self.navigation.selection.probe = invocation.map(|(invocation, _)| invocation);
        }
        self.navigation.selection.picked.take_if(|picked| picked.frame != self.navigation.selection.frame);
        if self.navigation.selection != self.told {
            if self.navigation.selection.picked != self.told.picked {
                let picked = &self.navigation.selection.picked;
                self.history = PixelHistory::of(picked.clone(), self.image.place_of(picked));
                if picked.is_some() && self.navigation.tab != Tab::Values {
                    self.navigation.tab = Tab::Pixel;
                }
            }
            (self.told, self.not_found) = (self.navigation.selection.clone(), None);
            client.select(self.navigation.selection.clone());
            context.request_repaint();
        }
    }
}
