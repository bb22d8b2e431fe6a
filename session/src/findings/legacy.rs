//! What the core profile removed, by family, and what replaces it.

use glreel_gl_api::Cmd;

/// What is gone, its replacement, and words in the names of its functions. The first family that matches counts.
#[rustfmt::skip]
const FAMILIES: &[(&str, &str, &[&str])] = &[
    ("NV_primitive_restart", "enable GL_PRIMITIVE_RESTART and call glPrimitiveRestartIndex", &["PrimitiveRestart"]),
    ("assembly shaders", "write the shaders in GLSL", &["Program", "Fragment", "SampleMap", "PassTexCoord"]),
    ("fixed-function arrays", "use glVertexAttribPointer and glEnableVertexAttribArray, with buffer objects",
        &["Pointer", "ClientState", "Arrays", "ArrayElement", "ClientActiveTexture", "VertexArray"]),
    ("display lists", "keep geometry in buffer objects, and state in vertex array objects", &["List"]),
    ("the matrix stacks", "compute the matrices in the program, and pass them as uniforms",
        &["Matrix", "LoadIdentity", "Rotate", "Scale", "Translate", "Ortho", "Frustum"]),
    ("the attribute stacks", "track the state in the program, and set it back explicitly", &["PushAttrib", "PopAttrib", "ClientAttrib"]),
    ("fixed-function lighting", "light in a shader; for flat shading, qualify its outputs with `flat`",
        &["Light", "Material", "ShadeModel"]),
    ("texture environments", "combine the textures in a fragment shader", &["TexEnv"]),
    ("generated texture coordinates", "compute them in a vertex shader", &["TexGen"]),
    ("fog", "blend in the fog colour in a fragment shader", &["Fog"]),
    ("the alpha test", "use `discard` in a fragment shader", &["AlphaFunc"]),
    ("clip planes", "write gl_ClipDistance in a vertex shader", &["ClipPlane"]),
    ("stippling", "use `discard` in a fragment shader", &["Stipple"]),
    ("the accumulation buffer", "blend into a floating-point framebuffer object", &["Accum"]),
    ("pixel transfer and imaging", "process the pixels in a fragment shader",
        &["PixelMap", "PixelTransfer", "ColorTable", "Convolution", "Separable", "Histogram", "Minmax"]),
    ("pixel and bitmap drawing", "draw a textured triangle strip, or use glBlitFramebuffer",
        &["Pixel", "Bitmap", "RasterPos", "WindowPos"]),
    ("evaluators", "use tessellation shaders, or evaluate in the program", &["Eval", "Map"]),
    ("selection and feedback", "pick by drawing identifiers to a framebuffer, and use transform feedback",
        &["Name", "RenderMode", "SelectBuffer", "FeedbackBuffer", "PassThrough"]),
    ("texture priorities", "remove the call: the driver manages residency", &["Resident", "Prioritize"]),
    ("colour-index mode", "look the colour up in a texture", &["Index"]),
    ("EXT_stencil_two_side", "use glStencilFuncSeparate and glStencilOpSeparate", &["StencilFace"]),
    ("immediate mode", "put the vertices in a buffer object, and draw them with glDrawArrays",
        &["Begin", "End", "Vertex", "Color", "Normal", "TexCoord", "EdgeFlag", "Rect"]),
];

fn family(cmd: Cmd) -> Option<(&'static str, &'static str)> {
    let found = FAMILIES.iter().find(|(.., words)| words.iter().any(|word| cmd.name().contains(word)));
    found.map(|&(feature, advice, _)| (feature, advice))
}

/// The reason and the advice for a command with the legacy trait.
pub fn explain(cmd: Cmd) -> (String, &'static str) {
    let (feature, advice) = family(cmd).unwrap_or(("this command", "use shaders and buffer objects"));
    (format!("the core profile lacks {feature}"), advice)
}

#[test]
fn every_legacy_command_has_a_family() {
    let legacy = Cmd::all().filter(|cmd| cmd.is(glreel_gl_api::Traits::LEGACY));
    assert_eq!(Vec::from_iter(legacy.filter(|&cmd| family(cmd).is_none())), []);
}
