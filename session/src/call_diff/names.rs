//! Gives each object of one capture an identity, and each location the name of its uniform.

use std::sync::Arc;

use glreel_gl_api::Class;
use glreel_state_model::{Context, Object, Owner};
use glreel_stream::event::Resource;
use rustc_hash::FxHashMap;

/// Something that a capture numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Objects(Class),
    BindlessHandles,
    Contexts,
    Surfaces,
    Threads,
}

/// Unlike a name, an identity does not pass to a later object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id {
    pub namespace: Namespace,
    /// It is unique within a capture, and 0 for no object.
    pub serial: u64,
    /// The number that the capture has for it.
    pub name: u64,
}

impl Id {
    pub fn is_none(self) -> bool {
        self.serial == 0
    }
}

/// A name that is deleted keeps its identity until it is handed out again, so that a stale use is still that object's.
#[derive(Default)]
pub struct Names {
    serials: FxHashMap<(Owner, Namespace, u64), u64>,
    last_serial: u64,
    /// By program, and then by interface and number.
    resources: FxHashMap<Id, FxHashMap<(u32, i32), Arc<str>>>,
}

impl Names {
    /// `is_new` says that the name has just been handed out.
    pub fn id(&mut self, context: Option<&Context>, namespace: Namespace, name: u64, is_new: bool) -> Id {
        let owner = match (namespace, context) {
            (Namespace::Objects(class), Some(context)) => Owner::of(class, context.id(), context.share_group()),
            (Namespace::BindlessHandles, Some(context)) => Owner::ShareGroup(context.share_group()),
            _ => Owner::Process,
        };
        self.owned(owner, namespace, name, is_new)
    }

    pub fn of_object(&mut self, object: &Object) -> Id {
        self.owned(object.owner(), Namespace::Objects(object.class()), object.name(), false)
    }

    fn owned(&mut self, owner: Owner, namespace: Namespace, name: u64, is_new: bool) -> Id {
        // Shaders and programs draw their names from one pool, and some commands take either.
        let is_shader = namespace == Namespace::Objects(Class::Shader);
        let namespace = if is_shader { Namespace::Objects(Class::Program) } else { namespace };
        if name == 0 && namespace != Namespace::Threads {
            return Id { namespace, serial: 0, name };
        }
        let serial = self.serials.entry((owner, namespace, name)).or_default();
        if *serial == 0 || is_new {
            self.last_serial += 1;
            *serial = self.last_serial;
        }
        Id { namespace, serial: *serial, name }
    }

    /// Follows a call that hands out a range of names, and returns only the first.
    pub fn renew_range(&mut self, context: &Context, class: Class, names: std::ops::Range<u64>) {
        let owner = Owner::of(class, context.id(), context.share_group());
        // One small call can ask for billions of names.
        for name in names.take(self.serials.len().min(1 << 16)) {
            self.serials.remove(&(owner, Namespace::Objects(class), name));
        }
    }

    pub fn link(&mut self, program: Id, resources: &[Resource]) {
        self.resources.remove(&program);
        for Resource { interface, name, numbers, .. } in resources {
            for (element, &number) in numbers.iter().enumerate() {
                self.name_resource(program, *interface, number, &format!("{name}[{element}]"));
            }
        }
    }

    pub fn name_resource(&mut self, program: Id, interface: u32, number: i32, name: &str) {
        if number >= 0 {
            let resources = self.resources.entry(program).or_default();
            resources.entry((interface, number)).or_insert_with(|| name.strip_suffix("[0]").unwrap_or(name).into());
        }
    }

    pub fn resource(&self, program: Id, interface: u32, number: i32) -> Option<Arc<str>> {
        self.resources.get(&program)?.get(&(interface, number)).cloned()
    }
}
