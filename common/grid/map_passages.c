#include "common/grid/map_passages.h"

#include <assert.h>
#include <string.h>

#include "common/grid/passage_builder.h"

struct edit passage_edit(const struct passage *passage, uint64_t id) {
    struct edit edit = {.terrain = EDIT_KEEP, .obstacle = EDIT_KEEP, .id = id};
    edit.kind = passage->kind == PASSAGE_LINK ? EDIT_PUT_LINK : EDIT_PUT_FENCE;
    if (passage->kind == PASSAGE_LINK)
        edit.link = passage->link;
    else
        edit.fence = passage->fence;
    return edit;
}

bool passage_from_edit(const struct edit *edit, struct passage *passage, struct problem *problem) {
    if (!edit_is_of_passage(edit))
        return FAIL(problem, PROBLEM_INVALID, "it is neither a link nor a fence");
    if (edit->hidden_from)
        return FAIL(problem, PROBLEM_INVALID, "teams: what a map brings exists for all of them");
    *passage = edit->kind == EDIT_PUT_LINK ? (struct passage){PASSAGE_LINK, .link = edit->link}
                                           : (struct passage){PASSAGE_FENCE, .fence = edit->fence};
    return true;
}

bool passage_check(const struct passage *passage, size_t index, const struct tiles *tiles,
                   struct problem *problem) {
    struct edit edit = passage_edit(passage, map_passage_id(index));
    if (edit_check(&edit, tiles, problem))
        return true;
    problem_locate(problem, "passages[%zu]", index);
    return false;
}

bool check_passage_count(size_t count, struct problem *problem) {
    return count <= MAX_MAP_PASSAGES ||
           FAIL(problem, PROBLEM_TOO_LARGE, "%zu links and fences, and a map brings at most %d",
                count, MAX_MAP_PASSAGES);
}

static void free_passages(struct map_passages *own) {
    if (!own)
        return;
    objects_release_some(&own->objects, &(int64_t){INT64_MAX});
    passages_release(own->passages);
    free(own);
}

static bool make_objects(struct map_passages *own, const struct tiles *tiles,
                         struct problem *problem) {
    if (!(own->objects = objects_draft(NULL, tiles, NULL, problem)))
        return false;
    for (size_t i = 0; i < own->count; i++) {
        struct edit edit = passage_edit(&own->items[i], map_passage_id(i));
        if (!passage_check(&own->items[i], i, tiles, problem) ||
            !objects_apply(own->objects, &edit, problem))
            return false;
    }
    return true;
}

static bool make_passages(struct map_passages *own, const struct tiles *tiles,
                          struct problem *problem) {
    struct passage_builder *builder = passage_builder_new(NULL, (struct passages){0}, own->objects,
                                                          NO_TEAM, tiles, NULL, problem);
    bool is_made =
        builder && passage_builder_run(builder, &(int64_t){INT64_MAX}, problem) == PROGRESS_DONE;
    if (is_made)
        own->passages = passages_retain(passage_builder_result(builder));
    passage_builder_free(builder);
    return is_made;
}

static bool add_passages(struct tiles *tiles, const struct passage *items, size_t count,
                         bool copies, struct problem *problem) {
    assert(!tiles->passages);
    if (!count || !check_passage_count(count, problem))
        return !count;
    size_t room = copies ? count * sizeof *items : 0;
    struct map_passages *own = malloc(sizeof *own + room);
    if (!own)
        return FAIL_NO_MEMORY(problem);
    *own = (struct map_passages){items, .count = count};
    if (copies)
        own->items = memcpy(own->copies, items, room);
    if (!make_objects(own, tiles, problem) || !make_passages(own, tiles, problem)) {
        free_passages(own);
        return false;
    }
    tiles->passages = own;
    return true;
}

bool tiles_set_passages(struct tiles *tiles, const struct passage *items, size_t count,
                        struct problem *problem) {
    return add_passages(tiles, items, count, true, problem);
}

bool tiles_borrow_passages(struct tiles *tiles, const struct passage *items, size_t count,
                           struct problem *problem) {
    return add_passages(tiles, items, count, false, problem);
}

void tiles_free_passages(struct tiles *tiles) {
    free_passages(tiles->passages);
    tiles->passages = NULL;
}
