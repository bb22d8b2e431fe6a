//! Tells which calls can only be replayed once their display list runs. It reads ahead through the lists of the whole
//! capture, so that only those which need it are split.

use std::cell::OnceCell;

use glreel_gl_api::{Class, Cmd, Meaning, Traits, caps::Caps, frame};
use glreel_stream::{Call, Pointer, Process, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{has_linked_number, may_hold, translated_names};
use crate::execute::{handles, window_buffers};

/// Mesa executes the commands of these at once, though the specification has them compiled.
const UNLISTED_BY_MESA: [&str; 5] = [
    "GL_ARB_direct_state_access",
    "GL_ARB_multi_bind",
    "GL_ARB_shader_image_load_store",
    "GL_EXT_shader_image_load_store",
    "GL_ARB_clear_texture",
];

fn is_unlisted_by_mesa(cmd: Cmd) -> bool {
    cmd.info().providers().any(|provider| UNLISTED_BY_MESA.contains(&provider))
}

/// Whether the captured driver executed a command at once, where the specification has it compiled.
pub fn is_unlisted(cmd: Cmd, captured_caps: &Caps) -> bool {
    (may_hold(cmd) && is_unlisted_by_mesa(cmd) || cmd.is(Traits::SETS_RESIDENCY))
        && captured_caps.has("GL_MESA_window_pos")
}

pub struct ListPolicy {
    process: Process,
    keeps_front: bool,
    accumulates: bool,
    makes_handles: bool,
    /// Whether there is any call that a display list may have to be split at, other than the call of another list.
    may_split_lists: bool,
    /// The lists are read ahead only when the forecast is first needed.
    forecast: OnceCell<Forecast>,
}

impl ListPolicy {
    /// `used` are the commands that the process calls.
    pub fn new(process: &Process, used: &[Cmd], keeps_front: bool, makes_handles: bool) -> Self {
        let (accumulates, forecast) = (used.contains(&Cmd::glAccum), OnceCell::new());
        let may_split_lists = accumulates || makes_handles || used.iter().copied().any(may_hold);
        Self { process: process.clone(), keeps_front, accumulates, makes_handles, may_split_lists, forecast }
    }

    /// Whether what a call means can only be known once its list runs. Most lists bind textures, so those are left to
    /// the forecast.
    fn is_always_late(&self, call: &Call) -> bool {
        translated_names(*call).any(|(class, _)| class != Class::Texture)
            || has_linked_number(call.cmd)
            || self.makes_handles && handles::may_be_in_arguments(call.cmd)
            || may_hold(call.cmd) && is_unlisted_by_mesa(call.cmd)
            || self.needs_window_buffers(call)
    }

    fn forecast(&self) -> &Forecast {
        self.forecast.get_or_init(|| Forecast::of(&self.process, &|call| self.is_always_late(call)))
    }

    pub fn is_late(&self, call: &Call) -> bool {
        let is_remade = |forecast: &Forecast, name| forecast.is_unknown || forecast.remade.contains(&name);
        self.is_always_late(call) || translated_names(*call).any(|(_, name)| is_remade(self.forecast(), name.0))
    }

    /// Whether a `glCallList` or `glCallLists` may reach a list that is split.
    pub fn may_call_split_list(&self, call: &Call) -> bool {
        // With a front buffer or handles, a list that executes as it is compiled is split at each draw.
        let splits_at_draws = self.keeps_front || self.makes_handles;
        let calls_split = |forecast: &Forecast| match call.cmd {
            _ if forecast.is_unknown => true,
            Cmd::glCallList => forecast.split.contains(&call.arg(0)),
            _ => !forecast.split.is_empty(),
        };
        self.may_split_lists && (splits_at_draws || calls_split(self.forecast()))
    }

    pub fn needs_window_buffers(&self, call: &Call) -> bool {
        let chooses_side = frame::selects_color_buffer(call.cmd)
            || matches!(call.cmd, Cmd::glPopAttrib | Cmd::glClear)
            || call.cmd.is(Traits::READS_FRAMEBUFFER);
        self.keeps_front && chooses_side
            || self.accumulates && window_buffers::uses_accumulation(call)
            || window_buffers::clears_one_buffer(call.cmd)
    }
}

/// With more lists open at once, the capture is taken to be beyond reading ahead.
const MAX_OPEN: usize = 16;

/// Names are taken as one set for all share groups, which at worst splits a list for nothing.
#[derive(Default)]
struct Forecast {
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
        if call.cmd.calls_lists() && !self.changed.is_empty() {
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
            if call.cmd.calls_lists() {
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
            if used.into_iter().any(Cmd::calls_lists) {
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
    fn of(process: &Process, is_always_late: &dyn Fn(&Call) -> bool) -> Self {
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
}
