#include "tests/bench/search/course.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"

enum { WARM_UP_FACTOR = 4, MOST_TRIES = 1000 };

void give_up(const char *why) {
    fprintf(stderr, "bench_search: %s\n", why);
    exit(2);
}

double cpu_seconds(void) {
    return (double)clock_ns(CLOCK_THREAD_CPUTIME_ID) / NS_PER_S;
}

static void compile(struct course *course) {
    struct problem problem;
    struct image image;
    struct compile_input input = {&course->source.tiles, &course->options.profile,
                                  course->options.indexed};
    double started = cpu_seconds();
    if (!compile_map(&input, NULL, &image, &problem) ||
        !(course->map = map_open(image, NULL, &problem)))
        give_up(problem.message);
    course->compile_seconds = cpu_seconds() - started;
}

static struct point anywhere(const struct model *model, uint64_t *seed) {
    return model_point(model, random_next(seed) % model_area(model));
}

// Edits start on open ground. Those that breach need a wall at the next tile.
static void scatter(struct course *course, uint64_t *seed, int32_t count, struct edit edit) {
    const struct tiles *tiles = &course->source.tiles;
    for (int32_t tries = count * MOST_TRIES; count && tries; tries--) {
        struct point at = anywhere(&course->model, seed);
        bool at_wall = !model_stands(&course->model, point_along(at, SOUTH_EAST, 1));
        edit.rect.x = tiles_from_local(tiles, at).x;
        edit.rect.y = tiles_from_local(tiles, at).y;
        if (model_stands(&course->model, at) && (at_wall || edit.obstacle == OBSTACLE_SOLID) &&
            tiles_check_rect(tiles, edit.rect, "", &(struct problem){0}))
            count -= ARRAY_PUSH(&course->edits, edit);
    }
}

static void edit_world(struct course *course, uint64_t *seed) {
    const struct course_options *options = &course->options;
    struct tiles *tiles = &course->source.tiles;
    struct problem problem;
    model_init(&course->model, tiles, options->profile, options->explosives);
    scatter(course, seed, options->built, (struct edit){{0, 0, 2, 2}, EDIT_KEEP, OBSTACLE_SOLID});
    scatter(course, seed, options->breached,
            (struct edit){{0, 0, 3, 3}, TERRAIN_OPEN, OBSTACLE_NONE});
    struct world *bare = world_new(course->map, NULL, &problem);
    if (!bare ||
        !(course->world = world_edit(bare, course->edits.items, course->edits.count, &problem)))
        give_up(problem.message);
    world_release(bare);
    grid_read(world_grid(course->world), tiles_local_bounds(tiles), tiles->cells,
              (size_t)tiles->bounds.width);
    model_free(&course->model);
    model_init(&course->model, tiles, options->profile, options->explosives);
}

static struct query query_of(const struct course *course, struct trip trip) {
    return (struct query){.profile = course->options.profile,
                          .explosives = course->options.explosives,
                          .from = trip.from,
                          .to = trip.to,
                          .has_to = true};
}

static struct trip draw_trip(const struct course *course, struct trips *published, uint64_t *seed) {
    if (published->count) {
        size_t pick = random_next(seed) % published->count;
        struct trip trip = published->items[pick];
        published->items[pick] = published->items[--published->count];
        return trip;
    }
    struct point from = anywhere(&course->model, seed), to = anywhere(&course->model, seed);
    int32_t within = course->options.within;
    if (within) {
        to.x = from.x + random_between(seed, -within, within);
        to.y = from.y + random_between(seed, -within, within);
    }
    const struct tiles *tiles = &course->source.tiles;
    return (struct trip){.from = tiles_from_local(tiles, from), .to = tiles_from_local(tiles, to)};
}

static void choose_trips(struct course *course, uint64_t *seed) {
    struct problem problem;
    struct trips published = {0};
    char path[4096];
    snprintf(path, sizeof path, "%s.scen", course->path);
    if (!course->options.within && access(path, R_OK) == 0 &&
        !scen_file_read(path, course->source.tiles.bounds, &published, &problem))
        give_up(problem.message);

    struct solver *solver = solver_new();
    size_t wanted = (size_t)course->options.trips * (1 + WARM_UP_FACTOR);
    for (size_t tries = wanted * MOST_TRIES; course->trips.count < wanted && tries; tries--) {
        struct trip trip = draw_trip(course, &published, seed);
        struct query query = query_of(course, trip);
        query.has_max_steps = true; // of 0, so that all it does is the region check
        solver_begin(solver, &query, course->world);
        if (solver_run(solver, INT64_MAX)->reason == REASON_TOO_FAR &&
            !ARRAY_PUSH(&course->trips, trip))
            give_up("out of memory");
    }
    solver_free(solver);
    ARRAY_FREE(&published);
    course->timed = course->trips.count / (1 + WARM_UP_FACTOR);
}

void course_open(struct course *course, const char *path, const struct course_options *options) {
    *course = (struct course){.path = path, .options = *options};
    struct problem problem;
    uint64_t seed = 1;
    if (!map_file_read_one(path, &(struct map_options){0}, &course->source, &problem))
        give_up(problem.message);
    compile(course);
    edit_world(course, &seed);
    choose_trips(course, &seed);
}

void course_close(struct course *course) {
    world_release(course->world);
    map_release(course->map);
    model_free(&course->model);
    named_map_free(&course->source);
    ARRAY_FREE(&course->edits);
    ARRAY_FREE(&course->trips);
}

struct lap run_solver(const struct course *course, void (*shape)(struct query *query),
                      size_t *memory) {
    struct solver *solver = solver_new();
    struct lap lap = {0};
    for (size_t i = course->trips.count; i-- > 0;) {
        if (i + 1 == course->timed)
            lap = (struct lap){-cpu_seconds(), 0};
        struct query query = query_of(course, course->trips.items[i]);
        if (shape)
            shape(&query);
        solver_begin(solver, &query, course->world);
        lap.total_cost += solver_run(solver, INT64_MAX)->cost;
    }
    lap.seconds += cpu_seconds();
    if (memory)
        *memory = solver_memory(solver);
    solver_free(solver);
    return lap;
}
