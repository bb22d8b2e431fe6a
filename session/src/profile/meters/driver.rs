//! All that the meters know of a driver. Tests stand in for one with a dispatch table of their own.

use std::path::Path;

use glreel_gl_api::enums::{self, *};
use glreel_gl_api::{Cmd, buffers, caps::Caps, dispatch::Gl};

use crate::profile::results::Reading;

/// Ends a measurement, and waits for its readings.
pub type Stop<'a> = Box<dyn FnOnce(&Driver) -> Vec<Reading> + 'a>;

pub struct Driver {
    pub gl: &'static Gl,
    /// What the current context supports.
    pub caps: Caps,
    /// The renderer and version.
    pub name: String,
    /// The kernel setting that keeps this user from Intel's counters, if one does.
    pub lock: Option<&'static str>,
}

/// Finds [`Driver::lock`] in the folder where Linux mounts `/proc`. Other systems have no such files, and so no lock.
pub fn kernel_lock(proc: &Path, is_root: bool) -> Option<&'static str> {
    let is_set = |setting: &&str| {
        std::fs::read_to_string(proc.join("sys").join(setting.replace('.', "/"))).is_ok_and(|text| text.trim() != "0")
    };
    ["dev.i915.perf_stream_paranoid", "dev.xe.observation_paranoid"].into_iter().find(is_set).filter(|_| !is_root)
}

pub fn is_software(driver: &str) -> bool {
    ["llvmpipe", "softpipe", "SwiftShader", "Software Rasterizer"].iter().any(|name| driver.contains(name))
}

/// Stands in for a measurement of `width` readings that did not start.
pub fn failed<'a>(reason: String, width: usize) -> Stop<'a> {
    Box::new(move |_| vec![Err(reason); width])
}

impl Driver {
    pub fn lacks(&self, what: &str) -> String {
        let Caps { es, version, .. } = self.caps;
        let api = if es { "OpenGL ES" } else { "OpenGL" };
        format!("{what} is missing from the {api} {}.{} context of {}", version / 10, version % 10, self.name)
    }

    /// Takes the error of our own latest calls, which the replay would otherwise blame on the program's next.
    pub fn check(&self, what: &str) -> Result<(), String> {
        match self.gl.error() {
            0 => Ok(()),
            error => Err(format!("{} refused {what} with {}", self.name, enums::label(error))),
        }
    }

    pub fn spelling(&self, cmd: Cmd) -> Cmd {
        self.caps.spelling(cmd).unwrap_or(cmd)
    }

    pub fn call(&self, cmd: Cmd, args: &[u32]) {
        self.gl.call(self.spelling(cmd), args);
    }

    /// The width of a kind of query. A driver may accept one that counts nothing, and then gives it no bits.
    pub fn bits(&self, target: u32) -> Result<u32, String> {
        // GLES has no such question, but for timers.
        if self.caps.es && target != GL_TIMESTAMP {
            return Ok(32);
        }
        let bits = self.gl.get::<u32>(self.spelling(Cmd::glGetQueryiv), &[target, GL_QUERY_COUNTER_BITS]);
        self.check(&enums::label(target))?;
        if bits > 0 { Ok(bits) } else { Err(format!("the {} counter of {} has no bits", label(target), self.name)) }
    }

    pub fn new_query(&self) -> u32 {
        self.gl.get(self.spelling(Cmd::glGenQueries), &[1])
    }

    pub fn delete_query(&self, query: u32) {
        self.gl.delete(self.spelling(Cmd::glDeleteQueries), query);
    }

    /// Waits for a query's result, and deletes it.
    pub fn take_result(&self, query: u32) -> Result<u64, String> {
        let wide = self.caps.spelling(Cmd::glGetQueryObjectui64v);
        let getter = wide.unwrap_or(self.spelling(Cmd::glGetQueryObjectuiv));
        let result = buffers::query_result(self.gl, &self.caps, getter, query);
        self.delete_query(query);
        self.check("a query's result")?;
        match wide.is_none() && result == u64::from(u32::MAX) {
            true => Err("it overflowed the 32 bits that this context can read".to_owned()),
            false => Ok(result),
        }
    }
}
