//! Opens the window and its GL context, and runs the event loop. Every system library is loaded at run time.

use std::num::NonZeroU32;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use egui_glow::EguiGlow;
use glreel_os::console::WINDOW_NEEDS;
use glreel_session::view::{Client, Options, Overview, Update};
use glreel_session::{Capture, Stop};
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext};
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin::{display::GetGlDisplay, prelude::*};
use glutin_winit::{DisplayBuilder, GlWindow};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowId};
use winit::{application::ApplicationHandler, dpi::LogicalSize};

use crate::app::App;

const SIZE: LogicalSize<f64> = LogicalSize::new(1500.0, 900.0);

/// The fields are in the order in which they must be dropped.
struct OpenWindow {
    egui: EguiGlow,
    surface: Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    window: Window,
}

impl OpenWindow {
    fn open(events: &ActiveEventLoop, repaint_timer: EventLoopProxy<Instant>) -> Result<Self> {
        let mut size = SIZE;
        if let Some(monitor) = events.primary_monitor().or_else(|| events.available_monitors().next()) {
            let room: LogicalSize<f64> = monitor.size().to_logical(monitor.scale_factor());
            size = LogicalSize::new(size.width.min(room.width), size.height.min(room.height));
        }
        let attributes = Window::default_attributes().with_title("glreel").with_inner_size(size);
        let template = ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(events, template, |configs| {
                let plainest = configs.min_by_key(|config| (config.alpha_size(), config.num_samples()));
                plainest.expect("the driver has no format for a window")
            })
            .map_err(|error| anyhow!("the driver does not work on it ({error})"))?;
        let (window, display) = (window.context("it made no window")?, config.display());
        // WGL takes a context's pixel format from its window.
        let native = window.window_handle()?.as_raw();
        let context_for = |api| {
            let attributes = ContextAttributesBuilder::new().with_context_api(api).build(Some(native));
            // SAFETY: the window outlives the context.
            unsafe { display.create_context(&config, &attributes) }
        };
        let context = context_for(ContextApi::OpenGl(None)).or_else(|_| context_for(ContextApi::Gles(None)))?;
        let attributes = window.build_surface_attributes(Default::default())?;
        // SAFETY: the window outlives the surface.
        let surface = unsafe { display.create_window_surface(&config, &attributes) }?;
        let context = context.make_current(&surface)?;
        // Without vsync the window merely paints more often than it needs to.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        // SAFETY: the context is current.
        let gl = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        // Dithering would change the pixels that are shown.
        let egui = EguiGlow::new(events, Arc::new(gl), None, Some(window.scale_factor() as f32), false);
        crate::panels::set_style(&egui.egui_ctx);
        egui.egui_ctx.set_request_repaint_callback(move |request| {
            Instant::now().checked_add(request.delay).map(|time| repaint_timer.send_event(time));
        });
        Ok(Self { egui, surface, context, window })
    }

    fn paint(&mut self, app: &mut App, client: &Client) -> Result<()> {
        self.egui.run(&self.window, |ui| app.show(ui, client));
        self.egui.painter.clear(self.window.inner_size().into(), [0.0, 0.0, 0.0, 1.0]);
        self.egui.paint(&self.window);
        self.surface.swap_buffers(&self.context).context("the window cannot be painted")
    }
}

impl Drop for OpenWindow {
    fn drop(&mut self) {
        self.egui.destroy();
    }
}

struct EventHandler {
    app: App,
    client: Client,
    updates: Receiver<Update>,
    /// Takes the time at which to paint.
    repaint_timer: EventLoopProxy<Instant>,
    open: Option<OpenWindow>,
    title: String,
    result: Result<()>,
}

/// winit and its kin panic where a system library is missing, with a message that names it.
fn opening<T>(open: impl FnOnce() -> Result<T>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(open));
    panic::set_hook(hook);
    let error = match result {
        Ok(Ok(opened)) => return Ok(opened),
        Ok(Err(error)) => format!("{error:#}"),
        Err(panic) => panic.downcast::<String>().map_or_else(|_| "a library is missing".to_owned(), |text| *text),
    };
    // winit puts the place in its own source before the cause.
    let cause = error.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*error, |(_, rest)| rest);
    let cause = cause.trim_end_matches('.');
    Err(anyhow!(
        "cannot open a window: {cause}; it needs {WINDOW_NEEDS}. `glreel dump` writes the images with no display"
    ))
}

impl EventHandler {
    fn fail(&mut self, events: &ActiveEventLoop, error: anyhow::Error) {
        self.result = Err(error);
        events.exit();
    }
}

impl ApplicationHandler<Instant> for EventHandler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match opening(|| OpenWindow::open(events, self.repaint_timer.clone())) {
            Ok(open) => self.open = Some(open),
            Err(error) => self.fail(events, error),
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(open)) = (cause, &self.open) {
            events.set_control_flow(ControlFlow::Wait);
            open.window.request_redraw();
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, time: Instant) {
        if !matches!(events.control_flow(), ControlFlow::WaitUntil(sooner) if sooner < time) {
            events.set_control_flow(ControlFlow::WaitUntil(time));
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::Destroyed => return events.exit(),
            WindowEvent::CloseRequested => {
                self.app.ask_to_close();
                open.window.request_redraw();
            }
            WindowEvent::Resized(_) => open.window.resize_surface(&open.surface, &open.context),
            WindowEvent::RedrawRequested => {
                self.updates.try_iter().for_each(|update| self.app.take(update, &open.egui.egui_ctx));
                let painted = open.paint(&mut self.app, &self.client);
                // The title is set after painting, so that it names what is on the screen.
                if let title = self.app.title()
                    && title != self.title
                {
                    open.window.set_title(&title);
                    self.title = title;
                }
                return match painted {
                    Ok(()) if self.app.is_closing() => events.exit(),
                    Ok(()) => {}
                    Err(error) => self.fail(events, error),
                };
            }
            _ => {}
        }
        if open.egui.on_window_event(&open.window, &event).repaint {
            open.window.request_redraw();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}

/// Opens the window at `stop`, or else at the end of the last frame, and returns when it is closed.
pub fn run(capture: &Capture, stop: Option<Stop>, options: Options) -> Result<()> {
    let overview = Overview::of(capture, stop)?;
    let events = opening(|| Ok(EventLoop::with_user_event().build()?))?;
    let ((queue, updates), repaint_timer, waker) = (channel(), events.create_proxy(), events.create_proxy());
    // Sending fails only once the window has closed.
    let deliver = move |update| _ = (queue.send(update), waker.send_event(Instant::now()));
    let client = Client::start(capture, options, Arc::new(deliver))?;
    let app = App::new(overview, &client);
    let mut handler =
        EventHandler { app, client, updates, repaint_timer, open: None, title: String::new(), result: Ok(()) };
    events.run_app(&mut handler)?;
    handler.result
}
