//! Work that replays by itself, on a thread of its own, so that stepping goes on meanwhile.

use std::sync::{Arc, atomic::AtomicU64, atomic::Ordering::SeqCst, mpsc};
use std::{panic, panic::AssertUnwindSafe, thread};

use anyhow::{Result, anyhow};

use super::{messages::Update, snapshots::FrameSource, target::Shared};
use crate::{Session, text::Inert};

/// What a job can be asked.
pub trait Query: Clone + PartialEq + Send + 'static {
    type Answer;

    /// The session is new. `tell` sends an update ahead of the answer.
    fn answer(
        &self,
        session: &mut Session,
        tell: &dyn Fn(Update),
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<Self::Answer>;

    fn update(self, answer: Result<Self::Answer, String>) -> Update;
}

/// A query with the source to replay, or `None` for the whole capture.
type Asked<Q> = (Q, Option<Arc<FrameSource>>);

/// It works on the latest query only, and sends nothing for one that has been replaced.
pub struct Job<Q> {
    shared: Arc<Shared>,
    queue: mpsc::Sender<(u64, Asked<Q>)>,
    serial: Arc<AtomicU64>,
    latest: Option<Asked<Q>>,
}

fn serve<Q: Query>(shared: &Shared, (query, source): Asked<Q>, is_wanted: &dyn Fn() -> bool) {
    let tell = |update| _ = is_wanted().then(|| shared.send(update));
    let work = || {
        let process = source.as_ref().map_or(&shared.process, |source| &source.process);
        query.answer(&mut Session::for_redraws(process, shared.options.clone())?, &tell, is_wanted)
    };
    let answer = panic::catch_unwind(AssertUnwindSafe(work));
    let answer =
        answer.unwrap_or_else(|_| Err(anyhow!("glreel has failed, and the terminal says where; please report it")));
    tell(query.update(answer.map_err(|error| Inert(format_args!("{error:#}")).to_string())));
}

impl<Q: Query> Job<Q> {
    pub fn new(shared: &Arc<Shared>) -> Self {
        let ((queue, asked), serial) = (mpsc::channel(), Arc::<AtomicU64>::default());
        let (own, latest) = (shared.clone(), serial.clone());
        thread::spawn(move || {
            for (serial, asked) in asked.iter().filter(|&(serial, _)| serial == latest.load(SeqCst)) {
                serve(&own, asked, &|| serial == latest.load(SeqCst));
            }
        });
        Self { shared: shared.clone(), queue, serial, latest: None }
    }

    /// Notes a query, and tells whether it differs from the one before, which is then dropped.
    fn replace(&mut self, query: Option<Q>, source: Option<&Arc<FrameSource>>) -> bool {
        let key = |(query, source): &Asked<Q>| (query.clone(), source.as_ref().map(Arc::as_ptr));
        let new = query.map(|query| (query, source.cloned()));
        let is_new = new.as_ref().map(key) != self.latest.as_ref().map(key);
        self.serial.fetch_add(is_new.into(), SeqCst);
        self.latest = new;
        is_new
    }

    /// Starts on a query unless it is the one before. With an `obstacle` that is the answer, and nothing is replayed.
    pub fn ask(&mut self, query: Option<Q>, source: Option<&Arc<FrameSource>>, obstacle: Option<String>) {
        match (self.replace(query, source).then(|| self.latest.clone()).flatten(), obstacle) {
            (Some((query, _)), Some(obstacle)) => self.shared.send(query.update(Err(obstacle))),
            // The thread lasts as long as the queue.
            (Some(asked), None) => _ = self.queue.send((self.serial.load(SeqCst), asked)),
            (None, _) => {}
        }
    }
}
