//! Works out which objects a call may read or write, from the model as it is before the call. It errs towards more.

use glreel_gl_api::{Class, Meaning, Pass, Traits, bindings, buffers, enums::*, textures};
use glreel_state_model::{Context, Model, ObjectId, Point};
use glreel_stream::Call;

use super::claims::{Access, Claim, Resource};
use super::first_draws::FirstDraws;
use super::roles::Role;
use Access::{Read, Write};

/// Gathers the claims of one record.
pub struct Reach<'a> {
    pub model: &'a Model,
    pub context: &'a Context,
    pub first_draws: &'a mut FirstDraws,
    pub claims: &'a mut Vec<Claim>,
}

impl Reach<'_> {
    pub fn whole_group(&mut self) {
        self.claims.push((Resource::Group(self.context.share_group()), Write));
    }

    /// What any work in the context reaches.
    pub fn context(&mut self) {
        self.claims.push((Resource::Group(self.context.share_group()), Read));
        let surfaces = [self.context.draw_surface(), self.context.read_surface()].into_iter().flatten();
        self.claims.extend(surfaces.map(|surface| (Resource::Surface(surface), Write)));
    }

    /// What a call reaches, apart from what [`Self::draw`] gives.
    pub fn call(&mut self, call: &Call, role: Role) {
        match role {
            Role::Local => {}
            Role::Uniform if call.cmd.is(Traits::DIRECT) => self.named(Class::Program, call.arg(0), Write),
            Role::Uniform => match self.context.bound(Point::Program).or(self.context.bound(Point::Pipeline)) {
                Some(program) => self.with_contents(program, Write),
                None => self.whole_group(),
            },
            Role::Clear | Role::Draw | Role::Objects => {
                self.arguments(call);
                self.subject(call);
                if role == Role::Clear {
                    self.bound(Point::DrawFramebuffer, Write);
                }
                if call.cmd.is(Traits::READS_FRAMEBUFFER) {
                    self.bound(Point::ReadFramebuffer, Read);
                }
            }
            Role::Unknown => {
                self.first_draws.forget_textures();
                self.whole_group();
            }
        }
    }

    /// What a draw or a dispatch reaches: all that is bound, whether or not the shaders use it.
    pub fn draw(&mut self) {
        for (point, binding) in self.context.bindings() {
            match point {
                Point::Buffer {
                    target: GL_DRAW_INDIRECT_BUFFER | GL_DISPATCH_INDIRECT_BUFFER | GL_PARAMETER_BUFFER,
                }
                | Point::IndexedBuffer { target: GL_UNIFORM_BUFFER, .. }
                | Point::Sampler { .. } => self.object(binding.object, Read),
                Point::Texture { .. } | Point::Program | Point::Pipeline => self.drawn_with(binding.object),
                Point::Buffer { .. } | Point::ReadFramebuffer | Point::Renderbuffer | Point::VertexArray => {}
                _ => self.with_contents(binding.object, Write),
            }
        }
        for (point, access) in [(Point::VertexArray, Read), (Point::TransformFeedback, Write)] {
            if let Some(container) = self.model.container(self.context, point) {
                self.with_contents(container.id(), access);
            }
        }
    }

    /// An object by its captured name.
    pub fn named(&mut self, class: Class, name: u64, access: Access) {
        match self.model.find(self.context.id(), class, name) {
            _ if name == 0 => {}
            // The name of a deleted program lasts until the last context stops using it.
            Some(object) if !object.is_deleted() => match (class, object.is_created()) {
                (Class::Framebuffer, _) => self.with_contents(object.id(), access),
                (_, true) => self.object(object.id(), access),
                (_, false) => self.object(object.id(), Write),
            },
            _ => self.whole_group(),
        }
    }

    fn object(&mut self, id: ObjectId, access: Access) {
        self.claims.push((Resource::Object(id), access));
    }

    /// An object, and those that hold its data: attachments, vertex buffers, stages and the like.
    fn with_contents(&mut self, id: ObjectId, access: Access) {
        let Some(object) = self.model.object(id) else { return };
        // Mesa lets contexts share a framebuffer, and checks it in place when it is used.
        self.object(id, if object.class() == Class::Framebuffer { Write } else { access });
        if object.class() != Class::Program {
            object.bindings().for_each(|(_, part)| self.with_contents(part.object, access));
        }
    }

    fn bound(&mut self, point: Point, access: Access) {
        if let Some(id) = self.context.bound(point) {
            self.with_contents(id, access);
        }
    }

    fn drawn_with(&mut self, id: ObjectId) {
        let Some(object) = self.model.object(id) else { return };
        if object.class() == Class::Pipeline {
            return object.bindings().for_each(|(_, stage)| self.drawn_with(stage.object));
        }
        let access = self.first_draws.access(object, self.context.id());
        self.object(id, access);
        self.with_contents(id, Read);
    }

    fn arguments(&mut self, call: &Call) {
        let binds = call.cmd.is(Traits::BINDS) || bindings::binds(call.cmd);
        for (at, param) in call.cmd.info().params.iter().enumerate() {
            let class = match (param.pass, param.meaning) {
                (Pass::Value | Pass::In(_), Meaning::Name(class)) => class,
                (_, Meaning::NameOf(kind)) => Class::of_kind(call.arg(kind.into())),
                (pass, _) => {
                    self.buffer_of_pointer(pass);
                    continue;
                }
            };
            let only_refers = binds || class == Class::Buffer && call.cmd.is(Traits::ATTACHES);
            for name in call.elements(at) {
                self.named(class, name, if only_refers { Read } else { Write });
                if let Some(object) = self.model.find(self.context.id(), class, name).filter(|_| !only_refers) {
                    self.first_draws.forget(object.id());
                }
            }
        }
    }

    fn buffer_of_pointer(&mut self, pass: Pass) {
        let (target, access) = match pass {
            Pass::Unpack(_) => (GL_PIXEL_UNPACK_BUFFER, Read),
            Pass::Pack(_) => (GL_PIXEL_PACK_BUFFER, Write),
            Pass::QueryResult => (GL_QUERY_BUFFER, Write),
            Pass::Vertices => (GL_ARRAY_BUFFER, Read),
            _ => return,
        };
        self.bound(Point::Buffer { target }, access);
    }

    /// The bound object that a call acts on.
    fn subject(&mut self, call: &Call) {
        let (params, subject) = (call.cmd.info().params, call.cmd.bound_subject());
        let mut targets = (0..params.len()).filter(|&at| params[at].name.ends_with("arget")).map(|at| call.arg(at));
        let is_named = params.iter().any(|param| Some(param.meaning) == subject.map(Meaning::Name));
        let is_framebuffer = |target| matches!(target, GL_FRAMEBUFFER | GL_DRAW_FRAMEBUFFER | GL_READ_FRAMEBUFFER);
        match subject {
            _ if is_named || call.cmd.is(Traits::BINDS) => {}
            Some(Class::Texture) => targets.for_each(|target| {
                let (unit, target) = (self.context.active_unit(), textures::bind_target(target));
                self.changes(self.context.bound(Point::Texture { unit, target }));
            }),
            Some(Class::Buffer) => targets.for_each(|target| self.changes(self.buffer_at(target))),
            Some(Class::Renderbuffer) => self.changes(self.context.bound(Point::Renderbuffer)),
            _ if subject == Some(Class::Framebuffer) || targets.any(is_framebuffer) => {
                self.bound(Point::DrawFramebuffer, Write);
                self.bound(Point::ReadFramebuffer, Write);
            }
            _ => {}
        }
    }

    fn buffer_at(&self, target: u32) -> Option<ObjectId> {
        let point = buffers::target_index(target).map(|_| Point::Buffer { target })?;
        match point.container() {
            Some(container) => self.model.container(self.context, container)?.bound(point),
            None => self.context.bound(point),
        }
    }

    /// With no object bound, a call may act on a default texture, which Mesa shares within the group.
    fn changes(&mut self, subject: Option<ObjectId>) {
        let Some(id) = subject else { return self.whole_group() };
        self.first_draws.forget(id);
        self.object(id, Write);
    }
}
