//! Where the capture saw a fence or query finish, the replay waits for it: the program went on to rely on that.

use std::time::{Duration, Instant};

use glreel_gl_api::{Class, Cmd, Pass, dispatch::GL, enums::*};
use glreel_stream::{Call, Pointer};

use super::live_call::LiveCall;
use crate::{context::Context, diagnostics::Kind, skip::Skip};

const DEADLINE: Duration = Duration::from_secs(60);

pub fn has_steps(cmd: Cmd) -> bool {
    cmd.canonical() == Cmd::glClientWaitSync
        || cmd.info().params.last().is_some_and(|param| param.pass == Pass::QueryResult)
}

fn timed_out() -> Skip {
    let reason = format!("it had finished in the capture, but not here after {} seconds", DEADLINE.as_secs());
    Skip::Because(Kind::TimedOut, reason)
}

fn wait_for_fence(cmd: Cmd, fence: u64, timeout: Duration) -> Result<u64, Skip> {
    // SAFETY: the fence came from the driver, which checks that it is still one.
    let status = unsafe { GL.invoke(cmd, &[fence, GL_SYNC_FLUSH_COMMANDS_BIT.into(), timeout.as_nanos() as u64]) };
    if status as u32 == GL_TIMEOUT_EXPIRED && !timeout.is_zero() { Err(timed_out()) } else { Ok(status) }
}

fn wait_for_query(getter: Cmd, query: u32) -> Result<u64, Skip> {
    let start = Instant::now();
    loop {
        // If the query is invalid, the driver leaves the value alone and there is nothing to wait for.
        let mut available = u64::MAX;
        // SAFETY: no query buffer is bound, and the result has at most eight bytes.
        unsafe { GL.invoke(getter, &[query.into(), GL_QUERY_RESULT_AVAILABLE.into(), &raw mut available as u64]) };
        if available as u32 != 0 {
            return Ok(0);
        }
        if start.elapsed() > DEADLINE {
            return Err(timed_out());
        }
        std::thread::sleep(Duration::from_micros(20));
    }
}

pub fn invoke(call: &Call, prepared: &LiveCall) -> Result<u64, Skip> {
    if call.cmd.canonical() == Cmd::glClientWaitSync {
        let finished = matches!(call.result as u32, GL_ALREADY_SIGNALED | GL_CONDITION_SATISFIED);
        return wait_for_fence(prepared.cmd, prepared.slots[0], if finished { DEADLINE } else { Duration::ZERO });
    }
    match (call.pointer(2), call.arg(1)) {
        (Pointer::Address(_), _) => Ok(prepared.invoke()),
        (_, GL_QUERY_RESULT_AVAILABLE) if call.elements(2).any(|available| available != 0) => {
            wait_for_query(prepared.cmd, prepared.slots[0] as u32)
        }
        (_, GL_QUERY_RESULT) => wait_for_query(prepared.cmd, prepared.slots[0] as u32),
        _ => Err(Skip::Quietly),
    }
}

/// Whether [`answered`] may wait after a query.
pub fn may_show_wait(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glGetSynciv | Cmd::glTestFenceNV | Cmd::glTestFenceAPPLE)
}

/// Follows a query that is not itself replayed.
pub fn answered(context: &mut Context, call: &Call) -> Result<(), Skip> {
    match call.cmd.canonical() {
        Cmd::glGetSynciv
            if call.arg::<u32>(1) == GL_SYNC_STATUS
                && call.elements(4).any(|status| status == u64::from(GL_SIGNALED)) =>
        {
            let cmd = context.state.caps.spelling(Cmd::glClientWaitSync).ok_or(Skip::Quietly)?;
            wait_for_fence(cmd, context.translate(Class::Sync, call.arg(0))?.slot(), DEADLINE)?;
        }
        Cmd::glTestFenceNV | Cmd::glTestFenceAPPLE if call.result != 0 => drop(GL.call(Cmd::glFinish, &[])),
        _ => {}
    }
    Ok(())
}
