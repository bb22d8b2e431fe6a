//! Traces go in, and the state that results comes out as text. Every trace also checks the model's invariants.

mod bindings;
mod budget;
mod describe;
mod lifetimes;
mod objects;
mod random;
mod settings;
mod storage;

use rustc_hash::FxHashMap;

use crate::{Class, Model, ObjectId, Owner};

fn run(trace: &str) -> Model {
    let (mut model, mut records) = (Model::new(), glreel_stream::script::process(trace).records().skip_bulk_data());
    while let Some(record) = records.next_record().unwrap() {
        model.apply(&record).unwrap();
    }
    assert_invariants(&model);
    model
}

fn check(trace: &str) -> String {
    describe::model(&run(trace))
}

fn assert_invariants(model: &Model) {
    let mut bound = FxHashMap::<ObjectId, u32>::default();
    let of_contexts = model.contexts().flat_map(|context| context.bindings());
    for (point, binding) in of_contexts.chain(model.store.iter().flat_map(|object| object.bindings())) {
        assert!(model.object(binding.object).is_some_and(|object| object.created), "{point:?} dangles");
        *bound.entry(binding.object).or_default() += 1;
    }
    for object in model.store.iter() {
        assert_eq!(object.references, bound.get(&object.id).unwrap_or(&0) + u32::from(!object.deleted));
        assert_ne!(object.references, 0);
        let has_name = model.store.named(object.owner, object.class, object.name) == Some(object.id);
        let may_keep_name = matches!(object.class, Class::Shader | Class::Program);
        assert!(if object.deleted { !has_name || may_keep_name } else { has_name || object.name == 0 });
        assert!(match object.owner {
            Owner::ShareGroup(id) => model.groups[id.index()].is_alive(),
            Owner::Context(id) => object.deleted || model.context(id).unwrap().is_alive(),
            Owner::Process => true,
        });
    }
    assert_indices(model);
    for context in model.contexts() {
        assert_eq!(context.is_alive(), model.groups[context.group.index()].contexts.contains(&context.id));
        assert!(context.thread.is_none_or(|thread| model.current_context(thread).unwrap().id == context.id));
    }
}

/// The store's indices give what a pass over all objects would.
fn assert_indices(model: &Model) {
    let (mut owned, mut deleted) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for object in model.store.iter() {
        owned.entry(object.owner).or_default().push(object.id);
        let namesakes = deleted.entry((object.owner, object.class, object.name)).or_insert(0);
        *namesakes += u32::from(object.deleted);
        assert_eq!(model.generation(object), if object.deleted { *namesakes } else { 0 });
    }
    assert!(owned.into_iter().all(|(owner, ids)| model.store.of_owner(owner).map(|object| object.id).eq(ids)));
    assert!(
        deleted.into_iter().all(|((owner, class, name), count)| model.has_deleted(owner, class, name) == (count > 0))
    );
    let alive = model.contexts().filter(|context| context.is_alive());
    assert!(alive.map(|context| context.id).eq(model.live_contexts().map(|context| context.id)));
}
