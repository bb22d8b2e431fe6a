//! Lists every image of every texture and renderbuffer in a model, whether or not it can be read.

use glreel_gl_api::enums::{self, *};
use glreel_state_model::{Class, ContextId, Image, Model, Object, Owner, ShareGroup};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum ObjectKind {
    Texture,
    Renderbuffer,
}

impl From<ObjectKind> for &str {
    fn from(kind: ObjectKind) -> Self {
        match kind {
            ObjectKind::Texture => "texture",
            ObjectKind::Renderbuffer => "renderbuffer",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Aspect {
    Color,
    Depth,
    Stencil,
}

impl From<Aspect> for &str {
    fn from(aspect: Aspect) -> Self {
        match aspect {
            Aspect::Color => "color",
            Aspect::Depth => "depth",
            Aspect::Stencil => "stencil",
        }
    }
}

/// An object as the program knows it.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub kind: ObjectKind,
    pub share_group: u32,
    /// Only for a default texture, which belongs to one context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<ContextId>,
    pub name: u64,
    pub label: Option<String>,
    pub target: Option<String>,
}

/// One aspect of one level. What the capture does not tell is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct StoredImage {
    #[serde(flatten)]
    pub object: Identity,
    pub level: u32,
    /// The layer or cube face; `None` stands for all layers.
    pub layer: Option<u32>,
    pub aspect: Aspect,
    /// The internal format, as the program asked for it.
    pub format: Option<String>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub samples: u32,
    /// A context in which its name means it, or why it cannot be read.
    #[serde(skip)]
    pub(super) reader: Result<ContextId, String>,
}

/// By share group, kind, name and level.
#[derive(Default)]
pub struct Inventory {
    pub images: Vec<StoredImage>,
    /// Objects that have no image yet.
    pub without_storage: Vec<Identity>,
}

fn aspects(internal_format: u32) -> &'static [Aspect] {
    let name = enums::name(internal_format).unwrap_or_default();
    match (name.contains("DEPTH"), name.contains("STENCIL")) {
        (true, true) => &[Aspect::Depth, Aspect::Stencil],
        (true, false) => &[Aspect::Depth],
        (false, true) => &[Aspect::Stencil],
        (false, false) => &[Aspect::Color],
    }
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

fn reader(group: &ShareGroup, object: &Object) -> Result<ContextId, String> {
    if object.is_deleted() {
        return Err("it is deleted but still in use, and this release reads only objects that have a name".to_owned());
    }
    if object.name() == 0 {
        return Err("it is a context's default texture, which this release does not read".to_owned());
    }
    match object.target().filter(|_| object.class() == Class::Texture) {
        None | Some(GL_TEXTURE_2D) => group.contexts().next().ok_or_else(|| "its share group is gone".to_owned()),
        Some(target) => Err(format!("this release does not read {} textures", enums::label(target))),
    }
}

impl Inventory {
    pub fn of(model: &Model) -> Self {
        let mut inventory = Self::default();
        for group in model.share_groups().filter(|group| group.is_alive()) {
            let owners = std::iter::once(Owner::ShareGroup(group.id())).chain(group.contexts().map(Owner::Context));
            for object in owners.flat_map(|owner| model.objects(owner)).filter(|object| object.is_created()) {
                inventory.add(group, object);
            }
        }
        inventory
    }

    fn add(&mut self, group: &ShareGroup, object: &Object) {
        let (kind, images, egl_image, buffer_format) = match (object.texture(), object.renderbuffer()) {
            (Some(texture), _) => (ObjectKind::Texture, &texture.images[..], texture.egl_image, texture.buffer_format),
            (_, Some(storage)) => (ObjectKind::Renderbuffer, storage.image.as_slice(), storage.egl_image, None),
            _ => return,
        };
        let identity = Identity {
            kind,
            share_group: group.id().0,
            context: if let Owner::Context(context) = object.owner() { Some(context) } else { None },
            name: object.name(),
            label: object.label().map(str::to_owned),
            target: object.target().map(enums::label),
        };
        let shapeless = StoredImage {
            object: identity,
            level: 0,
            layer: Some(0),
            aspect: Aspect::Color,
            format: buffer_format.map(format_name),
            width: None,
            height: None,
            samples: 0,
            reader: reader(group, object),
        };
        match images {
            [] if egl_image.is_some() => {
                let reader = Err("its EGL image comes from outside GL, and the capture lacks its contents".to_owned());
                self.images.push(StoredImage { reader, ..shapeless });
            }
            [] if buffer_format.is_some() => self.images.push(shapeless),
            [] if object.name() == 0 => {}
            [] => self.without_storage.push(shapeless.object),
            images => images.iter().for_each(|image| self.add_image(image, &shapeless)),
        }
    }

    fn add_image(&mut self, image: &Image, shapeless: &StoredImage) {
        let [width, height, layers] = image.size;
        self.images.extend(aspects(image.internal_format).iter().map(|&aspect| StoredImage {
            level: image.level,
            layer: (layers == 1).then_some(image.face),
            aspect,
            format: Some(format_name(image.internal_format)),
            width: Some(width),
            height: Some(height),
            samples: image.samples,
            ..shapeless.clone()
        }));
    }
}
