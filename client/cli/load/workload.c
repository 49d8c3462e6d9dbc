#include "client/cli/load/workload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/output.h"
#include "common/base/random.h"

enum { POOL_SIZE = 1 << 16, NEAR_TRIES = 32, FAR_TRIES = 4 };
enum position_state { BLOCKED, UNSEEN, SEEN, IN_LARGEST };

struct region_map {
    const struct reference_grid *grid;
    uint8_t *states; // an enum position_state for each position
    uint32_t *order; // the free positions, a region after another
    uint32_t free_count, largest_start, largest_count;
    uint64_t random;
};

// With no corner cutting, diagonal steps join nothing that straight ones don't.
static void flood(struct region_map *regions, uint32_t seed) {
    const struct reference_grid *grid = regions->grid;
    uint32_t start = regions->free_count;
    regions->states[seed] = SEEN;
    regions->order[regions->free_count++] = seed;
    for (uint32_t i = start; i < regions->free_count; i++) {
        for (int direction = 0; direction < DIRECTION_COUNT; direction += 2) {
            struct point next =
                point_along(reference_grid_point(grid, regions->order[i]), direction, 1);
            if (rect_contains(grid->tiles.bounds, next) &&
                regions->states[reference_grid_index(grid, next)] == UNSEEN) {
                regions->states[reference_grid_index(grid, next)] = SEEN;
                regions->order[regions->free_count++] = reference_grid_index(grid, next);
            }
        }
    }
    if (regions->free_count - start > regions->largest_count) {
        regions->largest_start = start;
        regions->largest_count = regions->free_count - start;
    }
}

static void find_regions(struct region_map *regions, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        regions->states[i] =
            reference_grid_cost(regions->grid, reference_grid_point(regions->grid, i)).straight
                ? UNSEEN
                : BLOCKED;
    for (uint32_t i = 0; i < count; i++)
        if (regions->states[i] == UNSEEN)
            flood(regions, i);
    for (uint32_t i = 0; i < regions->largest_count; i++)
        regions->states[regions->order[regions->largest_start + i]] = IN_LARGEST;
    // Blocked positions stand in for other regions where there are none.
    if (regions->free_count == regions->largest_count)
        for (uint32_t i = 0; i < count; i++)
            if (regions->states[i] == BLOCKED)
                regions->order[regions->free_count++] = i;
}

static struct point pick_inside(struct region_map *regions) {
    uint64_t rank = regions->largest_start + random_next(&regions->random) % regions->largest_count;
    return reference_grid_point(regions->grid, regions->order[rank]);
}

static struct point pick_outside(struct region_map *regions) {
    uint64_t rank = random_next(&regions->random) % (regions->free_count - regions->largest_count);
    rank += rank >= regions->largest_start ? regions->largest_count : 0;
    return reference_grid_point(regions->grid, regions->order[rank]);
}

static struct point pick_near(struct region_map *regions, struct point from) {
    const struct tiles *tiles = &regions->grid->tiles;
    struct rect around =
        rect_overlap(rect_grown(rect_of_point(tiles_to_local(tiles, from)), NEAR_TILES),
                     tiles_local_bounds(tiles));
    for (int i = 0; i < NEAR_TRIES; i++) {
        int32_t x = around.x + random_between(&regions->random, 0, around.width - 1);
        int32_t y = around.y + random_between(&regions->random, 0, around.height - 1);
        struct point to = tiles_from_local(tiles, (struct point){x, y});
        if (regions->states[reference_grid_index(regions->grid, to)] == IN_LARGEST)
            return to;
    }
    return from;
}

static struct point pick_far(struct region_map *regions, struct point from) {
    struct point farthest = from;
    for (int i = 0; i < FAR_TRIES; i++) {
        struct point to = pick_inside(regions);
        farthest = steps_between(from, to) > steps_between(from, farthest) ? to : farthest;
    }
    return farthest;
}

static bool fill_pool(struct region_map *regions, struct mix mix, struct trips *trips,
                      struct problem *problem) {
    if (regions->largest_count == 0)
        return FAIL(problem, PROBLEM_INVALID, "the unit can stand nowhere on this map");
    bool has_outside = regions->free_count > regions->largest_count;
    if (mix.shares[TRIP_UNREACHABLE] && !has_outside)
        output_warning("every goal on this map can be reached, so far ones stand in for the rest");
    if (!ARRAY_RESERVE(trips, trips->count + POOL_SIZE))
        return FAIL_NO_MEMORY(problem);
    int32_t near = mix.shares[TRIP_NEAR], reachable = near + mix.shares[TRIP_FAR];
    for (int i = 0; i < POOL_SIZE; i++) {
        int32_t lot = random_between(&regions->random, 1, reachable + mix.shares[TRIP_UNREACHABLE]);
        struct trip trip = {.from = pick_inside(regions)};
        if (lot <= near)
            trip.to = pick_near(regions, trip.from);
        else if (lot <= reachable || !has_outside)
            trip.to = pick_far(regions, trip.from);
        else
            trip.to = pick_outside(regions);
        trips->items[trips->count++] = trip;
    }
    return true;
}

bool workload_mix(const struct reference_grid *grid, struct mix mix, uint64_t seed,
                  struct trips *trips, struct problem *problem) {
    size_t count = tiles_count(&grid->tiles);
    struct region_map regions = {.grid = grid,
                                 .states = malloc(count),
                                 .order = calloc(count, sizeof(uint32_t)),
                                 .random = seed};
    bool done = (regions.states && regions.order) || FAIL_NO_MEMORY(problem);
    if (done) {
        find_regions(&regions, (uint32_t)count);
        done = fill_pool(&regions, mix, trips, problem);
    }
    free(regions.states);
    free(regions.order);
    return done;
}

enum { MAP_SIDE = 512, ROAD_SPACING = 64, FEATURE_COUNT = 700 };

static void paint(char (*rows)[MAP_SIDE + 1], struct rect rect, char letter) {
    rect = rect_overlap(rect, (struct rect){0, 0, MAP_SIDE, MAP_SIDE});
    for (int32_t y = rect.y; y < rect.y + rect.height && rect.width > 0; y++)
        memset(&rows[y][rect.x], letter, (size_t)rect.width);
}

static void draw_map(char (*rows)[MAP_SIDE + 1]) {
    uint64_t random = 1;
    for (int32_t y = 0; y < MAP_SIDE; y++)
        rows[y][MAP_SIDE] = '\n';
    paint(rows, (struct rect){0, 0, MAP_SIDE, MAP_SIDE}, '.');
    for (int i = 0; i < FEATURE_COUNT; i++) {
        struct rect rect;
        rect.x = random_between(&random, 0, MAP_SIDE - 1);
        rect.y = random_between(&random, 0, MAP_SIDE - 1);
        rect.width = random_between(&random, 4, 20);
        rect.height = random_between(&random, 4, 20);
        paint(rows, rect, "@@@@~~Sr"[i % 8]);
        if (i % 8 == 0)
            paint(rows, rect_grown(rect, -1), '.');
    }
    for (int32_t at = ROAD_SPACING / 2; at < MAP_SIDE; at += ROAD_SPACING) {
        paint(rows, (struct rect){at, 0, 2, MAP_SIDE}, '=');
        paint(rows, (struct rect){0, at, MAP_SIDE, 2}, '=');
    }
}

bool workload_write_map(const char *path, struct problem *problem) {
    char(*rows)[MAP_SIDE + 1] = malloc(MAP_SIDE * sizeof *rows);
    if (!rows)
        return FAIL_NO_MEMORY(problem);
    draw_map(rows);
    FILE *file = fopen(path, "wbe");
    bool written = file && fwrite(rows, sizeof *rows, MAP_SIDE, file) == MAP_SIDE;
    written = file && fclose(file) == 0 && written;
    if (!written)
        problem_set(problem, PROBLEM_INVALID, "%s: %s", path, strerror(errno));
    free(rows);
    return written;
}
