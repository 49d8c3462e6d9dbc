#include "client/motion/unit_type.h"

#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_MASS = 100,
    MAX_MASS = 100000,
    DEFAULT_TURN_RATE = 90,
    MAX_SEPARATION = 64 * WEND_TILE,
    MAX_SPEED_FACTOR = 10 * FACTOR_ONE,
};

bool check_at_most(const char *field, uint64_t value, uint32_t most, struct problem *problem) {
    return value <= most ||
           FAIL(problem, PROBLEM_INVALID, "%s: %" PRIu64 " is more than %u", field, value, most);
}

bool check_body(struct wend_body body, struct problem *problem) {
    return (!body.width == !body.length && MAX(body.width, body.length) <= MAX_BODY_SIDE) ||
           FAIL(problem, PROBLEM_INVALID, "body: the sides of %ux%u are not from 1 to %d",
                body.width, body.length, MAX_BODY_SIDE);
}

static bool read_numbers(struct unit_type *type, const struct wend_unit_type *given,
                         struct problem *problem) {
    type->given = *given;
    type->given.name = type->given.profile = NULL;
    type->given.inline_profile = NULL;
    type->given.terrain_speeds = NULL;
    type->given.mass = given->mass ? given->mass : DEFAULT_MASS;
    type->given.turn_rate = given->turn_rate ? given->turn_rate : DEFAULT_TURN_RATE;
    return check_at_most("speed", given->speed, MAX_SPEED, problem) &&
           check_at_most("mass", given->mass, MAX_MASS, problem) &&
           check_at_most("separation", given->separation, MAX_SEPARATION, problem) &&
           check_body(given->body, problem);
}

static bool read_profile(struct profile *profile, const struct wend_unit_type *given,
                         const struct ground_world *world, struct problem *problem) {
    if (!check_one_profile(given->profile, given->inline_profile, problem))
        return false;
    if (given->inline_profile)
        return profile_from(given->inline_profile, profile, problem);
    const char *name = given->profile ? given->profile : BUILT_IN_PROFILES[0].name;
    if (world->ops) {
        const struct wend_profile *named = world->ops->profile(world->self, name, problem);
        return named && profile_from(named, profile, problem);
    }
    const struct profile *built_in = profile_find(NULL, 0, name, strlen(name));
    if (!built_in)
        return FAIL(problem, PROBLEM_INVALID, "profile: '%s' is not built in; give it inline",
                    name);
    *profile = *built_in;
    return true;
}

// Queries spell the profile out, so that the search and the unit agree whatever service answers.
// A preset keeps Z's rules even if the service has another profile under that name.
static bool read_rules(struct unit_type *type, const struct wend_unit_type *given,
                       struct motion_ground *ground, bool is_preset, struct problem *problem) {
    struct profile profile;
    if (!read_profile(&profile, given, is_preset ? &(struct ground_world){0} : &ground->world,
                      problem))
        return false;
    for (uint32_t i = 0; i < profile.own_count; i++)
        if (ground_add_terrain(ground, profile.own[i].terrain, problem) < 0)
            return false;
    if (!rules_init(&type->rules, &profile, false, &ground->terrains, problem))
        return false;
    for (uint32_t i = 0; i < ground->terrains.count; i++) {
        struct step_cost cost = type->rules.costs[i];
        if (cost.straight)
            type->costs[type->cost_count++] =
                (struct wend_cost){ground->terrains.terrains[i].name, cost.straight, cost.diagonal};
    }
    return true;
}

static bool read_speed_factors(struct unit_type *type, const struct wend_unit_type *given,
                               struct motion_ground *ground, struct problem *problem) {
    for (size_t i = 0; i < MAX_TERRAINS; i++)
        type->speed_factors[i] = FACTOR_ONE;
    if (!check_list(given->terrain_speeds, given->terrain_speed_count, "terrain_speeds", problem))
        return false;
    for (size_t i = 0; i < given->terrain_speed_count; i++) {
        struct wend_terrain_speed speed = given->terrain_speeds[i];
        if (!speed.terrain || speed.factor < 1 || speed.factor > MAX_SPEED_FACTOR)
            return FAIL(problem, PROBLEM_INVALID,
                        "terrain_speeds[%zu]: needs a terrain, and a factor from 1 to %d", i,
                        MAX_SPEED_FACTOR);
        int terrain = ground_add_terrain(ground, speed.terrain, problem);
        if (terrain < 0)
            return false;
        type->speed_factors[terrain] = speed.factor;
    }
    return true;
}

static struct unit_type *new_type(const struct wend_unit_type *given, struct motion_ground *ground,
                                  bool is_preset, struct problem *problem) {
    struct unit_type *type = calloc(1, sizeof *type);
    if (!type)
        (void)FAIL_NO_MEMORY(problem);
    else if (!given->name || !given->name[0] || strlen(given->name) >= sizeof type->name)
        problem_set(problem, PROBLEM_INVALID, "name: needs 1 to %zu bytes", sizeof type->name - 1);
    else if (read_numbers(type, given, problem) &&
             read_rules(type, given, ground, is_preset, problem) &&
             read_speed_factors(type, given, ground, problem)) {
        memcpy(type->name, given->name, strlen(given->name));
        return type;
    }
    free(type);
    return NULL;
}

// ---- The unit types of the Zod Engine

#define PIXEL (WEND_TILE / 16)

static const struct wend_terrain_speed TERRAIN_SPEEDS[] = {
    {"road", 1689}, {"bridge", 1689}, {"water", 700}, {"swamp", 700}};

#define TYPE(name_, profile_, pixels, stamina, explosive_, ...)                                    \
    {                                                                                              \
        .struct_size = sizeof(struct wend_unit_type), .name = (name_), .profile = (profile_),      \
        .terrain_speeds = TERRAIN_SPEEDS, .terrain_speed_count = COUNT_OF(TERRAIN_SPEEDS),         \
        .speed = PIXEL * (pixels), .stamina_ms = (stamina), .explosive = (explosive_), __VA_ARGS__ \
    }
#define ROBOT(name, pixels, stamina, explosive, squad)                                             \
    TYPE(name, "robot", pixels, stamina, explosive, .boards = true, .squad_size = (squad))
#define VEHICLE(name, pixels, stamina, explosive)                                                  \
    TYPE(name, "vehicle", pixels, stamina, explosive, .boardable = true)
#define CANNON(name, explosive) TYPE(name, "vehicle", 0, 0, explosive, .boardable = false)

static const struct wend_unit_type PRESETS[] = {
    ROBOT("grunt", 14, 11143, false, 3),
    ROBOT("sniper", 14, 13371, false, 3),
    ROBOT("laser", 14, 12629, false, 4),
    ROBOT("psycho", 12, 13000, false, 3),
    ROBOT("pyro", 12, 13000, false, 4),
    ROBOT("tough", 12, 6500, true, 2),
    VEHICLE("jeep", 17, 9176, false),
    VEHICLE("light_tank", 14, 11143, true),
    TYPE("apc", "vehicle", 14, 11143, true, .boardable = false),
    VEHICLE("crane", 14, 0, false),
    VEHICLE("medium_tank", 12, 13867, true),
    VEHICLE("heavy_tank", 9, 14560, true),
    VEHICLE("missile_launcher", 6, 17333, true),
    CANNON("gatling", false),
    CANNON("gun", true),
    CANNON("howitzer", true),
    CANNON("missile_cannon", true),
};

static const struct wend_unit_type *preset_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++)
        if (strcmp(name, PRESETS[i].name) == 0)
            return &PRESETS[i];
    return NULL;
}

bool wend_unit_type_preset(const char *name, struct wend_unit_type *type) {
    const struct wend_unit_type *preset = preset_find(name);
    size_t size = type->struct_size;
    if (!preset || size <= sizeof size)
        return false;
    memset(type, 0, size);
    memcpy(type, preset, MIN(size, sizeof *preset));
    type->struct_size = size;
    return true;
}

// ---- A motion's types

static const struct unit_type *find_type(const struct unit_types *types, const char *name) {
    for (size_t i = 0; i < types->count; i++)
        if (strcmp(name, types->items[i]->name) == 0)
            return types->items[i];
    return NULL;
}

// A terrain that was added between two types has no cost in the earlier one.
static uint32_t number_of_rules(const struct unit_types *types, const struct rules *rules) {
    uint32_t number = 0;
    while (number < types->count && rules_compare(rules, &types->items[number]->rules) != 0)
        number++;
    return number;
}

static const struct unit_type *add_type(struct unit_types *types,
                                        const struct wend_unit_type *given, bool is_preset,
                                        struct problem *problem) {
    struct unit_type *type = new_type(given, types->ground, is_preset, problem);
    if (type)
        type->rules_number = number_of_rules(types, &type->rules);
    if (!type || ARRAY_PUSH(types, type) || FAIL_NO_MEMORY(problem))
        return type;
    free(type);
    return NULL;
}

const struct unit_type *unit_types_get(struct unit_types *types, const char *name,
                                       struct problem *problem) {
    const struct unit_type *type = find_type(types, name);
    if (type)
        return type;
    const struct wend_unit_type *preset = preset_find(name);
    if (preset)
        return add_type(types, preset, true, problem);
    problem_set(problem, PROBLEM_INVALID, "there is no unit type '%s'", name);
    return NULL;
}

bool unit_types_define(struct unit_types *types, const struct wend_unit_type *given,
                       struct problem *problem) {
    struct wend_unit_type type;
    if (!copy_sized(&type, sizeof type, given, "wend_unit_type", problem))
        return false;
    if (type.name && find_type(types, type.name))
        return FAIL(problem, PROBLEM_EXISTS, "the unit type '%s' is in use", type.name);
    return add_type(types, &type, false, problem) != NULL;
}

void unit_types_free(struct unit_types *types) {
    for (size_t i = 0; i < types->count; i++)
        free(types->items[i]);
    ARRAY_FREE(types);
}
