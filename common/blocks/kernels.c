// The kernels of block.h. This file is compiled once for each instruction set.
#include "common/blocks/kernels.h"

enum { LANE_SHORTS = LANE_COUNT / SHORT_LANES }; // vectors that hold a short for each lane

// For each lane of a row's vector `i`, the less of its two neighbours in the row.
ALWAYS_INLINE ints least_beside(const ints row[ROW_VECTORS], int i) {
    return ints_min(ints_before(i ? row[i - 1] : INFINITE_INTS, row[i]),
                    ints_after(row[i], i + 1 < ROW_VECTORS ? row[i + 1] : INFINITE_INTS));
}

// ---- Fields

static int32_t rank_steps(const struct block_costs *costs, const struct block_plane *plane,
                          uint8_t ranks[BLOCK_POSITIONS]) {
    // What it costs to go by way of each position, with a margin all round.
    enum { WIDTH = BLOCK_WIDTH + 2, FIRST = WIDTH + 1 };
    int32_t straight[WIDTH * WIDTH], diagonal[WIDTH * WIDTH], best[BLOCK_POSITIONS];
    fill_infinite(straight, COUNT_OF(straight));
    fill_infinite(diagonal, COUNT_OF(diagonal));
    for (int y = 0; y < BLOCK_WIDTH; y++) {
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
            ints cost = row_of(plane->positions, y)[i];
            ((ints *)&straight[FIRST + y * WIDTH])[i] =
                cost + row_of(costs->straight.positions, y)[i];
            if (costs->has_diagonals)
                ((ints *)&diagonal[FIRST + y * WIDTH])[i] =
                    cost + row_of(costs->diagonal.positions, y)[i];
        }
    }
    ints greatest = {0};
    for (int y = 0; y < BLOCK_WIDTH; y++) {
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
            int here = FIRST + y * WIDTH + i * INT_LANES;
            ints cost = row_of(plane->positions, y)[i], is_reached = cost < INFINITE_COST;
            ints rank = ints_of(NO_STEP);
            UNROLLED_FOR(int candidate = DIRECTION_COUNT - 1; candidate >= 0; candidate--) {
                int direction = STEP_ORDER[candidate];
                int dx = STEPS[direction].x, dy = STEPS[direction].y * WIDTH;
                ints is_cheapest =
                    *(ints *)&(direction % 2 ? diagonal : straight)[here + dy + dx] == cost;
                if (direction % 2) // beside a reached position, one is open if it is reached
                    is_cheapest &= (*(ints *)&straight[here + dx] | *(ints *)&straight[here + dy]) <
                                   INFINITE_COST;
                if (costs->has_fences)
                    is_cheapest &= ~ints_from_bits(stopped_steps(costs->fences, y, direction) >>
                                                   i * INT_LANES);
                rank = ints_select(is_cheapest & is_reached, ints_of(candidate), rank);
            }
            row_of(best, y)[i] = ints_select(cost == 0, ints_of(AT_SOURCE), rank);
            greatest = ints_max(greatest, cost & is_reached);
        }
    }
    for (int position = 0; position < BLOCK_POSITIONS; position++)
        ranks[position] = (uint8_t)best[position];
    return ints_greatest(greatest);
}

// ---- Tables

// Drops the lanes whose cost a step along their side matches: that neighbour's ways cover theirs.
static uint64_t undominated(const struct block_table *table, int shift,
                            const struct block_sides *sides, uint64_t lanes) {
    uint64_t kept = 0;
    for (uint64_t left = lanes; left;) {
        int side = lowest_bit(left) / BLOCK_WIDTH;
        left &= ~(UINT64_C(0xFFFF) << side * BLOCK_WIDTH);
        const ints *costs = row_of(sides->lanes, side);
        ints onward[ROW_VECTORS];
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
            ints price = ints_widen(&table->lane_prices[side * BLOCK_WIDTH + i * INT_LANES]);
            onward[i] = ints_select(price == NO_PRICE, INFINITE_INTS, costs[i] + (price << shift));
        }
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
            kept |=
                (uint64_t)ints_to_bits(costs[i] < ints_min(least_beside(onward, i), INFINITE_INTS))
                << (side * BLOCK_WIDTH + i * INT_LANES);
    }
    return lanes & kept;
}

// The bits that the shift would lose come out on top. So a cost that a surcharge has put between
// two of the table's units seems far too large, and waits for another base.
ALWAYS_INLINE uint32_t units_above(int32_t cost, int32_t base, int shift) {
    return (uint32_t)(cost - base) >> shift | (uint32_t)(cost - base) << (-shift & 31);
}

// Sums are in 16 bits, above the cost `base`. Both of these return the lanes that were too far
// above it, and leave the sum for each lane in `sums`.
ALWAYS_INLINE uint64_t sum_backward(const struct block_table *table, int shift,
                                    const int32_t *costs, int32_t base, uint64_t lanes,
                                    uint16_t sums[LANE_COUNT]) {
    shorts least[LANE_SHORTS];
    UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
        least[i] = shorts_of(NO_PRICE);
    uint64_t rest = 0;
    for (; lanes; lanes &= lanes - 1) {
        uint32_t above = units_above(costs[lowest_bit(lanes)], base, shift);
        if (above > table->headroom) {
            rest |= lanes & -lanes;
            continue;
        }
        const shorts *ways = (const shorts *)costs_to_lane(table, lowest_bit(lanes));
        UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
            least[i] = shorts_min(least[i], shorts_add(ways[i], shorts_of((uint16_t)above)));
    }
    UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
        ((shorts *)sums)[i] = least[i];
    return rest;
}

static uint64_t sum_forward(const struct block_table *table, int shift, const int32_t *costs,
                            int32_t base, uint64_t lanes, uint16_t sums[LANE_COUNT]) {
    uint16_t sources[LANE_COUNT];
    memset(sources, UINT8_MAX, sizeof sources);
    memset(sums, UINT8_MAX, LANE_COUNT * sizeof *sums);
    uint64_t rest = 0;
    for (; lanes; lanes &= lanes - 1) {
        uint32_t above = units_above(costs[lowest_bit(lanes)], base, shift);
        if (above > table->headroom)
            rest |= lanes & -lanes;
        else
            sources[lowest_bit(lanes)] = (uint16_t)above;
    }
    const union block_row *ways = table->rows;
    for (uint64_t open = table->open_lanes; open; open &= open - 1, ways++) {
        shorts least = shorts_of(NO_PRICE);
        UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
            least = shorts_min(
                least, shorts_add(((const shorts *)ways->costs)[i], ((shorts *)sources)[i]));
        sums[lowest_bit(open)] = shorts_least(least);
    }
    return rest;
}

ALWAYS_INLINE int32_t least_of_lanes(const struct block_sides *sides, uint64_t lanes) {
    ints least[2] = {INFINITE_INTS, INFINITE_INTS};
    UNROLLED_FOR(int i = 0; i < LANE_COUNT / INT_LANES; i++)
        least[i % 2] =
            ints_min(least[i % 2],
                     ((const ints *)sides->lanes)[i] |
                         (~ints_from_bits((unsigned)(lanes >> i * INT_LANES)) & INFINITE_COST));
    return ints_least(ints_min(least[0], least[1]));
}

static uint64_t min_plus(const struct block_table *table, struct block_sides *sides, enum flow flow,
                         uint64_t *sources) {
    int shift = table->prices.shift;
    uint64_t lanes = *sources & table->open_lanes, lowered = 0;
    int32_t base = least_of_lanes(sides, lanes);
    if (flow == BACKWARD)
        *sources = lanes = undominated(table, shift, sides, lanes);
    for (; lanes && base < INFINITE_COST; base = lanes ? least_of_lanes(sides, lanes) : base) {
        uint16_t sums[LANE_COUNT];
        lanes = flow == BACKWARD ? sum_backward(table, shift, sides->lanes, base, lanes, sums)
                                 : sum_forward(table, shift, sides->lanes, base, lanes, sums);
        ints *costs = (ints *)sides->lanes;
        UNROLLED_FOR(int i = 0; i < LANE_COUNT / INT_LANES; i++) {
            ints sum = ints_widen(&sums[i * INT_LANES]);
            ints cost = ((sum << shift) + base) | ((sum == NO_PRICE) & INFINITE_COST);
            lowered |= (uint64_t)ints_to_bits(cost < costs[i]) << i * INT_LANES;
            costs[i] = ints_min(costs[i], cost);
        }
    }
    return lowered;
}

// The costs from every position to all 64 lanes at once, a lane to each lane of the vectors.
struct all_ways {
    shorts costs[BLOCK_POSITIONS][LANE_SHORTS];
    uint8_t moves[BLOCK_POSITIONS]; // a bit for each rank whose step is legal
};

ALWAYS_INLINE int step_offset(int rank) {
    return STEPS[STEP_ORDER[rank]].y * BLOCK_WIDTH + STEPS[STEP_ORDER[rank]].x;
}

ALWAYS_INLINE shorts step_price(const struct block_prices *prices, int position, int rank) {
    return shorts_of(
        (STEP_ORDER[rank] % 2 ? prices->diagonal : prices->straight)[position + step_offset(rank)]);
}

static void find_moves(uint8_t moves[BLOCK_POSITIONS], const struct block_prices *prices) {
    unsigned open[BLOCK_WIDTH + 2] = {0}; // with a margin all round
    unsigned stopped[BLOCK_WIDTH][DIRECTION_COUNT];
    for (int y = 0; y < BLOCK_WIDTH; y++)
        UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT; rank++)
            stopped[y][rank] = stopped_steps(&prices->fences, y, STEP_ORDER[rank]);
    for (int position = 0; position < BLOCK_POSITIONS; position++)
        open[1 + position / BLOCK_WIDTH] |= (unsigned)(prices->straight[position] != NO_PRICE)
                                            << (1 + position % BLOCK_WIDTH);
    for (int position = 0; position < BLOCK_POSITIONS; position++) {
        int x = 1 + position % BLOCK_WIDTH, y = 1 + position / BLOCK_WIDTH;
        unsigned legal = 0;
        UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT; rank++) {
            struct point step = STEPS[STEP_ORDER[rank]];
            unsigned columns = open[y] & open[y + step.y];
            unsigned unfenced = ~stopped[y - 1][rank] >> (x - 1);
            legal |= (columns >> x & columns >> (x + step.x) & unfenced & 1) << rank;
        }
        moves[position] = (uint8_t)(prices->diagonal[position] == NO_PRICE ? legal & 0xF : legal);
    }
}

static bool relax_position(struct all_ways *ways, const struct block_prices *prices, int position) {
    shorts least[LANE_SHORTS], changes = {0};
    UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
        least[i] = ways->costs[position][i];
    UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT; rank++) {
        if (!has_bit(ways->moves[position], rank))
            continue;
        const shorts *onward = ways->costs[position + step_offset(rank)];
        UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
            least[i] =
                shorts_min(least[i], shorts_add(onward[i], step_price(prices, position, rank)));
    }
    UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++) {
        changes |= least[i] ^ ways->costs[position][i];
        ways->costs[position][i] = least[i];
    }
    return ints_any((ints)changes);
}

// Passes over the positions forward and backward in turn, as a chamfer transform does.
static void find_all_ways(struct all_ways *ways, const struct block_prices *prices) {
    enum { MARGIN = BLOCK_WIDTH + 1 };
    bool is_stale[MARGIN + BLOCK_POSITIONS + MARGIN];
    memset(is_stale, true, sizeof is_stale);
    for (bool changed = true, backward = false; changed; backward = !backward) {
        changed = false;
        for (int i = 0; i < BLOCK_POSITIONS; i++) {
            int position = backward ? BLOCK_POSITIONS - 1 - i : i;
            if (!is_stale[MARGIN + position] || !ways->moves[position])
                continue;
            is_stale[MARGIN + position] = false;
            if (!relax_position(ways, prices, position))
                continue;
            changed = true;
            UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT; rank++)
                is_stale[MARGIN + position + step_offset(rank)] = true;
        }
    }
}

ALWAYS_INLINE shorts first_steps(const struct all_ways *ways, const struct block_prices *prices,
                                 int position, int i) {
    shorts ranks = shorts_of(DIRECTION_COUNT - 1);
    UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT - 1; rank++) {
        if (!has_bit(ways->moves[position], rank))
            continue;
        shorts cost = shorts_add(ways->costs[position + step_offset(rank)][i],
                                 step_price(prices, position, rank));
        ranks = shorts_min(ranks, (shorts)(cost != ways->costs[position][i]) | (uint16_t)rank);
    }
    return ranks;
}

// Whether a fence stops a step along the lane's side that ends there.
static bool is_fenced_along_side(const struct block_fences *fences, int lane) {
    int x = position_of_lane(lane) % BLOCK_WIDTH, y = position_of_lane(lane) / BLOCK_WIDTH;
    if (lane / BLOCK_WIDTH / 2 == ROWS)
        return has_bit(
            stopped_straight(fences, y, EAST) << 1 | stopped_straight(fences, y, WEST) >> 1, x);
    return has_bit(stopped_straight(fences, y - 1, SOUTH) | stopped_straight(fences, y + 1, NORTH),
                   x);
}

static bool build_table(union block_table_buffer *buffer) {
    struct block_table *table = &buffer->table;
    const struct block_prices *prices = &table->prices;
    memset(buffer->bytes + sizeof *prices, 0, sizeof *table - sizeof *prices);
    struct all_ways ways;
    memset(ways.costs, UINT8_MAX, sizeof ways.costs);
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        table->row_of_lane[lane] = (uint8_t)table->open_count;
        table->lane_prices[lane] = prices->straight[position_of_lane(lane)];
        if (table->lane_prices[lane] == NO_PRICE)
            continue;
        if (is_fenced_along_side(&prices->fences, lane))
            table->lane_prices[lane] = NO_PRICE;
        table->open_lanes |= UINT64_C(1) << lane;
        table->open_count++;
        ((uint16_t *)ways.costs[position_of_lane(lane)])[lane] = 0;
    }
    find_moves(ways.moves, prices);
    find_all_ways(&ways, prices);
    // No step costs over MAX_PRICE, so a sum that saturated has left a finite cost over this limit.
    uint16_t greatest =
        greatest_narrow_cost((const uint16_t *)ways.costs, BLOCK_POSITIONS * LANE_COUNT);
    if (greatest > MAX_TABLE_COST)
        return false;
    table->headroom = (uint16_t)(NO_PRICE - 1 - greatest);

    uint16_t steps[BLOCK_POSITIONS / 2][LANE_COUNT], costs[LANE_COUNT][LANE_COUNT];
    for (int pair = 0; pair < BLOCK_POSITIONS / 2; pair++)
        UNROLLED_FOR(int i = 0; i < LANE_SHORTS; i++)
            ((shorts *)steps[pair])[i] = first_steps(&ways, prices, 2 * pair, i) |
                                         first_steps(&ways, prices, 2 * pair + 1, i) << 4;
    for (int from = 0; from < LANE_COUNT; from++)
        memcpy(costs[from], ways.costs[position_of_lane(from)], sizeof costs[from]);
    union block_row *to = table->rows;
    for (uint64_t open = table->open_lanes; open; open &= open - 1, to++) {
        for (int from = 0; from < LANE_COUNT; from++)
            to->costs[from] = costs[from][lowest_bit(open)];
        for (int pair = 0; pair < BLOCK_POSITIONS / 2; pair++)
            to[table->open_count].first_steps[pair] = (uint8_t)steps[pair][lowest_bit(open)];
    }
    return true;
}

// ---- The heuristic

#define FOUR_SIGNS 1, -1, 1, -1
static const int32_t SIGNS[MAX_LANDMARK_COLUMNS] = {FOUR_SIGNS, FOUR_SIGNS, FOUR_SIGNS, FOUR_SIGNS,
                                                    FOUR_SIGNS, FOUR_SIGNS, FOUR_SIGNS, FOUR_SIGNS};

// A distance from a landmark bounds by how much it exceeds the destination's, and a distance to one
// by how much it falls short.
ALWAYS_INLINE uint32_t best_columns(const struct block_heuristic *heuristic, const int32_t *record,
                                    int columns) {
    ints bounds[MAX_LANDMARK_COLUMNS / INT_LANES] = {0}, best = {0}, signs = *(const ints *)SIGNS;
    UNROLLED_FOR(int i = 0; i < columns / INT_LANES; i++) {
        bounds[i] = ints_times_sign(
            ((const ints *)record)[i] - ((const ints *)heuristic->at_destination)[i], signs);
        best = ints_max(best, bounds[i]);
    }
    int32_t enough = ints_greatest(best) - heuristic->slack;
    uint32_t chosen = 0;
    UNROLLED_FOR(int i = 0; i < columns / INT_LANES; i++)
        chosen |= ints_to_bits(bounds[i] > enough) << i * INT_LANES;
    return chosen;
}

// `gap` leads from the destination to the block's origin.
ALWAYS_INLINE void octile_bounds(ints bounds[ROW_VECTORS], const struct block_heuristic *heuristic,
                                 struct point gap, int side) {
    int32_t first = side / 2 == ROWS ? gap.x : gap.y;
    ints across = ints_of(abs((side / 2 == ROWS ? gap.y : gap.x) + side % 2 * BLOCK_PITCH));
    UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
        ints along = ints_abs(INT_LANE_NUMBERS + (first + i * INT_LANES));
        bounds[i] = ints_max(along, across) * heuristic->straight +
                    ints_min(along, across) * (heuristic->diagonal - heuristic->straight);
    }
}

ALWAYS_INLINE void raise_bounds(ints bounds[ROW_VECTORS], const struct block_heuristic *heuristic,
                                const int32_t *record, int column) {
    const ints *distances = (const ints *)&record[column_offset(heuristic->columns, column)];
    UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
        bounds[i] =
            ints_max(bounds[i], ints_times_sign(distances[i] - heuristic->at_destination[column],
                                                ints_of(SIGNS[column])));
}

ALWAYS_INLINE int32_t least_sum(const ints bounds[ROW_VECTORS], const ints *costs, unsigned lanes) {
    ints least = ints_of(INT32_MAX);
    UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
        least = ints_min(least, (costs[i] + bounds[i]) |
                                    (~ints_from_bits(lanes >> i * INT_LANES) & INT32_MAX));
    return ints_least(least);
}

ALWAYS_INLINE int32_t least_key(const struct block_heuristic *heuristic, const int32_t *record,
                                uint32_t columns, struct point gap, int side, const ints *costs,
                                unsigned lanes) {
    ints bounds[ROW_VECTORS];
    octile_bounds(bounds, heuristic, gap, side);
    for (; columns; columns &= columns - 1)
        raise_bounds(bounds, heuristic, record, lowest_bit(columns));
    return least_sum(bounds, costs, lanes);
}

static uint32_t choose_columns(const struct block_heuristic *heuristic,
                               const int32_t *const records[SIDE_COUNT], int side) {
    uint32_t columns = heuristic->columns == MAX_LANDMARK_COLUMNS
                           ? best_columns(heuristic, records[side], MAX_LANDMARK_COLUMNS)
                           : best_columns(heuristic, records[side], heuristic->columns);
    const int32_t *others[] = {records[side ^ 1], records[side ^ 2], records[side ^ 3]};
    for (uint32_t left = columns; left; left &= left - 1)
        UNROLLED_FOR(int i = 0; i < 3; i++)
            __builtin_prefetch(&others[i][column_offset(heuristic->columns, lowest_bit(left))]);
    return columns;
}

static void least_keys(const struct block_heuristic *heuristic,
                       const int32_t *const records[SIDE_COUNT], uint32_t columns,
                       struct point block, const struct block_sides *sides, uint64_t lanes,
                       int32_t keys[SIDE_COUNT]) {
    struct point gap = {block.x * BLOCK_PITCH - heuristic->destination.x,
                        block.y * BLOCK_PITCH - heuristic->destination.y};
    ints bounds[SIDE_COUNT][ROW_VECTORS];
    const int32_t *wanted[SIDE_COUNT], *any = records[lowest_bit(lanes) / BLOCK_WIDTH];
    UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++) {
        octile_bounds(bounds[side], heuristic, gap, side);
        wanted[side] = lanes_on_side(lanes, side) ? records[side] : any;
    }
    for (; columns; columns &= columns - 1)
        UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
            raise_bounds(bounds[side], heuristic, wanted[side], lowest_bit(columns));
    UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
        keys[side] =
            least_sum(bounds[side], row_of(sides->lanes, side), lanes_on_side(lanes, side));
}

static int32_t least_key_of(const struct block_heuristic *heuristic, const int32_t *record,
                            struct point block, const struct block_sides *sides, int side,
                            unsigned lanes) {
    struct point gap = {block.x * BLOCK_PITCH - heuristic->destination.x,
                        block.y * BLOCK_PITCH - heuristic->destination.y};
    uint32_t columns = heuristic->columns == MAX_LANDMARK_COLUMNS
                           ? best_columns(heuristic, record, MAX_LANDMARK_COLUMNS)
                           : best_columns(heuristic, record, heuristic->columns);
    return least_key(heuristic, record, columns, gap, side, row_of(sides->lanes, side), lanes);
}

static int32_t least_key_from(struct point from, struct step_cost step, struct point block,
                              const struct block_sides *sides, int side, unsigned lanes) {
    struct block_heuristic heuristic;
    heuristic.straight = (int32_t)step.straight;
    heuristic.diagonal = (int32_t)step.diagonal;
    struct point gap = {block.x * BLOCK_PITCH - from.x, block.y * BLOCK_PITCH - from.y};
    return least_key(&heuristic, NULL, 0, gap, side, row_of(sides->lanes, side), lanes);
}

static void measure(int32_t *distances, int columns, const int32_t *const records[SIDE_COUNT],
                    const struct block_sides ways[2]) {
    for (int column = 0; column < columns; column++) {
        const struct block_sides *way = &ways[column % 2 == FORWARD ? BACKWARD : FORWARD];
        ints least = INFINITE_INTS;
        UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
            UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
                least = ints_min(
                    least, row_of(way->lanes, side)[i] +
                               ((const ints *)&records[side][column_offset(columns, column)])[i]);
        distances[column] = ints_least(least);
    }
}

const struct block_kernels KERNELS(BLOCK_KERNELS) = {KERNELS(load_block),
                                                     KERNELS(load_wide_block),
                                                     KERNELS(sweep_block),
                                                     min_plus,
                                                     build_table,
                                                     choose_columns,
                                                     least_keys,
                                                     least_key_of,
                                                     least_key_from,
                                                     measure,
                                                     rank_steps};
