//! `diff --calls` tells every difference between two streams of calls, and nothing that is only numbering or timing.

use glreel_stream::MemoryKind;
use glreel_stream::script::Script;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, Program, glreel};

const START: &str = "context 1\nwindow 1 4x4\ncurrent 1 on 1";

fn compare(a: &Capture, b: &Capture, options: &[&str]) -> Finished {
    let mut diff = glreel("diff");
    run(diff.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null").arg("--calls").args([a.path(), b.path()]).args(options))
}

#[track_caller]
fn diff(a: &str, b: &str, options: &[&str], status: i32) -> String {
    let [a, b] = [a, b].map(|lines| Capture::scripted(&format!("{START}\n{lines}")));
    compare(&a, &b, options).expect_status(status).stdout
}

fn texture(name: u32, texel: u8) -> String {
    format!(
        "glGenTextures(1, [{name}])
        glBindTexture(GL_TEXTURE_2D, {name})
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RED, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [{texel}])\n"
    )
}

fn frame_with(texture: u32) -> String {
    format!("glBindTexture(GL_TEXTURE_2D, {texture})\nglDrawArrays(GL_POINTS, 0, 1)\nswap 1\n")
}

#[test]
fn numbering_and_addresses_do_not_count() {
    let capture = |n: u32| {
        Capture::scripted(&format!(
            "thread {n}\ncontext {n}\nwindow {n} 4x4\ncurrent {n} on {n}
            glCreateProgram() = {n}
            glGetUniformLocation({n}, \"tint\") = {n}
            glUseProgram({n})
            glUniform1f({n}, 0.5)
            glVertexPointer(2, GL_FLOAT, 0, 0x{n}000)
            glGenBuffers(1, [{n}])
            glBindBuffer(GL_ARRAY_BUFFER, {n})
            glGetIntegerv(GL_ARRAY_BUFFER_BINDING, [{n}])
            glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY) = 0x{n}000
            glGenLists(1) = {n}
            glCallLists(1, GL_UNSIGNED_BYTE, [{n}])
            glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = 0x{n}00
            {}glClientWaitSync(0x{n}00, 0, 0) = GL_ALREADY_SIGNALED
            glGetQueryObjectuiv({n}, GL_QUERY_RESULT, [{n}])
            swap {n}",
            format!("glClientWaitSync(0x{n}00, 0, 0) = GL_TIMEOUT_EXPIRED\n").repeat(n as usize)
        ))
    };
    let finished = compare(&capture(1), &capture(7), &[]).expect_status(0);
    assert_eq!(finished.stdout, "18 calls the same, 0 added, 0 removed, 0 changed\n");
}

#[test]
fn an_extra_object_gives_only_its_own_calls() {
    let a = [texture(1, 10), texture(2, 20), frame_with(1), frame_with(2)].concat();
    let b = [texture(1, 99), texture(2, 10), texture(3, 20), frame_with(2), frame_with(3)].concat();
    assert_snapshot!(diff(&a, &b, &[], 1), @r#"
    // frame 0
    +             3  glGenTextures(n = 1, textures = [1])
    +             4  glBindTexture(target = GL_TEXTURE_2D, texture = 1)
    +             5  glTexParameteri(target = GL_TEXTURE_2D, pname = GL_TEXTURE_MIN_FILTER, param = GL_NEAREST)
    +             6  glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RED, width = 1, height = 1, border = 0, format = GL_RED, type = GL_UNSIGNED_BYTE, pixels = <1 bytes>)
    17 calls the same, 4 added, 0 removed, 0 changed
    "#);
}

#[test]
fn an_extra_name_is_told_from_others_by_their_later_use() {
    let a = format!("glGenTextures(1, [1])\nswap 1\n{}", frame_with(1));
    let b = format!("glGenTextures(1, [1])\nglGenTextures(1, [2])\nswap 1\n{}", frame_with(2));
    assert!(diff(&a, &b, &[], 1).ends_with("1 added, 0 removed, 0 changed\n"));
}

#[test]
fn binding_another_texture_is_a_change() {
    let [a, b] = [1, 2].map(|bound| [texture(1, 10), texture(2, 20), frame_with(bound), frame_with(bound)].concat());
    assert_snapshot!(diff(&a, &b, &[], 1), @r#"
    // frame 0
    ~     11     11  glBindTexture(target = GL_TEXTURE_2D, texture = 1)
                       texture: 1 -> 2
    // frame 1
    ~     14     14  glBindTexture(target = GL_TEXTURE_2D, texture = 1)
                       texture: 1 -> 2
    15 calls the same, 0 added, 0 removed, 2 changed
    "#);
    assert!(diff(&a, &b, &["--frames", "1"], 1).ends_with("2 calls the same, 0 added, 0 removed, 1 changed\n"));
}

#[test]
fn a_change_says_what_differs_and_stays_inert() {
    let lines = |n: u32, tail: &str| {
        format!(
            r#"glCreateShader(GL_VERTEX_SHADER) = 1
            glShaderSource(1, 2, ["void main() {{\n", "  x = {n};\n}}{tail}"], NULL)
            glCreateProgram() = 2
            glGetUniformLocation(2, "u1") = 1
            glGetUniformLocation(2, "u2") = 2
            glUseProgram(2)
            glUniform1i({n}, 0)
            glUniform3fv(1, 1, [0, 0.{n}, 0])
            glBindBuffer(GL_ARRAY_BUFFER, 1)
            glBufferData(GL_ARRAY_BUFFER, 3, [0, {n}, {n}], GL_STATIC_DRAW)
            glVertexPointer(2, GL_FLOAT, 0, {n})
            glEnable(GL_BLEND) ! {}"#,
            ["0", "GL_INVALID_OPERATION"][n as usize - 1]
        )
    };
    assert_snapshot!(diff(&lines(1, ""), &lines(2, r"\n\u001b[2J"), &[], 1), @r#"
    // frame 0
    ~      4      4  glShaderSource(shader = 1, count = 2, string = ["void main() {\n", "  x = 1;\n}"], length = NULL)
                       string: <3 lines> -> <4 lines>
                         -    2    x = 1;
                         +    2    x = 2;
                         +    4  \u{1b}[2J
    ~      9      9  glUniform1i(location = 1, v0 = 0)
                       location: 1 (u1) -> 2 (u2)
    ~     10     10  glUniform3fv(location = 1, count = 1, value = [0.0, 0.1, 0.0])
                       value: [0.0, 0.1, 0.0] -> [0.0, 0.2, 0.0]; 1 of 3 values differs: value 1, 0.1 -> 0.2
    ~     12     12  glBufferData(target = GL_ARRAY_BUFFER, size = 3, data = <3 bytes>, usage = GL_STATIC_DRAW)
                       data: 2 of 3 bytes differ, first byte 1, 0x01 -> 0x02
    ~     13     13  glVertexPointer(size = 2, type = GL_FLOAT, stride = 0, pointer = 0x1)
                       pointer: 0x1 -> 0x2
    ~     14     14  glEnable(cap = GL_BLEND)
                       error: none -> GL_INVALID_OPERATION
    9 calls the same, 0 added, 0 removed, 6 changed
    "#);
}

#[test]
fn memory_counts_by_what_is_in_it() {
    let capture = |addresses: [u64; 2], last: u8| {
        let mut script = Script::default();
        script.lines(START).lines("glEnableClientState(GL_VERTEX_ARRAY)");
        for (draw, address) in addresses.into_iter().enumerate() {
            script.lines(&format!("glVertexPointer(2, GL_BYTE, 0, {address})"));
            // Capture records nothing for memory that it already has.
            if draw == 0 || addresses[0] != address {
                script.encoder.memory(MemoryKind::Client, address, &[1, 2, 3, last], &mut script.sink);
            }
            script.lines("glDrawElements(GL_POINTS, 2, GL_UNSIGNED_BYTE, [1, 0])");
        }
        script.encoder.memory(MemoryKind::Buffer(1), 8, &[0, last], &mut script.sink);
        Capture::holding(&script.lines("swap 1").write(Vec::new()))
    };
    compare(&capture([4094, 4094], 4), &capture([9000, 20000], 4), &[]).expect_status(0);
    assert_snapshot!(compare(&capture([4094, 4094], 4), &capture([9000, 20000], 5), &[]).expect_status(1).stdout, @r#"
    // frame 0
    ~      5      5  glDrawElements(mode = GL_POINTS, count = 2, type = GL_UNSIGNED_BYTE, indices = <2 bytes>)
                       client array GL_VERTEX_ARRAY: 1 of 4 values differs: component 1 of vertex 1, 4 -> 5
    ~      7      7  glDrawElements(mode = GL_POINTS, count = 2, type = GL_UNSIGNED_BYTE, indices = <2 bytes>)
                       client array GL_VERTEX_ARRAY: 1 of 4 values differs: component 1 of vertex 1, 4 -> 5
    ~      8      8  // mapped buffer 1: 2 bytes at offset 8
                       data: 1 of 2 bytes differs: byte 1, 0x04 -> 0x05
    7 calls the same, 0 added, 0 removed, 3 changed
    "#);
}

#[test]
fn json_has_both_sides() {
    let report = diff("glDepthMask(1)\nglClear(0)\nswap 1", "glFlush()\nglDepthMask(0)\nswap 1", &["--json"], 1);
    let report: Value = serde_json::from_str(&report).unwrap();
    let changes = report["changes"].as_array().unwrap();
    let places = changes.iter().map(|it| json!([it["kind"], it["function"], it["a"]["call"], it["b"]["call"]]));
    assert_eq!(
        Value::from_iter(places),
        json!([["added", "glFlush", null, 3], ["changed", "glDepthMask", 3, 4], ["removed", "glClear", 4, null]])
    );
    assert_eq!(changes[1]["arguments"], json!([{"name": "flag", "a": "GL_TRUE", "b": "GL_FALSE"}]));
    let equal: Value = serde_json::from_str(&diff("", "", &["--json"], 0)).unwrap();
    assert_eq!(json!([equal["changes"], equal["equal"]]), json!([[], true]));
}

#[test]
fn a_frame_longer_than_the_window_stays_in_step() {
    let capture = |extra: &str| {
        let mut script = Script::default();
        script.lines(START);
        for _ in 0..2 {
            script.lines(extra).lines(&"glPushMatrix()\nglPopMatrix()\n".repeat(20_000));
        }
        Capture::holding(&script.write(Vec::new()))
    };
    let finished = compare(&capture(""), &capture("glLoadIdentity()"), &[]).expect_status(1);
    assert!(finished.stdout.ends_with("80003 calls the same, 2 added, 0 removed, 0 changed\n"), "{}", finished.stdout);
}

#[test]
fn two_runs_are_equal_and_so_is_a_cut() {
    let [(a, _), (b, _)] = [(); 2].map(|()| Program::scene("client_arrays_on_gles").capture());
    compare(&a, &b, &[]).expect_status(0);
    let cut = Capture::empty();
    run(glreel("cut").arg(b.path()).args(["--frames", "last", "-o"]).arg(cut.path())).expect_status(0);
    assert!(compare(&a, &cut, &["--frames", "last"]).expect_status(0).stderr.contains("set-up"));
}

#[test]
fn a_file_that_is_cut_short_is_never_equal() {
    let whole = Capture::scripted(START);
    let bytes = std::fs::read(whole.path()).unwrap();
    let finished = compare(&whole, &Capture::holding(&bytes[..bytes.len() - 1]), &["--json"]).expect_status(1);
    assert!(finished.stdout.contains(r#""changes":[],"equal":false,"damaged":true"#), "{}", finished.stdout);
}

#[test]
fn what_makes_no_sense_is_refused() {
    let capture = Capture::scripted(&format!("{START}\nswap 1"));
    let refusal = |options| compare(&capture, &capture, options).expect_status(2).stderr;
    assert!(refusal(&["--ssim", "1"]).contains("'--calls' cannot be used with '--ssim <S>'"));
    assert!(refusal(&["--frames", "3"]).contains("frame 3 is out of range"));
    compare(&capture, &Capture::holding(b"no capture"), &[]).expect_status(2);
}
