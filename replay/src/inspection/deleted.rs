//! Keeps within reach the objects that a program has deleted, but that live on because they are bound or attached.
//!
//! GL reads textures and renderbuffers only by name. So the delete gets a spare name in place of the real one, and its
//! unbinding is done by hand. A buffer is really deleted, and read through a vertex array of ours that holds it.

use glreel_gl_api::{Class, Cmd, bindings, dispatch::GL, enums::*};
use glreel_state_model::{Model, Object, ObjectId, Point};
use glreel_stream::{Call, Record};

use crate::{context::Context, error::Error, names::Captured, names::Live, window_system::WindowSystem};

/// How many held objects are looked at for each delete. A look at all of them each time would take quadratic time.
const HELD_PER_DELETE: usize = 16;

/// An object that a call is about to delete, and the places that the delete takes it from (GL 4.6 §5.1.2).
struct PendingDelete {
    id: ObjectId,
    class: Class,
    name: Captured,
    points: Vec<Point>,
    /// The target of each bound framebuffer that has the object, and the attachment point.
    attachments: Vec<(u32, u32)>,
}

fn pending_deletes(model: &Model, call: &Call) -> Option<Vec<PendingDelete>> {
    let is_held = |class: &Class| matches!(class, Class::Texture | Class::Renderbuffer | Class::Buffer);
    let class = bindings::deleted_class(call.cmd).filter(is_held)?;
    let context = model.current_context(call.place.thread)?;
    let [draw, read] = [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| context.bound(point));
    // Only a context that can bind the two apart has targets for them.
    let targets = if draw == read {
        vec![(GL_FRAMEBUFFER, draw)]
    } else {
        vec![(GL_DRAW_FRAMEBUFFER, draw), (GL_READ_FRAMEBUFFER, read)]
    };
    let describe = |object: &Object| {
        let id = object.id();
        let points = context.bindings().filter(|(_, binding)| binding.object == id).map(|(point, _)| point).collect();
        let mut attachments = Vec::new();
        for &(target, framebuffer) in &targets {
            for (point, binding) in framebuffer.and_then(|id| model.object(id)).into_iter().flat_map(Object::bindings) {
                if let Point::Attachment { attachment } = point
                    && binding.object == id
                {
                    attachments.push((target, attachment));
                }
            }
        }
        PendingDelete { id, class, name: Captured(object.name()), points, attachments }
    };
    Some(call.elements(1).filter_map(|name| model.find(context.id(), class, name)).map(describe).collect())
}

impl PendingDelete {
    /// Takes the object from its places by hand. Returns false if a display list would take in the calls.
    fn unbind(&self, context: &Context) -> bool {
        let state = &context.state;
        if self.class == Class::Texture && !self.points.is_empty() && state.primitives.is_compiling() {
            return false;
        }
        let call = |cmd, args: &[u32]| GL.call(state.caps.spelling(cmd).unwrap_or(cmd), args);
        for &(target, attachment) in &self.attachments {
            call(Cmd::glFramebufferRenderbuffer, &[target, attachment, GL_RENDERBUFFER, 0]);
        }
        for &point in &self.points {
            match point {
                Point::Texture { unit, target } => {
                    let active = GL.integer(GL_ACTIVE_TEXTURE) as u32;
                    call(Cmd::glActiveTexture, &[GL_TEXTURE0 + unit]);
                    call(Cmd::glBindTexture, &[target, 0]);
                    call(Cmd::glActiveTexture, &[active])
                }
                Point::Image { unit } => {
                    let initial = if state.caps.es { GL_R32UI } else { GL_R8 };
                    call(Cmd::glBindImageTexture, &[unit, 0, 0, 0, 0, GL_READ_ONLY, initial])
                }
                _ => call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER, 0]),
            };
        }
        true
    }
}

/// Gives a record to a model, and keeps hold of what it deletes there that lives on. The replay is to take it next.
pub fn follow(system: &mut WindowSystem, record: &Record, model: &mut Model) -> Result<(), Error> {
    let deletes = match record {
        Record::Call(call) => pending_deletes(model, call).unwrap_or_default(),
        _ => Vec::new(),
    };
    model.apply(record).map_err(Error::OverBudget)?;
    if !deletes.is_empty() {
        system.select_thread(record.place().thread)?;
        release_held(system, model);
        for object in deletes.iter().filter(|object| model.object(object.id).is_some_and(Object::is_deleted)) {
            hold(system, object);
        }
    }
    Ok(())
}

fn hold(system: &mut WindowSystem, object: &PendingDelete) -> Option<()> {
    let context = system.current.as_deref().filter(|context| !context.state.primitives.inside)?;
    // A call may list a name twice.
    let live =
        context.find(object.class, object.name).filter(|_| !context.group.borrow().held.contains_key(&object.id))?;
    let holder = if object.class == Class::Buffer {
        system.in_share_group(context, || {
            let array = GL.get::<u32>(Cmd::glGenVertexArrays, &[1]);
            let previous = GL.integer(GL_VERTEX_ARRAY_BINDING) as u32;
            let hold = || GL.call(Cmd::glBindBuffer, &[GL_ELEMENT_ARRAY_BUFFER, live.name()]);
            GL.while_set(Cmd::glBindVertexArray, None, [array, previous], hold);
            Live::from_driver(array.into())
        })?
    } else {
        let context = system.current.as_deref_mut().filter(|context| object.unbind(context))?;
        context.adopt(object.class, object.name).map(|_| live)?
    };
    system.current.as_ref()?.group.borrow_mut().held.insert(object.id, (object.class, holder));
    Some(())
}

/// Lets go of what has since died in the current share group. Nothing refers to it, so the moment does not matter.
fn release_held(system: &WindowSystem, model: &Model) {
    let Some(context) = system.current.as_deref().filter(|context| !context.state.primitives.inside) else {
        return;
    };
    let mut group = context.group.borrow_mut();
    group.deletes_since_sweep += 1;
    if group.held.len() > HELD_PER_DELETE * group.deletes_since_sweep {
        return;
    }
    group.deletes_since_sweep = 0;
    let dead: Vec<_> = group.held.extract_if(|&id, _| model.object(id).is_none()).collect();
    drop(group);
    let spelled = |cmd| context.state.caps.spelling(cmd).unwrap_or(cmd);
    let mut arrays = Vec::new();
    for (_, (class, live)) in dead {
        match class {
            Class::Texture => GL.delete(Cmd::glDeleteTextures, live.name()),
            Class::Renderbuffer => GL.delete(spelled(Cmd::glDeleteRenderbuffers), live.name()),
            _ => arrays.push(live),
        }
    }
    if !arrays.is_empty() {
        system.in_share_group(context, || {
            arrays.iter().for_each(|&array| GL.delete(Cmd::glDeleteVertexArrays, array.name()))
        });
    }
}
