#include "service/ops/request.h"

#include <inttypes.h>

#include "service/ops/answer.h"
#include "service/ops/draft.h"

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

bool request_read(struct frame_reader *reader, struct message *message, struct request *request,
                  struct problem *problem) {
    struct problem lesser;
    bool well_formed = frame_next(reader, message, problem);
    *request = (struct request){
        .bytes = message->bytes, .size = message->size, .deadline_ms = NO_DEADLINE};
    if (message->outline.type != MSGPACK_OBJECT_MAP)
        return well_formed &&
               refuse_value(&message->outline, "a request: a map with 'id' and 'op'", problem);
    struct fields fields = fields_open(&message->outline, well_formed ? problem : &lesser);
    if (!read_id_and_op(&fields, request) || !well_formed || !read_subject(&fields, request) ||
        !read_scheduling(&fields, request))
        return false;
    request->unread = fields.unread;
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
    draft_free(request->draft);
}

static struct record open_reply(struct desk *desk, const struct request *request) {
    struct record reply = pack_record(desk->replies);
    if (request->has_id)
        pack_unsigned(record_key(reply, "id"), request->id);
    else
        pack_nil(record_key(reply, "id"));
    return reply;
}

// `snapshot` is the one that the request was answered on, or NULL.
static void close_reply(struct desk *desk, const struct request *request, struct record reply,
                        const struct snapshot *snapshot, enum status status, int stage) {
    pack_text(record_key(reply, "status"), STATUS_NAMES[status]);
    if (snapshot && request->world.ptr)
        pack_unsigned(record_key(reply, "version"), snapshot->version);
    size_t row = request->op ? (size_t)(request->op - OPS) + 1 : UNKNOWN_OP_ROW;
    counter_add(&desk->tally->replies[row][status][stage], 1);
}

static enum request_state refuse(struct desk *desk, const struct request *request,
                                 const struct snapshot *snapshot, const struct problem *problem) {
    bool is_busy = problem->code == PROBLEM_BUSY;
    struct record reply = open_reply(desk, request);
    if (is_busy)
        pack_int(record_key(reply, "retry_after_ms"), LIMIT_RETRY_MS);
    else
        pack_text(record_key(reply, "code"), PROBLEM_CODE_NAMES[problem->code]);
    pack_text(record_key(reply, "message"), problem->message);
    close_reply(desk, request, reply, snapshot, is_busy ? STATUS_BUSY : STATUS_ERROR, NO_STAGE);
    return REQUEST_ANSWERED;
}

void request_refuse(struct desk *desk, const struct request *request,
                    const struct problem *problem) {
    refuse(desk, request, NULL, problem);
}

void request_end(struct desk *desk, const struct request *request, enum status status,
                 int64_t retry_after_ms) {
    struct record reply = open_reply(desk, request);
    if (status == STATUS_BUSY)
        pack_int(record_key(reply, "retry_after_ms"), retry_after_ms);
    close_reply(desk, request, reply, NULL, status, NO_STAGE);
}

// Runs the op. Unless the call then waits or searches, the request has been answered.
static enum request_state run_op(struct desk *desk, const struct request *request,
                                 const msgpack_object *value, struct call *call) {
    struct problem problem;
    *call = (struct call){.op = request->op,
                          .session = desk->session,
                          .workspace = desk->workspace,
                          .fields = fields_open(value, &problem),
                          .map = request->map,
                          .world = request->world,
                          .snapshot = request->snapshot,
                          .draft = request->draft,
                          .reply = open_reply(desk, request),
                          .problem = &problem};
    call->fields.unread = request->unread;
    bool done = call->draft ? draft_continue(call) : request->op->run(call);
    call->problem = call->fields.problem = NULL;
    if (done && !call->waits && !call->searches) {
        close_reply(desk, request, call->reply, call->snapshot, STATUS_OK, NO_STAGE);
        return REQUEST_ANSWERED;
    }
    desk->replies->count = call->reply.start;
    if (!done)
        return refuse(desk, request, request->snapshot, &problem);
    return call->waits ? REQUEST_WAITING : REQUEST_SEARCHING;
}

static enum request_state unpack_and_run(struct desk *desk, struct request *request) {
    struct problem problem;
    msgpack_object value = {.type = MSGPACK_OBJECT_MAP}; // a draft needs no fields
    struct call call;
    enum request_state state;
    if (request->draft ||
        message_unpack(request->bytes, request->size, desk->workspace->zone, &value, &problem)) {
        state = run_op(desk, request, &value, &call);
        request->draft = call.draft;
    } else {
        state = refuse(desk, request, NULL, &problem);
    }
    if (state != REQUEST_SEARCHING)
        workspace_clear(desk->workspace);
    return state;
}

bool request_answer_at_once(struct desk *desk, const struct request *request,
                            const struct message *message, uint64_t *cancelled_id) {
    struct call call;
    run_op(desk, request, &message->outline, &call);
    *cancelled_id = call.cancelled_id;
    return call.cancels;
}

enum request_state request_start(struct desk *desk, struct request *request, int64_t budget) {
    enum request_state state = unpack_and_run(desk, request);
    return state == REQUEST_SEARCHING ? request_resume(desk, request, budget) : state;
}

enum request_state request_resume(struct desk *desk, const struct request *request,
                                  int64_t budget) {
    const struct answer *answer = solver_run(desk->workspace->solver, budget);
    if (!answer)
        return REQUEST_SEARCHING;
    if (answer->outcome == OUTCOME_ERROR) {
        refuse(desk, request, request->snapshot, &answer->problem);
    } else {
        struct record reply = open_reply(desk, request);
        struct verdict verdict = pack_answer(reply, &desk->workspace->query, answer);
        close_reply(desk, request, reply, request->snapshot, verdict.status, verdict.stage);
    }
    workspace_clear(desk->workspace);
    return REQUEST_ANSWERED;
}

void desk_clear(struct desk *desk) {
    snapshot_release(desk->last_map);
    desk->last_map = NULL;
}

static bool bind_map(struct desk *desk, struct request *request, struct problem *problem) {
    const struct world_kind *kind = request->op->world_kind;
    if (!desk->last_map || desk->last_map->kind != kind ||
        !string_equal(desk->last_map_name, request->map)) {
        desk_clear(desk);
        struct served_map *map = session_map(desk->session, request->map, problem);
        void *state = map ? map_state(map, request->map, kind, problem) : NULL;
        desk->last_map = state ? snapshot_new(kind, state, map, 0, problem) : NULL;
        desk->last_map_name = request->map;
        served_map_release(map);
        if (!desk->last_map)
            return false;
    }
    request->snapshot = snapshot_retain(desk->last_map);
    return true;
}

static bool bind_world(struct desk *desk, struct request *request, struct problem *problem) {
    struct snapshot **world = session_world(desk->session, request->world, problem);
    if (!world)
        return false;
    const struct snapshot *snapshot = request->snapshot = snapshot_retain(*world);
    const struct world_kind *kind = request->op->world_kind;
    if (kind && kind != snapshot->kind)
        return FAIL(problem, PROBLEM_INVALID, "%s needs a %s world, and '%.*s' is a %s world",
                    request->op->name, kind->name, STRING_ARGUMENTS(request->world),
                    snapshot->kind->name);
    return !request->has_version || request->version == snapshot->version ||
           FAIL(problem, PROBLEM_VERSION_MISMATCH,
                "the world '%.*s' is at version %" PRIu64 ", not %" PRIu64,
                STRING_ARGUMENTS(request->world), snapshot->version, request->version);
}

static bool bind_subject(struct desk *desk, struct request *request, struct problem *problem) {
    enum subject subject = request->op->subject;
    if (subject == SUBJECT_MAP_NAME)
        desk_clear(desk); // the name may be about to mean another map
    if (subject != SUBJECT_WORLD && subject != SUBJECT_MAP_OR_WORLD)
        return true;
    return request->world.ptr ? bind_world(desk, request, problem)
                              : bind_map(desk, request, problem);
}

enum request_state request_take_turn(struct desk *desk, struct request *request) {
    struct problem problem;
    enum request_state state = REQUEST_WAITING;
    if (!session_holds(desk->session, request->world, request->map)) {
        if (!bind_subject(desk, request, &problem))
            return refuse(desk, request, request->snapshot, &problem);
        if (request->op->kind == OP_QUERY)
            return REQUEST_BOUND;
        state = unpack_and_run(desk, request);
        snapshot_release(request->snapshot);
        request->snapshot = NULL;
    }
    if (state == REQUEST_WAITING &&
        !session_hold(desk->session, request->world, request->map, &problem))
        return refuse(desk, request, NULL, &problem);
    return state;
}
