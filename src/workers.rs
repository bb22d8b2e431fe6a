//! Encodes and writes files on the other cores, while the replay goes on.

use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::Result;

type Job<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

pub struct Workers<'a, 'b> {
    queue: SyncSender<Job<'a>>,
    failure: &'b Mutex<Option<anyhow::Error>>,
}

impl<'a> Workers<'a, '_> {
    /// Waits for a free worker, which bounds the images in memory. Fails once any earlier job has.
    pub fn run(&self, job: impl FnOnce() -> Result<()> + Send + 'a) -> Result<()> {
        self.queue.send(Box::new(job)).map_err(|_| anyhow::anyhow!("the workers have stopped"))?;
        self.failure.lock().expect("no worker panics with it").take().map_or(Ok(()), Err)
    }
}

/// Lends out a worker per core, and waits for all their jobs.
pub fn with<'a, T>(work: impl FnOnce(&Workers<'a, '_>) -> Result<T>) -> Result<T> {
    let ((queue, jobs), failure) = (sync_channel::<Job>(0), Mutex::new(None));
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().ok()?.recv().ok();
    let result = std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for error in std::iter::from_fn(next).filter_map(|job| job().err()) {
                    failure.lock().expect("no worker panics with it").get_or_insert(error);
                }
            });
        }
        work(&Workers { queue, failure: &failure })
    });
    failure.into_inner().expect("no worker panics with it").map_or(result, Err)
}
