//! `info` and `calls`, on captures that are written from text and so need no driver.

use std::process::Stdio;

use glreel_gl_api::Cmd;
use glreel_stream::encode::Encoder;
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::{CaptureInfo, Ending, MemoryKind, ProcessInfo, Writer, script::Script};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, glreel};

const BROWSER: &str = r#"
    context 1
    destroy 1
    context 2 core
    context 3 shares 2 es
    window 1 64x48
    current 3 on 1
    {"event": "context-described", "context": 3, "driver": {"vendor": "Mesa", "renderer": "llvmpipe", "version": "OpenGL ES 3.2"}}
    glClear(GL_COLOR_BUFFER_BIT)
    {"event": "digest", "of": "frame", "hash": 7}
    swap 1
    glCreateShader(GL_VERTEX_SHADER) = 3
    thread 1
    glBindTexture(GL_TEXTURE_3D, 4) ! GL_INVALID_OPERATION
    glFinish()
    thread 0
    glDrawArrays(GL_TRIANGLES, 0, 3)
    swap 1
    glFinish()"#;

/// A process for each number of frames, and a chunk for each frame.
fn swapping(frames: &[u64], ending: Ending) -> Vec<u8> {
    let info = CaptureInfo { glreel: "1.2.3".into(), command: vec!["game".into(), "level one".into()], imported: None };
    let (mut writer, mut frame) = (Writer::new(Vec::new(), info).unwrap(), Encoder::default());
    frame.plain_call(Cmd::glClear, &[0], false);
    frame.event(Some("glXSwapBuffers"), &Event::Swap { surface: SurfaceId(1), region: None });
    for (pid, &frames) in (100..).zip(frames) {
        let process =
            writer.add_process(ProcessInfo { pid, executable: format!("game-{pid}"), frame_end: None }).unwrap();
        for _ in 0..frames {
            writer.append(process, frame.bytes()).unwrap();
            writer.flush().unwrap();
        }
    }
    writer.finish(ending).unwrap()
}

/// Three frames, and the offset of the payload that holds frame 1.
fn three_frames() -> (Vec<u8>, usize) {
    const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    let bytes = swapping(&[3], Ending::default());
    let payload = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&ZSTD_MAGIC)).nth(3).unwrap();
    (bytes, payload)
}

fn finish(capture: &Capture, line: &str) -> Finished {
    let (command, options) = line.split_once(' ').unwrap_or((line, ""));
    let folder = capture.path().parent().unwrap().to_owned();
    run(glreel(command).current_dir(folder).arg("scene.reel").args(options.split_whitespace()))
}

/// What a user would see of each command.
fn session(capture: &Capture, lines: &[&str]) -> String {
    let shown = |line: &&str| {
        let Finished { status, stdout, stderr, .. } = finish(capture, line);
        let stderr: String = stderr.lines().map(|line| format!("stderr: {line}\n")).collect();
        format!("$ {line}\n{stdout}{stderr}{status}\n")
    };
    lines.iter().map(shown).collect()
}

#[track_caller]
fn parsed(capture: &Capture, line: &str, status: i32) -> Value {
    serde_json::from_str(&finish(capture, line).expect_status(status).stdout).unwrap()
}

#[test]
fn info_lists_deleted_and_never_current_contexts() {
    let capture = Capture::scripted(BROWSER);
    assert_snapshot!(session(&capture, &["info"]), @r#"
    $ info
    program    (not recorded)
    ended      (not recorded)
    format     version 2, from glreel (not recorded)
    file       whole by its index; --verify checks every chunk
    processes  0: (not recorded), pid 0, 2 frames, 14 calls

    driver     Mesa, llvmpipe, OpenGL ES 3.2
    frames     2, ending at swap
    calls      14, of which 1 failed
    digests    1
    contexts   1: asked for OpenGL 1.0 compatibility, never current, deleted
               2: asked for OpenGL 3.2 core, never current
               3: asked for OpenGL ES 3.0, got OpenGL ES 3.2, shares with 2
    surfaces   1: window, at first 64x48, R8G8B8A8, depth 24, stencil 8
    warnings   none
    exit status: 0
    "#);
    let report = parsed(&capture, "info --json --frame-end swap,finish", 0);
    assert_eq!(json!([report["frames"], report["processes"][0]["frames"], report["failed_calls"]]), json!([4, 4, 1]));
    let contexts = report["contexts"].as_array().unwrap().iter();
    let contexts = contexts.map(|row| json!([row["id"], row["shares_with"], row["deleted"], row["never_current"]]));
    assert_eq!(
        Value::from_iter(contexts),
        json!([[1, null, true, true], [2, null, false, true], [3, 2, false, false]])
    );
}

#[test]
fn info_warns_of_unrecorded_and_legacy_calls() {
    let calls = "glBegin(GL_LINES)\nglColor3f(1, 0, 0)\nglVertex2f(0, 0)\nglVertex2f(1, 1)\nglEnd()";
    let capture = Capture::scripted(&format!("{calls}\nglAcquireKeyedMutexWin32EXT(1, 2, 3)"));
    let stdout = finish(&capture, "info").expect_status(0).stdout;
    assert_snapshot!(stdout[stdout.find("warnings").unwrap()..], @r#"
    warnings   glAcquireKeyedMutexWin32EXT (1 call): not recorded well enough to replay
               5 legacy calls, which a core profile lacks: glVertex2f, glBegin, glColor3f and 1 more function
    "#);
    let warnings = &parsed(&capture, "info --json", 0)["warnings"];
    assert_eq!(warnings[0], json!({"kind": "unrecorded-call", "function": "glAcquireKeyedMutexWin32EXT", "count": 1}));
    assert_eq!(warnings[1]["functions"][3], json!({"function": "glEnd", "count": 1}));
}

#[test]
fn info_counts_repeated_gaps() {
    let gap = Event::Gap { function: "glMapBuffer".into(), reason: "too large".into(), advice: "map a range".into() };
    let mut script = Script::default();
    for _ in 0..2 {
        script.lines("glFlush()").encoder.event(None, &gap);
    }
    let stdout = finish(&Capture::holding(&script.write(Vec::new())), "info").expect_status(0).stdout;
    assert!(
        stdout.ends_with("warnings   glMapBuffer (2 times, first at call 1): too large; map a range\n"),
        "{stdout}"
    );
}

#[test]
fn the_process_with_most_frames_is_the_default() {
    let capture = Capture::holding(&swapping(&[1, 2], Ending { status: None, signal: Some(9) }));
    assert_snapshot!(session(&capture, &["info", "calls --process 0", "calls --process 2", "calls --frames 2"]), @r#"
    $ info
    program    game "level one"
    ended      by signal 9
    format     version 2, from glreel 1.2.3
    file       whole by its index; --verify checks every chunk
    processes  0: game-100, pid 100, 1 frame, 2 calls
               1: game-101, pid 101, 2 frames, 4 calls (shown below)

    driver     unknown, as no context was made current
    frames     2, ending at swap
    calls      4, of which 0 failed
    digests    0
    contexts   none
    surfaces   none
    warnings   none
    stderr: glreel: scene.reel: read process 1 (game-101), which has most frames of 2; --process N chooses another
    exit status: 0
    $ calls --process 0
    // frame 0
    0 glClear(mask = 0)
    1 glXSwapBuffers(surface = 1)
    exit status: 0
    $ calls --process 2
    stderr: glreel: scene.reel: process 2 is out of range: the capture has processes 0 to 1
    exit status: 2
    $ calls --frames 2
    stderr: glreel: scene.reel: frame 2 is out of range: the capture has frames 0 to 1
    exit status: 2
    "#);
}

#[test]
fn a_capture_with_no_process_has_a_summary_but_no_calls() {
    let capture = Capture::holding(&swapping(&[], Ending { status: Some(3), signal: None }));
    assert_snapshot!(session(&capture, &["info", "calls"]), @r#"
    $ info
    program    game "level one"
    ended      with status 3
    format     version 2, from glreel 1.2.3
    file       whole by its index; --verify checks every chunk
    processes  none
    exit status: 0
    $ calls
    stderr: glreel: scene.reel: the capture holds no OpenGL calls
    exit status: 2
    "#);
}

#[test]
fn calls_show_frames_and_threads() {
    assert_snapshot!(session(&Capture::scripted(BROWSER), &["calls"]), @r#"
    $ calls
    // frame 0
    0 eglCreateContext(context = 1, request = {"debug":false,"forward_compatible":false,"major":1,"minor":0,"profile":"compatibility","robust":false}, share = null)
    1 eglDestroyContext(context = 1)
    2 eglCreateContext(context = 2, request = {"debug":false,"forward_compatible":false,"major":3,"minor":2,"profile":"core","robust":false}, share = null)
    3 eglCreateContext(context = 3, request = {"debug":false,"forward_compatible":false,"major":3,"minor":0,"profile":"es","robust":false}, share = 2)
    4 eglCreateWindowSurface(format = {"accumulation":0,"alpha":8,"blue":8,"depth":24,"double_buffered":false,"float":false,"green":8,"red":8,"samples":0,"srgb":false,"stencil":8}, height = 48, kind = "window", surface = 1, width = 64)
    5 eglMakeCurrent(context = 3, draw = 1, read = 1)
    6 glClear(mask = GL_COLOR_BUFFER_BIT)
    7 eglSwapBuffers(surface = 1)
    // frame 1
    8 glCreateShader(type = GL_VERTEX_SHADER) = 3
    9 [t1] glBindTexture(target = GL_TEXTURE_3D, texture = 4) ! GL_INVALID_OPERATION
    10 [t1] glFinish()
    11 [t0] glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 3)
    12 [t0] eglSwapBuffers(surface = 1)
    // frame 2 (never ended)
    13 [t0] glFinish()
    exit status: 0
    "#);
}

#[test]
fn calls_are_chosen_by_frame_and_function() {
    let lines = [
        "calls --function glDraw* --function *Swap*",
        "calls --frames last --frame-end finish",
        "calls --frames 0 --function glDraw*",
        "calls --frames 2-1",
    ];
    assert_snapshot!(session(&Capture::scripted(BROWSER), &lines), @r#"
    $ calls --function glDraw* --function *Swap*
    // frame 0
    7 eglSwapBuffers(surface = 1)
    // frame 1
    11 glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 3)
    12 eglSwapBuffers(surface = 1)
    exit status: 0
    $ calls --frames last --frame-end finish
    // frame 1
    11 glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 3)
    12 eglSwapBuffers(surface = 1)
    13 glFinish()
    exit status: 0
    $ calls --frames 0 --function glDraw*
    stderr: glreel: scene.reel: no call matches
    exit status: 0
    $ calls --frames 2-1
    stderr: glreel: invalid value '2-1' for '--frames <RANGE>': the range "2-1" runs backwards; see --help
    exit status: 2
    "#);
}

#[test]
fn verbose_adds_whole_arrays_and_what_lies_between_calls() {
    let mut script = Script::default();
    script.encoder.memory(MemoryKind::Buffer(2), 16, &[0; 20_000], &mut script.sink);
    script.lines(&format!("glDeleteTextures(33, {:?})\n{{\"event\": \"front-buffer-used\"}}\nswap 1", [1; 33]));
    assert_snapshot!(session(&Capture::holding(&script.write(Vec::new())), &["calls", "calls -v", "calls -v --json"]), @r#"
    $ calls
    // frame 0
    0 glDeleteTextures(n = 33, textures = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, …])
    1 eglSwapBuffers(surface = 1)
    exit status: 0
    $ calls -v
    // frame 0
    // mapped buffer 2: 20000 bytes at offset 16 = <20000 bytes: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 …>
    0 glDeleteTextures(n = 33, textures = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1])
    // front-buffer-used()
    1 eglSwapBuffers(surface = 1)
    exit status: 0
    $ calls -v --json
    {"calls":[
    {"call":0,"frame":0,"thread":0,"kind":"memory","buffer":2,"at":16,"size":20000},
    {"call":0,"frame":0,"thread":0,"function":"glDeleteTextures","kind":"gl","arguments":{"n":"33","textures":"[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]"},"values":{"n":33,"textures":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}},
    {"call":1,"frame":0,"thread":0,"kind":"observation","observed":{"event":"front-buffer-used"}},
    {"call":1,"frame":0,"thread":0,"function":"eglSwapBuffers","kind":"window-system","arguments":{"event":"swap","surface":1}}
    ],"damage":null}
    exit status: 0
    "#);
}

#[test]
fn calls_as_json_are_one_document() {
    let capture = Capture::scripted(BROWSER);
    assert_eq!(parsed(&capture, "calls --json --function none", 0), json!({"calls": [], "damage": null}));
    let calls = &parsed(&capture, "calls --json --frames 1", 0)["calls"];
    assert_eq!(calls.as_array().unwrap().len(), 5);
    assert_eq!(
        json!([calls[0]["result"], calls[1]["error"], calls[1]["thread"]]),
        json!(["3", "GL_INVALID_OPERATION", 1])
    );
}

#[test]
fn an_unfinished_file_is_a_finding() {
    let (bytes, payload) = three_frames();
    let capture = Capture::holding(&bytes[..payload]);
    let report = parsed(&capture, "info --json", 1);
    assert_eq!(json!([report["whole"], report["ending"], report["frames"]]), json!([false, null, 1]));
    for (line, status, lines) in [("calls", 1, 3), ("calls --frames 1", 2, 0)] {
        let Finished { stdout, stderr, .. } = finish(&capture, line).expect_status(status);
        assert_eq!((stdout.lines().count(), stderr.lines().count()), (lines, 1), "{stdout}{stderr}");
        assert!(stderr.contains("the file ends early"), "{stderr}");
    }
}

#[test]
fn a_bad_chunk_is_found_by_whatever_reads_it() {
    let (mut bytes, payload) = three_frames();
    bytes[payload] ^= 1;
    let capture = Capture::holding(&bytes);
    assert_eq!(parsed(&capture, "info --json", 0)["verified"], false);
    for (line, calls) in [("info --json --verify", None), ("calls --json", Some(2))] {
        let report = parsed(&capture, line, 1);
        assert!(report["damage"].as_str().unwrap().ends_with("a chunk fails its checksum"), "{report}");
        assert_eq!(report["calls"].as_array().map(Vec::len), calls);
    }
    assert_eq!(parsed(&capture, "calls --json --frames 0", 0)["damage"], Value::Null);
}

#[test]
fn a_closed_pipe_is_a_clean_exit() {
    // More than a pipe holds.
    let capture = Capture::scripted(&"glClear(GL_COLOR_BUFFER_BIT)\n".repeat(10_000));
    let mut child = glreel("calls").arg(capture.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
