#include "client/cli/top/sampler.h"

#include "common/wire/fields.h"
#include "common/wire/frame.h"

enum { LIST_ID = CHANNEL_REQUEST_ID + 1, SILENCE_MS = 10000, ZONE_BYTES = 1 << 16 };

// One sample, while its pages come.
struct listing {
    struct sample *sample;
    enum { PAGE_IS_DUE, PAGE_IS_AWAITED, LISTING_DONE, LISTING_REFUSED } state;
    struct problem *refusal;
};

bool sampler_open(struct sampler *sampler, const struct source *source, struct problem *problem) {
    struct backend backend = {0};
    if (!backend_prepare(&backend, source, problem) ||
        !(sampler->context = transport_context_new(problem)))
        return false;
    struct wend_options options = backend_options(
        &backend,
        (struct wend_options){.silence_ms = SILENCE_MS, .no_rings = true, .name = "wend top"});
    sampler->clock.now = now_ns();
    return channel_init(&sampler->channel, sampler->context, &options, &sampler->clock, problem);
}

void sampler_close(struct sampler *sampler) {
    channel_free(&sampler->channel);
    if (sampler->context)
        transport_context_free(sampler->context);
}

static void field_printable(struct fields *fields, const char *name, char *text, size_t size) {
    msgpack_object_str string = {0, ""};
    field_string(fields, name, REQUIRED, &string);
    snprintf(text, size, "%.*s", (int)MIN(string.size, size), string.ptr);
    make_printable(text);
}

static bool read_connection(const msgpack_object *value, struct sample *sample,
                            struct problem *problem) {
    struct connection_counts counts = {0};
    struct fields fields = fields_open(value, problem);
    field_unsigned(&fields, "number", REQUIRED, &counts.number);
    field_printable(&fields, "name", counts.name, sizeof counts.name);
    field_printable(&fields, "address", counts.address, sizeof counts.address);
    field_bool(&fields, "rings", REQUIRED, &counts.rings);
    field_unsigned(&fields, "age_us", REQUIRED, &counts.age_us);
    field_unsigned(&fields, "queries", REQUIRED, &counts.queries);
    field_unsigned(&fields, "busy", REQUIRED, &counts.busy);
    field_unsigned(&fields, "cpu_us", REQUIRED, &counts.cpu_us);
    field_unsigned(&fields, "queue_wait_us", REQUIRED, &counts.queue_wait_us);
    field_unsigned(&fields, "worlds", REQUIRED, &counts.worlds);
    field_unsigned(&fields, "bytes", REQUIRED, &counts.bytes);
    return !fields.failed && (ARRAY_PUSH(sample, counts) || FAIL_NO_MEMORY(problem));
}

// The channel's own requests have their replies here too.
static bool read_reply(struct listing *listing, const msgpack_object *value,
                       struct problem *problem) {
    struct fields reply = fields_open(value, problem);
    uint64_t id = 0;
    msgpack_object_str message;
    if (!field_unsigned(&reply, "id", REQUIRED, &id) || id != LIST_ID)
        return !reply.failed;
    if (field_string(&reply, "message", OPTIONAL, &message)) {
        problem_set(listing->refusal, PROBLEM_UNSUPPORTED,
                    "the service doesn't list its connections: %.*s", STRING_ARGUMENTS(message));
        listing->state = LISTING_REFUSED;
        return true;
    }
    msgpack_object_array rows = {0};
    bool has_more = false;
    field_printable(&reply, "service", listing->sample->service, HASH_TEXT_SIZE);
    field_array(&reply, "connections", REQUIRED, &rows);
    field_bool(&reply, "more", REQUIRED, &has_more);
    for (uint32_t i = 0; i < rows.size && !reply.failed; i++)
        if (!read_connection(&rows.ptr[i], listing->sample, problem))
            return false;
    if (!reply.failed)
        listing->state = has_more ? PAGE_IS_DUE : LISTING_DONE;
    return !reply.failed;
}

static bool receive(void *listing, const void *bytes, size_t size, struct problem *problem) {
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_NO_MEMORY(problem);
    bool is_read = true;
    for (struct frame_reader frame = frame_open(bytes, size, size); is_read && frame.left;) {
        msgpack_object value;
        is_read = frame_unpack_next(&frame, &zone, &value, problem) &&
                  read_reply(listing, &value, problem);
    }
    msgpack_zone_destroy(&zone);
    return is_read;
}

static void ask_for_page(struct channel *channel, struct listing *listing) {
    const struct sample *sample = listing->sample;
    struct packer frame = {0};
    struct record request = pack_record(sequence_add(pack_sequence(&frame), 1));
    pack_unsigned(record_key(request, "id"), LIST_ID);
    pack_text(record_key(request, "op"), "connection.list");
    pack_unsigned(record_key(request, "after"),
                  sample->count ? sample->items[sample->count - 1].number : 0);
    listing->state = PAGE_IS_AWAITED;
    if (frame.failed || !channel_send(channel, &frame))
        channel_fail(channel, "the connection broke");
    ARRAY_FREE(&frame);
}

bool sampler_take(struct sampler *sampler, struct sample *sample, struct problem *problem) {
    struct channel *channel = &sampler->channel;
    struct listing listing = {sample, PAGE_IS_DUE, problem};
    sample->count = 0;
    for (int64_t reached_ns = now_ns();;) {
        poll_clock_read(&sampler->clock);
        bool is_allowed = channel_run(channel, receive, &listing);
        if (listing.state == LISTING_DONE || listing.state == LISTING_REFUSED)
            return listing.state == LISTING_DONE;
        if (channel_is_connected(channel) && listing.state == PAGE_IS_DUE)
            ask_for_page(channel, &listing);
        if (channel_is_connected(channel)) {
            reached_ns = sampler->clock.now;
        } else {
            sample->count = 0;
            listing.state = PAGE_IS_DUE;
        }
        int64_t give_up_ns = reached_ns + PATIENCE_S * NS_PER_S;
        if (!is_allowed || sampler->clock.now >= give_up_ns)
            return FAIL(problem, PROBLEM_INVALID, "%s", channel->why);
        channel_sleep(channel, MIN(channel_due(channel), give_up_ns));
    }
}
