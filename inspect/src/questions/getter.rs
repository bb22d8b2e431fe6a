//! Calls any getter, with live arguments and an output that is large enough.

use std::ffi::CString;

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Len, MAX_PARAMS, Meaning, Param, Pass, Scalar, Traits};
use glreel_state_model::fact::{Argument, Shape};

use super::context::{Asking, check};

/// More values than any getter writes without being told a size. The most is an evaluator's control points.
const ROOM: usize = 1 << 14;
/// The room for a text, in values of 8 bytes. A longer text is taken for a fault.
const MAX_TEXT: usize = 1 << 24;

/// Where getters write.
pub struct Output(Vec<u64>);

impl Default for Output {
    fn default() -> Self {
        Self(vec![0; ROOM])
    }
}

/// What a getter gave, in the driver's own terms.
pub enum Reply {
    Slots(Scalar, Vec<u64>),
    Text(String),
}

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

    pub fn invoke(&self, output: &mut Output) -> Result<Reply, String> {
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
            return check(getter.name()).map(|()| Reply::Slots(info.result.scalar, vec![result]));
        };
        let is_size_or_length = |param: &Param| matches!(param.pass, Pass::Value | Pass::Out(Len::Fixed(1)));
        // A pack or query buffer would turn any other kind of output into an offset.
        if !matches!(written.pass, Pass::Out(_)) || !between.iter().all(is_size_or_length) {
            return Err(unfit());
        }
        loop {
            let (room, mut length) = (output.0.len(), 0i32);
            output.0[..question.count.max(1)].fill(0);
            for (slot, param) in slots[given..].iter_mut().zip(between) {
                *slot = if param.is_pointer() { &raw mut length as u64 } else { room as u64 };
            }
            if let Pass::Out(Len::Arg(size, _)) = written.pass {
                slots[usize::from(size)] = room as u64;
            }
            slots[info.params.len() - 1] = output.0.as_mut_ptr() as u64;
            // SAFETY: the pointers are to `length`, and to `room` values of the widest type.
            unsafe { GL.invoke(getter, &slots) };
            check(getter.name())?;
            let bytes = output.0.iter().flat_map(|word| word.to_ne_bytes());
            if question.shape != Shape::Text {
                let bytes: Vec<_> = bytes.take(question.count * written.scalar.size()).collect();
                return Ok(Reply::Slots(written.scalar, written.scalar.elements(&bytes).collect()));
            }
            let text: Vec<_> = bytes.take(room).take_while(|&byte| byte != 0).collect();
            if text.len() + 1 < room {
                return Ok(Reply::Text(String::from_utf8_lossy(&text).into_owned()));
            } else if room >= MAX_TEXT {
                return Err("the text is too long to ask for".to_owned());
            }
            output.0.resize(room * 4, 0);
        }
    }
}
