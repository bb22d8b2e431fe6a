//! The rows that one command sets together. Mirroring a call and writing it back both read this table.

use glreel_gl_api::{Cmd, enums::*};

pub const FACTORS: [u32; 4] = [GL_BLEND_SRC_RGB, GL_BLEND_DST_RGB, GL_BLEND_SRC_ALPHA, GL_BLEND_DST_ALPHA];
pub const EQUATIONS: [u32; 2] = [GL_BLEND_EQUATION_RGB, GL_BLEND_EQUATION_ALPHA];
pub const OFFSET: [u32; 3] = [GL_POLYGON_OFFSET_FACTOR, GL_POLYGON_OFFSET_UNITS, GL_POLYGON_OFFSET_CLAMP];

/// The rows of the front, and those of the back.
pub type Faces = [&'static [u32]; 2];
pub const STENCIL_TEST: Faces = [
    &[GL_STENCIL_FUNC, GL_STENCIL_REF, GL_STENCIL_VALUE_MASK],
    &[GL_STENCIL_BACK_FUNC, GL_STENCIL_BACK_REF, GL_STENCIL_BACK_VALUE_MASK],
];
pub const STENCIL_OPERATIONS: Faces = [
    &[GL_STENCIL_FAIL, GL_STENCIL_PASS_DEPTH_FAIL, GL_STENCIL_PASS_DEPTH_PASS],
    &[GL_STENCIL_BACK_FAIL, GL_STENCIL_BACK_PASS_DEPTH_FAIL, GL_STENCIL_BACK_PASS_DEPTH_PASS],
];
pub const STENCIL_MASK: Faces = [&[GL_STENCIL_WRITEMASK], &[GL_STENCIL_BACK_WRITEMASK]];

/// A line has the commands whose arguments are the values of some rows and, after a slash, their forms for one draw
/// buffer or viewport. The first command of each kind is the one that is written, and lines are written in this order.
macro_rules! groups {
    ($($cmd:ident $($other:ident)* $(/ $indexed:ident $($other_indexed:ident)*)? => $pnames:expr;)*) => {
        pub const GROUPS: &[(Cmd, Option<Cmd>, &[u32])] = &[$((Cmd::$cmd, [$(Some(Cmd::$indexed),)? None][0], &$pnames)),*];

        /// The rows that a canonical command sets, and whether it takes an index first.
        #[allow(unreachable_patterns, reason = "`glEnable` has two lines, and a handler of its own")]
        pub fn set_by(cmd: Cmd) -> Option<(&'static [u32], bool)> {
            match cmd {
                $(Cmd::$cmd $(| Cmd::$other)* => Some((&$pnames, false)),)*
                $(_ if [$(Cmd::$indexed $(, Cmd::$other_indexed)*)?].contains(&cmd) => Some((&$pnames, true)),)*
                _ => None,
            }
        }
    };
}

groups! {
    glViewport / glViewportIndexedf glViewportIndexedfv => [GL_VIEWPORT];
    glScissor / glScissorIndexed glScissorIndexedv => [GL_SCISSOR_BOX];
    glDepthRange glDepthRangef glDepthRangex / glDepthRangeIndexed glDepthRangeIndexedfOES glDepthRangeIndexedfNV
        => [GL_DEPTH_RANGE];
    glBlendFuncSeparate / glBlendFuncSeparatei => FACTORS;
    glBlendEquationSeparate / glBlendEquationSeparatei => EQUATIONS;
    glColorMask / glColorMaski => [GL_COLOR_WRITEMASK];
    glEnable / glEnablei => [GL_BLEND];
    glEnable / glEnablei => [GL_SCISSOR_TEST];
    glClipControl => [GL_CLIP_ORIGIN, GL_CLIP_DEPTH_MODE];
    glBlendColor glBlendColorxOES => [GL_BLEND_COLOR];
    glClearColor glClearColorx => [GL_COLOR_CLEAR_VALUE];
    glLogicOp => [GL_LOGIC_OP_MODE];
    glDepthFunc => [GL_DEPTH_FUNC];
    glDepthMask => [GL_DEPTH_WRITEMASK];
    glDepthBoundsEXT => [GL_DEPTH_BOUNDS_EXT];
    glClearDepth glClearDepthf glClearDepthx => [GL_DEPTH_CLEAR_VALUE];
    glClearStencil => [GL_STENCIL_CLEAR_VALUE];
    glActiveStencilFaceEXT => [GL_ACTIVE_STENCIL_FACE_EXT];
    glCullFace => [GL_CULL_FACE_MODE];
    glFrontFace => [GL_FRONT_FACE];
    glPolygonMode => [GL_POLYGON_MODE];
    glPolygonOffsetClamp => OFFSET;
    glLineWidth glLineWidthx => [GL_LINE_WIDTH];
    glLineStipple => [GL_LINE_STIPPLE_REPEAT, GL_LINE_STIPPLE_PATTERN];
    glPointSize glPointSizex => [GL_POINT_SIZE];
    glSampleCoverage glSampleCoveragex => [GL_SAMPLE_COVERAGE_VALUE, GL_SAMPLE_COVERAGE_INVERT];
    glMinSampleShading => [GL_MIN_SAMPLE_SHADING_VALUE];
    glPrimitiveRestartIndex glPrimitiveRestartIndexNV => [GL_PRIMITIVE_RESTART_INDEX];
    glProvokingVertex => [GL_PROVOKING_VERTEX];
    glAlphaFunc glAlphaFuncx => [GL_ALPHA_TEST_FUNC, GL_ALPHA_TEST_REF];
    glShadeModel => [GL_SHADE_MODEL];
    glMatrixMode => [GL_MATRIX_MODE];
    glClearAccum glClearAccumxOES => [GL_ACCUM_CLEAR_VALUE];
    glClearIndex => [GL_INDEX_CLEAR_VALUE];
    glIndexMask => [GL_INDEX_WRITEMASK];
    glPixelZoom glPixelZoomxOES => [GL_ZOOM_X, GL_ZOOM_Y];
    glMapGrid1f glMapGrid1d => [GL_MAP1_GRID_SEGMENTS, GL_MAP1_GRID_DOMAIN];
    glMapGrid2f => [GL_MAP2_GRID_SEGMENTS, GL_MAP2_GRID_DOMAIN];
    glColorMaterial => [GL_COLOR_MATERIAL_FACE, GL_COLOR_MATERIAL_PARAMETER];
    glColor4f => [GL_CURRENT_COLOR];
    glSecondaryColor3f => [GL_CURRENT_SECONDARY_COLOR];
    glNormal3f => [GL_CURRENT_NORMAL];
    glFogCoordf => [GL_CURRENT_FOG_COORD];
    glIndexf => [GL_CURRENT_INDEX];
    glEdgeFlag => [GL_EDGE_FLAG];
}
