//! A thread that makes a context current, runs a batch in it, and releases it again.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, JoinHandle};

use super::batch::{Batch, Outcome};
use crate::{backend::Handles, position::Marker};

/// A driver compiles shaders on the calling thread, and expects a stack like that of a C program's threads.
const STACK_SIZE: usize = 16 << 20;

/// A batch comes back if the driver would not make its context current.
pub type Answer = Result<Outcome, Batch>;

pub struct DriverThread {
    /// Dropping this ends the thread.
    batches: Option<Sender<(Vec<Handles>, Batch)>>,
    answers: Receiver<Answer>,
    thread: Option<JoinHandle<()>>,
}

impl DriverThread {
    pub fn spawn() -> Option<Self> {
        let ((batches, given), (answer, answers)) = (channel::<(Vec<Handles>, Batch)>(), channel());
        let serve = move || {
            let marker = Marker::new();
            while let Ok((choices, batch)) = marker.while_idle(|| given.recv()) {
                batch.show_first_call(&marker);
                // SAFETY: the caller of `start` keeps the handles alive until it has the answer.
                let run = |handles: &Handles| unsafe { handles.while_current(|| batch.run(&marker)) };
                let outcome = choices.iter().find_map(run);
                _ = answer.send(outcome.ok_or(batch));
            }
        };
        let thread = Builder::new().name("glreel-driver".into()).stack_size(STACK_SIZE).spawn(serve).ok()?;
        Some(Self { batches: Some(batches), answers, thread: Some(thread) })
    }

    /// Starts a batch, in the first of these ways to make its context current that the driver takes.
    ///
    /// # Safety
    /// Until the answer has been taken or this is dropped, the handles stay alive and no other thread makes them current.
    pub unsafe fn start(&self, choices: Vec<Handles>, batch: Batch) {
        _ = self.batches.as_ref().map(|batches| batches.send((choices, batch)));
    }

    /// The answer for the batch that was started, if there is one yet.
    pub fn poll(&self) -> Option<Answer> {
        self.answers.try_recv().ok()
    }

    pub fn wait(&self, marker: &Marker) -> Answer {
        marker.while_idle(|| self.answers.recv()).expect("a driver thread ends early only by a panic")
    }
}

impl Drop for DriverThread {
    fn drop(&mut self) {
        self.batches = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
