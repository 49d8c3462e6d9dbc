// Reads the edits of a scenario, which have the forms that `world.edit` takes.
#include <string.h>

#include "client/cli/simulate/scenario_reader.h"
#include "common/grid/edit.h"

static const char *const OBSTACLES[] = {"none", "breakable", "solid", NULL};
static const char *const SIDES[] = {"north", "east", "south", "west", NULL};
static const char *const STOPS[] = {"both", "entering", "leaving", NULL};

static bool read_object_id(const struct json_field *field, json_t *value, struct problem *problem) {
    if (!json_is_whole(value, 1, MAX_OBJECT_ID))
        return FAIL(problem, PROBLEM_INVALID, "needs a whole number from 1 to 2^53 - 1");
    ((struct wend_change *)field->value)->id = (uint64_t)json_number_value(value);
    return true;
}

static bool read_teams(const struct json_field *field, json_t *value, struct problem *problem) {
    struct wend_change *change = field->value;
    bool good = change->has_teams = json_is_array(value);
    for (size_t i = 0; good && i < json_array_size(value); i++)
        if ((good = json_is_whole(json_array_get(value, i), 0, MAX_TEAM)))
            change->teams |= WEND_TEAM((int)json_number_value(json_array_get(value, i)));
    return good || FAIL(problem, PROBLEM_INVALID, "needs a list of teams from 0 to %d", MAX_TEAM);
}

static bool read_ends(const struct json_field *field, json_t *value, struct problem *problem) {
    struct wend_change *link = field->value;
    const struct json_field ends[] = {JSON_FIELD_POINT("", &link->from),
                                      JSON_FIELD_POINT("", &link->to)};
    return (json_array_size(value) == 2 &&
            json_read_point(&ends[0], json_array_get(value, 0), problem) &&
            json_read_point(&ends[1], json_array_get(value, 1), problem)) ||
           FAIL(problem, PROBLEM_INVALID, "needs [[X, Y], [X, Y]], in whole numbers");
}

static bool has(json_t *item, const char *name) {
    json_t *value = json_object_get(item, name);
    return value && !json_is_null(value) && !json_is_false(value);
}

static enum wend_change_kind kind_of(json_t *item) {
    return has(item, "remove")  ? WEND_REMOVE
           : has(item, "link")  ? WEND_PUT_LINK
           : has(item, "fence") ? WEND_PUT_FENCE
           : has(item, "put")   ? WEND_PUT_AREA
           : has(item, "reset") ? WEND_RESET
                                : WEND_PAINT;
}

static bool read_change(json_t *item, double *seconds, struct wend_change *change,
                        struct problem *problem) {
    int obstacle = WEND_OBSTACLE_KEEP - WEND_OBSTACLE_NONE, side = 0, stops = 0;
    uint32_t max_size = 0;
    bool reset;
    const struct json_field time = JSON_FIELD_NUMBER("t", 0, MAX_SECONDS, seconds),
                            put = JSON_FIELD("put", read_object_id, struct wend_change, change,
                                             .required = true),
                            teams = JSON_FIELD("teams", read_teams, struct wend_change, change, ),
                            rect = JSON_FIELD_RECT("rect", &change->rect, .required = true),
                            terrain = JSON_FIELD_TEXT("terrain", &change->terrain),
                            cover = JSON_FIELD_CHOICE("obstacle", OBSTACLES, &obstacle);
    const struct json_field forms[][8] = {
        [WEND_PAINT] = {time, rect, terrain, cover},
        [WEND_RESET] = {time, rect, JSON_FIELD_SWITCH("reset", &reset)},
        [WEND_PUT_AREA] = {time, put, teams, rect, terrain, cover,
                           JSON_FIELD_WHOLE("extra_cost", 0, UINT16_MAX, &change->extra_cost)},
        [WEND_REMOVE] = {time, JSON_FIELD("remove", read_object_id, struct wend_change, change, )},
        [WEND_PUT_LINK] = {time, put, teams,
                           JSON_FIELD("link", read_ends, struct wend_change, change, ),
                           JSON_FIELD_WHOLE("cost", 1, UINT32_MAX, &change->cost, .required = true),
                           JSON_FIELD_SWITCH("one_way", &change->one_way),
                           JSON_FIELD_WHOLE("max_size", 1, 16, &max_size)},
        [WEND_PUT_FENCE] = {time, put, teams, JSON_FIELD_RECT("fence", &change->rect),
                            JSON_FIELD_CHOICE("side", SIDES, &side, .required = true),
                            JSON_FIELD_CHOICE("stops", STOPS, &stops)},
    };
    *change = (struct wend_change){sizeof *change, .kind = kind_of(item)};
    if (!json_fields_read(item, forms[change->kind], problem))
        return false;
    change->obstacle = (enum wend_obstacle)(WEND_OBSTACLE_NONE + obstacle);
    change->max_size = (uint16_t)max_size;
    change->side = (enum wend_side)side;
    change->stops = (enum wend_stops)stops;
    return true;
}

static bool try_edit(struct scenario_reader *loader, const struct wend_change *edit) {
    struct backend *backend = &loader->simulation->backend;
    if (!loader->scratch && !(loader->scratch = backend_open_world(backend, loader->problem)))
        return false;
    if (backend_wait(backend, wend_world_change(loader->scratch, edit, 1, 0), loader->problem))
        return true;
    // libwend has counted the one edit that it was given.
    static const char PLACE[] = "edits[0]: ";
    char *message = loader->problem->message;
    if (strncmp(message, PLACE, strlen(PLACE)) == 0)
        memmove(message, message + strlen(PLACE), strlen(message) - strlen(PLACE) + 1);
    return false;
}

bool scenario_read_edit(struct scenario_reader *loader, json_t *item, size_t number) {
    (void)number;
    struct timed_action action = {.number = loader->simulation->actions.count};
    double seconds = 0;
    if (!read_change(item, &seconds, &action.edit, loader->problem))
        return false;
    action.tick = tick_at(seconds);
    return try_edit(loader, &action.edit) &&
           (ARRAY_PUSH(&loader->simulation->actions, action) || FAIL_NO_MEMORY(loader->problem));
}
