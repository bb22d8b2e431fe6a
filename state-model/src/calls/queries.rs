//! Which queries are active.

use glreel_gl_api::Class;
use glreel_gl_api::enums::GL_TIMESTAMP;
use glreel_stream::Call;

use crate::Point;
use crate::current::{Current, name};

/// The name is the call's last parameter.
pub fn begin(gl: &mut Current, call: &Call, index: u32) {
    let (target, name) = (call.arg(0), name(call, call.cmd.info().params.len() - 1));
    if let Some(query) = gl.obtain(Class::Query, name) {
        gl.store[query].target = Some(target);
        gl.bind(Point::Query { target, index }, Some(query));
    }
}

pub fn end(gl: &mut Current, call: &Call, index: u32) {
    gl.bind(Point::Query { target: call.arg(0), index }, None);
}

pub fn counter(gl: &mut Current, call: &Call) {
    gl.obtain_for(Class::Query, name(call, 0), GL_TIMESTAMP);
}
