//! A viewer on an Xvfb of its own.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use image::RgbImage;
use tempfile::TempDir;

use crate::support::command::{guarded, run};
use crate::support::xvfb::Xvfb;
use crate::support::{Capture, glreel, new_folder};

const SCREEN: [u32; 2] = [1000, 600];
/// A point of the image.
pub const MIDDLE: [u32; 2] = [500, 420];
/// Where the call list ends, and where the panel on the right begins.
const LEFT: u32 = 280;
const RIGHT: u32 = 720;
const PATIENCE: Duration = Duration::from_secs(90);

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
pub const YELLOW: [u8; 3] = [255, 255, 0];
pub const MAGENTA: [u8; 3] = [255, 0, 255];

pub struct Window {
    pub viewer: Child,
    server: Xvfb,
    /// The viewer works here, and the server keeps its screen here.
    pub folder: TempDir,
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "the window never showed {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

impl Window {
    pub fn open(capture: &Capture) -> Self {
        Self::of(glreel("view").arg(capture.path()))
    }

    pub fn of(view: &mut Command) -> Self {
        let (folder, screen) = (new_folder(), format!("{}x{}x24", SCREEN[0], SCREEN[1]));
        let server = Xvfb::with(["-screen", "0", &screen, "-fbdir", folder.path().to_str().unwrap()]);
        view.env("DISPLAY", &server.display).env("WINIT_X11_SCALE_FACTOR", "1");
        let window = Self { viewer: view.current_dir(folder.path()).spawn().unwrap(), server, folder };
        // There is no window manager to give it the keyboard.
        run(&mut window.xdotool("search --sync --onlyvisible --name glreel windowfocus --sync")).expect_status(0);
        window
    }

    fn xdotool(&self, words: &str) -> Command {
        let mut command = guarded("xdotool");
        command.args(words.split(' ')).env("DISPLAY", &self.server.display);
        command
    }

    pub fn press(&self, key: &str) {
        run(&mut self.xdotool(&format!("key {key}"))).expect_status(0);
    }

    pub fn type_in(&self, text: &str) {
        run(self.xdotool("type").arg(text)).expect_status(0);
    }

    /// The pointer then leaves, as the server paints it into the screen.
    pub fn click(&self, [x, y]: [u32; 2]) {
        run(&mut self.xdotool(&format!("mousemove {x} {y} click 1 sleep 0.3 mousemove 0 0"))).expect_status(0);
    }

    /// The file is in XWD's format, which ends with the pixels.
    pub fn screen(&self) -> RgbImage {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = &file[file.len() - (4 * SCREEN[0] * SCREEN[1]) as usize..];
        let rgb = pixels.as_chunks().0.iter().flat_map(|&[blue, green, red, _]| [red, green, blue]);
        RgbImage::from_vec(SCREEN[0], SCREEN[1], rgb.collect()).unwrap()
    }

    #[track_caller]
    pub fn expect_title(&self, title: &str) {
        wait_for(title, || self.title().starts_with(title).then_some(()));
    }

    pub fn title(&self) -> String {
        run(&mut self.xdotool("getwindowfocus getwindowname")).stdout
    }

    /// Until the search has the keyboard, which its light border shows, keys are taken for commands.
    pub fn search(&self, keys: &str) {
        let has_keyboard = || {
            let screen = self.screen();
            (30..60).any(|y| (LEFT - 50..LEFT - 30).all(|x| screen[(x, y)][2] > 200))
        };
        self.press("slash");
        wait_for("the search", || has_keyboard().then_some(()));
        self.press(&format!("{keys} Return"));
        wait_for("the end of the search", || (!has_keyboard()).then_some(()));
    }

    #[track_caller]
    pub fn expect(&self, title: &str, color: [u8; 3]) {
        self.expect_title(title);
        wait_for(&format!("{color:?} as {title}"), || (self.screen()[MIDDLE.into()].0 == color).then_some(()));
        // An edit's picture comes while the window is still busy, and its title may be the same as the one before.
        self.expect_title(title);
    }

    /// Waits for a pixel in the middle of the window to pass a test.
    #[track_caller]
    pub fn expect_in_view(&self, what: &str, passes: impl Fn([u8; 3]) -> bool) {
        let is_in_view = |x, y| (LEFT..RIGHT).contains(&x) && y > MIDDLE[1] - 200;
        wait_for(what, || {
            self.screen().enumerate_pixels().any(|(x, y, it)| is_in_view(x, y) && passes(it.0)).then_some(())
        });
    }

    /// The links of the panel on the right, from the top. They are the only light blue text.
    pub fn links(&self) -> Vec<[u32; 2]> {
        let is_link = |&(_, [red, green, blue]): &(_, [u8; 3])| blue > 200 && green > 120 && red < 110;
        self.panel().into_iter().filter(is_link).map(|(place, _)| place).collect()
    }

    /// Whether the panel on the right has a pixel that passes a test.
    pub fn has_in_panel(&self, passes: impl Fn([u8; 3]) -> bool) -> bool {
        self.panel().into_iter().any(|(_, color)| passes(color))
    }

    /// An editor in the panel on the right has a light border while it has the keyboard.
    pub fn is_editing(&self) -> bool {
        let screen = self.screen();
        (60..SCREEN[1]).any(|y| (RIGHT + 60..RIGHT + 200).all(|x| screen[(x, y)][2] > 200))
    }

    /// The pixels of the panel on the right, from the top.
    fn panel(&self) -> Vec<([u32; 2], [u8; 3])> {
        let screen = self.screen();
        screen.enumerate_pixels().filter(|&(x, ..)| x > RIGHT).map(|(x, y, pixel)| ([x, y], pixel.0)).collect()
    }

    /// Of the scene's colours, those that the panel has, from the top.
    #[track_caller]
    pub fn expect_in_panel(&self, colors: &[[u8; 3]]) {
        wait_for(&format!("{colors:?} on the right"), || {
            let mut found = Vec::from_iter(self.panel().into_iter().map(|(_, color)| color));
            found.retain(|color| [RED, GREEN, BLUE, YELLOW, MAGENTA].contains(color));
            found.dedup();
            (found == colors).then_some(())
        });
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // `timeout` passes it on. An error means only that it has gone already.
        if let Ok(None) = self.viewer.try_wait() {
            let _ = rustix::process::kill_process(
                rustix::process::Pid::from_child(&self.viewer),
                rustix::process::Signal::TERM,
            );
            let _ = self.viewer.wait();
        }
    }
}
