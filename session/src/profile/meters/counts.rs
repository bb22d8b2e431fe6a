//! Counts a draw's samples, primitives and pipeline statistics, with a query for each.

use glreel_gl_api::{Cmd, caps::NEVER, enums::*};

use super::driver::{Driver, Stop};
use crate::profile::results::Value;

const COUNTS: [(&str, u32); 13] = [
    ("samples_passed", GL_SAMPLES_PASSED),
    ("primitives_generated", GL_PRIMITIVES_GENERATED),
    ("vertices_submitted", GL_VERTICES_SUBMITTED),
    ("primitives_submitted", GL_PRIMITIVES_SUBMITTED),
    ("vertex_shader_invocations", GL_VERTEX_SHADER_INVOCATIONS),
    ("tess_control_shader_patches", GL_TESS_CONTROL_SHADER_PATCHES),
    ("tess_evaluation_shader_invocations", GL_TESS_EVALUATION_SHADER_INVOCATIONS),
    ("geometry_shader_invocations", GL_GEOMETRY_SHADER_INVOCATIONS),
    ("geometry_shader_primitives_emitted", GL_GEOMETRY_SHADER_PRIMITIVES_EMITTED),
    ("clipping_input_primitives", GL_CLIPPING_INPUT_PRIMITIVES),
    ("clipping_output_primitives", GL_CLIPPING_OUTPUT_PRIMITIVES),
    ("fragment_shader_invocations", GL_FRAGMENT_SHADER_INVOCATIONS),
    ("compute_shader_invocations", GL_COMPUTE_SHADER_INVOCATIONS),
];

/// Where `samples_passed` is among the readings.
pub const SAMPLES: usize = 0;

pub fn names() -> impl ExactSizeIterator<Item = &'static str> {
    COUNTS.iter().map(|count| count.0)
}

/// These three kinds of query exclude one another.
pub fn counts_samples(target: u32) -> bool {
    matches!(target, GL_SAMPLES_PASSED | GL_ANY_SAMPLES_PASSED | GL_ANY_SAMPLES_PASSED_CONSERVATIVE)
}

/// Whether an active query of this kind is in the way of ours.
pub fn is_counted(target: u32) -> bool {
    counts_samples(target) || COUNTS.iter().any(|count| count.1 == target)
}

fn require(driver: &Driver, target: u32) -> Result<(), String> {
    let (gl, es, extensions): (_, _, &[_]) = match target {
        GL_SAMPLES_PASSED => (15, NEVER, &["GL_ARB_occlusion_query"]),
        GL_PRIMITIVES_GENERATED if driver.caps.es => (30, 32, &["GL_EXT_geometry_shader", "GL_OES_geometry_shader"]),
        GL_PRIMITIVES_GENERATED => (30, 32, &["GL_EXT_transform_feedback"]),
        _ => (46, NEVER, &["GL_ARB_pipeline_statistics_query"]),
    };
    match driver.caps.since(gl, es, extensions) {
        true => Ok(()),
        false if driver.caps.es && es == NEVER => Err(driver.lacks("desktop GL's query")),
        false => Err(driver.lacks(extensions[0])),
    }
}

fn begin(driver: &Driver, target: u32) -> Result<u32, String> {
    require(driver, target)?;
    driver.bits(target)?;
    let query = driver.new_query();
    driver.call(Cmd::glBeginQuery, &[target, query]);
    let reason = match driver.gl.error() {
        0 => return Ok(query),
        GL_INVALID_OPERATION => {
            "the program's own query of this kind is active, and stopping it could change what is drawn".to_owned()
        }
        error => format!("{} refused {} with {}", driver.name, label(target), label(error)),
    };
    driver.delete_query(query);
    Err(reason)
}

pub fn start(driver: &Driver) -> Stop<'static> {
    let queries = COUNTS.map(|(_, target)| (target, begin(driver, target)));
    Box::new(move |driver| {
        for (target, _) in queries.iter().filter(|(_, query)| query.is_ok()) {
            driver.call(Cmd::glEndQuery, &[*target]);
        }
        queries.into_iter().map(|(_, query)| driver.take_result(query?).map(Value::Whole)).collect()
    })
}
