//! The environment that a replay gives its driver: the capture's settings, and a shader cache of its own.

use std::path::Path;

use serde_json::json;

use super::{described, report};
use crate::support::command::run;
use crate::support::{Driver, Program, file_names, glreel, new_folder, text};

checks! {
    setting_made_by_the_program => Program::scene("setting_made_by_the_program"),
}

#[test]
fn a_setting_is_shown_and_yields_to_the_users() {
    let program = Program::scene("plain").env("MESA_GL_VERSION_OVERRIDE", "3.0").env("MESA_SHADER_DUMP_PATH", "/none");
    let (capture, _) = program.capture();
    let info = run(glreel("info").arg(capture.path())).expect_status(0).stdout;
    assert!(info.contains("\nsettings   MESA_GL_VERSION_OVERRIDE=3.0\nframes"), "{info}");
    for (driver, version) in
        [(Driver::default(), ", 3.0"), (Driver::default().with("MESA_GL_VERSION_OVERRIDE", "2.1"), ", 2.1")]
    {
        let report = report(&driver, &capture, 0);
        assert!(text(&report, "driver").contains(version), "{report}");
    }
}

/// Two captures that differ only in a setting that the program's shader can see.
#[test]
fn diff_replays_each_capture_with_its_own_settings() {
    let program = || Program::scene("setting_made_by_the_program");
    let [hidden, shown] = [program(), program().env("MESA_EXTENSION_OVERRIDE", "")].map(|program| program.capture().0);
    for (a, b) in [(&hidden, &shown), (&shown, &hidden)] {
        let told =
            run(glreel("diff").args([a.path(), b.path()]).args(["--frames=1-2", "--resources"])).expect_status(1);
        assert!(told.stdout.ends_with("5 images: 2 equal, 0 within tolerance, 3 failed\n"), "{}", told.stdout);
        assert_eq!(told.stderr, "");
    }
}

#[test]
fn a_file_sets_nothing_but_listed_words() {
    let settings =
        json!({"GALLIUM_DRIVER": "softpipe", "MESA_GL_VERSION_OVERRIDE": "2.1/x", "A=B": "", "LP_PERF": "\0"});
    let report = report(&Driver::default(), &described("", json!({"settings": settings})), 1);
    assert!(text(&report, "driver").starts_with("llvmpipe") && !text(&report, "driver").contains(", 2.1"), "{report}");
    let diagnostics = report["diagnostics"].as_array().unwrap();
    assert_eq!(diagnostics.iter().filter(|it| text(it, "reason").ends_with("does not apply")).count(), 4, "{report}");
}

#[test]
fn each_build_of_a_driver_has_its_own_shader_cache() {
    let (capture, _) = Program::scene("plain").capture();
    let names = |folder: &Path| file_names(folder, "");
    for variable in ["XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR"] {
        let base = new_folder();
        // The strict EGL is one more file of the driver.
        for driver in [Driver::default(), Driver::strict(), Driver::default()] {
            let driver = driver.with("MESA_SHADER_CACHE_DIR", "").with("MESA_SHADER_CACHE_DISABLE", "false");
            report(&driver.with(variable, base.path()), &capture, 0);
        }
        let caches = base.path().join("glreel-shaders");
        assert_eq!((names(base.path()).len(), names(&caches).len()), (1, 2));
        assert!(names(&caches).iter().all(|build| !names(&caches.join(build)).is_empty()));
    }
}
