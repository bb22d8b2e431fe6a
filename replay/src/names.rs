//! Translates the names in a capture into this driver's. Only this table turns the one type into the other.
//! The numbers that a linker chose are translated here too.

use glreel_gl_api::Class;
use rustc_hash::FxHashMap;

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
    deleted: Pairs,
}

/// A set of names with their live ones. Mesa never reuses a name, so both count up together for as long as a replay
/// runs. Pairs at the same distance therefore share a word, with a bit for each of 64 live names.
#[derive(Default)]
struct Pairs(FxHashMap<(u64, u64), u64>);

impl Pairs {
    fn place(name: Captured, live: Live) -> ((u64, u64), u64) {
        ((name.0.wrapping_sub(live.0), live.0 / 64), 1 << (live.0 % 64))
    }

    fn insert(&mut self, name: Captured, live: Live) {
        let (word, bit) = Self::place(name, live);
        *self.0.entry(word).or_default() |= bit;
    }

    fn remove(&mut self, name: Captured, live: Live) {
        let (word, bit) = Self::place(name, live);
        self.0.entry(word).and_modify(|bits| *bits &= !bit);
    }

    fn contains(&self, name: Captured, live: Live) -> bool {
        let (word, bit) = Self::place(name, live);
        self.0.get(&word).is_some_and(|bits| bits & bit != 0)
    }

    fn names_of(&self, live: Live) -> impl Iterator<Item = Captured> {
        let near = self.0.keys().filter(move |word| word.1 == live.0 / 64);
        near.map(move |word| Captured(live.0.wrapping_add(word.0))).filter(move |&name| self.contains(name, live))
    }
}

/// The names of one owner: a context or a share group.
#[derive(Default)]
pub struct Names([Table; LAST_POOL + 1]);

const LAST_POOL: usize = Class::EglImage as usize;

/// Whether programs choose these names themselves, and count on them being consecutive. We never ask the driver for
/// one, so each can keep its number.
#[inline(always)]
pub const fn keeps_its_number(class: Class) -> bool {
    matches!(class, Class::DisplayList | Class::AssemblyProgram | Class::FragmentShader | Class::Path | Class::Fence)
}

/// Shaders and programs draw their names from one pool.
#[inline(always)]
fn pool(class: Class) -> usize {
    (if class == Class::Shader { Class::Program } else { class } as usize).min(LAST_POOL)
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
        table.deleted.remove(name, live);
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
            table.deleted.insert(name, live);
        }
    }

    pub fn is_deleted(&self, class: Class, name: Captured, live: Live) -> bool {
        self.0[pool(class)].deleted.contains(name, live)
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
        self.0[pool(class)].deleted.names_of(live)
    }
}

/// Leads from an interface and a captured number to the live one, which is -1 where this linker removed the resource.
pub type Numbers = FxHashMap<(u32, i32), i32>;

/// The programs of a share group in which some number has moved.
#[derive(Default)]
pub struct Programs(pub FxHashMap<Live, Numbers>);

impl Programs {
    #[inline(always)]
    pub fn any_moved(&self) -> bool {
        !self.0.is_empty()
    }

    /// Translates one number, or gives `None` where this linker removed the resource.
    pub fn live_number(&self, program: Live, interface: u32, captured: u32) -> Option<u32> {
        let Some(numbers) = self.0.get(&program) else { return Some(captured) };
        (*numbers.get(&(interface, captured as i32))?).try_into().ok()
    }
}

#[test]
fn deleted_names_that_count_up_take_a_bit_each() {
    let (mut names, class) = (Names::default(), Class::Buffer);
    for live in 1..6400 {
        names.insert(class, Captured(live + 70_000), Live(live));
        names.remove(class, Captured(live + 70_000));
    }
    assert_eq!(names.0[pool(class)].deleted.0.len(), 100);
    assert_eq!(names.deleted_as(class, Live(65)).collect::<Vec<_>>(), [Captured(70_065)]);
    names.insert(class, Captured(70_065), Live(65));
    assert_eq!([65, 66].map(|live| names.is_deleted(class, Captured(live + 70_000), Live(live))), [false, true]);
}
