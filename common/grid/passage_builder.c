#include "common/grid/passage_builder.h"

#include <string.h>

#include "common/base/open_list.h"
#include "common/grid/fences.h"
#include "common/grid/links.h"
#include "common/grid/map_passages.h"

enum { STORE_WORK = 10, ENDS_PER_WORK = 8, CHUNKS_PER_WORK = 8 };

struct link_change {
    struct link_end end;
    bool is_gone;
};

struct passage_builder {
    const struct objects *objects;
    const struct tiles *base;
    team_set team;
    struct quota *quota;
    struct passages earlier, made; // the second are NULL where nothing changed
    struct passages result;
    uint32_t phase;

    struct object_diff diff;
    struct {
        ARRAY_OF(struct link_change);
    } changes;              // by id
    struct open_list order; // of those
    size_t bytes;           // of the quota, for those two
    uint32_t next_end;      // of the earlier links

    uint32_t chunk, stale_count;
    bool is_painting;
    struct object_walk walk;
    struct fence_bits bits;
    bool is_stale[]; // by chunk
};

struct passage_builder *passage_builder_new(const struct objects *before, struct passages earlier,
                                            const struct objects *after, team_set team,
                                            const struct tiles *base, struct quota *quota,
                                            struct problem *problem) {
    struct passage_builder *builder =
        quota_alloc(quota, sizeof *builder + chunk_count(base) * sizeof(bool), problem);
    if (!builder)
        return NULL;
    builder->objects = after;
    builder->base = base;
    builder->team = team;
    builder->quota = quota;
    builder->earlier = builder->result = earlier;
    object_diff_begin(&builder->diff, before, after);
    return builder;
}

void passage_builder_free(struct passage_builder *builder) {
    if (!builder)
        return;
    passages_release(builder->made);
    ARRAY_FREE(&builder->changes);
    ARRAY_FREE(&builder->order);
    quota_give(builder->quota, builder->bytes);
    quota_free(builder);
}

// ---- What has changed

static void mark_stale(struct passage_builder *builder, struct rect edges, int64_t *budget) {
    for (int32_t y = edges.y & -CHUNK_SIDE; y < edges.y + edges.height; y += CHUNK_SIDE) {
        for (int32_t x = edges.x & -CHUNK_SIDE; x < edges.x + edges.width; x += CHUNK_SIDE) {
            bool *is_stale = &builder->is_stale[chunk_at(builder->base, (struct point){x, y})];
            builder->stale_count += !*is_stale;
            *is_stale = true;
        }
    }
    *budget -= (edges.width + edges.height) / CHUNK_SIDE / CHUNKS_PER_WORK;
}

// There is room for both ends. A link from a position to itself leads nowhere.
static void note_link(struct passage_builder *builder, struct object_change change) {
    const struct link *link = &change.object->link;
    for (int is_second = 0; is_second <= 1 && !point_equal(link->from, link->to); is_second++) {
        struct link_end end = link_end_of(change.object, is_second, builder->base);
        uint32_t number = (uint32_t)builder->changes.count++;
        builder->changes.items[number] = (struct link_change){end, change.is_gone};
        open_list_push(&builder->order, (uint64_t)end.place << 32 | number, number);
    }
}

static enum progress find_changes(struct passage_builder *builder, int64_t *budget,
                                  struct problem *problem) {
    for (struct object_change change; *budget > 0; --*budget) {
        if (!ARRAY_RESERVE(&builder->changes, builder->changes.count + 2) ||
            !ARRAY_RESERVE(&builder->order, builder->order.count + 2))
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
        if (!quota_resize(builder->quota, &builder->bytes,
                          ARRAY_BYTES(&builder->changes) + ARRAY_BYTES(&builder->order), problem))
            return PROGRESS_FAILED;
        if (!object_diff_next(&builder->diff, &change))
            return PROGRESS_DONE;
        if (!change.object || change.object->hidden_from & builder->team)
            continue;
        if (change.object->kind == EDIT_PUT_LINK)
            note_link(builder, change);
        else if (change.object->kind == EDIT_PUT_FENCE && !rect_is_empty(change.summary->bounds))
            mark_stale(builder, change.summary->bounds, budget);
    }
    return PROGRESS_PAUSED;
}

// ---- Fences

// False if it paused.
static bool paint_chunk(struct passage_builder *builder, int64_t *budget) {
    struct rect window = chunk_rect(builder->base, builder->chunk);
    if (!builder->is_painting) {
        builder->is_painting = true;
        memset(&builder->bits, 0, sizeof builder->bits);
        object_walk_begin(&builder->walk, builder->objects);
    }
    for (const struct area_summary *group; *budget > 0; --*budget) {
        if (!(group = object_walk_next(&builder->walk)))
            return true;
        if (!group->has_fences || group->hidden_from_all & builder->team ||
            !rects_meet(group->bounds, window) || object_walk_split(&builder->walk))
            continue;
        fence_bits_add(&builder->bits, (struct point){window.x, window.y},
                       &object_walk_object(&builder->walk)->fence,
                       rect_overlap(group->bounds, window));
    }
    return false;
}

static enum progress paint_fences(struct passage_builder *builder, int64_t *budget,
                                  struct problem *problem) {
    const struct tiles *base = builder->base;
    struct fences **draft = &builder->made.fences, *of_map = tiles_passages(base).fences;
    if (!builder->stale_count && !*draft)
        return PROGRESS_DONE;
    if (!*draft && !(*draft = fences_draft(builder->earlier.fences, base, builder->quota, problem)))
        return PROGRESS_FAILED;
    for (; builder->stale_count; builder->chunk++) {
        if (!builder->is_stale[builder->chunk])
            continue;
        if (!paint_chunk(builder, budget))
            return PROGRESS_PAUSED;
        if (!fences_replace(*draft, builder->chunk, &builder->bits, of_map, builder->quota,
                            problem))
            return PROGRESS_FAILED;
        builder->is_painting = false;
        builder->stale_count--;
        *budget -= STORE_WORK;
    }
    *budget -= chunk_count(base) / CHUNKS_PER_WORK;
    if (!fences_share_all(*draft, builder->earlier.fences))
        builder->result.fences = fences_share_all(*draft, of_map) ? of_map
                                 : fences_share_all(*draft, NULL) ? NULL
                                                                  : *draft;
    return PROGRESS_DONE;
}

// ---- Links

static bool comes_before(const struct link_end *a, const struct link_end *b) {
    return a->place != b->place ? a->place < b->place : a->id < b->id;
}

// Merges the earlier ends with the changes. One that was replaced goes before the new one comes.
static enum progress merge_links(struct passage_builder *builder, int64_t *budget,
                                 struct problem *problem) {
    const struct links *earlier = builder->earlier.links;
    uint32_t earlier_count = earlier ? earlier->count : 0;
    struct links *draft = builder->made.links, *of_map = tiles_passages(builder->base).links;
    if (!builder->changes.count)
        return PROGRESS_DONE;
    if (!draft) {
        size_t room = (earlier_count + builder->changes.count) * sizeof *draft->ends;
        if (!(draft = builder->made.links =
                  quota_alloc(builder->quota, sizeof *draft + room, problem)))
            return PROGRESS_FAILED;
        atomic_init(&draft->owners, 1);
    }
    while (builder->order.count || builder->next_end < earlier_count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        bool has_change = builder->order.count != 0;
        const struct link_change *change =
            &builder->changes.items[has_change ? builder->order.items[0].item : 0];
        if (builder->next_end < earlier_count &&
            (!has_change || comes_before(&earlier->ends[builder->next_end], &change->end))) {
            draft->ends[draft->count++] = earlier->ends[builder->next_end++];
            *budget -= builder->next_end % ENDS_PER_WORK == 0;
            continue;
        }
        if (change->is_gone)
            builder->next_end++;
        else
            draft->ends[draft->count++] = change->end;
        open_list_pop(&builder->order);
        *budget -= 2;
    }
    if (!links_equal(draft, earlier))
        builder->result.links = links_equal(draft, of_map) ? of_map : draft->count ? draft : NULL;
    return PROGRESS_DONE;
}

enum progress passage_builder_run(struct passage_builder *builder, int64_t *budget,
                                  struct problem *problem) {
    static enum progress (*const PHASES[])(struct passage_builder *, int64_t *,
                                           struct problem *) = {find_changes, paint_fences,
                                                                merge_links};
    for (; builder->phase < COUNT_OF(PHASES); builder->phase++) {
        enum progress progress = PHASES[builder->phase](builder, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    return PROGRESS_DONE;
}

struct passages passage_builder_result(const struct passage_builder *builder) {
    return builder->result;
}
