//! What the first pass of a trace learns for the second.

use glreel_stream::event::{ContextId, ContextRequest, Driver, Profile, SurfaceId};
use rustc_hash::FxHashMap;

use crate::config::Configs;
use crate::link::Link;

#[derive(Default)]
pub struct Lookahead {
    pub first_sizes: FxHashMap<SurfaceId, [u32; 2]>,
    pub configs: Configs,
    /// Maps a share group to the one that `wglShareLists` joined it to. Each is named by its first context.
    pub joined_groups: FxHashMap<ContextId, ContextId>,
    /// By the number of the call that links.
    pub links: FxHashMap<u64, Link>,
    /// By call, where the program's `glGetError` leaves no doubt.
    pub errors: FxHashMap<u64, u32>,
    /// Whether any call can write to a framebuffer.
    pub renders: bool,
    /// A program asks few of its contexts, and those of one API answer alike.
    drivers: [Driver; 4],
}

impl Lookahead {
    pub fn driver(&mut self, request: ContextRequest) -> &mut Driver {
        &mut self.drivers[match (request.profile, request.major) {
            (Profile::Compatibility, _) => 0,
            (Profile::Core, _) => 1,
            (Profile::Es, ..2) => 2,
            (Profile::Es, _) => 3,
        }]
    }
}
