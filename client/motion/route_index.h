// Which units' routes cross each cell of 16x16 tiles, so that an edit finds the routes that it may
// have cut in time that follows their number, and not that of all routes.
#pragma once

#include "client/motion/unit.h"

// That a unit's route crosses a cell. Entries are numbered from 1, and 0 is none.
struct route_entry {
    uint32_t slot, cell;
    uint32_t previous, next; // in the cell
    uint32_t sibling;        // the unit's next, or the next free one
};

// All zero is unused: it then holds no routes and marks none.
struct route_index {
    struct unit_table *units;
    uint32_t *cells; // the first entry of each, row by row
    int32_t across;
    struct {
        ARRAY_OF(struct route_entry);
    } entries;
    uint32_t first_free;
    uint64_t changes; // how often it was marked
};

// These two fail only when memory is short. Adding a unit's route replaces its last.
bool route_index_init(struct route_index *index, struct unit_table *units);
bool route_index_add(struct route_index *index, struct unit *unit);

void route_index_remove(struct route_index *index, struct unit *unit);
void route_index_free(struct route_index *index);

// Adds to the `changed` of each unit whose route comes near these tiles, which may leave the map.
void route_index_mark(struct route_index *index, struct rect tiles);
