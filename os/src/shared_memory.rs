//! Memory that two processes share. It lasts while either has it, so what one wrote survives that one's death.

pub use crate::sys::shared_memory::{MirroredMapping, SharedMemory};
