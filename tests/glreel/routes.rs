//! Every way that a program can reach GL is captured. The programs are in `fixtures/c/routes`.
//!
//! They draw the same picture, so only the linked ones are also cut.

use std::process::Command;

use crate::support::{Platform, Program, c_fixture, command};

/// A program that opens `platform` for GLX or EGL, and takes GL from `gl`: a library or a `GetProcAddress`.
fn looked_up(api: &str, platform: &str, gl: &str) -> Program {
    let program = Program::c("looked-up").args([api, platform, gl]).never_cut();
    if api == "glx" { program.windowed() } else { program }
}

fn by_full_path(api: &str, platform: &str, gl: &str) -> Program {
    looked_up(api, &full_path(platform), &full_path(gl))
}

fn full_path(library: &str) -> String {
    let cc = Platform::chosen().triplet().map_or("cc".into(), |triplet| format!("{triplet}-gcc"));
    let found = command::run(Command::new(cc).arg(format!("-print-file-name={library}"))).expect_status(0).stdout;
    assert!(found.starts_with('/'), "{library} is not installed");
    found.trim_end().to_owned()
}

fn plugin(name: &str) -> Program {
    Program::c("host").args([c_fixture(&format!("plugins/{name}"))]).never_cut()
}

fn plugin_on_runpath(name: &str) -> Program {
    c_fixture(&format!("plugins/{name}"));
    Program::c("host").args([name]).never_cut()
}

const DEEPBIND: [&str; 1] = ["RTLD_DEEPBIND"];

checks! {
    linked_to_libgl => Program::c("linked-gl").windowed(),
    linked_to_libopengl_and_libglx => Program::c("linked-opengl-glx").windowed(),
    linked_to_libopengl_and_libegl => Program::c("linked-opengl-egl"),
    linked_to_libglesv2 => Program::c("linked-gles2"),
    linked_to_libglesv1_cm => Program::c("linked-gles1").without_marker(),

    variables_named_like_functions_in_a_plugin => plugin("variables.so"),
    variables_named_like_functions_in_a_linked_library => Program::c("needs-variables").never_cut(),

    dlsym_libgl => looked_up("glx", "libGL.so.1", "libGL.so.1"),
    dlsym_libglx_and_libopengl => looked_up("glx", "libGLX.so.0", "libOpenGL.so.0"),
    dlsym_libegl_and_libopengl => looked_up("egl", "libEGL.so.1", "libOpenGL.so.0"),
    dlsym_libegl_and_libglesv2 => looked_up("gles", "libEGL.so.1", "libGLESv2.so.2"),
    dlsym_unversioned_names => looked_up("egl", "libEGL.so", "libGL.so"),
    dlsym_default_scope => looked_up("egl", "libEGL.so.1", "RTLD_DEFAULT:libGL.so.1"),
    dlsym_finds_no_gl_before_it_is_loaded => Program::c("probe"),

    full_path_libgl => by_full_path("glx", "libGL.so.1", "libGL.so.1"),
    full_path_libglx_and_libopengl => by_full_path("glx", "libGLX.so.0", "libOpenGL.so.0"),
    full_path_libegl_and_libopengl => by_full_path("egl", "libEGL.so.1", "libOpenGL.so.0"),
    full_path_libegl_and_libglesv2 => by_full_path("gles", "libEGL.so.1", "libGLESv2.so.2"),

    glx_get_proc_address => looked_up("glx", "libGLX.so.0", "glXGetProcAddress"),
    glx_get_proc_address_arb => looked_up("glx", "libGL.so.1", "glXGetProcAddressARB"),
    egl_get_proc_address => looked_up("egl", "libEGL.so.1", "eglGetProcAddress"),
    egl_get_proc_address_for_gles => looked_up("gles", "libEGL.so.1", "eglGetProcAddress"),

    plain_plugin => plugin("linked.so"),
    plugin_that_renders_from_its_constructor => plugin("constructor.so"),
    plugin_that_uses_dlsym => plugin("looked-up.so"),
    plugin_found_through_runpath => plugin_on_runpath("linked.so"),

    deepbind_plugin => plugin("linked.so").args(DEEPBIND),
    deepbind_plugin_with_no_plt => plugin("no-plt.so").args(DEEPBIND),
    deepbind_plugin_that_renders_from_its_constructor => plugin("constructor.so").args(DEEPBIND),
    deepbind_plugin_that_uses_dlsym => plugin("looked-up.so").args(DEEPBIND),
    deepbind_plugin_found_through_runpath => plugin_on_runpath("linked.so").args(DEEPBIND),

    users_preload_wraps_libc => Program::c("needs-preload").env("LD_PRELOAD", c_fixture("preload-libc.so")),
    users_preload_wraps_gl => Program::c("linked-opengl-egl").env("LD_PRELOAD", c_fixture("preload-gl.so")),
}
