//! Files with sound checksums that pass a limit or state what is false, read in 1 GB of address space.

use glreel_import::script::{snappy, stream};
use glreel_stream::encode::block_prefix;
use glreel_stream::script::{Forgery, Script, compressed};
use glreel_stream::wire;
use serde_json::json;

use crate::support::command::{GLREEL, guarded, run};
use crate::support::new_folder;

const MIB: usize = 1 << 20;

/// Requires this status, and these words on stdout or stderr.
#[track_caller]
fn check(command: &str, file: &[u8], status: i32, words: &str) {
    let folder = new_folder();
    std::fs::write(folder.path().join("input"), file).unwrap();
    let script = format!("ulimit -c 0; ulimit -v 1000000; exec \"$0\" {command} input");
    let finished = run(guarded("sh").args(["-c", &script, GLREEL]).current_dir(&folder)).expect_status(status);
    let said = finished.stdout + &finished.stderr;
    assert!(said.contains(words), "expected {words:?} in:\n{}", said.chars().take(2000).collect::<String>());
}

fn process() -> Forgery {
    Forgery::default().chunk(r#"{"capture":{}}"#, &[]).chunk(r#"{"process":{}}"#, &[])
}

fn record(opcode: u16, body: &[u8]) -> Vec<u8> {
    [&u32::from(opcode).to_le_bytes(), &(body.len() as u32 / 4 + 2).to_le_bytes(), body].concat()
}

/// A pointer to so many bytes, of which each block is block 0.
fn stored(len: u64) -> Vec<u8> {
    let numbers = vec![0; len.div_ceil(wire::BLOCK_BYTES as u64) as usize * 4];
    [&wire::STORED.to_le_bytes()[..], &len.to_le_bytes(), &numbers].concat()
}

/// A file of one call, after a chunk of so many blocks.
fn one_call(name: &str, signature: &str, arguments: &[u8], blocks: usize) -> Vec<u8> {
    let block = [&block_prefix(wire::BLOCK_BYTES)[..], &[1; wire::BLOCK_BYTES]].concat();
    let commands = json!({"40": {"name": name, "signature": signature, "count": 1}});
    process()
        .chunk(json!({"blocks": {"process": 0, "first": 0, "count": blocks}}).to_string(), &block.repeat(blocks))
        .chunk(json!({"calls": {"calls": 1, "commands": commands}}).to_string(), &record(40, arguments))
        .end(&[])
}

fn marker(len: usize, blocks: usize) -> Vec<u8> {
    one_call("glInsertEventMarkerEXT", "ipv", &[vec![0; 4], stored(len as u64)].concat(), blocks)
}

fn upload(len: u64) -> Vec<u8> {
    let arguments = [&[0; 4][..], &len.to_le_bytes(), &stored(len), &[0; 4]].concat();
    one_call("glBufferData", "ulpuv", &arguments, 1)
}

#[test]
fn each_limit_of_a_capture_is_named_as_it_is_refused() {
    let calls = |records: &[u8]| process().chunk(r#"{"calls":{"calls":1}}"#, records).end(&[]);
    let only = |summary: Vec<u8>| Forgery::default().chunk(summary, &[]).end(&[]);
    check("info", &only(vec![b' '; 8 * MIB + 1]), 2, "a chunk's summary is larger than the limit of 8 MiB");
    check("info", &only(vec![b'['; MIB]), 2, "more opening brackets than the limit of 500,000");
    for (file, words) in [
        (calls(&record(wire::EVENT, &vec![b'{'; MIB])), "more opening brackets than the limit of 500,000"),
        (calls(&record(wire::EVENT, &vec![b' '; 5 * MIB])), "a record is larger than the limit of 4 MiB"),
        (marker(wire::BLOCK_BYTES, 33), "a chunk of blocks is larger than the limit of 2 MiB"),
        (marker(65 * MIB, 1), "a call's text or array is larger than the limit of 64 MiB"),
        (upload((8 << 30) + 1), "the data of a call is larger than the limit of 8 GiB"),
    ] {
        check("calls", &file, 1, words);
    }
    check("check", &calls(&vec![0; 64 * MIB + 1]), 1, "a chunk is larger than the limit of 64 MiB");
}

#[test]
fn data_within_the_limit_is_skipped_or_refused_for_want_of_memory() {
    check("calls", &upload(8 << 30), 0, "data = <8589934592 bytes>");
    check("replay", &upload(8 << 30), 1, "there is not enough memory for the 8192 MiB of one call's data");
}

#[test]
fn a_compressed_index_cannot_multiply_a_small_file() {
    let entry = |offset: u64, summary| json!({"offset": offset, "summary": summary}).to_string();
    let file = || process().chunk(r#"{"calls":{"calls":7}}"#, &[]);
    let (first, again) =
        (entry(file().offsets[1], json!({"process": {}})), entry(file().offsets[2], json!({"calls": {}})));
    check("check", &file().end(format!("[{first},{again},{again}]").as_bytes()), 1, "the index is damaged");

    // Parsed, it would take more than a gigabyte. The chunks themselves are read instead.
    let words = format!(r#"[{{"offset":12,"summary":{{"capture":{{"command":[{}""]}}}}}}]"#, r#""","#.repeat(20 * MIB));
    check("info --json", &file().end(words.as_bytes()), 0, r#""calls": 7"#);
}

#[test]
fn false_counts_and_numbers_in_a_summary_overflow_nothing() {
    let used = json!({"name": "glFinish", "signature": "v", "count": u64::MAX});
    let calls = json!({"calls": {
        "first_call": u64::MAX, "calls": u64::MAX, "first_frame": u64::MAX - 1, "thread": u32::MAX, "swaps": u64::MAX,
        "failed": u64::MAX, "digests": u64::MAX, "commands": {"40": used, "65535": used},
    }});
    let records = record(40, &[]).repeat(3);
    let file = process().chunk(calls.to_string(), &records).chunk(calls.to_string(), &records).end(&[]);
    check("info", &file, 0, "18446744073709551615");
    check("calls", &file, 0, "glFinish");
    check("check", &file, 0, "");
    check("state", &file, 0, "");
    check("info", &process().chunk(r#"{"calls":{"process":9}}"#, &[]).end(&[]), 2, "a chunk belongs to no process");
}

#[test]
fn a_known_name_with_other_parameters_is_reported_as_unknown() {
    check("info --json", &one_call("glClear", "llv", &[0; 16], 1), 0, "unknown-call");
}

#[test]
fn the_model_bounds_what_one_call_can_ask_for() {
    let capture = |text: &str| Script::default().lines(&format!("context 1\ncurrent 1\n{text}")).write(Vec::new());
    check("check", &capture("glGenLists(2147483647) = 1"), 1, "the limit is 131,072 objects");

    let endless = "glNewList(1, GL_COMPILE)\nglCallList(1)\nglCallList(1)\nglEndList()\n";
    check(
        "check",
        &capture(&(endless.to_owned() + &"glCallList(1)\n".repeat(2000))),
        1,
        "the limit of 1,048,576 calls",
    );

    let uniform = json!({"interface": 0x92E1, "name": "a", "kind": 0x8F48, "numbers": vec![0; 200_000]});
    let linked = json!({"event": "linked", "program": 1, "linked": true, "resources": [uniform]});
    check("check", &capture(&format!("{linked}\nglLinkProgram(1)")), 0, "more uniforms than the limit of 131,072");

    let indices = "glActiveTexture(0x7FFFFFFF)
        glBindTextures(0, 2147483647, NULL)
        glBindTexture(GL_TEXTURE_2D, 1)
        glTexStorage2D(GL_TEXTURE_2D, 2147483647, GL_RGBA8, 2147483647, 1)
        glEnableVertexAttribArray(0x7FFFFFFF)
        glEnablei(GL_BLEND, 0x7FFFFFFF)
        glDeleteLists(1, 2147483647)";
    check("state", &capture(indices), 0, "2147483647");
}

/// Writes a number in base 128, as a trace does.
fn integer(number: u64) -> Vec<u8> {
    let digits = number.max(1).ilog2() / 7 + 1;
    (0..digits).map(|at| (number >> (7 * at)) as u8 & 0x7F | u8::from(at + 1 < digits) << 7).collect()
}

#[test]
fn each_limit_of_a_trace_is_named_where_reading_ends() {
    let start = stream(6, "glXQueryVersion(*1)");
    // Another call of that function, which is left open.
    let open = |argument: &[u8]| [&[0, 0, 0, 1, 0], argument, &[0]].concat();
    let nulls = [vec![11], integer(1_000_000), vec![0; 1_000_000]].concat();
    let functions = (1..=65_536).flat_map(|id| [&[0, 0][..], &integer(id), &[0, 0, 0, 1], &integer(id), &[0]].concat());
    for (rest, words) in [
        (open(&[0]).repeat(4097), "more than 4,096 calls are under way at once"),
        (open(&nulls).repeat(100), "more than 8 million values"),
        (open(&[vec![8], integer(9 << 30)].concat()), "more than 8 GiB of data"),
        (open(&[11, 1].repeat(100_000)), "nested more than 32 deep"),
        (open(&[vec![10, 0], integer(1 << 40)].concat()), "more than a million parts"),
        ([vec![0, 0, 1], integer(1 << 40)].concat(), "longer than 16 MiB"),
        (functions.collect(), "more than 65,536 functions"),
    ] {
        check("check", &compressed(&[&start[..], &rest].concat()), 1, words);
    }
    let chunk = [snappy(&start), u32::MAX.to_le_bytes().to_vec()].concat();
    check("check", &chunk, 1, "a Snappy chunk is larger than 64 MiB");
}

#[test]
fn a_trace_that_unpacks_to_more_than_there_is_memory_for_is_refused() {
    let call = [stream(6, "glXQueryVersion(*1)"), vec![0, 0, 0, 1, 0, 8], integer(1 << 30)].concat();
    let bomb = [compressed(&call), compressed(&vec![0; MIB]).repeat(1024)].concat();
    check("info", &bomb, 2, "there is not enough memory for the 1024 MiB of one call's data");
}
