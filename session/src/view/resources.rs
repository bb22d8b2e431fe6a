//! The tree of share groups, contexts and images, and the links into it.

use glreel_gl_api::enums::{self, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT};
use glreel_inspect::{Identity, ObjectKind, StoredImage};
use glreel_pixels::Aspect;
use glreel_state_model::{Binding, Class, Context, Object, Owner, Part, Point};

use super::messages::{ContextNode, FramebufferNode, GroupNode, ImageLink, ImageNode};
use super::{images::ImageKey, images::ImageObject, picture, stepper::Stepper};
use crate::{description::identity, description::snapshot::Snapshot, text::Inert, text::counted};

pub fn labelled(title: impl std::fmt::Display, label: Option<&str>) -> String {
    label.map_or_else(|| title.to_string(), |label| format!("{title} \"{}\"", Inert(label)))
}

impl ImageLink {
    pub(super) fn new(slot: String, image: &StoredImage) -> Self {
        let key = ImageKey::from(image);
        Self { slot, title: labelled(&key, image.object.label.as_deref()), image: key }
    }
}

fn link(stepper: &Stepper, point: Point, binding: Binding) -> Option<ImageLink> {
    let (slot, aspect) = match point {
        Point::Attachment { attachment: GL_DEPTH_ATTACHMENT } => ("depth".to_owned(), Some(Aspect::Depth)),
        Point::Attachment { attachment: GL_STENCIL_ATTACHMENT } => ("stencil".to_owned(), Some(Aspect::Stencil)),
        Point::Attachment { attachment } => (enums::label(attachment).replace("GL_COLOR_ATTACHMENT", "color "), None),
        Point::Texture { unit, .. } => (format!("unit {unit}"), None),
        Point::Image { unit } => (format!("image unit {unit}"), None),
        _ => return None,
    };
    let is_bound = |image: &&StoredImage| {
        aspect.is_none_or(|aspect| aspect == image.aspect)
            && match binding.part {
                Part::Level { level, first_layer, .. } => (image.level, image.layer) == (level, Some(first_layer)),
                _ => true,
            }
    };
    let images = stepper.session.images_of(stepper.session.model().object(binding.object)?);
    Some(ImageLink::new(slot, images.iter().find(is_bound).or(images.first())?))
}

pub fn links(stepper: &Stepper, bindings: impl Iterator<Item = (Point, Binding)>) -> Vec<ImageLink> {
    let mut bindings = Vec::from_iter(bindings);
    bindings.sort_by_key(|&(point, _)| point);
    bindings.into_iter().filter_map(|(point, binding)| link(stepper, point, binding)).collect()
}

/// The first layer of each attachment.
pub fn attached(images: &[StoredImage]) -> Vec<ImageLink> {
    let mut links = Vec::<ImageLink>::new();
    for image in images {
        let point = image.used_by.first().and_then(|place| place.rsplit_once("GL_COLOR_ATTACHMENT"));
        let slot = point.map_or_else(|| <&str>::from(image.aspect).to_owned(), |(_, index)| format!("color {index}"));
        let new = ImageLink::new(slot, image);
        if links.iter().all(|link| (&link.slot, &link.image.object) != (&new.slot, &new.image.object)) {
            links.push(new);
        }
    }
    links
}

fn framebuffers(stepper: &Stepper, context: &Context) -> Vec<FramebufferNode> {
    let describe = |object: &Object| {
        let is_bound = context.bound(Point::DrawFramebuffer) == Some(object.id());
        let title = labelled(identity::object(object), object.label()) + if is_bound { ", drawn to" } else { "" };
        FramebufferNode { title, attachments: links(stepper, object.bindings()) }
    };
    let default = context.draw_surface().map(|surface| FramebufferNode {
        title: "default framebuffer".to_owned(),
        attachments: attached(&stepper.session.inspector().surface_images(surface)),
    });
    // `GL_EXT_framebuffer_object` shares framebuffers between contexts.
    let owners = [Owner::Context(context.id()), Owner::ShareGroup(context.share_group())];
    let objects = owners.into_iter().flat_map(|owner| stepper.session.model().objects(owner));
    default.into_iter().chain(objects.filter(|object| object.class() == Class::Framebuffer).map(describe)).collect()
}

fn with_storage(images: &[StoredImage]) -> ImageNode {
    let (first, last) = (&images[0], &images[images.len() - 1]);
    let layers = images.iter().filter(|image| (image.level, image.aspect) == (first.level, first.aspect)).count();
    let parts = [(layers as u64, "layer"), (u64::from(last.level.abs_diff(first.level)) + 1, "level")];
    let parts =
        parts.into_iter().filter(|&(count, _)| count > 1).map(|(count, noun)| format!(", {}", counted(count, noun)));
    let detail = picture::shape(first) + &String::from_iter(parts);
    ImageNode { detail, image: Some(first.into()), ..without_storage(&first.object) }
}

fn without_storage(object: &Identity) -> ImageNode {
    let title = labelled(ImageObject::from(object), object.label.as_deref());
    ImageNode { title, detail: "no storage".to_owned(), image: None }
}

/// The tree, and the image whose thumbnail stands for each object in it.
pub fn groups(stepper: &Stepper) -> (Vec<GroupNode>, Vec<StoredImage>) {
    let inventory = stepper.session.images();
    let is_same = |a: &StoredImage, b: &StoredImage| ImageObject::from(&a.object) == ImageObject::from(&b.object);
    let objects = Vec::from_iter(inventory.images.chunk_by(is_same));
    let entries = |is_member: &dyn Fn(&Identity) -> bool| {
        let stored = objects.iter().filter(|images| is_member(&images[0].object)).map(|images| with_storage(images));
        let empty = inventory.without_storage.iter().filter(|object| is_member(object));
        Vec::from_iter(stored.chain(empty.map(without_storage)))
    };
    let (model, is_surface) = (stepper.session.model(), |object: &Identity| object.kind == ObjectKind::Surface);
    let nodes = Snapshot::new(model, &[]).contexts;
    let mut groups = Vec::from_iter(model.share_groups().filter(|group| group.is_alive()).map(|group| {
        let members = nodes.iter().filter(|node| node.share_group == group.id().0);
        let contexts = members.filter_map(|node| {
            let context = model.context(node.id).filter(|context| context.is_alive())?;
            let mark = if stepper.context().is_some_and(|current| current.id() == node.id) { ", current" } else { "" };
            let title = format!("context {}{mark}", node.id.0);
            Some(ContextNode { title, summary: node.summary(), framebuffers: framebuffers(stepper, context) })
        });
        let images = entries(&|object| !is_surface(object) && object.share_group == group.id().0);
        GroupNode { title: format!("share group {}", group.id().0), contexts: contexts.collect(), images }
    }));
    let surfaces = GroupNode { title: "surfaces".to_owned(), contexts: Vec::new(), images: entries(&is_surface) };
    groups.extend(Some(surfaces).filter(|surfaces| !surfaces.images.is_empty()));
    (groups, objects.iter().map(|images| images[0].clone()).collect())
}
