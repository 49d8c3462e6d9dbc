#include "common/search/unstick.h"

#include "common/search/query.h"

enum { REACH = MAX_UNSTICK_STEPS, SIDE = 2 * REACH + 1 };

// A breadth-first search over the square around the unit.
struct escape {
    const struct graph *graph;
    struct point stuck;
    struct rect room;   // the positions that hang over the map's edge no more than `stuck` does
    uint64_t crossable; // a bit for each terrain
    enum { UNKNOWN, BARRED, CROSSABLE, QUEUED } states[SIDE][SIDE];
    struct point queue[SIDE * SIDE];
    size_t queued;
};

// A bit for each terrain under the part of the footprint that is on the map.
static uint64_t terrains_under(const struct graph *graph, struct point at) {
    uint64_t terrains = 0;
    int32_t size = (int32_t)graph->rules->size;
    for (struct point tile = at; tile.y < MIN(at.y + size, graph->height); tile.y++)
        for (tile.x = at.x; tile.x < MIN(at.x + size, graph->width); tile.x++)
            terrains |= UINT64_C(1) << tile_terrain(graph_tile(graph, tile));
    return terrains;
}

static int state_of(struct escape *escape, struct point at) {
    int32_t x = at.x - escape->stuck.x + REACH, y = at.y - escape->stuck.y + REACH;
    if (escape->states[y][x] == UNKNOWN) {
        bool barred = !rect_contains(escape->room, at) ||
                      terrains_under(escape->graph, at) & ~escape->crossable;
        escape->states[y][x] = barred ? BARRED : CROSSABLE;
    }
    return escape->states[y][x];
}

static void enqueue(struct escape *escape, struct point at) {
    escape->states[at.y - escape->stuck.y + REACH][at.x - escape->stuck.x + REACH] = QUEUED;
    escape->queue[escape->queued++] = at;
}

static void spread(struct escape *escape, struct point from) {
    int stride = escape->graph->rules->moves == 8 ? 1 : 2;
    for (int direction = 0; direction < DIRECTION_COUNT; direction += stride) {
        struct point to = point_along(from, direction, 1);
        if (state_of(escape, to) == CROSSABLE &&
            state_of(escape, (struct point){to.x, from.y}) != BARRED &&
            state_of(escape, (struct point){from.x, to.y}) != BARRED)
            enqueue(escape, to);
    }
}

bool unstick(const struct graph *graph, struct point stuck, struct points *freed, int64_t *budget) {
    int32_t size = (int32_t)graph->rules->size;
    struct rect room = {0, 0, MAX(graph->width - size, stuck.x) + 1,
                        MAX(graph->height - size, stuck.y) + 1};
    struct escape escape = {graph, stuck, room, .crossable = terrains_under(graph, stuck)};
    for (uint32_t terrain = 0; terrain < graph->rules->terrain_count; terrain++)
        if (graph->rules->costs[terrain].straight)
            escape.crossable |= UINT64_C(1) << terrain;
    enqueue(&escape, stuck);
    size_t next = 0;
    for (int steps = 1; steps <= REACH && !freed->count; steps++) {
        size_t end = escape.queued;
        while (next < end)
            spread(&escape, escape.queue[next++]);
        for (size_t i = end; i < escape.queued; i++)
            if (graph_is_open(graph, escape.queue[i]) && !ARRAY_PUSH(freed, escape.queue[i]))
                return false;
    }
    *budget -= (int64_t)escape.queued * size;
    return true;
}
