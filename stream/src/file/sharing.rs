//! Takes contexts that `wglShareLists` joined to have shared from the start, as GLX and EGL would have had them. So
//! nothing that reads a capture has to merge two share groups.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::event::{ContextId, Event};

/// For each context that was created alone and joined later, one of its group that was alive at its creation.
pub(super) fn late_shares<'a>(events: impl Iterator<Item = &'a Event> + Clone) -> FxHashMap<ContextId, ContextId> {
    let mut shares = FxHashMap::default();
    if !events.clone().any(|event| matches!(event, Event::ListsShared { .. })) {
        return shares;
    }
    let mut joined = FxHashMap::<ContextId, ContextId>::default();
    let group_of = |joined: &mut FxHashMap<_, _>, context| {
        let path = Vec::from_iter(std::iter::successors(Some(context), |context| joined.get(context).copied()));
        let (&group, members) = path.split_last().expect("it starts with the context");
        joined.extend(members.iter().map(|&member| (member, group)));
        group
    };
    for event in events.clone() {
        if let Event::ListsShared { context, share } | Event::ContextCreated { context, share: Some(share), .. } =
            *event
            && let [first, second] = [context, share].map(|context| group_of(&mut joined, context))
            && first != second
        {
            joined.insert(first, second);
        }
    }
    let mut alive = FxHashMap::<ContextId, BTreeSet<ContextId>>::default();
    for event in events {
        match *event {
            Event::ContextCreated { context, share, .. } => {
                let members = alive.entry(group_of(&mut joined, context)).or_default();
                shares.extend(members.first().filter(|_| share.is_none()).map(|&member| (context, member)));
                members.insert(context);
            }
            Event::ContextDestroyed { context } => {
                alive.entry(group_of(&mut joined, context)).or_default().remove(&context);
            }
            _ => {}
        }
    }
    shares
}

#[test]
fn a_context_shares_with_a_member_that_lived_when_it_was_made() {
    let created = |id| Event::ContextCreated { context: ContextId(id), share: None, request: Default::default() };
    let joined = |context, share| Event::ListsShared { context: ContextId(context), share: ContextId(share) };
    let destroyed = Event::ContextDestroyed { context: ContextId(1) };
    let events = [created(1), created(2), created(3), joined(1, 3), destroyed, created(4), joined(4, 3), joined(3, 4)];
    let mut shares =
        Vec::from_iter(late_shares(events.iter()).into_iter().map(|(context, share)| (context.0, share.0)));
    shares.sort_unstable();
    assert_eq!(shares, [(3, 1), (4, 3)]);
}
