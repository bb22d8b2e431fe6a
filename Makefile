# The entry points for a fresh Debian or Ubuntu machine. None needs a display or a GPU.

TARGET = $(or $(CARGO_TARGET_DIR),target)
GLREEL = $(TARGET)/release/glreel
DEMO = $(TARGET)/demo
ARM = aarch64-unknown-linux-gnu
WINDOWS = x86_64-pc-windows-gnu

.PHONY: bench bench-windows demo docs package test test-arm test-linux32 test-new-mesa test-stress test-windows test-windows32

demo:
	@scripts/install-packages demo
	cargo build --locked --release --package glreel
	cargo build --locked --release --package glreel-fixtures --no-default-features
	@rm -rf "$(DEMO)" && mkdir -p "$(DEMO)"
	"$(GLREEL)" capture -o "$(DEMO)/demo.reel" -- "$(TARGET)/release/headless-scene" demo gl 8
	"$(GLREEL)" replay "$(DEMO)/demo.reel" --out "$(DEMO)/frames"
	"$(GLREEL)" dump "$(DEMO)/demo.reel" --frame 7 --out "$(DEMO)/resources"
	@echo
	@echo "The replayed frames:        $(DEMO)/frames/frame-*.png"
	@echo "Textures and renderbuffers: $(DEMO)/resources/ (open index.html)"

test:
	@scripts/install-packages test
	cargo test --locked --workspace

# The tests on a second, recent Mesa, which is installed with micromamba.
test-new-mesa:
	@scripts/install-packages test
	@scripts/install-new-mesa "$(TARGET)/new-mesa"
	GLREEL_TEST_NEW_MESA="$$(realpath "$(TARGET)/new-mesa/vendor.json")" \
		cargo test --locked --workspace --test glreel -- --ignored new_mesa

# Capture under heavy loads, and killed at many moments. GLREEL_TEST_SEED chooses other moments.
test-stress:
	@scripts/install-packages test
	cargo test --locked --workspace --test glreel -- --ignored stress::

# The fixtures on another platform. `scripts/install-platform` says what each needs.
ON_PLATFORM = GLREEL_TEST_CUTS=2 GLREEL_TEST_PLATFORM=$(@:test-%=%) cargo test --locked --workspace --test glreel --
# These need programs or libraries that are built only for this machine, or the very driver that replays. The last
# leaves Xlib a dangling pointer, which only x86-64 survives.
OWN_ONLY = scenes::rust:: wayland bindless:: binary_from_an_earlier_run binary_of_spirv x_error_handler_jumps_out
# qemu runs no ARM program that another starts, and takes no seccomp filter.
NOT_EMULATED = executed_child sandboxes::
ON_WINDOWS = windows:: $(addprefix scenes::,client_arrays direct_state_access gpu_driven invalid_calls legacy lists \
	mapped_buffers names pixel_store surfaces window_buffers)
# These need EGL or GLX, or fail even with no capture: Wine cannot read into a mapping, and
# MinGW's 32-bit delayed imports crash.
NOT_ON_WINDOWS = scenes::windows:: gles never_swaps srgb_pbuffer wayland x_font list_shared_between_contexts \
	map_written_by_read $(if $(findstring 32,$@),imported_with_a_delay)

test-linux32:
	@scripts/install-packages test
	@scripts/install-platform linux32
	$(ON_PLATFORM) scenes:: routes:: $(OWN_ONLY:%=--skip %)

test-arm:
	@scripts/install-packages test
	@scripts/install-platform arm
	cargo build --locked --package glreel --target $(ARM)
	GLREEL_TEST_BINARY=$(abspath $(TARGET))/$(ARM)/debug/glreel \
		$(ON_PLATFORM) scenes:: routes:: $(OWN_ONLY:%=--skip %) $(NOT_EMULATED:%=--skip %)

# ON_WINDOWS can name fewer tests. Their windows would overlap, so they run one at a time.
test-windows test-windows32:
	@scripts/install-packages test
	@scripts/install-platform windows
	cargo build --locked --package glreel --target $(WINDOWS)
	GLREEL_TEST_BINARY=$(abspath $(TARGET))/$(WINDOWS)/debug/glreel.exe scripts/with-wine "$(TARGET)/wine" \
		env $(ON_PLATFORM) --include-ignored --test-threads=1 $(ON_WINDOWS) $(NOT_ON_WINDOWS:%=--skip %)

package:
	@scripts/install-packages package
	@scripts/install-platform targets
	cargo build --locked --release --package glreel
	cargo build --locked --release --package glreel --target $(ARM)
	cargo build --locked --release --package glreel --target $(WINDOWS)
	scripts/package "$(TARGET)/package" "$(GLREEL)" \
		"$(TARGET)/$(ARM)/release/glreel" "$(TARGET)/$(WINDOWS)/release/glreel.exe"

# After a change to a command's options or help.
docs:
	cargo build --locked --workspace
	"$(TARGET)/debug/glreel" manual --markdown >docs/commands.md

# BENCH holds the options; see docs/performance.md.
bench:
	@scripts/install-packages test
	cargo build --locked --release --package glreel
	cargo run --locked --release --package glreel-bench -- "$(GLREEL)" $(BENCH)

bench-windows:
	@scripts/install-platform windows
	cargo build --locked --release --package glreel --target $(WINDOWS)
	scripts/with-wine "$(TARGET)/wine" cargo run --locked --release --package glreel-bench -- \
		"$(TARGET)/$(WINDOWS)/release/glreel.exe" $(or $(BENCH),--frames 1000 calls)
