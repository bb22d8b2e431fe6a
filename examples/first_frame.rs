//! Opens a capture, replays its first frame, and lists the objects that the state model has at its end.
//!
//! `cargo run --example first_frame -- scene.reel`

use std::{fmt::Write, path::Path};

use anyhow::{Context, Result, anyhow, bail};
use glreel_replay::{Options, Replayer};
use glreel_state_model::{Model, Owner};
use glreel_stream::Reel;

fn describe(path: &Path) -> Result<String> {
    let reel = Reel::open(path)?;
    let process = &reel.processes()[reel.main_process().context("it holds no OpenGL calls")?];

    // Both take every record, in order. The model alone would need no driver.
    let (mut model, mut replayer) = (Model::new(), Replayer::new(process, Options::default())?);
    let mut records = process.records();
    let frame = loop {
        let Some(record) = records.next_record()? else { bail!("it has no whole frame") };
        model.apply(&record)?;
        replayer.apply(&record)?;
        if record.place().ends_frame {
            break record.place().frame;
        }
    };

    let picture = replayer.picture().map_err(|reason| anyhow!("frame {frame} has no picture: {reason}"))?;
    let mut text = format!("frame {frame} has {}x{} pixels\n", picture.width, picture.height);
    for group in model.share_groups() {
        for object in model.objects(Owner::ShareGroup(group.id())) {
            writeln!(text, "{} {}", object.class().noun(), object.name())?;
        }
    }
    // Each is a way in which the picture may not be what the program drew.
    for diagnostic in replayer.diagnostics() {
        writeln!(text, "warning: {diagnostic}")?;
    }
    Ok(text)
}

fn main() -> Result<()> {
    // SAFETY: no other thread runs.
    unsafe { glreel_replay::allow_environment_changes() };
    let path = std::env::args_os().nth(1).context("usage: first_frame FILE.reel")?;
    print!("{}", describe(path.as_ref())?);
    Ok(())
}

#[test]
fn it_describes_the_sample() {
    let text = describe(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/1.reel").as_ref()).unwrap();
    assert!(text.starts_with("frame 0 has 96x64 pixels\ntexture 1\n") && text.ends_with("program 7\n"), "{text}");
}
