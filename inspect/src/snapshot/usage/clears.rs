//! Finds the buffers of surfaces that are cleared whole before anything can see them. Most frames start so, and the
//! picture of the frame before would otherwise be most of their cut.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Meaning, Traits};
use glreel_pixels::Aspect;
use glreel_state_model::fact::Item;
use glreel_state_model::{Context, Model, Point};
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::{Call, Record};
use rustc_hash::FxHashSet;

/// Each aspect with its bit, and the write mask that can keep a clear from reaching all of that aspect.
const ASPECTS: [(Aspect, u32, u32); 3] = [
    (Aspect::Color, GL_COLOR_BUFFER_BIT, GL_COLOR_WRITEMASK),
    (Aspect::Depth, GL_DEPTH_BUFFER_BIT, GL_DEPTH_WRITEMASK),
    (Aspect::Stencil, GL_STENCIL_BUFFER_BIT, GL_STENCIL_WRITEMASK),
];
/// The settings that can do the same to any aspect.
const LIMITS: [u32; 3] = [GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD, GL_RENDER_MODE];

pub struct Clears {
    pub cleared: Vec<(SurfaceId, Aspect)>,
    seen: FxHashSet<SurfaceId>,
    uses_front: bool,
}

impl Clears {
    pub fn new(uses_front: bool) -> Self {
        Self { cleared: Vec::new(), seen: FxHashSet::default(), uses_front }
    }

    fn clear(&mut self, surface: SurfaceId, mask: u32, context: &Context) {
        let settings = context.settings_facts();
        let changed = || settings.iter().filter(|fact| !fact.is_initial && fact.key.item == Item::Whole);
        let is_changed = |pname| changed().any(|fact| fact.key.pname() == Some(pname));
        if LIMITS.into_iter().any(is_changed) || context.bound(Point::ConditionalRender).is_some() {
            return;
        }
        let draws_nowhere = context
            .default_framebuffer()
            .draw_buffers
            .as_ref()
            .is_some_and(|buffers| buffers.first().is_none_or(|&buffer| buffer == GL_NONE));
        for (aspect, bit, write_mask) in ASPECTS {
            let misses_back = aspect == Aspect::Color && (self.uses_front || draws_nowhere);
            if mask & bit != 0 && !misses_back && !is_changed(write_mask) && !self.cleared.contains(&(surface, aspect))
            {
                self.cleared.push((surface, aspect));
            }
        }
    }

    fn call(&mut self, call: &Call, context: &Context) {
        let [draw, read] = [context.draw_surface(), context.read_surface()];
        if [draw, read].into_iter().flatten().all(|surface| self.seen.contains(&surface)) {
            return;
        }
        let [draws_to_surface, reads_surface] =
            [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| context.bound(point).is_none());
        let names_framebuffer =
            || call.cmd.info().params.iter().any(|param| param.meaning == Meaning::Name(Class::Framebuffer));
        if call.cmd == Cmd::glClear {
            let runs = draws_to_surface
                && call.error == 0
                && context.open_list().is_none()
                && !context.is_between_begin_and_end();
            if let Some(surface) = draw.filter(|surface| runs && !self.seen.contains(surface)) {
                self.clear(surface, call.arg(0), context);
            }
        } else if call.place.ends_frame
            || call.cmd.is(Traits::READS_FRAMEBUFFER) && reads_surface
            || call.cmd.is(Traits::RENDER) && (draws_to_surface || names_framebuffer())
        {
            self.seen.extend([draw, read].into_iter().flatten());
        }
    }

    /// Takes a record that the model is about to take.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        match (record, model.current_context(record.place().thread)) {
            (Record::Call(call), Some(context)) => self.call(call, context),
            (Record::Event(record), _) => {
                if let Event::Swap { surface, .. } | Event::SurfaceBound { surface, .. } = record.event {
                    self.seen.insert(surface);
                }
            }
            _ => {}
        }
    }
}
