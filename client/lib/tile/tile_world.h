// A world of collision flags. Its snapshots are flag maps.
#pragma once

#include <wend/tile.h>

#include "client/lib/world.h"
#include "common/flags/answer.h"

struct tile_world {
    struct wend_world world;

    // Of the latest local question.
    struct flag_answer answer;
    struct wend_tile_answer public_answer;
    struct {
        ARRAY_OF(struct wend_tile);
    } public_tiles;
};

extern const struct world_kind TILE_WORLD;

static inline struct rect rect_of_place(struct wend_tile_place place) {
    return (struct rect){place.x, place.z, place.width ? place.width : 1,
                         place.length ? place.length : 1};
}
