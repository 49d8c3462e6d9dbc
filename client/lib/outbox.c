#include "client/lib/outbox.h"

#include <inttypes.h>

#include "client/lib/client.h"

enum {
    ENVELOPE_BYTES = 96,        // at most, of what goes with a body: id, world, version, deadline
    ORDER_BYTES = 96,           // at most
    KEPT_FRAME_BYTES = 1 << 18, // a larger buffer is freed after use
    LEAST_WINDOW = 16,
    SLOW_LINK_NS_PER_BYTE = 1000,
};

// A query that is sent again may find that its world has moved on. Then the version that it was
// asked on is rebuilt as a world of its own, which lasts for a run of such queries.
struct copy {
    const struct wend_world *world; // NULL if there is none
    uint64_t version;
    char name[24];
};

void outbox_reset(struct wend_client *client) {
    ARRAY_FREE(&client->outbox.frame);
    client->outbox =
        (struct outbox){.max_frame_bytes = SIZE_MAX, .window = client->options.max_in_flight};
}

static void count_sent(struct wend_client *client, size_t size) {
    struct outbox *outbox = &client->outbox;
    int64_t delivered_at = client->now + (int64_t)size * SLOW_LINK_NS_PER_BYTE;
    outbox->delivered_at = MAX(outbox->delivered_at, delivered_at);
    outbox->has_sent = true;
}

bool outbox_send(struct wend_client *client) {
    struct packer *frame = &client->outbox.frame;
    if (frame->count && !frame->failed) {
        frame->failed = !link_send(&client->link, frame->items, frame->count);
        count_sent(client, frame->count);
    }
    frame->count = 0;
    if (frame->capacity > KEPT_FRAME_BYTES)
        ARRAY_FREE(frame);
    return !frame->failed;
}

// Counts one more request of at most `size` bytes, in a new frame if this one has no room for it.
static struct record make_room(struct wend_client *client, size_t size) {
    struct packer *frame = &client->outbox.frame;
    if (frame->count + size > client->outbox.max_frame_bytes)
        outbox_send(client);
    sequence_add(frame->count ? (struct sequence){frame, 0} : pack_sequence(frame), 1);
    client->outbox.in_flight++;
    return (struct record){frame, frame->count};
}

struct record outbox_order(struct wend_client *client, const char *op) {
    struct record order = pack_record(make_room(client, ORDER_BYTES).packer);
    pack_unsigned(record_key(order, "id"), ++client->last_id);
    pack_text(record_key(order, "op"), op);
    return order;
}

static struct record add_body(struct wend_client *client, const struct packer *body) {
    struct record record = make_room(client, body->count + ENVELOPE_BYTES);
    pack_raw(record.packer, body->items, body->count);
    pack_unsigned(record_key(record, "id"), ++client->last_id);
    return record;
}

// The service would end the connection for a frame over its limit.
static bool check_body(const struct outbox *outbox, const struct packer *body,
                       struct problem *problem) {
    if (body->failed)
        return FAIL_NO_MEMORY(problem);
    return body->count + ENVELOPE_BYTES <= outbox->max_frame_bytes ||
           FAIL(problem, PROBLEM_TOO_LARGE,
                "the request takes %zu bytes, and the service's max_frame_bytes is %zu",
                body->count + ENVELOPE_BYTES, outbox->max_frame_bytes);
}

static void drop_copy(struct wend_client *client, struct copy *copy) {
    if (copy->world)
        chore_drop(client, "world.drop", "world", copy->name);
    copy->world = NULL;
}

static bool make_copy(const struct client_request *query, struct copy *copy,
                      struct problem *problem) {
    struct wend_client *client = query->client;
    if (copy->world == query->world && copy->version == query->asked_on.number)
        return true;
    drop_copy(client, copy);
    struct packer body = {0};
    struct record create = pack_record(&body);
    pack_text(record_key(create, "op"), "world.create");
    world_describe(query->world, query->asked_on, create);
    if (check_body(&client->outbox, &body, problem)) {
        *copy = (struct copy){.world = query->world, .version = query->asked_on.number};
        snprintf(copy->name, sizeof copy->name, "c%" PRIu64, ++client->name_count);
        pack_text(record_key(add_body(client, &body), "world"), copy->name);
    }
    ARRAY_FREE(&body);
    return copy->world != NULL;
}

static void add_envelope(struct client_request *request, const struct copy *copy,
                         struct record record) {
    struct wend_world *world = request->world;
    if (world)
        pack_text(record_key(record, "world"), request->on_copy ? copy->name : world->name);
    if (world && request->role != ROLE_CHORE)
        pack_unsigned(record_key(record, "version"), request->asked_on.number);
    if (world && request->role == ROLE_EDIT)
        world->sent_version = request->made.number;
    if (request->has_deadline) {
        int64_t left = request->expires_at - request->client->now;
        pack_int(record_key(record, "deadline_ms"), MAX((left + NS_PER_MS - 1) / NS_PER_MS, 1));
    }
}

static bool await_reply(struct client_request *request, uint64_t id, struct problem *problem) {
    struct ledger *ledger = &request->client->ledger;
    request_move(request, &ledger->sent);
    return hash_table_add(&ledger->by_id, &request->by_id, id) || FAIL_NO_MEMORY(problem);
}

// It is a frame of its own, after the requests so far.
static bool send_upload(struct client_request *chore, struct problem *problem) {
    struct wend_client *client = chore->client;
    struct parcel *put = chore->upload->put;
    if (!check_body(&client->outbox, &put->frame, problem) ||
        !await_reply(chore, chore->upload->put_id, problem))
        return false;
    client->outbox.frame.failed = !outbox_send(client) || !link_send_parcel(&client->link, put);
    client->outbox.in_flight++;
    count_sent(client, put->frame.count);
    return true;
}

static bool add_request(struct client_request *request, struct copy *copy,
                        struct problem *problem) {
    struct wend_client *client = request->client;
    if (request->role == ROLE_CHORE && request->upload)
        return send_upload(request, problem);
    request->on_copy = request->role == ROLE_QUERY && request->world &&
                       request->asked_on.number != request->world->sent_version;
    if (!check_body(&client->outbox, &request->body, problem) ||
        (request->on_copy && !make_copy(request, copy, problem)) ||
        !await_reply(request, client->last_id + 1, problem))
        return false;
    add_envelope(request, copy, add_body(client, &request->body));
    return true;
}

static bool must_wait(const struct client_request *request) {
    if (request->role == ROLE_CHORE)
        return false;
    return (request->world && !world_is_ready(request->world)) ||
           (request->upload && !request->upload->on_service);
}

static struct client_request *next_request(const struct wend_client *client) {
    const struct ledger *ledger = &client->ledger;
    if (client->outbox.in_flight >= client->outbox.window)
        return NULL;
    return TAILQ_FIRST(TAILQ_EMPTY(&ledger->urgent) ? &ledger->unsent : &ledger->urgent);
}

void outbox_fill(struct wend_client *client) {
    if (client->now < client->outbox.resume_at)
        return;
    struct copy copy = {0};
    for (;;) {
        if (!next_request(client))
            drop_copy(client, &copy); // which makes one more request
        struct client_request *request = next_request(client);
        if (!request)
            return;
        struct problem problem;
        if (must_wait(request)) {
            request_move(request, &client->ledger.parked);
        } else if (!add_request(request, &copy, &problem)) {
            struct failure failure = failure_of(&problem);
            inbox_refuse(request, &failure);
        }
    }
}

int64_t outbox_due(const struct wend_client *client) {
    if (client->outbox.frame.count)
        return 0;
    return next_request(client) ? client->outbox.resume_at : NEVER;
}

void outbox_back_off(struct wend_client *client, int64_t time) {
    struct outbox *outbox = &client->outbox;
    if (client->now < outbox->resume_at)
        return; // one burst of refusals counts once, and keeps its jitter
    outbox->resume_at = time;
    outbox->window = MIN(outbox->window, MAX(outbox->window / 2, LEAST_WINDOW));
}

void outbox_count_reply(struct wend_client *client, bool was_busy) {
    struct outbox *outbox = &client->outbox;
    if (outbox->in_flight)
        outbox->in_flight--;
    if (!outbox->in_flight)
        outbox->delivered_at = 0;
    if (!was_busy && outbox->window < client->options.max_in_flight)
        outbox->window++;
}
