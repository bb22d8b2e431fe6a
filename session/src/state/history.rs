//! `state --history`: the life of each object that had a name, as the calls that acted on it.

use std::fmt::{self, Display, Formatter};
use std::{io, io::Write, str::FromStr};

use glreel_gl_api::Class;
use glreel_state_model::{Model, Object, ObjectId};
use glreel_stream::{CallNumber, FrameNumber, Record, event::Event};
use serde::Serialize;

use super::roles::{self, Role};
use crate::description::identity;
use crate::text::{Shortened, word};

#[derive(Clone, Copy)]
pub struct ObjectName {
    class: Class,
    name: u64,
}

impl FromStr for ObjectName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let word = |class: Class| class.noun().to_lowercase().replace(' ', "-");
        let (class, name) = text.split_once(':').ok_or("expected CLASS:NAME, such as texture:42")?;
        let classes = || Class::ALL.iter().map(|&(class, _)| class);
        let class = classes().find(|&known| word(known) == class);
        let class =
            class.ok_or_else(|| format!("the classes are {}", Vec::from_iter(classes().map(word)).join(", ")))?;
        let name = name.strip_prefix("0x").map_or_else(|| name.parse(), |digits| u64::from_str_radix(digits, 16));
        Ok(Self { class, name: name.ok().filter(|&name| name != 0).ok_or("a name is a number above 0")? })
    }
}

impl Display for ObjectName {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&identity::named(self.class, self.name))
    }
}

#[derive(Serialize)]
pub struct History {
    #[serde(skip)]
    wanted: ObjectName,
    /// Positions in `objects` of those that still exist.
    #[serde(skip)]
    living: Vec<usize>,
    /// How many of `objects` came before the latest set-up of a cut.
    #[serde(skip)]
    earlier: usize,
    pub objects: Vec<Life>,
}

#[derive(Serialize)]
pub struct Life {
    #[serde(skip)]
    id: ObjectId,
    class: &'static str,
    name: u64,
    owner: String,
    created: bool,
    deleted: bool,
    /// The frame before which a cut's set-up made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    restored_for: Option<FrameNumber>,
    calls: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    call: CallNumber,
    frame: FrameNumber,
    roles: Vec<Role>,
    function: Option<String>,
    text: String,
}

impl Life {
    /// Catches up with the object, and tells what became of it.
    fn follow(&mut self, object: Option<&Object>) -> Option<Role> {
        let Some(object) = object else {
            return Some(if std::mem::replace(&mut self.deleted, true) { Role::Freed } else { Role::Deleted });
        };
        let before = (self.created, self.deleted);
        (self.created, self.deleted) = (object.is_created(), object.is_deleted());
        match before {
            (_, false) if self.deleted => Some(Role::Deleted),
            (false, _) if self.created => Some(Role::Created),
            _ => (self.calls.is_empty() && self.restored_for.is_none()).then_some(Role::Generated),
        }
    }
}

impl History {
    pub fn new(wanted: ObjectName) -> Self {
        Self { wanted, living: Vec::new(), earlier: 0, objects: Vec::new() }
    }

    /// Gives the model a record, and notes what that did to the objects of the wanted name.
    pub fn apply(&mut self, model: &mut Model, record: &Record) -> anyhow::Result<()> {
        let (ObjectName { class, name }, place) = (self.wanted, record.place());
        if matches!(record, Record::Event(record) if matches!(record.event, Event::Snapshot { .. })) {
            // What became of them between two stretches of a cut is not known.
            (self.living, self.earlier) = (Vec::new(), self.objects.len());
        }
        model.apply(record)?;
        let context = model.current_context(place.thread);
        let holder = context.and_then(|context| model.find(context.id(), class, name));
        if let Some(object) = holder.filter(|object| self.living.iter().all(|&at| self.objects[at].id != object.id())) {
            let (id, class, owner) = (object.id(), class.noun(), identity::owner(object.owner()));
            self.living.push(self.objects.len());
            let (created, deleted, restored_for, calls) = Default::default();
            self.objects.push(Life { id, class, name, owner, created, deleted, restored_for, calls });
        }
        self.living.retain(|&at| {
            let life = &mut self.objects[at];
            let object = model.object(life.id);
            let role = context.zip(object).and_then(|(context, object)| roles::of(model, context, object, record));
            let roles: Vec<_> = life.follow(object).into_iter().chain(role).collect();
            if place.set_up {
                life.restored_for = Some(place.frame);
            } else if !roles.is_empty() {
                let (function, text) = (record.function().map(str::to_owned), record.to_string());
                life.calls.push(Step { call: place.call, frame: place.frame, roles, function, text });
            }
            object.is_some()
        });
        if place.set_up {
            self.forget_set_up_objects();
        }
        Ok(())
    }

    /// Those that a set-up made for its own use, and has freed.
    fn forget_set_up_objects(&mut self) {
        while let Some(at) = (self.earlier..self.objects.len()).find(|at| !self.living.contains(at)) {
            self.objects.remove(at);
            self.living.iter_mut().filter(|later| **later > at).for_each(|later| *later -= 1);
        }
    }

    pub fn write(&self, out: &mut impl Write, whole: bool) -> io::Result<()> {
        for life in &self.objects {
            writeln!(out, "\n{} in {}\n{:>9} {:>6}  role", self.wanted, life.owner, "call", "frame")?;
            if let Some(frame) = life.restored_for {
                writeln!(out, "{:>9} {frame:>6}  restored", "set-up")?;
            }
            for Step { call, frame, roles, text, .. } in &life.calls {
                let roles = Vec::from_iter(roles.iter().map(word)).join(", ");
                writeln!(out, "{call:>9} {frame:>6}  {roles:14}  {}", Shortened::call(text, whole))?;
            }
        }
        Ok(())
    }
}
