// Lays tables out in a map image, and finds them there again. An offset counts bytes from the start
// of the image, and is a multiple of IMAGE_ALIGNMENT.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { IMAGE_ALIGNMENT = 64 }; // a cache line

// An image is written twice: first with no `bytes`, to learn its size, and then into zeroed memory.
struct image_writer {
    char *bytes;
    uint64_t size;
};

// Fills in a part that was appended before.
static inline void image_write_at(struct image_writer *writer, uint64_t offset, const void *data,
                                  size_t size) {
    if (writer->bytes && size)
        memcpy(writer->bytes + offset, data, size);
}

// NULL `data` leaves zeros. Returns the offset.
static inline uint64_t image_append(struct image_writer *writer, const void *data, size_t size) {
    uint64_t offset = (writer->size + IMAGE_ALIGNMENT - 1) / IMAGE_ALIGNMENT * IMAGE_ALIGNMENT;
    if (data)
        image_write_at(writer, offset, data, size);
    writer->size = offset + size;
    return offset;
}

struct image {
    void *bytes;
    size_t size;
};

// NULL unless that many bytes lie there.
static inline void *image_part(struct image image, uint64_t offset, size_t size) {
    bool inside =
        offset % IMAGE_ALIGNMENT == 0 && offset <= image.size && size <= image.size - offset;
    return inside ? (char *)image.bytes + offset : NULL;
}
