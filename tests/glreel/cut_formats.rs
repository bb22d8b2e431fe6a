//! `glreel cut` must restore every internal format and target. It compares each image with the full replay's itself.

use serde_json::Value;

use crate::support::command::run;
use crate::support::{Capture, Driver, Program};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn check(api: &str) {
    check_on(&Driver::default(), api, &[]);
}

fn check_on(driver: &Driver, api: &str, formats: &[&str]) {
    let ((capture, _), cut) = (Program::c("every-format").args([api]).args(formats).capture(), Capture::empty());
    // The program has one frame, so the cut starts at the swap that ends it.
    let reel = glreel_stream::Reel::open(capture.path()).unwrap();
    let (mut records, mut swap) = (reel.processes()[0].records().skip_bulk_data(), None);
    while let Some(record) = records.next_record().unwrap() {
        swap = swap.or(Some(record.place()).filter(|place| place.ends_frame));
    }
    let options = ["--frames", "0", "--from-call", &swap.unwrap().call.to_string(), "--keep-all", "--json", "-o"];
    let output = run(driver.glreel("cut").arg(capture.path()).args(options).arg(cut.path()));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let shortfalls = report["not_restored"].as_array().unwrap();
    // GL has no way to read 32 bits of depth from one sample.
    assert!(
        shortfalls.iter().all(|shortfall| text(&shortfall["reason"]).contains("32 bits of depth")),
        "{shortfalls:?}"
    );
    let named: Vec<_> =
        shortfalls.iter().map(|shortfall| text(&shortfall["what"]).replace("contents", "depth") + " ").collect();
    let is_fault = |difference: &&str| !named.iter().any(|what| difference.starts_with(what));
    let faults: Vec<_> = report["differences"].as_array().unwrap().iter().map(text).filter(is_fault).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn gl() {
    check("gl");
}

#[test]
fn gles() {
    check("gles");
}

#[test]
fn gles1_palettes() {
    check("gles1");
}

#[test]
fn gles_behind_the_strict_egl() {
    // The GLES of Mesa 22 encodes what is drawn to an sRGB renderbuffer even when told not to, which the cut reports.
    let formats = crate::dump_formats::EACH_FAMILY.into_iter().filter(|&format| format != "SRGB8_ALPHA8");
    check_on(&Driver::strict(), "gles", &Vec::from_iter(formats));
}
