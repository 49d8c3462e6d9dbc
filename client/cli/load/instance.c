#include "client/cli/load/instance.h"

#include <assert.h>
#include <inttypes.h>

#include "client/cli/backend.h"
#include "common/base/random.h"

enum { MOST_CHANGE_SIDE = 3, MOST_EDITS = MOST_CHANGE_SIDE * MOST_CHANGE_SIDE + 1 };

void instance_free(struct instance *instance) {
    wend_client_free(instance->client);
    ARRAY_FREE(&instance->records);
    ARRAY_FREE(&instance->paths);
    ARRAY_FREE(&instance->log);
}

void instance_start_run(struct instance *instance) {
    instance->sent = instance->ended = instance->answered = 0;
    instance->latency_sum_ns = 0;
    instance->records.count = instance->paths.count = 0;
}

static const struct trip *pick_trip(struct instance *instance) {
    const struct trips *trips = &instance->script->trips;
    return &trips->items[random_next(&instance->random) % trips->count];
}

// Most changes are buildings. The rest are rocks, and clearings that may open a wall.
static struct edit pick_change(struct instance *instance) {
    const struct tiles *tiles = &instance->script->grid.tiles;
    struct rect local = rect_of_point(tiles_to_local(tiles, pick_trip(instance)->from));
    local.x -= random_between(&instance->random, 0, MOST_CHANGE_SIDE - 1);
    local.y -= random_between(&instance->random, 0, MOST_CHANGE_SIDE - 1);
    local.width = local.height = MOST_CHANGE_SIDE;
    local = rect_overlap(local, tiles_local_bounds(tiles));
    struct point corner = tiles_from_local(tiles, (struct point){local.x, local.y});
    struct rect rect = {corner.x, corner.y, local.width, local.height};
    switch (random_next(&instance->random) % 8) {
    case 0:
        return (struct edit){rect, TERRAIN_OPEN, .obstacle = OBSTACLE_NONE};
    case 1:
        return (struct edit){rect, EDIT_KEEP, .obstacle = OBSTACLE_BREAKABLE};
    default:
        return (struct edit){rect, EDIT_KEEP, .obstacle = OBSTACLE_SOLID};
    }
}

// Gives the edits that put the map's own tiles back, and their count.
static size_t undo_change(const struct reference_grid *grid, struct rect rect, struct edit *edits) {
    assert(rect.width * rect.height < MOST_EDITS);
    for (int32_t i = 0; i < rect.width * rect.height; i++) {
        struct point at = {rect.x + i % rect.width, rect.y + i / rect.width};
        uint8_t tile = grid->tiles.cells[reference_grid_index(grid, at)];
        edits[i] = (struct edit){rect_of_point(at), (int16_t)tile_terrain(tile),
                                 .obstacle = (int16_t)tile_obstacle(tile)};
    }
    return (size_t)rect.width * (size_t)rect.height;
}

bool instance_edit(struct instance *instance) {
    const struct reference_grid *grid = &instance->script->grid;
    struct rect *oldest = &instance->changes[instance->change_count++ % STANDING_CHANGES];
    struct edit edits[MOST_EDITS];
    size_t count = undo_change(grid, *oldest, edits);
    edits[count] = pick_change(instance);
    *oldest = edits[count++].rect;

    struct wend_edit named[MOST_EDITS];
    uint64_t version = wend_world_version(instance->world) + 1;
    for (size_t i = 0; i < count; i++) {
        int terrain = edits[i].terrain;
        named[i] = (struct wend_edit){
            rect_to_wend(edits[i].rect),
            terrain == EDIT_KEEP ? NULL : grid->tiles.terrains.terrains[terrain].name,
            WEND_OBSTACLE_NONE + edits[i].obstacle};
        if (instance->script->verify &&
            !ARRAY_PUSH(&instance->log, (struct logged_edit){version, edits[i]}))
            return false;
    }
    return wend_world_edit(instance->world, named, count, 0) != 0;
}

static bool submit_query(struct instance *instance) {
    const struct trip *trip = pick_trip(instance);
    struct wend_query query = instance->script->query;
    query.world = instance->world;
    query.from = point_to_wend(trip->from);
    query.to = point_to_wend(trip->to);
    query.tag = instance->sent++;
    struct recorded_query record = {.trip = trip, .version = wend_world_version(instance->world)};
    return (!instance->script->verify || ARRAY_PUSH(&instance->records, record)) &&
           wend_submit(instance->client, &query);
}

bool instance_send(struct instance *instance, struct run_results *results) {
    const struct script *script = instance->script;
    for (int64_t i = 0; i < script->batch; i++) {
        if (script->edit_every && --instance->until_edit <= 0) {
            instance->until_edit = script->edit_every;
            results->edits++;
            if (!instance_edit(instance))
                return false;
        }
        if (!submit_query(instance))
            return false;
        results->sent++;
    }
    wend_flush(instance->client);
    return true;
}

static void note_failure(struct run_results *results, const char *what,
                         const struct wend_result *result) {
    struct problem fault;
    problem_set(&fault, PROBLEM_INVALID, "%s ended as %s%s%s", what,
                wend_status_name(result->status), *result->message ? ": " : "", result->message);
    results_note_fault(results, &fault);
}

static bool keep_answer(struct instance *instance, const struct wend_result *result,
                        struct run_results *results) {
    assert(result->tag < instance->records.count);
    struct recorded_query *record = &instance->records.items[result->tag];
    if (result->version != record->version) {
        struct problem fault;
        problem_set(&fault, PROBLEM_INVALID,
                    "a query on version %" PRIu64 " was answered on version %" PRIu64,
                    record->version, result->version);
        results_note_fault(results, &fault);
        results->wrong++;
        return true;
    }
    record->is_answered = true;
    record->status = result->status;
    record->reason = result->reason;
    record->cost = result->cost;
    record->path_start = instance->paths.count;
    record->path_count = result->path_count;
    for (size_t i = 0; i < result->path_count; i++)
        if (!ARRAY_PUSH(&instance->paths, point_from_wend(result->path[i])))
            return false;
    return true;
}

// A deadline that passes is load being shed, unless there was no service to meet it.
static bool is_lost(const struct instance *instance, const struct wend_result *result) {
    return result->status == WEND_EXPIRED &&
           (!instance->script->query.deadline_ms ||
            wend_client_state(instance->client, NULL) != WEND_CONNECTED);
}

static bool is_repeat(struct instance *instance, const struct wend_result *result) {
    if (result->tag >= instance->sent || instance->ended == instance->sent)
        return true;
    if (!instance->script->verify)
        return false;
    bool had_ended = instance->records.items[result->tag].has_ended;
    instance->records.items[result->tag].has_ended = true;
    return had_ended;
}

bool instance_take(struct instance *instance, const struct wend_result *result, int64_t latency_ns,
                   struct run_results *results) {
    if (result->kind != WEND_FIND) {
        if (result->status != WEND_OK) {
            results->failed_edits++;
            note_failure(results, result->kind == WEND_WORLD_LOST ? "a restore" : "an edit",
                         result);
        }
        return true;
    }
    if (is_repeat(instance, result)) {
        results->wrong++;
        note_failure(results, "a query that had ended before", result);
        return true;
    }
    instance->ended++;
    results->statuses[result->status]++;
    results->lost += is_lost(instance, result);
    if (result->status == WEND_ERROR || is_lost(instance, result))
        note_failure(results, "a query", result);
    if (!result_is_answer(result))
        return true;
    instance->answered++;
    instance->latency_sum_ns += latency_ns;
    durations_add(&results->latency, latency_ns);
    return !instance->script->verify || keep_answer(instance, result, results);
}
