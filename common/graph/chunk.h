// 64x64 positions as one kind of unit sees them: where it can stand, where a jump stops, which
// steps fences stop, and which positions are connected. Plain data, stored as it is in map images.
#pragma once

#include "common/base/bits.h"
#include "common/grid/fences.h"
#include "common/grid/profile.h"

// The part of a profile that chunks depend on. Profiles that differ only in their prices share it.
struct layer_key {
    uint32_t size, explosives;
    uint64_t terrains; // a bit for each that is passable
    team_set team; // whose tiles it is for. It is last, so that teams are siblings in a cache set
};

// With NO_TEAM.
struct layer_key layer_key_of(const struct rules *rules);

enum axis { ROWS, COLUMNS };

// Bitmaps have a word for each row, or for each column.
struct chunk {
    // Where the unit can stand, with the line before the chunk and the line after it.
    uint64_t open[2][1 + CHUNK_SIDE + 1];

    // Where a straight jump stops, by direction / 2: at a blocked position, or at one with a forced
    // neighbour. Those of east and west are rows, and the others columns.
    uint64_t stops[4][CHUNK_SIDE];

    uint16_t first_run[CHUNK_SIDE]; // by row: an index among the labels
    uint16_t open_count, corner_count, run_count, label_count;
    uint16_t face_count;         // of open positions, toward blocked ones to the west and north
    uint16_t border_label_count; // labels below this lead into a neighbouring chunk
    bool open_beyond[2][2];      // the positions diagonally beyond its corners, by [south][east]
    uint32_t one_way_count;      // of steps that are stopped, where the step back isn't
    uint32_t fenced_pages;       // in which any step is stopped

    // Then come a struct fence_bits if it has fenced pages, and for each run of open positions, row
    // by row, its label. A run ends at a fence, and a label's positions are joined both ways.
};

_Static_assert(offsetof(struct chunk, fenced_pages) + sizeof(uint32_t) == sizeof(struct chunk),
               "bytes are compared");

enum { MAX_CHUNK_RUNS = CHUNK_SIDE * CHUNK_SIDE };

// Room for any chunk.
union chunk_buffer {
    struct chunk chunk;
    uint8_t
        bytes[sizeof(struct chunk) + sizeof(struct fence_bits) + MAX_CHUNK_RUNS * sizeof(uint16_t)];
};

enum { CHUNK_WORK = 100 }; // of either function below

void chunk_build(union chunk_buffer *buffer, const struct grid *grid, const struct layer_key *key,
                 uint32_t index);

// Makes a copy of the chunk at `area` in which some positions are blocked too.
void chunk_block(union chunk_buffer *buffer, const struct chunk *chunk, struct rect area,
                 struct places blocked);

// The steps between open positions that are stopped, or NULL if none is.
static inline const struct fence_bits *chunk_fences(const struct chunk *chunk) {
    return chunk->fenced_pages ? (const struct fence_bits *)(chunk + 1) : NULL;
}

static inline size_t chunk_labels_offset(const struct chunk *chunk) {
    return sizeof *chunk + (chunk->fenced_pages ? sizeof(struct fence_bits) : 0);
}

static inline uint16_t *chunk_labels(const struct chunk *chunk) {
    return (uint16_t *)((const char *)chunk + chunk_labels_offset(chunk));
}

// In bytes.
static inline size_t chunk_size(const struct chunk *chunk) {
    return chunk_labels_offset(chunk) + chunk->run_count * sizeof(uint16_t);
}

// `y` is from -1 to CHUNK_SIDE.
static inline uint64_t chunk_row(const struct chunk *chunk, int32_t y) {
    return chunk->open[ROWS][1 + y];
}

// A corner is an open position diagonally beside a blocked one, with both between them open.
// Cheapest routes over uniform ground need bend round nothing else.
static inline uint64_t chunk_corners(const struct chunk *chunk, int32_t y) {
    return (chunk->stops[EAST / 2][y] | chunk->stops[WEST / 2][y]) & chunk_row(chunk, y);
}

// The positions of a row with a fence to their east, or for COLUMNS to their south.
static inline uint64_t chunk_cuts(const struct chunk *chunk, enum axis axis, int32_t y) {
    const struct fence_bits *fences = chunk_fences(chunk);
    return fences ? fences->stopped[axis][y] | fences->stopped[axis + 2][y] : 0;
}

static inline uint64_t chunk_run_starts(const struct chunk *chunk, int32_t y) {
    return run_starts(chunk_row(chunk, y)) | chunk_cuts(chunk, ROWS, y) << 1;
}

// The first run among what is left of a row, given its cuts.
static inline uint64_t first_run_of(uint64_t left, uint64_t cuts) {
    return lowest_run(left) & ((cuts & left) ^ ((cuts & left) - 1));
}

// Of an open position, counted from the chunk's top left.
static inline uint16_t chunk_label(const struct chunk *chunk, int32_t x, int32_t y) {
    uint64_t runs_so_far = chunk_run_starts(chunk, y) << (63 - x);
    return chunk_labels(chunk)[chunk->first_run[y] + count_bits(runs_so_far) - 1];
}

// The positions at which a footprint overlaps these tiles.
static inline struct rect positions_over(uint32_t size, struct rect tiles) {
    int32_t overhang = (int32_t)size - 1;
    return (struct rect){tiles.x - overhang, tiles.y - overhang, tiles.width + overhang,
                         tiles.height + overhang};
}
