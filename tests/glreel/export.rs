//! An exported program builds with no warning, and draws what the captured program drew.

use std::{fs, path::Path, sync::OnceLock};

use glreel_gl_api::enums::{GL_PROGRAM_INPUT, GL_UNIFORM};
use tempfile::TempDir;

use crate::support::command::{Finished, guarded, run};
use crate::support::{Capture, Program, file_names, glreel, new_folder, pictures::assert_same_picture};

const WINDOW: &str = "context 1\nwindow 1 8x8\ncurrent 1 on 1";

fn export_to(capture: &Capture, folder: &Path) -> Finished {
    run(glreel("export").arg(capture.path()).arg("--out").arg(folder))
}

fn export(capture: &Capture) -> TempDir {
    let folder = new_folder();
    export_to(capture, folder.path()).expect_status(0);
    folder
}

fn make(folder: &Path) {
    run(guarded("make").arg("-C").arg(folder).args(["-j2", "CFLAGS=-Werror -Wtrigraphs -trigraphs"])).expect_status(0);
}

/// Builds the program and runs it. The runtime is the same in each, so it is compiled once.
fn build_and_run(folder: &Path) -> Finished {
    static OBJECTS: OnceLock<Vec<(String, Vec<u8>)>> = OnceLock::new();
    let runtime = folder.join("runtime");
    let objects = OBJECTS.get_or_init(|| {
        make(folder);
        let names = file_names(&runtime, "").into_iter().filter(|name| name.ends_with(".o"));
        names.map(|name| (name.clone(), fs::read(runtime.join(name)).unwrap())).collect()
    });
    objects.iter().for_each(|(name, bytes)| fs::write(runtime.join(name), bytes).unwrap());
    make(folder);
    run(guarded("./replay").arg("frames").current_dir(folder))
}

#[track_caller]
fn assert_draws(capture: &Capture, truth: &Path, frames: &[String]) {
    let folder = export(capture);
    build_and_run(folder.path()).expect_status(0);
    let drawn = folder.path().join("frames");
    assert_eq!(file_names(&drawn, ""), frames);
    frames.iter().for_each(|frame| assert_same_picture(&truth.join(frame), &drawn.join(frame)));
}

fn check(program: &Program) {
    let truth = program.run_natively().0;
    assert_draws(&program.capture().0, truth.path(), &file_names(truth.path(), "frame-"));
}

macro_rules! scenes {
    ($($name:ident $(.$need:ident())?,)*) => {$(
        #[test]
        fn $name() {
            check(&Program::scene(stringify!($name))$(.$need())?);
        }
    )*};
}

scenes! {
    client_arrays_on_gles,
    unpack_row_length_and_skips,
    ring_with_an_index_buffer,
    shared_contexts_racing,
    list_names_objects_to_come,
    lists_outlive_their_textures,
    never_swaps_but_reads,
    window_grows_and_shrinks.windowed(),
    front_buffer_in_lists.windowed(),
    accumulation_in_lists.windowed(),
}

#[test]
fn a_cut_keeps_its_frame_number() {
    let (program, cut) = (Program::scene("names_deleted_and_reused"), Capture::empty());
    let (truth, capture) = (program.run_natively().0, program.capture().0);
    run(glreel("cut").arg(capture.path()).args(["--frames", "2", "-o"]).arg(cut.path())).expect_status(0);
    assert_draws(&cut, truth.path(), &["frame-000002.ppm".to_owned()]);
}

fn first_pixel(folder: &Path) -> [u8; 3] {
    image::open(folder.join("frames/frame-000000.ppm")).unwrap().into_rgb8().get_pixel(0, 0).0
}

fn calls_in(folder: &Path) -> String {
    fs::read_to_string(folder.join("calls-000.c")).unwrap()
}

#[test]
fn locations_from_another_linker_go_by_name() {
    let capture = Capture::scripted(&format!(
        r#"{WINDOW}
        glCreateProgram() = 90
        glObjectLabel(GL_PROGRAM, 90, -1, "Night sky")
        glCreateShader(GL_VERTEX_SHADER) = 70
        glShaderSource(70, 2, ["attribute vec4 tint; uniform vec4 terms[2];", "void main() {{ gl_Position = gl_Vertex; gl_FrontColor = tint + terms[0] + terms[1]; }}"], NULL)
        glCompileShader(70)
        glAttachShader(90, 70)
        {{"event": "linked", "program": 90, "linked": true, "resources": [{{"interface": {GL_UNIFORM}, "name": "terms", "numbers": [40, 20]}}, {{"interface": {GL_PROGRAM_INPUT}, "name": "tint", "numbers": [7]}}]}}
        glLinkProgram(90)
        glNewList(1, GL_COMPILE)
        glUseProgram(90)
        glUniform4f(20, 0, 0.4, 0, 0)
        glEndList()
        glCallList(1)
        glUniform4fv(40, 1, [0.2, 0, 0, 0])
        glVertexAttrib4f(7, 0, 0, 0.6, 1)
        glRectf(-1, -1, 1, 1)
        swap 1"#
    ));
    let folder = export(&capture);
    build_and_run(folder.path()).expect_status(0);
    assert_eq!(first_pixel(folder.path()), [51, 102, 153]);
    assert!(calls_in(folder.path()).contains("glUniform4fv(program_night_sky_terms, 1, (GLfloat[]){0.2f, 0.0f,"));
    assert_eq!(file_names(&folder.path().join("shaders"), ""), ["0000-shader-70.vert"]);
}

#[test]
fn text_stays_text_and_what_is_lacking_is_told() {
    let text = r#""*/ ??/\n#error $(shell false) \" \\ /* é""#;
    let capture = Capture::scripted(&format!(
        r#"{WINDOW}
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glObjectLabel(GL_SHADER, 1, -1, {text})
        glShaderSource(1, 1, [{text}], NULL)
        {{"event": "gap", "command": {text}, "reason": {text}, "advice": ""}}
        glUseProgram(5)
        glClearColor(1, 0, 1, 1)
        glClear(16640)
        swap 1"#
    ));
    let folder = new_folder();
    let told = export_to(&capture, folder.path()).expect_status(1).stderr;
    assert!(
        told.contains("glUseProgram (at call 6, frame 0): it names a program that no recorded call made"),
        "{told}"
    );
    let calls = calls_in(folder.path());
    assert!(calls.contains("/* NOT EXPORTED: glUseProgram at call 6"), "{calls}");
    assert!(calls.contains("glClear(GL_DEPTH_BUFFER_BIT | GL_COLOR_BUFFER_BIT);"), "{calls}");
    assert_eq!(file_names(&folder.path().join("shaders"), ""), ["0000-shader-error-shell-false.frag"]);
    assert!(build_and_run(folder.path()).expect_status(1).stderr.contains("NOT EXPORTED"));
    assert_eq!(first_pixel(folder.path()), [255, 0, 255]);
}

#[test]
fn a_long_frame_is_split_and_its_data_is_stored_once() {
    let upload = format!("glCallLists(100, GL_UNSIGNED_BYTE, {:?})\n", [9; 100]);
    let capture = Capture::scripted(&format!(
        "{WINDOW}\n{}glClearColor(0, 1, 0, 1)\nglClear(16384)\nswap 1",
        upload.repeat(12_000)
    ));
    let folder = export(&capture);
    assert_eq!(file_names(folder.path(), "calls-"), ["calls-000.c", "calls-001.c"]);
    assert!(fs::metadata(folder.path().join("data.bin")).unwrap().len() < 1000);
    build_and_run(folder.path()).expect_status(0);
    assert_eq!(first_pixel(folder.path()), [0, 255, 0]);
}

#[test]
fn a_folder_holds_one_export_and_keeps_other_files() {
    let shader = "glCreateShader(GL_VERTEX_SHADER) = 1\nglShaderSource(1, 1, [\"text\"], NULL)";
    let (folder, plain) = (export(&Capture::scripted(&format!("{WINDOW}\n{shader}"))), Capture::scripted(WINDOW));
    let [notes, program] = ["shaders/notes.txt", "replay"].map(|name| folder.path().join(name));
    [&notes, &program].iter().for_each(|path| fs::write(path, "earlier").unwrap());
    export_to(&plain, folder.path()).expect_status(0);
    assert_eq!(file_names(&folder.path().join("shaders"), ""), ["notes.txt"]);
    assert!(!program.exists());

    let project = new_folder();
    fs::write(project.path().join("Makefile"), "mine").unwrap();
    assert!(export_to(&plain, project.path()).expect_status(2).stderr.contains("no export made that file"));
    assert_eq!(file_names(project.path(), ""), ["Makefile"]);
}
