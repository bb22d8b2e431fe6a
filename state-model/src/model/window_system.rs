//! What GLX and EGL do: the lives of contexts, surfaces and EGL images, and which thread has what current.

use glreel_gl_api::{Class, enums::*};
use glreel_stream::Place;
use glreel_stream::event::{ContextRequest, Event, ImageSource, SurfaceId};

use crate::{Context, ContextId, Doubt, Image, Model, Owner, Point, ShareGroup, ShareGroupId, Surface, storage};
use crate::{budget, object::State, program::Link, weight};

/// Bounds what a damaged snapshot can cost. Past it, a cut numbers its share groups afresh.
const MAX_SHARE_GROUPS: u32 = 1 << 16;
/// The charge for creating a context. Its first calls allocate whole tables of settings and matrices.
const CONTEXT_BYTES: usize = 64 << 10;

impl Model {
    pub(super) fn event(&mut self, event: &Event, place: Place) {
        self.store.budget.charge(budget::SMALL);
        match *event {
            Event::ContextCreated { context, share, request } => self.create_context(context, share, request, place),
            Event::ContextDescribed { context, ref driver } => {
                if let Some(position) = self.live_context(context, place) {
                    self.contexts[position].driver = Some(driver.clone());
                    self.store.budget.charge(weight::of_driver(driver));
                }
            }
            Event::ListsShared { context, share } => drop(self.join_groups(context, share)),
            Event::ContextDestroyed { context } => self.destroy_context(context),
            Event::MakeCurrent { context, draw, read } => self.make_current(context, [draw, read], place),
            Event::SurfaceCreated { surface, kind, width, height, format } => {
                self.surfaces.insert(surface, Surface { kind, width, height, format, deleted: false });
            }
            Event::SurfaceResized { surface, width, height } => {
                self.surfaces.entry(surface).and_modify(|surface| (surface.width, surface.height) = (width, height));
            }
            Event::SurfaceDestroyed { surface } => {
                self.surfaces.entry(surface).and_modify(|surface| surface.deleted = true);
                self.end_surface_if_unused(surface);
            }
            Event::Snapshot { ref share_groups, next_share_group } => self.start_again(share_groups, next_share_group),
            Event::SurfaceBound { surface, alpha } => drop(self.bind_surface(surface, alpha, place)),
            Event::ImageCreated { image, source } => self.create_image(image, source),
            Event::ImageDestroyed { image } => {
                if let Some(id) = self.store.named(Owner::Process, Class::EglImage, image) {
                    self.store.delete(id);
                }
            }
            Event::Linked { program, linked, ref resources, partial } => {
                if let Some(&position) = self.threads.get(&place.thread) {
                    let (succeeded, resources) = (Some(linked), resources[..].into());
                    let link = Link { succeeded, resources, is_partial: partial, ..Link::default() };
                    self.store.budget.charge(link.bytes());
                    self.contexts[position].next_link = Some((program, link));
                }
            }
            _ => {}
        }
    }

    fn number_groups_below(&mut self, end: u32) {
        let absent = |id| ShareGroup { id: ShareGroupId(id), contexts: Vec::new(), is_known: false };
        self.store.budget.charge(end.saturating_sub(self.next_share_group().0) as usize * budget::SMALL);
        self.groups.extend((self.next_share_group().0..end).map(absent));
    }

    fn start_again(&mut self, share_groups: &[u32], next_share_group: u32) {
        *self = Self { doubts: std::mem::take(&mut self.doubts), ..Self::with_budget(self.store.budget) };
        let end = next_share_group.min(MAX_SHARE_GROUPS);
        self.number_groups_below(end);
        self.planned_groups =
            share_groups.iter().rev().copied().filter(|id| (1..end).contains(id)).map(ShareGroupId).collect();
    }

    fn live_context(&mut self, id: ContextId, place: Place) -> Option<usize> {
        let position = self.positions.get(&id).copied().filter(|&position| self.contexts[position].is_alive());
        if position.is_none() {
            self.doubts.raise(Doubt::UnknownContext, place.call);
        }
        position
    }

    fn create_context(&mut self, id: ContextId, share: Option<ContextId>, request: ContextRequest, place: Place) {
        if self.positions.contains_key(&id) {
            return self.doubts.raise(Doubt::UnknownContext, place.call);
        }
        let group = match share.and_then(|share| self.live_context(share, place)) {
            Some(position) => self.contexts[position].group,
            None => {
                let id = self.planned_groups.pop().unwrap_or(self.next_share_group());
                self.number_groups_below(id.0 + 1);
                self.groups[id.index()].is_known = true;
                id
            }
        };
        self.groups[group.index()].contexts.push(id);
        self.positions.insert(id, self.contexts.len());
        self.alive.insert(self.contexts.len());
        self.store.budget.charge(CONTEXT_BYTES);
        self.contexts.push(Context::new(id, group, request));
    }

    /// The reader of a file has joined the two from the start, so this acts only on the records of a running program.
    /// WGL demands that one of the groups has no objects.
    fn join_groups(&mut self, context: ContextId, share: ContextId) -> Option<()> {
        let mut groups = [self.context(context)?.group, self.context(share)?.group];
        groups.sort_by_key(|&group| self.store.has_objects(Owner::ShareGroup(group)));
        let [empty, kept] = Some(groups).filter(|groups| groups[0] != groups[1])?;
        let moved = std::mem::take(&mut self.groups[empty.index()].contexts);
        moved.iter().for_each(|id| self.contexts[self.positions[id]].group = kept);
        self.groups[kept.index()].contexts.extend(moved);
        Some(())
    }

    fn destroy_context(&mut self, id: ContextId) {
        if let Some(&position) = self.positions.get(&id)
            && !std::mem::replace(&mut self.contexts[position].deleted, true)
        {
            self.end_context_if_unused(position);
        }
    }

    fn make_current(&mut self, id: Option<ContextId>, surfaces: [Option<SurfaceId>; 2], place: Place) {
        let next = id.and_then(|id| self.live_context(id, place));
        let previous = self.threads.remove(&place.thread);
        let mut released = [[None; 2]; 2];
        for (position, released) in [previous, next].into_iter().flatten().zip(&mut released) {
            let context = &mut self.contexts[position];
            // If another thread seems to have the next context, that thread ended without releasing it.
            if let Some(thread) = context.thread.take() {
                self.threads.remove(&thread);
            }
            *released = std::mem::take(&mut context.surfaces);
        }
        if let Some(position) = next {
            let context = &mut self.contexts[position];
            (context.thread, context.surfaces, context.ever_current) = (Some(place.thread), surfaces, true);
            context.settings.attach(surfaces[0].and_then(|id| self.surfaces.get(&id)));
            self.threads.insert(place.thread, position);
        }
        if let Some(position) = previous {
            self.end_context_if_unused(position);
        }
        released.into_iter().flatten().flatten().for_each(|surface| self.end_surface_if_unused(surface));
    }

    fn end_context_if_unused(&mut self, position: usize) {
        let context = &mut self.contexts[position];
        if context.is_alive() {
            return;
        }
        self.alive.remove(&position);
        self.store.release_all(std::mem::take(&mut context.bindings));
        (context.defaults, context.compilation, context.stacks, context.settings) = Default::default();
        context.next_link = None;
        if let Some(driver) = &mut context.driver {
            driver.extensions = String::new();
        }
        let group = &mut self.groups[context.group.index()];
        group.contexts.retain(|&other| other != context.id);
        let on_mesa = context.driver.as_ref().is_some_and(|driver| driver.version.contains("Mesa"));
        for id in self.store.undeleted(Owner::Context(context.id)) {
            // Mesa keeps framebuffers with the group, so they outlive the context that made them.
            if on_mesa && self.store[id].class == Class::Framebuffer {
                self.store.transfer(id, Owner::ShareGroup(group.id));
            } else {
                self.store.delete(id);
            }
        }
        if !group.is_alive() {
            self.store.undeleted(Owner::ShareGroup(group.id)).into_iter().for_each(|id| self.store.delete(id));
        }
    }

    fn end_surface_if_unused(&mut self, id: SurfaceId) {
        if self.surfaces.get(&id).is_some_and(|surface| surface.deleted)
            && !self.threads.values().any(|&position| self.contexts[position].surfaces.contains(&Some(id)))
        {
            self.surfaces.remove(&id);
        }
    }

    /// The bound 2D texture has the surface as its one image.
    fn bind_surface(&mut self, surface: SurfaceId, alpha: bool, place: Place) -> Option<()> {
        let (Surface { width, height, .. }, format) =
            (*self.surfaces.get(&surface)?, if alpha { GL_RGBA } else { GL_RGB });
        let mut gl = self.current(place.thread)?;
        let bound = gl.context.bound(Point::Texture { unit: gl.context.active_unit, target: GL_TEXTURE_2D });
        let id = bound.unwrap_or_else(|| gl.default_object(Class::Texture, Some(GL_TEXTURE_2D)));
        let (size, transfer) = ([width, height, 1], Some((format, GL_UNSIGNED_BYTE)));
        gl.store[id].texture_mut()?.define(Image { internal_format: format, size, transfer, ..Image::default() });
        Some(())
    }

    /// The image keeps its shape whatever happens to its source later (`EGL_KHR_image_base`, on orphaning).
    fn create_image(&mut self, name: u64, source: Option<ImageSource>) {
        let shape = source.and_then(|source| self.source_image(source)).map(|image| {
            let [width, height, _] = image.size;
            Box::new(Image { level: 0, face: 0, size: [width, height, 1], ..image })
        });
        let id = self.store.generate(Owner::Process, Class::EglImage, name);
        (self.store[id].created, self.store[id].state) = (true, State::EglImage(shape));
    }

    fn source_image(&self, source: ImageSource) -> Option<Image> {
        let find = |class| self.find(source.context, class, source.name.into());
        match source.target {
            GL_RENDERBUFFER => find(Class::Renderbuffer)?.renderbuffer()?.image,
            target => find(Class::Texture)?.texture()?.image(source.level, storage::face(target)).copied(),
        }
    }
}
