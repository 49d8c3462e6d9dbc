// Sets of tiles in the route search's window, a bit for each, handled four rows at a time. The
// compiler turns these vectors into AVX2, SSE2 or NEON.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/bits.h"

enum {
    WINDOW_SIDE = 128,
    STRIP_ROWS = 4,
    // The window overlaps 17 rows of zones. A margin of such rows spares all tests for its edges.
    WINDOW_MARGIN = 16,
    WINDOW_ROWS = WINDOW_MARGIN + WINDOW_SIDE + 16,
};

typedef uint64_t lanes __attribute__((vector_size(8 * STRIP_ROWS), aligned(8), may_alias));

// Four rows, from south to north. Bit 0 of `west` is the window's first column.
struct strip {
    lanes west, east;
};

struct plane {
    _Alignas(32) uint64_t west[WINDOW_ROWS];
    uint64_t east[WINDOW_ROWS];
};

ALWAYS_INLINE struct strip plane_read(const struct plane *plane, int row) {
    return (struct strip){*(const lanes *)&plane->west[row], *(const lanes *)&plane->east[row]};
}

ALWAYS_INLINE void plane_write(struct plane *plane, int row, struct strip strip) {
    *(lanes *)&plane->west[row] = strip.west;
    *(lanes *)&plane->east[row] = strip.east;
}

ALWAYS_INLINE bool plane_has(const struct plane *plane, int column, int row) {
    return (column < 64 ? plane->west : plane->east)[row] >> (column & 63) & 1;
}

ALWAYS_INLINE void plane_add(struct plane *plane, int column, int row) {
    (column < 64 ? plane->west : plane->east)[row] |= UINT64_C(1) << (column & 63);
}

ALWAYS_INLINE struct strip strip_and(struct strip a, struct strip b) {
    return (struct strip){a.west & b.west, a.east & b.east};
}

ALWAYS_INLINE struct strip strip_or(struct strip a, struct strip b) {
    return (struct strip){a.west | b.west, a.east | b.east};
}

ALWAYS_INLINE struct strip strip_minus(struct strip a, struct strip b) {
    return (struct strip){a.west & ~b.west, a.east & ~b.east};
}

ALWAYS_INLINE void plane_insert(struct plane *plane, int row, struct strip strip) {
    plane_write(plane, row, strip_or(plane_read(plane, row), strip));
}

ALWAYS_INLINE void plane_remove(struct plane *plane, int row, struct strip strip) {
    plane_write(plane, row, strip_minus(plane_read(plane, row), strip));
}

ALWAYS_INLINE bool strip_has_any(struct strip strip) {
    lanes both = strip.west | strip.east;
    both |= __builtin_shufflevector(both, both, 2, 3, 0, 1);
    return both[0] | both[1];
}

// Each column gets the bit of the one `dx` east of it, or 0 from outside. `dx` is -1 to 127.
ALWAYS_INLINE struct strip strip_shifted(struct strip strip, int dx) {
    if (dx < 0)
        return (struct strip){strip.west << 1, strip.east << 1 | strip.west >> 63};
    if (dx >= 64)
        return (struct strip){.west = strip.east >> (dx - 64)};
    if (dx > 0)
        return (struct strip){strip.west >> dx | strip.east << (64 - dx), strip.east >> dx};
    return strip;
}
