#include "common/search/tile_search.h"

#include "common/graph/segments.h"

// Nothing dearer is expanded, so that no sum can overflow.
#define MAX_ROUTE_COST (UINT64_C(1) << 63)

static struct tile_search *search_of(const struct engine *engine) {
    return CONTAINER_OF(engine, struct tile_search, engine);
}

static uint64_t page_key(struct point at) {
    return (uint64_t)(at.y / PAGE_SIDE) << 16 | (uint64_t)(at.x / PAGE_SIDE);
}

static bool turn_to_page(struct tile_search *search, uint64_t key) {
    uint32_t number = index_set_add(&search->page_numbers, key);
    if (number == search->pages.count) {
        struct cost_page *page = slab_array_add(&search->pages, sizeof *page);
        if (page)
            memset(page, UINT8_MAX, sizeof *page);
    }
    if (number >= search->pages.count)
        return false;
    search->last_key = key;
    search->last_page = slab_array_at(&search->pages, number, sizeof *search->last_page);
    return true;
}

// NULL when memory is short.
ALWAYS_INLINE uint64_t *cost_slot(struct tile_search *search, struct point at) {
    if (page_key(at) != search->last_key && !turn_to_page(search, page_key(at)))
        return NULL;
    return &search->last_page->costs[(uint32_t)at.y % PAGE_SIDE][(uint32_t)at.x % PAGE_SIDE];
}

uint64_t tile_search_cost(struct tile_search *search, struct point at) {
    if (page_key(at) != search->last_key) {
        uint32_t number = index_set_find(&search->page_numbers, page_key(at));
        if (number == NOT_IN_SET)
            return NO_COST;
        search->last_key = page_key(at);
        search->last_page = slab_array_at(&search->pages, number, sizeof *search->last_page);
    }
    return search->last_page->costs[at.y % PAGE_SIDE][at.x % PAGE_SIDE];
}

ALWAYS_INLINE uint64_t heuristic(const struct engine_task *task, struct point at) {
    return task->has_destination
               ? cost_across(task->graph->least_with_links,
                             rect_gap(rect_of_point(at), rect_of_point(task->destination)))
               : 0;
}

ALWAYS_INLINE bool offer(struct tile_search *search, struct point at, uint64_t cost) {
    uint64_t *slot = cost_slot(search, at);
    if (!slot || cost >= *slot)
        return slot;
    *slot = cost;
    bucket_queue_push(&search->open, cost + heuristic(&search->engine.task, at),
                      (uint32_t)(at.y << 16 | at.x));
    return !search->open.failed;
}

static bool begin(struct engine *engine) {
    struct tile_search *search = search_of(engine);
    bucket_queue_clear(&search->open);
    search->pages.count = 0;
    search->ends = (struct link_ends){0};
    search->last_key = UINT64_MAX;
    return index_set_clear(&search->page_numbers);
}

static bool add_source(struct engine *engine, struct point at, struct rect group) {
    (void)group;
    return offer(search_of(engine), at, 0);
}

// Follows the links of the position that was expanded last.
static enum engine_status offer_links(struct tile_search *search, int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    for (struct link_ends *ends = &search->ends; ends->first != ends->past; --*budget) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        const struct link_end *end = ends->first++;
        if (graph_takes_link(task->graph, end,
                             task->flow == FORWARD ? LINK_LEAVES : LINK_ARRIVES) &&
            rect_contains(task->area, end->other) &&
            !offer(search, end->other, tile_search_cost(search, end->at) + end->cost))
            return ENGINE_NO_MEMORY;
    }
    return ENGINE_DONE;
}

static bool expand(struct tile_search *search, struct point at, uint64_t cost) {
    const struct engine_task *task = &search->engine.task;
    struct position_cost own = graph_cost(task->graph, at);
    for (unsigned moves = graph_moves(task->graph, at, task->flow == BACKWARD); moves;
         moves &= moves - 1) {
        int direction = lowest_bit(moves);
        struct point next = point_along(at, direction, 1);
        struct position_cost entered = task->flow == FORWARD ? graph_cost(task->graph, next) : own;
        if (cost < MAX_ROUTE_COST && rect_contains(task->area, next) &&
            !offer(search, next, cost + cost_toward(entered, direction)))
            return false;
    }
    return true;
}

enum engine_status tile_search_settle(struct tile_search *search, uint64_t until, struct point *at,
                                      uint64_t *cost, int64_t *budget) {
    struct engine *engine = &search->engine;
    enum engine_status status = offer_links(search, budget);
    if (status != ENGINE_DONE)
        return status;
    for (uint64_t key;
         (key = bucket_queue_least(&search->open)) < until && key <= engine_bound(engine);) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        uint32_t item = 0;
        bucket_queue_pop(&search->open, &item);
        *at = (struct point){(int32_t)(item & 0xFFFF), (int32_t)(item >> 16)};
        *cost = tile_search_cost(search, *at);
        if (*cost + heuristic(&engine->task, *at) != key)
            continue; // it has been reached more cheaply since
        *budget -= engine->task.graph->rules->size;
        if (engine->task.has_destination && point_equal(*at, engine->task.destination))
            engine->cost = *cost;
        if (engine->task.graph->links && *cost < MAX_ROUTE_COST)
            search->ends = links_at(engine->task.graph->links, *at);
        return expand(search, *at, *cost) ? ENGINE_DONE : ENGINE_NO_MEMORY;
    }
    *cost = NO_COST;
    return ENGINE_DONE;
}

static enum engine_status run(struct engine *engine, uint64_t until, int64_t *budget) {
    enum engine_status status;
    uint64_t cost;
    do
        status = tile_search_settle(search_of(engine), until, &(struct point){0}, &cost, budget);
    while (status == ENGINE_DONE && cost != NO_COST);
    return status;
}

int tile_search_first_step(struct tile_search *search, struct point at) {
    const struct graph *graph = search->engine.task.graph;
    uint64_t cost = tile_search_cost(search, at);
    if (cost == 0 || cost == NO_COST)
        return cost ? NO_STEP : AT_SOURCE;
    unsigned moves = graph_moves(graph, at, false);
    for (int rank = 0; rank < DIRECTION_COUNT; rank++) {
        int direction = STEP_ORDER[rank];
        if (!has_bit(moves, direction))
            continue;
        struct point next = point_along(at, direction, 1);
        uint64_t onward = tile_search_cost(search, next);
        if (onward < cost && cost - onward == cost_toward(graph_cost(graph, next), direction))
            return rank;
    }
    assert(graph->links);
    return NO_STEP;
}

static enum engine_status trace(struct engine *engine, struct points *route, int64_t *budget) {
    for (; *budget > 0; *budget -= engine->task.graph->rules->size) {
        struct point at = route->items[route->count - 1];
        int rank = tile_search_first_step(search_of(engine), at);
        if (rank == AT_SOURCE || rank == NO_STEP)
            return ENGINE_DONE;
        if (!segments_extend(route, point_along(at, STEP_ORDER[rank], 1)))
            return ENGINE_NO_MEMORY;
    }
    return ENGINE_PAUSED;
}

static size_t memory(const struct engine *engine) {
    const struct tile_search *search = search_of(engine);
    return index_set_memory(&search->page_numbers) +
           slab_array_memory(&search->pages, sizeof(struct cost_page)) +
           bucket_queue_memory(&search->open);
}

static void trim(struct engine *engine) {
    struct tile_search *search = search_of(engine);
    index_set_free(&search->page_numbers);
    slab_array_free(&search->pages);
    bucket_queue_free(&search->open);
}

static uint64_t cost_at(struct engine *engine, struct point at) {
    return tile_search_cost(search_of(engine), at);
}

const struct engine_ops TILE_ENGINE = {begin, add_source, run, trace, memory, trim, cost_at};
