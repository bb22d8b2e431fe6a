//! Serves the collector's requests during a pause. One thread serves at a time, in whatever context it is asked to.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use glreel_link::{channel::Channel, pause::Request};
use glreel_os::threads::pause;

use super::{calls::Caller, contexts, contexts::Visit, held_buffers, threads};
use crate::mode::{self, Mode};
use crate::process::{PerProcess, Process};
use crate::record::window::registry;
use crate::{context, memory, sync::lock};

/// The id of the context whose parked thread is to serve, or else one of the two below.
static SERVER: PerProcess<AtomicU32> = PerProcess::new();
const NOBODY: u32 = 0;
const LEADER: u32 = u32::MAX;

/// What comes after the requests that one thread has served.
enum Next {
    HandOver(u32),
    Resume(Mode),
}

/// Makes sure that the records from now on depend on nothing that was recorded before.
fn begin_recording(process: &'static Process) {
    lock(&process.client_mirror).forget();
    for entry in registry::of(process).all_contexts() {
        let group = lock(&entry.group).clone();
        lock(&group.external).values_mut().for_each(|texture| texture.hash = 0);
        let mut maps = lock(&group.maps);
        if !maps.watch_all() {
            process.gap("glMapBufferRange", "there is no memory to follow its mapping in", "free some memory");
        }
        process.has_shadows.fetch_or(!maps.shadows.is_empty(), SeqCst);
    }
}

fn serve_requests(process: &'static Process, mut channel: Channel) -> io::Result<Next> {
    let (mut visit, mut caller) = (Visit::begin(process), Caller::default());
    loop {
        match channel.receive()? {
            Request::StopOthers => channel.send(&threads::stop_others(process))?,
            Request::Record => channel.send(&begin_recording(process))?,
            Request::Create { like, shares, request } => {
                channel.send(&contexts::create(process, like, shares, &request))?
            }
            Request::Enter(target) => channel.send(&visit.enter(target))?,
            Request::Call { cmd, arguments, replies } => caller.call(&mut channel, cmd, &arguments, replies)?,
            Request::Read { address, len } => {
                let bytes = memory::checked(&[(); 0], address, len).filter(|_| usize::try_from(address).is_ok());
                channel.send(&bytes.is_some())?;
                channel.write_all(bytes.unwrap_or_default())?;
            }
            Request::Release { context, array } => held_buffers::released(process, context, array),
            Request::HandOver(context) => return Ok(Next::HandOver(context.map_or(LEADER, |context| context.0))),
            Request::Resume(mode) => return Ok(Next::Resume(mode.map_or_else(mode::get, Mode::from_bits_retain))),
        }
    }
}

fn serve_as(process: &'static Process, server: u32) {
    if SERVER.get(process).load(SeqCst) != server {
        return;
    }
    // Whatever becomes of the collector, or of us, the program goes on.
    let next = crate::guard::shielded(|| process.output.with_channel(|channel| serve_requests(process, channel)));
    let mode = match next {
        Some(Ok(Next::HandOver(next))) => return SERVER.get(process).store(next, SeqCst),
        Some(Ok(Next::Resume(mode))) => mode,
        _ => {
            process.output.abandon();
            Mode::CHOOSING | Mode::WAITING
        }
    };
    contexts::destroy_all(process);
    if mode.contains(Mode::WAITING) && !mode::is_waiting() {
        for entry in registry::of(process).all_contexts() {
            let group = lock(&entry.group).clone();
            lock(&group.maps).stop_watching();
        }
    }
    mode::set(mode);
    SERVER.get(process).store(NOBODY, SeqCst);
}

/// Serves as the thread that has paused, until the program is resumed.
pub fn lead(process: &'static Process) {
    SERVER.get(process).store(LEADER, SeqCst);
    serve_as(process, LEADER);
    while SERVER.get(process).load(SeqCst) != NOBODY {
        pause();
        serve_as(process, LEADER);
    }
}

/// Serves as a parked thread, if that has been asked for.
pub fn serve(process: &'static Process) {
    context::current().into_iter().for_each(|entry| serve_as(process, entry.id.0));
}
