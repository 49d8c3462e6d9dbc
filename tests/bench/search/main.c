// bench_search: Wend's speed on any maps, as ratios measured in one run.
#include <stdio.h>
#include <string.h>

#include "common/cmdline/cmdline.h"
#include "tests/bench/search/workload.h"

static bool read_count(const struct option_row *option, const char *text, struct problem *problem) {
    char *end;
    long value = strtol(text, &end, 10);
    *(int32_t *)option->value = (int32_t)value;
    return (!*end && value >= 1 && value <= 100000) ||
           FAIL(problem, PROBLEM_INVALID, "a count is from 1 to 100000");
}

static bool read_profile(const struct option_row *option, const char *text,
                         struct problem *problem) {
    return (*(const struct profile **)option->value = profile_find(NULL, 0, text, strlen(text))) ||
           FAIL(problem, PROBLEM_INVALID, "it is not a built-in profile");
}

static bool read_maps(const struct option_row *option, const char *text, struct problem *problem) {
    struct diagnostics skipped = {0};
    bool is_listed =
        map_files_list(text, &(struct map_options){0}, option->value, &skipped, problem);
    diagnostics_free(&skipped);
    return is_listed;
}

#define OPTION_COUNT(name, pointer, help) OPTION(name, "N", read_count, int32_t, pointer, help)

int main(int argc, char **argv) {
    struct workload_options options = {.profile = &BUILT_IN_PROFILES[0], .trips = 200, .worlds = 1};
    struct paths maps = {0};
    bool earned = false, none = false, goals = false, many = false, sizes = false, workers = false;
    bool local = false, objects = false, floors = false;
    const struct option_row table[] = {
        OPTION("[MAP_OR_FOLDER]...", NULL, read_maps, struct paths, &maps,
               "where to time Wend beside a plain A*, and check its costs"),
        OPTION("--profile", "NAME", read_profile, const struct profile *, &options.profile,
               "a built-in profile (walker)"),
        OPTION_SWITCH("--explosives", &options.explosives, "breakable obstacles don't block"),
        OPTION_SWITCH("--earned", &earned, "precompute nothing, so that tables are earned by use"),
        OPTION_SWITCH("--no-index", &none, "use no tables"),
        OPTION_SWITCH("--portable", &options.is_portable, "use no AVX2 to search"),
        OPTION_SWITCH("--libtcod", &options.with_libtcod, "time libtcod's A* too"),
        OPTION_COUNT("--trips", &options.trips, "trips to time on each map (200)"),
        OPTION_COUNT("--within", &options.within, "trips of at most N tiles"),
        OPTION_COUNT("--build", &options.built, "first put N obstacles of 2x2 on open ground"),
        OPTION_COUNT("--breach", &options.breached, "first open N holes of 3x3 in walls"),
        OPTION_COUNT("--fences", &options.fenced,
                     "first put N fences of 4 tiles, half of them one-way"),
        OPTION_COUNT("--links", &options.linked, "first put N portals"),
        OPTION_COUNT("--age", &options.age, "first make N edits of a match: those two, and roads"),
        OPTION_COUNT("--edit-every", &options.period,
                     "make one more such edit every N trips, and count its time"),
        OPTION_COUNT("--worlds", &options.worlds, "ask N copies of the world in turn"),
        OPTION_HEADING("In place of plain finds"),
        OPTION_SWITCH("--goals", &goals, "other goals and options beside a plain find"),
        OPTION_SWITCH("--many", &many, "flow fields and tables of costs"),
        OPTION_SWITCH("--objects", &objects,
                      "teams, towers and gates; with --explosives, break costs"),
        OPTION_SWITCH("--floors", &floors,
                      "four floors cut from the map, with stairs, being mined"),
        OPTION_SWITCH("--sizes", &sizes, "the map repeated to 1024x1024 and to 4096x4096"),
        OPTION_SWITCH("--workers", &workers, "two workers beside one"),
        OPTION_SWITCH("--local", &local, "libwend's local searches, and what they take at first"),
        {0},
    };
    struct problem problem;
    enum cmdline_outcome outcome =
        cmdline_read("bench_search", table, (size_t)argc - 1, argv + 1, &problem);
    if (outcome == CMDLINE_REFUSED)
        give_up(problem.message);
    options.tables = none ? TABLES_NONE : earned ? TABLES_EARNED : TABLES_INDEXED;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (outcome == CMDLINE_WANTS_HELP || !maps.count)
        cmdline_print_help(stdout, table, 22, 100);
    else
        (goals     ? compare_goals
         : many    ? compare_many
         : objects ? compare_objects
         : floors  ? compare_floors
         : sizes   ? compare_sizes
         : local   ? compare_local
         : workers ? compare_workers
                   : compare_maps)(&maps, &options);
    paths_free(&maps);
    return 0;
}
