//! Keeps the logs of failed compiles and links, with the source lines that they name.
//!
//! A log is taken when the build fails, since the program may then change, detach or delete its shaders.

mod source_lines;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use rustc_hash::FxHashMap;

use crate::names::Live;
use crate::shaders::{attached_shaders, is_compiled, is_linked, program_log, shader_log, shader_source};
use source_lines::annotate;

/// The failures of a share group. Shaders and programs draw their names from one pool.
#[derive(Default)]
pub struct BuildLogs(FxHashMap<Live, String>);

/// `None` for a shader that compiled, or was never given to the compiler.
fn of_shader(shader: u32) -> Option<String> {
    let log = (!is_compiled(shader)).then(|| shader_log(shader)).filter(|log| !log.trim().is_empty())?;
    Some(annotate(&log, &String::from_utf8_lossy(&shader_source(shader))))
}

/// Such as "fragment shader".
pub fn stage_of(shader: Live) -> String {
    let stage = label(GL.get(Cmd::glGetShaderiv, &[shader.name(), GL_SHADER_TYPE]));
    stage.trim_start_matches("GL_").replace('_', " ").to_lowercase()
}

impl BuildLogs {
    pub fn get(&self, object: Live) -> Option<&str> {
        self.0.get(&object).map(String::as_str)
    }

    pub fn forget(&mut self, object: Live) {
        self.0.remove(&object);
    }

    /// Follows a compile, and gives its log if it failed.
    pub fn compiled(&mut self, shader: Live) -> Option<&str> {
        self.forget(shader);
        self.0.extend(of_shader(shader.name()).map(|log| (shader, log)));
        self.get(shader)
    }

    /// Follows a link. `source` is that of a program that is made with no shader object. It gives the linker's log if
    /// the link failed, unless a shader's own log tells why.
    pub fn linked(&mut self, program: Live, source: &str) -> Option<&str> {
        self.forget(program);
        if program == Live::NONE || is_linked(program) {
            return None;
        }
        let of_attached = |shader: u32| {
            let kept = self.get(Live::from_driver(shader.into())).filter(|_| !is_compiled(shader));
            kept.map(str::to_owned).or_else(|| of_shader(shader))
        };
        let logs: Vec<_> = attached_shaders(program).into_iter().filter_map(of_attached).collect();
        let log = if logs.is_empty() { annotate(&program_log(program), source) } else { logs.join("\n") };
        self.0.insert(program, if log.is_empty() { "the driver gives no log".to_owned() } else { log });
        self.get(program).filter(|_| logs.is_empty())
    }
}
