//! Decodes a call into the bindings that it changes.

use super::{Part, Point};
use crate::{Args, Class, Cmd, Meaning, Traits, enums::*};

/// One effect of a call that succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Change {
    /// This texture unit, from 0, becomes the active one.
    ActiveUnit(u32),
    /// A point of the context, or of the bound [`Point::container`], takes a part of the object of this name.
    Bind { point: Point, name: u32, part: Part },
    /// As `Bind`, in the [`Point::container`] that has the name `container`, bound or not.
    Attach { container: u32, point: Point, name: u32, part: Part },
    /// A texture goes to its own target in a unit, and name 0 clears every target (GL 4.6 §8.1).
    TextureUnit { unit: u32, name: u32 },
    /// A row of `count` points takes the array of names at position `names_at`, or name 0 if the array is null. GL skips
    /// each bad entry with an error, and binds the rest.
    MultiBind { row: MultiBind, first: u32, count: u32, names_at: usize },
}

/// The row of points that a command of `GL_ARB_multi_bind` sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MultiBind {
    /// Each entry is a [`Change::TextureUnit`].
    Textures,
    /// [`Point::Sampler`].
    Samplers,
    /// [`Point::Image`].
    Images,
    /// [`Point::IndexedBuffer`] of this target. The generic point keeps its buffer (GL 4.6 §6.1.1).
    Buffers(u32),
}

/// Defines [`binds`] and [`changes`] from one list, so that they cannot disagree.
macro_rules! decoder {
    (|$args:ident, $active_unit:ident, $each:ident| $($($cmd:ident)|+ => $decode:expr,)*) => {
        /// Whether [`changes`] gives anything for a command or its aliases.
        pub const fn binds(cmd: Cmd) -> bool {
            matches!(cmd.canonical(), $($(Cmd::$cmd)|+)|*)
        }

        /// Gives `each` the changes of a call, in order. The command must be the canonical one: where that is a
        /// constant, as in a hook, only its own arm is compiled.
        ///
        /// Deleting objects, popping attributes and running display lists change bindings too, but by rules that need
        /// more than the arguments. Vertex buffers, attachments and the stages of pipelines are their objects' state.
        #[inline(always)]
        pub fn changes($args: Args, $active_unit: u32, mut $each: impl FnMut(Change)) {
            match $args.cmd {
                $($(Cmd::$cmd)|+ => $decode,)*
                _ => {}
            }
        }
    };
}

decoder! {
    |args, active_unit, each|
    glActiveTexture => each(Change::ActiveUnit(unit(args))),
    glBindTexture => each(bind(Point::Texture { unit: active_unit, target: args.at(0u8) }, args.at(1u8))),
    glBindMultiTextureEXT => each(bind(Point::Texture { unit: unit(args), target: args.at(1u8) }, args.at(2u8))),
    glBindTextureUnit => each(Change::TextureUnit { unit: args.at(0u8), name: args.at(1u8) }),
    glBindTextures => each(multi_bind(args, MultiBind::Textures, 0)),
    glBindSampler => each(bind(Point::Sampler { unit: args.at(0u8) }, args.at(1u8))),
    glBindSamplers => each(multi_bind(args, MultiBind::Samplers, 0)),
    glBindImageTexture => {
        let layer = (args.at::<u8>(3u8) == 0).then(|| args.at(4u8));
        let part = Part::ImageUnit { level: args.at(2u8), layer, access: args.at(5u8), format: args.at(6u8) };
        each(Change::Bind { point: Point::Image { unit: args.at(0u8) }, name: args.at(1u8), part });
    },
    glBindImageTextures => each(multi_bind(args, MultiBind::Images, 0)),
    glBindBuffer => each(bind(Point::Buffer { target: args.at(0u8) }, args.at(1u8))),
    // These set the generic point too, which the multi-bind and direct forms do not (GL 4.6 §6.1.1).
    glBindBufferBase | glBindBufferRange | glBindBufferOffsetEXT => {
        let (target, index, name) = (args.at(0u8), args.at(1u8), args.at(2u8));
        each(bind(Point::Buffer { target }, name));
        each(Change::Bind { point: Point::IndexedBuffer { target, index }, name, part: buffer_part(args) });
    },
    glBindBuffersBase | glBindBuffersRange => each(multi_bind(args, MultiBind::Buffers(args.at(0u8)), 1)),
    glTransformFeedbackBufferBase | glTransformFeedbackBufferRange => {
        let point = Point::IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, index: args.at(1u8) };
        each(Change::Attach { container: args.at(0u8), point, name: args.at(2u8), part: buffer_part(args) });
    },
    glVertexArrayElementBuffer => {
        each(Change::Attach { container: args.at(0u8), point: Point::ELEMENTS, name: args.at(1u8), part: Part::Whole });
    },
    glBindVertexArray => each(bind(Point::VertexArray, args.at(0u8))),
    glBindTransformFeedback => each(bind(Point::TransformFeedback, args.at(1u8))),
    glBindFramebuffer => {
        if args.at::<u32>(0u8) != GL_READ_FRAMEBUFFER {
            each(bind(Point::DrawFramebuffer, args.at(1u8)));
        }
        if args.at::<u32>(0u8) != GL_DRAW_FRAMEBUFFER {
            each(bind(Point::ReadFramebuffer, args.at(1u8)));
        }
    },
    glBindRenderbuffer => each(bind(Point::Renderbuffer, args.at(1u8))),
    glUseProgram => each(bind(Point::Program, args.at(0u8))),
    glBindProgramPipeline => each(bind(Point::Pipeline, args.at(0u8))),
    glActiveProgramEXT => each(bind(Point::ActiveProgram, args.at(0u8))),
    glUseShaderProgramEXT => each(bind(Point::Stage { shader_type: args.at(0u8) }, args.at(1u8))),
    glBindProgramARB => each(bind(Point::AssemblyProgram { target: args.at(0u8) }, args.at(1u8))),
    glBindFragmentShaderATI => each(bind(Point::FragmentShader, args.at(0u8))),
    glBeginQuery => each(bind(Point::Query { target: args.at(0u8), index: 0 }, args.at(1u8))),
    glBeginQueryIndexed => each(bind(Point::Query { target: args.at(0u8), index: args.at(1u8) }, args.at(2u8))),
    glEndQuery => each(bind(Point::Query { target: args.at(0u8), index: 0 }, 0)),
    glEndQueryIndexed => each(bind(Point::Query { target: args.at(0u8), index: args.at(1u8) }, 0)),
    glBeginConditionalRender | glBeginConditionalRenderNVX => each(bind(Point::ConditionalRender, args.at(0u8))),
    glEndConditionalRender => each(bind(Point::ConditionalRender, 0)),
}

#[inline(always)]
fn bind(point: Point, name: u32) -> Change {
    Change::Bind { point, name, part: Part::Whole }
}

/// The unit that a first argument such as `GL_TEXTURE3` stands for. Any other enum gives an impossibly high one.
#[inline(always)]
fn unit(args: Args) -> u32 {
    args.at::<u32>(0u8).wrapping_sub(GL_TEXTURE0)
}

/// The offset and the size that follow the buffer at position 2, as far as the command has them.
#[inline(always)]
fn buffer_part(args: Args) -> Part {
    match args.slots[3..] {
        [offset, size] => Part::Range { offset, size },
        // As for a whole buffer, a size that was not given is 0 (`GL_EXT_transform_feedback`).
        [offset] => Part::Range { offset, size: 0 },
        _ => Part::Whole,
    }
}

#[inline(always)]
fn multi_bind(args: Args, row: MultiBind, first_at: usize) -> Change {
    let count = args.at::<i32>(first_at + 1).max(0) as u32;
    Change::MultiBind { row, first: args.at(first_at), count, names_at: first_at + 2 }
}

/// Whether deleting an object takes it from the current context's points, and from the containers bound there (GL 4.6
/// §5.1.2). A program stays in use (§7.3), and a query stays active (§4.2).
pub const fn delete_unbinds(class: Class) -> bool {
    !matches!(class, Class::Shader | Class::Program | Class::Query)
}

/// For a command that deletes the array of names at position 1: their class.
pub const fn deleted_class(cmd: Cmd) -> Option<Class> {
    match cmd.info().params {
        [_, names] if cmd.is(Traits::DELETES) && names.is_pointer() => match names.meaning {
            Meaning::Name(class) => Some(class),
            _ => None,
        },
        _ => None,
    }
}
