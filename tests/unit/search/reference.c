#include "tests/unit/search/reference.h"

// An editor's terrain is open ground at a whole multiple of its price.
static struct step_cost terrain_cost(const struct tiles *tiles, const struct profile *profile,
                                     int terrain) {
    if (terrain < TERRAIN_BUILT_IN_COUNT)
        return profile->built_in[terrain];
    uint32_t times = tiles->terrains.terrains[terrain].cost_factor / COST_FACTOR_ONE;
    struct step_cost open = profile->built_in[TERRAIN_OPEN];
    return (struct step_cost){open.straight * times, open.diagonal * times};
}

static struct step_cost entry_cost(const struct tiles *tiles, const struct profile *profile,
                                   bool explosives, struct point at) {
    struct step_cost sum = {0, 0};
    for (int32_t y = at.y; y < at.y + (int32_t)profile->size; y++) {
        for (int32_t x = at.x; x < at.x + (int32_t)profile->size; x++) {
            if (x >= tiles->bounds.width || y >= tiles->bounds.height)
                return (struct step_cost){0, 0};
            uint8_t tile = tiles->cells[y * tiles->bounds.width + x];
            struct step_cost cost = terrain_cost(tiles, profile, tile_terrain(tile));
            if (!cost.straight || tile_obstacle(tile) == OBSTACLE_SOLID ||
                (tile_obstacle(tile) == OBSTACLE_BREAKABLE && !explosives))
                return (struct step_cost){0, 0};
            sum.straight += cost.straight;
            sum.diagonal += cost.diagonal;
        }
    }
    return sum;
}

void reference_init(struct reference *reference, const struct tiles *tiles,
                    const struct profile *profile, bool explosives) {
    *reference = (struct reference){tiles->bounds.width, tiles->bounds.height,
                                    (int32_t)profile->size, profile->moves == 8,
                                    .entry = calloc(tiles_count(tiles), sizeof *reference->entry)};
    for (size_t i = 0; i < reference_area(reference); i++)
        reference->entry[i] = entry_cost(tiles, profile, explosives, reference_point(reference, i));
}

void reference_free(struct reference *reference) {
    free(reference->entry);
    free(reference->stopped);
    ARRAY_FREE(&reference->links);
}

void reference_lay_areas(struct tiles *tiles, uint64_t *extra_costs, const struct edits *areas,
                         team_set team) {
    struct rect map = tiles->bounds;
    for (const struct edit *area = areas->items; area && area < areas->items + areas->count;
         area++) {
        int64_t left = (int64_t)area->rect.x - map.x, top = (int64_t)area->rect.y - map.y;
        int64_t bottom = area->hidden_from & team ? 0 : MIN(top + area->rect.height, map.height);
        for (int64_t y = MAX(top, 0); y < bottom; y++) {
            for (int64_t x = MAX(left, 0); x < MIN(left + area->rect.width, map.width); x++) {
                uint8_t *tile = &tiles->cells[y * map.width + x];
                *tile = tile_make(area->terrain == EDIT_KEEP ? tile_terrain(*tile) : area->terrain,
                                  MAX(area->obstacle, tile_obstacle(*tile)));
                extra_costs[y * map.width + x] += area->extra_cost;
            }
        }
    }
}

void reference_charge(struct reference *reference, const struct tiles *tiles,
                      const uint64_t *extra_costs, uint64_t break_cost) {
    for (size_t i = 0; i < reference_area(reference); i++) {
        struct step_cost *entry = &reference->entry[i];
        for (int32_t j = 0; entry->straight && j < reference->size * reference->size; j++) {
            size_t tile =
                i + (size_t)(j / reference->size * reference->width + j % reference->size);
            bool breaks = tile_obstacle(tiles->cells[tile]) == OBSTACLE_BREAKABLE;
            uint64_t more = extra_costs[tile] + (breaks ? break_cost : 0);
            if (__builtin_add_overflow(entry->straight, more, &entry->straight) ||
                __builtin_add_overflow(entry->diagonal, (more * 1414 + 500) / 1000,
                                       &entry->diagonal))
                abort(); // a single step here fits 32 bits
        }
    }
}

// Stops each position whose footprint has the tile.
static void stop_tile(struct reference *reference, struct point tile, int direction) {
    for (int32_t i = 0; i < reference->size * reference->size; i++) {
        struct point at = {tile.x - i % reference->size, tile.y - i / reference->size};
        if (rect_contains((struct rect){0, 0, reference->width, reference->height}, at))
            reference->stopped[reference_index(reference, at)] |= 1 << direction;
    }
}

static void add_fence(struct reference *reference, struct fence fence) {
    if (!reference->stopped)
        reference->stopped = calloc(reference_area(reference), 1);
    struct rect near = rect_overlap(
        fence.rect, rect_grown((struct rect){0, 0, reference->width, reference->height}, 1));
    for (struct point tile = {0, near.y}; tile.y < near.y + near.height; tile.y++) {
        for (tile.x = near.x; tile.x < near.x + near.width; tile.x++) {
            struct point beyond = point_along(tile, (int)fence.side, 1);
            if (!rect_contains(fence.rect, beyond) && fence.stops != STOPS_ENTERING)
                stop_tile(reference, tile, (int)fence.side);
            if (!rect_contains(fence.rect, beyond) && fence.stops != STOPS_LEAVING)
                stop_tile(reference, beyond, (int)(fence.side + 4) % 8);
        }
    }
}

static void add_link(struct reference *reference, struct link link, uint64_t id) {
    if ((link.max_size && reference->size > link.max_size) ||
        !reference_stands(reference, link.from) || !reference_stands(reference, link.to))
        return;
    if (!ARRAY_PUSH(&reference->links,
                    (struct reference_link){link.from, link.to, link.cost, id}) ||
        (!link.one_way && !ARRAY_PUSH(&reference->links,
                                      (struct reference_link){link.to, link.from, link.cost, id})))
        abort();
}

void reference_add_passages(struct reference *reference, const struct edits *objects, team_set team,
                            struct point origin) {
    for (size_t i = 0; i < objects->count; i++) {
        struct edit object = objects->items[i];
        if (object.kind == EDIT_PUT_FENCE && !(object.hidden_from & team)) {
            object.fence.rect.x -= origin.x;
            object.fence.rect.y -= origin.y;
            add_fence(reference, object.fence);
        } else if (object.kind == EDIT_PUT_LINK && !(object.hidden_from & team)) {
            struct link link = object.link;
            link.from = (struct point){link.from.x - origin.x, link.from.y - origin.y};
            link.to = (struct point){link.to.x - origin.x, link.to.y - origin.y};
            add_link(reference, link, object.id);
        }
    }
}

static bool stops(const struct reference *reference, struct point from, struct point to) {
    return reference->stopped && !point_equal(from, to) &&
           reference->stopped[reference_index(reference, from)] >> direction_toward(from, to) & 1;
}

bool reference_is_fenced(const struct reference *reference, struct point from, int direction) {
    struct point to = point_along(from, direction, 1), across = {to.x, from.y},
                 down = {from.x, to.y};
    return stops(reference, from, across) || stops(reference, across, to) ||
           stops(reference, from, down) || stops(reference, down, to);
}

bool reference_stands(const struct reference *reference, struct point at) {
    return at.x >= 0 && at.y >= 0 && at.x < reference->width && at.y < reference->height &&
           reference->entry[reference_index(reference, at)].straight;
}

bool reference_sweeps(struct point from, struct point to, struct point at) {
    int32_t dx = to.x - from.x, dy = to.y - from.y;
    return rect_contains(rect_around(rect_of_point(from), rect_of_point(to)), at) &&
           abs((at.x - from.x) * dy - (at.y - from.y) * dx) < MAX(abs(dx) + abs(dy), 1);
}

bool reference_line_is_clear(const struct reference *reference, struct point from,
                             struct point to) {
    for (struct point at = {0, MIN(from.y, to.y)}; at.y <= MAX(from.y, to.y); at.y++) {
        for (at.x = MIN(from.x, to.x); at.x <= MAX(from.x, to.x); at.x++) {
            struct point across = {at.x + sign_of(to.x - from.x), at.y};
            struct point down = {at.x, at.y + sign_of(to.y - from.y)};
            if (reference_sweeps(from, to, at) &&
                (!reference_stands(reference, at) ||
                 (reference_sweeps(from, to, across) && stops(reference, at, across)) ||
                 (reference_sweeps(from, to, down) && stops(reference, at, down))))
                return false;
        }
    }
    return true;
}

uint64_t reference_step(const struct reference *reference, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if ((direction % 2 && !reference->diagonals) || !reference_stands(reference, from) ||
        !reference_stands(reference, to) ||
        !reference_stands(reference, (struct point){to.x, from.y}) ||
        !reference_stands(reference, (struct point){from.x, to.y}) ||
        (reference->stopped && reference_is_fenced(reference, from, direction)))
        return NO_ROUTE;
    struct step_cost cost = reference->entry[reference_index(reference, to)];
    return direction % 2 ? cost.diagonal : cost.straight;
}

struct queued {
    uint64_t cost;
    size_t index;
};

struct reference_heap {
    ARRAY_OF(struct queued);
};

static void push(struct reference_heap *heap, struct queued entry) {
    if (!ARRAY_PUSH(heap, entry))
        abort();
    size_t hole = heap->count - 1;
    for (; hole && heap->items[(hole - 1) / 2].cost > entry.cost; hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = entry;
}

static struct queued pop(struct reference_heap *heap) {
    struct queued top = heap->items[0], last = heap->items[--heap->count];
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

uint64_t *reference_costs(const struct reference *reference, const struct point *starts,
                          size_t count, bool backward) {
    uint64_t *costs = calloc(reference_area(reference) + 1, sizeof *costs);
    for (size_t i = 0; i < reference_area(reference); i++)
        costs[i] = NO_ROUTE;
    struct reference_heap heap = {0};
    for (size_t i = 0; i < count; i++)
        if (reference_stands(reference, starts[i]))
            push(&heap, (struct queued){0, reference_index(reference, starts[i])});
    while (heap.count) {
        struct queued entry = pop(&heap);
        if (costs[entry.index] != NO_ROUTE)
            continue;
        costs[entry.index] = entry.cost;
        struct point at = reference_point(reference, entry.index);
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            struct point next = point_along(at, direction, backward ? -1 : 1);
            uint64_t step = reference_step(reference, backward ? next : at, direction);
            if (step != NO_ROUTE && costs[reference_index(reference, next)] == NO_ROUTE)
                push(&heap, (struct queued){entry.cost + step, reference_index(reference, next)});
        }
        for (size_t i = 0; i < reference->links.count; i++) {
            struct reference_link link = reference->links.items[i];
            if (point_equal(at, backward ? link.to : link.from))
                push(&heap,
                     (struct queued){entry.cost + link.cost,
                                     reference_index(reference, backward ? link.from : link.to)});
        }
    }
    ARRAY_FREE(&heap);
    return costs;
}

int reference_first_step(const struct reference *reference, const uint64_t *costs,
                         struct point at) {
    uint64_t cost = costs[reference_index(reference, at)];
    if (cost == 0 || cost == NO_ROUTE)
        return cost ? FIELD_NO_ROUTE : FIELD_TARGET;
    for (int diagonal = 0; diagonal <= 1; diagonal++) {
        for (int direction = diagonal; direction < DIRECTION_COUNT; direction += 2) {
            uint64_t step = reference_step(reference, at, direction);
            if (step <= cost &&
                costs[reference_index(reference, point_along(at, direction, 1))] == cost - step)
                return direction;
        }
    }
    return FIELD_LINK;
}

const struct reference_link *reference_first_link(const struct reference *reference,
                                                  const uint64_t *costs, struct point at) {
    uint64_t cost = costs[reference_index(reference, at)];
    for (size_t i = 0; i < reference->links.count; i++) {
        const struct reference_link *link = &reference->links.items[i];
        if (point_equal(link->from, at) && link->cost <= cost &&
            costs[reference_index(reference, link->to)] == cost - link->cost)
            return link;
    }
    abort();
}

uint64_t reference_walk(const struct reference *reference, const struct points *path,
                        int64_t *steps) {
    *steps = 0;
    if (!path->count || !reference_stands(reference, path->items[0]))
        return NO_ROUTE;
    uint64_t total = 0;
    for (size_t i = 1; i < path->count; i++) {
        struct point at = path->items[i - 1], to = path->items[i];
        if (point_equal(at, to))
            return NO_ROUTE;
        for (int direction = direction_toward(at, to); !point_equal(at, to); ++*steps) {
            uint64_t step = reference_step(reference, at, direction);
            if (step == NO_ROUTE)
                return NO_ROUTE;
            total += step;
            at = point_along(at, direction, 1);
        }
    }
    return total;
}
