/* What the exported calls need besides OpenGL: a window system, their data, and checks. */

#ifndef RUNTIME_H
#define RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == 8, "the calls pass sizes and offsets in 64 bits");

/* The exported main.c describes its capture with this. */
struct command {
    const char *name;
    void *pointer;
};
struct setting {
    const char *name, *value;
};
struct step {
    const char *name;
    void (*run)(void);
};
struct capture {
    /* Each array ends with an entry that has no name. */
    const struct command *commands;
    const struct setting *settings;
    const struct step *steps;
    size_t data_size;
    unsigned long problems;
    bool on_software, on_mesa, uses_front_buffer;
};
int replay(const struct capture *capture, int argc, char **argv);

/* Contexts and surfaces keep the numbers that they had in the capture, and 0 is none. */
enum profile { COMPATIBILITY, CORE, GLES };
struct request {
    enum profile profile;
    int major, minor;
    bool forward_compatible, robust;
};
struct format {
    int red, green, blue, alpha, depth, stencil, accumulation, samples;
    bool floating, srgb, double_buffered;
};
enum side { BACK, FRONT };
void create_context(unsigned context, unsigned share, struct request request);
void destroy_context(unsigned context);
void create_surface(unsigned surface, int width, int height, struct format format);
void resize_surface(unsigned surface, int width, int height);
void destroy_surface(unsigned surface);
void make_current(unsigned context, unsigned draw, unsigned read);
void destroy_everything(void);
void swap_buffers(unsigned surface);
void swap_region(unsigned surface, int x, int y, int width, int height);
void bind_surface_as_texture(unsigned surface, bool alpha);
void *create_image(unsigned context, unsigned target, unsigned name, int level, int layer);
void destroy_image(void *image);
/* True while a primitive or a display list is open, when the runtime must make no call in the context. */
extern bool context_is_busy;

/* These write the picture of a frame. */
void save_surface(uint64_t frame, unsigned surface, enum side side);
void save_draw_framebuffer(uint64_t frame);
void save_read_framebuffer(uint64_t frame);

/* A pbuffer has one colour buffer and no accumulation buffer, so these stand in for those of a window. */
unsigned window_buffer(unsigned buffer);
void select_sides(void);
void select_sides_for_primitive(void);
int first_side(bool uses_binding);
int next_side(int remaining);
#define ON_SELECTED_SIDES for (int sides = first_side(true); sides; sides = next_side(sides))
#define ON_WINDOW_SIDES for (int sides = first_side(false); sides; sides = next_side(sides))
void begin_window_clear(void);
void end_window_clear(void);
void clear_accumulation(void);
void accumulate(unsigned operation, float factor);

/* The bytes of data.bin. */
extern const unsigned char *data;
/* The file that load_text read last. */
extern const char *loaded_text;
extern int loaded_length;
void load_text(const char *path);
/* Room for what a call returns, which lasts until the next use. */
void *scratch(size_t size);
/* A mirror of the captured program's memory, by that program's addresses. */
void *client_memory(uint64_t address);
void write_client_memory(uint64_t address, const void *bytes, size_t size);
void write_mapping(void *mapping, size_t offset, const void *bytes, size_t size);
void *pinned_copy(const void *bytes, size_t size);
float float_of_bits(uint32_t bits);
double double_of_bits(uint64_t bits);

/* Pixels are stored with no gaps, so these set the pixel-store state aside for one call. */
enum direction { PACK, UNPACK };
void begin_tight_pixels(enum direction direction);
void end_tight_pixels(enum direction direction);

/* Where the captured linker put an attribute or a fragment output. */
enum role { ATTRIBUTE, OUTPUT };
struct placement {
    enum role role;
    const char *name;
    int location;
};
void check_link(unsigned program, const struct placement *placements);
int locate(unsigned program, unsigned interface, const char *name);
void expect_location(unsigned program, unsigned interface, const char *name, int captured);
void expect_handle(uint64_t handle, uint64_t captured);

void wait_for_gpu(void);
void wait_for_fence(void *fence);
void check_errors(void);
/* Takes the error of a call that also raised one in the capture. */
void forget_error(void);

#endif
