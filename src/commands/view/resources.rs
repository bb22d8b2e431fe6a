//! The tree of share groups, contexts and images, and the links into it.

use glreel_gl_api::enums::{self, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT};
use glreel_replay::{Aspect, Identity, Inventory, ObjectKind, StoredImage};
use glreel_state_model::{Binding, Class, Object, Owner, Part, Point};
use glreel_viewer::{Context, Entry, Framebuffer, Group, ImageKey, ImageObject, Link};

use super::picture;
use super::stepper::Stepper;
use glreel_session::description::identity;
use glreel_session::description::snapshot::Snapshot;
use glreel_session::text::Inert;
use glreel_session::text::counted;

fn labelled(title: impl std::fmt::Display, label: Option<&str>) -> String {
    label.map_or_else(|| title.to_string(), |label| format!("{title} \"{}\"", Inert(label)))
}

fn link(stepper: &Stepper, point: Point, binding: Binding) -> Option<Link> {
    let (slot, aspect) = match point {
        Point::Attachment { attachment: GL_DEPTH_ATTACHMENT } => ("depth".to_owned(), Some(Aspect::Depth)),
        Point::Attachment { attachment: GL_STENCIL_ATTACHMENT } => ("stencil".to_owned(), Some(Aspect::Stencil)),
        Point::Attachment { attachment } => (enums::label(attachment).replace("GL_COLOR_ATTACHMENT", "color "), None),
        Point::Texture { unit, .. } => (format!("unit {unit}"), None),
        Point::Image { unit } => (format!("image unit {unit}"), None),
        _ => return None,
    };
    let is_it = |image: &&StoredImage| {
        aspect.is_none_or(|aspect| aspect == image.aspect)
            && match binding.part {
                Part::Level { level, first_layer, .. } => (image.level, image.layer) == (level, Some(first_layer)),
                _ => true,
            }
    };
    let images = stepper.replayer.images_of(&stepper.model, stepper.model.object(binding.object)?);
    Some(Link { slot, image: images.iter().find(is_it).or(images.first())?.into() })
}

fn links(stepper: &Stepper, bindings: impl Iterator<Item = (Point, Binding)>) -> Vec<Link> {
    let mut bindings = Vec::from_iter(bindings);
    bindings.sort_by_key(|&(point, _)| point);
    bindings.into_iter().filter_map(|(point, binding)| link(stepper, point, binding)).collect()
}

/// The first layer of each attachment.
fn attached(images: &[StoredImage]) -> Vec<Link> {
    let mut links = Vec::<Link>::new();
    for image in images {
        let point = image.used_by.first().and_then(|place| place.rsplit_once("GL_COLOR_ATTACHMENT"));
        let slot = point.map_or_else(|| <&str>::from(image.aspect).to_owned(), |(_, index)| format!("color {index}"));
        let image = ImageKey::from(image);
        if links.iter().all(|link| (&link.slot, &link.image.object) != (&slot, &image.object)) {
            links.push(Link { slot, image });
        }
    }
    links
}

pub fn targets(stepper: &Stepper) -> Vec<Link> {
    attached(&stepper.targets())
}

pub fn inputs(stepper: &Stepper) -> Vec<Link> {
    stepper.context().map(|context| links(stepper, context.bindings())).unwrap_or_default()
}

fn framebuffers(stepper: &Stepper, context: &glreel_state_model::Context) -> Vec<Framebuffer> {
    let describe = |object: &Object| {
        let is_bound = context.bound(Point::DrawFramebuffer) == Some(object.id());
        let title = labelled(identity::object(object), object.label()) + if is_bound { ", drawn to" } else { "" };
        Framebuffer { title, attachments: links(stepper, object.bindings()) }
    };
    let default = context.draw_surface().map(|surface| Framebuffer {
        title: "default framebuffer".to_owned(),
        attachments: attached(&stepper.replayer.surface_images(&stepper.model, surface)),
    });
    // `GL_EXT_framebuffer_object` shares them.
    let owners = [Owner::Context(context.id()), Owner::ShareGroup(context.share_group())];
    let objects = owners.into_iter().flat_map(|owner| stepper.model.objects(owner));
    default.into_iter().chain(objects.filter(|object| object.class() == Class::Framebuffer).map(describe)).collect()
}

fn entry(images: &[StoredImage]) -> Entry {
    let (first, last) = (&images[0], &images[images.len() - 1]);
    let layers = images.iter().filter(|image| (image.level, image.aspect) == (first.level, first.aspect)).count();
    let parts = [(layers as u64, "layer"), (u64::from(last.level.abs_diff(first.level)) + 1, "level")];
    let parts =
        parts.into_iter().filter(|&(count, _)| count > 1).map(|(count, noun)| format!(", {}", counted(count, noun)));
    Entry {
        detail: picture::shape(first) + &String::from_iter(parts),
        image: Some(first.into()),
        ..bare(&first.object)
    }
}

fn bare(object: &Identity) -> Entry {
    let title = labelled(ImageObject::from(object), object.label.as_deref());
    Entry { title, detail: "no storage".to_owned(), image: None }
}

/// With the image that stands for each entry.
pub fn groups(stepper: &Stepper, inventory: &Inventory) -> (Vec<Group>, Vec<StoredImage>) {
    let is_same = |a: &StoredImage, b: &StoredImage| ImageObject::from(&a.object) == ImageObject::from(&b.object);
    let objects = Vec::from_iter(inventory.images.chunk_by(is_same));
    let entries = |is_member: &dyn Fn(&Identity) -> bool| {
        let stored = objects.iter().filter(|images| is_member(&images[0].object)).map(|images| entry(images));
        Vec::from_iter(stored.chain(inventory.without_storage.iter().filter(|object| is_member(object)).map(bare)))
    };
    let (model, is_surface) = (&stepper.model, |object: &Identity| object.kind == ObjectKind::Surface);
    let nodes = Snapshot::new(model, &[]).contexts;
    let mut groups = Vec::from_iter(model.share_groups().filter(|group| group.is_alive()).map(|group| {
        let members = nodes.iter().filter(|node| node.share_group == group.id().0);
        let contexts = members.filter_map(|node| {
            let context = model.context(node.id).filter(|context| context.is_alive())?;
            let mark = if stepper.context().is_some_and(|current| current.id() == node.id) { ", current" } else { "" };
            let title = format!("context {}{mark}", node.id.0);
            Some(Context { title, summary: node.summary(), framebuffers: framebuffers(stepper, context) })
        });
        let images = entries(&|object| !is_surface(object) && object.share_group == group.id().0);
        Group { title: format!("share group {}", group.id().0), contexts: contexts.collect(), images }
    }));
    let surfaces = Group { title: "surfaces".to_owned(), contexts: Vec::new(), images: entries(&is_surface) };
    groups.extend(Some(surfaces).filter(|surfaces| !surfaces.images.is_empty()));
    (groups, objects.iter().map(|images| images[0].clone()).collect())
}
