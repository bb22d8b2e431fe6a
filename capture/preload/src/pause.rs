//! Pauses the program in a capture of chosen frames. The collector then asks its questions, and may take a snapshot.
//!
//! A pause comes only at the start or the end of a hook, where no lock of ours is held.

mod calls;
mod contexts;
mod held_buffers;
mod server;
mod threads;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{sync::LazyLock, time::Instant};

use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Args, Cmd, Pass, Traits, dispatch::GL, enums::*};
use glreel_link::pause::{Notice, Reason};

use crate::context::{self, Context, ContextEntry};
use crate::mode::{self, Mode};
use crate::process::{self, Process};
use crate::{frames, record::programs, thread};
use threads::{Permit, Turn};

/// A pause takes a few milliseconds. So many may be spent on questions that seldom matter, and one more in each second.
const FREE_QUESTIONS: u64 = 32;

/// What [`before_call`] leaves for [`after_call`].
#[derive(Default)]
pub struct Pending {
    permit: Permit,
    is_asking: bool,
}

/// Whether a command gives the GPU work that other contexts can see only after a flush.
const fn leaves_work(cmd: Cmd) -> bool {
    let writes = Traits::RENDER.union(Traits::DISPATCH).union(Traits::MAY_WRITE_IMAGE).union(Traits::COPIES);
    cmd.is(writes) || matches!(cmd.canonical(), Cmd::glBufferSubData | Cmd::glNamedBufferSubData)
}

/// Whether a command may begin something of which a snapshot cannot hold half.
const fn may_begin(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glBeginQuery
            | Cmd::glBeginQueryIndexed
            | Cmd::glBeginTransformFeedback
            | Cmd::glRenderMode
            | Cmd::glNewList
            | Cmd::glBeginFragmentShaderATI
            | Cmd::glMapBufferRange
            | Cmd::glMapNamedBufferRange
    )
}

/// Whether a plain command has to go through [`before_call`] and [`after_call`].
pub const fn watches(cmd: Cmd) -> bool {
    leaves_work(cmd) || may_begin(cmd) || matches!(cmd, Cmd::glPushAttrib)
}

fn begins(args: Args) -> bool {
    match args.cmd.canonical() {
        Cmd::glBeginQuery | Cmd::glBeginQueryIndexed => args.at::<u32>(0u8) != GL_TIME_ELAPSED,
        Cmd::glRenderMode => args.at::<u32>(0u8) != GL_RENDER,
        Cmd::glMapBufferRange | Cmd::glMapNamedBufferRange => args.at::<u32>(3u8) & GL_MAP_PERSISTENT_BIT == 0,
        cmd => may_begin(cmd),
    }
}

fn can_afford_question() -> bool {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    static ASKED: AtomicU64 = AtomicU64::new(0);
    let allowed = FREE_QUESTIONS + FIRST.elapsed().as_secs();
    ASKED.fetch_update(Relaxed, Relaxed, |asked| (asked < allowed).then_some(asked + 1)).is_ok()
}

/// Whether a call leaves something behind that is in no record, and that only the driver can tell, and only now.
fn raises_questions(context: &mut Context, args: Args) -> bool {
    let cmd = args.cmd.canonical();
    if !context.primitives.is_compiling() {
        // What was pushed matters only if it is still on the stack at a snapshot.
        let seldom_matters = matches!(cmd, Cmd::glPushAttrib | Cmd::glBeginTransformFeedback);
        return seldom_matters && !context.primitives.inside && can_afford_question();
    }
    match cmd {
        Cmd::glArrayElement if context.primitives.is_within_primitive() => {
            context.has_listed_elements = true;
            false
        }
        Cmd::glEnd | Cmd::glEndList => std::mem::take(&mut context.has_listed_elements),
        _ if context.primitives.is_within_primitive() => false,
        _ if cmd.info().params.iter().any(|param| matches!(param.pass, Pass::Unpack(_))) => {
            Direction::Unpack.buffer(&GL, &context.caps) != 0
        }
        _ => cmd.is(Traits::DRAW),
    }
}

/// Pauses now, unless nobody would resume us.
fn pause(process: &'static Process, turn: Option<Turn>, reason: Reason) {
    let _turn = turn.unwrap_or_else(|| threads::take_turn(process, server::serve));
    process.notice(Notice::Paused(reason));
    if !process.output.is_abandoned() {
        server::lead(process);
    }
}

/// Pauses if a frame has ended after which the collector wants that.
pub fn if_due(process: &'static Process, turn: Option<Turn>) {
    let is_inside = context::current_mut().is_some_and(|context| context.primitives.inside);
    if !is_inside && thread::this().is_pause_due.replace(false) {
        pause(process, turn, Reason::FrameEnd);
    }
}

/// The entry is that of the current context, which the hook has not begun to use.
pub fn before_call(entry: &ContextEntry, args: Args) -> Pending {
    // SAFETY: the context is this thread's, and no reference to it lives across a pause.
    let context = || unsafe { entry.get() };
    let (process, cmd) = (context().process, args.cmd.canonical());
    threads::park_if_stopping(process, server::serve);
    if process.output.is_abandoned() {
        return Pending::default();
    }
    let may_last = matches!(cmd, Cmd::glBeginTransformFeedback | Cmd::glRenderMode);
    if mode::get().intersects(if may_last { Mode::ARMED | Mode::WARY } else { Mode::ARMED })
        && begins(args)
        && !context().is_open()
    {
        pause(process, None, Reason::Beginning);
    }
    if programs::links(cmd) && !context().is_open() {
        let in_use = GL.integer(GL_CURRENT_PROGRAM) as u32;
        if in_use != 0 && in_use == args.at::<u32>(0u8) && mode::is_waiting() {
            pause(process, None, Reason::Relink(in_use));
        }
    } else if cmd == Cmd::glDeleteBuffers && !context().primitives.inside {
        held_buffers::release(context());
        held_buffers::hold(context(), args);
    }
    let is_asking = raises_questions(context(), args);
    let permit = if frames::may_end_frame(cmd) {
        threads::permit_frame_end(process, server::serve)
    } else if is_asking {
        Permit::in_turn(threads::take_turn(process, server::serve))
    } else {
        Permit::default()
    };
    if is_asking {
        process.notice(Notice::Asking);
    }
    Pending { permit, is_asking }
}

pub fn after_call(entry: &ContextEntry, args: Args, Pending { permit, is_asking }: Pending) {
    // SAFETY: the context is this thread's, and the hook has finished with it.
    let context = unsafe { entry.get() };
    let (process, is_open, activity) = (context.process, context.is_open(), &entry.activity);
    activity.is_open.store(is_open, Relaxed);
    if matches!(args.cmd, Cmd::glFlush | Cmd::glFinish) && !is_open {
        activity.has_unflushed_work.store(false, Relaxed);
        held_buffers::release(context);
    } else if leaves_work(args.cmd) || args.cmd == Cmd::glEnd {
        // A thread that has gone idle by the time of the snapshot cannot be made to flush then.
        let is_helper = || !thread::this().ends_frames.get() && process.output.threads() > 1;
        let flushes = mode::get().contains(Mode::ARMED) && !is_open && is_helper();
        flushes.then(|| GL.call(Cmd::glFlush, &[]));
        activity.has_unflushed_work.store(!flushes, Relaxed);
    }
    match is_asking {
        true => pause(process, permit.into_turn(), Reason::Asked),
        false => if_due(process, permit.into_turn()),
    }
}

fn choosing_process() -> Option<&'static Process> {
    process::current().filter(|process| !mode::get().is_empty() && !process.output.is_abandoned())
}

pub fn enter_window_system() {
    if let Some(process) = choosing_process() {
        threads::count_in_window_system(process, true);
        threads::park_if_stopping(process, server::serve);
    }
}

pub fn leave_window_system() {
    process::current().into_iter().for_each(|process| threads::count_in_window_system(process, false));
}

/// Runs what comes before a call of the window system that may end a frame, or that flushes or gives up the context.
pub fn ending_frames(before: impl FnOnce()) {
    let Some(process) = choosing_process() else { return before() };
    if let Some(context) = context::current_mut().filter(|context| !context.primitives.inside) {
        threads::tell_skipped(context);
        held_buffers::release(context);
    }
    let permit = threads::permit_frame_end(process, server::serve);
    before();
    if_due(process, permit.into_turn());
}
