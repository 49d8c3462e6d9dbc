#include "common/flags/flag_map.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

const struct zone EMPTY_ZONE = {{0}};
const struct zone VOID_ZONE = {{[0 ... ZONE_PLANES - 2] = UINT64_MAX}};

static const struct flag_node VOID_NODE = {0};

enum { LOWEST = FLAG_TREE_DEPTH - 1 };

// A node or a zone that versions share, behind its count of owners.
struct shared {
    refcount owners;
    uint64_t body[];
};

static void *shared_new(struct quota *quota, size_t size, struct problem *problem) {
    struct shared *shared = quota_alloc(quota, sizeof *shared + size, problem);
    if (!shared)
        return NULL;
    shared->owners = 1;
    return shared->body;
}

static struct shared *shared_of(const void *body) {
    return (struct shared *)((const char *)body - offsetof(struct shared, body));
}

static bool holds(const struct flag_node *node, int slot) {
    return node->held >> slot & 1;
}

// The child, if no other version can see it: given that none can see the node.
static void *private_child(const struct flag_node *node, int slot) {
    if (!holds(node, slot))
        return NULL;
    struct shared *shared = shared_of(node->children[slot]);
    return atomic_load(&shared->owners) == 1 ? shared->body : NULL;
}

static void release_children(const struct flag_node *node, uint64_t which, int depth) {
    for (which &= node->held; which; which &= which - 1) {
        const void *child = node->children[__builtin_ctzll(which)];
        if (!refcount_release(&shared_of(child)->owners))
            continue;
        if (depth < LOWEST)
            release_children(child, UINT64_MAX, depth + 1);
        quota_free(shared_of(child));
    }
}

static void set_child(struct flag_node *node, int slot, int depth, const void *child, bool held) {
    uint64_t bit = UINT64_C(1) << slot;
    release_children(node, bit, depth);
    node->children[slot] = child;
    node->held = held ? node->held | bit : node->held & ~bit;
}

// What a borrowed node holds can be borrowed too.
static void copy_node(struct flag_node *copy, const struct flag_node *node, bool borrowed) {
    *copy = *node;
    if (borrowed)
        copy->held = 0;
    for (uint64_t held = copy->held; held; held &= held - 1)
        refcount_retain(&shared_of(copy->children[__builtin_ctzll(held)])->owners);
}

static const struct flag_node *or_void(const struct flag_node *node) {
    return node ? node : &VOID_NODE;
}

static const struct flag_node *root_of(const struct flag_map *map) {
    return map ? &map->root : &VOID_NODE;
}

static struct flag_map *new_version(struct flag_map *base, struct quota *quota,
                                    const struct flag_map *before, struct problem *problem) {
    struct flag_map *map = quota_alloc(quota, sizeof *map, problem);
    if (!map)
        return NULL;
    map->owners = 1;
    map->base = flag_map_retain(base);
    map->quota = quota;
    copy_node(&map->root, root_of(before), before == base);
    return map;
}

struct flag_map *flag_map_new(struct flag_map *base, struct quota *quota, struct problem *problem) {
    return new_version(base, quota, base, problem);
}

struct flag_map *flag_map_copy(const struct flag_map *map, struct problem *problem) {
    assert(!map->mapping);
    return new_version(map->base, map->quota, map, problem);
}

struct flag_map *flag_map_retain(struct flag_map *map) {
    if (map)
        refcount_retain(&map->owners);
    return map;
}

void flag_map_release(struct flag_map *map) {
    if (!map || !refcount_release(&map->owners))
        return;
    release_children(&map->root, UINT64_MAX, 0);
    flag_map_release(map->base);
    if (map->mapping)
        munmap(map->mapping, map->mapping_size);
    quota_free(map);
}

// No other version can see the node. True once it holds nothing.
static bool release_some_children(struct flag_node *node, int depth, int64_t *budget) {
    enum { SHARED_WORK = 1, FREED_WORK = 8 };
    while (node->held) {
        int slot = __builtin_ctzll(node->held);
        void *child = private_child(node, slot);
        if (*budget <= 0 ||
            (child && depth < LOWEST && !release_some_children(child, depth + 1, budget)))
            return false;
        *budget -= child ? FREED_WORK : SHARED_WORK;
        set_child(node, slot, depth, NULL, false);
    }
    return true;
}

bool flag_map_release_some(struct flag_map *map, int64_t *budget) {
    if (atomic_load(&map->owners) == 1 && !release_some_children(&map->root, 0, budget))
        return false;
    flag_map_release(map);
    return true;
}

// The nodes from the root down to a zone, each copied if another version shares it.
static bool make_private_path(struct flag_map *map, uint32_t key,
                              struct flag_node *path[FLAG_TREE_DEPTH], struct problem *problem) {
    assert(atomic_load(&map->owners) == 1); // a version never changes once it is shared
    path[0] = &map->root;
    for (int depth = 0; depth < LOWEST; depth++) {
        struct flag_node *node = path[depth];
        int slot = flag_node_slot(key, depth);
        path[depth + 1] = private_child(node, slot);
        if (path[depth + 1])
            continue;
        struct flag_node *copy = path[depth + 1] = shared_new(map->quota, sizeof *copy, problem);
        if (!copy)
            return false;
        copy_node(copy, or_void(node->children[slot]), !holds(node, slot));
        set_child(node, slot, depth, copy, true);
    }
    return true;
}

// Drops the nodes of a path that have become the same as the base's, so that a map's memory
// follows its tiles and not its history.
static void prune_path(const struct flag_map *map, uint32_t key,
                       struct flag_node *path[FLAG_TREE_DEPTH]) {
    const struct flag_node *originals[FLAG_TREE_DEPTH] = {root_of(map->base)};
    for (int depth = 0; depth < LOWEST; depth++)
        originals[depth + 1] = or_void(originals[depth])->children[flag_node_slot(key, depth)];
    for (int depth = LOWEST; depth > 0; depth--) {
        if (path[depth]->held || memcmp(path[depth]->children, or_void(originals[depth])->children,
                                        sizeof VOID_NODE.children) != 0)
            return;
        set_child(path[depth - 1], flag_node_slot(key, depth - 1), depth - 1, originals[depth],
                  false);
    }
}

bool flag_map_lend(struct flag_map *map, int32_t level, struct point tile, const struct zone *zone,
                   struct problem *problem) {
    assert(level >= 0 && level < FLAG_LEVELS && flag_map_contains(tile));
    uint32_t key = zone_key(level, tile);
    struct flag_node *path[FLAG_TREE_DEPTH];
    if (!make_private_path(map, key, path, problem))
        return false;
    set_child(path[LOWEST], flag_node_slot(key, LOWEST), LOWEST, zone == &VOID_ZONE ? NULL : zone,
              false);
    prune_path(map, key, path);
    return true;
}

// A zone that exists differs from void, whatever its flags.
static bool same_zone(const struct zone *a, const struct zone *b) {
    return a == b || (a != &VOID_ZONE && b != &VOID_ZONE && memcmp(a, b, sizeof *a) == 0);
}

bool flag_map_store(struct flag_map *map, int32_t level, struct point tile, const struct zone *zone,
                    struct problem *problem) {
    assert(level >= 0 && level < FLAG_LEVELS && flag_map_contains(tile));
    if (same_zone(zone, flag_map_zone(map, level, tile)))
        return true;
    const struct zone *original = map->base ? flag_map_zone(map->base, level, tile) : &VOID_ZONE;
    const struct zone *const ready_made[] = {original, &EMPTY_ZONE, &VOID_ZONE};
    for (size_t i = 0; i < COUNT_OF(ready_made); i++)
        if (same_zone(zone, ready_made[i]))
            return flag_map_lend(map, level, tile, ready_made[i], problem);

    uint32_t key = zone_key(level, tile);
    int slot = flag_node_slot(key, LOWEST);
    struct flag_node *path[FLAG_TREE_DEPTH];
    if (!make_private_path(map, key, path, problem))
        return false;
    struct zone *copy = private_child(path[LOWEST], slot);
    if (!copy) {
        if (!(copy = shared_new(map->quota, sizeof *copy, problem)))
            return false;
        set_child(path[LOWEST], slot, LOWEST, copy, true);
    }
    *copy = *zone;
    return true;
}

// The reverse of zone_key().
static bool visit_key(uint32_t key, const struct zone *zone, zone_visitor *visit, void *context) {
    uint32_t x = (key >> 18 & 3) << 9 | (key >> 12 & 7) << 6 | (key >> 6 & 7) << 3 | (key & 7);
    uint32_t z = (key >> 20 & 3) << 9 | (key >> 15 & 7) << 6 | (key >> 9 & 7) << 3 | (key >> 3 & 7);
    struct point corner = {(int32_t)x * ZONE_SIDE, (int32_t)z * ZONE_SIDE};
    return visit(context, (int32_t)(key >> 22), corner, zone);
}

static bool visit_children(const struct flag_node *node, const struct flag_node *other,
                           uint32_t prefix, int depth, zone_visitor *visit, void *context) {
    for (uint32_t slot = 0; slot < FLAG_NODE_CHILDREN; slot++) {
        const void *ours = node->children[slot], *theirs = other->children[slot];
        uint32_t key = prefix << FLAG_NODE_BITS | slot;
        if (ours == theirs)
            continue;
        if (depth < LOWEST) {
            if (!visit_children(or_void(ours), or_void(theirs), key, depth + 1, visit, context))
                return false;
            continue;
        }
        const struct zone *zone = ours ? ours : &VOID_ZONE;
        if (!same_zone(zone, theirs ? theirs : &VOID_ZONE) && !visit_key(key, zone, visit, context))
            return false;
    }
    return true;
}

bool flag_map_visit(const struct flag_map *map, const struct flag_map *other, zone_visitor *visit,
                    void *context) {
    return visit_children(&map->root, root_of(other), 0, 0, visit, context);
}

static bool stop(void *context, int32_t level, struct point corner, const struct zone *zone) {
    (void)context, (void)level, (void)corner, (void)zone;
    return false;
}

bool flag_map_equal(const struct flag_map *a, const struct flag_map *b) {
    return flag_map_visit(a, b, stop, NULL);
}
