// The benchmarks that set one search beside another.
#include <math.h>
#include <stdio.h>

#include "common/base/random.h"
#include "tests/bench/search/workload.h"
#include "tests/support/scratch.h"

enum { LAPS = 3 };

static double mib(size_t bytes) {
    return (double)bytes / (1 << 20);
}

static double median_seconds(const struct lap laps[LAPS]) {
    double a = laps[0].seconds, b = laps[1].seconds, c = laps[2].seconds;
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

static struct lap checked(struct lap lap, const struct workload *workload, struct lap plain) {
    if (!workload->options.period && lap.total_cost != plain.total_cost)
        give_up("Wend's costs differ from those of plain A*");
    return lap;
}

// NAN is a ratio that was not measured.
static void print_ratio(double ratio) {
    if (isnan(ratio))
        printf(" %9s", "-");
    else
        printf(" %8.*fx", ratio < 1 ? 2 : 1, ratio);
}

// The service is left out of what only the solver can be asked.
void compare_maps(const struct paths *maps, const struct workload_options *options) {
    bool is_served = !options->is_portable && options->worlds == 1 && !options->period &&
                     !options->fenced && !options->linked;
    printf("%-26s %12s %9s %9s %9s %8s %10s %12s\n", "map", "plain A*, us", "libtcod", "search",
           "service", "compile", "image, MiB", "a world, MiB");
    double search_logs = 0, service_logs = 0, count = 0;
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        if (workload.timed) {
            struct lap plain = run_plain(&workload), alone[LAPS], served[LAPS];
            for (int lap = 0; lap < LAPS; lap++) {
                alone[lap] = checked(run_solver(&workload, NULL), &workload, plain);
                served[lap] = is_served ? checked(run_service(&workload), &workload, plain)
                                        : (struct lap){.seconds = NAN};
            }
            double tcod =
                options->with_libtcod ? plain.seconds / run_libtcod(&workload).seconds : NAN;
            double search = plain.seconds / median_seconds(alone),
                   service = plain.seconds / median_seconds(served);
            double one_plain = plain.seconds / (double)workload.timed;
            printf("%-26s %12.1f", workload.source.name, one_plain * 1e6);
            print_ratio(tcod);
            print_ratio(search);
            print_ratio(service);
            printf(" %8.0f %10.1f %12.2f\n", alone->compile_seconds / one_plain,
                   mib(alone->image_bytes),
                   mib(alone->table_bytes + alone->layer_bytes) / options->worlds);
            search_logs += log(search);
            service_logs += log(service);
            count++;
        }
        workload_close(&workload);
    }
    if (count > 1) {
        printf("%-49s", "geometric mean");
        print_ratio(exp(search_logs / count));
        print_ratio(exp(service_logs / count));
        putchar('\n');
    }
    puts("Ratios are the CPU time of plain A* over the other's. Compiling counts plain searches.");
}

static void with_range(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload, (void)trip;
    query->has_range = true;
    query->range = 5;
}

static void with_next_to(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload, (void)trip;
    query->next_to = true;
}

static void with_nearest(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload, (void)trip;
    query->to.x++;
    query->nearest = true;
}

static void with_seek(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload, (void)trip;
    query->has_max_steps = query->seek = true;
    query->max_steps = 36;
}

static void with_smoothing(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload, (void)trip;
    query->shape = SHAPE_SMOOTH;
}

// Four other units stand within 8 tiles of the start.
static void with_avoid(const struct workload *workload, size_t trip, struct query *query) {
    static struct rect units[4];
    uint64_t seed = trip;
    query->avoid = (struct places){units, 0};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        struct rect unit = {query->from.x + random_between(&seed, -8, 8), 0, 1, 1};
        unit.y = query->from.y + random_between(&seed, -8, 8);
        if (rect_encloses(workload->source.tiles.bounds, unit) && !rect_contains(unit, query->from))
            units[query->avoid.count++] = unit;
    }
}

// The goals of some trips from this one on. They last until the next call.
static struct places goals_from(const struct workload *workload, size_t trip, size_t count) {
    static struct rect goals[MAX_QUERY_PLACES];
    for (size_t i = 0; i < count; i++)
        goals[i] = rect_of_point(workload->trips.items[(trip + i) % workload->trips.count].to);
    return (struct places){goals, count};
}

static void with_few_targets(const struct workload *workload, size_t trip, struct query *query) {
    query->has_to = false;
    query->targets = goals_from(workload, trip, 4);
}

static void with_many_targets(const struct workload *workload, size_t trip, struct query *query) {
    query->has_to = false;
    query->targets = goals_from(workload, trip, 500);
}

// Moves each goal east until it is beside a wall, for `nearest` to aim at.
static void end_at_walls(struct workload *workload) {
    const struct tiles *tiles = &workload->source.tiles;
    size_t kept = 0;
    for (size_t i = 0; i < workload->trips.count; i++) {
        struct trip trip = workload->trips.items[i];
        while (reference_stands(&workload->reference,
                                point_along(tiles_to_local(tiles, trip.to), EAST, 1)))
            trip.to.x++;
        if (rect_contains(tiles->bounds, point_along(trip.to, EAST, 1)))
            workload->trips.items[kept++] = trip;
    }
    workload->trips.count = kept;
    workload->timed = MIN(workload->timed, kept);
}

double best_seconds(const struct workload *workload, query_maker *make) {
    double best = INFINITY;
    for (int lap = 0; lap < LAPS; lap++)
        best = fmin(best, run_solver(workload, make).seconds);
    return best;
}

void compare_goals(const struct paths *maps, const struct workload_options *options) {
    static const struct {
        const char *name;
        query_maker *make;
    } GOALS[] = {{"range 5", with_range},    {"next_to", with_next_to},
                 {"nearest", with_nearest},  {"4 targets", with_few_targets},
                 {"500", with_many_targets}, {"avoid", with_avoid},
                 {"seek", with_seek},        {"smooth", with_smoothing}};
    printf("%-26s %9s", "map", "find, us");
    for (size_t goal = 0; goal < COUNT_OF(GOALS); goal++)
        printf(" %9s", GOALS[goal].name);
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        end_at_walls(&workload);
        double find = best_seconds(&workload, NULL);
        printf("\n%-26s %9.1f", workload.source.name, find * 1e6 / (double)workload.timed);
        for (size_t goal = 0; goal < COUNT_OF(GOALS); goal++)
            printf(" %8.2fx", best_seconds(&workload, GOALS[goal].make) / find);
        workload_close(&workload);
    }
    puts("\nRatios are the search's CPU time over that of a plain find on the same trips.");
}

static void as_field(const struct workload *workload, size_t trip, struct query *query) {
    *query =
        (struct query){QUERY_FIELD, query->profile, query->layer_quota,
                       .explosives = query->explosives, .targets = goals_from(workload, trip, 1)};
}

static void as_costs(const struct workload *workload, size_t trip, struct query *query,
                     size_t count) {
    static struct rect source;
    source = rect_of_point(query->from);
    *query = (struct query){QUERY_COSTS,
                            query->profile,
                            query->layer_quota,
                            .explosives = query->explosives,
                            .sources = {&source, 1},
                            .targets = goals_from(workload, trip, count)};
}

static void as_ten_costs(const struct workload *workload, size_t trip, struct query *query) {
    as_costs(workload, trip, query, 10);
}

static void as_thousand_costs(const struct workload *workload, size_t trip, struct query *query) {
    as_costs(workload, trip, query, 1000);
}

static void to_another_goal(const struct workload *workload, size_t trip, struct query *query) {
    query->to = workload->trips.items[(trip + 1) % workload->trips.count].to;
}

void compare_many(const struct paths *maps, const struct workload_options *options) {
    printf("%-26s %10s %14s %12s %14s\n", "map", "field, us", "over Dijkstra", "costs of 10",
           "costs of 1000");
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        double field = best_seconds(&workload, as_field),
               find = best_seconds(&workload, to_another_goal);
        printf("%-26s %10.0f %13.1fx %11.1fx %13.1fx\n", workload.source.name,
               field * 1e6 / (double)workload.timed, run_plain_fields(&workload).seconds / field,
               10 * find / best_seconds(&workload, as_ten_costs),
               1000 * find / best_seconds(&workload, as_thousand_costs));
        workload_close(&workload);
    }
    puts("Ratios are the CPU time of a plain Dijkstra over a field's, and of finds over `costs`.");
}

static char letter_of(uint8_t tile) {
    const char *letter = ".=B~SWr@";
    while (letter[1] && tile_from_letter(*letter) != tile)
        letter++;
    return *letter;
}

static int32_t mirrored(int32_t coordinate, int32_t side) {
    coordinate %= 2 * side;
    return coordinate < side ? coordinate : 2 * side - 1 - coordinate;
}

// A square text map that is paved with mirror images of the tiles.
static const char *write_paved(const struct tiles *tiles, int32_t side) {
    size_t size = (size_t)side * (size_t)(side + 1);
    char *text = malloc(size), *next = text;
    if (!text)
        give_up("out of memory");
    for (int32_t y = 0; y < side; y++, *next++ = '\n')
        for (int32_t x = 0; x < side; x++)
            *next++ =
                letter_of(tiles->cells[mirrored(y, tiles->bounds.height) * tiles->bounds.width +
                                       mirrored(x, tiles->bounds.width)]);
    const char *path = scratch_write("paved.map", text, size);
    free(text);
    return path;
}

void compare_sizes(const struct paths *maps, const struct workload_options *options) {
    printf("%-26s %6s %11s %10s %12s %11s %9s %13s\n", "map", "side", "compile, s", "image, MiB",
           "a world, MiB", "search, MiB", "trip, us", "plain A*, us");
    for (size_t i = 0; i < maps->count; i++) {
        struct named_map map;
        struct problem problem;
        if (!map_file_read_one(maps->items[i], &(struct map_options){0}, &map, &problem))
            give_up(problem.message);
        for (int32_t side = 1024; side <= 4096; side *= 4) {
            struct workload workload;
            workload_open(&workload, write_paved(&map.tiles, side), options);
            struct lap plain = run_plain(&workload),
                       lap = checked(run_solver(&workload, NULL), &workload, plain);
            double each = 1e6 / (double)workload.timed;
            printf("%-26s %6d %11.2f %10.0f %12.1f %11.1f %9.1f %13.0f\n", map.name, side,
                   lap.compile_seconds, mib(lap.image_bytes),
                   mib(lap.table_bytes + lap.layer_bytes), mib(lap.solver_bytes),
                   lap.seconds * each, plain.seconds * each);
            workload_close(&workload);
        }
        named_map_free(&map);
    }
}
