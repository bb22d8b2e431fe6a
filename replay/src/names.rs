//! Translates the names in a capture into this driver's. Only this table turns the one type into the other.

use glreel_gl_api::Class;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captured(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Live(u64);

impl Live {
    pub const NONE: Self = Self(0);

    /// A name that the driver has just given us.
    pub fn from_driver(name: u64) -> Self {
        Self(name)
    }

    #[inline(always)]
    pub fn slot(self) -> u64 {
        self.0
    }

    pub fn name(self) -> u32 {
        self.0 as u32
    }
}

/// Drivers count names up from 1, so nearly all fit a flat table.
const FLAT: u64 = 1 << 16;

#[derive(Default)]
struct Table {
    flat: Vec<Live>,
    sparse: FxHashMap<Captured, Live>,
    /// An object that is still bound or attached goes on answering to its live name.
    deleted: FxHashSet<(Captured, Live)>,
}

/// The names of one owner: a context or a share group.
#[derive(Default)]
pub struct Names([Table; 12]);

/// Whether programs choose these names themselves, and count on them being consecutive. We never ask the driver for
/// one, so each can keep its number.
#[inline(always)]
pub const fn keeps_its_number(class: Class) -> bool {
    matches!(class, Class::DisplayList | Class::AssemblyProgram | Class::FragmentShader | Class::Path | Class::Fence)
}

#[inline(always)]
fn pool(class: Class) -> usize {
    match class {
        Class::Buffer => 0,
        Class::Texture => 1,
        Class::Renderbuffer => 2,
        Class::Sampler => 3,
        Class::Shader | Class::Program => 4,
        Class::Sync => 5,
        Class::Framebuffer => 6,
        Class::VertexArray => 7,
        Class::Query => 8,
        Class::Pipeline => 9,
        Class::TransformFeedback => 10,
        _ => 11,
    }
}

impl Names {
    #[inline(always)]
    pub fn get(&self, class: Class, name: Captured) -> Option<Live> {
        let table = &self.0[pool(class)];
        match table.flat.get(name.0 as usize) {
            Some(&live) if live != Live::NONE => Some(live),
            _ if name.0 == 0 || keeps_its_number(class) => Some(Live(name.0)),
            _ => table.sparse.get(&name).copied(),
        }
    }

    pub fn insert(&mut self, class: Class, name: Captured, live: Live) {
        let table = &mut self.0[pool(class)];
        table.deleted.remove(&(name, live));
        if name.0 < FLAT {
            table.flat.resize(table.flat.len().max(name.0 as usize + 1), Live::NONE);
            table.flat[name.0 as usize] = live;
        } else {
            table.sparse.insert(name, live);
        }
    }

    pub fn remove(&mut self, class: Class, name: Captured) {
        let table = &mut self.0[pool(class)];
        let live = match table.flat.get_mut(name.0 as usize) {
            Some(live) => std::mem::replace(live, Live::NONE),
            None => table.sparse.remove(&name).unwrap_or(Live::NONE),
        };
        if live != Live::NONE && class != Class::Sync {
            table.deleted.insert((name, live));
        }
    }

    pub fn is_deleted(&self, class: Class, name: Captured, live: Live) -> bool {
        self.0[pool(class)].deleted.contains(&(name, live))
    }

    /// The captured names that translate to a live one.
    pub fn known_as(&self, class: Class, live: Live) -> impl Iterator<Item = Captured> {
        let table = &self.0[pool(class)];
        let flat = (0..).map(Captured).zip(&table.flat);
        let all = flat.chain(table.sparse.iter().map(|(&name, live)| (name, live)));
        all.filter(move |&(_, &other)| other == live).map(|(name, _)| name)
    }

    /// The captured names of the deleted objects that had a live one.
    pub fn deleted_as(&self, class: Class, live: Live) -> impl Iterator<Item = Captured> {
        self.0[pool(class)].deleted.iter().filter(move |pair| pair.1 == live).map(|pair| pair.0)
    }
}
