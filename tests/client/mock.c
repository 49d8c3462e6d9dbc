#include "tests/client/mock.h"

#include <zmq.h>

#include "common/wire/codecs.h"
#include "common/wire/json.h"
#include "tests/support/scratch.h"

static struct {
    char endpoint[256];
    void *context, *socket;
    struct wend_client *client;
    uint8_t peer[255];
    size_t peer_size;
    json_t *frame;
    size_t next; // in `frame`
    struct packer batch;
} mock;

void mock_listen(void) {
    mock.context = zmq_ctx_new();
    zmq_ctx_set(mock.context, ZMQ_BLOCKY, false);
    mock.socket = zmq_socket(mock.context, ZMQ_ROUTER);
    assert_int_equal(zmq_bind(mock.socket, mock.endpoint), 0);
}

void mock_crash(void) {
    if (mock.socket) {
        zmq_close(mock.socket);
        zmq_ctx_term(mock.context);
    }
    json_decref(mock.frame);
    mock.socket = mock.frame = NULL;
}

struct wend_client *mock_start(const struct wend_options *options) {
    snprintf(mock.endpoint, sizeof mock.endpoint, "ipc://%s", scratch_path("mock.sock"));
    mock_listen();
    struct wend_options own = options ? *options : *SIZED(wend_options, .timeout_ms = 0);
    own.endpoint = mock.endpoint;
    if (!own.silence_ms)
        own.silence_ms = WEND_FOREVER; // so that no ping comes between the expected requests
    mock.client = wend_client_new(&own, NULL);
    assert_non_null(mock.client);
    return mock.client;
}

struct wend_client *mock_connect(const struct wend_options *options) {
    mock_start(options);
    mock_greet();
    return mock.client;
}

int mock_stop(void **state) {
    (void)state;
    wend_client_free(mock.client);
    mock.client = NULL;
    mock_crash();
    return 0;
}

static json_t *parse(const char *text) {
    char *quoted = strdup(text);
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(quoted, 0, NULL);
    free(quoted);
    assert_non_null(value);
    return value;
}

static json_t *unpack(const char *bytes, size_t size) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    assert_int_equal(msgpack_unpack_next(&unpacked, bytes, size, NULL), MSGPACK_UNPACK_SUCCESS);
    char *text;
    FILE *out = open_memstream(&text, &size);
    print_as_json(out, &unpacked.data);
    fclose(out);
    json_t *value = json_loads(text, 0, NULL);
    free(text);
    msgpack_unpacked_destroy(&unpacked);
    return value;
}

static bool receive(void) {
    int peer_size = zmq_recv(mock.socket, mock.peer, sizeof mock.peer, ZMQ_DONTWAIT);
    if (peer_size < 0)
        return false;
    mock.peer_size = (size_t)peer_size;
    char bytes[MOCK_MAX_FRAME_BYTES];
    int size = zmq_recv(mock.socket, bytes, sizeof bytes, 0);
    assert_in_range(size, 1, sizeof bytes);
    json_decref(mock.frame);
    mock.frame = unpack(bytes, (size_t)size);
    mock.next = 0;
    return true;
}

uint64_t mock_expect(const char *fields) {
    RUN_UNTIL(mock.client, mock.next < json_array_size(mock.frame) || receive());
    json_t *request = json_array_get(mock.frame, mock.next++), *expected = parse(fields), *value;
    const char *name;
    json_object_foreach(expected, name, value) {
        json_t *found = json_object_get(request, name);
        if (!json_equal(found ? found : json_null(), value))
            fail_msg("expected %s, not %s", fields, json_dumps(request, JSON_COMPACT));
    }
    json_decref(expected);
    return (uint64_t)json_integer_value(json_object_get(request, "id"));
}

void mock_expect_nothing(void) {
    wend_ticket marker = SUBMIT(mock.client, .kind = WEND_STATS);
    mock_reply(mock_expect("{'op':'stats'}"), MOCK_OK);
    expect_result(mock.client, marker, WEND_OK);
}

size_t mock_frame_size(void) {
    return json_array_size(mock.frame);
}

void mock_send(const void *bytes, size_t size) {
    assert_true(zmq_send(mock.socket, mock.peer, mock.peer_size, ZMQ_SNDMORE) >= 0);
    assert_true(zmq_send(mock.socket, bytes, size, 0) >= 0);
}

// To be finished by send_reply().
static struct record begin_reply(struct packer *packer, uint64_t id, const char *fields) {
    struct record reply = pack_record(packer);
    pack_unsigned(record_key(reply, "id"), id);
    json_t *given = parse(fields), *value;
    const char *name;
    json_object_foreach(given, name, value) {
        pack_json(record_key(reply, name), value);
    }
    json_decref(given);
    return reply;
}

static void send_reply(struct record reply) {
    if (mock.batch.count)
        pack_raw(sequence_add((struct sequence){&mock.batch, 0}, 1), reply.packer->items,
                 reply.packer->count);
    else
        mock_send(reply.packer->items, reply.packer->count);
    ARRAY_FREE(reply.packer);
}

void mock_begin_batch(void) {
    pack_sequence(&mock.batch);
}

void mock_end_batch(void) {
    mock_send(mock.batch.items, mock.batch.count);
    ARRAY_FREE(&mock.batch);
}

void mock_reply(uint64_t id, const char *fields) {
    send_reply(begin_reply(&(struct packer){0}, id, fields));
}

static void answer_hello(void) {
    mock_reply(mock_expect("{'op':'hello'}"),
               "{'status':'ok','protocol':1,'limits':{'max_frame_bytes':4096},"
               "'profiles':{'boat':{'size':2,'costs':{'water':3}}}}");
}

// A client that is in a hurry may give up one attempt, and say hello again.
void mock_greet(void) {
    do {
        answer_hello();
        RUN_UNTIL(mock.client, state_of(mock.client) == WEND_CONNECTED || receive());
    } while (state_of(mock.client) != WEND_CONNECTED);
}

void mock_restart(void) {
    mock_crash();
    mock_listen();
    mock_greet();
}

static const struct tiles *map_tiles(void) {
    static uint8_t cells[8 * 2];
    static struct tiles tiles = {.bounds = {0, 0, 8, 2}, .cells = cells};
    terrain_table_init(&tiles.terrains);
    return &tiles;
}

void mock_reply_created(uint64_t id) {
    struct record reply = begin_reply(&(struct packer){0}, id, MOCK_OK);
    pack_hash(record_key(reply, "hash"), tiles_hash(map_tiles()));
    send_reply(reply);
}

void mock_serve_tiles(bool damaged) {
    struct record info = begin_reply(&(struct packer){0}, mock_expect("{'op':'map.info'}"),
                                     "{'status':'ok','width':8,'height':2,'origin':[0,0]}");
    pack_terrains(record_key(info, "terrains"), &map_tiles()->terrains);
    pack_text(record_key(info, "image"), scratch_print("junk.image", "not an image"));
    send_reply(info);

    uint64_t id = mock_expect("{'op':'map.tiles','first_row':0,'row_count':2}");
    struct record rows = begin_reply(&(struct packer){0}, id, MOCK_OK);
    uint8_t cells[8 * 2] = {damaged ? TERRAIN_ROAD : TERRAIN_OPEN};
    pack_binary(record_key(rows, "tiles"), cells, sizeof cells);
    send_reply(rows);
}

struct wend_world *mock_open_world(void) {
    wend_ticket opening;
    struct wend_world *world = wend_world_open(mock.client, "m", 77, &opening);
    mock_reply_created(mock_expect("{'op':'world.create','world':'w1','map':'m','hash':null}"));
    mock_serve_tiles(false);
    expect_result(mock.client, opening, WEND_OK);
    return world;
}
