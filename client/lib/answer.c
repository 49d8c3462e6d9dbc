#include "client/lib/answer.h"

#include <assert.h>
#include <endian.h>

#include "client/lib/base/convert.h"
#include "common/search/query.h"

enum { MAX_STAT_NAME = 255 };

// Room for as many items as an array has. NULL if the field is absent, or the reply has failed.
static void *field_items(struct client_request *request, struct fields *reply, const char *name,
                         enum presence presence, size_t item_size, msgpack_object_array *array) {
    if (!field_array(reply, name, presence, array))
        return NULL;
    void *items = request_alloc(request, array->size, item_size, reply->problem);
    reply->failed = !items;
    return items;
}

static void field_points(struct client_request *request, struct fields *reply, const char *name,
                         enum presence presence, const struct wend_point **points, size_t *count) {
    msgpack_object_array array;
    struct wend_point *items = field_items(request, reply, name, presence, sizeof *items, &array);
    if (!items || !array.size)
        return;
    for (uint32_t i = 0; i < array.size; i++) {
        struct point point;
        if (!read_point(&array.ptr[i], &point, reply->problem)) {
            fields_fail(reply, name);
            return;
        }
        items[i] = public_point(point);
    }
    *points = items;
    *count = array.size;
}

// For the public enums that begin with NONE and OTHER, which `names` follow.
static int field_open_choice(struct fields *reply, const char *name, const char *const *names,
                             int count) {
    msgpack_object_str word;
    if (!field_string(reply, name, OPTIONAL, &word))
        return 0;
    for (int i = 0; i < count; i++)
        if (string_is(word, names[i]))
            return 2 + i;
    return 1;
}

// [INDEX, ID] of a route, or [X, Y, ID] of a field. The game indexes its arrays by it.
static bool read_link(const msgpack_object *value, const struct wend_result *result,
                      struct wend_link *link, struct problem *problem) {
    bool of_field = result->kind == WEND_FIELD;
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != (of_field ? 3 : 2))
        return refuse_value(value, of_field ? "[X, Y, ID]" : "[INDEX, ID]", problem);
    const msgpack_object *item = value->via.array.ptr;
    struct wend_rect rect = result->field.rect;
    int64_t x = 0, y = rect.y, width = of_field ? rect.width : (int64_t)result->path_count - 1;
    if (!read_int(item++, rect.x, rect.x + width - 1, &x, problem) ||
        (of_field && !read_int(item++, rect.y, (int64_t)rect.y + rect.height - 1, &y, problem)))
        return false;
    link->index = (size_t)((y - rect.y) * width + x - rect.x);
    return read_unsigned(item, &link->id, problem);
}

static bool read_links(struct client_request *request, struct fields *reply) {
    msgpack_object_array array;
    struct wend_link *links = field_items(request, reply, "links", OPTIONAL, sizeof *links, &array);
    if (!links || !array.size)
        return !reply->failed;
    for (uint32_t i = 0; i < array.size; i++)
        if (!read_link(&array.ptr[i], &request->result, &links[i], reply->problem))
            return fields_fail(reply, "links");
    request->result.links = links;
    request->result.link_count = array.size;
    return true;
}

static bool read_route(struct client_request *request, struct fields *reply) {
    struct wend_result *result = &request->result;
    result->reason = field_open_choice(reply, "reason", REASON_NAMES + 1, REASON_COUNT - 1);
    result->stage = field_open_choice(reply, "stage", STAGE_NAMES, STAGE_COUNT);
    if (result->status == WEND_NO_PATH)
        return !reply->failed;
    field_points(request, reply, "path", REQUIRED, &result->path, &result->path_count);
    field_unsigned(reply, "cost", REQUIRED, &result->cost);
    field_points(request, reply, "obstacles", OPTIONAL, &result->obstacles,
                 &result->obstacle_count);
    int64_t target = -1;
    field_int(reply, "target", OPTIONAL, 0, (int64_t)MAX(request->target_count, 1) - 1, &target);
    result->target = (int32_t)target;
    field_bool(reply, "moved", OPTIONAL, &result->moved);
    return read_links(request, reply) &&
           (result->path_count || FAIL(reply->problem, PROBLEM_INVALID, "path: it is empty"));
}

static bool read_line(struct client_request *request, struct fields *reply) {
    return field_bool(reply, "clear", REQUIRED, &request->result.clear);
}

static bool read_reachable(struct client_request *request, struct fields *reply) {
    return field_bool(reply, "reachable", REQUIRED, &request->result.reachable);
}

static bool read_reached(const msgpack_object *value, struct wend_reached *reached,
                         struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != 3)
        return refuse_value(value, "[X, Y, COST]", problem);
    msgpack_object position = *value;
    position.via.array.size = 2;
    struct point at;
    if (!read_point(&position, &at, problem))
        return false;
    reached->at = public_point(at);
    return read_unsigned(&value->via.array.ptr[2], &reached->cost, problem);
}

static bool read_reach(struct client_request *request, struct fields *reply) {
    msgpack_object_array array;
    struct wend_reached *tiles =
        field_items(request, reply, "tiles", REQUIRED, sizeof *tiles, &array);
    if (!tiles)
        return false;
    for (uint32_t i = 0; i < array.size; i++)
        if (!read_reached(&array.ptr[i], &tiles[i], reply->problem))
            return fields_fail(reply, "tiles");
    request->result.reached = tiles;
    request->result.reached_count = array.size;
    return true;
}

// The game indexes the table by the counts that it gave, so the reply is held to them.
static bool read_cost_row(const msgpack_object *value, uint64_t *costs, size_t count,
                          struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != count)
        return refuse_value(value, "a cost for each target", problem);
    for (size_t i = 0; i < count; i++) {
        const msgpack_object *cost = &value->via.array.ptr[i];
        costs[i] = WEND_NO_ROUTE;
        if (cost->type != MSGPACK_OBJECT_NIL && !read_unsigned(cost, &costs[i], problem))
            return false;
    }
    return true;
}

static bool read_costs(struct client_request *request, struct fields *reply) {
    size_t sources = request->source_count, targets = request->target_count;
    msgpack_object_array rows;
    if (!field_array(reply, "costs", REQUIRED, &rows))
        return false;
    if (rows.size != sources)
        return FAIL(reply->problem, PROBLEM_INVALID, "costs: expected a row for each source");
    uint64_t *costs = request_alloc(request, sources * targets, sizeof *costs, reply->problem);
    if (!costs)
        return false;
    for (size_t i = 0; i < sources; i++)
        if (!read_cost_row(&rows.ptr[i], costs + i * targets, targets, reply->problem))
            return fields_fail(reply, "costs");
    request->result.costs = costs;
    request->result.cost_count = sources * targets;
    return true;
}

// With a terminator.
static char *copy_bytes(struct client_request *request, const char *bytes, size_t size,
                        struct problem *problem) {
    char *copy = request_alloc(request, size + 1, 1, problem);
    if (copy) {
        memcpy(copy, bytes, size);
        copy[size] = '\0';
    }
    return copy;
}

static bool read_field_costs(struct client_request *request, struct fields *reply, size_t count) {
    msgpack_object_str bytes;
    if (!field_string(reply, "costs", OPTIONAL, &bytes))
        return !reply->failed;
    if (bytes.size != count * sizeof(uint32_t))
        return FAIL(reply->problem, PROBLEM_INVALID, "costs: they don't cover the rect");
    uint32_t *costs = request_alloc(request, count, sizeof *costs, reply->problem);
    if (!costs)
        return false;
    request->result.field_costs = memcpy(costs, bytes.ptr, bytes.size);
    for (size_t i = 0; i < count; i++)
        costs[i] = le32toh(costs[i]);
    return true;
}

static bool read_field(struct client_request *request, struct fields *reply) {
    struct rect rect;
    msgpack_object_str bytes;
    if (!field_rect(reply, "rect", REQUIRED, &rect) ||
        !field_string(reply, "directions", REQUIRED, &bytes))
        return false;
    if (rect_is_empty(rect) || (int64_t)rect.width * rect.height != bytes.size)
        return FAIL(reply->problem, PROBLEM_INVALID, "directions: they don't cover the rect");
    char *directions = copy_bytes(request, bytes.ptr, bytes.size, reply->problem);
    request->result.field = (struct wend_field){public_rect(rect), (uint8_t *)directions};
    return directions && read_field_costs(request, reply, bytes.size) && read_links(request, reply);
}

enum wend_step wend_field_step(const struct wend_field *field, struct wend_point at,
                               struct wend_point *next) {
    struct rect rect = rect_from(field->rect);
    *next = at;
    if (rect_is_empty(rect) || !rect_contains(rect, point_from(at)))
        return WEND_STEP_NO_ROUTE;
    int direction =
        field->directions[(size_t)(at.y - rect.y) * (size_t)rect.width + (size_t)(at.x - rect.x)];
    if (direction == FIELD_LINK)
        return WEND_STEP_LINK;
    if (direction >= DIRECTION_COUNT)
        return direction == FIELD_TARGET ? WEND_STEP_ARRIVED : WEND_STEP_NO_ROUTE;
    *next = public_point(point_along(point_from(at), direction, 1));
    return WEND_STEP_MOVE;
}

struct stats {
    ARRAY_OF(struct wend_stat);
};

static bool number_of(const msgpack_object *value, double *number) {
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = (double)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *number = (double)value->via.i64;
    else if (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64)
        *number = value->via.f64;
    else
        return false;
    return true;
}

// Gathers the numbers in a map, and in the maps inside it. False when memory is short.
static bool gather_stats(struct client_request *request, msgpack_object_map map, const char *prefix,
                         struct stats *stats, struct problem *problem) {
    for (uint32_t i = 0; i < map.size; i++) {
        const msgpack_object *key = &map.ptr[i].key, *value = &map.ptr[i].val;
        if (key->type != MSGPACK_OBJECT_STR || (!prefix[0] && string_is(key->via.str, "id")))
            continue;
        char name[MAX_STAT_NAME + 1];
        if (snprintf(name, sizeof name, "%s%s%.*s", prefix, prefix[0] ? "." : "",
                     STRING_ARGUMENTS(key->via.str)) > MAX_STAT_NAME)
            continue;
        make_printable(name);
        struct wend_stat stat;
        if (value->type == MSGPACK_OBJECT_MAP &&
            !gather_stats(request, value->via.map, name, stats, problem))
            return false;
        if (number_of(value, &stat.value) &&
            !((stat.name = copy_bytes(request, name, strlen(name), problem)) &&
              ARRAY_PUSH(stats, stat)))
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

static bool read_stats(struct client_request *request, struct fields *reply) {
    struct stats stats = {0};
    struct wend_stat *kept = NULL;
    if (gather_stats(request, reply->map, "", &stats, reply->problem))
        kept = request_alloc(request, stats.count, sizeof *kept, reply->problem);
    for (size_t i = 0; kept && i < stats.count; i++)
        kept[i] = stats.items[i];
    request->result.stats = kept;
    request->result.stat_count = stats.count;
    ARRAY_FREE(&stats);
    return kept != NULL;
}

static bool read_hello(struct client_request *request, struct fields *reply) {
    msgpack_object_array array;
    const char **maps = field_items(request, reply, "maps", REQUIRED, sizeof *maps, &array);
    if (!maps)
        return false;
    for (uint32_t i = 0; i < array.size; i++) {
        msgpack_object_str name;
        if (!read_string(&array.ptr[i], &name, reply->problem) ||
            !(maps[i] = copy_bytes(request, name.ptr, name.size, reply->problem)))
            return fields_fail(reply, "maps");
    }
    request->result.maps = maps;
    request->result.map_count = array.size;
    return read_stats(request, reply);
}

bool read_query_reply(struct client_request *request, struct fields *reply) {
    static reply_reader *const READERS[] = {
        [WEND_FIND] = read_route,         [WEND_FLEE] = read_route,  [WEND_LINE] = read_line,
        [WEND_REACH] = read_reach,        [WEND_COSTS] = read_costs, [WEND_FIELD] = read_field,
        [WEND_HELLO] = read_hello,        [WEND_STATS] = read_stats, [WEND_FIND_ANY] = read_route,
        [WEND_REACHABLE] = read_reachable};
    assert(request->result.kind < COUNT_OF(READERS));
    if (!READERS[request->result.kind](request, reply))
        return false;
    field_unsigned(reply, "work", OPTIONAL, &request->result.work);
    return !reply->failed;
}
