#include "service/ops/request.h"

#include <assert.h>
#include <inttypes.h>

#include "service/ops/answer.h"

// The `retry_after_ms` of a request that found a shared limit filled by others.
enum { LIMIT_RETRY_MS = 250 };

static const struct op *find_op(msgpack_object_str name) {
    for (const struct op *op = OPS; op->name; op++)
        if (string_is(name, op->name))
            return op;
    return NULL;
}

static bool read_id_and_op(struct fields *fields, struct request *request) {
    msgpack_object_str name;
    request->has_id = field_unsigned(fields, "id", REQUIRED, &request->id);
    if (!field_string(fields, "op", REQUIRED, &name))
        return false;
    request->op = find_op(name);
    return request->op ||
           FAIL(fields->problem, PROBLEM_UNSUPPORTED, "unknown op '%.*s'", STRING_ARGUMENTS(name));
}

static bool read_subject(struct fields *fields, struct request *request) {
    enum subject subject = request->op->subject;
    if (subject == SUBJECT_NONE)
        return true;
    if (subject == SUBJECT_MAP_NAME)
        return field_string(fields, "map", REQUIRED, &request->map);
    field_string(fields, "world", subject == SUBJECT_MAP_OR_WORLD ? OPTIONAL : REQUIRED,
                 &request->world);
    if (subject != SUBJECT_WORLD)
        field_string(fields, "map", OPTIONAL, &request->map);
    if (subject != SUBJECT_NEW_WORLD)
        request->has_version = field_unsigned(fields, "version", OPTIONAL, &request->version);
    if (fields->failed || subject != SUBJECT_MAP_OR_WORLD)
        return !fields->failed;
    if (!request->map.ptr == !request->world.ptr)
        return FAIL(fields->problem, PROBLEM_INVALID, "%s takes either 'map' or 'world'",
                    request->op->name);
    return !request->has_version || request->world.ptr ||
           FAIL(fields->problem, PROBLEM_INVALID, "'version' goes with 'world', not with 'map'");
}

static bool read_scheduling(struct fields *fields, struct request *request) {
    int priority = PRIORITY_NORMAL;
    if (request->op->kind == OP_QUERY) {
        field_int(fields, "deadline_ms", OPTIONAL, 0, INT64_MAX, &request->deadline_ms);
        field_choice(fields, "priority", OPTIONAL, PRIORITY_NAMES, PRIORITY_COUNT, &priority);
        request->has_key = field_unsigned(fields, "key", OPTIONAL, &request->key);
    }
    request->priority = priority;
    return !fields->failed;
}

bool request_read(const struct message *message, bool is_well_formed, struct request *request,
                  struct problem *problem) {
    struct problem lesser;
    *request = (struct request){
        .bytes = message->bytes, .size = message->size, .deadline_ms = NO_DEADLINE};
    if (message->shallow.type != MSGPACK_OBJECT_MAP)
        return is_well_formed &&
               refuse_value(&message->shallow, "a request: a map with 'id' and 'op'", problem);
    struct fields fields = fields_open(&message->shallow, is_well_formed ? problem : &lesser);
    if (!read_id_and_op(&fields, request) || !is_well_formed || !read_subject(&fields, request) ||
        !read_scheduling(&fields, request))
        return false;
    request->unread = fields.unread;
    for (int i = 0; i < MAX_LIST_FIELDS && request->op->lists[i]; i++)
        request->list_spans[i] = message_array_span(message, request->op->lists[i]);
    return true;
}

void request_move(struct request *request, char *room) {
    memcpy(room, request->bytes, request->size);
    if (request->map.ptr)
        request->map.ptr = room + (request->map.ptr - request->bytes);
    if (request->world.ptr)
        request->world.ptr = room + (request->world.ptr - request->bytes);
    request->bytes = room;
}

void request_release(struct request *request) {
    snapshot_release(request->snapshot);
    request->snapshot = NULL;
    if (request->continuation)
        request->continuation->destroy(request->continuation);
    request->continuation = NULL;
}

static struct record open_reply(struct worker_context *context, const struct request *request) {
    struct record reply = pack_record(context->replies);
    if (request->has_id)
        pack_unsigned(record_key(reply, "id"), request->id);
    else
        pack_nil(record_key(reply, "id"));
    return reply;
}

// `snapshot` is the one that the request was answered on, or NULL.
static void close_reply(struct worker_context *context, const struct request *request,
                        struct record reply, const struct snapshot *snapshot, enum status status,
                        int stage) {
    pack_text(record_key(reply, "status"), STATUS_NAMES[status]);
    if (snapshot && request->world.ptr)
        pack_unsigned(record_key(reply, "version"), snapshot->version);
    size_t row = request->op ? (size_t)(request->op - OPS) + 1 : UNKNOWN_OP_ROW;
    counter_add(&context->counters->replies[row][status][stage], 1);
}

static enum request_state refuse(struct worker_context *context, const struct request *request,
                                 const struct snapshot *snapshot, const struct problem *problem) {
    bool is_busy = problem->code == PROBLEM_BUSY;
    struct record reply = open_reply(context, request);
    if (is_busy)
        pack_int(record_key(reply, "retry_after_ms"), LIMIT_RETRY_MS);
    else
        pack_text(record_key(reply, "code"), PROBLEM_CODE_NAMES[problem->code]);
    pack_text(record_key(reply, "message"), problem->message);
    close_reply(context, request, reply, snapshot, is_busy ? STATUS_BUSY : STATUS_ERROR, NO_STAGE);
    return REQUEST_ANSWERED;
}

void request_refuse(struct worker_context *context, const struct request *request,
                    const struct problem *problem) {
    refuse(context, request, NULL, problem);
}

void request_end(struct worker_context *context, const struct request *request, enum status status,
                 int64_t retry_after_ms) {
    struct record reply = open_reply(context, request);
    if (status == STATUS_BUSY)
        pack_int(record_key(reply, "retry_after_ms"), retry_after_ms);
    close_reply(context, request, reply, NULL, status, NO_STAGE);
}

// Runs the op or its continuation.
static enum request_state run_op(struct worker_context *context, const struct request *request,
                                 const msgpack_object *value, int64_t budget, struct call *call) {
    struct problem problem;
    *call = (struct call){.op = request->op,
                          .session = context->session,
                          .workspace = context->workspace,
                          .fields = fields_open(value, &problem),
                          .bytes = request->bytes,
                          .list_spans = request->list_spans,
                          .map = request->map,
                          .world = request->world,
                          .snapshot = request->snapshot,
                          .budget = budget,
                          .reply = open_reply(context, request),
                          .problem = &problem,
                          .continuation = request->continuation};
    call->fields.unread = request->unread;
    bool done = call->continuation ? call->continuation->resume(call) : request->op->run(call);
    assert(call->continuation || !(call->pauses || call->waits));
    call->problem = call->fields.problem = NULL;
    if (done && !call->pauses && !call->waits && !call->searches) {
        close_reply(context, request, call->reply, call->snapshot, STATUS_OK, NO_STAGE);
        return REQUEST_ANSWERED;
    }
    context->replies->count = call->reply.start;
    if (!done)
        return refuse(context, request, request->snapshot, &problem);
    return call->pauses ? REQUEST_PAUSED : call->waits ? REQUEST_WAITING : REQUEST_SEARCHING;
}

static bool unpack(struct workspace *workspace, const struct request *request,
                   msgpack_object *value, struct problem *problem) {
    struct unpacker unpacker = {workspace->zone, MAX_UNPACKED_VALUES, 0};
    if (!message_unpack_except(request->bytes, request->size, request->list_spans,
                               request->op->lists[0] ? MAX_LIST_FIELDS : 0, &unpacker, value,
                               problem)) {
        problem_locate(problem, "a request, but for its edits, zones, rows or passages");
        return false;
    }
    workspace->zone_bytes = unpacker.values * sizeof *value;
    return true;
}

static enum request_state unpack_and_run(struct worker_context *context, struct request *request,
                                         int64_t budget) {
    struct problem problem;
    msgpack_object value = {.type = MSGPACK_OBJECT_MAP};
    struct call call;
    enum request_state state;
    if (request->continuation || unpack(context->workspace, request, &value, &problem)) {
        state = run_op(context, request, &value, budget, &call);
        request->continuation = call.continuation;
    } else {
        state = refuse(context, request, NULL, &problem);
    }
    if (state != REQUEST_SEARCHING)
        workspace_clear(context->workspace);
    return state;
}

bool request_is_watch(const struct request *request, const struct message *message) {
    if (request->op->run != op_map_watch)
        return false;
    struct problem ignored;
    struct fields fields = fields_open(&message->shallow, &ignored);
    fields.unread = request->unread;
    return fields_finish(&fields);
}

bool request_answer_at_once(struct worker_context *context, const struct request *request,
                            const struct message *message, uint64_t *cancelled_id) {
    struct call call;
    assert(request->op->kind == OP_IMMEDIATE);
    run_op(context, request, &message->shallow, 0, &call);
    *cancelled_id = call.cancelled_id;
    return call.cancels;
}

enum request_state request_begin(struct worker_context *context, struct request *request,
                                 int64_t budget) {
    assert(request->op->kind == OP_QUERY && request->snapshot);
    enum request_state state = unpack_and_run(context, request, budget);
    return state == REQUEST_SEARCHING ? request_resume(context, request, budget) : state;
}

enum request_state request_resume(struct worker_context *context, const struct request *request,
                                  int64_t budget) {
    const struct answer *answer = solver_run(context->workspace->solver, budget);
    if (!answer)
        return REQUEST_SEARCHING;
    if (answer->outcome == OUTCOME_ERROR) {
        refuse(context, request, request->snapshot, &answer->problem);
    } else {
        struct record reply = open_reply(context, request);
        struct verdict verdict = pack_answer(reply, &context->workspace->query, answer);
        close_reply(context, request, reply, request->snapshot, verdict.status, verdict.stage);
    }
    workspace_clear(context->workspace);
    return REQUEST_ANSWERED;
}

enum request_state request_pause(struct worker_context *context, const struct request *request) {
    struct problem problem;
    if (workspace_count_memory(context->workspace, &problem))
        return REQUEST_SEARCHING;
    workspace_clear(context->workspace);
    return refuse(context, request, request->snapshot, &problem);
}

void worker_context_clear(struct worker_context *context) {
    snapshot_release(context->last_map);
    context->last_map = NULL;
}

static bool bind_map(struct worker_context *context, struct request *request,
                     struct problem *problem) {
    const struct world_type *type = request->op->world_type;
    if (!context->last_map || context->last_map->type != type ||
        !string_equal(context->last_map_name, request->map)) {
        worker_context_clear(context);
        struct served_map *map = session_map(context->session, request->map, problem);
        void *state = map ? map_state(map, request->map, type, problem) : NULL;
        struct snapshot bare = {
            .type = type, .state = state, .map = map, .garbage = &context->session->garbage};
        context->last_map = state ? snapshot_new(bare, problem) : NULL;
        context->last_map_name = request->map;
        served_map_release(map);
        if (!context->last_map)
            return false;
    }
    request->snapshot = snapshot_retain(context->last_map);
    return true;
}

static bool bind_world(struct worker_context *context, struct request *request,
                       struct problem *problem) {
    struct snapshot **world = session_world(context->session, request->world, problem);
    if (!world)
        return false;
    assert(*world); // a world that is still being made has its name held
    const struct snapshot *snapshot = request->snapshot = snapshot_retain(*world);
    const struct world_type *type = request->op->world_type;
    if (type && type != snapshot->type)
        return FAIL(problem, PROBLEM_INVALID, "%s needs a %s world, and '%.*s' is a %s world",
                    request->op->name, type->name, STRING_ARGUMENTS(request->world),
                    snapshot->type->name);
    return !request->has_version || request->version == snapshot->version ||
           FAIL(problem, PROBLEM_VERSION_MISMATCH,
                "the world '%.*s' is at version %" PRIu64 ", not %" PRIu64,
                STRING_ARGUMENTS(request->world), snapshot->version, request->version);
}

static bool bind_subject(struct worker_context *context, struct request *request,
                         struct problem *problem) {
    enum subject subject = request->op->subject;
    if (subject == SUBJECT_MAP_NAME)
        worker_context_clear(context); // the name may be about to mean another map
    if (subject != SUBJECT_WORLD && subject != SUBJECT_MAP_OR_WORLD)
        return true;
    return request->world.ptr ? bind_world(context, request, problem)
                              : bind_map(context, request, problem);
}

enum request_state request_continue(struct worker_context *context, struct request *request,
                                    int64_t budget) {
    struct problem problem;
    if (!bind_subject(context, request, &problem))
        return refuse(context, request, request->snapshot, &problem);
    if (request->op->kind == OP_QUERY)
        return REQUEST_BOUND;
    enum request_state state = unpack_and_run(context, request, budget);
    snapshot_release(request->snapshot);
    request->snapshot = NULL;
    return state;
}

enum request_state request_run_in_order(struct worker_context *context, struct request *request,
                                        int64_t budget) {
    enum request_state state = session_holds(context->session, request->world, request->map)
                                   ? REQUEST_WAITING
                                   : request_continue(context, request, budget);
    // A world that is being made has its map already.
    bool needs_map = !request->continuation || !request->world.ptr;
    if (state == REQUEST_WAITING || state == REQUEST_PAUSED)
        session_hold(context->session, request->world,
                     needs_map ? request->map : (msgpack_object_str){0});
    return state;
}
