//! The one way in which this crate reaches a driver.

use glreel_gl_api::{Class, Scalar, buffers::Mapping, caps::Caps};
use glreel_state_model::fact::{Fact, Question};
use glreel_state_model::{Model, Object, ObjectId};
use glreel_stream::event::{ContextId, ContextRequest, SurfaceFormat, SurfaceId};

/// The name that the driver knows an object by. The model has only captured names, which are plain numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveName(pub u64);

impl LiveName {
    /// No object, or the default one.
    pub const NONE: Self = Self(0);

    /// The name as a `GLuint`, which holds that of any object but a sync.
    pub fn name(self) -> u32 {
        self.0 as u32
    }
}

/// One of the two colour buffers of a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Back,
    Front,
}

/// A context to make GL calls in. All but the first are glreel's own, so the program never sees their state.
#[derive(Clone, Copy, Debug)]
pub enum WhichContext {
    /// One of the program's contexts that has been current before, on the surfaces that it has.
    Program(ContextId),
    /// A context that shares objects with this one, and keeps its state between runs. It is desktop GL, which can
    /// read most, unless the driver keeps desktop GL and GLES apart.
    Private(ContextId),
    /// A new context that is destroyed afterwards.
    Temporary { request: ContextRequest, share: Option<ContextId> },
    /// A context that shares no objects. It draws to and reads from one side of a surface, if one is given.
    Unshared(Option<(SurfaceId, Side)>),
}

/// How one of the program's contexts stands on the driver.
#[derive(Clone, Copy)]
pub struct ContextStatus<'a> {
    /// What the context can do here, which is known once it has been current.
    pub caps: Option<&'a Caps>,
    /// GL answers no questions while this is so.
    pub is_between_begin_and_end: bool,
    /// Whether a display list is open, which would take in most calls.
    pub is_compiling: bool,
}

/// A window, pbuffer or pixmap, as the driver has it.
pub struct LiveSurface<'a> {
    pub format: SurfaceFormat,
    pub size: [u32; 2],
    /// The context that last had the surface to draw to.
    pub drawn_by: Option<ContextId>,
    /// The side through which depth and stencil are read.
    pub depth_side: Side,
    /// `None` unless the front buffer has contents of its own. An error says why those cannot be read.
    pub front: Option<Result<(), &'static str>>,
    /// The accumulation buffer, which is empty until the program uses it.
    pub accumulation: &'a [[i16; 4]],
}

/// The captured names that stand for one live name.
#[derive(Default)]
pub struct CapturedNames {
    pub present: Vec<u64>,
    /// Those of deleted objects, which go on answering to their live name while they are bound or attached.
    pub deleted: Vec<u64>,
}

/// A question of the model that has just been put to the current context.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    /// The program's context whose names apply.
    pub context: ContextId,
    /// What the current context can do, which may be a context of our own.
    pub caps: &'a Caps,
    pub fact: &'a Fact,
    pub question: &'a Question,
    /// The subject of the fact, unless that is a context.
    pub object: Option<&'a Object>,
}

/// Any set of contexts that has executed the same calls as a model: a replay's, or the captured program's own.
///
/// The provided methods translate between the capture and the driver. Their defaults suit the program's own contexts,
/// where the two are the same.
pub trait LiveContexts {
    /// Runs `work` with a context and its dispatch table current on this thread, and then returns to what was current.
    /// The earlier work of all contexts is visible to `work`. If there is no such context, `work` does not run.
    fn run(&self, context: WhichContext, work: &mut dyn FnMut());

    /// `None` if the driver does not have the context.
    fn context(&self, context: ContextId) -> Option<ContextStatus<'_>>;

    /// `None` if the driver does not have the surface.
    fn surface(&self, surface: SurfaceId) -> Option<LiveSurface<'_>>;

    /// The live `EGLImage` for a captured one.
    fn egl_image(&self, image: u64) -> Option<u64>;

    /// What leads to an object that is deleted but still in use: a name that was kept for a texture or renderbuffer,
    /// or for a buffer, a vertex array of the private context that has it as its element array.
    fn deleted_object(&self, context: ContextId, object: ObjectId) -> Option<LiveName>;

    /// The map that is open on a buffer.
    fn mapping(&self, context: ContextId, buffer: LiveName) -> Option<Mapping>;

    /// Takes note that a buffer was unmapped to be read, and has this map now.
    fn remapped(&self, context: ContextId, buffer: LiveName, mapping: Option<Mapping>);

    /// The address of a map that cannot be ended and made again, as the program has its pointer. It is read with
    /// [`Self::client_memory`]. The private context is current.
    fn fixed_mapping(&self, _buffer: LiveName) -> Option<u64> {
        None
    }

    /// `len` bytes at an offset into the client array that starts at a captured address.
    fn client_memory(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]>;

    /// The live name for a captured one, or `None` if the driver has no such object.
    fn live_name(&self, _context: ContextId, _class: Class, name: u64) -> Option<LiveName> {
        Some(LiveName(name))
    }

    /// The reverse of [`Self::live_name`].
    fn captured_names(&self, _context: ContextId, _class: Class, name: LiveName) -> CapturedNames {
        CapturedNames { present: vec![name.0], deleted: Vec::new() }
    }

    /// The live location or index for a captured one in a program interface, or `None` if the linker removed it.
    fn live_number(&self, _context: ContextId, _program: LiveName, _interface: u32, number: u32) -> Option<u32> {
        Some(number)
    }

    /// Puts the captured bindless handles back into bytes that were read from a buffer at this offset.
    fn bytes_as_captured(&self, _context: ContextId, _buffer: LiveName, _offset: u64, _bytes: &mut [u8]) {}

    /// The first value of a reply as the captured program would have got it, or why that cannot be told.
    fn reply_as_captured(&self, _asked: Asked, _scalar: Scalar, slot: u64) -> Result<u64, &'static str> {
        Ok(slot)
    }
}

impl dyn LiveContexts + '_ {
    /// The result of `work` in a context, or `None` if there is no such context.
    pub fn in_context<T>(&self, context: WhichContext, work: impl FnOnce() -> T) -> Option<T> {
        let (mut work, mut result) = (Some(work), None);
        self.run(context, &mut || result = work.take().map(|work| work()));
        result
    }

    /// The result of `work` in one of the program's contexts, which is told what that context can do. A context that
    /// has never been current gives `None`, since making it so would set its viewport.
    pub fn in_program<T>(&self, context: ContextId, work: impl FnOnce(&Caps) -> T) -> Option<T> {
        let caps = self.context(context)?.caps?;
        self.in_context(WhichContext::Program(context), || work(caps))
    }
}

/// A model together with the live contexts that have had the same records. It lists, reads and asks, and leaves the
/// program's state as it is. An error is the reason why something is unavailable.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub live: &'a dyn LiveContexts,
    pub model: &'a Model,
}

impl<'a> Inspector<'a> {
    pub fn new(live: &'a dyn LiveContexts, model: &'a Model) -> Self {
        Self { live, model }
    }
}
