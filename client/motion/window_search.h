// A* within a small rectangle of the map, or with no goal Dijkstra's algorithm. It is for the few
// steps round other units, which the service doesn't know of. All ground costs the same to it, but
// it shuns extra costs, and takes no links.
#pragma once

#include "client/motion/footprint.h"
#include "common/base/heap.h"

struct window_problem {
    struct rect window; // of positions
    struct footprint footprint;
    enum blockage allowed;
    const struct point *goal;                         // or NULL
    bool (*is_taken)(void *context, struct point at); // by somebody. May be NULL
    void *context;
    bool two_way; // it takes no step that a fence keeps it from taking back
};

// All zero is empty.
struct window_search {
    struct window_problem problem;
    struct {
        ARRAY_OF(struct window_node);
    } nodes; // row by row
    struct heap open;
};

// Makes room for a window of so many positions, so that nothing below can fail.
bool window_search_reserve(struct window_search *search, size_t positions);
void window_search_free(struct window_search *search);

void window_search_begin(struct window_search *search, struct window_problem problem);

// Ignores a position at which the unit can't be.
void window_search_add_start(struct window_search *search, struct point at);

// Expands the best position, and gives it. False once there is none.
bool window_search_next(struct window_search *search, struct point *at);

// The way from a start to a position that was given, as straight lines. Returns how many points
// that takes, or 0 if more than `most`.
size_t window_search_path(struct window_search *search, struct point end, struct point *path,
                          size_t most);
