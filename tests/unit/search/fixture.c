#include "tests/unit/search/fixture.h"

#include <stdio.h>
#include <string.h>

#include "common/base/bits.h"
#include "common/grid/map_passages.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are initializers in braces
#define COSTS(open, road, water)                                                                   \
    .built_in = {[TERRAIN_OPEN] = open, [TERRAIN_ROAD] = road, [TERRAIN_WATER] = water}
// NOLINTEND(bugprone-macro-parentheses)
#define PAIR(straight, diagonal)                                                                   \
    { straight, diagonal }

const struct profile *test_profile(size_t index) {
    static const struct profile INLINE[TEST_PROFILE_COUNT - BUILT_IN_PROFILE_COUNT] = {
        {.size = 1, .moves = 4, COSTS(PAIR(9, 13), PAIR(2, 3), PAIR(50, 71))},
        {.size = 3, .moves = 8, COSTS(PAIR(6, 8), PAIR(1, 4), PAIR(11, 11))},
        {.size = 1, .moves = 8, COSTS(PAIR(65535, 92680), PAIR(1, 1), PAIR(700, 900))},
        {.size = 1, .moves = 8, COSTS(PAIR(4, 4), PAIR(4, 4), PAIR(4, 4))},
        {.size = 1, .moves = 8, COSTS(PAIR(10, 3), PAIR(5, 10), PAIR(8, 20))},
        {.size = 2, .moves = 8, COSTS(PAIR(3, 4), PAIR(2, 3), PAIR(3, 5))},
        {.size = 1, .moves = 8, COSTS(PAIR(2, 3), PAIR(1, 1), PAIR(3, 4))},
        {.size = 2, .moves = 8, COSTS(PAIR(5, 7), PAIR(5, 7), PAIR(0, 0))},
        {.size = 1, .moves = 8, COSTS(PAIR(1501, 2123), PAIR(901, 1274), PAIR(0, 0))},
        {.size = 5, .moves = 8, COSTS(PAIR(65535, 92680), PAIR(65535, 92680), PAIR(0, 0))},
        {.size = 16,
         .moves = 8,
         .built_in = {[TERRAIN_OPEN] = {60000, 65535},
                      [TERRAIN_ROAD] = {20, 30},
                      [TERRAIN_WATER] = {65535, 65535},
                      [TERRAIN_WALL] = {65535, 92680}}},
    };
    return index < BUILT_IN_PROFILE_COUNT ? &BUILT_IN_PROFILES[index]
                                          : &INLINE[index - BUILT_IN_PROFILE_COUNT];
}

static struct tiles open_ground(int32_t width, int32_t height) {
    struct tiles tiles;
    assert_true(tiles_init(&tiles, (struct rect){0, 0, width, height}, NULL, &(struct problem){0}));
    return tiles;
}

struct tiles tiles_of(const char *rows) {
    int32_t width = (int32_t)strcspn(rows, "/");
    struct tiles tiles = open_ground(width, (int32_t)strlen(rows) / (width + 1));
    for (uint8_t *cell = tiles.cells; *rows; rows++)
        if (*rows != '/')
            *cell++ = (uint8_t)tile_from_letter(*rows);
    return tiles;
}

static void paint(struct tiles *tiles, struct edit edit) {
    struct rect rect =
        rect_overlap(tiles_rect_to_local(tiles, edit.rect), tiles_local_bounds(tiles));
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        for (int32_t x = rect.x; x < rect.x + rect.width; x++) {
            uint8_t *cell = &tiles->cells[y * tiles->bounds.width + x];
            *cell = tile_make(edit.terrain == EDIT_KEEP ? tile_terrain(*cell) : edit.terrain,
                              edit.obstacle == EDIT_KEEP ? tile_obstacle(*cell) : edit.obstacle);
        }
    }
}

struct tiles random_tiles(uint64_t *seed, int32_t width, int32_t height, const char *letters,
                          int32_t sparseness) {
    struct tiles tiles = open_ground(width, height);
    for (int32_t i = 0; i < width * height / sparseness; i++) {
        int32_t length = random_between(seed, 1, 14), thickness = random_between(seed, 1, 3);
        struct rect rect = {.width = i % 2 ? length : thickness,
                            .height = i % 2 ? thickness : length};
        rect.x = random_between(seed, -2, width - 1);
        rect.y = random_between(seed, -2, height - 1);
        uint8_t tile = (uint8_t)tile_from_letter(letters[random_next(seed) % strlen(letters)]);
        paint(&tiles, (struct edit){rect, (int16_t)tile_terrain(tile),
                                    .obstacle = (int16_t)tile_obstacle(tile)});
    }
    return tiles;
}

void fixture_open(struct fixture *fixture, struct tiles tiles, const struct profile *index) {
    fixture_open_with(fixture, tiles, index, table_cache_new(SIZE_MAX));
}

void fixture_open_with(struct fixture *fixture, struct tiles tiles, const struct profile *index,
                       struct table_cache *cache) {
    struct problem problem;
    struct image image;
    *fixture = (struct fixture){.tiles = tiles, .cache = cache, .solver = solver_new()};
    struct compile_input input = {&fixture->tiles, &index, index ? 1 : 0};
    assert_true(compile_map(&input, NULL, &image, &problem));
    fixture->map = map_open(image, cache, &problem);
    assert_non_null(fixture->map);
    fixture->world = world_new(fixture->map, NULL, &problem);
    for (size_t i = tiles_passage_count(&tiles); i-- > 0;)
        assert_true(ARRAY_PUSH(&fixture->objects,
                               passage_edit(&tiles.passages->items[i], map_passage_id(i))));
    fixture->ground = tiles;
    fixture->ground.passages = NULL;
    fixture->ground.cells = memcpy(malloc(tiles_count(&tiles)), tiles.cells, tiles_count(&tiles));
    fixture->extra_costs = calloc(tiles_count(&tiles), sizeof *fixture->extra_costs);
}

void fixture_close(struct fixture *fixture) {
    solver_free(fixture->solver);
    world_release(fixture->world);
    map_release(fixture->map);
    table_cache_free(fixture->cache);
    tiles_free(&fixture->tiles);
    tiles_free(&fixture->ground);
    ARRAY_FREE(&fixture->objects);
    free(fixture->extra_costs);
}

void fixture_look(struct fixture *fixture, team_set team) {
    size_t count = tiles_count(&fixture->tiles);
    memcpy(fixture->tiles.cells, fixture->ground.cells, count);
    memset(fixture->extra_costs, 0, count * sizeof *fixture->extra_costs);
    fixture->team = team;
    reference_lay_areas(&fixture->tiles, fixture->extra_costs, &fixture->objects, team);
}

void fixture_pick_team(struct fixture *fixture, uint64_t *seed, struct query *query) {
    static const int64_t BREAK_COSTS[] = {0, 0, 1, 300, MAX_EXTRA_COST};
    fixture_look(fixture, TEST_TEAMS[random_next(seed) % TEST_TEAM_COUNT]);
    query->has_team = fixture->team != NO_TEAM;
    query->team = query->has_team ? lowest_bit(fixture->team) : 0;
    query->break_cost = BREAK_COSTS[random_next(seed) % COUNT_OF(BREAK_COSTS)];
}

void fixture_reference(const struct fixture *fixture, const struct query *query,
                       struct reference *reference) {
    reference_init(reference, &fixture->tiles, query->profile, query->explosives);
    reference_charge(reference, &fixture->tiles, fixture->extra_costs, (uint64_t)query->break_cost);
    reference_add_passages(reference, &fixture->objects, fixture->team,
                           AT(fixture->tiles.bounds.x, fixture->tiles.bounds.y));
}

static void change_objects(struct edits *objects, struct edit edit) {
    size_t kept = 0;
    for (size_t i = 0; i < objects->count; i++)
        if (objects->items[i].id != edit.id)
            objects->items[kept++] = objects->items[i];
    objects->count = kept;
    if (edit.kind == EDIT_REMOVE)
        return;
    assert_true(ARRAY_PUSH(objects, edit));
    for (; kept && objects->items[kept - 1].id > edit.id; kept--) {
        objects->items[kept] = objects->items[kept - 1];
        objects->items[kept - 1] = edit;
    }
}

static void reset(struct tiles *tiles, const struct tiles *map, struct rect rect) {
    rect = tiles_rect_to_local(tiles, rect);
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        memcpy(&tiles->cells[y * map->bounds.width + rect.x],
               &map->cells[y * map->bounds.width + rect.x], (size_t)rect.width);
}

void fixture_edit(struct fixture *fixture, struct edit edit) {
    solver_end(fixture->solver);
    struct world *next = world_edit(fixture->world, &edit, 1, &(struct problem){0});
    assert_non_null(next);
    world_release(fixture->world);
    fixture->world = next;
    if (edit.kind == EDIT_PAINT)
        paint(&fixture->ground, edit);
    else if (edit.kind == EDIT_RESET)
        reset(&fixture->ground, map_tiles(fixture->map), edit.rect);
    else
        change_objects(&fixture->objects, edit);
    if (edit.kind == EDIT_PAINT && !fixture->objects.count)
        paint(&fixture->tiles, edit);
    else
        fixture_look(fixture, fixture->team);
}

struct edit random_edit(uint64_t *seed, const struct tiles *tiles) {
    static const int16_t TERRAINS[] = {TERRAIN_OPEN, TERRAIN_OPEN, TERRAIN_ROAD, TERRAIN_WATER,
                                       TERRAIN_WALL};
    struct rect map = tiles->bounds;
    const struct point sizes[] = {{1, 1}, {1, 1}, {2, 2},          {3, 3},
                                  {7, 2}, {2, 7}, {1, map.height}, {map.width, 1}};
    struct point size = sizes[random_next(seed) % COUNT_OF(sizes)];
    struct edit edit = {
        {0, 0, MIN(size.x, map.width), MIN(size.y, map.height)}, EDIT_KEEP, .obstacle = EDIT_KEEP};
    edit.rect.x = map.x + random_between(seed, 0, map.width - edit.rect.width);
    edit.rect.y = map.y + random_between(seed, 0, map.height - edit.rect.height);
    if (random_next(seed) % 2)
        edit.terrain = TERRAINS[random_next(seed) % COUNT_OF(TERRAINS)];
    else
        edit.obstacle = (int16_t)random_between(seed, 0, OBSTACLE_COUNT - 1);
    return edit;
}

struct edit random_object_edit(uint64_t *seed, const struct tiles *tiles) {
    static const uint16_t EXTRA_COSTS[] = {1, 2, 37, 200, 4096, MAX_EXTRA_COST};
    static const team_set HIDDEN_FROM[] = {
        0, 0, 0, TEAM_BIT(0), TEAM_BIT(0) | TEAM_BIT(1), ~TEAM_BIT(1), ~TEAM_BIT(63), ~NO_TEAM};
    struct edit edit = random_edit(seed, tiles);
    int32_t kind = random_between(seed, 0, 9);
    if (kind < 2) {
        edit.kind = kind ? EDIT_PAINT : EDIT_RESET;
        return edit;
    }
    edit.kind = kind < 4 ? EDIT_REMOVE : EDIT_PUT_AREA;
    edit.id = (uint64_t)random_between(seed, 1, 12) << random_next(seed) % 3 * 24;
    edit.hidden_from = HIDDEN_FROM[random_next(seed) % COUNT_OF(HIDDEN_FROM)];
    if (kind >= 7)
        edit.extra_cost = EXTRA_COSTS[random_next(seed) % COUNT_OF(EXTRA_COSTS)];
    if (kind >= 8)
        edit.terrain = edit.obstacle = EDIT_KEEP;
    if (kind == 9 || random_next(seed) % 4 == 0) { // it may leave the map, or lie off it
        int32_t side = random_next(seed) % 8 || edit.obstacle > 0 ? 15 : 70;
        edit.rect = (struct rect){edit.rect.x - 16, edit.rect.y - 8, side, side};
    }
    if (random_next(seed) % 5 == 0) // so that some are stacked
        edit.rect = (struct rect){tiles->bounds.x + 30, tiles->bounds.y + 14, 4, 4};
    return edit;
}

static struct point random_point(uint64_t *seed, struct rect map) {
    int32_t x = random_between(seed, 0, map.width - 1), y = random_between(seed, 0, map.height - 1);
    if (random_next(seed) % 4 == 0) // so that some share a position, and lie on a block's corner
        return AT(map.x + x / 30 * 30, map.y + y / 30 * 30);
    return AT(map.x + x, map.y + y);
}

static struct link random_link(uint64_t *seed, struct rect map) {
    static const uint32_t COSTS[] = {1, 1, 2, 100, 1000, 1000, 2414, 9000, 70000, UINT32_MAX};
    struct link link = {.from = random_point(seed, map)};
    link.to = random_point(seed, map);
    if (random_next(seed) % 3 == 0) { // a door
        link.to.x = link.from.x + random_between(seed, -2, 2);
        link.to.y = link.from.y + random_between(seed, -2, 2);
        link.to = rect_contains(map, link.to) ? link.to : link.from;
    }
    link.cost = COSTS[random_next(seed) % COUNT_OF(COSTS)];
    link.max_size = random_next(seed) % 4 ? 0 : (uint16_t)random_between(seed, 1, 3);
    link.one_way = random_next(seed) % 3 == 0;
    return link;
}

static struct fence random_fence(uint64_t *seed, struct rect map) {
    static const int32_t LENGTHS[] = {1, 1, 1, 2, 5, 9, 20, 500};
    struct point at = random_point(seed, map);
    int32_t length = LENGTHS[random_next(seed) % COUNT_OF(LENGTHS)];
    struct fence fence = {.side = 2 * (uint32_t)random_between(seed, 0, 3)};
    fence.stops = (uint32_t)random_between(seed, 0, STOPS_COUNT - 1);
    fence.rect = fence.side == EAST || fence.side == WEST
                     ? (struct rect){at.x, at.y - length / 2, 4, length}
                     : (struct rect){at.x - length / 2, at.y, length, 4};
    return fence;
}

struct passage random_passage(uint64_t *seed, const struct tiles *tiles, enum passage_kind kind) {
    return kind == PASSAGE_LINK
               ? (struct passage){kind, .link = random_link(seed, tiles->bounds)}
               : (struct passage){kind, .fence = random_fence(seed, tiles->bounds)};
}

void add_random_passages(uint64_t *seed, struct tiles *tiles, size_t links, size_t fences) {
    struct passage_list list = {0};
    for (size_t i = 0; i < links + fences; i++)
        assert_true(ARRAY_PUSH(
            &list, random_passage(seed, tiles, i < links ? PASSAGE_LINK : PASSAGE_FENCE)));
    assert_true(tiles_set_passages(tiles, list.items, list.count, &(struct problem){0}));
    ARRAY_FREE(&list);
}

struct edit random_passage_edit(uint64_t *seed, const struct tiles *tiles) {
    struct edit other = random_object_edit(seed, tiles);
    int32_t kind = random_between(seed, 0, 9);
    if (edit_is_of_tiles(&other) || kind < 2)
        return other;
    uint64_t id = kind < 6 ? other.id : map_passage_id((size_t)random_between(seed, 0, 9));
    if (other.kind == EDIT_REMOVE)
        return edit_removing(id);
    struct passage passage = random_passage(seed, tiles, kind % 2 ? PASSAGE_LINK : PASSAGE_FENCE);
    struct edit edit = passage_edit(&passage, id);
    edit.hidden_from = other.hidden_from;
    return edit;
}

const struct answer *fixture_ask(struct fixture *fixture, const struct query *query) {
    solver_begin(fixture->solver, query, fixture->world);
    return solver_run(fixture->solver, INT64_MAX);
}

struct point random_position(uint64_t *seed, const struct reference *reference) {
    struct point at;
    int tries = random_next(seed) % 10 ? 30 : 1;
    do
        at = reference_point(reference, random_next(seed) % reference_area(reference));
    while (--tries && !reference_stands(reference, at));
    return at;
}

void assert_points(const struct points *points, const char *expected) {
    char text[1024] = "";
    size_t used = 0;
    for (size_t i = 0; i < points->count && used < sizeof text; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%d,%d", i ? " " : "",
                                 points->items[i].x, points->items[i].y);
    assert_string_equal(text, expected);
}

#define assert_same_items(a, b)                                                                    \
    do {                                                                                           \
        assert_int_equal((a).count, (b).count);                                                    \
        assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items);                  \
    } while (0)

void assert_same_answer(const struct answer *a, const struct answer *b) {
    assert_int_equal(a->outcome, b->outcome);
    assert_int_equal(a->reason, b->reason);
    assert_int_equal(a->stage, b->stage);
    assert_int_equal(a->cost, b->cost);
    assert_int_equal(a->target, b->target);
    assert_same_items(a->path, b->path);
    assert_same_items(a->links, b->links);
    assert_same_items(a->obstacles, b->obstacles);
    assert_same_items(a->reached, b->reached);
    assert_same_items(a->costs, b->costs);
    assert_same_items(a->directions, b->directions);
    assert_same_items(a->field_costs, b->field_costs);
}

int64_t assert_walkable(const struct reference *reference, const struct answer *answer,
                        struct point from) {
    int64_t steps;
    assert_true(answer->path.count && point_equal(answer->path.items[0], from));
    assert_int_equal(reference_walk(reference, &answer->path, &steps), answer->cost);
    return steps;
}
