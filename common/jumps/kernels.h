// The kernels of the jump search, most of which work on corners' distances to landmarks.
#pragma once

#include "common/jumps/scan.h"

enum { CORNER_LANDMARKS = 32 };

// INFINITE_COST for a landmark that doesn't reach the corner.
struct corner_distances {
    int32_t to[CORNER_LANDMARKS];
};

static inline void fill_unreached(struct corner_distances *distances) {
    for (int i = 0; i < CORNER_LANDMARKS; i++)
        distances->to[i] = INFINITE_COST;
}

// Some jumps from one position. Those with a slot have their distances in `distances`, by chunk.
struct jumps_from {
    struct point from;
    struct step_cost step;
    const struct jump *jumps;
    size_t count;
    struct corner_distances *const *distances; // NULL to go without landmarks
};

// A jump that the search may take.
struct candidate {
    struct jump jump;
    uint32_t cost, estimate; // the estimate is the cost plus the heuristic
};

struct jump_heuristic {
    struct corner_distances at_destination;
    struct point destination;
};

struct corner_chunk;

struct jump_kernels {
    // Fills in the slots of what a scan found, from an index's chunks.
    void (*resolve)(const struct corner_chunk *chunks, struct jump_scan *scan);

    // Makes candidates of the jumps from a position of this cost, but for those whose estimate is
    // over `bound`. Returns how many.
    size_t (*rate)(const struct jumps_from *jumps, const struct jump_heuristic *heuristic,
                   uint32_t cost, uint32_t bound, struct candidate *candidates);

    // What the landmarks say that it costs at least between two positions.
    int32_t (*bound)(const struct corner_distances *a, const struct corner_distances *b);

    // A position's distances by way of the jumps from it.
    void (*measure)(const struct jumps_from *jumps, struct corner_distances *distances);

    // For each jump, the most by which a position's distances would lower those of its corner.
    void (*find_gains)(const struct jumps_from *jumps, const struct corner_distances *distances,
                       int32_t *gains);
    void (*lower)(struct corner_distances *distances, const struct corner_distances *by_way_of,
                  int32_t cost);
};

extern const struct jump_kernels JUMP_KERNELS_PORTABLE, JUMP_KERNELS_AVX2;
