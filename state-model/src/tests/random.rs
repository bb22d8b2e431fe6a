//! Whatever a damaged file holds, the model neither panics nor loses count.

use glreel_gl_api::{Cmd, Meaning, Param, Pass, enums::*};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use proptest::{prelude::*, sample::select};

use super::run;
use crate::calls::handler;

const ENUMS: [u32; 16] = [
    GL_TEXTURE_2D,
    GL_TEXTURE_2D,
    GL_TEXTURE_CUBE_MAP,
    GL_TEXTURE_CUBE_MAP_NEGATIVE_Z,
    GL_TEXTURE_1D_ARRAY,
    GL_TEXTURE_BUFFER,
    GL_TEXTURE1,
    GL_ARRAY_BUFFER,
    GL_ELEMENT_ARRAY_BUFFER,
    GL_TRANSFORM_FEEDBACK_BUFFER,
    GL_DEPTH_STENCIL_ATTACHMENT,
    GL_GENERATE_MIPMAP,
    GL_COMPILE_AND_EXECUTE,
    GL_VERTEX_SHADER,
    GL_UNSIGNED_BYTE,
    GL_T2F_C4UB_V3F,
];
const NUMBERS: [i64; 12] = [0, 0, 0, 1, 1, 1, 2, 3, 8, -1, i32::MAX as i64, i64::MIN];

fn argument(param: &Param, choice: usize) -> String {
    let value = |choice: usize| match param.meaning {
        Meaning::Name(_) | Meaning::NameOf(_) => (choice % 4).to_string(),
        Meaning::Enum(_) => ENUMS[choice % ENUMS.len()].to_string(),
        Meaning::Bits(_) => "-1".to_owned(),
        _ => NUMBERS[choice % NUMBERS.len()].to_string(),
    };
    match (param.pass, choice % 5) {
        (Pass::Value, _) => value(choice),
        (Pass::Texts(_), _) | (_, 0) => "NULL".to_owned(),
        (_, 1) => "?".to_owned(),
        _ => format!("[{}, {}]", value(choice), value(choice / 16)),
    }
}

fn call(cmd: Cmd, seed: u64) -> String {
    let choice = |position: usize| (seed.rotate_left(7 * position as u32) >> 48) as usize;
    let arguments: Vec<_> =
        cmd.info().params.iter().enumerate().map(|(at, param)| argument(param, choice(at))).collect();
    // A huge range is slow and has a test of its own.
    let arguments = arguments.join(", ");
    let is_range = cmd.name().contains("Glyph") || cmd.position("range").is_some();
    let arguments = if is_range { arguments.replace("2147483647", "3") } else { arguments };
    format!(
        "{cmd:?}({arguments}) = {}{}",
        seed % 4,
        if seed.is_multiple_of(17) { " ! GL_INVALID_OPERATION" } else { "" }
    )
}

fn line() -> impl Strategy<Value = String> {
    let handled: Vec<_> = Cmd::all().filter(|&cmd| handler(cmd).is_some()).collect();
    let is_lifetime = |cmd: &Cmd| {
        ["glBind", "glDelete", "glCreate", "glP", "glCall", "glEnd", "glUse"]
            .iter()
            .any(|start| cmd.name().starts_with(start))
    };
    let lifetimes: Vec<_> = handled.iter().copied().filter(is_lifetime).collect();
    prop_oneof![
        60 => (select(handled), any::<u64>()).prop_map(|(cmd, seed)| call(cmd, seed)),
        40 => (select(lifetimes), any::<u64>()).prop_map(|(cmd, seed)| call(cmd, seed)),
        3 => (0..2, 1..5).prop_map(|(thread, context)| format!("thread {thread}\ncurrent {context}")),
        1 => (1..6, 1..6, 2..12).prop_map(|(new, old, end)| format!("context {new} shares {old}\ndestroy {end}")),
    ]
}

#[test]
fn random_calls_keep_the_invariants_and_leave_nothing_behind() {
    let config = Config { cases: 128, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let end: String = (1..6).map(|id| format!("current {id}\ndestroy {id}\ncurrent none\n")).collect();
    let outcome = runner.run(&prop::collection::vec(line(), 0..600), |lines| {
        let trace = format!("context 1\ncontext 2 shares 1\ncontext 3\ncurrent 1\n{}\n", lines.join("\n"));
        run(&trace).facts();
        prop_assert_eq!(run(&(trace + &end)).store.len(), 0);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn every_handler_reads_only_arguments_that_its_commands_have() {
    let mut trace = String::new();
    for (id, cmd) in (1..).zip(Cmd::all().filter(|&cmd| handler(cmd).is_some())) {
        trace += &format!("context {id}\ncurrent {id}\ndestroy {id}\nglBindTexture(GL_TEXTURE_2D, 1)\n");
        for seed in 0..48u64 {
            trace += &(call(cmd, seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)) + "\n");
        }
    }
    assert_eq!(run(&(trace + "current none")).store.len(), 0);
}
