//! Each behaviour that a program can have replays exactly. A name in a `scenes!` table is a `SCENE` in
//! `fixtures/c/scenes`, and the module around it is named after its file.

use crate::support::Program;

mod bindless;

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
    let tests = [
        include_str!("scenes.rs"),
        include_str!("scenes/bindless.rs"),
        include_str!("capture.rs"),
        include_str!("drivers.rs"),
        include_str!("drivers/settings.rs"),
        include_str!("capture_frames.rs"),
        include_str!("escapes.rs"),
        include_str!("offscreen.rs"),
        include_str!("verify.rs"),
        include_str!("failing/capture.rs"),
        include_str!("failing/stress.rs"),
    ]
    .concat();
    let words: Vec<_> = tests.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let (_, listing) = Program::c("scenes").run_natively();
    assert_ne!(listing.stdout, "");
    let untested: Vec<_> = listing.stdout.lines().filter(|scene| !words.contains(scene)).collect();
    assert!(untested.is_empty(), "add these to a table in {}: {untested:?}", file!());
}

mod legacy {
    scenes!(super::headless => immediate_mode, lighting_and_fog, display_lists, display_list_with_arrays_and_binds);
    scenes!(super::headless => assembly_programs, evaluators, selection_and_feedback);
}

mod lists {
    scenes!(super::headless =>
        lists_outlive_their_textures,
        list_executes_as_it_compiles,
        list_uploads_to_a_named_texture,
        list_names_objects_to_come,
    );
    scenes!(super::windowed => list_shared_between_contexts);
}

mod snapshots {
    scenes!(super::headless =>
        deleted_buffers_still_drawn,
        deleted_renderbuffer_still_drawn_to,
        texture_deleted_by_another_context,
        map_open_across_frames,
        uniforms_outlast_errors_and_a_failed_link,
        context_on_an_idle_thread,
    );

    checks! {
        context_on_a_busy_thread => super::headless("context_on_a_busy_thread").without_marker(),
        counts_open_across_frames => super::headless("counts_open_across_frames").without_marker(),
    }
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
        base_instance_and_uneven_divisors,
        unused_array_that_dangles,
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
        pack_buffer,
        compressed_blocks,
    );
}

mod mapped_buffers {
    use super::headless;

    scenes!(headless => map_plain, map_range, map_named_range, map_explicit_flush, pinned_memory);
    scenes!(headless => many_small_maps);

    macro_rules! persistent_scenes {
        ($program:expr) => {
            scenes!($program =>
                map_persistent_with_flush,
                map_persistent_with_barrier,
                map_coherent,
                map_coherent_unpack_buffer,
                map_written_by_read,
                map_written_by_gpu,
                ring_with_an_index_buffer,
                ring_with_indices_and_parameters_in_another,
                ring_with_conventional_arrays,
                ring_read_by_shaders,
                ring_for_staging,
                counter_that_the_program_resets,
            );
        };
    }

    persistent_scenes!(headless);

    /// The program still writes to its shadow, which has to reach the driver.
    #[test]
    fn a_ring_still_draws_once_recording_has_stopped() {
        let (program, drawn) = (headless("ring_with_an_index_buffer"), crate::support::new_folder());
        let (truth, _) = program.run_natively();
        program.env("FIXTURE_TRUTH", drawn.path()).capture_with(&["--frames", "0", "--frame-end", "swap"]);
        let last = |folder: &std::path::Path| std::fs::read(folder.join("frame-000002.ppm")).unwrap();
        assert!(last(truth.path()) == last(drawn.path()));
    }

    /// The fallback for where the kernel cannot track writes.
    mod tracked_by_comparing {
        fn comparing(name: &str) -> super::super::Program {
            super::headless(name).env("GLREEL_MAP_TRACKING", "compare").never_cut()
        }

        persistent_scenes!(comparing);
    }
}

mod contexts {
    scenes!(super::headless => shared_contexts, shared_contexts_racing, unshared_contexts);
    scenes!(super::windowed => shared_contexts_in_a_window);
}

mod painters {
    scenes!(super::headless => painters_read_the_same_objects, painters_in_conflict);

    checks! {
        painters_with_surfaces_of_their_own => super::headless("painters_with_surfaces_of_their_own").without_marker(),
    }
}

mod surfaces {
    scenes!(super::headless => swap_with_framebuffer_bound);
    scenes!(super::windowed => window_with_alpha, window_without_alpha, window_grows_and_shrinks);
    scenes!(super::windowed => multisampled_window, srgb_window);
    scenes!(super::headless => srgb_pbuffer);

    checks! {
        never_swaps_but_reads => super::headless("never_swaps_but_reads").without_marker(),
        wayland_window => super::Program::c("wayland").on_wayland(),
    }

    /// The scene neither presents nor reads, so it has no digest.
    #[test]
    fn never_swaps_but_finishes() {
        crate::support::check_pictures(&super::headless("never_swaps_but_finishes").without_marker());
    }
}

mod windows {
    use crate::support::command::{glreel, run};

    /// These take their truth from the screen.
    fn windowed(name: &str) -> super::Program {
        super::windowed(name).without_marker()
    }

    scenes!(windowed =>
        display_reopened,
        windows_come_and_go,
        resize_between_passes,
        resize_that_the_driver_follows_late,
        egl_resize_that_the_driver_follows_late,
        parts_of_the_back_buffer_shown,
        front_frames_between_swaps,
        back_copied_to_front,
        overlay_before_each_swap,
        pixmap_bound_under_pixel_transfer,
    );

    checks! {
        one_front_frame_and_a_kill => windowed("one_front_frame_and_a_kill").ends_with(128 + 9),
    }

    #[test]
    fn closed_windows_are_not_kept() {
        let (capture, _) = windowed("windows_come_and_go").capture();
        let calls = run(glreel("calls").arg(capture.path()).arg("--verbose")).expect_status(0).stdout;
        let count = |event| calls.matches(event).count();
        assert_eq!([count("// surface-created"), count("// surface-destroyed")], [40, 39], "{calls}");
    }
}

mod callbacks {
    scenes!(super::headless => callback_jumps_out, callback_throws, callback_calls_gl);
    scenes!(super::windowed => x_error_handler_jumps_out);
}

mod sandboxes {
    fn uncut(name: &str) -> super::Program {
        super::headless(name).never_cut()
    }

    scenes!(uncut => sandbox_before_the_context, sandbox_after_the_context, sandbox_after_the_map);
    scenes!(uncut => sandbox_from_a_launcher, second_thread_after_many_calls, second_thread_in_a_sandbox);
}

mod window_buffers {
    scenes!(super::windowed =>
        front_buffer_drawn,
        front_and_back_share_depth,
        front_and_back_at_once,
        front_buffer_in_lists,
        front_buffer_by_name,
        one_buffer_cleared_in_a_list,
        accumulation_buffer,
        x_font,
    );

    checks! {
        accumulation_in_lists => super::windowed("accumulation_in_lists").without_marker(),
    }

    #[test]
    fn front_buffer_read_after_a_swap() {
        crate::support::check_pictures(&super::windowed("front_buffer_read_after_a_swap"));
    }
}

mod images {
    scenes!(super::headless => image_of_a_texture, image_of_a_renderbuffer, image_from_outside_that_changes);

    #[test]
    fn a_stream_is_a_gap() {
        let streams = crate::support::c_fixture("shims/streams.so");
        let (capture, captured) = super::headless("stream_consumer").env("FIXTURE_STREAMS", streams).capture();
        let replayed = crate::support::command::run(crate::support::glreel("replay").arg(capture.path()));
        for told in [captured.stderr, replayed.expect_status(1).stderr] {
            assert!(told.contains("eglStreamConsumerGLTextureExternalKHR") && told.contains("EGLStream"), "{told}");
        }
    }

    #[test]
    fn pbuffer_as_a_texture() {
        crate::support::check_pictures(&super::headless("pbuffer_as_a_texture"));
    }
}

mod direct_state_access {
    scenes!(super::headless => arb_direct_state_access, ext_direct_state_access);
}

mod gpu_driven {
    scenes!(super::headless => compute_and_indirect_draws, transform_feedback, query_into_a_buffer);
}

mod programs {
    use super::headless;
    use crate::support::command::run;
    use crate::support::{check, glreel, new_folder};

    scenes!(headless => subroutines_in_separate_programs);

    /// Mesa has no binary format unless it can keep a shader cache.
    fn cached(name: &str, folder: &std::path::Path) -> super::Program {
        headless(name).env("MESA_SHADER_CACHE_DIR", folder).env("MESA_SHADER_CACHE_DISABLE", "false")
    }

    #[test]
    fn binary_from_this_run() {
        let folder = new_folder();
        check(&cached("binary_from_this_run", folder.path()));
    }

    #[test]
    fn binary_with_includes() {
        let folder = new_folder();
        check(&cached("binary_with_includes", folder.path()));
    }

    #[test]
    fn binary_of_spirv() {
        let folder = new_folder();
        let (capture, _) = cached("binary_of_spirv", folder.path()).capture_with(&["--digests"]);
        // With no cache, the recorded binary cannot stand in for the SPIR-V.
        let mut replay = glreel("replay");
        run(replay.arg(capture.path()).arg("--verify").env("MESA_SHADER_CACHE_DISABLE", "true")).expect_status(0);
    }

    #[test]
    fn binary_from_an_earlier_run() {
        let folder = new_folder();
        let program = cached("binary_from_an_earlier_run", folder.path());
        let program = program.env("FIXTURE_BINARY", folder.path().join("program.bin"));
        assert_eq!(program.run_natively().1.stdout, "compiled\n");
        assert_eq!(program.run_natively().1.stdout, "loaded\n");
        check(&program);
        // Mesa has no binaries on softpipe, which keeps no shader cache.
        let (capture, _) = program.capture();
        let elsewhere = run(glreel("replay").arg(capture.path()).env("GALLIUM_DRIVER", "softpipe")).stderr;
        assert!(elsewhere.contains("this driver takes no program binaries"), "{elsewhere}");
    }
}

mod invalid_calls {
    scenes!(super::headless =>
        invalid_calls_with_wild_pointers,
        empty_calls_with_wild_pointers,
        errors_left_pending,
        errors_between_begin_and_end,
    );

    checks! {
        // Mesa draws the same split primitive differently in each frame, by what it has compiled before.
        list_that_begins_a_primitive => super::headless("list_that_begins_a_primitive").never_cut(),
    }
}

mod transparency {
    scenes!(super::headless => own_fault_handler, errno_and_dlerror, next_symbol, fork_between_frames);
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
