// Lines of sight and of walk.
#include "common/flags/rules.h"

enum { TILE_UNITS = 1 << 16 }; // of the minor coordinate

// A line, followed from tile to tile by straight moves.
struct trace {
    struct point at, end;
    struct point major, minor; // a move along each axis
    int32_t fraction;          // how far into its tile the line is, the way that `minor` leads
    int32_t slope;             // what a major move adds to that
};

static struct point closest_tile(struct rect rect, struct rect to) {
    return (struct point){CLAMP(to.x, rect.x, rect.x + rect.width - 1),
                          CLAMP(to.y, rect.y, rect.y + rect.height - 1)};
}

static struct trace trace_between(struct rect from, struct rect to) {
    struct point start = closest_tile(from, to), end = closest_tile(to, from);
    int32_t dx = end.x - start.x, dz = end.y - start.y;
    struct point along_x = {sign_of(dx), 0}, along_z = {0, sign_of(dz)};
    bool x_leads = abs(dx) > abs(dz);
    int32_t longer = MAX(abs(dx), abs(dz)), shorter = MIN(abs(dx), abs(dz));
    return (struct trace){.at = start,
                          .end = end,
                          .major = x_leads ? along_x : along_z,
                          .minor = x_leads ? along_z : along_x,
                          .fraction = TILE_UNITS / 2,
                          .slope = longer ? shorter * TILE_UNITS / longer : 0};
}

// Enters the next tile, and returns the move that did so.
static struct point trace_advance(struct trace *trace) {
    bool crossed = trace->fraction >= TILE_UNITS;
    struct point move = crossed ? trace->minor : trace->major;
    trace->fraction += crossed ? -TILE_UNITS : trace->slope;
    trace->at = (struct point){trace->at.x + move.x, trace->at.y + move.y};
    return move;
}

static bool stops_line(const struct flag_map *map, const struct flag_query *query,
                       struct point tile, uint32_t mask) {
    const struct zone *zone = flag_map_zone(map, query->level, tile);
    if (zone == &VOID_ZONE)
        return query->stop_at_void;
    return zone_having(zone, mask) & board_of_tile(tile);
}

static bool is_clear_one_way(const struct flag_map *map, const struct flag_query *query,
                             struct trace trace) {
    bool sight = query->kind != FLAG_QUERY_WALK_LINE && query->kind != FLAG_QUERY_WALK_TILES;
    bool ended = point_equal(trace.at, trace.end);
    if (stops_line(map, query, trace.at, sight && !ended ? FLAG_LOC | query->extra : 0))
        return false;
    uint32_t filling = (sight ? FLAG_LOC << SHOT_SHIFT : FLAG_SOLID) | query->extra;
    while (!ended) {
        uint32_t wall = walls_turned(wall_toward(trace_advance(&trace)), 4);
        uint32_t mask = filling | (sight ? wall << SHOT_SHIFT : wall);
        ended = point_equal(trace.at, trace.end);
        if (stops_line(map, query, trace.at, sight && ended ? mask & ~filling : mask))
            return false;
    }
    return true;
}

bool flag_line_is_clear(const struct flag_map *map, const struct flag_query *query) {
    return is_clear_one_way(map, query, trace_between(query->src, query->dest)) &&
           (!query->symmetric ||
            is_clear_one_way(map, query, trace_between(query->dest, query->src)));
}

size_t flag_line_length(const struct flag_query *query) {
    struct point gap = rect_gap(query->src, query->dest);
    return (size_t)gap.x + (size_t)gap.y;
}

void flag_line_tiles(const struct flag_query *query, struct point *tiles, size_t count) {
    struct trace trace = trace_between(query->src, query->dest);
    for (size_t i = 0; i < count; i++) {
        trace_advance(&trace);
        tiles[i] = trace.at;
    }
}

bool flag_in_range(const struct flag_map *map, const struct flag_query *query) {
    struct flag_query sight = *query;
    sight.src.height = sight.src.width;
    sight.extra = FLAG_PLAYER;
    int32_t distance = flag_distance(sight.src, sight.dest);
    return query->dest_level == query->level && distance <= query->range &&
           (distance > 0 || query->target != TARGET_CREATURE) && flag_line_is_clear(map, &sight);
}
