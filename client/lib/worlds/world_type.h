// What differs between the types of world: grids of terrain, and collision flags.
#pragma once

#include "client/lib/worlds/description.h"
#include "client/lib/worlds/map_cache.h"
#include "common/base/progress.h"
#include "common/wire/codecs.h"

// A world at one version. The content never changes, and counts its owners. It is NULL until the
// world has its map.
struct world_snapshot {
    uint64_t version;
    void *content;
};

// Copies one of the game's edits into its world type's own form.
typedef bool edit_copier(const void *edits, size_t index, void *copy, struct problem *problem);

struct client_world_type {
    const char *name; // as in "a grid world"
    const char *kind; // in `world.create`, or NULL for the default

    void (*retain)(void *content);
    void (*release)(void *content);

    // The game's edits are copied into a form of `edit_size` bytes, which `edit_op` sends.
    const char *edit_op;
    size_t edit_size;
    void (*pack_edit)(struct packer *packer, const void *copy);

    // The content after such copies, or NULL if they are refused. It can't pause, but counts its
    // work off the budget.
    void *(*apply)(void *content, const void *copies, size_t count, int64_t *budget,
                   struct problem *problem);

    // Goes on with the items that make this content out of the bare map. It is done when there are
    // no more, or the piece is full. It fails only when memory is short.
    enum progress (*describe)(void *content, struct description *description, int64_t *budget);

    // Fetching the map: the op and the other fields that ask for its layout or for rows, how to
    // read the one, and which field has the other.
    const char *(*pack_fetch)(struct map_need need, struct record fetch);
    bool (*read_layout)(struct fields *reply, struct map_layout *layout);
    const char *rows_field;
    map_checker *check;

    // The content of a world with no edits, over a map that is ready. NULL when memory is short.
    void *(*start)(struct shared_map *map, struct problem *problem);

    // Likewise, with all in which `content` differs from its own map. NULL if that doesn't fit.
    void *(*transfer)(void *content, struct shared_map *map, struct problem *problem);
};

extern const struct client_world_type GRID_WORLD; // its content is a struct grid
extern const struct client_world_type TILE_WORLD; // its content is a struct flag_map

// The forms in which the game gives edits.
struct edit_form {
    const struct client_world_type *type;
    edit_copier *copy;
};

extern const struct edit_form GRID_EDITS, GRID_CHANGES, TILE_EDITS;

// Makes `*snapshot` another owner of `value`, and lets go of what it had.
static inline void world_snapshot_set(const struct client_world_type *type,
                                      struct world_snapshot *snapshot,
                                      struct world_snapshot value) {
    if (value.content)
        type->retain(value.content);
    if (snapshot->content)
        type->release(snapshot->content);
    *snapshot = value;
}

// Lets go of the content, and keeps the version.
static inline void world_snapshot_release(const struct client_world_type *type,
                                          struct world_snapshot *snapshot) {
    world_snapshot_set(type, snapshot, (struct world_snapshot){snapshot->version, NULL});
}
