//! The window's end of the engine. Its thread lists the selected frame, passes each selection on to a worker, and
//! starts another worker after a crash or an edit.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{ops::Range, panic, panic::AssertUnwindSafe, path::Path, path::PathBuf, thread};

use anyhow::{Context, Result, ensure};
use glreel_replay::Options;
use glreel_stream::{CallNumber, FrameNumber};

use super::editor::{EditRequest, EditUpdate, Editor};
use super::lister::{CallList, CallLister, is_row};
use super::{engine::Show, messages::Selection, messages::Update, target::Target};
use crate::worker::{self, Crash, Reply, Setup};
use crate::{Capture, Stop, console::note, text::Inert};

const PANICKED: &str = "glreel has failed, and the terminal says where; please report it";

type Updates = Arc<dyn Fn(Update) + Send + Sync>;

enum Input {
    Selected(Box<Selection>),
    Find(CallNumber),
    /// Another version of the capture is to be shown.
    Switch(Capture),
    /// With the number of switches that came before its start.
    WorkerEnded(u64, anyhow::Error),
}

/// None of its methods waits for the replay.
pub struct Client {
    inputs: mpsc::Sender<Input>,
    /// The selected frame, which tells the lister when to give up.
    frame: Arc<AtomicU64>,
    capture_path: PathBuf,
    edits: mpsc::Sender<EditRequest>,
    is_edit_cancelled: Arc<AtomicBool>,
}

fn serve_edits(mut editor: Editor, queue: mpsc::Receiver<EditRequest>, inputs: mpsc::Sender<Input>, updates: Updates) {
    for request in queue {
        let progress = |text| updates(Update::Edit(EditUpdate::Progress(text)));
        let served = panic::catch_unwind(AssertUnwindSafe(|| editor.serve(request, &progress)));
        let (capture, done) = served.unwrap_or_else(|_| (None, EditUpdate::Done(Err(PANICKED.into()))));
        updates(Update::Edit(done));
        capture.into_iter().for_each(|capture| _ = inputs.send(Input::Switch(capture)));
    }
}

impl Client {
    /// `updates` is called on other threads.
    pub fn start(capture: &Capture, options: Options, updates: Updates) -> Result<Self> {
        let ((inputs, queue), lister) = (mpsc::channel(), CallLister::new(capture.process()?));
        let ((edits, requests), (frame, is_edit_cancelled)) = (mpsc::channel(), Default::default());
        let capture_path = capture.path().to_owned();
        let client = Self { inputs: inputs.clone(), frame, capture_path, edits, is_edit_cancelled };
        let editor = Editor::new(capture, options.clone(), client.is_edit_cancelled.clone())?;
        let (switches, edit_updates) = (inputs.clone(), updates.clone());
        thread::spawn(move || serve_edits(editor, requests, switches, edit_updates));
        let (capture, frame) = (capture.clone(), client.frame.clone());
        thread::spawn(move || {
            let (list, selection, worker, crash, switches) = Default::default();
            let mut supervisor = Supervisor {
                capture,
                options,
                updates,
                inputs,
                frame,
                lister,
                list,
                selection,
                worker,
                crash,
                switches,
            };
            let _ = panic::catch_unwind(AssertUnwindSafe(|| supervisor.run(&queue)));
            (supervisor.updates)(Update::Failure(PANICKED.into()));
        });
        Ok(client)
    }

    /// Replaces any selection that is not yet shown.
    pub fn select(&self, selection: Selection) {
        self.frame.store(selection.frame.0, SeqCst);
        // The thread ends only by a panic, which it has reported.
        let _ = self.inputs.send(Input::Selected(Box::new(selection)));
    }

    /// Looks for a call in every frame, and answers with [`Update::Found`].
    pub fn find(&self, call: CallNumber) {
        let _ = self.inputs.send(Input::Find(call));
    }

    /// Answers with [`Update::Edit`]. Wait for the end of one request before making the next.
    pub fn edit(&self, request: EditRequest) {
        self.is_edit_cancelled.store(false, SeqCst);
        let _ = self.edits.send(request);
    }

    pub fn cancel_edit(&self) {
        self.is_edit_cancelled.store(true, SeqCst);
    }

    /// Where an edited capture is saved unless the user chooses otherwise.
    pub fn edited_path(&self) -> PathBuf {
        let stem = Inert(self.capture_path.file_stem().unwrap_or_default().display());
        self.capture_path.with_file_name(format!("{stem}-edited.reel"))
    }

    /// Writes a PNG, but never over the capture. `rgba` has the top row first.
    pub fn save(&self, path: &Path, size: [u32; 2], rgba: &[u8]) -> Result<()> {
        crate::png::write_rgba(path, &self.capture_path, size, rgba)
    }
}

struct Supervisor {
    capture: Capture,
    options: Options,
    updates: Updates,
    inputs: mpsc::Sender<Input>,
    frame: Arc<AtomicU64>,
    lister: CallLister,
    list: Option<Arc<CallList>>,
    selection: Selection,
    worker: Option<worker::Sender>,
    /// The earliest call at which a worker has crashed.
    crash: Option<CallNumber>,
    /// How often the capture has been switched. A worker's update is handed on under this lock, so none comes late.
    switches: Arc<Mutex<u64>>,
}

impl Supervisor {
    fn run(&mut self, queue: &mpsc::Receiver<Input>) {
        // The call that the worker was last asked for, as long as that request may be repeated.
        let mut repeatable = None;
        for first in queue {
            let (mut is_new, mut is_repeated) = (false, false);
            for input in std::iter::once(first).chain(queue.try_iter()) {
                match input {
                    Input::Selected(selection) => (self.selection, is_new) = (*selection, true),
                    Input::Find(call) => {
                        let frame = self.lister.frame_of(call).map_err(|error| Inert(error).to_string());
                        (self.updates)(Update::Found(call, frame));
                    }
                    Input::Switch(capture) => {
                        self.switch(capture);
                        is_new = true;
                    }
                    Input::WorkerEnded(switches, _) if switches != self.switches() => {}
                    // Snapshots and analyses replay beyond the selected call. If that crashed, the next worker
                    // stays short of the crash, and gets one more try.
                    Input::WorkerEnded(_, error) => {
                        let crash = self.report(&error);
                        is_repeated = repeatable.take().zip(crash).is_some_and(|(call, crash)| call < crash);
                    }
                }
            }
            if is_new || is_repeated {
                let asked = self.ask_worker().inspect_err(|error| {
                    (self.updates)(Update::Failure(Inert(format_args!("{error:#}")).to_string()));
                    (self.updates)(Update::Status(String::new()));
                });
                repeatable = asked.ok().flatten().filter(|_| is_new);
            }
        }
    }

    fn switches(&self) -> u64 {
        *self.switches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn switch(&mut self, capture: Capture) {
        let Ok(process) = capture.process() else { return };
        *self.switches.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        (self.updates)(Update::Switched);
        if let Some(worker) = self.worker.take() {
            worker.request(&Show { options: self.options.clone(), target: None }, None);
        }
        (self.lister, self.list, self.crash) = (CallLister::new(process), None, None);
        self.capture = capture;
    }

    /// Tells the window why the worker has ended, and gives the call at which it did.
    fn report(&mut self, error: &anyhow::Error) -> Option<CallNumber> {
        let call = error.downcast_ref::<Crash>().and_then(|crash| crash.call).map(|(call, _)| call);
        (self.worker, self.crash) = (None, self.crash.into_iter().chain(call).min());
        let text = Inert(format_args!("{error:#}")).to_string();
        note(&text);
        (self.updates)(Update::Crash(text));
        call
    }

    /// Gives the call that the worker was asked for, or `None` if another frame was selected before this one was listed.
    fn ask_worker(&mut self) -> Result<Option<CallNumber>> {
        let Selection { frame, call, image, picked, buffer, overlay, probe, with_inputs, with_explanation } =
            self.selection.clone();
        if self.list.as_ref().is_none_or(|list| list.frame != frame) {
            (self.updates)(Update::Status(format!("Reading frame {frame}")));
            self.list = self.lister.list(frame, &|| self.frame.load(SeqCst) == frame.0)?.map(Arc::new);
            self.list.iter().for_each(|list| (self.updates)(Update::Calls(list.clone())));
        }
        let Some(list) = &self.list else { return Ok(None) };
        let (rows, row) = (list.rows(), list.position(call).context("the frame lacks that call")?);
        let readable_calls = rows[..=row].iter().rposition(|row| !row.in_primitive).map_or(0, |row| row + 1);
        let (call, crash) = (rows[row].call, self.crash.filter(|&crash| rows.iter().any(|row| row.call >= crash)));
        let (is_draw, calls) = (rows[row].is_draw(), row + 1);
        let target = Target {
            frame,
            call,
            is_draw,
            calls,
            readable_calls,
            image,
            picked,
            buffer,
            overlay,
            probe,
            with_inputs,
            with_explanation,
            crash,
        };
        let worker = self.worker.take().map_or_else(|| self.start_worker(), Ok)?;
        self.worker.insert(worker).request(&Show { options: self.options.clone(), target: Some(target) }, None);
        Ok(Some(call))
    }

    /// A thread of its own hands the worker's updates to the window.
    fn start_worker(&self) -> Result<worker::Sender> {
        let mut worker = Setup::new("view").start(Some(&self.capture))?;
        let (sender, updates, inputs) = (worker.sender(), self.updates.clone(), self.inputs.clone());
        let (own, switches) = (self.switches(), self.switches.clone());
        thread::spawn(move || {
            let error = loop {
                match worker.receive::<Show>() {
                    Ok(Reply::Event(update)) => {
                        let switches = switches.lock().unwrap_or_else(PoisonError::into_inner);
                        if *switches == own {
                            updates(update);
                        }
                    }
                    Ok(Reply::Answer(())) => {}
                    Err(error) => break error,
                }
            };
            let _ = inputs.send(Input::WorkerEnded(own, error));
        });
        Ok(sender)
    }
}

/// What is known before anything is replayed.
pub struct Overview {
    pub file: String,
    /// There is at least one frame, and the last may never have ended.
    pub frames: Vec<Range<u64>>,
    pub start: Selection,
}

impl Overview {
    /// The window opens at `stop`, or else at the end of the last frame.
    pub fn of(capture: &Capture, stop: Option<Stop>) -> Result<Self> {
        let process = capture.process()?;
        let mut frames = process.frame_numbers();
        // Calls after the last whole frame, which a crash leaves, make a frame too.
        let near = FrameNumber(frames.last().map_or(0, |frames| frames.end));
        let mut records = process.records().skip_bulk_data().starting_near(near);
        while let Some(record) = records.next_record()? {
            let frame = record.place().frame;
            if frame >= near && is_row(&record, frame) {
                frames.push(frame.0..frame.0 + 1);
                break;
            }
        }
        ensure!(!frames.is_empty(), "the capture holds no OpenGL calls");
        let (frame, call) = match stop.or_else(|| Stop::last_frame(process).ok()) {
            Some(Stop::EndOf(frame)) => (frame, None),
            Some(stop) => stop.read(process, &mut |_| {}).map(|at| (at.place.frame, Some(at.place.call)))?,
            None => (FrameNumber(frames[0].start), None),
        };
        let file = Inert(capture.path().file_name().unwrap_or_default().display()).to_string();
        Ok(Self { file, frames, start: Selection { frame, call, ..Selection::default() } })
    }
}
