//! The meters, on a driver that stands in for hardware: its timer can be disjoint, and it has vendors' counters.

mod hardware;

use std::fs;

use glreel_gl_api::{caps::Caps, enums::*};

use super::meters::driver::{Driver, kernel_lock};
use super::meters::{counts, timer, vendor::Counters};
use super::results::{Reading, Times, Value};
use hardware::{GL, STATE};

const TIMER: &str = "GL_EXT_disjoint_timer_query";
const AMD: &str = "GL_AMD_performance_monitor";
const INTEL: &str = "GL_INTEL_performance_query";
const SETTING: &str = "dev.i915.perf_stream_paranoid";

fn caps(version: &str, extensions: &[&str]) -> Caps {
    Caps { extensions: extensions.iter().map(|&name| name.to_owned()).collect(), ..Caps::from_version(version) }
}

fn driver(caps: &Caps) -> Driver {
    Driver { gl: &GL, caps: caps.clone(), name: "Acme 9, Mesa 1.2".to_owned(), lock: None }
}

/// The median of passes, each of which moves the clock and may be disjoint.
fn timed(passes: &[(i64, bool)]) -> Reading {
    let (caps, mut times) = (caps("OpenGL ES 3.2", &[TIMER]), Times::default());
    for &(elapsed, is_disjoint) in passes {
        let stop = timer::start(&driver(&caps), false);
        STATE.with_borrow_mut(|state| {
            (state.clock, state.is_disjoint) = (state.clock.wrapping_add_signed(elapsed), is_disjoint);
        });
        times.add(stop(&driver(&caps)).remove(0));
    }
    times.median()
}

/// Each pass's counters with their readings, and why others are missing.
fn counted(driver: &Driver, wanted: Option<&dyn Fn(&str) -> bool>) -> (Vec<String>, Option<String>) {
    let (batches, shortfall) = Counters::of(driver).choose(wanted);
    let passes = batches.iter().map(|batch| {
        let readings = batch.names().zip(batch.start(driver)(driver));
        Vec::from_iter(readings.map(|(name, reading)| format!("{name} {reading:?}"))).join(", ")
    });
    (passes.collect(), shortfall)
}

#[test]
fn a_time_is_the_median_of_the_passes_that_were_not_disjoint() {
    assert_eq!(timed(&[(9000, false), (10, false), (30, false)]), Ok(Value::Whole(30)));
    assert_eq!(timed(&[(10, false), (7000, true), (7000, true), (7000, true), (20, false)]), Ok(Value::Whole(15)));
    // The timer was disjoint before the draw, which does not matter.
    STATE.with_borrow_mut(|state| state.is_disjoint = true);
    assert_eq!(timed(&[(40, false)]), Ok(Value::Whole(40)));
}

#[test]
fn a_timer_that_cannot_be_trusted_gives_a_reason_and_no_number() {
    assert!(timed(&[(10, true), (0, true)]).unwrap_err().starts_with("the timer was disjoint in every pass"));
    assert_eq!(timed(&[(-5, false)]).unwrap_err(), "the timer ran backwards in every pass");
    STATE.with_borrow_mut(|state| state.bits = 0);
    assert_eq!(timed(&[(10, false)]).unwrap_err(), "the GL_TIMESTAMP counter of Acme 9, Mesa 1.2 has no bits");
}

#[test]
fn a_narrow_timer_may_wrap_within_a_draw() {
    STATE.with_borrow_mut(|state| (state.bits, state.clock) = (36, (1 << 36) - 3));
    assert_eq!(timed(&[(10, false)]), Ok(Value::Whole(10)));
}

#[test]
fn a_missing_extension_is_named_with_the_driver_and_version() {
    let caps = caps("OpenGL ES 3.0", &[]);
    let driver = driver(&caps);
    let missing = |what| Err(format!("{what} is missing from the OpenGL ES 3.0 context of Acme 9, Mesa 1.2"));
    assert_eq!(timer::start(&driver, false)(&driver), [missing(TIMER)]);
    let counts = counts::start(&driver)(&driver);
    assert_eq!(counts[1], missing("GL_EXT_geometry_shader"));
    assert_eq!(counts[0], missing("desktop GL's query"));
    let neither = format!("{AMD} and {INTEL} are both missing from Acme 9, Mesa 1.2");
    assert_eq!(counted(&driver, None), (vec![], Some(neither)));
}

#[test]
fn amd_counters_take_as_many_passes_as_their_group_needs() {
    let caps = caps("4.6", &[AMD]);
    let (first, second) = ("SQ/waves Ok(Whole(7)), SQ/cycles Ok(Whole(8589934592))", "SQ/busy Ok(Real(12.5))");
    assert_eq!(counted(&driver(&caps), None), (vec![first.to_owned()], None));
    assert_eq!(counted(&driver(&caps), Some(&|_| true)).0, [first, second]);
    assert_eq!(counted(&driver(&caps), Some(&|name| name.ends_with("busy"))).0, [second]);
    assert_eq!(counted(&driver(&caps), Some(&|_| false)).1.unwrap(), "none has such a name; --json lists them");

    STATE.with_borrow_mut(|state| state.refuses_counters = true);
    let refused = r#"SQ/busy Err("Acme 9, Mesa 1.2 refused to start the counters with GL_INVALID_OPERATION")"#;
    assert_eq!(counted(&driver(&caps), Some(&|name| name.ends_with("busy"))).0, [refused]);
}

#[test]
fn intel_counters_are_read_at_their_offsets() {
    let all = "Render/waves Ok(Whole(7)), Render/cycles Ok(Whole(8589934592)), Render/busy Ok(Real(12.5))";
    assert_eq!(counted(&driver(&caps("4.6", &[AMD, INTEL])), None), (vec![all.to_owned()], None));
}

#[test]
fn permission_denied_is_given_only_where_the_kernel_is_the_cause() {
    let (intel, denied) =
        (caps("4.6", &[INTEL]), format!("permission denied by the kernel; `sudo sysctl {SETTING}=0` grants it"));
    let (locked, busy) = (Driver { lock: Some(SETTING), ..driver(&intel) }, |name: &str| name.ends_with("busy"));
    STATE.with_borrow_mut(|state| state.refuses_counters = true);
    assert_eq!(counted(&locked, Some(&busy)), (vec![format!("Render/busy Err({denied:?})")], Some(denied.clone())));
    assert!(counted(&driver(&intel), Some(&busy)).0[0].contains("refused to start the counters"));

    STATE.with_borrow_mut(|state| state.hides_counters = true);
    assert_eq!(counted(&locked, None), (vec![], Some(denied)));
    assert_eq!(counted(&driver(&intel), None).1.unwrap(), "Acme 9, Mesa 1.2 offers none on this GPU");
    // The replay would blame the program for it.
    assert_eq!(GL.error(), GL_NO_ERROR);
    let other = caps("4.6", &[]);
    assert!(counted(&Driver { caps: other, ..locked }, None).1.unwrap().contains("are both missing"));
}

#[test]
fn the_kernel_setting_locks_out_all_but_root() {
    let proc = tempfile::tempdir().unwrap();
    let (proc, setting) = (proc.path(), proc.path().join("sys/dev/i915/perf_stream_paranoid"));
    assert_eq!(kernel_lock(proc, false), None);
    fs::create_dir_all(setting.parent().unwrap()).unwrap();
    for (value, lock) in [("0\n", None), ("1\n", Some(SETTING))] {
        fs::write(&setting, value).unwrap();
        assert_eq!(kernel_lock(proc, false), lock);
    }
    assert_eq!(kernel_lock(proc, true), None);
}
