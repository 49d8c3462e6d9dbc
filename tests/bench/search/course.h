// What a benchmark runs on: a map, edits over it, and trips that each have a route.
#pragma once

#include "client/cli/scen_file.h"
#include "common/formats/map_file.h"
#include "common/search/solver.h"
#include "tests/unit/search/model.h"

struct course_options {
    const struct profile *profile;
    bool explosives, indexed, skip_libtcod;
    int32_t trips;    // to time; four times as many others warm the caches first
    int32_t within;   // if not 0: the most tiles between a trip's ends, on either axis
    int32_t built;    // 2x2 obstacles to put on open ground
    int32_t breached; // 3x3 holes to make in walls
};

struct course {
    const char *path;
    struct course_options options;
    struct named_map source; // its tiles have the edits painted on
    struct edits edits;
    struct model model;
    struct trips trips;
    size_t timed; // the first so many trips

    struct map *map;
    struct world *world;
    double compile_seconds; // of CPU
};

// Trips come from PATH.scen if there is one, and else at random. A benchmark has no use for a
// failure, so here and below one ends the program.
void course_open(struct course *course, const char *path, const struct course_options *options);
void course_close(struct course *course);
_Noreturn void give_up(const char *why);

double cpu_seconds(void); // of this thread

// What a contestant made of the timed trips.
struct lap {
    double seconds; // of CPU
    uint64_t total_cost;
};

// The solver alone. `shape` makes the query for a trip, and NULL means a plain find.
struct lap run_solver(const struct course *course, void (*shape)(struct query *query),
                      size_t *memory);

// rivals.c: textbook A* with a binary heap, and libtcod's A*, whose costs are not exact.
struct lap run_plain(const struct course *course);
struct lap run_libtcod(const struct course *course);

// served.c: a wendd with one worker, asked through libwend. The seconds are all of that process's.
struct lap run_service(const struct course *course);

// The benchmarks.
void compare_maps(const struct paths *maps, const struct course_options *options);
void compare_goals(const struct paths *maps, const struct course_options *options);
void compare_sizes(const struct paths *maps, const struct course_options *options);
void compare_workers(const struct paths *maps, const struct course_options *options);
