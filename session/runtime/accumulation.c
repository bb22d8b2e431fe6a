/* The accumulation buffer, which pbuffers lack. It has 16 signed bits a channel and truncates, as Mesa's does. */

#include <math.h>

#include "internal.h"

#define ONE ((float)INT16_MAX)

static float to_linear(float value) {
    return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

static float to_srgb(float value) {
    return value <= 0.0031308f ? value * 12.92f : 1.055f * powf(value, 1 / 2.4f) - 0.055f;
}

/* Gives the surface whose buffer is in use, and the left, bottom, right and top of the part that may change. */
static struct surface *prepare(int box[4]) {
    struct surface *surface = current.surfaces[DRAW];
    if (!surface || !surface->format.accumulation || get_integer(GL_DRAW_FRAMEBUFFER_BINDING)) return NULL;
    if (!surface->accumulation) surface->accumulation = allocate(4 * sizeof(int16_t) * surface->width * surface->height);
    GLint scissor[4] = {0, 0, surface->width, surface->height};
    if (gl.IsEnabled(GL_SCISSOR_TEST)) gl.GetIntegerv(GL_SCISSOR_BOX, scissor);
    box[0] = MAX(scissor[0], 0);
    box[1] = MAX(scissor[1], 0);
    box[2] = MIN((long long)scissor[0] + scissor[2], surface->width);
    box[3] = MIN((long long)scissor[1] + scissor[3], surface->height);
    return surface;
}

void clear_accumulation(void) {
    int box[4];
    GLfloat color[4] = {0};
    struct surface *surface = prepare(box);
    if (!surface) return;
    gl.GetFloatv(GL_ACCUM_CLEAR_VALUE, color);
    for (int y = box[1]; y < box[3]; y++)
        for (int x = 4 * box[0]; x < 4 * box[2]; x++)
            surface->accumulation[(size_t)4 * y * surface->width + x] = ((int)(65535.0f * color[x % 4]) - 1) / 2;
}

void accumulate(unsigned operation, float factor) {
    int box[4];
    GLfloat mask[4] = {0};
    struct surface *surface = prepare(box);
    if (!surface) return;
    gl.GetFloatv(GL_COLOR_WRITEMASK, mask);
    /* Mesa accumulates linear colour on any 8-bit window, as if it were sRGB. */
    bool srgb = exported->on_mesa && surface->format.red == 8;
    enum side side = current.sides[operation == GL_RETURN ? DRAW : READ];
    unsigned char *colors = read_side(surface, side);
    for (int y = box[1]; y < box[3]; y++) {
        for (int x = 4 * box[0]; x < 4 * box[2]; x++) {
            size_t at = (size_t)4 * y * surface->width + x;
            int16_t *value = &surface->accumulation[at];
            bool is_encoded = srgb && x % 4 < 3;
            if (operation == GL_ADD) {
                *value += (int)(factor * ONE);
            } else if (operation == GL_MULT) {
                *value = (int)(*value * factor);
            } else if (operation != GL_RETURN) {
                float color = colors[at] * (1.0f / 255);
                *value = (operation == GL_LOAD ? 0 : *value) + (int)((is_encoded ? to_linear(color) : color) * (factor * ONE));
            } else if (mask[x % 4]) {
                float color = fminf(fmaxf(*value * (factor / ONE), 0), 1);
                colors[at] = rintf((is_encoded ? to_srgb(color) : color) * 255);
            }
        }
    }
    if (operation == GL_RETURN) {
        use_private_context(surface, side, surface, side);
        gl.WindowPos2i(0, 0);
        gl.DrawPixels(surface->width, surface->height, GL_RGBA, GL_UNSIGNED_BYTE, colors);
        rebind();
    }
    free(colors);
}
