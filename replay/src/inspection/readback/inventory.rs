//! Lists every image of every texture, renderbuffer and surface, whether or not it can be read.

use glreel_gl_api::enums::{self, *};
use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{Context, Image, Model, Object, ObjectId, Owner, Part, Point, ShareGroup};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::holders::Handle;
use super::image::{Aspect, Identity, ObjectKind, Source, StoredImage, aspects};
use crate::Replayer;
use crate::limits::{MAX_LAYERS, MAX_LISTED_IMAGES};

/// By share group, kind, name, level and layer.
#[derive(Default)]
pub struct Inventory {
    pub images: Vec<StoredImage>,
    /// Objects that have no image yet.
    pub without_storage: Vec<Identity>,
}

fn format_name(internal_format: u32) -> String {
    // GL 1.0 took a number of components.
    enums::label(match internal_format {
        1 => GL_LUMINANCE,
        2 => GL_LUMINANCE_ALPHA,
        3 => GL_RGB,
        4 => GL_RGBA,
        format => format,
    })
}

/// Of a buffer texture's format. Each has channels of one size, which its name gives (GL 4.6 table 8.16).
fn texel_bytes(internal_format: u32) -> Option<u64> {
    let name = enums::name(internal_format)?.strip_prefix("GL_")?;
    let (channels, rest) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    let bits: u64 = rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    let channels = match channels {
        "RGBA" => 4,
        "RGB" => 3,
        "RG" => 2,
        "LUMINANCE" | "LUMINANCE_ALPHA" if name.contains("ALPHA") => 2,
        _ => 1,
    };
    Some(channels * bits / 8).filter(|&bytes| bytes > 0)
}

/// The buffer of a buffer texture, and how many texels of it the texture has.
fn buffer_texels<'a>(model: &'a Model, texture: &Object, format: u32) -> Option<(&'a Object, u32)> {
    let (_, binding) = texture.bindings().find(|&(point, _)| point == Point::Buffer { target: GL_TEXTURE_BUFFER })?;
    let buffer = model.object(binding.object)?;
    let bytes = match (binding.part, buffer.buffer()?.size) {
        (Part::Range { offset, size }, whole) => size.min(whole.saturating_sub(offset)),
        (_, whole) => whole,
    };
    Some((buffer, u32::try_from(bytes / texel_bytes(format)?).unwrap_or(u32::MAX))).filter(|&(_, texels)| texels > 0)
}

/// One attachment of a framebuffer.
struct Attachment {
    point: u32,
    part: Part,
    description: String,
}

impl Attachment {
    fn all_of(group: &ShareGroup, framebuffer: &Object) -> impl Iterator<Item = (ObjectId, Self)> {
        let owner = match framebuffer.owner() {
            Owner::Context(context) if group.contexts().count() > 1 => format!(" of context {}", context.0),
            _ => String::new(),
        };
        framebuffer.bindings().filter_map(move |(point, binding)| {
            let Point::Attachment { attachment: point } = point else { return None };
            let description = format!("framebuffer {}{owner} {}", framebuffer.name(), enums::label(point));
            Some((binding.object, Self { point, part: binding.part, description }))
        })
    }

    fn holds(&self, image: &StoredImage) -> bool {
        let aspect = match self.point {
            GL_DEPTH_ATTACHMENT => Aspect::Depth,
            GL_STENCIL_ATTACHMENT => Aspect::Stencil,
            _ => Aspect::Color,
        };
        let Part::Level { level, first_layer, layers, .. } = self.part else { return aspect == image.aspect };
        let past_first = image.layer.and_then(|layer| layer.checked_sub(first_layer));
        (aspect, level) == (image.aspect, image.level)
            && past_first.is_some_and(|past| layers.is_none_or(|layers| past < layers))
    }
}

/// The images of one share group, as they are gathered.
struct Listing<'a> {
    model: &'a Model,
    group: &'a ShareGroup,
    attachments: FxHashMap<ObjectId, Vec<Attachment>>,
    inventory: &'a mut Inventory,
}

impl<'a> Listing<'a> {
    fn new(model: &'a Model, group: &'a ShareGroup, containers: &[&Object], inventory: &'a mut Inventory) -> Self {
        let mut attachments = FxHashMap::<_, Vec<_>>::default();
        for (id, attachment) in containers.iter().flat_map(|container| Attachment::all_of(group, container)) {
            attachments.entry(id).or_default().push(attachment);
        }
        Self { model, group, attachments, inventory }
    }

    fn add(&mut self, object: &Object) {
        let (kind, images, egl_image, buffer_format) = match (object.texture(), object.renderbuffer()) {
            (Some(texture), _) => (ObjectKind::Texture, &texture.images[..], texture.egl_image, texture.buffer_format),
            (_, Some(storage)) => (ObjectKind::Renderbuffer, storage.image.as_slice(), storage.egl_image, None),
            _ => return,
        };
        let identity = Identity {
            kind,
            share_group: self.group.id().0,
            context: if let Owner::Context(context) = object.owner() { Some(context) } else { None },
            name: object.name(),
            label: object.label().map(str::to_owned),
            target: object.target().map(enums::label),
            deleted: object.is_deleted(),
            generation: self.model.generation(object),
            id: Some(object.id()),
        };
        let buffer = buffer_format.and_then(|format| buffer_texels(self.model, object, format));
        let source = Handle::of(self.model, object)
            .map(|handle| Source::Object(handle, buffer.and_then(|(buffer, _)| Handle::of(self.model, buffer).ok())));
        let shapeless = StoredImage {
            format: buffer_format.map(format_name),
            internal_format: buffer_format.unwrap_or(GL_NONE),
            ..StoredImage::shapeless(identity, object.target().unwrap_or(GL_RENDERBUFFER), source)
        };
        match (images, buffer) {
            ([], _) if egl_image.is_some() => {
                let source = Err("its EGL image comes from outside GL, and the capture lacks its contents".to_owned());
                self.inventory.images.push(StoredImage { source, ..shapeless });
            }
            ([], Some((_, texels))) => {
                self.inventory.images.push(StoredImage { width: Some(texels), height: Some(1), ..shapeless });
            }
            ([], None) if object.name() == 0 => {}
            ([], None) => self.inventory.without_storage.push(shapeless.object),
            (images, _) => images.iter().for_each(|image| self.add_level(object.id(), image, &shapeless)),
        }
    }

    fn add_level(&mut self, id: ObjectId, image: &Image, shapeless: &StoredImage) {
        let [width, height, layers] = match image.inner_size(shapeless.gl_target) {
            [width, layers, _] if shapeless.gl_target == GL_TEXTURE_1D_ARRAY => [width, 1, layers],
            size => size,
        };
        let level = StoredImage {
            level: image.level,
            format: Some(format_name(image.internal_format)),
            internal_format: image.internal_format,
            width: Some(width),
            height: Some(height),
            samples: image.samples,
            ..shapeless.clone()
        };
        if layers > MAX_LAYERS {
            let source = Err(format!("it has {layers} layers, which no driver allows"));
            return self.inventory.images.push(StoredImage { source, ..level });
        }
        if layers > 1 && self.inventory.images.len() + layers as usize > MAX_LISTED_IMAGES {
            let source = Err(format!("its {layers} layers are past the limit of {MAX_LISTED_IMAGES} images in all"));
            return self.inventory.images.push(StoredImage { source, ..level });
        }
        let attachments = self.attachments.get(&id).map_or(&[][..], Vec::as_slice);
        for layer in image.face..image.face + layers {
            for &aspect in aspects(image.internal_format) {
                let mut image = StoredImage { layer: Some(layer), aspect, ..level.clone() };
                let holders = attachments.iter().filter(|attachment| attachment.holds(&image));
                image.used_by = holders.map(|attachment| attachment.description.clone()).collect();
                self.inventory.images.push(image);
            }
        }
    }
}

/// In each of these, the model must have had the same records as the replayer.
#[doc(hidden)]
impl Replayer {
    pub fn inventory(&self, model: &Model) -> Inventory {
        let mut inventory = Inventory::default();
        for group in model.share_groups().filter(|group| group.is_alive()) {
            let owners = std::iter::once(Owner::ShareGroup(group.id())).chain(group.contexts().map(Owner::Context));
            let objects: Vec<_> =
                owners.flat_map(|owner| model.objects(owner)).filter(|object| object.is_created()).collect();
            let mut listing = Listing::new(model, group, &objects, &mut inventory);
            objects.iter().for_each(|object| listing.add(object));
        }
        inventory.images.extend(model.surfaces().flat_map(|(id, _)| self.surface_images(model, id)));
        inventory.images.sort_by_key(|image| image.object.share_group);
        inventory
    }

    /// Those of one texture or renderbuffer, by level, layer and aspect.
    pub fn images_of(&self, model: &Model, object: &Object) -> Vec<StoredImage> {
        let owns = |group: &&ShareGroup| match object.owner() {
            Owner::Context(context) => group.contexts().any(|member| member == context),
            owner => owner == Owner::ShareGroup(group.id()),
        };
        let mut inventory = Inventory::default();
        if let Some(group) = model.share_groups().find(owns) {
            Listing::new(model, group, &[], &mut inventory).add(object);
        }
        inventory.images
    }

    /// What the call that was just replayed drew to, if it drew. A primitive is drawn by the call that ends it.
    pub fn render_targets(&self, model: &Model, call: &Call) -> Vec<StoredImage> {
        let primitives = self.windows.current.as_ref().map(|context| &context.state.primitives);
        let drew = (call.cmd.is(Traits::RENDER) || call.cmd == Cmd::glEnd)
            && !call.had_no_effect()
            && primitives.is_some_and(|primitives| !primitives.inside && !primitives.only_compiles());
        let Some(context) = model.current_context(call.place.thread).filter(|_| drew) else { return Vec::new() };
        let framebuffer = match call.args().any::<u32>(&["framebuffer", "drawFramebuffer"]) {
            Some(name) => model.find(context.id(), Class::Framebuffer, u64::from(name)),
            None => context.bound(Point::DrawFramebuffer).and_then(|id| model.object(id)),
        };
        let mut images = self.targets_of(model, context, framebuffer);
        images.iter_mut().for_each(|image| image.after_call = Some(call.place.call));
        images
    }

    /// What a draw in this context would draw to.
    pub fn bound_targets(&self, model: &Model, context: &Context) -> Vec<StoredImage> {
        self.targets_of(model, context, context.bound(Point::DrawFramebuffer).and_then(|id| model.object(id)))
    }

    fn targets_of(&self, model: &Model, context: &Context, framebuffer: Option<&Object>) -> Vec<StoredImage> {
        let mut inventory = Inventory::default();
        match framebuffer.zip(model.share_groups().find(|group| group.id() == context.share_group())) {
            Some((framebuffer, group)) => {
                let mut listing = Listing::new(model, group, &[framebuffer], &mut inventory);
                for (_, binding) in framebuffer.bindings() {
                    // An object at several points is listed at the first, with all of them.
                    if let Some(object) = model.object(binding.object)
                        && listing.attachments.contains_key(&binding.object)
                    {
                        listing.add(object);
                        listing.attachments.remove(&binding.object);
                    }
                }
                inventory.images.retain(|image| !image.used_by.is_empty() || image.width.is_none());
            }
            None => inventory
                .images
                .extend(context.draw_surface().into_iter().flat_map(|id| self.surface_images(model, id))),
        }
        inventory.images
    }
}
