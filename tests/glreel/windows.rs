//! What only Windows has. `make test-windows` and `make test-windows32` run these under Wine.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::command::{Finished, run};
use crate::support::{
    Capture, Platform, Program, c_fixture, c_fixture_for, check, file_names, glreel, new_folder, pictures,
};

macro_rules! under_wine {
    ($($name:ident $(=> $program:expr)?,)*) => {$(
        #[test]
        #[ignore = "it needs `make test-windows`"]
        fn $name() {
            check(&under_wine!(@program $name $($program)?));
        }
    )*};
    (@program $name:ident) => { Program::scene(stringify!($name)) };
    (@program $name:ident $program:expr) => { $program };
}

fn child_of(platform: Platform) -> Program {
    Program::scene("child_with_a_bare_environment").env("FIXTURE_CHILD", c_fixture_for(platform, "scenes")).never_cut()
}

under_wine! {
    lists_shared_after_creation,
    another_device_context_in_each_frame,
    pbuffer_of_wgl,
    other_swaps,
    two_threads_after_many_calls => Program::scene("two_threads_after_many_calls").never_cut(),
    bitmaps_of_a_raster_font,
    bitmaps_of_a_true_type_font,
    outlines_of_a_font,
    last_error_is_kept,
    plain_window,
    terminates_itself => Program::scene("terminates_itself").ends_with(9),
    child_of_64_bits => child_of(Platform::Windows),
    child_of_32_bits => child_of(Platform::Windows32),
    imported => Program::c("linked").never_cut(),
    imported_with_a_delay => Program::c("delayed").never_cut(),
    looked_up => Program::c("looked-up").never_cut(),
    plugin_that_renders_as_it_loads => Program::c("looked-up").args([c_fixture("constructor.dll")]).never_cut(),
}

fn there(subcommand: &str) -> std::process::Command {
    Platform::chosen().glreel(subcommand)
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn an_error_is_given_to_its_call_with_the_debug_output_untouched() {
    let (capture, captured) = Program::scene("debug_output_is_untouched").capture();
    assert!(!captured.stderr.contains("debug message"), "{}", captured.stderr);
    let calls = run(glreel("calls").arg(capture.path())).expect_status(0).stdout;
    let failed =
        Vec::from_iter(calls.lines().filter(|line| line.contains("GL_INVALID_ENUM") && !line.contains("glGetError")));
    assert!(matches!(failed[..], [line] if line.contains("glDepthFunc(") && line.contains("GL_RED")), "{failed:?}");
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn a_driver_of_another_width_is_another_driver() {
    for (platform, is_checked) in [(Platform::Windows, true), (Platform::Windows32, false)] {
        let (capture, _) = child_of(platform).capture();
        let told = run(glreel("replay").arg(capture.path())).expect_status(0).stdout;
        assert_eq!(told.contains("Verified"), is_checked, "{told}");
    }
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn a_drop_in_records_a_program_that_the_user_starts() {
    let (folder, capture, (truth, _)) = (new_folder(), Capture::empty(), Program::c("linked").run_natively());
    let program = folder.path().join("Zoë's game.exe");
    std::fs::copy(c_fixture("linked"), &program).unwrap();
    let mut command = there("capture");
    let mut waiting =
        command.args(["--drop-in", "-o"]).arg(capture.path()).arg(&program).stderr(Stdio::piped()).spawn().unwrap();
    let mut told = BufReader::new(waiting.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(told.any(|line| line.contains("start ") && line.contains(" now")));
    run(Platform::chosen().command(&program).env("WINEDLLOVERRIDES", "opengl32=n,b")).expect_status(0);
    assert!(waiting.wait().unwrap().success(), "{:?}", Vec::from_iter(told));
    pictures::assert_same_frames(truth.path(), capture.replay(&[]).path());
    assert_eq!(file_names(folder.path(), ""), ["Zoë's game.exe"]);
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn a_drop_in_leaves_the_programs_own_library_alone() {
    let (folder, capture) = (new_folder(), Capture::empty());
    let [program, library] = ["game.exe", "opengl32.dll"].map(|name| folder.path().join(name));
    std::fs::copy(c_fixture("linked"), &program).unwrap();
    std::fs::write(&library, "Mesa").unwrap();
    let told = run(there("capture").args(["--drop-in", "-o"]).arg(capture.path()).arg(program)).expect_status(2).stderr;
    assert!(told.contains("an opengl32.dll of its own"), "{told}");
    assert_eq!(std::fs::read(library).unwrap(), b"Mesa");
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn an_empty_capture_names_its_cause() {
    let capture = Capture::empty();
    let empty = |library: &str| -> Finished {
        run(there("capture").arg("-o").arg(capture.path()).arg(c_fixture("looked-up")).arg(library)).expect_status(2)
    };
    for (library, cause) in
        [("version.dll", "no GL library"), ("opengl32.dll", "made no context"), ("d3d9.dll", "Direct3D")]
    {
        let told = empty(library).stderr;
        assert!(told.contains(cause), "{told}");
    }
    assert_eq!(file_names(capture.path().parent().unwrap(), ""), [""; 0]);
}

#[test]
#[ignore = "it needs `make test-windows`"]
fn doctor_knows_the_driver_and_microsofts_fallback() {
    let told = run(there("doctor").arg(c_fixture("linked"))).expect_status(0).stdout;
    assert!(
        told.contains("llvmpipe") && told.contains("write watches") && told.contains("links opengl32.dll"),
        "{told}"
    );
    // An opengl32.dll beside glreel comes before the system's.
    let folder = new_folder();
    std::fs::copy(Platform::chosen().own_glreel().unwrap(), folder.path().join("glreel.exe")).unwrap();
    std::fs::copy(c_fixture_for(Platform::Windows, "gdi-generic.dll"), folder.path().join("opengl32.dll")).unwrap();
    let mut doctor = Platform::chosen().command(folder.path().join("glreel.exe"));
    let told = run(doctor.arg("doctor").env("WINEDLLOVERRIDES", "opengl32=n")).expect_status(1).stdout;
    assert!(told.contains("Microsoft's fallback, OpenGL 1.1") && told.contains("vendor's driver"), "{told}");
}
