#include "common/graph/graph.h"

#include "common/base/prefetch.h"
#include "common/graph/surcharges.h"
#include "common/grid/sweep.h"

// Two diagonal steps can stand in for two straight ones, and two straight ones for a diagonal.
static struct step_cost least_steps(struct step_cost cheapest, uint32_t moves) {
    uint32_t two_straight = 2 * MIN(cheapest.straight, UINT32_MAX / 2);
    if (moves == 4)
        return (struct step_cost){cheapest.straight, two_straight};
    return (struct step_cost){MIN(cheapest.straight, cheapest.diagonal),
                              MIN(cheapest.diagonal, two_straight)};
}

void graph_init(struct graph *graph, struct layer *layer, const struct rules *rules) {
    assert(layer->is_built && layer->key.size == rules->size);
    struct step_cost low = {MAX_SCALED_COST, MAX_SCALED_COST}, high = {1, 1};
    bool has_usual_diagonals = true;
    for (uint64_t left = layer->terrains & layer->key.terrains; left; left &= left - 1) {
        struct step_cost cost = rules->costs[lowest_bit(left)];
        if (rules->moves == 4)
            cost.diagonal = cost.straight;
        else
            has_usual_diagonals &=
                cost.straight < cost.diagonal && cost.diagonal < 2 * cost.straight;
        low =
            (struct step_cost){MIN(low.straight, cost.straight), MIN(low.diagonal, cost.diagonal)};
        high = (struct step_cost){MAX(high.straight, cost.straight),
                                  MAX(high.diagonal, cost.diagonal)};
    }
    uint32_t footprint = rules->size * rules->size;
    struct step_cost cheapest = {low.straight * footprint, low.diagonal * footprint};
    *graph = graph_of_positions(layer);
    graph->rules = rules;
    graph->patches = layer->patches;
    graph->uniform = graph->has_uniform_terrain = step_cost_equal(low, high);
    graph->has_usual_diagonals = has_usual_diagonals;
    graph->cheapest = cheapest;
    graph->least = graph->least_with_links = least_steps(cheapest, rules->moves);
    graph->dearest = (uint64_t)MAX(high.straight, high.diagonal) * footprint;
    graph->shared = graph;
    graph->fences = layer->fenced_pages ? layer->grid->passages.fences : NULL;
    graph->region_graph = layer->region_graph;
    if (graph->region_graph && graph->region_graph->links.count) {
        uint32_t per_step = graph->region_graph->least_per_step;
        graph->links = layer->grid->passages.links;
        graph->least_with_links = (struct step_cost){MIN(graph->least.straight, per_step),
                                                     MIN(graph->least.diagonal, per_step)};
    }
}

void graph_prefetch_end(const struct graph *graph, struct point at) {
    if (!graph_contains(graph, at))
        return;
    uint32_t index = graph_chunk_index(graph, at);
    const struct chunk *chunk = graph->chunks[index];
    int32_t x = within_chunk(at.x), y = within_chunk(at.y);
    __builtin_prefetch(&chunk->open[ROWS][1 + y]);
    __builtin_prefetch(&chunk->first_run[y]);
    __builtin_prefetch(&chunk->fenced_pages);
    __builtin_prefetch((const char *)(chunk + 1) + CACHE_LINE_BYTES); // labels
    __builtin_prefetch(&graph->layer->regions[index]);
    if (graph->has_uniform_terrain) {
        __builtin_prefetch(&chunk->open[COLUMNS][1 + x]);
        UNROLLED_FOR(int heading = 0; heading < 4; heading++)
            __builtin_prefetch(&chunk->stops[heading][heading % 2 ? x : y]);
    } else if (graph->patches) {
        __builtin_prefetch(graph->patches[index]);
    }
}

// Of a span in row `line`, or in that column.
ALWAYS_INLINE bool span_is_open(const struct graph *graph, struct span span, int32_t line,
                                enum axis axis) {
    struct point first =
        axis == ROWS ? (struct point){span.first, line} : (struct point){line, span.first};
    const struct chunk *const *chunk = &graph->chunks[graph_chunk_index(graph, first)];
    uint64_t wanted = UINT64_MAX << within_chunk(span.first);
    for (int32_t last = span.last - (span.first & -CHUNK_SIDE);; last -= CHUNK_SIDE) {
        uint64_t blocked = wanted & ~(*chunk)->open[axis][1 + within_chunk(line)];
        if (last < CHUNK_SIDE)
            return !(blocked << (CHUNK_SIDE - 1 - last));
        if (blocked)
            return false;
        chunk += axis == ROWS ? 1 : graph->chunks_across;
        wanted = UINT64_MAX;
    }
}

ALWAYS_INLINE bool is_fenced_off(const struct graph *graph, struct point from, struct point to) {
    return graph->fences && fences_stop_line(graph->fences, graph->rules->size, from, to);
}

// Most long lines are blocked, and for several rows. So a few rows far apart are tried first.
bool graph_line_is_clear(const struct graph *graph, struct point from, struct point to) {
    enum { ROW_STRIDE = 8 };
    int32_t top = MIN(from.y, to.y), bottom = MAX(from.y, to.y);
    for (int32_t first = top; first <= MIN(top + ROW_STRIDE - 1, bottom); first++)
        for (int32_t y = first; y <= bottom; y += ROW_STRIDE)
            if (!span_is_open(graph, sweep_row(from, to, y), y, ROWS))
                return false;
    return !is_fenced_off(graph, from, to);
}

// Each step needs a square of four positions: two bits in each of two rows.
static bool diagonal_is_clear(const struct graph *graph, struct point top, struct point bottom) {
    int32_t slope = bottom.x < top.x ? -1 : 1;
    struct point square = {top.x - (slope < 0), top.y};
    while (square.y < bottom.y) {
        int32_t x = within_chunk(square.x), y = within_chunk(square.y);
        const struct chunk *chunk = graph_chunk(graph, square);
        int32_t steps = 1;
        if (x == CHUNK_SIDE - 1) { // the square straddles two chunks
            const struct chunk *right = graph_chunk(graph, (struct point){square.x + 1, square.y});
            if (!((chunk_row(chunk, y) & chunk_row(chunk, y + 1)) >> x & chunk_row(right, y) &
                  chunk_row(right, y + 1)))
                return false;
        } else {
            int32_t room = slope > 0 ? CHUNK_SIDE - 1 - x : x + 1;
            steps = MIN(MIN(room, CHUNK_SIDE - y), bottom.y - square.y);
            const uint64_t *row = &chunk->open[ROWS][1 + y], *end = row + steps;
            for (uint64_t pair = UINT64_C(3) << x; row < end; row++) {
                if (~(row[0] & row[1]) & pair)
                    return false;
                pair = slope > 0 ? pair << 1 : pair >> 1;
            }
        }
        square = (struct point){square.x + slope * steps, square.y + steps};
    }
    return true;
}

ALWAYS_INLINE bool segment_is_clear(const struct graph *graph, struct point from, struct point to) {
    if (from.y == to.y)
        return span_is_open(graph, (struct span){MIN(from.x, to.x), MAX(from.x, to.x)}, to.y, ROWS);
    if (from.x == to.x)
        return span_is_open(graph, (struct span){MIN(from.y, to.y), MAX(from.y, to.y)}, to.x,
                            COLUMNS);
    return from.y < to.y ? diagonal_is_clear(graph, from, to) : diagonal_is_clear(graph, to, from);
}

bool graph_segment_is_clear(const struct graph *graph, struct point from, struct point to) {
    return segment_is_clear(graph, from, to) && !is_fenced_off(graph, from, to);
}

bool graph_turn_is_clear(const struct graph *graph, struct point from, struct point turn,
                         struct point to) {
    bool diagonal_first = from.x != turn.x && from.y != turn.y; // that takes longer to check
    return graph_is_open(graph, turn) &&
           segment_is_clear(graph, diagonal_first ? to : from, turn) &&
           segment_is_clear(graph, turn, diagonal_first ? from : to) &&
           !is_fenced_off(graph, from, turn) && !is_fenced_off(graph, turn, to);
}

// Of a straight step between open positions.
ALWAYS_INLINE bool stops_step(const struct graph *graph, struct point from, int direction) {
    struct point edge = edge_of_step(from, direction);
    const struct fence_bits *fences = chunk_fences(graph_chunk(graph, edge));
    return fences &&
           has_bit(fences->stopped[direction / 2][within_chunk(edge.y)], within_chunk(edge.x));
}

// Between a position and its neighbour in a straight direction, one way or the other.
ALWAYS_INLINE bool stops_between(const struct graph *graph, struct point at, int direction,
                                 bool inward) {
    return inward ? stops_step(graph, point_along(at, direction, 1), opposite_of(direction))
                  : stops_step(graph, at, direction);
}

unsigned graph_unfenced(const struct graph *graph, struct point at, unsigned moves, bool inward) {
    UNROLLED_FOR(int direction = 0; direction < DIRECTION_COUNT; direction += 2)
        if (has_bit(moves, direction) && stops_between(graph, at, direction, inward))
            moves &= ~directions_turned(1 << NORTH_EAST | 1 << EAST | 1 << SOUTH_EAST, direction);
    UNROLLED_FOR(int direction = 1; direction < DIRECTION_COUNT; direction += 2) {
        int left = direction - 1, right = (direction + 1) % DIRECTION_COUNT;
        if (has_bit(moves, direction) &&
            (stops_between(graph, point_along(at, left, 1), right, inward) ||
             stops_between(graph, point_along(at, right, 1), left, inward)))
            moves &= ~(1U << direction);
    }
    return moves;
}

// Of entering some tiles in a line, the first at `at`.
ALWAYS_INLINE uint64_t line_of_tiles_cost(const struct graph *graph, struct point at,
                                          struct point step, bool is_diagonal, int32_t count) {
    const struct step_cost *prices = graph->rules->costs;
    uint64_t cost = 0;
    while (count) {
        const uint8_t *tile = graph_tile_address(graph, at);
        ptrdiff_t width = graph->width;
        int32_t run = count;
        if (graph->patches) {
            run = MIN(run, steps_in_page(at, step));
            width = tile == patch_tile(NULL, graph->base, at) ? width : PAGE_SIDE;
        }
        for (ptrdiff_t i = 0, stride = step.y * width + step.x; i < run; i++) {
            const struct step_cost *price = &prices[tile_terrain(tile[i * stride])];
            cost += is_diagonal ? price->diagonal : price->straight;
        }
        count -= run;
        at = (struct point){at.x + step.x * run, at.y + step.y * run};
    }
    return cost;
}

uint64_t graph_segment_cost(const struct graph *graph, struct point from, struct point to) {
    struct point step = {sign_of(to.x - from.x), sign_of(to.y - from.y)};
    int32_t steps = steps_between(from, to), size = (int32_t)graph->rules->size;
    bool is_diagonal = step.x && step.y;
    uint64_t cost = graph->has_surcharges ? graph_segment_surcharge(graph, from, to) : 0;
    if (graph->has_uniform_terrain)
        return cost + (uint64_t)steps *
                          (is_diagonal ? graph->cheapest.diagonal : graph->cheapest.straight);
    struct point first = {from.x + step.x, from.y + step.y};
    for (struct point tile = first; tile.y < first.y + size; tile.y++)
        for (tile.x = first.x; tile.x < first.x + size; tile.x++)
            cost += is_diagonal ? line_of_tiles_cost(graph, tile, step, true, steps)
                                : line_of_tiles_cost(graph, tile, step, false, steps);
    return cost;
}

uint64_t graph_row_within(const struct graph *graph, struct point at, uint64_t wanted,
                          struct region_set set) {
    uint32_t index = graph_chunk_index(graph, at);
    const struct chunk *chunk = graph->chunks[index];
    const uint16_t *label = &chunk_labels(chunk)[chunk->first_run[within_chunk(at.y)]];
    uint64_t within = 0, cuts = chunk_cuts(chunk, ROWS, within_chunk(at.y));
    for (uint64_t left = chunk_row(chunk, within_chunk(at.y)); left & wanted; label++) {
        uint64_t run = first_run_of(left, cuts);
        if (run & wanted &&
            region_set_has(set, region_of_label(graph->layer->regions, index, chunk, *label)))
            within |= run;
        left ^= run;
    }
    return within & wanted;
}

bool graph_chunk_meets(const struct graph *graph, struct point at, struct region_set set) {
    uint32_t index = graph_chunk_index(graph, at);
    const struct chunk *chunk = graph->chunks[index];
    for (uint32_t label = 0; label < chunk->label_count; label++)
        if (region_set_has(set, region_of_label(graph->layer->regions, index, chunk, label)))
            return true;
    return false;
}
