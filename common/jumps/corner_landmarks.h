// The distances between a corner index's corners and its landmarks. They are flooded over the
// simple subgoal graph, and any other position has its own by way of its subgoals.
#pragma once

#include "common/jumps/corner_index.h"

// The distances of an open position. `scan` is overwritten.
enum engine_status corner_landmarks_measure(const struct corner_index *index,
                                            const struct graph *graph, struct point at,
                                            struct jump_scan *scan, int64_t most_work,
                                            struct corner_distances *distances, int64_t *budget);

// The `repair` and `build` of struct index_ops.
enum progress corner_landmarks_repair(struct index_tables *tables, const struct graph *graph,
                                      int64_t *budget);
enum progress corner_landmarks_build(struct index_tables *tables, const struct graph *graph,
                                     int64_t *budget);

// Frees what either has under way, and forgets the changes.
void corner_landmarks_stop(struct corner_index *index);
