//! Every value of a context, as in the state tables of GL 4.6 (compatibility profile) §23.

use glreel_gl_api::{caps::NEVER, enums::*};

use super::row::Of::*;
use super::row::{Api, Kind, Row};
use crate::key::{Section, gl};

const ALL: Api = Api::since(0, 0, &[]).and_es1();
const DESKTOP: Api = Api::since(0, NEVER, &[]);
const DESKTOP_ES1: Api = DESKTOP.and_es1();
pub const LEGACY: Api = Api::legacy(0, &[]);
pub const FIXED: Api = LEGACY.and_es1();
const LEGACY_14: Api = Api::legacy(14, &[]);
const LEGACY_20: Api = Api::legacy(20, &[]);
const GL_20: Api = Api::since(20, NEVER, &[]);
const GL_30: Api = Api::since(30, NEVER, &[]);
const GL_31: Api = Api::since(31, NEVER, &[]);
const GL_32: Api = Api::since(32, NEVER, &[]);
const GL_40: Api = Api::since(40, NEVER, &[]);
const GL_42: Api = Api::since(42, NEVER, &[]);
const GL_ES_30: Api = Api::since(30, 30, &[]);
const SHADERS: Api = Api::since(20, 20, &[]);
const BLENDING: Api = Api::since(14, 20, &[]).and_es1();
const SUBIMAGES: Api = Api::since(12, 30, &[]);
const DERIVATIVES: Api = Api::since(20, 30, &[]);
const DEPTH_CLAMP: Api = Api::since(32, NEVER, &["GL_ARB_depth_clamp", "GL_EXT_depth_clamp"]);
const DEPTH_BOUNDS: Api = Api::since(NEVER, NEVER, &["GL_EXT_depth_bounds_test"]);
const CLIP_CONTROL: Api = Api::since(45, NEVER, &["GL_ARB_clip_control", "GL_EXT_clip_control"]);
const OFFSET_CLAMP: Api = Api::since(46, NEVER, &["GL_ARB_polygon_offset_clamp", "GL_EXT_polygon_offset_clamp"]);
const SAMPLE_SHADING: Api = Api::since(40, 32, &["GL_ARB_sample_shading"]);
const SAMPLE_MASK: Api = Api::since(32, 31, &["GL_ARB_texture_multisample"]);
const FIXED_RESTART: Api = Api::since(43, 30, &["GL_ARB_ES3_compatibility"]);
const PATCHES: Api = Api::since(40, 32, &["GL_ARB_tessellation_shader"]);
pub const COLOR_CLAMP: Api = Api::legacy(30, &["GL_ARB_color_buffer_float"]);
const TWO_SIDE: Api = Api::legacy(NEVER, &["GL_EXT_stencil_two_side"]);
const RECTANGLES: Api = Api::legacy(31, &["GL_ARB_texture_rectangle"]);
const VERTEX_PROGRAMS: Api = Api::legacy(NEVER, &["GL_ARB_vertex_program"]);
const FRAGMENT_PROGRAMS: Api = Api::legacy(NEVER, &["GL_ARB_fragment_program"]);

const fn client(bit: u32) -> u64 {
    (bit as u64) << 32
}

/// Under a section and its attribute groups, a row is: name, kind, initial value, API, and what has one each.
/// A switch in any group of `glPushAttrib` is in `GL_ENABLE_BIT` too.
macro_rules! rows {
    ($($section:ident, $groups:expr => {
        $($name:ident $kind:ident [$($initial:expr),*] $api:ident $(per $of:expr)?;)*
    })*) => {
        &[$($(Row {
            position: 0,
            section: Section::$section,
            groups: $groups as u64,
            name: gl!($name),
            pname: $name,
            kind: Kind::$kind,
            initial: &[$($initial as f64),*],
            api: $api,
            of: [$($of,)? Context][0],
        },)*)*]
    };
}

pub static ROWS: &[Row] = rows! {
    CurrentValues, GL_CURRENT_BIT => {
        GL_CURRENT_VERTEX_ATTRIB Float [0, 0, 0, 1] SHADERS per Attribute;
        GL_CURRENT_COLOR Color [1, 1, 1, 1] FIXED;
        GL_CURRENT_SECONDARY_COLOR Color [0, 0, 0, 1] LEGACY_14;
        GL_CURRENT_NORMAL Color [0, 0, 1] FIXED;
        GL_CURRENT_TEXTURE_COORDS Float [0, 0, 0, 1] FIXED per Unit;
        GL_CURRENT_FOG_COORD Float [0] LEGACY_14;
        GL_CURRENT_INDEX Float [1] LEGACY;
        GL_EDGE_FLAG Boolean [1] LEGACY;
        GL_CURRENT_RASTER_POSITION Float [0, 0, 0, 1] LEGACY;
        GL_CURRENT_RASTER_POSITION_VALID Boolean [1] LEGACY;
        GL_CURRENT_RASTER_COLOR Float [1, 1, 1, 1] LEGACY;
        GL_CURRENT_RASTER_DISTANCE Float [0] LEGACY;
    }
    Viewport, GL_VIEWPORT_BIT => {
        GL_VIEWPORT Float [0, 0, 0, 0] ALL per Viewport;
        GL_DEPTH_RANGE Fraction [0, 1] ALL per Viewport;
    }
    Scissor, GL_SCISSOR_BIT => {
        GL_SCISSOR_TEST Switch [0] ALL per Viewport;
        GL_SCISSOR_BOX Integer [0, 0, 0, 0] ALL per Viewport;
    }
    Transformation, GL_TRANSFORM_BIT => {
        GL_MATRIX_MODE Enum [GL_MODELVIEW] FIXED;
        GL_NORMALIZE Switch [0] FIXED;
        GL_RESCALE_NORMAL Switch [0] FIXED;
        GL_DEPTH_CLAMP Switch [0] DEPTH_CLAMP;
        GL_CLIP_ORIGIN Enum [GL_LOWER_LEFT] CLIP_CONTROL;
        GL_CLIP_DEPTH_MODE Enum [GL_NEGATIVE_ONE_TO_ONE] CLIP_CONTROL;
        GL_CLIP_PLANE0 Float [0, 0, 0, 0] FIXED per Plane;
        GL_CLIP_DISTANCE0 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE1 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE2 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE3 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE4 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE5 Switch [0] DESKTOP_ES1;
        GL_CLIP_DISTANCE6 Switch [0] GL_30;
        GL_CLIP_DISTANCE7 Switch [0] GL_30;
    }
    Blending, GL_COLOR_BUFFER_BIT => {
        GL_BLEND Switch [0] ALL per DrawBuffer;
        GL_BLEND_SRC_RGB Enum [GL_ONE] BLENDING per DrawBuffer;
        GL_BLEND_DST_RGB Enum [GL_ZERO] BLENDING per DrawBuffer;
        GL_BLEND_SRC_ALPHA Enum [GL_ONE] BLENDING per DrawBuffer;
        GL_BLEND_DST_ALPHA Enum [GL_ZERO] BLENDING per DrawBuffer;
        GL_BLEND_EQUATION_RGB Enum [GL_FUNC_ADD] SHADERS per DrawBuffer;
        GL_BLEND_EQUATION_ALPHA Enum [GL_FUNC_ADD] SHADERS per DrawBuffer;
        GL_BLEND_COLOR FragmentColor [0, 0, 0, 0] SHADERS;
    }
    ColorBuffer, GL_COLOR_BUFFER_BIT => {
        GL_COLOR_WRITEMASK Boolean [1, 1, 1, 1] ALL per DrawBuffer;
        GL_COLOR_CLEAR_VALUE FragmentColor [0, 0, 0, 0] ALL;
        GL_DITHER Switch [1] ALL;
        GL_COLOR_LOGIC_OP Switch [0] DESKTOP_ES1;
        GL_LOGIC_OP_MODE Enum [GL_COPY] DESKTOP_ES1;
        GL_FRAMEBUFFER_SRGB Switch [0] GL_30;
        GL_ALPHA_TEST Switch [0] FIXED;
        GL_ALPHA_TEST_FUNC Enum [GL_ALWAYS] FIXED;
        GL_ALPHA_TEST_REF FragmentColor [0] FIXED;
        GL_INDEX_LOGIC_OP Switch [0] LEGACY;
        GL_INDEX_CLEAR_VALUE Float [0] LEGACY;
        GL_INDEX_WRITEMASK Integer [] LEGACY;
        // GL has these two in `GL_ENABLE_BIT` as well, and Mesa does not.
        GL_CLAMP_READ_COLOR Enum [GL_FIXED_ONLY] GL_30;
        GL_CLAMP_FRAGMENT_COLOR Enum [GL_FIXED_ONLY] COLOR_CLAMP;
    }
    ColorBuffer, GL_ACCUM_BUFFER_BIT => {
        GL_ACCUM_CLEAR_VALUE SignedFraction [0, 0, 0, 0] LEGACY;
    }
    Depth, GL_DEPTH_BUFFER_BIT => {
        GL_DEPTH_TEST Switch [0] ALL;
        GL_DEPTH_FUNC Enum [GL_LESS] ALL;
        GL_DEPTH_WRITEMASK Boolean [1] ALL;
        GL_DEPTH_CLEAR_VALUE Fraction [1] ALL;
        GL_DEPTH_BOUNDS_TEST_EXT Switch [0] DEPTH_BOUNDS;
        GL_DEPTH_BOUNDS_EXT Fraction [0, 1] DEPTH_BOUNDS;
    }
    Stencil, GL_STENCIL_BUFFER_BIT => {
        GL_STENCIL_TEST Switch [0] ALL;
        GL_STENCIL_CLEAR_VALUE Integer [0] ALL;
        GL_STENCIL_FUNC Enum [GL_ALWAYS] ALL per StencilFace;
        GL_STENCIL_REF Reference [0] ALL per StencilFace;
        GL_STENCIL_VALUE_MASK Integer [] ALL per StencilFace;
        GL_STENCIL_FAIL Enum [GL_KEEP] ALL per StencilFace;
        GL_STENCIL_PASS_DEPTH_FAIL Enum [GL_KEEP] ALL per StencilFace;
        GL_STENCIL_PASS_DEPTH_PASS Enum [GL_KEEP] ALL per StencilFace;
        GL_STENCIL_WRITEMASK Integer [] ALL per StencilFace;
        GL_STENCIL_BACK_FUNC Enum [GL_ALWAYS] SHADERS;
        GL_STENCIL_BACK_REF Reference [0] SHADERS;
        GL_STENCIL_BACK_VALUE_MASK Integer [] SHADERS;
        GL_STENCIL_BACK_FAIL Enum [GL_KEEP] SHADERS;
        GL_STENCIL_BACK_PASS_DEPTH_FAIL Enum [GL_KEEP] SHADERS;
        GL_STENCIL_BACK_PASS_DEPTH_PASS Enum [GL_KEEP] SHADERS;
        GL_STENCIL_BACK_WRITEMASK Integer [] SHADERS;
        GL_STENCIL_TEST_TWO_SIDE_EXT Switch [0] TWO_SIDE;
        GL_ACTIVE_STENCIL_FACE_EXT Enum [GL_FRONT] TWO_SIDE;
    }
    Polygons, GL_POLYGON_BIT => {
        GL_CULL_FACE Switch [0] ALL;
        GL_CULL_FACE_MODE Enum [GL_BACK] ALL;
        GL_FRONT_FACE Enum [GL_CCW] ALL;
        GL_POLYGON_MODE Enum [GL_FILL, GL_FILL] DESKTOP;
        GL_POLYGON_SMOOTH Switch [0] DESKTOP;
        GL_POLYGON_OFFSET_FILL Switch [0] ALL;
        GL_POLYGON_OFFSET_LINE Switch [0] DESKTOP;
        GL_POLYGON_OFFSET_POINT Switch [0] DESKTOP;
        GL_POLYGON_OFFSET_FACTOR Float [0] ALL;
        GL_POLYGON_OFFSET_UNITS Float [0] ALL;
        GL_POLYGON_OFFSET_CLAMP Float [0] OFFSET_CLAMP;
        GL_POLYGON_STIPPLE Switch [0] LEGACY;
    }
    Polygons, GL_POLYGON_STIPPLE_BIT => {
        GL_POLYGON_STIPPLE Integer [u32::MAX] LEGACY per Pattern;
    }
    Lines, GL_LINE_BIT => {
        GL_LINE_WIDTH Float [1] ALL;
        GL_LINE_SMOOTH Switch [0] DESKTOP_ES1;
        GL_LINE_STIPPLE Switch [0] LEGACY;
        GL_LINE_STIPPLE_REPEAT Integer [1] LEGACY;
        GL_LINE_STIPPLE_PATTERN Integer [0xffff] LEGACY;
    }
    Points, GL_POINT_BIT => {
        GL_POINT_SIZE Float [1] DESKTOP_ES1;
        GL_POINT_SMOOTH Switch [0] FIXED;
        GL_POINT_SPRITE Switch [0] LEGACY_20;
        GL_POINT_SIZE_MIN Float [0] FIXED;
        GL_POINT_SIZE_MAX Float [] FIXED;
        GL_POINT_DISTANCE_ATTENUATION Float [1, 0, 0] FIXED;
        GL_POINT_FADE_THRESHOLD_SIZE Float [1] DESKTOP_ES1;
        GL_POINT_SPRITE_COORD_ORIGIN Enum [GL_UPPER_LEFT] GL_20;
        GL_COORD_REPLACE Boolean [0] LEGACY_20 per Environment(GL_POINT_SPRITE);
    }
    Points, GL_ENABLE_BIT => {
        GL_PROGRAM_POINT_SIZE Switch [0] GL_20;
    }
    Multisampling, GL_MULTISAMPLE_BIT => {
        GL_MULTISAMPLE Switch [1] DESKTOP_ES1;
        GL_SAMPLE_ALPHA_TO_COVERAGE Switch [0] ALL;
        GL_SAMPLE_ALPHA_TO_ONE Switch [0] DESKTOP_ES1;
        GL_SAMPLE_COVERAGE Switch [0] ALL;
        GL_SAMPLE_COVERAGE_VALUE Fraction [1] ALL;
        GL_SAMPLE_COVERAGE_INVERT Boolean [0] ALL;
        GL_SAMPLE_SHADING Switch [0] SAMPLE_SHADING;
        GL_MIN_SAMPLE_SHADING_VALUE Fraction [0] SAMPLE_SHADING;
    }
    Multisampling, 0 => {
        GL_SAMPLE_MASK Switch [0] SAMPLE_MASK;
        GL_SAMPLE_MASK_VALUE Integer [u32::MAX] SAMPLE_MASK per MaskWord;
    }
    Primitives, client(GL_CLIENT_VERTEX_ARRAY_BIT) => {
        GL_PRIMITIVE_RESTART Switch [0] GL_31;
        GL_PRIMITIVE_RESTART_INDEX Integer [0] GL_31;
        GL_PRIMITIVE_RESTART_FIXED_INDEX Switch [0] FIXED_RESTART;
    }
    Primitives, GL_LIGHTING_BIT => {
        GL_PROVOKING_VERTEX Enum [GL_LAST_VERTEX_CONVENTION] GL_32;
    }
    Primitives, 0 => {
        GL_RASTERIZER_DISCARD Switch [0] GL_ES_30;
        GL_PATCH_VERTICES Integer [3] PATCHES;
        GL_PATCH_DEFAULT_OUTER_LEVEL Float [1, 1, 1, 1] GL_40;
        GL_PATCH_DEFAULT_INNER_LEVEL Float [1, 1] GL_40;
        GL_RENDER_MODE Enum [GL_RENDER] LEGACY;
    }
    AssemblyPrograms, GL_ENABLE_BIT => {
        GL_VERTEX_PROGRAM_ARB Switch [0] VERTEX_PROGRAMS;
        GL_VERTEX_PROGRAM_TWO_SIDE Switch [0] LEGACY_20;
        GL_FRAGMENT_PROGRAM_ARB Switch [0] FRAGMENT_PROGRAMS;
    }
    Hints, GL_HINT_BIT => {
        GL_LINE_SMOOTH_HINT Enum [GL_DONT_CARE] DESKTOP_ES1;
        GL_POLYGON_SMOOTH_HINT Enum [GL_DONT_CARE] DESKTOP;
        GL_TEXTURE_COMPRESSION_HINT Enum [GL_DONT_CARE] DESKTOP;
        GL_FRAGMENT_SHADER_DERIVATIVE_HINT Enum [GL_DONT_CARE] DERIVATIVES;
        GL_PERSPECTIVE_CORRECTION_HINT Enum [GL_DONT_CARE] FIXED;
        GL_POINT_SMOOTH_HINT Enum [GL_DONT_CARE] FIXED;
        GL_FOG_HINT Enum [GL_DONT_CARE] FIXED;
        GL_GENERATE_MIPMAP_HINT Enum [GL_DONT_CARE] FIXED;
    }
    PixelStore, client(GL_CLIENT_PIXEL_STORE_BIT) => {
        GL_UNPACK_ALIGNMENT Integer [4] ALL;
        GL_UNPACK_ROW_LENGTH Integer [0] SUBIMAGES;
        GL_UNPACK_SKIP_PIXELS Integer [0] SUBIMAGES;
        GL_UNPACK_SKIP_ROWS Integer [0] SUBIMAGES;
        GL_UNPACK_IMAGE_HEIGHT Integer [0] SUBIMAGES;
        GL_UNPACK_SKIP_IMAGES Integer [0] SUBIMAGES;
        GL_UNPACK_SWAP_BYTES Boolean [0] DESKTOP;
        GL_UNPACK_LSB_FIRST Boolean [0] DESKTOP;
        GL_UNPACK_COMPRESSED_BLOCK_WIDTH Integer [0] GL_42;
        GL_UNPACK_COMPRESSED_BLOCK_HEIGHT Integer [0] GL_42;
        GL_UNPACK_COMPRESSED_BLOCK_DEPTH Integer [0] GL_42;
        GL_UNPACK_COMPRESSED_BLOCK_SIZE Integer [0] GL_42;
        GL_PACK_ALIGNMENT Integer [4] ALL;
        GL_PACK_ROW_LENGTH Integer [0] SUBIMAGES;
        GL_PACK_SKIP_PIXELS Integer [0] SUBIMAGES;
        GL_PACK_SKIP_ROWS Integer [0] SUBIMAGES;
        GL_PACK_IMAGE_HEIGHT Integer [0] DESKTOP;
        GL_PACK_SKIP_IMAGES Integer [0] DESKTOP;
        GL_PACK_SWAP_BYTES Boolean [0] DESKTOP;
        GL_PACK_LSB_FIRST Boolean [0] DESKTOP;
        GL_PACK_COMPRESSED_BLOCK_WIDTH Integer [0] GL_42;
        GL_PACK_COMPRESSED_BLOCK_HEIGHT Integer [0] GL_42;
        GL_PACK_COMPRESSED_BLOCK_DEPTH Integer [0] GL_42;
        GL_PACK_COMPRESSED_BLOCK_SIZE Integer [0] GL_42;
    }
    PixelTransfer, GL_PIXEL_MODE_BIT => {
        GL_MAP_COLOR Boolean [0] LEGACY;
        GL_MAP_STENCIL Boolean [0] LEGACY;
        GL_INDEX_SHIFT Integer [0] LEGACY;
        GL_INDEX_OFFSET Integer [0] LEGACY;
        GL_RED_SCALE Float [1] LEGACY;
        GL_RED_BIAS Float [0] LEGACY;
        GL_GREEN_SCALE Float [1] LEGACY;
        GL_GREEN_BIAS Float [0] LEGACY;
        GL_BLUE_SCALE Float [1] LEGACY;
        GL_BLUE_BIAS Float [0] LEGACY;
        GL_ALPHA_SCALE Float [1] LEGACY;
        GL_ALPHA_BIAS Float [0] LEGACY;
        GL_DEPTH_SCALE Float [1] LEGACY;
        GL_DEPTH_BIAS Float [0] LEGACY;
        GL_ZOOM_X Float [1] LEGACY;
        GL_ZOOM_Y Float [1] LEGACY;
    }
    PixelTransfer, 0 => {
        GL_PIXEL_MAP_I_TO_I_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_S_TO_S_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_I_TO_R_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_I_TO_G_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_I_TO_B_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_I_TO_A_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_R_TO_R_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_G_TO_G_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_B_TO_B_SIZE Integer [1] LEGACY;
        GL_PIXEL_MAP_A_TO_A_SIZE Integer [1] LEGACY;
    }
    Lighting, GL_LIGHTING_BIT => {
        GL_LIGHTING Switch [0] FIXED;
        GL_SHADE_MODEL Enum [GL_SMOOTH] FIXED;
        GL_COLOR_MATERIAL Switch [0] FIXED;
        GL_COLOR_MATERIAL_FACE Enum [GL_FRONT_AND_BACK] LEGACY;
        GL_COLOR_MATERIAL_PARAMETER Enum [GL_AMBIENT_AND_DIFFUSE] LEGACY;
        GL_LIGHT_MODEL_AMBIENT Color [0.2, 0.2, 0.2, 1] FIXED;
        GL_LIGHT_MODEL_TWO_SIDE Boolean [0] FIXED;
        GL_LIGHT_MODEL_LOCAL_VIEWER Boolean [0] LEGACY;
        GL_LIGHT_MODEL_COLOR_CONTROL Enum [GL_SINGLE_COLOR] LEGACY;
        GL_CLAMP_VERTEX_COLOR Enum [GL_TRUE] COLOR_CLAMP;
        GL_LIGHT0 Switch [0] FIXED;
        GL_LIGHT1 Switch [0] FIXED;
        GL_LIGHT2 Switch [0] FIXED;
        GL_LIGHT3 Switch [0] FIXED;
        GL_LIGHT4 Switch [0] FIXED;
        GL_LIGHT5 Switch [0] FIXED;
        GL_LIGHT6 Switch [0] FIXED;
        GL_LIGHT7 Switch [0] FIXED;
        GL_AMBIENT Color [0, 0, 0, 1] FIXED per Light;
        GL_DIFFUSE Color [0, 0, 0, 1] FIXED per Light;
        GL_SPECULAR Color [0, 0, 0, 1] FIXED per Light;
        GL_POSITION Float [0, 0, 1, 0] FIXED per Light;
        GL_SPOT_DIRECTION Float [0, 0, -1] FIXED per Light;
        GL_SPOT_EXPONENT Float [0] FIXED per Light;
        GL_SPOT_CUTOFF Float [180] FIXED per Light;
        GL_CONSTANT_ATTENUATION Float [1] FIXED per Light;
        GL_LINEAR_ATTENUATION Float [0] FIXED per Light;
        GL_QUADRATIC_ATTENUATION Float [0] FIXED per Light;
    }
    Materials, GL_LIGHTING_BIT => {
        GL_AMBIENT Color [0.2, 0.2, 0.2, 1] FIXED per Material;
        GL_DIFFUSE Color [0.8, 0.8, 0.8, 1] FIXED per Material;
        GL_SPECULAR Color [0, 0, 0, 1] FIXED per Material;
        GL_EMISSION Color [0, 0, 0, 1] FIXED per Material;
        GL_SHININESS Float [0] FIXED per Material;
        GL_COLOR_INDEXES Float [0, 1, 1] LEGACY per Material;
    }
    Fog, GL_FOG_BIT => {
        GL_FOG Switch [0] FIXED;
        GL_FOG_MODE Enum [GL_EXP] FIXED;
        GL_FOG_COLOR FragmentColor [0, 0, 0, 0] FIXED;
        GL_FOG_DENSITY Float [1] FIXED;
        GL_FOG_START Float [0] FIXED;
        GL_FOG_END Float [1] FIXED;
        GL_FOG_INDEX Float [0] LEGACY;
        GL_FOG_COORD_SRC Enum [GL_FRAGMENT_DEPTH] LEGACY_14;
        GL_COLOR_SUM Switch [0] LEGACY_14;
    }
    Texturing, 0 => {
        GL_TEXTURE_CUBE_MAP_SEAMLESS Switch [0] GL_32;
    }
    Texturing, GL_TEXTURE_BIT => {
        GL_TEXTURE_1D Switch [0] LEGACY per Unit;
        GL_TEXTURE_2D Switch [0] FIXED per Unit;
        GL_TEXTURE_3D Switch [0] LEGACY per Unit;
        GL_TEXTURE_CUBE_MAP Switch [0] LEGACY per Unit;
        GL_TEXTURE_RECTANGLE Switch [0] RECTANGLES per Unit;
        GL_TEXTURE_GEN_S Switch [0] LEGACY per Unit;
        GL_TEXTURE_GEN_T Switch [0] LEGACY per Unit;
        GL_TEXTURE_GEN_R Switch [0] LEGACY per Unit;
        GL_TEXTURE_GEN_Q Switch [0] LEGACY per Unit;
        GL_TEXTURE_GEN_MODE Enum [GL_EYE_LINEAR] LEGACY per Coordinate;
        GL_OBJECT_PLANE Float [0, 0, 0, 0] LEGACY per Coordinate;
        GL_EYE_PLANE Float [0, 0, 0, 0] LEGACY per Coordinate;
        GL_TEXTURE_LOD_BIAS Float [0] LEGACY_14 per Environment(GL_TEXTURE_FILTER_CONTROL);
        GL_TEXTURE_ENV_MODE Enum [GL_MODULATE] FIXED per Environment(GL_TEXTURE_ENV);
        GL_TEXTURE_ENV_COLOR FragmentColor [0, 0, 0, 0] FIXED per Environment(GL_TEXTURE_ENV);
        GL_COMBINE_RGB Enum [GL_MODULATE] FIXED per Environment(GL_TEXTURE_ENV);
        GL_COMBINE_ALPHA Enum [GL_MODULATE] FIXED per Environment(GL_TEXTURE_ENV);
        GL_RGB_SCALE Float [1] FIXED per Environment(GL_TEXTURE_ENV);
        GL_ALPHA_SCALE Float [1] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC0_RGB Enum [GL_TEXTURE] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC1_RGB Enum [GL_PREVIOUS] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC2_RGB Enum [GL_CONSTANT] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC0_ALPHA Enum [GL_TEXTURE] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC1_ALPHA Enum [GL_PREVIOUS] FIXED per Environment(GL_TEXTURE_ENV);
        GL_SRC2_ALPHA Enum [GL_CONSTANT] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND0_RGB Enum [GL_SRC_COLOR] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND1_RGB Enum [GL_SRC_COLOR] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND2_RGB Enum [GL_SRC_ALPHA] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND0_ALPHA Enum [GL_SRC_ALPHA] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND1_ALPHA Enum [GL_SRC_ALPHA] FIXED per Environment(GL_TEXTURE_ENV);
        GL_OPERAND2_ALPHA Enum [GL_SRC_ALPHA] FIXED per Environment(GL_TEXTURE_ENV);
    }
    Evaluators, GL_EVAL_BIT => {
        GL_AUTO_NORMAL Switch [0] LEGACY;
        GL_MAP1_GRID_SEGMENTS Integer [1] LEGACY;
        GL_MAP1_GRID_DOMAIN Float [0, 1] LEGACY;
        GL_MAP2_GRID_SEGMENTS Integer [1, 1] LEGACY;
        GL_MAP2_GRID_DOMAIN Float [0, 1, 0, 1] LEGACY;
        GL_MAP1_VERTEX_3 Switch [0] LEGACY;
        GL_MAP1_VERTEX_4 Switch [0] LEGACY;
        GL_MAP1_INDEX Switch [0] LEGACY;
        GL_MAP1_COLOR_4 Switch [0] LEGACY;
        GL_MAP1_NORMAL Switch [0] LEGACY;
        GL_MAP1_TEXTURE_COORD_1 Switch [0] LEGACY;
        GL_MAP1_TEXTURE_COORD_2 Switch [0] LEGACY;
        GL_MAP1_TEXTURE_COORD_3 Switch [0] LEGACY;
        GL_MAP1_TEXTURE_COORD_4 Switch [0] LEGACY;
        GL_MAP2_VERTEX_3 Switch [0] LEGACY;
        GL_MAP2_VERTEX_4 Switch [0] LEGACY;
        GL_MAP2_INDEX Switch [0] LEGACY;
        GL_MAP2_COLOR_4 Switch [0] LEGACY;
        GL_MAP2_NORMAL Switch [0] LEGACY;
        GL_MAP2_TEXTURE_COORD_1 Switch [0] LEGACY;
        GL_MAP2_TEXTURE_COORD_2 Switch [0] LEGACY;
        GL_MAP2_TEXTURE_COORD_3 Switch [0] LEGACY;
        GL_MAP2_TEXTURE_COORD_4 Switch [0] LEGACY;
    }
    Limits, 0 => {
        GL_MAX_TEXTURE_SIZE Integer [] ALL;
        GL_MAX_3D_TEXTURE_SIZE Integer [] SUBIMAGES;
        GL_MAX_CUBE_MAP_TEXTURE_SIZE Integer [] SHADERS;
        GL_MAX_ARRAY_TEXTURE_LAYERS Integer [] GL_ES_30;
        GL_MAX_RENDERBUFFER_SIZE Integer [] GL_ES_30;
        GL_MAX_VIEWPORT_DIMS Integer [] ALL;
        GL_MAX_SAMPLES Integer [] GL_ES_30;
        GL_MAX_DRAW_BUFFERS Integer [] GL_ES_30;
        GL_MAX_COLOR_ATTACHMENTS Integer [] GL_ES_30;
        GL_MAX_VERTEX_ATTRIBS Integer [] SHADERS;
        GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS Integer [] SHADERS;
        GL_MAX_VERTEX_UNIFORM_COMPONENTS Integer [] GL_ES_30;
        GL_MAX_TEXTURE_UNITS Integer [] FIXED;
        GL_MAX_LIGHTS Integer [] FIXED;
    }
};
