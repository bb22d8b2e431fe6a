//! Finds the first draw whose output differs between two captures, or between two drivers.

mod messages;
mod pair;
mod report;
mod resources;
mod search;
mod stepper;
mod tolerances;
mod values;

use crate::worker::Handler;
pub use pair::Side;
pub use report::Report;
pub use search::Bisect;
pub use tolerances::Tolerances;

pub const REQUESTS: &[Handler] = &[
    Handler::of::<stepper::Start>(),
    Handler::of::<stepper::Next>(),
    Handler::of::<stepper::Explain>(),
    Handler::of::<stepper::Read>(),
    Handler::of::<stepper::GetDriverReport>(),
];
