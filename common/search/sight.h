// Whether one rectangle of tiles can see another.
#pragma once

#include "common/graph/graph.h"

// A line is drawn between their closest tiles, by the sliding rule. It is clear if it meets no wall
// and no obstacle outside the two rectangles. Where they face each other along several rows or
// columns, any one will do. So the answer is the same both ways. Coordinates are local.
bool sight_is_clear(const struct graph *graph, struct rect a, struct rect b);
