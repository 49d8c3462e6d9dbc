// The tile rules in their plainest form: a word for each tile, tables of masks, and a queue.
// It shares no logic with common/flags.
#pragma once

#include "common/flags/edit.h"
#include "common/flags/query.h"

enum { REFERENCE_SIDE = 208 };

// One level of a square part of the map. All else is void.
struct reference {
    struct point corner; // on a zone's corner
    int32_t level;
    bool allocated[REFERENCE_SIDE / 8][REFERENCE_SIDE / 8];
    uint32_t words[REFERENCE_SIDE][REFERENCE_SIDE];
};

// It must stay on the square, or leave the map.
void reference_edit(struct reference *map, const struct flag_edit *edit);

bool reference_allocated(const struct reference *map, int x, int z);
uint32_t reference_word(const struct reference *map, int x, int z);
bool reference_step(const struct reference *map, const struct flag_query *query, int x, int z,
                    int dx, int dz);
bool reference_reached(const struct reference *map, const struct flag_query *query, int x, int z);
void reference_find(const struct reference *map, const struct flag_query *query,
                    struct flag_route *route);

// One way, for any of the four line queries. Appends the tiles that it enters while it is clear.
bool reference_line(const struct reference *map, const struct flag_query *query, struct rect from,
                    struct rect to, struct points *tiles);
