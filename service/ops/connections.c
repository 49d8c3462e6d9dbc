// The ops that tell whose the load is: connection.name and connection.list. Any client may list the
// others, so that gives their counts, and nothing of what their worlds, maps or queries hold.
#include "service/ops/op.h"

bool op_connection_name(struct call *call) {
    msgpack_object_str name = {0};
    field_string(&call->fields, "name", REQUIRED, &name);
    if (!fields_finish(&call->fields) ||
        !check_printable_name(name.ptr, name.size, "name", call->problem))
        return false;
    session_set_name(call->session, name.ptr, name.size);
    return true;
}

struct listing {
    struct sequence rows;
    int64_t now;
};

static void pack_connection(void *context, const struct session *session) {
    const struct listing *listing = context;
    const struct session_entry *entry = &session->entry;
    const struct connection_counters *counters = &session->counters;
    struct record row = pack_record(sequence_add(listing->rows, 1));
    pack_unsigned(record_key(row, "number"), entry->number);
    pack_text(record_key(row, "name"), entry->name);
    pack_text(record_key(row, "address"), entry->address);
    pack_bool(record_key(row, "rings"), *entry->has_rings);
    pack_int(record_key(row, "age_us"), MAX(listing->now - entry->opened_ns, 0) / NS_PER_US);
    pack_unsigned(record_key(row, "queries"), counters->queries);
    pack_unsigned(record_key(row, "busy"), counters->busy);
    pack_unsigned(record_key(row, "cpu_us"), counters->cpu_ns / NS_PER_US);
    pack_unsigned(record_key(row, "queue_wait_us"), counters->queue_wait_ns / NS_PER_US);
    pack_unsigned(record_key(row, "worlds"), counters->worlds);
    pack_unsigned(record_key(row, "bytes"), quota_used(session->world_quota) +
                                                quota_used(session->profile_quota) +
                                                quota_used(session->uploader.quota));
}

bool op_connection_list(struct call *call) {
    uint64_t after = 0;
    field_unsigned(&call->fields, "after", OPTIONAL, &after);
    if (!fields_finish(&call->fields))
        return false;
    struct resources *resources = call->session->resources;
    pack_text(record_key(call->reply, "service"), resources->id);
    struct listing listing = {pack_sequence(record_key(call->reply, "connections")), now_ns()};
    bool has_more = session_list_each(&resources->sessions, after, MAX_LISTED_CONNECTIONS,
                                      pack_connection, &listing);
    pack_bool(record_key(call->reply, "more"), has_more);
    return true;
}
