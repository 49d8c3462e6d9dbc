// 64x64 positions as one kind of unit sees them: where it can stand, where costs change, and
// which positions hang together. Plain data, stored as it is in map images.
#pragma once

#include "common/base/bits.h"
#include "common/grid/grid.h"
#include "common/grid/profile.h"

// The part of a profile that chunks depend on. Profiles that differ only in their prices share it.
struct lens {
    uint32_t size, explosives;
    uint8_t grounds[MAX_TERRAINS]; // 0 is impassable; terrains that cost the same are one ground
};

// The chunk's rows, or its columns, a word each.
struct plane {
    uint64_t open[1 + CHUNK_SIDE + 1]; // with the line before and the line after the chunk
    uint64_t mixed[CHUNK_SIDE];        // open, and a neighbour may cost something else
};

struct chunk {
    struct plane rows, columns;
    uint16_t first_run[CHUNK_SIDE]; // by row: an index in `labels`
    uint16_t run_count, label_count;
    uint32_t linked_count; // labels below this lead into a neighbouring chunk
    uint16_t labels[];     // for each run of open positions, row by row: its part of the chunk
};

enum { MAX_CHUNK_RUNS = CHUNK_SIDE * CHUNK_SIDE / 2 };

// Room for any chunk.
union chunk_buffer {
    struct chunk chunk;
    uint8_t bytes[sizeof(struct chunk) + MAX_CHUNK_RUNS * sizeof(uint16_t)];
};

enum { CHUNK_WORK = 200 }; // of chunk_build()

// Whether search may skip symmetric routes: with 8 moves, and every diagonal step at least as dear
// as one straight step and cheaper than two.
bool rules_can_jump(const struct rules *rules);

void lens_init(struct lens *lens, const struct rules *rules);

// The positions whose chunks depend on these tiles.
static inline struct rect lens_reach(const struct lens *lens, struct rect tiles) {
    int32_t size = (int32_t)lens->size;
    return (struct rect){tiles.x - size, tiles.y - size, tiles.width + size + 1,
                         tiles.height + size + 1};
}

void chunk_build(union chunk_buffer *buffer, const struct grid *grid, const struct lens *lens,
                 uint32_t index);

// In bytes.
static inline size_t chunk_size(const struct chunk *chunk) {
    return sizeof *chunk + chunk->run_count * sizeof *chunk->labels;
}

static inline uint64_t chunk_row(const struct chunk *chunk, int32_t y) {
    return chunk->rows.open[1 + y];
}

// Of an open position, counted from the chunk's corner.
static inline uint16_t chunk_label(const struct chunk *chunk, int32_t x, int32_t y) {
    uint64_t runs_so_far = run_starts(chunk_row(chunk, y)) << (63 - x);
    return chunk->labels[chunk->first_run[y] + count_bits(runs_so_far) - 1];
}
