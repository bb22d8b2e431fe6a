//! The first inputs of each target, which it writes to its corpus as it starts.

use std::{fs, path::Path};

use glreel_gl_api::{Cmd, Param, Pass};
use glreel_import::script::{snappy, stream};
use glreel_stream::{MemoryKind, script::Script, wire};

use crate::parts::{SEPARATOR, unseal};
use crate::recipe;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

fn write(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(FOLDER).join("corpus").join(target);
    if corpus.join("seed-0").exists() {
        return;
    }
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

pub fn reel() {
    let sample = |name| fs::read(format!("{FOLDER}/../fixtures/formats/{name}.reel")).unwrap();
    let scripted = std::iter::once_with(|| {
        let mut script = Script::default();
        script.encoder.memory(MemoryKind::Client, 16, &[7; wire::MAX_INLINE + 1], &mut script.sink);
        script.lines(include_str!("../seeds/reel.txt")).write(Vec::new())
    });
    let files = ["1", "1-cut", "1-imported"].into_iter().map(sample).chain(scripted);
    let random = (0..400).map(|seed| {
        let mut recipe = vec![0; 50 * recipe::STEP];
        fastrand::Rng::with_seed(seed).fill(&mut recipe[1..]);
        [&br#"{"process":{}}"#[..], &recipe].join(SEPARATOR)
    });
    write("reel", files.map(|file| unseal(&file)).chain(random));
}

fn traced_call(cmd: Cmd, random: &mut fastrand::Rng) -> String {
    let argument = |param: &Param| {
        let number = recipe::number(param, random.usize(..)) as i32;
        match (param.pass, random.u8(..4)) {
            (Pass::Value, _) => number.to_string(),
            (Pass::Text(_), _) => "\"name[0]\"".to_owned(),
            (Pass::Texts(_), _) => "[\"text\"]".to_owned(),
            (_, 0) => "*16".to_owned(),
            (_, 1) => format!("[{number}, 1, 2.0, 3]"),
            _ => "<u32 1 2 3 4 5 6 7 8>".to_owned(),
        }
    };
    format!("{}({}) = 1\n", cmd.name(), cmd.info().params.iter().map(argument).collect::<Vec<_>>().join(", "))
}

/// Sessions of each window system in each version, and then every command once.
pub fn trace() {
    let sessions: Vec<_> = include_str!("../seeds/trace.txt").split("\n\n").collect();
    let versions = sessions.iter().flat_map(|text| [0, 3, 6].map(|version| stream(version, text)));
    let (commands, mut random) = (Cmd::all().collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
    let calls = commands.chunks(16).map(|commands| {
        let calls: String = commands.iter().map(|&cmd| traced_call(cmd, &mut random)).collect();
        stream(6, &format!("{}\n{calls}", sessions[0]))
    });
    write("trace", versions.chain([snappy(&stream(6, sessions[1]))]).chain(calls));
}

pub fn ranges() {
    let seeds = ["last, 0,2 - 4", "8-last", "18446744073709551614", "swap,glFinish", "10-90/3 5-,*/draw,fbo,-1"];
    write("ranges", seeds);
}
