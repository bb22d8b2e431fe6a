//! Sets the selectors and bindings that a getter goes through, and notes how to put them back.

use glreel_gl_api::{Class, Cmd, dispatch::GL, enums::*, textures::bind_target};
use glreel_state_model::fact::{Argument, Selector};
use glreel_state_model::{Object, Point};

use super::context::{Asking, NAMELESS};
use crate::{lookup::has_name, readback::access::check};

impl Asking<'_> {
    pub fn select(&mut self) -> Result<(), String> {
        for selector in &self.asked.question.selectors {
            match *selector {
                Selector::ActiveUnit(unit) => self.activate(unit)?,
                Selector::ClientActiveUnit(unit) => {
                    let before = GL.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32;
                    self.change(Cmd::glClientActiveTexture, None, [before, GL_TEXTURE0 + unit])?
                }
                Selector::Bound => self.bind(GL_NONE)?,
            }
        }
        for argument in &self.asked.question.arguments {
            if let Argument::BoundTo(target) = *argument {
                self.bind(target)?;
            }
        }
        Ok(())
    }

    fn change(&mut self, setter: Cmd, target: Option<u32>, [before, wanted]: [u32; 2]) -> Result<(), String> {
        if before == wanted {
            return check(setter.name());
        }
        let setter = self.spelling(setter)?;
        let arguments = |value| target.into_iter().chain([value]).collect::<Vec<_>>();
        GL.call(setter, &arguments(wanted));
        check(setter.name())?;
        self.undo.push((setter, arguments(before)));
        Ok(())
    }

    fn activate(&mut self, unit: u32) -> Result<(), String> {
        let units = [GL.integer(GL_ACTIVE_TEXTURE) as u32, GL_TEXTURE0 + unit];
        if units[0] != units[1] && self.live.context(self.asked.context).is_some_and(|status| status.is_compiling) {
            return Err("its context is compiling a display list, which would take in the change of unit".to_owned());
        }
        self.change(Cmd::glActiveTexture, None, units)
    }

    fn bind(&mut self, target: u32) -> Result<(), String> {
        let object = self.asked.object.ok_or("its question binds a subject that is no object")?;
        let (setter, target, point) = match object.class() {
            Class::Texture => (Cmd::glBindTexture, Some(bind_target(target)), None),
            Class::Buffer => (Cmd::glBindBuffer, Some(target), Some(Point::Buffer { target })),
            Class::Renderbuffer => (Cmd::glBindRenderbuffer, Some(target), Some(Point::Renderbuffer)),
            Class::AssemblyProgram => (Cmd::glBindProgramARB, Some(target), Some(Point::AssemblyProgram { target })),
            Class::VertexArray => (Cmd::glBindVertexArray, None, Some(Point::VertexArray)),
            Class::TransformFeedback => {
                (Cmd::glBindTransformFeedback, Some(GL_TRANSFORM_FEEDBACK), Some(Point::TransformFeedback))
            }
            Class::Framebuffer => return self.bind_framebuffer(object, target),
            class => return Err(format!("a {} cannot be bound to be asked", class.noun())),
        };
        if self.is_private {
            return self.change(setter, target, [0, self.live_subject()?.name()]);
        }
        match (point, target) {
            (Some(point), _) if self.holds(point, object) => Ok(()),
            (Some(point @ (Point::VertexArray | Point::TransformFeedback)), _) => {
                self.displace(point, object, setter, target)
            }
            (None, Some(target)) => self.reach_texture(object, target),
            _ => Err(NAMELESS.to_owned()),
        }
    }

    /// Binds both sides where none is named, as the draw and read buffers are each asked through their own.
    fn bind_framebuffer(&mut self, object: &Object, target: u32) -> Result<(), String> {
        let has_sides = self.asked.caps.read_framebuffer();
        if target != GL_READ_FRAMEBUFFER && !self.holds(Point::DrawFramebuffer, object) {
            let draw = if has_sides { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
            self.displace(Point::DrawFramebuffer, object, Cmd::glBindFramebuffer, Some(draw))?;
        }
        if matches!(target, GL_READ_FRAMEBUFFER | GL_NONE) && has_sides && !self.holds(Point::ReadFramebuffer, object) {
            self.displace(Point::ReadFramebuffer, object, Cmd::glBindFramebuffer, Some(GL_READ_FRAMEBUFFER))?;
        }
        Ok(())
    }

    fn displace(&mut self, point: Point, object: &Object, setter: Cmd, target: Option<u32>) -> Result<(), String> {
        if !has_name(object) {
            return Err(NAMELESS.to_owned());
        }
        if self.occupant(point).is_some_and(Object::is_deleted) {
            return Err("binding it would release a deleted object, which could not be bound again".to_owned());
        }
        let pname = match point {
            Point::VertexArray => GL_VERTEX_ARRAY_BINDING,
            Point::TransformFeedback => GL_TRANSFORM_FEEDBACK_BINDING,
            Point::ReadFramebuffer => GL_READ_FRAMEBUFFER_BINDING,
            _ => GL_DRAW_FRAMEBUFFER_BINDING,
        };
        self.change(setter, target, [GL.integer(pname) as u32, self.live_subject()?.name()])
    }

    /// A default or deleted texture is not bound anew: the unit that already has it is selected.
    fn reach_texture(&mut self, object: &Object, target: u32) -> Result<(), String> {
        let modelled = self.model.context(self.asked.context).ok_or("its context is gone")?;
        let used = modelled.bindings().filter_map(|(point, _)| match point {
            Point::Texture { unit, .. } => Some(unit + 1),
            _ => None,
        });
        let mut units = [modelled.active_unit()].into_iter().chain(0..=used.max().unwrap_or(0));
        let unit = units.find(|&unit| self.holds(Point::Texture { unit, target }, object));
        self.activate(unit.ok_or("no texture unit has it")?)
    }

    /// What the model has at a point of the context that is current.
    fn occupant(&self, point: Point) -> Option<&Object> {
        self.model.object(self.model.context(self.asked.context).filter(|_| !self.is_private)?.bound(point)?)
    }

    fn holds(&self, point: Point, object: &Object) -> bool {
        self.occupant(point).map_or(object.name() == 0, |occupant| occupant.id() == object.id())
    }
}
