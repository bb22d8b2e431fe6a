//! The model's state as `state`, `view` and `bisect` tell it.

pub mod changes;
pub mod identity;
pub mod shared_facts;
pub mod snapshot;
pub mod value;
