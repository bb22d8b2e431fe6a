//! Lists every image of every texture, renderbuffer and surface, whether or not it can be read.

use glreel_gl_api::{Cmd, Traits, enums, enums::*};
use glreel_pixels::{Aspect, Format};
use glreel_state_model::{Context, Image, Model, Object, ObjectId, Owner, Part, Point, ShareGroup};
use glreel_stream::Call;
use glreel_stream::event::{SurfaceFormat, SurfaceId};
use rustc_hash::FxHashMap;

use crate::image::{Identity, Location, ObjectKind, ObjectRef, StoredImage};
use crate::limits::{MAX_LAYERS, MAX_LISTED_IMAGES};
use crate::{Inspector, LiveSurface, Side, lookup};

/// Images in order of share group, kind, name, level and layer.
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

/// The buffer of a buffer texture, and how many texels of it the texture has.
fn buffer_texels<'a>(model: &'a Model, texture: &Object, format: u32) -> Option<(&'a Object, u32)> {
    let (_, binding) = texture.bindings().find(|&(point, _)| point == Point::Buffer { target: GL_TEXTURE_BUFFER })?;
    let buffer = model.object(binding.object)?;
    let bytes = match (binding.part, buffer.buffer()?.size) {
        (Part::Range { offset, size }, whole) => size.min(whole.saturating_sub(offset)),
        (_, whole) => whole,
    };
    Some((buffer, u32::try_from(bytes / u64::from(Format::of(format).texel_bytes()?)).unwrap_or(u32::MAX)))
        .filter(|&(_, texels)| texels > 0)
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
struct GroupImages<'a> {
    model: &'a Model,
    group: &'a ShareGroup,
    attachments: FxHashMap<ObjectId, Vec<Attachment>>,
    inventory: Inventory,
}

impl<'a> GroupImages<'a> {
    fn new(model: &'a Model, group: &'a ShareGroup, containers: &[&Object], inventory: Inventory) -> Self {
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
        let location = ObjectRef::of(self.model, object).map(|handle| {
            Location::Object(handle, buffer.and_then(|(buffer, _)| ObjectRef::of(self.model, buffer).ok()))
        });
        let without_shape = StoredImage {
            format: buffer_format.map(format_name),
            internal_format: buffer_format.unwrap_or(GL_NONE),
            ..StoredImage::without_shape(identity, object.target().unwrap_or(GL_RENDERBUFFER), location)
        };
        match (images, buffer) {
            ([], _) if egl_image.is_some() => {
                let location =
                    Err("its EGL image comes from outside GL, and the capture lacks its contents".to_owned());
                self.inventory.images.push(StoredImage { location, ..without_shape });
            }
            ([], Some((_, texels))) => {
                self.inventory.images.push(StoredImage { width: Some(texels), height: Some(1), ..without_shape });
            }
            ([], None) if object.name() == 0 => {}
            ([], None) => self.inventory.without_storage.push(without_shape.object),
            (images, _) => images.iter().for_each(|image| self.add_level(object.id(), image, &without_shape)),
        }
    }

    fn add_level(&mut self, id: ObjectId, image: &Image, without_shape: &StoredImage) {
        let [width, height, layers] = match image.inner_size(without_shape.gl_target) {
            [width, layers, _] if without_shape.gl_target == GL_TEXTURE_1D_ARRAY => [width, 1, layers],
            size => size,
        };
        let level = StoredImage {
            level: image.level,
            format: Some(format_name(image.internal_format)),
            internal_format: image.internal_format,
            width: Some(width),
            height: Some(height),
            samples: image.samples,
            ..without_shape.clone()
        };
        if layers > MAX_LAYERS {
            let location = Err(format!("it has {layers} layers, which no driver allows"));
            return self.inventory.images.push(StoredImage { location, ..level });
        }
        if layers > 1 && self.inventory.images.len() + layers as usize > MAX_LISTED_IMAGES {
            let location = Err(format!("its {layers} layers are past the limit of {MAX_LISTED_IMAGES} images in all"));
            return self.inventory.images.push(StoredImage { location, ..level });
        }
        let attachments = self.attachments.get(&id).map_or(&[][..], Vec::as_slice);
        for layer in image.face..image.face + layers {
            for &aspect in Format::of(image.internal_format).aspects {
                let mut image = StoredImage { layer: Some(layer), aspect, ..level.clone() };
                let holders = attachments.iter().filter(|attachment| attachment.holds(&image));
                image.used_by = holders.map(|attachment| attachment.description.clone()).collect();
                self.inventory.images.push(image);
            }
        }
    }
}

/// A surface has no internal format, so this is the nearest.
fn color_format(format: &SurfaceFormat) -> u32 {
    let [opaque, with_alpha] = match format.red {
        17.. if format.float => [GL_RGB32F, GL_RGBA32F],
        _ if format.float => [GL_RGB16F, GL_RGBA16F],
        _ if format.srgb => [GL_SRGB8, GL_SRGB8_ALPHA8],
        1..=4 => [GL_RGB4, GL_RGBA4],
        5 => [GL_RGB565, GL_RGB5_A1],
        10 => [GL_RGB10, GL_RGB10_A2],
        11.. => [GL_RGB16, GL_RGBA16],
        _ => [GL_RGB8, GL_RGBA8],
    };
    if format.alpha > 0 { with_alpha } else { opaque }
}

fn depth_stencil_format(format: &SurfaceFormat) -> Option<u32> {
    Some(match (format.depth, format.stencil) {
        (0, 0) => return None,
        (0, _) => GL_STENCIL_INDEX8,
        (..=16, 0) => GL_DEPTH_COMPONENT16,
        (..=24, 0) => GL_DEPTH_COMPONENT24,
        (_, 0) => GL_DEPTH_COMPONENT32,
        (..=24, _) => GL_DEPTH24_STENCIL8,
        _ => GL_DEPTH32F_STENCIL8,
    })
}

fn of_surface(model: &Model, id: SurfaceId, surface: &LiveSurface) -> Vec<StoredImage> {
    let drawer = surface.drawn_by.and_then(|context| model.context(context));
    let [width, height] = surface.size.map(Some);
    let images = |target: &str, internal_format, location| {
        let identity = Identity {
            kind: ObjectKind::Surface,
            share_group: drawer.map_or(0, |context| context.share_group().0),
            context: None,
            name: id.0.into(),
            label: None,
            target: Some(target.to_owned()),
            deleted: false,
            generation: 0,
            id: None,
        };
        let (format, samples) = (Some(enums::label(internal_format)), surface.format.samples);
        let without_shape = StoredImage::without_shape(identity, GL_NONE, location);
        let image = StoredImage { format, internal_format, width, height, samples, ..without_shape };
        Format::of(internal_format).aspects.iter().map(move |&aspect| StoredImage { aspect, ..image.clone() })
    };
    let (color, at) = (color_format(&surface.format), |side| Ok(Location::Surface(id, side)));
    let mut all: Vec<_> = images("back", color, at(Side::Back)).collect();
    if let Some(format) = depth_stencil_format(&surface.format) {
        all.extend(images("back", format, at(surface.depth_side)));
    }
    if let Some(readable) = surface.front {
        all.extend(images("front", color, readable.map_err(str::to_owned).and(at(Side::Front))));
    }
    all
}

impl Inspector<'_> {
    /// Every image of every texture, renderbuffer and surface, whether or not it can be read.
    pub fn inventory(&self) -> Inventory {
        let (model, mut inventory) = (self.model, Inventory::default());
        for group in model.share_groups().filter(|group| group.is_alive()) {
            let owners = std::iter::once(Owner::ShareGroup(group.id())).chain(group.contexts().map(Owner::Context));
            let objects: Vec<_> = owners.flat_map(|owner| model.objects(owner)).filter(|it| it.is_created()).collect();
            let mut images = GroupImages::new(model, group, &objects, inventory);
            objects.iter().for_each(|object| images.add(object));
            inventory = images.inventory;
        }
        inventory.images.extend(model.surfaces().flat_map(|(id, _)| self.surface_images(id)));
        inventory.images.sort_by_key(|image| image.object.share_group);
        inventory
    }

    /// The images of one texture or renderbuffer, by level, layer and aspect.
    pub fn images_of(&self, object: &Object) -> Vec<StoredImage> {
        let group = lookup::group_of(self.model, object).and_then(|id| self.model.share_group(id));
        let Some(group) = group else { return Vec::new() };
        let mut images = GroupImages::new(self.model, group, &[], Inventory::default());
        images.add(object);
        images.inventory.images
    }

    /// The colour, depth and stencil of a window, pbuffer or pixmap.
    pub fn surface_images(&self, id: SurfaceId) -> Vec<StoredImage> {
        self.live.surface(id).map_or_else(Vec::new, |surface| of_surface(self.model, id, &surface))
    }

    /// The images that the latest call drew to, if it drew. A primitive is drawn by the call that ends it.
    pub fn render_targets(&self, call: &Call) -> Vec<StoredImage> {
        let drew = |context: &&Context| {
            (call.cmd.is(Traits::RENDER) || call.cmd == Cmd::glEnd)
                && !call.had_no_effect()
                && !context.only_compiles()
                && self.live.context(context.id()).is_some_and(|status| !status.is_between_begin_and_end)
        };
        let Some(context) = self.model.current_context(call.place.thread).filter(drew) else { return Vec::new() };
        let framebuffer = lookup::draw_framebuffer(self.model, context, lookup::named_framebuffer(call));
        let mut images = self.targets_of(context, framebuffer);
        images.iter_mut().for_each(|image| image.after_call = Some(call.place.call));
        images
    }

    /// The images that a draw in this context would draw to.
    pub fn bound_targets(&self, context: &Context) -> Vec<StoredImage> {
        self.targets_of(context, context.bound(Point::DrawFramebuffer).and_then(|id| self.model.object(id)))
    }

    fn targets_of(&self, context: &Context, framebuffer: Option<&Object>) -> Vec<StoredImage> {
        let Some(framebuffer) = framebuffer else {
            return context.draw_surface().map_or_else(Vec::new, |id| self.surface_images(id));
        };
        let Some(group) = self.model.share_group(context.share_group()) else { return Vec::new() };
        let mut images = GroupImages::new(self.model, group, &[framebuffer], Inventory::default());
        for object in framebuffer.bindings().filter_map(|(_, binding)| self.model.object(binding.object)) {
            // An object at several points is listed at the first, with all of them.
            if images.attachments.contains_key(&object.id()) {
                images.add(object);
                images.attachments.remove(&object.id());
            }
        }
        images.inventory.images.retain(|image| !image.used_by.is_empty() || image.width.is_none());
        images.inventory.images
    }
}
