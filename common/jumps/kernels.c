// This file is compiled once for each instruction set.
#include "common/jumps/kernels.h"

#include "common/base/vector.h"

enum { VECTORS = CORNER_LANDMARKS / INT_LANES };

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

static size_t rate(const struct jumps_from *given, const struct jump_heuristic *restrict heuristic,
                   uint32_t cost, uint32_t most, struct candidate *restrict candidates) {
    const struct jumps_from jumps = *given;
    size_t count = 0;
    for (size_t i = 0; i < jumps.count; i++) {
        struct jump jump = jumps.jumps[i];
        int32_t onward = cost_between(jumps.step, heuristic->destination, jump);
        if (jumps.distances && jump.slot != NO_SLOT) {
            int32_t by_landmarks = bound(distances_at(&jumps, i), &heuristic->at_destination);
            onward = MAX(onward, by_landmarks);
        }
        uint32_t there = cost + (uint32_t)cost_between(jumps.step, jumps.from, jump);
        candidates[count] = (struct candidate){candidate_key(there, (uint32_t)onward), jump};
        count += there + (uint32_t)onward <= most;
    }
    return count;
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

const struct jump_kernels KERNELS(JUMP_KERNELS) = {rate, bound, measure, find_gains, lower};
