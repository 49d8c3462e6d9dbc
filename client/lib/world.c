#include "client/lib/world.h"

#include <inttypes.h>
#include <limits.h>

#include "client/lib/base/convert.h"
#include "client/lib/client.h"

enum { LOAD_AGAIN_MS = 2 };

static struct version retained(const struct wend_world *world, struct version version) {
    if (version.snapshot)
        world->kind->retain(version.snapshot);
    return version;
}

void world_release_version(const struct wend_world *world, struct version *version) {
    if (version->snapshot)
        world->kind->release(version->snapshot);
    version->snapshot = NULL;
}

static void set_version(const struct wend_world *world, struct version *version,
                        struct version value) {
    value = retained(world, value);
    world_release_version(world, version);
    *version = value;
}

static void enlist(struct wend_world *world, struct client_request *request) {
    request->world = world;
    TAILQ_INSERT_TAIL(&world->requests, request, in_world);
}

void world_dismiss(struct client_request *request) {
    struct wend_world *world = request->world;
    if (!world)
        return;
    TAILQ_REMOVE(&world->requests, request, in_world);
    world->refusals -= request->refused;
    request->world = NULL;
}

// Ends `first` and the world's requests after it.
static void fail_from(struct client_request *first, const struct failure *failure) {
    for (struct client_request *request = first; request; request = TAILQ_NEXT(request, in_world))
        if (!request_has_ended(request))
            request_fail(request, failure);
}

static struct failure failure_behind_refusal(void) {
    return failure_new(WEND_ERROR, WEND_CODE_VERSION_MISMATCH,
                       "it counted on an edit that was refused: see that edit's result");
}

bool world_admit(struct wend_world *world, struct client_request *request) {
    enlist(world, request);
    request->asked_on = retained(world, world->current);
    request->result.version = world->current.number;
    if (has_failed(&world->failure)) {
        request_fail(request, &world->failure);
    } else if (world->refusals) {
        struct failure failure = failure_behind_refusal();
        request_fail(request, &failure);
    }
    return !request_has_ended(request);
}

// ---- Edits

static bool check_kind(const struct wend_world *world, const struct world_kind *kind,
                       struct problem *problem) {
    return (world && world->kind == kind) ||
           FAIL(problem, PROBLEM_INVALID, "world: it must be a %s world", kind->name);
}

// The caller frees `*copies`, also after a failure.
static bool copy_edits(const struct world_kind *kind, const void *edits, size_t count,
                       void **copies, struct problem *problem) {
    if (!check_list(edits, count, "edits", problem))
        return false;
    if (count && !(*copies = calloc(count, kind->edit_size)))
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < count; i++) {
        if (!kind->copy_edit(edits, i, (char *)*copies + i * kind->edit_size, problem)) {
            problem_locate(problem, "edits[%zu]", i);
            return false;
        }
    }
    return true;
}

static void pack_edits(struct client_request *edit) {
    const struct world_kind *kind = edit->world->kind;
    pack_array(record_key(request_record(edit), "edits"), edit->edit_count);
    for (size_t i = 0; i < edit->edit_count; i++)
        kind->pack_edit(&edit->body, (char *)edit->edits + i * kind->edit_size);
}

static void roll_back_for(struct client_request *edit, const struct problem *problem) {
    struct failure failure = failure_of(problem);
    edit_roll_back(edit, &failure);
}

// Takes the world to its next version. Until the world is loaded, that is only a number.
static void apply(struct client_request *edit) {
    struct wend_world *world = edit->world;
    struct problem problem;
    edit->result.version = edit->made.number = edit->asked_on.number + 1;
    if (edit->asked_on.snapshot) {
        edit->made.snapshot =
            world->kind->apply(edit->asked_on.snapshot, edit->edits, edit->edit_count, &problem);
        free(edit->edits);
        edit->edits = NULL;
    }
    if (edit->asked_on.snapshot && !edit->made.snapshot)
        roll_back_for(edit, &problem);
    else
        set_version(world, &world->current, edit->made);
}

wend_ticket world_edit(struct wend_world *world, const struct world_kind *kind, const void *edits,
                       size_t count, uint64_t tag) {
    if (!world->client)
        return world_edit_offline(world, kind, edits, count, NULL) ? world->current.number : 0;
    struct client_request *edit =
        request_new(world->client, ROLE_EDIT, WEND_WORLD_EDIT, kind->edit_op, tag);
    if (!edit)
        return 0;
    if (!world_admit(world, edit))
        return request_issue(edit);
    struct problem problem;
    edit->edit_count = count;
    if (check_kind(world, kind, &problem) &&
        copy_edits(kind, edits, count, &edit->edits, &problem)) {
        pack_edits(edit);
        apply(edit);
    } else {
        roll_back_for(edit, &problem);
    }
    return request_issue(edit);
}

bool world_edit_offline(struct wend_world *world, const struct world_kind *kind, const void *edits,
                        size_t count, struct wend_error *error) {
    struct problem problem;
    void *copies = NULL, *snapshot = NULL;
    if (check_kind(world, kind, &problem) &&
        (!world->client || FAIL(&problem, PROBLEM_INVALID, "world: it is not offline")) &&
        copy_edits(kind, edits, count, &copies, &problem))
        snapshot = kind->apply(world->current.snapshot, copies, count, &problem);
    free(copies);
    if (!snapshot)
        return report(error, &problem);
    world_release_version(world, &world->current);
    world->current = (struct version){world->current.number + 1, snapshot};
    return true;
}

bool follows_open_edit(const struct client_request *request) {
    return request->world && request->asked_on.number > request->world->confirmed.number;
}

void edit_confirm(struct client_request *edit, const struct failure *ending) {
    struct wend_world *world = edit->world;
    // Replies come in any order, but the service can't have skipped a version.
    if (follows_open_edit(edit))
        for (struct client_request *before = TAILQ_FIRST(&world->requests); before != edit;
             before = TAILQ_NEXT(before, in_world))
            if (before->role == ROLE_EDIT)
                request_end(before);
    set_version(world, &world->confirmed, edit->made);
    if (ending)
        request_fail(edit, ending);
    else
        request_end(edit);
}

void edit_roll_back(struct client_request *edit, const struct failure *failure) {
    struct wend_world *world = edit->world;
    set_version(world, &world->current, edit->asked_on);
    world->sent_version = MIN(world->sent_version, world->current.number);
    world->refusals++;
    edit->refused = true;
    edit->result.version = world->current.number;
    request_fail(edit, failure);
    struct failure behind = failure_behind_refusal();
    fail_from(edit, &behind);
}

void edit_resend(struct client_request *edit) {
    edit->world->sent_version = MIN(edit->world->sent_version, edit->asked_on.number);
    for (struct client_request *request = edit; request; request = TAILQ_NEXT(request, in_world))
        if (!request_has_ended(request))
            request_move(request, &edit->client->ledger.parked);
}

// ---- Getting ready

static void announce_if_ready(struct wend_world *world) {
    if (!world_is_ready(world))
        return;
    if (world->opening)
        request_end(world->opening);
    world->opening = NULL;
    ledger_unpark(&world->client->ledger);
}

bool world_loaded(struct wend_world *world, void *snapshot) {
    if (!snapshot)
        return false;
    world->confirmed = (struct version){0, snapshot};
    world->current = retained(world, world->confirmed);
    announce_if_ready(world);
    for (struct client_request *request = TAILQ_FIRST(&world->requests); request;
         request = TAILQ_NEXT(request, in_world)) {
        if (request_has_ended(request) || request->role == ROLE_WAITER)
            continue;
        request->asked_on = retained(world, world->current);
        if (request->role == ROLE_EDIT)
            apply(request);
    }
    return true;
}

struct client_request *world_ask(struct wend_world *world, const char *op, reply_reader *read) {
    world->chore = chore_new(world->client, op, read);
    if (world->chore)
        world->chore->world = world;
    else
        world_fail_no_memory(world);
    return world->chore;
}

void world_describe(const struct wend_world *world, struct version version, struct record create) {
    if (world->map)
        pack_text(record_key(create, "map"), world->map);
    if (world->map && version.snapshot)
        pack_hash(record_key(create, "hash"), world->hash);
    if (version.number)
        pack_unsigned(record_key(create, "start_version"), version.number);
    if (!world->kind->describe(version.snapshot, create))
        create.packer->failed = true;
}

static bool read_created(struct client_request *chore, struct fields *reply) {
    struct wend_world *world = chore->world;
    world->on_service = true;
    world->sent_version = world->confirmed.number;
    if (world->map && !world->confirmed.snapshot &&
        !field_hash(reply, "hash", REQUIRED, &world->hash))
        return false;
    announce_if_ready(world);
    return true;
}

bool world_take_outline(struct wend_world *world, struct fields *reply,
                        struct map_outline outline) {
    msgpack_object_str image;
    char path[PATH_MAX];
    if (field_string(reply, "image", OPTIONAL, &image) && !world->client->options.download_maps) {
        snprintf(path, sizeof path, "%.*s", (int)MIN(image.size, PATH_MAX - 1), image.ptr);
        outline.image_path = path;
    }
    if (!reply->failed)
        shared_map_set_outline(world->shared, outline);
    return !reply->failed;
}

bool world_take_rows(struct wend_world *world, struct fields *reply, const char *field) {
    msgpack_object_str bytes;
    if (field_string(reply, field, REQUIRED, &bytes))
        shared_map_add_rows(world->shared, world->first_row, bytes.ptr, bytes.size);
    return !reply->failed;
}

// Takes one step toward the first snapshot. After a reconnect, the hash may have changed.
static bool load(struct wend_world *world, struct problem *problem) {
    struct wend_client *client = world->client;
    const struct world_kind *kind = world->kind;
    if (!shared_map_follow(&client->context->maps, world->hash, kind->check, &world->shared))
        return FAIL_NO_MEMORY(problem);
    struct map_need need = shared_map_need(world->shared, world, client->now, problem);
    if (need.kind == NEED_TO_FAIL)
        return false;
    if (need.kind == NEED_NOTHING)
        return world_loaded(world, kind->start(world->shared, problem));
    world->first_row = need.first_row;
    if (need.kind == NEED_PATIENCE)
        client->tend_at = MIN(client->tend_at, client->now + LOAD_AGAIN_MS * NS_PER_MS);
    else
        kind->fetch(world, need);
    return true;
}

bool world_tend(struct wend_world *world) {
    if (has_failed(&world->failure) || world->chore || world_is_ready(world))
        return false;
    struct problem problem;
    if (!world->on_service) {
        if ((!world->upload || world->upload->on_service) &&
            world_ask(world, "world.create", read_created))
            world_describe(world, world->confirmed, request_record(world->chore));
    } else if (!load(world, &problem)) {
        struct failure failure = failure_new(
            WEND_ERROR, problem.code == PROBLEM_TOO_LARGE ? WEND_CODE_TOO_LARGE : WEND_CODE_OTHER,
            "can't copy the map '%s': %s", world->map, problem.message);
        world_fail(world, &failure);
    }
    return world->chore || world_is_ready(world);
}

// ---- Opening and closing

// Ends its requests, and takes it off the service.
static void retire(struct wend_world *world, const struct failure *failure) {
    fail_from(TAILQ_FIRST(&world->requests), failure);
    if (world->on_service || (world->chore && world->chore->by_id.hash))
        chore_drop(world->client, "world.drop", "world", world->name);
    chore_free(world->chore);
    world->chore = world->opening = NULL;
    world->on_service = false;
    upload_release(world->upload);
    world->upload = NULL;
}

void world_fail(struct wend_world *world, const struct failure *failure) {
    if (has_failed(&world->failure))
        return;
    world->failure = *failure;
    if (!world->opening) {
        world->failure = failure_new(failure->status, failure->error.code,
                                     "the world could not be restored: %s", failure->error.message);
        struct client_request *notice =
            notice_new(world->client, WEND_WORLD_LOST, world->tag, &world->failure);
        if (notice)
            enlist(world, notice);
    }
    retire(world, &world->failure);
}

void world_fail_no_memory(struct wend_world *world) {
    struct failure failure = failure_no_memory();
    world_fail(world, &failure);
}

static bool name_map(struct wend_world *world, const char *map, struct failure *failure) {
    if (!upload_resolve(world->client, map, &world->upload, failure))
        return false;
    if (!(world->map = strdup(world->upload ? world->upload->wire_name : map)))
        *failure = failure_no_memory();
    return world->map != NULL;
}

struct wend_world *world_open(struct wend_world *world, const struct world_kind *kind,
                              struct wend_client *client, const char *map, uint64_t tag,
                              wend_ticket *ticket) {
    *world = (struct wend_world){.kind = kind, .client = client, .tag = tag};
    TAILQ_INIT(&world->requests);
    if (!client)
        return world;
    struct client_request *opening = request_new(client, ROLE_WAITER, WEND_WORLD_OPEN, NULL, tag);
    if (ticket)
        *ticket = opening ? opening->result.ticket : 0;
    if (!opening) {
        kind->free(world);
        return NULL;
    }
    snprintf(world->name, sizeof world->name, "w%" PRIu64, ++client->name_count);
    TAILQ_INSERT_TAIL(&client->worlds, world, link);
    world->opening = opening;
    enlist(world, opening);
    struct failure failure;
    if (map && !name_map(world, map, &failure))
        world_fail(world, &failure);
    client_tend_soon(client);
    request_issue(opening);
    return world;
}

void wend_world_close(struct wend_world *world) {
    if (!world)
        return;
    struct wend_client *client = world->client;
    if (client) {
        struct failure closed = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "its world was closed");
        retire(world, &closed);
        while (!TAILQ_EMPTY(&world->requests))
            world_dismiss(TAILQ_FIRST(&world->requests));
        if (client->ledger.taken && client->ledger.taken->result.world == world)
            client->ledger.taken->result.world = NULL;
        TAILQ_REMOVE(&client->worlds, world, link);
        client_settle(client);
    }
    world_release_version(world, &world->current);
    world_release_version(world, &world->confirmed);
    shared_map_release(world->shared);
    free(world->map);
    world->kind->free(world);
}

uint64_t wend_world_version(const struct wend_world *world) {
    return world->current.number;
}

uint64_t wend_world_tag(const struct wend_world *world) {
    return world->tag;
}

void *world_snapshot(const struct wend_world *world, const struct world_kind *kind,
                     struct problem *problem) {
    if (!check_kind(world, kind, problem))
        return NULL;
    if (!world->current.snapshot)
        problem_set(problem, PROBLEM_UNKNOWN_WORLD, "world: it has no local copy: %s",
                    has_failed(&world->failure) ? world->failure.error.message
                                                : "wait for the result of opening it");
    return world->current.snapshot;
}
