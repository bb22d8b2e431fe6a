//! What a context has bound, and which units are active.

use glreel_gl_api::enums::*;
use glreel_state_model::{Context, Part, Point};
use glreel_stream::{compose::Composer, emit};

use crate::snapshot::writer::Writer;

fn bind(out: &mut Composer, point: Point, part: Part, name: u64) {
    match (point, part) {
        (Point::Texture { target, .. }, _) => emit!(out, glBindTexture(target, name)),
        (Point::Sampler { unit }, _) => emit!(out, glBindSampler(unit, name)),
        (Point::Image { unit }, Part::ImageUnit { level, layer, access, format }) => {
            emit!(out, glBindImageTexture(unit, name, level, layer.is_none(), layer.unwrap_or(0), access, format))
        }
        (Point::Buffer { target }, _) => emit!(out, glBindBuffer(target, name)),
        (Point::IndexedBuffer { target, index }, Part::Range { offset, size }) => {
            emit!(out, glBindBufferRange(target, index, name, offset, size))
        }
        (Point::IndexedBuffer { target, index }, _) => emit!(out, glBindBufferBase(target, index, name)),
        (Point::VertexArray, _) => emit!(out, glBindVertexArray(name)),
        (Point::Renderbuffer, _) => emit!(out, glBindRenderbuffer(GL_RENDERBUFFER, name)),
        (Point::Program, _) => emit!(out, glUseProgram(name)),
        (Point::Pipeline, _) => emit!(out, glBindProgramPipeline(name)),
        (Point::TransformFeedback, _) => emit!(out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, name)),
        (Point::AssemblyProgram { target }, _) => emit!(out, glBindProgramARB(target, name)),
        (Point::FragmentShader, _) => emit!(out, glBindFragmentShaderATI(name)),
        (Point::Stage { shader_type }, _) => emit!(out, glUseShaderProgramEXT(shader_type, name)),
        (Point::ActiveProgram, _) => emit!(out, glActiveProgramEXT(name)),
        // Framebuffers are bound as a pair, and queries are begun.
        _ => {}
    }
}

/// Only a context that can bind the two apart has targets for them.
fn bind_framebuffers(out: &mut Composer, [draw, read]: [u64; 2]) {
    if draw != read {
        emit!(out, glBindFramebuffer(GL_DRAW_FRAMEBUFFER, draw));
        emit!(out, glBindFramebuffer(GL_READ_FRAMEBUFFER, read));
    } else if draw != 0 {
        emit!(out, glBindFramebuffer(GL_FRAMEBUFFER, draw));
    }
}

pub fn set(context: &Context, writer: &mut Writer) {
    let name_at = |writer: &Writer, point| context.bound(point).map_or(0, |id| writer.name(id));
    let mut active = 0;
    let mut activate = |out: &mut Composer, unit| {
        if std::mem::replace(&mut active, unit) != unit {
            emit!(out, glActiveTexture(GL_TEXTURE0 + unit));
        }
    };
    for (point, binding) in context.bindings() {
        if let Point::Texture { unit, .. } = point {
            activate(writer.out, unit);
        }
        let name = writer.name(binding.object);
        bind(writer.out, point, binding.part, name);
        // An indexed binding changes the general one too.
        if let Point::IndexedBuffer { target, .. } = point {
            let general = name_at(writer, Point::Buffer { target });
            emit!(writer.out, glBindBuffer(target, general));
        }
    }
    let framebuffers = [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| name_at(writer, point));
    bind_framebuffers(writer.out, framebuffers);
    activate(writer.out, context.active_unit());
    if context.client_active_unit() != 0 {
        emit!(writer.out, glClientActiveTexture(GL_TEXTURE0 + context.client_active_unit()));
    }
}
