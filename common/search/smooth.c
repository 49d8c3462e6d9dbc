#include "common/search/smooth.h"

#include <math.h>

#include "common/graph/segments.h"
#include "common/grid/sweep.h"

// A turning point may be reached from this many before it, and from wherever those were reached.
enum { LOOK_BACK = 4, STEPS_PER_WORK = 4 };

// Pulling ends by itself, since each pull shortens the route, but this bounds its work.
enum { PULLS_PER_POINT = 8 };

__extension__ typedef unsigned __int128 wide_sum;

// Each bit of a clear line's length costs the straight cost of the nearest position. Sums are in
// integers and the rest is exactly rounded, so every processor gets the same.
static double walking_cost(const struct graph *graph, struct point from, struct point to) {
    int64_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    double length = sqrt((double)(across * across + down * down));
    if (graph->uniform)
        return length * graph->cheapest.straight;
    // Time runs from 0 to `end`, and the nearest position changes halfway between two.
    int64_t column_time = 2 * MAX(down, 1), row_time = 2 * MAX(across, 1);
    int64_t end = column_time * row_time / 2;
    int64_t next_column = across ? column_time / 2 : end, next_row = down ? row_time / 2 : end;
    wide_sum sum = 0;
    struct point at = from;
    for (int64_t now = 0, next; now < end; now = next) {
        next = MIN(MIN(next_column, next_row), end);
        sum += (wide_sum)(next - now) * graph_cost(graph, at).straight;
        if (next == next_column) {
            at.x += sign_of(to.x - from.x);
            next_column += column_time;
        }
        if (next == next_row) {
            at.y += sign_of(to.y - from.y);
            next_row += row_time;
        }
    }
    return length * ((double)sum / (double)end);
}

static void try_shortcut(struct smoother *smoother, const struct graph *graph,
                         const struct point *points, size_t from, int64_t *budget) {
    size_t to = smoother->shortcuts.count;
    *budget -= 1 + steps_between(points[from], points[to]) / STEPS_PER_WORK;
    if (!graph_line_is_clear(graph, points[from], points[to]))
        return;
    double cost =
        smoother->shortcuts.items[from].cost + walking_cost(graph, points[from], points[to]);
    struct shortcut *best = &smoother->shortcuts.items[to];
    // Among equals, but for rounding, the longer segment wins.
    if (cost < best->cost * (from < best->from ? 1 + 1e-12 : 1 - 1e-12))
        *best = (struct shortcut){cost, from};
}

// Follows the shortcuts back from the end.
static void keep_shortcuts(const struct smoother *smoother, struct points *points) {
    size_t first = points->count - 1;
    for (size_t at = first; at > 0;) {
        at = smoother->shortcuts.items[at].from;
        points->items[--first] = points->items[at];
    }
    points->count -= first;
    for (size_t i = 0; i < points->count; i++)
        points->items[i] = points->items[first + i];
}

static enum progress take_shortcuts(struct smoother *smoother, const struct graph *graph,
                                    struct points *points, int64_t *budget) {
    if (!ARRAY_RESERVE(&smoother->shortcuts, points->count))
        return PROGRESS_FAILED;
    for (; smoother->shortcuts.count < points->count; smoother->shortcuts.count++) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        size_t to = smoother->shortcuts.count, tried = SIZE_MAX;
        smoother->shortcuts.items[to] = (struct shortcut){to ? INFINITY : 0, to};
        for (size_t back = 1; back <= MIN(to, LOOK_BACK); back++) {
            try_shortcut(smoother, graph, points->items, to - back, budget);
            size_t earlier = smoother->shortcuts.items[to - back].from;
            if (earlier + LOOK_BACK < to && earlier != tried)
                try_shortcut(smoother, graph, points->items, tried = earlier, budget);
        }
        if (to == points->count - 1 && to > LOOK_BACK)
            try_shortcut(smoother, graph, points->items, 0, budget);
    }
    keep_shortcuts(smoother, points);
    return PROGRESS_DONE;
}

// Positive if `c` lies to the right of the way from `a` to `b`, as the map is drawn.
static int64_t side_of(struct point a, struct point b, struct point c) {
    return (int64_t)(b.x - a.x) * (c.y - a.y) - (int64_t)(b.y - a.y) * (c.x - a.x);
}

// A bend from `from` by way of `apex` to `to`. `inward` is the sign of side_of() inside it.
struct bend {
    struct point from, apex, to;
    int inward;
};

// Whether a point, with its coordinates doubled, lies in the bend's triangle or on its two legs.
static bool lies_within(struct bend bend, struct point doubled, int64_t margin) {
    struct point from = {2 * bend.from.x, 2 * bend.from.y},
                 apex = {2 * bend.apex.x, 2 * bend.apex.y};
    struct point to = {2 * bend.to.x, 2 * bend.to.y};
    return bend.inward * side_of(from, apex, doubled) >= margin &&
           bend.inward * side_of(apex, to, doubled) >= margin;
}

// Whether the string can catch on a corner: what it is a corner of lies inside the bend.
static bool can_catch(const struct graph *graph, struct bend bend, struct point at) {
    if (!lies_within(bend, (struct point){2 * at.x, 2 * at.y}, 0) ||
        bend.inward * side_of(bend.to, bend.from, at) <= 0)
        return false;
    unsigned open = graph_open_around(graph, at);
    unsigned blocked =
        ~open & directions_turned(open, 1) & directions_turned(open, 7) & ~STRAIGHT_DIRECTIONS;
    for (; blocked; blocked &= blocked - 1)
        if (lies_within(bend,
                        point_along((struct point){2 * at.x, 2 * at.y}, lowest_bit(blocked), 1), 1))
            return true;
    return false;
}

static bool find_corners(struct smoother *smoother, const struct graph *graph, struct bend bend,
                         int64_t *budget) {
    const struct point ends[] = {bend.from, bend.apex, bend.to, bend.from};
    struct rect area = rect_around(rect_around(rect_of_point(bend.from), rect_of_point(bend.apex)),
                                   rect_of_point(bend.to));
    smoother->corners.count = 0;
    for (int32_t y = area.y; y < area.y + area.height; y++) {
        struct span span = {INT32_MAX, INT32_MIN};
        for (int i = 0; i < 3; i++) {
            if (y < MIN(ends[i].y, ends[i + 1].y) || y > MAX(ends[i].y, ends[i + 1].y))
                continue;
            struct span edge = sweep_row(ends[i], ends[i + 1], y);
            span = (struct span){MIN(span.first, edge.first), MAX(span.last, edge.last)};
        }
        for (int32_t x = span.first & -CHUNK_SIDE; x <= span.last; x += CHUNK_SIDE) {
            uint64_t corners =
                chunk_corners(graph_chunk(graph, (struct point){x, y}), within_chunk(y));
            for (corners &= bits_between(span.first - x, span.last - x); corners;
                 corners &= corners - 1) {
                struct point at = {x + lowest_bit(corners), y};
                if (can_catch(graph, bend, at) && !ARRAY_PUSH(&smoother->corners, at))
                    return false;
            }
        }
        *budget -= (y % 2 == 0) + (span.last - span.first) / (16 * CHUNK_SIDE);
    }
    return true;
}

// The hull's next point on the way back from `at`, by gift wrapping.
static struct point wrap_back(const struct smoother *smoother, struct bend bend, struct point at) {
    struct point next = bend.from;
    for (size_t i = 0; i < smoother->corners.count; i++) {
        struct point corner = smoother->corners.items[i];
        int64_t outward = bend.inward * side_of(at, next, corner);
        if (outward > 0 || (outward == 0 && steps_between(at, corner) > steps_between(at, next) &&
                            segments_are_parallel(at, corner, at, next)))
            next = corner;
    }
    return next;
}

// Puts the hull in place of the apex, which is the last point ahead, if that is legal and cheaper.
// Returns whether it did; and false too, with `*has_memory` false, when memory is short.
static bool pull(struct smoother *smoother, const struct graph *graph, struct bend bend,
                 bool *has_memory, int64_t *budget) {
    struct points *ahead = &smoother->ahead;
    size_t kept = ahead->count - 1;
    *has_memory = find_corners(smoother, graph, bend, budget) &&
                  ARRAY_RESERVE(ahead, ahead->count + smoother->corners.count);
    double saved =
        walking_cost(graph, bend.from, bend.apex) + walking_cost(graph, bend.apex, bend.to);
    double least_saving = saved * 1e-9; // more than rounding could make up
    ahead->count = kept;
    for (struct point at = bend.to, next; *has_memory; at = ahead->items[ahead->count++] = next) {
        next = wrap_back(smoother, bend, at);
        *budget -=
            1 + (steps_between(at, next) + (int64_t)smoother->corners.count) / STEPS_PER_WORK;
        if (point_equal(next, bend.apex) || !graph_line_is_clear(graph, next, at) ||
            (saved -= walking_cost(graph, next, at)) < least_saving)
            break;
        if (point_equal(next, bend.from))
            return true;
    }
    ahead->count = kept;
    ahead->items[ahead->count++] = bend.apex;
    return false;
}

// Points move from `ahead` to the route once their bend is taut. A pull may slacken the one before.
static enum progress pull_taut(struct smoother *smoother, const struct graph *graph,
                               struct points *route, int64_t *budget) {
    struct points *ahead = &smoother->ahead;
    for (bool has_memory = true; has_memory;) {
        if (!ahead->count)
            return PROGRESS_DONE;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        struct bend bend = {.apex = ahead->items[ahead->count - 1]};
        if (route->count && ahead->count > 1 && smoother->pulls_left) {
            bend.from = route->items[route->count - 1];
            bend.to = ahead->items[ahead->count - 2];
            int64_t side = side_of(bend.from, bend.apex, bend.to);
            bend.inward = (side > 0) - (side < 0);
        }
        if (bend.inward && pull(smoother, graph, bend, &has_memory, budget)) {
            smoother->pulls_left--;
            has_memory = ARRAY_PUSH(ahead, route->items[route->count - 1]);
            route->count--;
        } else if (has_memory) {
            has_memory = segments_extend(route, ahead->items[--ahead->count]);
        }
    }
    return PROGRESS_FAILED;
}

void smoother_begin(struct smoother *smoother) {
    smoother->shortcuts.count = 0;
    smoother->has_shortcuts = false;
}

enum progress smooth_route(struct smoother *smoother, const struct graph *graph,
                           struct points *route, int64_t *budget) {
    if (!smoother->has_shortcuts) {
        enum progress progress = take_shortcuts(smoother, graph, route, budget);
        if (progress != PROGRESS_DONE || !ARRAY_RESERVE(&smoother->ahead, route->count))
            return progress == PROGRESS_DONE ? PROGRESS_FAILED : progress;
        smoother->has_shortcuts = true;
        smoother->pulls_left = PULLS_PER_POINT * route->count;
        for (smoother->ahead.count = 0; route->count;)
            smoother->ahead.items[smoother->ahead.count++] = route->items[--route->count];
    }
    return pull_taut(smoother, graph, route, budget);
}

size_t smoother_memory(const struct smoother *smoother) {
    return ARRAY_BYTES(&smoother->shortcuts) + ARRAY_BYTES(&smoother->ahead) +
           ARRAY_BYTES(&smoother->corners);
}

void smoother_free(struct smoother *smoother) {
    ARRAY_FREE(&smoother->shortcuts);
    ARRAY_FREE(&smoother->ahead);
    ARRAY_FREE(&smoother->corners);
}
