//! Assembly programs, with their local parameters, and the environment parameters of contexts.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{Context, Model, Object, Owner, Point};
use glreel_stream::Call;
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use crate::egl::GL;
use crate::inspection::cut::snapshot::{Snapshot, describe};

const TARGETS: [(u32, &str); 2] =
    [(GL_VERTEX_PROGRAM_ARB, "GL_ARB_vertex_program"), (GL_FRAGMENT_PROGRAM_ARB, "GL_ARB_fragment_program")];

#[derive(Clone, Copy)]
struct Kind {
    noun: &'static str,
    limit: u32,
    getter: Cmd,
    setter: Cmd,
}

const LOCAL: Kind = Kind {
    noun: "local",
    limit: GL_MAX_PROGRAM_LOCAL_PARAMETERS_ARB,
    getter: Cmd::glGetProgramLocalParameterfvARB,
    setter: Cmd::glProgramLocalParameter4fvARB,
};
const ENVIRONMENT: Kind = Kind {
    noun: "environment",
    limit: GL_MAX_PROGRAM_ENV_PARAMETERS_ARB,
    getter: Cmd::glGetProgramEnvParameterfvARB,
    setter: Cmd::glProgramEnvParameter4fvARB,
};

/// The values come from the driver, as display lists may have set them.
#[derive(Default)]
pub struct Assembly {
    /// No call has named a parameter from this index on.
    reach: u32,
    /// The first command that was used of the `GL_NV_*_program` extensions, whose state is not followed.
    unfollowed: Option<Cmd>,
}

/// Those that are not zero, of the program that is bound.
fn read(kind: Kind, target: u32, reach: u32) -> Vec<(u32, [u32; 4])> {
    let limit: u32 = GL.get(Cmd::glGetProgramivARB, &[target, kind.limit]);
    let parameter = |index: u32| {
        let mut bits = [0; 4];
        // SAFETY: a parameter is four floats.
        unsafe { GL.invoke(kind.getter, &[target.into(), index.into(), bits.as_mut_ptr() as u64]) };
        (index, bits)
    };
    (0..limit.min(reach)).map(parameter).filter(|&(_, bits)| bits != [0; 4]).collect()
}

fn load_text(snapshot: &mut Snapshot, program: &Object) {
    for (target, text) in program.sources().into_iter().flatten() {
        emit!(snapshot.out, glProgramStringARB(target, GL_PROGRAM_FORMAT_ASCII_ARB, text.len(), text));
    }
}

/// Whether a context can bind another program and then go back, which takes a name.
fn can_rebind(model: &Model, context: &Context, target: u32) -> bool {
    let bound = context.bound(Point::AssemblyProgram { target });
    bound.and_then(|id| model.object(id)).is_none_or(|program| !program.is_deleted())
}

impl Assembly {
    pub fn after(&mut self, call: &Call) {
        let name = call.cmd.name().strip_prefix("glNamed").or(call.cmd.name().strip_prefix("gl")).unwrap_or_default();
        if matches!(call.cmd, Cmd::glLoadProgramNV | Cmd::glTrackMatrixNV) {
            self.unfollowed.get_or_insert(call.cmd);
        } else if call.cmd.is(Traits::LEGACY) && (name.starts_with("ProgramEnv") || name.starts_with("ProgramLocal")) {
            let (index, count) = (call.args().named::<u32>("index"), call.args().named("count"));
            self.reach = self.reach.max(index.unwrap_or(0).saturating_add(count.unwrap_or(1)));
        }
    }

    /// Reads them in `reader`, with `program` bound there if that is given, and writes them to the entered context.
    fn copy(&self, snapshot: &mut Snapshot, reader: Option<&Context>, kind: Kind, target: u32, program: Option<u32>) {
        if self.reach == 0 {
            return;
        }
        let windows = &snapshot.replayer.windows;
        let work = || {
            let bound = GL.get(Cmd::glGetProgramivARB, &[target, GL_PROGRAM_BINDING_ARB]);
            program.map(|name| GL.call(Cmd::glBindProgramARB, &[target, name]));
            let parameters = read(kind, target, self.reach);
            program.map(|_| GL.call(Cmd::glBindProgramARB, &[target, bound]));
            (GL.error() == 0).then_some(parameters)
        };
        let Some(parameters) = reader.and_then(|reader| windows.enter(windows.context(reader.id())?, work)?) else {
            let what = format!("the {} parameters of {}", kind.noun, label(target));
            return snapshot.fall_short(what, "no context can read them");
        };
        for (index, bits) in parameters {
            snapshot
                .out
                .call(kind.setter, &[target.into(), index.into(), bits.map(u32::to_le_bytes).as_flattened().into()]);
        }
    }

    pub fn create(&self, snapshot: &mut Snapshot) {
        let model = snapshot.model;
        for program in snapshot.objects(Class::AssemblyProgram).into_iter().filter(|program| program.name() != 0) {
            snapshot.enter_owner(program);
            let name = snapshot.name(program.id());
            emit!(snapshot.out, glGenProgramsARB(1, Arg::array([name as u32])));
            let Some(target) = program.target() else { continue };
            if let Some(cmd) = self.unfollowed {
                snapshot.fall_short(describe(program), format!("what {} sets is not restored", cmd.name()));
            }
            emit!(snapshot.out, glBindProgramARB(target, name));
            load_text(snapshot, program);
            let group = snapshot.group_of(program);
            let members = || {
                let is_able = |context: &Context| {
                    let live = snapshot.replayer.windows.context(context.id());
                    live.is_some_and(|live| live.state.caps.supports(Cmd::glBindProgramARB))
                };
                model.contexts().filter(move |context| Some(context.share_group()) == group && is_able(context))
            };
            let holder =
                members().find(|context| context.bound(Point::AssemblyProgram { target }) == Some(program.id()));
            let reader = holder.or_else(|| members().find(|context| can_rebind(model, context, target)));
            self.copy(snapshot, reader, LOCAL, target, holder.is_none().then_some(program.name() as u32));
            emit!(snapshot.out, glBindProgramARB(target, 0));
        }
    }

    /// Its environment and its default programs.
    pub fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let model = snapshot.model;
        for (target, extension) in TARGETS {
            let is_default =
                |object: &&Object| (object.class(), object.target()) == (Class::AssemblyProgram, Some(target));
            let default = model.objects(Owner::Context(context.id())).find(is_default);
            let live = snapshot.replayer.windows.context(context.id());
            if !live.is_some_and(|live| live.state.caps.has(extension)) || default.is_none() && self.reach == 0 {
                continue;
            }
            self.copy(snapshot, Some(context), ENVIRONMENT, target, None);
            let bound = context.bound(Point::AssemblyProgram { target }).map(|id| snapshot.name(id));
            bound.iter().for_each(|_| emit!(snapshot.out, glBindProgramARB(target, 0)));
            default.iter().for_each(|program| load_text(snapshot, program));
            if can_rebind(model, context, target) || default.is_some() {
                let reader = can_rebind(model, context, target).then_some(context);
                self.copy(snapshot, reader, LOCAL, target, Some(0));
            }
            bound.iter().for_each(|&name| emit!(snapshot.out, glBindProgramARB(target, name)));
        }
    }
}
