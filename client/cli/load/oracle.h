// A test oracle: it holds an answer to a find to Dijkstra's algorithm, as in the textbooks, with a
// binary heap and lazy deletion.
#pragma once

#include "client/cli/load/reference_grid.h"

struct checked_answer {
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

// One thread's search memory, for grids of one size.
struct oracle {
    uint64_t *costs; // for each position: one more than the least cost so far, or 0
    struct {
        ARRAY_OF(uint32_t);
    } touched;
    struct {
        ARRAY_OF(struct open_position);
    } heap;
};

bool oracle_init(struct oracle *oracle, const struct reference_grid *grid, struct problem *problem);
void oracle_free(struct oracle *oracle);

// True if the answer is right. Otherwise the problem says what is wrong with it, or has the code
// PROBLEM_TOO_LARGE because memory ran short.
bool oracle_check(struct oracle *oracle, const struct reference_grid *grid,
                  const struct checked_answer *answer, struct problem *problem);
