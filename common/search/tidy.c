#include "common/search/tidy.h"

#include "common/search/legs.h"

enum { STEPS_PER_EFFORT = 8 };

// Whether a diagonal step costs strictly between one and two straight ones on every terrain. Then
// equal routes are made of the same steps, in another order.
static bool has_usual_diagonals(const struct rules *rules) {
    bool usual = true;
    for (uint32_t i = 0; rules->moves == 8 && i < rules->terrain_count; i++) {
        struct step_cost cost = rules->costs[i];
        usual &=
            !cost.straight || (cost.diagonal > cost.straight && cost.diagonal < 2 * cost.straight);
    }
    return usual;
}

// Where a route turns that goes in direction `first` and then in `second`, if those lead there.
static bool find_turn(struct point from, struct point to, int first, int second,
                      struct point *turn) {
    struct point a = STEPS[first], b = STEPS[second], way = {to.x - from.x, to.y - from.y};
    int32_t determinant = a.x * b.y - a.y * b.x;
    int32_t along_first = way.x * b.y - way.y * b.x, along_second = a.x * way.y - a.y * way.x;
    if (!determinant || along_first % determinant || along_first / determinant < 0 ||
        along_second / determinant < 0)
        return false;
    *turn = point_along(from, first, along_first / determinant);
    return true;
}

// The last `legs` legs of a route, and what they cost once that is needed.
struct tail {
    const struct board *board;
    struct points *route;
    size_t legs;
    uint64_t cost;
};

// Replaces them with a route that turns at most once, if that costs the same.
static bool replace_tail(struct tail *tail, struct point turn) {
    struct points *route = tail->route;
    const struct point *corners = &route->items[route->count - 1 - tail->legs];
    struct point end = corners[tail->legs];
    uint64_t cost = legs_cost_by_turn(tail->board, corners[0], turn, end);
    if (cost == ILLEGAL_LEGS)
        return false;
    if (!tail->cost)
        tail->cost = legs_cost(tail->board, corners, tail->legs + 1);
    if (cost != tail->cost)
        return false;
    route->count -= tail->legs;
    return legs_extend(route, turn) && legs_extend(route, end); // they fit
}

// Legs A, B, A become A, B or B, A.
static bool reorder_tail(const struct board *board, struct points *route, int64_t *effort) {
    if (route->count < 4)
        return false;
    const struct point *c = &route->items[route->count - 4];
    if (direction_toward(c[0], c[1]) != direction_toward(c[2], c[3]))
        return false;
    *effort -= steps_between(c[0], c[3]) / STEPS_PER_EFFORT;
    struct point middle = {c[2].x - c[1].x, c[2].y - c[1].y};
    struct point late = {c[3].x - middle.x, c[3].y - middle.y};
    struct point early = {c[0].x + middle.x, c[0].y + middle.y};
    struct tail tail = {board, route, 3, 0};
    return replace_tail(&tail, late) || replace_tail(&tail, early);
}

// With unusual diagonals, steps in other directions may cost the same too.
static bool redirect_tail(const struct board *board, struct points *route, size_t legs,
                          int64_t *effort) {
    if (route->count <= legs)
        return false;
    struct point from = route->items[route->count - 1 - legs], to = route->items[route->count - 1];
    struct tail tail = {board, route, legs, 0};
    for (int first = 0; first < DIRECTION_COUNT; first++) {
        for (int second = 0; second < DIRECTION_COUNT; second++) {
            struct point turn;
            if (!find_turn(from, to, first, second, &turn) || (legs == 2 && !point_equal(turn, to)))
                continue;
            *effort -= 1 + steps_between(from, to) / STEPS_PER_EFFORT;
            if (replace_tail(&tail, turn))
                return true;
        }
    }
    return false;
}

enum progress tidy_route(struct tidier *tidier, const struct board *board, struct points *corners,
                         int64_t *effort) {
    bool usual = has_usual_diagonals(board->rules);
    struct points route = {corners->items, tidier->kept, corners->capacity};
    while (tidier->read < corners->count) {
        if (*effort <= 0) {
            tidier->kept = route.count;
            return PROGRESS_PAUSED;
        }
        legs_extend(&route, corners->items[tidier->read++]);
        while (usual ? reorder_tail(board, &route, effort)
                     : redirect_tail(board, &route, 2, effort) ||
                           redirect_tail(board, &route, 3, effort))
            continue;
    }
    corners->count = route.count;
    return PROGRESS_DONE;
}
