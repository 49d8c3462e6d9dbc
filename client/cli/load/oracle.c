#include "client/cli/load/oracle.h"

#include <assert.h>
#include <inttypes.h>

bool oracle_init(struct oracle *oracle, const struct reference_grid *grid,
                 struct problem *problem) {
    *oracle = (struct oracle){.costs = calloc(tiles_count(&grid->tiles), sizeof(uint64_t))};
    return oracle->costs || FAIL_NO_MEMORY(problem);
}

void oracle_free(struct oracle *oracle) {
    free(oracle->costs);
    ARRAY_FREE(&oracle->touched);
    ARRAY_FREE(&oracle->heap);
}

// Queues a position, unless it has been reached as cheaply. False when memory is short.
static bool offer(struct oracle *oracle, struct open_position position) {
    uint64_t *known = &oracle->costs[position.index];
    if (*known && *known - 1 <= position.cost)
        return true;
    if ((!*known && !ARRAY_PUSH(&oracle->touched, position.index)) ||
        !ARRAY_PUSH(&oracle->heap, position))
        return false;
    *known = position.cost + 1;
    struct open_position *heap = oracle->heap.items;
    size_t at = oracle->heap.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].cost > position.cost; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = position;
    return true;
}

static struct open_position take_cheapest(struct oracle *oracle) {
    assert(oracle->heap.count > 0);
    struct open_position *heap = oracle->heap.items;
    size_t count = --oracle->heap.count, at = 0;
    struct open_position cheapest = heap[0], last = heap[count];
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1].cost < heap[child].cost;
        if (heap[child].cost >= last.cost)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return cheapest;
}

// Gives WEND_NO_ROUTE if there is none. False when memory is short.
static bool find_least_cost(struct oracle *oracle, const struct reference_grid *grid,
                            struct point from, struct point to, uint64_t *least) {
    while (oracle->touched.count > 0)
        oracle->costs[oracle->touched.items[--oracle->touched.count]] = 0;
    oracle->heap.count = 0;
    *least = WEND_NO_ROUTE;
    bool good = offer(oracle, (struct open_position){0, reference_grid_index(grid, from)});
    while (good && oracle->heap.count > 0) {
        struct open_position here = take_cheapest(oracle);
        struct point at = reference_grid_point(grid, here.index);
        if (here.cost + 1 > oracle->costs[here.index])
            continue;
        if (point_equal(at, to)) {
            *least = here.cost;
            break;
        }
        for (int direction = 0; good && direction < DIRECTION_COUNT; direction++) {
            uint32_t step = reference_grid_step(grid, at, direction);
            uint32_t next = step ? reference_grid_index(grid, point_along(at, direction, 1)) : 0;
            good = !step || offer(oracle, (struct open_position){here.cost + step, next});
        }
        for (const struct reference_link *link = NULL;
             good && (link = reference_grid_link(grid, here.index, link));)
            good = offer(oracle, (struct open_position){here.cost + link->cost, link->to});
    }
    return good;
}

static bool walk_segment(const struct reference_grid *grid, struct point from, struct point to,
                         uint64_t *cost, struct problem *problem) {
    if (!rect_contains(grid->tiles.bounds, to) || point_equal(from, to) ||
        !point_equal(to, point_along(from, direction_toward(from, to), steps_between(from, to))))
        return FAIL(problem, PROBLEM_INVALID, "the segment from %d,%d to %d,%d is no run of steps",
                    from.x, from.y, to.x, to.y);
    int direction = direction_toward(from, to);
    for (struct point at = from; !point_equal(at, to); at = point_along(at, direction, 1)) {
        uint32_t step = reference_grid_step(grid, at, direction);
        if (!step)
            return FAIL(problem, PROBLEM_INVALID, "the step from %d,%d is not allowed", at.x, at.y);
        *cost += step;
    }
    return true;
}

// Adds the cost of the cheapest way to go a leg of a path: on foot, or by a link.
static bool go_leg(const struct reference_grid *grid, struct point from, struct point to,
                   uint64_t *cost, struct problem *problem) {
    uint64_t least = 0;
    if (!walk_segment(grid, from, to, &least, problem))
        least = WEND_NO_ROUTE;
    for (const struct reference_link *link = NULL;
         (link = reference_grid_link(grid, reference_grid_index(grid, from), link));)
        if (point_equal(reference_grid_point(grid, link->to), to))
            least = MIN(least, link->cost);
    *cost += least;
    return least != WEND_NO_ROUTE;
}

static bool check_route(const struct reference_grid *grid, const struct checked_answer *answer,
                        uint64_t least, struct problem *problem) {
    if (answer->path_count == 0 || !point_equal(answer->path[0], answer->from) ||
        !point_equal(answer->path[answer->path_count - 1], answer->to))
        return FAIL(problem, PROBLEM_INVALID, "the path does not join the start and the goal");
    uint64_t cost = 0;
    for (size_t i = 1; i < answer->path_count; i++)
        if (!go_leg(grid, answer->path[i - 1], answer->path[i], &cost, problem))
            return false;
    if (cost != answer->cost)
        return FAIL(problem, PROBLEM_INVALID,
                    "the path costs %" PRIu64 ", but the reply says %" PRIu64, cost, answer->cost);
    return cost == least ||
           FAIL(problem, PROBLEM_INVALID, "the path costs %" PRIu64 ", but the cheapest %" PRIu64,
                cost, least);
}

bool oracle_check(struct oracle *oracle, const struct reference_grid *grid,
                  const struct checked_answer *answer, struct problem *problem) {
    enum wend_reason reason = WEND_REASON_NONE;
    uint64_t least = WEND_NO_ROUTE;
    if (!reference_grid_cost(grid, answer->from).straight)
        reason = WEND_REASON_BLOCKED_START;
    else if (!reference_grid_cost(grid, answer->to).straight)
        reason = WEND_REASON_BLOCKED_GOAL;
    else if (!find_least_cost(oracle, grid, answer->from, answer->to, &least))
        return FAIL_NO_MEMORY(problem);
    else if (least == WEND_NO_ROUTE)
        reason = WEND_REASON_UNREACHABLE;

    enum wend_status status = reason == WEND_REASON_NONE ? WEND_OK : WEND_NO_PATH;
    if (answer->status != status || answer->reason != reason)
        return FAIL(problem, PROBLEM_INVALID, "the reply says %s, not %s",
                    answer->reason ? wend_reason_name(answer->reason)
                                   : wend_status_name(answer->status),
                    reason ? wend_reason_name(reason) : wend_status_name(status));
    return status == WEND_NO_PATH || check_route(grid, answer, least, problem);
}
