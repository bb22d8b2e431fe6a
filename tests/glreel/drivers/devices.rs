//! Which device replays, and the ways in where EGL lists none.

use serde_json::json;

use super::{described, report, strict};
use crate::support::command::run;
use crate::support::{Driver, text};

#[test]
fn the_default_is_the_gpu_most_like_the_captured_one() {
    let gpus = "Acme Inc.:Acme 100/PCIe;Bolt:Bolt X (driver 2);Bolt:Bolt Y (driver 2);Bolt:Bolt Y (driver 3)";
    let driver = Driver::strict().with("STRICT_EGL_GPUS", gpus).with("LIBGL_ALWAYS_SOFTWARE", "0");
    for (vendor, renderer, chosen) in [
        ("Bolt", "Bolt Y (driver 3)", "Bolt Y (driver 3)"),
        ("Bolt", "Bolt Y (driver 1)", "Bolt Y (driver 2)"),
        ("Bolt Corporation", "Bolt Z", "Bolt X"),
        ("Other", "Other 1", "Acme 100"),
        ("Mesa", "llvmpipe (LLVM 1.0.0, 256 bits)", "llvmpipe"),
    ] {
        let report = report(&driver, &described("", json!({"vendor": vendor, "renderer": renderer})), 0);
        assert!(text(&report, "driver").starts_with(chosen), "{renderer}: {report}");
    }
}

#[test]
fn there_is_a_way_in_without_devices() {
    for options in ["no-devices", "no-devices,no-platforms"] {
        assert_eq!(report(&strict(options), &described("", json!({})), 0)["frames"], 1);
        let told = run(&mut strict(options).glreel("doctor")).expect_status(0).stdout;
        assert!(told.starts_with("Device 0 (software): llvmpipe"), "{told}");
    }
}
