#include "client/lib/transport/channel.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "common/wire/codecs.h"
#include "common/wire/frame.h"
#include "common/wire/protocol.h"

enum {
    FIRST_RETRY_MS = 10, // it doubles with each failed attempt
    MAX_RETRY_DOUBLINGS = 5,
    LOOKUP_POLL_MS = 2,
    PINGS_PER_SILENCE = 4,
    CUTS_BEFORE_PROBE = 2,
    CUTS_BEFORE_DENIAL = 5, // a probe that is let be counts as one
    PROBE_MS = 250,         // by then a full service has turned it out
    LEAST_FRAME_BYTES = 256,
    ZONE_BYTES = 4096,
};

// ---- Sending

static void count_sent(struct channel *channel, size_t size) {
    int64_t delivered_at = channel->clock->now + (int64_t)size * SLOW_NETWORK_NS_PER_BYTE;
    channel->delivered_at = MAX(channel->delivered_at, delivered_at);
}

bool channel_send(struct channel *channel, const struct packer *frame) {
    assert(channel_is_connected(channel));
    count_sent(channel, frame->count);
    return !channel_is_inherited(channel) &&
           transport_send(channel->transport, frame->items, frame->count);
}

bool channel_send_shared(struct channel *channel, struct shared_frame *frame) {
    assert(channel_is_connected(channel));
    count_sent(channel, frame->bytes.count);
    return !channel_is_inherited(channel) && transport_send_shared(channel->transport, frame);
}

void channel_flush(struct channel *channel, int64_t patience) {
    if (!channel_is_inherited(channel))
        transport_flush(channel->transport, channel_has_fd(channel) ? 0 : patience);
}

void channel_note_delivered(struct channel *channel) {
    channel->delivered_at = 0;
}

// One of the channel's own requests. `name` may be NULL.
static bool send_own(struct channel *channel, const char *op, const char *name) {
    struct packer frame = {0};
    struct record request = pack_record(sequence_add(pack_sequence(&frame), 1));
    pack_unsigned(record_key(request, "id"), CHANNEL_REQUEST_ID);
    pack_text(record_key(request, "op"), op);
    if (name)
        pack_text(record_key(request, "name"), name);
    bool is_sent = !frame.failed && transport_send(channel->transport, frame.items, frame.count);
    ARRAY_FREE(&frame);
    return is_sent;
}

// Sends `hello` or `ping`. The service is hung unless something comes back.
static void ping(struct channel *channel, const char *op) {
    channel->is_pinging = true;
    channel->pinged_at = polled_time(channel->clock);
    if (!send_own(channel, op, NULL))
        channel_fail(channel, "the connection broke");
}

// ---- Attempts

static void explain(struct channel *channel, const char *cause) {
    snprintf(channel->why, sizeof channel->why, "%s: %.250s",
             transport_endpoint(channel->transport), cause);
    make_printable(channel->why);
}

static bool watch_transport(struct channel *channel, struct problem *problem) {
    return wakeup_watch(&channel->wakeup, channel->transport) ||
           FAIL(problem, PROBLEM_TOO_LARGE, "can't watch a socket: %s", strerror(errno));
}

static bool begin_attempt(struct channel *channel, struct problem *problem) {
    enum progress resolved = transport_resolve(channel->transport, problem);
    if (resolved == PROGRESS_PAUSED) {
        channel->retry_at = channel->clock->now + LOOKUP_POLL_MS * NS_PER_MS;
        return true;
    }
    bool is_probe = channel->cut_handshakes == CUTS_BEFORE_PROBE;
    if (resolved == PROGRESS_FAILED ||
        !transport_open(channel->transport, is_probe ? TRANSPORT_PROBE : TRANSPORT_FRAMES,
                        problem) ||
        !watch_transport(channel, problem))
        return false;
    channel->attempt = is_probe ? ATTEMPT_PROBE : ATTEMPT_FRAMES;
    channel->probe_ends_at = FAR_FUTURE;
    channel->delivered_at = 0;
    channel->is_pinging = true;
    channel->pinged_at = polled_time(channel->clock);
    if (!is_probe)
        ping(channel, "hello");
    return true;
}

static void end_attempt(struct channel *channel, enum wend_state state) {
    if (!channel_is_inherited(channel))
        wakeup_unwatch(&channel->wakeup, channel->transport);
    transport_close(channel->transport);
    channel->attempt = ATTEMPT_NONE;
    channel->state = state;
}

static bool copy_name(struct channel *channel, const char *name, struct problem *problem) {
    return !name || (check_printable_name(name, strlen(name), "name", problem) &&
                     ((channel->name = strdup(name)) || FAIL_NO_MEMORY(problem)));
}

bool channel_init(struct channel *channel, struct transport_context *context,
                  const struct wend_options *options, struct poll_clock *clock,
                  struct problem *problem) {
    channel->is_own = context->is_own;
    channel->clock = clock;
    channel->silence = duration_of(options->silence_ms);
    channel->transport = transport_new(context, options, clock, problem);
    if (!channel->transport || !copy_name(channel, options->name, problem))
        return false;
    explain(channel, "no service has answered yet");
    return begin_attempt(channel, problem);
}

void channel_free(struct channel *channel) {
    wakeup_close(&channel->wakeup);
    transport_free(channel->transport);
    free(channel->name);
    ARRAY_FREE(&channel->greeting.profiles);
}

void channel_close(struct channel *channel) {
    end_attempt(channel, WEND_CLOSED);
    channel->why[0] = '\0';
}

void channel_fail(struct channel *channel, const char *cause) {
    end_attempt(channel, channel->has_connected ? WEND_RECONNECTING : WEND_CONNECTING);
    explain(channel, cause);
    channel->retry_at =
        poll_clock_after(channel->clock, (FIRST_RETRY_MS * NS_PER_MS) << channel->failed_attempts);
    channel->failed_attempts = MIN(channel->failed_attempts + 1, MAX_RETRY_DOUBLINGS);
}

static void fail_unanswered(struct channel *channel, const char *cause) {
    transport_skip_address(channel->transport);
    channel_fail(channel, cause);
}

static void deny(struct channel *channel, const char *cause) {
    channel_fail(channel, cause);
    channel->state = WEND_DENIED;
}

// A service cuts the handshake when it has another key, or expects one. But so does one that is
// dying or full, and a balancer with no service behind it. Those also cut a connection that has not
// shown a key yet, so a TCP probe tells them apart.
static void take_cut_handshake(struct channel *channel) {
    if (!channel->has_connected && channel->cut_handshakes < CUTS_BEFORE_DENIAL)
        channel->cut_handshakes++;
    if (channel->cut_handshakes < CUTS_BEFORE_DENIAL)
        channel_fail(channel, "the handshake was cut short: the service is away or full, or the "
                              "keys don't fit");
    else if (transport_has_keys(channel->transport))
        deny(channel,
             "every handshake is cut short: the server key is not the service's public key");
    else
        deny(channel, "every handshake is cut short: the service wants CURVE keys, and the client "
                      "has none");
}

static void take_event(struct channel *channel, enum transport_event event) {
    if (event != TRANSPORT_HANDSHAKE_CUT)
        channel->cut_handshakes = 0;
    if (event == TRANSPORT_UNREACHABLE)
        fail_unanswered(channel, "no service can be reached there");
    else if (event == TRANSPORT_HANDSHAKE_CUT)
        take_cut_handshake(channel);
    else if (event == TRANSPORT_KEY_REFUSED)
        deny(channel, "this client's key is not on the service's list");
    else if (event == TRANSPORT_HANDSHAKE_FAILED && transport_has_keys(channel->transport))
        deny(channel, "the handshake failed: the service doesn't use keys, or not these");
    else if (event == TRANSPORT_HANDSHAKE_FAILED)
        deny(channel,
             "the handshake failed: the service wants CURVE keys, and the client has none");
    else
        channel_fail(channel, "the connection was lost");
}

// ---- The greeting

static int append(void *packer, const char *bytes, size_t size) {
    pack_raw(packer, bytes, size);
    return 0;
}

// Of what a profile's definition is made of. The keys of a map may come in any order.
static uint64_t hash_of_value(const msgpack_object *value) {
    uint64_t hash = 0;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return value->via.u64;
    if (value->type == MSGPACK_OBJECT_STR)
        return hash_bytes(value->via.str.ptr, value->via.str.size).low;
    for (uint32_t i = 0; value->type == MSGPACK_OBJECT_ARRAY && i < value->via.array.size; i++)
        hash = hash_bytes((uint64_t[]){hash, hash_of_value(&value->via.array.ptr[i])}, 16).low;
    for (uint32_t i = 0; value->type == MSGPACK_OBJECT_MAP && i < value->via.map.size; i++) {
        const msgpack_object_kv *entry = &value->via.map.ptr[i];
        uint64_t pair[] = {hash_of_value(&entry->key), hash_of_value(&entry->val)};
        hash += hash_bytes(pair, sizeof pair).low;
    }
    return hash;
}

static bool has_feature(msgpack_object_array features, const char *name) {
    for (uint32_t i = 0; i < features.size; i++)
        if (key_is(&features.ptr[i], name))
            return true;
    return false;
}

static bool read_greeting(struct fields *reply, struct greeting *greeting) {
    msgpack_object_str refusal;
    if (field_string(reply, "message", OPTIONAL, &refusal))
        return FAIL(reply->problem, PROBLEM_DENIED, "%.*s", STRING_ARGUMENTS(refusal));
    int64_t protocol, frame_bytes = 0, commands = INT64_MAX;
    field_int(reply, "protocol", REQUIRED, PROTOCOL_VERSION, PROTOCOL_VERSION, &protocol);
    const msgpack_object *profiles = field_value(reply, "profiles", OPTIONAL);
    uint64_t routes = 0;
    msgpack_object_array features = {0};
    field_unsigned(reply, "routes", OPTIONAL, &routes);
    field_array(reply, "features", OPTIONAL, &features);
    const msgpack_object *all_limits = field_value(reply, "limits", REQUIRED);
    if (!all_limits)
        return false;
    struct fields limits = fields_open(all_limits, reply->problem);
    field_int(&limits, "max_frame_bytes", REQUIRED, LEAST_FRAME_BYTES, INT64_MAX, &frame_bytes);
    field_int(&limits, "max_waiting_commands", OPTIONAL, 1, INT64_MAX, &commands);
    if (limits.failed)
        return false;

    ARRAY_FREE(&greeting->profiles);
    *greeting = (struct greeting){(size_t)frame_bytes, (size_t)commands, .routes = routes,
                                  .profiles_hash = profiles ? hash_of_value(profiles) : 0,
                                  .takes_pieces = has_feature(features, "world.restore")};
    if (profiles)
        msgpack_pack_object(&(msgpack_packer){&greeting->profiles, append}, *profiles);
    return !greeting->profiles.failed || FAIL_NO_MEMORY(reply->problem);
}

static bool field_text_of_size(struct fields *fields, const char *name, char *text, size_t size) {
    msgpack_object_str string;
    if (!field_string(fields, name, REQUIRED, &string) || string.size != size - 1)
        return false;
    snprintf(text, size, "%.*s", STRING_ARGUMENTS(string));
    return true;
}

// False if it makes none that we can use.
static bool read_ring_offer(const msgpack_object *greeting, struct ring_offer *offer) {
    struct problem ignored;
    struct fields reply = fields_open(greeting, &ignored);
    const msgpack_object *value = field_value(&reply, "ring", OPTIONAL);
    if (!value)
        return false;
    struct fields ring = fields_open(value, &ignored);
    return field_int(&ring, "version", REQUIRED, RING_VERSION, RING_VERSION, &(int64_t){0}) &&
           field_text_of_size(&ring, "key", offer->key, sizeof offer->key) &&
           field_text_of_size(&reply, "service", offer->service_id, sizeof offer->service_id);
}

static bool ask_for_rings(struct channel *channel, const msgpack_object *greeting,
                          struct problem *problem) {
    struct ring_offer offer;
    if (!read_ring_offer(greeting, &offer))
        return true;
    wakeup_unwatch(&channel->wakeup, channel->transport);
    transport_take_offer(channel->transport, &offer);
    return watch_transport(channel, problem);
}

// A service that is too old for names refuses it, which does no harm.
static bool send_name(struct channel *channel, struct problem *problem) {
    return !channel->name || send_own(channel, "connection.name", channel->name) ||
           FAIL(problem, PROBLEM_INVALID, "the connection broke");
}

// Nothing but hello has been sent, so the frame is its reply.
static bool take_greeting(struct channel *channel, const void *bytes, size_t size,
                          struct problem *problem) {
    struct frame_reader frame = frame_open(bytes, size, MAX_REQUEST_VALUES);
    msgpack_zone zone;
    if (!frame.left)
        return true;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_NO_MEMORY(problem);
    msgpack_object value;
    bool is_read = frame_unpack_next(&frame, &zone, &value, problem);
    if (is_read) {
        struct fields reply = fields_open(&value, problem);
        is_read = read_greeting(&reply, &channel->greeting) && send_name(channel, problem) &&
                  ask_for_rings(channel, &value, problem);
    }
    msgpack_zone_destroy(&zone);
    if (is_read) {
        channel->state = WEND_CONNECTED;
        channel->why[0] = '\0';
        channel->has_connected = true;
        channel->cut_handshakes = 0;
    }
    return is_read;
}

static bool read_named_profile(const msgpack_object *all, const char *name, struct profile *profile,
                               struct problem *problem) {
    struct fields profiles = fields_open(all, problem);
    const msgpack_object *definition = field_value(&profiles, name, OPTIONAL);
    if (!definition)
        return FAIL(problem, PROBLEM_INVALID, "profile: the service has none named '%s'", name);
    bool is_read = read_profile(definition, profile, problem);
    snprintf(profile->name, sizeof profile->name, "%s", name);
    return is_read;
}

bool channel_find_profile(const struct channel *channel, const char *name, struct profile *profile,
                          struct problem *problem) {
    const struct packer *packed = &channel->greeting.profiles;
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_NO_MEMORY(problem);
    msgpack_object all = {.type = MSGPACK_OBJECT_MAP};
    bool found =
        (!packed->count || message_unpack(packed->items, packed->count, &zone, &all, problem)) &&
        read_named_profile(&all, name, profile, problem);
    msgpack_zone_destroy(&zone);
    return found;
}

// ---- Running

static int64_t next_step_at(const struct channel *channel) {
    int64_t quiet = channel->silence / PINGS_PER_SILENCE;
    if (channel->attempt == ATTEMPT_NONE)
        return channel->retry_at;
    if (channel->probe_ends_at != FAR_FUTURE)
        return channel->probe_ends_at;
    if (!channel->is_pinging)
        return channel->heard_at + quiet;
    int64_t asked_at = MAX(channel->pinged_at + channel->clock->paused, channel->delivered_at);
    return asked_at + channel->silence - quiet;
}

int64_t channel_due(const struct channel *channel) {
    if (channel->state == WEND_CLOSED)
        return FAR_FUTURE;
    bool is_timing = channel->attempt != ATTEMPT_NONE && channel->is_pinging;
    return MIN(next_step_at(channel), is_timing ? poll_clock_due(channel->clock) : FAR_FUTURE);
}

static void run_probe(struct channel *channel) {
    int64_t now = channel->clock->now;
    const void *bytes;
    size_t size;
    while (transport_receive(channel->transport, &bytes, &size))
        channel->probe_ends_at = MIN(channel->probe_ends_at, now + PROBE_MS * NS_PER_MS);
    bool is_cut = transport_check(channel->transport) != TRANSPORT_QUIET;
    if (!is_cut && now < next_step_at(channel))
        return;
    if (is_cut || channel->probe_ends_at == FAR_FUTURE) {
        channel->cut_handshakes = 0;
        channel_fail(channel, "the service is full, or a balancer has none behind it");
    } else {
        take_cut_handshake(channel);
    }
}

static bool receive_all(struct channel *channel, frame_handler *handle, void *context,
                        struct problem *problem) {
    const void *bytes;
    size_t size;
    while (transport_receive(channel->transport, &bytes, &size)) {
        // A service that greets and then drops each connection is not hammered.
        bool is_greeted = channel_is_connected(channel);
        if (is_greeted)
            channel->failed_attempts = 0;
        // With an empty frame the service only asks whether we live.
        if (size && !(is_greeted ? handle(context, bytes, size, problem)
                                 : take_greeting(channel, bytes, size, problem)))
            return false;
        if (channel_is_connected(channel)) {
            channel->heard_at = channel->clock->now;
            channel->is_pinging = false;
        }
    }
    return true;
}

static void run_connection(struct channel *channel, frame_handler *handle, void *context) {
    // The event is read first, so that no reply that came before it is left behind.
    enum transport_event event = transport_check(channel->transport);
    struct problem problem;
    if (!receive_all(channel, handle, context, &problem)) {
        problem_locate(&problem, "can't use the service's reply");
        channel_fail(channel, problem.message);
    } else if (event != TRANSPORT_QUIET) {
        take_event(channel, event);
    } else if (channel->clock->now >= next_step_at(channel)) {
        if (!channel->is_pinging)
            ping(channel, "ping");
        else if (channel_is_connected(channel))
            channel_fail(channel, "the service has stopped answering");
        else
            fail_unanswered(channel, "no service answers there");
    }
}

bool channel_run(struct channel *channel, frame_handler *handle, void *context) {
    assert(channel->state != WEND_CLOSED);
    if (channel_is_inherited(channel)) {
        deny(channel, "this client can't be used, as " INHERITED_MESSAGE);
        return false;
    }
    struct problem problem;
    if (channel->attempt == ATTEMPT_NONE && channel->clock->now >= channel->retry_at &&
        !begin_attempt(channel, &problem))
        channel_fail(channel, problem.message);
    if (channel->attempt == ATTEMPT_NONE)
        return true;
    if (channel->attempt == ATTEMPT_PROBE)
        run_probe(channel);
    else
        run_connection(channel, handle, context);
    return channel->attempt != ATTEMPT_NONE || channel->state != WEND_DENIED;
}

// ---- Waiting

void channel_sleep(struct channel *channel, int64_t time) {
    if (!transport_may_sleep(channel->transport))
        return;
    int descriptors[TRANSPORT_DESCRIPTORS];
    struct pollfd watched[TRANSPORT_DESCRIPTORS];
    transport_descriptors(channel->transport, descriptors);
    for (int i = 0; i < TRANSPORT_DESCRIPTORS; i++)
        watched[i] = (struct pollfd){descriptors[i], POLLIN, 0};
    poll_clock_forget_ticks(channel->clock);
    int64_t left_ms = (time - now_ns() + NS_PER_MS - 1) / NS_PER_MS;
    poll(watched, TRANSPORT_DESCRIPTORS, (int)CLAMP(left_ms, 0, INT_MAX));
}

int channel_fd(struct channel *channel) {
    struct wakeup *wakeup = &channel->wakeup;
    if (channel_is_inherited(channel)) {
        errno = EBADF;
        return -1;
    }
    if (!wakeup->is_open && wakeup_open(wakeup)) {
        if (wakeup_watch(wakeup, channel->transport))
            wakeup_arm(wakeup, 0, channel->clock->now); // a transport signals only after a receive
        else
            wakeup_close(wakeup);
    }
    return wakeup->is_open ? wakeup->set : -1;
}

void channel_arm_fd(struct channel *channel, int64_t time) {
    assert(channel_has_fd(channel));
    int64_t now = channel->clock->now;
    if (!channel_is_inherited(channel))
        wakeup_arm(&channel->wakeup,
                   time > now && transport_may_sleep(channel->transport) ? time : 0, now);
}
