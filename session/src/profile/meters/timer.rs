//! Times a draw between two timestamps. Unlike `GL_TIME_ELAPSED`, they cannot collide with the program's own queries.

use glreel_gl_api::{Cmd, enums::*};

use super::driver::{Driver, Stop, failed, is_software};
use crate::profile::results::Value;

const DISJOINT_TIMER: &str = "GL_EXT_disjoint_timer_query";

/// Whether the timer was disturbed since this was last asked.
fn was_disjoint(driver: &Driver) -> bool {
    driver.caps.has(DISJOINT_TIMER) && driver.gl.integer(GL_GPU_DISJOINT_EXT) != 0
}

fn stamp(driver: &Driver) -> u32 {
    let query = driver.new_query();
    driver.call(Cmd::glQueryCounter, &[query, GL_TIMESTAMP]);
    query
}

pub fn start(driver: &Driver, is_legacy: bool) -> Stop<'static> {
    let bits = match driver.caps.supports(Cmd::glQueryCounter) || driver.caps.supports(Cmd::glQueryCounterEXT) {
        true => driver.bits(GL_TIMESTAMP),
        false => Err(driver.lacks(if driver.caps.es { DISJOINT_TIMER } else { "GL_ARB_timer_query" })),
    };
    let bits = match bits {
        Ok(bits) => bits.min(64),
        Err(reason) => return failed(reason, 1),
    };
    was_disjoint(driver);
    let (before, is_software) = (stamp(driver), is_software(&driver.name));
    if is_software {
        // llvmpipe runs all pending work tile by tile, so it would take this timestamp again at the draw's last tile.
        driver.call(Cmd::glFinish, &[]);
    }
    let started = driver.check("a timestamp");
    Box::new(move |driver| {
        if is_legacy {
            driver.call(Cmd::glFlush, &[]);
        }
        let [before, after] = [before, stamp(driver)].map(|query| driver.take_result(query));
        let elapsed = started.and_then(|()| Ok(after?.wrapping_sub(before?) & (u64::MAX >> (64 - bits))));
        vec![match elapsed {
            Ok(_) if was_disjoint(driver) => {
                Err("the timer was disjoint in every pass: the GPU changed its clock or was reset".to_owned())
            }
            Ok(elapsed) if elapsed >> (bits - 1) != 0 => Err("the timer ran backwards in every pass".to_owned()),
            elapsed => elapsed.map(Value::Whole),
        }]
    })
}
