#include "common/search/goal.h"

#include "common/search/sight.h"

enum { TARGETS_PER_WORK = 4, THREATS_PER_WORK = 8, FIRST_RADIUS = 3, RADIUS_GROWTH = 3 };

static size_t target_count(const struct query *query) {
    return query->has_to ? 1 : query->targets.count;
}

static struct rect target_tiles(const struct goal *goal, size_t target) {
    const struct query *query = goal->query;
    return tiles_rect_to_local(goal->graph->base, query->has_to ? rect_of_point(query->to)
                                                                : query->targets.items[target]);
}

// The positions at a distance of 0 from the target.
static struct rect target_core(const struct goal *goal, size_t target) {
    const struct query *query = goal->query;
    bool by_footprint =
        query->has_range || query->next_to || (has_bit(ON_FINDS, query->kind) && !query->has_to);
    return positions_over(by_footprint ? goal->graph->rules->size : 1, target_tiles(goal, target));
}

static bool add_area(struct goal *goal, struct rect positions, size_t target) {
    positions = rect_overlap(positions, tiles_local_bounds(goal->graph->base));
    return rect_is_empty(positions) ||
           ARRAY_PUSH(&goal->areas, (struct goal_area){positions, (int32_t)target});
}

// The four sides around the target, with the corners if a diagonal step counts.
static bool add_ring(struct goal *goal, size_t target) {
    struct rect core = target_core(goal, target);
    int32_t corner = goal->graph->rules->moves == 8;
    const struct rect sides[] = {
        {core.x - corner, core.y - 1, core.width + 2 * corner, 1},
        {core.x - corner, core.y + core.height, core.width + 2 * corner, 1},
        {core.x - 1, core.y, 1, core.height},
        {core.x + core.width, core.y, 1, core.height},
    };
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (!add_area(goal, sides[i], target))
            return false;
    return true;
}

static bool add_link_exits(struct goal *goal, struct rect outside_of, int64_t *budget) {
    const struct region_graph *region_graph = goal->graph->region_graph;
    for (size_t i = 0; region_graph && i < region_graph->links.count; i++) {
        struct point exit = region_graph->links.items[i].to;
        if (!rect_contains(outside_of, exit) && !add_area(goal, rect_of_point(exit), 0))
            return false;
    }
    *budget -= (int64_t)goal->areas.count / TARGETS_PER_WORK;
    return true;
}

// A route out of danger gets there within one step of the threatened positions, or by a link, or
// starts there.
static bool add_threats(struct goal *goal, const struct query *query, int64_t *budget) {
    const struct graph *graph = goal->graph;
    struct rect around = rect_of_point(tiles_to_local(graph->base, query->from));
    around = rect_grown(around, query->unstick ? MAX_UNSTICK_STEPS : 0);
    for (size_t i = 0; i < query->threats.count; i++) {
        struct rect tiles = tiles_rect_to_local(graph->base, query->threats.items[i]);
        struct rect danger =
            rect_grown(positions_over(graph->rules->size, tiles), (int32_t)query->range);
        if (!ARRAY_PUSH(&goal->threatened, danger))
            return false;
        around = rect_around(around, rect_grown(danger, 1));
    }
    return add_area(goal, around, 0) && add_link_exits(goal, around, budget);
}

static void clear(struct goal *goal, const struct query *query, const struct graph *graph) {
    goal->graph = graph;
    goal->query = query;
    goal->needs_sight = query && query->sight;
    goal->areas.count = goal->threatened.count = goal->next = 0;
    goal->is_scanning = false;
    goal->radius = 0;
}

bool goal_begin(struct goal *goal, const struct query *query, const struct graph *graph,
                int64_t *budget) {
    clear(goal, query, graph);
    if (query->kind == QUERY_FLEE)
        return add_threats(goal, query, budget);
    for (size_t i = 0, count = target_count(query); i < count; i++)
        if (!(query->next_to
                  ? add_ring(goal, i)
                  : add_area(goal, rect_grown(target_core(goal, i), (int32_t)query->range), i)))
            return false;
    *budget -= (int64_t)goal->areas.count / TARGETS_PER_WORK;
    return true;
}

bool goal_begin_at(struct goal *goal, const struct graph *graph, struct point at) {
    clear(goal, NULL, graph);
    goal->sample = at;
    return add_area(goal, rect_of_point(at), 0);
}

void goal_free(struct goal *goal) {
    ARRAY_FREE(&goal->areas);
    ARRAY_FREE(&goal->threatened);
}

bool goal_is_all_threatened(const struct goal *goal, struct rect positions, int64_t *budget) {
    *budget -= (int64_t)goal->threatened.count / THREATS_PER_WORK;
    for (size_t i = 0; i < goal->threatened.count; i++)
        if (rect_encloses(goal->threatened.items[i], positions))
            return true;
    return false;
}

void goal_drop_threatened(const struct goal *goal, struct region_row *row, int64_t *budget) {
    for (size_t i = 0; row->positions && i < goal->threatened.count; i++) {
        struct rect danger = goal->threatened.items[i];
        if (row->origin.y >= danger.y && row->origin.y < danger.y + danger.height)
            row->positions &= ~region_row_columns(*row, danger);
    }
    *budget -= 1 + (int64_t)goal->threatened.count / THREATS_PER_WORK;
}

bool goal_is_in_sight(const struct goal *goal, const struct goal_area *area, struct point at,
                      int64_t *budget) {
    if (!goal->needs_sight)
        return true;
    int32_t size = (int32_t)goal->graph->rules->size;
    struct rect footprint = {at.x, at.y, size, size},
                tiles = target_tiles(goal, (size_t)area->target);
    struct point gap = rect_gap(footprint, tiles);
    *budget -= 1 + (gap.x + gap.y) / 8;
    return sight_is_clear(goal->graph, footprint, tiles);
}

// Areas are in the order of their targets.
int32_t goal_target_at(const struct goal *goal, struct point at) {
    const struct goal_area *area = goal->areas.items;
    while (!rect_contains(area->positions, at) ||
           !goal_is_in_sight(goal, area, at, &(int64_t){0})) {
        area++;
        assert(area < goal->areas.items + goal->areas.count);
    }
    return area->target;
}

// ---- The region check

static enum progress find_goal_position(struct goal *goal, const struct goal_area *area,
                                        bool *found, int64_t *budget) {
    struct region_row *row = &goal->row;
    for (*found = false; !*found;) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (row->positions) {
            goal->sample = region_row_first(*row);
            *found = goal_is_in_sight(goal, area, goal->sample, budget);
            row->positions &= row->positions - 1;
        } else if (region_scan_next(&goal->scan, goal->graph, row, budget)) {
            goal_drop_threatened(goal, row, budget);
        } else {
            break;
        }
    }
    return PROGRESS_DONE;
}

enum progress goal_meets_regions(struct goal *goal, struct region_set regions, bool *meets,
                                 int64_t *budget) {
    for (*meets = false; !*meets && goal->next < goal->areas.count; goal->next++) {
        const struct goal_area *area = &goal->areas.items[goal->next];
        if (!goal->is_scanning) {
            region_scan_begin(&goal->scan, goal->graph, area->positions, regions);
            goal->row.positions = 0;
            goal->is_scanning = true;
        }
        if (find_goal_position(goal, area, meets, budget) == PROGRESS_PAUSED)
            return PROGRESS_PAUSED;
        goal->is_scanning = false;
    }
    goal->next = 0;
    return PROGRESS_DONE;
}

// ---- The nearest reachable positions
//
// Regions say which positions are reachable, so squares around the targets are scanned, ever
// larger, and nothing is searched.

// Keeps a run of positions, all equally far from the core, if none so far was closer.
static bool offer_run(struct goal *goal, struct rect core, struct point origin, uint64_t run) {
    struct rect positions = {origin.x + lowest_bit(run), origin.y, count_bits(run), 1};
    struct point gap = rect_gap(positions, core);
    int64_t square = (int64_t)gap.x * gap.x + (int64_t)gap.y * gap.y;
    if (square > goal->least_square)
        return true;
    if (square < goal->least_square)
        goal->areas.count = 0;
    goal->least_square = square;
    goal->sample = (struct point){positions.x, positions.y};
    return add_area(goal, positions, goal->next);
}

static bool offer_row(struct goal *goal, struct rect core, struct region_row row) {
    uint64_t facing = row.positions & region_row_columns(row, core);
    uint64_t left = row.positions & bits_between(0, core.x - 1 - row.origin.x);
    uint64_t right = row.positions & ~facing & ~left;
    bool good = (!left || offer_run(goal, core, row.origin, UINT64_C(1) << highest_bit(left))) &&
                (!right || offer_run(goal, core, row.origin, right & -right));
    for (; good && facing; facing ^= lowest_run(facing))
        good = offer_run(goal, core, row.origin, lowest_run(facing));
    return good;
}

static enum progress scan_around_targets(struct goal *goal, struct region_set regions,
                                         int64_t *budget) {
    for (; goal->next < target_count(goal->query); goal->next++) {
        struct rect core = target_core(goal, goal->next);
        if (!goal->is_scanning)
            region_scan_begin(&goal->scan, goal->graph, rect_grown(core, goal->radius), regions);
        goal->is_scanning = true;
        for (struct region_row row; region_scan_next(&goal->scan, goal->graph, &row, budget);) {
            if (row.positions && !offer_row(goal, core, row))
                return PROGRESS_FAILED;
            if (--*budget <= 0)
                return PROGRESS_PAUSED;
        }
        goal->is_scanning = false;
    }
    goal->next = 0;
    return PROGRESS_DONE;
}

static void begin_round(struct goal *goal, int32_t radius) {
    goal->radius = radius;
    goal->least_square = (int64_t)radius * radius; // anything farther may have a rival outside
    goal->areas.count = 0;
}

// It ends, since the start itself is in the regions.
enum progress goal_settle_for_nearest(struct goal *goal, struct region_set regions,
                                      int64_t *budget) {
    goal->needs_sight = false;
    if (!goal->radius)
        begin_round(goal, FIRST_RADIUS);
    for (;; begin_round(goal, goal->radius * RADIUS_GROWTH)) {
        enum progress progress = scan_around_targets(goal, regions, budget);
        if (progress != PROGRESS_DONE || goal->areas.count)
            return progress;
    }
}
