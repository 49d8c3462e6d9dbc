#include "common/search/unstick.h"

#include "common/search/query.h"

enum { REACH = MAX_UNSTICK_STEPS, SIDE = 2 * REACH + 1 };

_Static_assert(SIDE + MAX_FOOTPRINT - 1 <= CHUNK_SIDE, "a painter's window holds the square");

// A breadth-first search over the square around the unit.
struct escape {
    const struct graph *graph;
    struct point stuck;
    const struct painter *uncovered;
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

static struct rect footprint_at(const struct graph *graph, struct point at) {
    return (struct rect){at.x, at.y, (int32_t)graph->rules->size, (int32_t)graph->rules->size};
}

void unstick_begin_uncovering(struct painter *painter, const struct graph *graph,
                              const struct grid *grid, team_set team, struct point stuck) {
    painter->spared_tiles = footprint_at(graph, stuck);
    painter->spared_rules = graph->rules;
    painter->window =
        rect_overlap(rect_grown(painter->spared_tiles, REACH), tiles_local_bounds(graph->base));
    painter->team = team;
    painter->aspect = ASPECT_TILES;
    painter_begin(painter, grid);
}

// Whether anything blocks the position that doesn't lie on top of the unit.
static bool is_blocked_by_others(const struct escape *escape, struct point at) {
    const struct graph *graph = escape->graph;
    for (size_t i = 0; i < graph->avoided.count; i++)
        if (rect_contains(graph->avoided.items[i], at) &&
            !rect_contains(graph->avoided.items[i], escape->stuck))
            return true;
    const struct painter *uncovered = escape->uncovered;
    struct rect window = uncovered->window, tiles = rect_overlap(footprint_at(graph, at), window);
    for (struct point tile = at; tile.y < tiles.y + tiles.height; tile.y++)
        for (tile.x = at.x; tile.x < tiles.x + tiles.width; tile.x++)
            if (!rect_contains(uncovered->spared_tiles, tile) &&
                !rules_allow(graph->rules, uncovered->tiles[tile.y - window.y][tile.x - window.x]))
                return true;
    return false;
}

static int state_of(struct escape *escape, struct point at) {
    int32_t x = at.x - escape->stuck.x + REACH, y = at.y - escape->stuck.y + REACH;
    if (escape->states[y][x] == UNKNOWN) {
        bool barred = !rect_contains(escape->room, at) ||
                      (escape->uncovered ? is_blocked_by_others(escape, at)
                                         : terrains_under(escape->graph, at) & ~escape->crossable);
        escape->states[y][x] = barred ? BARRED : CROSSABLE;
    }
    return escape->states[y][x];
}

static void enqueue(struct escape *escape, struct point at) {
    escape->states[at.y - escape->stuck.y + REACH][at.x - escape->stuck.x + REACH] = QUEUED;
    escape->queue[escape->queued++] = at;
}

static void spread(struct escape *escape, struct point from) {
    const struct fences *fences = escape->graph->layer->grid->passages.fences;
    int stride = escape->graph->rules->moves == 8 ? 1 : 2;
    for (int direction = 0; direction < DIRECTION_COUNT; direction += stride) {
        struct point to = point_along(from, direction, 1);
        if (state_of(escape, to) == CROSSABLE &&
            state_of(escape, (struct point){to.x, from.y}) != BARRED &&
            state_of(escape, (struct point){from.x, to.y}) != BARRED &&
            !fences_stop_line(fences, escape->graph->rules->size, from, to))
            enqueue(escape, to);
    }
}

bool unstick(const struct graph *graph, struct point stuck, const struct painter *uncovered,
             struct points *freed, int64_t *budget) {
    int32_t size = (int32_t)graph->rules->size;
    struct rect room = {0, 0, MAX(graph->width - size, stuck.x) + 1,
                        MAX(graph->height - size, stuck.y) + 1};
    struct escape escape = {graph, stuck, uncovered, room,
                            .crossable = terrains_under(graph, stuck)};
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
    *budget -=
        (int64_t)escape.queued * (size + (uncovered ? (int64_t)graph->avoided.count / 16 : 0));
    return true;
}
