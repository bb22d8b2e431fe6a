//! Leads each event of the window system to the code that replays it.

use glreel_gl_api::{Class, caps::Caps, enums::*};
use glreel_stream::event::{ContextId, Driver, Event, ImageSource};

use super::{Binding, Shortfall, WindowSystem, contexts, surfaces};
use crate::{error::Error, names::Captured};

pub fn apply(system: &mut WindowSystem, event: &Event) -> Result<Shortfall, Error> {
    match *event {
        Event::ContextCreated { context, share, request } => return contexts::create(system, context, share, request),
        Event::ContextDescribed { context, ref driver } => describe_context(system, context, driver),
        Event::ContextDestroyed { context } => {
            if let Some(context) = system.context_mut(context) {
                context.destroyed = true;
                context.group.borrow_mut().retired.extend(context.id.is_own().then(|| context.live.clone()));
            }
            free_destroyed(system);
        }
        Event::SurfaceCreated { surface, width, height, format, .. } => {
            return surfaces::create(system, surface, format, [width, height]);
        }
        Event::SurfaceResized { surface, width, height } => surfaces::resize(system, surface, [width, height])?,
        Event::SurfaceDestroyed { surface } => {
            system.surfaces.entry(surface).and_modify(|surface| surface.destroyed = true);
            free_destroyed(system);
        }
        Event::MakeCurrent { context, draw, read } => {
            system.make_current(context.map(|context| Binding { context, surfaces: [draw, read] }))?;
            free_destroyed(system);
            return Ok(surfaces::lacks_srgb(system));
        }
        Event::Swap { surface, region } => surfaces::swap(system, surface, region),
        Event::SurfaceBound { surface, alpha } => drop(surfaces::copy_to_texture(system, surface, alpha)),
        Event::Waited => system.wait(),
        Event::ImageCreated { image, source } => return Ok(create_image(system, image, source)),
        Event::ImageDestroyed { image } => drop(system.images.remove(&image)),
        _ => {}
    }
    Ok(None)
}

fn describe_context(system: &mut WindowSystem, id: ContextId, driver: &Driver) {
    let Some(context) = system.context_mut(id) else { return };
    let extensions = driver.extensions.split_whitespace().map(str::to_owned).collect();
    context.state.captured_caps = Caps { extensions, ..Caps::from_version(&driver.version) };
    let missing: Vec<_> = context.state.missing_extensions().map(str::to_owned).collect();
    system.missing_extensions.extend(missing);
}

fn create_image(system: &mut WindowSystem, image: u64, source: Option<ImageSource>) -> Shortfall {
    let live = source.and_then(|source| {
        let context = system.context(source.context)?;
        let class = if source.target == GL_RENDERBUFFER { Class::Renderbuffer } else { Class::Texture };
        system.device.display.image(&context.live, &source, context.find(class, Captured(source.name.into()))?.name())
    });
    let failed = source.is_some() && live.is_none();
    system.images.insert(image, live);
    failed.then(|| "the driver cannot make this EGL image".to_owned())
}

/// Frees what the program has destroyed, once no thread has it current.
fn free_destroyed(system: &mut WindowSystem) {
    let threads = &system.threads;
    system.contexts.retain(|&id, context| !context.destroyed || threads.values().any(|binding| binding.context == id));
    let bindings = || threads.values().chain(&system.bound);
    system
        .surfaces
        .retain(|&id, surface| !surface.destroyed || bindings().any(|binding| binding.surfaces.contains(&Some(id))));
}
