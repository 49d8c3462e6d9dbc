// A colony: four floors in one map, joined by stairs, whose walls are dug away between trips.
#include <stdio.h>

#include "common/grid/map_passages.h"
#include "tests/bench/search/workload.h"
#include "tests/unit/search/fixture.h"

enum { SIDE = 256, FLOORS = 4, STAIRS = 24, STAIR_COST = 300, WARM_UP_FACTOR = 4 };

struct colony {
    struct fixture fixture;
    struct reference reference;
    struct plain *plain;
    uint64_t seed;
    double seconds, plain_seconds;
};

// Each floor is another part of the map, or of its repetition, and ends in a row of wall.
static struct tiles cut_floors(const struct tiles *map) {
    struct tiles tiles;
    struct problem problem;
    if (!tiles_init(&tiles, (struct rect){0, 0, SIDE, FLOORS * SIDE}, &map->terrains, &problem))
        give_up(problem.message);
    int32_t width = map->bounds.width, height = map->bounds.height;
    for (int32_t y = 0; y < FLOORS * SIDE; y++)
        for (int32_t x = 0; x < SIDE; x++)
            tiles.cells[y * SIDE + x] = y % SIDE == SIDE - 1
                                            ? tile_make(TERRAIN_OPEN, OBSTACLE_SOLID)
                                            : map->cells[y % (2 * SIDE) % height * width +
                                                         (x + y / (2 * SIDE) * SIDE) % width];
    return tiles;
}

// Somewhere to stand. With `beside`, the position at that offset must be as `stands_beside` says.
static struct point find_place(struct colony *colony, struct rect within, struct point beside,
                               bool stands_beside) {
    for (int tries = 0; tries < 1000000; tries++) {
        struct point at = {within.x + random_between(&colony->seed, 0, within.width - 1),
                           within.y + random_between(&colony->seed, 0, within.height - 1)};
        struct point other = {at.x + beside.x, at.y + beside.y};
        if (reference_stands(&colony->reference, at) &&
            reference_stands(&colony->reference, other) == stands_beside)
            return at;
    }
    give_up("the floors have no place for stairs, or nothing to dig");
}

static void colony_open(struct colony *colony, const struct tiles *map, bool is_indexed) {
    *colony = (struct colony){.seed = 1};
    struct fixture *fixture = &colony->fixture;
    fixture_open_with(fixture, cut_floors(map), is_indexed ? WALKER : NULL,
                      table_cache_new(SIZE_MAX));
    reference_init(&colony->reference, &fixture->tiles, WALKER, false);
    for (int32_t i = 0; i < STAIRS; i++) {
        struct rect floor = {0, i % (FLOORS - 1) * SIDE, SIDE, SIDE};
        struct point top = find_place(colony, floor, (struct point){0, SIDE}, true);
        struct passage stairs = {PASSAGE_LINK,
                                 .link = {top, {top.x, top.y + SIDE}, .cost = STAIR_COST}};
        fixture_edit(fixture, passage_edit(&stairs, (uint64_t)i + 1));
    }
    reference_add_passages(&colony->reference, &fixture->objects, NO_TEAM, (struct point){0, 0});
    colony->plain = plain_new(&colony->reference);
    plain_note_floors(colony->plain, SIDE, STAIR_COST);
}

// Only Wend is charged for it.
static void dig(struct colony *colony) {
    struct reference *reference = &colony->reference;
    int direction = 2 * random_between(&colony->seed, 0, 3);
    struct rect inside = {1, random_between(&colony->seed, 0, FLOORS - 1) * SIDE + 1, SIDE - 2,
                          SIDE - 3};
    struct point miner =
        find_place(colony, inside, point_along((struct point){0, 0}, direction, 1), false);
    struct point wall = point_along(miner, direction, 1);
    reference->entry[reference_index(reference, wall)] =
        reference->entry[reference_index(reference, miner)];
    uint8_t ground;
    grid_read(world_grid(colony->fixture.world), rect_of_point(miner), &ground, 1);
    struct edit edit = {rect_of_point(wall), (int16_t)tile_terrain(ground),
                        .obstacle = OBSTACLE_NONE};

    struct problem problem;
    colony->seconds -= cpu_seconds();
    struct world *dug = world_edit(colony->fixture.world, &edit, 1, &problem);
    if (!dug)
        give_up(problem.message);
    world_release(colony->fixture.world);
    colony->fixture.world = dug;
    colony->seconds += cpu_seconds();
}

// One without a route is not counted, since it would flatter Wend.
static bool make_trip(struct colony *colony, bool is_compared) {
    struct rect all = {0, 0, SIDE, FLOORS * SIDE};
    struct query query = {.profile = WALKER, .has_to = true};
    query.from = find_place(colony, all, (struct point){0, 0}, true);
    query.to = find_place(colony, all, (struct point){0, 0}, true);
    colony->seconds -= cpu_seconds();
    solver_begin(colony->fixture.solver, &query, colony->fixture.world);
    const struct answer *answer = solver_run(colony->fixture.solver, INT64_MAX);
    bool has_route = answer->outcome == OUTCOME_OK;
    uint64_t cost = answer->cost;
    solver_end(colony->fixture.solver);
    colony->seconds += cpu_seconds();
    if (has_route && is_compared) {
        colony->plain_seconds -= cpu_seconds();
        if (plain_search(colony->plain, query.from, query.to) != cost)
            give_up("Wend's costs differ from those of plain A*");
        colony->plain_seconds += cpu_seconds();
    }
    return has_route;
}

// With a period of 0, nothing is dug.
static void time_colony(const struct named_map *map, const struct workload_options *options,
                        int32_t period) {
    struct colony colony;
    colony_open(&colony, &map->tiles, options->tables == TABLES_INDEXED);
    for (int32_t i = -WARM_UP_FACTOR * options->trips; i < options->trips; i++) {
        if (i == 0)
            colony.seconds = 0;
        if (period && i % period == 0)
            dig(&colony);
        while (!make_trip(&colony, i >= 0))
            continue;
    }
    printf(" %7.0f us %5.1fx", colony.seconds / options->trips * 1e6,
           colony.plain_seconds / colony.seconds);
    plain_free(colony.plain);
    reference_free(&colony.reference);
    fixture_close(&colony.fixture);
}

void compare_floors(const struct paths *maps, const struct workload_options *options) {
    printf("%-26s %17s %17s %17s\n", "a tile is dug", "never", "every 10 trips", "every trip");
    for (size_t i = 0; i < maps->count; i++) {
        struct named_map map;
        struct problem problem;
        if (!map_file_read_one(maps->items[i], &(struct map_options){0}, &map, &problem))
            give_up(problem.message);
        printf("%-26s", map.name);
        time_colony(&map, options, 0);
        time_colony(&map, options, 10);
        time_colony(&map, options, 1);
        putchar('\n');
        named_map_free(&map);
    }
    puts("Wend's CPU time for a walker's trip, with the digging, and that of plain A* over it.");
}
