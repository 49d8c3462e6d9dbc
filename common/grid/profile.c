#include "common/grid/profile.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

#define EVERY_GROUND(straight, diagonal)                                                           \
    {                                                                                              \
        [TERRAIN_OPEN] = {straight, diagonal}, [TERRAIN_ROAD] = {straight, diagonal},              \
        [TERRAIN_BRIDGE] = {straight, diagonal}, [TERRAIN_WATER] = {straight, diagonal},           \
        [TERRAIN_SWAMP] = {straight, diagonal},                                                    \
    }

const struct profile BUILT_IN_PROFILES[BUILT_IN_PROFILE_COUNT] = {
    {.name = "walker", .size = 1, .moves = 8, .built_in = EVERY_GROUND(1000, 1414)},
    {.name = "robot",
     .size = 1,
     .moves = 8,
     .built_in = {[TERRAIN_OPEN] = {100, 141},
                  [TERRAIN_ROAD] = {46, 65},
                  [TERRAIN_BRIDGE] = {46, 65},
                  [TERRAIN_WATER] = {143, 202},
                  [TERRAIN_SWAMP] = {143, 202}}},
    {.name = "vehicle",
     .size = 2,
     .moves = 8,
     .built_in =
         {[TERRAIN_OPEN] = {100, 141}, [TERRAIN_ROAD] = {46, 65}, [TERRAIN_BRIDGE] = {46, 65}}},
    // In Westward water blocks, and a route's cost is its number of steps.
    {.name = "westward",
     .size = 1,
     .moves = 4,
     .built_in = {[TERRAIN_OPEN] = {1, 1}, [TERRAIN_ROAD] = {1, 1}, [TERRAIN_BRIDGE] = {1, 1}}},
};

static const struct profile *find_among(const struct profile *profiles, size_t count,
                                        const char *name, size_t length) {
    for (size_t i = 0; i < count; i++)
        if (text_is(name, length, profiles[i].name))
            return &profiles[i];
    return NULL;
}

const struct profile *profile_find(const struct profile *configured, size_t configured_count,
                                   const char *name, size_t length) {
    const struct profile *found = find_among(configured, configured_count, name, length);
    return found ? found : find_among(BUILT_IN_PROFILES, BUILT_IN_PROFILE_COUNT, name, length);
}

void profile_init(struct profile *profile) {
    *profile = (struct profile){.size = 1, .moves = 8};
}

bool profile_set_size(struct profile *profile, int64_t size, struct problem *problem) {
    if (size < 1 || size > MAX_FOOTPRINT)
        return FAIL(problem, PROBLEM_INVALID, "size: %" PRId64 " is not from 1 to %d", size,
                    MAX_FOOTPRINT);
    profile->size = (uint32_t)size;
    return true;
}

bool profile_set_moves(struct profile *profile, int64_t moves, struct problem *problem) {
    if (moves != 4 && moves != 8)
        return FAIL(problem, PROBLEM_INVALID, "moves: %" PRId64 " is neither 4 nor 8", moves);
    profile->moves = (uint32_t)moves;
    return true;
}

// Where the profile keeps this terrain's cost, or NULL if it has no room for another.
static struct step_cost *cost_of(struct profile *profile, const char *terrain, size_t length) {
    for (int i = 0; i < TERRAIN_BUILT_IN_COUNT; i++)
        if (text_is(terrain, length, TERRAIN_NAMES[i]))
            return &profile->built_in[i];
    for (uint32_t i = 0; i < profile->own_count; i++)
        if (text_is(terrain, length, profile->own[i].terrain))
            return &profile->own[i].cost;
    if (profile->own_count == COUNT_OF(profile->own))
        return NULL;
    memcpy(profile->own[profile->own_count].terrain, terrain, length);
    return &profile->own[profile->own_count++].cost;
}

static bool check_cost(int64_t cost, const char *terrain, size_t length, struct problem *problem) {
    return (cost >= 1 && cost <= MAX_STEP_COST) ||
           FAIL(problem, PROBLEM_INVALID, "costs: %" PRId64 " for '%.*s' is not from 1 to %d", cost,
                (int)length, terrain, MAX_STEP_COST);
}

bool profile_set_cost(struct profile *profile, const char *terrain, size_t length, int64_t straight,
                      const int64_t *diagonal, struct problem *problem) {
    if (!terrain_check_name(terrain, length, problem) ||
        !check_cost(straight, terrain, length, problem) ||
        (diagonal && !check_cost(*diagonal, terrain, length, problem)))
        return false;
    struct step_cost *cost = cost_of(profile, terrain, length);
    if (!cost)
        return FAIL(problem, PROBLEM_TOO_LARGE, "costs: a profile prices at most %d terrains",
                    MAX_TERRAINS);
    cost->straight = (uint32_t)straight;
    cost->diagonal = (uint32_t)(diagonal ? *diagonal : lround((double)straight * M_SQRT2));
    return true;
}

static uint32_t scale_cost(uint32_t cost, uint32_t factor) {
    uint64_t scaled = ((uint64_t)cost * factor + COST_FACTOR_ONE / 2) / COST_FACTOR_ONE;
    return cost ? (uint32_t)CLAMP(scaled, 1, MAX_SCALED_COST) : 0;
}

struct step_cost profile_scaled_cost(const struct profile *profile, uint32_t factor) {
    struct step_cost open = profile->built_in[TERRAIN_OPEN];
    return (struct step_cost){scale_cost(open.straight, factor), scale_cost(open.diagonal, factor)};
}

bool rules_init(struct rules *rules, const struct profile *profile, bool explosives,
                const struct terrain_table *terrains, struct problem *problem) {
    rules->size = profile->size;
    rules->moves = profile->moves;
    rules->explosives = explosives;
    rules->terrain_count = terrains->count;
    memcpy(rules->costs, profile->built_in, sizeof profile->built_in);
    for (uint32_t i = TERRAIN_BUILT_IN_COUNT; i < terrains->count; i++) {
        uint32_t factor = terrains->terrains[i].cost_factor;
        rules->costs[i] = factor ? profile_scaled_cost(profile, factor) : (struct step_cost){0};
    }
    for (uint32_t i = 0; i < profile->own_count; i++) {
        const char *name = profile->own[i].terrain;
        int terrain = terrain_find(terrains, name, strlen(name));
        if (terrain >= 0)
            rules->costs[terrain] = profile->own[i].cost;
        else if (!profile->name[0])
            return FAIL(problem, PROBLEM_INVALID, "profile: costs: the map has no terrain '%s'",
                        name);
    }
    return true;
}

int rules_compare(const struct rules *a, const struct rules *b) {
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    if (a->moves != b->moves)
        return a->moves < b->moves ? -1 : 1;
    return memcmp(a->costs, b->costs, a->terrain_count * sizeof *a->costs);
}
