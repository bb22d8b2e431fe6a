//! What is written is read back, and what is damaged is never taken for whole.

use std::io::Write;

use glreel_gl_api::{Cmd, Scalar};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::script::{self, Forgery, Script};
use glreel_stream::{
    CaptureInfo, Error, FrameEnd, FrameNumber, MemoryKind, Pointer, Process, ProcessWriter, Record, Records, Reel,
    Writer, limits,
};
use proptest::{prelude::*, test_runner::RngSeed};

fn listing(mut records: Records) -> Result<Vec<String>, Error> {
    let mut lines = Vec::new();
    while let Some(record) = records.next_record()? {
        let place = record.place();
        lines.push(format!("{} f{} t{} {record}", place.call, place.frame, place.thread));
    }
    Ok(lines)
}

fn open(bytes: &[u8]) -> Result<Reel, Error> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    Reel::from_file(file)
}

#[test]
fn calls_read_as_text() {
    let process = script::process(
        r#"context 1
        current 1
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | 1)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_LOD, 9729)
        glBlendFunc(GL_ONE, GL_ZERO)
        thread 1
        glCreateShader(GL_VERTEX_SHADER) = 3
        glShaderSource(3, 2, ["a, \"b\"\n", "\u001b[2J"], NULL)
        swap 1
        glUniform2fv(-1, 1, [0.5, -2]) ! GL_INVALID_OPERATION
        glBufferData(GL_ARRAY_BUFFER, 3, [1, 2, 3], GL_STATIC_DRAW)
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, 16)"#,
    );
    insta::assert_snapshot!(listing(process.records()).unwrap()[1..].join("\n"), @r#"
    1 f0 t0 eglMakeCurrent(context = 1, draw = null, read = null)
    2 f0 t0 glClear(mask = GL_DEPTH_BUFFER_BIT | GL_COLOR_BUFFER_BIT | 0x1)
    3 f0 t0 glTexParameteri(target = GL_TEXTURE_2D, pname = GL_TEXTURE_MIN_FILTER, param = GL_LINEAR)
    4 f0 t0 glTexParameterf(target = GL_TEXTURE_2D, pname = GL_TEXTURE_MAX_LOD, param = 9729.0)
    5 f0 t0 glBlendFunc(sfactor = GL_ONE, dfactor = GL_ZERO)
    6 f0 t1 glCreateShader(type = GL_VERTEX_SHADER) = 3
    7 f0 t1 glShaderSource(shader = 3, count = 2, string = ["a, \"b\"\n", "\u{1b}[2J"], length = NULL)
    8 f0 t1 eglSwapBuffers(surface = 1)
    9 f1 t1 glUniform2fv(location = -1, count = 1, value = [0.5, -2.0]) ! GL_INVALID_OPERATION
    10 f1 t1 glBufferData(target = GL_ARRAY_BUFFER, size = 3, data = <3 bytes>, usage = GL_STATIC_DRAW)
    11 f1 t1 glDrawElements(mode = GL_TRIANGLES, count = 3, type = GL_UNSIGNED_SHORT, indices = 0x10)
    "#);
}

#[test]
fn frames_end_at_swaps_or_else_at_readbacks_or_else_at_flushes() {
    let frames = |text| script::process(text).frames();
    assert_eq!(frames("glFinish()\nswap 1\nglFlush()"), 1);
    assert_eq!(frames("glFinish()\nglReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, ?)\nglFlush()"), 2);
    assert_eq!(frames("glFlush()\nglFlush()\nglFlush()"), 3);
    assert_eq!(script::process("glFinish()\nglFinish()\nswap 1").with_frame_end(FrameEnd::FINISH).frames(), 2);
}

/// Several chunks of calls that do not compress to nothing.
fn long_capture(frames: u64) -> Vec<u8> {
    let mut script = Script::default();
    for frame in 0..frames {
        for call in 0..10_000u64 {
            let noise = (frame * 10_000 + call).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56;
            script.encoder.plain_call(Cmd::glBlitFramebuffer, &[noise, frame, call, 0, 0, 0, 0, 0, 0, 0], false);
        }
        script.lines("swap 1");
    }
    script.write(Vec::new())
}

fn places(mut records: Records) -> Vec<(u64, u64)> {
    std::iter::from_fn(|| records.next_record().unwrap().map(|record| (record.place().call.0, record.place().frame.0)))
        .collect()
}

#[test]
fn the_index_finds_a_late_frame_without_reading_the_early_ones() {
    let process: Process = open(&long_capture(45)).unwrap().processes()[0].clone();
    let (all, late) = (places(process.records()), places(process.records().starting_near(FrameNumber(44))));
    assert_eq!((process.frames(), process.calls(), all.len()), (45, 450_045, 450_045));
    assert!(all.ends_with(&late) && (10_001..100_000).contains(&late.len()), "{}", late.len());
}

#[test]
fn a_file_cut_within_a_chunk_opens_up_to_its_last_whole_call() {
    let whole = long_capture(5);
    let all = listing(open(&whole).unwrap().processes()[0].records()).unwrap();
    let reel = open(&whole[..whole.len() / 2]).unwrap();
    let kept = listing(reel.processes()[0].records()).unwrap();
    assert!(reel.damage().is_some() && all.starts_with(&kept) && kept.len() > all.len() / 4);
    assert_eq!(reel.processes()[0].calls(), kept.len() as u64);
}

#[test]
fn no_flipped_bit_or_lost_end_passes_as_whole() {
    let whole = Script::default().lines("context 1\nglClear(0)\nswap 1").write(Vec::new());
    let passes = |bytes: &[u8]| open(bytes).is_ok_and(|reel| reel.damage().is_none() && reel.verify().is_ok());
    assert!(passes(&whole));
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(!passes(&flipped) && !passes(&whole[..at]), "byte {at}");
    }
}

#[test]
fn a_file_with_no_stored_index_is_whole_only_if_every_chunk_is_found() {
    let file = Forgery::default().chunk(r#"{"process":{}}"#, &[]).chunk(r#"{"calls":{"calls":5}}"#, &[]);
    let (second, mut bytes) = (file.offsets[1], file.end(&[]));
    assert!(open(&bytes).is_ok_and(|reel| reel.damage().is_none() && reel.processes()[0].calls() == 5));
    bytes[second as usize] ^= 1;
    assert!(matches!(open(&bytes).unwrap().damage(), Some(&Error::Damaged { offset, .. }) if offset == second));
}

#[test]
fn a_command_with_other_parameters_is_unknown_in_the_index_too() {
    let commands = r#"{"40": {"name": "glFinish", "signature": "uv", "count": 2},
        "41": {"name": "glClear", "signature": "iv", "count": 3}}"#;
    let calls = format!(r#"{{"calls": {{"commands": {commands}}}}}"#);
    let reel = open(&Forgery::default().chunk(r#"{"process":{}}"#, &[]).chunk(calls, &[]).end(&[])).unwrap();
    let process = &reel.processes()[0];
    assert_eq!(process.command_counts(), [("glClear", 3)].into());
    assert_eq!((process.unknown_command_counts(), process.frames()), ([("glFinish", 2)].into(), 0));
}

#[test]
fn what_no_reader_would_take_is_written_as_a_gap_or_not_at_all() {
    let mut out = Composer::new(ProcessWriter::new(Vec::new(), Default::default(), Default::default()).unwrap());
    let text = vec![0; limits::TEXT_OR_ARRAY.bytes as usize + 1];
    out.call(Cmd::glInsertEventMarkerEXT, &[0.into(), Arg::from(&text[..])]);
    out.call(Cmd::glFlush, &[]);
    let reel = open(&out.into_sink().finish(Default::default()).unwrap()).unwrap();
    insta::assert_snapshot!(listing(reel.processes()[0].records()).unwrap().join("\n"), @r#"
    0 f0 t0 glInsertEventMarkerEXT(advice = "use the original file", command = "glInsertEventMarkerEXT", reason = "its data is larger than the format allows")
    1 f0 t0 glFlush() // injected
    "#);

    let capture = CaptureInfo { glreel: "x".repeat(limits::SUMMARY.bytes as usize), ..CaptureInfo::default() };
    let refusal = Writer::new(Vec::new(), capture).err().unwrap().to_string();
    assert_eq!(refusal, "a chunk's summary is larger than the limit of 8 MiB");
}

#[test]
fn more_landmarks_than_a_summary_or_an_index_holds_are_all_read_back() {
    let gap = format!(r#"{{"event": "gap", "command": "", "reason": "{}", "advice": ""}}"#, "x".repeat(100_000));
    let reel = Script::default().lines(&(gap + "\n").repeat(90)).open();
    assert!(reel.damage().is_none() && reel.ending().is_some());
    assert_eq!(reel.processes()[0].landmarks().count(), 90);
}

#[test]
fn repeated_data_is_stored_once() {
    let data: Vec<u8> =
        (0..1u32 << 20).map(|at| (u64::from(at).pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8).collect();
    let size = |uploads| {
        let mut script = Script::default();
        (0..uploads).for_each(|_| script.encoder.memory(glreel_stream::MemoryKind::Client, 0, &data, &mut script.sink));
        script.write(Vec::new()).len()
    };
    assert!(size(1) > 1 << 19 && size(30) < size(1) + 1000);
}

/// A command, its error, and for each parameter a value and the length of its data.
fn any_call() -> impl Strategy<Value = (Cmd, u32, Vec<(u64, usize)>)> {
    let len = prop_oneof![20 => 0..40usize, 1 => 8_000..200_000usize];
    let cmd = (0..Cmd::COUNT).prop_map(|index| Cmd::from_index(index).unwrap());
    (cmd, prop_oneof![Just(0), any::<u32>()], prop::collection::vec((any::<u64>(), len), 25))
}

fn narrowed(scalar: Scalar, value: u64) -> u64 {
    if scalar == Scalar::Byte {
        value
    } else {
        scalar.elements(&value.to_le_bytes()[..scalar.size()]).next().unwrap_or(0)
    }
}

fn data(seed: u64, len: usize) -> Vec<u8> {
    (0..len as u64).map(|at| (seed.wrapping_mul(at + 1) >> 20) as u8).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_calls_come_back_as_written(calls in prop::collection::vec(any_call(), 1..20)) {
        let mut script = Script::default();
        for (cmd, error, values) in &calls {
            script.encoder.begin_call(*cmd, *error, error % 2 == 1);
            for (param, &(value, len)) in cmd.info().params.iter().zip(values) {
                match (param.is_pointer(), value % 3) {
                    (false, _) => script.encoder.value(param, narrowed(param.scalar, value)),
                    (true, 0) => script.encoder.address(value),
                    (true, _) => script.encoder.data(&data(value, len), &mut script.sink),
                }
            }
            script.encoder.value(&cmd.info().result, narrowed(cmd.info().result.scalar, values[24].0));
            prop_assert!(script.encoder.end());
        }
        let mut records = script.open().processes()[0].records();
        for (cmd, error, values) in &calls {
            let Some(Record::Call(call)) = records.next_record().unwrap() else { panic!("a call is missing") };
            prop_assert_eq!((call.cmd, call.error, call.injected), (*cmd, *error, error % 2 == 1));
            prop_assert_eq!(call.result, narrowed(cmd.info().result.scalar, values[24].0));
            for (at, (param, &(value, len))) in cmd.info().params.iter().zip(values).enumerate() {
                match (param.is_pointer(), value % 3) {
                    (false, _) => prop_assert_eq!(call.arg::<u64>(at), narrowed(param.scalar, value)),
                    (true, 0) => prop_assert_eq!(call.pointer(at), Pointer::Address(value)),
                    (true, _) => prop_assert_eq!(call.data(at), data(value, len)),
                }
            }
            prop_assert!(!call.to_string().contains(char::is_control));
        }
        prop_assert!(records.next_record().unwrap().is_none());
    }

    #[test]
    fn large_data_that_changes_here_and_there_comes_back_as_it_was(
        steps in prop::collection::vec((0..3usize, 0..400_000usize, any::<bool>()), 1..16),
    ) {
        let mut out = Composer::new(ProcessWriter::new(Vec::new(), Default::default(), Default::default()).unwrap());
        let (mut arrays, mut written) = ([400_000, 400_000, 400_004].map(|len| vec![7u8; len]), Vec::new());
        for (which, at, has_two) in steps {
            arrays[which][at] ^= 1;
            let [first, second] = [which, (which + 1) % 3].map(|at| arrays[at].clone());
            if has_two {
                out.call(Cmd::glMultiDrawArrays, &[0.into(), Arg::from(&first[..]), Arg::from(&second[..]), 100_000.into()]);
                written.push(vec![(1, first), (2, second)]);
            } else {
                out.call(Cmd::glBufferSubData, &[0.into(), 0.into(), 400_000.into(), Arg::from(&first[..])]);
                written.push(vec![(3, first)]);
            }
        }
        let mut records = open(&out.into_sink().finish(Default::default()).unwrap()).unwrap().processes()[0].records();
        for pointers in written {
            let Some(Record::Call(call)) = records.next_record().unwrap() else { panic!("a call is missing") };
            prop_assert!(pointers.iter().all(|(at, bytes)| call.data(*at) == bytes));
        }
    }
}

#[test]
fn a_burst_of_uploads_that_outruns_compression_is_written_in_order() {
    let upload = |number: u8| Vec::from_iter((0..=255).flat_map(|part| [[number, part]; 2048]).flatten());
    let mut out = Composer::new(ProcessWriter::new(Vec::new(), Default::default(), Default::default()).unwrap());
    (0..40).for_each(|number| out.memory(MemoryKind::Buffer(1), 0, &upload(number)));
    let reel = open(&out.into_sink().finish(Default::default()).unwrap()).unwrap();
    reel.verify().unwrap();
    let mut records = reel.processes()[0].records();
    for number in 0..40 {
        let Some(Record::Memory(memory)) = records.next_record().unwrap() else { panic!("an upload is missing") };
        assert!(memory.data == Pointer::Data(&upload(number)));
    }
}
