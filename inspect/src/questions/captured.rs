//! Turns a driver's reply into what the captured program would have been told.

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Scalar};
use glreel_state_model::Owner;
use glreel_state_model::fact::{Knowledge, Shape, Value};

use super::context::Asking;
use super::getter::Reply;
use crate::{CapturedNames, LiveName};

impl Asking<'_> {
    pub fn as_captured(&self, reply: Reply) -> Result<Value, String> {
        let (scalar, mut slots) = match reply {
            Reply::Text(text) => return Ok(Value::Text(text)),
            Reply::Slots(scalar, slots) => (scalar, slots),
        };
        if let Some(first) = slots.first_mut() {
            if self.is_shared_default() {
                return Err("Mesa shares default textures in a group, which GL does not".to_owned());
            }
            *first = self.live.reply_as_captured(self.asked, scalar, *first)?;
        }
        let is_real = matches!(scalar, Scalar::F32 | Scalar::F64);
        let reals = slots.iter().map(|&slot| scalar.to_f64(slot));
        let mut integers = slots.iter().map(|&slot| if is_real { scalar.to_f64(slot) as i64 } else { slot as i64 });
        Ok(match self.asked.question.shape {
            Shape::Booleans => Value::Booleans(reals.map(|value| value != 0.0).collect()),
            Shape::Floats => Value::Floats(reals.collect()),
            Shape::Integers => Value::Integers(integers.collect()),
            Shape::Enums => Value::Enums(integers.map(|value| value as u32).collect()),
            Shape::Name(class) => {
                let live = LiveName((integers.next().unwrap_or(0) as u32).into());
                Value::Name(class, self.captured_name(class, live).ok_or("the driver names an object of replay's own")?)
            }
            Shape::Text => return Err(format!("{} gives no text", self.asked.question.getter.name())),
        })
    }

    fn is_shared_default(&self) -> bool {
        let group = self.model.context(self.asked.context).map(|context| context.share_group());
        let users = self.model.contexts().filter(|it| Some(it.share_group()) == group && it.was_ever_current());
        self.asked.object.is_some_and(|object| (object.class(), object.name()) == (Class::Texture, 0))
            && GL.string(Cmd::glGetString, &[GL_VERSION]).contains("Mesa")
            && users.count() > 1
    }

    /// A deleted object that is still in use answers with its old live name, which a newer one may have too.
    /// The recorded name settles which of them is meant.
    fn captured_name(&self, class: Class, live: LiveName) -> Option<u64> {
        let context = self.asked.context;
        let recorded = match self.asked.fact.knowledge {
            Knowledge::Recorded(Value::Name(_, name)) => Some(name),
            _ => None,
        };
        if live == LiveName::NONE {
            return Some(0);
        } else if recorded.is_some_and(|name| self.live.live_name(context, class, name) == Some(live)) {
            return recorded;
        }
        let CapturedNames { present, deleted } = self.live.captured_names(context, class, live);
        let exists = |&name: &u64| name == 0 || self.model.find(context, class, name).is_some();
        recorded
            .filter(|&name| deleted.contains(&name) && self.lingers(class, name))
            .or_else(|| present.iter().copied().find(exists))
            .or_else(|| deleted.iter().copied().find(|&name| self.lingers(class, name)))
            .or(present.first().or(deleted.first()).copied())
    }

    /// Whether the model has a deleted object of this name that is still in use.
    fn lingers(&self, class: Class, name: u64) -> bool {
        let Some(id) = self.model.context(self.asked.context).map(|context| context.share_group()) else {
            return false;
        };
        let members = self.model.contexts().filter(|context| context.share_group() == id);
        let owners = members.map(|context| Owner::Context(context.id())).chain([Owner::ShareGroup(id)]);
        owners
            .flat_map(|owner| self.model.objects(owner))
            .any(|object| object.is_deleted() && (object.class(), object.name()) == (class, name))
    }
}
