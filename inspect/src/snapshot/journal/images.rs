//! What neither the model nor the driver can tell about images.

use std::{cell::Cell, rc::Rc};

use glreel_gl_api::{Class, Cmd, Family, Traits, enums::*, textures::bind_target};
use glreel_pixels::{Format, Storage};
use glreel_state_model::{Context, Image, Model, Object, ObjectId, Point};
use glreel_stream::{Call, event::ImageSource, owned::OwnedCall};

use super::by_object::ByObject;

const PARAMETER_SETTERS: [Cmd; 5] =
    [Cmd::glTexParameteri, Cmd::glTexParameterf, Cmd::glTexParameteriv, Cmd::glTexParameterfv, Cmd::glTexParameterxv];
const UNMODELLED_PARAMETERS: [u32; 3] =
    [GL_TEXTURE_CROP_RECT_OES, GL_TEXTURE_ASTC_DECODE_PRECISION_EXT, GL_TEXTURE_COMPARE_FAIL_VALUE_ARB];

/// The storage of a texture that has views, which may outlive it.
pub struct ViewOriginal {
    pub target: u32,
    pub base: Image,
    pub levels: u32,
}

/// An EGL image, which its siblings may outlive.
pub struct EglImage {
    /// Counts the images in the order of creation.
    pub number: u64,
    pub id: ObjectId,
    pub handle: u64,
    /// `None` for memory from outside GL.
    pub source: Option<EglImageOrigin>,
}

/// The object that an EGL image was made from.
pub struct EglImageOrigin {
    pub id: ObjectId,
    pub place: ImageSource,
    pub shape: Image,
    /// Whether the object has been given storage again since.
    pub is_respecified: Rc<Cell<bool>>,
}

#[derive(Default)]
pub struct ImageNotes {
    /// For a view, the storage that it shows.
    pub original: Option<Rc<ViewOriginal>>,
    /// The EGL image that the object is, or took its storage from.
    pub egl_image: Option<Rc<EglImage>>,
    /// The EGL images that were made from the present storage share this flag.
    is_respecified: Option<Rc<Cell<bool>>>,
    /// The latest call for each parameter that the model lacks.
    pub parameters: Vec<OwnedCall>,
    /// The uploads in paletted formats, of which a driver keeps only the decoded texels.
    pub paletted_uploads: Vec<OwnedCall>,
}

#[derive(Default)]
pub struct Images {
    pub notes: ByObject<ImageNotes>,
    /// How many EGL images have been made.
    egl_images: u64,
}

pub fn is_paletted(format: u32) -> bool {
    Format::of(format).storage == Storage::Paletted
}

/// The texture or renderbuffer that a call has just acted on.
fn subject<'a>(model: &'a Model, context: &Context, call: &Call) -> Option<&'a Object> {
    let args = call.args();
    for (parameter, class) in [("texture", Class::Texture), ("renderbuffer", Class::Renderbuffer)] {
        if let Some(name) = args.named::<u32>(parameter) {
            return model.find(context.id(), class, name.into());
        }
    }
    let target = bind_target(args.named("target")?);
    if target == GL_RENDERBUFFER {
        return model.object(context.bound(Point::Renderbuffer)?);
    }
    let unit = args.named::<u32>("texunit").map_or(context.active_unit(), |unit| unit.wrapping_sub(GL_TEXTURE0));
    match context.bound(Point::Texture { unit, target }) {
        Some(id) => model.object(id),
        None => model.default_objects(context).find(|object| object.target() == Some(target)),
    }
}

/// The image of an object that an EGL image is made from.
fn shape_at(object: &Object, place: &ImageSource) -> Option<Image> {
    let face =
        if bind_target(place.target) == place.target { 0 } else { place.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X };
    match object.texture() {
        Some(texture) => texture.image(place.level, face).copied(),
        None => object.renderbuffer()?.image,
    }
}

/// The object that an image was made from, if that may still have the same storage.
pub fn source_object<'a>(model: &'a Model, source: &EglImageOrigin) -> Option<&'a Object> {
    let is_sibling = |object: &Object| object.texture().is_some_and(|texture| texture.egl_image.is_some());
    let object = model.object(source.id).filter(|object| !(source.is_respecified.get() && is_sibling(object)))?;
    Some(object).filter(|object| shape_at(object, &source.place) == Some(source.shape))
}

impl Images {
    pub fn bytes(&mut self, model: &Model) -> usize {
        self.notes.bytes(model, |notes| super::bytes_of(notes.parameters.iter().chain(&notes.paletted_uploads)))
    }

    /// The EGL image that an object is, or has its storage from.
    pub fn egl_image_of(&self, object: &Object) -> Option<&EglImage> {
        let handle = object.texture().map(|texture| texture.egl_image).or(object.renderbuffer().map(|it| it.egl_image));
        self.notes.get(object.id()).filter(|_| handle != Some(None))?.egl_image.as_deref()
    }

    /// The objects whose storage this one shares.
    pub fn needs(&self, object: &Object, model: &Model) -> Vec<ObjectId> {
        let original = object.texture().and_then(|texture| texture.view).map(|view| view.original);
        let image = self.egl_image_of(object);
        let source = image.and_then(|image| source_object(model, image.source.as_ref()?));
        let needs = [original, image.map(|image| image.id), source.map(Object::id)];
        needs.into_iter().flatten().filter(|&id| model.object(id).is_some()).collect()
    }

    pub fn after(&mut self, call: &Call, model: &Model) -> Option<()> {
        let acted_on = || subject(model, model.current_context(call.place.thread)?, call);
        if self.egl_images > 0 && call.cmd.is(Traits::GIVES_STORAGE) {
            self.storage_given(acted_on()?, call, model);
        }
        match call.cmd.canonical() {
            Cmd::glTextureView => self.view_made(acted_on()?, call, model)?,
            Cmd::glCompressedTexImage2D if is_paletted(call.arg(2)) => {
                let uploads = &mut self.notes.entry(acted_on()?.id(), model).paletted_uploads;
                uploads.retain(|older| older.as_call().args().slots[..2] != call.args().slots[..2]);
                uploads.push(OwnedCall::new(call));
            }
            cmd if PARAMETER_SETTERS.contains(&cmd) && UNMODELLED_PARAMETERS.contains(&call.arg(1)) => {
                let parameters = &mut self.notes.entry(acted_on()?.id(), model).parameters;
                parameters.retain(|older| older.as_call().arg::<u32>(1) != call.arg::<u32>(1));
                parameters.push(OwnedCall::new(call));
            }
            _ => {}
        }
        Some(())
    }

    fn view_made(&mut self, view: &Object, call: &Call, model: &Model) -> Option<()> {
        let context = model.current_context(call.place.thread)?;
        let parent = model.find(context.id(), Class::Texture, call.arg::<u32>(2).into())?;
        let (target, images) = (parent.target()?, &parent.texture()?.images);
        let own = ViewOriginal { target, base: *images.first()?, levels: images.last()?.level + 1 };
        let inherited = self.notes.get(parent.id()).and_then(|notes| notes.original.clone());
        self.notes.entry(view.id(), model).original = inherited.or(Some(Rc::new(own)));
        Some(())
    }

    fn storage_given(&mut self, object: &Object, call: &Call, model: &Model) {
        if let Some(flag) = self.notes.get_mut(object.id()).and_then(|notes| notes.is_respecified.take()) {
            flag.set(true);
        }
        if call.cmd.family() == Family::EglImageTarget {
            let image = model.egl_image(call.arg(1)).and_then(|image| self.notes.get(image.id())?.egl_image.clone());
            self.notes.entry(object.id(), model).egl_image = image;
        }
    }

    pub fn image_created(&mut self, handle: u64, place: Option<ImageSource>, model: &Model) -> Option<()> {
        let source = place.and_then(|place| {
            let class = if place.target == GL_RENDERBUFFER { Class::Renderbuffer } else { Class::Texture };
            let object = model.find(place.context, class, place.name.into())?;
            let is_respecified = self.notes.entry(object.id(), model).is_respecified.get_or_insert_default().clone();
            Some(EglImageOrigin { id: object.id(), place, shape: shape_at(object, &place)?, is_respecified })
        });
        let id = model.egl_image(handle)?.id();
        self.egl_images += 1;
        self.notes.entry(id, model).egl_image = Some(Rc::new(EglImage { number: self.egl_images, id, handle, source }));
        Some(())
    }
}
