// Short ways to make flag maps in a test.
#pragma once

#include "tests/support/testing.h"

#include "common/flags/edit.h"

// An edit that adds, on level 0 unless its other members say otherwise.
#define EDIT(kind_, x, z, ...)                                                                     \
    { .kind = FLAG_EDIT_##kind_, .area = {x, z, 1, 1}, .add = true, __VA_ARGS__ }

// Replaces a map with its version after some edits.
#define APPLY(map, ...)                                                                            \
    apply_edits(map, (const struct flag_edit[]){__VA_ARGS__},                                      \
                sizeof((const struct flag_edit[]){__VA_ARGS__}) / sizeof(struct flag_edit))

static inline void apply_edits(struct flag_map **map, const struct flag_edit *edits, size_t count) {
    struct problem problem;
    struct flag_map *next = flag_map_edit(*map, edits, count, &problem);
    assert_non_null(next);
    flag_map_release(*map);
    *map = next;
}

static inline struct flag_map *map_over(struct flag_map *base, struct quota *quota) {
    struct problem problem;
    struct flag_map *map = flag_map_new(base, quota, &problem);
    assert_non_null(map);
    return map;
}

// Adds or removes scenery. Removing it leaves open ground.
static inline struct flag_edit loc_edit(struct rect area, bool add) {
    return (struct flag_edit){.kind = FLAG_EDIT_LOC, .area = area, .add = add};
}

static inline uint32_t word_at(const struct flag_map *map, int32_t level, int32_t x, int32_t z) {
    return zone_word(flag_map_zone(map, level, (struct point){x, z}), (struct point){x, z});
}
