//! Calls any getter with live arguments, and turns its reply into what the captured program would have been told.

use std::ffi::CString;

use glreel_gl_api::{Class, Cmd, Len, MAX_PARAMS, Meaning, Param, Pass, Scalar, Traits, dispatch::GL, enums::*};
use glreel_state_model::Owner;
use glreel_state_model::fact::{Argument, Knowledge, Shape, Value};

use super::context::Asking;
use crate::{CapturedNames, LiveName, readback::access::check};

/// More values than any getter writes without being told a size. The most is an evaluator's control points.
pub const ROOM: usize = 1 << 14;
/// The room for a text, in values of 8 bytes. A longer text is taken for a fault.
const MAX_TEXT: usize = 1 << 24;

impl Asking<'_> {
    fn live_argument(&self, param: &Param, argument: &Argument) -> Result<u64, String> {
        let removed = || "this driver's linker removed it".to_owned();
        let interface = match param.meaning {
            Meaning::Location => Some(GL_UNIFORM),
            Meaning::UniformBlock => Some(GL_UNIFORM_BLOCK),
            Meaning::StorageBlock => Some(GL_SHADER_STORAGE_BLOCK),
            _ => None,
        };
        let of_program = self.asked.object.is_some_and(|object| object.class() == Class::Program);
        match (argument, interface) {
            (Argument::Subject, _) => Ok(self.live_subject()?.0),
            (Argument::Uniform(name), _) => {
                let (program, name) = (self.live_subject()?, CString::new(name.as_str()).map_err(|_| removed())?);
                // SAFETY: the name is terminated.
                let location = unsafe { GL.glGetUniformLocation(program.name(), name.as_ptr().cast()) };
                check("glGetUniformLocation")?;
                location.try_into().map_err(|_| removed())
            }
            (&Argument::Number(captured), Some(interface)) if of_program => {
                let live = self.live.live_number(self.asked.context, self.live_subject()?, interface, captured);
                live.map(u64::from).ok_or_else(removed)
            }
            (&Argument::Number(number) | &Argument::BoundTo(number), _) => Ok(number.into()),
        }
    }

    /// `output` has at least [`ROOM`] values.
    pub fn invoke(&self, output: &mut Vec<u64>) -> Result<Value, String> {
        let (question, getter) = (self.asked.question, self.spelling(self.asked.question.getter)?);
        let (info, given) = (getter.info(), question.arguments.len());
        let unfit = || format!("its question does not fit {}", getter.name());
        let (inputs, rest) = info.params.split_at_checked(given).ok_or_else(unfit)?;
        let only_asks = getter.is(Traits::QUERY) || getter.canonical() == Cmd::glCheckFramebufferStatus;
        if !only_asks || inputs.iter().any(Param::is_pointer) || question.count > ROOM {
            return Err(unfit());
        }
        let mut slots = [0; MAX_PARAMS];
        for (slot, (param, argument)) in slots.iter_mut().zip(inputs.iter().zip(&question.arguments)) {
            *slot = self.live_argument(param, argument)?;
        }
        let Some((written, between)) = rest.split_last() else {
            // SAFETY: no parameter is a pointer.
            let result = unsafe { GL.invoke(getter, &slots) };
            return check(getter.name()).and_then(|()| self.as_captured(info.result.scalar, vec![result]));
        };
        let is_size_or_length = |param: &Param| matches!(param.pass, Pass::Value | Pass::Out(Len::Fixed(1)));
        // A pack or query buffer would turn any other kind of output into an offset.
        if !matches!(written.pass, Pass::Out(_)) || !between.iter().all(is_size_or_length) {
            return Err(unfit());
        }
        loop {
            let (room, mut length) = (output.len(), 0i32);
            output[..question.count.max(1)].fill(0);
            for (slot, param) in slots[given..].iter_mut().zip(between) {
                *slot = if param.is_pointer() { &raw mut length as u64 } else { room as u64 };
            }
            if let Pass::Out(Len::Arg(size, _)) = written.pass {
                slots[usize::from(size)] = room as u64;
            }
            slots[info.params.len() - 1] = output.as_mut_ptr() as u64;
            // SAFETY: the pointers are to `length`, and to `room` values of the widest type.
            unsafe { GL.invoke(getter, &slots) };
            check(getter.name())?;
            let bytes = output.iter().flat_map(|word| word.to_ne_bytes());
            if question.shape != Shape::Text {
                let bytes: Vec<_> = bytes.take(question.count * written.scalar.size()).collect();
                return self.as_captured(written.scalar, written.scalar.elements(&bytes).collect());
            }
            let text: Vec<_> = bytes.take(room).take_while(|&byte| byte != 0).collect();
            if text.len() + 1 < room {
                return Ok(Value::Text(String::from_utf8_lossy(&text).into_owned()));
            } else if room >= MAX_TEXT {
                return Err("the text is too long to ask for".to_owned());
            }
            output.resize(room * 4, 0);
        }
    }

    fn as_captured(&self, scalar: Scalar, mut slots: Vec<u64>) -> Result<Value, String> {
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
            .filter(|&name| deleted.contains(&name) && self.is_still_used(class, name))
            .or_else(|| present.iter().copied().find(exists))
            .or_else(|| deleted.iter().copied().find(|&name| self.is_still_used(class, name)))
            .or(present.first().or(deleted.first()).copied())
    }

    /// Whether the model has a deleted object of this name that is still in use.
    fn is_still_used(&self, class: Class, name: u64) -> bool {
        let group = self.model.context(self.asked.context).and_then(|it| self.model.share_group(it.share_group()));
        group.is_some_and(|group| {
            let mut owners = group.contexts().map(Owner::Context).chain([Owner::ShareGroup(group.id())]);
            owners.any(|owner| self.model.has_deleted(owner, class, name))
        })
    }
}
