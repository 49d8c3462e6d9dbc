// This file is compiled once for each instruction set.
#include "common/jumps/kernels.h"

#include "common/base/vector.h"
#include "common/jumps/corner_index.h"

enum { VECTORS = CORNER_LANDMARKS / INT_LANES };

static void resolve(const struct corner_chunk *chunks, struct jump_scan *scan) {
    for (struct jump *jump = scan->items, *end = jump + scan->count; jump < end; jump++)
        jump->slot = corner_slot_at(&chunks[jump->chunk], jump_point(*jump)) & NO_SLOT;
}

ALWAYS_INLINE ints *vectors_of(const struct corner_distances *distances) {
    return (ints *)distances->to;
}

ALWAYS_INLINE const struct corner_distances *distances_at(const struct jumps_from *jumps,
                                                          size_t i) {
    return &jumps->distances[jumps->jumps[i].chunk][jumps->jumps[i].slot];
}

ALWAYS_INLINE int32_t cost_between(struct step_cost step, struct point from, struct jump to) {
    return (int32_t)cost_across(step, gap_between(from, jump_point(to)));
}

static inline int32_t bound(const struct corner_distances *a, const struct corner_distances *b) {
    ints most = ints_abs(vectors_of(a)[0] - vectors_of(b)[0]);
    UNROLLED_FOR(int i = 1; i < VECTORS; i++)
        most = ints_max(most, ints_abs(vectors_of(a)[i] - vectors_of(b)[i]));
    return ints_greatest(most);
}

typedef int32_t quad __attribute__((vector_size(16)));

_Static_assert(offsetof(struct jump, y) == 2 && sizeof(struct jump) == 8, "it is read as a vector");

// What it costs on open ground between a jump and each of two positions, in lanes 0 and 2.
ALWAYS_INLINE quad costs_between(struct step_cost step, quad ends, const struct jump *jump) {
    typedef uint16_t packed __attribute__((vector_size(8), aligned(2), may_alias));
    quad at = __builtin_convertvector(*(const packed *)jump, quad);
    quad gaps = __builtin_shufflevector(at, at, 0, 1, 0, 1) - ends;
    gaps = (gaps ^ gaps >> 31) - (gaps >> 31);
    // With usual diagonals, the greater of these is the one that goes straight the longer way.
    quad costs = gaps * (int32_t)step.straight + __builtin_shufflevector(gaps, gaps, 1, 0, 3, 2) *
                                                     (int32_t)(step.diagonal - step.straight);
    quad others = __builtin_shufflevector(costs, costs, 1, 0, 3, 2), is_greater = costs > others;
    return (is_greater & costs) | (~is_greater & others);
}

static size_t rate(const struct jumps_from *given, const struct jump_heuristic *restrict heuristic,
                   uint32_t cost, uint32_t most, struct candidate *restrict candidates) {
    const struct jumps_from jumps = *given;
    quad ends = {jumps.from.x, jumps.from.y, heuristic->destination.x, heuristic->destination.y};
    struct candidate *next = candidates;
    for (size_t i = 0; i < jumps.count; i++) {
        quad costs = costs_between(jumps.step, ends, &jumps.jumps[i]);
        int32_t onward = costs[2];
        if (jumps.distances && jumps.jumps[i].slot != NO_SLOT) {
            int32_t by_landmarks = bound(distances_at(&jumps, i), &heuristic->at_destination);
            onward = MAX(onward, by_landmarks);
        }
        memcpy(&next->jump, &jumps.jumps[i], sizeof next->jump); // whole, and not field by field
        next->cost = cost + (uint32_t)costs[0];
        next->estimate = next->cost + (uint32_t)onward;
        next += next->estimate <= most;
    }
    return (size_t)(next - candidates);
}

static void measure(const struct jumps_from *jumps, struct corner_distances *distances) {
    ints least[VECTORS];
    UNROLLED_FOR(int i = 0; i < VECTORS; i++)
        least[i] = ints_of(INFINITE_COST);
    for (size_t j = 0; j < jumps->count; j++) {
        int32_t cost = cost_between(jumps->step, jumps->from, jumps->jumps[j]);
        UNROLLED_FOR(int i = 0; i < VECTORS; i++)
            least[i] = ints_min(least[i], vectors_of(distances_at(jumps, j))[i] + cost);
    }
    UNROLLED_FOR(int i = 0; i < VECTORS; i++)
        vectors_of(distances)[i] = least[i];
}

static void find_gains(const struct jumps_from *jumps, const struct corner_distances *distances,
                       int32_t *restrict gains) {
    for (size_t j = 0; j < jumps->count; j++) {
        ints most = vectors_of(distances_at(jumps, j))[0] - vectors_of(distances)[0];
        UNROLLED_FOR(int i = 1; i < VECTORS; i++)
            most = ints_max(most, vectors_of(distances_at(jumps, j))[i] - vectors_of(distances)[i]);
        gains[j] = ints_greatest(most) - cost_between(jumps->step, jumps->from, jumps->jumps[j]);
    }
}

static void lower(struct corner_distances *distances, const struct corner_distances *by_way_of,
                  int32_t cost) {
    UNROLLED_FOR(int i = 0; i < VECTORS; i++)
        vectors_of(distances)[i] =
            ints_min(vectors_of(distances)[i], vectors_of(by_way_of)[i] + cost);
}

const struct jump_kernels KERNELS(JUMP_KERNELS) = {resolve, rate,       bound,
                                                   measure, find_gains, lower};
