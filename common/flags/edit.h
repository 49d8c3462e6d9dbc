// Edits of a flag map.
#pragma once

#include "common/base/field_spec.h"
#include "common/flags/flag_map.h"

// The most zones that the edits of one call may touch beyond one each. It bounds its time.
enum { MAX_EDIT_ZONES = 1 << 18 };

enum flag_edit_kind {
    FLAG_EDIT_FLOOR,
    FLAG_EDIT_ROOF,
    FLAG_EDIT_NPC,
    FLAG_EDIT_PLAYER,
    FLAG_EDIT_LOC,
    FLAG_EDIT_WALL,
    FLAG_EDIT_FLAGS,
    FLAG_EDIT_SET,  // the mask becomes the tile's word
    FLAG_EDIT_ZONE, // allocates or frees the tile's zone
    FLAG_EDIT_KIND_COUNT
};

// Each kind reads the members of its set of fields.
struct flag_edit {
    enum flag_edit_kind kind;
    int32_t level;
    struct rect area; // a `size` is its width
    int32_t shape, angle;
    uint32_t mask;
    bool add, block_range, break_route;
    const void *planes; // borrowed: all flags of an added zone, or NULL to keep what it has
};

struct flag_edits {
    ARRAY_OF(struct flag_edit);
};

extern const struct field_set FLAG_EDIT_FIELDS[FLAG_EDIT_KIND_COUNT];

// With every default.
static inline struct flag_edit flag_edit_of(enum flag_edit_kind kind) {
    return (struct flag_edit){.kind = kind, .area = {0, 0, 1, 1}, .add = true};
}

bool flag_edit_check(const struct flag_edit *edit, struct problem *problem);

// The version after all of the edits, in order; or NULL, naming the edit that was refused.
struct flag_map *flag_map_edit(const struct flag_map *map, const struct flag_edit *edits,
                               size_t count, struct problem *problem);

// One step of that, on a flag_map_copy() that is not shared yet. It counts the zones that it
// touches off `*zones_left`. After a failure the map is fit only to be released.
bool flag_map_apply(struct flag_map *map, const struct flag_edit *edit, size_t *zones_left,
                    struct problem *problem);

// Appends an edit for each zone in which the map differs from its base. They borrow from the map,
// and have no planes where allocating or freeing the zone is enough. False when memory is short.
bool flag_map_differences(const struct flag_map *map, struct flag_edits *edits);
