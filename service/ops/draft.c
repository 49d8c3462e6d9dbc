#include "service/ops/draft.h"

enum { TILES_PER_TURN = 1 << 20 }; // a millisecond or two

struct draft {
    struct world *world;
    bool restores;
    size_t done, count;
    struct edit edits[]; // the first that is not done has lost the rows that are
};

// A thin rectangle costs as much as the blocks that it touches.
static size_t work_of(struct rect rect) {
    return (size_t)MAX(rect.width, BLOCK_SIDE) * (size_t)MAX(rect.height, BLOCK_SIDE);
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
    call->waits = true;
    call->session->wake(call->session->wake_context);
    return true;
}

bool draft_begin(struct call *call, struct world *world, const struct edit *edits, size_t count,
                 bool restores) {
    call->draft = malloc(sizeof *call->draft + count * sizeof *edits);
    if (!call->draft)
        return FAIL_NO_MEMORY(call->problem);
    *call->draft = (struct draft){world_retain(world), restores, 0, count};
    memcpy(call->draft->edits, edits, count * sizeof *edits);
    return wait_a_turn(call);
}

static struct world *apply_slice(struct draft *draft, struct problem *problem) {
    struct edit *next = &draft->edits[draft->done];
    size_t count = count_that_fit(next, draft->count - draft->done);
    draft->done += count;
    if (count)
        return world_edit(draft->world, next, count, problem);
    struct edit band = *next;
    band.rect.height = TILES_PER_TURN / MAX(band.rect.width, BLOCK_SIDE);
    next->rect.y += band.rect.height;
    next->rect.height -= band.rect.height;
    return world_edit(draft->world, &band, 1, problem);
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

bool draft_continue(struct call *call) {
    struct draft *draft = call->draft;
    struct world *world = apply_slice(draft, call->problem);
    world_release(draft->world);
    draft->world = NULL;
    if (world && draft->done == draft->count)
        return publish(call, world, draft->restores);
    if (!world && draft->restores)
        session_drop_world(call->session, call->world);
    draft->world = world;
    return world && wait_a_turn(call);
}

void draft_free(struct draft *draft) {
    if (draft)
        world_release(draft->world);
    free(draft);
}
