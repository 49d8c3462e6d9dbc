#include "service/ops/incremental_edit.h"

enum { TILES_PER_TURN = 1 << 20 }; // a millisecond or two

struct incremental_edit {
    struct world *world;
    bool restores;
    size_t done, count;
    struct edit edits[]; // the first that is not done has lost the rows that are
};

// A thin rectangle costs as much as the blocks that it touches.
static size_t work_of(struct rect rect) {
    return (size_t)MAX(rect.width, PAGE_SIDE) * (size_t)MAX(rect.height, PAGE_SIDE);
}

static size_t count_that_fit(const struct edit *edits, size_t count) {
    size_t fitting = 0, work = 0;
    while (fitting < count && (work += work_of(edits[fitting].rect)) <= TILES_PER_TURN)
        fitting++;
    return fitting;
}

bool edits_fit_one_turn(const struct edit *edits, size_t count) {
    return count_that_fit(edits, count) == count;
}

static bool wait_a_turn(struct call *call) {
    call->pauses = true;
    return true;
}

bool incremental_edit_begin(struct call *call, struct world *world, const struct edit *edits,
                            size_t count, bool restores) {
    call->edit = malloc(sizeof *call->edit + count * sizeof *edits);
    if (!call->edit)
        return FAIL_NO_MEMORY(call->problem);
    *call->edit = (struct incremental_edit){world_retain(world), restores, 0, count};
    memcpy(call->edit->edits, edits, count * sizeof *edits);
    return wait_a_turn(call);
}

static struct world *apply_slice(struct incremental_edit *edit, struct problem *problem) {
    struct edit *next = &edit->edits[edit->done];
    size_t count = count_that_fit(next, edit->count - edit->done);
    edit->done += count;
    if (count)
        return world_edit(edit->world, next, count, problem);
    struct edit band = *next;
    band.rect.height = TILES_PER_TURN / MAX(band.rect.width, PAGE_SIDE);
    next->rect.y += band.rect.height;
    next->rect.height -= band.rect.height;
    return world_edit(edit->world, &band, 1, problem);
}

// Takes over `world`.
static bool publish(struct call *call, struct world *world, bool restores) {
    if (!restores)
        return call_advance_world(call, world);
    // No query has had this snapshot, so it may still change.
    call->snapshot = *session_world(call->session, call->world, call->problem);
    world_release(call->snapshot->state);
    call->snapshot->state = world;
    pack_hash(record_key(call->reply, "hash"), map_content(world_map(world)));
    return true;
}

bool incremental_edit_continue(struct call *call) {
    struct incremental_edit *edit = call->edit;
    struct world *world = apply_slice(edit, call->problem);
    world_release(edit->world);
    edit->world = NULL;
    if (world && edit->done == edit->count)
        return publish(call, world, edit->restores);
    if (!world && edit->restores)
        session_drop_world(call->session, call->world);
    edit->world = world;
    return world && wait_a_turn(call);
}

void incremental_edit_free(struct incremental_edit *edit) {
    if (edit)
        world_release(edit->world);
    free(edit);
}
