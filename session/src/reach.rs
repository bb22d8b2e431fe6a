//! The objects that a draw can read or write, each under the slot through which it does.

mod samplers;

use glreel_gl_api::enums::{self, *};
use glreel_gl_api::{Class, Cmd, Family, Traits};
use glreel_inspect::lookup;
use glreel_state_model::{Binding, Context, Feedback, Model, Object, Part, Point};
use glreel_stream::Call;

pub use samplers::drop_unsampled;

pub struct Reached<'a> {
    pub slot: String,
    pub point: Point,
    pub object: &'a Object,
    pub part: Part,
}

/// What is kept of a draw once its record has gone.
#[derive(Clone, Copy)]
pub struct Draw {
    pub cmd: Cmd,
    /// The framebuffers that the call names, in place of the bound ones.
    draw_framebuffer: Option<u32>,
    read_framebuffer: Option<u32>,
}

fn slot(point: Point) -> String {
    match point {
        Point::Texture { unit, target } => format!("unit {unit} {}", enums::label(target)),
        Point::Sampler { unit } => format!("unit {unit} sampler"),
        Point::Image { unit } => format!("image unit {unit}"),
        Point::IndexedBuffer { target, index } => format!("{} {index}", enums::label(target)),
        Point::VertexBuffer { index } => format!("vertex buffer {index}"),
        Point::FixedArray { array, unit } => format!("{} {unit}", enums::label(array)),
        Point::Buffer { target: name }
        | Point::AssemblyProgram { target: name }
        | Point::Attachment { attachment: name }
        | Point::Stage { shader_type: name } => enums::label(name),
        Point::VertexArray => "vertex array".to_owned(),
        Point::DrawFramebuffer => "draw framebuffer".to_owned(),
        Point::ReadFramebuffer => "read framebuffer".to_owned(),
        Point::Pipeline => "pipeline".to_owned(),
        Point::TransformFeedback => "transform feedback".to_owned(),
        Point::FragmentShader => "fragment shader".to_owned(),
        _ => "program".to_owned(),
    }
}

impl Draw {
    /// `None` unless the call, which the model has just taken, drew. A primitive is drawn by the call that ends it.
    pub fn of(call: &Call, context: &Context) -> Option<Self> {
        let draws = call.cmd.is(Traits::RENDER) || call.cmd.is(Traits::DISPATCH) || call.cmd == Cmd::glEnd;
        let is_listed = || context.only_compiles() && !call.cmd.is(Traits::NEVER_LISTED);
        (draws && !call.had_no_effect() && !context.is_between_begin_and_end() && !is_listed()).then(|| Self {
            cmd: call.cmd,
            draw_framebuffer: lookup::named_framebuffer(call),
            read_framebuffer: call.args().any(&["readFramebuffer"]),
        })
    }

    /// Whether it runs the bound program, as a clear or blit does not.
    pub fn shades(self) -> bool {
        !matches!(self.cmd.family(), Family::Clear | Family::Blit)
    }

    /// The framebuffer that it draws to, unless that is the default one.
    pub fn framebuffer<'a>(self, model: &'a Model, context: &Context) -> Option<&'a Object> {
        lookup::draw_framebuffer(model, context, self.draw_framebuffer)
    }

    fn uses(self, point: Point, context: &Context) -> bool {
        let (cmd, dispatches, shades) = (self.cmd, self.cmd.is(Traits::DISPATCH), self.shades());
        match point {
            Point::DrawFramebuffer => !dispatches,
            Point::ReadFramebuffer => cmd.family() == Family::Blit || cmd.is(Traits::COPIES),
            Point::VertexArray => self.cmd.is(Traits::DRAW),
            Point::TransformFeedback => shades && !dispatches,
            Point::Buffer { target: GL_DISPATCH_INDIRECT_BUFFER } => dispatches && cmd.is(Traits::INDIRECT),
            Point::Buffer { target: GL_DRAW_INDIRECT_BUFFER } => !dispatches && cmd.is(Traits::INDIRECT),
            Point::Buffer { target: GL_PARAMETER_BUFFER } => cmd.is(Traits::INDIRECT_COUNT),
            Point::Buffer { target: GL_PIXEL_UNPACK_BUFFER } => matches!(self.cmd, Cmd::glDrawPixels | Cmd::glBitmap),
            Point::Pipeline => shades && context.bound(Point::Program).is_none(),
            Point::Buffer { .. } | Point::Renderbuffer | Point::Query { .. } | Point::ConditionalRender => false,
            Point::ActiveProgram => false,
            _ => shades,
        }
    }

    pub fn reach<'a>(self, model: &'a Model, context: &Context) -> Vec<Reached<'a>> {
        let bound = |(point, binding): (Point, Binding)| Some((point, model.object(binding.object)?, binding.part));
        let mut roots: Vec<_> = context.bindings().filter_map(bound).collect();
        for (point, name) in
            [(Point::DrawFramebuffer, self.draw_framebuffer), (Point::ReadFramebuffer, self.read_framebuffer)]
        {
            let Some(name) = name else { continue };
            roots.retain(|root| root.0 != point);
            let named = model.find(context.id(), Class::Framebuffer, name.into());
            roots.extend(named.map(|object| (point, object, Part::Whole)));
        }
        for object in model.default_objects(context) {
            let point = match (object.class(), object.target()) {
                (Class::VertexArray, _) => Point::VertexArray,
                (Class::TransformFeedback, _) => Point::TransformFeedback,
                (Class::Texture, Some(target)) => Point::Texture { unit: 0, target },
                (Class::AssemblyProgram, Some(target)) => Point::AssemblyProgram { target },
                _ => continue,
            };
            roots.extend(context.bound(point).is_none().then_some((point, object, Part::Whole)));
        }
        roots.sort_by_key(|root| root.0);
        let mut all = Vec::new();
        for (point, object, part) in roots.into_iter().filter(|root| self.uses(root.0, context)) {
            all.push(Reached { slot: slot(point), point, object, part });
            // A program's shaders count as they were linked, and idle feedback touches no buffer.
            if object.class() == Class::Program || object.feedback().is_some_and(|state| state != Feedback::Active) {
                continue;
            }
            let held = object.bindings().filter_map(bound).filter(|held| held.0 != Point::ActiveProgram);
            all.extend(held.map(|(inner, object, part)| Reached {
                slot: format!("{} {}", slot(point), slot(inner)),
                point: inner,
                object,
                part,
            }));
        }
        all
    }
}

impl Reached<'_> {
    /// Whether a shader or transform feedback may write it. No shader can without the keyword that declares it.
    pub fn is_stored_to(&self, all: &[Reached]) -> bool {
        let keyword = match (self.point, self.part) {
            (Point::IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, .. }, _) => return true,
            (Point::IndexedBuffer { target: GL_SHADER_STORAGE_BUFFER, .. }, _) => "buffer",
            (Point::IndexedBuffer { target: GL_ATOMIC_COUNTER_BUFFER, .. }, _) => "atomic_uint",
            (_, Part::ImageUnit { access, .. }) if access != GL_READ_ONLY => "image",
            _ => return false,
        };
        let mut sources = all.iter().flat_map(|reached| reached.object.sources());
        sources.any(|source| source.is_none_or(|(_, text)| text.contains(keyword) || text.contains("#include")))
    }
}
