#include "common/layer/board.h"

#include "common/grid/sweep.h"

void board_init(struct board *board, const struct layer *layer, const struct rules *rules,
                uint64_t terrains) {
    struct step_cost least = {MAX_SCALED_COST, MAX_SCALED_COST}, most = {1, 1};
    for (; terrains; terrains &= terrains - 1) {
        struct step_cost cost = rules->costs[lowest_bit(terrains)];
        if (!cost.straight)
            continue;
        least.straight = MIN(least.straight, cost.straight);
        least.diagonal = MIN(least.diagonal, cost.diagonal);
        most.straight = MAX(most.straight, cost.straight);
        most.diagonal = MAX(most.diagonal, cost.diagonal);
    }
    uint32_t footprint = rules->size * rules->size;
    const struct tiles *base = layer->base;
    *board = (struct board){
        .base = base,
        .rules = rules,
        .width = base->bounds.width,
        .height = base->bounds.height,
        .chunks_across = chunks_over(base->bounds.width),
        .chunks = layer->chunks,
        .regions = layer->regions,
        .uniform = step_cost_equal(least, most),
        .cheapest = {least.straight * footprint, least.diagonal * footprint},
        .dearest = MAX(most.straight, rules->moves == 8 ? most.diagonal : 0) * footprint,
    };
}

// Of a span in row `line`, or in that column.
static bool span_is_open(const struct board *board, struct span span, int32_t line, bool vertical) {
    for (int32_t start = span.first & -CHUNK_SIDE; start <= span.last; start += CHUNK_SIDE) {
        const struct plane *plane = vertical
                                        ? &board_chunk(board, (struct point){line, start})->columns
                                        : &board_chunk(board, (struct point){start, line})->rows;
        if (~plane->open[1 + within_chunk(line)] &
            bits_between(span.first - start, span.last - start))
            return false;
    }
    return true;
}

bool board_line_is_clear(const struct board *board, struct point from, struct point to) {
    for (int32_t y = from.y;; y += sign_of(to.y - from.y)) {
        if (!span_is_open(board, sweep_row(from, to, y), y, false))
            return false;
        if (y == to.y)
            return true;
    }
}

// Each step needs a square of four positions: two bits in each of two rows.
static bool diagonal_is_clear(const struct board *board, struct point top, struct point bottom) {
    int32_t slope = sign_of(bottom.x - top.x);
    struct point square = {top.x - (slope < 0), top.y};
    while (square.y < bottom.y) {
        int32_t x = within_chunk(square.x), y = within_chunk(square.y);
        const struct chunk *chunk = board_chunk(board, square);
        int32_t steps = 1;
        if (x == CHUNK_SIDE - 1) { // the square straddles two chunks
            const struct chunk *right = board_chunk(board, (struct point){square.x + 1, square.y});
            if (!((chunk_row(chunk, y) & chunk_row(chunk, y + 1)) >> x & chunk_row(right, y) &
                  chunk_row(right, y + 1)))
                return false;
        } else {
            int32_t room = slope > 0 ? CHUNK_SIDE - 1 - x : x + 1;
            steps = MIN(MIN(room, CHUNK_SIDE - y), bottom.y - square.y);
            for (int32_t end = y + steps; y < end; y++, x += slope)
                if (((chunk_row(chunk, y) & chunk_row(chunk, y + 1)) >> x & 3) != 3)
                    return false;
        }
        square = (struct point){square.x + slope * steps, square.y + steps};
    }
    return true;
}

bool board_leg_is_clear(const struct board *board, struct point from, struct point to) {
    if (from.y == to.y)
        return span_is_open(board, (struct span){MIN(from.x, to.x), MAX(from.x, to.x)}, to.y,
                            false);
    if (from.x == to.x)
        return span_is_open(board, (struct span){MIN(from.y, to.y), MAX(from.y, to.y)}, to.x, true);
    return from.y < to.y ? diagonal_is_clear(board, from, to) : diagonal_is_clear(board, to, from);
}

uint64_t board_leg_cost(const struct board *board, struct point from, struct point to) {
    int direction = direction_toward(from, to);
    int32_t steps = steps_between(from, to);
    if (board->uniform)
        return (uint64_t)steps * cost_toward(board->cheapest, direction);
    uint64_t cost = 0;
    for (int32_t step = 1; step <= steps; step++)
        cost += cost_toward(board_cost(board, point_along(from, direction, step)), direction);
    return cost;
}

uint64_t board_row_within(const struct board *board, struct point at, uint64_t wanted,
                          struct region_set set) {
    uint32_t index = board_chunk_index(board, at);
    const struct chunk *chunk = board->chunks[index];
    const uint16_t *label = &chunk->labels[chunk->first_run[within_chunk(at.y)]];
    uint64_t within = 0;
    for (uint64_t left = chunk_row(chunk, within_chunk(at.y)); left & wanted; label++) {
        uint64_t run = lowest_run(left);
        if (run & wanted &&
            region_set_has(set, region_of_label(board->regions, index, chunk, *label)))
            within |= run;
        left ^= run;
    }
    return within & wanted;
}

bool board_chunk_meets(const struct board *board, struct point at, struct region_set set) {
    uint32_t index = board_chunk_index(board, at);
    const struct chunk *chunk = board->chunks[index];
    for (uint32_t label = 0; label < chunk->label_count; label++)
        if (region_set_has(set, region_of_label(board->regions, index, chunk, label)))
            return true;
    return false;
}
