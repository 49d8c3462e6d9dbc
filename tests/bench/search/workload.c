#include "tests/bench/search/workload.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/grid/map_passages.h"

enum { WARM_UP_FACTOR = 4, MOST_TRIES = 1000 };

void give_up(const char *why) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, why);
    exit(2);
}

double cpu_seconds(void) {
    return (double)clock_ns(CLOCK_THREAD_CPUTIME_ID) / NS_PER_S;
}

// A compiled map and its worlds.
struct host {
    struct table_cache *cache;
    struct quota *layer_quota;
    struct map *map;
    struct world **worlds;
    size_t world_count;
    double compile_seconds;
};

static void edit_world(struct world **world, const struct edit *edits, size_t count) {
    struct problem problem;
    struct world *edited = world_edit(*world, edits, count, &problem);
    if (!edited)
        give_up(problem.message);
    world_release(*world);
    *world = edited;
}

static struct host host_open(const struct workload *workload, bool is_indexed, size_t world_count) {
    const struct workload_options *options = &workload->options;
    struct host host = {table_cache_new(options->tables == TABLES_NONE ? 0 : SIZE_MAX),
                        quota_new(SIZE_MAX, "layers", NULL),
                        .worlds = calloc(world_count, sizeof(struct world *)),
                        .world_count = world_count};
    struct problem problem;
    struct image image;
    struct compile_input input = {&workload->source.tiles, &options->profile, is_indexed};
    double started = cpu_seconds();
    if (!compile_map(&input, NULL, &image, &problem) ||
        !(host.map = map_open(image, host.cache, &problem)))
        give_up(problem.message);
    host.compile_seconds = cpu_seconds() - started;
    for (size_t i = 0; i < world_count; i++) {
        if (!(host.worlds[i] = world_new(host.map, NULL, &problem)))
            give_up(problem.message);
        edit_world(&host.worlds[i], workload->edits.items, workload->edits.count);
    }
    return host;
}

static void host_close(struct host *host) {
    for (size_t i = 0; i < host->world_count; i++)
        world_release(host->worlds[i]);
    free(host->worlds);
    map_release(host->map);
    table_cache_free(host->cache);
    quota_release(host->layer_quota);
}

static struct point anywhere(const struct reference *reference, uint64_t *seed) {
    return reference_point(reference, random_next(seed) % reference_area(reference));
}

static const struct edit BUILDING = {{0, 0, 2, 2}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID};
static const struct edit BREACH = {{0, 0, 3, 3}, TERRAIN_OPEN, .obstacle = OBSTACLE_NONE};

// An edit starts on open ground. One that breaches needs a wall at the next tile.
static struct edit place_edit(const struct workload *workload, uint64_t *seed, struct edit edit) {
    const struct tiles *tiles = &workload->source.tiles;
    for (int tries = 0; tries < MOST_TRIES * 100; tries++) {
        struct point at = anywhere(&workload->reference, seed);
        bool at_wall = !reference_stands(&workload->reference, point_along(at, SOUTH_EAST, 1));
        edit.rect.x = tiles_from_local(tiles, at).x;
        edit.rect.y = tiles_from_local(tiles, at).y;
        if (reference_stands(&workload->reference, at) &&
            (at_wall || edit.terrain != TERRAIN_OPEN) && rect_encloses(tiles->bounds, edit.rect))
            return edit;
    }
    give_up("the map has no place for an edit");
}

struct edit match_edit(const struct workload *workload, uint64_t *seed) {
    struct edit road = {{0, 0, 12, 1}, TERRAIN_ROAD, .obstacle = OBSTACLE_NONE};
    if (random_next(seed) % 2)
        road.rect = (struct rect){0, 0, 1, 12};
    const struct edit kinds[] = {BUILDING, BUILDING, BREACH, road};
    return place_edit(workload, seed, kinds[random_next(seed) % COUNT_OF(kinds)]);
}

static void choose_edits(struct workload *workload, uint64_t *seed) {
    const struct workload_options *options = &workload->options;
    if (!ARRAY_RESERVE(&workload->edits,
                       (size_t)options->built + (size_t)options->breached + (size_t)options->age))
        give_up("out of memory");
    struct edits *edits = &workload->edits;
    for (int32_t i = 0; i < options->built + options->breached; i++)
        edits->items[edits->count++] =
            place_edit(workload, seed, i < options->built ? BUILDING : BREACH);
    for (int32_t i = 0; i < options->age; i++)
        edits->items[edits->count++] = match_edit(workload, seed);
}

static void choose_passages(struct workload *workload, uint64_t *seed) {
    const struct workload_options *options = &workload->options;
    for (int32_t i = 0; i < options->fenced + options->linked; i++) {
        struct rect a = place_edit(workload, seed, BUILDING).rect;
        struct rect b = place_edit(workload, seed, BUILDING).rect;
        struct passage passage = {PASSAGE_LINK, .link = {{a.x, a.y}, {b.x, b.y}, .cost = 300}};
        if (i < options->fenced)
            passage =
                (struct passage){PASSAGE_FENCE, .fence = {{a.x, a.y, 4, 4},
                                                          (uint32_t)i % 4 * 2,
                                                          i / 4 % 2 ? STOPS_ENTERING : STOPS_BOTH}};
        if (!ARRAY_PUSH(&workload->edits, passage_edit(&passage, (uint64_t)i + 1)))
            give_up("out of memory");
    }
}

static void see_edits(struct workload *workload, const struct world *world) {
    struct tiles tiles = workload->source.tiles;
    if (!(tiles.cells = malloc(tiles_count(&tiles))))
        give_up("out of memory");
    grid_read(world_grid(world), tiles_local_bounds(&tiles), tiles.cells,
              (size_t)tiles.bounds.width);
    reference_free(&workload->reference);
    reference_init(&workload->reference, &tiles, workload->options.profile,
                   workload->options.explosives);
    free(tiles.cells);

    struct edits objects = {0};
    const struct objects *all = world_grid(world)->objects;
    for (const struct edit *object = objects_after(all, 0); object;
         object = objects_after(all, object->id))
        if (!ARRAY_PUSH(&objects, *object))
            give_up("out of memory");
    reference_add_passages(&workload->reference, &objects, NO_TEAM,
                           (struct point){tiles.bounds.x, tiles.bounds.y});
    ARRAY_FREE(&objects);
}

static struct query query_of(const struct workload *workload, struct trip trip) {
    return (struct query){.profile = workload->options.profile,
                          .explosives = workload->options.explosives,
                          .from = trip.from,
                          .to = trip.to,
                          .has_to = true};
}

static struct trip draw_trip(const struct workload *workload, struct trips *published,
                             uint64_t *seed) {
    if (published->count) {
        size_t pick = random_next(seed) % published->count;
        struct trip trip = published->items[pick];
        published->items[pick] = published->items[--published->count];
        return trip;
    }
    struct point from = anywhere(&workload->reference, seed),
                 to = anywhere(&workload->reference, seed);
    int32_t within = workload->options.within;
    if (within) {
        to.x = from.x + random_between(seed, -within, within);
        to.y = from.y + random_between(seed, -within, within);
    }
    const struct tiles *tiles = &workload->source.tiles;
    return (struct trip){.from = tiles_from_local(tiles, from), .to = tiles_from_local(tiles, to)};
}

static void choose_trips(struct workload *workload, struct world *world, uint64_t *seed) {
    struct problem problem;
    struct trips published = {0};
    char path[4096];
    snprintf(path, sizeof path, "%s.scen", workload->path);
    if (!workload->options.within && access(path, R_OK) == 0 &&
        !scen_file_read(path, workload->source.tiles.bounds, &published, &problem))
        give_up(problem.message);

    struct solver *solver = solver_new();
    size_t wanted = (size_t)workload->options.trips * (1 + WARM_UP_FACTOR);
    for (size_t tries = wanted * MOST_TRIES; workload->trips.count < wanted && tries; tries--) {
        struct trip trip = draw_trip(workload, &published, seed);
        struct query query = query_of(workload, trip);
        query.has_max_steps = true; // of 0, so that all it does is the region check
        solver_begin(solver, &query, world);
        if (solver_run(solver, INT64_MAX)->reason == REASON_TOO_FAR &&
            !ARRAY_PUSH(&workload->trips, trip))
            give_up("out of memory");
    }
    solver_free(solver);
    ARRAY_FREE(&published);
    workload->timed = workload->trips.count / (1 + WARM_UP_FACTOR);
}

void workload_open(struct workload *workload, const char *path,
                   const struct workload_options *options) {
    *workload = (struct workload){.path = path, .options = *options};
    struct problem problem;
    uint64_t seed = 1;
    if (!map_file_read_one(path, &(struct map_options){0}, &workload->source, &problem))
        give_up(problem.message);
    reference_init(&workload->reference, &workload->source.tiles, options->profile,
                   options->explosives);
    choose_edits(workload, &seed);
    choose_passages(workload, &seed);
    struct host host = host_open(workload, false, 1);
    see_edits(workload, host.worlds[0]);
    choose_trips(workload, host.worlds[0], &seed);
    host_close(&host);
}

void workload_close(struct workload *workload) {
    reference_free(&workload->reference);
    named_map_free(&workload->source);
    ARRAY_FREE(&workload->edits);
    ARRAY_FREE(&workload->trips);
}

// With several worlds, each is asked all of the trips that go first.
struct lap run_solver(const struct workload *workload, query_maker *make) {
    const struct workload_options *options = &workload->options;
    struct host host =
        host_open(workload, options->tables == TABLES_INDEXED, (size_t)options->worlds);
    struct solver *solver = solver_new();
    solver_configure(solver, (struct solver_options){.is_portable = options->is_portable});
    struct lap lap = {0};
    uint64_t seed = 2;
    for (size_t i = workload->trips.count, world = 0; i-- > 0;) {
        if (i + 1 == workload->timed)
            lap = (struct lap){.seconds = -cpu_seconds()};
        struct query query = query_of(workload, workload->trips.items[i]);
        query.layer_quota = host.layer_quota;
        if (make)
            make(workload, i, &query);
        for (size_t left = i < workload->timed ? 1 : host.world_count; left; left--) {
            world = (world + 1) % host.world_count;
            if (options->period && i % (size_t)options->period == 0) {
                struct edit edit = match_edit(workload, &seed);
                edit_world(&host.worlds[world], &edit, 1);
            }
            solver_begin(solver, &query, host.worlds[world]);
            const struct answer *answer = solver_run(solver, INT64_MAX);
            if (answer->outcome == OUTCOME_ERROR)
                give_up(answer->problem.message);
            lap.total_cost += answer->cost;
            solver_end(solver);
        }
    }
    lap.seconds += cpu_seconds();
    lap.compile_seconds = host.compile_seconds;
    lap.image_bytes = map_image_size(host.map);
    lap.table_bytes = table_cache_stats(host.cache).bytes;
    lap.layer_bytes = quota_used(host.layer_quota);
    lap.solver_bytes = solver_memory(solver);
    solver_free(solver);
    host_close(&host);
    return lap;
}
