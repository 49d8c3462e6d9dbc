// One version of a sparse map of collision flags. A version never changes once it is shared: an
// edit makes a new one, which has every untouched zone in common with it. So any thread may read,
// retain and release one.
#pragma once

#include "common/base/quota.h"
#include "common/base/refcount.h"
#include "common/flags/zone.h"

// The zones hang from a persistent radix tree, four nodes deep, that an edit changes by path
// copying (Driscoll et al., 1989). Ours changes a node in place while no other version can see it.
// A lowest node is a map square of 64x64 tiles.
enum { FLAG_NODE_BITS = 6, FLAG_NODE_CHILDREN = 1 << FLAG_NODE_BITS, FLAG_TREE_DEPTH = 4 };
enum { SQUARE_SIDE = 64 };

struct flag_node {
    // A bit for each child that this node holds a reference to. The others are borrowed from what
    // outlives the map: its base, its file, or EMPTY_ZONE.
    uint64_t held;
    const void *children[FLAG_NODE_CHILDREN]; // nodes or, at the bottom, zones; NULL for void
};

struct flag_map {
    refcount owners;
    struct flag_map *base; // what it began as, or NULL
    struct quota *quota;
    void *mapping; // if not NULL, unmapped with the map
    size_t mapping_size;
    struct flag_node root;
};

// All void, or with the zones of `base`, which it retains. What it and its successors don't share
// with the base counts against `quota`, which may be NULL.
struct flag_map *flag_map_new(struct flag_map *base, struct quota *quota, struct problem *problem);
struct flag_map *flag_map_retain(struct flag_map *map);
void flag_map_release(struct flag_map *map);

// The same in slices. Call it until it returns true.
bool flag_map_release_some(struct flag_map *map, int64_t *budget);

// A zone's place in the tree: its level, and then three bits of z and of x for each node.
static inline uint32_t zone_key(int32_t level, struct point tile) {
    uint32_t x = (uint32_t)tile.x >> ZONE_SHIFT, z = (uint32_t)tile.y >> ZONE_SHIFT;
    return (uint32_t)level << 22 | (z >> 9) << 20 | (x >> 9) << 18 | (z >> 6 & 7) << 15 |
           (x >> 6 & 7) << 12 | (z >> 3 & 7) << 9 | (x >> 3 & 7) << 6 | (z & 7) << 3 | (x & 7);
}

static inline int flag_node_slot(uint32_t key, int depth) {
    return (int)(key >> (FLAG_TREE_DEPTH - 1 - depth) * FLAG_NODE_BITS) % FLAG_NODE_CHILDREN;
}

static inline bool flag_map_contains(struct point tile) {
    return rect_contains((struct rect){0, 0, FLAG_MAP_SIDE, FLAG_MAP_SIDE}, tile);
}

// The node of the tile's map square, or NULL. The level is in range; the tile may be anywhere.
static inline const struct flag_node *flag_map_square(const struct flag_map *map, int32_t level,
                                                      struct point tile) {
    const struct flag_node *node = flag_map_contains(tile) ? &map->root : NULL;
    for (int depth = 0; node && depth < FLAG_TREE_DEPTH - 1; depth++)
        node = node->children[flag_node_slot(zone_key(level, tile), depth)];
    return node;
}

static inline const struct zone *flag_square_zone(const struct flag_node *square,
                                                  struct point tile) {
    const struct zone *zone =
        square ? square->children[flag_node_slot(zone_key(0, tile), FLAG_TREE_DEPTH - 1)] : NULL;
    return zone ? zone : &VOID_ZONE;
}

// The tile's zone, or &VOID_ZONE.
static inline const struct zone *flag_map_zone(const struct flag_map *map, int32_t level,
                                               struct point tile) {
    return flag_square_zone(flag_map_square(map, level, tile), tile);
}

// The tile's zone and those east of it.
static inline void flag_map_zones_eastward(const struct flag_map *map, int32_t level,
                                           struct point tile, const struct zone **zones,
                                           size_t count) {
    const struct flag_node *square = NULL;
    for (size_t i = 0; i < count; i++, tile.x += ZONE_SIDE) {
        if (i == 0 || (tile.x & (SQUARE_SIDE - 1)) < ZONE_SIDE)
            square = flag_map_square(map, level, tile);
        zones[i] = flag_square_zone(square, tile);
    }
}

// Whether the tile has any flag of the mask. Void has all but the roof.
static inline bool flag_map_has(const struct flag_map *map, int32_t level, struct point tile,
                                uint32_t mask) {
    return zone_having(flag_map_zone(map, level, tile), mask) & bitboard_of_tile(tile);
}

// `corner` is the zone's south-west tile. Returning false ends the walk.
typedef bool zone_visitor(void *context, int32_t level, struct point corner,
                          const struct zone *zone);

// Visits, in order of key, each zone that differs from that of `other`: with a NULL `other`, every
// zone. One that only `other` has is visited as &VOID_ZONE. False if the visitor ended it.
bool flag_map_visit(const struct flag_map *map, const struct flag_map *other, zone_visitor *visit,
                    void *context);

bool flag_map_equal(const struct flag_map *a, const struct flag_map *b);

// The rest builds a version, before it is shared.

// A successor with the same zones. A file's map has none: make it the base of a new one.
struct flag_map *flag_map_copy(const struct flag_map *map, struct problem *problem);

// Gives the zone of a tile on the map a copy of `zone`; &VOID_ZONE frees it. After a failure the
// map is fit only to be released.
bool flag_map_store(struct flag_map *map, int32_t level, struct point tile, const struct zone *zone,
                    struct problem *problem);

// Likewise, but it uses `zone` in place, which must outlive the map.
bool flag_map_lend(struct flag_map *map, int32_t level, struct point tile, const struct zone *zone,
                   struct problem *problem);
