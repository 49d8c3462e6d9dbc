#include "common/flags/answer.h"

#include "common/flags/rules.h"

enum flag_result flag_result_of(enum flag_query_kind kind) {
    switch (kind) {
    case FLAG_QUERY_FLAGS_AT:
    case FLAG_QUERY_DISTANCE:
        return RESULT_NUMBER;
    case FLAG_QUERY_FIND:
    case FLAG_QUERY_NAIVE:
    case FLAG_QUERY_SIGHT_TILES:
    case FLAG_QUERY_WALK_TILES:
        return RESULT_TILES;
    default:
        return RESULT_YES_NO;
    }
}

static bool is_yes(const struct flag_map *map, const struct flag_query *query) {
    struct point from = anchor_of(query->src);
    switch (query->kind) {
    case FLAG_QUERY_FLAGGED:
        return flag_is_flagged(map, query->level, from, query->extra);
    case FLAG_QUERY_STEP:
        return flag_can_step(map, query, from, query->offset);
    case FLAG_QUERY_REACHED:
        return flag_reached(map, query, from);
    case FLAG_QUERY_CAN_OPERATE:
        return flag_can_operate(map, query);
    case FLAG_QUERY_IN_RANGE:
        return flag_in_range(map, query);
    default:
        return flag_line_is_clear(map, query);
    }
}

// Here and below, false means that memory is short.
static bool fill_route(struct flag_answer *answer, const struct flag_map *map,
                       const struct flag_query *query) {
    if (!answer->search && !(answer->search = flag_search_new()))
        return false;
    struct flag_route route;
    flag_search_run(answer->search, map, query, &route);
    answer->outcome = route.outcome;
    answer->cut = route.cut;
    for (size_t i = 0; i < route.count; i++)
        if (!ARRAY_PUSH(&answer->tiles, route.waypoints[i]))
            return false;
    return true;
}

static bool fill_line(struct flag_answer *answer, const struct flag_map *map,
                      const struct flag_query *query) {
    size_t count = flag_line_is_clear(map, query) ? flag_line_length(query) : 0;
    if (!ARRAY_RESERVE(&answer->tiles, count))
        return false;
    flag_line_tiles(query, answer->tiles.items, count);
    answer->tiles.count = count;
    return true;
}

static bool fill(struct flag_answer *answer, const struct flag_map *map,
                 const struct flag_query *query) {
    switch (query->kind) {
    case FLAG_QUERY_FLAGS_AT: {
        const struct zone *zone = flag_map_zone(map, query->level, anchor_of(query->src));
        answer->number = zone_word(zone, anchor_of(query->src));
        answer->allocated = zone != &VOID_ZONE;
        return true;
    }
    case FLAG_QUERY_DISTANCE:
        answer->number = (uint32_t)flag_distance(query->src, query->dest);
        return true;
    case FLAG_QUERY_FIND:
        return fill_route(answer, map, query);
    case FLAG_QUERY_NAIVE:
        return ARRAY_PUSH(&answer->tiles, flag_naive(map, query));
    case FLAG_QUERY_SIGHT_TILES:
    case FLAG_QUERY_WALK_TILES:
        return fill_line(answer, map, query);
    default:
        answer->yes = is_yes(map, query);
        return true;
    }
}

bool flag_answer_fill(struct flag_answer *answer, const struct flag_map *map,
                      const struct flag_query *query, struct problem *problem) {
    *answer = (struct flag_answer){.tiles = answer->tiles, .search = answer->search};
    answer->tiles.count = 0;
    return flag_query_check(query, problem) &&
           (fill(answer, map, query) || FAIL_NO_MEMORY(problem));
}

void flag_answer_free(struct flag_answer *answer) {
    ARRAY_FREE(&answer->tiles);
    flag_search_free(answer->search);
}
