//! Copies of a draw's program with other shaders, which take its place for a redraw.

use std::ffi::CString;
use std::hash::BuildHasher;

use glreel_gl_api::resources::Linked;
use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_state_model::ShareGroupId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Attempt, Changes, Redraw, programs::Program};

/// The live programs by share group and a hash of what they are made from. They end with the replay's contexts.
pub type Variants = FxHashMap<(ShareGroupId, u64), Attempt<u32>>;

/// The shaders of a program, to be changed before [`Redraw::use_variant`].
#[derive(Hash)]
pub struct Variant {
    pub shaders: Vec<(u32, String)>,
    /// What transform feedback records.
    pub varyings: Vec<&'static str>,
}

/// A source's `#version` line with all before it, and the rest. The first is empty if it names no version.
fn split_version(source: &str) -> (&str, &str) {
    let mut end = 0;
    for line in source.split_inclusive('\n') {
        end += line.len();
        if line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("version")) {
            return source.split_at(end);
        }
    }
    ("", source)
}

fn compile(shader_type: u32, source: &str, is_gles: bool) -> u32 {
    // Desktop GL may be standing in for GLES, and has another default version.
    let version = if is_gles && split_version(source).0.is_empty() { "#version 100\n" } else { "" };
    let (shader, source) = (GL.call(Cmd::glCreateShader, &[shader_type]) as u32, format!("{version}{source}"));
    let (text, len) = (source.as_ptr(), source.len() as i32);
    // SAFETY: there is one string, of the stated length.
    unsafe { GL.invoke(Cmd::glShaderSource, &[shader.into(), 1, &raw const text as u64, &raw const len as u64]) };
    GL.call(Cmd::glCompileShader, &[shader]);
    shader
}

impl Variant {
    /// Gives it a fragment shader that does nothing, and so discards nothing.
    pub fn with_empty_fragment_shader(mut self) -> Self {
        let first = self.shaders.first().map_or("", |shader| split_version(&shader.1).0);
        let empty = format!("{}\nvoid main() {{}}\n", first.lines().last().unwrap_or_default());
        self.shaders.retain(|shader| shader.0 != GL_FRAGMENT_SHADER);
        self.shaders.push((GL_FRAGMENT_SHADER, empty));
        self
    }

    /// Has the fragment shader run these statements after its `main`.
    pub fn ending_fragments_with(mut self, statements: &str) -> Attempt<Self> {
        let has_main = |source: &str| source.split("void").skip(1).any(|rest| rest.trim_start().starts_with("main"));
        let main = self.shaders.iter_mut().find(|shader| shader.0 == GL_FRAGMENT_SHADER && has_main(&shader.1));
        let (_, source) = main.ok_or("it has no fragment shader")?;
        let (version, rest) = split_version(source);
        let main = format!("void main() {{ glreel_main(); {statements} }}");
        *source = format!("{version}#define main glreel_main\n{rest}\n#undef main\n{main}\n");
        Ok(self)
    }

    fn link(&self, attributes: &[(String, i32)], is_gles: bool) -> Attempt<u32> {
        let program = GL.call(Cmd::glCreateProgram, &[]) as u32;
        let mut shaders = Vec::new();
        for (shader_type, source) in &self.shaders {
            let shader = compile(*shader_type, source, is_gles);
            GL.call(Cmd::glAttachShader, &[program, shader]);
            shaders.push(shader);
        }
        let terminated = |name: &str| CString::new(name).unwrap_or_default();
        for (name, location) in attributes {
            // SAFETY: the name is terminated.
            unsafe { GL.glBindAttribLocation(program, *location as u32, terminated(name).as_ptr().cast()) };
        }
        if !self.varyings.is_empty() {
            let names = Vec::from_iter(self.varyings.iter().map(|name| terminated(name)));
            let pointers = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
            let slots = [program.into(), names.len() as u64, pointers.as_ptr() as u64, GL_INTERLEAVED_ATTRIBS.into()];
            // SAFETY: there are so many names, each terminated.
            unsafe { GL.invoke(Cmd::glTransformFeedbackVaryings, &slots) };
        }
        GL.call(Cmd::glLinkProgram, &[program]);
        let failure = glreel_replay::link_failure(program);
        shaders.into_iter().for_each(|shader| _ = GL.call(Cmd::glDeleteShader, &[shader]));
        failure.map_or(Ok(program), |log| Err(format!("a changed copy of its program does not link: {log}")))
    }
}

/// Gives the copy, which is in use, the uniforms and block bindings of a program.
fn copy_values(from: &Program, to: &Program) {
    let (old, new) = (from.live, to.live);
    // In GLES, only the shader can say which unit an image has.
    let images = GL_IMAGE_1D..=GL_UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY;
    for uniform in from.uniforms().iter().filter(|it| !(old.caps.es && images.contains(&it.glsl_type))) {
        for (element, &location) in (0..).zip(&uniform.locations) {
            if let copy @ 0.. = new.number(GL_UNIFORM, &uniform.name, element) {
                to.write(uniform.kind(), copy, &from.read(uniform.kind(), location));
            }
        }
    }
    let blocks =
        [(GL_UNIFORM_BLOCK, Cmd::glUniformBlockBinding), (GL_SHADER_STORAGE_BLOCK, Cmd::glShaderStorageBlockBinding)];
    for (interface, setter) in blocks.into_iter().filter(|(interface, _)| old.interfaces().contains(interface)) {
        for index in 0..old.count(interface) {
            if let copy @ 0.. = new.number(interface, &old.active(interface, index).name, 0) {
                GL.call(setter, &[new.program, copy as u32, from.block_binding(interface, index)]);
            }
        }
    }
}

impl<'a> Redraw<'a> {
    pub fn compiles(&self, shader_type: u32, source: &str) -> bool {
        let shader = compile(shader_type, source, self.context().caps().es);
        let status: u32 = GL.get(Cmd::glGetShaderiv, &[shader, GL_COMPILE_STATUS]);
        GL.call(Cmd::glDeleteShader, &[shader]);
        status != 0
    }

    /// The draw's own shaders, of which a fixed-function draw has none.
    pub fn variant(&self) -> Attempt<Variant> {
        let sources = self.sources().ok_or("the capture has its program only as a binary")?;
        // A program's subroutines are forgotten when another is used, and a deleted one ends then.
        for feature in ["subroutine", "bindless", "xfb_", "early_fragment_tests"] {
            if sources.iter().any(|source| source.1.contains(feature)) {
                return Err(format!("glreel cannot make a copy of a program that uses `{feature}`"));
            }
        }
        let in_use = self.context().bound(glreel_state_model::Point::Program).and_then(|id| self.model().object(id));
        if in_use.is_some_and(|program| program.is_deleted() || self.programs().is_empty()) {
            return Err("its program is deleted or has failed to link, and could not be used again".to_owned());
        }
        let shaders = sources.into_iter().map(|(shader_type, source)| (shader_type, source.to_owned())).collect();
        Ok(Variant { shaders, varyings: Vec::new() })
    }

    /// Puts a variant to use, with the draw's own uniforms, until `changes` are undone.
    pub fn use_variant(&mut self, variant: &Variant, changes: &mut Changes) -> Attempt<()> {
        let programs = self.programs();
        let mut attributes = Vec::new();
        for Program { live, .. } in programs.iter().filter(|program| program.stages.contains(&GL_VERTEX_SHADER)) {
            let names = (0..live.count(GL_PROGRAM_INPUT)).map(|index| live.active(GL_PROGRAM_INPUT, index).name);
            attributes
                .extend(names.map(|name| (live.number(GL_PROGRAM_INPUT, &name, 0), name)).map(|(at, name)| (name, at)));
        }
        attributes.retain(|(name, location)| *location >= 0 && !name.starts_with("gl_"));
        let key = (self.context().share_group(), FxBuildHasher.hash_one((variant, &attributes)));
        let is_gles = self.context().caps().es;
        let program = self.history.variants.entry(key).or_insert_with(|| variant.link(&attributes, is_gles)).clone()?;
        changes.set(Cmd::glUseProgram, GL_CURRENT_PROGRAM, program);
        let live = Linked { gl: &GL, caps: self.caps, program };
        programs.iter().for_each(|own| copy_values(own, &Program { live, ..own.clone() }));
        Ok(())
    }
}
