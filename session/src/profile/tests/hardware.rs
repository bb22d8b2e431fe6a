//! A driver with a timer and three vendor counters, as the extensions' specifications describe them.

use std::{cell::RefCell, ffi::c_void, mem::take};

use glreel_gl_api::{Cmd, dispatch::Gl, enums::*};

#[derive(Default)]
pub struct State {
    pub clock: u64,
    pub bits: u32,
    pub is_disjoint: bool,
    pub refuses_counters: bool,
    pub hides_counters: bool,
    error: u32,
    /// The timestamp of each query. Queries count from 1.
    stamps: Vec<u64>,
    selected: Vec<u32>,
}

thread_local! {
    pub static STATE: RefCell<State> = RefCell::new(State { bits: 64, ..State::default() });
}

const GROUP: u32 = 5;
/// Each counter's name, its type for AMD, and its type for Intel.
const COUNTERS: [(&str, u32, u32); 3] = [
    ("waves\0", GL_UNSIGNED_INT, GL_PERFQUERY_COUNTER_DATA_UINT32_INTEL),
    ("cycles\0", GL_UNSIGNED_INT64_AMD, GL_PERFQUERY_COUNTER_DATA_UINT64_INTEL),
    ("busy\0", GL_PERCENTAGE_AMD, GL_PERFQUERY_COUNTER_DATA_FLOAT_INTEL),
];

fn value(counter: u32) -> Vec<u8> {
    [&7u32.to_ne_bytes()[..], &(1u64 << 33).to_ne_bytes(), &12.5f32.to_ne_bytes()][counter as usize].to_vec()
}

/// Gives how many it wrote.
fn fill<T>(to: *mut T, room: u32, values: &[T]) -> u32 {
    let count = values.len().min(room as usize);
    // SAFETY: a caller of GL vouches for the room, and with none the pointer may be null.
    unsafe { to.copy_from(values.as_ptr(), count) };
    count as u32
}

/// The counters come in another order than they were selected in.
fn monitor_result(state: &State) -> Vec<u8> {
    let entry = |&counter: &u32| [&GROUP.to_ne_bytes()[..], &counter.to_ne_bytes(), &value(counter)].concat();
    state.selected.iter().rev().flat_map(entry).collect()
}

fn begin_counters(state: &mut State) {
    if state.refuses_counters {
        state.error = GL_INVALID_OPERATION;
    }
}

/// The commands that are left out do nothing.
macro_rules! commands {
    ($state:ident; $($name:ident($($param:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        pub static GL: Gl = Gl::new(|cmd| {
            $(if cmd.canonical() == Cmd::$name.canonical() {
                #[allow(unused_variables)]
                extern "C" fn function($($param: $type),*) $(-> $result)? {
                    STATE.with_borrow_mut(|$state| $body)
                }
                return function as *mut c_void;
            })*
            std::ptr::null_mut()
        });
    };
}

commands! {
    state;
    glGetError() -> u32 { take(&mut state.error) }
    glGetIntegerv(pname: u32, out: &mut u32) {
        *out = u32::from(pname == GL_GPU_DISJOINT_EXT && take(&mut state.is_disjoint));
    }
    glGetQueryiv(_: u32, _: u32, out: &mut u32) { *out = state.bits }
    glGenQueries(_: u32, out: &mut u32) {
        state.stamps.push(0);
        *out = state.stamps.len() as u32;
    }
    glQueryCounter(query: u32, _: u32) {
        state.stamps[query as usize - 1] = state.clock & (u64::MAX >> (64 - state.bits));
    }
    glGetQueryObjectui64v(query: u32, _: u32, out: &mut u64) { *out = state.stamps[query as usize - 1] }

    glGetPerfMonitorGroupsAMD(count: &mut u32, room: u32, out: *mut u32) {
        *count = 1;
        fill(out, room, &[GROUP]);
    }
    glGetPerfMonitorGroupStringAMD(_: u32, room: u32, _: *mut u32, out: *mut u8) { fill(out, room, b"SQ\0"); }
    glGetPerfMonitorCountersAMD(_: u32, count: &mut u32, at_once: &mut u32, room: u32, out: *mut u32) {
        (*count, *at_once) = (3, 2);
        fill(out, room, &[0, 1, 2]);
    }
    glGetPerfMonitorCounterStringAMD(_: u32, counter: u32, room: u32, _: *mut u32, out: *mut u8) {
        fill(out, room, COUNTERS[counter as usize].0.as_bytes());
    }
    glGetPerfMonitorCounterInfoAMD(_: u32, counter: u32, _: u32, out: &mut u32) { *out = COUNTERS[counter as usize].1 }
    glSelectPerfMonitorCountersAMD(_: u32, _: u8, _: u32, count: u32, list: *const u32) {
        // SAFETY: the caller vouches for the count.
        state.selected = unsafe { std::slice::from_raw_parts(list, count as usize) }.to_vec();
    }
    glBeginPerfMonitorAMD(_: u32) { begin_counters(state) }
    glGetPerfMonitorCounterDataAMD(_: u32, pname: u32, room: u32, out: *mut u8, written: &mut u32) {
        let result = monitor_result(state);
        *written = match pname {
            GL_PERFMON_RESULT_AVAILABLE_AMD => fill(out, room, &1u32.to_ne_bytes()),
            GL_PERFMON_RESULT_SIZE_AMD => fill(out, room, &(result.len() as u32).to_ne_bytes()),
            _ => fill(out, room, &result),
        };
    }

    glGetFirstPerfQueryIdINTEL(out: &mut u32) {
        (*out, state.error) = if state.hides_counters { (0, GL_INVALID_OPERATION) } else { (1, 0) };
    }
    glGetPerfQueryInfoINTEL(_: u32, room: u32, name: *mut u8, size: &mut u32, count: &mut u32, _: &mut u32, _: &mut u32) {
        (*size, *count) = (24, 3);
        fill(name, room, b"Render\0");
    }
    glGetPerfCounterInfoINTEL(
        _: u32, counter: u32, room: u32, name: *mut u8, _: u32, _: *mut u8,
        offset: &mut u32, _: &mut u32, _: &mut u32, kind: &mut u32, _: &mut u64
    ) {
        let (own, _, intel) = COUNTERS[counter as usize - 1];
        (*offset, *kind) = ((counter - 1) * 8, intel);
        fill(name, room, own.as_bytes());
    }
    glBeginPerfQueryINTEL(_: u32) { begin_counters(state) }
    glGetPerfQueryDataINTEL(_: u32, _: u32, room: u32, out: *mut u8, written: &mut u32) {
        let padded = |counter| value(counter).into_iter().chain([0xff; 4]).take(8);
        *written = fill(out, room, &Vec::from_iter((0..3).flat_map(padded)));
    }
}
