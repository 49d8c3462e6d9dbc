#include "common/grid/terrain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

const char *const TERRAIN_NAMES[TERRAIN_BUILT_IN_COUNT] = {"open",  "road", "bridge", "water",
                                                           "swamp", "deep", "wall"};
const char *const OBSTACLE_NAMES[OBSTACLE_COUNT] = {"none", "breakable", "solid"};

void terrain_table_init(struct terrain_table *table) {
    *table = (struct terrain_table){.count = TERRAIN_BUILT_IN_COUNT};
    for (int i = 0; i < TERRAIN_BUILT_IN_COUNT; i++)
        memcpy(table->terrains[i].name, TERRAIN_NAMES[i], strlen(TERRAIN_NAMES[i]));
}

int terrain_find(const struct terrain_table *table, const char *name, size_t length) {
    for (uint32_t i = 0; i < table->count; i++)
        if (text_is(name, length, table->terrains[i].name))
            return (int)i;
    return -1;
}

static bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || c == '.';
}

bool terrain_check_name(const char *name, size_t length, struct problem *problem) {
    bool good = length > 0 && length < TERRAIN_NAME_SIZE;
    for (size_t i = 0; good && i < length; i++)
        good = is_name_character(name[i]);
    return good || FAIL(problem, PROBLEM_INVALID,
                        "the terrain name '%.*s' is not 1 to %d letters, digits, '_', '-' or '.'",
                        (int)MIN(length, 64), name, TERRAIN_NAME_SIZE - 1);
}

static int find_or_add(struct terrain_table *table, const struct terrain *terrain,
                       struct problem *problem) {
    int known = terrain_find(table, terrain->name, strlen(terrain->name));
    if (known >= 0)
        return known;
    if (table->count == MAX_TERRAINS) {
        problem_set(problem, PROBLEM_TOO_LARGE,
                    "no room for the terrain '%s': a map has at most %d", terrain->name,
                    MAX_TERRAINS);
        return -1;
    }
    table->terrains[table->count] = *terrain;
    return (int)table->count++;
}

int terrain_add(struct terrain_table *table, const char *name, size_t length,
                struct problem *problem) {
    if (!terrain_check_name(name, length, problem))
        return -1;
    struct terrain terrain = {0};
    memcpy(terrain.name, name, length);
    return find_or_add(table, &terrain, problem);
}

// Spelled without printf's floats, which follow the locale.
static struct terrain scaled_terrain(uint32_t cost_factor) {
    struct terrain terrain = {.cost_factor = cost_factor};
    int length = snprintf(terrain.name, sizeof terrain.name, "open*%u.%03u",
                          cost_factor / COST_FACTOR_ONE, cost_factor % COST_FACTOR_ONE);
    while (terrain.name[length - 1] == '0')
        terrain.name[--length] = '\0';
    if (terrain.name[length - 1] == '.')
        terrain.name[length - 1] = '\0';
    return terrain;
}

uint32_t terrain_factor_of(const char *name) {
    static const char PREFIX[] = "open*";
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return 0;
    char *rest;
    uint32_t factor = (uint32_t)strtoul(name + strlen(PREFIX), &rest, 10) * COST_FACTOR_ONE;
    for (uint32_t worth = COST_FACTOR_ONE / 10; worth && *rest && *++rest; worth /= 10)
        factor += (uint32_t)(*rest - '0') * worth;
    return strcmp(name, scaled_terrain(factor).name) == 0 ? factor : 0;
}

int terrain_add_scaled(struct terrain_table *table, uint32_t cost_factor, struct problem *problem) {
    if (cost_factor < 1 || cost_factor > MAX_COST_FACTOR) {
        problem_set(problem, PROBLEM_INVALID, "a cost must be from 0.001 to %d",
                    MAX_COST_FACTOR / COST_FACTOR_ONE);
        return -1;
    }
    if (cost_factor == COST_FACTOR_ONE)
        return TERRAIN_OPEN;
    struct terrain terrain = scaled_terrain(cost_factor);
    return find_or_add(table, &terrain, problem);
}

// A table is right if adding its terrains, in order, gives it again.
bool terrain_table_check(const struct terrain_table *table, struct problem *problem) {
    struct terrain_table again;
    terrain_table_init(&again);
    for (uint32_t i = TERRAIN_BUILT_IN_COUNT; i < MIN(table->count, MAX_TERRAINS); i++) {
        const struct terrain *terrain = &table->terrains[i];
        size_t length = strnlen(terrain->name, sizeof terrain->name);
        int number = terrain->cost_factor
                         ? terrain_add_scaled(&again, terrain->cost_factor, problem)
                         : terrain_add(&again, terrain->name, length, problem);
        if (number < 0)
            return false;
    }
    if (again.count != table->count ||
        memcmp(again.terrains, table->terrains, again.count * sizeof *again.terrains) != 0)
        return FAIL(problem, PROBLEM_INVALID, "the table of terrains is malformed");
    return true;
}

int obstacle_find(const char *name, size_t length) {
    for (int i = 0; i < OBSTACLE_COUNT; i++)
        if (text_is(name, length, OBSTACLE_NAMES[i]))
            return i;
    return -1;
}

int tile_from_letter(char letter) {
    switch (letter) {
    case '.':
    case 'G':
        return TERRAIN_OPEN;
    case '=':
        return TERRAIN_ROAD;
    case 'B':
        return TERRAIN_BRIDGE;
    case '~':
        return TERRAIN_WATER;
    case 'S':
        return TERRAIN_SWAMP;
    case 'W':
        return TERRAIN_DEEP;
    case '@':
    case 'O':
    case 'T':
    case '#':
        return TERRAIN_WALL;
    case 'r':
        return tile_make(TERRAIN_OPEN, OBSTACLE_BREAKABLE);
    default:
        return -1;
    }
}
