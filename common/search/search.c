#include "common/search/search.h"

#include "common/graph/surcharges.h"

enum { PIECE_SIDE = 16, AREAS_PER_WORK = 4, MOST_PAID_PAGES_MET = 2, FEW_AREAS = 8 };

static const struct engine_ops *const ENGINES[ENGINE_KIND_COUNT] = {&JUMP_ENGINE, &BLOCK_ENGINE,
                                                                    &TILE_ENGINE};
static const struct index_ops *const INDEXES[ENGINE_KIND_COUNT] = {&CORNER_INDEX, &BLOCK_INDEX};

static struct engine *engine_of(struct search *search, enum engine_kind kind) {
    struct engine *const engines[] = {&search->jumps.engine, &search->blocks.engine,
                                      &search->tiles.engine};
    return engines[kind];
}

// Whether a route that was found without regard to surcharges and fences has a fair chance of
// meeting none. It guesses how many pages with any lie on the way, most of which have room to pass.
static bool may_escape_surcharges(const struct search *search) {
    const struct graph *graph = search->task.graph;
    if (!graph->has_surcharges && !graph->fences)
        return true;
    const struct goal_areas *areas = &search->goal->areas;
    struct rect start = rect_of_point(search->task.destination);
    struct point gap = rect_gap(start, areas->count == 1 ? areas->items[0].positions : start);
    int64_t pages_on_the_way = 1 + MAX(gap.x, gap.y) / PAGE_SIDE;
    int64_t paid_pages =
        graph->layer->fenced_pages + (graph->extra_costs ? graph->extra_costs->paid_pages : 0);
    int64_t open_pages = 1 + graph->layer->open_count / (PAGE_SIDE * PAGE_SIDE);
    return pages_on_the_way * paid_pages < MOST_PAID_PAGES_MET * open_pages &&
           !graph_surcharge(graph, search->task.destination).straight;
}

// Of a graph with links: no route to the goal that takes one costs less.
static uint64_t least_by_links(const struct search *search) {
    const struct goal_areas *areas = &search->goal->areas;
    const struct link_heuristic *links = search->task.links;
    uint64_t least = areas->count <= FEW_AREAS ? NO_COST : 0;
    for (size_t i = 0; least && i < areas->count; i++) {
        struct rect positions = areas->items[i].positions;
        struct point first = {positions.x, positions.y};
        bool is_known = rect_is_point(positions) && graph_is_open(links->graph, first);
        uint64_t bound = link_heuristic_bound(
            links, positions, is_known ? graph_component(links->graph, first) : ANY_COMPONENT);
        least = MIN(least, bound);
    }
    return least;
}

// Whether a walk has a fair chance of beating every route that takes a link.
static bool may_beat_links(const struct search *search) {
    const struct link_heuristic *links = search->task.links;
    if (!links)
        return true;
    struct point goal = search->goal->sample;
    uint64_t walk =
        graph_lower_bound(links->graph, rect_of_point(links->start.at), rect_of_point(goal));
    return graph_component(links->graph, goal) == links->start.component &&
           walk + walk / 4 < least_by_links(search);
}

static bool suits(const struct search *search, enum engine_kind kind) {
    const struct graph *graph = search->task.graph;
    if (kind == ENGINE_JUMPS)
        return search->task.has_destination && goal_is_plain(search->goal) && jumps_suit(graph) &&
               may_escape_surcharges(search) && may_beat_links(search);
    return kind == ENGINE_TILES || graph_fits_32_bits(graph);
}

void search_end(struct search *search) {
    index_lease_end(&search->lease, search->work);
    search->engine = NULL;
}

// Starts afresh on the first engine from `kind` on that suits.
static void choose_engine(struct search *search, enum engine_kind kind) {
    search_end(search);
    while (!suits(search, kind))
        kind++;
    search->kind = kind;
    search->work = 0;
    search->has_sources = search->is_watching = false;
    search->proposal_state = PROPOSAL_NONE;
    if (INDEXES[kind] && search->uses_tables)
        index_lease_begin(&search->lease, INDEXES[kind], search->task.graph->shared, search->place);
}

bool search_begin_route(struct search *search, const struct goal *goal, struct point start,
                        struct region_set regions, uint64_t cost_limit, int64_t *budget) {
    search->task = (struct engine_task){goal->graph, tiles_local_bounds(goal->graph->base),
                                        BACKWARD,    true,
                                        start,       .cost_limit = cost_limit};
    if (goal->graph->links) {
        search->task.links = &search->link_heuristic;
        if (!link_heuristic_init(&search->link_heuristic, goal->graph, start, goal->sample, budget))
            return false;
    }
    search->goal = goal;
    search->regions = regions;
    search->walk.count = 0;
    search->uses_tables = true;
    choose_engine(search, search->options.first_engine);
    return true;
}

void search_begin_flood(struct search *search, const struct goal *goal, struct rect area,
                        enum flow flow, bool uses_tables) {
    search->task = (struct engine_task){goal->graph, area, flow, .cost_limit = NO_COST};
    search->goal = goal;
    search->regions = EVERY_REGION;
    search->uses_tables = uses_tables;
    choose_engine(search, uses_tables ? ENGINE_BLOCKS : search->options.first_engine);
}

// ---- Sources
//
// They are handed to the engine only when their lower bound comes up, and a large area is halved
// until its pieces are small. So a goal costs by how much of it lies near, and not by its size.

static uint64_t lower_bound(const struct search *search, struct rect positions) {
    const struct engine_task *task = &search->task;
    if (!task->has_destination)
        return 0;
    if (task->links && search->kind == ENGINE_BLOCKS)
        return link_heuristic_any_bound(task->links, positions, ANY_COMPONENT);
    return cost_across(search->kind == ENGINE_JUMPS ? task->graph->least
                                                    : task->graph->least_with_links,
                       rect_gap(positions, rect_of_point(task->destination)));
}

static bool queue_areas(struct search *search, int64_t *budget) {
    const struct goal_areas *areas = &search->goal->areas;
    if (!ARRAY_RESERVE(&search->waiting, areas->count))
        return false;
    for (uint32_t i = 0; i < areas->count; i++)
        search->waiting.items[i] =
            (struct open_entry){lower_bound(search, areas->items[i].positions), i};
    search->waiting.count = areas->count;
    search->pieces.count = 0;
    open_list_heapify(&search->waiting);
    *budget -= (int64_t)areas->count / AREAS_PER_WORK;
    return true;
}

// A route from outside an area ends on its border, or where a link arrives.
static bool matters(const struct search *search, struct goal_piece piece) {
    struct rect inside = rect_grown(search->goal->areas.items[piece.area].positions, -1);
    return !search->task.has_destination || !goal_is_plain(search->goal) || rect_is_empty(inside) ||
           !rect_encloses(inside, piece.positions) ||
           rect_contains(piece.positions, search->task.destination) ||
           links_end_near(search->task.graph->links, piece.positions);
}

static bool queue_piece(struct search *search, struct goal_piece piece) {
    uint32_t item = (uint32_t)(search->goal->areas.count + search->pieces.count);
    return !matters(search, piece) ||
           (ARRAY_PUSH(&search->pieces, piece) &&
            open_list_push(&search->waiting, lower_bound(search, piece.positions), item));
}

static bool queue_halves(struct search *search, struct goal_piece piece) {
    struct goal_piece rest = piece;
    if (piece.positions.width >= piece.positions.height) {
        rest.positions.x += piece.positions.width /= 2;
        rest.positions.width -= piece.positions.width;
    } else {
        rest.positions.y += piece.positions.height /= 2;
        rest.positions.height -= piece.positions.height;
    }
    return queue_piece(search, piece) && queue_piece(search, rest);
}

static bool add_sources(struct search *search, struct goal_piece piece, int64_t *budget) {
    const struct goal *goal = search->goal;
    const struct goal_area *area = &goal->areas.items[piece.area];
    struct region_scan scan;
    bool ignores_fences = search->kind == ENGINE_JUMPS && goal->graph->fences; // and their regions
    region_scan_begin(&scan, goal->graph, piece.positions,
                      ignores_fences ? EVERY_REGION : search->regions);
    for (struct region_row row; region_scan_next(&scan, goal->graph, &row, budget);) {
        goal_drop_threatened(goal, &row, budget);
        for (; row.positions; row.positions &= row.positions - 1) {
            struct point at = region_row_first(row);
            if (!goal_is_in_sight(goal, area, at, budget))
                continue;
            search->has_sources = true;
            if (!ENGINES[search->kind]->add_source(search->engine, at, area->positions))
                return false;
        }
    }
    return true;
}

static bool take_waiting(struct search *search, int64_t *budget) {
    const struct goal_areas *areas = &search->goal->areas;
    uint32_t item = open_list_pop(&search->waiting).item;
    struct goal_piece piece = item < areas->count
                                  ? (struct goal_piece){areas->items[item].positions, item}
                                  : search->pieces.items[item - areas->count];
    piece.positions = rect_overlap(piece.positions, search->task.area);
    --*budget;
    if (rect_is_empty(piece.positions) ||
        goal_is_all_threatened(search->goal, piece.positions, budget))
        return true;
    return MAX(piece.positions.width, piece.positions.height) > PIECE_SIDE
               ? queue_halves(search, piece)
               : add_sources(search, piece, budget);
}

// ---- Running

static void narrow_for_jumps(struct search *search, struct engine_task *task) {
    if (task->links) {
        uint64_t limit = least_by_links(search) - 1;
        task->cost_limit = MIN(task->cost_limit, limit);
    }
    if (task->graph->fences) {
        search->unfenced = *task->graph;
        search->unfenced.fences = NULL;
        task->graph = &search->unfenced;
    }
}

static enum engine_status begin_engine(struct search *search, int64_t *budget) {
    bool is_leased = search->lease.ops;
    if (is_leased && !index_lease_acquire(&search->lease, budget))
        return ENGINE_PAUSED;
    struct engine *engine = search->engine = engine_of(search, search->kind);
    *engine = (struct engine){search->task, NO_COST};
    engine->task.tables = is_leased ? search->lease.tables : NULL;
    engine->task.has_landmarks = is_leased && search->lease.has_landmarks;
    engine->task.instructions =
        search->options.is_portable ? INSTRUCTIONS_PORTABLE : cpu_instruction_set();
    if (search->kind == ENGINE_JUMPS)
        narrow_for_jumps(search, &engine->task);
    return ENGINES[search->kind]->begin(engine) && queue_areas(search, budget) ? ENGINE_DONE
                                                                               : ENGINE_NO_MEMORY;
}

static enum engine_status run_with_sources(struct search *search, int64_t *budget) {
    for (;;) {
        uint64_t next = open_list_least(&search->waiting);
        enum engine_status status = ENGINES[search->kind]->run(search->engine, next, budget);
        if (status != ENGINE_DONE || !search->waiting.count || next > engine_bound(search->engine))
            return status;
        if (*budget <= 0)
            return ENGINE_PAUSED;
        if (!take_waiting(search, budget))
            return ENGINE_NO_MEMORY;
    }
}

static enum engine_status run_engine(struct search *search, int64_t *budget) {
    int64_t before = *budget;
    enum engine_status status = run_with_sources(search, budget);
    search->work += before - *budget;
    return status;
}

static enum progress progress_of(enum engine_status status) {
    assert(status != ENGINE_GAVE_UP);
    return status == ENGINE_PAUSED ? PROGRESS_PAUSED : PROGRESS_IF(status == ENGINE_DONE);
}

// A route leads to each of its sources, so if it didn't arrive, the cost was over a limit.
static bool has_overflowed(const struct search *search) {
    return search->kind != ENGINE_TILES && search->task.has_destination && search->has_sources &&
           search->engine->cost == NO_COST && search->task.cost_limit >= INFINITE_COST;
}

// Surcharges and fences only make other routes dearer. So if the canonical route without them meets
// none, it is the canonical route with them too. Otherwise the jumps give up.
static enum engine_status check_proposal(struct search *search, int64_t *budget) {
    const struct graph *graph = search->task.graph;
    struct points *route = &search->proposal;
    if (search_cost(search) == NO_COST)
        return graph->links ? ENGINE_GAVE_UP : ENGINE_DONE;
    if (!graph->has_surcharges && !graph->fences)
        return ENGINE_DONE;
    if (search->proposal_state == PROPOSAL_NONE) {
        route->count = search->checked = 0;
        if (!ARRAY_PUSH(route, search->task.destination))
            return ENGINE_NO_MEMORY;
        search->proposal_state = PROPOSAL_TRACING;
    }
    if (search->proposal_state == PROPOSAL_TRACING) {
        enum engine_status status = JUMP_ENGINE.trace(search->engine, route, budget);
        if (status != ENGINE_DONE)
            return status;
        search->proposal_state = PROPOSAL_CHECKING;
    }
    for (; search->checked + 1 < route->count; search->checked++) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        struct point from = route->items[search->checked], to = route->items[search->checked + 1];
        *budget -= 1 + steps_between(from, to) / PAGE_SIDE;
        if ((graph->has_surcharges && graph_segment_surcharge(graph, from, to)) ||
            fences_stop_line(graph->fences, graph->rules->size, from, to))
            return ENGINE_GAVE_UP;
    }
    search->proposal_state = PROPOSAL_STANDS;
    return ENGINE_DONE;
}

enum progress search_run(struct search *search, int64_t *budget) {
    for (;; choose_engine(search, search->kind + 1)) {
        enum engine_status status = search->engine ? ENGINE_DONE : begin_engine(search, budget);
        if (status == ENGINE_DONE && search->proposal_state == PROPOSAL_NONE)
            status = run_engine(search, budget);
        if (status == ENGINE_DONE && search->kind == ENGINE_JUMPS)
            status = check_proposal(search, budget);
        if (status != ENGINE_GAVE_UP && !(status == ENGINE_DONE && has_overflowed(search)))
            return progress_of(status);
    }
}

const struct link_end *search_first_link(struct search *search, struct point at, int64_t *budget) {
    const struct engine_ops *ops = ENGINES[search->kind];
    uint64_t cost = ops->cost_at(search->engine, at);
    if (cost == 0 || cost == NO_COST)
        return NULL;
    struct link_ends ends = links_at(search->task.graph->links, at);
    for (const struct link_end *end = ends.first; end != ends.past; end++, --*budget)
        if (end->cost <= cost && graph_takes_link(search->task.graph, end, LINK_LEAVES) &&
            ops->cost_at(search->engine, end->other) == cost - end->cost)
            return end;
    return NULL;
}

// The engine traces each walk by itself, so that it joins no segment to a link.
static enum progress trace_walks(struct search *search, struct route *route, int64_t *budget) {
    for (struct points *walk = &search->walk; *budget > 0; walk->count = 0) {
        if (!walk->count && !ARRAY_PUSH(walk, route_end(route)))
            return PROGRESS_FAILED;
        enum engine_status status = ENGINES[search->kind]->trace(search->engine, walk, budget);
        if (status != ENGINE_DONE)
            return progress_of(status);
        if (!points_append(&route->points, walk->items + 1, walk->count - 1))
            return PROGRESS_FAILED;
        struct route_link link = {route->points.count - 1,
                                  search_first_link(search, route_end(route), budget)};
        if (!link.end)
            return PROGRESS_DONE;
        if (!ARRAY_PUSH(&route->links, link) || !ARRAY_PUSH(&route->points, link.end->other))
            return PROGRESS_FAILED;
    }
    return PROGRESS_PAUSED;
}

enum progress search_trace(struct search *search, struct route *route, int64_t *budget) {
    assert(search_cost(search) != NO_COST && route->points.count);
    if (search->task.links && search->kind != ENGINE_JUMPS)
        return trace_walks(search, route, budget);
    if (search->proposal_state != PROPOSAL_STANDS)
        return progress_of(ENGINES[search->kind]->trace(search->engine, &route->points, budget));
    struct points start_alone = route->points;
    route->points = search->proposal;
    search->proposal = start_alone;
    return PROGRESS_DONE;
}

enum progress search_flood_to(struct search *search, struct point at, uint64_t *cost,
                              int64_t *budget) {
    assert(search->kind == ENGINE_BLOCKS);
    enum engine_status status = search->engine ? ENGINE_DONE : begin_engine(search, budget);
    if (status != ENGINE_DONE)
        return progress_of(status);
    if (!search->is_watching && !block_search_watch(&search->blocks, at))
        return PROGRESS_FAILED;
    status = run_engine(search, budget);
    search->is_watching = status == ENGINE_PAUSED;
    *cost = search_cost(search);
    return progress_of(status);
}

static enum progress rank_by_tiles(struct search *search, uint8_t *ranks, uint32_t *costs,
                                   size_t *cursor, int64_t *budget) {
    struct rect area = search->task.area;
    for (; *cursor < (size_t)area.width * (size_t)area.height; ++*cursor, --*budget) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        struct point at = {area.x + (int32_t)*cursor % area.width,
                           area.y + (int32_t)*cursor / area.width};
        ranks[*cursor] = (uint8_t)tile_search_first_step(&search->tiles, at);
        uint64_t cost = costs ? tile_search_cost(&search->tiles, at) : NO_COST;
        if (cost != NO_COST)
            costs[*cursor] = (uint32_t)MIN(cost, FIELD_COST_TOO_LARGE);
    }
    return PROGRESS_DONE;
}

enum progress search_rank_steps(struct search *search, uint8_t *ranks, uint32_t *costs,
                                size_t *cursor, int64_t *budget) {
    enum progress progress = search_run(search, budget);
    if (progress != PROGRESS_DONE || search->kind == ENGINE_TILES)
        return progress == PROGRESS_DONE ? rank_by_tiles(search, ranks, costs, cursor, budget)
                                         : progress;
    for (; *cursor < search->blocks.nodes.count; ++*cursor, *budget -= SWEEP_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (!block_search_rank_steps(&search->blocks, *cursor, ranks, costs)) {
            choose_engine(search, ENGINE_TILES);
            *cursor = 0;
            return PROGRESS_PAUSED;
        }
    }
    return PROGRESS_DONE;
}

size_t search_memory(const struct search *search) {
    size_t bytes = ARRAY_BYTES(&search->waiting) + ARRAY_BYTES(&search->pieces) +
                   ARRAY_BYTES(&search->proposal) + ARRAY_BYTES(&search->walk) +
                   ARRAY_BYTES(&search->link_heuristic.costs);
    for (enum engine_kind kind = 0; kind < ENGINE_KIND_COUNT; kind++)
        bytes += ENGINES[kind]->memory(engine_of((struct search *)search, kind));
    return bytes;
}

void search_trim(struct search *search) {
    ARRAY_FREE(&search->waiting);
    ARRAY_FREE(&search->pieces);
    ARRAY_FREE(&search->proposal);
    ARRAY_FREE(&search->walk);
    ARRAY_FREE(&search->link_heuristic.costs);
    for (enum engine_kind kind = 0; kind < ENGINE_KIND_COUNT; kind++)
        ENGINES[kind]->trim(engine_of(search, kind));
}
