// The objects of one version of a world, by id and by place. Like a grid, a version never changes
// once it is shared, and has all that an edit leaves alone in common with the one before.
//
// Putting or removing an object takes time by the logarithm of their number, whatever its size.
// What they make of the tiles is worked out later, for the teams that ask: see composite.h.
#pragma once

#include "common/base/quota.h"
#include "common/grid/edit.h"

enum { MAX_OBJECTS = 1 << 18 }; // of a world, beside as many as its map brings

// Of all of a world's areas together: 65,536 of the dearest. With a break cost it fits 32 bits.
#define MAX_TOTAL_EXTRA_COST (UINT32_MAX - MAX_EXTRA_COST)

enum { OBJECT_EDIT_WORK = 48 }; // of objects_apply()

// What objects change: the tiles with the moves between them, or their costs. Teams that differ in
// one may still agree in the other.
enum aspect { ASPECT_TILES, ASPECT_COSTS, ASPECT_COUNT };

// NULL has none, to every function here that only reads.
struct objects;

// ---- Versions

// A version with the same objects, which the caller may change until it shares it. It counts
// against `quota`, which may be NULL.
struct objects *objects_draft(const struct objects *before, const struct tiles *base,
                              struct quota *quota, struct problem *problem);

// Puts or removes an object. The edit has been checked. After a failure, only release the draft.
bool objects_apply(struct objects *draft, const struct edit *edit, struct problem *problem);

struct objects *objects_retain(struct objects *objects);

// Lets go of a reference, in slices (see progress.h). Call it until it returns true.
bool objects_release_some(struct objects **objects, int64_t *budget);

// ---- Reading

uint32_t objects_count(const struct objects *objects);
bool objects_have_passages(const struct objects *objects);

// How many edits led to them, since there last were none. It is only for caches to go by.
uint64_t objects_age(const struct objects *objects);

// In bytes, whether it shares them or not.
size_t objects_memory(const struct objects *objects);

// NULL if no object has that id.
const struct edit *objects_find(const struct objects *objects, uint64_t id);

// The object with the next higher id, or NULL.
const struct edit *objects_after(const struct objects *objects, uint64_t id);

// The one team that stands for all that see the same objects as `team` in this aspect.
team_set objects_representative(const struct objects *objects, team_set team, enum aspect aspect);

// What some areas come to, as if they all lay on one tile. Fences count as areas over their edges.
struct area_summary {
    struct rect bounds, core; // local: around them all, and under every one. The core may be empty
    team_set hidden_from_any, hidden_from_all;
    uint64_t top; // the highest id that has a terrain, times MAX_TERRAINS, plus that terrain; or 0
    uint32_t extra_cost;
    bool has_fences;
    uint8_t obstacle;
};

// Of one object. Its bounds are empty if it lies off the map, and for a link.
struct area_summary area_summary_of(const struct edit *object, const struct tiles *base);

// Whether any of them changes that aspect for the team.
static inline bool area_summary_shows(const struct area_summary *areas, team_set team,
                                      enum aspect aspect) {
    return !(areas->hidden_from_all & team) &&
           (aspect == ASPECT_COSTS ? areas->extra_cost != 0 : areas->top || areas->obstacle);
}

// Of all that lie on the map, or NULL if none does.
const struct area_summary *objects_summary(const struct objects *objects);

// For tests: whether the trees, their summaries and the counts agree. It looks at every object.
bool objects_are_sound(const struct objects *objects);

// ---- Walks, which borrow their versions

enum { OBJECT_KEY_BITS = 192 };

struct object_walk {
    size_t depth;
    const struct object_node *stack[OBJECT_KEY_BITS + 1];
};

// Goes through the areas by place, in groups: at first one group of them all.
void object_walk_begin(struct object_walk *walk, const struct objects *objects);

// The next group, or NULL after the last.
const struct area_summary *object_walk_next(struct object_walk *walk);

// Makes the halves of the group that was just given the next two. False if it is a single area.
bool object_walk_split(struct object_walk *walk);

// The single one that was just given.
const struct edit *object_walk_object(const struct object_walk *walk);

// Goes by id through the objects that are in only one of two versions, and skips what those share.
// One that was replaced comes twice, and first as gone.
struct object_diff {
    struct object_walk before, after;
};

void object_diff_begin(struct object_diff *diff, const struct objects *before,
                       const struct objects *after);

// The same for the ids that are higher than `id`.
void object_diff_begin_after(struct object_diff *diff, const struct objects *before,
                             const struct objects *after, uint64_t id);

struct object_change {
    const struct edit *object;
    const struct area_summary *summary;
    bool is_gone;
};

// Each call takes about one unit of budget, and may leave the change all zero. False after the
// last.
bool object_diff_next(struct object_diff *diff, struct object_change *change);
