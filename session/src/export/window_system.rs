//! Contexts, surfaces and images. The program has one thread, which takes the context of each captured thread in turn.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::Context;
use glreel_stream::event::{ContextId, ContextRequest, Event, ImageSource, Profile, SurfaceFormat, SurfaceId};
use glreel_stream::{EventRecord, Record};
use rustc_hash::FxHashMap;

use super::{Exporter, objects::Key, problems::Skip};

/// What a captured thread has made current.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Binding {
    context: ContextId,
    surfaces: [Option<SurfaceId>; 2],
}

#[derive(Default)]
pub struct WindowSystem {
    threads: FxHashMap<u32, Binding>,
    /// What the program has current.
    bound: Option<Binding>,
    /// The value that the runtime's `context_is_busy` has.
    is_busy: bool,
    formats: FxHashMap<SurfaceId, SurfaceFormat>,
    /// These have been destroyed, and live on while some thread has them current.
    destroyed_contexts: Vec<ContextId>,
    destroyed_surfaces: Vec<SurfaceId>,
    offered: FxHashMap<(ContextId, Cmd), bool>,
}

impl WindowSystem {
    pub fn format(&self, surface: SurfaceId) -> Option<SurfaceFormat> {
        self.formats.get(&surface).copied()
    }
}

/// The designated initialisers of the fields that are not zero.
fn fields(numbers: &[(&str, u32)], flags: &[(&str, bool)]) -> String {
    let numbers =
        numbers.iter().filter(|field| field.1 != 0).map(|(name, value)| format!(".{name} = {}", *value as i32));
    let flags = flags.iter().filter(|field| field.1).map(|(name, _)| format!(".{name} = true"));
    numbers.chain(flags).collect::<Vec<_>>().join(", ")
}

fn request_literal(request: ContextRequest) -> String {
    let ContextRequest { profile, major, minor, forward_compatible, robust, .. } = request;
    let profile = match profile {
        Profile::Compatibility => "COMPATIBILITY",
        Profile::Core => "CORE",
        Profile::Es => "GLES",
    };
    let flags = [("forward_compatible", forward_compatible), ("robust", robust)];
    format!(
        "(struct request){{.profile = {profile}, {}}}",
        fields(&[("major", major.max(1)), ("minor", minor)], &flags)
    )
}

fn format_literal(format: SurfaceFormat) -> String {
    let SurfaceFormat { red, green, blue, alpha, depth, stencil, accumulation, samples, float, srgb, .. } = format;
    let colors = [("red", red.max(1)), ("green", green), ("blue", blue), ("alpha", alpha)];
    let others = [("depth", depth), ("stencil", stencil), ("accumulation", accumulation), ("samples", samples)];
    let flags = [("floating", float), ("srgb", srgb), ("double_buffered", format.double_buffered)];
    format!("(struct format){{{}}}", fields(&[colors, others].concat(), &flags))
}

impl Exporter<'_> {
    /// Whether a primitive or a display list is open in the program, and would take the runtime's own calls.
    pub(super) fn is_busy(&self, context: &Context) -> bool {
        context.is_between_begin_and_end() || context.open_list().is_some() && !self.lists.is_between_pieces()
    }

    /// Lets the runtime know whether it may make calls in the current context. Few statements need it to know.
    pub(super) fn tell_if_busy(&mut self) {
        let context = self.windows.bound.and_then(|binding| self.model.context(binding.context));
        let is_busy = context.is_some_and(|context| self.is_busy(context));
        if std::mem::replace(&mut self.windows.is_busy, is_busy) != is_busy {
            self.source.line(format!("context_is_busy = {is_busy};"));
        }
    }

    /// Writes a statement for which the runtime makes calls of its own.
    pub(super) fn runtime(&mut self, statement: impl AsRef<str>) {
        self.tell_if_busy();
        self.source.line(statement);
    }

    /// Whether the captured driver had a command, as far as is known.
    pub(super) fn offers(&mut self, cmd: Cmd) -> Result<bool, Skip> {
        let context = self.context()?;
        if let Some(&known) = self.windows.offered.get(&(context.id(), cmd)) {
            return Ok(known);
        }
        let (id, caps) = (context.id(), context.caps());
        let is_offered = caps.extensions.is_empty() || caps.spelling(cmd).is_some();
        self.windows.offered.insert((id, cmd), is_offered);
        Ok(is_offered)
    }

    /// A thread with no context makes no GL call, so the present one may as well stay.
    pub(super) fn follow_thread(&mut self) {
        if let Some(&binding) = self.windows.threads.get(&self.place.thread) {
            self.bind(Some(binding));
        }
    }

    fn bind(&mut self, binding: Option<Binding>) {
        if binding != self.windows.bound {
            let context = binding.map_or(0, |binding| binding.context.0);
            let [draw, read] = binding.map_or([0; 2], |it| it.surfaces.map(|surface| surface.map_or(0, |id| id.0)));
            let thread = self.place.thread;
            self.runtime(format!("make_current({context}, {draw}, {read}); /* On thread {thread}. */"));
            (self.windows.bound, self.windows.is_busy) = (binding, false);
        }
    }

    fn make_current(&mut self, binding: Option<Binding>) {
        let (context, thread) = (binding.map(|binding| binding.context), self.place.thread);
        // A thread may end without releasing its context.
        self.windows.threads.retain(|&other, held| other != thread && Some(held.context) != context);
        self.windows.threads.extend(binding.map(|binding| (thread, binding)));
        self.bind(binding);
    }

    fn free_destroyed(&mut self) {
        let WindowSystem { threads, bound, destroyed_contexts, destroyed_surfaces, .. } = &mut self.windows;
        let held = || threads.values().chain(&*bound);
        let contexts = destroyed_contexts.extract_if(.., |id| held().all(|it| it.context != *id));
        let mut statements: Vec<_> = contexts.map(|id| format!("destroy_context({});", id.0)).collect();
        let surfaces = destroyed_surfaces.extract_if(.., |id| held().all(|it| !it.surfaces.contains(&Some(*id))));
        statements.extend(surfaces.map(|id| format!("destroy_surface({});", id.0)));
        statements.iter().for_each(|statement| self.source.line(statement));
    }

    pub(super) fn event(&mut self, record: &EventRecord) -> Result<(), Skip> {
        match record.event {
            Event::ContextCreated { context, share, request } => {
                let share = share.map_or(0, |share| share.0);
                self.source.line(format!("create_context({}, {share}, {});", context.0, request_literal(request)));
            }
            // Mesa crashes when it frees some kinds of shader code whose maker is gone, so a cut's contexts stay.
            Event::ContextDestroyed { context } if !context.is_own() => self.windows.destroyed_contexts.push(context),
            Event::SurfaceCreated { surface, width, height, format, .. } => {
                self.windows.formats.insert(surface, format);
                let (width, height, format) = (width as i32, height as i32, format_literal(format));
                self.runtime(format!("create_surface({}, {width}, {height}, {format});", surface.0));
            }
            Event::SurfaceResized { surface, width, height } => {
                self.runtime(format!("resize_surface({}, {}, {});", surface.0, width as i32, height as i32))
            }
            Event::SurfaceDestroyed { surface } => self.windows.destroyed_surfaces.push(surface),
            Event::MakeCurrent { context, draw, read } => {
                self.make_current(context.map(|context| Binding { context, surfaces: [draw, read] }))
            }
            Event::Swap { surface, region: None } => self.runtime(format!("swap_buffers({});", surface.0)),
            Event::Swap { surface, region: Some([x, y, width, height]) } => {
                self.runtime(format!("swap_region({}, {x}, {y}, {width}, {height});", surface.0))
            }
            Event::SurfaceBound { surface, alpha } => {
                self.runtime(format!("bind_surface_as_texture({}, {alpha});", surface.0))
            }
            Event::Waited => self.runtime("wait_for_gpu();"),
            Event::ImageCreated { image, source } => self.create_image(record, image, source),
            Event::ImageDestroyed { image } => {
                if let Some(variable) = self.objects.get(Key::of_image(image)) {
                    let variable = self.source.mention(variable);
                    self.source.line(format!("destroy_image({variable});"));
                }
                self.objects.forget(Key::of_image(image));
            }
            Event::Linked { linked, ref resources, .. } => self.programs.next_link = Some((linked, resources.clone())),
            Event::Snapshot { .. } => {
                self.runtime("destroy_everything();");
                (self.windows, self.objects, self.programs, self.lists, self.pinned) = Default::default();
            }
            Event::Escaped { ref function, ref binding, repaired: false, .. } => {
                self.report(function, &format!("a call that sets {binding} escaped the capture before it"))
            }
            Event::Gap { ref function, ref reason, .. } | Event::Inherited { ref function, ref reason, .. } => {
                self.report(function, reason)
            }
            _ => {}
        }
        self.free_destroyed();
        Ok(())
    }

    /// An image from outside GL gets no variable, and the call that uses it tells.
    fn create_image(&mut self, record: &EventRecord, image: u64, source: Option<ImageSource>) {
        self.objects.forget(Key::of_image(image));
        let Some(ImageSource { context, target, name, level, layer }) = source else { return };
        let class = if target == GL_RENDERBUFFER { Class::Renderbuffer } else { Class::Texture };
        let object = self.model.context(context).and_then(|context| self.objects.find(context, class, name.into()));
        let Some(object) = object.map(|object| self.source.mention(object)) else {
            let function = record.function.as_deref().unwrap_or("the window system");
            return self.report(function, &format!("it names a {} that no recorded call made", class.noun()));
        };
        let (variable, target) =
            (self.declare(Key::of_image(image), Class::EglImage, Some(self.record)), self.source.enumerant(target));
        let (context, level, layer) = (context.0, level as i32, layer as i32);
        self.source.line(format!("{variable} = create_image({context}, {target}, {object}, {level}, {layer});"));
    }

    /// Follows the record that ends a frame.
    pub(super) fn save_picture(&mut self, record: &Record) {
        let frame = self.place.frame;
        self.runtime(match record {
            Record::Event(EventRecord { event: Event::Swap { surface, region }, .. }) => {
                format!("save_surface({frame}, {}, {});", surface.0, if region.is_some() { "FRONT" } else { "BACK" })
            }
            Record::Call(call) if call.cmd.position("format").is_some() => format!("save_read_framebuffer({frame});"),
            _ => format!("save_draw_framebuffer({frame});"),
        });
    }
}
