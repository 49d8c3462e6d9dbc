// The tile rules in their plainest form: a word for each tile, tables of masks, and a queue.
// It shares no logic with common/flags.
#pragma once

#include "common/flags/edit.h"
#include "common/flags/query.h"

enum { REFERENCE_SIDE = 208 };

// One level of a square part of the map. All else is void.
struct flag_reference {
    struct point corner; // on a zone's corner
    int32_t level;
    bool allocated[REFERENCE_SIDE / 8][REFERENCE_SIDE / 8];
    uint32_t words[REFERENCE_SIDE][REFERENCE_SIDE];
};

// It must stay on the square, or leave the map.
void flag_reference_edit(struct flag_reference *map, const struct flag_edit *edit);

bool flag_reference_allocated(const struct flag_reference *map, int x, int z);
uint32_t flag_reference_word(const struct flag_reference *map, int x, int z);
bool flag_reference_step(const struct flag_reference *map, const struct flag_query *query, int x,
                         int z, int dx, int dz);
bool flag_reference_reached(const struct flag_reference *map, const struct flag_query *query, int x,
                            int z);
void flag_reference_find(const struct flag_reference *map, const struct flag_query *query,
                         struct flag_route *route);

// One way, for any of the four line queries. Appends the tiles that it enters while it is clear.
bool flag_reference_line(const struct flag_reference *map, const struct flag_query *query,
                         struct rect from, struct rect to, struct points *tiles);
