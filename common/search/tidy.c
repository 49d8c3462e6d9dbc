#include "common/search/tidy.h"

#include "common/search/legs.h"

enum { STEPS_PER_WORK = 8 };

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

// Takes two legs in the other order, if that is possible at the same cost.
static bool swap_legs(const struct board *board, struct point corners[3]) {
    struct point from = corners[0], to = corners[2];
    struct point turn = {from.x + to.x - corners[1].x, from.y + to.y - corners[1].y};
    if (!legs_are_clear(board, from, turn, to))
        return false;
    struct point swapped[] = {from, turn, to};
    if (!board->uniform && legs_cost(board, swapped, 3) != legs_cost(board, corners, 3))
        return false;
    corners[1] = turn;
    return true;
}

// This and the next replace the route's last legs with fewer, and leave it at their new turn.
// Here legs A, B, A become A, B or B, A.
static bool reorder_tail(const struct board *board, struct points *route, int64_t *budget) {
    if (route->count < 4)
        return false;
    struct point *tail = &route->items[route->count - 4];
    if (!legs_are_parallel(tail[0], tail[1], tail[2], tail[3]))
        return false;
    *budget -= steps_between(tail[0], tail[3]) / STEPS_PER_WORK;
    int turn = swap_legs(board, tail + 1) ? 2 : swap_legs(board, tail) ? 1 : 0;
    if (!turn)
        return false;
    route->count -= 3;
    return legs_extend(route, tail[turn]); // it fits
}

// With unusual diagonals, steps in other directions may cost the same too.
static bool redirect_tail(const struct board *board, struct points *route, size_t legs,
                          int64_t *budget) {
    if (route->count <= legs)
        return false;
    const struct point *tail = &route->items[route->count - 1 - legs];
    struct point from = tail[0], to = tail[legs];
    uint64_t cost = legs_cost(board, tail, legs + 1);
    for (int pair = 0; pair < DIRECTION_COUNT * DIRECTION_COUNT; pair++) {
        struct point turn;
        if (!find_turn(from, to, pair / DIRECTION_COUNT, pair % DIRECTION_COUNT, &turn) ||
            (legs == 2 && !point_equal(turn, to)))
            continue;
        *budget -= 1 + steps_between(from, to) / STEPS_PER_WORK;
        if (legs_cost_by_turn(board, from, turn, to) == cost) {
            route->count -= legs;
            return legs_extend(route, turn); // it fits
        }
    }
    return false;
}

enum progress tidy_route(struct tidier *tidier, const struct board *board, struct points *corners,
                         int64_t *budget) {
    bool usual = has_usual_diagonals(board->rules);
    struct points route = {corners->items, tidier->kept, corners->capacity};
    while (tidier->read < corners->count) {
        if (*budget <= 0) {
            tidier->kept = route.count;
            return PROGRESS_PAUSED;
        }
        legs_extend(&route, corners->items[tidier->read++]);
        for (;;) { // the legs up to a new turn may be needless too, so the end is put back
            struct point end = route.items[route.count - 1];
            if (!(usual ? reorder_tail(board, &route, budget)
                        : redirect_tail(board, &route, 2, budget) ||
                              redirect_tail(board, &route, 3, budget)))
                break;
            corners->items[--tidier->read] = end;
        }
    }
    corners->count = route.count;
    return PROGRESS_DONE;
}
