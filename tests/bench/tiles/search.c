// Wend's half of compare.js, which gives it a map and trips as numbers on standard input:
//   ZONES, then "X Z" and 64 words for each; TRIPS, then "X Z X Z SIZE" for each.
// It prints the CPU time of a search in nanoseconds, and then each trip's waypoints on a line.
#include <stdio.h>

#include "common/base/clock.h"
#include "common/flags/edit.h"
#include "common/flags/route.h"

enum { ROUNDS = 15 }; // the fastest counts, as for the peer

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "bench_tile_search: %s\n", complaint);
        exit(2);
    }
}

static int32_t read_number(void) {
    char word[16];
    require(scanf("%15s", word) == 1, "the input ends early; run me through compare.js");
    return (int32_t)strtol(word, NULL, 10);
}

static struct flag_map *read_map(void) {
    struct problem problem;
    struct flag_map *map = flag_map_new(NULL, NULL, &problem);
    require(map, problem.message);
    for (int32_t zones = read_number(); zones > 0; zones--) {
        struct point corner;
        corner.x = read_number();
        corner.y = read_number();
        struct zone zone = EMPTY_ZONE;
        for (int tile = 0; tile < ZONE_SIDE * ZONE_SIDE; tile++)
            for (uint32_t word = (uint32_t)read_number(); word; word &= word - 1)
                zone.planes[__builtin_ctz(word)] |= UINT64_C(1) << tile;
        require(flag_map_store(map, 0, corner, &zone, &problem), problem.message);
    }
    return map;
}

static struct flag_query read_trip(void) {
    struct flag_query trip = flag_query_of(FLAG_QUERY_FIND);
    int32_t *members[] = {&trip.src.x, &trip.src.y, &trip.dest.x, &trip.dest.y, &trip.src.width};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        *members[i] = read_number();
    struct problem problem;
    require(flag_query_check(&trip, &problem), problem.message);
    return trip;
}

int main(void) {
    struct flag_map *map = read_map();
    int32_t count = read_number();
    require(count > 0, "there are no trips");
    struct flag_query *trips = calloc((size_t)count, sizeof *trips);
    struct flag_search *search = flag_search_new();
    require(trips && search, "out of memory");
    for (int32_t i = 0; i < count; i++)
        trips[i] = read_trip();

    struct flag_route route;
    int64_t fastest = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (int32_t i = 0; i < count; i++)
            flag_search_run(search, map, &trips[i], &route);
        int64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
        fastest = MIN(fastest, spent);
    }
    printf("%.1f\n", (double)fastest / count);
    for (int32_t i = 0; i < count; i++) {
        flag_search_run(search, map, &trips[i], &route);
        for (size_t j = 0; j < route.count; j++)
            printf("%s%d,%d", j ? " " : "", route.waypoints[j].x, route.waypoints[j].y);
        printf("\n");
    }
    flag_search_free(search);
    free(trips);
    flag_map_release(map);
    return 0;
}
