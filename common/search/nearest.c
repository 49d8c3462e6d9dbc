// The reachable positions closest to a goal that can't be reached. Regions say which positions are
// reachable, so squares around the targets are scanned, ever larger, and nothing is searched.
#include "common/search/goal.h"

enum { FIRST_RADIUS = 3, RADIUS_GROWTH = 3 };

// Keeps a run of positions, all equally far from the target, if none so far was closer.
static bool offer(struct goal *goal, struct point origin, uint64_t run) {
    struct rect area = {origin.x + lowest_bit(run), origin.y, count_bits(run), 1};
    struct point gap = rect_gap(area, goal->cores.items[goal->next]);
    int64_t square = (int64_t)gap.x * gap.x + (int64_t)gap.y * gap.y;
    if (square > goal->least_square)
        return true;
    if (square < goal->least_square)
        goal->zones.count = 0;
    goal->least_square = square;
    return ARRAY_PUSH(&goal->zones, (struct zone){.area = area, .target = (int32_t)goal->next});
}

static bool offer_row(struct goal *goal, struct scan_row row) {
    struct rect core = goal->cores.items[goal->next];
    uint64_t facing = row.positions & scan_row_columns(row, core);
    uint64_t left = row.positions & bits_between(0, core.x - 1 - row.origin.x);
    uint64_t right = row.positions & ~facing & ~left;
    bool good = (!left || offer(goal, row.origin, UINT64_C(1) << highest_bit(left))) &&
                (!right || offer(goal, row.origin, right & -right));
    for (; good && facing; facing ^= lowest_run(facing))
        good = offer(goal, row.origin, lowest_run(facing));
    return good;
}

static enum progress scan_around_targets(struct goal *goal, struct region_set regions,
                                         int64_t *budget) {
    for (; goal->next < goal->cores.count; goal->next++) {
        if (!goal->scanning)
            scan_begin(&goal->scan, goal->board,
                       rect_grown(goal->cores.items[goal->next], goal->radius), regions);
        goal->scanning = true;
        for (struct scan_row row; scan_next(&goal->scan, goal->board, &row);) {
            if (row.positions && !offer_row(goal, row))
                return PROGRESS_FAILED;
            if (--*budget <= 0)
                return PROGRESS_PAUSED;
        }
        goal->scanning = false;
    }
    goal->next = 0;
    return PROGRESS_DONE;
}

static void begin_round(struct goal *goal, int32_t radius) {
    goal->radius = radius;
    goal->least_square = (int64_t)radius * radius; // anything farther may have a rival outside
    goal->zones.count = 0;
}

// It ends, since the start itself is in the regions.
enum progress goal_settle_for_nearest(struct goal *goal, struct region_set regions,
                                      int64_t *budget) {
    goal->sight = NULL;
    if (!goal->radius)
        begin_round(goal, FIRST_RADIUS);
    for (;; begin_round(goal, goal->radius * RADIUS_GROWTH)) {
        enum progress progress = scan_around_targets(goal, regions, budget);
        if (progress != PROGRESS_DONE || goal->zones.count)
            return progress;
    }
}
