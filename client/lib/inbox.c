#include "client/lib/inbox.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "common/wire/frame.h"
#include "common/wire/protocol.h"

enum {
    MAX_REPLY_VALUES = 1 << 23, // room for the longest route with all of its obstacles
    MAX_RETRY_MS = 60000,
    MAX_LOST_COPIES = 8,
};

_Static_assert((int)WEND_BUSY == STATUS_BUSY && (int)WEND_ERROR == STATUS_ERROR,
               "the statuses run in step");

static void finish_chore(struct client_request *chore, const struct failure *failure) {
    if (chore->world)
        chore->world->chore = NULL;
    if (chore->world && failure)
        world_fail(chore->world, failure);
    if (chore->upload)
        upload_finish(chore->upload, failure);
    client_tend_soon(chore->client);
    chore_free(chore);
}

void inbox_refuse(struct client_request *request, const struct failure *failure) {
    if (request->role == ROLE_CHORE)
        finish_chore(request, failure);
    else if (request->role == ROLE_EDIT)
        edit_roll_back(request, failure);
    else
        request_fail(request, failure);
}

static struct failure read_failure(struct fields *reply, enum wend_status status) {
    msgpack_object_str code = {0, ""}, message = {0, ""};
    field_string(reply, "code", OPTIONAL, &code);
    field_string(reply, "message", OPTIONAL, &message);
    struct failure failure =
        failure_new(status, status == WEND_ERROR ? WEND_CODE_OTHER : WEND_CODE_NONE, "%.*s",
                    (int)MIN(message.size, sizeof failure.error.message), message.ptr);
    for (int i = 0; i < PROBLEM_CODE_COUNT; i++)
        if (string_is(code, PROBLEM_CODE_NAMES[i]))
            failure.error.code = public_code(i);
    if (status == WEND_EXPIRED && !message.size)
        return failure_new(status, WEND_CODE_NONE, "its deadline passed at the service");
    return failure;
}

static void retry_later(struct client_request *request, uint64_t wait_ms) {
    struct wend_client *client = request->client;
    int64_t retry_at = client->now + client_jitter(client, (int64_t)wait_ms * NS_PER_MS);
    if (request->role == ROLE_QUERY &&
        (client->options.never_retry || retry_at >= request->expires_at)) {
        struct failure busy = failure_new(WEND_BUSY, WEND_CODE_NONE,
                                          "the service is busy for another %d ms", (int)wait_ms);
        request_fail(request, &busy);
        return;
    }
    outbox_back_off(client, retry_at);
    request->result.reply = NULL;
    request->result.reply_size = 0;
    if (request->role == ROLE_EDIT)
        edit_resend(request);
    else
        request_move(request,
                     request->role == ROLE_CHORE ? &client->ledger.urgent : &client->ledger.parked);
}

static void take_busy(struct client_request *request, struct fields *reply) {
    uint64_t wait_ms = 1;
    field_unsigned(reply, "retry_after_ms", OPTIONAL, &wait_ms);
    retry_later(request, CLAMP(wait_ms, 1, MAX_RETRY_MS));
}

// The service didn't make the copy that the query was sent to, which may be a passing trouble.
static void take_lost_copy(struct client_request *query) {
    if (++query->lost_copies < MAX_LOST_COPIES) {
        retry_later(query, 1U << query->lost_copies);
        return;
    }
    struct failure failure =
        failure_new(WEND_BUSY, WEND_CODE_NONE,
                    "the service could not rebuild the version that it was asked on");
    request_fail(query, &failure);
}

static void take_refusal(struct client_request *request, struct fields *reply,
                         enum wend_status status) {
    struct failure failure = read_failure(reply, status);
    enum wend_code code = failure.error.code;
    if (request->role != ROLE_CHORE && code == WEND_CODE_VERSION_MISMATCH &&
        follows_open_edit(request))
        return; // that edit was busy or refused, and its own reply will settle this request too
    if (request->on_copy && code == WEND_CODE_UNKNOWN_WORLD) {
        take_lost_copy(request);
        return;
    }
    if (request->role == ROLE_CHORE && request->world && code == WEND_CODE_VERSION_MISMATCH)
        failure = failure_new(WEND_ERROR, WEND_CODE_MAP_CHANGED,
                              "the map '%s' has changed since the world was opened",
                              request->world->map ? request->world->map : "");
    inbox_refuse(request, &failure);
}

static void take_answer(struct client_request *request, struct fields *reply,
                        enum wend_status status) {
    request->result.status = status;
    if (request->read && !request->read(request, reply)) {
        struct failure failure =
            failure_new(WEND_ERROR, WEND_CODE_OTHER, "can't use the service's reply to %s: %s",
                        request->op, reply->problem->message);
        inbox_refuse(request, &failure);
    } else if (request->role == ROLE_CHORE) {
        finish_chore(request, NULL);
    } else if (request->role == ROLE_EDIT) {
        edit_confirm(request, NULL);
    } else {
        request_end(request);
    }
}

static bool keep_reply(struct client_request *request, const struct message *message,
                       struct problem *problem) {
    void *copy = request_alloc(request, message->size, 1, problem);
    if (copy) {
        request->result.reply = memcpy(copy, message->bytes, message->size);
        request->result.reply_size = message->size;
    }
    return copy != NULL;
}

static bool take_reply(struct wend_client *client, const struct message *message,
                       struct problem *problem) {
    msgpack_object value;
    msgpack_zone_clear(&client->zone);
    if (!message_unpack(message->bytes, message->size, &client->zone, &value, problem))
        return false;
    struct fields reply = fields_open(&value, problem);
    uint64_t id = 0;
    int status = 0;
    field_unsigned(&reply, "id", REQUIRED, &id);
    field_choice(&reply, "status", REQUIRED, STATUS_NAMES, STATUS_COUNT, &status);
    if (reply.failed)
        return false;
    outbox_count_reply(client, status == STATUS_BUSY);
    if (!client_is_connected(client))
        return session_read_greeting(client, &reply);

    struct client_request *request = ledger_find_id(&client->ledger, id);
    if (!request)
        return true; // it was cancelled, or was only an order
    if (client->options.keep_replies && !keep_reply(request, message, problem))
        return false;
    request_move(request, &client->ledger.sent); // no longer awaited, so there is nothing to cancel
    if (status == STATUS_BUSY)
        take_busy(request, &reply);
    else if (status < STATUS_BUSY)
        take_answer(request, &reply, status);
    else
        take_refusal(request, &reply, status);
    return true;
}

bool inbox_read(struct wend_client *client, const void *bytes, size_t size,
                struct problem *problem) {
    if (size == 0)
        return true; // the service asks whether we live
    bool readable = true;
    struct frame_reader frame = frame_open(bytes, size, MAX_REPLY_VALUES);
    while (readable && frame.left) {
        struct message message;
        readable = frame_next(&frame, &message, problem) && take_reply(client, &message, problem);
    }
    msgpack_zone_clear(&client->zone);
    if (client->outbox.resume_at > client->now) // the retries go first, once the pause is over
        ledger_unpark(&client->ledger);
    return readable;
}
