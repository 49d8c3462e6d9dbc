// Reads a scenario file into a simulation. schemas/scenario.json describes the format.
#include <math.h>
#include <string.h>

#include "client/cli/simulate/fields.h"
#include "client/cli/simulate/simulation.h"
#include "common/formats/text.h"
#include "common/grid/terrain.h"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_SECONDS = 86400,
    MAX_ENTRIES = 50000, // in a list
    MAX_BATTLES = 1024,
    MAX_TYPES = 1024,
};

struct loader {
    struct simulation *simulation;
    json_t *numbers;            // of the actors, by id
    struct wend_world *scratch; // on which edits are tried out
    struct wend_error error;
    struct problem *problem;
};

typedef bool entry_reader(struct loader *loader, json_t *entry, size_t number);

// After a call of libwend has failed.
static bool pass_on(struct loader *loader) {
    return FAIL(loader->problem, PROBLEM_INVALID, "%s", loader->error.message);
}

static bool read_each(struct loader *loader, const char *name, json_t *list, entry_reader *read) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!read(loader, json_array_get(list, i), i)) {
            problem_locate(loader->problem, "%s[%zu]", name, i);
            return false;
        }
    }
    return true;
}

static uint32_t tick_at(double seconds) {
    return (uint32_t)lround(seconds * TICKS_PER_SECOND);
}

static bool check_on_map(struct loader *loader, const char *field, struct wend_point at) {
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
        const struct field field = FIELD_WHOLE(terrain, 1, 65535, &cost->straight);
        if (!field.read(&field, value, problem)) {
            problem_locate(problem, "costs: %.60s", terrain);
            return false;
        }
    }
    profile->costs = costs;
    return true;
}

static bool read_type(struct loader *loader, const char *name, json_t *entry) {
    struct wend_unit_type type = {.struct_size = sizeof type};
    const char *base = json_string_value(json_object_get(entry, "base"));
    if (base && !wend_unit_type_preset(name_of(base).text, &type))
        return FAIL(loader->problem, PROBLEM_INVALID, "base: there is no preset '%s'", base);
    struct wend_profile profile = {.struct_size = sizeof profile};
    struct wend_cost costs[MAX_TERRAINS];
    json_t *priced = NULL;
    const struct field fields[] = {
        FIELD_NAME("base", &base),
        FIELD_OBJECT("costs", &priced),
        FIELD_WHOLE("size", 1, 16, &profile.size),
        FIELD_TILES("speed", 0, 64, &type.speed, .required = !base),
        FIELD_BODY("body", &type.body),
        FIELD_WHOLE("mass", 1, 100000, &type.mass),
        FIELD_TILES("separation", 0, 64, &type.separation),
        FIELD_WHOLE("turn_rate", 1, 100000, &type.turn_rate),
        FIELD_SWITCH("explosive", &type.explosive),
        FIELD_SWITCH("push_resistant", &type.push_resistant),
        {0},
    };
    if (!fields_read(entry, fields, loader->problem) ||
        !read_costs(priced, &profile, costs, loader->problem))
        return false;
    if (profile.size && !priced)
        return FAIL(loader->problem, PROBLEM_INVALID, "size: needs costs too; or give it by unit");
    if (priced) {
        type.profile = NULL;
        type.inline_profile = &profile;
        if (!wend_world_view(loader->simulation->world, NULL, &profile, false, &loader->error))
            return pass_on(loader); // a terrain that the map doesn't know
    }
    type.name = name;
    return wend_motion_define(loader->simulation->motion, &type, &loader->error) || pass_on(loader);
}

static bool read_types(struct loader *loader, json_t *types) {
    if (json_object_size(types) > MAX_TYPES)
        return FAIL(loader->problem, PROBLEM_TOO_LARGE, "types: more than %d", MAX_TYPES);
    const char *name;
    json_t *entry;
    json_object_foreach(types, name, entry) {
        if (!read_type(loader, name_of(name).text, entry)) {
            problem_locate(loader->problem, "types: %.60s", name);
            return false;
        }
    }
    return true;
}

// ---- Units and orders ---------------------------------------------------------------------------

static struct actor *find_actor(struct loader *loader, const char *field, json_t *id) {
    struct id_text room;
    json_t *number = json_object_get(loader->numbers, actor_id_text(id, &room));
    if (number)
        return &loader->simulation->actors.items[json_integer_value(number)];
    problem_set(loader->problem, PROBLEM_INVALID, "%s: no unit has the id '%s'", field,
                actor_id_text(id, &room));
    return NULL;
}

// An order, as a unit or an entry of `orders` gives it.
struct order {
    struct cue cue;
    bool has_goal;
    json_t *chase;
};

#define ORDER_FIELDS(order)                                                                        \
    FIELD_POINT("goto", &(order)->cue.goal, .given = &(order)->has_goal),                          \
        FIELD_ID("chase", &(order)->chase), FIELD_SWITCH("running", &(order)->cue.running)

static bool add_order(struct loader *loader, struct order *order) {
    struct cue *cue = &order->cue;
    if (order->chase && (order->has_goal || !cue->actor->seeks))
        return FAIL(loader->problem, PROBLEM_INVALID, "chase: is for a civ that has no goto");
    if ((order->has_goal && !check_on_map(loader, "goto", cue->goal)) ||
        (order->chase && !(cue->quarry = find_actor(loader, "chase", order->chase))))
        return false;
    cue->stops = !order->has_goal && !order->chase;
    cue->number = loader->simulation->cues.count;
    return ARRAY_PUSH(&loader->simulation->cues, *cue) || FAIL_NO_MEMORY(loader->problem);
}

struct entry {
    json_t *id, *leader;
    struct wend_unit_options options;
    struct order order;
    int health;
    uint32_t grenades, size, team;
    struct wend_body body;
};

static bool read_entry(json_t *object, struct entry *entry, struct problem *problem) {
    static const char *const HEALTHS[] = {"healthy", "partial", "damaged", NULL};
    *entry = (struct entry){.options.struct_size = sizeof entry->options};
    const struct field fields[] = {
        FIELD_ID("id", &entry->id, .required = true),
        FIELD_NAME("type", &entry->options.type, .required = true),
        FIELD_POINT("at", &entry->options.at, .required = true),
        ORDER_FIELDS(&entry->order),
        FIELD_CHOICE("health", HEALTHS, &entry->health),
        FIELD_WHOLE("grenades", 0, UINT32_MAX, &entry->grenades),
        FIELD_ID("leader", &entry->leader),
        FIELD_WHOLE("size", 1, 16, &entry->size),
        FIELD_BODY("body", &entry->body),
        FIELD_POINT("facing", &entry->options.facing),
        FIELD_WHOLE("team", 0, UINT32_MAX, &entry->team),
        {0},
    };
    return fields_read(object, fields, problem);
}

static bool place_walker(struct loader *loader, struct actor *actor, const struct entry *entry) {
    if (entry->leader || entry->size || entry->body.width || entry->grenades || entry->health ||
        entry->order.cue.running)
        return FAIL(loader->problem, PROBLEM_INVALID,
                    "a %s has no leader, size, body, grenades or health, and doesn't run",
                    actor->type);
    actor->walker = wend_walker_new(entry->options.at, 0, &loader->error);
    return actor->walker || pass_on(loader);
}

static bool place_unit(struct loader *loader, struct actor *actor, struct entry *entry) {
    static const uint32_t PERCENTS[] = {100, 55, 20};
    struct wend_motion *motion = loader->simulation->motion;
    struct wend_unit_options *options = &entry->options;
    struct wend_point goal = entry->order.cue.goal;
    if (entry->order.has_goal && !options->facing.x && !options->facing.y)
        options->facing = (struct wend_point){goal.x - options->at.x, goal.y - options->at.y};
    options->team = entry->team;
    options->tag = (uint64_t)(actor - loader->simulation->actors.items);
    actor->unit = wend_unit_add(motion, options, &loader->error);
    if (!actor->unit ||
        !wend_unit_set_shape(motion, actor->unit, entry->size, entry->body, &loader->error))
        return pass_on(loader);
    wend_unit_set_health(motion, actor->unit, PERCENTS[entry->health], 100);
    wend_unit_set_grenades(motion, actor->unit, entry->grenades);
    return true;
}

static bool add_actor(struct loader *loader, json_t *object, size_t number) {
    struct entry entry;
    struct id_text room;
    if (!read_entry(object, &entry, loader->problem) ||
        !check_on_map(loader, "at", entry.options.at) ||
        (entry.order.has_goal && !check_on_map(loader, "goto", entry.order.cue.goal)))
        return false;
    const char *id = actor_id_text(entry.id, &room), *type = entry.options.type;
    if (json_object_get(loader->numbers, id))
        return FAIL(loader->problem, PROBLEM_EXISTS, "id: another unit has '%s' too", id);
    struct actor actor = {.id = entry.id, .type = type, .seeks = strcmp(type, "civ") == 0};
    if (json_object_set_new(loader->numbers, id, json_integer((json_int_t)number)) != 0 ||
        !ARRAY_PUSH(&loader->simulation->actors, actor))
        return FAIL_NO_MEMORY(loader->problem);
    struct actor *added = &loader->simulation->actors.items[number];
    return actor.seeks || strcmp(type, "player") == 0 ? place_walker(loader, added, &entry)
                                                      : place_unit(loader, added, &entry);
}

// Once all units are there, as one may name another that comes after it.
static bool link_actor(struct loader *loader, json_t *object, size_t number) {
    struct entry entry;
    struct actor *actor = &loader->simulation->actors.items[number];
    if (!read_entry(object, &entry, loader->problem))
        return false;
    if (entry.leader) {
        const struct actor *leader = find_actor(loader, "leader", entry.leader);
        if (!leader)
            return false;
        if (leader->walker)
            return FAIL(loader->problem, PROBLEM_INVALID, "leader: a %s can't lead", leader->type);
        if (!wend_unit_set_leader(loader->simulation->motion, actor->unit, leader->unit,
                                  &loader->error))
            return pass_on(loader);
        actor->is_minion = true;
    }
    entry.order.cue.actor = actor;
    return !(entry.order.has_goal || entry.order.chase) || add_order(loader, &entry.order);
}

static bool read_order(struct loader *loader, json_t *entry, size_t number) {
    (void)number;
    struct order order = {0};
    double seconds;
    json_t *id;
    const struct field fields[] = {FIELD_NUMBER("t", 0, MAX_SECONDS, &seconds, .required = true),
                                   FIELD_ID("unit", &id, .required = true),
                                   ORDER_FIELDS(&order),
                                   {0}};
    if (!fields_read(entry, fields, loader->problem))
        return false;
    order.cue.tick = tick_at(seconds);
    order.cue.actor = find_actor(loader, "unit", id);
    return order.cue.actor && add_order(loader, &order);
}

// ---- The map ------------------------------------------------------------------------------------

static bool try_edit(struct loader *loader, const struct wend_edit *edit) {
    struct session *session = &loader->simulation->session;
    if (!loader->scratch && !(loader->scratch = session_open_world(session, loader->problem)))
        return false;
    if (session_wait(session, wend_world_edit(loader->scratch, edit, 1, 0), loader->problem))
        return true;
    // libwend has counted the one edit that it was given.
    static const char PLACE[] = "edits[0]: ";
    char *message = loader->problem->message;
    if (strncmp(message, PLACE, strlen(PLACE)) == 0)
        memmove(message, message + strlen(PLACE), strlen(message) - strlen(PLACE) + 1);
    return false;
}

static bool read_edit(struct loader *loader, json_t *entry, size_t number) {
    (void)number;
    static const char *const OBSTACLES[] = {"none", "breakable", "solid", NULL};
    struct cue cue = {.number = loader->simulation->cues.count};
    double seconds = 0;
    int obstacle = WEND_OBSTACLE_KEEP - WEND_OBSTACLE_NONE;
    const struct field fields[] = {FIELD_NUMBER("t", 0, MAX_SECONDS, &seconds),
                                   FIELD_RECT("rect", &cue.edit.rect, .required = true),
                                   FIELD_TEXT("terrain", &cue.edit.terrain),
                                   FIELD_CHOICE("obstacle", OBSTACLES, &obstacle),
                                   {0}};
    if (!fields_read(entry, fields, loader->problem))
        return false;
    cue.tick = tick_at(seconds);
    cue.edit.obstacle = (enum wend_obstacle)(WEND_OBSTACLE_NONE + obstacle);
    return try_edit(loader, &cue.edit) &&
           (ARRAY_PUSH(&loader->simulation->cues, cue) || FAIL_NO_MEMORY(loader->problem));
}

static bool read_pickup(struct loader *loader, json_t *entry, size_t number) {
    (void)number;
    struct wend_pickup_options options = {.struct_size = sizeof options};
    uint32_t team = 0;
    const struct field fields[] = {FIELD_POINT("at", &options.at, .required = true),
                                   FIELD_NAME("vehicle", &options.vehicle),
                                   FIELD_WHOLE("team", 0, UINT32_MAX, &team),
                                   {0}};
    if (!fields_read(entry, fields, loader->problem))
        return false;
    options.team = team;
    if (!wend_pickup_add(loader->simulation->motion, &options, &loader->error))
        return pass_on(loader);
    return ARRAY_PUSH(&loader->simulation->prizes, (struct prize){options.at, options.vehicle}) ||
           FAIL_NO_MEMORY(loader->problem);
}

static bool read_battle(struct loader *loader, json_t *entry, size_t number) {
    (void)number;
    struct wend_rect area;
    const struct field field = FIELD_RECT("", &area);
    return field.read(&field, entry, loader->problem) &&
           (ARRAY_PUSH(&loader->simulation->battles, area) || FAIL_NO_MEMORY(loader->problem));
}

static bool open_map(struct loader *loader, const char *path, struct source source) {
    struct simulation *simulation = loader->simulation;
    char *map = path_beside(path, source.map);
    if (!map)
        return FAIL_NO_MEMORY(loader->problem);
    source.map = map;
    if (session_open(&simulation->session, &source, NULL, loader->problem))
        simulation->world = session_open_world(&simulation->session, loader->problem);
    if (!simulation->world)
        problem_locate(loader->problem, "map");
    free(map);
    return simulation->world != NULL;
}

// ---- The file -----------------------------------------------------------------------------------

// At one tick leaders come before minions, so that a minion's own order outlasts the copied one.
static int compare_cues(const void *first, const void *second) {
    const struct cue *a = first, *b = second;
    if (a->tick != b->tick)
        return a->tick < b->tick ? -1 : 1;
    int rank = (a->actor && a->actor->is_minion) - (b->actor && b->actor->is_minion);
    return rank ? rank : (a->number > b->number) - (a->number < b->number);
}

static bool read_scenario(struct loader *loader, const char *path, struct source source) {
    struct simulation *simulation = loader->simulation;
    struct wend_motion_options options = {
        .struct_size = sizeof options, .ticks_per_second = TICKS_PER_SECOND, .long_bodies = true};
    json_t *types = NULL, *units, *orders = NULL, *edits = NULL, *pickups = NULL, *battles = NULL;
    const char *schema;
    double seconds, push_limit = 0;
    const struct field fields[] = {
        FIELD_TEXT("map", &source.map, .required = true),
        FIELD_NUMBER("seconds", 0, MAX_SECONDS, &seconds, .required = true),
        FIELD_LIST("units", MAX_ENTRIES, &units, .required = true),
        FIELD_LIST("orders", MAX_ENTRIES, &orders),
        FIELD_LIST("edits", MAX_ENTRIES, &edits),
        FIELD_LIST("pickups", MAX_ENTRIES, &pickups),
        FIELD_LIST("battles", MAX_BATTLES, &battles),
        FIELD_OBJECT("types", &types),
        FIELD_SWITCH("hug_roads", &options.hug_roads),
        FIELD_SWITCH("long_bodies", &options.long_bodies),
        FIELD_SWITCH("no_overlap", &options.no_overlap),
        FIELD_NUMBER("push_limit", 0.001, 1000, &push_limit),
        FIELD_TEXT("title", &simulation->title),
        FIELD_TEXT("$schema", &schema),
        {0},
    };
    if (!fields_read(simulation->document, fields, loader->problem) ||
        !open_map(loader, path, source))
        return false;
    simulation->last_tick = tick_at(seconds);
    options.push_limit = (uint32_t)lround(push_limit * 1000);
    simulation->motion = wend_motion_new_on_world(simulation->world, &options, &loader->error);
    return (simulation->motion || pass_on(loader)) && read_types(loader, types) &&
           read_each(loader, "units", units, add_actor) &&
           read_each(loader, "units", units, link_actor) &&
           read_each(loader, "orders", orders, read_order) &&
           read_each(loader, "edits", edits, read_edit) &&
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
    struct loader loader = {.simulation = simulation, .numbers = json_object(), .problem = problem};
    bool loaded = loader.numbers ? read_scenario(&loader, path, source) : FAIL_NO_MEMORY(problem);
    json_decref(loader.numbers);
    wend_world_close(loader.scratch);
    if (!loaded)
        problem_locate(problem, "%s", path);
    else if (simulation->cues.count)
        qsort(simulation->cues.items, simulation->cues.count, sizeof(struct cue), compare_cues);
    return loaded;
}
