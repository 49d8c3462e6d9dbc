// Reads a scenario file into a simulation. schemas/scenario.json describes the format.
#include <string.h>

#include "client/cli/simulate/scenario_reader.h"
#include "common/formats/text.h"
#include "common/grid/terrain.h"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_ITEMS = 50000, // in a list
    MAX_BATTLES = 1024,
    MAX_TYPES = 1024,
    MAX_RANGE = 16384,
};

typedef bool item_reader(struct scenario_reader *loader, json_t *item, size_t number);

// After a call of libwend has failed.
static bool pass_on(struct scenario_reader *loader) {
    return FAIL(loader->problem, PROBLEM_INVALID, "%s", loader->error.message);
}

static bool read_each(struct scenario_reader *loader, const char *name, json_t *list,
                      item_reader *read) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!read(loader, json_array_get(list, i), i)) {
            problem_locate(loader->problem, "%s[%zu]", name, i);
            return false;
        }
    }
    return true;
}

static bool check_on_map(struct scenario_reader *loader, const char *field, struct wend_point at) {
    struct tiles map = {.bounds = rect_from_wend(wend_world_bounds(loader->simulation->world))};
    return tiles_check_point(&map, point_from_wend(at), field, loader->problem);
}

// ---- Types --------------------------------------------------------------------------------------

static bool read_costs(json_t *object, struct wend_profile *profile, struct wend_cost *costs,
                       struct problem *problem) {
    if (json_object_size(object) > MAX_TERRAINS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "costs: more than %d terrains", MAX_TERRAINS);
    const char *terrain;
    json_t *value;
    json_object_foreach(object, terrain, value) {
        struct wend_cost *cost = &costs[profile->cost_count++];
        *cost = (struct wend_cost){.terrain = terrain};
        const struct json_field field = JSON_FIELD_WHOLE(terrain, 1, 65535, &cost->straight);
        if (!field.read(&field, value, problem)) {
            problem_locate(problem, "costs: %.60s", terrain);
            return false;
        }
    }
    profile->costs = costs;
    return true;
}

static bool read_type(struct scenario_reader *loader, const char *name, json_t *item) {
    struct wend_unit_type type = {.struct_size = sizeof type};
    const char *base = json_string_value(json_object_get(item, "base"));
    if (base && !wend_unit_type_preset(name_of(base).text, &type))
        return FAIL(loader->problem, PROBLEM_INVALID, "base: there is no preset '%s'", base);
    struct wend_profile profile = {.struct_size = sizeof profile};
    struct wend_cost costs[MAX_TERRAINS];
    json_t *priced = NULL;
    bool is_named;
    const struct json_field fields[] = {
        JSON_FIELD_NAME("base", &base),
        JSON_FIELD_TEXT("profile", &type.profile, .given = &is_named),
        JSON_FIELD_OBJECT("costs", &priced),
        JSON_FIELD_WHOLE("size", 1, 16, &profile.size),
        JSON_FIELD_TILES("speed", 0, 64, &type.speed, .required = !base),
        JSON_FIELD_BODY("body", &type.body),
        JSON_FIELD_WHOLE("mass", 1, 100000, &type.mass),
        JSON_FIELD_TILES("separation", 0, 64, &type.separation),
        JSON_FIELD_WHOLE("turn_rate", 1, 100000, &type.turn_rate),
        JSON_FIELD_SWITCH("explosive", &type.explosive),
        JSON_FIELD_SWITCH("push_resistant", &type.push_resistant),
        {0},
    };
    if (!json_fields_read(item, fields, loader->problem) ||
        !read_costs(priced, &profile, costs, loader->problem))
        return false;
    if (profile.size && !priced)
        return FAIL(loader->problem, PROBLEM_INVALID, "size: needs costs too; or give it by unit");
    if (priced && is_named)
        return FAIL(loader->problem, PROBLEM_INVALID, "give profile or costs, not both");
    if (priced) {
        type.profile = NULL;
        type.inline_profile = &profile;
        if (!wend_world_view(loader->simulation->world, NULL, &profile, false, &loader->error))
            return pass_on(loader); // a terrain that the map doesn't know
    }
    type.name = name;
    return wend_motion_define(loader->simulation->motion, &type, &loader->error) || pass_on(loader);
}

static bool read_types(struct scenario_reader *loader, json_t *types) {
    if (json_object_size(types) > MAX_TYPES)
        return FAIL(loader->problem, PROBLEM_TOO_LARGE, "types: more than %d", MAX_TYPES);
    const char *name;
    json_t *item;
    json_object_foreach(types, name, item) {
        if (!read_type(loader, name_of(name).text, item)) {
            problem_locate(loader->problem, "types: %.60s", name);
            return false;
        }
    }
    return true;
}

// ---- Units and orders ---------------------------------------------------------------------------

static struct actor *find_actor(struct scenario_reader *loader, const char *field, json_t *id) {
    struct id_text room;
    json_t *number = json_object_get(loader->numbers, actor_id_text(id, &room));
    if (number)
        return &loader->simulation->actors.items[json_integer_value(number)];
    problem_set(loader->problem, PROBLEM_INVALID, "%s: no unit has the id '%s'", field,
                actor_id_text(id, &room));
    return NULL;
}

// An order, as a unit or an item of `orders` gives it.
struct order {
    struct timed_action action;
    bool has_goal;
    json_t *chase, *follow;
};

#define ORDER_FIELDS(order)                                                                        \
    JSON_FIELD_POINT("goto", &(order)->action.goal, .given = &(order)->has_goal),                  \
        JSON_FIELD_ID("chase", &(order)->chase), JSON_FIELD_ID("follow", &(order)->follow),        \
        JSON_FIELD_WHOLE("range", 1, MAX_RANGE, &(order)->action.range),                           \
        JSON_FIELD_SWITCH("running", &(order)->action.running)

static bool read_target(struct scenario_reader *loader, struct order *order) {
    struct timed_action *action = &order->action;
    const char *field = order->chase ? "chase" : "follow";
    action->kind = order->chase ? ACTION_CHASE : ACTION_FOLLOW;
    if (!(action->target = find_actor(loader, field, order->chase ? order->chase : order->follow)))
        return false;
    if (action->actor && action->actor->walker)
        return (action->actor->seeks && order->chase && !action->range) ||
               FAIL(loader->problem, PROBLEM_INVALID,
                    "%s: of the tile walkers only a civ chases, and with no range", field);
    if (action->target == action->actor)
        return FAIL(loader->problem, PROBLEM_INVALID, "%s: a unit can't %s itself", field, field);
    return !action->target->walker ||
           FAIL(loader->problem, PROBLEM_INVALID, "%s: only a civ can go after a %s", field,
                action->target->type);
}

static bool add_order(struct scenario_reader *loader, struct order *order) {
    struct timed_action *action = &order->action;
    bool has_target = order->chase || order->follow;
    if (order->has_goal + !!order->chase + !!order->follow > 1)
        return FAIL(loader->problem, PROBLEM_INVALID, "give only one of goto, chase and follow");
    if (action->range && !has_target)
        return FAIL(loader->problem, PROBLEM_INVALID, "range: is for chase and follow");
    if (action->by_field && (action->actor || !order->has_goal))
        return FAIL(loader->problem, PROBLEM_INVALID, "by_field: needs units and goto");
    action->kind = order->has_goal ? ACTION_GOTO : ACTION_STOP;
    if ((order->has_goal && !check_on_map(loader, "goto", action->goal)) ||
        (has_target && !read_target(loader, order)))
        return false;
    action->number = loader->simulation->actions.count;
    return ARRAY_PUSH(&loader->simulation->actions, *action) || FAIL_NO_MEMORY(loader->problem);
}

struct unit_spec {
    json_t *id, *leader;
    struct wend_unit_options options;
    struct order order;
    int health;
    uint32_t grenades, size, team;
    bool has_team;
    struct wend_body body;
};

static bool read_unit_spec(json_t *object, struct unit_spec *spec, struct problem *problem) {
    static const char *const HEALTHS[] = {"healthy", "partial", "damaged", NULL};
    *spec = (struct unit_spec){.options.struct_size = sizeof spec->options};
    const struct json_field fields[] = {
        JSON_FIELD_ID("id", &spec->id, .required = true),
        JSON_FIELD_NAME("type", &spec->options.type, .required = true),
        JSON_FIELD_POINT("at", &spec->options.at, .required = true),
        ORDER_FIELDS(&spec->order),
        JSON_FIELD_CHOICE("health", HEALTHS, &spec->health),
        JSON_FIELD_WHOLE("grenades", 0, UINT32_MAX, &spec->grenades),
        JSON_FIELD_ID("leader", &spec->leader),
        JSON_FIELD_WHOLE("size", 1, 16, &spec->size),
        JSON_FIELD_BODY("body", &spec->body),
        JSON_FIELD_POINT("facing", &spec->options.facing),
        JSON_FIELD_WHOLE("team", 0, UINT32_MAX, &spec->team, .given = &spec->has_team),
        {0},
    };
    return json_fields_read(object, fields, problem);
}

static bool place_walker(struct scenario_reader *loader, struct actor *actor,
                         const struct unit_spec *spec) {
    if (spec->leader || spec->size || spec->body.width || spec->grenades || spec->health ||
        spec->order.action.running)
        return FAIL(loader->problem, PROBLEM_INVALID,
                    "a %s has no leader, size, body, grenades or health, and doesn't run",
                    actor->type);
    actor->walker = wend_walker_new(spec->options.at, 0, &loader->error);
    return actor->walker || pass_on(loader);
}

static bool place_unit(struct scenario_reader *loader, struct actor *actor,
                       struct unit_spec *spec) {
    static const uint32_t PERCENTS[] = {100, 55, 20};
    struct wend_motion *motion = loader->simulation->motion;
    struct wend_unit_options *options = &spec->options;
    struct wend_point goal = spec->order.action.goal;
    if (spec->order.has_goal && !options->facing.x && !options->facing.y)
        options->facing = (struct wend_point){goal.x - options->at.x, goal.y - options->at.y};
    options->team = spec->team;
    options->has_team = actor->has_team;
    options->tag = (uint64_t)(actor - loader->simulation->actors.items);
    actor->unit = wend_unit_add(motion, options, &loader->error);
    if (!actor->unit ||
        !wend_unit_set_shape(motion, actor->unit, spec->size, spec->body, &loader->error))
        return pass_on(loader);
    wend_unit_set_health(motion, actor->unit, PERCENTS[spec->health], 100);
    wend_unit_set_grenades(motion, actor->unit, spec->grenades);
    return true;
}

static bool add_actor(struct scenario_reader *loader, json_t *object, size_t number) {
    struct unit_spec spec;
    struct id_text room;
    if (!read_unit_spec(object, &spec, loader->problem) ||
        !check_on_map(loader, "at", spec.options.at) ||
        (spec.order.has_goal && !check_on_map(loader, "goto", spec.order.action.goal)))
        return false;
    const char *id = actor_id_text(spec.id, &room), *type = spec.options.type;
    if (json_object_get(loader->numbers, id))
        return FAIL(loader->problem, PROBLEM_EXISTS, "id: another unit has '%s' too", id);
    struct actor actor = {.id = spec.id,
                          .type = type,
                          .has_team = spec.has_team && spec.team <= MAX_TEAM,
                          .team = spec.team,
                          .seeks = strcmp(type, "civ") == 0};
    if (json_object_set_new(loader->numbers, id, json_integer((json_int_t)number)) != 0 ||
        !ARRAY_PUSH(&loader->simulation->actors, actor))
        return FAIL_NO_MEMORY(loader->problem);
    struct actor *added = &loader->simulation->actors.items[number];
    return actor.seeks || strcmp(type, "player") == 0 ? place_walker(loader, added, &spec)
                                                      : place_unit(loader, added, &spec);
}

// Once all units are there, as one may name another that comes after it.
static bool resolve_actor(struct scenario_reader *loader, json_t *object, size_t number) {
    struct unit_spec spec;
    struct actor *actor = &loader->simulation->actors.items[number];
    if (!read_unit_spec(object, &spec, loader->problem))
        return false;
    if (spec.leader) {
        struct actor *leader = find_actor(loader, "leader", spec.leader);
        if (!leader)
            return false;
        if (leader->walker)
            return FAIL(loader->problem, PROBLEM_INVALID, "leader: a %s can't lead", leader->type);
        if (!wend_unit_set_leader(loader->simulation->motion, actor->unit, leader->unit,
                                  &loader->error))
            return pass_on(loader);
        actor->leader = leader;
        actor->next_minion = leader->first_minion;
        leader->first_minion = actor;
    }
    spec.order.action.actor = actor;
    struct order *order = &spec.order;
    return !(order->has_goal || order->chase || order->follow || order->action.range) ||
           add_order(loader, order);
}

static bool read_member(struct scenario_reader *loader, json_t *item, size_t number) {
    (void)number;
    json_t *id;
    const struct json_field field = JSON_FIELD_ID("", &id);
    struct actor *actor =
        field.read(&field, item, loader->problem) ? find_actor(loader, "id", id) : NULL;
    if (actor && actor->walker)
        return FAIL(loader->problem, PROBLEM_INVALID, "a %s can't be in a group", actor->type);
    return actor &&
           (ARRAY_PUSH(&loader->simulation->members, actor) || FAIL_NO_MEMORY(loader->problem));
}

static bool read_order(struct scenario_reader *loader, json_t *item, size_t number) {
    (void)number;
    struct order order = {0};
    double seconds;
    json_t *id = NULL, *group = NULL;
    const struct json_field fields[] = {
        JSON_FIELD_NUMBER("t", 0, MAX_SECONDS, &seconds, .required = true),
        JSON_FIELD_ID("unit", &id),
        JSON_FIELD_LIST("units", MAX_ITEMS, &group),
        ORDER_FIELDS(&order),
        JSON_FIELD_SWITCH("by_field", &order.action.by_field),
        {0}};
    if (!json_fields_read(item, fields, loader->problem))
        return false;
    if (!id == !json_array_size(group))
        return FAIL(loader->problem, PROBLEM_INVALID, "needs either unit, or a list of units");
    order.action.tick = tick_at(seconds);
    order.action.first = loader->simulation->members.count;
    order.action.count = json_array_size(group);
    return read_each(loader, "units", group, read_member) &&
           (!id || (order.action.actor = find_actor(loader, "unit", id))) &&
           add_order(loader, &order);
}

// ---- The map ------------------------------------------------------------------------------------

static bool read_pickup(struct scenario_reader *loader, json_t *item, size_t number) {
    (void)number;
    struct wend_pickup_options options = {.struct_size = sizeof options};
    uint32_t team = 0;
    const struct json_field fields[] = {JSON_FIELD_POINT("at", &options.at, .required = true),
                                        JSON_FIELD_NAME("vehicle", &options.vehicle),
                                        JSON_FIELD_WHOLE("team", 0, UINT32_MAX, &team),
                                        {0}};
    if (!json_fields_read(item, fields, loader->problem))
        return false;
    options.team = team;
    if (!wend_pickup_add(loader->simulation->motion, &options, &loader->error))
        return pass_on(loader);
    return ARRAY_PUSH(&loader->simulation->pickups,
                      (struct scenario_pickup){options.at, options.vehicle}) ||
           FAIL_NO_MEMORY(loader->problem);
}

static bool read_battle(struct scenario_reader *loader, json_t *item, size_t number) {
    (void)number;
    struct wend_rect area;
    const struct json_field field = JSON_FIELD_RECT("", &area);
    return field.read(&field, item, loader->problem) &&
           (ARRAY_PUSH(&loader->simulation->battles, area) || FAIL_NO_MEMORY(loader->problem));
}

static bool open_map(struct scenario_reader *loader, const char *path, struct source source) {
    struct simulation *simulation = loader->simulation;
    char *map = path_beside(path, source.map);
    if (!map)
        return FAIL_NO_MEMORY(loader->problem);
    source.map = map;
    if (backend_open(&simulation->backend, &source, NULL, loader->problem))
        simulation->world = backend_open_world(&simulation->backend, loader->problem);
    if (!simulation->world)
        problem_locate(loader->problem, "map");
    free(map);
    return simulation->world != NULL;
}

// ---- The file -----------------------------------------------------------------------------------

// At one tick leaders come before minions, so that a minion's own order outlasts the copied one.
static int compare_actions(const void *first, const void *second) {
    const struct timed_action *a = first, *b = second;
    if (a->tick != b->tick)
        return a->tick < b->tick ? -1 : 1;
    int rank = (a->actor && a->actor->leader) - (b->actor && b->actor->leader);
    return rank ? rank : (a->number > b->number) - (a->number < b->number);
}

static bool read_scenario(struct scenario_reader *loader, const char *path, struct source source) {
    struct simulation *simulation = loader->simulation;
    struct wend_motion_options options = {
        .struct_size = sizeof options, .ticks_per_second = TICKS_PER_SECOND, .long_bodies = true};
    json_t *types = NULL, *units, *orders = NULL, *edits = NULL, *pickups = NULL, *battles = NULL;
    const char *schema;
    double seconds, push_limit = 0;
    const struct json_field fields[] = {
        JSON_FIELD_TEXT("map", &source.map, .required = true),
        JSON_FIELD_NUMBER("seconds", 0, MAX_SECONDS, &seconds, .required = true),
        JSON_FIELD_LIST("units", MAX_ITEMS, &units, .required = true),
        JSON_FIELD_LIST("orders", MAX_ITEMS, &orders),
        JSON_FIELD_LIST("edits", MAX_ITEMS, &edits),
        JSON_FIELD_LIST("pickups", MAX_ITEMS, &pickups),
        JSON_FIELD_LIST("battles", MAX_BATTLES, &battles),
        JSON_FIELD_OBJECT("types", &types),
        JSON_FIELD_SWITCH("hug_roads", &options.hug_roads),
        JSON_FIELD_SWITCH("reroute", &options.reroute),
        JSON_FIELD_SWITCH("minions_collide", &options.minions_collide),
        JSON_FIELD_SWITCH("long_bodies", &options.long_bodies),
        JSON_FIELD_SWITCH("no_overlap", &options.no_overlap),
        JSON_FIELD_NUMBER("push_limit", 0.001, 1000, &push_limit),
        JSON_FIELD_TEXT("title", &simulation->title),
        JSON_FIELD_TEXT("$schema", &schema),
        {0},
    };
    if (!json_fields_read(simulation->document, fields, loader->problem) ||
        !open_map(loader, path, source))
        return false;
    simulation->last_tick = tick_at(seconds);
    options.push_limit = (uint32_t)lround(push_limit * 1000);
    simulation->motion = wend_motion_new_on_world(simulation->world, &options, &loader->error);
    return (simulation->motion || pass_on(loader)) && read_types(loader, types) &&
           read_each(loader, "units", units, add_actor) &&
           read_each(loader, "units", units, resolve_actor) &&
           read_each(loader, "orders", orders, read_order) &&
           read_each(loader, "edits", edits, scenario_read_edit) &&
           read_each(loader, "pickups", pickups, read_pickup) &&
           read_each(loader, "battles", battles, read_battle);
}

static json_t *parse(const char *path, struct problem *problem) {
    struct file file;
    if (!file_read(path, MAX_FILE_BYTES, &file, problem))
        return NULL;
    json_error_t error;
    json_t *document =
        json_loadb(file.text.start, file.text.length, JSON_REJECT_DUPLICATES, &error);
    if (!document)
        problem_set(problem, PROBLEM_INVALID, "%s: line %d, column %d: %s", path, error.line,
                    error.column, error.text);
    file_free(&file);
    return document;
}

bool scenario_load(struct simulation *simulation, const char *path, struct source source,
                   struct problem *problem) {
    *simulation = (struct simulation){.title = path_file_name(path)};
    if (!(simulation->document = parse(path, problem)))
        return false;
    struct scenario_reader loader = {
        .simulation = simulation, .numbers = json_object(), .problem = problem};
    bool loaded = loader.numbers ? read_scenario(&loader, path, source) : FAIL_NO_MEMORY(problem);
    json_decref(loader.numbers);
    wend_world_close(loader.scratch);
    if (!loaded)
        problem_locate(problem, "%s", path);
    else if (simulation->actions.count)
        qsort(simulation->actions.items, simulation->actions.count, sizeof(struct timed_action),
              compare_actions);
    return loaded;
}
