//! Gets to a late frame without replaying all that comes before it. `docs/seeking.md` describes what users see.
//!
//! A checkpoint is a snapshot of everything at the start of a frame. A replay goes on from it with the capture's own records.
//!
//! | Module | Job |
//! |---|---|
//! | `pass` | A replay that starts from the nearest checkpoint, and leaves new ones on its way. |
//! | `checkpoint` | Writes one, and verifies it. |
//! | `pace` | Decides when another is worth its cost. |
//! | `client_arrays` | Keeps the client memory that later draws may read. |
//! | `key` | Tells apart the files and drivers that checkpoints are for. |
//! | `cache` | The folder, and its size. |

mod cache;
mod checkpoint;
mod client_arrays;
mod key;
mod pace;
mod pass;

pub use cache::{Cache, SIZE_VARIABLE, number_in};
pub use pass::Pass;
