//! Turns a driver's reply into what the captured program would have been told.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Scalar};
use glreel_state_model::Owner;
use glreel_state_model::fact::{Argument, Knowledge, Shape, Value};

use super::getter::Reply;
use super::{Answer, Asking};
use crate::egl::GL;
use crate::names::{Captured, Live, keeps_its_number};

impl Asking<'_> {
    pub(super) fn as_captured(&self, reply: Reply) -> Answer {
        let (scalar, mut slots) = match reply {
            Reply::Text(text) => return Ok(Value::Text(text)),
            Reply::Slots(scalar, slots) => (scalar, slots),
        };
        if let Some(first) = slots.first_mut() {
            *first = self.without_replay_effects(scalar, *first)?;
        }
        let is_real = matches!(scalar, Scalar::F32 | Scalar::F64);
        let reals = slots.iter().map(|&slot| scalar.to_f64(slot));
        let mut integers = slots.iter().map(|&slot| if is_real { scalar.to_f64(slot) as i64 } else { slot as i64 });
        Ok(match self.question.shape {
            Shape::Booleans => Value::Booleans(reals.map(|value| value != 0.0).collect()),
            Shape::Floats => Value::Floats(reals.collect()),
            Shape::Integers => Value::Integers(integers.collect()),
            Shape::Enums => Value::Enums(integers.map(|value| value as u32).collect()),
            Shape::Name(class) => {
                let live = Live::from_driver((integers.next().unwrap_or(0) as u32).into());
                Value::Name(class, self.captured_name(class, live).ok_or("the driver names an object of replay's own")?)
            }
            Shape::Text => return Err(format!("{} gives no text", self.question.getter.name())),
        })
    }

    fn without_replay_effects(&self, scalar: Scalar, slot: u64) -> Result<u64, &'static str> {
        let getter = self.question.getter.canonical();
        let unnumbered = self.object.is_some_and(|object| keeps_its_number(object.class()));
        let pname = if let Some(&Argument::Number(pname)) = self.question.arguments.last() { pname } else { GL_NONE };
        match (getter, pname) {
            _ if self.is_shared_default() => Err("Mesa shares default textures in a group, which GL does not"),
            _ if unnumbered && slot == 0 && getter.name().starts_with("glIs") => {
                Err("replay does not reserve such names before they are used")
            }
            (Cmd::glGetUniformSubroutineuiv, _) if self.context.group.borrow().programs.any_moved() => {
                Err("this driver's linker numbers subroutines differently")
            }
            (_, GL_BUFFER_MAP_POINTER) if scalar == Scalar::Address && slot != 0 => {
                Err("replay maps the buffer at another address")
            }
            _ if scalar == Scalar::Address => Ok(self.replayer.client_memory.captured_address(slot).unwrap_or(slot)),
            (Cmd::glGetIntegerv, GL_DRAW_BUFFER | GL_DRAW_BUFFER0..=GL_DRAW_BUFFER15) => self.buffer(0, slot),
            (Cmd::glGetIntegerv, GL_READ_BUFFER) => self.buffer(1, slot),
            _ => Ok(slot),
        }
    }

    /// The colour buffer that is drawn to (0) or read from (1).
    fn buffer(&self, side: usize, selected: u64) -> Result<u64, &'static str> {
        let apart = side == 1 && self.caps.read_framebuffer();
        let binding = if apart { GL_READ_FRAMEBUFFER_BINDING } else { GL_DRAW_FRAMEBUFFER_BINDING };
        if self.caps.framebuffers() && GL.integer(binding) != 0 {
            return Ok(selected);
        }
        let windows = &self.replayer.windows;
        let surface = windows.surfaces_of(self.context.id)[side].ok_or("its context has no surface")?;
        // A pbuffer starts with its only buffer selected, which stands for the back one unless the program chose it.
        let chosen = self.fact.knowledge == Knowledge::Recorded(Value::Enums(vec![GL_FRONT]));
        let is_back = surface.format.double_buffered && !windows.keeps_front && !chosen;
        Ok(if is_back && selected == u64::from(GL_FRONT) { GL_BACK.into() } else { selected })
    }

    fn is_shared_default(&self) -> bool {
        let group = self.model.context(self.context.id).map(|context| context.share_group());
        let users = self.model.contexts().filter(|it| Some(it.share_group()) == group && it.was_ever_current());
        self.object.is_some_and(|object| (object.class(), object.name()) == (Class::Texture, 0))
            && self.replayer.windows.display.driver.contains("Mesa")
            && users.count() > 1
    }

    /// A deleted object that is still in use answers with its old live name, which a newer one may have too.
    /// The recorded name settles which of them is meant.
    fn captured_name(&self, class: Class, live: Live) -> Option<u64> {
        let (context, group) = (self.context, self.context.group.borrow());
        if live == Live::NONE || keeps_its_number(class) {
            return Some(live.slot());
        }
        let tables = [&context.state.names, &group.names];
        let deleted = || tables.iter().flat_map(|names| names.deleted_as(class, live));
        if let Knowledge::Recorded(Value::Name(_, name)) = self.fact.knowledge
            && (context.find(class, Captured(name)) == Some(live)
                || deleted().any(|old| old.0 == name) && self.lingers(class, name))
        {
            return Some(name);
        }
        let present = || tables.iter().flat_map(|names| names.known_as(class, live));
        let found = present()
            .find(|name| name.0 == 0 || self.model.find(context.id, class, name.0).is_some())
            .or_else(|| deleted().find(|name| self.lingers(class, name.0)))
            .or_else(|| present().chain(deleted()).next());
        found.map(|name| name.0)
    }

    /// Whether the model has a deleted object of this name that is still in use.
    fn lingers(&self, class: Class, name: u64) -> bool {
        let Some(id) = self.model.context(self.context.id).map(|context| context.share_group()) else { return false };
        let members = self.model.contexts().filter(|context| context.share_group() == id);
        let owners = members.map(|context| Owner::Context(context.id())).chain([Owner::ShareGroup(id)]);
        owners
            .flat_map(|owner| self.model.objects(owner))
            .any(|object| object.is_deleted() && (object.class(), object.name()) == (class, name))
    }
}
