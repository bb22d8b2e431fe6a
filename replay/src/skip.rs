//! Why a call is not made, as the error of every step that prepares one.

use std::fmt::Display;

use crate::diagnostics::{Diagnostics, Kind};

#[derive(Clone)]
pub enum Skip {
    /// The call would have no effect, or has been dealt with.
    Quietly,
    Because(Kind, String),
}

impl Skip {
    pub fn because(kind: Kind, reason: impl Display) -> Self {
        Self::Because(kind, format!("{reason}, so it was skipped"))
    }

    pub fn report(self, diagnostics: &mut Diagnostics, function: &str) {
        if let Self::Because(kind, reason) = self {
            diagnostics.report(kind, function, &reason);
        }
    }
}

pub fn malformed(reason: &str) -> Skip {
    Skip::because(Kind::Malformed, reason)
}

pub fn too_large(reason: String) -> Skip {
    Skip::because(Kind::TooLarge, reason)
}
