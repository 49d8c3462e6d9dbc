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

static bool span_is_open(const struct board *board, struct span span, int32_t y) {
    for (int32_t x = span.first & -CHUNK_SIDE; x <= span.last; x += CHUNK_SIDE) {
        uint64_t row = chunk_row(board_chunk(board, (struct point){x, y}), within_chunk(y));
        if (~row & bits_between(span.first - x, span.last - x))
            return false;
    }
    return true;
}

bool board_line_is_clear(const struct board *board, struct point from, struct point to) {
    for (int32_t y = from.y;; y += sign_of(to.y - from.y)) {
        if (!span_is_open(board, sweep_row(from, to, y), y))
            return false;
        if (y == to.y)
            return true;
    }
}

uint64_t board_leg_cost(const struct board *board, struct point from, int direction,
                        int32_t steps) {
    uint64_t cost = 0;
    for (; steps > 0; steps--) {
        struct point to = point_along(from, direction, 1);
        if (!board_is_open(board, to) ||
            (direction % 2 && !(board_is_open(board, (struct point){to.x, from.y}) &&
                                board_is_open(board, (struct point){from.x, to.y}))))
            return ILLEGAL_LEG;
        cost += cost_toward(board_cost(board, to), direction);
        from = to;
    }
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
