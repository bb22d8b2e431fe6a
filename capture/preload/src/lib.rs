//! The library that is loaded into a captured program.
//!
//! It never prints, starts no thread, installs no signal handler and lets no panic out. It leaves the last error and the GL
//! error as the program would have found them, and only forwards calls once recording has stopped.
//!
//! Each layer uses only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `linux`, `windows` | The hooks on the window system, on the loader and on the creation of processes. |
//! | `hooks` | The hook of every GL command, and the macros that declare a window system's. |
//! | `pause` | Stops the program for a snapshot, and makes the GL calls that the collector asks for. |
//! | `record` | What is recorded for a GL call, and for each event of any window system. |
//! | `context` | What is kept for each context, share group and surface. |
//! | `process`, `output` | What is kept for the process, and the ring that records go to. |
//!
//! The portable layers reach a system only through `platform`.

#![cfg_attr(windows, allow(dead_code, reason = "forks, sandboxes and EGL images are Linux's, whose build checks them"))]

mod client_mirror;
mod context;
mod debug_callback;
mod frames;
mod guard;
#[macro_use]
mod hooks;
#[cfg(target_os = "linux")]
mod linux;
mod memory;
mod mode;
mod output;
mod pause;
mod platform;
mod process;
mod record;
mod sampling;
mod settings;
mod sync;
mod thread;
mod unusual_calls;
#[cfg(windows)]
mod windows;
