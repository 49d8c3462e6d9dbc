// A world of collision flags. Its snapshots are flag maps.
#pragma once

#include <wend/tile.h>

#include "client/lib/shared_map.h"
#include "client/lib/world.h"
#include "common/flags/answer.h"

struct tile_world {
    struct wend_world world;
    struct shared_map *map; // NULL unless it is over one of the service's files
    size_t offset;          // of the piece of that file that was asked for last

    // Of the latest local question.
    struct flag_answer answer;
    struct wend_tile_answer public_answer;
    struct {
        ARRAY_OF(struct wend_tile);
    } public_tiles;
};

// With every edit so far. NULL for no world, one of another kind, or one that is not loaded yet.
struct flag_map *current_flags(const struct wend_world *world, struct problem *problem);

static inline struct rect rect_of_place(struct wend_tile_place place) {
    return (struct rect){place.x, place.z, place.width ? place.width : 1,
                         place.length ? place.length : 1};
}
