// Reads what it costs to enter each position of a block, and which steps fences stop there.
#include "common/blocks/kernels.h"
#include "common/graph/surcharges.h"
#include "common/graph/tile_window.h"

enum { ROW_SHORTS = BLOCK_WIDTH / SHORT_LANES }; // vectors that hold a short for each of a row

static void read_open_rows(uint16_t rows[BLOCK_WIDTH], const struct graph *graph, struct rect area,
                           struct point origin) {
    uint64_t columns = bits_between(area.x - origin.x, area.x + area.width - 1 - origin.x);
    int shift = within_chunk(origin.x);
    bool straddles =
        shift > CHUNK_SIDE - BLOCK_WIDTH && origin.x - shift + CHUNK_SIDE < graph->width;
    memset(rows, 0, BLOCK_WIDTH * sizeof *rows);
    int32_t bottom = MIN(origin.y + BLOCK_WIDTH, area.y + area.height);
    for (int32_t y = MAX(origin.y, area.y); y < bottom;) {
        const struct chunk *const *chunks =
            &graph->chunks[graph_chunk_index(graph, (struct point){origin.x, y})];
        const struct chunk *left = chunks[0], *right = chunks[straddles];
        uint64_t from_right = straddles ? UINT64_MAX : 0;
        for (int32_t end = MIN((y | (CHUNK_SIDE - 1)) + 1, bottom); y < end; y++) {
            uint64_t row = chunk_row(left, within_chunk(y)) >> shift |
                           (chunk_row(right, within_chunk(y)) & from_right) << (-shift & 63);
            rows[y - origin.y] = (uint16_t)(row & columns);
        }
    }
}

// Of the 16 positions from `origin` on, the edges that lie inside their block.
static void read_fence_row(struct block_fences *fences, const struct graph *graph,
                           struct point origin, int y) {
    for (int32_t x = origin.x & -CHUNK_SIDE; x < MIN(origin.x + BLOCK_WIDTH, graph->width);
         x += CHUNK_SIDE) {
        const struct fence_bits *bits =
            chunk_fences(graph_chunk(graph, (struct point){x, origin.y}));
        for (int heading = 0; bits && heading < 4; heading++) {
            uint64_t row = bits->stopped[heading][within_chunk(origin.y)];
            uint16_t inside = heading % 2 == ROWS ? 0x7FFF : y < BLOCK_PITCH ? 0xFFFF : 0;
            row = x <= origin.x ? row >> (origin.x - x) : row << (x - origin.x);
            fences->stopped[heading][y] |= (uint16_t)row & inside;
        }
    }
}

static void load_fences(struct block_costs *costs, const struct graph *graph, struct point origin) {
    costs->has_fences = false;
    if (!graph->fences || origin.x >= graph->width)
        return;
    memset(costs->fences, 0, sizeof costs->fences);
    for (int y = 0; y < MIN(BLOCK_WIDTH, graph->height - origin.y); y++)
        read_fence_row(costs->fences, graph, (struct point){origin.x, origin.y + y}, y);
    for (int heading = 0; heading < 4; heading++) {
        for (int y = 0; y < BLOCK_WIDTH; y++) {
            for (unsigned row = costs->fences[ROWS].stopped[heading][y]; row; row &= row - 1) {
                costs->fences[COLUMNS].stopped[heading ^ 1][lowest_bit(row)] |= (uint16_t)(1U << y);
                costs->has_fences = true;
            }
        }
    }
}

// Prices `side` rows of `side` tiles each, into rows that are `width` apart.
ALWAYS_INLINE void price_tiles(const struct graph *graph, struct point origin, int side, int width,
                               int32_t *restrict straight, int32_t *restrict diagonal) {
    tile_window window;
    size_t stride;
    const uint8_t *tiles =
        graph_read_tiles(graph, (struct rect){origin.x, origin.y, side, side}, window, &stride);
    const struct step_cost *prices = graph->rules->costs;
    if (graph->layer->terrains >> INT_LANES == 0) { // a vector holds every price
        ints straights = {0}, diagonals = {0};
        for (uint32_t i = 0; i < MIN(graph->rules->terrain_count, INT_LANES); i++) {
            straights[i] = (int32_t)prices[i].straight;
            diagonals[i] = (int32_t)prices[i].diagonal;
        }
        for (int y = 0; y < side; y++, tiles += stride) {
            for (int next = 0; next < side; next += INT_LANES) {
                int x = MIN(next, side - INT_LANES);
                *(ints *)&straight[y * width + x] = ints_look_up(straights, &tiles[x]);
                *(ints *)&diagonal[y * width + x] = ints_look_up(diagonals, &tiles[x]);
            }
        }
        return;
    }
    for (int y = 0; y < side; y++, tiles += stride) {
        UNROLLED_FOR(int x = 0; x < side; x++) {
            straight[y * width + x] = (int32_t)prices[tile_terrain(tiles[x])].straight;
            diagonal[y * width + x] = (int32_t)prices[tile_terrain(tiles[x])].diagonal;
        }
    }
}

enum { TILES_WIDTH = BLOCK_WIDTH + MAX_FOOTPRINT };

static void sum_footprints(struct block_plane *sums, const int32_t *tiles, int size) {
    ints across[TILES_WIDTH][ROW_VECTORS] = {0};
    for (int y = 0; y < BLOCK_PITCH + size; y++)
        for (int x = 0; x < size; x++)
            UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
                across[y][i] += ((const ints *)&tiles[y * TILES_WIDTH + x])[i];
    for (int y = 0; y < BLOCK_WIDTH; y++) {
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++) {
            ints sum = {0};
            for (int below = 0; below < size; below++)
                sum += across[y + below][i];
            row_of(sums->positions, y)[i] = sum;
        }
    }
}

static void price_positions(struct block_costs *costs, const struct graph *graph,
                            struct point origin) {
    int size = (int)graph->rules->size;
    if (graph->has_uniform_terrain) {
        for (int i = 0; i < PLANE_VECTORS; i++) {
            ((ints *)costs->straight.positions)[i] = ints_of((int32_t)graph->cheapest.straight);
            ((ints *)costs->diagonal.positions)[i] = ints_of((int32_t)graph->cheapest.diagonal);
        }
    } else if (size == 1) {
        price_tiles(graph, origin, BLOCK_WIDTH, BLOCK_WIDTH, costs->straight.positions,
                    costs->diagonal.positions);
    } else {
        int32_t straight[TILES_WIDTH * TILES_WIDTH], diagonal[TILES_WIDTH * TILES_WIDTH];
        price_tiles(graph, origin, BLOCK_PITCH + size, TILES_WIDTH, straight, diagonal);
        sum_footprints(&costs->straight, straight, size);
        if (costs->has_diagonals)
            sum_footprints(&costs->diagonal, diagonal, size);
    }
}

// `tiles` has the surcharges of the tiles under the block. For a footprint of one that is a plane.
ALWAYS_INLINE void add_to_plane(struct block_plane *costs, const int32_t *tiles, int size) {
    struct block_plane sums;
    if (size > 1)
        sum_footprints(&sums, tiles, size);
    for (int i = 0; i < PLANE_VECTORS; i++)
        ((ints *)costs->positions)[i] += ((const ints *)(size > 1 ? sums.positions : tiles))[i];
}

static void add_surcharges(struct block_costs *costs, const struct graph *graph,
                           struct point block) {
    int size = (int)graph->rules->size, width = size > 1 ? TILES_WIDTH : BLOCK_WIDTH;
    int32_t tiles[TILES_WIDTH * TILES_WIDTH];
    if (!graph_read_surcharges(graph, block_area(block), (uint32_t *)tiles, (size_t)width))
        return;
    add_to_plane(&costs->straight, tiles, size);
    if (!costs->has_diagonals)
        return;
    for (int i = 0; i < (BLOCK_PITCH + size) * width; i++)
        tiles[i] = (int32_t)diagonal_surcharge((uint32_t)tiles[i]);
    add_to_plane(&costs->diagonal, tiles, size);
}

static void block_out(struct block_plane *plane, const uint16_t open[BLOCK_WIDTH]) {
    for (int y = 0; y < BLOCK_WIDTH; y++) {
        ints *row = row_of(plane->positions, y);
        UNROLLED_FOR(int i = 0; i < ROW_VECTORS; i++)
            row[i] = ints_select(ints_from_bits(open[y] >> i * INT_LANES), row[i], INFINITE_INTS);
    }
}

void KERNELS(load_wide_block)(struct block_costs *costs, const struct graph *graph,
                              struct rect area, struct point block) {
    uint16_t open[BLOCK_WIDTH];
    read_open_rows(open, graph, area, block_origin(block));
    costs->has_diagonals = graph->rules->moves == 8;
    costs->has_usual_diagonals = graph->has_usual_diagonals;
    price_positions(costs, graph, block_origin(block));
    if (graph->has_surcharges)
        add_surcharges(costs, graph, block);
    block_out(&costs->straight, open);
    if (costs->has_diagonals)
        block_out(&costs->diagonal, open);
    costs->is_narrow = false;
    load_fences(costs, graph, block_origin(block));
}

// Whether each position costs what a small table says of its one tile.
static bool has_plain_prices(const struct graph *graph) {
    return graph->rules->size == 1 && !graph->has_surcharges &&
           graph->layer->terrains >> SHORT_TABLE_LENGTH == 0 && graph->dearest <= MAX_NARROW_PRICE;
}

// The tiles tell where the unit can stand, unless the area or `avoid` keeps it out of more.
static void load_plain_prices(struct block_costs *costs, const struct graph *graph,
                              struct rect area, struct point block) {
    assert(rect_encloses(tiles_local_bounds(graph->base), area));
    const struct rules *rules = graph->rules;
    shorts_table straights = {0}, diagonals = {0};
    UNROLLED_FOR(uint32_t i = 0; i < SHORT_TABLE_LENGTH; i++) {
        bool is_passable = i < rules->terrain_count && rules->costs[i].straight;
        straights[i] = is_passable ? (uint16_t)rules->costs[i].straight : NO_PRICE;
        diagonals[i] = is_passable ? (uint16_t)rules->costs[i].diagonal : NO_PRICE;
    }
    tile_window window;
    size_t stride;
    const uint8_t *tiles = graph_read_tiles(graph, block_area(block), window, &stride);
    shorts *straight = (shorts *)costs->narrow_straight[ROWS].positions;
    shorts *diagonal = (shorts *)costs->narrow_diagonal[ROWS].positions;
    uint16_t last_free = tile_make(MAX_TERRAINS - 1, (int)rules->explosives);
    for (int y = 0; y < BLOCK_WIDTH; y++, tiles += stride) {
        UNROLLED_FOR(int i = 0; i < ROW_SHORTS; i++) {
            shorts row = shorts_widen(&tiles[i * SHORT_LANES]), blocked = (shorts)(row > last_free);
            straight[y * ROW_SHORTS + i] = blocked | shorts_look_up(straights, row);
            diagonal[y * ROW_SHORTS + i] = blocked | shorts_look_up(diagonals, row);
        }
    }
    if (!rect_encloses(area, block_area(block)) || graph_avoids(graph, block_area(block))) {
        uint16_t open[BLOCK_WIDTH];
        read_open_rows(open, graph, area, block_origin(block));
        for (int i = 0; i < BLOCK_WIDTH * ROW_SHORTS; i++) {
            shorts blocked =
                ~shorts_from_bits(open[i / ROW_SHORTS] >> i % ROW_SHORTS * SHORT_LANES);
            straight[i] |= blocked;
            diagonal[i] |= blocked;
        }
    }
    costs->has_diagonals = rules->moves == 8;
    costs->has_usual_diagonals = graph->has_usual_diagonals;
    costs->is_narrow = true;
    load_fences(costs, graph, block_origin(block));
}

static bool try_to_narrow(struct narrow_plane *plane, const struct block_plane *wide) {
    narrow_costs(plane->positions, wide->positions, BLOCK_POSITIONS, 0);
    return greatest_narrow_cost(plane->positions, BLOCK_POSITIONS) <= MAX_NARROW_PRICE;
}

void KERNELS(load_block)(struct block_costs *costs, const struct graph *graph, struct rect area,
                         struct point block) {
    if (has_plain_prices(graph)) {
        load_plain_prices(costs, graph, area, block);
    } else {
        KERNELS(load_wide_block)(costs, graph, area, block);
        costs->is_narrow =
            try_to_narrow(costs->narrow_straight, &costs->straight) &&
            (!costs->has_diagonals || try_to_narrow(costs->narrow_diagonal, &costs->diagonal));
    }
    if (costs->is_narrow)
        shorts_transpose(&costs->narrow_straight[ROWS], &costs->narrow_straight[COLUMNS]);
    if (costs->is_narrow && costs->has_diagonals)
        shorts_transpose(&costs->narrow_diagonal[ROWS], &costs->narrow_diagonal[COLUMNS]);
}
