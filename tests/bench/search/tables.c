// The benchmarks that set one search beside another.
#include <math.h>
#include <stdio.h>

#include "tests/bench/search/course.h"
#include "tests/support/scratch.h"

// Of three laps.
static double median_seconds(const struct lap laps[3], uint64_t right_cost) {
    for (int i = 0; i < 3; i++)
        if (laps[i].total_cost != right_cost)
            give_up("Wend's costs differ from those of plain A*");
    double a = laps[0].seconds, b = laps[1].seconds, c = laps[2].seconds;
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

void compare_maps(const struct paths *maps, const struct course_options *options) {
    printf("%-26s %12s %9s %9s %9s %9s\n", "map", "plain A*, us", "libtcod", "search", "service",
           "compile");
    double search_logs = 0, service_logs = 0, count = 0;
    for (size_t i = 0; i < maps->count; i++) {
        struct course course;
        course_open(&course, maps->items[i], options);
        if (course.timed) {
            struct lap plain = run_plain(&course), alone[3], served[3];
            for (int round = 0; round < 3; round++) {
                alone[round] = run_solver(&course, NULL, NULL);
                served[round] = run_service(&course);
            }
            char tcod[16] = "-";
            if (!options->skip_libtcod)
                snprintf(tcod, sizeof tcod, "%.2fx", plain.seconds / run_libtcod(&course).seconds);
            double search = plain.seconds / median_seconds(alone, plain.total_cost);
            double service = plain.seconds / median_seconds(served, plain.total_cost);
            double one_plain = plain.seconds / (double)course.timed;
            printf("%-26s %12.1f %9s %8.1fx %8.1fx %9.0f\n", course.source.name, one_plain * 1e6,
                   tcod, search, service, course.compile_seconds / one_plain);
            search_logs += log(search);
            service_logs += log(service);
            count++;
        }
        course_close(&course);
    }
    if (count > 1)
        printf("%-49s %8.1fx %8.1fx\n", "geometric mean", exp(search_logs / count),
               exp(service_logs / count));
    puts("Ratios are the CPU time of plain A* over the other's. Compiling counts plain searches.");
}

static void with_range(struct query *query) {
    query->has_range = true;
    query->range = 5;
}

static void with_next_to(struct query *query) {
    query->next_to = true;
}

static void with_nearest(struct query *query) {
    query->to.x++;
    query->nearest = true;
}

// Moves each goal east until it is beside a wall, for `nearest` to aim at.
static void end_at_walls(struct course *course) {
    const struct tiles *tiles = &course->source.tiles;
    size_t kept = 0;
    for (size_t i = 0; i < course->trips.count; i++) {
        struct trip trip = course->trips.items[i];
        while (model_stands(&course->model, point_along(tiles_to_local(tiles, trip.to), EAST, 1)))
            trip.to.x++;
        if (rect_contains(tiles->bounds, point_along(trip.to, EAST, 1)))
            course->trips.items[kept++] = trip;
    }
    course->trips.count = kept;
    course->timed = MIN(course->timed, kept);
}

static double best_seconds(const struct course *course, void (*shape)(struct query *query)) {
    double best = INFINITY;
    for (int round = 0; round < 3; round++)
        best = fmin(best, run_solver(course, shape, NULL).seconds);
    return best;
}

void compare_goals(const struct paths *maps, const struct course_options *options) {
    printf("%-26s %9s %9s %9s %9s\n", "map", "find, us", "range 5", "next_to", "nearest");
    for (size_t i = 0; i < maps->count; i++) {
        struct course course;
        course_open(&course, maps->items[i], options);
        end_at_walls(&course);
        double find = best_seconds(&course, NULL);
        printf("%-26s %9.1f %8.2fx %8.2fx %8.2fx\n", course.source.name,
               find * 1e6 / (double)course.timed, best_seconds(&course, with_range) / find,
               best_seconds(&course, with_next_to) / find,
               best_seconds(&course, with_nearest) / find);
        course_close(&course);
    }
    puts("Ratios are the search's CPU time over that of a plain find on the same trips.");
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

void compare_sizes(const struct paths *maps, const struct course_options *options) {
    printf("%-26s %6s %11s %10s %11s %9s %13s\n", "map", "side", "compile, s", "image, MiB",
           "worker, MiB", "trip, us", "plain A*, us");
    for (size_t i = 0; i < maps->count; i++) {
        struct named_map map;
        struct problem problem;
        if (!map_file_read_one(maps->items[i], &(struct map_options){0}, &map, &problem))
            give_up(problem.message);
        for (int32_t side = 1024; side <= 4096; side *= 4) {
            struct course course;
            course_open(&course, write_paved(&map.tiles, side), options);
            size_t memory;
            double each = 1e6 / (double)course.timed,
                   trip = run_solver(&course, NULL, &memory).seconds;
            printf("%-26s %6d %11.2f %10zu %11.1f %9.1f %13.0f\n", map.name, side,
                   course.compile_seconds, map_image_size(course.map) >> 20,
                   (double)memory / (1 << 20), trip * each, run_plain(&course).seconds * each);
            course_close(&course);
        }
        named_map_free(&map);
    }
}
