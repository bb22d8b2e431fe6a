//! What the first pass of a trace learns for the second.

use std::collections::BTreeMap;

use glreel_gl_api::resources::{SUBROUTINE_STAGES, is_used_by_index};
use glreel_gl_api::{Args, Cmd, enums::*};
use glreel_stream::event::{ContextId, ContextRequest, Driver, Profile, Resource, SurfaceId};
use rustc_hash::FxHashMap;

use crate::{config::Configs, trace::Call};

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

/// What a link chose, as far as the program went on to ask. The program can have used no more, but for the numbers
/// which its shaders state, and those are the same on any driver.
#[derive(Default)]
pub struct Link {
    pub succeeded: Option<bool>,
    /// By interface and name.
    numbers: BTreeMap<(u32, String), i32>,
    /// The name and location of each resource that was asked about by interface and index.
    indexed: BTreeMap<(u32, u32), (Option<String>, Option<i32>)>,
}

impl Link {
    pub fn into_resources(self) -> Vec<Resource> {
        let resource = |((interface, name), number)| Resource { interface, name, kind: 0, numbers: vec![number] };
        self.numbers.into_iter().map(resource).collect()
    }

    fn learn(&mut self, interface: u32, name: &str, number: i32) {
        let name = name.strip_suffix("[0]").filter(|_| !is_used_by_index(interface)).unwrap_or(name);
        if number >= 0 {
            self.succeeded = Some(true);
            self.numbers.insert((interface, name.to_owned()), number);
        }
    }

    fn learn_by_index(&mut self, interface: u32, index: u32, name: Option<&str>, location: Option<i32>) {
        let known = self.indexed.entry((interface, index)).or_default();
        let number = if is_used_by_index(interface) { Some(index as i32) } else { location.or(known.1) };
        *known = (name.map(str::to_owned).or(known.0.take()), number);
        if let (Some(name), Some(number)) = known.clone() {
            self.learn(interface, &name, number);
        }
    }

    pub fn learn_from(&mut self, call: &Call, args: Args) -> Option<()> {
        let (name, result) = (|| call.arg(args.slots.len() - 1).text(), call.result().integer() as i32);
        let stage = || SUBROUTINE_STAGES.into_iter().find(|stage| stage.0 == args.at::<u32>(1u8));
        let (second, third) = (call.integer(1) as u32, call.integer(2) as u32);
        match args.cmd.canonical() {
            Cmd::glGetUniformLocation => self.learn(GL_UNIFORM, name()?, result),
            Cmd::glGetAttribLocation => self.learn(GL_PROGRAM_INPUT, name()?, result),
            Cmd::glGetFragDataLocation => self.learn(GL_PROGRAM_OUTPUT, name()?, result),
            Cmd::glGetUniformBlockIndex => self.learn(GL_UNIFORM_BLOCK, name()?, result),
            Cmd::glGetSubroutineIndex => self.learn(stage()?.1, name()?, result),
            Cmd::glGetSubroutineUniformLocation => self.learn(stage()?.2, name()?, result),
            Cmd::glGetProgramResourceLocation => self.learn(second, name()?, result),
            Cmd::glGetProgramResourceIndex if result >= 0 => self.learn_by_index(second, result as u32, name(), None),
            Cmd::glGetProgramResourceName => self.learn_by_index(second, third, name(), None),
            Cmd::glGetActiveUniformBlockName => self.learn_by_index(GL_UNIFORM_BLOCK, second, name(), None),
            Cmd::glGetActiveSubroutineName => self.learn_by_index(stage()?.1, third, name(), None),
            Cmd::glGetProgramResourceiv => {
                let mut answers = call.arg(4).integers().zip(call.arg(7).integers());
                let (_, location) = answers.find(|&(property, _)| property as u32 == GL_LOCATION)?;
                self.learn_by_index(second, third, None, Some(location as i32));
            }
            Cmd::glGetProgramiv | Cmd::glGetObjectParameterivARB if second == GL_LINK_STATUS => {
                self.succeeded = Some(call.arg(2).first()?.integer() != 0);
            }
            _ => {}
        }
        Some(())
    }
}
