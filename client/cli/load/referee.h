// Judges an answer to a find by a textbook Dijkstra search.
#pragma once

#include "client/cli/load/floor_plan.h"

struct claim {
    struct point from, to;
    enum wend_status status; // ok, partial or no_path
    enum wend_reason reason;
    uint64_t cost;
    const struct point *path; // its corners, or every position
    size_t path_count;
};

struct open_position {
    uint64_t cost;
    uint32_t index;
};

// One thread's search memory, for floor_plans of one size.
struct referee {
    uint64_t *costs; // for each position: one more than the least cost so far, or 0
    struct {
        ARRAY_OF(uint32_t);
    } touched;
    struct {
        ARRAY_OF(struct open_position);
    } heap;
};

bool referee_init(struct referee *referee, const struct floor_plan *floor_plan,
                  struct problem *problem);
void referee_free(struct referee *referee);

// True if the claim is right. Otherwise the problem says what is wrong with it, or has the code
// PROBLEM_TOO_LARGE because memory ran short.
bool referee_judge(struct referee *referee, const struct floor_plan *floor_plan,
                   const struct claim *claim, struct problem *problem);
