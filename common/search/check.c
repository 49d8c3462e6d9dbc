#include "common/search/check.h"

#include <inttypes.h>
#include <stdio.h>

static bool check_places(const struct tiles *tiles, struct places places, const char *field,
                         struct problem *problem) {
    if (places.count > MAX_QUERY_PLACES)
        return FAIL(problem, PROBLEM_TOO_LARGE, "%s: %zu entries, and the limit is %d", field,
                    places.count, MAX_QUERY_PLACES);
    for (size_t i = 0; i < places.count; i++) {
        if (tiles_check_rect(tiles, places.items[i], field, problem))
            continue;
        char entry[32];
        snprintf(entry, sizeof entry, "%s[%zu]", field, i);
        return tiles_check_rect(tiles, places.items[i], entry, problem);
    }
    return true;
}

static bool check_needed(const struct tiles *tiles, struct places places, const char *field,
                         struct problem *problem) {
    return places.count ? check_places(tiles, places, field, problem)
                        : FAIL(problem, PROBLEM_INVALID, "%s: it needs at least one entry", field);
}

static bool check_positions(const struct tiles *tiles, struct places places, const char *field,
                            struct problem *problem) {
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i].width != 1 || places.items[i].height != 1)
            return FAIL(problem, PROBLEM_INVALID, "%s[%zu]: it must be a position, not a rectangle",
                        field, i);
    return check_needed(tiles, places, field, problem);
}

static bool check_number(int64_t value, int64_t most, const char *field, struct problem *problem) {
    return (value >= 0 && value <= most) ||
           FAIL(problem, PROBLEM_INVALID, "%s: %" PRId64 " is not from 0 to %" PRId64, field, value,
                most);
}

static bool refuse_if(bool wrong, const char *message, struct problem *problem) {
    return !wrong || FAIL(problem, PROBLEM_INVALID, "%s", message);
}

static bool check_avoid(const struct tiles *tiles, struct places avoid, struct problem *problem) {
    if (!check_places(tiles, avoid, "avoid", problem))
        return false;
    int64_t area = 0;
    for (size_t i = 0; i < avoid.count; i++)
        area += (int64_t)avoid.items[i].width * avoid.items[i].height;
    return area <= MAX_AVOID_TILES ||
           FAIL(problem, PROBLEM_TOO_LARGE, "avoid: together they cover more than %d tiles",
                MAX_AVOID_TILES);
}

static bool check_route(const struct query *query, const struct tiles *tiles,
                        struct problem *problem) {
    return tiles_check_point(tiles, query->from, "from", problem) &&
           check_places(tiles, query->stop_at, "stop_at", problem) &&
           check_number(query->max_steps, UINT32_MAX, "max_steps", problem) &&
           refuse_if(query->seek && !query->max_steps, "seek needs a max_steps of 1 or more",
                     problem);
}

static bool check_find(const struct query *query, const struct tiles *tiles,
                       struct problem *problem) {
    bool has_targets = query->targets.items || query->targets.count;
    return check_route(query, tiles, problem) &&
           refuse_if(query->has_to && has_targets, "to and targets can't go together", problem) &&
           refuse_if(!query->has_to && !has_targets, "find needs to or targets", problem) &&
           (query->has_to ? tiles_check_point(tiles, query->to, "to", problem)
                          : check_needed(tiles, query->targets, "targets", problem)) &&
           refuse_if(query->next_to && query->has_range, "next_to and range can't go together",
                     problem) &&
           refuse_if(query->next_to && query->sight, "next_to and sight can't go together",
                     problem) &&
           refuse_if(query->sight && !query->has_range, "sight needs a range", problem) &&
           (!query->sight ||
            check_number(query->range, MAX_SIGHT_RANGE, "range, with sight", problem));
}

static bool check_costs(const struct query *query, const struct tiles *tiles,
                        struct problem *problem) {
    return check_positions(tiles, query->sources, "sources", problem) &&
           check_positions(tiles, query->targets, "targets", problem) &&
           (query->sources.count * query->targets.count <= MAX_COST_PAIRS ||
            FAIL(problem, PROBLEM_TOO_LARGE, "sources and targets make more than %d pairs",
                 MAX_COST_PAIRS));
}

static bool check_field(const struct query *query, const struct tiles *tiles,
                        struct problem *problem) {
    struct rect area = query->has_rect ? query->rect : tiles->bounds;
    return check_needed(tiles, query->targets, "targets", problem) &&
           tiles_check_rect(tiles, area, "rect", problem) &&
           (area.width * area.height <= MAX_FIELD_TILES ||
            FAIL(problem, PROBLEM_TOO_LARGE,
                 "a field of %dx%d has more than %d tiles: ask for a smaller rect", area.width,
                 area.height, MAX_FIELD_TILES));
}

bool query_check(const struct query *query, const struct tiles *tiles, struct problem *problem) {
    if (!check_avoid(tiles, query->avoid, problem) ||
        !check_number(query->range, MAX_RANGE, "range", problem))
        return false;
    switch (query->kind) {
    case QUERY_FIND:
        return check_find(query, tiles, problem);
    case QUERY_FLEE:
        return check_route(query, tiles, problem) &&
               check_needed(tiles, query->threats, "threats", problem) &&
               refuse_if(!query->has_range, "flee needs a range", problem) &&
               refuse_if(query->nearest, "flee and nearest can't go together", problem);
    case QUERY_LINE:
        return tiles_check_point(tiles, query->from, "from", problem) &&
               refuse_if(!query->has_to, "line needs to", problem) &&
               tiles_check_point(tiles, query->to, "to", problem);
    case QUERY_REACH:
        return tiles_check_point(tiles, query->from, "from", problem);
    case QUERY_COSTS:
        return check_costs(query, tiles, problem);
    case QUERY_FIELD:
        return check_field(query, tiles, problem);
    }
    return FAIL(problem, PROBLEM_UNSUPPORTED, "unknown kind of query");
}
