// The handles of the public API, which put libwend's layers together. Each layer has its own state,
// and uses only those below it:
//
//     client/lib   the public calls
//     worlds/      worlds and uploads: their versions, their order, and restoring them
//     requests/    the request table, and the dispatcher that sends requests and takes replies
//     transport/   the channel that stays connected, over a transport that carries frames
//     base/        the clock, failures, and conversions of the public types
//
// A layer is called from below only through the ops that it has given a request or an rpc.
#pragma once

#include <stdio.h>
#include <wend/tile.h>

#include "client/lib/worlds/local_search.h"
#include "client/lib/worlds/reloads.h"
#include "client/lib/worlds/visible_tiles.h"
#include "common/base/hash_table.h"
#include "common/flags/answer.h"

struct wend_client {
    struct wend_context *context;
    struct poll_clock clock;
    struct channel channel;
    struct dispatcher dispatcher;
    struct request_table requests;
    struct upload_set uploads;
    struct world_set worlds;
    struct reload_watch reloads;
    size_t max_pending;
    bool reports_changes;

    // Of the service that it was last connected to.
    bool has_connected;
    uint64_t routes, profiles_hash;

    size_t unvalidated_calls; // in debug builds
};

// A world, and what the game's local questions keep with it.
struct wend_world {
    struct client_world core;
    struct wend_client *client; // NULL for an offline world
    struct tiles *tiles;        // an offline grid's own map
    struct hash_table views;    // of struct wend_view
    struct visible_tiles visible;
    struct kept_terrains *terrains; // see tile_at.c
    struct local_search search;
    struct asker *asker; // NULL until the first wend_ask()

    // Of the latest wend_tile_ask().
    struct flag_answer tile_answer;
    struct wend_tile_answer public_tile_answer;
    struct {
        ARRAY_OF(struct wend_tile);
    } public_tiles;
};

// Accepts NULL.
static inline struct client_world *core_of(const struct wend_world *world) {
    return world ? (struct client_world *)&world->core : NULL;
}

// NULL for no world, a tile-flag world, or one with no local copy.
static inline struct grid *grid_of(const struct wend_world *world) {
    return world && world->core.map.base.type == &GRID_WORLD ? world->core.current.content : NULL;
}

// For saving a grid world that has its local copy.
static inline struct world_label label_of(const struct wend_world *world) {
    const struct world_map *map = &world->core.map;
    struct world_label label = {.hash = world->tiles ? tiles_hash(world->tiles) : map->base.hash,
                                .version = world->core.current.version};
    snprintf(label.map, sizeof label.map, "%s", map->name ? map->name : "");
    return label;
}
