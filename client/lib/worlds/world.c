#include "client/lib/worlds/world.h"

#include <assert.h>

#include "client/lib/base/convert.h"

struct edit_request {
    struct world_request base;
    struct world_snapshot made;
    void *copies; // of the game's edits, until they are applied
    size_t count;
    bool is_refused; // and so counts among its world's `refusals`
};

static bool is_edit(const struct world_request *request) {
    return request->request.ops->role == REQUEST_EDIT;
}

static struct world_request *open_request(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct world_request, request.in_owner) : NULL;
}

static struct world_request *first_open(const struct client_world *world) {
    return open_request(list_first(&world->open));
}

static struct world_request *next_open(const struct client_world *world,
                                       const struct world_request *request) {
    return open_request(list_after(&world->open, &request->request.in_owner));
}

// Whether an edit that was made before the request is still unanswered.
static bool follows_open_edit(const struct client_world *world,
                              const struct world_request *request) {
    return request->asked_on.version > world->confirmed.version;
}

// ---- Its requests

static void adopt(struct client_world *world, struct client_request *request, struct list *list) {
    request->owner = world;
    request->result.world = world->handle;
    list_append(list, &request->in_owner);
}

void client_world_adopt(struct client_world *world, struct client_request *request) {
    if (request)
        adopt(world, request, &world->others);
}

// Ends `first`, which may be NULL, and the open requests after it.
static void fail_from(struct client_world *world, struct world_request *first,
                      const struct failure *failure) {
    for (struct world_request *request = first, *next; request; request = next) {
        next = next_open(world, request);
        request_fail(&request->request, failure);
    }
}

void client_world_fail_requests(struct client_world *world, const struct failure *failure) {
    fail_from(world, first_open(world), failure);
}

static struct failure failure_behind_refusal(void) {
    return failure_new(WEND_ERROR, WEND_CODE_VERSION_MISMATCH,
                       "it counted on an edit that was refused: see that edit's result");
}

static bool admit(struct client_world *world, struct world_request *self) {
    struct client_request *request = &self->request;
    adopt(world, request, &world->open);
    world_snapshot_set(world->map.base.type, &self->asked_on, world->current);
    request->result.version = world->current.version;
    if (!world->current.content && !world->unbound)
        world->unbound = self;
    if (has_failed(&world->failure)) {
        request_fail(request, &world->failure);
    } else if (world->refusals) {
        struct failure failure = failure_behind_refusal();
        request_fail(request, &failure);
    }
    return !request->has_ended;
}

static void end_request(struct client_request *request) {
    struct world_request *self = (struct world_request *)request;
    struct client_world *world = request->owner;
    if (self == world->unbound)
        world->unbound = next_open(world, self);
    list_remove(&request->in_owner);
    list_append(&world->others, &request->in_owner);
    world_snapshot_release(world->map.base.type, &self->asked_on);
    replay_remove(&world->replay, self);
    const struct world_request *oldest = first_open(world);
    replay_set_oldest(&world->replay, (oldest ? oldest->asked_on : world->current).version);
}

// False if it is held until the world is ready, or until an edit before it is no longer busy.
static bool await_world(struct client_world *world, struct world_request *request) {
    if (client_world_is_ready(world) &&
        (!world->stalled || request->asked_on.version <= world->stalled->asked_on.version))
        return true;
    dispatcher_hold(world_dispatcher(world), &request->request.rpc, &world->held);
    return false;
}

// Reads an error. False if it only follows from an edit before the request that was busy or
// refused: the reply to that edit settles this request too.
static bool read_own_failure(const struct client_world *world, const struct world_request *request,
                             struct rpc_reply *reply, struct failure *failure) {
    *failure = reply_failure(reply);
    return failure->error.code != WEND_CODE_VERSION_MISMATCH || !follows_open_edit(world, request);
}

// ---- Queries

static void send_query(struct client_request *request) {
    struct world_request *query = (struct world_request *)request;
    struct client_world *world = request->owner;
    struct problem problem;
    if (!await_world(world, query))
        return;
    if (query->asked_on.version < world->replica.version)
        replay_add(&world->replay, query);
    else if (!world_request_write(query, &world->replica, &problem))
        request_fail_for(request, &problem);
}

static void receive_query(struct client_request *request, struct rpc_reply *reply) {
    struct world_request *query = (struct world_request *)request;
    struct client_world *world = request->owner;
    struct failure failure;
    if (query->replica_number != world->replica.number)
        replay_receive(&world->replay, query, reply);
    else if (reply->status != WEND_ERROR)
        request_receive_query(request, reply);
    else if (read_own_failure(world, query, reply, &failure))
        request_fail(request, &failure);
    // At once, so that the replay knows of all that were refused together before it begins.
    if (reply->status == WEND_BUSY && !request->has_ended &&
        query->asked_on.version < world->replica.version)
        replay_add(&world->replay, query);
}

bool client_world_admit(struct client_world *world, struct world_request *query) {
    static const struct request_ops OPS = {
        .role = REQUEST_QUERY, .send = send_query, .receive = receive_query, .ended = end_request};
    assert(world->set && query->request.ops == &PLAIN_QUERY_OPS);
    query->request.ops = &OPS;
    return admit(world, query);
}

bool client_world_can_send(const struct client_world *world, const struct world_request *query) {
    return client_world_is_ready(world) && world->replica.version == query->asked_on.version;
}

// ---- Edits on their way

// Ends an edit that stands: as ok, or with `ending` unless that is NULL. Replies come in any order,
// but the service can't have skipped a version, so the open edits before it stand too.
static void confirm(struct client_world *world, struct edit_request *last,
                    const struct failure *ending) {
    assert(last->made.content);
    struct world_request *request =
        follows_open_edit(world, &last->base) ? first_open(world) : &last->base;
    for (struct world_request *next; !last->base.request.has_ended; request = next) {
        next = next_open(world, request);
        if (!is_edit(request))
            continue;
        assert(request->asked_on.version == world->confirmed.version);
        world_snapshot_set(world->map.base.type, &world->confirmed,
                           ((struct edit_request *)request)->made);
        replay_log_edit(&world->replay, &request->request.body);
        if (ending)
            request_fail(&request->request, ending);
        else
            request_complete(&request->request);
    }
}

void client_world_confirm_edits(struct client_world *world) {
    struct world_request *last = NULL;
    for (struct world_request *each = first_open(world); each; each = next_open(world, each))
        last = is_edit(each) ? each : last;
    if (last)
        confirm(world, (struct edit_request *)last, NULL);
}

// Ends an edit that was refused, and every request that counted on it.
static void roll_back(struct client_world *world, struct edit_request *edit,
                      const struct failure *failure) {
    struct client_request *request = &edit->base.request;
    world_snapshot_set(world->map.base.type, &world->current, edit->base.asked_on);
    world->replica.version = MIN(world->replica.version, world->current.version);
    world->refusals++;
    edit->is_refused = true;
    request->result.version = world->current.version;
    struct world_request *next = next_open(world, &edit->base);
    request_fail(request, failure);
    struct failure behind = failure_behind_refusal();
    fail_from(world, next, &behind);
}

static void roll_back_for(struct client_world *world, struct edit_request *edit,
                          const struct problem *problem) {
    struct failure failure = failure_of(problem);
    roll_back(world, edit, &failure);
}

// A busy edit had no effect, so the service refuses all that was sent after it. That is held, in
// order, while the edit alone is tried again.
static void stall(struct client_world *world, struct world_request *edit, struct rpc_reply *reply) {
    struct dispatcher *dispatcher = world_dispatcher(world);
    struct list sent;
    list_init(&sent);
    for (struct world_request *request = next_open(world, edit);
         request && request->asked_on.version <= world->replica.version;
         request = next_open(world, request)) {
        replay_remove(&world->replay, request);
        dispatcher_hold(dispatcher, &request->request.rpc, &sent);
    }
    list_prepend_all(&world->held, &sent);
    world->replica.version = edit->asked_on.version;
    world->stalled = edit;
    dispatcher_retry_command(dispatcher, &edit->request.rpc, reply, edit->request.body.count);
}

static void send_edit(struct client_request *request) {
    struct edit_request *edit = (struct edit_request *)request;
    struct client_world *world = request->owner;
    struct problem problem;
    if (!await_world(world, &edit->base))
        return;
    if (world_request_write(&edit->base, &world->replica, &problem))
        world->replica.version++;
    else
        roll_back_for(world, edit, &problem);
}

static void receive_edit(struct client_request *request, struct rpc_reply *reply) {
    struct edit_request *edit = (struct edit_request *)request;
    struct client_world *world = request->owner;
    struct failure failure;
    if (reply_is_answer(reply)) {
        confirm(world, edit, NULL);
    } else if (reply->status != WEND_BUSY) {
        if (read_own_failure(world, &edit->base, reply, &failure))
            roll_back(world, edit, &failure);
    } else if (follows_open_edit(world, &edit->base) || request_bears_busy(request, &failure)) {
        stall(world, &edit->base, reply);
    } else {
        roll_back(world, edit, &failure);
    }
}

// With no service to refuse it, it stands, and becomes part of what is restored. The request to
// open its world is older, and has been given up before.
static void give_up_edit(struct client_request *request, const struct failure *failure) {
    confirm(request->owner, (struct edit_request *)request, failure);
}

static void end_edit(struct client_request *request) {
    struct edit_request *edit = (struct edit_request *)request;
    struct client_world *world = request->owner;
    free(edit->copies);
    edit->copies = NULL;
    world_snapshot_release(world->map.base.type, &edit->made);
    end_request(request);
    if (&edit->base == world->stalled) {
        world->stalled = NULL;
        dispatcher_release(world_dispatcher(world), &world->held);
    }
}

static void take_edit(struct client_request *request) {
    struct client_world *world = request->owner;
    if (world && ((struct edit_request *)request)->is_refused)
        world->refusals--;
}

// ---- Making edits

static bool check_type(const struct client_world *world, const struct client_world_type *type,
                       struct problem *problem) {
    return (world && world->map.base.type == type) ||
           FAIL(problem, PROBLEM_INVALID, "world: it must be a %s world", type->name);
}

// The caller frees `*copies`, also after a failure.
static bool copy_edits(const struct edit_form *form, const void *edits, size_t count, void **copies,
                       struct problem *problem) {
    const struct client_world_type *type = form->type;
    if (!check_list(edits, count, "edits", problem))
        return false;
    if (count && !(*copies = calloc(count, type->edit_size)))
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < count; i++) {
        if (!form->copy(edits, i, (char *)*copies + i * type->edit_size, problem)) {
            problem_locate(problem, "edits[%zu]", i);
            return false;
        }
    }
    return true;
}

static void pack_edits(const struct client_world_type *type, struct edit_request *edit) {
    struct packer *body = record_key(request_record(&edit->base.request), "edits");
    pack_array(body, edit->count);
    for (size_t i = 0; i < edit->count; i++)
        type->pack_edit(body, (char *)edit->copies + i * type->edit_size);
}

// Makes the content of an edit that has some to apply to.
static bool apply(const struct client_world_type *type, struct edit_request *edit, int64_t *budget,
                  struct problem *problem) {
    edit->made.content =
        type->apply(edit->base.asked_on.content, edit->copies, edit->count, budget, problem);
    free(edit->copies);
    edit->copies = NULL;
    return edit->made.content != NULL;
}

// Until the world is loaded, the next version is only a number.
static bool make_edit(struct client_world *world, struct edit_request *edit,
                      const struct edit_form *form, const void *edits, struct problem *problem) {
    const struct client_world_type *type = form->type;
    if (!check_type(world, type, problem) ||
        !copy_edits(form, edits, edit->count, &edit->copies, problem))
        return false;
    pack_edits(type, edit);
    if (world->current.content && !apply(type, edit, &(int64_t){0}, problem))
        return false;
    edit->base.request.result.version = edit->made.version = world->current.version + 1;
    world_snapshot_set(type, &world->current, edit->made);
    return true;
}

wend_ticket client_world_edit(struct client_world *world, const struct edit_form *form,
                              const void *edits, size_t count, uint64_t tag) {
    static const struct request_ops OPS = {.role = REQUEST_EDIT,
                                           .send = send_edit,
                                           .receive = receive_edit,
                                           .give_up = give_up_edit,
                                           .ended = end_edit,
                                           .taken = take_edit};
    struct edit_request *edit = (struct edit_request *)request_new(
        world->set->requests, sizeof *edit, &OPS, WEND_WORLD_EDIT, form->type->edit_op, tag);
    if (!edit)
        return 0;
    struct problem problem;
    edit->count = count;
    if (admit(world, &edit->base)) {
        if (make_edit(world, edit, form, edits, &problem))
            dispatcher_enqueue(world_dispatcher(world), &edit->base.request.rpc);
        else
            roll_back_for(world, edit, &problem);
    }
    return edit->base.request.result.ticket;
}

bool client_world_edit_offline(struct client_world *world, const struct edit_form *form,
                               const void *edits, size_t count, struct problem *problem) {
    const struct client_world_type *type = form->type;
    void *copies = NULL, *content = NULL;
    if (check_type(world, type, problem) &&
        (!world->set || FAIL(problem, PROBLEM_INVALID, "world: it is not offline")) &&
        copy_edits(form, edits, count, &copies, problem))
        content = type->apply(world->current.content, copies, count, &(int64_t){0}, problem);
    free(copies);
    if (!content)
        return false;
    world_snapshot_release(type, &world->current);
    world->current = (struct world_snapshot){world->current.version + 1, content};
    return true;
}

void client_world_bind_next(struct client_world *world) {
    const struct client_world_type *type = world->map.base.type;
    struct world_request *request = world->unbound;
    struct edit_request *edit = request && is_edit(request) ? (struct edit_request *)request : NULL;
    struct problem problem;
    if (request) {
        assert(request->asked_on.version == world->binding.version);
        world->unbound = next_open(world, request);
        world_snapshot_set(type, &request->asked_on, world->binding);
    }
    if (edit && apply(type, edit, &world_dispatcher(world)->budget, &problem))
        world_snapshot_set(type, &world->binding, edit->made);
    else if (edit)
        roll_back_for(world, edit, &problem);
    if (!world->unbound) {
        world_snapshot_set(type, &world->current, world->binding);
        world_snapshot_release(type, &world->binding);
    }
}

// ---- Its life

void client_world_init(struct client_world *world, const struct client_world_type *type,
                       struct wend_world *handle) {
    *world = (struct client_world){.handle = handle, .map.base.type = type};
    list_init(&world->open);
    list_init(&world->held);
    list_init(&world->others);
}

void client_world_load(struct client_world *world, struct world_snapshot snapshot) {
    assert(snapshot.content && !world->current.content && !world->set);
    world->current = snapshot;
}

void *client_world_content(const struct client_world *world, const struct client_world_type *type,
                           struct problem *problem) {
    if (!check_type(world, type, problem))
        return NULL;
    if (!world->current.content)
        problem_set(problem, PROBLEM_UNKNOWN_WORLD, "world: it has no local copy: %s",
                    has_failed(&world->failure) ? world->failure.error.message
                                                : "wait for the result of opening it");
    return world->current.content;
}

// ---- The set

void world_set_init(struct world_set *set, struct request_table *requests,
                    struct upload_set *uploads, struct map_cache *maps, bool download_maps) {
    *set = (struct world_set){
        .requests = requests, .uploads = uploads, .maps = maps, .download_maps = download_maps};
    replica_set_init(&set->replicas, requests->dispatcher);
    list_init(&set->all);
}

static struct client_world *world_in_set(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct client_world, in_set) : NULL;
}

struct client_world *world_set_first(const struct world_set *set) {
    return world_in_set(list_first(&set->all));
}

struct client_world *world_set_next(const struct client_world *world) {
    return world_in_set(list_after(&world->set->all, &world->in_set));
}

#ifndef NDEBUG
// The open edits lead from the confirmed version to the current one, and no query lies beyond them.
static void validate_open_requests(const struct client_world *world) {
    uint64_t version = world->confirmed.version, asked_on = 0;
    bool is_bound = true, has_stalled = false;
    for (const struct world_request *each = first_open(world); each;
         each = next_open(world, each)) {
        is_bound &= each != world->unbound;
        has_stalled |= each == world->stalled;
        assert(each->request.owner == world && !each->request.has_ended);
        assert(is_bound == (each->asked_on.content != NULL));
        assert(each->asked_on.version >= asked_on && each->asked_on.version <= version);
        asked_on = each->asked_on.version;
        if (rpc_id(&each->request.rpc))
            assert(client_world_is_ready(world) &&
                   asked_on + is_edit(each) <= world->replica.version);
        if (is_edit(each))
            assert(asked_on == version);
        version += is_edit(each);
    }
    assert(version == world->current.version && has_stalled == (world->stalled != NULL));
}

static void validate_world(const struct client_world *world) {
    if (has_failed(&world->failure)) {
        assert(list_is_empty(&world->open) && world->replica.state == REPLICA_ABSENT);
        return;
    }
    validate_open_requests(world);
    const struct rpc *setup = &world->setup;
    bool is_setting_up =
        list_is_linked(&setup->in_queue) || setup->in_delayed.place || rpc_id(setup);
    assert(client_world_is_ready(world) != is_setting_up);
    assert(edit_log_end(&world->replay.log) == world->confirmed.version);
    if (!client_world_is_ready(world))
        return;
    assert(!world->opening && !world->unbound && (world->stalled || list_is_empty(&world->held)));
    assert(world->replica.version >= world->confirmed.version);
    assert(world->replica.version <= world->current.version);
}

void world_set_validate(const struct world_set *set) {
    size_t count = 0, replay_count = 0;
    for (const struct client_world *world = world_set_first(set); world;
         world = world_set_next(world)) {
        validate_world(world);
        count++;
        replay_count += world->replay.replica.state != REPLICA_ABSENT;
    }
    assert(count == set->count && replay_count == set->replicas.replay_count);
}
#endif
