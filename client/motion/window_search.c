#include "client/motion/window_search.h"

#include <assert.h>
#include <string.h>

#include "common/grid/sweep.h"

enum { STRAIGHT_COST = 10, DIAGONAL_COST = 14, DEAR_FACTOR = 8 };

enum standing { STANDING_UNKNOWN, STANDING_FREE, STANDING_DEAR, STANDING_BLOCKED };

struct window_node {
    struct heap_node in_open;
    uint32_t cost;   // from a start, plus 1. It is 0 until the node is reached
    uint8_t came_by; // a direction, or DIRECTION_COUNT at a start
    uint8_t standing;
};

bool window_search_reserve(struct window_search *search, size_t positions) {
    return ARRAY_RESERVE(&search->nodes, positions) && ARRAY_RESERVE(&search->open, positions);
}

void window_search_free(struct window_search *search) {
    ARRAY_FREE(&search->nodes);
    ARRAY_FREE(&search->open);
}

void window_search_begin(struct window_search *search, struct window_problem problem) {
    size_t positions = (size_t)problem.window.width * (size_t)problem.window.height;
    assert(positions <= search->nodes.capacity && positions <= search->open.capacity);
    search->problem = problem;
    search->open.count = 0;
    memset(search->nodes.items, 0, positions * sizeof *search->nodes.items);
}

static struct window_node *node_at(struct window_search *search, struct point at) {
    struct rect window = search->problem.window;
    assert(rect_contains(window, at));
    return &search->nodes.items[(at.y - window.y) * window.width + at.x - window.x];
}

static enum standing standing_at(struct window_search *search, struct point at) {
    const struct window_problem *problem = &search->problem;
    if (!rect_contains(problem->window, at))
        return STANDING_BLOCKED;
    struct window_node *node = node_at(search, at);
    if (node->standing != STANDING_UNKNOWN)
        return node->standing;
    if (footprint_contact(&problem->footprint, vector_of_point(at)).blockage > problem->allowed ||
        (problem->is_taken && problem->is_taken(problem->context, at)))
        node->standing = STANDING_BLOCKED;
    else if (footprint_meets_extra_cost(&problem->footprint, at, at))
        node->standing = STANDING_DEAR;
    else
        node->standing = STANDING_FREE;
    return node->standing;
}

static int64_t octile_distance(struct point a, struct point b) {
    int64_t x = abs(a.x - b.x), y = abs(a.y - b.y);
    return STRAIGHT_COST * MAX(x, y) + (DIAGONAL_COST - STRAIGHT_COST) * MIN(x, y);
}

// Of equal estimates, the one nearer to the goal comes first.
static void reach(struct window_search *search, struct point at, uint32_t cost, int came_by) {
    struct window_node *node = node_at(search, at);
    int64_t rest = search->problem.goal ? octile_distance(at, *search->problem.goal) : 0;
    node->cost = cost;
    node->came_by = (uint8_t)came_by;
    heap_set(&search->open, &node->in_open, (cost + rest) * ONE + rest);
}

void window_search_add_start(struct window_search *search, struct point at) {
    if (standing_at(search, at) != STANDING_BLOCKED)
        reach(search, at, 1, DIRECTION_COUNT);
}

static void try_step(struct window_search *search, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    enum standing standing = standing_at(search, to);
    if (standing == STANDING_BLOCKED ||
        standing_at(search, (struct point){to.x, from.y}) == STANDING_BLOCKED ||
        standing_at(search, (struct point){from.x, to.y}) == STANDING_BLOCKED)
        return;
    uint32_t step = direction % 2 ? DIAGONAL_COST : STRAIGHT_COST;
    uint32_t cost =
        node_at(search, from)->cost + step * (standing == STANDING_DEAR ? DEAR_FACTOR : 1);
    uint32_t known = node_at(search, to)->cost;
    const struct footprint *footprint = &search->problem.footprint;
    if ((!known || cost < known) && !footprint_is_fenced(footprint, from, to) &&
        !(search->problem.two_way && footprint_is_fenced(footprint, to, from)))
        reach(search, to, cost, direction);
}

bool window_search_next(struct window_search *search, struct point *at) {
    if (search->open.count == 0)
        return false;
    struct window_node *node = (struct window_node *)search->open.items[0].node;
    heap_remove(&search->open, &node->in_open);
    struct rect window = search->problem.window;
    int32_t index = (int32_t)(node - search->nodes.items);
    *at = (struct point){window.x + index % window.width, window.y + index / window.width};
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        try_step(search, *at, direction);
    return true;
}

static bool line_is_free(struct window_search *search, struct point from, struct point to) {
    for (int32_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++) {
        struct span row = sweep_row(from, to, y);
        for (struct point at = {row.first, y}; at.x <= row.last; at.x++)
            if (standing_at(search, at) != STANDING_FREE)
                return false;
    }
    return !footprint_is_fenced(&search->problem.footprint, from, to);
}

// String pulling from the end: a point is kept only where the one before it has no line onward.
size_t window_search_path(struct window_search *search, struct point end, struct point *path,
                          size_t most) {
    size_t first = most;
    path[--first] = end;
    struct point at = end;
    for (int last = DIRECTION_COUNT, came_by;
         (came_by = node_at(search, at)->came_by) != DIRECTION_COUNT; last = came_by) {
        struct point before = point_along(at, came_by, -1);
        bool runs_on =
            last == DIRECTION_COUNT ||
            (came_by == last &&
             point_equal(path[first], point_along(at, last, steps_between(at, path[first]))));
        if (!runs_on && !line_is_free(search, before, path[first])) {
            if (first == 1)
                return 0;
            path[--first] = at;
        }
        at = before;
    }
    if (!point_equal(at, end))
        path[--first] = at;
    memmove(path, path + first, (most - first) * sizeof *path);
    return most - first;
}
