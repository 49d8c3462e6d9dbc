// Two persistent crit-bit trees (Morrison's PATRICIA, 1968) over the same leaves. One is keyed by
// id. The other is keyed by the interleaved bits of a rectangle's corners, which makes it a
// bounding volume hierarchy, and each of its branches sums up the areas below it. A tree's shape
// follows from its keys alone, and its depth is bounded by their length.
#include "common/grid/objects.h"

#include <assert.h>
#include <string.h>

#include "common/base/bits.h"
#include "common/base/random.h"
#include "common/base/refcount.h"
#include "common/grid/fences.h"
#include "common/grid/map_passages.h"

enum order { BY_ID, BY_PLACE, ORDER_COUNT };

enum { LEAF = OBJECT_KEY_BITS };

struct key {
    uint64_t words[OBJECT_KEY_BITS / 64];
};

// A node is allocated only as far as it needs to be: see branch_size().
struct object_node {
    union {
        struct {
            refcount owners;
            uint32_t bit; // the first in which the keys below it differ, or LEAF
        };
        struct object_node *next_unowned;
    };
    struct object_node *children[2]; // NULL in a leaf
    struct area_summary summary;     // but not in a branch by id
    struct edit object;              // only in a leaf
};

struct objects {
    refcount owners;
    uint32_t count, passage_count;
    uint64_t total_extra_cost, age;
    const struct tiles *base;
    struct quota *quota;
    struct object_node *roots[ORDER_COUNT];
    struct object_node *unowned; // nodes that are yet to be freed

    // For each team, a sum of hashes over the objects that are hidden from it.
    uint64_t hidden[ASPECT_COUNT][TEAM_COUNT];
};

// ---- Summaries

struct area_summary area_summary_of(const struct edit *object, const struct tiles *base) {
    bool is_fence = object->kind == EDIT_PUT_FENCE;
    struct rect bounds = is_fence ? fence_edges(&object->fence, base->bounds)
                                  : clip_local(object->rect, base->bounds);
    bool has_terrain = object->terrain != EDIT_KEEP;
    return (struct area_summary){
        .bounds = bounds,
        .core = bounds,
        .hidden_from_any = object->hidden_from,
        .hidden_from_all = object->hidden_from,
        .top = has_terrain ? object->id * MAX_TERRAINS + (uint64_t)object->terrain : 0,
        .extra_cost = object->extra_cost,
        .has_fences = is_fence,
        .obstacle = (uint8_t)MAX(object->obstacle, OBSTACLE_NONE)};
}

static struct area_summary summary_of_children(const struct object_node *branch) {
    const struct area_summary *a = &branch->children[0]->summary,
                              *b = &branch->children[1]->summary;
    return (struct area_summary){.bounds = rect_around(a->bounds, b->bounds),
                                 .core = rect_overlap(a->core, b->core),
                                 .hidden_from_any = a->hidden_from_any | b->hidden_from_any,
                                 .hidden_from_all = a->hidden_from_all & b->hidden_from_all,
                                 .top = MAX(a->top, b->top),
                                 .extra_cost = a->extra_cost + b->extra_cost,
                                 .has_fences = a->has_fences || b->has_fences,
                                 .obstacle = MAX(a->obstacle, b->obstacle)};
}

// ---- Keys

// Bit i of 16 goes to bit 4 * i.
static uint64_t spread_bits(int32_t coordinate) {
    uint64_t bits = (uint64_t)coordinate;
    bits = (bits | bits << 24) & 0x000000FF000000FFU;
    bits = (bits | bits << 12) & 0x000F000F000F000FU;
    bits = (bits | bits << 6) & 0x0303030303030303U;
    return (bits | bits << 3) & 0x1111111111111111U;
}

static struct key key_of_id(uint64_t id) {
    return (struct key){{id, 0, 0}};
}

// By place, areas with the same rectangle and teams make up one branch.
static struct key key_of(const struct object_node *leaf, enum order order) {
    if (order == BY_ID)
        return key_of_id(leaf->object.id);
    struct rect rect = leaf->summary.bounds;
    uint64_t corners = spread_bits(rect.y) << 3 | spread_bits(rect.x) << 2 |
                       spread_bits(rect.y + rect.height - 1) << 1 |
                       spread_bits(rect.x + rect.width - 1);
    return (struct key){{corners, leaf->object.hidden_from, leaf->object.id}};
}

static int key_bit(const struct key *key, uint32_t bit) {
    return (int)(key->words[bit / 64] >> (63 - bit % 64) & 1);
}

// The keys differ.
static uint32_t first_difference(const struct key *a, const struct key *b) {
    uint32_t word = 0;
    while (a->words[word] == b->words[word])
        word++;
    return 64 * word + (uint32_t)__builtin_clzll(a->words[word] ^ b->words[word]);
}

// The leaf with the key if there is one, and else one that shares the most leading bits with it.
static struct object_node *closest_leaf(struct object_node *node, const struct key *key) {
    while (node && node->bit != LEAF)
        node = node->children[key_bit(key, node->bit)];
    return node;
}

static struct object_node *find_leaf(const struct objects *objects, uint64_t id) {
    struct key key = key_of_id(id);
    struct object_node *leaf = objects ? closest_leaf(objects->roots[BY_ID], &key) : NULL;
    return leaf && leaf->object.id == id ? leaf : NULL;
}

// ---- Nodes

static size_t branch_size(enum order order) {
    return order == BY_ID ? offsetof(struct object_node, summary)
                          : offsetof(struct object_node, object);
}

static struct object_node *node_retain(struct object_node *node) {
    if (node)
        refcount_retain(&node->owners);
    return node;
}

// A tree is freed a node at a time, by free_unowned().
static void node_release(struct objects *objects, struct object_node *node) {
    if (!node || !refcount_release(&node->owners))
        return;
    node->next_unowned = objects->unowned;
    objects->unowned = node;
}

static bool free_unowned(struct objects *objects, int64_t *budget) {
    for (; objects->unowned && *budget > 0; *budget -= 2) {
        struct object_node *node = objects->unowned;
        objects->unowned = node->next_unowned;
        node_release(objects, node->children[0]);
        node_release(objects, node->children[1]);
        quota_free(node);
    }
    return !objects->unowned;
}

static struct object_node *node_new(const struct objects *draft, size_t size, uint32_t bit,
                                    struct problem *problem) {
    struct object_node *node = quota_alloc(draft->quota, size, problem);
    if (node) {
        atomic_init(&node->owners, 1);
        node->bit = bit;
    }
    return node;
}

// Replaces a branch with a copy, unless the draft is its only owner.
static bool own_branch(struct objects *draft, struct object_node **place, enum order order,
                       struct problem *problem) {
    struct object_node *shared = *place;
    if (atomic_load_explicit(&shared->owners, memory_order_acquire) == 1)
        return true;
    struct object_node *copy = node_new(draft, branch_size(order), shared->bit, problem);
    if (!copy)
        return false;
    copy->children[0] = node_retain(shared->children[0]);
    copy->children[1] = node_retain(shared->children[1]);
    node_release(draft, shared);
    *place = copy;
    return true;
}

// The branches that lead to a place in a tree, all of them the draft's own.
struct descent {
    struct object_node **places[OBJECT_KEY_BITS + 1]; // the first is the root's
    size_t depth;
};

// Follows a key to the first node whose bit is `bit` or later.
static bool descend(struct objects *draft, enum order order, const struct key *key, uint32_t bit,
                    struct descent *descent, struct problem *problem) {
    struct object_node **place = &draft->roots[order];
    for (descent->depth = 0; (*place)->bit < bit;
         place = &(*place)->children[key_bit(key, (*place)->bit)]) {
        if (!own_branch(draft, place, order, problem))
            return false;
        descent->places[descent->depth++] = place;
    }
    descent->places[descent->depth] = place;
    return true;
}

static void sum_up_descent(struct descent *descent, enum order order) {
    while (order == BY_PLACE && descent->depth > 0) {
        struct object_node *branch = *descent->places[--descent->depth];
        branch->summary = summary_of_children(branch);
    }
}

static bool insert_leaf(struct objects *draft, enum order order, struct object_node *leaf,
                        struct problem *problem) {
    if (!draft->roots[order]) {
        draft->roots[order] = node_retain(leaf);
        return true;
    }
    struct key key = key_of(leaf, order);
    struct key closest = key_of(closest_leaf(draft->roots[order], &key), order);
    uint32_t bit = first_difference(&key, &closest);
    struct descent descent;
    struct object_node *branch = descend(draft, order, &key, bit, &descent, problem)
                                     ? node_new(draft, branch_size(order), bit, problem)
                                     : NULL;
    if (!branch)
        return false;
    struct object_node **place = descent.places[descent.depth++];
    branch->children[key_bit(&key, bit)] = node_retain(leaf);
    branch->children[!key_bit(&key, bit)] = *place;
    *place = branch;
    sum_up_descent(&descent, order);
    return true;
}

static bool erase_leaf(struct objects *draft, enum order order, struct object_node *leaf,
                       struct problem *problem) {
    struct key key = key_of(leaf, order);
    struct descent descent;
    if (!descend(draft, order, &key, LEAF, &descent, problem))
        return false;
    assert(*descent.places[descent.depth] == leaf);
    bool is_alone = descent.depth == 0;
    struct object_node **place = descent.places[descent.depth -= !is_alone], *gone = *place;
    *place = is_alone ? NULL : node_retain(gone->children[gone->children[0] == leaf]);
    node_release(draft, gone);
    sum_up_descent(&descent, order);
    return true;
}

// ---- Versions

struct objects *objects_draft(const struct objects *before, const struct tiles *base,
                              struct quota *quota, struct problem *problem) {
    struct objects *draft = quota_alloc(quota, sizeof *draft, problem);
    if (!draft)
        return NULL;
    atomic_init(&draft->owners, 1);
    draft->base = base;
    draft->quota = quota;
    if (!before)
        return draft;
    draft->count = before->count;
    draft->passage_count = before->passage_count;
    draft->age = before->age;
    draft->total_extra_cost = before->total_extra_cost;
    for (enum order order = 0; order < ORDER_COUNT; order++)
        draft->roots[order] = node_retain(before->roots[order]);
    memcpy(draft->hidden, before->hidden, sizeof draft->hidden);
    return draft;
}

static bool lies_on_map(const struct object_node *leaf) {
    return !rect_is_empty(leaf->summary.bounds);
}

// `sign` is 1 for an object that comes, and -1 for one that goes.
static void count_object(struct objects *draft, const struct object_node *leaf, int sign) {
    bool is_passage = edit_is_of_passage(&leaf->object);
    draft->count += (uint32_t)sign;
    draft->passage_count += (uint32_t)(sign * is_passage);
    draft->total_extra_cost += (uint64_t)(sign * leaf->object.extra_cost);
    team_set hidden_from = leaf->object.hidden_from;
    uint64_t hash = random_next(&(uint64_t){hidden_from}) | 1;
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (is_passage ? aspect == ASPECT_TILES
                       : lies_on_map(leaf) && area_summary_shows(&leaf->summary, NO_TEAM, aspect))
            for (team_set left = hidden_from; left; left &= left - 1)
                draft->hidden[aspect][lowest_bit(left)] += hash * (uint64_t)sign;
}

static bool remove_object(struct objects *draft, uint64_t id, struct problem *problem) {
    struct object_node *leaf = find_leaf(draft, id);
    if (!leaf)
        return true;
    count_object(draft, leaf, -1);
    return (!lies_on_map(leaf) || erase_leaf(draft, BY_PLACE, leaf, problem)) &&
           erase_leaf(draft, BY_ID, leaf, problem);
}

static bool add_object(struct objects *draft, const struct edit *object, struct problem *problem) {
    if (draft->count == MAX_OBJECTS + tiles_passage_count(draft->base))
        return FAIL(problem, PROBLEM_TOO_LARGE, "put %llu: a world holds at most %d objects",
                    (unsigned long long)object->id, MAX_OBJECTS);
    if (draft->total_extra_cost + object->extra_cost > MAX_TOTAL_EXTRA_COST)
        return FAIL(problem, PROBLEM_TOO_LARGE,
                    "put %llu: the extra costs of a world's areas add up to at most %u",
                    (unsigned long long)object->id, MAX_TOTAL_EXTRA_COST);
    struct object_node *leaf = node_new(draft, sizeof *leaf, LEAF, problem);
    if (!leaf)
        return false;
    leaf->object = *object;
    leaf->summary = area_summary_of(object, draft->base);
    count_object(draft, leaf, 1);
    bool is_added = insert_leaf(draft, BY_ID, leaf, problem) &&
                    (!lies_on_map(leaf) || insert_leaf(draft, BY_PLACE, leaf, problem));
    node_release(draft, leaf);
    return is_added;
}

bool objects_apply(struct objects *draft, const struct edit *edit, struct problem *problem) {
    assert(!edit_is_of_tiles(edit) && draft->owners == 1);
    draft->age++;
    bool is_applied = remove_object(draft, edit->id, problem) &&
                      (edit->kind == EDIT_REMOVE || add_object(draft, edit, problem));
    free_unowned(draft, &(int64_t){INT64_MAX});
    return is_applied;
}

struct objects *objects_retain(struct objects *objects) {
    if (objects)
        refcount_retain(&objects->owners);
    return objects;
}

bool objects_release_some(struct objects **reference, int64_t *budget) {
    struct objects *objects = *reference;
    bool is_last_owner =
        objects && (!atomic_load(&objects->owners) || refcount_release(&objects->owners));
    if (is_last_owner) {
        for (enum order order = 0; order < ORDER_COUNT; order++) {
            node_release(objects, objects->roots[order]);
            objects->roots[order] = NULL;
        }
        if (!free_unowned(objects, budget))
            return false;
        quota_free(objects);
    }
    *reference = NULL;
    return true;
}

// ---- Reading

uint32_t objects_count(const struct objects *objects) {
    return objects ? objects->count : 0;
}

bool objects_have_passages(const struct objects *objects) {
    return objects && objects->passage_count;
}

uint64_t objects_age(const struct objects *objects) {
    return objects ? objects->age : 0;
}

size_t objects_memory(const struct objects *objects) {
    size_t each = sizeof(struct object_node) + branch_size(BY_ID) + branch_size(BY_PLACE);
    return objects ? sizeof *objects + objects->count * each : 0;
}

const struct edit *objects_find(const struct objects *objects, uint64_t id) {
    const struct object_node *leaf = find_leaf(objects, id);
    return leaf ? &leaf->object : NULL;
}

// Readies a walk by id through the objects whose ids are higher than `id`.
static void walk_after(struct object_walk *walk, const struct objects *objects, uint64_t id) {
    struct key key = key_of_id(id);
    struct object_node *node = objects ? objects->roots[BY_ID] : NULL;
    walk->depth = 0;
    if (!node)
        return;
    struct key closest = key_of(closest_leaf(node, &key), BY_ID);
    uint32_t bit = closest.words[0] == id ? LEAF : first_difference(&key, &closest);
    for (; node->bit < bit; node = node->children[key_bit(&key, node->bit)])
        if (!key_bit(&key, node->bit))
            walk->stack[walk->depth++] = node->children[1];
    if (closest.words[0] > id)
        walk->stack[walk->depth++] = node;
}

const struct edit *objects_after(const struct objects *objects, uint64_t id) {
    struct object_walk walk;
    walk_after(&walk, objects, id);
    if (!walk.depth)
        return NULL;
    return &closest_leaf((struct object_node *)walk.stack[walk.depth - 1], &(struct key){{0}})
                ->object;
}

team_set objects_representative(const struct objects *objects, team_set team, enum aspect aspect) {
    if (!objects || team == NO_TEAM)
        return NO_TEAM;
    const uint64_t *hidden = objects->hidden[aspect];
    uint64_t own = hidden[lowest_bit(team)];
    int first = 0;
    while (own && hidden[first] != own)
        first++;
    return own ? TEAM_BIT(first) : NO_TEAM;
}

const struct area_summary *objects_summary(const struct objects *objects) {
    return objects && objects->roots[BY_PLACE] ? &objects->roots[BY_PLACE]->summary : NULL;
}

// ---- Walks

static void walk_tree(struct object_walk *walk, const struct objects *objects, enum order order) {
    walk->stack[0] = objects ? objects->roots[order] : NULL;
    walk->depth = walk->stack[0] != NULL;
}

void object_walk_begin(struct object_walk *walk, const struct objects *objects) {
    walk_tree(walk, objects, BY_PLACE);
}

const struct area_summary *object_walk_next(struct object_walk *walk) {
    return walk->depth ? &walk->stack[--walk->depth]->summary : NULL;
}

bool object_walk_split(struct object_walk *walk) {
    const struct object_node *node = walk->stack[walk->depth];
    if (node->bit == LEAF)
        return false;
    walk->stack[walk->depth++] = node->children[1];
    walk->stack[walk->depth++] = node->children[0];
    return true;
}

const struct edit *object_walk_object(const struct object_walk *walk) {
    assert(walk->stack[walk->depth]->bit == LEAF);
    return &walk->stack[walk->depth]->object;
}

void object_diff_begin_after(struct object_diff *diff, const struct objects *before,
                             const struct objects *after, uint64_t id) {
    walk_after(&diff->before, before, id);
    walk_after(&diff->after, after, id);
}

void object_diff_begin(struct object_diff *diff, const struct objects *before,
                       const struct objects *after) {
    walk_tree(&diff->before, before, BY_ID);
    walk_tree(&diff->after, after, BY_ID);
}

// Of two different nodes, either of which may be NULL: whether the first is to be dealt with first.
// The larger subtree is split, which may bring up one that they share. Leaves go in order.
static bool goes_first(const struct object_node *a, const struct object_node *b) {
    if (!a || !b)
        return a;
    return a->bit == LEAF && b->bit == LEAF ? a->object.id <= b->object.id : a->bit <= b->bit;
}

bool object_diff_next(struct object_diff *diff, struct object_change *change) {
    struct object_walk *before = &diff->before, *after = &diff->after;
    const struct object_node *was = before->depth ? before->stack[before->depth - 1] : NULL;
    const struct object_node *is = after->depth ? after->stack[after->depth - 1] : NULL;
    *change = (struct object_change){0};
    if (was == is) {
        before->depth -= was != NULL;
        after->depth -= is != NULL;
        return is;
    }
    struct object_walk *walk = goes_first(was, is) ? before : after;
    const struct object_node *node = walk->stack[--walk->depth];
    if (!object_walk_split(walk))
        *change = (struct object_change){&node->object, &node->summary, walk == before};
    return true;
}

// ---- Validation

static bool branch_is_sound(struct object_node *branch, enum order order) {
    struct object_node *low = branch->children[0], *high = branch->children[1];
    struct key last_low = key_of(closest_leaf(low, &(struct key){{~0ULL, ~0ULL, ~0ULL}}), order);
    struct key first_high = key_of(closest_leaf(high, &(struct key){{0}}), order);
    if (low->bit <= branch->bit || high->bit <= branch->bit || !key_bit(&first_high, branch->bit) ||
        first_difference(&last_low, &first_high) != branch->bit)
        return false;
    struct area_summary sum =
        order == BY_PLACE ? summary_of_children(branch) : (struct area_summary){0};
    return order == BY_ID ||
           memcmp(&sum, &branch->summary, offsetof(struct area_summary, obstacle) + 1) == 0;
}

bool objects_are_sound(const struct objects *objects) {
    struct objects recount = {0};
    int64_t unplaced = 0; // of those on the map
    for (enum order order = 0; order < ORDER_COUNT; order++) {
        struct object_walk walk;
        for (walk_tree(&walk, objects, order); walk.depth;) {
            struct object_node *node = (struct object_node *)walk.stack[--walk.depth];
            bool is_branch = object_walk_split(&walk);
            if (is_branch ? !branch_is_sound(node, order)
                          : find_leaf(objects, node->object.id) != node)
                return false;
            if (!is_branch && order == BY_ID)
                count_object(&recount, node, 1);
            unplaced += is_branch ? 0 : order == BY_ID ? lies_on_map(node) : -1;
        }
    }
    return !objects || (!unplaced && recount.count == objects->count &&
                        recount.passage_count == objects->passage_count &&
                        recount.total_extra_cost == objects->total_extra_cost &&
                        memcmp(recount.hidden, objects->hidden, sizeof recount.hidden) == 0);
}
