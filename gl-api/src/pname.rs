//! What a `pname` says about its values: how many there are, and whether they are enums.

use crate::enums::*;

/// No `pname` that GL reads has more values.
pub const MAX_COUNT: usize = 16;

/// How many values a parameter has. One that is not listed has at least the one.
pub fn count(pname: u32) -> usize {
    match pname {
        GL_MODELVIEW_MATRIX
        | GL_PROJECTION_MATRIX
        | GL_TEXTURE_MATRIX
        | GL_COLOR_MATRIX
        | GL_TRANSPOSE_MODELVIEW_MATRIX
        | GL_TRANSPOSE_PROJECTION_MATRIX
        | GL_TRANSPOSE_TEXTURE_MATRIX
        | GL_TRANSPOSE_COLOR_MATRIX
        | GL_CURRENT_MATRIX_ARB => 16,
        GL_PRIMITIVE_BOUNDING_BOX => 8,
        GL_AMBIENT
        | GL_DIFFUSE
        | GL_SPECULAR
        | GL_POSITION
        | GL_EMISSION
        | GL_AMBIENT_AND_DIFFUSE
        | GL_LIGHT_MODEL_AMBIENT
        | GL_FOG_COLOR
        | GL_TEXTURE_ENV_COLOR
        | GL_OBJECT_PLANE
        | GL_EYE_PLANE
        | GL_TEXTURE_BORDER_COLOR
        | GL_TEXTURE_SWIZZLE_RGBA
        | GL_TEXTURE_CROP_RECT_OES
        | GL_PATCH_DEFAULT_OUTER_LEVEL
        | GL_COLOR_TABLE_SCALE
        | GL_COLOR_TABLE_BIAS
        | GL_CONVOLUTION_BORDER_COLOR
        | GL_CONVOLUTION_FILTER_SCALE
        | GL_CONVOLUTION_FILTER_BIAS
        | GL_POST_TEXTURE_FILTER_BIAS_SGIX
        | GL_POST_TEXTURE_FILTER_SCALE_SGIX
        | GL_FRAGMENT_LIGHT_MODEL_AMBIENT_SGIX
        | GL_CULL_VERTEX_EYE_POSITION_EXT
        | GL_CULL_VERTEX_OBJECT_POSITION_EXT
        | GL_CONSTANT_COLOR0_NV
        | GL_CONSTANT_COLOR1_NV
        | GL_CULL_MODES_NV
        | GL_OFFSET_TEXTURE_MATRIX_NV
        | GL_BUMP_ROT_MATRIX_ATI
        | GL_PATH_OBJECT_BOUNDING_BOX_NV
        | GL_PATH_FILL_BOUNDING_BOX_NV
        | GL_PATH_STROKE_BOUNDING_BOX_NV
        | GL_VIEWPORT
        | GL_SCISSOR_BOX
        | GL_COLOR_CLEAR_VALUE
        | GL_ACCUM_CLEAR_VALUE
        | GL_COLOR_WRITEMASK
        | GL_BLEND_COLOR
        | GL_CURRENT_COLOR
        | GL_CURRENT_SECONDARY_COLOR
        | GL_CURRENT_TEXTURE_COORDS
        | GL_CURRENT_RASTER_COLOR
        | GL_CURRENT_RASTER_POSITION
        | GL_CURRENT_RASTER_TEXTURE_COORDS
        | GL_CURRENT_VERTEX_ATTRIB
        | GL_MAP2_GRID_DOMAIN => 4,
        GL_SPOT_DIRECTION
        | GL_COLOR_INDEXES
        | GL_POINT_DISTANCE_ATTENUATION
        | GL_CONST_EYE_NV
        | GL_SPRITE_AXIS_SGIX
        | GL_SPRITE_TRANSLATION_SGIX
        | GL_CURRENT_NORMAL
        | GL_COMPUTE_WORK_GROUP_SIZE => 3,
        GL_PATCH_DEFAULT_INNER_LEVEL
        | GL_DEPTH_RANGE
        | GL_DEPTH_BOUNDS_EXT
        | GL_MAX_VIEWPORT_DIMS
        | GL_VIEWPORT_BOUNDS_RANGE
        | GL_ALIASED_POINT_SIZE_RANGE
        | GL_ALIASED_LINE_WIDTH_RANGE
        | GL_POINT_SIZE_RANGE
        | GL_LINE_WIDTH_RANGE
        | GL_SAMPLE_POSITION
        | GL_MAP1_GRID_DOMAIN
        | GL_MAP2_GRID_SEGMENTS => 2,
        // Lists whose length another query gives, and which may be empty.
        GL_COMPRESSED_TEXTURE_FORMATS
        | GL_SHADER_BINARY_FORMATS
        | GL_PROGRAM_BINARY_FORMATS
        | GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES
        | GL_ATOMIC_COUNTER_BUFFER_ACTIVE_ATOMIC_COUNTER_INDICES
        | GL_MULTISAMPLE_COVERAGE_MODES_NV
        | GL_SUPPORTED_MULTISAMPLE_MODES_AMD
        | GL_COMPATIBLE_SUBROUTINES => 0,
        _ => 1,
    }
}

/// Whether the values of a parameter are enums, though they are passed as numbers.
pub fn holds_enum(pname: u32) -> bool {
    matches!(
        pname,
        GL_TEXTURE_MAG_FILTER..=GL_TEXTURE_WRAP_T
            | GL_TEXTURE_WRAP_R
            | GL_TEXTURE_COMPARE_MODE
            | GL_TEXTURE_COMPARE_FUNC
            | GL_TEXTURE_SWIZZLE_R..=GL_TEXTURE_SWIZZLE_RGBA
            | GL_TEXTURE_SRGB_DECODE_EXT
            | GL_TEXTURE_REDUCTION_MODE_ARB
            | GL_TEXTURE_INTERNAL_FORMAT
            | GL_DEPTH_TEXTURE_MODE
            | GL_DEPTH_STENCIL_TEXTURE_MODE
            | GL_TEXTURE_ENV_MODE
            | GL_TEXTURE_GEN_MODE
            | GL_COMBINE_RGB
            | GL_COMBINE_ALPHA
            | GL_SOURCE0_RGB..=GL_OPERAND3_ALPHA_NV
            | GL_FOG_MODE
            | GL_FOG_COORD_SRC
            | GL_LIGHT_MODEL_COLOR_CONTROL
            | GL_POINT_SPRITE_COORD_ORIGIN
            | GL_ACTIVE_TEXTURE
            | GL_MATRIX_MODE
            | GL_DRAW_BUFFER
            | GL_READ_BUFFER
    )
}
