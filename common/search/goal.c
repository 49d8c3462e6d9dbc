#include "common/search/goal.h"

#include "common/search/sight.h"

static bool add_zone(struct goal *goal, struct zone zone) {
    zone.area = rect_overlap(zone.area, tiles_local_bounds(goal->board->base));
    return rect_is_empty(zone.area) || ARRAY_PUSH(&goal->zones, zone);
}

// The four sides around `zone.area`, with the corners if a diagonal step counts.
static bool add_ring(struct goal *goal, struct zone zone) {
    struct rect core = zone.area;
    int32_t corner = goal->board->rules->moves == 8;
    const struct rect sides[] = {
        {core.x - corner, core.y - 1, core.width + 2 * corner, 1},
        {core.x - corner, core.y + core.height, core.width + 2 * corner, 1},
        {core.x - 1, core.y, 1, core.height},
        {core.x + core.width, core.y, 1, core.height},
    };
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        zone.area = sides[i];
        if (!add_zone(goal, zone))
            return false;
    }
    return true;
}

static bool add_target(struct goal *goal, const struct query *query, struct rect place) {
    struct rect tiles = tiles_rect_to_local(goal->board->base, place);
    bool by_footprint =
        query->has_range || query->next_to || (query->kind == QUERY_FIND && !query->has_to);
    struct zone zone = {.area = by_footprint ? positions_over(goal->board, tiles) : tiles,
                        .tiles = tiles,
                        .target = (int32_t)goal->cores.count};
    if (!ARRAY_PUSH(&goal->cores, zone.area))
        return false;
    if (query->next_to)
        return add_ring(goal, zone);
    zone.area = rect_grown(zone.area, (int32_t)query->range);
    return add_zone(goal, zone);
}

// A route out of danger gets there within one step of the threatened positions, or starts there.
static bool add_threats(struct goal *goal, const struct query *query) {
    const struct board *board = goal->board;
    struct rect around = rect_of_point(tiles_to_local(board->base, query->from));
    around = rect_grown(around, query->unstick ? MAX_UNSTICK_STEPS : 0);
    for (size_t i = 0; i < query->threats.count; i++) {
        struct rect tiles = tiles_rect_to_local(board->base, query->threats.items[i]);
        struct rect danger = rect_grown(positions_over(board, tiles), (int32_t)query->range);
        if (!ARRAY_PUSH(&goal->threatened, danger))
            return false;
        around = rect_around(around, rect_grown(danger, 1));
    }
    return add_zone(goal, (struct zone){.area = around});
}

bool goal_begin(struct goal *goal, const struct query *query, const struct board *board,
                const struct grid *grid) {
    goal->board = board;
    goal->sight = query->sight ? grid : NULL;
    goal->zones.count = goal->threatened.count = goal->cores.count = 0;
    goal->next = goal->kept = 0;
    goal->scanning = false;
    goal->radius = 0;
    if (query->kind == QUERY_FLEE)
        return add_threats(goal, query);
    if (query->has_to)
        return add_target(goal, query, rect_of_point(query->to));
    for (size_t i = 0; i < query->targets.count; i++)
        if (!add_target(goal, query, query->targets.items[i]))
            return false;
    return true;
}

void goal_free(struct goal *goal) {
    ARRAY_FREE(&goal->zones);
    ARRAY_FREE(&goal->threatened);
    ARRAY_FREE(&goal->cores);
}

bool goal_is_met(const struct goal *goal, const struct zone *zone, struct point at,
                 int64_t *budget) {
    if (!rect_contains(zone->area, at))
        return false;
    *budget -= (int64_t)goal->threatened.count / 8;
    for (size_t i = 0; i < goal->threatened.count; i++)
        if (rect_contains(goal->threatened.items[i], at))
            return false;
    if (!goal->sight)
        return true;
    int32_t size = (int32_t)goal->board->rules->size;
    struct rect footprint = {at.x, at.y, size, size};
    struct point gap = rect_gap(footprint, zone->tiles);
    *budget -= 1 + (gap.x + gap.y) / 8;
    return sight_is_clear(goal->sight, footprint, zone->tiles);
}

int32_t goal_target_at(const struct goal *goal, struct point at) {
    int32_t first = -1;
    for (size_t i = 0; i < goal->zones.count; i++) {
        const struct zone *zone = &goal->zones.items[i];
        if ((first < 0 || zone->target < first) && goal_is_met(goal, zone, at, &(int64_t){0}))
            first = zone->target;
    }
    return first;
}

// Takes the threatened positions out of a row, so that a wide danger is crossed by the word.
static void drop_threatened(const struct goal *goal, struct scan_row *row, int64_t *budget) {
    for (size_t i = 0; row->positions && i < goal->threatened.count; i++) {
        struct rect danger = goal->threatened.items[i];
        if (row->origin.y >= danger.y && row->origin.y < danger.y + danger.height)
            row->positions &= ~scan_row_columns(*row, danger);
    }
    *budget -= 1 + (int64_t)goal->threatened.count / 8;
}

static enum progress find_met(struct goal *goal, const struct zone *zone, bool *found,
                              int64_t *budget) {
    struct scan_row *row = &goal->row;
    for (*found = false; !*found;) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (row->positions) {
            *found = goal_is_met(goal, zone, scan_row_first(*row), budget);
            row->positions &= row->positions - 1;
        } else if (scan_next(&goal->scan, goal->board, row)) {
            drop_threatened(goal, row, budget);
        } else {
            break;
        }
    }
    return PROGRESS_DONE;
}

enum progress goal_sift(struct goal *goal, struct region_set regions, size_t *kept,
                        int64_t *budget) {
    for (; goal->next < goal->zones.count; goal->next++) {
        struct zone zone = goal->zones.items[goal->next];
        if (!goal->scanning) {
            scan_begin(&goal->scan, goal->board, zone.area, regions);
            goal->row.positions = 0;
            goal->scanning = true;
        }
        bool found;
        if (find_met(goal, &zone, &found, budget) == PROGRESS_PAUSED)
            return PROGRESS_PAUSED;
        goal->scanning = false;
        if (found) {
            goal->zones.items[goal->next] = goal->zones.items[goal->kept];
            goal->zones.items[goal->kept++] = zone;
        }
    }
    *kept = goal->kept;
    goal->next = goal->kept = 0;
    return PROGRESS_DONE;
}
