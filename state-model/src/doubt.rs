//! The reasons why the model may differ from the driver.

use std::collections::BTreeMap;

use glreel_stream::CallNumber;

/// A reason why the model may differ from the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The capture has a command that this release does not know.
    UnknownCommand,
    /// A context was created twice, or used while it did not exist.
    UnknownContext,
    /// A display list raised an error, and the capture does not tell which of its calls did.
    ErrorInList,
    /// Display lists called one another for longer than the model follows.
    EndlessList,
    /// A range or array of names was too large to list. Those that get used are still tracked.
    HugeRange,
    /// A link has more uniforms than any driver allows, and the values of the last are not kept.
    HugeProgram,
    /// A multi-bind rejected an offset or size by a limit that the capture does not tell.
    RejectedRange,
}

/// The doubts so far, each with the call that first raised it.
#[derive(Clone, Default)]
pub(crate) struct Doubts(pub BTreeMap<Doubt, CallNumber>);

impl Doubts {
    #[cold]
    pub fn raise(&mut self, doubt: Doubt, call: CallNumber) {
        self.0.entry(doubt).or_insert(call);
    }

    pub fn has(&self, doubt: Doubt) -> bool {
        self.0.contains_key(&doubt)
    }
}
