//! Finds names that are used after their deletion, or outside the share group or context that has them.

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_inspect::lookup;
use glreel_state_model::{Context, Model, Owner};
use glreel_stream::{Call, CallNumber, event::Profile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Findings, Key, Kind};
use crate::names::{self, Named};

/// At least this many of the latest deletions are remembered, and at most twice as many.
const REMEMBERED: usize = 100_000;

type Name = (Owner, Class, u64);

/// Shaders and programs draw their names from one pool.
fn key(context: &Context, class: Class, name: u64) -> Name {
    let owner = Owner::of(class, context.id(), context.share_group());
    (owner, if class == Class::Shader { Class::Program } else { class }, name)
}

/// Binding a free name creates its object, where that is allowed.
fn may_choose(call: &Call) -> bool {
    call.error == 0 && (call.cmd == Cmd::glNewList || call.cmd.is(Traits::BINDS))
}

#[derive(Clone, Default)]
pub struct StaleNames {
    /// The call that deleted each name, in a newer and an older half.
    deleted: [FxHashMap<Name, CallNumber>; 2],
    /// Names that the program chose itself, and so may choose again or elsewhere.
    chosen: FxHashSet<Name>,
}

impl StaleNames {
    /// `model` has yet to take the call.
    pub(super) fn check(&mut self, model: &Model, context: &Context, call: &Call, findings: &mut Findings) {
        // A listed call's names are looked up only when the list runs.
        if call.cmd.is(Traits::QUERY) || context.open_list().is_some() && !call.cmd.is(Traits::NEVER_LISTED) {
            return;
        }
        for named in names::of(call) {
            if call.cmd.is(Traits::DELETES) {
                let count =
                    if call.cmd == Cmd::glDeleteLists { call.arg::<i32>(1).clamp(0, REMEMBERED as i32) } else { 1 };
                let range = (0..count as u64).map(|offset| named.name.wrapping_add(offset));
                range.for_each(|name| self.delete(model, context, call, named.class, name));
            } else if lookup::find_either(model, context.id(), named.class, named.name).is_none() {
                self.use_of_unknown(model, context, call, named, findings);
            }
        }
    }

    /// A cut's set-up makes every object by name, and does not tell which of the names the program chose itself. So
    /// any that the program could have chosen may be chosen again.
    pub fn set_up(&mut self, model: &Model, call: &Call) {
        let context = model.current_context(call.place.thread);
        if let Some(context) = context.filter(|context| context.request().profile != Profile::Core && may_choose(call))
        {
            self.chosen.extend(names::of(call).map(|named| key(context, named.class, named.name)));
        }
    }

    fn delete(&mut self, model: &Model, context: &Context, call: &Call, class: Class, name: u64) {
        let key = key(context, class, name);
        if call.had_no_effect() || lookup::find_either(model, context.id(), class, name).is_none() {
            return;
        }
        if self.chosen.remove(&key) {
            return self.deleted.iter_mut().for_each(|half| _ = half.remove(&key));
        }
        if self.deleted[0].len() >= REMEMBERED {
            self.deleted.swap(0, 1);
            self.deleted[0].clear();
        }
        self.deleted[0].insert(key, call.place.call);
    }

    fn use_of_unknown(&mut self, model: &Model, context: &Context, call: &Call, named: Named, findings: &mut Findings) {
        let Named { class, name, .. } = named;
        let (own_key, noun, source) = (key(context, class, name), class.noun(), Key::Command(call.cmd, class as u32));
        let deletion = self.deleted.iter().find_map(|half| half.get(&own_key));
        let holder = || {
            let mut others = model.live_contexts().filter(|other| !self.chosen.contains(&key(other, class, name)));
            others.find_map(|other| lookup::find_either(model, other.id(), class, name))
        };
        // It defines the list anew, whatever the name meant before.
        if call.cmd != Cmd::glNewList {
            if let Some(deletion) = deletion {
                findings.add(Kind::DeletedName, source, call.place, || {
                    let advice =
                        "stop using a name once it is deleted; `glreel state --history` lists an object's calls";
                    (format!("{noun} {name} was deleted at call {deletion}"), advice)
                });
            } else if let Some(holder) = holder() {
                findings.add(Kind::ForeignName, source, call.place, || explain_foreign(context, holder.owner(), named));
            }
        }
        if may_choose(call) {
            self.chosen.insert(own_key);
        }
    }
}

fn explain_foreign(context: &Context, owner: Owner, Named { class, name, .. }: Named) -> (String, &'static str) {
    let (place, advice) = match owner {
        Owner::ShareGroup(group) => (format!("share group {}", group.0), "create the contexts so that they share"),
        Owner::Context(other) => {
            (format!("context {}", other.0), "such objects are never shared: make one in each context")
        }
        _ => ("another place".to_owned(), "create the object where it is used"),
    };
    (format!("context {} has no {} {name}, but {place} does", context.id().0, class.noun()), advice)
}
