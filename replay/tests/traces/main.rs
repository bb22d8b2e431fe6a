//! Replays traces into a window of four pixels, and checks the picture and the diagnostics.

mod arrays;
mod locations;
mod maps;
mod names;
mod questions;
mod random;
mod refusals;
mod settings;
mod side_by_side;
mod zeroing;

use glreel_replay::{Kind, Options, Replayer};
use glreel_stream::{MemoryKind, script::Script};

/// From a buffer's name or 0 for client memory, an offset or address, and the bytes, all as decimal numbers.
fn write_memory(script: &mut Script, numbers: &str) {
    let numbers: Vec<i64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
    let kind = if numbers[0] == 0 { MemoryKind::Client } else { MemoryKind::Buffer(numbers[0] as u32) };
    let bytes: Vec<u8> = numbers[2..].iter().map(|&byte| byte as u8).collect();
    script.encoder.memory(kind, numbers[1] as u64, &bytes, &mut script.sink);
}

/// Each pixel is the initial of its colour, or `.` for black.
fn replay(trace: &str, mut options: Options) -> (String, Vec<glreel_replay::Diagnostic>) {
    let mut script = Script::default();
    script.lines("context 1\nwindow 1 4x1\ncurrent 1 on 1\nglClear(GL_COLOR_BUFFER_BIT)");
    for line in trace.lines() {
        match line.trim().strip_prefix("write ") {
            Some(write) => write_memory(&mut script, write),
            None => _ = script.lines(line),
        }
    }
    let process = script.lines("swap 1").open().processes()[0].clone();
    options.device = Some("llvmpipe".to_owned());
    let (mut replayer, mut records) = (Replayer::new(&process, options).unwrap(), process.records());
    while let Some(record) = records.next_record().unwrap() {
        replayer.apply(&record).unwrap();
    }
    let initial = |pixel: &[u8]| match pixel {
        [0, 0, 0] => '.',
        [255, 0, 0] => 'R',
        [0, 255, 0] => 'G',
        [0, 0, 255] => 'B',
        [255, 255, 0] => 'Y',
        [255, 255, 255] => 'W',
        _ => '?',
    };
    (replayer.picture().unwrap().rgb.chunks(3).map(initial).collect(), replayer.diagnostics().to_vec())
}

#[track_caller]
fn check_with(options: Options, trace: &str, picture: &str, expected: &[(Kind, &str)]) {
    let (shown, diagnostics) = replay(trace, options);
    let found: Vec<_> = diagnostics.iter().map(|diagnostic| (diagnostic.kind, &*diagnostic.function)).collect();
    assert_eq!((&*shown, &*found), (picture, expected), "{diagnostics:#?}");
}

#[track_caller]
fn check(trace: &str, picture: &str, expected: &[(Kind, &str)]) {
    check_with(Options::default(), trace, picture, expected);
}

/// The calls that draw one pixel. Mesa queues a rectangle, and unbinding a texture unit does not flush that queue.
fn draw(x: u32) -> String {
    format!("glViewport({x}, 0, 1, 1)\nglRectf(-1, -1, 1, 1)\nglFlush()")
}

/// The calls that give the bound texture one texel, from `[red, green, blue, alpha]` or `NULL`.
fn texel(data: &str) -> String {
    format!("glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, {data})")
}

/// The calls that copy the first pixel of a framebuffer to the window.
fn blit(framebuffer: u32, x: u32) -> String {
    format!(
        "glBlitNamedFramebuffer({framebuffer}, 0, 0, 0, 1, 1, {x}, 0, {}, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST)",
        x + 1
    )
}
