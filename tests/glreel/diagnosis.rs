//! An empty capture names its cause, and `doctor` predicts it.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::command::{Finished, guarded, run};
use crate::support::{file_names, glreel, new_folder};

const IDLE: &str = "int main(void) { return 0; }";
const EXIT_32: &str = r#"void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(0)); }"#;
const DRAWS: &str = include_str!("diagnosis/draws.c");

/// A folder of tiny programs. It is in the build folder, as `/tmp` is often mounted `nosuid`.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn compile(&self, name: &str, source: &str, flags: &str) -> PathBuf {
        fs::write(self.path("source.c"), source).unwrap();
        let mut cc = guarded("cc");
        cc.current_dir(self.0.path()).args(["source.c", "-o", name, "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN"]);
        run(cc.args(flags.split_whitespace())).expect_status(0);
        self.path(name)
    }

    /// The flag that links an empty library of this name.
    fn stand_in(&self, library: &str) -> String {
        self.compile(library, "int unused;", "-shared -fPIC");
        format!("-l:{library}")
    }

    fn static_program(&self) -> PathBuf {
        let exit = r#"void _start(void) { __asm__("syscall" : : "a"(60), "D"(0)); }"#;
        self.compile("game", exit, "-nostdlib -static")
    }

    /// A shell script that runs in this folder.
    fn launcher(&self, commands: &str) -> PathBuf {
        fs::write(self.path("text"), format!("#!/bin/sh\ncd \"${{0%/*}}\"\n{commands}\n")).unwrap();
        // Written by another process, as a file that a forking thread holds open for writing cannot be run.
        run(guarded("install").arg(self.path("text")).arg(self.path("launcher"))).expect_status(0);
        self.path("launcher")
    }

    fn capture(&self, program: &Path, arguments: &[&str]) -> Finished {
        run(glreel("capture").arg("-o").arg(self.path("out.reel")).arg("--").arg(program).args(arguments))
    }

    #[track_caller]
    fn assert_empty(&self, program: &Path, arguments: &[&str], cause: &str) {
        let stderr = self.capture(program, arguments).expect_status(2).stderr;
        assert!(stderr.lines().count() == 1 && stderr.contains(cause), "{program:?} is not {cause:?}: {stderr}");
        assert!(!self.path("out.reel").exists());
    }

    /// Requires the cause for the program itself and behind a launcher, and the prediction ahead of time.
    #[track_caller]
    fn assert_diagnosed(&self, program: &Path, cause: &str, prediction: (i32, &str)) {
        self.assert_empty(program, &["--version"], cause);
        self.assert_empty(&self.launcher("\"$1\" --version 2>&1\nenv true"), &[program.to_str().unwrap()], cause);
        assert_predicted(program, prediction);
    }
}

#[track_caller]
fn assert_predicted(program: &Path, (status, words): (i32, &str)) {
    let stdout = run(glreel("doctor").arg(program)).expect_status(status).stdout;
    assert!(stdout.lines().last().unwrap().contains(words), "{program:?} is not {words:?}: {stdout}");
}

#[test]
fn thirty_two_bit_and_static() {
    let bench = Bench::new();
    bench.assert_diagnosed(
        &bench.compile("game", EXIT_32, "-m32 -nostdlib -static"),
        "is a static 32-bit",
        (1, "is a static"),
    );
}

#[test]
fn thirty_two_bit_with_no_loader_installed() {
    let bench = Bench::new();
    let program = bench.compile("game", EXIT_32, "-m32 -nostdlib -pie -Wl,--dynamic-linker=/absent/ld-linux.so.2");
    bench.assert_diagnosed(&program, "32-bit", (1, "32-bit"));
}

#[test]
fn statically_linked() {
    let bench = Bench::new();
    bench.assert_diagnosed(&bench.static_program(), "is a static", (1, "is a static"));
}

#[test]
fn child_on_the_launchers_own_path() {
    let bench = Bench::new();
    bench.static_program();
    bench.assert_empty(&bench.launcher("exec env PATH=\"/absent:$PWD\" game"), &[], "is a static");
}

/// Only root can give a file away, and to anyone else the system's `su` belongs to another user.
#[test]
fn setuid() {
    let bench = Bench::new();
    let program = if rustix::process::getuid().is_root() {
        let program = bench.compile("game", IDLE, "");
        chown(&program, Some(65534), None).unwrap();
        fs::set_permissions(&program, Permissions::from_mode(0o4755)).unwrap();
        program
    } else {
        PathBuf::from("/bin/su")
    };
    bench.assert_diagnosed(&program, "setuid", (1, "setuid"));
}

#[test]
fn setuid_to_oneself_is_no_obstacle() {
    let bench = Bench::new();
    let program = bench.compile("game", IDLE, "");
    fs::set_permissions(&program, Permissions::from_mode(0o4755)).unwrap();
    bench.assert_diagnosed(&program, "no GL library", (0, "links no GL library"));
}

#[test]
fn cleared_environment() {
    let bench = Bench::new();
    bench.compile("game", IDLE, "");
    let cause = "cleared the environment";
    for commands in ["env -i ./game", "unset LD_PRELOAD; exec ./game", "env -i PATH=\"$PWD\" game"] {
        bench.assert_empty(&bench.launcher(commands), &[], cause);
        assert_predicted(&bench.path("launcher"), (1, "clears the environment"));
    }
    bench.assert_empty(Path::new("env"), &["-i", bench.path("game").to_str().unwrap()], cause);
    let through_shell = "#include <stdlib.h>\nint main(void) { clearenv(); return system(\"exit\"); }";
    bench.assert_empty(&bench.compile("starter", through_shell, ""), &[], cause);
    assert_predicted(&bench.launcher("# Never use env -i here.\n./game"), (0, "links no GL library"));
}

#[test]
fn running_instance() {
    let bench = Bench::new();
    let source = "#include <unistd.h>
        int main(int count, char **_) { char byte; return count == 1 && write(1, \"!\", 1) && read(0, &byte, 1); }";
    let program = bench.compile("game", source, &bench.stand_in("libGL.so.1"));
    // The instance lives until its input is closed, which a failure of this test does too.
    let mut instance = guarded(&program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    instance.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    bench.assert_diagnosed(&program, "running instance", (1, "running instance"));
    assert!(instance.wait().unwrap().success());
    bench.assert_empty(&program, &["--version"], "no context");
}

#[test]
fn vulkan() {
    let bench = Bench::new();
    let program = bench.compile("game", IDLE, &bench.stand_in("libvulkan.so.1"));
    bench.assert_diagnosed(&program, "uses Vulkan", (1, "uses Vulkan"));
}

#[test]
fn gl_with_no_context() {
    let bench = Bench::new();
    let program = bench.compile("game", IDLE, "-lEGL");
    bench.assert_diagnosed(&program, "(libEGL.so.1) but made no context", (0, "it links libEGL.so.1"));
}

#[test]
fn libraries_loaded_at_run_time() {
    let bench = Bench::new();
    bench.stand_in("libvulkan.so.1");
    bench.compile("plugin.so", "int unused;", "-shared -fPIC -lEGL");
    let source = "#include <dlfcn.h>\nint main(int _, char **names) { while (*++names) dlopen(*names, RTLD_NOW); }";
    let program = bench.compile("game", source, "-ldl");
    bench.assert_empty(&program, &["libvulkan.so.1"], "uses Vulkan");
    bench.assert_empty(&program, &["plugin.so"], "(libEGL.so.1) but made no context");
    bench.assert_empty(&program, &["libEGL.so.1", "libvulkan.so.1"], "and Vulkan, but made no context");
}

#[test]
fn launchers_tools_are_not_blamed() {
    let bench = Bench::new();
    bench.static_program();
    bench.compile("real", IDLE, "-lEGL");
    bench.assert_empty(&bench.launcher("./game\nenv -i true\n./real"), &[], "no context");
}

#[test]
fn no_gl() {
    let bench = Bench::new();
    bench.assert_diagnosed(&bench.compile("game", IDLE, ""), "no GL library", (0, "links no GL library"));
    bench.assert_empty(&bench.launcher("exit 7"), &[], "exit status: 7");
}

#[test]
fn earlier_file_survives() {
    let folder = new_folder();
    let path = folder.path().join("out.reel");
    fs::write(&path, "earlier").unwrap();
    run(glreel("capture").arg("-o").arg(&path).arg("true")).expect_status(2);
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
    assert_eq!(file_names(folder.path(), ""), ["out.reel"]);
}

#[test]
fn program_left_in_the_background_is_captured() {
    let bench = Bench::new();
    bench.compile("game", DRAWS, "-lEGL");
    // The launcher holds the pipe open, so the program starts only once that has ended.
    let launcher = bench.launcher("mkfifo gate\n(cat gate; exec ./game) &\nexec 3>gate");
    bench.capture(&launcher, &[]).expect_status(0);
    assert!(run(glreel("calls").arg(bench.path("out.reel"))).expect_status(0).stdout.contains("glLoadIdentity"));
}

#[test]
fn newer_function_is_reported_only_when_called() {
    let (bench, name) = (Bench::new(), "glFromTheFutureEXT");
    let program = bench.compile("game", DRAWS, "-lEGL");
    assert!(!bench.capture(&program, &[name]).expect_status(0).stderr.contains(name));
    let captured = bench.capture(&program, &[name, "call"]).expect_status(0);
    let replayed = run(glreel("replay").arg(bench.path("out.reel"))).expect_status(1);
    for stderr in [captured.stderr, replayed.stderr] {
        assert!(stderr.lines().any(|line| line.contains(name) && line.contains("newer than")), "{stderr}");
    }
}

#[test]
fn doctor_describes_the_machine() {
    let text = run(&mut glreel("doctor")).expect_status(0).stdout;
    for words in ["(software): llvmpipe", "core  ", "compatibility  ", "OpenGL ES 3", "GPU time", "Mapped memory: "] {
        assert!(text.contains(words), "no {words:?} in {text}");
    }
    let report: Value = serde_json::from_str(&run(glreel("doctor").arg("--json")).expect_status(0).stdout).unwrap();
    let device = report["devices"].as_array().unwrap().iter().find(|device| device["software"] == true).unwrap();
    assert!(device["core"].as_str().unwrap().starts_with("4."), "{device}");
    assert_eq!(device["counters"][0]["available"], true);
    assert!(matches!(report["map_tracking"].as_str(), Some("kernel" | "compare")));
}

#[test]
fn doctor_with_no_driver_or_no_program() {
    let text = run(glreel("doctor").env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null")).expect_status(1).stdout;
    assert!(text.contains("Replay is not possible: no EGL driver"), "{text}");
    assert!(run(glreel("doctor").arg("./absent")).expect_status(2).stderr.contains("no such program"));
}
