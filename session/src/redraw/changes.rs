//! Changes to the state of the program's own context, which undo themselves.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};

use super::spelled;

/// Each method changes the current context at once. Dropping this undoes all of them, last first.
pub struct Changes<'a> {
    caps: &'a Caps,
    undo: Vec<(Cmd, Vec<u32>)>,
}

fn integer(pname: u32) -> u32 {
    GL.integer(pname) as u32
}

fn indexed(pname: u32, index: u32) -> [u32; 4] {
    let mut values = [0i32; 4];
    // SAFETY: none of the states that this module asks for has more than four values.
    unsafe { GL.glGetIntegeri_v(pname, index, values.as_mut_ptr()) };
    values.map(|value| value as u32)
}

impl<'a> Changes<'a> {
    pub fn new(caps: &'a Caps) -> Self {
        Self { caps, undo: Vec::new() }
    }

    /// Has a call made when the changes so far are about to be undone.
    pub fn later(&mut self, cmd: Cmd, args: &[u32]) {
        self.undo.push((spelled(self.caps, cmd), args.to_vec()));
    }

    /// Makes a call now, and the same call with other arguments later.
    pub fn call(&mut self, cmd: Cmd, during: &[u32], after: &[u32]) {
        if during != after {
            GL.call(spelled(self.caps, cmd), during);
            self.later(cmd, after);
        }
    }

    /// How many instances there are of a state that `setter` sets one at a time. It is 0 if the context lacks that.
    fn instances(&self, setter: Cmd, limit: u32) -> u32 {
        self.caps.spelling(setter).map_or(0, |_| integer(limit))
    }

    pub fn switch(&mut self, capability: u32, on: bool) {
        let instances = match capability {
            GL_SCISSOR_TEST => self.instances(Cmd::glScissorIndexed, GL_MAX_VIEWPORTS),
            GL_BLEND => self.instances(Cmd::glColorMaski, GL_MAX_DRAW_BUFFERS),
            _ => 0,
        };
        let first = GL.is_enabled(capability);
        let differs =
            |&index: &u32| (GL.call(spelled(self.caps, Cmd::glIsEnabledi), &[capability, index]) != 0) != first;
        let others = Vec::from_iter((1..instances).filter(differs));
        if first != on || !others.is_empty() {
            let indexed = if first { Cmd::glDisablei } else { Cmd::glEnablei };
            others.into_iter().for_each(|index| self.later(indexed, &[capability, index]));
            self.later(if first { Cmd::glEnable } else { Cmd::glDisable }, &[capability]);
            GL.call(if on { Cmd::glEnable } else { Cmd::glDisable }, &[capability]);
        }
    }

    /// Sets every instance of a state that has four values.
    fn set_all(&mut self, pname: u32, [set, set_one]: [Cmd; 2], limit: u32, values: [u32; 4]) {
        let first = GL.integers::<4>(pname).map(|value| value as u32);
        for index in 1..self.instances(set_one, limit) {
            let own = indexed(pname, index);
            if own != first {
                self.later(set_one, &[&[index], &own[..]].concat());
            }
        }
        self.later(set, &first);
        GL.call(set, &values);
    }

    pub fn scissor(&mut self, area: [u32; 4]) {
        self.set_all(GL_SCISSOR_BOX, [Cmd::glScissor, Cmd::glScissorIndexed], GL_MAX_VIEWPORTS, area);
        self.switch(GL_SCISSOR_TEST, true);
    }

    pub fn color_mask(&mut self, on: bool) {
        self.set_all(GL_COLOR_WRITEMASK, [Cmd::glColorMask, Cmd::glColorMaski], GL_MAX_DRAW_BUFFERS, [on.into(); 4]);
    }

    /// Keeps a draw from writing any colour, depth or stencil.
    pub fn mask_writes(&mut self) {
        self.color_mask(false);
        self.call(Cmd::glDepthMask, &[0], &[integer(GL_DEPTH_WRITEMASK)]);
        if !self.caps.shaders() {
            return self.call(Cmd::glStencilMask, &[0], &[integer(GL_STENCIL_WRITEMASK)]);
        }
        for (face, pname) in [(GL_FRONT, GL_STENCIL_WRITEMASK), (GL_BACK, GL_STENCIL_BACK_WRITEMASK)] {
            self.call(Cmd::glStencilMaskSeparate, &[face, 0], &[face, integer(pname)]);
        }
    }

    /// Makes each fragment multiply the colour in draw buffer 0 by `factor`, whatever its own colour is.
    pub fn blend_by(&mut self, factor: f32) {
        let mut color = [0f32; 4];
        // SAFETY: a colour has four values.
        unsafe { GL.glGetFloatv(GL_BLEND_COLOR, color.as_mut_ptr()) };
        self.call(Cmd::glBlendColor, &[factor.to_bits(); 4], &color.map(f32::to_bits));
        let factors = [GL_BLEND_SRC_RGB, GL_BLEND_DST_RGB, GL_BLEND_SRC_ALPHA, GL_BLEND_DST_ALPHA].map(integer);
        let equations = [GL_BLEND_EQUATION_RGB, GL_BLEND_EQUATION_ALPHA].map(integer);
        let (index, [function, equation]): (&[u32], _) = match self.caps.spelling(Cmd::glBlendFuncSeparatei) {
            Some(_) => (&[0], [Cmd::glBlendFuncSeparatei, Cmd::glBlendEquationSeparatei]),
            None => (&[], [Cmd::glBlendFuncSeparate, Cmd::glBlendEquationSeparate]),
        };
        let scaling = [GL_ZERO, GL_CONSTANT_COLOR, GL_ZERO, GL_CONSTANT_COLOR];
        self.call(function, &[index, &scaling].concat(), &[index, &factors].concat());
        self.call(equation, &[index, &[GL_FUNC_ADD; 2]].concat(), &[index, &equations].concat());
        self.switch(GL_BLEND, true);
    }

    /// Binds an object to a target whose binding `pname` tells.
    pub fn bind(&mut self, cmd: Cmd, target: u32, pname: u32, name: u32) {
        self.call(cmd, &[target, name], &[target, integer(pname)]);
    }

    /// Sets a state that has one value, which `pname` tells.
    pub fn set(&mut self, cmd: Cmd, pname: u32, value: u32) {
        self.call(cmd, &[value], &[integer(pname)]);
    }

    /// Makes an object that is deleted once the later changes are undone.
    pub fn generate(&mut self, generate: Cmd, delete: Cmd) -> u32 {
        let name = GL.get(spelled(self.caps, generate), &[1]);
        self.later(delete, &[name]);
        name
    }
}

impl Drop for Changes<'_> {
    fn drop(&mut self) {
        for (cmd, args) in self.undo.drain(..).rev() {
            match cmd.info().params.last().is_some_and(|param| param.is_pointer()) {
                true => GL.delete(cmd, args[0]),
                false => drop(GL.call(cmd, &args)),
            }
        }
    }
}
