//! How a command ends: exit status 0 for fine, 1 for a finding, and 2 for an error.

use std::process::ExitCode;

use glreel_session::worker::Crash;

use crate::print;

/// The end of a command that did its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Fine,
    Finding,
    /// The captured program's own.
    Status(i32),
}

impl Outcome {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Fine }
    }
}

/// Tells an error in one line, outermost context first: `glreel: FILE: cause`.
pub fn exit_code(result: anyhow::Result<Outcome>) -> ExitCode {
    ExitCode::from(match result {
        Ok(Outcome::Fine) => 0,
        Ok(Outcome::Finding) => 1,
        // A status on Windows has 32 bits.
        Ok(Outcome::Status(status)) => std::process::exit(status),
        Err(error) => {
            // A crash is about the driver, and not about the file.
            print::note(error.downcast_ref::<Crash>().map_or_else(|| format!("{error:#}"), Crash::to_string));
            2
        }
    })
}
