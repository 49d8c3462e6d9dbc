// The ops on the service itself: hello, ping, cancel and stats.
#include "common/graph/region_graph.h"
#include "common/wire/flags.h"
#include "common/wire/frame.h"
#include "service/ops/op.h"

struct figure {
    const char *name;
    uint64_t value;
};

static void pack_figures(struct record record, const struct figure *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        pack_unsigned(record_key(record, figures[i].name), figures[i].value);
}

static void pack_limits(struct record record, const struct resources *resources) {
    const struct settings *settings = resources->settings;
    const struct figure limits[] = {
        {"max_memory_bytes", settings->memory_bytes},
        {"max_frame_bytes", settings->frame_bytes},
        {"max_unread_bytes", settings->unread_bytes},
        {"max_total_unread_bytes", settings->total_unread_bytes},
        {"max_connections", resources->capacity.connections},
        {"max_ring_connections", resources->capacity.ring_connections},
        {"max_queued", settings->queue},
        {"max_queued_bytes", settings->queue_bytes},
        {"max_search_bytes", settings_search_bytes(settings)},
        {"max_waiting_commands", settings->commands_per_connection},
        {"max_edits", settings->edits_per_request},
        {"max_edit_tiles", MAX_EDIT_TILES},
        {"max_objects", MAX_OBJECTS},
        {"max_object_id", MAX_OBJECT_ID},
        {"max_teams", TEAM_COUNT},
        {"max_extra_cost", MAX_EXTRA_COST},
        {"max_total_extra_cost", MAX_TOTAL_EXTRA_COST},
        {"max_link_cost", UINT32_MAX},
        {"max_map_passages", MAX_MAP_PASSAGES},
        {"max_region_edges", MAX_REGION_EDGES},
        {"max_worlds", settings->worlds},
        {"max_connection_worlds", settings->worlds_per_connection},
        {"max_world_bytes", settings->world_bytes},
        {"max_connection_world_bytes", settings->world_bytes_per_connection},
        {"max_uploads", settings->uploads},
        {"max_connection_uploads", settings->uploads_per_connection},
        {"max_upload_bytes", settings->upload_bytes},
        {"max_connection_upload_bytes", settings->upload_bytes_per_connection},
        {"max_profile_bytes", settings->profile_bytes},
        {"max_connection_profile_bytes", settings->profile_bytes_per_connection},
        {"max_table_bytes", settings_table_bytes(settings)},
        {"max_request_values", MAX_REQUEST_VALUES},
        {"max_unpacked_values", MAX_UNPACKED_VALUES},
        {"max_nesting", MAX_NESTING},
        {"max_name_bytes", MAX_NAME_BYTES},
        {"max_map_side", MAX_MAP_SIDE},
        {"max_tiles_piece", MAX_TILES_PIECE},
        {"max_passages_piece", MAX_PASSAGES_PIECE},
        {"max_places", MAX_QUERY_PLACES},
        {"max_targets", MAX_TARGETS},
        {"max_route_points", MAX_ROUTE_POINTS},
        {"max_reach_tiles", MAX_REACH_TILES},
        {"max_cost_pairs", MAX_COST_PAIRS},
        {"max_field_tiles", MAX_FIELD_TILES},
        {"max_edit_zones", MAX_EDIT_ZONES},
        {"max_file_piece", MAX_FILE_PIECE},
    };
    pack_figures(record, limits, COUNT_OF(limits));
}

static void pack_profiles(struct record record, const struct settings *settings) {
    for (size_t i = 0; i < BUILT_IN_PROFILE_COUNT + settings->profiles.count; i++) {
        const struct profile *profile = i < BUILT_IN_PROFILE_COUNT
                                            ? &BUILT_IN_PROFILES[i]
                                            : &settings->profiles.items[i - BUILT_IN_PROFILE_COUNT];
        if (settings_profile(settings, profile->name, strlen(profile->name)) == profile)
            pack_profile(record_key(record, profile->name), profile);
    }
}

static void pack_map_name(void *context, const char *name, struct served_map *map) {
    (void)map;
    pack_text(sequence_add(*(struct sequence *)context, 1), name);
}

bool op_hello(struct call *call) {
    if (!op_ping(call))
        return false;
    const struct resources *resources = call->session->resources;
    struct record reply = call->reply;
    pack_int(record_key(reply, "protocol"), PROTOCOL_VERSION);
    pack_text(record_key(reply, "release"), WEND_RELEASE);
    pack_int(record_key(reply, "routes"), ROUTES_REVISION);

    struct sequence features = pack_sequence(record_key(reply, "features"));
    for (const struct op *op = OPS; op->name; op++)
        pack_text(sequence_add(features, 1), op->name);
    pack_text(sequence_add(features, 1), "objects");
    pack_text(sequence_add(features, 1), "passages");

    struct sequence maps = pack_sequence(record_key(reply, "maps"));
    catalog_each(resources->catalog, pack_map_name, &maps);
    session_each_map(call->session, pack_map_name, &maps);

    pack_profiles(pack_record(record_key(reply, "profiles")), resources->settings);
    pack_limits(pack_record(record_key(reply, "limits")), resources);
    if (call->session->ring_key[0]) {
        struct record ring = pack_record(record_key(reply, "ring"));
        pack_int(record_key(ring, "version"), RING_VERSION);
        pack_text(record_key(ring, "key"), call->session->ring_key);
    }
    return true;
}

bool op_ping(struct call *call) {
    pack_text(record_key(call->reply, "service"), call->session->resources->id);
    return fields_finish(&call->fields);
}

bool op_cancel(struct call *call) {
    field_unsigned(&call->fields, "request", REQUIRED, &call->cancelled_id);
    call->cancels = fields_finish(&call->fields);
    return call->cancels;
}

static void pack_replies(struct record reply, const struct counters *counters) {
    uint64_t by_status[STATUS_COUNT] = {0}, by_stage[STAGE_COUNT + 1] = {0};
    struct record ops = pack_record(record_key(reply, "ops"));
    for (size_t row = 0; op_name(row); row++) {
        uint64_t of_op = 0;
        for (int status = 0; status < STATUS_COUNT; status++) {
            for (int stage = 0; stage <= STAGE_COUNT; stage++) {
                uint64_t count = counters->replies[row][status][stage];
                of_op += count;
                by_status[status] += count;
                by_stage[stage] += count;
            }
        }
        if (of_op)
            pack_unsigned(record_key(ops, op_name(row)), of_op);
    }
    struct record statuses = pack_record(record_key(reply, "statuses"));
    for (int status = 0; status < STATUS_COUNT; status++)
        pack_unsigned(record_key(statuses, STATUS_NAMES[status]), by_status[status]);
    struct record stages = pack_record(record_key(reply, "stages"));
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        pack_unsigned(record_key(stages, STAGE_NAMES[stage]), by_stage[stage]);
}

static void pack_quantiles(struct record record, const struct histogram *histogram) {
    const struct figure quantiles[] = {
        {"p50", histogram_quantile_ns(histogram, 0.5) / NS_PER_US},
        {"p99", histogram_quantile_ns(histogram, 0.99) / NS_PER_US},
        {"max", histogram_quantile_ns(histogram, 1) / NS_PER_US},
    };
    pack_figures(record, quantiles, COUNT_OF(quantiles));
}

bool op_stats(struct call *call) {
    if (!fields_finish(&call->fields))
        return false;
    struct service_stats stats;
    resources_stats(call->session->resources, &stats);
    struct catalog_stats catalog = catalog_stats(call->session->resources->catalog);
    const struct figure figures[] = {
        {"uptime_ms", stats.uptime_ms},
        {"cpu_us", stats.cpu_us},
        {"workers", stats.workers},
        {"connections", stats.connections},
        {"ring_connections", stats.ring_connections},
        {"expelled", stats.counters.evicted},
        {"queued", stats.queued},
        {"queued_bytes", stats.queued_bytes},
        {"paused", stats.paused},
        {"paused_bytes", stats.paused_bytes},
        {"restarts", stats.counters.restarts},
        {"unread_bytes", stats.unread_bytes},
        {"worlds", stats.worlds},
        {"world_bytes", stats.world_bytes},
        {"maps", catalog.maps},
        {"map_bytes", catalog.map_bytes},
        {"uploads", stats.uploads},
        {"upload_bytes", catalog.upload_bytes},
        {"profile_bytes", stats.profile_bytes},
        {"table_bytes", catalog.tables.bytes},
        {"table_builds", catalog.tables.events[TABLE_BUILD]},
        {"table_repairs", catalog.tables.events[TABLE_REPAIR]},
        {"table_evictions", catalog.tables.events[TABLE_EVICTION]},
        {"compiling", catalog.compiling},
        {"allocated_bytes", stats.memory.allocated},
        {"resident_bytes", stats.memory.resident},
    };
    struct record reply = call->reply;
    pack_figures(reply, figures, COUNT_OF(figures));
    pack_replies(reply, &stats.counters);
    pack_quantiles(pack_record(record_key(reply, "queue_wait_us")), &stats.counters.queue_wait);
    pack_quantiles(pack_record(record_key(reply, "search_time_us")), &stats.counters.search_time);
    return true;
}
