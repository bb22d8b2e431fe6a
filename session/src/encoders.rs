//! Encodes and writes files on the other cores, while the replay goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};

/// What unfinished jobs may hold while the caller reads its next image. With a 256 MiB one, that is under 512 MiB.
const BUDGET: usize = 160 << 20;
/// An allowance for a job's own buffers, which also bounds the number of small jobs.
const OVERHEAD: usize = 1 << 20;

struct Job<'a> {
    bytes: usize,
    work: Box<dyn FnOnce() -> Result<()> + Send + 'a>,
}

#[derive(Default)]
struct State {
    held: usize,
    failure: Option<anyhow::Error>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    job_done: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn perform(&self, job: Job) {
        // An escaping panic would leave the caller waiting for the job's bytes.
        let result = catch_unwind(AssertUnwindSafe(job.work)).unwrap_or_else(|_| Err(anyhow!("an encoder panicked")));
        let mut state = self.lock();
        state.held -= job.bytes;
        state.failure = state.failure.take().or(result.err());
        self.job_done.notify_one();
    }
}

pub struct Encoders<'a, 'b> {
    queue: Sender<Job<'a>>,
    shared: &'b Shared,
}

impl<'a> Encoders<'a, '_> {
    /// Queues a job that holds `bytes`, and waits until the unfinished ones are within budget. Fails once any job has.
    pub fn run(&self, bytes: usize, job: impl FnOnce() -> Result<()> + Send + 'a) -> Result<()> {
        let job = Job { bytes: bytes + OVERHEAD, work: Box::new(job) };
        let mut state = self.shared.lock();
        state.held += job.bytes;
        self.queue.send(job).map_err(|_| anyhow!("the encoders have stopped"))?;
        let waited = self.shared.job_done.wait_while(state, |state| state.held > BUDGET);
        waited.unwrap_or_else(PoisonError::into_inner).failure.take().map_or(Ok(()), Err)
    }
}

/// Lends out an encoder per core, and waits for all their jobs.
pub fn with<'a, T>(work: impl FnOnce(&Encoders<'a, '_>) -> Result<T>) -> Result<T> {
    let ((queue, jobs), shared) = (channel(), Shared::default());
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().ok()?.recv().ok();
    let result = std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|job| shared.perform(job)));
        }
        work(&Encoders { queue, shared: &shared })
    });
    let failure = shared.lock().failure.take();
    failure.map_or(result, Err)
}

/// Waits for a thread, and passes its panic on.
pub fn result_of<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn the_caller_goes_on_only_within_the_budget() {
        let held = &AtomicUsize::new(0);
        with(|encoders| {
            for bytes in [BUDGET / 3, BUDGET * 2, 1, BUDGET / 2].repeat(50) {
                held.fetch_add(bytes, SeqCst);
                encoders.run(bytes, move || {
                    held.fetch_sub(bytes, SeqCst);
                    Ok(())
                })?;
                assert!(held.load(SeqCst) <= BUDGET);
            }
            Ok(())
        })
        .unwrap();
        assert_eq!(held.load(SeqCst), 0);
    }

    #[test]
    fn a_job_that_fails_or_panics_is_an_error() {
        let failed = with(|encoders| encoders.run(0, || Err(anyhow!("disk full"))));
        assert_eq!(failed.unwrap_err().to_string(), "disk full");
        let panicked = with(|encoders| encoders.run(BUDGET, || panic!("on purpose")));
        assert_eq!(panicked.unwrap_err().to_string(), "an encoder panicked");
    }
}
