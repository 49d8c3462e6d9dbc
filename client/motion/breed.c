#include "client/motion/breed.h"

#include <string.h>

#include "client/motion/motion.h"

enum {
    DEFAULT_MASS = 100,
    MAX_MASS = 100000,
    DEFAULT_TURN_RATE = 90,
    MAX_SEPARATION = 64 * WEND_TILE,
    MAX_SPEED_FACTOR = 10 * FACTOR_ONE,
};

bool breed_check_body(struct wend_body body, struct problem *problem) {
    return (!body.width == !body.length && MAX(body.width, body.length) <= MAX_BODY_SIDE) ||
           FAIL(problem, PROBLEM_INVALID, "body: the sides of %ux%u are not from 1 to %d",
                body.width, body.length, MAX_BODY_SIDE);
}

static bool read_numbers(struct breed *breed, const struct wend_unit_type *type,
                         struct problem *problem) {
    breed->type = *type;
    breed->type.name = breed->type.profile = NULL;
    breed->type.inline_profile = NULL;
    breed->type.terrain_speeds = NULL;
    breed->type.mass = type->mass ? type->mass : DEFAULT_MASS;
    breed->type.turn_rate = type->turn_rate ? type->turn_rate : DEFAULT_TURN_RATE;
    return check_at_most("speed", type->speed, MAX_SPEED, problem) &&
           check_at_most("mass", type->mass, MAX_MASS, problem) &&
           check_at_most("separation", type->separation, MAX_SEPARATION, problem) &&
           breed_check_body(type->body, problem);
}

static bool read_profile(struct profile *profile, const struct wend_unit_type *type,
                         struct problem *problem) {
    if (type->profile && type->inline_profile)
        return FAIL(problem, PROBLEM_INVALID, "give profile or inline_profile, not both");
    if (type->inline_profile)
        return profile_from(type->inline_profile, profile, problem);
    const char *name = type->profile ? type->profile : BUILT_IN_PROFILES[0].name;
    const struct profile *built_in = profile_find(NULL, 0, name, strlen(name));
    if (!built_in)
        return FAIL(problem, PROBLEM_INVALID, "profile: '%s' is not built in; give it inline",
                    name);
    *profile = *built_in;
    return true;
}

// Queries spell the profile out, so that a service's configuration can't make it another one.
static bool read_rules(struct breed *breed, const struct wend_unit_type *type,
                       struct ground *ground, struct problem *problem) {
    struct profile profile;
    if (!read_profile(&profile, type, problem))
        return false;
    for (uint32_t i = 0; i < profile.own_count; i++)
        if (ground_add_terrain(ground, profile.own[i].terrain, problem) < 0)
            return false;
    if (!rules_init(&breed->rules, &profile, false, &ground->terrains, problem))
        return false;
    for (uint32_t i = 0; i < ground->terrains.count; i++) {
        struct step_cost cost = breed->rules.costs[i];
        if (cost.straight)
            breed->costs[breed->cost_count++] =
                (struct wend_cost){ground->terrains.terrains[i].name, cost.straight, cost.diagonal};
    }
    return true;
}

static bool read_speed_factors(struct breed *breed, const struct wend_unit_type *type,
                               struct ground *ground, struct problem *problem) {
    for (size_t i = 0; i < MAX_TERRAINS; i++)
        breed->speed_factors[i] = FACTOR_ONE;
    if (!check_list(type->terrain_speeds, type->terrain_speed_count, "terrain_speeds", problem))
        return false;
    for (size_t i = 0; i < type->terrain_speed_count; i++) {
        struct wend_terrain_speed speed = type->terrain_speeds[i];
        if (!speed.terrain || speed.factor < 1 || speed.factor > MAX_SPEED_FACTOR)
            return FAIL(problem, PROBLEM_INVALID,
                        "terrain_speeds[%zu]: needs a terrain, and a factor from 1 to %d", i,
                        MAX_SPEED_FACTOR);
        int terrain = ground_add_terrain(ground, speed.terrain, problem);
        if (terrain < 0)
            return false;
        breed->speed_factors[terrain] = speed.factor;
    }
    return true;
}

struct breed *breed_new(const struct wend_unit_type *type, struct ground *ground,
                        struct problem *problem) {
    struct breed *breed = calloc(1, sizeof *breed);
    if (!breed)
        (void)FAIL_NO_MEMORY(problem);
    else if (!type->name || !type->name[0] || strlen(type->name) >= sizeof breed->name)
        problem_set(problem, PROBLEM_INVALID, "name: needs 1 to %zu bytes", sizeof breed->name - 1);
    else if (read_numbers(breed, type, problem) && read_rules(breed, type, ground, problem) &&
             read_speed_factors(breed, type, ground, problem)) {
        memcpy(breed->name, type->name, strlen(type->name));
        return breed;
    }
    free(breed);
    return NULL;
}
