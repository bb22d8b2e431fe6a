# The entry points for a fresh Debian or Ubuntu machine. None needs a display or a GPU.

TARGET = $(or $(CARGO_TARGET_DIR),target)
GLREEL = $(TARGET)/release/glreel
DEMO = $(TARGET)/demo

.PHONY: bench demo docs package test test-new-mesa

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

package:
	@scripts/install-packages package
	cargo build --locked --release --package glreel
	scripts/package "$(GLREEL)" "$(TARGET)/package"

# After a change to a command's options or help.
docs:
	cargo build --locked --workspace
	"$(TARGET)/debug/glreel" manual --markdown >docs/commands.md

# BENCH holds the options; see docs/performance.md.
bench:
	@scripts/install-packages test
	cargo build --locked --release --package glreel
	cargo run --locked --release --package glreel-bench -- "$(GLREEL)" $(BENCH)
