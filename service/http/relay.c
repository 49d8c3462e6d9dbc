#include "service/http/relay.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "common/wire/json.h"
#include "common/wire/sanitizer.h"

#define WORLD "scratch"

// The page tells the replies apart by these.
enum { CREATE_ID = 1, QUERY_ID, DROP_ID };

enum { DEADLINE_MS = 10000, PATIENCE_MS = DEADLINE_MS + 5000, WAKE_MS = 100 };

struct relay {
    void *zmq_context;
    const char *endpoint;
    atomic_bool has_given_up;
    pthread_mutex_t lock; // guards the socket
    void *socket;         // a REQ, which gets all of a batch's replies in one frame
};

struct relayed_replies {
    msgpack_unpacked batch;
    int64_t round_trip_ns;
};

struct relay *relay_new(void *zmq_context, const char *endpoint) {
    struct relay *relay = malloc(sizeof *relay);
    if (relay)
        *relay = (struct relay){zmq_context, endpoint, false, PTHREAD_MUTEX_INITIALIZER, NULL};
    return relay;
}

static void disconnect(struct relay *relay) {
    if (relay->socket)
        zmq_close(relay->socket);
    relay->socket = NULL;
}

void relay_free(struct relay *relay) {
    if (!relay)
        return;
    disconnect(relay);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}

void relay_give_up(struct relay *relay) {
    if (relay)
        relay->has_given_up = true;
}

static bool connect_once(struct relay *relay) {
    if (relay->socket)
        return true;
    relay->socket = zmq_socket(relay->zmq_context, ZMQ_REQ);
    return relay->socket &&
           zmq_setsockopt(relay->socket, ZMQ_LINGER, &(int){0}, sizeof(int)) == 0 &&
           zmq_setsockopt(relay->socket, ZMQ_RCVTIMEO, &(int){WAKE_MS}, sizeof(int)) == 0 &&
           zmq_connect(relay->socket, relay->endpoint) == 0;
}

static bool receive(struct relay *relay, zmq_msg_t *reply) {
    for (int waited = 0; waited < PATIENCE_MS && !relay->has_given_up; waited += WAKE_MS) {
        if (zmq_msg_recv(reply, relay->socket, 0) >= 0) {
            ANNOTATE_ACQUIRE(zmq_msg_data(reply));
            return true;
        }
    }
    return false;
}

static bool round_trip(struct relay *relay, const struct packer *request, zmq_msg_t *reply,
                       int64_t *elapsed_ns) {
    pthread_mutex_lock(&relay->lock);
    bool answered = connect_once(relay);
    int64_t began = now_ns();
    answered = answered &&
               zmq_send(relay->socket, request->items, request->count, ZMQ_DONTWAIT) >= 0 &&
               receive(relay, reply);
    *elapsed_ns = now_ns() - began;
    if (!answered)
        disconnect(relay);
    pthread_mutex_unlock(&relay->lock);
    return answered;
}

// The batch that makes the world, asks it and drops it. NULL unless `query` is one that may pass.
static json_t *wrap_in_world(json_t *query) {
    const char *op;
    json_t *map, *edits = NULL;
    if (json_unpack(query, "{ss so s?o}", "op", &op, "map", &map, "edits", &edits) != 0 ||
        (strcmp(op, "find") != 0 && strcmp(op, "flee") != 0) || json_object_get(query, "world"))
        return NULL;
    json_t *batch = json_pack("[{si ss ss sO sO*} O {si ss ss}]", "id", CREATE_ID, "op",
                              "world.create", "world", WORLD, "map", map, "edits", edits, query,
                              "id", DROP_ID, "op", "world.drop", "world", WORLD);
    json_object_del(query, "map");
    json_object_del(query, "edits");
    json_object_update_new(
        query, json_pack("{si ss si}", "id", QUERY_ID, "world", WORLD, "deadline_ms", DEADLINE_MS));
    return batch;
}

static void print_replies(FILE *out, const void *subject) {
    const struct relayed_replies *replies = subject;
    fprintf(out, "{\"time_us\": %" PRId64 ", \"replies\": ", replies->round_trip_ns / NS_PER_US);
    print_as_json(out, &replies->batch.data);
    fputs("}\n", out);
}

static bool relay_batch(struct relay *relay, const struct exchange *exchange, json_t *batch) {
    struct packer request = {0};
    struct relayed_replies replies;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    msgpack_unpacked_init(&replies.batch);
    pack_json(&request, batch);
    bool answered = !request.failed &&
                    round_trip(relay, &request, &frame, &replies.round_trip_ns) &&
                    msgpack_unpack_next(&replies.batch, zmq_msg_data(&frame), zmq_msg_size(&frame),
                                        &(size_t){0}) == MSGPACK_UNPACK_SUCCESS;
    bool sent = answered ? respond_printed(exchange, "application/json", print_replies, &replies)
                         : respond_text(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                                        "the service did not answer");
    msgpack_unpacked_destroy(&replies.batch);
    zmq_msg_close(&frame);
    ARRAY_FREE(&request);
    return sent;
}

bool relay_route(struct relay *relay, const struct exchange *exchange) {
    json_error_t error;
    json_t *query = json_loadb(exchange->body, exchange->body_size, JSON_REJECT_DUPLICATES, &error);
    if (!query)
        return respond_text(exchange, MHD_HTTP_BAD_REQUEST, "the body is not JSON: %s", error.text);
    json_t *batch = wrap_in_world(query);
    bool sent = batch ? relay_batch(relay, exchange, batch)
                      : respond_text(exchange, MHD_HTTP_BAD_REQUEST,
                                     "the body must have a map, no world, and the op find or flee");
    json_decref(batch);
    json_decref(query);
    return sent;
}
