//! What a caller needs in order to make a draw again, with changes of its own.

use glreel_gl_api::Args;
use glreel_stream::{Call, Record};

use crate::{Replayer, names::Live, shaders};

/// The first line of the reason why a program of the current context has not linked.
pub fn link_failure(live_name: u32) -> Option<String> {
    let program = Live::from_driver(live_name.into());
    (!shaders::is_linked(program)).then(|| shaders::why_not_linked(program))
}

impl Replayer {
    /// Executes a record of a draw ahead of its turn. What goes wrong is the result, and is no diagnostic.
    pub fn repeat(&mut self, record: &Record) -> Result<(), String> {
        self.keep_one_order();
        let kept = std::mem::take(&mut self.executor.diagnostics);
        let applied = self.apply(record).map_err(|error| error.to_string());
        let own = std::mem::replace(&mut self.executor.diagnostics, kept);
        own.all.into_iter().next().map_or(applied, |diagnostic| Err(diagnostic.reason))
    }

    /// Gives `work` the arguments of a call as the driver would get them, with every pointer checked.
    pub fn with_live_args<T>(&mut self, call: &Call, work: impl FnOnce(Args) -> T) -> Option<T> {
        self.keep_one_order();
        self.executor.with_live_args(call, work)
    }
}
