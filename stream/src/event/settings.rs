//! The variables that change what a driver draws or offers. None of them names a path or a library.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The only variables that are recorded, and the only ones that a file can set.
const NAMES: &[&str] = &[
    // Mesa.
    "GALLIVM_PERF",
    "LP_PERF",
    "MESA_EXTENSION_MAX_YEAR",
    "MESA_EXTENSION_OVERRIDE",
    "MESA_GLES_VERSION_OVERRIDE",
    "MESA_GLSL_VERSION_OVERRIDE",
    "MESA_GL_VERSION_OVERRIDE",
    // Mesa's driconf options, each of which a variable of its name overrides.
    "allow_compressed_fallback",
    "allow_draw_out_of_order",
    "allow_extra_pp_tokens",
    "allow_glsl_120_subset_in_110",
    "allow_glsl_builtin_const_expression",
    "allow_glsl_builtin_variable_redeclaration",
    "allow_glsl_compat_shaders",
    "allow_glsl_cross_stage_interpolation_mismatch",
    "allow_glsl_embedded_structure_declarations",
    "allow_glsl_extension_directive_midshader",
    "allow_glsl_relaxed_es",
    "allow_higher_compat_version",
    "allow_multisampled_copyteximage",
    "allow_vertex_texture_bias",
    "disable_arb_gpu_shader5",
    "disable_blend_func_extended",
    "disable_glsl_line_continuations",
    "disable_uniform_array_resize",
    "do_dce_before_clip_cull_analysis",
    "dual_color_blend_by_location",
    "force_compat_profile",
    "force_compat_shaders",
    "force_explicit_uniform_loc_zero",
    "force_gl_depth_component_type_int",
    "force_gl_map_buffer_synchronized",
    "force_glsl_abs_sqrt",
    "force_glsl_extensions_warn",
    "force_glsl_version",
    "force_integer_tex_nearest",
    "glsl_correct_derivatives_after_discard",
    "glsl_ignore_write_to_readonly_var",
    "glsl_zero_init",
    "ignore_discard_framebuffer",
    "ignore_map_unsynchronized",
    "limit_trig_input_range",
    "lower_depth_range_rate",
    "mesa_extension_override",
    "precise_trig",
    "radeonsi_clamp_div_by_zero",
    "radeonsi_force_use_fma32",
    "radeonsi_no_infinite_interp",
    "transcode_astc",
    "transcode_etc",
    "vertex_program_default_out",
    "vs_position_always_invariant",
    "vs_position_always_precise",
    // NVIDIA.
    "__GL_ALLOW_FXAA_USAGE",
    "__GL_ConformantBlitFramebufferScissor",
    "__GL_ExtensionStringVersion",
    "__GL_FSAA_MODE",
    "__GL_IGNORE_GLSL_EXT_REQS",
    "__GL_LOG_MAX_ANISO",
];

/// A value must be able to list all the extensions that a driver has.
const MAX_VALUE_BYTES: usize = 32 << 10;

/// Values by the names of their variables. Those from a file can be anything, until [`Self::is_allowed`] passes them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriverSettings(pub BTreeMap<String, String>);

impl DriverSettings {
    /// The settings that are in force in this process.
    pub fn from_environment() -> Self {
        let values = NAMES.iter().filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)));
        Self(values.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// Whether the variable is listed, and the value is only words and numbers.
    pub fn is_allowed(name: &str, value: &str) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_+-., ".contains(&byte);
        NAMES.contains(&name) && value.len() <= MAX_VALUE_BYTES && value.bytes().all(is_plain)
    }

    /// Whether no variable is set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
