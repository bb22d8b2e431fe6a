//! Each behaviour that a program can have replays exactly. A name in a `scenes!` table is a `SCENE` in
//! `fixtures/c/scenes`, and the module around it is named after its file.

use crate::support::Program;

/// Defines a test for each scene, which `$program` turns into a [`Program`].
macro_rules! scenes {
    ($program:expr => $($name:ident),* $(,)?) => {
        checks! { $($name => $program(stringify!($name)),)* }
    };
}

fn headless(name: &str) -> Program {
    Program::scene(name)
}

fn windowed(name: &str) -> Program {
    Program::scene(name).windowed()
}

#[test]
fn every_c_scene_has_a_test() {
    let tests = [include_str!("scenes.rs"), include_str!("capture.rs")].concat();
    let words: Vec<_> = tests.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let (_, listing) = Program::c("scenes").run_natively();
    assert_ne!(listing.stdout, "");
    let untested: Vec<_> = listing.stdout.lines().filter(|scene| !words.contains(scene)).collect();
    assert!(untested.is_empty(), "add these to a table in {}: {untested:?}", file!());
}

mod legacy {
    scenes!(super::headless => immediate_mode, lighting_and_fog, display_lists, display_list_with_arrays_and_binds);
}

mod names {
    scenes!(super::headless => names_never_generated, names_deleted_and_reused);
}

mod client_arrays {
    scenes!(super::headless =>
        conventional_arrays,
        generic_arrays,
        interleaved_arrays,
        indices_in_client_memory,
        indices_in_a_buffer,
        client_arrays_on_gles,
        array_element,
        multi_draws_and_base_vertex,
        primitive_restart,
        array_at_the_end_of_a_page,
    );
}

mod pixel_store {
    scenes!(super::headless =>
        unpack_alignment,
        unpack_row_length_and_skips,
        unpack_3d,
        unpack_bitmaps,
        unpack_buffer,
        unpack_state_popped,
    );
}

mod mapped_buffers {
    use super::headless;

    scenes!(headless => map_plain, map_range, map_named_range, map_explicit_flush);

    macro_rules! persistent_scenes {
        ($program:expr) => {
            scenes!($program =>
                map_persistent_with_flush,
                map_persistent_with_barrier,
                map_coherent,
                map_coherent_unpack_buffer,
                map_written_by_read,
                map_written_by_gpu,
            );
        };
    }

    persistent_scenes!(headless);

    /// The fallback for where the kernel cannot track writes.
    mod tracked_by_comparing {
        fn comparing(name: &str) -> super::super::Program {
            super::headless(name).env("GLREEL_MAP_TRACKING", "compare")
        }

        persistent_scenes!(comparing);
    }
}

mod contexts {
    scenes!(super::headless => shared_contexts, shared_contexts_racing, unshared_contexts);
    scenes!(super::windowed => shared_contexts_in_a_window);
}

mod surfaces {
    scenes!(super::headless => swap_with_framebuffer_bound, never_swaps_but_reads, never_swaps_but_finishes);
    scenes!(super::windowed => window_with_alpha, window_without_alpha, window_grows_and_shrinks);
}

mod processes {
    use super::headless;

    scenes!(headless => plain, forked_child_draws, executed_child_draws, parent_and_child_draw);

    checks! {
        exits_with_seven => headless("exits_with_seven").ends_with(7),
        ends_by_sigint => headless("ends_by_sigint").ends_with(128 + 2),
        ends_by_sigkill => headless("ends_by_sigkill").ends_with(128 + 9),
        ends_by_sigsegv => headless("ends_by_sigsegv").ends_with(128 + 11),
        ends_by_sigterm => headless("ends_by_sigterm").ends_with(128 + 15),
    }
}

/// The programs in `fixtures/src`, which reach GL through glow, glutin and winit.
mod rust {
    use super::Program;

    checks! {
        demo_on_gl => Program::rust("headless-scene").args(["demo", "gl", "2"]),
        demo_on_gles => Program::rust("headless-scene").args(["demo", "gles", "2"]),
        petals_on_gl => Program::rust("headless-scene").args(["petals", "gl", "2"]),
        petals_on_gles => Program::rust("headless-scene").args(["petals", "gles", "2"]),
        resized_glx_window => Program::rust("windowed-scene").args(["petals", "gl", "glx"]).windowed(),
        resized_egl_window => Program::rust("windowed-scene").args(["petals", "gles", "egl"]).windowed(),
    }
}
