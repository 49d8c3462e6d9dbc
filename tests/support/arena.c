#include "tests/support/arena.h"

#include <stdio.h>
#include <string.h>

#include "client/lib/base/convert.h"
#include "common/base/random.h"
#include "common/grid/walk.h"

// Not CMocka's, as the benchmark and the golden program use this file too.
#define MUST(condition) ((condition) ? (void)0 : give_up(#condition))

static _Noreturn void give_up(const char *condition) {
    fprintf(stderr, "arena: failed: %s\n", condition);
    abort();
}

static uint8_t tile_at(const struct arena *arena, struct wend_point at) {
    MUST(rect_contains(arena->tiles.bounds, point_from(at)));
    return grid_tile(arena->grid, point_from(at));
}

static const char *terrain_at(void *arena, struct wend_point at) {
    return TERRAIN_NAMES[tile_terrain(tile_at(arena, at))];
}

static enum wend_obstacle obstacle_at(void *arena, struct wend_point at) {
    return (enum wend_obstacle)(WEND_OBSTACLE_NONE + tile_obstacle(tile_at(arena, at)));
}

struct rules arena_rules(const struct arena *arena, const struct wend_query *query) {
    struct problem problem;
    struct profile profile;
    struct rules rules;
    MUST(profile_from(query->inline_profile, &profile, &problem));
    MUST(rules_init(&rules, &profile, query->explosives, &arena->tiles.terrains, &problem));
    return rules;
}

static size_t index_of(const struct arena *arena, struct point at) {
    struct point local = tiles_to_local(&arena->tiles, at);
    return (size_t)local.y * (size_t)arena->tiles.bounds.width + (size_t)local.x;
}

// Searches from the goal, and leaves at each position 1 + the direction in which it got there.
static void flood(const struct arena *arena, const struct rules *rules, struct point goal,
                  uint8_t *came_by) {
    struct points queue = {0};
    MUST(ARRAY_PUSH(&queue, goal));
    for (size_t i = 0; i < queue.count; i++) {
        for (int turn = 0; turn < DIRECTION_COUNT; turn++) {
            int direction = turn % 4 * 2 + turn / 4; // the straight ones first
            struct point next = point_along(queue.items[i], direction, 1);
            if (rect_contains(arena->tiles.bounds, next) && !came_by[index_of(arena, next)] &&
                walk_line_is_clear(arena->grid, rules, queue.items[i], next)) {
                came_by[index_of(arena, next)] = (uint8_t)(direction + 1);
                MUST(ARRAY_PUSH(&queue, next));
            }
        }
    }
    ARRAY_FREE(&queue);
}

static void route_simply(struct arena *arena, const struct wend_query *query, struct points *path) {
    struct rules rules = arena_rules(arena, query);
    struct point at = point_from(query->from), goal = point_from(query->to);
    if (query->targets)
        goal = (struct point){query->targets->x, query->targets->y};
    if (walk_line_is_clear(arena->grid, &rules, at, goal)) {
        MUST(ARRAY_PUSH(path, at) && ARRAY_PUSH(path, goal));
        return;
    }
    uint8_t *came_by = calloc(tiles_count(&arena->tiles), 1);
    MUST(came_by);
    flood(arena, &rules, goal, came_by);
    for (int before = 0, now; !point_equal(at, goal) && (now = came_by[index_of(arena, at)]);) {
        MUST(now == before || ARRAY_PUSH(path, at));
        at = point_along(at, now - 1, -1);
        before = now;
    }
    MUST(path->count == 0 || ARRAY_PUSH(path, goal));
    free(came_by);
}

static struct arena *open_arena(struct rect bounds, const struct wend_motion_options *options) {
    struct problem problem;
    struct arena *arena = calloc(1, sizeof *arena);
    MUST(arena && tiles_init(&arena->tiles, bounds, NULL, &problem));
    struct wend_ground ground = {sizeof ground, public_rect(bounds), arena, terrain_at,
                                 .obstacle_at = obstacle_at};
    arena->grid = grid_new(&arena->tiles, NULL, &problem);
    arena->motion = wend_motion_new(&ground, options, NULL);
    MUST(arena->grid && arena->motion);
    arena->router = route_simply;
    arena->rate = options && options->ticks_per_second ? options->ticks_per_second : 30;
    return arena;
}

struct arena *arena_new(const char *rows, const struct wend_motion_options *options) {
    size_t width = strcspn(rows, "\n"), height = strlen(rows) / (width + 1);
    struct arena *arena = open_arena((struct rect){0, 0, (int32_t)width, (int32_t)height}, options);
    for (size_t i = 0; i < width * height; i++)
        arena->tiles.cells[i] = (uint8_t)tile_from_letter(rows[i + i / width]);
    return arena;
}

struct arena *arena_random(uint64_t *seed, struct rect bounds, const char *letters, int percent,
                           const struct wend_motion_options *options) {
    struct arena *arena = open_arena(bounds, options);
    for (int blocks = bounds.width * bounds.height * percent / 100 / 6; blocks > 0; blocks--) {
        struct rect block; // one at a time: the order within an initialiser is the compiler's
        block.x = bounds.x + random_between(seed, 0, bounds.width - 1);
        block.y = bounds.y + random_between(seed, 0, bounds.height - 1);
        block.width = random_between(seed, 1, 4);
        block.height = random_between(seed, 1, 4);
        block = rect_overlap(block, bounds);
        int tile = tile_from_letter(letters[random_next(seed) % strlen(letters)]);
        for (struct point at = {block.x, block.y}; at.y < block.y + block.height; at.y++)
            memset(&arena->tiles.cells[index_of(arena, at)], tile, (size_t)block.width);
    }
    return arena;
}

void arena_free(struct arena *arena) {
    wend_motion_free(arena->motion);
    grid_release(arena->grid);
    tiles_free(&arena->tiles);
    ARRAY_FREE(&arena->story);
    free(arena);
}

void arena_set_obstacle(struct arena *arena, struct rect rect, enum obstacle obstacle) {
    struct problem problem;
    struct edit edit = {rect, EDIT_KEEP, .obstacle = (int16_t)obstacle};
    struct grid *edited = grid_edit(arena->grid, &edit, 1, &problem);
    MUST(edited);
    grid_release(arena->grid);
    arena->grid = edited;
}

wend_unit arena_add(struct arena *arena, const char *type, int32_t x, int32_t y) {
    struct wend_unit_options options = {.struct_size = sizeof options, .type = type, .at = {x, y}};
    wend_unit unit = wend_unit_add(arena->motion, &options, NULL);
    MUST(unit);
    return unit;
}

void arena_move(struct arena *arena, wend_unit unit, int32_t x, int32_t y) {
    MUST(wend_unit_move(arena->motion, unit, (struct wend_point){x, y}, NULL));
}

static void answer(struct arena *arena, const struct wend_query *query) {
    struct points path = {0};
    arena->router(arena, query, &path);
    struct wend_point *points = calloc(path.count + 1, sizeof *points);
    MUST(points);
    for (size_t i = 0; i < path.count; i++)
        points[i] = public_point(path.items[i]);
    MUST(wend_motion_answer(arena->motion, query->tag, path.count ? WEND_OK : WEND_NO_PATH, points,
                            path.count));
    arena->requests++;
    free(points);
    ARRAY_FREE(&path);
}

static void fell_obstacles(struct arena *arena, double now) {
    for (size_t i = arena->story.count; i-- > 0;) {
        const struct happening *past = &arena->story.items[i];
        if (now - past->seconds > 1.5)
            break;
        if (past->event.kind == WEND_MOTION_ATTACK && now - past->seconds > 0.999 &&
            obstacle_at(arena, past->event.at) == WEND_OBSTACLE_BREAKABLE)
            arena_set_obstacle(arena, rect_of_point(point_from(past->event.at)), OBSTACLE_NONE);
    }
}

void arena_tick(struct arena *arena) {
    fell_obstacles(arena, (double)arena->tick / arena->rate);
    wend_motion_tick(arena->motion);
    double now = (double)++arena->tick / arena->rate;
    for (const struct wend_motion_event *event; (event = wend_motion_poll(arena->motion));) {
        if (event->kind == WEND_MOTION_ROUTE)
            answer(arena, event->query);
        else
            MUST(ARRAY_PUSH(&arena->story, (struct happening){now, *event}));
    }
}

void arena_run(struct arena *arena, double seconds) {
    for (uint32_t end = arena->tick + (uint32_t)(seconds * arena->rate); arena->tick < end;)
        arena_tick(arena);
}

const char *arena_story(const struct arena *arena, wend_unit unit) {
    static const char *const WORDS[] = {"route", "arrived", "no_path", "blocked", "attack", "grab"};
    static char text[256];
    text[0] = 0;
    for (size_t i = 0; i < arena->story.count; i++) {
        const struct wend_motion_event *event = &arena->story.items[i].event;
        size_t used = strlen(text);
        if (event->unit == unit)
            snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "", WORDS[event->kind]);
    }
    return text;
}

struct happening arena_last(const struct arena *arena, wend_unit unit) {
    size_t i = arena->story.count;
    do
        MUST(i-- > 0);
    while (arena->story.items[i].event.unit != unit);
    return arena->story.items[i];
}
