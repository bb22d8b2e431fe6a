//! What neither the model nor the driver can tell about images.

use std::cell::Cell;
use std::rc::Rc;

use glreel_gl_api::enums::*;
use glreel_gl_api::textures::bind_target;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Image, Model, Object, ObjectId, Owner, Point};
use glreel_stream::event::{Event, ImageSource};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Record};
use rustc_hash::FxHashMap;

/// The storage of a texture that has views, which may outlive it.
pub struct Original {
    pub target: u32,
    pub base: Image,
    pub levels: u32,
}

/// An EGL image, which its siblings may outlive.
pub struct Shared {
    /// In the order of creation.
    pub number: u64,
    pub id: ObjectId,
    pub handle: u64,
    /// `None` for memory from outside GL.
    pub source: Option<Source>,
}

pub struct Source {
    pub id: ObjectId,
    pub place: ImageSource,
    pub shape: Image,
    /// Whether the object has been given storage again since.
    pub is_respecified: Rc<Cell<bool>>,
}

#[derive(Default)]
pub struct Notes {
    /// Of a view.
    pub original: Option<Rc<Original>>,
    /// Of an EGL image, or of the object that took its storage from one.
    pub shared: Option<Rc<Shared>>,
    /// The flag of the images that were made from the present storage.
    lent: Option<Rc<Cell<bool>>>,
    /// The latest call for each parameter that the model lacks.
    pub parameters: Vec<OwnedCall>,
    /// A driver keeps only the decoded texels of these.
    pub paletted_uploads: Vec<OwnedCall>,
}

#[derive(Default)]
pub struct Journal {
    notes: FxHashMap<ObjectId, Notes>,
    /// The size at which the notes on dead objects are next dropped.
    limit: usize,
    egl_images: u64,
    /// Whether each command gives storage, by index. It is filled at the first EGL image.
    gives_storage: Vec<bool>,
}

pub fn is_paletted(format: u32) -> bool {
    (GL_PALETTE4_RGB8_OES..=GL_PALETTE8_RGB5_A1_OES).contains(&format)
}

fn gives_storage(cmd: Cmd) -> bool {
    let name = cmd.name();
    let words = ["TexImage", "TextureImage", "TexStorage", "TextureStorage", "RenderbufferStorage", "EGLImageTarget"];
    words.iter().any(|word| name.contains(word)) && !name.starts_with("glGet") && !name.starts_with("glClear")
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
    let is_default =
        |object: &&Object| (object.owner(), object.target()) == (Owner::Context(context.id()), Some(target));
    match context.bound(Point::Texture { unit, target }) {
        Some(id) => model.object(id),
        None => model.all_objects().find(is_default),
    }
}

fn egl_image(model: &Model, handle: u64) -> Option<&Object> {
    model.all_objects().find(|object| (object.class(), object.name()) == (Class::EglImage, handle))
}

/// The image of an object that an EGL image is made from.
pub fn shape_at(object: &Object, place: &ImageSource) -> Option<Image> {
    let face =
        if bind_target(place.target) == place.target { 0 } else { place.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X };
    match object.texture() {
        Some(texture) => texture.image(place.level, face).copied(),
        None => object.renderbuffer()?.image,
    }
}

impl Journal {
    pub fn get(&self, id: ObjectId) -> Option<&Notes> {
        self.notes.get(&id)
    }

    fn entry(&mut self, id: ObjectId, model: &Model) -> &mut Notes {
        if self.notes.len() >= self.limit {
            self.notes.retain(|&id, _| model.object(id).is_some());
            self.limit = 2 * self.notes.len() + 16;
        }
        self.notes.entry(id).or_default()
    }

    /// After the model has taken the record.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        match record {
            Record::Call(call) if !call.had_no_effect() => _ = self.call(call, model),
            Record::Event(record) => match record.event {
                Event::Snapshot { .. } => *self = Self::default(),
                Event::ImageCreated { image, source } => _ = self.image_created(image, source, model),
                _ => {}
            },
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, model: &Model) -> Option<()> {
        let acted_on = || subject(model, model.current_context(call.place.thread)?, call);
        if self.gives_storage.get(call.cmd.index()) == Some(&true) {
            self.storage_given(acted_on()?, call, model);
        }
        match call.cmd.canonical() {
            Cmd::glTextureView => self.view_made(acted_on()?, call, model)?,
            Cmd::glCompressedTexImage2D if is_paletted(call.arg(2)) => {
                let uploads = &mut self.entry(acted_on()?.id(), model).paletted_uploads;
                uploads.retain(|older| older.as_call().args().slots[..2] != call.args().slots[..2]);
                uploads.push(OwnedCall::new(call));
            }
            Cmd::glTexParameteri
            | Cmd::glTexParameterf
            | Cmd::glTexParameteriv
            | Cmd::glTexParameterfv
            | Cmd::glTexParameterxv
                if matches!(
                    call.arg(1),
                    GL_TEXTURE_CROP_RECT_OES | GL_TEXTURE_ASTC_DECODE_PRECISION_EXT | GL_TEXTURE_COMPARE_FAIL_VALUE_ARB
                ) =>
            {
                let parameters = &mut self.entry(acted_on()?.id(), model).parameters;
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
        let own = Original { target, base: *images.first()?, levels: images.last()?.level + 1 };
        let inherited = self.get(parent.id()).and_then(|notes| notes.original.clone());
        self.entry(view.id(), model).original = inherited.or(Some(Rc::new(own)));
        Some(())
    }

    fn storage_given(&mut self, object: &Object, call: &Call, model: &Model) {
        if let Some(flag) = self.notes.get_mut(&object.id()).and_then(|notes| notes.lent.take()) {
            flag.set(true);
        }
        if call.cmd.name().starts_with("glEGLImageTarget") {
            let shared = egl_image(model, call.arg(1)).and_then(|image| self.get(image.id())?.shared.clone());
            self.entry(object.id(), model).shared = shared;
        }
    }

    fn image_created(&mut self, handle: u64, place: Option<ImageSource>, model: &Model) -> Option<()> {
        if self.gives_storage.is_empty() {
            self.gives_storage = (0..Cmd::COUNT).map(|at| Cmd::from_index(at).is_some_and(gives_storage)).collect();
        }
        let source = place.and_then(|place| {
            let class = if place.target == GL_RENDERBUFFER { Class::Renderbuffer } else { Class::Texture };
            let object = model.find(place.context, class, place.name.into())?;
            let is_respecified = self.entry(object.id(), model).lent.get_or_insert_default().clone();
            Some(Source { id: object.id(), place, shape: shape_at(object, &place)?, is_respecified })
        });
        let id = egl_image(model, handle)?.id();
        self.egl_images += 1;
        self.entry(id, model).shared = Some(Rc::new(Shared { number: self.egl_images, id, handle, source }));
        Some(())
    }
}
