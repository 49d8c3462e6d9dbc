// What a benchmark runs on: a map, edits over it, and trips that each have a route.
#pragma once

#include <wend/embed.h>

#include "client/cli/scen_file.h"
#include "common/formats/map_file.h"
#include "common/search/solver.h"
#include "tests/unit/search/reference.h"

struct workload_options {
    const struct profile *profile;
    bool explosives, is_portable, with_libtcod;
    enum { TABLES_INDEXED, TABLES_EARNED, TABLES_NONE } tables;
    int32_t trips;    // to time; four times as many others go first, to warm caches and earn tables
    int32_t within;   // if not 0: the most tiles between a trip's ends, on either axis
    int32_t built;    // 2x2 obstacles to put on open ground
    int32_t fenced;   // fences of 4 tiles to put, of which half are one-way
    int32_t linked;   // links to put, between any two places and at the cost of three steps
    int32_t breached; // 3x3 holes to make in walls
    int32_t age;    // edits of a match: two of those obstacles to one hole and one road of 12 tiles
    int32_t worlds; // copies of the world, which are asked in turn
    int32_t period; // if not 0: after every so many trips, one more edit of a match
};

struct workload {
    const char *path;
    struct workload_options options;
    struct named_map source;
    struct edits edits;
    struct reference reference; // after the edits
    struct trips trips;
    size_t timed; // the first so many trips
};

// Trips come from PATH.scen if there is one, and else at random. A benchmark has no use for a
// failure, so here and below one ends the program.
void workload_open(struct workload *workload, const char *path,
                   const struct workload_options *options);
void workload_close(struct workload *workload);
_Noreturn void give_up(const char *why);

double cpu_seconds(void); // of this thread

struct edit match_edit(const struct workload *workload, uint64_t *seed); // as for `age`

// What a contestant made of the timed trips.
struct lap {
    double seconds; // of CPU
    uint64_t total_cost;

    // Of the solver alone.
    double compile_seconds;
    size_t image_bytes, table_bytes, layer_bytes, solver_bytes;
};

// Turns a plain find, of the trip with this number, into another query.
typedef void query_maker(const struct workload *workload, size_t trip, struct query *query);

// The solver alone, on a map that is compiled for this lap. `make` may be NULL.
struct lap run_solver(const struct workload *workload, query_maker *make);

// comparisons.c: the least of a few such laps.
double best_seconds(const struct workload *workload, query_maker *make);

// baselines.c: textbook A* with a binary heap, and libtcod's A*, whose costs are not exact.
struct lap run_plain(const struct workload *workload);
struct lap run_plain_fields(const struct workload *workload); // Dijkstra from each trip's goal
struct lap run_libtcod(const struct workload *workload);

// That A* for one trip at a time. The reference may change, if plain_note_edits() follows.
struct plain *plain_new(const struct reference *reference);
void plain_free(struct plain *plain);
void plain_note_edits(struct plain *plain);
// Among links it has no estimate, unless it is told that they lead straight up and down between
// floors, which lie one below another on the map.
void plain_note_floors(struct plain *plain, int32_t height, uint64_t stair_cost);
uint64_t plain_search(struct plain *plain, struct point from, struct point to); // or NO_ROUTE

// served.c: a wendd with one worker, asked through libwend. The seconds are all of that process's.
struct lap run_service(const struct workload *workload);

// Such a wendd, and the clock of its CPU time.
struct wendd {
    pid_t process;
    clockid_t clock;
    char endpoint[256];
};

struct wendd wendd_start(const struct workload *workload);
void wendd_stop(const struct wendd *wendd);
void send_edit(struct wend_world *world, struct edit made);

// Likewise: the workload's service in this process, a world with its edits, and a trip as a find.
struct wend_service *start_service(const struct workload *workload, size_t workers);
struct wend_world *open_world(const struct workload *workload, struct wend_client *client);
struct wend_query find_of(const struct workload *workload, struct wend_world *world, size_t trip);

// The benchmarks.
void compare_maps(const struct paths *maps, const struct workload_options *options);
void compare_goals(const struct paths *maps, const struct workload_options *options);
void compare_many(const struct paths *maps, const struct workload_options *options);
void compare_objects(const struct paths *maps, const struct workload_options *options);
void compare_floors(const struct paths *maps, const struct workload_options *options);
void compare_sizes(const struct paths *maps, const struct workload_options *options);
void compare_local(const struct paths *maps, const struct workload_options *options);
void compare_workers(const struct paths *maps, const struct workload_options *options);
