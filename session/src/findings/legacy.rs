//! What the core profile removed, and what replaces it.

use glreel_gl_api::Legacy;

/// The reason and the advice for a call of a legacy feature.
pub fn explain(feature: Legacy) -> (String, &'static str) {
    #[rustfmt::skip]
    let (feature, advice) = match feature {
        Legacy::Accumulation => ("the accumulation buffer", "blend into a floating-point framebuffer object"),
        Legacy::AlphaTest => ("the alpha test", "use `discard` in a fragment shader"),
        Legacy::AssemblyShaders => ("assembly shaders", "write the shaders in GLSL"),
        Legacy::AttributeStacks => ("the attribute stacks", "track the state in the program, and set it back explicitly"),
        Legacy::ClipPlanes => ("clip planes", "write gl_ClipDistance in a vertex shader"),
        Legacy::ColorIndex => ("colour-index mode", "look the colour up in a texture"),
        Legacy::DisplayLists => ("display lists", "keep geometry in buffer objects, and state in vertex array objects"),
        Legacy::Evaluators => ("evaluators", "use tessellation shaders, or evaluate in the program"),
        Legacy::FixedFunctionArrays => ("fixed-function arrays", "use glVertexAttribPointer and glEnableVertexAttribArray, with buffer objects"),
        Legacy::Fog => ("fog", "blend in the fog colour in a fragment shader"),
        Legacy::Imaging => ("pixel transfer and imaging", "process the pixels in a fragment shader"),
        Legacy::ImmediateMode => ("immediate mode", "put the vertices in a buffer object, and draw them with glDrawArrays"),
        Legacy::Lighting => ("fixed-function lighting", "light in a shader; for flat shading, qualify its outputs with `flat`"),
        Legacy::MatrixStacks => ("the matrix stacks", "compute the matrices in the program, and pass them as uniforms"),
        Legacy::PixelDrawing => ("pixel and bitmap drawing", "draw a textured triangle strip, or use glBlitFramebuffer"),
        Legacy::PrimitiveRestartNv => ("NV_primitive_restart", "enable GL_PRIMITIVE_RESTART and call glPrimitiveRestartIndex"),
        Legacy::SelectionAndFeedback => ("selection and feedback", "pick by drawing identifiers to a framebuffer, and use transform feedback"),
        Legacy::Stippling => ("stippling", "use `discard` in a fragment shader"),
        Legacy::TexEnv => ("texture environments", "combine the textures in a fragment shader"),
        Legacy::TexGen => ("generated texture coordinates", "compute them in a vertex shader"),
        Legacy::TexturePriorities => ("texture priorities", "remove the call: the driver manages residency"),
        Legacy::TwoSidedStencil => ("EXT_stencil_two_side", "use glStencilFuncSeparate and glStencilOpSeparate"),
    };
    (format!("the core profile lacks {feature}"), advice)
}
