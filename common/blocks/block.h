// The map cut into blocks of 16x16 positions at a pitch of 15, so that neighbours share a side, and
// the vector kernels that work on one block. The cut never changes, whatever is edited.
//
// A block's four sides are 64 lanes of costs. To relax a block is to lower those by the ways
// through it, which takes either sweeps over its positions or its table of all such ways.
#pragma once

#include <stdalign.h>

#include "common/index/engine.h"

enum {
    BLOCK_WIDTH = 16,
    BLOCK_PITCH = BLOCK_WIDTH - 1,
    BLOCK_POSITIONS = BLOCK_WIDTH * BLOCK_WIDTH, // numbered row by row
    SIDE_COUNT = 4,
    LANE_COUNT = SIDE_COUNT * BLOCK_WIDTH, // numbered side by side, eastward or southward
};

// Side / 2 is its axis, and side ^ 1 the one across from it.
enum side { NORTH_SIDE, SOUTH_SIDE, WEST_SIDE, EAST_SIDE };

static const struct point ACROSS_SIDE[SIDE_COUNT] = {{0, -1}, {0, 1}, {-1, 0}, {1, 0}};

// The units of work of relaxing a block by sweeps and by table, and of building a table.
enum { SWEEP_WORK = 14, MIN_PLUS_WORK = 5, BLOCK_TABLE_WORK = 600 };

// A block is named by its column and row among blocks.
static inline struct point block_origin(struct point block) {
    return (struct point){block.x * BLOCK_PITCH, block.y * BLOCK_PITCH};
}

static inline struct rect block_area(struct point block) {
    return (struct rect){block.x * BLOCK_PITCH, block.y * BLOCK_PITCH, BLOCK_WIDTH, BLOCK_WIDTH};
}

// Of those that hold the position, the one for which it isn't on the south or east side.
static inline struct point block_at(struct point at) {
    return (struct point){(int32_t)((uint32_t)at.x / BLOCK_PITCH),
                          (int32_t)((uint32_t)at.y / BLOCK_PITCH)};
}

static inline struct point block_across(struct point block, int side) {
    return (struct point){block.x + ACROSS_SIDE[side].x, block.y + ACROSS_SIDE[side].y};
}

static inline int position_in(struct point block, struct point at) {
    return (at.y - block.y * BLOCK_PITCH) * BLOCK_WIDTH + at.x - block.x * BLOCK_PITCH;
}

static inline int position_of_lane(int lane) {
    int side = lane / BLOCK_WIDTH, along = lane % BLOCK_WIDTH, line = side % 2 * BLOCK_PITCH;
    return side / 2 == ROWS ? line * BLOCK_WIDTH + along : along * BLOCK_WIDTH + line;
}

// The 16 bits of one side, out of a bit for each lane.
static inline unsigned lanes_on_side(uint64_t lanes, int side) {
    return lanes >> side * BLOCK_WIDTH & 0xFFFF;
}

// Costs, with INFINITE_COST for none.
struct block_sides {
    alignas(64) int32_t lanes[LANE_COUNT];
};

struct block_plane {
    alignas(64) int32_t positions[BLOCK_POSITIONS];
};

// Costs in 16 bits, with NO_PRICE for none.
enum { NO_PRICE = UINT16_MAX };

struct narrow_plane {
    alignas(64) uint16_t positions[BLOCK_POSITIONS];
};

// The steps that fences stop inside a block, as in a struct fence_bits.
struct block_fences {
    uint16_t stopped[4][BLOCK_WIDTH];
};

// The positions of a row from which they stop a straight step. The row may lie outside the block.
ALWAYS_INLINE unsigned stopped_straight(const struct block_fences *fences, int y, int direction) {
    struct point edge = edge_of_step((struct point){0, y}, direction);
    return (unsigned)edge.y < BLOCK_WIDTH ? fences->stopped[direction / 2][edge.y] << -edge.x : 0;
}

// The same for any step.
ALWAYS_INLINE unsigned stopped_steps(const struct block_fences *fences, int y, int direction) {
    if (direction % 2 == 0)
        return stopped_straight(fences, y, direction);
    struct point step = STEPS[direction];
    int sideways = step.x > 0 ? EAST : WEST;
    unsigned upright = stopped_straight(fences, y, step.y > 0 ? SOUTH : NORTH);
    return stopped_straight(fences, y, sideways) | stopped_straight(fences, y + step.y, sideways) |
           upright | (step.x > 0 ? upright >> 1 : upright << 1);
}

// What it costs to enter each position, or none where it is blocked.
struct block_costs {
    struct block_plane straight, diagonal;
    struct narrow_plane narrow_straight[2],
        narrow_diagonal[2]; // the second is the first transposed
    bool is_narrow;         // those hold the costs, and not the wide ones
    bool has_diagonals, has_usual_diagonals, has_fences;
    struct block_fences fences[2]; // if it has any. The second is the first transposed
};

// ---- Tables

// The same, in 16 bits, after a shift that loses nothing.
enum { MAX_PRICE = 16000, MAX_TABLE_COST = 48000, MAX_PRICE_SHIFT = 13 };

struct block_prices {
    uint16_t straight[BLOCK_POSITIONS], diagonal[BLOCK_POSITIONS];
    uint16_t shift;
    struct block_fences fences;
};

// Of the cheapest ways to one lane that stay inside the block.
union block_row {
    uint16_t costs[LANE_COUNT];               // from each lane, or NO_PRICE
    uint8_t first_steps[BLOCK_POSITIONS / 2]; // from each position: the least rank, in four bits
};

// A function of its prices alone, so equal blocks share one. Plain data, as in map images.
struct block_table {
    struct block_prices prices;
    uint64_t open_lanes;
    uint16_t open_count;
    uint16_t headroom; // what can be added to any of its costs without reaching NO_PRICE
    alignas(64) uint8_t row_of_lane[LANE_COUNT];
    uint16_t lane_prices[LANE_COUNT]; // of a step along its side; NO_PRICE if a fence stops one
    union block_row rows[];           // the costs for each open lane, and then the first steps
};

union block_table_buffer {
    struct block_table table;
    uint8_t bytes[sizeof(struct block_table) + 2 * LANE_COUNT * sizeof(union block_row)];
};

static inline size_t block_table_size(const struct block_table *table) {
    return sizeof *table + 2 * table->open_count * sizeof *table->rows;
}

static inline const uint16_t *costs_to_lane(const struct block_table *table, int lane) {
    return table->rows[table->row_of_lane[lane]].costs;
}

static inline const uint8_t *first_steps_to_lane(const struct block_table *table, int lane) {
    return table->rows[table->open_count + table->row_of_lane[lane]].first_steps;
}

// ---- Landmarks

// A side has a column of distances for each landmark and flow: even columns are those from a
// landmark, and odd ones those to it. Its record is the least distance of each column, followed by
// the columns' lanes.
enum { MAX_LANDMARK_COLUMNS = 32 };

static inline size_t side_record_length(int columns) {
    return (size_t)columns * (1 + BLOCK_WIDTH);
}

static inline size_t column_offset(int columns, int column) {
    return (size_t)columns + (size_t)column * BLOCK_WIDTH;
}

// A lower bound on the cost of going from the destination to a lane. All zero gives 0.
struct block_heuristic {
    struct point destination;
    int32_t straight, diagonal; // of the octile distance
    int columns;                // of landmarks: 0, or a multiple of 8
    int32_t slack;              // a column is chosen at a side if it is this close to the best
    int32_t at_destination[MAX_LANDMARK_COLUMNS];
};

// ---- Kernels

// Positions outside `area` count as blocked.
typedef void block_loader(struct block_costs *costs, const struct graph *graph, struct rect area,
                          struct point block);

// Relaxes the block until no position can be lowered, along `first` to begin with. `plane` has the
// costs so far, or with `is_blank` anything at all. Returns the lanes that it lowered.
typedef uint64_t block_sweeper(const struct block_costs *costs, struct block_plane *plane,
                               bool is_blank, struct block_sides *sides, enum flow flow,
                               enum axis first);

struct block_kernels {
    block_loader *load,
        *load_wide; // the first gives narrow costs where it can, which suit only a sweep
    block_sweeper *sweep;

    // Relaxes the block from `*sources`, and leaves there those lanes that it needed. Returns the
    // lanes that it lowered.
    uint64_t (*min_plus)(const struct block_table *table, struct block_sides *sides, enum flow flow,
                         uint64_t *sources);

    // Fills in a table from its prices. False if a way in it costs too much.
    bool (*build_table)(union block_table_buffer *buffer);

    // The columns that bound best at one side, a bit for each. They serve for the whole block, so
    // it asks the processor for those of the other sides.
    uint32_t (*choose_columns)(const struct block_heuristic *heuristic,
                               const int32_t *const records[SIDE_COUNT], int side);

    // For each side, the least cost plus heuristic among some lanes, of which there is one at
    // least. `records` are the sides'.
    void (*least_keys)(const struct block_heuristic *heuristic,
                       const int32_t *const records[SIDE_COUNT], uint32_t columns,
                       struct point block, const struct block_sides *sides, uint64_t lanes,
                       int32_t keys[SIDE_COUNT]);

    // The same for one side, with landmarks.
    int32_t (*least_key_of)(const struct block_heuristic *heuristic, const int32_t *record,
                            struct point block, const struct block_sides *sides, int side,
                            unsigned lanes);

    // For one side, the least cost plus octile distance from a position, among some of its lanes.
    int32_t (*least_key_from)(struct point from, struct step_cost step, struct point block,
                              const struct block_sides *sides, int side, unsigned lanes);

    // A position's distance in each column, from its costs to or from the sides, by flow.
    void (*measure)(int32_t *distances, int columns, const int32_t *const records[SIDE_COUNT],
                    const struct block_sides ways[2]);

    // Gives each position of a finished backward flood the rank of its first step inside the block.
    // Returns the greatest finite cost.
    int32_t (*rank_steps)(const struct block_costs *costs, const struct block_plane *plane,
                          uint8_t ranks[BLOCK_POSITIONS]);
};

extern const struct block_kernels BLOCK_KERNELS_PORTABLE, BLOCK_KERNELS_AVX2;

static inline void fill_infinite(int32_t *costs, size_t count) {
    for (size_t i = 0; i < count; i++)
        costs[i] = INFINITE_COST;
}
