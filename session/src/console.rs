//! Notes and progress for the user. They go nowhere unless the program has installed a console.

use std::{fmt::Display, sync::Arc, sync::OnceLock, sync::atomic::AtomicU64, sync::atomic::Ordering::Relaxed};

/// A progress bar, which is shown until it is dropped.
pub type Bar = Box<dyn Send + Sync>;

pub struct Console {
    pub note: fn(&dyn Display),
    /// Shows a label and a position out of a total.
    pub progress: fn(&'static str, Arc<AtomicU64>, u64) -> Option<Bar>,
}

static CONSOLE: OnceLock<Console> = OnceLock::new();

pub fn install(console: Console) {
    CONSOLE.get_or_init(|| console);
}

/// Tells the user one line.
pub fn note(text: impl Display) {
    CONSOLE.get().into_iter().for_each(|console| (console.note)(&text));
}

/// Drop a bar before a note, which erases the bar.
pub struct Progress {
    position: Arc<AtomicU64>,
    _bar: Option<Bar>,
}

impl Progress {
    /// `label` says what is being done, such as "replaying".
    pub fn new(label: &'static str, total: u64) -> Self {
        let position = Arc::<AtomicU64>::default();
        Self { _bar: CONSOLE.get().and_then(|console| (console.progress)(label, position.clone(), total)), position }
    }

    /// This costs one store.
    #[inline]
    pub fn set(&self, position: u64) {
        self.position.store(position, Relaxed);
    }
}
