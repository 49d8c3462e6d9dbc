#include "client/cli/load/referee.h"

#include <inttypes.h>

bool referee_init(struct referee *referee, const struct floor_plan *floor_plan,
                  struct problem *problem) {
    *referee = (struct referee){.costs = calloc(tiles_count(&floor_plan->tiles), sizeof(uint64_t))};
    return referee->costs || FAIL_NO_MEMORY(problem);
}

void referee_free(struct referee *referee) {
    free(referee->costs);
    ARRAY_FREE(&referee->touched);
    ARRAY_FREE(&referee->heap);
}

// Queues a position, unless it has been reached as cheaply. False when memory is short.
static bool offer(struct referee *referee, struct open_position position) {
    uint64_t *known = &referee->costs[position.index];
    if (*known && *known - 1 <= position.cost)
        return true;
    if ((!*known && !ARRAY_PUSH(&referee->touched, position.index)) ||
        !ARRAY_PUSH(&referee->heap, position))
        return false;
    *known = position.cost + 1;
    struct open_position *heap = referee->heap.items;
    size_t at = referee->heap.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].cost > position.cost; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = position;
    return true;
}

static struct open_position take_cheapest(struct referee *referee) {
    struct open_position *heap = referee->heap.items;
    size_t count = --referee->heap.count, at = 0;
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
static bool find_least_cost(struct referee *referee, const struct floor_plan *floor_plan,
                            struct point from, struct point to, uint64_t *least) {
    while (referee->touched.count > 0)
        referee->costs[referee->touched.items[--referee->touched.count]] = 0;
    referee->heap.count = 0;
    *least = WEND_NO_ROUTE;
    bool good = offer(referee, (struct open_position){0, floor_plan_index(floor_plan, from)});
    while (good && referee->heap.count > 0) {
        struct open_position here = take_cheapest(referee);
        struct point at = floor_plan_point(floor_plan, here.index);
        if (here.cost + 1 > referee->costs[here.index])
            continue;
        if (point_equal(at, to)) {
            *least = here.cost;
            break;
        }
        for (int direction = 0; good && direction < DIRECTION_COUNT; direction++) {
            uint32_t step = floor_plan_step(floor_plan, at, direction);
            uint32_t next = step ? floor_plan_index(floor_plan, point_along(at, direction, 1)) : 0;
            good = !step || offer(referee, (struct open_position){here.cost + step, next});
        }
    }
    return good;
}

static bool walk_leg(const struct floor_plan *floor_plan, struct point from, struct point to,
                     uint64_t *cost, struct problem *problem) {
    if (!rect_contains(floor_plan->tiles.bounds, to) || point_equal(from, to) ||
        !point_equal(to, point_along(from, direction_toward(from, to), steps_between(from, to))))
        return FAIL(problem, PROBLEM_INVALID, "the leg from %d,%d to %d,%d is no run of steps",
                    from.x, from.y, to.x, to.y);
    int direction = direction_toward(from, to);
    for (struct point at = from; !point_equal(at, to); at = point_along(at, direction, 1)) {
        uint32_t step = floor_plan_step(floor_plan, at, direction);
        if (!step)
            return FAIL(problem, PROBLEM_INVALID, "the step from %d,%d is not allowed", at.x, at.y);
        *cost += step;
    }
    return true;
}

static bool judge_route(const struct floor_plan *floor_plan, const struct claim *claim,
                        uint64_t least, struct problem *problem) {
    if (claim->path_count == 0 || !point_equal(claim->path[0], claim->from) ||
        !point_equal(claim->path[claim->path_count - 1], claim->to))
        return FAIL(problem, PROBLEM_INVALID, "the path does not join the start and the goal");
    uint64_t cost = 0;
    for (size_t i = 1; i < claim->path_count; i++)
        if (!walk_leg(floor_plan, claim->path[i - 1], claim->path[i], &cost, problem))
            return false;
    if (cost != claim->cost)
        return FAIL(problem, PROBLEM_INVALID,
                    "the path costs %" PRIu64 ", but the reply says %" PRIu64, cost, claim->cost);
    return cost == least ||
           FAIL(problem, PROBLEM_INVALID, "the path costs %" PRIu64 ", but the cheapest %" PRIu64,
                cost, least);
}

bool referee_judge(struct referee *referee, const struct floor_plan *floor_plan,
                   const struct claim *claim, struct problem *problem) {
    enum wend_reason reason = WEND_REASON_NONE;
    uint64_t least = WEND_NO_ROUTE;
    if (!floor_plan_cost(floor_plan, claim->from).straight)
        reason = WEND_REASON_BLOCKED_START;
    else if (!floor_plan_cost(floor_plan, claim->to).straight)
        reason = WEND_REASON_BLOCKED_GOAL;
    else if (!find_least_cost(referee, floor_plan, claim->from, claim->to, &least))
        return FAIL_NO_MEMORY(problem);
    else if (least == WEND_NO_ROUTE)
        reason = WEND_REASON_UNREACHABLE;

    enum wend_status status = reason == WEND_REASON_NONE ? WEND_OK : WEND_NO_PATH;
    if (claim->status != status || claim->reason != reason)
        return FAIL(problem, PROBLEM_INVALID, "the reply says %s, not %s",
                    claim->reason ? wend_reason_name(claim->reason)
                                  : wend_status_name(claim->status),
                    reason ? wend_reason_name(reason) : wend_status_name(status));
    return status == WEND_NO_PATH || judge_route(floor_plan, claim, least, problem);
}
