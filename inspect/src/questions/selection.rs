//! Sets the selectors and bindings that a getter goes through, and puts them back.

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_gl_api::textures::bind_target;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::fact::{Argument, Selector};
use glreel_state_model::{Object, Point};

use super::context::{Asking, NAMELESS, check};
use crate::lookup::has_name;

/// The calls that put the selectors and bindings back, which are made on drop.
#[derive(Default)]
pub struct Selection(Vec<(Cmd, Vec<u32>)>);

impl Drop for Selection {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|(setter, arguments)| _ = GL.call(*setter, arguments));
    }
}

impl Asking<'_> {
    pub fn select(&self) -> Result<Selection, String> {
        let mut selection = Selection::default();
        for selector in &self.asked.question.selectors {
            match *selector {
                Selector::ActiveUnit(unit) => self.activate(&mut selection, unit)?,
                Selector::ClientActiveUnit(unit) => {
                    let before = GL.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32;
                    self.change(&mut selection, Cmd::glClientActiveTexture, None, [before, GL_TEXTURE0 + unit])?
                }
                Selector::Bound => self.bind(&mut selection, GL_NONE)?,
            }
        }
        for argument in &self.asked.question.arguments {
            if let Argument::BoundTo(target) = *argument {
                self.bind(&mut selection, target)?;
            }
        }
        Ok(selection)
    }

    fn change(
        &self,
        selection: &mut Selection,
        setter: Cmd,
        target: Option<u32>,
        [before, wanted]: [u32; 2],
    ) -> Result<(), String> {
        if before == wanted {
            return check(setter.name());
        }
        let setter = self.spelling(setter)?;
        let arguments = |value| target.into_iter().chain([value]).collect::<Vec<_>>();
        GL.call(setter, &arguments(wanted));
        check(setter.name())?;
        selection.0.push((setter, arguments(before)));
        Ok(())
    }

    fn activate(&self, selection: &mut Selection, unit: u32) -> Result<(), String> {
        let units = [GL.integer(GL_ACTIVE_TEXTURE) as u32, GL_TEXTURE0 + unit];
        if units[0] != units[1] && self.live.context(self.asked.context).is_some_and(|status| status.is_compiling) {
            return Err("its context is compiling a display list, which would take in the change of unit".to_owned());
        }
        self.change(selection, Cmd::glActiveTexture, None, units)
    }

    fn bind(&self, selection: &mut Selection, target: u32) -> Result<(), String> {
        let object = self.asked.object.ok_or("its question binds a subject that is no object")?;
        let (setter, target, pname, point) = match (object.class(), target) {
            (Class::Texture, _) => (Cmd::glBindTexture, Some(bind_target(target)), None, None),
            (Class::Buffer, _) => (Cmd::glBindBuffer, Some(target), None, Some(Point::Buffer { target })),
            (Class::Renderbuffer, _) => (Cmd::glBindRenderbuffer, Some(target), None, Some(Point::Renderbuffer)),
            (Class::AssemblyProgram, _) => {
                (Cmd::glBindProgramARB, Some(target), None, Some(Point::AssemblyProgram { target }))
            }
            (Class::VertexArray, _) => {
                (Cmd::glBindVertexArray, None, Some(GL_VERTEX_ARRAY_BINDING), Some(Point::VertexArray))
            }
            (Class::TransformFeedback, _) => (
                Cmd::glBindTransformFeedback,
                Some(GL_TRANSFORM_FEEDBACK),
                Some(GL_TRANSFORM_FEEDBACK_BINDING),
                Some(Point::TransformFeedback),
            ),
            (Class::Framebuffer, _) => return self.bind_framebuffer(selection, object, target),
            (class, _) => return Err(format!("a {} cannot be bound to be asked", class.noun())),
        };
        if self.is_private {
            return self.change(selection, setter, target, [0, self.live_subject()?.name()]);
        }
        match (point, pname, target) {
            (Some(point), ..) if self.holds(point, object) => Ok(()),
            (Some(point), Some(pname), _) => self.displace(selection, point, object, setter, target, pname),
            (None, _, Some(target)) => self.reach_texture(selection, object, target),
            _ => Err(NAMELESS.to_owned()),
        }
    }

    /// Binds both sides where none is named, as the draw and read buffers are each asked through their own.
    fn bind_framebuffer(&self, selection: &mut Selection, object: &Object, target: u32) -> Result<(), String> {
        let draw = if self.asked.caps.read_framebuffer() { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
        let sides = [
            (target != GL_READ_FRAMEBUFFER).then_some((Point::DrawFramebuffer, draw, GL_DRAW_FRAMEBUFFER_BINDING)),
            (matches!(target, GL_READ_FRAMEBUFFER | GL_NONE) && self.asked.caps.read_framebuffer()).then_some((
                Point::ReadFramebuffer,
                GL_READ_FRAMEBUFFER,
                GL_READ_FRAMEBUFFER_BINDING,
            )),
        ];
        for (point, target, pname) in sides.into_iter().flatten().filter(|side| !self.holds(side.0, object)) {
            self.displace(selection, point, object, Cmd::glBindFramebuffer, Some(target), pname)?;
        }
        Ok(())
    }

    fn displace(
        &self,
        selection: &mut Selection,
        point: Point,
        object: &Object,
        setter: Cmd,
        target: Option<u32>,
        pname: u32,
    ) -> Result<(), String> {
        if !has_name(object) {
            return Err(NAMELESS.to_owned());
        }
        if self.occupant(point).is_some_and(Object::is_deleted) {
            return Err("binding it would release a deleted object, which could not be bound again".to_owned());
        }
        self.change(selection, setter, target, [GL.integer(pname) as u32, self.live_subject()?.name()])
    }

    /// A default or deleted texture is not bound anew: the unit that already has it is selected.
    fn reach_texture(&self, selection: &mut Selection, object: &Object, target: u32) -> Result<(), String> {
        let modelled = self.model.context(self.asked.context).ok_or("its context is gone")?;
        let used = modelled.bindings().filter_map(|(point, _)| match point {
            Point::Texture { unit, .. } => Some(unit + 1),
            _ => None,
        });
        let mut units = [modelled.active_unit()].into_iter().chain(0..=used.max().unwrap_or(0));
        let unit = units.find(|&unit| self.holds(Point::Texture { unit, target }, object));
        self.activate(selection, unit.ok_or("no texture unit has it")?)
    }

    /// What the model has at a point of the context that is current.
    fn occupant(&self, point: Point) -> Option<&Object> {
        self.model.object(self.model.context(self.asked.context).filter(|_| !self.is_private)?.bound(point)?)
    }

    fn holds(&self, point: Point, object: &Object) -> bool {
        self.occupant(point).map_or(object.name() == 0, |occupant| occupant.id() == object.id())
    }
}
