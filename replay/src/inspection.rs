//! Lets the replayed contexts be inspected, by translating between the capture's terms and this driver's.

pub(crate) mod deleted;

use glreel_gl_api::{Class, Cmd, Family, Scalar, buffers::Mapping, dispatch::GL, enums::*};
use glreel_inspect::{Asked, CapturedNames, ContextStatus, LiveContexts, LiveName, LiveSurface, WhichContext};
use glreel_state_model::ObjectId;
use glreel_state_model::fact::{Argument, Knowledge, Value};
use glreel_stream::event::{ContextId, SurfaceId};

use crate::Replayer;
use crate::names::{Captured, Live, keeps_its_number};
use crate::window_system::{DRAW, READ, WindowSystem};

fn run_in(system: &WindowSystem, context: WhichContext, work: &mut dyn FnMut()) -> Option<()> {
    match context {
        WhichContext::Program(id) => system.in_context(system.context(id)?, work),
        WhichContext::Private(id) => system.in_share_group(system.context(id)?, work),
        WhichContext::Temporary { request, share } => {
            let share = if let Some(id) = share { Some(&*system.context(id)?.live) } else { None };
            system.with_context(&system.device.display.context(&request, share)?, [None; 2], work)
        }
        WhichContext::Unshared(None) => system.in_private_context([None; 2], work),
        WhichContext::Unshared(Some((id, side))) => {
            system.in_private_context([Some(system.surfaces.get(&id)?.pbuffer(side)); 2], work)
        }
    }
}

/// The colour buffer that the program would be told is selected in a role: [`DRAW`] or [`READ`].
fn selected_buffer(system: &WindowSystem, asked: Asked, role: usize, selected: u64) -> Result<u64, &'static str> {
    let apart = role == READ && asked.caps.read_framebuffer();
    let binding = if apart { GL_READ_FRAMEBUFFER_BINDING } else { GL_DRAW_FRAMEBUFFER_BINDING };
    if asked.caps.framebuffers() && GL.integer(binding) != 0 {
        return Ok(selected);
    }
    let surface = system.surfaces_of(asked.context)[role].ok_or("its context has no surface")?;
    // A pbuffer starts with its only buffer selected, which stands for the back one unless the program chose it.
    let chosen = asked.fact.knowledge == Knowledge::Recorded(Value::Enums(vec![GL_FRONT]));
    let is_back = surface.format.double_buffered && !system.keeps_front && !chosen;
    Ok(if is_back && selected == u64::from(GL_FRONT) { GL_BACK.into() } else { selected })
}

impl LiveContexts for Replayer {
    fn run(&self, context: WhichContext, work: &mut dyn FnMut()) {
        self.catch_up();
        run_in(&self.executor.system, context, work);
    }

    fn context(&self, context: ContextId) -> Option<ContextStatus<'_>> {
        let state = &self.executor.system.context(context)?.state;
        Some(ContextStatus {
            caps: (!state.routes.is_empty()).then_some(&state.caps),
            is_between_begin_and_end: state.primitives.inside,
            is_compiling: state.primitives.is_compiling(),
        })
    }

    fn surface(&self, surface: SurfaceId) -> Option<LiveSurface<'_>> {
        let surface = self.executor.system.surfaces.get(&surface)?;
        let behind = "primitives were drawn to the front and back buffers at once, and reached only the back";
        Some(LiveSurface {
            format: surface.format,
            size: surface.size(),
            drawn_by: surface.drawn_by,
            depth_side: surface.depth_side,
            front: surface.front.as_ref().map(|_| if surface.front_is_behind { Err(behind) } else { Ok(()) }),
            accumulation: &surface.accumulation,
        })
    }

    fn egl_image(&self, image: u64) -> Option<u64> {
        self.executor.system.image(image).flatten()
    }

    fn deleted_object(&self, context: ContextId, object: ObjectId) -> Option<LiveName> {
        self.executor.system.context(context)?.group.borrow().held.get(&object).map(|(_, live)| LiveName(live.slot()))
    }

    fn mapping(&self, context: ContextId, buffer: LiveName) -> Option<Mapping> {
        self.executor.system.context(context)?.group.borrow().maps.get(&Live::from_driver(buffer.0)).copied()
    }

    fn remapped(&self, context: ContextId, buffer: LiveName, mapping: Option<Mapping>) {
        let Some(context) = self.executor.system.context(context) else { return };
        let (maps, buffer) = (&mut context.group.borrow_mut().maps, Live::from_driver(buffer.0));
        maps.remove(&buffer);
        maps.extend(mapping.map(|mapping| (buffer, mapping)));
    }

    fn client_memory(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]> {
        self.executor.client_memory.read(array, offset, len)
    }

    fn live_name(&self, context: ContextId, class: Class, name: u64) -> Option<LiveName> {
        self.executor.system.context(context)?.find(class, Captured(name)).map(|live| LiveName(live.slot()))
    }

    fn captured_names(&self, context: ContextId, class: Class, name: LiveName) -> CapturedNames {
        if keeps_its_number(class) {
            return CapturedNames { present: vec![name.0], deleted: Vec::new() };
        }
        let Some(context) = self.executor.system.context(context) else { return CapturedNames::default() };
        let (group, live) = (context.group.borrow(), Live::from_driver(name.0));
        let tables = [&context.state.names, &group.names];
        CapturedNames {
            present: tables.iter().flat_map(|names| names.known_as(class, live)).map(|name| name.0).collect(),
            deleted: tables.iter().flat_map(|names| names.deleted_as(class, live)).map(|name| name.0).collect(),
        }
    }

    fn live_number(&self, context: ContextId, program: LiveName, interface: u32, number: u32) -> Option<u32> {
        let group = self.executor.system.context(context)?.group.borrow();
        group.programs.live_number(Live::from_driver(program.0), interface, number)
    }

    fn bytes_as_captured(&self, context: ContextId, buffer: LiveName, offset: u64, bytes: &mut [u8]) {
        if let Some(context) = self.executor.system.context(context) {
            context.group.borrow().handles.as_captured(Live::from_driver(buffer.0), offset, bytes);
        }
    }

    fn reply_as_captured(&self, asked: Asked, scalar: Scalar, slot: u64) -> Result<u64, &'static str> {
        let context = self.executor.system.context(asked.context).ok_or("its context did not replay")?;
        let is_unreserved = asked.object.is_some_and(|object| keeps_its_number(object.class()));
        let pname = if let Some(&Argument::Number(pname)) = asked.question.arguments.last() { pname } else { GL_NONE };
        match (asked.question.getter.canonical(), pname) {
            _ if is_unreserved && slot == 0 && asked.question.getter.family() == Family::Is => {
                Err("replay does not reserve such names before they are used")
            }
            (Cmd::glGetIntegerv, GL_LIST_INDEX | GL_LIST_MODE) if context.state.lists.is_split() => {
                Err("the driver compiles this display list in pieces")
            }
            (Cmd::glGetUniformSubroutineuiv, _) if context.group.borrow().programs.any_moved() => {
                Err("this driver's linker numbers subroutines differently")
            }
            (_, GL_BUFFER_MAP_POINTER) if scalar == Scalar::Address && slot != 0 => {
                Err("replay maps the buffer at another address")
            }
            _ if scalar == Scalar::Address => Ok(self.executor.client_memory.captured_address(slot).unwrap_or(slot)),
            (Cmd::glGetIntegerv, GL_DRAW_BUFFER | GL_DRAW_BUFFER0..=GL_DRAW_BUFFER15) => {
                selected_buffer(&self.executor.system, asked, DRAW, slot)
            }
            (Cmd::glGetIntegerv, GL_READ_BUFFER) => selected_buffer(&self.executor.system, asked, READ, slot),
            _ => Ok(slot),
        }
    }
}
