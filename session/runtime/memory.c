/* The data files, and the memory that calls read and write. */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

/* Each window of captured addresses has a region that is long enough for any array that starts in it. A region is
 * only reserved, so it costs just the pages that are written. */
#define WINDOW ((uint64_t)256 << 20)
#define REGION ((uint64_t)1 << 30)

static struct region {
    struct region *next;
    uint64_t start;
    unsigned char *bytes;
} *regions;

const unsigned char *data;
const char *loaded_text;
int loaded_length;

static int open_file(const char *path, size_t *size) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        fail("cannot read %s: %s; run the program in the folder of its Makefile", path, strerror(errno));
    *size = status.st_size;
    return file;
}

void load_data(void) {
    size_t size;
    int file = open_file("data.bin", &size);
    if (size != exported->data_size) fail("data.bin has %zu bytes, and was exported with %zu", size, exported->data_size);
    data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED) fail("cannot map data.bin: %s", strerror(errno));
    close(file);
}

void load_text(const char *path) {
    static char *text;
    size_t size;
    int file = open_file(path, &size);
    free(text);
    loaded_text = text = allocate(size + 1);
    loaded_length = size;
    if (read(file, text, size) != (ssize_t)size) fail("cannot read all of %s", path);
    close(file);
}

void *scratch(size_t size) {
    static void *memory;
    static size_t capacity;
    if (size > capacity || !memory) {
        free(memory);
        memory = allocate(capacity = size);
    }
    return memory;
}

static void *reserve(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fail("cannot reserve %zu bytes of address space: %s", size, strerror(errno));
    return memory;
}

void *client_memory(uint64_t address) {
    uint64_t start = address / WINDOW * WINDOW;
    struct region *region = regions;
    while (region && region->start != start) region = region->next;
    if (!region) {
        region = allocate(sizeof *region);
        *region = (struct region){regions, start, reserve(REGION)};
        regions = region;
    }
    return region->bytes + address % WINDOW;
}

void write_client_memory(uint64_t address, const void *bytes, size_t size) {
    for (const struct region *region = regions; region; region = region->next) {
        uint64_t from = MAX(address, region->start), to = MIN(address + size, region->start + REGION);
        if (from < to) memcpy(region->bytes + (from - region->start), (const char *)bytes + (from - address), to - from);
    }
}

void forget_client_memory(void) {
    while (regions) {
        struct region *next = regions->next;
        munmap(regions->bytes, REGION);
        free(regions);
        regions = next;
    }
}

void write_mapping(void *mapping, size_t offset, const void *bytes, size_t size) {
    if (mapping) memcpy((char *)mapping + offset, bytes, size);
    else warn_that("a buffer that was mapped in the capture could not be mapped");
}

/* With GL_AMD_pinned_memory the copy becomes the buffer, so it is never freed. */
void *pinned_copy(const void *bytes, size_t size) {
    return memcpy(reserve(size), bytes, size);
}

float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
