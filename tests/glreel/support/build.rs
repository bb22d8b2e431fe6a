//! Builds fixtures on demand, because Cargo builds only the binaries of the package under test.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{FlockOperation, flock};

use super::Platform;

const WORKSPACE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// The path of an up-to-date target of `fixtures/c`, for the platform under test.
pub fn c_fixture(name: &str) -> PathBuf {
    c_fixture_for(Platform::chosen(), name)
}

pub fn c_fixture_for(platform: Platform, name: &str) -> PathBuf {
    let folder =
        Path::new(SCRATCH).join(platform.triplet().map_or("c-fixtures".into(), |triplet| format!("c-{triplet}")));
    std::fs::create_dir_all(&folder).unwrap();
    // nextest gives each test its own process, so a mutex would not do.
    let lock = File::create(folder.join("lock")).unwrap();
    flock(&lock, FlockOperation::LockExclusive).unwrap();

    let (mut path, mut make) = (folder.join(name), Command::new("make"));
    make.args(platform.triplet().map(|triplet| format!("TRIPLET={triplet}")));
    if platform.is_windows() {
        make.arg("--file=windows.mk");
        path = path.with_extension(Path::new(name).extension().unwrap_or("exe".as_ref()));
    }
    make.current_dir(Path::new(WORKSPACE).join("fixtures/c")).env_remove("MAKEFLAGS");
    build(make.arg("--jobs=2").arg(format!("OUT={}", folder.display())).arg(&path));
    path
}

/// The path of an up-to-date binary of the `glreel-fixtures` package.
pub fn rust_fixture(name: &str) -> PathBuf {
    let target = Path::new(SCRATCH).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    // With `--package`, the dependencies would get other features than the tests' build gave them, and be built again.
    build(cargo.current_dir(WORKSPACE).args(["build", "--workspace", "--bin", name, "--target-dir"]).arg(target));
    target.join("debug").join(name)
}

fn build(command: &mut Command) {
    super::command::run(command).expect_status(0);
}
