#include "service/ops/incremental_edit.h"

#include <inttypes.h>

static struct incremental_edit *edit_of(struct continuation *continuation) {
    return CONTAINER_OF(continuation, struct incremental_edit, continuation);
}

bool incremental_edit_check_count(struct call *call, const struct incremental_edit *edit,
                                  const struct list_field *list) {
    int64_t most = call->session->resources->settings->edits_per_request;
    return edit->restores || list->items.size <= most ||
           FAIL(call->problem, PROBLEM_TOO_LARGE,
                "%s: %" PRIu32 " are more than the %" PRId64 " that one request may have",
                list->name, list->items.size, most);
}

static bool is_whole(const struct incremental_edit *edit) {
    for (int i = 0; i < MAX_LIST_FIELDS; i++)
        if (list_field_has_next(&edit->lists[i]))
            return false;
    return rect_is_empty(edit->current.rect);
}

static void replace_state(struct snapshot *next, void *state) {
    if (next->state)
        next->type->release(next->state, next->garbage);
    next->state = state;
}

// A new version needs memory before the old one gives any back. So it is built on an overdraft, and
// then held to the limits only if it has grown: a full service can always be edited to hold less.
static bool apply_some(struct call *call, struct incremental_edit *edit) {
    struct snapshot *next = &edit->next;
    struct quota *quota = call->session->world_quota;
    quota_allow_overdraft(quota, !edit->creates);
    void *state = next->type->apply_edits(call, edit);
    quota_allow_overdraft(quota, false);
    replace_state(next, state);
    return state && (edit->creates || quota_check(quota, call->problem) ||
                     !next->type->has_grown(call->snapshot->state, state));
}

static bool publish(struct call *call, struct incremental_edit *edit) {
    struct snapshot *after = snapshot_new(edit->next, call->problem);
    edit->next.state = NULL;
    if (!after)
        return false;
    struct snapshot **world = session_world(call->session, call->world, call->problem);
    snapshot_release(*world);
    call->snapshot = *world = after;
    if (edit->creates && after->map)
        pack_hash(record_key(call->reply, "hash"), after->type->map_hash(after->map));
    return true;
}

static bool fail(struct call *call, bool creates) {
    if (creates)
        session_drop_world(call->session, call->world);
    return false;
}

static bool resume(struct call *call) {
    struct incremental_edit *edit = edit_of(call->continuation);
    if (!is_whole(edit) && !apply_some(call, edit))
        return fail(call, edit->creates);
    call->pauses = !is_whole(edit);
    return call->pauses || publish(call, edit) || fail(call, edit->creates);
}

static void destroy(struct continuation *continuation) {
    struct incremental_edit *edit = edit_of(continuation);
    replace_state(&edit->next, NULL);
    served_map_release(edit->next.map);
    free(edit);
}

static bool begin(struct call *call, struct snapshot next, bool creates, bool restores) {
    struct incremental_edit *edit = malloc(sizeof *edit);
    if (!edit) {
        replace_state(&next, NULL);
        return FAIL_NO_MEMORY(call->problem) || fail(call, creates);
    }
    *edit = (struct incremental_edit){
        .continuation = {resume, destroy}, .next = next, .creates = creates, .restores = restores};
    if (next.map)
        served_map_retain(next.map);
    call->continuation = &edit->continuation;
    return next.type->open_edits(call, edit) ? resume(call) : fail(call, creates);
}

static bool begin_on_world(struct call *call, bool restores) {
    const struct snapshot *now = call->snapshot;
    struct snapshot next = {.type = now->type,
                            .state = now->type->retain(now->state),
                            .map = now->map,
                            .version = now->version + !restores,
                            .garbage = now->garbage};
    return begin(call, next, false, restores);
}

bool incremental_edit_advance(struct call *call) {
    return begin_on_world(call, false);
}

bool incremental_edit_restore(struct call *call) {
    return begin_on_world(call, true);
}

bool incremental_edit_create(struct call *call, struct snapshot bare) {
    return begin(call, bare, true, true);
}
