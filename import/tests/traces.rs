//! Traces go in as text, and the records of their captures come out.

use std::io::Write;

use glreel_import::script::{snappy, stream};
use glreel_import::{Error, Options};
use glreel_stream::{Pointer, Record, Reel};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const WINDOW: &str = "
    glXCreateContext(*1, *2, NULL, 1) = *0x10
    glXMakeCurrent(*1, 7, *0x10) = 1
    fake glViewport(0, 0, 20, 10)
";

fn open_with(file: &[u8], options: Options) -> Result<Reel, Error> {
    let mut trace = tempfile::NamedTempFile::new().unwrap();
    trace.write_all(file).unwrap();
    glreel_import::open(trace.path(), options)
}

fn open(file: &[u8]) -> Result<Reel, Error> {
    open_with(file, Options::default())
}

/// Each record with its number, and the bytes of its pixels or memory.
fn records(reel: &Reel) -> Vec<String> {
    let (mut records, mut lines) = (reel.processes()[0].records(), Vec::new());
    while let Some(record) = records.next_record().unwrap() {
        let bytes = match &record {
            Record::Call(call) if call.cmd.name().contains("Image") => format!(" {:?}", call.data(8)),
            Record::Call(call) if call.cmd.name() == "glBitmap" => format!(" {:?}", call.data(6)),
            Record::Memory(memory) if let Pointer::Data(bytes) = memory.data => format!(" {bytes:?}"),
            _ => String::new(),
        };
        lines.push(format!("{} {record:#}{bytes}", record.place().call));
    }
    lines
}

/// What follows [`WINDOW`].
fn in_window(text: &str) -> String {
    records(&open(&snappy(&stream(6, &format!("{WINDOW}{text}")))).unwrap())[5..].join("\n")
}

fn cut_short(reel: &Reel) -> Option<&str> {
    reel.info().imported.as_ref().unwrap().cut_short.as_deref()
}

fn sample(version: u8) -> Vec<u8> {
    let frame = r#"
        glClear(0)
        glBlendFunc(GL_ONE, GL_ONE)
        glUniform2fv(-1, 1, [0.5, -2.0])
        glShaderSource(3, 2, ["void ", "main() {}"], NULL)
        glBufferData(GL_ARRAY_BUFFER, 8, <f32 1 2>, GL_STATIC_DRAW)
        glXSwapBuffers(*1, 7)
    "#;
    stream(version, &(WINDOW.replace("fake ", "") + &frame.repeat(3)))
}

#[test]
fn every_version_and_container_gives_the_same_capture() {
    let expected = records(&open(&snappy(&sample(6))).unwrap());
    insta::assert_snapshot!(expected[..11].join("\n"), @r#"
    0 glXCreateContext(context = 1, request = {"debug":false,"forward_compatible":false,"major":1,"minor":0,"profile":"compatibility","robust":false}, share = null)
    1 // surface-created(format = {"accumulation":0,"alpha":8,"blue":8,"depth":24,"double_buffered":true,"float":false,"green":8,"red":8,"samples":0,"srgb":false,"stencil":8}, height = 10, kind = "window", surface = 1, width = 20)
    1 glXMakeCurrent(context = 1, draw = 1, read = 1)
    2 // context-described(context = 1, driver = {"extensions":"","renderer":"","vendor":"","version":""})
    2 glViewport(x = 0, y = 0, width = 20, height = 10)
    3 glClear(mask = 0)
    4 glBlendFunc(sfactor = GL_ONE, dfactor = GL_ONE)
    5 glUniform2fv(location = -1, count = 1, value = [0.5, -2.0])
    6 glShaderSource(shader = 3, count = 2, string = ["void ", "main() {}"], length = NULL)
    7 glBufferData(target = GL_ARRAY_BUFFER, size = 8, data = <8 bytes>, usage = GL_STATIC_DRAW)
    8 glXSwapBuffers(surface = 1)
    "#);
    for stream in (0..=6).map(sample) {
        let (mut gzip, mut brotli) = (flate2::write::GzEncoder::new(Vec::new(), Default::default()), Vec::new());
        gzip.write_all(&stream).unwrap();
        brotli::CompressorWriter::new(&mut brotli, 4096, 5, 22).write_all(&stream).unwrap();
        let zstd: Vec<_> = stream.chunks(100).flat_map(|frame| zstd::encode_all(frame, 1).unwrap()).collect();
        for file in [snappy(&stream), gzip.finish().unwrap(), brotli, zstd] {
            let reel = open(&file).unwrap();
            assert_eq!((records(&reel), cut_short(&reel)), (expected.clone(), None));
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_keeps_its_whole_calls_and_says_so() {
    let file = snappy(&sample(6));
    let (whole, mut kept) = (records(&open(&file).unwrap()), 0);
    for len in 0..file.len() {
        let reel = match open(&file[..len]) {
            Err(Error::Foreign | Error::Empty(_)) if kept == 0 => continue,
            opened => opened.unwrap(),
        };
        let reason = cut_short(&reel).unwrap().strip_prefix("the trace is cut off after ").unwrap();
        let calls: u64 = reason.split(' ').next().unwrap().parse().unwrap();
        assert!(calls >= std::mem::replace(&mut kept, calls), "at {len} bytes");
        assert!(calls < 3 || records(&reel)[..calls as usize + 2] == whole[..calls as usize + 2], "at {len} bytes");
    }
    assert!(kept >= 15, "only {kept} calls are kept of a file that lacks one byte");
}

#[test]
fn other_files_are_refused_by_name() {
    let refusal = |file: &[u8]| open(file).err().unwrap().to_string();
    insta::assert_snapshot!(refusal(&snappy(&stream(6, "Direct3DCreate9(32) = *5"))), @"a trace of Direct3D (it calls Direct3DCreate9), and glreel reads those of OpenGL on GLX, EGL and WGL");
    insta::assert_snapshot!(refusal(&snappy(&[7, 7, 0])), @"written in apitrace's format 7, newer than the 6 that this glreel reads: upgrade glreel");
    insta::assert_snapshot!(refusal(&snappy(&stream(6, ""))), @"an apitrace trace with no whole call: the program made none, or apitrace saw none");
    for file in [&b""[..], b"attention", b"\x89PNG\r\n\x1a\n", &[0; 100], &zstd::encode_all(&b"text"[..], 1).unwrap()] {
        assert_eq!(refusal(file), "not a glreel capture or an apitrace trace");
    }
}

#[test]
fn false_lengths_and_endless_nesting_end_the_trace() {
    let huge = [0xFF; 8].into_iter().chain([0x7F]);
    let values: [Vec<u8>; 3] = [
        [8].into_iter().chain(huge.clone()).collect(),
        [11].into_iter().chain(huge).collect(),
        [11, 1].repeat(100_000),
    ];
    let reasons = values.map(|value| {
        // A second call of the first function, up to its first argument.
        let reel = open(&snappy(&[stream(6, WINDOW), vec![0, 0, 0, 1, 0], value].concat())).unwrap();
        cut_short(&reel).unwrap().to_owned()
    });
    insta::assert_snapshot!(reasons.join("\n"), @r"
    the trace is damaged after 3 whole calls: the calls under way have more than 8 GiB of data
    the trace is damaged after 3 whole calls: the calls under way have more than 8 million values
    the trace is damaged after 3 whole calls: values are nested more than 32 deep
    ");
}

#[test]
fn a_call_that_is_cut_within_its_return_keeps_the_arguments_that_it_began_with() {
    let begun = stream(6, &format!("{WINDOW}enter glViewport(1, 2, 3, 4)"));
    // The return of call 3, and then an argument or a result that is cut before or within its value.
    for rest in [&[1, 3, 1, 0][..], &[1, 3, 1, 0, 11, 2, 4, 9], &[1, 3, 2], &[1, 3, 2, 14, 0]] {
        let reel = open(&snappy(&[&begun, rest].concat())).unwrap();
        assert_eq!(records(&reel).last().unwrap(), "3 glViewport(x = 1, y = 2, width = 3, height = 4)");
        assert_eq!(cut_short(&reel), Some("the trace is cut off after 3 whole calls"));
    }
}

#[test]
fn calls_keep_their_numbers_in_the_order_of_their_returns() {
    let text = "
        enter glFinish()
        enter @2 glXQueryVersion(*1)
        @1 glFlush()
        @1 glXGetCurrentContext() = NULL
        leave 3
        glMadeUpEXT(1)
    ";
    insta::assert_snapshot!(in_window(text), @r#"
    5 glFlush() ! no current context
    6 glXGetCurrentContext()
    3 glFinish()
    7 // gap(advice = "upgrade glreel", command = "glMadeUpEXT", reason = "this release does not know the command")
    7 glMadeUpEXT()
    4 glXQueryVersion()
    "#);
    let reel = open(&snappy(&stream(6, &format!("{WINDOW}{text}")))).unwrap();
    assert_eq!(reel.processes()[0].call_numbers(), vec![0..8; 1]);
    assert_eq!(cut_short(&reel), Some("the trace ends within call 4, glXQueryVersion, which never returned"));
}

#[test]
fn a_memcpy_finds_its_buffer_and_a_blob_becomes_a_client_array() {
    insta::assert_snapshot!(in_window("
        glBindVertexArray(1)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 5)
        glBindVertexArray(0)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 6)
        glBindVertexArray(1)
        glMapBufferRange(GL_ELEMENT_ARRAY_BUFFER, 100, 8, 2) = *0x5000
        fake memcpy(*0x5004, <u8 1 2>, 2)
        glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER) = 1
        fake memcpy(*0x5004, <u8 3>, 1)
        fake glVertexPointer(2, GL_SHORT, 0, <u16 1 2>)
        fake glColorPointer(4, GL_UNSIGNED_BYTE, 0, <u8 9 8 7 6>)
        glDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, *4)
    "), @r#"
    3 glBindVertexArray(array = 1)
    4 glBindBuffer(target = GL_ELEMENT_ARRAY_BUFFER, buffer = 5)
    5 glBindVertexArray(array = 0)
    6 glBindBuffer(target = GL_ELEMENT_ARRAY_BUFFER, buffer = 6)
    7 glBindVertexArray(array = 1)
    8 glMapBufferRange(target = GL_ELEMENT_ARRAY_BUFFER, offset = 100, length = 8, access = GL_MAP_WRITE_BIT) = 0x5000
    9 // mapped buffer 5: 2 bytes at offset 104 [1, 2]
    9 memcpy()
    10 glUnmapBuffer(target = GL_ELEMENT_ARRAY_BUFFER) = GL_TRUE
    11 // gap(advice = "capture the program with glreel", command = "memcpy", reason = "it writes outside every buffer that is mapped")
    11 memcpy()
    12 glVertexPointer(size = 2, type = GL_SHORT, stride = 0, pointer = 0x10000000000) // injected
    13 // client array: 4 bytes at 0x10000000000 [1, 0, 2, 0]
    13 glColorPointer(size = 4, type = GL_UNSIGNED_BYTE, stride = 0, pointer = 0x10000000040) // injected
    14 // client array: 4 bytes at 0x10000000040 [9, 8, 7, 6]
    14 glDrawElements(mode = GL_POINTS, count = 1, type = GL_UNSIGNED_BYTE, indices = 0x4)
    "#);
}

#[test]
fn pixels_become_tight_and_what_gl_would_overread_is_left_out() {
    insta::assert_snapshot!(in_window("
        glPushClientAttrib(1)
        glPixelStorei(GL_UNPACK_SKIP_PIXELS, 1)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RED, 2, 2, 0, GL_RED, GL_UNSIGNED_BYTE, <u8 0 1 2 0 0 3 4>)
        glPopClientAttrib()
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RED, 2, 2, 0, GL_RED, GL_UNSIGNED_BYTE, <u8 1 2 0 0 3 4>)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RED, 2, 2, 0, GL_RED, GL_UNSIGNED_BYTE, <u8 1 2 3 4>)
        glUniform4fv(0, 2, [1.0, 2.0, 3.0, 4.0])
        glVertexPointer(2, GL_FLOAT, 0, *0x7000)
    "), @r#"
    3 glPushClientAttrib(mask = GL_CLIENT_PIXEL_STORE_BIT)
    4 glPixelStorei(pname = GL_UNPACK_SKIP_PIXELS, param = 1)
    5 glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RED, width = 2, height = 2, border = 0, format = GL_RED, type = GL_UNSIGNED_BYTE, pixels = <4 bytes>) [1, 2, 3, 4]
    6 glPopClientAttrib()
    7 glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RED, width = 2, height = 2, border = 0, format = GL_RED, type = GL_UNSIGNED_BYTE, pixels = <4 bytes>) [1, 2, 3, 4]
    8 glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RED, width = 2, height = 2, border = 0, format = GL_RED, type = GL_UNSIGNED_BYTE, pixels = ?) []
    8 // gap(advice = "capture the program with glreel", command = "glTexImage2D", reason = "apitrace recorded less data than GL reads")
    9 glUniform4fv(location = 0, count = 2, value = ?)
    9 // gap(advice = "capture the program with glreel", command = "glUniform4fv", reason = "apitrace recorded less data than GL reads")
    10 glVertexPointer(size = 2, type = GL_FLOAT, stride = 0, pointer = ?)
    10 // gap(advice = "capture the program with glreel", command = "glVertexPointer", reason = "apitrace did not record its data")
    "#);
}

#[test]
fn the_glyphs_of_a_font_become_display_lists_under_any_pixel_store_state() {
    let glyph = |data| format!("fake glBitmap(32, 2, 0.0, 1.0, 9.0, 0.0, {data})");
    let (whole, address) = (glyph("<u8 192 0 0 1 128 0 0 2>"), glyph("*0x7000"));
    insta::assert_snapshot!(in_window(&format!(r#"
        fake glStringMarkerGREMEDY(0, "a font")
        fake glNewList(65, GL_COMPILE)
        {whole}
        fake glEndList()
        glPixelStorei(GL_UNPACK_ALIGNMENT, 8)
        glPixelStorei(GL_UNPACK_SKIP_ROWS, 1)
        {whole}
        glPixelStorei(GL_UNPACK_LSB_FIRST, 1)
        {whole}
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1)
        {address}
        wglUseFontBitmapsW(*1, 65, 1, 65) = 1
    "#)), @r#"
    3 glStringMarkerGREMEDY(len = 0, string = "a font") // injected
    4 glNewList(list = 65, mode = GL_COMPILE) // injected
    5 glBitmap(width = 32, height = 2, xorig = 0.0, yorig = 1.0, xmove = 9.0, ymove = 0.0, bitmap = <8 bytes>) // injected [192, 0, 0, 1, 128, 0, 0, 2]
    6 glEndList() // injected
    7 glPixelStorei(pname = GL_UNPACK_ALIGNMENT, param = 8)
    8 glPixelStorei(pname = GL_UNPACK_SKIP_ROWS, param = 1)
    9 glBitmap(width = 32, height = 2, xorig = 0.0, yorig = 1.0, xmove = 9.0, ymove = 0.0, bitmap = <8 bytes>) // injected [192, 0, 0, 1, 128, 0, 0, 2]
    10 glPixelStorei(pname = GL_UNPACK_LSB_FIRST, param = 1)
    11 glBitmap(width = 32, height = 2, xorig = 0.0, yorig = 1.0, xmove = 9.0, ymove = 0.0, bitmap = <8 bytes>) // injected [3, 0, 0, 128, 1, 0, 0, 64]
    12 glBindBuffer(target = GL_PIXEL_UNPACK_BUFFER, buffer = 1)
    13 glBitmap(width = 32, height = 2, xorig = 0.0, yorig = 1.0, xmove = 9.0, ymove = 0.0, bitmap = ?) // injected []
    13 // gap(advice = "capture the program with glreel", command = "glBitmap", reason = "apitrace did not record its data")
    14 // gap(advice = "expect the text that uses them to be missing", command = "wglUseFontBitmapsW", reason = "apitrace does not record the glyphs")
    14 wglUseFontBitmapsW()
    "#);
}

#[test]
fn later_answers_tell_what_a_link_chose_and_which_call_failed() {
    insta::assert_snapshot!(in_window(r#"
        glLinkProgram(3)
        glGetUniformLocation(3, "bones[0]") = 40
        glGetUniformLocation(3, "unused") = -1
        glGetUniformBlockIndex(3, "Lights") = 1
        glLinkProgram(3)
        glGetProgramiv(3, GL_LINK_STATUS, [0])
        glGetError() = GL_INVALID_VALUE
        glUseProgram(3)
        glGetError() = GL_INVALID_OPERATION
    "#), @r#"
    3 // linked(linked = true, partial = true, program = 3, resources = [{"interface":37601,"kind":0,"name":"bones","numbers":[40]},{"interface":37602,"kind":0,"name":"Lights","numbers":[1]}])
    3 glLinkProgram(program = 3)
    4 glGetUniformLocation(program = 3, name = "bones[0]") = 40
    5 glGetUniformLocation(program = 3, name = "unused") = -1
    6 glGetUniformBlockIndex(program = 3, uniformBlockName = "Lights") = 1
    7 // linked(linked = false, partial = true, program = 3, resources = [])
    7 glLinkProgram(program = 3)
    8 glGetProgramiv(program = 3, pname = GL_LINK_STATUS, params = [0])
    9 glGetError() = GL_INVALID_VALUE
    10 glUseProgram(program = 3) ! GL_INVALID_OPERATION
    11 glGetError() = GL_INVALID_OPERATION
    "#);
}

#[test]
fn a_window_has_what_the_program_was_told_unless_it_is_to_be_like_apitrace() {
    let text = "
        eglChooseConfig(*1, [0x3031, 4, 0x3026, 0, 0x3038], [*5], 1, [1]) = 1
        eglCreateWindowSurface(*1, *5, 9, NULL) = *6
        eglGetConfigAttrib(*1, *5, 0x3025, [16]) = 1
        eglCreateContext(*1, *5, NULL, [0x3098, 2, 0x3038]) = *7
        eglMakeCurrent(*1, *6, *6, *7) = 1
        glViewport(0, 0, 100, 20)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glViewport(0, 0, 512, 512)
        glDeleteFramebuffers(1, [1])
        glViewport(10, 0, 100, 20)
        eglQuerySurface(*1, *6, 0x3057, [50]) = 1
        glGetIntegerv(GL_ALPHA_BITS, [0])
    ";
    let surfaces = |like_apitrace| {
        let mut options = Options::default();
        options.like_apitrace = like_apitrace;
        let all = records(&open_with(&snappy(&stream(6, text)), options).unwrap());
        all.into_iter()
            .filter(|line| line.contains("width =") && !line.contains("glViewport"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    insta::assert_snapshot!(surfaces(false), @r#"
    1 eglCreateWindowSurface(format = {"accumulation":0,"alpha":0,"blue":8,"depth":16,"double_buffered":true,"float":false,"green":8,"red":8,"samples":4,"srgb":false,"stencil":0}, height = 20, kind = "window", surface = 1, width = 100)
    9 // surface-resized(height = 20, surface = 1, width = 110)
    10 // surface-resized(height = 20, surface = 1, width = 50)
    "#);
    insta::assert_snapshot!(surfaces(true), @r#"
    1 eglCreateWindowSurface(format = {"accumulation":0,"alpha":8,"blue":8,"depth":24,"double_buffered":true,"float":false,"green":8,"red":8,"samples":0,"srgb":false,"stencil":8}, height = 32, kind = "window", surface = 1, width = 100)
    9 // surface-resized(height = 32, surface = 1, width = 110)
    "#);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 200, failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_corrupted_stream_is_refused_or_gives_a_capture_that_reads_to_its_end(edits: [(prop::sample::Index, u8); 3]) {
        let mut stream = sample(6);
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut stream) = *byte);
        if let Ok(reel) = open(&snappy(&stream)) {
            prop_assert!(records(&reel).len() as u64 >= reel.processes()[0].calls());
        }
    }
}
