//! Asks the driver for the locations and indices that a link chose, by name.
//! This module serves only glreel itself.

use std::{ffi::CString, ptr::null_mut};

use crate::caps::{Caps, NEVER};
use crate::{Cmd, dispatch::GL, dispatch::Gl, enums::*};

/// Each shader stage, with its subroutine and subroutine-uniform interfaces.
pub const SUBROUTINE_STAGES: [(u32, u32, u32); 6] = [
    (GL_VERTEX_SHADER, GL_VERTEX_SUBROUTINE, GL_VERTEX_SUBROUTINE_UNIFORM),
    (GL_TESS_CONTROL_SHADER, GL_TESS_CONTROL_SUBROUTINE, GL_TESS_CONTROL_SUBROUTINE_UNIFORM),
    (GL_TESS_EVALUATION_SHADER, GL_TESS_EVALUATION_SUBROUTINE, GL_TESS_EVALUATION_SUBROUTINE_UNIFORM),
    (GL_GEOMETRY_SHADER, GL_GEOMETRY_SUBROUTINE, GL_GEOMETRY_SUBROUTINE_UNIFORM),
    (GL_FRAGMENT_SHADER, GL_FRAGMENT_SUBROUTINE, GL_FRAGMENT_SUBROUTINE_UNIFORM),
    (GL_COMPUTE_SHADER, GL_COMPUTE_SUBROUTINE, GL_COMPUTE_SUBROUTINE_UNIFORM),
];

/// Whether calls name the resources of an interface by index, and not by location.
pub fn is_used_by_index(interface: u32) -> bool {
    matches!(interface, GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK)
        || SUBROUTINE_STAGES.iter().any(|stage| stage.1 == interface)
}

/// One property of a program's resource, in the current context. This needs GL 4.3 or GLES 3.1.
pub fn property(program: u32, interface: u32, index: u32, pname: u32) -> i32 {
    let mut value = 0;
    // SAFETY: one property is asked for, with room for one value.
    unsafe { GL.glGetProgramResourceiv(program, interface, index, 1, &pname, 1, null_mut(), &mut value) };
    value
}

/// A linked program.
#[derive(Clone, Copy)]
pub struct Linked<'a> {
    pub gl: &'a Gl,
    pub caps: &'a Caps,
    pub program: u32,
}

/// One active resource. The name of an array has no final `[0]`.
pub struct Active {
    pub name: String,
    /// Its GLSL type, for a uniform or an attribute.
    pub kind: u32,
    /// 1 for anything but an array.
    pub size: u32,
}

const MAX_NAME: usize = 4096;

impl Linked<'_> {
    /// The program interfaces that the context can be asked about.
    pub fn interfaces(&self) -> Vec<u32> {
        let mut interfaces = vec![GL_UNIFORM, GL_PROGRAM_INPUT];
        if self.caps.since(31, 30, &["GL_ARB_uniform_buffer_object"]) {
            interfaces.push(GL_UNIFORM_BLOCK);
        }
        if self.caps.program_interfaces() {
            interfaces.push(GL_PROGRAM_OUTPUT);
        }
        if self.caps.since(43, NEVER, &[]) {
            interfaces.push(GL_SHADER_STORAGE_BLOCK);
            interfaces.extend(SUBROUTINE_STAGES.iter().flat_map(|&(_, functions, uniforms)| [functions, uniforms]));
        }
        interfaces
    }

    pub fn count(&self, interface: u32) -> u32 {
        let of_program = |pname| self.gl.get(Cmd::glGetProgramiv, &[self.program, pname]);
        match interface {
            GL_UNIFORM => of_program(GL_ACTIVE_UNIFORMS),
            GL_PROGRAM_INPUT => of_program(GL_ACTIVE_ATTRIBUTES),
            GL_UNIFORM_BLOCK => of_program(GL_ACTIVE_UNIFORM_BLOCKS),
            _ => self.gl.get(Cmd::glGetProgramInterfaceiv, &[self.program, interface, GL_ACTIVE_RESOURCES]),
        }
    }

    pub fn active(&self, interface: u32, index: u32) -> Active {
        let (Self { gl, program, .. }, room) = (*self, MAX_NAME as i32);
        let (mut name, mut len, mut size, mut kind) = ([0; MAX_NAME], 0, 1, 0);
        let text = name.as_mut_ptr();
        // SAFETY: each pointer is to a local of the size that is stated.
        unsafe {
            match interface {
                GL_UNIFORM => gl.glGetActiveUniform(program, index, room, &mut len, &mut size, &mut kind, text),
                GL_PROGRAM_INPUT => gl.glGetActiveAttrib(program, index, room, &mut len, &mut size, &mut kind, text),
                GL_UNIFORM_BLOCK => gl.glGetActiveUniformBlockName(program, index, room, &mut len, text),
                _ => gl.glGetProgramResourceName(program, interface, index, room, &mut len, text),
            }
            if SUBROUTINE_STAGES.iter().any(|&(.., uniforms)| uniforms == interface) {
                gl.glGetProgramResourceiv(program, interface, index, 1, &GL_ARRAY_SIZE, 1, null_mut(), &mut size);
            }
        }
        let name = String::from_utf8_lossy(&name[..(len.max(0) as usize).min(MAX_NAME)]);
        // Each element of an array of blocks is a block of its own.
        let block = matches!(interface, GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK);
        let name = name.strip_suffix("[0]").filter(|_| !block).unwrap_or(&name).to_owned();
        Active { name, kind, size: size.max(1) as u32 }
    }

    /// The location or index of an element, or -1.
    pub fn number(&self, interface: u32, name: &str, element: u32) -> i32 {
        let Ok(name) = CString::new(if element == 0 { name.to_owned() } else { format!("{name}[{element}]") }) else {
            return -1;
        };
        let (Self { gl, program, .. }, name) = (*self, name.as_ptr().cast());
        // SAFETY: the name is terminated.
        unsafe {
            match interface {
                GL_UNIFORM => gl.glGetUniformLocation(program, name),
                GL_PROGRAM_INPUT => gl.glGetAttribLocation(program, name),
                GL_PROGRAM_OUTPUT => gl.glGetFragDataLocation(program, name),
                GL_UNIFORM_BLOCK => gl.glGetUniformBlockIndex(program, name) as i32,
                _ if is_used_by_index(interface) => gl.glGetProgramResourceIndex(program, interface, name) as i32,
                _ => gl.glGetProgramResourceLocation(program, interface, name),
            }
        }
    }
}
