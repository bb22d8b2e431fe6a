//! Reads ahead through the display lists of a capture, so that only those which need it are split.
//!
//! Names are taken as one set for all share groups, which at worst splits a list for nothing.

use glreel_gl_api::{Class, Cmd, Meaning, Traits};
use glreel_stream::{Call, Pointer, Process, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{calls_lists, translated_names};

/// With more lists open at once, the capture is taken to be beyond reading ahead.
const MAX_OPEN: usize = 16;

#[derive(Default)]
pub struct Forecast {
    /// Whether anything may happen.
    is_unknown: bool,
    /// The texture names in lists that are deleted or generated later, while lists are still being called.
    remade: FxHashSet<u64>,
    /// The lists that may ever be split, themselves or through a list that they call.
    split: FxHashSet<u32>,
}

#[derive(Default)]
struct Scan {
    forecast: Forecast,
    /// The lists that are open, each after its thread.
    open: Vec<(u32, u32)>,
    /// The lists that name each texture.
    users: FxHashMap<u64, FxHashSet<u32>>,
    /// The lists that call each list. `None` stands for the unknown ones of a `glCallLists`.
    callers: FxHashMap<Option<u32>, FxHashSet<u32>>,
    /// The listed textures that have been deleted or generated since a list was last called.
    changed: FxHashSet<u64>,
}

/// The position of the textures that a command generates or deletes.
fn changed_textures(cmd: Cmd) -> Option<usize> {
    let at = || cmd.info().params.iter().position(|param| param.meaning == Meaning::Name(Class::Texture));
    cmd.is(Traits::CREATES | Traits::DELETES).then(at)?
}

impl Scan {
    fn call(&mut self, call: &Call, is_always_late: &dyn Fn(&Call) -> bool) {
        let thread = call.place.thread;
        if calls_lists(call.cmd) && !self.changed.is_empty() {
            self.forecast.remade.extend(std::mem::take(&mut self.changed));
        }
        if call.cmd == Cmd::glNewList && call.error == 0 {
            self.open.push((thread, call.arg(0)));
            self.forecast.is_unknown |= self.open.len() > MAX_OPEN;
        } else if call.cmd == Cmd::glEndList && !self.open.is_empty() {
            let own = self.open.iter().rposition(|open| open.0 == thread);
            self.open.remove(own.unwrap_or(self.open.len() - 1));
        } else if let Some(at) = changed_textures(call.cmd).filter(|_| !self.users.is_empty()) {
            if matches!(call.pointer(at), Pointer::Skipped(_)) {
                self.changed.extend(self.users.keys());
            }
            self.changed.extend(call.elements(at).filter(|name| self.users.contains_key(name)));
        } else if !self.open.is_empty() && !call.cmd.is(Traits::NEVER_LISTED) {
            let open = self.open.iter().map(|open| open.1);
            if calls_lists(call.cmd) {
                self.callers.entry((call.cmd == Cmd::glCallList).then(|| call.arg(0))).or_default().extend(open);
            } else if call.cmd.is(Traits::IN_BEGIN) {
            } else if is_always_late(call) {
                self.forecast.split.extend(open);
            } else {
                translated_names(*call)
                    .for_each(|(_, name)| self.users.entry(name.0).or_default().extend(open.clone()));
            }
        }
    }

    fn part(&mut self, part: &Process, is_always_late: &dyn Fn(&Call) -> bool) {
        let used: Vec<_> = part.command_counts().into_keys().filter_map(Cmd::by_name).collect();
        let matters = |&cmd: &Cmd| cmd == Cmd::glNewList || !self.users.is_empty() && changed_textures(cmd).is_some();
        if self.open.is_empty() && !used.iter().any(matters) {
            if used.into_iter().any(calls_lists) {
                self.forecast.remade.extend(std::mem::take(&mut self.changed));
            }
            return;
        }
        let mut records = part.records().skip_bulk_data();
        // The replay itself reports any damage, and ends there.
        while let Ok(Some(record)) = records.next_record()
            && !self.forecast.is_unknown
        {
            if let Record::Call(call) = record {
                self.call(&call, is_always_late);
            }
        }
    }
}

impl Forecast {
    /// `is_always_late` tells the calls that split a list whatever becomes of its textures.
    pub fn of(process: &Process, is_always_late: &dyn Fn(&Call) -> bool) -> Self {
        let mut scan = Scan::default();
        process.by_chunk().for_each(|part| scan.part(&part, is_always_late));
        let Scan { mut forecast, users, mut callers, .. } = scan;
        let of_textures = forecast.remade.iter().filter_map(|name| users.get(name)).flatten().copied();
        let mut pending: Vec<_> = of_textures.chain(forecast.split.drain()).collect();
        while let Some(list) = pending.pop() {
            forecast.split.insert(list);
            pending.extend([Some(list), None].iter().filter_map(|callee| callers.remove(callee)).flatten());
        }
        forecast
    }

    pub fn remakes(&self, texture: u64) -> bool {
        self.is_unknown || self.remade.contains(&texture)
    }

    /// Whether a `glCallList` or `glCallLists` may reach a list that is split.
    pub fn calls_split_list(&self, call: &Call) -> bool {
        self.is_unknown
            || if call.cmd == Cmd::glCallList { self.split.contains(&call.arg(0)) } else { !self.split.is_empty() }
    }
}
