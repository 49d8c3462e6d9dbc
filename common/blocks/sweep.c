// Sweeping is Bellman-Ford in the order of the fast sweeping method (Zhao, 2005), a row to a
// register or a few: one pass carries costs along every route that keeps heading south, or north,
// and then the block is transposed for those that head east or west. Three or four passes are
// usual.
//
// It counts in 16 bits above the block's least cost, so that a vector holds twice as many. Where
// that comes near to overflowing, it starts again in 32.
#include "common/blocks/kernels.h"

enum { MAX_NARROW_COST = NO_PRICE - 1 - MAX_NARROW_PRICE };

static void ints_transpose(const struct block_plane *restrict from,
                           struct block_plane *restrict to) {
    UNROLLED_FOR(int x = 0; x < BLOCK_WIDTH; x += 4) {
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
            ints square[4];
            UNROLLED_FOR(int y = 0; y < 4; y++)
                square[y] = ints_gather_fours(
                    &from->positions[(i * INT_LANES + y) * BLOCK_WIDTH + x], 4 * BLOCK_WIDTH);
            ints_transpose_fours(square);
            UNROLLED_FOR(int y = 0; y < 4; y++)
                row_of(to->positions, x + y)[i] = square[y];
        }
    }
}

// Of some prices that are or-ed together, these leave only whether one is blocked.
ALWAYS_INLINE ints ints_keep_no_way(ints prices) {
    return prices & INFINITE_COST;
}

ALWAYS_INLINE shorts shorts_keep_no_way(shorts prices) {
    return (shorts)(prices == NO_PRICE);
}

// No way where a lane has its bit.
ALWAYS_INLINE ints ints_bar(ints costs, unsigned bits) {
    return ints_select(ints_from_bits(bits), INFINITE_INTS, costs);
}

ALWAYS_INLINE shorts shorts_bar(shorts costs, unsigned bits) {
    return costs | shorts_from_bits(bits);
}

// The positions of a line that fences keep the costs of the line beside from coming to: those from
// the same column, from the one before and from the one after.
struct barred {
    unsigned straight, from_before, from_after;
};

ALWAYS_INLINE struct barred barred_between(const struct block_fences *fences, int from, int to,
                                           enum flow flow) {
    if (!fences)
        return (struct barred){0};
    int upright = (to > from) == (flow == FORWARD) ? SOUTH : NORTH;
    const uint16_t *onward = fences->stopped[(flow == FORWARD ? EAST : WEST) / 2];
    const uint16_t *back = fences->stopped[(flow == FORWARD ? WEST : EAST) / 2];
    return (struct barred){fences->stopped[upright / 2][MIN(from, to)],
                           (unsigned)(onward[from] | onward[to]) << 1, back[from] | back[to]};
}

#define CELL int32_t
#define CELLS ints
#define PLANE struct block_plane
#define NO_WAY INFINITE_COST
#define OF_WIDTH(name) ints_##name
#include "common/blocks/sweep_passes.h"

#define CELL uint16_t
#define CELLS shorts
#define PLANE struct narrow_plane
#define NO_WAY NO_PRICE
#define OF_WIDTH(name) shorts_##name
#include "common/blocks/sweep_passes.h"

ALWAYS_INLINE void widen_costs(int32_t *restrict to, const uint16_t *restrict from, int count,
                               int32_t base) {
    for (int i = 0; i < count; i += INT_LANES) {
        ints cost = ints_widen(&from[i]);
        *(ints *)&to[i] = ints_select(cost == NO_PRICE, INFINITE_INTS, cost + base);
    }
}

ALWAYS_INLINE int32_t least_cost(const int32_t *costs, int count) {
    ints least[2] = {INFINITE_INTS, INFINITE_INTS};
    UNROLLED_FOR(int i = 0; i < count / INT_LANES; i++)
        least[i % 2] = ints_min(least[i % 2], ((const ints *)costs)[i]);
    return ints_least(ints_min(least[0], least[1]));
}

// Both of these leave the plane's own sides in `found`. This one changes nothing if it fails. A sum
// that saturated has left a finite cost over MAX_NARROW_COST, and so has one that didn't fit.
static bool sweep_narrow(const struct block_costs *costs, struct block_plane *plane, bool is_blank,
                         const struct block_sides *sides, enum flow flow, enum axis first,
                         struct block_sides *found) {
    int32_t base = least_cost(sides->lanes, LANE_COUNT);
    int32_t inside = is_blank ? base : least_cost(plane->positions, BLOCK_POSITIONS);
    base = MIN(base, inside);
    if (base >= INFINITE_COST - NO_PRICE)
        return false;
    struct narrow_plane planes[2];
    uint16_t lanes[LANE_COUNT];
    if (is_blank)
        memset(planes, UINT8_MAX, sizeof planes[ROWS]);
    else
        narrow_costs(planes[ROWS].positions, plane->positions, BLOCK_POSITIONS, base);
    narrow_costs(lanes, sides->lanes, LANE_COUNT, base);
    shorts_sweep(costs, costs->narrow_straight, costs->narrow_diagonal,
                 (struct narrow_plane *[]){&planes[ROWS], &planes[COLUMNS]}, lanes, flow, first);
    if (greatest_narrow_cost(planes[ROWS].positions, BLOCK_POSITIONS) > MAX_NARROW_COST)
        return false;
    widen_costs(plane->positions, planes[ROWS].positions, BLOCK_POSITIONS, base);
    UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
        widen_costs(&found->lanes[side * BLOCK_WIDTH],
                    &planes[side / 2].positions[side % 2 * BLOCK_PITCH * BLOCK_WIDTH], BLOCK_WIDTH,
                    base);
    return true;
}

// By axis.
static void wide_prices(struct block_plane prices[2], const struct block_costs *costs,
                        const struct block_plane *wide, const struct narrow_plane *narrow) {
    if (costs->is_narrow)
        widen_costs(prices[ROWS].positions, narrow->positions, BLOCK_POSITIONS, 0);
    else
        prices[ROWS] = *wide;
    ints_transpose(&prices[ROWS], &prices[COLUMNS]);
}

static void sweep_wide(const struct block_costs *costs, struct block_plane *plane, bool is_blank,
                       const struct block_sides *sides, enum flow flow, enum axis first,
                       struct block_sides *found) {
    struct block_plane straight[2], diagonal[2],
        transposed, *const planes[2] = {plane, &transposed};
    wide_prices(straight, costs, &costs->straight, costs->narrow_straight);
    if (costs->has_diagonals)
        wide_prices(diagonal, costs, &costs->diagonal, costs->narrow_diagonal);
    if (is_blank)
        fill_infinite(plane->positions, BLOCK_POSITIONS);
    ints_sweep(costs, straight, diagonal, planes, sides->lanes, flow, first);
    UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
        memcpy(row_of(found->lanes, side),
               row_of(planes[side / 2]->positions, side % 2 * BLOCK_PITCH),
               BLOCK_WIDTH * sizeof *found->lanes);
}

uint64_t KERNELS(sweep_block)(const struct block_costs *costs, struct block_plane *plane,
                              bool is_blank, struct block_sides *sides, enum flow flow,
                              enum axis first) {
    struct block_sides found;
    if (!costs->is_narrow || !sweep_narrow(costs, plane, is_blank, sides, flow, first, &found))
        sweep_wide(costs, plane, is_blank, sides, flow, first, &found);
    uint64_t lowered = 0;
    UNROLLED_FOR(int i = 0; i < LANE_COUNT / INT_LANES; i++) {
        ints *lanes = &((ints *)sides->lanes)[i], offered = ((const ints *)found.lanes)[i];
        lowered |= (uint64_t)ints_to_bits(offered < *lanes) << i * INT_LANES;
        *lanes = ints_min(*lanes, offered);
    }
    return lowered;
}
