//! Turns any bytes into well-formed calls with likely arguments, which reach far more of the model than raw records.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use glreel_gl_api::enums::{self, *};
use glreel_gl_api::{Cmd, Meaning, Param, Pass, Scalar};
use glreel_stream::{encode::thread_record, script::Script, wire};
use serde_json::{Value, json};

/// The bytes for one call: two for its command, one for its outcome, and the rest for its arguments.
pub const STEP: usize = 16;
const NUMBERS: [i64; 16] = [0, 1, 2, 3, 4, 0, 1, 2, 8, 31, 1023, 1024, 65536, -1, i32::MAX as i64, i64::MIN];
const REALS: [f64; 8] = [0.0, 1.0, -1.0, 0.5, 90.0, 1e38, f64::INFINITY, f64::NAN];
const TYPES: [u32; 8] =
    [GL_FLOAT, GL_FLOAT_VEC4, GL_FLOAT_MAT4, GL_FLOAT_MAT2x3, GL_BOOL, GL_INT, GL_DOUBLE_VEC2, GL_UNSIGNED_INT];

/// Those that the model acts on, with extra turns for those that make, bind and end things.
static COMMANDS: LazyLock<Vec<Cmd>> = LazyLock::new(|| {
    let followed: Vec<_> = Cmd::all().filter(|&cmd| glreel_state_model::restore::follows(cmd)).collect();
    let starts = ["glBind", "glDelete", "glCreate", "glPush", "glPop", "glCall", "glNewL", "glEnd", "glUse", "glLink"];
    let is_basic = |cmd: &Cmd| cmd.canonical() == *cmd && starts.iter().any(|start| cmd.name().starts_with(start));
    let basic: Vec<_> = followed.iter().copied().filter(is_basic).collect();
    [followed, basic.repeat(8)].concat()
});

fn members(group: u16) -> &'static [u32] {
    static GROUPS: [OnceLock<Vec<u32>>; 1024] = [const { OnceLock::new() }; 1024];
    static NAMED: LazyLock<Vec<u32>> =
        LazyLock::new(|| (0..0xA000).filter(|&value| value < 0x100 || enums::name(value).is_some()).collect());
    let belongs = |value: &u32| enums::name_in(*value, group).is_some();
    let members = GROUPS[usize::from(group)].get_or_init(|| NAMED.iter().copied().filter(belongs).collect());
    if members.is_empty() { &NAMED } else { members }
}

/// A likely value for a parameter, or for an element of its array.
pub fn number(param: &Param, choice: usize) -> f64 {
    match (param.meaning, param.scalar) {
        (Meaning::Enum(group), _) => members(group)[choice % members(group).len()].into(),
        (Meaning::Bits(_), _) => f64::from(if choice % 64 < 32 { 1 << (choice % 32) } else { u32::MAX }),
        (Meaning::Name(_) | Meaning::NameOf(_), _) => (choice % 4) as f64,
        (_, Scalar::F32 | Scalar::F64) => REALS[choice % REALS.len()],
        _ => NUMBERS[choice % NUMBERS.len()] as f64,
    }
}

fn slot(param: &Param, choice: usize) -> u64 {
    match param.scalar {
        Scalar::F32 => (number(param, choice) as f32).to_bits().into(),
        Scalar::F64 => number(param, choice).to_bits(),
        _ => number(param, choice) as i64 as u64,
    }
}

fn argument(script: &mut Script, param: &Param, choice: usize) {
    let bytes = match (param.pass, choice >> 13) {
        (Pass::Value, _) => return script.encoder.value(param, slot(param, choice)),
        (_, 1) => return script.encoder.address(choice as u64 % 2),
        (_, 2) => return script.encoder.omitted(),
        (Pass::Text(_) | Pass::Texts(_), _) => b"\x01\0\0\0a\0".to_vec(),
        (_, size) => {
            let element = |at| slot(param, choice + at * size).to_le_bytes().into_iter().take(param.scalar.size());
            (0..[4, 0, 0, 1, 2, 3, 16, 32][size]).flat_map(element).collect()
        }
    };
    script.encoder.data(&bytes, &mut script.sink);
}

fn event(step: &[u8]) -> Value {
    let [one, two, three] = [3, 4, 5].map(|at| step[at] % 4);
    let number = |at: usize| NUMBERS[usize::from(step[at]) % NUMBERS.len()] as u32;
    match step[0] % 12 {
        0 => {
            let profile = ["compatibility", "core", "es", "es"][usize::from(three)];
            let request = json!({"profile": profile, "major": number(6), "minor": number(7)});
            json!({"event": "context-created", "context": one, "share": two, "request": request})
        }
        1 => json!({"event": "context-destroyed", "context": one}),
        2 | 3 => json!({"event": "make-current", "context": one, "draw": two, "read": three}),
        4 => json!({"event": "surface-created", "surface": one, "kind": "window", "width": number(6), "height": 1}),
        5 => json!({"event": "surface-destroyed", "surface": one}),
        6 => json!({"event": "surface-bound", "surface": one, "alpha": true}),
        7 => {
            let source = json!({"context": one, "target": GL_TEXTURE_2D, "name": two, "level": number(6), "layer": 0});
            json!({"event": "image-created", "image": three, "source": source})
        }
        8 => json!({"event": "snapshot", "share_groups": [two, three], "next_share_group": step[6]}),
        9 => {
            let version = ["4.6 Mesa", "OpenGL ES 3.2 Mesa", "OpenGL ES-CM 1.1", "2.1"][usize::from(two)];
            json!({"event": "context-described", "context": one, "driver": {"version": version}})
        }
        _ => {
            let resource = |at: usize| {
                let (kind, numbers) =
                    (TYPES[usize::from(step[at]) % 8], [number(at + 1) as i32, number(at + 2) as i32]);
                json!({"interface": GL_UNIFORM, "name": "a", "kind": kind, "numbers": numbers})
            };
            let resources = [6, 9, 12].map(resource);
            json!({"event": "linked", "program": one, "linked": two > 0, "partial": three == 0, "resources": resources})
        }
    }
}

/// The summary and the payload of a chunk.
pub fn calls(recipe: &[u8]) -> (Value, Vec<u8>) {
    let (mut script, mut commands, mut records) = (Script::default(), BTreeMap::new(), Vec::new());
    script.lines("context 1\nwindow 1 8x8\ncurrent 1 on 1\nswap 1");
    for step in recipe.chunks_exact(STEP) {
        let choice = |at: usize| usize::from(u16::from_le_bytes([step[3 + at % 13], step[3 + (at + 7) % 13]]));
        match step[2] {
            250.. => _ = script.encoder.event(None, &serde_json::from_value(event(step)).unwrap()),
            249 => records.extend(thread_record((step[0] % 2).into())),
            outcome => {
                let cmd = COMMANDS[usize::from(u16::from_le_bytes([step[0], step[1]])) % COMMANDS.len()];
                let error = [GL_INVALID_VALUE, GL_INVALID_OPERATION].get(usize::from(248 - outcome));
                script.encoder.begin_call(cmd, error.copied().unwrap_or(0), false);
                cmd.info().params.iter().enumerate().for_each(|(at, param)| argument(&mut script, param, choice(at)));
                script.encoder.value(&cmd.info().result, (outcome % 4).into());
                script.encoder.end();
                let used = || json!({"name": cmd.name(), "signature": wire::signature(cmd), "count": 1});
                commands.entry(wire::opcode(cmd)).or_insert_with(used);
            }
        }
        records.extend(script.encoder.bytes());
        script.encoder.clear();
    }
    (json!({"calls": {"commands": commands}}), records)
}
