#include "tests/unit/search/model.h"

static struct step_cost entry_cost(const struct tiles *tiles, const struct profile *profile,
                                   bool explosives, struct point at) {
    struct step_cost sum = {0, 0};
    for (int32_t y = at.y; y < at.y + (int32_t)profile->size; y++) {
        for (int32_t x = at.x; x < at.x + (int32_t)profile->size; x++) {
            if (x >= tiles->bounds.width || y >= tiles->bounds.height)
                return (struct step_cost){0, 0};
            uint8_t tile = tiles->cells[y * tiles->bounds.width + x];
            struct step_cost cost = profile->built_in[tile_terrain(tile)];
            if (!cost.straight || tile_obstacle(tile) == OBSTACLE_SOLID ||
                (tile_obstacle(tile) == OBSTACLE_BREAKABLE && !explosives))
                return (struct step_cost){0, 0};
            sum.straight += cost.straight;
            sum.diagonal += cost.diagonal;
        }
    }
    return sum;
}

void model_init(struct model *model, const struct tiles *tiles, const struct profile *profile,
                bool explosives) {
    *model = (struct model){tiles->bounds.width, tiles->bounds.height, (int32_t)profile->size,
                            profile->moves == 8, calloc(tiles_count(tiles), sizeof *model->entry)};
    for (size_t i = 0; i < model_area(model); i++)
        model->entry[i] = entry_cost(tiles, profile, explosives, model_point(model, i));
}

void model_free(struct model *model) {
    free(model->entry);
}

bool model_stands(const struct model *model, struct point at) {
    return at.x >= 0 && at.y >= 0 && at.x < model->width && at.y < model->height &&
           model->entry[model_index(model, at)].straight;
}

bool model_sweeps(struct point from, struct point to, struct point at) {
    int32_t dx = to.x - from.x, dy = to.y - from.y;
    return rect_contains(rect_around(rect_of_point(from), rect_of_point(to)), at) &&
           abs((at.x - from.x) * dy - (at.y - from.y) * dx) < MAX(abs(dx) + abs(dy), 1);
}

bool model_line_is_clear(const struct model *model, struct point from, struct point to) {
    for (struct point at = {0, MIN(from.y, to.y)}; at.y <= MAX(from.y, to.y); at.y++)
        for (at.x = MIN(from.x, to.x); at.x <= MAX(from.x, to.x); at.x++)
            if (model_sweeps(from, to, at) && !model_stands(model, at))
                return false;
    return true;
}

uint64_t model_step(const struct model *model, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if ((direction % 2 && !model->diagonals) || !model_stands(model, from) ||
        !model_stands(model, to) || !model_stands(model, (struct point){to.x, from.y}) ||
        !model_stands(model, (struct point){from.x, to.y}))
        return NO_ROUTE;
    struct step_cost cost = model->entry[model_index(model, to)];
    return direction % 2 ? cost.diagonal : cost.straight;
}

struct entry {
    uint64_t cost;
    size_t index;
};

struct heap {
    ARRAY_OF(struct entry);
};

static void push(struct heap *heap, struct entry entry) {
    if (!ARRAY_PUSH(heap, entry))
        abort();
    size_t hole = heap->count - 1;
    for (; hole && heap->items[(hole - 1) / 2].cost > entry.cost; hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = entry;
}

static struct entry pop(struct heap *heap) {
    struct entry top = heap->items[0], last = heap->items[--heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].cost < heap->items[child].cost;
        if (heap->items[child].cost >= last.cost)
            break;
        heap->items[hole] = heap->items[child];
    }
    heap->items[hole] = last;
    return top;
}

uint64_t *model_costs(const struct model *model, const struct point *starts, size_t count,
                      bool backward) {
    uint64_t *costs = calloc(model_area(model) + 1, sizeof *costs);
    for (size_t i = 0; i < model_area(model); i++)
        costs[i] = NO_ROUTE;
    struct heap heap = {0};
    for (size_t i = 0; i < count; i++)
        if (model_stands(model, starts[i]))
            push(&heap, (struct entry){0, model_index(model, starts[i])});
    while (heap.count) {
        struct entry entry = pop(&heap);
        if (costs[entry.index] != NO_ROUTE)
            continue;
        costs[entry.index] = entry.cost;
        struct point at = model_point(model, entry.index);
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            struct point next = point_along(at, direction, backward ? -1 : 1);
            uint64_t step = model_step(model, backward ? next : at, direction);
            if (step != NO_ROUTE && costs[model_index(model, next)] == NO_ROUTE)
                push(&heap, (struct entry){entry.cost + step, model_index(model, next)});
        }
    }
    ARRAY_FREE(&heap);
    return costs;
}

uint64_t model_walk(const struct model *model, const struct points *path, int64_t *steps) {
    *steps = 0;
    if (!path->count || !model_stands(model, path->items[0]))
        return NO_ROUTE;
    uint64_t total = 0;
    for (size_t i = 1; i < path->count; i++) {
        struct point at = path->items[i - 1], to = path->items[i];
        if (point_equal(at, to))
            return NO_ROUTE;
        for (int direction = direction_toward(at, to); !point_equal(at, to); ++*steps) {
            uint64_t step = model_step(model, at, direction);
            if (step == NO_ROUTE)
                return NO_ROUTE;
            total += step;
            at = point_along(at, direction, 1);
        }
    }
    return total;
}
