// Landmark tables: for each position, its distances to a few well-placed others. By the triangle
// inequality, two positions are at least as far apart as their distances to any landmark differ.
//
// A step pays for the position that it enters, so routes cost differently each way. The tables
// measure something symmetric instead, so that one number bounds both ways: each position's
// "potential", half of its cost, is moved from the steps into it to the steps out of it, and each
// step counts as its cheaper direction. Then for any route from a to b,
//
//     cost >= distance(a, b) + potential(b) - potential(a).
//
// That stays true as long as no step is cheaper than when the table was built.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "common/layer/board.h"

// A position's entries fill one cache line. Large maps have fewer.
enum { MAX_LANDMARKS = 32 };

struct landmarks {
    struct board board; // the map as the table was built for it
    uint32_t count;     // entries a position; each region has landmarks of its own in them
    uint32_t unit;      // entries are distances divided by this, rounded down, up to UINT16_MAX
    const uint16_t *entries; // by cell_index()
};

// A rectangle of positions, summed up so that the cost of getting to it or from it can be bounded.
struct beacon {
    uint16_t low[MAX_LANDMARKS], high[MAX_LANDMARKS]; // of the entries along its rim
    uint32_t least_potential, most_potential;
    struct rect area;
};

// Landmarks for a map of this size.
uint32_t landmarks_count_for(const struct tiles *base);

// Of the entries, with room to read MAX_LANDMARKS from the last position.
size_t landmarks_size(const struct tiles *base);

// Sums up the rim of `area`. Only the positions that `world` has in the regions count. `table` may
// be NULL. Returns the budget that it took.
int64_t beacon_init(struct beacon *beacon, struct rect area, const struct landmarks *table,
                    const struct board *world, struct region_set regions);

ALWAYS_INLINE const uint16_t *landmarks_at(const struct landmarks *table, struct point at) {
    return table->entries + (size_t)cell_index(cell_band(table->board.base), at) * table->count;
}

// The most by which any of the ranges `low` to `high` misses the beacon's. The search is compiled
// with and without AVX2, and both give the same number.
ALWAYS_INLINE uint32_t beacon_gap(const struct beacon *beacon, const uint16_t *low,
                                  const uint16_t *high) {
#ifdef __AVX2__
#define LOAD(lanes) _mm256_loadu_si256((const __m256i *)(lanes))
    __m256i gaps = _mm256_setzero_si256();
    for (int i = 0; i < MAX_LANDMARKS; i += 16) {
        __m256i under = _mm256_subs_epu16(LOAD(beacon->low + i), LOAD(high + i));
        __m256i over = _mm256_subs_epu16(LOAD(low + i), LOAD(beacon->high + i));
        gaps = _mm256_max_epu16(gaps, _mm256_max_epu16(under, over));
    }
#undef LOAD
    __m128i half = _mm_max_epu16(_mm256_castsi256_si128(gaps), _mm256_extracti128_si256(gaps, 1));
    return (uint16_t)~_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_xor_si128(half, _mm_set1_epi8(-1))));
#else
    uint16_t widest = 0;
    for (int i = 0; i < MAX_LANDMARKS; i++) {
        uint16_t under = MAX(beacon->low[i], high[i]) - high[i];
        uint16_t over = MAX(low[i], beacon->high[i]) - beacon->high[i];
        widest = MAX(widest, MAX(under, over));
    }
    return widest;
#endif
}

// The least that a route to the beacon costs from where the entries are `low` to `high` and the
// potential is at most `potential`. It may be negative.
ALWAYS_INLINE int64_t beacon_bound(const struct beacon *beacon, uint32_t unit, const uint16_t *low,
                                   const uint16_t *high, uint32_t potential) {
    int64_t distance = (int64_t)beacon_gap(beacon, low, high) * unit - (unit - 1);
    return distance + beacon->least_potential - potential;
}
