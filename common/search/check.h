// Holds a query to its limits and to the map, before any work.
#pragma once

#include "common/grid/tiles.h"
#include "common/search/query.h"

// The message names the field, or both of two fields that don't go together.
bool query_check(const struct query *query, const struct tiles *tiles, struct problem *problem);
