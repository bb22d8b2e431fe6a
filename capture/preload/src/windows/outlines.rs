//! `wglUseFontOutlines` makes its display lists inside opengl32, with a tessellator that nothing specifies. So we run each
//! list under transform feedback, in a context of our own, and record the primitives that come back.

use glreel_gl_api::{Cmd, Scalar, Slot, dispatch::GL, enums::*};

use super::wgl_contexts::calls;
use crate::{context, context::Context, process};

const WGL_FONT_LINES: i32 = 0;
const MAX_BYTES: u64 = 16 << 20;
const SHADER: &std::ffi::CStr = c"#version 120
    varying vec3 position, normal;
    void main() { position = gl_Vertex.xyz; normal = gl_Normal; gl_Position = gl_Vertex; }";
/// What a vertex has if its list has set no normal.
const NO_NORMAL: [u32; 3] = [0; 3];

/// The numbers are the bits of floats.
struct Outline {
    /// The position and the normal of each.
    vertices: Vec<[[u32; 3]; 2]>,
    advance: [u32; 3],
    /// What the list selects, if anything.
    front_face: Option<u32>,
}

/// Sends each vertex to a new buffer, and nothing to the window. Gives the program and the buffer.
fn capture_vertices() -> [u32; 2] {
    let program = GL.call(Cmd::glCreateProgram, &[]) as u32;
    let (shader, buffer) = (GL.call(Cmd::glCreateShader, &[GL_VERTEX_SHADER]) as u32, GL.get(Cmd::glGenBuffers, &[1]));
    let names = [c"position", c"normal"].map(|name| name.as_ptr().cast());
    GL.call(Cmd::glBindBufferBase, &[GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer]);
    // SAFETY: the counts are those of the terminated strings, and the buffer gets no data.
    unsafe {
        GL.glShaderSource(shader, 1, &SHADER.as_ptr().cast(), std::ptr::null());
        GL.glTransformFeedbackVaryings(program, 2, names.as_ptr(), GL_INTERLEAVED_ATTRIBS);
        GL.invoke(Cmd::glBufferData, &[GL_TRANSFORM_FEEDBACK_BUFFER.into(), MAX_BYTES, 0, GL_STREAM_READ.into()]);
    }
    GL.call(Cmd::glCompileShader, &[shader]);
    GL.call(Cmd::glAttachShader, &[program, shader]);
    GL.call(Cmd::glDeleteShader, &[shader]);
    GL.call(Cmd::glLinkProgram, &[program]);
    GL.call(Cmd::glUseProgram, &[program]);
    GL.call(Cmd::glEnable, &[GL_RASTERIZER_DISCARD]);
    [program, buffer]
}

/// Runs a list, and gives how many primitives it drew and which front face it left.
fn run(list: u32, mode: u32, query: u32, front_face: u32) -> [u32; 2] {
    GL.call(Cmd::glLoadIdentity, &[]);
    GL.call(Cmd::glNormal3f, &NO_NORMAL);
    GL.call(Cmd::glFrontFace, &[front_face]);
    GL.call(Cmd::glBeginQuery, &[GL_PRIMITIVES_GENERATED, query]);
    GL.call(Cmd::glBeginTransformFeedback, &[mode]);
    GL.call(Cmd::glCallList, &[list]);
    GL.call(Cmd::glEndTransformFeedback, &[]);
    GL.call(Cmd::glEndQuery, &[GL_PRIMITIVES_GENERATED]);
    [GL.get(Cmd::glGetQueryObjectuiv, &[query, GL_QUERY_RESULT]), GL.integer(GL_FRONT_FACE) as u32]
}

fn read(lists: impl Iterator<Item = u32>, mode: u32) -> Option<Vec<Outline>> {
    let ([program, buffer], query) = (capture_vertices(), GL.get(Cmd::glGenQueries, &[1]));
    let outline = |list| {
        let [[_, first_face], [count, face]] = [GL_CW, GL_CCW].map(|face| run(list, mode, query, face));
        let len = u64::from(count) * if mode == GL_LINES { 2 } else { 3 } * size_of::<[f32; 6]>() as u64;
        let (mut bytes, mut matrix) = (vec![0u8; len.min(MAX_BYTES) as usize], [0u32; 16]);
        // SAFETY: GL refuses a length past the buffer's, and there is room for a matrix.
        unsafe {
            GL.invoke(
                Cmd::glGetBufferSubData,
                &[GL_TRANSFORM_FEEDBACK_BUFFER.into(), 0, len, bytes.as_mut_ptr().to_slot()],
            );
            GL.invoke(Cmd::glGetFloatv, &[GL_MODELVIEW_MATRIX.into(), matrix.as_mut_ptr().to_slot()]);
        }
        let floats = Vec::from_iter(Scalar::U32.elements(&bytes).map(|bits| bits as u32));
        let vertices = floats.as_chunks::<3>().0.as_chunks().0.to_vec();
        let advance = [matrix[12], matrix[13], matrix[14]];
        (GL.error() == 0).then(|| Outline { vertices, advance, front_face: (first_face == face).then_some(face) })
    };
    let outlines = lists.map(outline).collect();
    GL.call(Cmd::glUseProgram, &[0]);
    GL.call(Cmd::glDeleteProgram, &[program]);
    GL.delete(Cmd::glDeleteBuffers, buffer);
    outlines
}

/// Runs `work` in a new context that shares the current one's lists.
fn in_own_context<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    // SAFETY: the handles are the current ones and our own, and the current ones are put back.
    unsafe {
        let (theirs, draw, read) =
            (calls::wglGetCurrentContext(), calls::wglGetCurrentDC(), calls::wglGetCurrentReadDCARB());
        let ours = calls::wglCreateContext(draw);
        let result = (calls::wglShareLists(theirs, ours) != 0 && calls::wglMakeCurrent(draw, ours) != 0).then(work);
        if read == 0 || read == draw || calls::wglMakeContextCurrentARB(draw, read, theirs) == 0 {
            calls::wglMakeCurrent(draw, theirs);
        }
        calls::wglDeleteContext(ours);
        result?
    }
}

fn record(Context { notes, .. }: &mut Context, list: u32, mode: u32, outline: &Outline) {
    notes.inject(Cmd::glNewList, &[list, GL_COMPILE]);
    outline.front_face.into_iter().for_each(|face| notes.inject(Cmd::glFrontFace, &[face]));
    notes.inject(Cmd::glBegin, &[mode]);
    let mut latest = NO_NORMAL;
    for &[position, normal] in &outline.vertices {
        if std::mem::replace(&mut latest, normal) != normal {
            notes.inject(Cmd::glNormal3f, &normal);
        }
        notes.inject(Cmd::glVertex3f, &position);
    }
    notes.inject(Cmd::glEnd, &[]);
    notes.inject(Cmd::glTranslatef, &outline.advance);
    notes.inject(Cmd::glEndList, &[]);
    notes.publish();
}

/// Records the lists that a `wglUseFontOutlines` has just made.
pub fn record_lists(function: &str, base: u32, count: u32, form: i32) {
    let Some(context) = context::current_mut().filter(|context| !context.primitives.is_compiling()) else { return };
    // An error from the making of the lists must not be given to the next call.
    context.take_error();
    let (lists, mode) =
        (|| (base..).take(count as usize), if form == WGL_FONT_LINES { GL_LINES } else { GL_TRIANGLES });
    match (context.caps.version >= 30).then(|| in_own_context(|| read(lists(), mode))).flatten() {
        Some(outlines) => lists().zip(&outlines).for_each(|(list, outline)| record(context, list, mode, outline)),
        None => process::gap(function, "the driver does not give its glyphs back", "capture on one with OpenGL 3.0"),
    }
}
