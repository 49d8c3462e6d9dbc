#include "common/graph/surcharges.h"

#include "common/graph/tile_window.h"

void graph_set_surcharges(struct graph *graph, struct extra_costs *extra_costs,
                          uint32_t break_cost) {
    assert(!graph->has_surcharges);
    if (!extra_costs && !break_cost)
        return;
    graph->has_surcharges = true;
    graph->uniform = false;
    graph->extra_costs = extra_costs;
    graph->break_cost = break_cost;
    uint64_t most = diagonal_surcharge((extra_costs ? extra_costs->most : 0) + break_cost);
    graph->dearest += most * graph->rules->size * graph->rules->size;
}

static const struct cost_patch *cost_patch_of(const struct graph *graph, struct point at) {
    return extra_costs_patch(graph->extra_costs, graph_chunk_index(graph, at));
}

static uint32_t break_cost_at(const struct graph *graph, struct point at) {
    bool breaks = graph->break_cost && tile_obstacle(graph_tile(graph, at)) == OBSTACLE_BREAKABLE;
    return breaks ? graph->break_cost : 0;
}

struct position_cost graph_surcharge(const struct graph *graph, struct point at) {
    int32_t size = (int32_t)graph->rules->size;
    struct position_cost sum = {0, 0};
    for (struct point tile = at; tile.y < at.y + size; tile.y++) {
        for (tile.x = at.x; tile.x < at.x + size; tile.x++) {
            uint32_t surcharge =
                cost_patch_at(cost_patch_of(graph, tile), tile) + break_cost_at(graph, tile);
            sum.straight += surcharge;
            sum.diagonal += diagonal_surcharge(surcharge);
        }
    }
    return sum;
}

// Of entering some tiles in a line, the first at `at`. It passes over a page at a time.
static uint64_t line_surcharge(const struct graph *graph, struct point at, struct point step,
                               int32_t count) {
    bool is_diagonal = step.x && step.y;
    uint64_t sum = 0;
    for (int32_t run; count; count -= run) {
        run = MIN(count, steps_in_page(at, step));
        uint32_t level;
        const uint32_t *page = cost_patch_page(cost_patch_of(graph, at), at, &level);
        bool is_even = !page && !graph->break_cost;
        if (is_even)
            sum += (uint64_t)run * (is_diagonal ? diagonal_surcharge(level) : level);
        for (int32_t i = 0; !is_even && i < run; i++) {
            struct point tile = {at.x + step.x * i, at.y + step.y * i};
            uint32_t surcharge =
                (page ? page[index_in_page(tile)] : level) + break_cost_at(graph, tile);
            sum += is_diagonal ? diagonal_surcharge(surcharge) : surcharge;
        }
        at = (struct point){at.x + step.x * run, at.y + step.y * run};
    }
    return sum;
}

uint64_t graph_segment_surcharge(const struct graph *graph, struct point from, struct point to) {
    struct point step = {sign_of(to.x - from.x), sign_of(to.y - from.y)};
    struct point first = {from.x + step.x, from.y + step.y};
    int32_t size = (int32_t)graph->rules->size;
    uint64_t sum = 0;
    for (struct point tile = first; tile.y < first.y + size; tile.y++)
        for (tile.x = first.x; tile.x < first.x + size; tile.x++)
            sum += line_surcharge(graph, tile, step, steps_between(from, to));
    return sum;
}

// Of a row of 16 to 32 tiles, in two loads that may overlap.
static bool has_breakable(const uint8_t *row, int32_t width) {
    uint64_t words[4];
    memcpy(words, row, 16);
    memcpy(words + 2, row + width - 16, 16);
    uint64_t breakable = UINT64_C(0x0101010101010101) * tile_make(0, OBSTACLE_BREAKABLE);
    return (words[0] | words[1] | words[2] | words[3]) & breakable;
}

// Returns whether it found any. With NULL `rows` that is all that it does.
static bool add_break_costs(const struct graph *graph, struct rect square, uint32_t *rows,
                            size_t stride) {
    uint32_t break_cost = graph->break_cost;
    if (!break_cost || !graph_contains(graph, (struct point){square.x, square.y}))
        return false;
    tile_window window;
    size_t tile_stride;
    const uint8_t *tiles = graph_read_tiles(graph, square, window, &tile_stride);
    bool has_any = false;
    for (int32_t y = 0; y < square.height && (rows || !has_any); y++, tiles += tile_stride) {
        if (!has_breakable(tiles, square.width))
            continue;
        has_any = true;
        for (int32_t x = 0; rows && x < square.width; x++)
            rows[(size_t)y * stride + (size_t)x] +=
                tile_obstacle(tiles[x]) == OBSTACLE_BREAKABLE ? break_cost : 0;
    }
    return has_any;
}

static struct rect tiles_under(const struct graph *graph, struct rect positions) {
    int32_t overhang = (int32_t)graph->rules->size - 1;
    return (struct rect){positions.x, positions.y, positions.width + overhang,
                         positions.height + overhang};
}

bool graph_charges_for_breaking(const struct graph *graph, struct rect positions) {
    return add_break_costs(graph, tiles_under(graph, positions), NULL, 0);
}

bool graph_read_surcharges(const struct graph *graph, struct rect positions, uint32_t *rows,
                           size_t stride) {
    struct rect square = tiles_under(graph, positions);
    struct rect area = rect_overlap(square, tiles_local_bounds(graph->base));
    memset(rows, 0, (size_t)square.height * stride * sizeof *rows);
    bool has_any = false;
    for (int32_t top = area.y & -PAGE_SIDE; graph->extra_costs && top < area.y + area.height;
         top += PAGE_SIDE) {
        for (struct point at = {area.x & -PAGE_SIDE, top}; at.x < area.x + area.width;
             at.x += PAGE_SIDE) {
            struct rect part = rect_overlap((struct rect){at.x, top, PAGE_SIDE, PAGE_SIDE}, area);
            uint32_t level = 0;
            const uint32_t *page =
                rect_is_empty(part) ? NULL : cost_patch_page(cost_patch_of(graph, at), at, &level);
            has_any |= page || level;
            for (int32_t y = part.y; (page || level) && y < part.y + part.height; y++) {
                uint32_t *row = &rows[(size_t)(y - area.y) * stride + (size_t)(part.x - area.x)];
                for (int32_t x = 0; x < part.width; x++)
                    row[x] = page ? page[(y - top) * PAGE_SIDE + part.x - at.x + x] : level;
            }
        }
    }
    return add_break_costs(graph, square, rows, stride) || has_any;
}
