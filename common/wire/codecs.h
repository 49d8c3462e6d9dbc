// The wire form of what requests and replies are made of, in both directions.
#pragma once

#include "common/grid/grid.h"
#include "common/grid/profile.h"
#include "common/wire/fields.h"
#include "common/wire/pack.h"

// [X, Y]
void pack_point(struct packer *packer, struct point point);
bool read_point(const msgpack_object *value, struct point *point, struct problem *problem);
bool field_point(struct fields *fields, const char *name, enum presence presence,
                 struct point *point);

// [X, Y, WIDTH, HEIGHT]. The readers leave it to the caller to hold it to a map.
void pack_rect(struct packer *packer, struct rect rect);
bool read_rect(const msgpack_object *value, struct rect *rect, struct problem *problem);
bool field_rect(struct fields *fields, const char *name, enum presence presence, struct rect *rect);

// A place is a rectangle, or a point as one of 1x1. The reader gives how many of the list it read,
// which is fewer than all only with the problem set.
void pack_place(struct packer *packer, struct rect place);
size_t read_places(msgpack_object_array list, bool points_only, struct rect *places,
                   struct problem *problem);

// 32 hex digits
void pack_hash(struct packer *packer, struct hash hash);
bool field_hash(struct fields *fields, const char *name, enum presence presence, struct hash *hash);

// An entry of `edits`, with terrains by their names in `terrains`. The reader leaves the rest of
// edit_check() to the caller.
void pack_edit(struct packer *packer, const struct edit *edit,
               const struct terrain_table *terrains);
bool read_edit(const msgpack_object *value, const struct terrain_table *terrains, struct edit *edit,
               struct problem *problem);

// Likewise, with the name of its terrain, or NULL if it has none.
void pack_named_edit(struct packer *packer, const struct edit *edit, const char *terrain);

// A map's `passages`, whose entries are as those of links and fences in `edits`, but with no `put`.
// The reader takes one, and leaves passage_check() to the caller.
void pack_passages(struct packer *packer, const struct passage *passages, size_t count);
bool read_passage(const msgpack_object *value, struct passage *passage, struct problem *problem);

// {size, moves, costs}, without its name
void pack_profile(struct packer *packer, const struct profile *profile);
bool read_profile(const msgpack_object *value, struct profile *profile, struct problem *problem);

// [{name, cost_factor?}, ...], by number
void pack_terrains(struct packer *packer, const struct terrain_table *terrains);
bool read_terrains(const msgpack_object *value, struct terrain_table *terrains,
                   struct problem *problem);

// All of a map but its cells: the fields `width`, `height`, `origin` and `terrains`.
void pack_layout(struct record record, const struct tiles *tiles);
bool field_layout(struct fields *fields, struct tiles *tiles);
